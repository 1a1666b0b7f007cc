"""Exhibits of the scores and the search."""

import numpy as np
import pandas as pd
from scipy.stats import t as student

from analysis.figures import bars as lists
from analysis.figures import search
from analysis.figures.style import BLUE, GREY
from study.config.space import searched, varying
from study.metrics.registry import METRICS, label_of, metrics_named
from study.reporting.panels.base import NotAvailable, Opened, Panel

MIN_TRIALS = 10  # of a model, for its parameters' importance


def scores(opened: Opened) -> Panel:
    opened.trial()
    table, spec = opened.results.scores, opened.study.folder.spec
    reach = student.ppf(0.975, spec.folds * spec.repeats - 1) * table["score_error"]
    lines = pd.DataFrame(
        {
            "name": table["model"] + ", on " + table["rows"],
            "value": table[opened.score],
            "low": table["score_low"].fillna(table[opened.score] - reach).clip(lower=0),
            "high": table["score_high"].fillna(table[opened.score] + reach).clip(upper=1),
            "series": np.where(table["model"].str.contains("trial"), "this study", "yardstick"),
        }
    )
    caption = (
        "Lines are 95% intervals. The best trial's raw score is too high, since it is the best of many; "
        "only test rows are free of every choice."
    )
    chart = lists.ranges(lines, label_of(opened.score), {"this study": BLUE, "yardstick": GREY})
    return Panel("scores", "The models against the yardsticks", caption, table, chart)


def front(opened: Opened, axes: tuple[str, ...] = (), chosen: int | None = None) -> Panel:
    """Without `axes`, of the search's objectives. With a single one, the chart sets it against diversity."""
    opened.trial()
    axes = tuple(dict.fromkeys(axes or opened.study.folder.spec.objectives))
    drawn = axes if len(axes) > 1 else (*axes, "diversity" if axes != ("diversity",) else opened.score)
    if opened.results.trials[list(drawn[:2])].isna().any(axis=1).all():
        raise NotAvailable(f"No trial has both {' and '.join(map(label_of, drawn[:2]))}.")
    leaders, trials = opened.results.front(*axes), opened.results.trials.dropna(subset=list(drawn[:2]))
    parameters = searched(opened.study.folder.manifest.spaces)
    chart = search.front_chart(
        trials.assign(pareto=trials["trial"].isin(leaders["trial"])), metrics_named(drawn), parameters, chosen
    )
    caption = (
        "Each point is a trial, with bars of one standard error. No trial beats one on the front in every measure."
    )
    if "diversity" in drawn:
        caption += " More prototypes raise diversity by themselves."
    if "cip_stability" in drawn:
        caption += (
            " The bar of CIP stability is its standard deviation; a matrix near the identity is stable but says little."
        )
    measures = [column for name in dict.fromkeys(drawn) for column in (name, f"{name}_error")]
    table = leaders[["trial", "model", *parameters, *measures, "close_to_optimum", "recommended"]]
    return Panel("pareto", f"The front of {' against '.join(map(label_of, axes))}", caption, table, chart)


def space_map(opened: Opened, measure: str | None = None) -> Panel:
    opened.trial()
    trials, measure = opened.results.trials.query("status == 'complete'"), measure or opened.score
    scales = [name for name in trials.columns if name.endswith("_scale")]
    if not scales:
        raise NotAvailable("No model of this study has a diversity loss, so there is no scale to map.")
    points = trials[["trial", "model", measure]].assign(
        count=trials["prototypes_per_class"], scale=trials[scales].sum(axis=1, min_count=1)
    )
    title = " or ".join(name.removesuffix("_scale") for name in scales) + " scale"
    table = trials[["trial", "model", "prototypes_per_class", *scales, measure]]
    chart = search.space_map(points.dropna(), title, METRICS[measure])
    caption = "Trials at the same place differ in other parameters, and stand side by side."
    return Panel("search-map", f"{title.capitalize()} against prototype count", caption, table, chart)


def history(opened: Opened, measure: str | None = None) -> Panel:
    opened.trial()
    measure = measure or opened.score
    table = opened.results.trials[["trial", "model", measure]].dropna()
    table = table.assign(best_so_far=(table[measure] * METRICS[measure].sign).cummax() * METRICS[measure].sign)
    caption = "The line is the best so far. If it still moves at the end, a larger --trials may gain more."
    return Panel("history", "History", caption, table, search.history(table, METRICS[measure]))


def parameters(opened: Opened, measure: str | None = None) -> Panel:
    from study.search.importance import importances  # Optuna is slow to import, and no other exhibit needs it

    study, measure, found = opened.study, measure or opened.score, {}
    for model, space in study.folder.manifest.spaces.items():
        own = [(study.trials[n], METRICS[measure].sign * study.rows[n][measure]) for n in study.complete]
        own = [(trial, value) for trial, value in own if trial.model == model and not np.isnan(value)]
        if len(own) >= MIN_TRIALS and len(varying(space)) > 1 and len({value for _, value in own}) > 1:
            found[model] = importances(varying(space), own)
    if not found:
        raise NotAvailable(
            f"The parameters' importance needs {MIN_TRIALS} complete trials of one model, which differ in "
            f"{label_of(measure)} and in two or more parameters. A larger --trials adds some."
        )
    values = pd.DataFrame(found).rename_axis("parameter")
    caption = (
        f"Optuna's PED-ANOVA: how much each parameter sets the tenth of trials with the best {label_of(measure)} apart."
    )
    caption += " It is rough under 100 trials."
    return Panel("parameters", "Parameter importance", caption, values.reset_index(), lists.bars(values, "importance"))


def failed(opened: Opened) -> Panel:
    trials = opened.results.trials.query("status == 'failed'")
    if trials.empty:
        raise NotAvailable("No trial has failed.")
    table = trials[["trial", "model", *searched(opened.study.folder.manifest.spaces), "reason"]]
    return Panel("failed", "Failed trials", "They take no part in any result.", table)
