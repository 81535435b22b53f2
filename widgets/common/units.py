"""Numbers on screen, where angles are in degrees and a joint's travel is in millimetres."""

from __future__ import annotations

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Unit:
    symbol: str
    size: float = 1.0
    """In SI."""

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


_SHOWN = {
    "rad": Unit("°", math.pi / 180),
    "rad/s": Unit("°/s", math.pi / 180),
    "m": Unit("mm", 1e-3),
    "m/s": Unit("mm/s", 1e-3),
}


def shown_unit(si_symbol: str) -> Unit:
    return _SHOWN.get(si_symbol) or Unit(si_symbol)
