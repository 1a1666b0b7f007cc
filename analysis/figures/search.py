"""Figures of the trials: the front, the map of the search space, the history, and multiplicity by ε."""

from collections.abc import Sequence
from itertools import compress

import altair as alt
import numpy as np
import pandas as pd

from analysis.figures.style import BLUE, GREEN, GREY, HEIGHT, ORANGE, PINK, SKY, WIDTH, coloured, legend
from analysis.performance.selection import Criterion

ROLES = {"on the front": BLUE, "close to optimum": SKY, "other": GREY}
PICK = "pick"  # the selection that a click on a trial fills
BARRED_TRIALS = 100  # with more, only the front and the marked trials get error bars
_SHORT = ".4~r"  # a scale of one value would show six decimals
_LOOSE = alt.Scale(zero=False, nice=False, padding=30)


def front_chart(
    trials: pd.DataFrame, axes: Sequence[Criterion], parameters: Sequence[str], chosen: int | None
) -> alt.LayerChart:
    """The first of `axes` against the second. `trials` has the flags, and each axis with its `_error`."""
    up, across = axes[:2]
    points = _front_points(trials, axes, parameters, chosen)
    base = alt.Chart().encode(
        x=alt.X(f"{across.name}:Q", title=across.label, axis=alt.Axis(tickCount=6, format=_SHORT), scale=_LOOSE),
        y=alt.Y(f"{up.name}:Q", title=up.label, axis=alt.Axis(format=_SHORT), scale=_LOOSE),
    )
    colour = coloured("role", list(ROLES), list(ROLES.values()))

    bars = base.transform_filter(alt.datum.barred).mark_rule(opacity=0.5).encode(color=colour)
    bars_across = bars.encode(x=alt.X("x_low:Q", title=across.label), x2="x_high:Q")
    bars_up = bars.encode(y=alt.Y("y_low:Q", title=up.label), y2="y_high:Q")

    # With more than two objectives the front is a surface, and no line through it means anything.
    on_line = alt.datum.pareto & (len(axes) == 2)
    steps = "step-before" if across.higher_is_better else "step-after"
    line = base.transform_filter(on_line).mark_line(color=BLUE, interpolate=steps)  # type: ignore[arg-type]

    ring_scale = alt.Scale(domain=[mark for mark in points["mark"] if mark], range=[ORANGE, GREEN, PINK, "black"])
    rings = (
        base.transform_filter(alt.datum.mark != "")
        .mark_point(size=320, filled=False, strokeWidth=2.5, opacity=1)
        .encode(stroke=alt.Stroke("mark:N", scale=ring_scale, legend=legend(symbolType="circle")))
    )

    settings = [f"{name}:N" for name in ("trial", "model", *parameters)]
    figures = [alt.Tooltip(f"{axis.name}:Q", format=".3f") for axis in dict.fromkeys(axes)]
    dots = (
        base.mark_point(filled=True, size=100, opacity=0.9, cursor="pointer")
        .encode(
            color=colour,
            shape=alt.Shape("model:N", legend=legend(symbolFillColor=GREY)),
            tooltip=[*settings, *figures],
        )
        .add_params(alt.selection_point(PICK, fields=["trial"], toggle=False))
    )
    # Without any ring, their empty legend would leave the figure without a size.
    any_rings = [rings] if points["mark"].any() else []
    layers = [bars_across, bars_up, line, *any_rings, dots]
    return alt.LayerChart(data=points, layer=layers, width=WIDTH, height=HEIGHT + 140)


def _front_points(
    trials: pd.DataFrame, axes: Sequence[Criterion], parameters: Sequence[str], chosen: int | None
) -> pd.DataFrame:
    """One row a trial, with its role, the text of its ring and the ends of its error bars."""
    flags = trials[["best", "recommended", "most_diverse"]].assign(selected=trials["trial"] == chosen)
    flags = flags.rename(columns={"most_diverse": "most diverse close"})
    marks = []
    for trial, raised in zip(trials["trial"], flags.to_numpy(), strict=True):
        names = ", ".join(compress(flags.columns, raised))
        marks.append(f"{trial}: {names}" if names else "")

    columns = dict.fromkeys(["trial", "model", "pareto", *parameters, *(axis.name for axis in axes)])
    points = trials[list(columns)].assign(
        role=np.select([trials["pareto"], trials["close_to_optimum"]], ["on the front", "close to optimum"], "other"),
        mark=marks,
        barred=trials["pareto"] | flags.any(axis=1) | (len(trials) <= BARRED_TRIALS),
    )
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
                title=measure.label,
                legend=alt.Legend(format=_SHORT),
                scale=alt.Scale(scheme="viridis"),
            ),
            shape=alt.Shape("model:N", legend=legend(symbolFillColor=GREY)),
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
        y=alt.Y(f"{measure.name}:Q", title=measure.label, axis=alt.Axis(format=_SHORT), scale=_LOOSE),
        color=coloured("model", trials["model"].unique().tolist()),
        tooltip=["trial:N", alt.Tooltip(f"{measure.name}:Q", format=".3f")],
    )
    line = base.mark_line(color=GREY, interpolate="step-after").encode(y=alt.Y("best_so_far:Q", title=measure.label))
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
