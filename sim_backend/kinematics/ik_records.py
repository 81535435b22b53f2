"""What inverse kinematics is asked, and what it answers. These need no numba."""

from __future__ import annotations

from typing import Protocol

from msgspec import Struct

from sim_backend.model.pose import Quat, Vec3

Support = tuple[tuple[float, float], tuple[float, float]]
"""The least and the greatest corner of a rectangle, along the two world axes that are not up."""


class IkGoal(Struct, frozen=True):
    position: Vec3
    rotation: Quat | None = None
    support: Support | None = None


class IkAxisSettings(Protocol):
    """How an axis takes part."""

    @property
    def rest(self) -> float: ...
    @property
    def ik_stiffness(self) -> float: ...
    @property
    def ik_locked(self) -> bool: ...


class Solution(Struct, frozen=True):
    reached: bool
    joints: dict[str, float]
    """By path, every axis that moves the end, and those that gears and loops tie to them."""
    position_error: float
    rotation_error: float
    reason: str
    """Why the goal was not reached."""
    on_its_way: bool = False
    """Only a part of the way was allowed, and there is more to go."""
