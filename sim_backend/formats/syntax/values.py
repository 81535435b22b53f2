"""Numbers, vectors and rotations as files and the console write them: expressions with units."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from functools import lru_cache, reduce

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.syntax.units import ANGLE, NUMBER, SI, UNITS, Dimension, Units
from sim_backend.model.pose import UNIT_VECTORS, Quat, axis_angle, matrix_rotation, multiply, unit_quat, vec3
from sim_backend.model.source import LinkworkError, did_you_mean

FUNCTIONS: dict[str, Callable[[float], float]] = {
    "sin": math.sin,
    "cos": math.cos,
    "tan": math.tan,
    "exp": math.exp,
    "log": math.log,
    "sqrt": math.sqrt,
}
_TOKEN = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[A-Za-z_]+|\S")
_TYPESET = str.maketrans("ˆ−·", "^-*")
_COUNTS = ("none", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_ROTATION_FORMS = 'a rotation is "90deg@x", "90deg@1 1 0", a quaternion "w x y z", or nine numbers'

_ValueWithDimension = tuple[float, Dimension | None]
"""The value is in SI. The dimension is None where no unit was written."""


class BadValueError(LinkworkError):
    """A value cannot be parsed. The text is a phrase, which the caller puts in a sentence that locates the value."""


def parse_quantity(text: str, dimension: Dimension | None = None) -> float:
    """Return an expression such as `50deg` in SI. Given a `dimension`, a unit of another kind is refused."""
    try:
        return real(text, dimension)
    except BadValueError as error:
        raise LinkworkError(f'"{shortened(text)}": {error}') from error


def parse_rotation(text: str) -> Quat:
    """Return the quaternion of a rotation such as `-90deg@y*-15deg@x`."""
    try:
        return rotation(text)
    except BadValueError as error:
        raise LinkworkError(f'"{shortened(text)}": {error}') from error


def shortened(text: str) -> str:
    return text if len(text) <= 60 else text[:57] + "..."


@lru_cache(maxsize=4096)
def real(text: str, dimension: Dimension | None = NUMBER, units: Units = SI) -> float:
    """Return one expression in SI. Without a unit it is in `units`. With no `dimension`, any unit will do."""
    if len(text) > limits.VALUE_LENGTH:
        raise BadValueError(f"this is longer than the limit of {limits.VALUE_LENGTH} characters.")
    try:
        value, written = _Expression(text, units).evaluate()
        if dimension is not None and written is None:
            value *= units.factor(dimension)
    except ZeroDivisionError as error:
        raise BadValueError("this divides by zero.") from error
    except OverflowError:
        value, written = math.inf, None
    except ValueError as error:
        raise BadValueError("a root, power or function here has no real value.") from error
    if dimension is not None and written is not None and not written.stands_for(dimension):
        raise BadValueError(f"wrong unit: this is {_described(written)}, where {_described(dimension)} is needed.")
    if not abs(value) <= limits.MAGNITUDE:
        raise BadValueError(f"this is too large; the limit is {limits.MAGNITUDE:g}.")
    return value


def written_dimension(text: str) -> Dimension | None:
    """Return the dimension that an expression's own units give it, or None if it has none."""
    real(text, None)
    return _Expression(text, SI).evaluate()[1]


def reals(text: str, counts: tuple[int, ...], dimension: Dimension | None, units: Units) -> tuple[float, ...]:
    """Return the expressions that white space separates. There must be one of `counts` of them, or just one."""
    words = text.split()
    if len(words) != 1 and len(words) not in counts:
        needed = " or ".join(_COUNTS[count] for count in counts)
        found = _COUNTS[len(words)] if len(words) < len(_COUNTS) else len(words)
        hint = " A unit follows its number with no space." if any(word in UNITS for word in words) else ""
        raise BadValueError(f"{needed} number{'s' * (counts != (1,))} needed, {found} found.{hint}")
    return tuple(real(word, dimension, units) for word in words)


def rotation(text: str, units: Units = SI) -> Quat:
    rest = re.sub(r" ?([*@]) ?", r"\1", " ".join(text.translate(_TYPESET).split()))
    factors = []
    while True:
        first, at, after = rest.partition("@")
        if at and " " not in first:
            factor, more = _turn(real(first, ANGLE, units), after)
        else:
            factor, more = _components(rest)
        factors.append(factor)
        if more is None:
            return unit_quat(reduce(multiply, factors))
        rest = more


def _turn(angle: float, text: str) -> tuple[Quat, str | None]:
    """Read the axis after an `@`. Return the rotation, and what it is multiplied by, if anything."""
    if named := re.fullmatch(r"([+-]?)([xyz])(?:\*(.*))?", text, re.IGNORECASE):
        return axis_angle(UNIT_VECTORS["xyz".index(named[2].lower())], -angle if named[1] == "-" else angle), named[3]
    axis, more = _take(text, 3)
    if math.hypot(*axis) < 1e-12:
        raise BadValueError("the axis of a rotation cannot be zero.")
    return axis_angle(vec3(axis), angle), more


def _components(text: str) -> tuple[Quat, str | None]:
    words = text.split()
    if len(words) < 9 or ("*" in words[3] and (len(words) > 9 or "@" in text)):
        numbers, more = _take(text, 4)
        if math.hypot(*numbers) < 1e-12:
            raise BadValueError('a quaternion cannot be zero. No rotation is "1 0 0 0".')
        return unit_quat(numbers), more
    numbers, more = _take(text, 9)
    matrix = np.reshape(numbers, (3, 3)).T
    if not np.allclose(matrix.T @ matrix, np.eye(3), atol=0.02) or np.linalg.det(matrix) < 0:
        raise BadValueError("the columns of a rotation matrix are unit vectors at right angles, and right-handed.")
    return matrix_rotation(matrix), more


