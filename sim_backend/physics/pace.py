"""Dividing the step while a linkage or a swinging chain turns too fast for it, or a small body is about to hit."""

from __future__ import annotations

_MOST_TURN = 0.1
"""In radians a substep. A crank that turns so far opens its loop by 0.6% of its radius."""
_MOST_SUBSTEPS = 16
_MOST_FOR_IMPACT = 64
"""It can be higher, since an impact is over in a few steps."""
_HOLD_SECONDS = 3.0
"""Each change of step costs a little energy, so a short step is kept for this long after it was last needed."""


class Pace:
    def __init__(self, timestep: float) -> None:
        self.substeps = 1
        self._timestep = timestep
        self._for_turning, self._needed_at = 1, 0.0

    def review(self, fastest: float, time: float, for_impact: float) -> bool:
        """Return whether `substeps` has changed.

        `fastest` is the greatest speed of a joint that matters, in rad/s, and `for_impact` the number of substeps
        that a coming impact needs.
        """
        wanted, before = _doubled_to(fastest * self._timestep / _MOST_TURN, _MOST_SUBSTEPS), self.substeps
        if wanted >= self._for_turning:
            self._for_turning, self._needed_at = wanted, time
        elif time - self._needed_at > _HOLD_SECONDS:
            self._for_turning, self._needed_at = self._for_turning // 2, time
        self.substeps = max(self._for_turning, _doubled_to(for_impact, _MOST_FOR_IMPACT))
        return self.substeps != before


def _doubled_to(needed: float, most: int) -> int:
    count = 1
    while count < needed and count < most:
        count *= 2
    return count
