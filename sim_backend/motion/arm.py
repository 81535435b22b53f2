"""The joint positions that put a tool at a pose, or take it along a straight line."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import numpy as np
from msgspec.structs import replace

from sim_backend.kinematics.chain import Chain
from sim_backend.kinematics.ik_records import IkGoal, Solution
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.pose import FloatArray, Pose, axis_angle, conjugate, multiply, rotation_vector, vec3
from sim_backend.model.source import LinkworkError
from sim_backend.planning.cell import Cell, working_range

_OTHER_STARTS = 12
_SAMPLES_A_REACH, _TURN_A_SAMPLE, _FEWEST_SAMPLES = 400, 0.02, 16
"""A line is solved at this spacing: in parts of the arm's reach, and in radians of the tool's turning."""
_LEAP = 0.1
"""A joint that must turn further than this between two samples of a line is at a singularity."""


class Arm:
    """Solves for one tool, within the soft limits. An axis that stands outside them may stay there."""

    def __init__(self, cell: Cell, tool: str) -> None:
        from sim_backend.kinematics.ik import IkSolver  # It imports numba.

        self.chain = chain = Chain(cell.forest, tool)
        self._axes = [cell.model.axis[path] for path in chain.axes]
        self._ranges = [
            (min(low, cell.positions[path]), max(high, cell.positions[path]))
            for path, (low, high) in zip(chain.axes, map(working_range, self._axes), strict=True)
        ]
        self._solver = IkSolver(chain, self._ranges)
        self._units = np.array([1.0 if axis.turns else chain.length for axis in self._axes])
        self._freedoms = sum(not chain.passive.issuperset(chain.axes[a] for a, _ in it) for it in chain.trains)

    def solutions(self, cell: Cell, goal: IkGoal, seed: Mapping[str, float]) -> Iterator[dict[str, float]]:
        """Yield poses of the arm that reach a goal, the nearest to `seed` first. Raise if there is none.

        An axis that the seed leaves out is taken where it is. Other branches are only sought if the first will not do.
        """
        start = self._state(cell.positions | dict(seed))
        first = self._solve(cell, start, goal)
        if not first.reached:
            raise LinkworkError(f"{first.reason} The tool stops {_shortfall(first)} short.")
        near = np.abs(self._state(first.joints) - start).max(initial=0) < math.pi / 2
        if near:
            yield first.joints
        low, high = np.transpose(self._ranges).clip(start - math.pi * self._units, start + math.pi * self._units)
        free = np.array([not axis.ik_locked for axis in self._axes]) & (not self.chain.looped)
        starts = np.random.default_rng(0).uniform(low, high, (_OTHER_STARTS, len(start)))
        others = [self._solve(cell, np.where(free, it, start), goal) for it in starts]
        found = [it.joints for it in others + [first] * (not near) if it.reached]
        yield from sorted(found, key=lambda it: float(np.linalg.norm((self._state(it) - start) / self._units)))

    def line(self, cell: Cell, goal: IkGoal, arrival: Mapping[str, float] | None, *, strict: bool) -> FloatArray:
        """Return the states of `chain.axes` that take the tool evenly along a line, or raise the reason why none do.

        The arm should end at `arrival`, if that is given, and must if it is `strict` or has no joint to spare.
        """
        kept = replace(goal, rotation=goal.rotation or cell.pose(self.chain.end).rot)
        may_turn = not goal.rotation or (strict and self._freedoms < 6)
        goals, refusal = [kept, *[replace(goal, rotation=None)] * may_turn], None
        for guided in (True, False) if arrival else (False,):
            for each in goals:
                try:
                    states = self._follow(cell, each, self._state(arrival) if guided and arrival else None)
                except LinkworkError as error:
                    refusal = error
                    continue
                if arrival and not guided and (strict or self._freedoms <= (6 if goal.rotation else 3)):
                    self._require_same_branch(states[-1], self._state(arrival))
                return states
        assert refusal
        raise refusal

    def _require_same_branch(self, reached: FloatArray, wanted: FloatArray) -> None:
        apart = np.abs(reached - wanted) / self._units
        if apart.max() > 1e-3:
            raise LinkworkError(
                f"the line would need a change of branch: it arrives with {self.chain.axes[int(apart.argmax())]} "
                "far from where the target has it. Use a joint move, or teach the target again."
            )

    def _state(self, positions: Mapping[str, float]) -> FloatArray:
        return np.array([positions[path] for path in self.chain.axes])

    def _solve(self, cell: Cell, start: FloatArray, goal: IkGoal, leap: float = 0.0) -> Solution:
        roots = {body: cell.poses[body] for body in self.chain.roots}
        if not leap:
            return self._solver.solve(roots, start.tolist(), self._axes, goal)
        # A rest position would pull the arm away at the first sample.
        settings = [replace(axis, ik_stiffness=0.0) if axis.ik_stiffness else axis for axis in self._axes]
        return self._solver.solve(
            roots, start.tolist(), settings, goal, [(-leap * it, leap * it) for it in self._units]
        )

    def _follow(self, cell: Cell, goal: IkGoal, arrival: FloatArray | None) -> FloatArray:
        start: Pose = cell.pose(self.chain.end)
        turn = rotation_vector(multiply(goal.rotation or start.rot, conjugate(start.rot)))
        length, angle = math.dist(start.trn, goal.position), math.hypot(*turn)
        samples = min(length / self.chain.length, 10.0) * _SAMPLES_A_REACH
        count = math.ceil(max(samples, angle / _TURN_A_SAMPLE, _FEWEST_SAMPLES))
        states = [self._state(cell.positions)]
        for index, point in enumerate(np.linspace(start.trn, goal.position, count + 1)[1:], 1):
            rotation = multiply(axis_angle(turn, angle * index / count), start.rot) if angle > 1e-9 else goal.rotation
            here, before = IkGoal(vec3(point), rotation), states[-1]
            # Setting out a little towards the arrival uses up the arm's spare freedom evenly along the line.
            seed = before if arrival is None else before + (arrival - before) / (count + 1 - index)
            solution = self._solve(cell, seed, here, _LEAP)
            states.append(self._state(solution.joints))
            if not solution.reached or (np.abs(states[-1] - before) / self._units).max() > 1.001 * _LEAP:
                raise LinkworkError(self._obstacle(cell, before, states[-1], here, length * index / count))
        return np.array(states)

    def _obstacle(self, cell: Cell, before: FloatArray, after: FloatArray, goal: IkGoal, distance: float) -> str:
        place = f"{MILLIMETRE.text(distance, 0)} along the line"
        for path, value, limits in zip(self.chain.axes, after, self._ranges, strict=True):
            if min(abs(value - limit) for limit in limits) < 1e-7:
                return f"{path} reaches its limit {place}."
        if not (solution := self._solve(cell, before, goal)).reached:
            turning = solution.position_error < 1e-4
            return f"the tool {'cannot be turned as it must' if turning else 'goes out of reach'} {place}."
        fastest = self.chain.axes[int((np.abs(after - before) / self._units).argmax())]
        return f"the arm meets a singularity {place}, where {fastest} would have to leap. Use a joint move there."


def _shortfall(solution: Solution) -> str:
    if solution.position_error > 1e-4:
        return MILLIMETRE.text(solution.position_error)
    return f"{DEGREE.from_si(solution.rotation_error):.2g}°"
