"""The part of Python that xacro expressions use, interpreted here so that a file can compute and do nothing else.

Values are numbers, text, lists, dicts and the functions below. No attribute of a real object is ever reached.
"""

from __future__ import annotations

import ast
import functools
import math
import operator
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from sim_backend.formats import limits
from sim_backend.formats.urdf.formatting import Template, formatted
from sim_backend.formats.values import shortened
from sim_backend.model.source import LinkworkError, did_you_mean

_LARGEST_INTEGER_BITS = 256
_WIDE_FIELD = re.compile(r"%[^a-zA-Z%]*(\d{3}|\*)|%\(")


class Namespace:
    """Something whose members are reached with a dot."""

    def __init__(self, members: Mapping[str, Any]) -> None:
        self.members = members


def _range(*bounds: int) -> list[int]:
    return list(range(*bounds)[: limits.XACRO_VALUE_SIZE + 1])


def _round(number: float, digits: int | None = None) -> float:
    return round(number) if digits is None else round(number, min(max(digits, -300), 300))


def _map(function: Callable[..., Any], *lists: Iterable[Any]) -> list[Any]:
    return list(map(function, *lists))


def _filter(function: Callable[..., Any] | None, items: Iterable[Any]) -> list[Any]:
    return list(filter(function, items))


def _set(items: Iterable[Any] = ()) -> list[Any]:
    """A real set's order would differ from one run to the next."""
    return list(dict.fromkeys(items))


_MATH = {
    name: getattr(math, name)
    for names in (
        "pi e tau inf nan sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh sqrt exp log log2 log10",
        "pow hypot radians degrees floor ceil trunc fabs fmod copysign isclose isfinite isinf isnan",
    )
    for name in names.split()
}
_PYTHON: dict[str, Any] = {
    **{it.__name__: it for it in (abs, all, any, bool, dict, divmod, float, int, len, list, max, min, sorted, str)},
    **{it.__name__: it for it in (ord, repr, tuple)},
    "map": _map,
    "filter": _filter,
    "set": _set,
    "type": lambda value: type(value if isinstance(value, int | float | str | list | tuple | dict) else None),
    "range": _range,
    "round": _round,
    "sum": lambda items: sum(items),
    "zip": lambda *lists: list(zip(*lists, strict=False)),
    "enumerate": lambda items: list(enumerate(items)),
    "reversed": lambda items: list(reversed(items)),
    "isinstance": isinstance,
}
STANDARD = {**_MATH, **_PYTHON, "math": Namespace(_MATH), "python": Namespace(_PYTHON)}
_TEXT_METHODS = (
    "split", "rsplit", "partition", "rpartition", "strip", "lstrip", "rstrip", "removeprefix", "removesuffix", "lower",
    "upper", "title", "capitalize", "startswith", "endswith", "isdigit", "isalpha", "find", "rfind", "index", "count",
)  # fmt: skip
_CONVERSIONS: dict[int, Callable[[Any], Any]] = {
    -1: lambda value: value,
    ord("s"): str,
    ord("r"): repr,
    ord("a"): ascii,
}
_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv, ast.Mod: operator.mod, ast.Pow: operator.pow, ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_, ast.BitXor: operator.xor, ast.USub: operator.neg, ast.UAdd: operator.pos,
    ast.Not: operator.not_, ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Lt: operator.lt, ast.LtE: operator.le,
    ast.Gt: operator.gt, ast.GtE: operator.ge, ast.Is: operator.is_, ast.IsNot: operator.is_not,
    ast.In: lambda item, items: item in items, ast.NotIn: lambda item, items: item not in items,
}  # fmt: skip


def within_size(size: float) -> None:
    if size > limits.XACRO_VALUE_SIZE:
        raise limits.LimitError(f"A value grows past the limit of {limits.XACRO_VALUE_SIZE:,} characters or items.")


def size_of(value: Any) -> int:
    """Return how many characters and items a value holds, counting repeats. Past the limit, raise."""
    size, pending = 0, [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str | bytes | list | tuple | dict):
            size += len(value)
            within_size(size)
            if not isinstance(value, str | bytes):
                pending += [*value, *value.values()] if isinstance(value, dict) else value
        elif isinstance(value, int) and value.bit_length() > _LARGEST_INTEGER_BITS:
            raise OverflowError("a number is too large")
    return size


