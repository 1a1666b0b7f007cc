"""Figures with one line for each name, in the order of the frame: dots with ranges, and bars."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from analysis.figures.style import BLUE, COLOURS, GREY, WIDTH, coloured, names_axis, short

LINE_HEIGHT = 24  # pixels
GROUPED_BAR_HEIGHT = 11  # of each of several bars that share a name


def ranges(
    lines: pd.DataFrame,
    title: str,
    series: Mapping[str, str] | None = None,
    ranks: bool = False,
    limits: tuple[float, float] | None = None,
) -> alt.LayerChart:
    """Draw a dot with its range for each name.

    Parameters
    ----------
    lines : DataFrame
        Has `name`, `value`, `low` and `high`. It may have `series`, and `chance`, which is drawn as a cross.
    title : str
        The title of the axis of values.
    series : mapping of str to str, optional
        The colour of each series.
    ranks : bool
        Whether the values are ranks, whose axis shows only whole numbers.
    limits : pair of float, optional
        The ends of the axis of values. By default it fits them.

    Returns
    -------
    LayerChart
        The figure.
    """
    table = lines.reindex(columns=["name", "value", "low", "high", "chance"])
    table = table.assign(name=short(table["name"]), series=lines.get("series", ""))
    present = set(table["series"])
    palette = series or {"": BLUE}
    colours = {name: colour for name, colour in palette.items() if name in present}

    name_order = alt.Scale(domain=table["name"].tolist())
    by_name = alt.Chart().encode(y=alt.Y("name:N", scale=name_order, axis=names_axis()))
    number_tooltips = [alt.Tooltip(f"{field}:Q", format=".3~f") for field in ("value", "low", "high")]
    by_series = by_name.encode(
        color=coloured("series", list(colours), list(colours.values())),
        tooltip=["name:N", *number_tooltips],
    )

    value_axis = alt.Axis(tickMinStep=1, format="d") if ranks else alt.Axis(tickCount=6)
    value_scale = alt.Scale(zero=False, nice=False, padding=14, domain=list(limits) if limits else alt.Undefined)
    rules = by_series.mark_rule(strokeWidth=2.5).encode(
        x=alt.X("low:Q", title=title, scale=value_scale, axis=value_axis),
        x2="high:Q",
    )
    dots = by_series.mark_point(filled=True, size=90, opacity=1).encode(x=alt.X("value:Q", title=title))
    layers = [rules, dots]
    if table["chance"].notna().any():
        crosses = by_name.mark_point(shape="cross", angle=45, filled=True, size=90, opacity=1, color=GREY)
        layers.append(crosses.encode(x=alt.X("chance:Q", title=title), tooltip=alt.Tooltip("chance:Q", format=".3f")))
    return alt.LayerChart(data=table, layer=layers, width=WIDTH, height=alt.Step(LINE_HEIGHT))


def bars(
    values: pd.DataFrame, title: str, number: str = "~%", stacked: bool = False, colours: Sequence[str] = COLOURS
) -> alt.Chart:
    """Draw a bar for each name and series.

    Parameters
    ----------
    values : DataFrame
        Has a row for each name and a column for each series. A single series is called "".
    title : str
        The title of the axis of values.
    number : str
        The D3 format of the numbers on that axis.
    stacked : bool
        Whether the bars of one name lie end to end, or else side by side.
    colours : sequence of str
        The colours of the series, in order.

    Returns
    -------
    Chart
        The figure.
    """
    names = short(values.index)
    series = list(values.columns)
    table = values.set_axis(names).melt(var_name="series", ignore_index=False)
    table = table.reset_index(names="name")
    table = table.assign(place=table["series"].map(series.index)).dropna()

    chart = alt.Chart(table, width=WIDTH).mark_bar()
    chart = chart.encode(
        x=alt.X(
            "value:Q",
            title=title,
            axis=alt.Axis(format=number, tickCount=6, tickMinStep=1 if number == "d" else alt.Undefined),
        ),
        y=alt.Y("name:N", scale=alt.Scale(domain=names), axis=names_axis()),
        color=coloured("series", series, colours),
        order="place:Q",
        tooltip=["name:N", "series:N", alt.Tooltip("value:Q", format=".3~g")],
    )
    if stacked or len(series) == 1:
        return chart.properties(height=alt.Step(LINE_HEIGHT))
    side_by_side = chart.encode(yOffset=alt.YOffset("series:N", sort=series))
    return side_by_side.properties(height=alt.Step(GROUPED_BAR_HEIGHT))
