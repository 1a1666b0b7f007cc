"""Figures of models beside the recommended one: on fewer features, on fewer people, and on other samples."""

import altair as alt
import pandas as pd

from analysis.figures.style import BLUE, GREY, WIDTH, coloured, names_axis, short
from analysis.performance.auc import CHANCE

HEIGHT = 260  # pixels
SIDE = 340
CELL_WIDTH = 56
CELL_HEIGHT = 22
DODGE = 8  # between the dots of two series at one size
UNIT = [0, 1]


def auc_by_size(points: pd.DataFrame, x_title: str, by_ratio: bool = False) -> alt.LayerChart:
    """Draw the AUC with its interval against a size, over a dashed line at guessing.

    `points` has `series`, `size`, `auc`, `auc_low` and `auc_high`. With `by_ratio` the sizes lie on a logarithmic axis.
    """
    series = list(points["series"].unique())
    table = points[["series", "size", "auc", "auc_low", "auc_high"]].dropna()
    x_scale = alt.Scale(type="log" if by_ratio else "linear", zero=False, nice=False, padding=20)
    x_axis = alt.Axis(values=sorted(set(table["size"].tolist())), format="d")
    x = alt.X("size:Q", title=x_title, scale=x_scale, axis=x_axis)
    y_scale = alt.Scale(domain=[min([CHANCE - 0.05, *table["auc_low"]]), 1], nice=False)
    tooltip = ["size:Q", *(alt.Tooltip(f"{field}:Q", format=".3f") for field in ("auc", "auc_low", "auc_high"))]

    guessing = alt.Chart(pd.DataFrame({"auc": [CHANCE]})).mark_rule(color=GREY, strokeDash=[5, 4])
    layers = [guessing.encode(y=alt.Y("auc:Q", title="AUC", scale=y_scale))]
    for position, name in enumerate(series):
        offset = DODGE * (position - (len(series) - 1) / 2)
        of_series = alt.Chart(table[table["series"] == name]).encode(x=x, color=coloured("series", series))
        area = alt.Y("auc:Q", title="AUC")
        layers += [
            of_series.mark_rule(opacity=0.6, xOffset=offset).encode(y=alt.Y("auc_low:Q", title="AUC"), y2="auc_high:Q"),
            of_series.mark_line(xOffset=offset).encode(y=area),
            of_series.mark_point(filled=True, size=70, opacity=1, xOffset=offset).encode(y=area, tooltip=tooltip),
        ]
    return alt.LayerChart(layer=layers, width=WIDTH, height=HEIGHT)


def shares_by_size(shares: pd.DataFrame) -> alt.LayerChart:
    """Draw a cell for each feature (a row of `shares`) and size of panel (a column). A share of 0 stays empty."""
    names = short(shares.index)
    table = shares.set_axis(names).melt(var_name="size", value_name="share", ignore_index=False)
    table = table.reset_index(names="name").query("share > 0")
    size_axis = alt.Axis(title="features in the panel", orient="top", labelAngle=0, ticks=False)
    cells = alt.Chart().encode(
        x=alt.X("size:O", scale=alt.Scale(domain=shares.columns.tolist()), axis=size_axis),
        y=alt.Y("name:N", scale=alt.Scale(domain=names), axis=names_axis()),
    )
    shade = alt.Color("share:Q", scale=alt.Scale(scheme="blues", domain=UNIT), legend=None)
    text_colour = alt.when("datum.share > 0.6").then(alt.value("white")).otherwise(alt.value("black"))
    layers = [
        cells.mark_rect().encode(color=shade),
        cells.mark_text().encode(text=alt.Text("share:Q", format=".0%"), color=text_colour),
    ]
    return alt.LayerChart(data=table, layer=layers, width=alt.Step(CELL_WIDTH), height=alt.Step(CELL_HEIGHT))


def spread_of_probabilities(rows: pd.DataFrame, of_what: str) -> alt.LayerChart:
    """Draw a line for each row from its `lowest` to its `highest` probability, at its mean `probability`."""
    scale = alt.Scale(domain=UNIT)
    axis = alt.Axis(tickCount=5)
    x = alt.X("probability:Q", title=f"mean probability of {of_what}", scale=scale, axis=axis)
    y_title = "probabilities by single models"
    lines = alt.Chart(rows[["probability", "lowest", "highest"]]).mark_rule(color=BLUE, opacity=0.45)
    diagonal = alt.Chart(pd.DataFrame({"probability": UNIT})).mark_line(color=GREY, strokeDash=[5, 4])
    layers = [
        lines.encode(x=x, y=alt.Y("lowest:Q", title=y_title, scale=scale, axis=axis), y2="highest:Q"),
        diagonal.encode(x=x, y=alt.Y("probability:Q", title=y_title)),
    ]
    return alt.LayerChart(layer=layers, width=SIDE, height=SIDE)
