"""Start the driver as a process of its own, and wait for it. This module imports little, so that can be done at once.

Both engines run in that process. So the caller's environment, threads and imports stay as they are, a script needs no
`__main__` guard, and there is one way to stop a run: its driver's input closes, even if the command is killed.
"""

import contextlib
import json
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from study.config.address import LOCAL
from study.errors import GO_ON, StudyError
from study.execution.events import Event, OnEvent
from study.execution.processes import driver_environment, import_path
from study.execution.ray.environment import cluster_environment, quiet_environment
from trainables.quiet_ray import scratch_folder

if TYPE_CHECKING:
    from study.storage.folder import StudyFolder

DRIVER_MODULE = "study.execution.driver_main"


class DriverProcess:
    """A driver that loads its libraries, and then waits to be told of a study."""

    def __init__(self, process: subprocess.Popen[bytes]) -> None:
        self._process = process
        self.is_used = False

    def run(self, path: Path, address: str, on_event: OnEvent) -> None:
        """Have it run the study in that folder to its end. Leaving this function in any way stops it."""
        process = self._process
        assert process.stdin is not None and process.stdout is not None
        self.is_used = True
        task = {"path": str(path.resolve()), "address": address, "import_path": import_path()}
        error = None
        try:
            with contextlib.suppress(BrokenPipeError):  # it has died, and its events or its status say why
                process.stdin.write(json.dumps(task).encode() + b"\n")
                process.stdin.flush()
            for line in process.stdout:
                event = Event.from_line(line)
                error = event.error or error
                on_event(event)
        finally:
            with contextlib.suppress(BrokenPipeError):
                process.stdin.close()
            process.wait()
        if process.returncode != 0:
            raise StudyError(error or f"the driver was killed (status {process.returncode}). {GO_ON}")


@contextlib.contextmanager
def started_driver(engine: str = "local", on_cluster: bool = False) -> Iterator[DriverProcess]:
    """Start a driver, and end it with the block if it was never used."""
    with scratch_folder() as scratch:
        if engine == "local":
            environment = driver_environment()
        else:
            environment = cluster_environment() if on_cluster else quiet_environment(Path(scratch))
        with subprocess.Popen(
            [sys.executable, "-m", DRIVER_MODULE, engine, scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # until it knows its study's log
            cwd=scratch,
            env=environment,
            start_new_session=True,  # a terminal's Ctrl-C must not reach the workers, whose jobs would count as failed
        ) as process:
            driver = DriverProcess(process)
            try:
                yield driver
            finally:
                if not driver.is_used:
                    process.kill()


def drive(
    folder: "StudyFolder", engine: str, address: str, on_event: OnEvent, waiting: DriverProcess | None = None
) -> None:
    """Run a study's missing batches in a driver.

    Parameters
    ----------
    folder
        A prepared study, which the caller has locked.
    engine
        What runs the jobs.
    address
        `LOCAL`, or for the engine `ray` the address of a cluster that this machine is a node of.
    on_event
        Is called with each event of the driver.
    waiting
        A driver of the engine `local` that was started ahead, while the data were read.
    """
    # Images are embedded by a driver of their own, since a run's workers get the data once, as they start.
    for _ in range(2 if folder.awaits_embedding else 1):
        if engine == "local" and waiting is not None and not waiting.is_used:
            waiting.run(folder.path, address, on_event)
            continue
        with started_driver(engine, on_cluster=address != LOCAL) as driver:
            driver.run(folder.path, address, on_event)
