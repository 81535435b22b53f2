"""Keeping simulated time in step with the clock."""

from __future__ import annotations

import math
import time

_MOST_ARREARS = 0.1
"""Seconds by which a run may fall behind and still catch up. Past that, it just runs slower."""
_WINDOW = 0.5


class Pacer:
    def __init__(self) -> None:
        self.speed = 1.0
        self.achieved = 0.0
        """This is the recent real-time factor: simulated seconds for each real one."""
        self.gives_way_until = 0.0
        self.restart()

    def restart(self) -> None:
        self.due = self._since = time.monotonic()
        """The next step should start at this time of the monotonic clock."""
        self._simulated = self.achieved = 0.0

    def rest(self, began: float) -> None:
        """If a run that goes flat out is to give way, put the next step off for twice as long as it has worked."""
        if self.speed == math.inf and (now := time.monotonic()) < self.gives_way_until:
            self.due = now + 2 * (now - began)

    def stepped(self, timestep: float, *, paced: bool) -> None:
        now = time.monotonic()
        self.due = max(self.due + timestep / self.speed, now - _MOST_ARREARS) if paced else now
        self._simulated += timestep
        if (elapsed := max(now, self.due) - self._since) > (_WINDOW if self.achieved else _WINDOW / 5):
            self.achieved = self._simulated / elapsed
            self._since, self._simulated = self._since + elapsed, 0.0
