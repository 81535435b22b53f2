"""The one way to numba. Importing this module takes a while, so only modules of kernels do, and those only when needed.

A kernel is compiled again when its cache is damaged, and after an edit to any file of its top package or of the
kernels that those import (`compilation/sources.py`). For other options of numba, use `cached(numba.njit(...)(f))`.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar, cast

from sim_backend import folders

os.environ.setdefault("NUMBA_CACHE_DIR", str(folders.numba_cache()))

import numba  # It reads the variable as it is imported.

from sim_backend.compilation.numba_hooks import cached, report_progress

report_progress()

__all__ = ["cached", "helper", "kernel", "numba"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile a function when it is first called, and keep the result on disk. Dividing by zero gives inf or NaN."""
    return cast(_Function, cached(numba.njit(nogil=True, error_model="numpy")(function)))


def helper(function: _Function) -> _Function:
    """Like `kernel`, for a function that only kernels call. It compiles sooner, having no way in from Python."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    return cast(_Function, numba.njit(error_model="numpy", **options)(function))
