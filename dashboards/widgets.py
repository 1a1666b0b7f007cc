"""Put text and panels on a screen.

Users' text goes only into escaped HTML, plain text, data frames, options and chart data, never into Markdown.
"""

import html
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any, Literal, TypeAlias

import pandas as pd
import streamlit as st

from analysis.figures.search import PICK
from dashboards import loading
from study.reporting.figure_files import FORMATS, figure_file
from study.reporting.panels.base import NotAvailable, Panel, StudyView
from study.reporting.readable import SETTING_ENDINGS
from study.reporting.table_files import TABLE_FORMATS

TextStyle: TypeAlias = Literal["finding", "title", "caption", "warning", "absent"]

TRIAL_KEY = "trial"  # of the selected trial in the session's state, which a click in a chart sets too
TEXT_STYLES: dict[TextStyle, str] = {
    "finding": "font-size: 1.15rem; line-height: 1.5",
    "title": "font-size: 1.25rem; font-weight: 600; margin-top: 1rem",
    "caption": "font-size: 0.875rem; opacity: 0.75",
    "warning": "border-left: 4px solid #D55E00; padding-left: 0.75rem",
    "absent": "border-left: 4px solid #8C8C8C; padding-left: 0.75rem; opacity: 0.85",
}
DOWNLOAD_LABELS = {".png": "PNG", ".svg": "SVG", ".pdf": "PDF", ".csv": "CSV", ".xlsx": "Excel", ".tex": "LaTeX"}

# Sizes in pixels.
CHART_PADDING = {"left": 8, "right": 8, "top": 8, "bottom": 8}  # or the titles of axes touch the edge
TABLE_HEADER_HEIGHT = 38
TABLE_ROW_HEIGHT = 35
MAX_TABLE_HEIGHT = 320


def say(style: TextStyle, *texts: str) -> None:
    """Show each text as a paragraph."""
    css = f"overflow-wrap: anywhere; {TEXT_STYLES[style]}"
    paragraphs = [f'<p class="{style}" style="{css}">{html.escape(text)}</p>' for text in texts if text]
    if paragraphs:
        st.html("".join(paragraphs))


def show(make: Callable[..., Panel], view: StudyView, *, fold_table: bool = False, **options: Hashable) -> None:
    """Show the panel `make(view, **options)`, or else say what would fill it."""
    try:
        panel = loading.panel(make, view, **options)
    except NotAvailable as reason:
        say("absent", str(reason))
    else:
        draw_panel(panel, fold_table)


def draw_panel(panel: Panel, fold_table: bool = False) -> None:
    """Draw the title, the figure, the caption, the table and the buttons for their files."""
    say("title", panel.title)
    if panel.picture is not None:
        st.image(panel.picture)
    elif panel.chart is not None:
        _draw_chart(panel)
    say("caption", panel.caption)
    with st.expander("Table") if fold_table else st.container():
        _draw_table(panel.table)
    _draw_downloads(panel)


def download_button(label: str, make_file: Callable[[], bytes], file_name: str) -> None:
    """Offer a file, which is made only once it is asked for."""
    st.download_button(
        label, make_file, file_name, key=file_name, on_click="ignore", type="tertiary", icon=":material/download:"
    )


def _draw_chart(panel: Panel) -> None:
    spec: dict[str, Any] = {**panel.spec, "padding": CHART_PADDING}
    selects_trials = any(parameter["name"] == PICK for parameter in spec.get("params", ()))
    if panel.wide:
        st.vega_lite_chart(spec=spec, width="content")
    elif selects_trials:
        # A new key for each selected trial clears the chart's own selection, so that any click is a change.
        key = f"{panel.name}-{st.session_state.get(TRIAL_KEY)}"
        on_select = partial(_select_clicked_trial, key)
        st.vega_lite_chart(spec=spec, width="stretch", key=key, on_select=on_select, selection_mode=PICK)
    else:
        st.vega_lite_chart(spec=spec, width="stretch")


def _select_clicked_trial(chart_key: str) -> None:
    points = st.session_state[chart_key]["selection"].get(PICK, [])
    if points:
        st.session_state[TRIAL_KEY] = int(points[0]["trial"])


def _draw_table(table: pd.DataFrame) -> None:
    formats = {}
    for name in table.select_dtypes("float").columns:
        number_format = "plain" if name.endswith(SETTING_ENDINGS) else "%.4g"  # so that a setting can be copied
        formats[name] = st.column_config.NumberColumn(format=number_format)
    height = min(TABLE_HEADER_HEIGHT + len(table) * TABLE_ROW_HEIGHT, MAX_TABLE_HEIGHT)
    st.dataframe(table, hide_index=True, column_config=formats, placeholder="", height=height)


def _draw_downloads(panel: Panel) -> None:
    with st.container(horizontal=True, gap="medium", key=f"files-{panel.name}"):
        for suffix, label in DOWNLOAD_LABELS.items():
            if suffix in TABLE_FORMATS:
                download_button(label, partial(TABLE_FORMATS[suffix], panel.table), panel.name + suffix)
            elif suffix in FORMATS and panel.has_figure:
                download_button(label, partial(figure_file, panel, suffix), panel.name + suffix)
