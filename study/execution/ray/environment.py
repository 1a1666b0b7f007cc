"""An embedded Ray that stays on loopback, asks no one where it runs, and leaves nothing behind.

Left alone, Ray listens on the LAN and calls cloud metadata addresses. Most of the switches against that are
read when Ray is imported, so the driver is a process of its own that starts with `quiet_environment`.
"""

import contextlib
import os
import secrets
import site
import sys
from pathlib import Path

import joblib
import psutil

from study.config.spec import Spec

# One thread a fit, for the one CPU that it is granted. Sums then have one order, whatever the number of workers.
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")


def local_workers(spec: Spec) -> int:
    return spec.workers or min(int(joblib.cpu_count()), spec.window)


def driver_environment() -> dict[str, str]:
    """Of any driver. On a cluster, Ray's settings and token are those of this machine."""
    return {name: value for name, value in os.environ.items() if not name.startswith("TUNE_")} | {
        "PYTHONPATH": os.pathsep.join(str(Path(entry).resolve()) for entry in sys.path),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "TUNE_DISABLE_SIGINT_HANDLER": "1",
        "TUNE_GLOBAL_CHECKPOINT_S": "1000000",  # the study folder is the checkpoint
        **ONE_THREAD,
    }


def quiet_environment(scratch: Path) -> dict[str, str]:
    """The environment of a local driver and its workers. `scratch` becomes their home and Ray's folder."""
    # This file tells Ray that it is on no cloud, which stops its metadata requests.
    (scratch / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    inherited = {name: value for name, value in driver_environment().items() if not name.startswith(("RAY_", "XDG_"))}
    return inherited | {
        "HOME": str(scratch),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_TMPDIR": str(scratch),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only, on Linux too
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    }


def end_descendants() -> None:
    """End every process that this one started, directly or not."""
    descendants = psutil.Process().children(recursive=True)
    for process in descendants:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
    psutil.wait_procs(descendants, timeout=5)
