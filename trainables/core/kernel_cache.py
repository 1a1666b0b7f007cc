"""Compile a function with numba on its first use, and keep it on disk for every later process."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching

from trainables.kernel_folder import kernel_folder

Function = TypeVar("Function", bound=Callable[..., Any])
DIGEST_LENGTH = 16
SHARED_FILES = ("jit.py", "settings.py", "vector_maths.py")  # all that a kernel beside them may import


class ByContent(caching.InTreeCacheLocator):  # type: ignore[misc]
    """Tells numba to keep a kernel under the digest of its source, and not under its path as numba would."""

    def __init__(self, function: Callable[..., Any], file: str) -> None:
        super().__init__(function, file)
        sources = [Path(file), *(Path(file).with_name(name) for name in SHARED_FILES)]
        content = b"".join(path.read_bytes() for path in sources if path.exists())
        self._digest = hashlib.sha256(content).hexdigest()[:DIGEST_LENGTH]

    def get_cache_path(self) -> str:
        return str(kernel_folder() / self._digest)

    def get_source_stamp(self) -> str:
        return self._digest


def compiled(function: Function, **options: Any) -> Function:
    """Return the function as `numba.njit` with those options would."""
    callers_locators = numba.config.CACHE_LOCATOR_CLASSES
    numba.config.CACHE_LOCATOR_CLASSES = f"{__name__}.ByContent"
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # numba's word that the folder cannot be written. The kernel then lasts for this process
        return cast(Function, numba.njit(**options)(function))
    finally:
        numba.config.CACHE_LOCATOR_CLASSES = callers_locators
