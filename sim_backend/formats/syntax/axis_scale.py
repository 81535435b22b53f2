"""An axis's position or speed as people type it and slide it, in degrees and millimetres."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from typing import Literal

from sim_backend.formats.syntax.units import Dimension, Units
from sim_backend.formats.syntax.values import real, shortened
from sim_backend.model.display_units import DEGREE, MILLIMETRE, Unit, shown_unit
from sim_backend.model.joints import Axis, Interval
from sim_backend.model.source import LinkworkError

What = Literal["pos", "vel"]

_SPAN_WITHOUT_LIMITS = {"rad": math.tau, "rad/s": 2 * math.tau, "m": 1.0, "m/s": 2.0}


@dataclass(frozen=True)
class AxisScale:
    """An axis's position or speed, as a slider covers it and as it is typed."""

    axis: Axis
    what: What

    @property
    def si_symbol(self) -> str:
        return ("rad" if self.axis.turns else "m") + ("/s" if self.what == "vel" else "")

    @property
    def unit(self) -> Unit:
        return shown_unit(self.si_symbol)

    @property
    def limits(self) -> Interval:
        return self.axis.range if self.what == "pos" else self.axis.vrange

    @property
    def wraps(self) -> bool:
        """Whether the slider shows only the present turn."""
        return self.what == "pos" and self.axis.turns and not self.axis.limited

    @property
    def ends(self) -> Interval:
        """The ends of the slider: the limits, or a convenient range where there are none."""
        low, high = self.limits
        span = _SPAN_WITHOUT_LIMITS[self.si_symbol]
        start = self.axis.pos if self.what == "pos" and not self.wraps else 0.0
        if math.isinf(low):
            low = min(start, high) - span / 2
        return low, high if math.isfinite(high) else max(start, low) + span / 2

    @property
    def tick(self) -> float:
        """The slider's step in SI: a power of ten of the shown unit, so that it lands on round numbers."""
        low, high = self.ends
        decade: float = 10.0 ** math.floor(math.log10(max((high - low) / self.unit.size, 1e-3) / 100))
        return decade * self.unit.size

    def whole_turns(self, value: float) -> float:
        """Return the part of a value that the slider leaves out."""
        if not self.wraps or abs(value) < math.pi + self.tick / 2:
            return 0.0
        return math.tau * round(value / math.tau)

    def parse(self, text: str) -> float:
        """Return typed text in SI. It may be written as the list shows numbers, and a bare one is in `unit`."""
        turns = self.axis.turns
        dimension = Dimension(length=int(not turns), angle=int(turns), time=-int(self.what == "vel"))
        expression = re.sub(r"(?<=[a-z°])\s*/\s*s\s*$", "/1s", text)  # Files put compound units in brackets.
        try:
            value = real(expression, dimension, Units(MILLIMETRE.size, DEGREE.size))
        except LinkworkError as error:
            raise LinkworkError(f'"{shortened(text)}": {error}') from error
        if turns and "pi" in text.lower() and value != real(expression, dimension):
            raise LinkworkError(f'"{shortened(text)}" could be radians or degrees. Add the unit, as in (pi/2)rad.')
        return value
