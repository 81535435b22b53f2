"""The values, functions and methods that a xacro expression can reach. Each behaves as Python's own, within limits.

Only what is listed here is reachable, so no expression gets at a module, a file or the interpreter.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Iterable, Iterator, Mapping, MappingView
from typing import Any

from sim_backend.formats import limits
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.urdf.xacro.formatting import SafeFormatter
from sim_backend.model.source import LinkworkError, did_you_mean

LARGEST_INTEGER_BITS = 256
_LARGEST_FACTORIAL = 1000


class Namespace:
    """Something whose members are reached with a dot."""

    def __init__(self, members: Mapping[str, Any]) -> None:
        self.members = members


class SinglePass(list[Any]):
    """The result of `map`, `zip` or a generator. Like an iterator it yields each item once, but its size is known."""

    def __init__(self, items: Iterable[Any]) -> None:
        super().__init__(items)
        self._rest = super().__iter__()

    def __iter__(self) -> Iterator[Any]:
        return self._rest

    def __bool__(self) -> bool:
        return True


class StableSet(set[Any]):
    """A set whose order is the same in every run. Python orders a set that holds text by chance."""

    def __iter__(self) -> Iterator[Any]:
        items = list(super().__iter__())
        return iter(items if all(isinstance(it, int | float) for it in items) else sorted(items, key=repr))

    def __repr__(self) -> str:
        return f"{{{', '.join(map(repr, self))}}}" if self else "set()"

    def pop(self) -> Any:
        self.remove(item := next(iter(self), None))
        return item


class YamlDict(dict[Any, Any]):
    """A mapping from a YAML file. As in xacro, an entry comes out as a copy, so a change to it does not last."""

    def __getitem__(self, key: Any) -> Any:
        return from_yaml(super().__getitem__(key))


class YamlList(list[Any]):
    """A sequence from a YAML file, whose items come out as copies too."""

    def __getitem__(self, index: Any) -> Any:
        return from_yaml(super().__getitem__(index))

    def __iter__(self) -> Iterator[Any]:
        return map(from_yaml, super().__iter__())


def from_yaml(value: Any) -> Any:
    return YamlDict(value) if isinstance(value, dict) else YamlList(value) if isinstance(value, list) else value


def within_size(size: float) -> None:
    if size > limits.XACRO_VALUE_SIZE:
        raise limits.LimitError(f"A value grows past the limit of {limits.XACRO_VALUE_SIZE:,} characters or items.")


def size_of(value: Any) -> int:
    """Return how many characters and items a value holds, counting repeats. Past the limit, raise."""
    size, pending = 0, [value]
    while pending:
        value = pending.pop()
        if isinstance(value, int):
            if value.bit_length() > LARGEST_INTEGER_BITS:
                raise OverflowError("a number is too large")
        elif isinstance(value, str | bytes | list | tuple | dict | set | frozenset | MappingView):
            size += len(value)
            within_size(size)
            if isinstance(value, dict):
                pending += [*value, *value.values()]
            elif isinstance(value, list):
                pending += list.__iter__(value)  # This neither uses up a `SinglePass` nor copies from a `YamlList`.
            elif isinstance(value, set):
                pending += set.__iter__(value)
            elif not isinstance(value, str | bytes):
                pending += value  # type: ignore[arg-type]
    return size


def _range(*bounds: int) -> list[int]:
    return list(range(*bounds)[: limits.XACRO_VALUE_SIZE + 1])


def _round(number: float, ndigits: int | None = None) -> float:
    return round(number) if ndigits is None else round(number, min(max(ndigits, -300), 300))


def _sum(items: Iterable[Any], start: Any = 0) -> Any:
    """Add the items. Lists are chained instead, since Python's `sum` takes quadratic time over them."""
    return type(start)(itertools.chain(start, *items)) if type(start) in (list, tuple) else sum(items, start)


def _type(value: Any) -> type:
    """Return a value's type, but not that of a function or a type, with which a file could make new ones."""
    return type(None if callable(value) or isinstance(value, Namespace) else value)


def _single_pass(function: Callable[..., Iterable[Any]]) -> Callable[..., SinglePass]:
    return lambda *arguments, **keywords: SinglePass(function(*arguments, **keywords))


