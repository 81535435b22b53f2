"""The signals of inverse kinematics: the goals of end effectors, and how each axis takes part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Protocol

from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.model.signals.mechanics import WorldView
from sim_backend.model.signals.rows import Attribute, Check, is_rotation, not_negative


class GoalKeeper(Protocol):
    """What these rows need of the subsystem that serves them. Without a goal, it gives the end effector's own pose."""

    @property
    def world(self) -> WorldView: ...
    def goal_position(self, end: str) -> Vec3: ...
    def goal_rotation(self, end: str) -> Quat: ...
    def move_goal(self, end: str, position: Sequence[float]) -> None: ...
    def orient_goal(self, end: str, rotation: Sequence[float]) -> None: ...
    def turn_goal(self, end: str, turn: Sequence[float]) -> None: ...


Row = Attribute[GoalKeeper]


def _option(
    name: str, help: str, check: Check | None, kind: Callable[[float], object] = float, units: Sequence[str] = ("", "")
) -> Row:
    return Row(
        name, units[0], help,
        lambda it, path: float(getattr(it.world.state.axes[path], name)),
        lambda it, path, value: setattr(it.world.state.axes[path], name, kind(value)),
        check, sliding_unit=units[1],
    )  # fmt: skip


# fmt: off
GOAL = (
    Row("goal_trn", "m", "Its goal position as an end effector, in the world frame",
        lambda it, end: it.goal_position(end), lambda it, end, value: it.move_goal(end, value), size=3),
    Row("goal_rot", "", "Its goal orientation as an end effector, as a quaternion w x y z",
        lambda it, end: it.goal_rotation(end), lambda it, end, value: it.orient_goal(end, value), is_rotation, size=4),
    Row("goal_turn", "rad", "Rotates goal_rot by this rotation vector, in world axes. Reads as 0",
        lambda _it, _end: ZERO, lambda it, end, value: it.turn_goal(end, value), size=3),
)
# fmt: on
AXIS_OPTIONS = (
    _option("rest", "The position that inverse kinematics prefers", None, units=("rad", "m")),
    _option("ik_stiffness", "How strongly inverse kinematics prefers rest", not_negative),
    _option("ik_locked", "1 if inverse kinematics must not move it", not_negative, bool),
)
