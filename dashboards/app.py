"""`streamlit run dashboards/app.py -- DIR`: the navigation, and the controls that all pages share."""

import sys
from pathlib import Path

import altair as alt
import numpy as np
import streamlit as st

from dashboards import loading as opening
from dashboards.views import PAGES, Page
from dashboards.widgets import say
from study.errors import StudyError
from study.reporting.glossary import TERMS
from study.reporting.panels.base import NotAvailable, Opened
from study.results.snapshot import Snapshot

STEPS = 40  # of the ε slider
ROOM = "<style>.stMainBlockContainer { padding: 4.5rem 2.5rem 4rem } .stVegaLiteChart { overflow-x: auto }</style>"


def _study(place: Path) -> Opened:
    found = opening.find_studies(place)
    path, state = found[0], st.session_state
    if found != [place.expanduser().resolve()]:
        names = {str(own.relative_to(place.expanduser().resolve())): own for own in found}
        state.setdefault("study", next(iter(names)))
        path = names[st.selectbox("Study", sorted(names), key="study")]
    if state.setdefault("path", path) != path:
        state["path"] = path
        for name in ("trial", "epsilon"):
            state.pop(name, None)
    return opening.current(path)


def _following(name: str, default: object, options: list[float] | list[int]) -> None:
    """A control follows the study's own choice while that moves, until the reader picks another."""
    state = st.session_state
    if state.get(name) not in options or state[name] == state.get(f"own_{name}"):
        state[name] = default
    state[f"own_{name}"] = default


def _trial(study: Snapshot) -> int:
    chosen = study.selection
    assert chosen is not None
    roles = {"recommended": [chosen.recommended], "best": [chosen.best], "on the front": chosen.front}
    names = {
        n: ", ".join([f"Trial {n}", study.trials[n].model, *(role for role, own in roles.items() if n in own)])
        for n in dict.fromkeys([chosen.recommended, chosen.best, *chosen.front, *study.complete])
    }
    _following("trial", chosen.recommended, list(names))
    return st.selectbox("Selected trial", names, format_func=names.__getitem__, key="trial")


def _epsilon(study: Snapshot) -> float:
    own, score = study.study_epsilon, study.folder.spec.objectives[0]
    assert own is not None
    reach = min(max(3 * own, 0.05), 1, max(float(np.ptp([study.rows[n][score] for n in study.complete])), own, 0.01))
    steps = {float(np.ceil(step * 1000) / 1000) for step in np.linspace(0, reach, STEPS + 1)}
    options = sorted({own, *(step for step in steps if f"{step:.4f}" != f"{own:.4f}")})
    _following("epsilon", own, options)
    label = "ε: how far under the best score a trial is still close to optimum"
    return st.select_slider(label, options, format_func="{:.4f}".format, key="epsilon")


def _controls() -> Page:
    """Drawn outside the pages, since Streamlit resets a page's own widgets when the reader leaves it."""
    with st.container(horizontal=True, gap="large", vertical_alignment="center"):
        whole = _study(Path(sys.argv[1] if len(sys.argv) > 1 else "."))
        study, page = whole.study, Page(whole, whole, None)
        if study.selection is not None:
            trial = _trial(study)
            page = Page(whole, opening.at(whole, _epsilon(study)), trial)
    data = study.folder.data
    say(
        "caption",
        f"{Path(study.folder.spec.data or '').name}: {data.n_study_rows:,} rows, {len(study.features)} features, "
        f"{len(data.classes)} classes. Complete trials: {len(study.complete)}; close to optimum: "
        f"{len(page.now.study.close)}." + " The study is not finished." * (not study.finished),
    )
    return page


def main() -> None:
    opening.stay_local()
    alt.utils.schemapi.disable_debug_mode()  # checking every part of a chart takes longer than all else on a page
    st.set_page_config(page_title="protostudy", layout="wide")
    st.html(ROOM)
    chosen = st.navigation(
        [
            st.Page(lambda: PAGES[chosen.title](page), title=title, url_path=title.lower(), default=title == "Overview")
            for title in PAGES
        ],
        position="top",
    )
    try:
        page = _controls()
        chosen.run()
        with st.expander("Terms"):
            st.markdown("\n".join(f"- **{term}:** {meaning}" for term, meaning in TERMS.items()))
    except NotAvailable as absent:
        say("absent", str(absent))
    except StudyError as error:
        say("warning", f"error: {error}")


if __name__ == "__main__":
    main()
