"""Start, stop and resume studies, and tell how each stands."""

import functools
import os
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any

from dashboards import loading
from dashboards.running.record import ALIVE, BEGUN, LOG, OUTCOME, RUNS, STOP, Record, State, Status, records_in
from dashboards.running.request import Request
from dashboards.running.workspace import check_study_name, inside
from study.errors import StudyError
from study.reporting.panels.base import NotAvailable
from study.storage.folder import StudyFolder
from study.storage.locks import is_held

RUNNER = "dashboards.running.runner"
PACKAGES = Path(__file__).parents[2]
KILLED = "Its process ended without a word: it was killed, the memory ran out, or the machine was restarted."

_launching = threading.Lock()  # each browser tab has a thread


def start(place: Path, name: str, request: Request) -> None:
    """Queue a new study."""
    with _launching:
        check_new_name(place, name)
        _launch(place, name, request.fields(place) | {"data": request.file})


def check_new_name(place: Path, name: str) -> None:
    """Refuse a name that no new study can have. One that is only queued has no folder yet."""
    check_study_name(place, name)
    record = latest_records(place).get(name)
    if record is not None and is_held(record.path / ALIVE):
        raise StudyError(f"the name {name!r} is taken; choose another")


def resume(place: Path, name: str, trials: int | None = None) -> None:
    """Queue the rest of a study; with a larger number of `trials`, extend it."""
    with _launching:
        folder = StudyFolder(inside(place, name))
        record = latest_records(place).get(name)
        if status_of(folder, record).is_active:
            raise StudyError(f"{name!r} is running or queued already")
        if folder.holds_study:
            check_runs_from_here(folder)
            fields: dict[str, Any] = {}
        elif record is not None and "data" in record.fields:  # it ended before it had a folder
            fields = record.fields
            inside(place, fields["data"])
        else:
            raise StudyError(f"{name!r} holds no study")
        _launch(place, name, fields if trials is None else fields | {"trials": trials})


def check_runs_from_here(folder: StudyFolder) -> None:
    """Refuse a study that would run code, or read weights, from outside the dashboard's folder."""
    if folder.manifest.user_models:
        raise NotAvailable("The page never runs a model of your own. Use the command line for this study.")
    if folder.manifest.encoder is not None:
        raise NotAvailable("The page never loads an encoder for a run. Use the command line for this study.")


def stop(place: Path, name: str) -> None:
    """Ask a run that was started here to end. What it has finished is kept."""
    record = latest_records(place).get(name)
    if record is None or not is_held(record.path / ALIVE):
        raise StudyError(f"{name!r} has no run that was started here. Stop it where it was started, with Ctrl-C.")
    (record.path / STOP).touch()


def latest_records(place: Path) -> dict[str, Record]:
    """By the name of its study, the last run of each."""
    return {record.study: record for record in records_in(place)}


def status_of(folder: StudyFolder, record: Record | None) -> Status:
    """Tell how a study stands, by its folder and by its last run from a dashboard, if it had one."""
    if record is not None and is_held(record.path / ALIVE):
        if (record.path / STOP).exists():
            return Status(State.RUNNING, "It is stopping.")
        return Status(State.RUNNING if (record.path / BEGUN).exists() else State.QUEUED)
    if folder.is_locked:
        return Status(State.RUNNING, "It was started elsewhere.")
    try:
        is_finished = _is_finished(folder)
    except StudyError as error:
        return Status(State.DAMAGED, str(error))

    outcome = None if record is None else record.outcome
    if record is not None and outcome is not None and outcome.state is State.CRASHED:
        has_run_since = loading.last_changes(folder.path).manifest > (record.path / OUTCOME).stat().st_mtime_ns
        if not has_run_since:
            return outcome
    if is_finished:
        return Status(State.FINISHED)
    if record is not None and outcome is None:
        return Status(State.CRASHED, KILLED)
    if outcome is not None and outcome.state is State.STOPPED:
        return outcome
    return Status(State.STOPPED, "No run is working on it.")


def _is_finished(folder: StudyFolder) -> bool:
    return folder.holds_study and _is_finished_as_of(folder.path, loading.last_changes(folder.path))


@functools.lru_cache(maxsize=4096)
def _is_finished_as_of(path: Path, changes: loading.Changes) -> bool:
    """Only opening a study shows that it is whole. A list of many must not do that each time it is drawn."""
    return loading.open_study(path).snapshot.finished


def _launch(place: Path, name: str, fields: dict[str, Any]) -> None:
    import fcntl  # Windows, where studies can only be looked at, has none

    record = Record(inside(place, RUNS) / str(time.time_ns()))
    record.path.mkdir(parents=True)
    search_path = os.pathsep.join(filter(None, [str(PACKAGES), os.environ.get("PYTHONPATH")]))
    with (record.path / ALIVE).open("wb") as alive, (record.path / LOG).open("wb") as log:
        # The run inherits the lock, so that there is no moment in which it seems to have died.
        fcntl.flock(alive, fcntl.LOCK_EX)
        record.write_task(name, fields)
        process = subprocess.Popen(
            [sys.executable, "-m", RUNNER, str(record.path)],
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            cwd=record.path,
            env=os.environ | {"PYTHONPATH": search_path},
            pass_fds=[alive.fileno()],
            start_new_session=True,  # so that it outlives the server, and the Ctrl-C that ends that
        )
    threading.Thread(target=process.wait, daemon=True).start()  # or it would linger in the list of processes
