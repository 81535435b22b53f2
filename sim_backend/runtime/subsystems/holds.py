"""Axes that the user has taken from the controllers, to put at a position or to run at a speed."""

from __future__ import annotations

import math
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from sim_backend.dynamics.world import World
from sim_backend.kinematics.gears import followers
from sim_backend.kinematics.posing import clamp
from sim_backend.model.extent import bounds
from sim_backend.model.names import full_name
from sim_backend.model.pose import wrap
from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems import placement
from sim_backend.runtime.subsystems.dynamics import Dynamics
from sim_backend.runtime.subsystems.placement import set_gain, sharing_gains

_SERVO_SAG = 1e-3
"""A servo gives this far under the whole weight of its tree, in radians or in lengths of the tree."""
_SERVO_LAG = 0.05
"""This is the ratio of a servo's damper to its spring, in seconds."""
_SERVO_SPEED = math.pi
"""A servo moves to a new position at this speed, in radians or lengths of the tree a second."""


class HeldAxis(Struct):
    """What an axis is held at, and how."""

    what: Literal["pos", "vel"]
    value: float
    own_gains: tuple[float, float]
    """The axis gets this spring and this damper back when it is released."""
    ramp: float = 0.0
    """The speed at which a servo's target travels to `value`. A joint's own spring is given `value` at once."""
    for_goal: bool = False
    """Inverse kinematics holds the axis, and not the user."""


