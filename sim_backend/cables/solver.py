"""Some cables and the world's bodies, gathered into the arrays of the kernel that steps them."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence

import numpy as np

from sim_backend.cables import records as r
from sim_backend.cables.mobility import Mobility, body_table
from sim_backend.cables.obstacles import NO_BOX, Obstacles
from sim_backend.cables.strand import Strand
from sim_backend.model.pose import FloatArray
from sim_backend.model.state import Push
from sim_backend.physics import World

_LEAP = 0.02
"""A body that is placed further off than this has been put there, rather than moved there in a step."""
_STRIDE, _MOST_STRIDES = 0.005, 200
_MOST_PARTS, _EASY = 16, 1
"""A step is split into no more parts than this. After a part with so few unruly iterations, the parts grow again."""
_MOST_ENTRIES = 50_000_000
_MOST_TIES = 500_000


@functools.cache
def _kernel() -> Callable[..., int]:
    from sim_backend.cables.stepping import step

    return step


class StepError(Exception):
    """The step could not be taken, and nothing has moved."""


class Solver:
    def __init__(self, world: World, strands: Sequence[Strand], obstacles: Obstacles, grips: int = 0) -> None:
        self._world, model = world, world.model
        self.points = np.concatenate([strand.points for strand in strands])
        self.fixings = np.concatenate([*(strand.fixings for strand in strands), np.zeros(grips, r.FIXING)])
        self.grips = self.fixings[len(self.fixings) - grips :]
        self.bodies = body_table(world)
        self.bodies["reach"] = obstacles.reach
        self.poses = np.zeros((len(self.bodies), 7))
        self.poses[:-1], self.poses[-1, 3] = world.poses(), 1.0
        self.put_bodies(self.poses)
        apart = np.zeros((len(strands), len(self.bodies) + len(strands)), dtype=bool)
        column = model.body_index | {it.cable.path: len(self.bodies) + index for index, it in enumerate(strands)}
        first = fixed = 0
        for index, strand in enumerate(strands):
            strand.points = self.points[first : first + len(strand.points)]
            strand.fixings, strand.first_fixing = self.fixings[fixed : fixed + len(strand.fixings)], fixed
            self._take_in(strand, index, first)
            apart[index, [column[path] for path in strand.cable.apart if path in column]] = True
            apart[index, column[strand.cable.path]] = not strand.cable.self_collision
            first, fixed = first + len(strand.points), fixed + len(strand.fixings)
        apart[:, len(self.bodies) :] |= apart[:, len(self.bodies) :].T

        controls = np.zeros(1, r.CONTROL)
        self.control = controls[0]
        self.control["whole_step"], self.control["gravity"], self.control["up"] = (
            world.timestep,
            model.gravity,
            model.up_vector,
        )
        fluids = [(it.density, it.velocity, it.level) for it in sorted(model.fluids, key=lambda it: it.level)]
        self._lasting = {
            "control": controls,
            "points": self.points,
            "fixings": self.fixings,
            "fluids": np.array(fluids, r.FLUID),
            "bodies": self.bodies,
            "poses": self.poses,
            "shapes": obstacles.shapes,
            "triangles": obstacles.triangles,
            "triangle_boxes": obstacles.boxes,
            "apart": apart,
            "boxes": np.tile(NO_BOX, (2 << (first - 1).bit_length(), 1)),
            "probes": np.zeros((12, 8)),
        }
        self.passing_tension, self.passing_load = np.zeros(len(self.points)), np.zeros(len(self.fixings))
        """The most in any part of the last step, if that was split. A jerk may be over by the step's end."""
        self._passed = False
        self.timestep = world.timestep
        """That of the world, or of a part of its step while that is divided."""
        self._pasts = np.zeros(0, r.PAST)
        self._ties, self._entries = (2 + len(fluids)) * first + 8 * len(self.fixings) + 64, 64 * first
        self._writes, self._start, self._goal = world.writes, self.poses.copy(), self.poses.copy()
        self.control["last"] = 1
        self._split(1)
        self.mobility = Mobility(world, self.bodies)
        self._connect()

    def _take_in(self, strand: Strand, index: int, first: int) -> None:
        model, points = self._world.model, strand.points
        for name in ("segment", "point"):
            strand.fixings[name] += first - strand.first
        strand.first = first
        strand.fixings["body"] = [len(model.bodies), *(model.body_index[anchor.body] for anchor in strand.anchors)]
        strand.fixings["rot"][0] = (1.0, 0.0, 0.0, 0.0)
        points["cable"], points["past"], points["clear_a"], points["clear_b"] = index, -1, -1, -1
        for body, (start, end) in zip(strand.fixings["body"][1:], strand.clearances, strict=True):
            near = (points["place"] < end) & (points["place"] + points["length"] > start) & (points["clear_a"] != body)
            points["clear_b"][near] = points["clear_a"][near]
            points["clear_a"][near] = body

    def _connect(self) -> None:
        """Take note of how bodies are jointed, and of which of them move."""
        self.control["coupled"] = (self.bodies["freedom"][self.fixings["body"]] >= 0).any()
        self._survey()
        self._allocate()

    def _survey(self) -> None:
        motions = self._world.state.bodies.values()
        self._moving = len(self.mobility.freedoms) > 0 or any(any(it.vel) or any(it.angvel) for it in motions)

    def _allocate(self) -> None:
        unknowns = 4 * len(self.points) + len(self.mobility.freedoms)
        self._pasts = np.concatenate([self._pasts, np.zeros(self._ties - len(self._pasts), r.PAST)])
        leaves = int(self._lasting["shapes"]["leaves"].max(initial=0))
        self.arrays = r.Arrays(
            **self._lasting,
            freedoms=self.mobility.freedoms,
            gears=self.mobility.gears,
            ties=np.zeros(self._ties, r.TIE),
            terms=np.zeros(14 * self._ties, r.TERM),
            pasts=self._pasts,
            vectors=np.zeros((4, unknowns)),
            indices=np.zeros((3, unknowns), dtype=np.int64),
            matrix=np.zeros(self._entries),
            scratch=np.zeros(2 * len(self.points) + 4 * self._ties + leaves, dtype=np.int64),
        )

    @property
    def contacts(self) -> r.Table:
        """The contacts that the last step considered. Those that bore load have a positive first `force`."""
        first = self.control["first_contact"]
        return self.arrays.ties[first : first + self.control["contacts"]]

    def put_bodies(self, poses: FloatArray, which: r.Table | slice = slice(None)) -> None:
        """Let bodies be at these poses, without having moved there."""
        self.poses[which] = poses[which]
        self.bodies["trn"][which], self.bodies["rot"][which] = poses[which, :3], poses[which, 3:]

    def step(self, seconds: float, part: int) -> None:
        """Catch up with the step, or that `part` of one, that the world has just taken, and leave it its next loads."""
        world = self._world
        if seconds != self.timestep:
            self.control["whole_step"] = self.timestep = seconds
            self._split(self._parts)
        if part:
            self._note_passing()
            slip, force = self.points["slip"].copy(), self.points["contact_force"].copy()
        elif self._passed:
            self.passing_tension[:], self.passing_load[:], self._passed = 0.0, 0.0, False
        if world.forest is not self.mobility.forest:  # A joint has broken, or was switched.
            earlier, self.mobility = self.mobility, Mobility(world, self.bodies)
            self.mobility.carry_on(earlier)
            self._connect()
        if self._moving:
            self._goal[:-1] = world.poses()
            self.mobility.update(seconds)
        self._advance(self._goal if self._moving else None)
        if part:
            self.points["slip"] += slip
            self.points["contact_force"] = (part * force + self.points["contact_force"]) / (part + 1)
        if self._moving:
            loads = self.bodies["load"]
            rows = np.flatnonzero(loads.any(axis=1) & (self.bodies["freedom"] >= 0))
            found = zip(rows.tolist(), loads[rows].tolist(), strict=True)
            world.loads = {world.model.bodies[row].path: Push(tuple(it[:3]), tuple(it[3:])) for row, it in found}

    def _advance(self, goal: FloatArray | None) -> None:
        """Take a step in which the bodies go to `goal`, in parts if it is violent, as when a cable buckles."""
        if self._parts == 1:
            if goal is not None:
                self._start[:], self.poses[:] = self.poses, goal
            if self._solve():
                return
            self._split(2)
            if goal is not None:
                self.poses[:] = self._start
        start, done = self.poses.copy(), 0.0
        slip, force = np.zeros((2, len(self.points)))
        while done < 1:
            reached = done + 1 / self._parts
            self.control["last"] = reached == 1
            if goal is not None:
                self.poses[:] = _between(start, goal, reached)
            if not self._solve():
                self._split(2 * self._parts)
                continue
            slip += self.points["slip"]
            force += self.points["contact_force"] / self._parts
            self._note_passing()
            done = reached
            if self._parts > 1 and self.control["unruly"] <= _EASY and done * self._parts % 2 == 0:
                self._split(self._parts // 2)
        self.points["slip"], self.points["contact_force"] = slip, force

    def _note_passing(self) -> None:
        np.maximum(self.passing_tension, self.points["tension"], out=self.passing_tension)
        np.maximum(self.passing_load, np.linalg.norm(self.fixings["force"], axis=1), out=self.passing_load)
        self._passed = True

    def _split(self, parts: int) -> None:
        self._parts, control = parts, self.control
        control["timestep"], control["splittable"], control["calm"] = (
            control["whole_step"] / parts,
            parts < _MOST_PARTS,
            0,
        )

    def _solve(self) -> bool:
        """Return False, having moved nothing, if the step should be split."""
        while (outcome := _kernel()(*self.arrays)) != r.DONE:
            if outcome == r.SNATCHED:
                continue
            if outcome in (r.NEEDS_SPLITTING, r.DIVERGED):
                if self._parts < _MOST_PARTS:
                    return False
                raise StepError("is no longer finite")
            if outcome == r.NEEDS_TIES:
                self._ties *= 2
            else:
                self._entries *= 2
            if self._ties > _MOST_TIES or self._entries > _MOST_ENTRIES:
                raise StepError("has more contacts than can be solved")
            self._allocate()
        return True

    def catch_up(self, least: float = _LEAP) -> None:
        """Follow bodies that were placed by hand more than `least` away. A shorter move counts as the next step's."""
        if self._writes == self._world.writes and (least or np.array_equal(self.poses[:-1], self._world.poses())):
            return
        self._writes = self._world.writes
        self._survey()
        self.follow(least)

    def follow(self, least: float) -> None:
        """Draw the cables, slowly, after the trees that they are fixed to. Other bodies just appear where they are."""
        start, goal = self.poses.copy(), self.poses.copy()
        goal[:-1] = self._world.poses()
        goal[:, 3:] *= np.where((goal[:, 3:] * start[:, 3:]).sum(axis=1, keepdims=True) < 0, -1.0, 1.0)
        change, roots = goal - start, self.bodies["root"]
        arms = np.maximum(self.bodies["reach"], 0.1)
        distances = np.linalg.norm(change[:, :3], axis=1) + 2 * arms * np.linalg.norm(change[:, 3:], axis=1)
        holders = self.fixings["body"][self.fixings["on"] > 0]
        leading = np.isin(roots, roots[holders[distances[holders] > max(least, 1e-9)]])
        self.put_bodies(goal, ~leading & (distances > least))
        self.points["sunk"] |= (distances > max(least, 1e-9)).any()
        if leading.any():
            strides = min(math.ceil(distances[leading].max() / _STRIDE), _MOST_STRIDES)
            self.control["posing"], self.points["vel"], self.mobility.freedoms["give"] = 1, 0.0, 0.0
            for stride in range(1, strides + 4):  # The last few let the tension of the move die away.
                self._advance(np.where(leading[:, None], _between(start, goal, stride / strides), self.poses))
                self.points["vel"] = 0.0
            self.control["posing"] = self.control["calm"] = 0
        if not self._moving:
            self.poses[:] = goal


def _between(start: FloatArray, goal: FloatArray, share: float) -> FloatArray:
    if share >= 1:
        return goal
    poses = (1 - share) * start
    poses[:, :3] += share * goal[:, :3]
    poses[:, 3:] += share * goal[:, 3:] * np.copysign(1.0, (goal[:, 3:] * start[:, 3:]).sum(axis=1, keepdims=True))
    poses[:, 3:] /= np.linalg.norm(poses[:, 3:], axis=1, keepdims=True)
    return poses
