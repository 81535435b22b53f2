"""The usual figures of a step response. No Qt."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from widgets.common.units import Unit

BAND = 0.02
"""A response has settled once it stays this near its target, as a share of the step."""


class StepResponse(NamedTuple):
    rise: float | None
    """Seconds from 10% of the step to 90%, if it got that far."""
    overshoot: float
    """Past the target, as a share of the step."""
    settling: float | None
    """When it settled, if it did."""
    error: float
    """The last value less the target."""

    @classmethod
    def of(cls, times: np.ndarray, values: np.ndarray, start: float, target: float) -> StepResponse:
        """The step from `start` to `target` is made at the first of `times`."""
        share = (values - start) / (target - start)
        rise = float(times[(share >= 0.9).argmax()] - times[(share >= 0.1).argmax()]) if share.max() >= 0.9 else None
        outside = np.flatnonzero(np.abs(share - 1) > BAND)
        inside = outside[-1] + 1 if len(outside) else 0
        # A swing that is only passing through the band as the run ends has not settled.
        settling = float(times[inside] - times[0]) if inside < 0.9 * len(times) else None
        return cls(rise, max(float(share.max()) - 1, 0.0), settling, float(values[-1] - target))

    def text(self, unit: Unit) -> str:
        rise = "Falls short" if self.rise is None else f"Rise {self.rise:.3f} s"
        settling = "not settled" if self.settling is None else f"settled at {self.settling:.2f} s"
        return f"{rise}, overshoot {self.overshoot:.0%}, {settling}, ends {unit.text(abs(self.error), 2)} off"
