"""`streamlit run dashboards/app.py -- DIR`: the navigation, and the frame around every screen."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import altair as alt
import streamlit as st
from streamlit.navigation.page import Page

from dashboards import access, address, loading
from dashboards.controls import Context, describe, draw_controls, settle_study, studies_in
from dashboards.following import follow
from dashboards.screens import (
    cases,
    compare,
    effects,
    fairness,
    images,
    new_study,
    overview,
    performance,
    predict,
    prototypes,
    search,
    stability,
    studies,
)
from dashboards.screens.links import NEW_STUDY, PAGES_KEY, STUDIES
from dashboards.widgets import WHOLE_PAGE, say, saying_why_not, slug


@dataclass(frozen=True)
class Screen:
    """A page about one study, and the controls that it heeds."""

    draw: Callable[[Context], None]
    with_trial: bool = False
    with_epsilon: bool = False


# By title, in the order of the navigation.
SCREENS = {
    "Overview": Screen(overview.draw),
    "Performance": Screen(performance.draw),
    "Effects": Screen(effects.draw),
    "Stability": Screen(stability.draw, with_trial=True, with_epsilon=True),
    "Search": Screen(search.draw, with_trial=True, with_epsilon=True),
    "Prototypes": Screen(prototypes.draw, with_trial=True),
    "Maps": Screen(images.draw, with_trial=True),
    "Fairness": Screen(fairness.draw, with_trial=True, with_epsilon=True),
    "Cases": Screen(cases.draw, with_trial=True, with_epsilon=True),
    "Predict": Screen(predict.draw),
}
# The pages about the whole folder.
FOLDER_SCREENS: dict[str, Callable[[Path], None]] = {
    "Compare": compare.draw,
    STUDIES: studies.draw,
    NEW_STUDY: new_study.draw,
}
FIRST_PAGE = "Overview"
NEED_RUNNING = ("Predict", NEW_STUDY)
STYLE = Path(__file__).with_name("style.css")
NO_TOKEN = "This dashboard needs its token. Open the whole address that was printed where it was last started."


def main() -> None:
    """Draw the page. Streamlit runs this again after whatever the reader does outside a `widgets.part`."""
    loading.stay_local()
    alt.utils.schemapi.disable_debug_mode()  # checking every part of a chart takes longer than all else on a page
    st.set_page_config(page_title="protostudy", layout="wide")
    st.html(STYLE)
    st.session_state.pop(WHOLE_PAGE, None)
    place = Path(sys.argv[1] if len(sys.argv) > 1 else ".").expanduser().resolve()

    pages: dict[str, Page] = {}
    for title in [*SCREENS, *FOLDER_SCREENS]:
        if access.may_run() or title not in NEED_RUNNING:
            draw = partial(draw_page, title, place)
            pages[title] = st.Page(draw, title=title, url_path=slug(title).lower(), default=title == FIRST_PAGE)
    st.session_state[PAGES_KEY] = pages
    st.navigation(list(pages.values()), position="hidden").run()


def draw_page(title: str, place: Path) -> None:
    """Draw the screen of that title in its frame, for a reader who may see it."""
    address.take_up()
    if not access.admits(address.chosen(address.TOKEN)):
        say("warning", NO_TOKEN)
        return
    found = studies_in(place)
    settle_study(found)
    _draw_navigation(has_study=bool(found))
    with saying_why_not():
        if title in FOLDER_SCREENS:
            FOLDER_SCREENS[title](place)
        elif found:
            _draw_about_study(SCREENS[title], place, found)
        elif access.may_run():
            new_study.draw(place)
        else:
            say("absent", f"{str(place)!r} holds no study.")


def _draw_navigation(has_study: bool) -> None:
    """Streamlit's own links would drop the choices, and so a new tab would open another study."""
    pages: dict[str, Page] = st.session_state[PAGES_KEY]
    with st.container(horizontal=True, key="navigation"):
        for title, page in pages.items():
            if has_study or title in (STUDIES, NEW_STUDY):
                st.page_link(page, query_params=address.for_links())


def _draw_about_study(screen: Screen, place: Path, found: dict[str, Path]) -> None:
    with st.container():  # so that the screen keeps its place, whatever notices come and go above it
        context = draw_controls(place, found, screen.with_trial, screen.with_epsilon)
        say("caption", describe(context.at_epsilon))
        follow(place, context.name, context.view.snapshot)
    screen.draw(context)


if __name__ == "__main__":
    main()
