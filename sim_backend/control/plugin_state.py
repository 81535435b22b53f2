"""Copying the state of a Python plug-in: its instance, its modules' globals, and the attributes of their classes.

The copy is a pickle that stays in memory. It refers to the plug-in's code by name or by position, so it
fits any package that was made from the same files, in any process.
"""

from __future__ import annotations

import contextlib
import enum
import importlib
import io
import pickle
import random
import types
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from sim_backend.control.private_package import PrivatePackage

_Modules = Mapping[str, types.ModuleType]


class ModuleState:
    """Copies the state of a running plug-in. `shared` holds the objects that it was lent, which are not copied."""

    def __init__(self, package: PrivatePackage, shared: Mapping[str, object]) -> None:
        self._package, codes = package, [it for code in package.codes.values() for it in _nested(code)]
        self._lent: dict[object, object] = dict([*shared.items(), *enumerate(codes)])
        self._draws_numbers = any("random" in name for it in codes for name in it.co_names)
        """Whether it may use the random generators that Python and numpy keep for the whole process."""

    def copy(self, instance: object) -> tuple[tuple[str, ...], bytes]:
        """Return the names of the modules that have been imported, and the state.

        Raise whatever pickling raises if some part of it, such as an open file, has no copy.
        """
        modules = self._package.loaded()
        attributes = {(name, ""): _data_of(module) for name, module in modules.items()}
        for name, module in modules.items():
            attributes |= {(name, it.__qualname__): _data_of(it) for it in _classes(module)}
        generators = (random.getstate(), np.random.get_state()) if self._draws_numbers else None  # noqa: NPY002
        stream, keys = io.BytesIO(), {id(value): key for key, value in self._fixed(modules).items()}
        _Pickler(stream, modules, keys).dump((instance, attributes, generators))
        return tuple(modules), stream.getvalue()

    def restore(self, names: tuple[str, ...], state: bytes) -> Any:
        """Put the modules back as they were, and return the copy of the instance."""
        for name in self._package.loaded().keys() - names:
            self._package.forget(name)
        modules = {name: self._package.load(name) for name in names}
        instance, attributes, generators = _Unpickler(io.BytesIO(state), modules, self._fixed(modules)).load()
        for (module, name), values in attributes.items():
            owner = _named(modules[module], name) if name else modules[module]
            for later in _data_of(owner).keys() - values.keys():
                delattr(owner, later)
            for key, value in values.items():
                setattr(owner, key, value)
        if generators:
            random.setstate(generators[0])
            np.random.set_state(generators[1])  # noqa: NPY002
        return instance

    def _fixed(self, modules: _Modules) -> dict[object, object]:
        """Return the objects that a pickle refers to by a key."""
        fixed = dict(self._lent)
        for name, module in modules.items():
            fixed |= {("module", name): module, ("globals", name): vars(module)}
        return fixed


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, modules: _Modules, keys: Mapping[int, object]) -> None:
        super().__init__(stream, 4)
        self._modules, self._keys = modules, keys

    def persistent_id(self, obj: Any) -> object:
        if id(obj) in self._keys:
            return "fixed", self._keys[id(obj)]
        if isinstance(obj, types.ModuleType):
            return "import", obj.__name__
        if callable(obj) and not self._is_own_function(obj):
            return next(
                (("own", (name, obj.__qualname__)) for name, it in self._modules.items() if _is_own(it, obj)), None
            )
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
    def __init__(self, stream: io.BytesIO, modules: _Modules, fixed: Mapping[object, object]) -> None:
        super().__init__(stream)
        self._modules, self._fixed = modules, fixed

    def persistent_load(self, pid: Any) -> object:
        kind, key = pid
        if kind == "fixed":
            return self._fixed[key]
        return importlib.import_module(key) if kind == "import" else _named(self._modules[key[0]], key[1])


def _nested(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _nested(constant)


def _classes(module: types.ModuleType) -> list[type]:
    found = (it for it in vars(module).values() if isinstance(it, type) and _is_own(module, it))
    return [it for it in found if not issubclass(it, enum.Enum)]


def _named(module: types.ModuleType, qualified_name: str) -> Any:
    found: Any = module
    for name in qualified_name.split("."):
        found = getattr(found, name, None)
    return found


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
