"""Start the driver as a process of its own, and wait for it."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from study.config.address import LOCAL
from study.errors import StudyError
from study.execution.events import Event, OnEvent
from study.execution.ray.environment import driver_environment, quiet_environment
from study.storage.folder import GO_ON, LOG, StudyFolder

PACKAGES = tuple(Path(__file__).resolve().parents[2] / name for name in ("analysis", "study", "trainables"))
# Ray's sockets lie some 70 characters below its folder, and a socket's path may have about 100.
LONGEST_TEMP = 20


def drive(folder: StudyFolder, address: str, on_event: OnEvent) -> None:
    """Run the driver to its end. Leaving this function in any way closes its input, which stops it."""
    short, error = "/tmp" if os.name == "posix" and len(tempfile.gettempdir()) > LONGEST_TEMP else None, None
    with (
        tempfile.TemporaryDirectory(prefix="ps", dir=short, ignore_cleanup_errors=True) as scratch,
        (folder.path / LOG).open("ab") as log,
        subprocess.Popen(
            [sys.executable, "-m", "study.execution.driver_main", str(folder.path.resolve()), address, scratch],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd=scratch,
            env=quiet_environment(Path(scratch)) if address == LOCAL else driver_environment(),
            start_new_session=True,
        ) as driver,
    ):
        assert driver.stdin is not None and driver.stdout is not None
        try:
            for event in map(Event.parse, driver.stdout):
                error = event.error or error
                on_event(event)
        finally:
            driver.stdin.close()
            driver.wait()
    if driver.returncode:
        raise StudyError(error or f"the driver was killed (status {driver.returncode}). {GO_ON}")
