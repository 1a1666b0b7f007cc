"""Panels of the search: its front, its course, and what the parameters do."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from analysis.figures import search as charts
from analysis.figures.bars import bars
from analysis.performance.selection import RANK_SHARE
from study.config.space import searched, varying
from study.errors import StudyError
from study.metrics.base import Metric
from study.metrics.prototypes import DIVERSITY
from study.metrics.registry import METRICS, label_of, metrics_named, objective_names
from study.metrics.relevance import CIP_STABILITY
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.storage.keys import Trial
from study.storage.trial_scores import as_if_complete
from study.wording import counted, hint

MIN_TRIALS = 10  # of one model, for the importance of its parameters
SCALES = ("volume_scale", "orthonormality_scale")  # the parameters that weigh a diversity loss
# What the reader of a front must know about an axis.
AXIS_NOTES = {
    DIVERSITY.name: "More prototypes raise diversity by themselves.",
    CIP_STABILITY.name: (
        "The bar of CIP stability is its standard deviation. Faint points have a matrix near the identity, which is "
        "stable but says little."
    ),
}


def front(view: StudyView, axes: Sequence[str] = (), chosen: int | None = None) -> Panel:
    """The Pareto front of the `axes`, by default the search's objectives. The `chosen` trial is marked."""
    view.require_trials()
    axes = list(dict.fromkeys(axes or view.spec.objectives))
    drawn = drawn_axes(view, axes)
    for name in drawn:
        if name not in objective_names():
            raise StudyError(f"{name!r} cannot be an axis of a front. {hint(name, objective_names())}")
    plane = drawn[:2]
    trials = view.results.trials.dropna(subset=plane)
    if trials.empty:
        raise NotAvailable(f"No trial has both {' and '.join(map(label_of, plane))}.")

    leaders = view.results.front(*axes)
    parameters = searched(view.folder.manifest.spaces)
    trials = trials.assign(pareto=trials["trial"].isin(leaders["trial"]))
    if CIP_STABILITY.name in drawn:
        trials = trials.assign(faint=trials["rank_share"] > RANK_SHARE)
    chart = charts.front_chart(trials, metrics_named(drawn), parameters, chosen)

    columns = ["trial", "model", *parameters]
    for name in drawn:
        columns += [name, f"{name}_error"]
    table = leaders[[*columns, "close_to_optimum", "recommended", "most_diverse"]]

    caption = [
        "Each point is a trial, with bars of one standard error. No trial beats one on the front in every measure.",
        "The recommended trial need not be on the front, since simplicity is not an axis.",
    ]
    n_undrawn = len(view.snapshot.complete) - len(trials)
    if n_undrawn > 0:
        caption.append(
            f"Not drawn, for lack of a measure: {counted(n_undrawn, 'complete trial')}, whatever their score."
        )
    caption += [note for name, note in AXIS_NOTES.items() if name in drawn]
    title = f"The front of {' against '.join(map(label_of, axes))}"
    if len(axes) == 1:
        title += f", drawn against {label_of(drawn[1])}"
    return Panel("pareto", title, " ".join(caption), table, chart)


def accuracy_against_diversity(view: StudyView) -> Panel:
    """The front of the score against diversity, whatever the search pursued."""
    view.require_trials()
    if view.results.trials[DIVERSITY.name].count() < 2:
        raise NotAvailable("Fewer than two trials have prototypes.")
    caption = (
        "Each point is a trial, with bars of one standard error. Higher is better, and further right is more diverse. "
        "The line joins the front."
    )
    return replace(front(view, (view.score, DIVERSITY.name)), caption=caption)


def drawn_axes(view: StudyView, axes: Sequence[str]) -> list[str]:
    """Return at least two axes. A single one is drawn against diversity, and diversity against the score."""
    if len(axes) > 1:
        return list(axes)
    partner = view.score if axes[0] == DIVERSITY.name else DIVERSITY.name
    return [axes[0], partner]


