"""Copying the state of a Python plug-in: its instance, its module's globals, and the attributes of its classes.

The copy is a pickle that stays in memory. It refers to the plug-in's code by name or by position, so it
fits any module that was made from the same file, in any process.
"""

from __future__ import annotations

import contextlib
import enum
import functools
import importlib
import io
import pickle
import random
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np


class ModuleState:
    """Copies the state of one running module. `shared` holds the objects that it was lent, which are not copied."""

    def __init__(self, module: types.ModuleType, code: types.CodeType, shared: Mapping[str, object]) -> None:
        self._module, codes = module, list(_nested(code))
        self._fixed: dict[object, object] = {**shared, "globals": vars(module), "module": module}
        self._fixed |= enumerate(codes)
        self._keys = {id(value): key for key, value in self._fixed.items()}
        self._draws_numbers = any("random" in name for it in codes for name in it.co_names)
        """Whether it may use the random generators that Python and numpy keep for the whole process."""

    def copy(self, instance: object) -> bytes:
        """Return the state. Raise whatever pickling raises if some part of it, such as an open file, has no copy."""
        owners = {"": self._module} | {it.__qualname__: it for it in self._classes()}
        attributes = {name: _data_of(owner) for name, owner in owners.items()}
        generators = (random.getstate(), np.random.get_state()) if self._draws_numbers else None  # noqa: NPY002
        stream = io.BytesIO()
        _Pickler(stream, self._module, self._keys).dump((instance, attributes, generators))
        return stream.getvalue()

    def restore(self, state: bytes) -> Any:
        """Put the module back as it was, and return the copy of the instance."""
        instance, attributes, generators = _Unpickler(io.BytesIO(state), self._module, self._fixed).load()
        for name, values in attributes.items():
            owner = _named(self._module, name) if name else self._module
            for later in _data_of(owner).keys() - values.keys():
                delattr(owner, later)
            for key, value in values.items():
                setattr(owner, key, value)
        if generators:
            random.setstate(generators[0])
            np.random.set_state(generators[1])  # noqa: NPY002
        return instance

    def _classes(self) -> list[type]:
        found = (it for it in vars(self._module).values() if isinstance(it, type) and _is_own(self._module, it))
        return [it for it in found if not issubclass(it, enum.Enum)]


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, module: types.ModuleType, keys: Mapping[int, object]) -> None:
        super().__init__(stream, 4)
        self._module, self._keys = module, keys

    def persistent_id(self, obj: Any) -> object:
        if id(obj) in self._keys:
            return "fixed", self._keys[id(obj)]
        if isinstance(obj, types.ModuleType):
            return "import", obj.__name__
        if callable(obj) and not self._is_own_function(obj) and _is_own(self._module, obj):
            return "own", obj.__qualname__
        return None

    def reducer_override(self, obj: Any) -> Any:
        if self._is_own_function(obj):
            state = obj.__defaults__, obj.__kwdefaults__, vars(obj)
            return _function, (obj.__code__, obj.__globals__, obj.__closure__), state, None, None, _fill_function
        if isinstance(obj, types.CellType):
            with contextlib.suppress(ValueError):  # A variable that has no value yet has an empty cell.
                return _cell, (), (obj.cell_contents,), None, None, _fill_cell
            return _cell, ()
        if type(obj) is np.ndarray and type(obj.base) is np.ndarray and obj.base.flags.forc and obj.size:
            # A slice must go on sharing its memory with the array that it was cut from.
            return _view, (obj.base, obj.shape, obj.dtype, obj.ctypes.data - obj.base.ctypes.data, obj.strides)
        return NotImplemented

    def _is_own_function(self, obj: object) -> bool:
        return isinstance(obj, types.FunctionType) and id(obj.__code__) in self._keys


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, module: types.ModuleType, fixed: Mapping[object, object]) -> None:
        super().__init__(stream)
        self._module, self._fixed = module, fixed

    def persistent_load(self, pid: Any) -> object:
        kind, key = pid
        if kind == "fixed":
            return self._fixed[key]
        return importlib.import_module(key) if kind == "import" else _named(self._module, key)


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _named(module: types.ModuleType, qualified_name: str) -> Any:
    return functools.reduce(lambda owner, name: getattr(owner, name, None), qualified_name.split("."), module)


def _is_own(module: types.ModuleType, obj: Any) -> bool:
    """Whether the module defines it, under its own name."""
    defined = getattr(obj, "__module__", None) == module.__name__
    return defined and _named(module, getattr(obj, "__qualname__", "")) is obj


def _data_of(owner: object) -> dict[str, object]:
    """Return a module's globals, or the attributes of a class but for its methods and properties."""
    return {
        name: value
        for name, value in vars(owner).items()
        if not (name.startswith("__") and name.endswith("__")) and name != "_abc_impl"
        if not (isinstance(owner, type) and hasattr(type(value), "__get__"))
    }


def _function(code: types.CodeType, names: dict[str, Any], cells: tuple[types.CellType, ...] | None) -> object:
    return types.FunctionType(code, names, closure=cells)


def _fill_function(function: types.FunctionType, state: tuple[Any, Any, dict[str, Any]]) -> None:
    function.__defaults__, function.__kwdefaults__, function.__dict__ = state


def _cell() -> types.CellType:
    return types.CellType()


def _fill_cell(cell: types.CellType, state: tuple[object]) -> None:
    cell.cell_contents = state[0]


def _view(base: Any, shape: tuple[int, ...], dtype: np.dtype[Any], offset: int, strides: tuple[int, ...]) -> object:
    return np.ndarray(shape, dtype, base, offset, strides)
