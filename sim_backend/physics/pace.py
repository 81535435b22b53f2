"""Dividing the step while a linkage or a swinging chain turns too fast for it."""

from __future__ import annotations

_MOST_TURN = 0.1
"""In radians a substep. A crank that turns so far opens its loop by 0.6% of its radius."""
_MOST_SUBSTEPS = 16
_HOLD_SECONDS = 3.0
"""Each change of step costs a little energy, so a short step is kept for this long after it was last needed."""


class Pace:
    def __init__(self, timestep: float) -> None:
        self.substeps = 1
        self._timestep = timestep
        self._needed_at = 0.0

    def review(self, fastest: float, time: float) -> bool:
        """Take the greatest speed of a joint that matters, in rad/s. Return whether `substeps` has changed."""
        wanted, before = 1, self.substeps
        while fastest * self._timestep > _MOST_TURN * wanted and wanted < _MOST_SUBSTEPS:
            wanted *= 2
        if wanted >= before:
            self.substeps, self._needed_at = wanted, time
        elif time - self._needed_at > _HOLD_SECONDS:
            self.substeps, self._needed_at = before // 2, time
        return self.substeps != before
