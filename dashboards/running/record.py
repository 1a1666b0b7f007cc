"""What is kept of a run that the dashboard started, in a folder of its own beside the studies.

The server and the run share nothing else, so either can end without the other.
"""

import json
import os
import uuid
from dataclasses import asdict, dataclass
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import Any

RUNS = ".runs"  # in the dashboard's folder, with a folder for each run. Their names sort as the runs were asked for
TASK = "task.json"
OUTCOME = "outcome.json"
ALIVE = "alive.lock"  # which the run's process holds
BEGUN = "begun"
STOP = "stop"
LOG = "log.txt"


class State(StrEnum):
    """How a study stands."""

    QUEUED = "queued"
    RUNNING = "running"
    FINISHED = "finished"
    STOPPED = "stopped"
    CRASHED = "crashed"
    DAMAGED = "cannot be read"


@dataclass(frozen=True)
class Status:
    """A state, and its cause if that is worth saying."""

    state: State
    cause: str = ""

    @property
    def is_active(self) -> bool:
        """Whether a process works on the study, or waits to."""
        return self.state in (State.QUEUED, State.RUNNING)


@dataclass(frozen=True)
class Record:
    """The folder of one run."""

    path: Path

    @cached_property
    def _task(self) -> dict[str, Any]:
        task: dict[str, Any] = json.loads((self.path / TASK).read_bytes())
        return task

    @property
    def is_readable(self) -> bool:
        """A damaged record holds no result, so it is passed over and blocks no study."""
        try:
            _ = (self.study, self.fields, self.outcome)
        except (OSError, ValueError, KeyError, TypeError):
            return False
        return True

    @property
    def study(self) -> str:
        """The name of the study's folder, below the dashboard's."""
        return str(self._task["study"])

    @property
    def fields(self) -> dict[str, Any]:
        """Of the spec. Its `data` are named below the dashboard's folder, which may have moved since."""
        return dict(self._task["fields"])

    @property
    def outcome(self) -> Status | None:
        """How the run ended, unless it is still under way or was killed."""
        if not (self.path / OUTCOME).exists():
            return None
        stored = json.loads((self.path / OUTCOME).read_bytes())
        return Status(State(stored["state"]), stored["cause"])

    def write_task(self, study: str, fields: dict[str, Any]) -> None:
        """From now on, the run is listed."""
        self._write(TASK, {"study": study, "fields": fields})

    def write_outcome(self, outcome: Status) -> None:
        """Say how the run ended."""
        self._write(OUTCOME, asdict(outcome))

    def _write(self, name: str, content: object) -> None:
        staged = self.path / f".{uuid.uuid4().hex}"
        with staged.open("w") as file:
            json.dump(content, file, indent=2)
            file.flush()
            os.fsync(file.fileno())  # or a power cut could leave it empty under its final name
        staged.replace(self.path / name)


def records_in(place: Path) -> list[Record]:
    """Return the runs of that dashboard's folder, the earliest first."""
    records = [Record(task.parent) for task in sorted(place.glob(f"{RUNS}/*/{TASK}"))]
    return [record for record in records if record.is_readable]
