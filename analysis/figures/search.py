"""Figures of the trials: the front, the map of the search space, the history, and multiplicity by ε."""

from collections.abc import Sequence
from itertools import compress
from typing import Literal

import altair as alt
import numpy as np
import pandas as pd

from analysis.figures.style import CHOSEN, GREY, HEIGHT, NEUTRAL, ON_THE_FRONT, SKY, WIDTH, coloured, legend
from analysis.performance.selection import Criterion

ROLES = {"recommended": CHOSEN, "on the front": ON_THE_FRONT, "close to optimum": SKY, "other": NEUTRAL}
FAINT_OPACITY = 0.25
LABEL_LIFTS = (-18, 18, 32, 46)  # pixels below their points, from the highest marked trial down, so that none collide
PICK = "pick"  # the selection that a click on a trial fills
BARRED_TRIALS = 100  # with more, only the front and the marked trials get error bars
_SHORT = ".4~r"  # a scale of one value would show six decimals
_LOOSE = alt.Scale(zero=False, nice=False, padding=30)


def front_chart(
    trials: pd.DataFrame, axes: Sequence[Criterion], parameters: Sequence[str], chosen: int | None
) -> alt.LayerChart:
    """The first of `axes` against the second.

    `trials` has the flags, and each axis with its `_error`. Those that are `faint`, if it has that column, fade.
    """
    up, across = axes[:2]
    points = _front_points(trials, axes, parameters, chosen)
    base = alt.Chart().encode(
        x=alt.X(f"{across.name}:Q", title=directed(across), axis=alt.Axis(tickCount=6, format=_SHORT), scale=_LOOSE),
        y=alt.Y(f"{up.name}:Q", title=directed(up), axis=alt.Axis(format=_SHORT), scale=_LOOSE),
    )
    colour = coloured("role", list(ROLES), list(ROLES.values()))

    bars = base.transform_filter(alt.datum.barred).mark_rule(opacity=0.3).encode(color=colour)
    bars_across = bars.encode(x=alt.X("x_low:Q", title=directed(across)), x2="x_high:Q")
    bars_up = bars.encode(y=alt.Y("y_low:Q", title=directed(up)), y2="y_high:Q")

    # With more than two objectives the front is a surface, and no line through it means anything.
    on_line = alt.datum.pareto & (len(axes) == 2)
    steps = "step-before" if across.higher_is_better else "step-after"
    line = base.transform_filter(on_line).mark_line(color=ON_THE_FRONT, interpolate=steps)  # type: ignore[arg-type]

    # Words mark the special trials, so that no colour has to change its meaning.
    marked = base.transform_filter(alt.datum.mark != "")
    rings = marked.mark_point(size=340, filled=False, strokeWidth=2, opacity=1).encode(color=colour)
    labels = [_mark_labels(marked, side) for side in ("left", "right")]

    settings = [f"{name}:N" for name in ("trial", "model", *parameters)]
    figures = [alt.Tooltip(f"{axis.name}:Q", format=".3f") for axis in dict.fromkeys(axes)]
    dots = (
        base.mark_point(filled=True, size=100, cursor="pointer")
        .encode(
            color=colour,
            opacity=alt.when("datum.faint").then(alt.value(FAINT_OPACITY)).otherwise(alt.value(0.9)),
            shape=alt.Shape("model:N", legend=_models_legend(points)),
            tooltip=[*settings, *figures],
        )
        .add_params(alt.selection_point(PICK, fields=["trial"], toggle=False, clear=False))  # a double click picks too
    )
    layers = [bars_across, bars_up, line, rings, dots, *labels]
    return alt.LayerChart(data=points, layer=layers, width=WIDTH, height=HEIGHT + 60)


def directed(measure: Criterion) -> str:
    """Return a measure's label, which says so if lower is better."""
    return measure.label if measure.higher_is_better else f"{measure.label} (lower is better)"


def _models_legend(points: pd.DataFrame) -> alt.Legend | None:
    return legend(symbolFillColor=GREY) if points["model"].nunique() > 1 else None


def _mark_labels(marked: alt.Chart, side: Literal["left", "right"]) -> alt.Chart:
    """Write the marks of the trials on that side of the chart. They run towards its middle, each on its own line."""
    texts = marked.transform_filter(alt.datum.side == side).mark_text(
        align=side, dx=12 if side == "left" else -12, dy=alt.expr("datum.lift"), fontWeight="bold", color=GREY
    )
    return texts.encode(text="mark:N")


def _front_points(
    trials: pd.DataFrame, axes: Sequence[Criterion], parameters: Sequence[str], chosen: int | None
) -> pd.DataFrame:
    """One row a trial, with its role, the text of its ring and the ends of its error bars."""
    flags = trials[["best", "recommended", "most_diverse"]].assign(selected=trials["trial"] == chosen)
    flags = flags.rename(columns={"most_diverse": "most diverse close"})
    marks = []
    for trial, raised in zip(trials["trial"], flags.to_numpy(), strict=True):
        names = ", ".join(compress(flags.columns, raised))
        marks.append(f"trial {trial}: {names}" if names else "")

    columns = dict.fromkeys(["trial", "model", "pareto", *parameters, *(axis.name for axis in axes)])
    points = trials[list(columns)].assign(
        role=np.select(
            [trials["recommended"], trials["pareto"], trials["close_to_optimum"]], list(ROLES)[:-1], "other"
        ),
        faint=trials.get("faint", False),
        mark=marks,
        barred=trials["pareto"] | flags.any(axis=1) | (len(trials) <= BARRED_TRIALS),
    )
    across = trials[axes[1].name]
    points["side"] = np.where(across <= (across.min() + across.max()) / 2, "left", "right")
    heights = points[points["mark"] != ""].groupby("side")[axes[0].name]
    points["lift"] = heights.rank(method="first", ascending=False).map(lambda rank: LABEL_LIFTS[int(rank) - 1])
    for side, axis in (("x", axes[1]), ("y", axes[0])):
        error = trials[f"{axis.name}_error"]
        points[f"{side}_low"] = trials[axis.name] - error
        points[f"{side}_high"] = trials[axis.name] + error
    return points


