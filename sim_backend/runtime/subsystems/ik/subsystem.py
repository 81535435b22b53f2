"""The subsystem that moves end effectors to their goals."""

from __future__ import annotations

import copy
from collections.abc import Sequence

from msgspec.structs import replace

from sim_backend.dynamics.world import World
from sim_backend.kinematics.ik_records import IkGoal, Solution
from sim_backend.kinematics.relative import turned
from sim_backend.model.pose import Quat, Vec3, vec3
from sim_backend.model.signals import ik
from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Change, Subsystem
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.ik.end_frames import colliding, end_frames
from sim_backend.runtime.subsystems.ik.goals import Goal, Goals
from sim_backend.runtime.subsystems.ik.queries import checked_target, find_end


class InverseKinematics(Subsystem):
    """Takes goals from commands and signals, and has the drives follow them."""

    signals = {"body": ik.GOAL, "connector": ik.GOAL, "axis": ik.AXIS_OPTIONS}
    goals: Goals
    world: World
    _steered: set[str]
    """A controller integrates the goals of these end effectors."""

    def adopt(self, change: Change) -> None:
        if change.restart:
            self.world = self.host.world
            self.goals = Goals(self.world, self.host.subsystem(Holds), self.host.announce)
        ports = (port for controller in change.model.controllers for port in controller.outputs if port.integrates)
        self._steered = {port.signal.rpartition(".goal_")[0] for port in ports}

    def before_step(self) -> None:
        if self.goals.by_end:
            self.goals.step()

    def snapshot(self) -> tuple[dict[str, Goal], str, bool]:
        return copy.deepcopy(self.goals.by_end), self.goals.watched, self.goals.hold_rotation

    def restore(self, state: tuple[dict[str, Goal], str, bool]) -> None:
        self.goals.by_end, self.goals.watched, self.goals.hold_rotation = copy.deepcopy(state)

    def extend_frame(self, frame: Frame) -> Frame:
        """A frame that already has an activity announces a compilation, and must not wait for it."""
        if frame.activity or not (ends := end_frames(self.goals)):
            return frame
        return replace(frame, ends=ends, colliding=() if frame.running else colliding(self.goals))

    def watch(self, end: str, *, hold_rotation: bool = False) -> None:
        """Have frames describe this end effector, or none, in full."""
        self.goals.watched, self.goals.hold_rotation = end and find_end(self.host.model, end), hold_rotation
        if end:
            self.goals.solver(self.goals.watched)

    def reach(self, end: str, target: IkGoal | None, *, dragged: bool = False) -> Solution | None:
        """Give an end effector a goal, or none. A stopped robot is posed, and then the solution is returned."""
        host, goals, holds = self.host, self.goals, self.host.subsystem(Holds)
        end = find_end(host.model, end)
        if target is None:
            for path in goals.drop(end):
                holds.release(path)
            return None
        target = checked_target(host.model, target.position, target.rotation, target.support)
        for path in goals.held(end):
            holds.release(path)
        if host.running:
            goals.aim(end, target, dragged=dragged)
            return None
        return goals.pose_now(end, target, dragged=dragged)

    def goal_position(self, end: str) -> Vec3:
        return self.goals.present_target(end).position

    def goal_rotation(self, end: str) -> Quat:
        return self.goals.present_target(end).rotation or self.goals.pose(end).rot

    def move_goal(self, end: str, position: Sequence[float]) -> None:
        was = self.goals.present_target(end)
        self._aim(end, was, checked_target(self.host.model, position, was.rotation, was.support))

    def orient_goal(self, end: str, rotation: Sequence[float]) -> None:
        was = self.goals.present_target(end)
        self._aim(end, was, checked_target(self.host.model, was.position, rotation, was.support))

    def turn_goal(self, end: str, turn: Sequence[float]) -> None:
        if any(turn):
            was = self.goals.present_target(end)
            self._aim(end, was, replace(was, rotation=turned(self.goal_rotation(end), vec3(turn))))

    def _aim(self, end: str, was: IkGoal, target: IkGoal) -> None:
        if target != was or end not in self.goals.by_end:
            self.goals.aim(end, target, steered=end in self._steered)
