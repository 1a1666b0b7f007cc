"""Figures of which way each feature goes: its difference between the classes, and a swarm of its Shapley values."""

from collections.abc import Mapping

import altair as alt
import numpy as np
import pandas as pd

from analysis.arrays import Floats
from analysis.figures.bars import LINE_HEIGHT
from analysis.figures.style import BLUE, GREY, ORANGE, WIDTH, coloured, legend, names_axis, short

DIFFERS = "differs"
NOT_SHOWN = "not shown to differ"
SWARM_HEIGHT = 34  # pixels, for one feature
SWARM_BINS = 90  # across the axis of values; the dots of one bin are stacked
DOT_STEP = 3.5  # pixels between stacked dots, where there is room
MIDDLE_COLOUR = "#C9BFCB"


def forest(lines: pd.DataFrame, title: str | list[str], series: Mapping[str, str]) -> alt.LayerChart:
    """Draw a dot with its interval for each name, beside a line at 0.

    Parameters
    ----------
    lines : DataFrame
        Has `name`, `value`, `low`, `high`, `series`, and `differs`, which fills the dot.
    title : str or list of str
        The title of the axis of values, or its lines.
    series : mapping of str to str
        The colour of each series.

    Returns
    -------
    LayerChart
        The figure.
    """
    table = lines.assign(name=short(lines["name"]), differs=np.where(lines["differs"], DIFFERS, NOT_SHOWN))
    colours = {name: colour for name, colour in series.items() if name in set(table["series"])}
    colour = coloured("series", list(colours), list(colours.values()))
    by_name = alt.Chart().encode(
        y=alt.Y("name:N", scale=alt.Scale(domain=table["name"].tolist()), axis=names_axis()),
        color=colour.legend(legend(columns=2)) if any(colours) else colour,
        tooltip=["name:N", *(alt.Tooltip(f"{field}:Q", format=".2f") for field in ("value", "low", "high"))],
    )
    x = alt.X("low:Q", title=title, scale=alt.Scale(nice=False, padding=14), axis=alt.Axis(tickCount=7, titleLimit=0))
    rules = by_name.mark_rule(strokeWidth=2.5).encode(x=x, x2="high:Q")
    dots = by_name.encode(x=alt.X("value:Q", title=title))
    filled = dots.mark_point(filled=True, size=100, opacity=1).transform_filter(alt.datum.differs == DIFFERS)
    hollow = dots.mark_point(fill=alt.expr("background"), size=70, opacity=1).transform_filter(
        alt.datum.differs == NOT_SHOWN
    )
    layers = [_line_at_zero(), rules, filled, hollow]
    return alt.LayerChart(data=table, layer=layers, width=WIDTH, height=alt.Step(LINE_HEIGHT))


def beeswarm(values: pd.DataFrame, levels: pd.DataFrame, title: str) -> alt.LayerChart:
    """Draw a line of dots for each feature, in which dots of about the same value are stacked.

    Parameters
    ----------
    values : DataFrame
        A row for each dot, and a column for each feature.
    levels : DataFrame of the same shape
        What colours each dot, from 0 for the feature's lowest value to 1 for its highest. NaN is grey.
    title : str
        The title of the axis of values.

    Returns
    -------
    LayerChart
        The figure.
    """
    names = short(values.columns)
    bin_width = float(np.ptp(values.to_numpy())) / SWARM_BINS or 1.0
    swarms = []
    for name, feature in zip(names, values.columns, strict=True):
        # Sorted, so that the file does not tell which dots belong to one person.
        dots = pd.DataFrame({"value": values[feature], "level": levels[feature]}).sort_values(["value", "level"])
        swarms.append(dots.assign(name=name, offset=stacked_offsets(dots["value"].to_numpy(), bin_width)))
    table = pd.concat(swarms, ignore_index=True).round(4)

    scale = alt.Scale(domain=[0, 0.5, 1], range=[BLUE, MIDDLE_COLOUR, ORANGE], interpolate="rgb")
    ends = alt.Legend(values=[0, 1], labelExpr="datum.value ? 'high' : 'low'", gradientLength=110, orient="top")
    dots_by_name = alt.Chart().encode(
        x=alt.X("value:Q", title=title, axis=alt.Axis(tickCount=7, titleLimit=0, grid=False)),
        y=alt.Y("name:N", scale=alt.Scale(domain=names), axis=names_axis()),
        yOffset=alt.YOffset("offset:Q", scale=alt.Scale(domain=[-SWARM_HEIGHT / 2, SWARM_HEIGHT / 2])),
    )
    with_level = dots_by_name.mark_circle(size=20, opacity=0.9).transform_filter("isValid(datum.level)")
    with_level = with_level.encode(color=alt.Color("level:Q", title="feature's value", scale=scale, legend=ends))
    without = dots_by_name.mark_point(size=12, color=GREY, strokeWidth=1).transform_filter("!isValid(datum.level)")
    layers = [_line_at_zero(), without, with_level]
    return alt.LayerChart(data=table, layer=layers, width=WIDTH, height=SWARM_HEIGHT * len(names))


def stacked_offsets(values: Floats, bin_width: float) -> Floats:
    """Return how many pixels each dot lies off its line: those of one bin go above and below it in turn.

    Examples
    --------
    >>> stacked_offsets(np.array([0.0, 0.1, 0.2, 5.0]), bin_width=1).tolist()
    [0.0, -3.5, 3.5, 0.0]
    """
    bins = pd.Series(np.round(values / bin_width))
    place_in_bin = bins.groupby(bins).cumcount().to_numpy()
    steps = (place_in_bin + 1) // 2 * (-1) ** place_in_bin
    room = SWARM_HEIGHT / 2 - DOT_STEP
    return np.asarray(steps * min(DOT_STEP, room / max(1, np.abs(steps).max())))


def _line_at_zero() -> alt.Chart:
    one_row = alt.Chart().transform_aggregate(rows="count()").transform_calculate(zero="0")
    return one_row.mark_rule(color=GREY).encode(x="zero:Q")
