"""Fairness: whom the selected trial serves worse."""

from functools import partial

from analysis.fairness.attribute import RATES
from dashboards.controls import Context
from dashboards.panels import show
from dashboards.widgets import menu, on_request, part, say, say_findings
from study.metrics.fairness import FAIRNESS_GAP
from study.metrics.registry import label_of
from study.reporting.panels import fairness, search
from study.reporting.panels.base import StudyView
from study.results.warnings.data import SmallGroups


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    trial = context.trial  # it may be None: the lack of a sensitive column is the better reason to give
    say_findings(fairness.finding(context.at_epsilon, trial))
    say("warning", *(warning.sentence for warning in SmallGroups.find(view.snapshot)))

    _draw_groups(view, view.trial(trial))
    show(fairness.gaps, context.at_epsilon, trial=trial)
    if fairness.of_trial(view, trial).n_test_rows:
        show(fairness.gaps_on_test_rows, view)
    on_request("Would another trial be fairer?", partial(_draw_other_trials, context))
    if view.results.trials[FAIRNESS_GAP.name].notna().any():
        axes = (view.score, FAIRNESS_GAP.name)
        on_request(
            "Every trial's gap and score", partial(show, search.front, context.at_epsilon, axes=axes, chosen=trial)
        )


@part
def _draw_groups(view: StudyView, trial: int) -> None:
    groups = fairness.of_trial(view, trial).groups
    attribute = menu("Groups", "attribute", groups["attribute"].unique())
    show(fairness.within_classes, view, trial=trial, attribute=attribute)
    rates = [rate for rate in RATES if groups[rate].notna().any()]
    on_request("Other rates by group", partial(_draw_rate, view, trial, attribute, rates))
    represented = partial(show, fairness.representation, view, trial=trial, attribute=attribute)
    on_request("Whom the prototypes stand for", represented)


def _draw_rate(view: StudyView, trial: int, attribute: str, rates: list[str]) -> None:
    show(fairness.by_group, view, trial=trial, attribute=attribute, rate=menu("Rate", "rate", rates, words=label_of))


def _draw_other_trials(context: Context) -> None:
    context.say_findings("costs")
    show(fairness.across_front, context.view)
