"""The one joint type. Hinge, slider, ball and the rest are spellings of it."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from sim_backend.model.pose import Pose, swing_twist_rotation
from sim_backend.model.source import NOWHERE, Origin

AxisName = Literal["x", "y", "z", "swing1", "swing2", "twist"]
AXIS_NAMES: tuple[AxisName, ...] = ("x", "y", "z", "swing1", "swing2", "twist")
"""The axes act in this order: along the socket's x, y and z, then about the moving x, y and z."""

Interval = tuple[float, float]
UNLIMITED: Interval = (-math.inf, math.inf)


class Axis(Struct, frozen=True):
    """One degree of freedom of a joint, in metres or radians.

    Its drive exerts `spring * (targetpos - pos) + damper * (targetvel - vel)`, capped at `flim`.
    """

    name: AxisName
    range: Interval = UNLIMITED
    vrange: Interval = UNLIMITED
    flim: float = math.inf
    spring: float = 0.0
    damper: float = 0.0
    pos: float = 0.0
    vel: float = 0.0
    targetpos: float = 0.0
    targetvel: float = 0.0
    cyclic: bool = True
    """If true, a turning axis with no range takes the shorter way to its target."""
    rest: float = 0.0
    ik_stiffness: float = 0.0
    ik_locked: bool = False
    damping: float = 0.0
    """This is the joint's passive viscous damping. Like `friction`, it acts whatever the drive does."""
    friction: float = 0.0
    """This is the Coulomb friction: the force or torque that it takes to move the joint at all."""
    acceleration: float = math.inf
    """A program keeps to this acceleration."""
    soft_range: Interval = UNLIMITED
    """A program keeps within this as well as within `range`."""
    no_load_speed: float = math.inf
    """The drive's limit falls in a straight line from `flim` at rest to nothing at this speed."""
    armature: float = 0.0
    """This is the inertia of the motor's rotor as the joint feels it, in kg·m² or kg: its own times the ratio²."""
    passive_spring: float = 0.0
    """The joint's own spring exerts `passive_spring * (passive_rest - pos)`, whatever the drive does."""
    passive_rest: float = 0.0
    """The passive spring is unloaded here. It winds up over whole turns, even if the axis is `cyclic`."""

    @property
    def index(self) -> int:
        return AXIS_NAMES.index(self.name)

    @property
    def turns(self) -> bool:
        return self.index >= 3

    @property
    def limited(self) -> bool:
        return self.range != UNLIMITED


class Joint(Struct, frozen=True):
    """Holds the connector `plug` to the connector `sock`. With every axis at zero the two frames coincide."""

    path: str
    kind: str
    """This is the file's name for the type of joint, and is only for display."""
    sock: str
    plug: str
    axes: tuple[Axis, ...] = ()
    """These are the free axes, in the order of `AXIS_NAMES`."""
    ball: bool = False
    """The three turning axes, all present and unlimited, act as one orientation drive with no gimbal lock.

    Their `pos` and `targetpos` are then the angles of one rotation each. The spring acts on the rotation vector
    between the two, and `vel`, `targetvel` and effort are components along the socket's x, y and z.
    """
    distance: Interval | None = None
    """These bound the distance between the two origins. Such a joint locks nothing, and only a spring lists an axis."""
    cone: float | None = None
    """This bounds the angle between the two z axes. Such a joint locks nothing, and lists no axes."""
    enabled: bool = True
    collide: bool = False
    break_force: float = math.inf
    break_torque: float = math.inf
    origin: Origin = NOWHERE

    @property
    def places(self) -> bool:
        """Whether its axes say where the plug lies, as they do for all but distance and cone limits."""
        return self.distance is None and self.cone is None

    @property
    def has_free_length(self) -> bool:
        """Whether it is a spring whose one axis is the distance between the origins, with `targetpos` unloaded."""
        return self.distance is not None and bool(self.axes)

    @property
    def axis_paths(self) -> tuple[str, ...]:
        """Return the path of each axis. A single axis has the joint's own path; several axes are its children."""
        if len(self.axes) == 1:
            return (self.path,)
        return tuple(f"{self.path}/{axis.name}" for axis in self.axes)

    def motion(self, positions: Sequence[float]) -> Pose:
        """Return the plug's pose in the socket's frame, given one position for each of `axes`."""
        six = [0.0] * 6
        for axis, position in zip(self.axes, positions, strict=True):
            six[axis.index] = position
        return Pose((six[0], six[1], six[2]), swing_twist_rotation((six[3], six[4], six[5])))


class Gear(Struct, frozen=True):
    """Couples two axes, named by path: `down = ratio * up + offset`, in position or only in speed."""

    up: str
    down: str
    ratio: float = 1.0
    offset: float = 0.0
    positional: bool = False
    origin: Origin = NOWHERE
    backlash: float = 0.0
    """This is the whole of the free play, measured at `down`."""
    efficiency: float = 1.0
    """Whichever side is driven gets this share of the power that the other gives."""
