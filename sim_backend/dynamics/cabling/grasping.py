"""A gripper's hold on a cable: when it begins, how it turns the cable flat, how it slips, and when it ends."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from sim_backend.dynamics.cable_records import GRIP
from sim_backend.dynamics.cabling.cable_state import CableState
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.kinematics.forest import Forest
from sim_backend.model.cables import GripFrame, Gripper
from sim_backend.model.pose import (
    UNIT_VECTORS,
    Pose,
    Vec3,
    axis_angle,
    cross,
    dot,
    multiply,
    rotate,
    subtract,
    unit_quat,
    vec3,
)
from sim_backend.native.layout import Row

_FLATTENING = 2.0
"""The speed, in radians a second, at which a cable is turned into the plane of the jaws."""
_CLOSING = 1e-3
"""The speed, in metres a second, past which jaws count as closing."""
_OPENED = 0.3
"""How far jaws part before they let go, in half thicknesses of the cable."""
_BOUNCE = 0.02
"""Jaws that part for no longer than this, in seconds, have only bounced."""
_, _Y, _Z = UNIT_VECTORS


class GripState(Struct):
    """Where and how a gripper holds a cable."""

    cable: str
    at: float
    pose: Pose
    """The cable's pose at that place, in the gripper's frame."""
    marks: tuple[Vec3, Vec3]
    """The point at which it took hold, in each jaw's frame. They move apart as the jaws do."""
    side: float
    """1 if jaw a is towards the frame's +y, and otherwise -1."""
    tightest: float = 0.0
    open_for: float = 0.0
    slipping: bool = False