def space_map(points: pd.DataFrame, scale_title: str, measure: Criterion) -> alt.Chart:
    """`points` has `trial`, `model`, `count`, `scale` and the `measure`. Trials at one place stand side by side."""
    by_place = points.groupby(["count", "scale"])["trial"]
    n_sharing = by_place.transform("size")
    spacing = np.minimum(0.12, 0.7 / n_sharing)
    points = points.assign(x=points["count"] + (by_place.cumcount() - (n_sharing - 1) / 2) * spacing)

    positive = points.loc[points["scale"] > 0, "scale"]
    smallest = positive.min() if len(positive) else 1.0
    counts = alt.Scale(domain=[points["count"].min() - 0.5, points["count"].max() + 0.5], nice=False)
    return (
        alt.Chart(points, width=WIDTH, height=HEIGHT)
        .mark_point(filled=True, size=150, opacity=1, stroke=GREY, strokeWidth=0.7)
        .encode(
            x=alt.X("x:Q", title="prototypes per class", scale=counts, axis=alt.Axis(tickMinStep=1, format="d")),
            y=alt.Y(
                "scale:Q",
                title=scale_title,
                scale=alt.Scale(type="symlog", constant=smallest, nice=False, padding=16),
                axis=alt.Axis(values=_ratio_ticks(smallest, points["scale"].max()), format="~g"),
            ),
            fill=alt.Fill(
                f"{measure.name}:Q",
                title=directed(measure),
                legend=alt.Legend(format=_SHORT, orient="bottom", titleLimit=0),
                scale=alt.Scale(scheme="viridis", reverse=not measure.higher_is_better),  # yellow is always the best
            ),
            shape=alt.Shape("model:N", legend=_models_legend(points)),
            tooltip=["trial:N", "count:Q", "scale:Q", alt.Tooltip(f"{measure.name}:Q", format=".3f")],
        )
    )


def _ratio_ticks(smallest: float, largest: float) -> list[float]:
    """0, and then 1, 2 and 5 times each power of ten that the values reach."""
    ticks: list[float] = [0]
    exponents = np.arange(np.floor(np.log10(smallest)), np.log10(max(largest, smallest)) + 1)
    for decade in 10.0**exponents:
        for step in (1, 2, 5):
            if step * decade >= smallest / 2:
                ticks.append(float(f"{step * decade:.1g}"))
    return ticks


def history(trials: pd.DataFrame, measure: Criterion) -> alt.LayerChart:
    """`trials` has `trial`, `model`, the `measure` and its `best_so_far`."""
    base = alt.Chart().encode(x=alt.X("trial:Q", scale=_LOOSE, axis=alt.Axis(tickMinStep=1, format="d")))
    dots = base.mark_point(filled=True, size=60).encode(
        y=alt.Y(f"{measure.name}:Q", title=directed(measure), axis=alt.Axis(format=_SHORT), scale=_LOOSE),
        color=coloured("model", trials["model"].unique().tolist()),
        tooltip=["trial:N", alt.Tooltip(f"{measure.name}:Q", format=".3f")],
    )
    line = base.mark_line(color=GREY, interpolate="step-after").encode(
        y=alt.Y("best_so_far:Q", title=directed(measure))
    )
    return alt.LayerChart(data=trials, layer=[line, dots], width=WIDTH, height=HEIGHT)


def multiplicity_chart(curve: pd.DataFrame, epsilon: float) -> alt.LayerChart:
    """Ambiguity and discrepancy as steps over ε, with a rule at the chosen one."""
    measures = ["ambiguity", "discrepancy"]
    right_end = 1.1 * max(curve["epsilon"].max(), epsilon, 0.001)
    extended = pd.concat([curve, curve.tail(1).assign(epsilon=right_end)])
    steps = extended.melt(["epsilon", "trials"], measures, "measure")
    x = alt.X("epsilon:Q", title="ε", scale=alt.Scale(nice=False), axis=alt.Axis(tickCount=6))
    lines = (
        alt.Chart(steps)
        .mark_line(interpolate="step-after")
        .encode(
            x=x,
            y=alt.Y("value:Q", title="share of rows", axis=alt.Axis(format="~%", tickCount=6)),
            color=coloured("measure", measures),
            tooltip=["epsilon:Q", "trials:Q", alt.Tooltip("value:Q", format=".1%")],
        )
    )
    rule = alt.Chart(pd.DataFrame({"epsilon": [epsilon]})).mark_rule(color=GREY, strokeDash=[4, 4]).encode(x=x)
    return alt.LayerChart(layer=[lines, rule], width=WIDTH, height=HEIGHT)
