"""Continuation: moving the driven axes of loops in small increments, so that each stays on its assembly branch."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

from sim_backend.kinematics.loops import LoopGroup
from sim_backend.model.pose import Pose
from sim_backend.model.scene import Model

_INCREMENT = 0.15
"""An axis moves this many radians before the loops are closed again. A metre counts as ten radians."""
_MAX_INCREMENTS = 400
_MAX_TURNS = 8
"""A geared linkage may need several turns to repeat itself. Longer periods are not searched for."""

Positions = dict[str, float]


def follow_loops(
    model: Model,
    groups: Sequence[LoopGroup],
    poses: Mapping[str, Pose],
    start: Positions,
    change: Mapping[str, float],
    share: float,
) -> Positions:
    """Return all positions after the driven axes have made `share` of their `change`, or as much as the loops allow.

    A linkage repeats itself as its crank turns, so one period is followed and the others are only counted.
    """
    path = _Path(model, groups, poses, start, change)
    turn = path.share_of_a_turn
    for turns in range(1, _MAX_TURNS + 1):
        if (period := turns * turn) >= share:
            break
        if not path.advance_to(period):
            return path.positions
        if (gains := path.gains_of_a_period()) is not None:
            path.skip_periods(share, gains)
            break
    path.advance_to(share)
    return path.positions


class _Path:
    """The closed configurations that have been found so far, by the share of the change that they have made."""

    def __init__(
        self,
        model: Model,
        groups: Sequence[LoopGroup],
        poses: Mapping[str, Pose],
        start: Positions,
        change: Mapping[str, float],
    ) -> None:
        self._model, self._groups, self._poses, self._start, self._change = model, groups, poses, start, change
        self._loop_axes = {axis for group in groups for axis in group.loop_axes}
        driving = [(model.axis[axis].turns, abs(delta)) for axis, delta in change.items() if axis in self._loop_axes]
        self._travel = max((delta * (1 if turns else 10) for turns, delta in driving), default=0.0)
        angle = max((delta for turns, delta in driving if turns), default=0.0)
        self.share_of_a_turn = math.tau / angle if angle else math.inf
        self._done, self.positions = 0.0, start
        self._visited = {0.0: start}

    def advance_to(self, goal: float) -> bool:
        """Advance to that fraction of the change, and return whether the loops allowed it."""
        left = goal - self._done
        increment = left / min(_MAX_INCREMENTS, math.ceil(left * self._travel / _INCREMENT) or 1)
        finest = increment / 64
        while self._done < goal and increment >= finest:
            reach = goal if goal - self._done < increment * (1 + 1e-6) else self._done + increment
            guess = self.positions | {axis: self._start[axis] + reach * delta for axis, delta in self._change.items()}
            closures = [group.close(self._poses, guess, self._change, restart=False) for group in self._groups]
            if reach > self._done and all(closure.closed for closure in closures):
                found = {axis: value for closure in closures for axis, value in closure.positions.items()}
                self._done, self.positions = reach, guess | found
                self._visited[reach] = self.positions
            else:
                increment /= 2
        return self._done >= goal

    def gains_of_a_period(self) -> Positions | None:
        """Return what each axis gains in a period, if the linkage is now as it started, and otherwise None."""
        geared = {axis for gear in self._model.gears for axis in (gear.up, gear.down)}
        gains = {}
        for axis, position in self.positions.items():
            spec, gain = self._model.axis[axis], position - self._start[axis]
            if axis in self._loop_axes:
                whole = math.tau * round(gain / math.tau) if spec.turns else 0.0
                if (axis in self._change or axis in geared) and abs(gain - whole) > 1e-6:
                    return None
                gain = whole
            if abs(gain) > 1e-6:
                if spec.limited and axis not in self._change:
                    return None
                gains[axis] = gain
        return gains

    def skip_periods(self, goal: float, gains: Positions) -> None:
        """Go to the last configuration before `goal` that repeats one of the period just followed."""
        periods, rest = divmod(goal, self._done)
        phase = max(share for share in self._visited if share < rest or not share)
        # One increment is always left to take, so that the driven axes end exactly where they were sent.
        self._done = min(periods * self._done + phase, math.nextafter(goal, 0))
        self.positions = {axis: value + periods * gains.get(axis, 0.0) for axis, value in self._visited[phase].items()}
