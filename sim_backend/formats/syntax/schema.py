"""What describes an element and its attributes, and how an attribute's text becomes a value."""

from __future__ import annotations

from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct

from sim_backend.formats.syntax.units import NUMBER, SI, UNITS, Dimension, Units
from sim_backend.formats.syntax.values import BadValueError, real, reals, rotation
from sim_backend.model.pose import mat3
from sim_backend.model.source import did_you_mean

ValueType = Literal[
    "real",
    "integer",
    "boolean",
    "vector",
    "direction",
    "interval",
    "rotation",
    "inertia",
    "color",
    "colorname",
    "choice",
    "name",
    "text",
    "path",
    "signal",
    "text",
    "file",
    "unit",
]
Bound = Literal["", "positive", "not negative", "not zero", "from 0 to 1"]


class AttributeSpec(Struct, frozen=True):
    """The description of one attribute, which the reader, the property form, completion and the manual all use."""

    name: str
    type: ValueType
    help: str
    default: str = ""
    """The default is text as a file would write it, in SI. It is empty if there is none."""
    dimension: Dimension | None = NUMBER
    """This is None where any unit is accepted, and a bare number is in SI."""
    sliding: Dimension | None = None
    """This replaces `dimension` for a sliding axis."""
    size: int = 3
    """A vector has this many components."""
    bound: Bound = ""
    options: tuple[str, ...] = ()
    """These are the words of a choice, the elements that a path may name, or the endings of a file."""
    required: bool = False


class ElementSpec(Struct, frozen=True, dict=True):
    """The description of one element: its help, its attributes and its allowed children."""

    tag: str
    help: str
    attributes: tuple[AttributeSpec, ...] = ()
    children: tuple[str, ...] = ()
    """`attr`, `var` and `for` are not listed, since they may stand anywhere."""
    scene_only: bool = False

    @cached_property
    def attribute(self) -> dict[str, AttributeSpec]:
        return {attribute.name: attribute for attribute in self.attributes}

    @cached_property
    def defaults(self) -> dict[str, Any]:
        return {spec.name: convert(spec, spec.default) if spec.default else None for spec in self.attributes}


def convert(spec: AttributeSpec, text: str, units: Units = SI, slides: bool = False) -> Any:
    """Return the value of an attribute's text, in SI, or raise `BadValueError`."""
    dimension = spec.sliding if slides and spec.sliding else spec.dimension
    match spec.type:
        case "real":
            return _bounded(spec.bound, reals(text, (1,), dimension, units))[0]
        case "integer":
            (number,) = _bounded(spec.bound, reals(text, (1,), NUMBER, SI))
            if abs(number - round(number)) > 1e-9:
                raise BadValueError("a whole number is needed.")
            return round(number)
        case "boolean":
            if text.lower() not in ("true", "false", "1", "0"):
                raise BadValueError("this must be true or false.")
            return text.lower() in ("true", "1")
        case "vector":
            return _bounded(spec.bound, _vector(text, (spec.size,), dimension, units))
        case "direction":
            return _direction(text, spec.bound)
        case "interval":
            low, high = _bounded(spec.bound, _vector(text, (2,), dimension, units))
            if low > high:
                raise BadValueError("the lower limit comes first.")
            return low, high
        case "rotation":
            return rotation(text, units)
        case "inertia":
            numbers = reals(text, (3, 9), dimension, units)
            return mat3(np.reshape(numbers, (3, 3)).T if len(numbers) == 9 else np.eye(3) * numbers)
        case "color":
            return _bounded("from 0 to 1", _vector(text, (3, 4), NUMBER, SI))
        case "choice":
            if text.lower() not in spec.options:
                raise BadValueError(f"this must be {listed(spec.options)}.{did_you_mean(text, spec.options)}")
            return text.lower()
        case "name" if "/" in text or "\\" in text or text in (".", ".."):
            raise BadValueError("a name cannot hold a slash, or be only dots.")
        case "unit":
            return _unit(text, spec)
    return text


def listed(words: tuple[str, ...]) -> str:
    return " or ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _vector(text: str, counts: tuple[int, ...], dimension: Dimension | None, units: Units) -> tuple[float, ...]:
    numbers = reals(text, counts, dimension, units)
    return numbers * counts[0] if len(numbers) == 1 else numbers


def _direction(text: str, bound: Bound) -> tuple[float, ...] | None:
    """Return a unit vector. A zero vector, where allowed, stands for no direction."""
    if text.lower() in ("x", "y", "z", "-x", "-y", "-z"):
        return tuple(float(name == text[-1].lower()) * (-1 if text[0] == "-" else 1) for name in "xyz")
    vector = _vector(text, (3,), None, SI)
    length = float(np.linalg.norm(vector))
    if length < 1e-12 and bound == "not zero":
        raise BadValueError("a direction cannot be zero.")
    return tuple(component / length for component in vector) if length >= 1e-12 else None


def _unit(text: str, spec: AttributeSpec) -> float:
    names = tuple(name for name, (_, dimension) in UNITS.items() if dimension == spec.dimension)
    if text.isalpha() and text not in names:
        raise BadValueError(f"the unit must be {listed(names)}.")
    size = real("1" + text if text in names else text, spec.dimension)
    if not 1e-12 <= size <= 1e12:
        raise BadValueError("a unit must be from 1e-12 to 1e12 times the SI one.")
    return size


def _bounded(bound: Bound, numbers: tuple[float, ...]) -> tuple[float, ...]:
    if bound == "positive" and min(numbers) <= 0:
        raise BadValueError(f"this must be positive, not {'negative' if min(numbers) else 'zero'}.")
    if bound == "not negative" and min(numbers) < 0:
        raise BadValueError("this cannot be negative.")
    if bound == "not zero" and 0 in numbers:
        raise BadValueError("this cannot be zero.")
    if bound == "from 0 to 1" and not 0 <= min(numbers) <= max(numbers) <= 1:
        raise BadValueError("this must be from 0 to 1.")
    return numbers
