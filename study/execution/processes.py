"""What holds for every process of a run: its environment, where its code lies, and that it ends with the run."""

import contextlib
import gc
import os
import sys
import threading
import time
from pathlib import Path

import psutil

# The code that a worker needs, which is sent to a cluster.
PACKAGES = tuple(Path(__file__).resolve().parents[2] / name for name in ("analysis", "study", "trainables"))
# One thread a fit, for the one CPU that it is granted. Sums then have one order, whatever the number of workers.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
KILL_WAIT_SECONDS = 5
PARENT_CHECK_SECONDS = 0.5


def import_path() -> list[str]:
    """Return where this process finds its modules, in a form that holds in any working folder."""
    return [str(Path(entry).resolve()) for entry in sys.path]


def driver_environment() -> dict[str, str]:
    """Return the environment of any driver: that of this process, with its import path and one thread."""
    return {**os.environ, **ONE_THREAD, "PYTHONPATH": os.pathsep.join(import_path())}


def end_with_parent(parent_id: int) -> None:
    """Have this process end once it is an orphan. A parent that is killed outright cannot end its workers."""

    def watch() -> None:
        while os.getppid() == parent_id:
            time.sleep(PARENT_CHECK_SECONDS)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def end_descendants() -> None:
    """End every process that this one started, directly or not, just before it ends itself with `os._exit`.

    A pool's resource trackers are spared. They end by themselves right after this process, and only then remove the
    pool's semaphores, which would otherwise stay until the machine restarts.
    """
    # Tune leaves garbage whose finalizer calls Ray. With Ray gone, that would wait a minute and exit with status 1.
    gc.freeze()
    killed = []
    for process in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess):
            if not _is_resource_tracker(process):
                process.kill()
                killed.append(process)
    psutil.wait_procs(killed, timeout=KILL_WAIT_SECONDS)


def _is_resource_tracker(process: psutil.Process) -> bool:
    try:
        return ".resource_tracker import main" in " ".join(process.cmdline())
    except psutil.AccessDenied:
        return False
