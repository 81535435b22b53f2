"""What a load finds out about its variables: where they are declared, and which unit their bare numbers have."""

from __future__ import annotations

import functools
import re

from sim_backend.formats.syntax.units import ANGLE, NUMBER, SI, UNITS, Dimension, Units
from sim_backend.model.source import Span
from sim_backend.model.studies import Variable

_Unit = tuple[Dimension | None, Units]


class VariableLog:
    """Follows each variable into the attributes that use it, also by way of other variables."""

    def __init__(self) -> None:
        self._declared: dict[str, dict[Span, str]] = {}
        self._uses: dict[Span, dict[str, str]] = {}
        """For each attribute, this has the variables in it and its text."""
        self._units: dict[str, _Unit] = {}
        self._aliases: dict[str, set[Span]] = {}
        """These are the value attributes of each variable that is made of others."""
        self._integers: set[Span] = set()
        """These attributes use a variable, and take only whole numbers."""

    def declare(self, name: str, element: Span, text: str, value: Span) -> None:
        self._declared.setdefault(name, {})[element] = text
        if value in self._uses:
            self._aliases.setdefault(name, set()).add(value)
            if name in self._units:
                self.read_as(value, *self._units[name])

    def use(self, name: str, attribute: Span, text: str) -> None:
        self._uses.setdefault(attribute, {})[name] = text

    def read_as(self, attribute: Span, dimension: Dimension | None, units: Units) -> None:
        """Note that an attribute's numbers have that dimension, and are in those units where they are bare."""
        pending = [(attribute, dimension, units)] if self._uses else []
        while pending:
            attribute, dimension, units = pending.pop()
            for name, text in self._uses.get(attribute, {}).items():
                known, found = self._units.get(name), _unit_in(text, name, dimension, units)
                if known is None or (known[0] is None and found[0] is not None):
                    self._units[name] = found
                    pending += [(value, *found) for value in self._aliases.get(name, ())]

    def read_as_integer(self, attribute: Span) -> None:
        if attribute in self._uses:
            self._integers.add(attribute)

    def _whole_variables(self) -> set[str]:
        """Return the variables that an integer attribute holds alone, or plus or minus a whole number."""
        whole, pending = set[str](), list(self._integers)
        while pending:
            for name, text in self._uses[pending.pop()].items():
                if name not in whole and re.fullmatch(rf"{_mention(name)}(?:[+-]\d+)*", text.strip()):
                    whole.add(name)
                    pending += self._aliases.get(name, ())
        return whole

    def variables(self) -> tuple[Variable, ...]:
        uses: dict[str, list[Span]] = {}
        for attribute, names in self._uses.items():
            for name in names:
                uses.setdefault(name, []).append(attribute)
        found, whole = [], self._whole_variables()
        for name, declarations in self._declared.items():
            dimension, units = self._units.get(name, (None, SI))
            text = next(iter(declarations.values()))
            places = tuple(uses.get(name, ()))
            found.append(
                Variable(name, text, tuple(declarations), bool(places), dimension, units, places, name in whole)
            )
        return tuple(found)


def _mention(name: str) -> str:
    """Return a pattern for a variable that begins a number, with its sign."""
    return rf"(?:^|\s)[+-]?\$(?:{re.escape(name)}|\{{{re.escape(name)}\}})"


@functools.lru_cache(maxsize=1024)
def _unit_in(text: str, name: str, dimension: Dimension | None, units: Units) -> _Unit:
    """Return the unit of a variable in an attribute's text. As a factor of a product it could have any."""
    mention = _mention(name)
    if re.search(rf"{mention}(?:[/+-][\d.]+)*(?:\s|$)", text):
        return dimension, units
    if re.search(rf"{mention}@", text):
        return ANGLE, units
    if (suffix := re.search(rf"{mention}([A-Za-z°]+)", text)) and suffix[1] in UNITS:
        size, its = UNITS[suffix[1]]
        if its != NUMBER:  # The first base unit of the dimension takes the whole size.
            first = next(index for index, power in enumerate(its) if power)
            return its, SI._replace(**{Units._fields[first]: size ** (1 / its[first])})
    return None, units
