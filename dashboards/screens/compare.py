"""Compare: two or more studies side by side."""

from functools import lru_cache
from pathlib import Path

import streamlit as st

from dashboards import address, loading
from dashboards.controls import studies_in
from dashboards.panels import draw_panel
from dashboards.widgets import say, say_findings
from study.reporting.panels.base import NotAvailable, StudyView
from study.reporting.panels.comparison import Comparison

COMPARED = "compared"  # in the address
SEPARATOR = "//"  # between the names there, none of which can hold it


def draw(place: Path) -> None:
    """Draw the screen."""
    studies = studies_in(place)
    if len(studies) < 2:
        raise NotAvailable("There is only one study here. Start the dashboard on a folder that holds several.")
    names = _choose_studies(list(studies))
    if len(names) < 2:
        raise NotAvailable("Choose two or more studies. Each is compared with the first.")

    views = tuple(loading.open_study(studies[name]) for name in names)
    comparison = _comparison(views, tuple(names))
    say("warning", *comparison.warnings)
    say_findings(*comparison.sentences)
    for panel in comparison.panels:
        draw_panel(panel, views[0], {"against": " ".join(["against", *names[1:]])})


def _choose_studies(available: list[str]) -> list[str]:
    def remember() -> None:
        address.choose(COMPARED, SEPARATOR.join(st.session_state[COMPARED]))

    asked = address.chosen(COMPARED)
    if asked is None:
        asked = address.chosen(address.STUDY) or ""
    names = [name for name in dict.fromkeys(asked.split(SEPARATOR)) if name]
    say("warning", *(f"There is no study {name!r} here." for name in names if name not in available))
    st.session_state[COMPARED] = [name for name in names if name in available]
    chosen: list[str] = st.multiselect(
        "Studies to compare",
        sorted(available),
        key=COMPARED,
        on_change=remember,
        max_selections=loading.MAX_KEPT_STUDIES,
    )
    return chosen


@lru_cache(maxsize=2)
def _comparison(views: tuple[StudyView, ...], names: tuple[str, ...]) -> Comparison:
    return Comparison(views, names)
