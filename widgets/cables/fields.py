"""The figures of a cable's data sheet, and a field in which to type one."""

from __future__ import annotations

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.values import real
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.findings import figure
from sim_backend.model.source import LinkworkError
from widgets.common.text import restyle


class SheetEntry(NamedTuple):
    """The title and the unit of one value in a cable's data sheet."""

    title: str
    symbol: str
    suffix: str
    """A file writes the unit with this suffix."""
    dimension: u.Dimension
    bare: u.Units = u.SI


LENGTH_ENTRY = SheetEntry("", "mm", "mm", u.LENGTH, u.Units(length=MILLIMETRE.size))
_RIGIDITY = u.TORQUE.times(u.LENGTH)
SHEET = {
    "mass_per_length": SheetEntry("Mass", "g/m", "[g/m]", u.MASS.times(u.LENGTH, -1), u.Units(mass=1e-3)),
    "bend_stiffness": SheetEntry("Bending stiffness", "N·m²", "[N*m^2]", _RIGIDITY),
    "twist_stiffness": SheetEntry("Twisting stiffness", "N·m²", "[N*m^2]", _RIGIDITY),
    "stretch_stiffness": SheetEntry("Stretch stiffness", "N", "N", u.FORCE),
    "min_bend_radius": LENGTH_ENTRY._replace(title="Minimum bend radius"),
    "max_twist": SheetEntry(
        "Maximum twist", "°/m", "[deg/m]", u.ANGLE.times(u.LENGTH, -1), u.Units(rotation=DEGREE.size)
    ),
    "max_tension": SheetEntry("Maximum tension", "N", "N", u.FORCE),
}
LIMITS = ("min_bend_radius", "max_twist", "max_tension")
LIFE = {
    "bend_cycles": SheetEntry("Rated life in bending", "cycles", "", u.NUMBER),
    "flex_radius": LENGTH_ENTRY._replace(title="at a radius of"),
    "twist_cycles": SheetEntry("Rated life in twisting", "cycles", "", u.NUMBER),
    "flex_twist": SHEET["max_twist"]._replace(title="at a twist of"),
}


class SheetField(QLineEdit):
    """A field for an optional positive number, in its own unit or in one that is typed with it."""

    def __init__(self, kind: SheetEntry, value: float | None = None) -> None:
        super().__init__()
        self.kind, self._size = kind, kind.bare.factor(kind.dimension)
        self.setAccessibleName(kind.title)
        self.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.setMaxLength(60)
        self.setText(f"{value / self._size:.7g}" if value else "")

    def value(self) -> float | None:
        restyle(self, "wrong", False)
        if not (text := "".join(self.text().split())):
            return None
        try:
            value = real(text, self.kind.dimension, self.kind.bare)
            if not 0 < value < 1e15:
                raise LinkworkError("it must be above zero.")
        except LinkworkError as error:
            restyle(self, "wrong", True)
            raise LinkworkError(f"{self.kind.title}: {error}") from error
        return value

    def suggest(self, value: float) -> None:
        self.setPlaceholderText(f"about {figure(value / self._size)}")

    def written(self, value: float) -> str:
        return f"{value / self._size:.6g}{self.kind.suffix}"
