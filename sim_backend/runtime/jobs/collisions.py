"""Telling collisions from the contacts that are meant, while joints are driven by a program or a table."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from typing import NamedTuple

from sim_backend.kinematics.tools import Jaw
from sim_backend.model.pose import Vec3, dot
from sim_backend.planning.space import GROUND
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.suction import Suction

_PARTED = 0.5
"""Two bodies that touch again within this many seconds are still in the same contact."""
_SETTLING = 0.1
"""A loose part that comes to rest on the robot within this many seconds of the start was already lying there."""
_SUPPORT = math.cos(math.radians(45))
_JAW_AT_REST = 1e-3
"""A jaw whose target has changed is on its way until it is slower than this, in m/s or rad/s."""


class Impact(NamedTuple):
    """A contact that has just begun and was not meant. The first body is the robot's, or is carried by it."""

    bodies: tuple[str, str]
    point: Vec3


class ContactMonitor:
    """Watches the bodies that some axes move, and the parts that their jaws and cups hold.

    These contacts are meant: those there at the start; a finger's with another finger, or with what it closes on;
    a cup's lip on a part; a held part's with what bears it as it is picked up or set down; and a mobile robot's with
    the ground.
    """

    def __init__(self, host: Host, axes: Collection[str], jaws: Collection[Jaw]) -> None:
        forest, moved = host.world.forest, set(axes)
        self.bodies = {
            body
            for body in forest.branch_to
            if any(moved.intersection(it.joint.axis_paths) for it in forest.to_root(body))
        }
        self._jaw_of = {body: jaw for jaw in jaws for body in jaw.bodies}
        self.bodies.update(self._jaw_of)
        self._jaw_targets = {jaw.axis: host.world.axis(jaw.axis).targetpos for jaw in jaws}
        self._travelling: dict[str, float] = {}
        """This gives the time at which each jaw that is on its way was last seen to be so."""
        self._began = host.time
        self._last_touched: dict[frozenset[str], float] = {}
        self.carried: set[str] = set()
        """These are the root bodies of the loose parts that are held."""
        self.holds_something = False
        """Whether a part is held, or the fingers touch anything but one another, such as a handle."""

    @property
    def jaws_are_moving(self) -> bool:
        """Whether a jaw is still on its way to a new target."""
        return bool(self._travelling)

    def impacts(self, host: Host, *, setting_down: bool) -> Iterator[Impact]:
        """Look at the last step. `setting_down` says that the tool is near a place at which it stops."""
        if not self.bodies:
            return
        contacts = [(a, b or GROUND, point, normal) for a, b, point, normal in host.world.touching()]
        self._note_jaws(host)
        self._note_carried(host, contacts)
        self.holds_something = bool(self.carried) or any(
            (a in self._jaw_of) != (b in self._jaw_of) for a, b, *_ in contacts
        )
        root_of, now = host.world.forest.root_of, host.time
        for one, other, point, normal in contacts:
            pair = frozenset((one, other))
            lasting = now - self._last_touched.get(pair, -math.inf) < _PARTED
            self._last_touched[pair] = now
            if lasting:
                continue
            sides = [(one, other, 1.0), (other, one, -1.0)]
            held = [side for side in sides if root_of.get(side[0]) in self.carried]
            if not (ours := held or [side for side in sides if side[0] in self.bodies]):
                continue
            mover, obstacle, sign = ours[0]
            borne = setting_down and held and sign * dot(normal, host.model.up_vector) > _SUPPORT
            lay_there = held and now - self._began < _SETTLING
            if not (
                borne or lay_there or any(self._is_meant(host, a, b, point) for a, b, _ in sides if a in self.bodies)
            ):
                yield Impact((mover, obstacle), point)

    def _note_jaws(self, host: Host) -> None:
        for path in self._jaw_targets.keys() & host.model.axis.keys():
            jaw = host.world.axis(path)
            if jaw.targetpos != self._jaw_targets[path] or (path in self._travelling and abs(jaw.vel) > _JAW_AT_REST):
                self._jaw_targets[path], self._travelling[path] = jaw.targetpos, host.time
            elif host.time - self._travelling.get(path, host.time) > _SETTLING:
                del self._travelling[path]

    def _note_carried(self, host: Host, contacts: list[tuple[str, str, Vec3, Vec3]]) -> None:
        root_of, fingers = host.world.forest.root_of, dict[str, set[str]]()
        for one, other, _, _ in contacts:
            for finger, part in ((one, other), (other, one)):
                if finger in self._jaw_of and self._is_part(host, part, finger):
                    fingers.setdefault(root_of[part], set()).add(finger)
        held = {
            part
            for part, touching in fingers.items()
            if len(touching) > 1 or part in self.carried or any(self._is_closing(host, it) for it in touching)
        }
        cups = host.subsystem(Suction).held.items()
        self.carried = held | {root_of[body] for cup, body in cups if host.model.connector[cup].body in self.bodies}

    def _is_closing(self, host: Host, finger: str) -> bool:
        jaw = self._jaw_of[finger]
        if jaw.axis not in self._travelling:
            return False
        state = host.world.axis(jaw.axis)
        return (state.targetpos - state.pos) * (jaw.closed - jaw.opened) > 0

    @staticmethod
    def _is_part(host: Host, body: str, robot_body: str) -> bool:
        root_of = host.world.forest.root_of
        return body in root_of and host.model.body[root_of[body]].dynamical and root_of[body] != root_of[robot_body]

    def _is_meant(self, host: Host, own: str, other: str, point: Vec3) -> bool:
        world, model, elapsed = host.world, host.model, host.time - self._began
        part = self._is_part(host, other, own)
        if elapsed < (_SETTLING if part else 1.5 * host.timestep):
            return True
        if other == GROUND:
            return model.body[world.forest.root_of[own]].dynamical
        if jaw := self._jaw_of.get(own):
            if other in self._jaw_of or world.forest.root_of[other] in self.carried:
                return True
            if (part and jaw.axis in self._travelling) or self._is_closing(host, own):
                return True
        for cup in (it for it in model.suction_cups if part and model.connector[it.path].body == own):
            x, y, z = (world.motion(own).pose @ model.connector[cup.path].pose).inverse().apply(point)
            if math.hypot(x, y) < 1.1 * cup.radius and abs(z) < cup.reach:
                return True
        return False
