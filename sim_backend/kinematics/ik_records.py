"""The goal and the result of inverse kinematics. Importing this module does not import numba."""

from __future__ import annotations

from typing import Protocol

from msgspec import Struct

from sim_backend.model.pose import Quat, Vec3

Support = tuple[tuple[float, float], tuple[float, float]]
"""A support rectangle is its least and its greatest corner, along the two horizontal world axes."""


class IkGoal(Struct, frozen=True):
    """The pose that an end effector should reach. With a `support`, the centre of mass must stay above it."""

    position: Vec3
    rotation: Quat | None = None
    support: Support | None = None


class IkAxisSettings(Protocol):
    """The rest position, the weight and the lock with which one axis takes part in inverse kinematics."""

    @property
    def rest(self) -> float: ...
    @property
    def ik_stiffness(self) -> float: ...
    @property
    def ik_locked(self) -> bool: ...


class Solution(Struct, frozen=True):
    """The joint values that inverse kinematics found, and how far they leave the end effector from its goal."""

    reached: bool
    joints: dict[str, float]
    """This holds, by path, each axis that moves the end effector or is coupled to one that does."""
    position_error: float
    rotation_error: float
    reason: str
    """This says why the goal was not reached."""
    on_its_way: bool = False
    """This is true if the step limits allowed only part of the way to the goal."""
