"""Figures of one fit: its prototypes' values, its latent map, and its course by epoch."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import pandas as pd

from analysis.figures.style import COLOURS, HEIGHT, WIDTH, coloured, diverging, legend, names_axis, short

SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down")
VALUES_WIDTH = 1000
EPOCH_PANELS = ("Davies-Bouldin", "accuracy", "loss terms")


def value_chart(cells: pd.DataFrame) -> alt.LayerChart:
    """`cells` has `prototype` (a name), `live`, `feature`, `value` (text) and `standardised`, NaN for a category.

    Where there is room, each cell shows its value.
    """
    named = {side: dict(zip(own := cells[side].unique(), short(own), strict=True)) for side in ("feature", "prototype")}
    cells = cells.assign(**{side: cells[side].map(names) for side, names in named.items()})
    limit = max(1.0, float(cells["standardised"].where(cells["live"]).abs().fillna(0).max()))
    cells = cells.assign(shown=cells["standardised"].fillna(0).clip(-limit, limit))
    step = 14 + 6 * int(cells["value"].str.len().max())
    roomy = step * len(named["prototype"]) <= VALUES_WIDTH
    level = roomy and 6 * cells["prototype"].str.len().max() < step
    across, down = (alt.Scale(domain=list(named[side].values())) for side in ("prototype", "feature"))
    grid = alt.Chart().encode(
        x=alt.X("prototype:N", scale=across, axis=names_axis(labelAngle=0 if level else -90)),
        y=alt.Y("feature:N", scale=down, axis=names_axis()),
        tooltip=["prototype:N", "feature:N", "value:N"],
    )
    crosses = grid.mark_point(shape="cross", angle=45, filled=True, color="black", size=60)
    layers = [grid.mark_rect().encode(color=diverging("shown", "SD from the mean", limit))]
    layers.append(crosses.transform_filter("!datum.live"))
    if roomy:
        ink = alt.when(f"abs(datum.shown) > {0.6 * limit}").then(alt.value("white")).otherwise(alt.value("black"))
        layers.append(grid.transform_filter("datum.live").mark_text(fontSize=10).encode(text="value:N", color=ink))
    return alt.LayerChart(data=cells, layer=layers, width=alt.Step(step if roomy else 20), height=alt.Step(20))


def latent_chart(points: pd.DataFrame, hulls: pd.DataFrame, classes: Sequence[str], method: str) -> alt.LayerChart:
    """`points` has `x`, `y`, `label` (a class number) and `prototype` (a number, or null for a row).

    With more classes than colours, shapes tell them apart.
    """
    names = short(classes)
    points, hulls = (own.assign(label=[names[label] for label in own["label"]]) for own in (points, hulls))
    key = legend(columns=max(1, min(10, 70 // (4 + max(map(len, names))))), symbolSize=90)
    colours = [COLOURS[place % len(COLOURS)] for place in range(len(names))]
    shapes = [SHAPES[place // len(COLOURS) % len(SHAPES)] for place in range(len(names))]
    colour = alt.Color("label:N", scale=alt.Scale(domain=names, range=colours), legend=key)
    shape = alt.Shape("label:N", scale=alt.Scale(domain=names, range=shapes), legend=key)
    loose, bare = alt.Scale(zero=False, nice=False, padding=14), alt.Axis(labels=False, ticks=False, grid=False)
    place: dict[str, Any] = {
        "x": alt.X("x:Q", title=f"{method} 1", scale=loose, axis=bare),
        "y": alt.Y("y:Q", title=f"{method} 2", scale=loose, axis=bare),
    }
    dots = alt.Chart(points).encode(color=colour, shape=shape, **place)
    outline = alt.Chart(hulls).encode(color=colour, order="order:Q", **place)
    layers = [
        dots.transform_filter("!isValid(datum.prototype)").mark_point(filled=True, size=22, opacity=0.6),
        outline.transform_filter(alt.datum.hull == "class").mark_line(strokeDash=[3, 3], strokeWidth=1, opacity=0.7),
        outline.transform_filter(alt.datum.hull == "covered").mark_line(strokeWidth=2.5),
        dots.transform_filter("isValid(datum.prototype)")
        .mark_point(filled=True, size=150, opacity=1, stroke="#CCCCCC", strokeWidth=1.5)
        .encode(tooltip=["label:N", "prototype:N"]),
    ]
    return alt.LayerChart(layer=layers, width=WIDTH - 40, height=HEIGHT + 140)


def epoch_chart(epochs: pd.DataFrame, panel: str) -> alt.Chart:
    """One of EPOCH_PANELS against the epoch, with one line for each fit and measure."""
    names = {
        "Davies-Bouldin": {"davies_bouldin": ""},
        "accuracy": {"accuracy": "held out", "training_accuracy": "training"},
        "loss terms": {name: name.removesuffix("_loss") for name in epochs.columns if name.endswith("_loss")},
    }[panel]
    lines = epochs.melt(["repeat", "fold", "seed", "epoch"], list(names), "line").replace({"line": names}).dropna()
    lines = lines[lines["value"] > 0] if panel == "loss terms" else lines
    scale = alt.Scale(type="log") if panel == "loss terms" else alt.Scale(zero=False)
    return (
        alt.Chart(lines, width=WIDTH, height=HEIGHT - 60)
        .mark_line(opacity=0.7, strokeWidth=1.5, point=bool(epochs["epoch"].nunique() == 1))
        .encode(
            x=alt.X("epoch:Q", axis=alt.Axis(tickMinStep=1, tickCount=8)),
            y=alt.Y("value:Q", title=panel, scale=scale),
            color=coloured("line", lines["line"].unique().tolist()),
            detail=["repeat:N", "fold:N", "seed:N"],
        )
    )
