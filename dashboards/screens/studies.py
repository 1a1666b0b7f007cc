"""Studies: how each one stands; and to stop, resume or extend it."""

from pathlib import Path

import streamlit as st

from dashboards import access, loading
from dashboards.controls import studies_in
from dashboards.following import POLL_SECONDS, progress_of
from dashboards.running import queue
from dashboards.running.record import Record, State, Status
from dashboards.screens.links import NEW_STUDY, link
from dashboards.widgets import digest, say, saying_why_not
from study.storage.folder import StudyFolder

# Each state has a sign of its own, so that none is told by its colour alone.
BADGES = {
    State.QUEUED: (":material/schedule:", "gray"),
    State.RUNNING: (":material/play_arrow:", "blue"),
    State.FINISHED: (":material/check:", "blue"),
    State.STOPPED: (":material/pause:", "gray"),
    State.CRASHED: (":material/error:", "orange"),
    State.DAMAGED: (":material/warning:", "orange"),
}
MAX_TRIALS = 10_000


def draw(place: Path) -> None:
    """Draw the screen. While any study is under way, it keeps itself up to date."""
    say("heading", "Studies")
    if not access.may_run():
        say("caption", "This dashboard only looks. Started with --allow-run, it can run studies too.")
    statuses = _statuses(place)
    is_any_active = any(status.is_active for status in statuses.values())
    states = {name: status.state for name, status in statuses.items()}
    st.fragment(_draw_list, run_every=POLL_SECONDS if is_any_active else None)(place, states)


def _statuses(place: Path) -> dict[str, Status]:
    """By name. Runs that have no folder yet come first, and then the studies from the latest on."""
    records = queue.latest_records(place)
    folders = studies_in(place)
    without_folder = {name: place / name for name, record in records.items() if _awaits_folder(name, record, folders)}
    paths = dict(reversed(without_folder.items())) | folders
    return {name: queue.status_of(StudyFolder(path), records.get(name)) for name, path in paths.items()}


def _awaits_folder(name: str, record: Record, folders: dict[str, Path]) -> bool:
    """A study that has finished and has no folder was deleted."""
    return name not in folders and "data" in record.fields and record.outcome != Status(State.FINISHED)


def _draw_list(place: Path, states_when_drawn: dict[str, State]) -> None:
    statuses = _statuses(place)
    if {name: status.state for name, status in statuses.items()} != states_when_drawn:
        st.rerun()  # the navigation and the polling may have to change too
    if not statuses:
        say("absent", "There is no study yet.")
        if access.may_run():
            link(NEW_STUDY, "Start one")
    folders = studies_in(place)
    for name, status in statuses.items():
        with st.container(border=True, key=f"study-{digest(name)}"), saying_why_not():
            _draw_study(place, name, status, folders.get(name))


def _draw_study(place: Path, name: str, status: Status, path: Path | None) -> None:
    icon, colour = BADGES[status.state]
    with st.container(horizontal=True, vertical_alignment="bottom"):
        with st.container(width="content"):
            say("title", name)
        st.badge(status.state.capitalize(), icon=icon, color=colour)  # type: ignore[arg-type]
    is_trouble = status.state in (State.CRASHED, State.DAMAGED)
    say("warning" if is_trouble else "caption", status.cause)
    if status.state is State.DAMAGED:
        return

    n_trials = None
    if path is not None:
        spec = StudyFolder(path).spec
        n_trials = spec.trials
        data = Path(spec.data or "").name
        say("caption", f"{data}: {', '.join(spec.model)}; {spec.preset} preset, {n_trials} trials.")
        if status.state is State.RUNNING:
            st.progress(*progress_of(loading.open_study(path).snapshot))
    with st.container(horizontal=True, vertical_alignment="center"):
        if path is not None:
            link("Overview", "Read the answers" if status.state is State.FINISHED else "Look at it", study=name)
        if access.may_run():
            _draw_actions(place, name, status, n_trials)


def _draw_actions(place: Path, name: str, status: Status, n_trials: int | None) -> None:
    key = digest(name)
    if status.is_active:
        if st.button("Stop", key=f"stop-{key}", help="What is done is kept, and you can resume."):
            queue.stop(place, name)
            st.rerun()
        return
    if status.state is not State.FINISHED and st.button("Resume", key=f"resume-{key}"):
        queue.resume(place, name)
        st.rerun()
    if status.state is State.FINISHED and n_trials is not None and n_trials < MAX_TRIALS:
        with st.popover("Extend"):
            more = min(2 * n_trials, MAX_TRIALS)
            trials = st.number_input("Trials in all", n_trials + 1, MAX_TRIALS, more, key=f"trials-{key}-{n_trials}")
            if st.button("Run the further trials", key=f"extend-{key}"):
                queue.resume(place, name, int(trials))
                st.rerun()