def _take(text: str, count: int) -> tuple[list[float], str | None]:
    """Read `count` numbers. A `*` in the last ends it only where another rotation can follow."""
    words = text.split(" ", count - 1)
    more = None
    if len(words) == count and re.search("[ @]", words[-1]):
        last, depth = words[-1], 0
        for index, character in enumerate(last):
            depth += (character == "(") - (character == ")")
            if character == "*" and not depth:
                words[-1], more = last[:index], last[index + 1 :]
                break
    if len(words) != count or any(re.search("[ @]", word) for word in words):
        raise BadValueError(f"{_ROTATION_FORMS}.")
    return [real(word, None) for word in words], more


def _described(dimension: Dimension) -> str:
    return f"a value in {dimension.symbol}" if dimension.symbol else "a plain number"


def _product(a: Dimension | None, b: Dimension | None, power: float) -> Dimension | None:
    return a if b is None else (a or NUMBER).times(b, power)


class _Expression:
    """A recursive-descent evaluator. Inside brackets, the names of units are values."""

    def __init__(self, text: str, units: Units) -> None:
        self._tokens = ["", *reversed(_TOKEN.findall(text.translate(_TYPESET)))]
        self._units = units
        self._depth = 0
        self._in_brackets = False

    def evaluate(self) -> _ValueWithDimension:
        result = self._sum()
        self._expect("")
        return result

    def _accept(self, *tokens: str) -> str:
        return self._tokens.pop() if self._tokens[-1] in tokens else ""

    def _expect(self, token: str) -> None:
        found = self._tokens.pop()
        if found == token:
            return
        if found == ",":
            raise BadValueError("a comma cannot stand here. Write decimals with a point, and part numbers by spaces.")
        raise BadValueError(f'"{found}" cannot stand here.' if found else f'a "{token}" is missing.')

    def _sum(self) -> _ValueWithDimension:
        value, dimension = self._term()
        while sign := self._accept("+", "-"):
            other, its = self._term()
            if dimension is not None and its is not None and not dimension.suits(its):
                raise BadValueError(f"{_described(dimension)} and {_described(its)} cannot be added.")
            bare = value if dimension is None else other if its is None else 0.0
            dimension = dimension or its
            if bare and dimension is not None and self._units.factor(dimension) != 1:
                raise BadValueError(
                    "a number without a unit is added to one with a unit. Give both a unit, or neither."
                )
            value += other if sign == "+" else -other
        return value, dimension

    def _term(self) -> _ValueWithDimension:
        value, dimension = self._signed()
        while operator := self._accept("*", "/"):
            other, its = self._signed()
            value = value * other if operator == "*" else value / other
            dimension = _product(dimension, its, 1 if operator == "*" else -1)
        return value, dimension

    def _signed(self) -> _ValueWithDimension:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise BadValueError(f"this is nested deeper than the limit of {limits.NESTING}.")
        if sign := self._accept("+", "-"):
            value, dimension = self._signed()
            value = -value if sign == "-" else value
        else:
            value, dimension = self._atom()
            if self._accept("^"):
                power, its = self._signed()
                if its is not None and not its.suits(NUMBER):
                    raise BadValueError("an exponent cannot have a unit.")
                value, dimension = math.pow(value, power), _product(None, dimension, power)
        self._depth -= 1
        return value, dimension

    def _atom(self) -> _ValueWithDimension:
        token = self._tokens[-1]
        if not token:
            raise BadValueError("a number is missing.")
        self._tokens.pop()
        if token == "(":
            value, dimension = self._sum()
            self._expect(")")
        elif token[0] in "0123456789." and token != ".":
            value, dimension = float(token), None
        elif self._in_brackets:
            return self._unit(token)
        elif token.lower() == "pi":
            value, dimension = math.pi, None
        elif token.lower() in FUNCTIONS:
            self._expect("(")
            value, dimension = FUNCTIONS[token.lower()](self._sum()[0]), None
            self._expect(")")
        elif token in UNITS:
            raise BadValueError(f'"{token}" follows no number. A compound unit stands in brackets, as in 2[m/s].')
        else:
            raise BadValueError(f'"{token}" is not a number.{did_you_mean(token, [*FUNCTIONS, "pi"])}')
        factor, its = self._suffix()
        return value * factor, _product(dimension, its, 1)

    def _suffix(self) -> _ValueWithDimension:
        token = self._tokens[-1]
        if token == "[" and not self._in_brackets:
            self._tokens.pop()
            self._in_brackets = True
            unit = self._term()
            self._in_brackets = False
            self._expect("]")
            return unit
        return self._unit(self._tokens.pop()) if token.isalpha() or token in UNITS else (1.0, None)

    @staticmethod
    def _unit(name: str) -> _ValueWithDimension:
        if name not in UNITS:
            hint = ' Multiply with "*".' if name in (*FUNCTIONS, "pi") else did_you_mean(name, UNITS)
            raise BadValueError(f'"{name}" is not a unit.{hint}')
        factor, dimension = UNITS[name]
        return factor, None if dimension == NUMBER else dimension
