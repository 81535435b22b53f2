"""Suction cups. The vacuum only presses a part against the lip, so friction and contact decide whether it stays."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.collision.shapes import sunk
from sim_backend.model.extent import bounds
from sim_backend.model.pose import IDENTITY, Pose, Vec3, add, cross, rotate, scale, subtract
from sim_backend.model.programs import SuctionCup
from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.model.signals import suction
from sim_backend.model.state import Push
from sim_backend.motion.grasps import lip_points, seals
from sim_backend.runtime.subsystem import Change, Host, Subsystem

_SEATED = 3e-4
"""A part that is this near to the lip, in metres, feels the whole vacuum."""
_DRAWING = 3 * STANDARD_GRAVITY
"""Until then, air leaks in, and the part is drawn with no more than this acceleration."""


class Suction(Subsystem):
    """Finds the part on which each cup that is on has sealed, and pulls the two together."""

    signals = {"suction_cup": suction.CUP}
    state_fields = ("on", "held")

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.on: set[str] = set()
        self.held: dict[str, str] = {}
        """This gives the body on which each cup has sealed."""
        self._radii: dict[str, float] = {}

    def adopt(self, change: Change) -> None:
        self.on &= set() if change.restart else {cup.path for cup in change.model.suction_cups}
        self.held = {cup: body for cup, body in self.held.items() if cup in self.on and body in change.model.body}
        self._radii = {}

    def switch(self, cup: str, on: bool) -> None:
        if on:
            self.on.add(cup)
        else:
            self.on.discard(cup)
            self.held.pop(cup, None)

    def before_step(self) -> None:
        world = self.host.world
        world.suction = {}
        for cup in (it for it in world.model.suction_cups if it.path in self.on) if self.on else ():
            mount = world.model.connector[cup.path]
            lip = world.motion(mount.body).pose @ mount.pose
            if not (body := self._sealed_body(cup, lip, mount.body)):
                self.held.pop(cup.path, None)
                continue
            self.held[cup.path], part = body, world.model.body[body]
            seated = sunk(world.model, part, world.motion(body).pose, lip_points(cup, lip), np.array(_SEATED)).any()
            force = rotate(lip.rot, (0.0, 0.0, cup.force if seated else min(cup.force, part.mass * _DRAWING)))
            self._push(mount.body, lip.trn, force)
            self._push(body, lip.trn, scale(force, -1.0))

    def _sealed_body(self, cup: SuctionCup, lip: Pose, mount: str) -> str:
        world = self.host.world
        model, root_of = world.model, world.forest.root_of
        if (body := self.held.get(cup.path)) and seals(model, cup, lip, body, world.motion(body).pose):
            return body
        for other in (it for it in model.bodies if it.dynamical and root_of[it.path] != root_of[mount]):
            if other.path not in self._radii:
                self._radii[other.path] = math.hypot(*np.abs(bounds([(other, IDENTITY)], model.meshes)).max(axis=0))
            pose = world.motion(other.path).pose
            near = math.dist(pose.trn, lip.trn) < self._radii[other.path] + cup.reach
            if near and seals(model, cup, lip, other.path, pose):
                return other.path
        return ""

    def _push(self, body: str, point: Vec3, force: Vec3) -> None:
        world = self.host.world
        arm = subtract(point, world.motion(body).pose.apply(world.model.body[body].center))
        before = world.suction.get(body, Push())
        world.suction[body] = Push(add(before.force, force), add(before.torque, cross(arm, force)))
