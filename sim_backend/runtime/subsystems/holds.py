"""Axes that the user has taken from the controllers, to put at a position or to run at a speed."""

from __future__ import annotations

import math
from typing import Literal

from msgspec import Struct

from sim_backend.kinematics.gears import followers
from sim_backend.kinematics.posing import clamp
from sim_backend.model.extent import bounds
from sim_backend.model.pose import wrap
from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.physics import World
from sim_backend.runtime.signal_registry import set_gain, sharing_gains
from sim_backend.runtime.subsystems import placement

_SERVO_SAG = 1e-3
"""How far a servo gives under the whole weight of its tree, in radians or in lengths of the tree."""
_SERVO_LAG = 0.05
"""Its damper over its spring, in seconds."""
_SERVO_SPEED = math.pi
"""How fast it moves to a new position, in the same units a second."""


class Hold(Struct):
    what: Literal["pos", "vel"]
    value: float
    own_gains: tuple[float, float]
    """The spring and the damper that it gets back."""
    ramp: float = 0.0
    """The speed at which a servo's target travels to `value`. A joint's own spring is given `value` at once."""


class Holds:
    def __init__(self, world: World) -> None:
        self.by_axis: dict[str, Hold] = {}
        self._world = world

    def overridden(self) -> set[str]:
        """Return the paths that controllers must leave alone: held axes, their balls, and what is geared to them."""
        model = self._world.model
        balls = (model.joint_of_axis[path].path for path in self.by_axis if model.joint_of_axis[path].ball)
        return {*self.by_axis, *balls, *(tie[0] for tie in followers(model.gears, self.by_axis))}

    def hold(self, path: str, what: Literal["pos", "vel"], value: float, *, pose_now: bool) -> None:
        world, spec = self._world, self._world.model.axis[path]
        value = clamp(value, spec.range if what == "pos" else spec.vrange)
        ties = list(followers(world.model.gears, [path]))
        if what == "pos" and pose_now:
            placement.place_axes(world, {path: value})
            value = world.axis(path).pos
        for follower, *_ in ties:
            self.release(follower)
        axis = world.axis(path)
        earlier = next((self.by_axis[other] for other in sharing_gains(world, path) if other in self.by_axis), None)
        spring, damper = earlier.own_gains if earlier else (axis.spring, axis.damper)
        hold = self.by_axis[path] = Hold(what, value, (spring, damper))

        stiffness, length = self._servo(path)
        if what == "vel":
            spring, damper = 0.0, damper if damper and not spring else stiffness * _SERVO_LAG
        elif not spring:
            spring, damper, hold.ramp = (
                stiffness,
                stiffness * _SERVO_LAG,
                _SERVO_SPEED * (1.0 if spec.turns else length),
            )
            for other in sharing_gains(world, path):
                if other == path or not earlier:
                    world.state.axes[other].targetpos = world.axis(other).pos
        if what == "pos" and not hold.ramp:
            axis.targetpos = value
        axis.targetvel = value if what == "vel" else 0.0
        self._set_gains(path, spring, damper)

    def release(self, path: str) -> None:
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

    def step(self) -> None:
        """Move the servos' targets on, and keep geared drives from fighting a held one."""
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
                axis.targetpos = axis.pos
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
