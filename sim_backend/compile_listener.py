"""Follows numba as it compiles a kernel and the functions that the kernel calls."""

from __future__ import annotations

import sys
from typing import Any

from numba.core import dispatcher, event

from sim_backend import compiling

_LINKING = 0.15
"""The share of the time that comes after the last function, when they are all put together."""


class _Listener(event.Listener):  # type: ignore[misc]
    def __init__(self) -> None:
        self._depth, self._package = 0, ""
        self._functions: set[object] = set()
        self._done: set[object] = set()

    def on_start(self, started: Any) -> None:
        self._depth += 1
        if self._depth == 1:
            package = self._package = started.data["dispatcher"].py_func.__module__.rpartition(".")[0]
            modules = [module for name, module in list(sys.modules.items()) if name.startswith(package + ".")]
            values = (value for module in modules for value in vars(module).values())
            self._functions = {it for it in values if isinstance(it, dispatcher.Dispatcher) and not it.overloads}
            self._done = set()
            compiling.tell(package, 0.0)

    def on_end(self, ended: Any) -> None:
        self._depth -= 1
        if not self._depth:
            compiling.tell(self._package, 1.0)
        elif (function := ended.data["dispatcher"]) in self._functions:
            self._done.add(function)
            compiling.tell(self._package, (1 - _LINKING) * len(self._done) / len(self._functions))


def listen() -> None:
    event.register("numba:compile", _Listener())
