"""Figures of one or more lines: ROC, calibration and decision curves. And the confusion matrix."""

from typing import TypeAlias

import altair as alt
import pandas as pd

from analysis.figures.style import COLOURS, GREY, NEUTRAL, coloured, short

SIDE = 340  # pixels
CELL = 72
YARDSTICK = "logistic regression"  # the one series that is no class and not the study's model
UNIT = (0.0, 1.0)

Figure: TypeAlias = alt.LayerChart


def curves(
    points: pd.DataFrame,
    x_title: str,
    y_title: str,
    reference: pd.DataFrame | None = None,
    y_limits: tuple[float, float] = UNIT,
    with_dots: bool = False,
) -> alt.LayerChart:
    """Draw a line for each series, through its points in their order, over an axis from 0 to 1.

    Parameters
    ----------
    points : DataFrame
        Has `series`, `x` and `y`. With `low` and `high`, a line gets a band, or each of its dots a bar.
    x_title, y_title : str
    reference : DataFrame, optional
        The `series`, `x` and `y` of dashed grey lines, which the caption explains.
    y_limits : pair of float
        What lies beyond them is cut off.
    with_dots : bool
        Whether the points are marked.

    Returns
    -------
    LayerChart
    """
    series = list(points["series"].unique())
    names = short(series)
    table = points.assign(series=points["series"].map(dict(zip(series, names, strict=True))), order=range(len(points)))
    palette = [COLOURS[number % len(COLOURS)] for number in range(len(names))]
    if YARDSTICK in series:
        palette[series.index(YARDSTICK)] = NEUTRAL

    x = alt.X("x:Q", title=x_title, scale=alt.Scale(domain=list(UNIT)), axis=alt.Axis(tickCount=5))
    y_scale = alt.Scale(domain=list(y_limits), nice=False)
    y = alt.Y("y:Q", title=y_title, scale=y_scale, axis=alt.Axis(tickCount=5))
    # The chart is too narrow for names side by side.
    by_series = alt.Chart(table).encode(x=x, color=coloured("series", names, palette, direction="vertical"))

    layers = []
    if reference is not None:
        dashed = alt.Chart(reference).mark_line(color=GREY, strokeDash=[5, 4], clip=True)
        layers.append(dashed.encode(x=x, y=y, detail="series:N"))
    if "low" in table:
        spread = by_series.mark_rule(opacity=0.5) if with_dots else by_series.mark_area(opacity=0.15, clip=True)
        layers.append(spread.encode(y=alt.Y("low:Q", title=y_title, scale=y_scale), y2="high:Q"))
    tooltip = ["series:N", alt.Tooltip("x:Q", format=".3f"), alt.Tooltip("y:Q", format=".3f")]
    layers.append(by_series.mark_line(point=with_dots, clip=True).encode(y=y, order="order:Q", tooltip=tooltip))
    return alt.LayerChart(layer=layers, width=SIDE, height=SIDE)


def confusion(counts: pd.DataFrame) -> alt.LayerChart:
    """Draw a cell for each true class (`label`) and `predicted` class, with its `count`, shaded by its line's share."""
    classes = list(counts["label"].unique())
    name_of = dict(zip(classes, short(classes), strict=True))
    class_sizes = counts.groupby("label")["count"].transform("sum")
    table = counts.assign(
        label=counts["label"].map(name_of),
        predicted=counts["predicted"].map(name_of),
        share=(counts["count"] / class_sizes).fillna(0),
    )
    in_order = alt.Scale(domain=list(name_of.values()))
    cells = alt.Chart().encode(
        x=alt.X("predicted:N", scale=in_order, axis=alt.Axis(title="predicted class", labelLimit=0, labelAngle=-35)),
        y=alt.Y("label:N", scale=in_order, axis=alt.Axis(title="true class", labelLimit=0)),
    )
    shade = alt.Color("share:Q", scale=alt.Scale(scheme="blues", domain=list(UNIT)), legend=None)
    text_colour = alt.when("datum.share > 0.6").then(alt.value("white")).otherwise(alt.value("black"))
    layers = [
        cells.mark_rect().encode(color=shade),
        cells.mark_text().encode(text=alt.Text("count:Q", format=",.1~f"), color=text_colour),
    ]
    return alt.LayerChart(data=table, layer=layers, width=alt.Step(CELL), height=alt.Step(CELL / 2))