class Grasp:
    """Works one gripper's fixing in the solver's tables."""

    def __init__(
        self, gripper: Gripper, forest: Forest, tables: SolverTables, fixing: Row, cables: Sequence[CableState]
    ) -> None:
        model = forest.model
        self.gripper = gripper
        self.hold: GripState | None = None
        self._tables, self._fixing, self._timestep = tables, fixing, float(tables.control["step"])
        self._cables = {it.cable.path: it for it in cables}
        self._frame = model.connector[gripper.frame]
        self._palm = model.body_index[self._frame.body]
        self._jaws = model.body_index[gripper.jaw_a], model.body_index[gripper.jaw_b]
        # A jaw takes in what it carries, such as its pad, short of the other jaw.
        self._parts: tuple[list[int], list[int]] = [], []
        for index, body in enumerate(model.bodies):
            line = [body.path, *(branch.parent for branch in forest.to_root(body.path))]
            if jaw := next((path for path in line if path in (gripper.jaw_a, gripper.jaw_b)), None):
                self._parts[jaw == gripper.jaw_b].append(index)
        self._pressed = tables["bodies"]["pressed"]
        fixing["kind"], fixing["body"], fixing["slip_force"] = GRIP, self._palm, gripper.slip_force
        fixing["stiffness"], fixing["angular_stiffness"] = gripper.stiffness, gripper.angular_stiffness

    def step(self) -> None:
        """Decide, from the step just taken, what holds in the next."""
        pressed = all(any(self._pressed[body] for body in part) for part in self._parts)
        if self.hold:
            self.resume(self._kept(self.hold, pressed))
        elif pressed:
            self.resume(self._taken())

    def resume(self, hold: GripState | None) -> None:
        fixing, holding = self._fixing, self._tables["bodies"]["holding"]
        if hold is not self.hold:
            self.hold, fixing["on"], fixing["slid"] = hold, bool(hold), 0.0
            # The grip stands for the jaws' friction, so that the cable slips at `slip_force` and no other.
            holding[[*self._parts[0], *self._parts[1]]] = list(self._cables).index(hold.cable) if hold else -1
        if hold:
            pose = self._frame.pose @ hold.pose
            fixing["trn"], fixing["rot"] = pose.trn, pose.rot
            self._cables[hold.cable].place(fixing, hold.at)

    def _pose(self, body: int) -> Pose:
        row = self._tables.motions[body].tolist()
        return Pose(vec3(row[:3]), unit_quat(row[3:7]))

    def _taken(self) -> GripState | None:
        """Return a hold on a cable that the jaws press from both sides at one place, if they are closing or closed."""
        tables, frame = self._tables, self._pose(self._palm) @ self._frame.pose
        contacts = tables["touches"][tables.borne_touches()]
        y = rotate(frame.rot, _Y)
        contacts = contacts[np.abs(contacts["normal"] @ y) > 0.5]
        segments, facing = tables["points"][contacts["segment"]], np.sign(contacts["normal"] @ y)
        places = segments["place"] + contacts["share"] * segments["length"]
        of_a, of_b = (np.isin(contacts["body"], part) for part in self._parts)
        width = 2 * min(tables["bodies"]["radius"][part].max() for part in self._parts)
        for index in sorted(np.flatnonzero(of_a), key=lambda index: -contacts["load"][index]):
            near = (segments["cable"] == segments["cable"][index]) & (np.abs(places - places[index]) < width)
            a, b = near & of_a & (facing == facing[index]), near & of_b & (facing != facing[index])
            if not b.any():
                continue
            held, side = list(self._cables.values())[segments["cable"][index]], -float(facing[index])
            at = float(places[a | b].min() + places[a | b].max()) / 2
            pose = self._pose_at(held, at)
            gap = side * ((held.points_at(places[a]).mean(axis=0) - held.points_at(places[b]).mean(axis=0)) @ y)
            speeds = [self._velocity(jaw, pose.trn) for jaw in self._jaws]
            closing = side * dot(subtract(speeds[1], speeds[0]), y) > _CLOSING
            if closing or gap < _OPENED * segments["radius"][index]:
                marks = [self._pose(jaw).inverse().apply(pose.trn) for jaw in self._jaws]
                return GripState(held.cable.path, at, frame.inverse() @ pose, (marks[0], marks[1]), side)
        return None

    def _velocity(self, body: int, point: Vec3) -> Vec3:
        row = self._tables["bodies"][body]
        return vec3(row["vel"] + np.cross(row["spin"], point - row["x"]))

    @staticmethod
    def _pose_at(held: CableState, at: float) -> Pose:
        """Return the frame that a grip holds: it passes evenly from the middle of one segment to that of the next."""
        places, frames = held.places, held.points["q"][:-1]
        knots = np.interp(at, places, np.arange(len(places))) - 0.5
        rot = unit_quat(np.interp(knots, np.arange(len(frames)), column) for column in frames.T)
        return Pose(held.pose_at(at).trn, rot)

    def _kept(self, hold: GripState, pressed: bool) -> GripState | None:
        back = (self._pose(self._palm) @ self._frame.pose).inverse()
        a, b = (back.apply(self._pose(jaw).apply(mark))[1] for jaw, mark in zip(self._jaws, hold.marks, strict=True))
        opening, slid = hold.side * (a - b), float(self._fixing["slid"])
        hold.tightest, hold.at, hold.slipping = min(hold.tightest, opening), hold.at - slid, bool(slid)
        thin = float(self._tables["points"][self._fixing["segment"]]["radius"])
        hold.open_for = (
            hold.open_for + self._timestep if not pressed and opening > hold.tightest + _OPENED * thin else 0.0
        )
        if hold.open_for > _BOUNCE:
            return None
        if slid and not 0 <= hold.at <= self._cables[hold.cable].cable.rest_length:
            return None
        rot, along = hold.pose.rot, rotate(hold.pose.rot, _Z)
        if 1e-9 < abs(along[1]) < 1 - 1e-9:
            turn = min(abs(math.asin(along[1])), _FLATTENING * self._timestep)
            rot = multiply(axis_angle(cross(_Y, along), math.copysign(turn, along[1])), rot)
        hold.pose = Pose((hold.pose.trn[0], (a + b) / 2, hold.pose.trn[2]), rot)
        return hold

    def frame(self) -> GripFrame:
        if not (hold := self.hold):
            return GripFrame()
        jaws = [body for part in self._parts for body in part if body != self._palm]
        force = self._fixing["force"] + self._tables["bodies"]["cable_force"][jaws].sum(axis=0)
        point = self._cables[hold.cable].points_at((hold.at,))[0]
        return GripFrame(hold.cable, hold.at, vec3(point), vec3(force), hold.slipping)
