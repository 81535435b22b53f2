"""How a variable writes its numbers, so that a new value can take the place of the old wherever that is used."""

from __future__ import annotations

import re
from collections.abc import Iterable

from msgspec import Struct

from sim_backend.formats.syntax.units import NUMBER, Dimension, Units
from sim_backend.formats.syntax.values import BadValueError, real, written_dimension
from sim_backend.model.display_units import Unit, shown_unit
from sim_backend.model.studies import Variable

_NUMBER_WITH_UNIT = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?([A-Za-z°%]+|\[[^\[\]]+\])")


class Notation(Struct, frozen=True):
    """Reads and writes the values of one variable. A bare number means what it would in the file."""

    dimension: Dimension | None = None
    units: Units = Units()
    suffix: str = ""
    """This is the unit that follows each number. It is empty where the file wants bare numbers."""
    whole: bool = False
    """Whether the variable takes only whole numbers."""

    @classmethod
    def of(cls, variable: Variable, typed: Iterable[str] = ()) -> Notation:
        """Go by the variable's own value, else by its uses, else by the units in the values that a user has `typed`."""
        if variable.whole:
            return cls(NUMBER, whole=True)
        units, known = Units(*variable.units), Dimension(*variable.dimension) if variable.dimension else None
        for text in (variable.text, *(() if known else typed)):
            try:
                written = written_dimension(text)
            except BadValueError:
                continue
            if found := _NUMBER_WITH_UNIT.fullmatch(text.strip()):
                return cls(known or written, units, found[1])
            known = known or written
        return cls(known, units)

    @property
    def symbol(self) -> str:
        """The SI unit."""
        return self.dimension.symbol if self.dimension else ""

    @property
    def shown(self) -> Unit:
        return shown_unit(self.symbol)

    @property
    def size(self) -> float:
        """The size in SI of a written 1."""
        return self.read(f"1{self.suffix}")

    def read(self, text: str) -> float:
        return real(text, self.dimension, self.units)

    def read_shown(self, text: str) -> float:
        """Return a typed value in SI, where a bare number is in the display unit."""
        return self.read(text) if written_dimension(text) else self.shown.to_si(real(text, None))

    def checked(self, value: float) -> float:
        """Return a value that a user has given, or raise if the variable cannot take it."""
        if self.whole and abs(value - round(value)) > 1e-9:
            raise BadValueError(f"a whole number is needed, and not {value:g}.")
        return value

    def number(self, text: str) -> float | None:
        """Return the value of a text in SI, or None if it is not one number."""
        try:
            return self.read(text)
        except BadValueError:
            return None

    def write(self, value: float) -> str:
        return f"{value / self.size:z.11g}{self.suffix}"
