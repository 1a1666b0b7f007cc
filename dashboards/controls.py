"""The controls above the screens: which study, which trial and which ε."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from analysis.performance.selection import Selection
from dashboards import access, address, loading
from dashboards.running.workspace import is_inside
from dashboards.widgets import draw_menu, say, say_findings
from study.errors import StudyError
from study.reporting.panels.base import NotAvailable, StudyView
from study.results.snapshot import Snapshot

EPSILON_STEP = 0.005
TRIAL_MENU_WIDTH = 360  # pixels


@dataclass(frozen=True)
class Context:
    """What the reader has chosen.

    Attributes
    ----------
    place, name
        The dashboard's folder, and the study's name below it.
    view
        The study at its own ε. A panel that no ε changes takes this, so that a new ε does not make it again.
    at_epsilon
        The study at the chosen ε.
    trial
        The selected trial, or None while none is complete.
    """

    place: Path
    name: str
    view: StudyView
    at_epsilon: StudyView
    trial: int | None

    def require_trial(self) -> int:
        """Return the selected trial. If there is none, the screen ends here, and says why."""
        return self.view.trial(self.trial)

    def say_findings(self, *topics: str) -> None:
        """Show the study's sentences on those topics, at the chosen ε."""
        say_findings(*self.at_epsilon.findings(*topics))


def studies_in(place: Path) -> dict[str, Path]:
    """Return the studies by their names below the place, the latest first."""
    paths = loading.find_studies(place)
    if access.may_run():
        paths = [path for path in paths if is_inside(place, path)]
    return {path.name if path == place else str(path.relative_to(place)): path for path in paths}


def settle_study(studies: dict[str, Path]) -> str | None:
    """Return the name of the study in the address. If it has none, it gets the latest one that opens."""
    if address.chosen(address.STUDY) is None and studies:
        readable = (name for name, path in studies.items() if _opens(path))
        address.choose(address.STUDY, next(readable, next(iter(studies))))
    return address.chosen(address.STUDY)


def _opens(path: Path) -> bool:
    try:
        loading.open_study(path)
    except StudyError:
        return False
    return True


def draw_controls(place: Path, studies: dict[str, Path], with_trial: bool, with_epsilon: bool) -> Context:
    """Draw the controls that a screen heeds. The address's trial and ε hold even where theirs are not drawn."""
    name = settle_study(studies)
    row = st.container(horizontal=True, gap="medium", vertical_alignment="bottom")
    if list(studies) != [name]:
        with row:
            current = name if name in studies else None
            draw_menu("Study", "study", {each: each for each in sorted(studies)}, current, address.choose_study)
    if name is None or name not in studies:
        raise NotAvailable(f"There is no study {name!r} here. It may still be queued, or have moved.")
    view = loading.open_study(studies[name])
    selection = view.snapshot.selection
    if selection is None:
        return Context(place, name, view, view, trial=None)

    trial = _chosen_trial(view.snapshot, selection)
    epsilon = _chosen_epsilon(selection)
    with row:
        if with_trial:
            _draw_trial_menu(view.snapshot, selection, trial)
        if with_epsilon:
            _draw_epsilon(epsilon)
        if epsilon != selection.epsilon:  # on every page, since it holds on every page
            label = f"The margin ε is {epsilon:.4f}. Go back to the study's own, {selection.epsilon:.4f}"
            st.button(label, on_click=address.choose, args=(address.EPSILON, None), icon=":material/undo:")
    return Context(place, name, view, loading.at_epsilon(view, epsilon), trial)


def _chosen_trial(snapshot: Snapshot, selection: Selection) -> int:
    """Until the reader picks one it is the recommended trial, which moves during a run."""
    asked = address.chosen(address.TRIAL)
    if asked is None:
        return selection.recommended
    if asked in map(str, snapshot.complete):
        return int(asked)
    say("warning", f"The address names trial {asked!r}, which is not complete here. The recommended one is shown.")
    return selection.recommended


def _chosen_epsilon(selection: Selection) -> float:
    asked = address.chosen(address.EPSILON)
    if asked is None:
        return selection.epsilon
    try:
        epsilon = float(asked)
    except ValueError:
        epsilon = math.nan
    if 0 <= epsilon <= 1:
        return epsilon
    say("warning", f"The address has ε = {asked!r}, which is no number from 0 to 1. The study's own is used.")
    return selection.epsilon


def trial_labels(snapshot: Snapshot, selection: Selection) -> dict[str, str]:
    """By number as text, each complete trial with its model and its roles. Those with a role come first."""
    trials_by_role: dict[str, Sequence[int | None]] = {
        "recommended": [selection.recommended],
        "best": [selection.best],
        "most diverse close": [selection.most_diverse],
        "on the front": selection.front,
    }
    titles = {model: snapshot.folder.manifest.family(model).title for model in snapshot.folder.spec.model}
    labels = {}
    for number in dict.fromkeys([selection.recommended, selection.best, *selection.front, *snapshot.complete]):
        roles = [role for role, trials in trials_by_role.items() if number in trials]
        labels[str(number)] = ", ".join([f"Trial {number}", titles[snapshot.trials[number].model], *roles])
    return labels


def _draw_trial_menu(snapshot: Snapshot, selection: Selection, trial: int) -> None:
    def on_choice(number: str) -> None:
        address.choose(address.TRIAL, number)

    draw_menu("Selected trial", "trial", trial_labels(snapshot, selection), str(trial), on_choice, TRIAL_MENU_WIDTH)


def _draw_epsilon(epsilon: float) -> None:
    def on_change() -> None:
        address.choose(address.EPSILON, round(st.session_state["epsilon"], 6))

    st.session_state["epsilon"] = float(epsilon)
    st.number_input(
        "Margin ε",
        min_value=0.0,
        max_value=1.0,
        step=EPSILON_STEP,
        format="%.4f",
        key="epsilon",
        on_change=on_change,
        help="A trial counts as a good model if its score is at most this far under the best.",
        width=170,
    )


def describe(view: StudyView) -> str:
    """Return a line on what is shown."""
    snapshot = view.snapshot
    features = f"{len(snapshot.features):,} features, " if snapshot.features else ""
    text = (
        f"{view.data_name}: {view.data.n_study_rows:,} rows, {features}{len(view.data.classes)} classes. "
        f"Models tried to the end: {len(snapshot.complete):,}; about as good as the best: {len(snapshot.close):,}."
    )
    if snapshot.stopped:
        text += f" Given up early: {len(snapshot.stopped):,}."
    return text
