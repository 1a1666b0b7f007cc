"""A figure of each feature's share in each class's profile."""

import altair as alt
import pandas as pd

from analysis.figures.style import legible_text_colour, names_axis, short

# In pixels.
CELL_WIDTH = 76
CELL_HEIGHT = 20
CHARACTER_WIDTH = 7


def share_chart(shares: pd.DataFrame, title: str) -> alt.LayerChart:
    """Draw shares as a heat map, each cell with its percentage.

    Parameters
    ----------
    shares : DataFrame
        Has a row for each feature and a column for each class, in the order in which they are drawn.
    title : str
        The title of the legend.

    Returns
    -------
    LayerChart
        The figure.
    """
    features = short(shares.index)
    classes = short(shares.columns)
    named = shares.set_axis(features).set_axis(classes, axis="columns")
    cells = named.melt(var_name="label", value_name="share", ignore_index=False).reset_index(names="feature")
    largest = float(cells["share"].max())
    names_fit = CHARACTER_WIDTH * max(map(len, classes)) <= CELL_WIDTH

    class_axis = names_axis(orient="top", labelAngle=0 if names_fit else -90)
    grid = alt.Chart().encode(
        x=alt.X("label:N", scale=alt.Scale(domain=classes), axis=class_axis),
        y=alt.Y("feature:N", scale=alt.Scale(domain=features), axis=names_axis()),
        tooltip=["label:N", "feature:N", alt.Tooltip("share:Q", format=".2p")],
    )
    colour = alt.Color(
        "share:Q",
        title=title,
        scale=alt.Scale(scheme="blues", domain=[0, largest]),
        legend=alt.Legend(format=".2~p", gradientLength=110),
    )
    tiles = grid.mark_rect().encode(color=colour)
    texts = grid.mark_text(fontSize=10).encode(
        text=alt.Text("share:Q", format=".2p"), color=legible_text_colour("share", largest)
    )
    return alt.LayerChart(data=cells, layer=[tiles, texts], width=alt.Step(CELL_WIDTH), height=alt.Step(CELL_HEIGHT))
