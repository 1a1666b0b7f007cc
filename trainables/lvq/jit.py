"""Decorators for the functions that numba compiles. A kernel is compiled on first use, and then kept on disk.

It is renewed when its own file or one of `kernel_cache.SHARED_FILES` changes, so its helpers must stand in those.
"""

from typing import cast

import numba

from trainables.core.kernel_cache import Function, compiled

# Sums may be reordered, so that they vectorise. Infinities and NaN keep their meaning.
_OPTIONS = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls."""
    return compiled(function, **_OPTIONS)


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. It compiles sooner, and a call from Python would crash."""
    return cast(Function, numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function))


def inlined(function: Function) -> Function:
    """Compile an innermost helper into its callers. A call would spend longer counting references than working."""
    return cast(Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))
