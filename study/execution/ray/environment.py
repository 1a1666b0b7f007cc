"""The environment of a driver that uses Ray. This module does not import Ray.

Left alone, Ray listens on the LAN and calls cloud metadata addresses. Most of the switches against that are read when
Ray is imported, so they must be in place when the driver's process starts.
"""

from pathlib import Path

from study.execution.processes import driver_environment
from trainables.quiet_ray import quiet_settings

SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_OVERRIDE_JOB_RUNTIME_ENV": "1",  # under `ray job submit`, our settings win where the job has the same
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_GLOBAL_CHECKPOINT_S": "1000000",  # the study folder is the checkpoint
}


def cluster_environment() -> dict[str, str]:
    """Return the environment of a driver on a cluster, where Ray's settings and token are those of this machine."""
    return _inherited(except_prefixes=("TUNE_",)) | SETTINGS


def quiet_environment(scratch: Path) -> dict[str, str]:
    """Return the environment of a private Ray that stays on loopback, asks no one where it runs, and leaves nothing.

    The folder `scratch` becomes the home of the driver and its workers, and holds Ray's files.
    """
    return _inherited(except_prefixes=("TUNE_", "RAY_", "XDG_")) | SETTINGS | quiet_settings(scratch)


def _inherited(except_prefixes: tuple[str, ...]) -> dict[str, str]:
    return {name: value for name, value in driver_environment().items() if not name.startswith(except_prefixes)}