@functools.lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text.strip(), mode="eval").body


class Evaluator:
    """Counts the work of all the expressions of one robot."""

    def __init__(self) -> None:
        self._operations = 0

    def spend(self, operations: int) -> None:
        self._operations += operations
        if self._operations > limits.OPERATIONS:
            raise limits.LimitError(f"The expressions take more than the limit of {limits.OPERATIONS:,} operations.")

    def evaluate(self, text: str, names: Mapping[str, Any]) -> Any:
        """Return an expression's value, or raise `LinkworkError`."""
        if len(text) > limits.VALUE_LENGTH:
            raise limits.LimitError(f"An expression is longer than the limit of {limits.VALUE_LENGTH} characters.")
        self.spend(len(text) // 8)
        try:
            return self._value(_parsed(text), names, {})
        except SyntaxError as error:
            raise LinkworkError(f'"{shortened(text)}" is not an expression: {error.msg}.') from error
        except (RecursionError, MemoryError) as error:
            raise limits.LimitError(f'"{shortened(text)}" is nested too deeply.') from error
        except KeyError as error:
            raise LinkworkError(f'In "{shortened(text)}", there is no entry {shortened(str(error))}.') from error
        except (ArithmeticError, ValueError, TypeError, IndexError) as error:
            cause = shortened(str(error.args[-1])) if error.args else "it is out of range"
            raise LinkworkError(f'"{shortened(text)}" cannot be worked out: {cause}.') from error

    def _value(self, node: ast.expr, names: Mapping[str, Any], local: dict[str, Any]) -> Any:
        result = self._unchecked(node, names, local)
        unmeasured = isinstance(result, float) or (isinstance(result, dict) and _looks_up(node))
        self.spend(1 if unmeasured else 1 + size_of(result) // 4)
        return result

    def _unchecked(self, node: ast.expr, names: Mapping[str, Any], local: dict[str, Any]) -> Any:
        def value(child: ast.expr | None) -> Any:
            return child and self._value(child, names, local)

        def values(children: list[ast.expr]) -> list[Any]:
            return [it for c in children for it in (value(c.value) if isinstance(c, ast.Starred) else [value(c)])]

        match node:
            case ast.Constant(value=None | int() | float() | str()):
                return node.value
            case ast.Name():
                return local[node.id] if node.id in local else _named(node.id, names)
            case ast.BinOp() if type(node.op) in _OPERATORS:
                return _operate(type(node.op), value(node.left), value(node.right))
            case ast.UnaryOp() if type(node.op) in _OPERATORS:
                return _OPERATORS[type(node.op)](value(node.operand))
            case ast.BoolOp():
                for operand in node.values:
                    if bool(result := value(operand)) == isinstance(node.op, ast.Or):
                        break
                return result
            case ast.Compare():
                left = value(node.left)
                for comparison, operand in zip(node.ops, node.comparators, strict=True):
                    right = value(operand)
                    self.spend(size_of(left) // 4)
                    if not _OPERATORS[type(comparison)](left, right):
                        return False
                    left = right
                return True
            case ast.IfExp():
                return value(node.body if value(node.test) else node.orelse)
            case ast.List() | ast.Tuple():
                return (list if isinstance(node, ast.List) else tuple)(values(node.elts))
            case ast.JoinedStr():
                return "".join(values(node.values))
            case ast.FormattedValue():
                size_of(shown := value(node.value))
                return formatted(_CONVERSIONS[node.conversion](shown), value(node.format_spec) or "")
            case ast.Dict() if all(node.keys):
                return dict(zip(map(value, node.keys), map(value, node.values), strict=True))
            case ast.Subscript():
                if callable(holder := value(node.value)):
                    raise TypeError("a function has no entries")
                return holder[value(node.slice)]
            case ast.Slice():
                return slice(value(node.lower), value(node.upper), value(node.step))
            case ast.Attribute():
                return _member(value(node.value), node.attr)
            case ast.Call():
                return self._call(value(node.func), values(node.args), {k.arg: value(k.value) for k in node.keywords})
            case ast.DictComp():
                turns = self._turns(node.generators, names, local)
                return {self._value(node.key, names, it): self._value(node.value, names, it) for it in turns}
            case ast.ListComp() | ast.GeneratorExp():
                return [self._value(node.elt, names, inner) for inner in self._turns(node.generators, names, local)]
        raise LinkworkError(f'"{shortened(ast.unparse(node))}" is not allowed: opening a file runs no Python.')

    def _call(self, function: Any, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
        self.spend(size_of([arguments, keywords]) // 4)
        keywords = dict(**keywords.pop(None, {}), **keywords)
        if function in (_map, _filter) and arguments:
            arguments[0] = self._metered(arguments[0])
        return function(*arguments, **{name: self._metered(it) for name, it in keywords.items()})

    def _metered(self, function: Any) -> Any:
        """Return a function that is passed on as one whose calls are counted too. Any other value stays as it is."""

        def call(*arguments: Any) -> Any:
            result = self._call(function, list(arguments), {})
            self.spend(1 + size_of(result) // 4)
            return result

        return call if callable(function) else function

    def _turns(
        self, loops: list[ast.comprehension], names: Mapping[str, Any], local: dict[str, Any]
    ) -> Iterator[dict[str, Any]]:
        if not loops:
            yield local
            return
        loop = loops[0]
        for item in self._value(loop.iter, names, local):
            self.spend(2)
            several = isinstance(loop.target, ast.Tuple | ast.List)
            targets = [getattr(it, "id", "") for it in getattr(loop.target, "elts", [loop.target])]
            inner = local | dict(zip(targets, item if several else [item], strict=True))
            if all(self._value(test, names, inner) for test in loop.ifs):
                yield from self._turns(loops[1:], names, inner)


def _looks_up(node: ast.expr) -> bool:
    """Such a node makes nothing new, so a large table of settings need not be measured at each use."""
    return isinstance(node, ast.Name | ast.Subscript | ast.Attribute)


def _named(name: str, names: Mapping[str, Any]) -> Any:
    if name in names:
        return names[name]
    if name in STANDARD:
        return STANDARD[name]
    raise LinkworkError(f'There is no property "{shortened(name)}".{did_you_mean(name, [*names][:2000])}')


def _operate(kind: type, left: Any, right: Any) -> Any:
    """Refuse what would grow without bound before it is worked out."""
    if kind is ast.Pow and (abs(right) > _LARGEST_INTEGER_BITS or isinstance(right, float)):
        return math.pow(left, right)
    if kind is ast.Mult:
        for items, count in ((left, right), (right, left)):
            if isinstance(items, str | list | tuple) and isinstance(count, int):
                within_size(len(items) * count)
    if kind is ast.Mod and isinstance(left, str) and _WIDE_FIELD.search(left):
        raise ValueError("a field is too wide")
    return _OPERATORS[kind](left, right)


def _member(owner: Any, name: str) -> Any:
    members = owner.members if isinstance(owner, Namespace) else owner if isinstance(owner, dict) else {}
    if isinstance(owner, dict) and name not in owner and name in ("keys", "values", "items", "get"):
        return owner.get if name == "get" else lambda: list(getattr(owner, name)())
    if name in members:
        return members[name]
    if isinstance(owner, str) and name in _TEXT_METHODS:
        return getattr(owner, name)
    if isinstance(owner, str) and name in _GROWING_METHODS:
        return functools.partial(_GROWING_METHODS[name], owner)
    if isinstance(owner, list | tuple) and name in ("index", "count"):
        return getattr(owner, name)
    if isinstance(owner, list) and name == "pop":  # Recursive macros walk a list with it.
        return owner.pop
    known = [key for key in members if isinstance(key, str)][:2000]
    raise LinkworkError(f'There is no ".{shortened(name)}" that a file may use here.{did_you_mean(name, known)}')


def _join(glue: str, items: list[str]) -> str:
    within_size(len(glue) * len(items))
    return glue.join(items)


def _replace(text: str, old: str, new: str) -> str:
    within_size(text.count(old) * len(new))
    return text.replace(old, new)


def _format(text: str, /, *arguments: Any, **keywords: Any) -> str:
    return Template(_member).vformat(text, arguments, keywords)


def _zfill(text: str, width: int) -> str:
    within_size(width)
    return text.zfill(width)


_GROWING_METHODS: dict[str, Callable[..., str]] = {
    "join": _join,
    "replace": _replace,
    "format": _format,
    "zfill": _zfill,
}
