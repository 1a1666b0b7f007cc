"""`streamlit run dashboards/app.py -- DIR`: the navigation, and the frame around every screen."""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import altair as alt
import streamlit as st

from dashboards import loading
from dashboards.controls import Context, draw_controls
from dashboards.screens import cases, effects, fairness, images, overview, performance, prototypes, search, stability
from dashboards.widgets import say
from study.errors import StudyError
from study.reporting.glossary import TERMS
from study.reporting.panels.base import NotAvailable

# By title, in the order of the navigation. The first one opens first.
SCREENS: dict[str, Callable[[Context], None]] = {
    "Overview": overview.draw,
    "Performance": performance.draw,
    "Search": search.draw,
    "Effects": effects.draw,
    "Stability": stability.draw,
    "Prototypes": prototypes.draw,
    "Maps": images.draw,
    "Fairness": fairness.draw,
    "Cases": cases.draw,
}
STYLE = "<style>.stMainBlockContainer { padding: 4.5rem 2.5rem 4rem } .stVegaLiteChart { overflow-x: auto }</style>"


def main() -> None:
    """Draw the page. Streamlit runs this again after everything that the reader does."""
    loading.stay_local()
    alt.utils.schemapi.disable_debug_mode()  # checking every part of a chart takes longer than all else on a page
    st.set_page_config(page_title="protostudy", layout="wide")
    st.html(STYLE)

    def draw_screen(title: str) -> None:
        SCREENS[title](context)

    pages = [
        st.Page(partial(draw_screen, title), title=title, url_path=title.lower(), default=position == 0)
        for position, title in enumerate(SCREENS)
    ]
    current_page = st.navigation(pages, position="top")
    place = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
    try:
        # The controls stand outside the pages, since Streamlit resets a page's widgets when the reader leaves it.
        context = draw_controls(place)
        current_page.run()
        _draw_terms()
    except NotAvailable as reason:
        say("absent", str(reason))
    except StudyError as error:
        say("warning", f"error: {error}")


def _draw_terms() -> None:
    lines = [f"- **{term}:** {meaning}" for term, meaning in TERMS.items()]
    with st.expander("Terms"):
        st.markdown("\n".join(lines))


if __name__ == "__main__":
    main()
