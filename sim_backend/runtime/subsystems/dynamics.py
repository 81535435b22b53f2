"""The subsystem that moves rigid bodies and joints."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping

import numpy as np
from msgspec.structs import replace

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.posing import close_loops
from sim_backend.model.bodies import Body
from sim_backend.model.joints import Joint
from sim_backend.model.pose import FloatArray
from sim_backend.model.signals import mechanics
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.state import Motion
from sim_backend.runtime.frames import AxisFrame, Frame, JointFrame
from sim_backend.runtime.loading.carry_over import carried_over, with_addition
from sim_backend.runtime.loading.open_loops import starting_state
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems import placement
from sim_backend.runtime.world import World, new_world

_CHECK_EVERY = 32
"""Steps between two checks that the state is finite. A `last` step is checked too."""


class Dynamics(Subsystem):
    """Owns the world, steps it, and stops the run if its state is no longer finite."""

    signals = {
        "clock": mechanics.CLOCK,
        "body": mechanics.BODY,
        "connector": mechanics.CONNECTOR,
        "axis": mechanics.AXIS,
        "ball": mechanics.BALL,
        "joint": mechanics.JOINT,
        "robot": mechanics.ROBOT,
    }
    world: World

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.runaway = ""
        """The body whose state is no longer finite, if the run has stopped for that."""
        self.rewritten_axes: set[str] = set()
        """The axes that the last change of model took away or gave other values."""
        self.after_substep: Callable[[float, int], None] | None = None
        self._steps = 0
        self._broken: list[Joint] = []
        self._bodies_of: dict[str, list[Body]] = {}

    def adopt(self, change: Change) -> None:
        if change.restart:
            self._restart(change)
        else:
            self._carry_on(change)
        self._bodies_of = {}

    def _restart(self, change: Change) -> None:
        """Only a new world makes a run repeat bit for bit."""
        world = new_world(change.timestep)
        world.load(change.model, starting_state(change.model)[0])
        if hasattr(self, "world"):
            self.world.close()
        self.world, self.runaway, self._steps = world, "", 0

    def _carry_on(self, change: Change) -> None:
        model, present = change.model, self.world.read_all()
        if change.addition:
            state = with_addition(present, change.addition)
        else:
            state = carried_over(change.before, present, model)
        if change.moved:
            close_loops(Forest(model, state.loose), state)
        rewritten = {path for path, axis in present.axes.items() if state.axes.get(path) is not axis}
        self.world.load(model, state, change.moved)
        self.rewritten_axes = rewritten

    def close(self) -> None:
        self.world.close()

    def before_step(self) -> None:
        if self.runaway:
            self._halt(self.runaway)

    def step(self, measure: bool) -> None:
        self._broken = self.world.step(measure=measure, after_part=self.after_substep)
        self._steps += 1

    def after_step(self, last: bool) -> None:
        for joint in self._broken:
            message = f'"{joint.path}" broke at {self.time:.3f} s.'
            self.host.events.append(Problem.at(joint.origin.span, message, "warning"))
        if (last or not self._steps % _CHECK_EVERY) and (body := self.world.runaway()):
            self._halt(body)

    def _halt(self, body: str) -> None:
        self.host.running, self.runaway = False, body
        message = (
            f'The state of "{body}" is no longer finite, so the run stopped at {self.time:.3f} s. Look for an extreme '
            "force, gain or ratio of masses, or try a shorter time step; then reset."
        )
        raise LinkworkError(Problem.at(self.world.model.body[body].origin.span, message))

    def extend_frame(self, frame: Frame) -> Frame:
        world = self.world
        axes = tuple(axis_frame(world, path) for path in world.model.axis)
        joints = tuple(joint_frame(world, joint) for joint in world.model.joints)
        return replace(frame, poses=finite_poses(world), axes=axes, joints=joints)

    @property
    def time(self) -> float:
        return self.host.time

    def bodies_of(self, robot: str) -> list[Body]:
        if robot not in self._bodies_of:
            model = self.world.model
            self._bodies_of[robot] = [body for body in model.bodies if model.robot[robot].owns(body.path)]
        return self._bodies_of[robot]

    def move_body(self, path: str, motion: Motion) -> None:
        placement.move_body(self.world, path, motion)

    def place_axes(self, positions: Mapping[str, float]) -> None:
        placement.place_axes(self.world, positions)

    def spin_axes(self, speeds: Mapping[str, float]) -> None:
        placement.spin_axes(self.world, speeds)

    def enable_joint(self, path: str, on: bool) -> None:
        placement.enable_joint(self.world, self.world.model.joint[path], on)

    def set_gain(self, path: str, gain: str, value: float) -> None:
        placement.set_gain(self.world, path, gain, value)


def finite_poses(world: World) -> FloatArray:
    """Return the poses of a frame. A body whose state is no longer finite is shown where it started."""
    poses, bodies = world.poses(), world.model.bodies
    for row in np.flatnonzero(~(np.abs(poses) < 1e6).all(axis=1)):
        poses[row] = (*bodies[row].pose.trn, *bodies[row].pose.rot)
    return poses


def axis_frame(world: World, path: str) -> AxisFrame:
    axis = world.axis(path)
    pos, vel, effort = (value if math.isfinite(value) else 0.0 for value in (axis.pos, axis.vel, axis.effort))
    return AxisFrame(pos, vel, effort, axis.targetpos, axis.targetvel, "")


def joint_frame(world: World, joint: Joint) -> JointFrame:
    return JointFrame(joint.path not in world.state.loose, joint.path in world.state.broken, world.gap(joint))
