"""Figures of the trials: the front, the map of the search space, the history, and multiplicity by ε."""

from collections.abc import Sequence
from itertools import compress

import altair as alt
import numpy as np
import pandas as pd

from analysis.figures.style import BLUE, GREEN, GREY, HEIGHT, ORANGE, PINK, SKY, WIDTH, coloured, legend
from analysis.labels import words
from analysis.performance.selection import sign

ROLES = {"on the front": BLUE, "close to optimum": SKY, "other": GREY}
PICK = "pick"  # the selection that a click on a trial fills
BARRED_TRIALS = 100  # with more, only the front and the marked trials get error bars
_SHORT = ".4~r"  # a scale of one value would show six decimals
_LOOSE = alt.Scale(zero=False, nice=False, padding=30)


def front_chart(
    trials: pd.DataFrame, axes: Sequence[str], parameters: Sequence[str], chosen: int | None
) -> alt.LayerChart:
    """The first of `axes` against the second. `trials` has the flags, and each axis with its `_error`."""
    up, across = axes[:2]
    marks = trials[["best", "recommended"]].assign(selected=trials["trial"] == chosen)
    labels = marks.columns.tolist()
    names = [", ".join(compress(labels, own)) for own in marks.to_numpy()]
    points = trials[list(dict.fromkeys(["trial", "model", "pareto", *parameters, *axes]))].assign(
        role=np.select([trials["pareto"], trials["close_to_optimum"]], list(ROLES)[:2], "other"),
        mark=[f"{trial}: {name}" if name else "" for trial, name in zip(trials["trial"], names, strict=True)],
        barred=trials["pareto"] | marks.any(axis=1) | (len(trials) <= BARRED_TRIALS),
    )
    for side, name in (("x", across), ("y", up)):
        error = trials[f"{name}_error"]
        points[f"{side}_low"], points[f"{side}_high"] = trials[name] - error, trials[name] + error
    x = alt.X(f"{across}:Q", title=words(across), axis=alt.Axis(tickCount=6, format=_SHORT), scale=_LOOSE)
    y = alt.Y(f"{up}:Q", title=words(up), axis=alt.Axis(format=_SHORT), scale=_LOOSE)
    base, colour = alt.Chart().encode(x=x, y=y), coloured("role", list(ROLES), list(ROLES.values()))
    errors = base.transform_filter(alt.datum.barred).mark_rule(opacity=0.5).encode(color=colour)
    dots = base.mark_point(filled=True, size=100, opacity=0.9, cursor="pointer").encode(
        color=colour,
        shape=alt.Shape("model:N", legend=legend(symbolFillColor=GREY)),
        tooltip=[
            *(f"{name}:N" for name in ("trial", "model", *parameters)),
            *(alt.Tooltip(f"{name}:Q", format=".3f") for name in dict.fromkeys(axes)),
        ],
    )
    # With more than two objectives the front is a surface, and no line through it means anything.
    line = base.transform_filter(alt.datum.pareto & (len(axes) == 2)).mark_line(
        color=BLUE, interpolate="step-before" if sign(across) > 0 else "step-after"
    )
    marked = base.transform_filter(alt.datum.mark != "")
    shown = [mark for mark in points["mark"] if mark]
    rings = alt.Stroke(
        "mark:N", scale=alt.Scale(domain=shown, range=[ORANGE, GREEN, PINK]), legend=legend(symbolType="circle")
    )
    layers = [
        errors.encode(x=alt.X("x_low:Q", title=words(across)), x2="x_high:Q"),
        errors.encode(y=alt.Y("y_low:Q", title=words(up)), y2="y_high:Q"),
        line,
        marked.mark_point(size=320, filled=False, strokeWidth=2.5, opacity=1).encode(stroke=rings),
        dots.add_params(alt.selection_point(PICK, fields=["trial"], toggle=False)),
    ]
    return alt.LayerChart(data=points, layer=layers, width=WIDTH, height=HEIGHT + 140)


def space_map(points: pd.DataFrame, scale: str, measure: str) -> alt.Chart:
    """`points` has `trial`, `model`, `count`, `scale` and the `measure`. Trials at one place stand side by side."""
    places = points.groupby(["count", "scale"])["trial"]
    size = places.transform("size")
    points = points.assign(x=points["count"] + (places.cumcount() - (size - 1) / 2) * np.minimum(0.12, 0.7 / size))
    least = points.loc[points["scale"] > 0, "scale"].min() if points["scale"].any() else 1.0
    decades = 10.0 ** np.arange(np.floor(np.log10(least)), np.log10(max(points["scale"].max(), least)) + 1)
    ticks = [
        0,
        *(float(f"{step * decade:.1g}") for decade in decades for step in (1, 2, 5) if step * decade >= least / 2),
    ]
    counts = alt.Scale(domain=[points["count"].min() - 0.5, points["count"].max() + 0.5], nice=False)
    return (
        alt.Chart(points, width=WIDTH, height=HEIGHT)
        .mark_point(filled=True, size=150, opacity=1, stroke=GREY, strokeWidth=0.7)
        .encode(
            x=alt.X("x:Q", title="prototypes per class", scale=counts, axis=alt.Axis(tickMinStep=1, format="d")),
            y=alt.Y(
                "scale:Q",
                title=scale,
                scale=alt.Scale(type="symlog", constant=least, nice=False, padding=16),
                axis=alt.Axis(values=ticks, format="~g"),
            ),
            fill=alt.Fill(
                f"{measure}:Q",
                title=words(measure),
                legend=alt.Legend(format=_SHORT),
                scale=alt.Scale(scheme="viridis"),
            ),
            shape=alt.Shape("model:N", legend=legend(symbolFillColor=GREY)),
            tooltip=["trial:N", "count:Q", "scale:Q", alt.Tooltip(f"{measure}:Q", format=".3f")],
        )
    )


def history(trials: pd.DataFrame, measure: str) -> alt.LayerChart:
    """`trials` has `trial`, `model`, the `measure` and its `best_so_far`."""
    base = alt.Chart().encode(x=alt.X("trial:Q", scale=_LOOSE, axis=alt.Axis(tickMinStep=1, format="d")))
    dots = base.mark_point(filled=True, size=60).encode(
        y=alt.Y(f"{measure}:Q", title=words(measure), axis=alt.Axis(format=_SHORT), scale=_LOOSE),
        color=coloured("model", trials["model"].unique().tolist()),
        tooltip=["trial:N", alt.Tooltip(f"{measure}:Q", format=".3f")],
    )
    line = base.mark_line(color=GREY, interpolate="step-after").encode(y=alt.Y("best_so_far:Q", title=words(measure)))
    return alt.LayerChart(data=trials, layer=[line, dots], width=WIDTH, height=HEIGHT)


def multiplicity_chart(curve: pd.DataFrame, epsilon: float) -> alt.LayerChart:
    """Ambiguity and discrepancy as steps over ε, with a rule at the chosen one."""
    measures, reach = ["ambiguity", "discrepancy"], 1.1 * max(curve["epsilon"].max(), epsilon, 0.001)
    steps = pd.concat([curve, curve.tail(1).assign(epsilon=reach)]).melt(["epsilon", "trials"], measures, "measure")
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
