"""The one table of display units. Users see angles in degrees and lengths in millimetres."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, TypeVar

from numpy.typing import NDArray

Number = TypeVar("Number", float, NDArray[Any])


@dataclass(frozen=True)
class Unit:
    """A display unit: its symbol and its size in SI."""

    symbol: str
    size: float = 1.0
    """One of this unit is this much in SI."""

    def from_si(self, value: Number) -> Number:
        converted: Number = value / self.size
        return converted

    def to_si(self, value: float) -> float:
        return value * self.size

    def text(self, value: float, decimals: int = 1) -> str:
        """Return an SI value in this unit, with the symbol."""
        shown = value / self.size
        number = f"{shown:z.{decimals}f}" if abs(shown) < 1e7 else f"{shown:.2e}"
        return self._with_symbol(number)

    def brief(self, value: float) -> str:
        """Like `text`, without trailing zeros, for a value that stands still."""
        return self._with_symbol(
            f"{value / self.size:z.4g}" if abs(value / self.size) < 1e3 else f"{value / self.size:.6g}"
        )

    def _with_symbol(self, number: str) -> str:
        space = "" if self.symbol.startswith("°") or not self.symbol else " "
        return number.replace("inf", "∞").replace("-", "−") + space + self.symbol


DEGREE = Unit("°", math.pi / 180)
MILLIMETRE = Unit("mm", 1e-3)
DEGREE_PER_METRE = Unit("°/m", DEGREE.size)
MILLISECOND = Unit("ms", 1e-3)
_SHOWN = {
    "rad": DEGREE,
    "rad/s": Unit("°/s", DEGREE.size),
    "m": MILLIMETRE,
    "m/s": Unit("mm/s", MILLIMETRE.size),
}


def shown_unit(si_symbol: str) -> Unit:
    return _SHOWN.get(si_symbol) or Unit(si_symbol)