class Holds(Subsystem):
    """Drives held axes, with a servo where an axis has no damped spring of its own."""

    state_fields = ("by_axis",)
    _world: World

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.by_axis: dict[str, HeldAxis] = {}

    def adopt(self, change: Change) -> None:
        """An axis that is now written differently loses its hold, and any servo that the new text did not overwrite."""
        self._world = self.host.world
        if change.restart:
            self.by_axis.clear()
        rewritten = self.host.subsystem(Dynamics).rewritten_axes
        for path in [path for path in self.by_axis if path in rewritten]:
            gains = self.by_axis.pop(path).own_gains
            for name, own in zip(("spring", "damper"), gains, strict=True) if path in change.model.axis else ():
                if getattr(change.model.axis[path], name) == getattr(change.before.axis[path], name):
                    set_gain(self._world, path, name, own)

    def extend_frame(self, frame: Frame) -> Frame:
        if not self.by_axis:
            return frame
        axes = dict(zip(self.host.model.axis, frame.axes, strict=True))
        for path, hold in self.by_axis.items():
            target = hold.value if hold.what == "pos" else axes[path].targetpos
            axes[path] = replace(axes[path], targetpos=target, held=hold.what)
        return replace(frame, axes=tuple(axes.values()))

    def hold(self, axis: str, what: Literal["pos", "vel"], value: object) -> None:
        """Take an axis from the controllers, and drive it to a position or at a speed."""
        host = self.host
        path = full_name(axis, host.model.axis, "joint axis")
        if what not in ("pos", "vel"):
            raise LinkworkError(f'An axis is held at a "pos" or a "vel", not at {what!r}.')
        if (joint := host.model.joint_of_axis[path].path) in self._world.state.loose:
            state = "broken" if joint in self._world.state.broken else "disabled"
            raise LinkworkError(f'"{joint}" is {state}, so it moves nothing.')
        self.drive(path, what, host.bind(f"{path}.{what}").checked(value), pose_now=not host.running)
        host.reconnect()

    def release(self, axis: str) -> None:
        """Give an axis back to its own drive and to the controllers."""
        self._let_go(full_name(axis, self.host.model.axis, "joint axis"))
        self.host.reconnect()

    def overridden(self) -> set[str]:
        """Return the paths that controllers must leave alone: held axes, their balls, and what is geared to them."""
        model = self._world.model
        balls = (model.joint_of_axis[path].path for path in self.by_axis if model.joint_of_axis[path].ball)
        return {*self.by_axis, *balls, *(follower for follower, *_ in followers(model.gears, self.by_axis))}

    def drive(self, path: str, what: Literal["pos", "vel"], value: float, *, pose_now: bool) -> None:
        """Hold an axis, given its full path and a sound value, without telling the controllers."""
        world, spec = self._world, self._world.model.axis[path]
        value = clamp(value, spec.range if what == "pos" else spec.vrange)
        geared = list(followers(world.model.gears, [path]))
        if what == "pos" and pose_now:
            placement.place_axes(world, {path: value})
            value = world.axis(path).pos
        for follower, *_ in geared:
            self._let_go(follower)
        axis = world.axis(path)
        earlier = next((self.by_axis[other] for other in sharing_gains(world, path) if other in self.by_axis), None)
        spring, damper = earlier.own_gains if earlier else (axis.spring, axis.damper)
        hold = self.by_axis[path] = HeldAxis(what, value, (spring, damper))

        stiffness, length = self._servo(path)
        if what == "vel":
            spring, damper = 0.0, damper if damper and not spring else stiffness * _SERVO_LAG
        elif not (spring and damper):  # On a spring with no damper, it would swing about its target for ever.
            spring = max(stiffness, spring)
            damper, hold.ramp = spring * _SERVO_LAG, _SERVO_SPEED * (1.0 if spec.turns else length)
            for other in sharing_gains(world, path):
                if other == path or not earlier:
                    world.state.axes[other].targetpos = world.axis(other).pos
        if what == "pos" and not hold.ramp:
            axis.targetpos = value
        axis.targetvel = value if what == "vel" else 0.0
        self._set_gains(path, spring, damper)

    def _let_go(self, path: str) -> None:
        world = self._world
        if not (hold := self.by_axis.pop(path, None)):
            return
        axis, spec = world.axis(path), world.model.axis[path]
        axis.targetvel = spec.targetvel
        for follower, *_ in followers(world.model.gears, [path]):
            world.state.axes[follower].targetvel = world.model.axis[follower].targetvel
        if hold.what == "vel":
            axis.targetpos = axis.pos
        if not any(other in self.by_axis for other in sharing_gains(world, path)):
            self._set_gains(path, *hold.own_gains)

    def before_step(self) -> None:
        """Move the servos' targets on, and keep geared drives from fighting a held one."""
        if not self.by_axis:
            return
        world = self._world
        axes = world.state.axes
        for path, hold in self.by_axis.items():
            axis = axes[path]
            if hold.ramp:
                left = hold.value - axis.targetpos
                left = wrap(left) if len(sharing_gains(world, path)) > 1 else left
                stride = clamp(left, (-hold.ramp * world.timestep, hold.ramp * world.timestep))
                axis.targetpos += stride
            elif hold.what == "vel":
                axis.targetpos = world.axis(path).pos
        for follower, leader, ratio, _ in followers(world.model.gears, self.by_axis):
            axes[follower].targetpos = world.axis(follower).pos + ratio * (
                axes[leader].targetpos - world.axis(leader).pos
            )
            axes[follower].targetvel = ratio * axes[leader].targetvel

    def _set_gains(self, path: str, spring: float, damper: float) -> None:
        set_gain(self._world, path, "damper", damper)
        set_gain(self._world, path, "spring", spring)

    def _servo(self, path: str) -> tuple[float, float]:
        """Return a spring that suits the tree in which the axis lies, and the size of that tree."""
        world, model = self._world, self._world.model
        roots = {world.forest.root_of[end] for end in model.ends(model.joint_of_axis[path])}
        tree = [body for body in model.bodies if world.forest.root_of[body.path] in roots and body.dynamical]
        places = [(body, body.pose) for body in tree]
        arms = [math.hypot(*c.pose.trn) for c in model.connectors if world.forest.root_of[c.body] in roots]
        low, high = bounds(places, model.meshes)
        mass = sum(body.mass for body in tree) or 1.0
        gyration = math.sqrt(sum(body.inertia[i][i] for body in tree for i in range(3)) / mass)
        length = max(math.dist(low, high), gyration, *arms, *(math.hypot(*body.center) for body in tree)) or 1.0
        return mass * STANDARD_GRAVITY / _SERVO_SAG * (length if model.axis[path].turns else 1 / length), length
