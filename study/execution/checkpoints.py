"""Keep the state of long fits, so that a fit goes on after its worker or its whole run is lost."""

import contextlib
import logging
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

logger = logging.getLogger(__name__)

CHECKPOINT_SECONDS = 30


class CheckpointStore(Protocol):
    """Holds one state for each job, by the job's name. An empty state counts as none."""

    @property
    def interval_seconds(self) -> float:
        """The least time between two states of one job."""

    def load(self, name: str) -> bytes | None:
        """Return what was saved last under the name, if anything."""

    def save(self, name: str, state: bytes) -> None:
        """Replace the state under the name."""


@dataclass(frozen=True)
class CheckpointFolder:
    """A store with a file for each job in `path`. A file is written in `staging` first, so that it appears whole."""

    path: Path
    staging: Path
    interval_seconds: float = CHECKPOINT_SECONDS

    def load(self, name: str) -> bytes | None:
        file = self.path / name
        return file.read_bytes() if file.exists() else None

    def save(self, name: str, state: bytes) -> None:
        staged = self.staging / uuid.uuid4().hex  # several workers may be saving at once
        try:
            self.staging.mkdir(exist_ok=True)
            self.path.mkdir(exist_ok=True)
            staged.write_bytes(state)
            staged.replace(self.path / name)
        except OSError as error:
            # A checkpoint that cannot be written is no reason to fail its fit.
            logger.warning("The checkpoint of %s was not written: %s", name, error)
            with contextlib.suppress(OSError):
                staged.unlink()


class JobCheckpointer:
    """The `trainables.core.protocols.Checkpointer` of one attempt at one job."""

    def __init__(self, store: CheckpointStore, name: str) -> None:
        self._store = store
        self._name = name
        self._saved_at = time.monotonic()
        self._resumed = False

    def load(self) -> bytes | None:
        state = self._store.load(self._name)
        self._resumed = bool(state)
        return state

    def save_if_due(self, state: Callable[[], bytes]) -> None:
        if time.monotonic() - self._saved_at > self._store.interval_seconds:
            self._store.save(self._name, state())
            self._saved_at = time.monotonic()

    def discard_if_resumed(self) -> None:
        """Make the next attempt start afresh. This is for after an error, of which the checkpoint may be the cause."""
        if self._resumed:
            self._store.save(self._name, b"")
