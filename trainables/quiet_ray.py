"""Start a Ray that stays on this machine. Importing this module does not import Ray.

Left alone, Ray listens on the LAN and calls cloud metadata addresses. Most of the switches against that are read when
Ray is imported, so they must be in place before.
"""

import functools
import os
import secrets
import site
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from trainables.kernel_folder import KERNEL_FOLDER_VARIABLE, kernel_folder

TOKEN_BYTES = 32
# Ray's sockets lie some 70 characters below its folder, and a socket's path may have about 100.
MAX_TEMP_PATH_LENGTH = 20

_imported_quietly = False


@contextmanager
def private_ray(cpus: int | None = None) -> Iterator[None]:
    """Run a Ray that listens on loopback only, asks no cloud where it runs, and sends no statistics.

    Import `ray` and `trainables.tune` inside the block. Ray and its temporary files end with the block.

    Parameters
    ----------
    cpus : int, optional
        The number of CPUs that Ray may use. By default it uses all, and any GPUs.

    Raises
    ------
    RuntimeError
        If Ray was imported before the first such block, or is running.

    Examples
    --------
    See examples/tune, whose scripts have this form::

        with private_ray():
            from ray import tune

            results = tune.Tuner(...).fit()
    """
    global _imported_quietly
    if "ray" in sys.modules and not _imported_quietly:
        raise RuntimeError(
            "Ray is already imported, and has read its network settings. Start Python again, and import ray and "
            "trainables.tune inside `with private_ray():`"
        )
    with scratch_folder() as scratch:
        settings = quiet_settings(Path(scratch))
        home = {"HOME": settings.pop("HOME")}
        with _environment(settings):
            import ray

            _imported_quietly = True
            if ray.is_initialized():
                raise RuntimeError("a Ray is already running in this process; call ray.shutdown() first")
            try:
                with _environment(home):  # Ray's processes keep this home, and the caller gets the real one back
                    ray.init(address="local", num_cpus=cpus, include_dashboard=False)
                yield
            finally:
                ray.shutdown()


def quiet_settings(scratch: Path) -> dict[str, str]:
    """Return the environment variables of a private Ray. The folder `scratch` becomes its home, and holds its files."""
    # This file tells Ray that it is on no cloud, which stops its metadata requests.
    (scratch / "ray_bootstrap_config.yaml").write_text("provider:\n  type: local\n")
    return {
        "HOME": str(scratch),
        "PYTHONUSERBASE": site.getuserbase(),  # packages in the real home must still import
        KERNEL_FOLDER_VARIABLE: str(kernel_folder()),  # and so must the kernels that are compiled there
        "RAY_TMPDIR": str(scratch),
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # loopback only, on Linux too
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": _token(),
    }


def scratch_folder() -> tempfile.TemporaryDirectory[str]:
    """Make a temporary folder whose path is short enough for Ray's sockets."""
    parent = None
    if os.name == "posix" and len(tempfile.gettempdir()) > MAX_TEMP_PATH_LENGTH:
        parent = "/tmp"
    return tempfile.TemporaryDirectory(prefix="ps", dir=parent, ignore_cleanup_errors=True)


@functools.cache
def _token() -> str:
    """One token serves a whole process, since Ray remembers the first that it reads."""
    return secrets.token_hex(TOKEN_BYTES)


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables inside the block."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
