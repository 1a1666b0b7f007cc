"""Put a panel on a screen: its figure, its caption, its table and its files."""

from collections.abc import Callable, Hashable, Mapping
from functools import partial
from typing import Any

import streamlit as st

from analysis.figures.search import PICK
from dashboards import address, loading
from dashboards.charts import for_screen
from dashboards.widgets import WHOLE_PAGE, digest, download_button, draw_table, explain, part, say, saying_why_not, slug
from study.reporting.figure_files import FORMATS, figure_file
from study.reporting.glossary import terms_in
from study.reporting.panels.base import Panel, StudyView
from study.reporting.readable import header
from study.reporting.table_files import TABLE_FORMATS

DOWNLOAD_LABELS = {".png": "PNG", ".svg": "SVG", ".pdf": "PDF", ".csv": "CSV", ".xlsx": "Excel", ".tex": "LaTeX"}
MAX_NAME_LENGTH = 150  # of a file


def show(make: Callable[..., Panel], view: StudyView, *, fold_table: bool = True, **options: Hashable) -> None:
    """Show the panel `make(view, **options)`, or else say what would fill it."""
    with saying_why_not():
        panel = loading.panel(make, view, **options)
        draw_panel(panel, view, options, fold_table)


def _axis_names(options: Mapping[str, Any]) -> list[str]:
    names = [*options.get("axes", ()), options.get("measure"), options.get("rate")]
    return [header(name) for name in names if name]


def draw_panel(
    panel: Panel, view: StudyView, options: Mapping[str, Any], fold_table: bool = True, with_terms: bool = True
) -> None:
    """Draw the title, the figure, the caption, the table and the buttons for their files."""
    stem = file_stem(view, panel.name, options)
    say("title", panel.title)
    if panel.picture is not None:
        st.image(panel.picture, alt=panel.title)
    elif panel.chart is not None:
        _draw_chart(panel, stem)
    say("caption", panel.caption)
    if with_terms:
        explain(terms_in(panel.title, panel.caption, *_axis_names(options)))
    subtitle = f"Study {view.folder.path.name}"
    if panel.has_figure and fold_table:
        _folded_table_and_files(panel, stem, subtitle)
    else:
        draw_table(panel.table)
        _folded_table_and_files(panel, stem, subtitle, has_table=False)


def file_stem(view: StudyView, content: str, options: Mapping[str, Any] | None = None) -> str:
    """Name a download after its study, its content, and all that was chosen for it."""
    parts = [view.folder.path.name, content]
    for name, value in (options or {}).items():
        if name == "row":
            parts.append(view.data.names[value])
        elif name in ("repeat", "seed"):
            parts += [f"{name} {value + 1}"] if value else []
        elif name == "trial":
            parts += [] if value is None or content.endswith(f"-{value}") else [f"trial {value}"]
        elif name == "axes":
            parts += value
        elif name == "key":
            parts.append(value.in_words)
        elif isinstance(value, str):
            parts.append(value)
    selection = view.snapshot.selection
    if selection is not None and selection.epsilon != view.snapshot.study_epsilon:
        parts.append(f"epsilon {selection.epsilon:g}")
    return slug(" ".join(parts))[:MAX_NAME_LENGTH]


@part
def _folded_table_and_files(panel: Panel, stem: str, subtitle: str, has_table: bool = True) -> None:
    label = "Table and downloads" if has_table else "Downloads"
    section = st.expander(label, key=f"files-{panel.name}-{digest(stem)}", on_change="rerun", type="compact")
    if not section.open:
        return
    with section:
        if has_table:
            draw_table(panel.table)
        with st.container(horizontal=True, gap="medium"):
            for suffix, button in DOWNLOAD_LABELS.items():
                if suffix in TABLE_FORMATS:
                    table = panel.sheet if suffix == ".xlsx" and panel.sheet is not None else panel.table
                    download_button(button, partial(TABLE_FORMATS[suffix], table), stem + suffix)
                elif suffix in FORMATS and panel.has_figure:
                    download_button(button, partial(figure_file, panel, suffix, subtitle), stem + suffix)


def _draw_chart(panel: Panel, stem: str) -> None:
    spec = for_screen(panel.spec, panel.wide)
    if panel.wide:
        with st.container(key=f"own-width-{digest(stem)}"):  # style.css enlarges it on a wide page
            st.vega_lite_chart(spec=spec, width="content", alt=panel.title)
    elif panel.name == "pareto":
        # A new key for each selected trial clears the chart's own selection, so that any click is a change.
        key = f"{stem}-{address.chosen(address.TRIAL)}"
        on_select = partial(_select_clicked_trial, key)
        st.vega_lite_chart(spec=spec, width="stretch", key=key, on_select=on_select, selection_mode=PICK)
    else:
        st.vega_lite_chart(spec=spec, width="stretch", alt=panel.title)


def _select_clicked_trial(chart_key: str) -> None:
    points = st.session_state[chart_key]["selection"].get(PICK, [])
    if points:
        address.choose(address.TRIAL, int(points[0]["trial"]))
        st.session_state[WHOLE_PAGE] = True
