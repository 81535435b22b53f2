"""What kernels of a compiled library are written with. Only the compiling process imports this, and so numba.

numba's own arrays carry a shape, strides and a reference count through every call, which costs more than the arithmetic
of a small mechanism. The types here are plain pointers into the tables of `layout.py`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_jitable,
    register_model,
    type_callable,
)

from sim_backend.native.layout import CACHE_LINE

_Function = TypeVar("_Function", bound=Callable[..., Any])
_OPTIONS = {"error_model": "numpy", "_nrt": False, "fastmath": {"contract", "nsz"}, "no_cfunc_wrapper": True}
_BYTES, _INDEX = ir.IntType(8).as_pointer(), ir.IntType(64)
_LONGEST_TUPLE = 6


def kernel(function: _Function) -> _Function:
    """Let other kernels call a function. It makes no arrays, and dividing by zero in it gives inf or NaN."""
    return cast(_Function, register_jitable(**_OPTIONS)(function))


def inlined(function: _Function) -> _Function:
    """Like `kernel`, for a function that is so short that a call would cost more than its body."""
    return cast(_Function, register_jitable(forceinline=True, **_OPTIONS)(function))


def prefetch(table: Any, index: int, lines: int) -> None:
    """Have the processor start to read the first cache lines of a row that will soon be needed. It need not exist."""


def entry_point(function: Callable[..., int], layout: Mapping[str, np.dtype[Any]]) -> Any:
    """Compile the function that Python calls. It takes the tables and a command, and returns a status."""
    return numba.cfunc(types.int64(_TablesType(layout), types.int64), error_model="numpy", _nrt=False)(function)


class _RowType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: np.dtype[Any]) -> None:
        self.record = dtype
        super().__init__(f"Row({_tag(dtype)})")


class _TableType(types.Type):  # type: ignore[misc]
    def __init__(self, element: np.dtype[Any]) -> None:
        self.element = element
        super().__init__(f"Table({_tag(element)})")


class _TablesType(types.Type):  # type: ignore[misc]
    def __init__(self, layout: Mapping[str, np.dtype[Any]]) -> None:
        self.tables = dict(layout)
        super().__init__(f"Tables({_tag(tuple(layout.items()))})")


_tags: dict[object, int] = {}


def _tag(description: object) -> int:
    """Return a short number for a type, since its name becomes part of the name of every function that takes it."""
    return _tags.setdefault(description, len(_tags))


@register_model(_RowType)
@register_model(_TablesType)
class _PointerModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _BYTES)


@register_model(_TableType)
class _TableModel(models.StructModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, [("data", types.voidptr), ("length", types.int64)])


def _type_of(dtype: np.dtype[Any]) -> Any:
    """Return the type that a kernel sees for a field or an element."""
    if dtype.names:
        return _RowType(dtype)
    if not dtype.shape:
        return types.int64 if dtype.kind == "i" else numba.from_dtype(dtype)
    if dtype.base == np.float64 and len(dtype.shape) == 1 and dtype.shape[0] <= _LONGEST_TUPLE:
        return types.UniTuple(types.float64, dtype.shape[0])
    return _TableType(np.dtype((dtype.base, dtype.shape[1:])) if dtype.shape[1:] else dtype.base)


def _table(context: Any, builder: Any, table_type: Any, data: Any, length: Any) -> Any:
    return cgutils.make_anonymous_struct(builder, [data, length], context.get_value_type(table_type))


def _stored_integer(dtype: np.dtype[Any]) -> Any:
    return ir.IntType(8 * dtype.itemsize)


def _load(context: Any, builder: Any, dtype: np.dtype[Any], address: Any) -> Any:
    seen = _type_of(dtype)
    if isinstance(seen, _RowType):
        return address
    if isinstance(seen, _TableType):
        return _table(context, builder, seen, address, _INDEX(dtype.shape[0]))
    if dtype.kind == "i":
        return builder.sext(builder.load(builder.bitcast(address, _stored_integer(dtype).as_pointer())), _INDEX)
    return builder.load(builder.bitcast(address, context.get_value_type(seen).as_pointer()), align=8)


def _store(context: Any, builder: Any, dtype: np.dtype[Any], address: Any, value: Any, value_type: Any) -> None:
    seen = _type_of(dtype)
    if isinstance(seen, _RowType):
        shorter, longer = sorted((dtype, value_type.record), key=lambda row: row.itemsize)
        assert shorter.descr == longer.descr[: len(shorter.descr)]
        cgutils.raw_memmove(builder, address, value, _INDEX(shorter.itemsize), 1)
        return
    value = context.cast(builder, value, value_type, seen)
    if dtype.kind == "i":
        value = builder.trunc(value, _stored_integer(dtype))
    builder.store(value, builder.bitcast(address, value.type.as_pointer()), align=dtype.base.itemsize)


@infer_getattr
class _RowFields(AttributeTemplate):  # type: ignore[misc]
    key = _RowType

    def generic_resolve(self, row: Any, name: str) -> Any:
        return _type_of(row.record[name]) if name in row.record.names else None


@infer_getattr
class _TableNames(AttributeTemplate):  # type: ignore[misc]
    key = _TablesType

    def generic_resolve(self, tables: Any, name: str) -> Any:
        return _TableType(tables.tables[name]) if name in tables.tables else None


def _read_field(context: Any, builder: Any, row_type: Any, row: Any, name: str) -> Any:
    dtype, offset = row_type.record.fields[name]
    return _load(context, builder, dtype, builder.gep(row, [_INDEX(offset)], inbounds=True))


def _write_field(context: Any, builder: Any, signature: Any, arguments: Any, name: str) -> None:
    dtype, offset = signature.args[0].record.fields[name]
    address = builder.gep(arguments[0], [_INDEX(offset)], inbounds=True)
    _store(context, builder, dtype, address, arguments[1], signature.args[1])


def _read_table(context: Any, builder: Any, tables_type: Any, header: Any, name: str) -> Any:
    place, words = 2 * list(tables_type.tables).index(name), builder.bitcast(header, _INDEX.as_pointer())
    data = builder.load(builder.bitcast(builder.gep(words, [_INDEX(place)]), _BYTES.as_pointer()))
    length = builder.load(builder.gep(words, [_INDEX(place + 1)]))
    return _table(context, builder, _TableType(tables_type.tables[name]), data, length)


def _element_address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """With NUMBA_BOUNDSCHECK=1 in the environment of the compiling process, every index is checked."""
    index = context.cast(builder, arguments[1], signature.args[1], types.int64)
    if context.enable_boundscheck:
        with builder.if_then(builder.icmp_unsigned(">=", index, builder.extract_value(arguments[0], 1)), likely=False):
            cgutils.printf(builder, f"Index %lld is out of bounds in {builder.function.name}\n", index)
            builder.call(
                cgutils.get_or_insert_function(builder.module, ir.FunctionType(_INDEX, [_INDEX]), "exit"), [index]
            )
    offset = builder.mul(index, _INDEX(signature.args[0].element.itemsize), flags=["nsw"])
    return builder.gep(builder.extract_value(arguments[0], 0), [offset], inbounds=True)


def _read_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _load(context, builder, signature.args[0].element, _element_address(context, builder, signature, arguments))


def _write_element(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    address = _element_address(context, builder, signature, arguments)
    _store(context, builder, signature.args[0].element, address, arguments[2], signature.args[2])
    return context.get_dummy_value()


def _prefetch(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (table, index, lines), word = arguments, ir.IntType(32)
    intrinsic = ir.FunctionType(ir.VoidType(), [_BYTES, word, word, word])
    fetch = cgutils.get_or_insert_function(builder.module, intrinsic, "llvm.prefetch.p0")
    start = builder.mul(index, _INDEX(signature.args[0].element.itemsize))
    with cgutils.for_range(builder, lines) as line:
        offset = builder.add(start, builder.mul(line.index, _INDEX(CACHE_LINE)))
        # The words say that it is to be read, that every cache should keep it, and that it is data.
        builder.call(fetch, [builder.gep(builder.extract_value(table, 0), [offset]), word(0), word(3), word(1)])
    return context.get_dummy_value()


def _is_indexed(table: Any, index: Any) -> bool:
    return isinstance(table, _TableType) and isinstance(index, types.Integer)


lower_getattr_generic(_RowType)(_read_field)
lower_setattr_generic(_RowType)(_write_field)
lower_getattr_generic(_TablesType)(_read_table)
type_callable(operator.getitem)(lambda _: lambda it, at: _type_of(it.element) if _is_indexed(it, at) else None)
lower_builtin(operator.getitem, _TableType, types.Integer)(_read_element)
type_callable(operator.setitem)(lambda _: lambda it, at, value: types.none if _is_indexed(it, at) else None)
lower_builtin(operator.setitem, _TableType, types.Integer, types.Any)(_write_element)
type_callable(prefetch)(lambda _: lambda table, index, lines: types.none)
lower_builtin(prefetch, _TableType, types.Integer, types.Integer)(_prefetch)
type_callable(len)(lambda _: lambda it: types.int64 if isinstance(it, _TableType) else None)
lower_builtin(len, _TableType)(lambda _context, builder, _signature, arguments: builder.extract_value(arguments[0], 1))
