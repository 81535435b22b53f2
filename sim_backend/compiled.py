"""The one way to numba. Importing this module takes a while, so only modules of kernels do, and those only when needed.

numba's cache notices an edit to a kernel's own file, but not to a kernel that it calls in another. So kernels that
call one another share a file, and each version of Linkwork has a cache of its own.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib import metadata
from typing import Any, TypeVar, cast

from sim_backend import folders

os.environ.setdefault("NUMBA_CACHE_DIR", str(folders.cache() / f"numba-{metadata.version('linkwork')}"))

import numba  # It reads the variable as it is imported.

from sim_backend import compile_listener

compile_listener.listen()

__all__ = ["helper", "kernel", "numba"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a function when it is first called, and keep the result on disk. Dividing by zero gives inf or NaN."""
    return cast(_Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def helper(function: _Function) -> _Function:
    """Like `kernel`, for a function that only kernels call. It compiles sooner, having no way in from Python."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(error_model="numpy", **options)(function))
