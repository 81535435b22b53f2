"""The usual figures of a step response. No Qt."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from sim_backend.model.display_units import Unit

BAND = 0.02
"""A response has settled once it stays this near its target, as a share of the step."""


class StepResponse(NamedTuple):
    """The rise time, overshoot, settling time and final error of a step response."""

    rise: float | None
    """The rise time is the seconds from 10% of the step to 90%, or None if it never got that far."""
    overshoot: float
    """The overshoot is a fraction of the step."""
    settling: float | None
    """The settling time is in seconds, or None if the response never settled."""
    error: float
    """The error is the last value minus the target."""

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
