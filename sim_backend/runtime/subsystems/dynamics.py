"""The subsystem that moves rigid bodies and joints."""

from __future__ import annotations

from collections.abc import Mapping

from msgspec.structs import replace

from sim_backend.dynamics.world import World, WorldSnapshot
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.posing import close_loops
from sim_backend.model.bodies import Body
from sim_backend.model.joints import Joint
from sim_backend.model.scene import DEFAULT_TIMESTEP
from sim_backend.model.signals import mechanics
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.state import Motion
from sim_backend.runtime.frames import AxisFrame, Frame, JointFrame
from sim_backend.runtime.loading.carry_over import carried_over, with_addition
from sim_backend.runtime.loading.open_loops import starting_state
from sim_backend.runtime.subsystem import Change, Host, Subsystem
from sim_backend.runtime.subsystems import placement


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

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.world = World(DEFAULT_TIMESTEP)
        self.rewritten_axes: set[str] = set()
        """The axes that the last change of model took away or gave other values."""
        self._broken: list[Joint] = []
        self._bodies_of: dict[str, list[Body]] = {}
        self._told = 0

    def adopt(self, change: Change) -> None:
        if change.restart:
            self.world, self._told = World(change.timestep, sleeping=self.host.sleeping), 0
            self.world.load(change.model, starting_state(change.model)[0])
        else:
            self._carry_on(change)
        self._bodies_of = {}

    def _carry_on(self, change: Change) -> None:
        model, present = change.model, self.world.read_all()
        if change.addition:
            state = with_addition(present, change.addition)
        else:
            state = carried_over(change.before, present, model)
        if change.moved:
            close_loops(Forest(model, state.loose), state)
        self.rewritten_axes = {path for path, axis in present.axes.items() if state.axes.get(path) is not axis}
        self.world.load(model, state, change.moved)

    def step(self) -> None:
        if self.world.runaway:
            self._halt()
        self._broken = self.world.step()

    def after_step(self, last: bool) -> None:
        for joint in self._broken:
            message = f'"{joint.path}" broke at {self.time:.3f} s.'
            self.host.events.append(Problem.at(joint.origin.span, message, "warning"))
        if len(notices := self.world.watch.notices) != self._told:
            self.host.events += [notice.problem for notice in notices[self._told :]]
            self._told = len(notices)
        if self.world.runaway:
            self._halt()

    def snapshot(self) -> WorldSnapshot:
        return self.world.snapshot()

    def restore(self, state: WorldSnapshot) -> None:
        self.world.restore(state)
        self._told = len(self.world.watch.notices)

    def _halt(self) -> None:
        self.host.running, path, model = False, self.world.runaway, self.world.model
        message = (
            f'The state of "{path}" is no longer finite, so the run stopped at {self.time:.3f} s. Look for an extreme '
            "force, speed, gain or stiffness; then reset."
        )
        raise LinkworkError(Problem.at((model.body | model.cable | model.wire)[path].origin.span, message))

    def extend_frame(self, frame: Frame) -> Frame:
        world = self.world
        axes = tuple(axis_frame(world, path) for path in world.model.axis)
        joints = tuple(joint_frame(world, joint) for joint in world.model.joints)
        return replace(frame, poses=world.poses(), axes=axes, joints=joints)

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


def axis_frame(world: World, path: str) -> AxisFrame:
    axis = world.axis(path)
    return AxisFrame(axis.pos, axis.vel, axis.effort, axis.targetpos, axis.targetvel, "")


def joint_frame(world: World, joint: Joint) -> JointFrame:
    return JointFrame(joint.path not in world.state.loose, joint.path in world.state.broken, world.gap(joint))
