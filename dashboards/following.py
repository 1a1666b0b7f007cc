"""Keep a page up to date with a study that runs."""

import time
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from dashboards import loading
from dashboards.running import queue
from dashboards.running.record import State, Status
from dashboards.widgets import say
from study.results.snapshot import Snapshot
from study.storage.folder import StudyFolder

POLL_SECONDS = 3
MIN_SECONDS_SHOWN = 4  # without it, a folder that changes all the time would leave no time to read the page


class Progress(NamedTuple):
    """How much of the present step is done, from 0 to 1, and the same in words."""

    share: float
    text: str


def progress_of(snapshot: Snapshot) -> Progress:
    """Return the progress of the search, or once that is done, of the checks that follow it."""
    n_trials = len(snapshot.trials)
    n_wanted = snapshot.folder.spec.trials or 0
    if n_trials < n_wanted:
        return Progress(n_trials / n_wanted, f"Step 1 of 2: the search has run {n_trials} of {n_wanted} trials.")
    n_done, n_later = snapshot.later_progress
    share = n_done / n_later if n_later else 1.0
    return Progress(share, f"Step 2 of 2: {n_done} of {n_later} checks of the chosen model have run.")


def follow(place: Path, name: str, snapshot: Snapshot) -> None:
    """Say how an unfinished study stands, and draw the whole page again whenever that changes."""
    status = _status(place, name, snapshot.folder.path)
    if snapshot.finished and not status.is_active:
        return
    _watch(place, name, snapshot, status, time.monotonic())


def _status(place: Path, name: str, path: Path) -> Status:
    return queue.status_of(StudyFolder(path), queue.latest_records(place).get(name))


@st.fragment(run_every=POLL_SECONDS)
def _watch(place: Path, name: str, snapshot: Snapshot, status: Status, drawn_at: float) -> None:
    path = snapshot.folder.path
    if time.monotonic() - drawn_at > MIN_SECONDS_SHOWN and not (
        loading.is_current(snapshot) and _status(place, name, path) == status
    ):
        st.rerun()
    progress = progress_of(snapshot)
    if status.state is State.RUNNING:
        st.progress(progress.share, f"The study is running, and this page follows it. {progress.text}")
    elif status.state is State.QUEUED:
        say("absent", "The study is queued, and goes on once the earlier ones have ended.")
    else:
        say("warning", f"The study has {status.state}. {status.cause} {progress.text}")
