"""Figures of one fit: its prototypes' values, its latent map, and its course by epoch."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from analysis.figures.style import (
    COLOURS,
    HEIGHT,
    WIDTH,
    coloured,
    diverging,
    legend,
    legible_text_colour,
    names_axis,
    short,
)

SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down")
EPOCH_PANELS = ("Davies-Bouldin", "accuracy", "loss terms")

# The chart of values, in pixels.
MAX_WIDTH_WITH_TEXT = 1000
MAX_WIDTH_WITH_LEVEL_NAMES = 800
CELL_SIZE = 20
CELL_PADDING = 14
CHARACTER_WIDTH = 6

# The legend of the latent map, in characters.
LEGEND_WIDTH = 70
LEGEND_SYMBOL_WIDTH = 4
MAX_LEGEND_COLUMNS = 10


def value_chart(cells: pd.DataFrame) -> alt.LayerChart:
    """Draw the prototypes' values as a heat map. Where there is room, each cell shows its value.

    Parameters
    ----------
    cells : DataFrame
        Has `prototype` (a name), `live`, `feature`, `value` (text) and `standardised`, which is NaN for a category.

    Returns
    -------
    LayerChart
        The figure, in which a prototype that is not live is crossed out.
    """
    feature_names = _short_names(cells["feature"])
    prototype_names = _short_names(cells["prototype"])
    limit = max(1.0, float(cells["standardised"].abs().fillna(0).max()))
    cells = cells.assign(
        feature=cells["feature"].map(feature_names),
        prototype=cells["prototype"].map(prototype_names),
        shown=cells["standardised"].fillna(0),
    )

    text_cell_width = CELL_PADDING + CHARACTER_WIDTH * int(cells["value"].str.len().max())
    text_fits = text_cell_width * len(prototype_names) <= MAX_WIDTH_WITH_TEXT
    name_width = CHARACTER_WIDTH * int(cells["prototype"].str.len().max())
    if text_fits and (name_width + CELL_PADDING) * len(prototype_names) <= MAX_WIDTH_WITH_LEVEL_NAMES:
        text_cell_width = max(text_cell_width, name_width + CELL_PADDING)
    name_angle = 0 if text_fits and name_width < text_cell_width else -90

    prototype_order = alt.Scale(domain=list(prototype_names.values()))
    feature_order = alt.Scale(domain=list(feature_names.values()))
    grid = alt.Chart().encode(
        x=alt.X("prototype:N", scale=prototype_order, axis=names_axis(labelAngle=name_angle)),
        y=alt.Y("feature:N", scale=feature_order, axis=names_axis()),
        tooltip=["prototype:N", "feature:N", "value:N"],
    )
    tiles = grid.mark_rect().encode(color=diverging("shown", "SD from the mean", limit))
    crosses = grid.transform_filter("!datum.live").mark_point(
        shape="cross", angle=45, filled=True, color="black", size=60
    )
    layers = [tiles, crosses]
    if text_fits:
        texts = grid.transform_filter("datum.live").mark_text(fontSize=10)
        layers.append(texts.encode(text="value:N", color=legible_text_colour("shown", limit)))
    cell_width = text_cell_width if text_fits else CELL_SIZE
    return alt.LayerChart(data=cells, layer=layers, width=alt.Step(cell_width), height=alt.Step(CELL_SIZE))


def _short_names(column: pd.Series) -> dict[str, str]:
    """Map each name of a column, in the order of first appearance, to its short form."""
    names = column.unique()
    return dict(zip(names, short(names), strict=True))


def latent_chart(points: pd.DataFrame, hulls: pd.DataFrame, classes: Sequence[str], method: str) -> alt.LayerChart:
    """Draw rows and prototypes in a plane, with the outline of each class and of the part that is covered.

    Parameters
    ----------
    points : DataFrame
        Has `x`, `y`, `label` (a class number) and `prototype` (a number, or null for a row).
    hulls : DataFrame
        The outlines, as from `analysis.prototypes.projection.hulls`.
    classes : sequence of str
        The names of the classes.
    method : str
        The name of the projection, for the titles of the axes.

    Returns
    -------
    LayerChart
        The figure.
    """
    class_names = short(classes)
    points = points.assign(label=[class_names[label] for label in points["label"]])
    hulls = hulls.assign(label=[class_names[label] for label in hulls["label"]])
    colour, shape = _class_encodings(class_names)

    scale = alt.Scale(zero=False, nice=False, padding=14)
    bare_axis = alt.Axis(labels=False, ticks=False, grid=False)
    x = alt.X("x:Q", title=f"{method} 1", scale=scale, axis=bare_axis)
    y = alt.Y("y:Q", title=f"{method} 2", scale=scale, axis=bare_axis)
    dots = alt.Chart(points).encode(x=x, y=y, color=colour, shape=shape)
    outlines = alt.Chart(hulls).encode(x=x, y=y, color=colour, order="order:Q")

    rows = dots.transform_filter("!isValid(datum.prototype)")
    prototypes = dots.transform_filter("isValid(datum.prototype)").encode(tooltip=["label:N", "prototype:N"])
    class_outlines = outlines.transform_filter(alt.datum.hull == "class")
    covered_outlines = outlines.transform_filter(alt.datum.hull == "covered")
    layers = [
        rows.mark_point(filled=True, size=22, opacity=0.6),
        class_outlines.mark_line(strokeDash=[3, 3], strokeWidth=1, opacity=0.7),
        covered_outlines.mark_line(strokeWidth=2.5),
        prototypes.mark_point(filled=True, size=150, opacity=1, stroke="#CCCCCC", strokeWidth=1.5),
    ]
    return alt.LayerChart(layer=layers, width=WIDTH - 40, height=HEIGHT + 140)


def _class_encodings(names: list[str]) -> tuple[alt.Color, alt.Shape]:
    """Give each class a colour and a shape, in one legend. With more classes than colours, shapes tell them apart."""
    colours = []
    shapes = []
    for position in range(len(names)):
        cycle, colour_number = divmod(position, len(COLOURS))
        colours.append(COLOURS[colour_number])
        shapes.append(SHAPES[cycle % len(SHAPES)])

    entry_width = LEGEND_SYMBOL_WIDTH + max(len(name) for name in names)
    n_columns = max(1, min(MAX_LEGEND_COLUMNS, LEGEND_WIDTH // entry_width))
    shared_legend = legend(columns=n_columns, symbolSize=90)
    colour = alt.Color("label:N", scale=alt.Scale(domain=names, range=colours), legend=shared_legend)
    shape = alt.Shape("label:N", scale=alt.Scale(domain=names, range=shapes), legend=shared_legend)
    return colour, shape


def epoch_chart(epochs: pd.DataFrame, panel: str) -> alt.Chart:
    """Draw the course of training, with one line for each fit and measure.

    Parameters
    ----------
    epochs : DataFrame
        One row for each `repeat`, `fold`, `seed` and `epoch`, with the measures.
    panel : str
        One of `EPOCH_PANELS`, which chooses the measures.

    Returns
    -------
    Chart
        The figure.
    """
    loss_columns = [column for column in epochs.columns if column.endswith("_loss")]
    line_names_by_panel = {
        "Davies-Bouldin": {"davies_bouldin": ""},
        "accuracy": {"accuracy": "held out", "training_accuracy": "training"},
        "loss terms": {column: column.removesuffix("_loss") for column in loss_columns},
    }
    line_names = line_names_by_panel[panel]
    lines = epochs.melt(id_vars=["repeat", "fold", "seed", "epoch"], value_vars=list(line_names), var_name="line")
    lines = lines.replace({"line": line_names}).dropna()

    if panel == "loss terms":
        scale = alt.Scale(type="log")
        lines = lines[lines["value"] > 0]
    else:
        scale = alt.Scale(zero=False)

    has_one_epoch = bool(epochs["epoch"].nunique() == 1)  # a line through one point would not show
    chart = alt.Chart(lines, width=WIDTH, height=HEIGHT - 60)
    return chart.mark_line(opacity=0.7, strokeWidth=1.5, point=has_one_epoch).encode(
        x=alt.X("epoch:Q", axis=alt.Axis(tickMinStep=1, tickCount=8)),
        y=alt.Y("value:Q", title=panel, scale=scale),
        color=coloured("line", lines["line"].unique().tolist()),
        detail=["repeat:N", "fold:N", "seed:N"],
    )