def space_map(view: StudyView, measure: str | None = None) -> Panel:
    """A measure, by default the score, over the scale of the diversity loss and the number of prototypes."""
    view.require_trials()
    measure = measure or view.score
    trials = view.results.trials.query("status == 'complete'")
    scales = [name for name in trials.columns if name in SCALES]
    if not scales or "prototypes_per_class" not in trials:
        raise NotAvailable("No model of this study has a diversity loss, so there is no scale to map.")

    points = trials[["trial", "model", measure]].assign(
        count=trials["prototypes_per_class"],
        scale=trials[scales].sum(axis=1, min_count=1),  # each model has only one of them
    )
    losses = [name.removesuffix("_scale") for name in scales]
    scale_title = f"{' or '.join(losses)} scale"
    chart = charts.space_map(points.dropna(), scale_title, METRICS[measure])
    table = trials[["trial", "model", "prototypes_per_class", *scales, measure]]
    caption = "Yellow is the best. Trials at the same place differ in other parameters, and stand side by side."
    if view.snapshot.stopped:
        caption += " Those that were stopped early are not drawn."
    return Panel("search-map", f"{scale_title.capitalize()} against prototype count", caption, table, chart)


def history(view: StudyView, measure: str | None = None) -> Panel:
    """A measure, by default the score, trial by trial."""
    view.require_trials()
    metric = METRICS[measure or view.score]
    table = view.results.trials[["trial", "model", metric.name]].dropna()
    values = table[metric.name]
    table = table.assign(best_so_far=values.cummax() if metric.higher_is_better else values.cummin())
    caption = "The line is the best so far. If it still moves at the end, a larger --trials may gain more."
    return Panel("history", "History", caption, table, charts.history(table, metric))


def parameter_importance(view: StudyView, measure: str | None = None) -> Panel:
    """How much each searched parameter bears on a measure, by default the score."""
    from study.search.importance import importances  # Optuna is slow to import, and no other panel needs it

    metric = METRICS[measure or view.score]
    by_model = {}
    for model, space in view.folder.manifest.spaces.items():
        gains = _gains(view, model, metric)
        n_distinct = len({gain for _, gain in gains})
        if len(gains) >= MIN_TRIALS and n_distinct > 1 and len(varying(space)) > 1:
            by_model[model] = importances(varying(space), gains)
    if not by_model:
        raise NotAvailable(
            f"The parameters' importance needs {MIN_TRIALS} complete trials of one model, which differ in "
            f"{metric.label} and in two or more parameters. A larger --trials adds some."
        )

    values = pd.DataFrame(by_model).rename_axis("parameter")
    caption = (
        f"Optuna's PED-ANOVA: how much each parameter sets the tenth of trials with the best {metric.label} apart. "
        "It is rough under 100 trials."
    )
    return Panel("parameters", "Parameter importance", caption, values.reset_index(), bars(values, "importance"))


def _gains(view: StudyView, model: str, metric: Metric) -> list[tuple[Trial, float]]:
    """Return the model's trials that have the metric, each with its value, signed so that more is better."""
    gains = []
    for number, trial in view.snapshot.trials.items():
        value = as_if_complete(view.snapshot.rows[number])[metric.name]  # poor settings tell as much as good ones
        if trial.model == model and not np.isnan(value):
            gains.append((trial, metric.sign * value))
    return gains


def stopped(view: StudyView) -> Panel:
    """The trials that were stopped early, with their settings, their estimated objectives and the reason."""
    trials = view.results.trials.query("status == 'stopped'")
    if trials.empty:
        raise NotAvailable("No trial was stopped early.")
    table = trials[["trial", "model", *searched(view.folder.manifest.spaces)]].copy()
    for name in view.spec.objectives:
        table[f"estimated_{name}"] = [view.snapshot.rows[number]["estimates"][name] for number in trials["trial"]]
    caption = "The estimates rest on few fits. These trials are not on the front, and do not count as close to optimum."
    return Panel("stopped", "Stopped trials", caption, table.assign(reason=trials["reason"]))


def failed(view: StudyView) -> Panel:
    """The trials that failed, with their settings and the reason."""
    trials = view.results.trials.query("status == 'failed'")
    if trials.empty:
        raise NotAvailable("No trial has failed.")
    table = trials[["trial", "model", *searched(view.folder.manifest.spaces), "reason"]]
    return Panel("failed", "Failed trials", "They take no part in any result.", table)
