"""Planning a short, free path between two states. The same problem always gives the same path."""

from __future__ import annotations

import itertools
import time
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from sim_backend.kinematics.gears import leaders
from sim_backend.kinematics.loops import loop_groups
from sim_backend.model.pose import FloatArray
from sim_backend.planning import records as r
from sim_backend.planning.cell import Cell, working_range
from sim_backend.planning.space import JointSpace

TIME_LIMIT = 5.0
"""The search gives up after this many seconds of processor time."""
CLEARANCE = 0.005
"""Links keep this far from one another. It is also what a wider clearance falls back to where there is no room."""
_OVERLAP = 5e-4
"""At an end of a path, shapes that overlap by less than this many metres only touch."""
_ROUNDS, _CALLS_AT_A_WIDER_CLEARANCE = 250, 40
_SHORTCUTS = 20
_POLISHING = ((r.TIGHTEN, 3), (r.SHORTEN, 60), (r.TIGHTEN, 3))
_CORNER_STATES = 12


class Plan(Struct, frozen=True):
    """The outcome of planning."""

    found: bool
    reason: str = ""
    """This says why no path was found."""
    path: list[dict[str, float]] = []
    """These are the positions of the axes by path, from the start to the goal. Straight moves between them are free."""


class NoPathError(Exception):
    """There is no path, or none was found in time. The text is a sentence that says why."""


def plan(cell: Cell, goal: Mapping[str, float], clearance: float = CLEARANCE, seconds: float = TIME_LIMIT) -> Plan:
    """Plan for the axes that `goal` names, from where they are. One that is geared to another follows it."""
    gears = cell.model.gears
    free = {path: goal[path] for path in leaders(gears, sorted(goal, key={gear.down for gear in gears}.__contains__))}
    try:
        path = Planner(cell, free).find(clearance, seconds)
    except NoPathError as error:
        return Plan(False, str(error))
    states = [dict(zip(free, state, strict=True)) for state in path.tolist()]
    if len(free) < len(goal):
        states = [cell.moved(state).positions for state in states]
    return Plan(True, "", [{axis: state[axis] for axis in goal} for state in states])


def obstruction(space: JointSpace, distances: FloatArray) -> str:
    """Return a phrase that names the deepest overlap among a state's distances, or nothing if there is none."""
    if not distances.size or distances.min() > -_OVERLAP:
        return ""
    return "{} collides with {}".format(*space.bodies_of(int(distances.argmin())))


class Planner:
    """One problem of planning. A path is an array of shape (waypoints, axes), with the axes in the goal's order."""

    def __init__(self, cell: Cell, goal: Mapping[str, float]) -> None:
        looped = {path for group in loop_groups(cell.forest) for path in group.axes}
        for path, position in goal.items():
            low, high = working_range(cell.model.axis[path])
            if path in looped:
                raise NoPathError(f"{path} is part of a closed loop, and paths are planned only for open chains.")
            if not low - 1e-6 <= position <= high + 1e-6 and abs(position - cell.positions[path]) > 1e-9:
                raise NoPathError(
                    f"The goal puts {path} at {position:.5g}, outside its limits of {low:.5g} to {high:.5g}."
                )
        self._goal = np.array(list(goal.values()), dtype=float)
        self._space = JointSpace(cell, list(goal), [self._goal])

    def find(self, clearance: float, seconds: float = TIME_LIMIT) -> FloatArray:
        """Return a path, or raise `NoPathError`."""
        space, ends = self._space, np.array([self._space.start, self._goal])
        distances = [space.distances(state, max(clearance, CLEARANCE)) for state in ends]
        for name, measured in zip(("start", "goal"), distances, strict=True):
            if phrase := obstruction(space, measured):
                raise NoPathError(f"At the {name}, {phrase}.")
        space.work[[r.START, r.GOAL]] = ends
        deadline = time.thread_time() + seconds
        for margin in dict.fromkeys((clearance, min(clearance, CLEARANCE))):
            self._set_margins(margin, *distances)
            if self._is_free(ends):
                return ends
            if self._search(deadline, _CALLS_AT_A_WIDER_CLEARANCE if margin > CLEARANCE else None):
                return self._improved((r.SHORTEN, _SHORTCUTS))
        raise NoPathError(f"No free path was found within {seconds:g} s. The goal may be walled in.")

    def polished(self, path: FloatArray) -> FloatArray:
        """Return the path that was found, made as short and as smooth as is worth it for a robot that is to run it."""
        return self._rounded(self._improved(*_POLISHING)) if len(path) > 2 else path

    def _improved(self, *passes: tuple[int, int]) -> FloatArray:
        space = self._space
        for command, rounds in passes:
            space.control["rounds"] = rounds
            space.run(command)
        return space.tables["path"].reshape(-1, len(space.axes))[: space.control["waypoints"]].copy()

    def _rounded(self, path: FloatArray) -> FloatArray:
        """Return a path with each corner replaced by the widest parabola that is free.

        A parabola may use up half of the clearance, since the corners lie close to the obstacles.
        """
        self._space.control["strictness"] = 0.5
        share = np.linspace(0, 1, 4 * _CORNER_STATES + 1)[:, None]
        pieces = [path[:1]]
        for index in range(1, len(path) - 1):
            corner = path[index]
            before = (path[index - 1] - corner) * (1.0 if index == 1 else 0.5)
            after = (path[index + 1] - corner) * (1.0 if index == len(path) - 2 else 0.5)
            curves = (corner + 0.7**shrink * ((1 - share) ** 2 * before + share**2 * after) for shrink in range(12))
            pieces.append(next((curve for curve in curves if self._is_free(curve)), corner[None]))
        return np.concatenate([*pieces, path[-1:]])

    def _set_margins(self, clearance: float, at_start: FloatArray, at_goal: FloatArray) -> None:
        """A pair that is nearer than the clearance at an end is only asked to come little nearer than that."""
        space, pairs = self._space, self._space.tables["pairs"]
        wanted = np.where(space.with_itself, min(clearance, CLEARANCE), clearance)
        pairs["at_start"], pairs["at_goal"] = (np.minimum(0.9 * it, it - r.TOUCH / 2) for it in (at_start, at_goal))
        nearest = np.minimum(pairs["at_start"], pairs["at_goal"])
        pairs["rising"] = space.of_load & (nearest < wanted)
        pairs["margin"] = np.where(pairs["rising"], wanted, np.minimum(wanted, nearest))

    def _is_free(self, path: FloatArray) -> bool:
        for edge in itertools.pairwise(path):
            self._space.work[r.FROM : r.TO + 1] = edge
            if not self._space.run(r.CHECK_EDGE):
                return False
        return True

    def _search(self, deadline: float, most_calls: int | None) -> bool:
        """The clock only ends a search, and never steers one, so the path does not depend on the machine's speed."""
        space, count = self._space, len(self._space.axes)
        space.tables["states"] = np.empty(2 * r.TREE_ROWS * count)
        space.tables["branches"] = np.empty(2 * r.TREE_ROWS, r.BRANCH)
        space.tables.allocate("path", r.PATH_ROWS * count)
        for name, value in (("random", 1), ("rounds", _ROUNDS), ("from_start", 0), ("from_goal", 0)):
            space.control[name] = value
        for _ in itertools.islice(itertools.count(), most_calls):
            if time.thread_time() > deadline:
                break
            if space.run(r.SEARCH):
                return True
        return False