def _of_small_numbers(function: Callable[..., int]) -> Callable[..., int]:
    def checked(*numbers: int) -> int:
        if any(it > _LARGEST_FACTORIAL for it in numbers):
            raise OverflowError("a number is too large")
        return function(*numbers)

    return checked


def _accumulated(function: Callable[[Any, Any], Any], numbers: Iterable[Any], result: Any) -> Any:
    for number in numbers:
        if not isinstance(number, int | float) or not isinstance(result, int | float):
            raise TypeError("numbers are needed")
        size_of(result := function(result, number))
    return result


MATH: dict[str, Any] = {
    **{name: value for name, value in vars(math).items() if not name.startswith("_")},
    **{it.__name__: _of_small_numbers(it) for it in (math.factorial, math.comb, math.perm)},
    "prod": lambda numbers, start=1: _accumulated(operator.mul, numbers, start),
    "lcm": lambda *numbers: _accumulated(math.lcm, numbers, 1),
}
PYTHON: dict[str, Any] = {
    **{it.__name__: it for it in (abs, all, any, bool, dict, divmod, float, int, len, list, max, min, sorted, str)},
    **{it.__name__: it for it in (isinstance, issubclass, ord, repr, slice, tuple)},
    **{it.__name__: _single_pass(it) for it in (map, filter, zip, enumerate, reversed)},
    "set": StableSet,
    "frozenset": StableSet,
    "type": _type,
    "range": _range,
    "round": _round,
    "sum": _sum,
}
STANDARD = {**MATH, **PYTHON, "math": Namespace(MATH), "python": Namespace(PYTHON)}
_METHODS = {
    str: "split rsplit splitlines partition rpartition strip lstrip rstrip removeprefix removesuffix lower upper title "
    "capitalize casefold swapcase startswith endswith find rfind index rindex count isdigit isalpha isalnum isascii "
    "isdecimal isnumeric isidentifier islower isupper istitle isspace",
    list: "append clear copy count extend index insert pop remove reverse sort",
    tuple: "count index",
    dict: "clear copy get items keys pop popitem setdefault update values",
    set: "add clear copy difference difference_update discard intersection intersection_update isdisjoint issubset "
    "issuperset pop remove symmetric_difference symmetric_difference_update union update",
    float: "is_integer real imag",
    int: "bit_length real imag",
}


def member(owner: Any, name: str) -> Any:
    """Return what `owner.name` means. As in Python, a dict's method hides an entry of the same name."""
    if owner is str:
        return lambda text, *arguments: member(str(text), name)(*arguments)
    if any(isinstance(owner, kind) and name in names.split() for kind, names in _METHODS.items()):
        return getattr(owner, name)
    if isinstance(owner, str) and name in _GROWING_METHODS:
        return functools.partial(_GROWING_METHODS[name], owner)
    members = owner.members if isinstance(owner, Namespace) else owner if isinstance(owner, dict) else {}
    if name in members:
        return members[name]
    known = [key for key in members if isinstance(key, str)][:2000]
    raise LinkworkError(f'There is no ".{shortened(name)}" that a file may use here.{did_you_mean(name, known)}')


def _join(glue: str, items: Iterable[str]) -> str:
    items = list(items)
    within_size(len(glue) * len(items))
    return glue.join(items)


def _replace(text: str, old: str, new: str, count: int = -1) -> str:
    within_size(text.count(old) * len(new))
    return text.replace(old, new, count)


def _format(text: str, /, *arguments: Any, **keywords: Any) -> str:
    return SafeFormatter(member).vformat(text, arguments, keywords)


def _padded(method: Callable[..., str], text: str, width: int, *fill: str) -> str:
    within_size(width)
    return method(text, width, *fill)


_GROWING_METHODS: dict[str, Callable[..., str]] = {
    "join": _join,
    "replace": _replace,
    "format": _format,
    "format_map": lambda text, entries: SafeFormatter(member).vformat(text, (), entries),
    **{it.__name__: functools.partial(_padded, it) for it in (str.zfill, str.ljust, str.rjust, str.center)},
}
