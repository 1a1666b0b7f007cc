"""Put text and exhibits on a page.

Users' text goes only into escaped HTML, plain text, data frames, options and chart data, never into Markdown.
"""

import html
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from analysis.figures.search import PICK
from dashboards import loading as opening
from study.reporting.figure_files import FORMATS, figure_file
from study.reporting.panels.base import NotAvailable, Opened, Panel
from study.reporting.table_files import TABLE_FORMATS

TABLE_FILES = {".csv": "CSV", ".xlsx": "Excel", ".tex": "LaTeX"}
STYLES = {
    "finding": "font-size: 1.15rem; line-height: 1.5",
    "title": "font-size: 1.25rem; font-weight: 600; margin-top: 1rem",
    "caption": "font-size: 0.875rem; opacity: 0.75",
    "warning": "border-left: 4px solid #D55E00; padding-left: 0.75rem",
    "absent": "border-left: 4px solid #8C8C8C; padding-left: 0.75rem; opacity: 0.85",
}
PADDING = dict.fromkeys(("left", "right", "top", "bottom"), 8)  # or the titles of axes touch the edge
SETTINGS = ("_scale", "_weight", "learning_rate", "tolerance")  # shown in full, so that they can be copied


def say(kind: str, *texts: str | None) -> None:
    style = f"overflow-wrap: anywhere; {STYLES[kind]}"
    if paragraphs := "".join(f'<p class="{kind}" style="{style}">{html.escape(text)}</p>' for text in texts if text):
        st.html(paragraphs)


def show(make: Callable[..., Panel], opened: Opened, *arguments: Hashable, key: str = "", table: bool = True) -> None:
    """The picture, then the table, folded away unless `table`; or else what would fill them."""
    try:
        display(opening.exhibit(make, opened, *arguments), key, table)
    except NotAvailable as absent:
        say("absent", str(absent))


def display(exhibit: Panel, key: str = "", table: bool = True) -> None:
    key = f"{exhibit.name}-{key}"
    say("title", exhibit.title)
    if exhibit.picture:
        st.image(exhibit.picture)
    elif exhibit.chart is not None:
        _chart(exhibit, key)
    say("caption", exhibit.caption)
    with st.container() if table else st.expander("Table"):
        _table(exhibit.table)
    files: dict[str, tuple[str, Callable[[], bytes]]] = {}
    if exhibit.picture or exhibit.chart is not None:
        files = {suffix: (suffix[1:].upper(), partial(figure_file, exhibit, suffix)) for suffix in FORMATS}
    files |= {suffix: (label, partial(TABLE_FORMATS[suffix], exhibit.table)) for suffix, label in TABLE_FILES.items()}
    with st.container(horizontal=True, gap="medium", key=f"files-{key}"):
        for suffix, (label, content) in files.items():
            download(label, content, exhibit.name + suffix, key + suffix)


def download(label: str, content: Callable[[], bytes], name: str, key: str) -> None:
    """The file is made only once it is asked for."""
    st.download_button(label, content, name, key=key, on_click="ignore", type="tertiary", icon=":material/download:")


def _chart(exhibit: Panel, key: str) -> None:
    spec: dict[str, Any] = {**exhibit.spec, "padding": PADDING}
    if exhibit.wide:
        st.vega_lite_chart(spec=spec, width="content")
    elif any(parameter["name"] == PICK for parameter in spec.get("params", ())):
        # A new key for each selected trial clears the chart's own selection, so that any click is a change.
        key = f"{key}-{st.session_state.get('trial')}"
        st.vega_lite_chart(spec=spec, width="stretch", key=key, on_select=partial(_picked, key), selection_mode=PICK)
    else:
        st.vega_lite_chart(spec=spec, width="stretch")


def _picked(key: str) -> None:
    points: list[dict[str, Any]] = st.session_state[key]["selection"].get(PICK, [])
    if points:
        st.session_state["trial"] = int(points[0]["trial"])


def _table(table: pd.DataFrame) -> None:
    formats = {
        name: st.column_config.NumberColumn(format="plain" if name.endswith(SETTINGS) else "%.4g")
        for name in table.select_dtypes("float").columns
    }
    height = min(35 * len(table) + 38, 320)
    st.dataframe(table, hide_index=True, column_config=formats, placeholder="", height=height)
