"""Start the driver as a process of its own, and wait for it.

Both engines run in that process. So the caller's environment, threads and imports stay as they are, a script needs no
`__main__` guard, and there is one way to stop a run: its driver's input closes, even if the command is killed.
"""

import subprocess
import sys
from pathlib import Path

from study.config.address import LOCAL
from study.errors import StudyError
from study.execution.engines import Engine
from study.execution.events import Event, OnEvent
from study.execution.processes import driver_environment
from study.execution.ray.environment import cluster_environment, quiet_environment
from study.storage.folder import GO_ON, LOG, StudyFolder
from trainables.quiet_ray import scratch_folder

DRIVER_MODULE = "study.execution.driver_main"


def drive(folder: StudyFolder, engine: Engine, address: str, on_event: OnEvent) -> None:
    """Run the driver to its end. Leaving this function in any way closes the driver's input, which stops it.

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
    """
    if folder.awaits_embedding:
        # A driver of its own does that, since a run's workers get the data once, as they start.
        _run_driver(folder, engine, address, on_event)
    _run_driver(folder, engine, address, on_event)


def _run_driver(folder: StudyFolder, engine: Engine, address: str, on_event: OnEvent) -> None:
    error = None
    with (
        scratch_folder() as scratch,
        (folder.path / LOG).open("ab") as log,
        subprocess.Popen(
            [sys.executable, "-m", DRIVER_MODULE, str(folder.path.resolve()), engine, address, scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=scratch,
            env=_environment(engine, address, Path(scratch)),
            start_new_session=True,  # a terminal's Ctrl-C must not reach the workers, whose jobs would count as failed
        ) as driver,
    ):
        assert driver.stdin is not None and driver.stdout is not None
        try:
            for line in driver.stdout:
                event = Event.from_line(line)
                error = event.error or error
                on_event(event)
        finally:
            driver.stdin.close()
            driver.wait()
    if driver.returncode != 0:
        raise StudyError(error or f"the driver was killed (status {driver.returncode}). {GO_ON}")


def _environment(engine: Engine, address: str, scratch: Path) -> dict[str, str]:
    if engine == "local":
        return driver_environment()
    if address == LOCAL:
        return quiet_environment(scratch)
    return cluster_environment()
