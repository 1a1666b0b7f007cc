"""The controls above every screen: which study, which trial and which ε."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import streamlit as st

from analysis.performance.selection import Selection
from dashboards import loading
from dashboards.widgets import TRIAL_KEY, say
from study.reporting.panels.base import StudyView
from study.results.snapshot import Snapshot

STUDY_KEY = "study"
EPSILON_KEY = "epsilon"
EPSILON_STEPS = 40


@dataclass(frozen=True)
class Context:
    """What the reader has chosen.

    Attributes
    ----------
    view
        The study at its own ε. A panel that no ε changes takes this, so that the slider does not make it again.
    at_epsilon
        The study at the ε of the slider.
    trial
        The selected trial, or None while none is complete.
    """

    view: StudyView
    at_epsilon: StudyView
    trial: int | None

    def require_trial(self) -> int:
        """Return the selected trial. If there is none, the screen ends here, and says why."""
        return self.view.trial(self.trial)

    def say_findings(self, *topics: str) -> None:
        """Show the study's sentences on those topics, at the chosen ε."""
        say("finding", *self.at_epsilon.findings(*topics))


def draw_controls(place: Path) -> Context:
    """Draw the controls for the study or the folder of studies at that place, and a line on what is shown."""
    with st.container(horizontal=True, gap="large", vertical_alignment="center"):
        view = loading.open_study(_choose_study(place))
        selection = view.snapshot.selection
        if selection is None:
            context = Context(view, view, trial=None)
        else:
            trial = _choose_trial(view.snapshot, selection)
            epsilon = _choose_epsilon(view, selection)
            context = Context(view, loading.at_epsilon(view, epsilon), trial)
    say("caption", _describe(context.at_epsilon))
    return context


def _choose_study(place: Path) -> Path:
    place = place.expanduser().resolve()
    studies = loading.find_studies(place)
    if studies == [place]:
        path = place
    else:
        by_name = {str(study.relative_to(place)): study for study in studies}
        latest = next(iter(by_name))
        st.session_state.setdefault(STUDY_KEY, latest)
        path = by_name[st.selectbox("Study", sorted(by_name), key=STUDY_KEY)]

    # The trial and the ε of one study mean nothing in another.
    if st.session_state.setdefault("path", path) != path:
        st.session_state["path"] = path
        st.session_state.pop(TRIAL_KEY, None)
        st.session_state.pop(EPSILON_KEY, None)
    return path


def _choose_trial(snapshot: Snapshot, selection: Selection) -> int:
    trials_by_role: dict[str, Sequence[int | None]] = {
        "recommended": [selection.recommended],
        "best": [selection.best],
        "most diverse close": [selection.most_diverse],
        "on the front": selection.front,
    }
    labels = {}
    for number in dict.fromkeys([selection.recommended, selection.best, *selection.front, *snapshot.complete]):
        roles = [role for role, trials in trials_by_role.items() if number in trials]
        labels[number] = ", ".join([f"Trial {number}", snapshot.trials[number].model, *roles])
    _follow_default(TRIAL_KEY, selection.recommended, list(labels))
    return st.selectbox("Selected trial", labels, format_func=labels.__getitem__, key=TRIAL_KEY)


def _choose_epsilon(view: StudyView, selection: Selection) -> float:
    scores = [view.snapshot.rows[number][view.score] for number in view.snapshot.complete]
    options = epsilon_options(selection.epsilon, score_range=float(np.ptp(scores)))
    _follow_default(EPSILON_KEY, selection.epsilon, options)
    label = "ε: how far under the best score a trial is still close to optimum"
    return st.select_slider(label, options, format_func=_epsilon_label, key=EPSILON_KEY)


def epsilon_options(study_epsilon: float, score_range: float) -> list[float]:
    """Return the stops of the slider, which include 0 and the study's own ε."""
    interesting = max(3 * study_epsilon, 0.05)
    holds_every_trial = max(score_range, study_epsilon, 0.01)
    largest = min(interesting, holds_every_trial, 1)

    options = {study_epsilon}
    for step in np.linspace(0, largest, EPSILON_STEPS + 1):
        rounded = float(np.ceil(step * 1000) / 1000)
        if _epsilon_label(rounded) != _epsilon_label(study_epsilon):  # the slider tells its stops apart by label
            options.add(rounded)
    return sorted(options)


def _epsilon_label(epsilon: float) -> str:
    return f"{epsilon:.4f}"


def _follow_default(key: str, default: float, options: Sequence[float]) -> None:
    """Keep a control at the study's own choice, which moves during a run, until the reader picks another."""
    state = st.session_state
    default_key = f"default_{key}"
    if state.get(key) not in options or state[key] == state.get(default_key):
        state[key] = default
    state[default_key] = default


def _describe(view: StudyView) -> str:
    snapshot = view.snapshot
    text = (
        f"{view.data_name}: {view.data.n_study_rows:,} rows, {len(snapshot.features)} features, "
        f"{len(view.data.classes)} classes. "
        f"Complete trials: {len(snapshot.complete)}; close to optimum: {len(snapshot.close)}."
    )
    if snapshot.stopped:
        text += f" Stopped early: {len(snapshot.stopped)}."
    if not snapshot.finished:
        text += " The study is not finished."
    return text
