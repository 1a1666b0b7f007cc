"""Lead from one screen to another."""

import streamlit as st

from dashboards import address

PAGES_KEY = "pages"  # in the session's state: Streamlit's pages, by title
STUDIES = "Studies"
NEW_STUDY = "New study"


def link(title: str, label: str, study: str | None = None) -> None:
    """Draw a link to a screen, of the present study or of another."""
    page = st.session_state[PAGES_KEY][title]
    st.page_link(page, label=label, icon=":material/arrow_forward:", query_params=address.for_links(study))


def go_to(title: str, study: str) -> None:
    """Leave this screen for that one."""
    st.switch_page(st.session_state[PAGES_KEY][title], query_params=address.for_links(study))
