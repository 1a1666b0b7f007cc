"""Figures with one line for each name, in the order of the frame: dots with ranges, and bars."""

from collections.abc import Mapping, Sequence

import altair as alt
import pandas as pd

from analysis.figures.style import BLUE, COLOURS, GREY, WIDTH, coloured, names_axis, short

LINE = 24


def ranges(
    lines: pd.DataFrame, title: str, series: Mapping[str, str] | None = None, ranks: bool = False
) -> alt.LayerChart:
    """`lines` has `name`, `value`, `low`, `high`, and may have `series`, and `chance`, which is drawn as a cross.

    `series` maps each series to its colour.
    """
    lines = lines.reindex(columns=["name", "value", "low", "high", "chance"]).assign(series=lines.get("series", ""))
    lines = lines.assign(name=short(lines["name"]))
    colours = {name: colour for name, colour in (series or {"": BLUE}).items() if name in set(lines["series"])}
    axis = alt.Axis(tickMinStep=1, format="d") if ranks else alt.Axis(tickCount=6)
    scale = alt.Scale(zero=False, nice=False, padding=14)
    base = alt.Chart().encode(y=alt.Y("name:N", scale=alt.Scale(domain=lines["name"].tolist()), axis=names_axis()))
    figures = [alt.Tooltip(f"{name}:Q", format=".3~f") for name in ("value", "low", "high")]
    marked = base.encode(color=coloured("series", list(colours), list(colours.values())), tooltip=["name:N", *figures])
    layers = [
        marked.mark_rule(strokeWidth=2.5).encode(x=alt.X("low:Q", title=title, scale=scale, axis=axis), x2="high:Q"),
        marked.mark_point(filled=True, size=90, opacity=1).encode(x=alt.X("value:Q", title=title)),
    ]
    if lines["chance"].notna().any():
        crosses = base.mark_point(shape="cross", angle=45, filled=True, size=90, opacity=1, color=GREY)
        layers.append(crosses.encode(x=alt.X("chance:Q", title=title), tooltip=alt.Tooltip("chance:Q", format=".3f")))
    return alt.LayerChart(data=lines, layer=layers, width=WIDTH, height=alt.Step(LINE))


def bars(
    values: pd.DataFrame, title: str, number: str = ".0%", stacked: bool = False, colours: Sequence[str] = COLOURS
) -> alt.Chart:
    """`values` has a row for each name and a column for each series; a single series is called ""."""
    names, series = short(values.index), list(values.columns)
    long = values.set_axis(names).melt(var_name="series", ignore_index=False).reset_index(names="name")
    chart = (
        alt.Chart(long.assign(place=long["series"].map(series.index)).dropna(), width=WIDTH)
        .mark_bar()
        .encode(
            x=alt.X("value:Q", title=title, axis=alt.Axis(format=number, tickCount=6)),
            y=alt.Y("name:N", scale=alt.Scale(domain=names), axis=names_axis()),
            color=coloured("series", series, colours),
            order="place:Q",
            tooltip=["name:N", "series:N", alt.Tooltip("value:Q", format=".3~g")],
        )
    )
    if stacked or len(series) == 1:
        return chart.properties(height=alt.Step(LINE))
    return chart.encode(yOffset=alt.YOffset("series:N", sort=series)).properties(height=alt.Step(11))
