"""What a frame says about a body or connector that has a goal, or that a client is watching."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.kinematics.ik_records import Target
from sim_backend.model.pose import Mat3, Pose, Vec3


class EndAxis(Struct, frozen=True, array_like=True):
    path: str
    rest: float
    ik_stiffness: float
    ik_locked: bool
    at_limit: bool = False


class EndFrame(Struct, frozen=True):
    end: str
    pose: Pose
    goal: Target | None
    position_error: float
    """From where the end is now. So is the rotation error."""
    rotation_error: float
    reason: str
    """Why the goal cannot be reached."""
    on_its_way: bool
    length: float
    """About how far the end reaches."""
    axes: tuple[EndAxis, ...] = ()
    """This and the rest are given only for the watched end."""
    ellipsoid: Mat3 | None = None
    """Its half axes, the longest first: the end's velocities for joint speeds of norm 1."""
    centre_of_mass: Vec3 | None = None
