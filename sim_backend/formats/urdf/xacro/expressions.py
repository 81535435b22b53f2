"""The part of Python that xacro expressions use, interpreted here so that a file can compute and do nothing else.

Values are numbers, text, containers and the functions of `functions.py`. No other attribute of an object is reached.
"""

from __future__ import annotations

import ast
import functools
import math
import operator
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, MappingView
from typing import Any

from sim_backend.formats import limits
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.urdf.xacro.formatting import formatted
from sim_backend.formats.urdf.xacro.functions import (
    LARGEST_INTEGER_BITS,
    PYTHON,
    STANDARD,
    SinglePass,
    StableSet,
    member,
    size_of,
    within_size,
)
from sim_backend.model.source import LinkworkError, did_you_mean

_WIDE_FIELD = re.compile(r"%[-+ #.\d]*(\d{3}|\*)")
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
    ast.LShift: operator.lshift, ast.RShift: operator.rshift, ast.Invert: operator.invert,
    ast.In: lambda item, items: item in items, ast.NotIn: lambda item, items: item not in items,
}  # fmt: skip


@functools.lru_cache(maxsize=4096)
def _parsed(text: str) -> ast.expr:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(text.strip(), mode="eval").body


class Evaluator:
    """Evaluates the expressions of one robot, and limits their total work."""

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
        except (ArithmeticError, ValueError, TypeError, IndexError, RuntimeError) as error:
            cause = shortened(str(error.args[-1])) if error.args else "it is out of range"
            raise LinkworkError(f'"{shortened(text)}" cannot be worked out: {cause}.') from error

    def _value(self, node: ast.expr, names: Mapping[str, Any], local: dict[str, Any]) -> Any:
        result = self._unchecked(node, names, local)
        if isinstance(result, dict) and _looks_up(node):
            self.spend(1 + len(result) // 64)
        else:
            self.spend(1 if isinstance(result, float) else 1 + size_of(result) // 4)
        return StableSet(result) if type(result) is set else result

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
            case ast.Set():
                return set(values(node.elts))
            case ast.JoinedStr():
                return "".join(values(node.values))
            case ast.FormattedValue():
                size_of(shown := value(node.value))
                return formatted(_CONVERSIONS[node.conversion](shown), value(node.format_spec) or "")
            case ast.Dict():
                entries: dict[Any, Any] = {}
                for key, entry in zip(node.keys, node.values, strict=True):
                    entries.update({value(key): value(entry)} if key else value(entry))
                return entries
            case ast.Subscript():
                if callable(holder := value(node.value)):
                    raise TypeError("a function has no entries")
                return (list(holder) if isinstance(holder, MappingView) else holder)[value(node.slice)]  # type: ignore[call-overload]
            case ast.Slice():
                return slice(value(node.lower), value(node.upper), value(node.step))
            case ast.Attribute():
                return member(value(node.value), node.attr)
            case ast.Call():
                function, arguments, keywords = value(node.func), values(node.args), dict[str, Any]()
                for it in node.keywords:
                    keywords = dict(**keywords, **({it.arg: value(it.value)} if it.arg else value(it.value)))
                return self._call(function, arguments, keywords)
            case ast.Lambda(args=ast.arguments(posonlyargs=[], vararg=None, kwonlyargs=[], kwarg=None, defaults=[])):
                parameters = [it.arg for it in node.args.args]
                return lambda *given: self._value(node.body, names, local | dict(zip(parameters, given, strict=True)))
            case ast.DictComp():
                turns = self._turns(node.generators, names, local)
                return {self._value(node.key, names, it): self._value(node.value, names, it) for it in turns}
            case ast.ListComp() | ast.SetComp() | ast.GeneratorExp():
                items = [self._value(node.elt, names, inner) for inner in self._turns(node.generators, names, local)]
                size_of(items)
                return {ast.ListComp: list, ast.SetComp: set}.get(type(node), SinglePass)(items)
        raise LinkworkError(f'"{shortened(ast.unparse(node))}" is not allowed: opening a file runs no Python.')

    def _call(self, function: Any, arguments: list[Any], keywords: dict[Any, Any]) -> Any:
        self.spend(size_of([arguments, keywords]) // 4)
        if function in (PYTHON["map"], PYTHON["filter"]) and arguments:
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
            inner = local | _assigned(loop.target, item)
            if all(self._value(test, names, inner) for test in loop.ifs):
                yield from self._turns(loops[1:], names, inner)


def _looks_up(node: ast.expr) -> bool:
    """Return whether a node only reads an existing value, whose size then need not be measured again."""
    return isinstance(node, ast.Name | ast.Subscript | ast.Attribute)


def _named(name: str, names: Mapping[str, Any]) -> Any:
    if name in names:
        return names[name]
    if name in STANDARD:
        return STANDARD[name]
    raise LinkworkError(f'There is no property "{shortened(name)}".{did_you_mean(name, [*names][:2000])}')


def _assigned(target: ast.expr, value: Any) -> dict[str, Any]:
    """Return the names that the target of a comprehension's `for` binds."""
    if isinstance(target, ast.Name):
        return {target.id: value}
    if not isinstance(target, ast.Tuple | ast.List):
        raise TypeError("a loop needs plain names")
    parts = zip(target.elts, value, strict=True)
    return {name: it for part, item in parts for name, it in _assigned(part, item).items()}


def _operate(kind: type, left: Any, right: Any) -> Any:
    """Refuse what would grow without bound before it is worked out."""
    if kind is ast.Pow and ((abs(right) > LARGEST_INTEGER_BITS and abs(left) > 1) or isinstance(right, float)):
        return math.pow(left, right)
    if kind is ast.LShift and right > LARGEST_INTEGER_BITS:
        raise OverflowError("a number is too large")
    if kind is ast.Mult:
        for items, count in ((left, right), (right, left)):
            if isinstance(items, str | bytes | list | tuple) and isinstance(count, int):
                within_size(len(items) * count)
    if kind is ast.Mod and not isinstance(left, int | float):
        if _WIDE_FIELD.search(left.replace(")", "%") if "%(" in left else left):  # A width follows the key.
            raise ValueError("a field is too wide")
        within_size(size_of(right) * left.count("%("))
    return _OPERATORS[kind](left, right)
