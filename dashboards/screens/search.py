"""Search: the front, and how the settings bear on a measure."""

from functools import partial

import streamlit as st

from analysis.figures.search import directed
from dashboards.controls import Context
from dashboards.panels import show
from dashboards.widgets import menu, on_request, part, say
from study.metrics.registry import METRICS, objective_names
from study.reporting.panels import search
from study.reporting.panels.base import StudyView


def draw(context: Context) -> None:
    """Draw the screen."""
    view = context.view
    context.say_findings("search", "diversity", "costs")
    if view.snapshot.trials and not view.snapshot.complete:
        show(search.failed, view)  # without a complete trial, the screen ends at the next line
    trial = context.require_trial()

    trials = view.results.trials
    measures = [name for name in objective_names() if trials[name].notna().any()]
    _draw_front(context, trial, measures)
    on_request("How the settings bear on a measure", partial(_draw_settings, view, measures))
    on_request("Which settings count most", partial(_draw_importance, view, measures))
    if view.snapshot.stopped:
        on_request("Trials that were stopped early", partial(show, search.stopped, view))
    if view.snapshot.failed:
        show(search.failed, view)


@part
def _draw_front(context: Context, trial: int, measures: list[str]) -> None:
    view = context.view
    default_upward, default_across = search.drawn_axes(view, view.spec.objectives)[:2]
    with st.container(horizontal=True):
        upward = _choose_measure("Upward", measures, default_upward)
        others = [name for name in measures if name != upward]
        across = _choose_measure("Across", others, default_across)
    show(search.front, context.at_epsilon, axes=(upward, across), chosen=trial)
    say("caption", f"A click on a point selects its trial on every page. {view.describe_trial(trial)}")


def _draw_settings(view: StudyView, measures: list[str]) -> None:
    measure = _choose_measure("Measure", measures, view.score)
    left, right = st.columns(2, gap="large")
    with left:
        show(search.space_map, view, measure=measure)
    with right:
        show(search.history, view, measure=measure)


def _draw_importance(view: StudyView, measures: list[str]) -> None:
    show(search.parameter_importance, view, measure=_choose_measure("Outcome", measures, view.score))


def _choose_measure(label: str, measures: list[str], default: str) -> str:
    return menu(label, label.lower(), measures, default, lambda name: directed(METRICS[name]))
