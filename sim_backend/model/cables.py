"""Cables, what they are made of, the fluids round them and the grippers that hold them.

A cable of n segments has n + 1 points. A segment's frame has z along it, first node to last, and x across its width.
A place on a cable, `at`, is its rest length from the first point.
"""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sim_backend.model.pose import IDENTITY, ZERO, FloatArray, Pose, Quat, Vec3, multiply, unit_quat, vec3
from sim_backend.model.shapes import Appearance, Surface
from sim_backend.model.source import NOWHERE, Origin

USUAL_DAMPING = 0.01
_MOST_VISCOSITY = 1e6
"""In Pa·s, of stretch whose damping is not stated. The usual damping would treble the force of a jerk on steel rope."""
DIRECTIONS = ("bend", "twist", "stretch")
Fixing = Literal["ball", "lock"]


class CrossSection(Struct, frozen=True):
    """A circle whose diameter is `width`, or a rectangle with `width` along the segment's x and `height` along y."""

    width: float
    height: float
    round: bool = True

    @property
    def area(self) -> float:
        return self.width * self.height * (math.pi / 4 if self.round else 1.0)

    @property
    def second_moments(self) -> tuple[float, float]:
        """Of its area, for bending about x and about y, in m⁴."""
        share = self.area / (16 if self.round else 12)
        return share * self.height**2, share * self.width**2

    @property
    def torsion_constant(self) -> float:
        """In m⁴. A rectangle warps, so this is less than its polar moment: Saint-Venant's series gives it."""
        if self.round:
            return sum(self.second_moments)
        short, long = sorted((self.width, self.height))
        series = sum(math.tanh(k * math.pi * long / (2 * short)) / k**5 for k in range(1, 20, 2))
        return long * short**3 / 3 * (1 - 192 / math.pi**5 * short / long * series)


class CableMaterial(Struct, frozen=True):
    """As it was stated: None leaves a value to the more general one. A data sheet's figure overrules a modulus."""

    path: str
    density: float = 1000.0
    young: float | None = None
    poisson: float = 0.3
    damping: float | None = None
    """In seconds: viscous stress is damping times modulus times the rate of strain."""
    young_bend: float | None = None
    young_twist: float | None = None
    young_stretch: float | None = None
    damping_bend: float | None = None
    damping_twist: float | None = None
    damping_stretch: float | None = None
    yield_bend: float | None = None
    """The torque past which it deforms for good."""
    yield_twist: float | None = None
    mass_per_length: float | None = None
    bend_stiffness: float | None = None
    """EI. Of a rectangle, in the direction in which it bends more easily."""
    twist_stiffness: float | None = None
    stretch_stiffness: float | None = None
    min_bend_radius: float | None = None
    max_twist: float | None = None
    """In radians a metre."""
    max_tension: float | None = None
    origin: Origin = NOWHERE

    def line_density(self, section: CrossSection) -> float:
        return self.mass_per_length or self.density * section.area

    def damping_in(self, direction: str, section: CrossSection) -> float:
        stated: float | None = getattr(self, f"damping_{direction}")
        if stated is not None:
            return stated
        if self.damping is not None:
            return self.damping
        most = _MOST_VISCOSITY / self.young_in(direction, section) if direction == "stretch" else math.inf
        return min(USUAL_DAMPING, most)

    def young_in(self, direction: str, section: CrossSection) -> float:
        """Return Young's modulus for one of `DIRECTIONS`. One that nothing states is that of the first that is."""
        shear = section.torsion_constant / (2 * (1 + self.poisson))
        shapes = dict(zip(DIRECTIONS, (min(section.second_moments), shear, section.area), strict=True))
        stated = {
            name: (getattr(self, f"{name}_stiffness") or 0.0) / shape or getattr(self, f"young_{name}")
            for name, shape in shapes.items()
        }
        return float(stated[direction] or self.young or next(filter(None, stated.values())))

    def stiffnesses(self, section: CrossSection) -> tuple[float, float, float, float]:
        """Return EI about x, EI about y, GJ and EA."""
        bend, twist, stretch = (self.young_in(direction, section) for direction in DIRECTIONS)
        about_x, about_y = section.second_moments
        shear = twist / (2 * (1 + self.poisson))
        return bend * about_x, bend * about_y, shear * section.torsion_constant, stretch * section.area


class CableNode(Struct, frozen=True):
    """A point that the cable starts out through or, with a `connector`, is fixed to."""

    pose: Pose = IDENTITY
    """In the world, where it has no connector."""
    connector: str = ""
    joint: Fixing = "ball"
    length: float | None = None
    """Of the cable since the previous node."""
    oriented: bool = False
    """Whether the rotation of `pose` was stated."""
    origin: Origin = NOWHERE
    bulge: Vec3 | None = None
    """The side to which the slack since the previous node is laid, in the axes of its connector or pose."""


class Clamp(Struct, frozen=True):
    """Ties a connector's body to a place on the cable, as both lie."""

    at: float
    connector: str
    joint: Fixing = "ball"
    origin: Origin = NOWHERE


class CableSection(Struct, frozen=True):
    """A stretch that differs from the rest. It takes the segments whose middles lie in it; a later one overrules."""

    start: float
    end: float
    material: str
    section: CrossSection
    origin: Origin = NOWHERE


class Anchor(Struct, frozen=True):
    """Where a cable is fixed to a body."""

    at: float
    connector: str
    body: str
    pose: Pose
    """Of the cable at that place, in the body's frame."""
    joint: Fixing = "ball"


class Route(Struct, frozen=True):
    """The cable as it is laid at the start, in the world."""

    points: tuple[Vec3, ...] = ()
    frames: tuple[Quat, ...] = ()
    lengths: tuple[float, ...] = ()
    """The rest length of each segment."""
    node_at: tuple[float, ...] = ()
    """The place of each of the cable's nodes."""
    anchors: tuple[Anchor, ...] = ()
    """Its fixed nodes, and then its clamps."""
    error: float = 0.0
    """The furthest, in metres, that a segment is from the length asked for, or a node from the cable."""


class Cable(Struct, frozen=True, dict=True):
    path: str
    material: str
    section: CrossSection
    segment_length: float
    nodes: tuple[CableNode, ...]
    routing: Literal["nodes", "path", "direct"] = "nodes"
    rebind: bool = False
    self_collision: bool = True
    linear_damping: float = 0.0
    angular_damping: float = 0.0
    drag: float = 1.2
    appearance: Appearance = Appearance()
    surface: Surface = Surface()
    clamps: tuple[Clamp, ...] = ()
    sections: tuple[CableSection, ...] = ()
    apart: tuple[str, ...] = ()
    """The bodies and cables with which it makes no contact."""
    route: Route = Route()
    """Empty only while its file is being read."""
    origin: Origin = NOWHERE

    @property
    def segments(self) -> int:
        return len(self.route.lengths)

    @cached_property
    def places(self) -> FloatArray:
        """The place of each point, shape (n + 1,)."""
        return np.concatenate([[0.0], np.cumsum(self.route.lengths)])

    @property
    def rest_length(self) -> float:
        return float(self.places[-1])

    @cached_property
    def makeup(self) -> tuple[tuple[str, CrossSection], ...]:
        """The material and the cross-section of each segment."""
        kinds = [(self.material, self.section), *((it.material, it.section) for it in self.sections)]
        middles, chosen = (self.places[:-1] + self.places[1:]) / 2, np.zeros(self.segments, dtype=int)
        for index, it in enumerate(self.sections, 1):
            chosen[(it.start <= middles) & (middles < it.end)] = index
        return tuple(kinds[index] for index in chosen)

    def moved(self, pose: Pose) -> Cable:
        points = tuple(map(pose.apply, self.route.points))
        route = replace(self.route, points=points, frames=tuple(multiply(pose.rot, q) for q in self.route.frames))
        return replace(self, nodes=tuple(replace(node, pose=pose @ node.pose) for node in self.nodes), route=route)

    def without(self, bodies: set[str], connectors: set[str]) -> Cable:
        """Return it as it lies, no longer fixed to these bodies, whose connectors those are."""
        nodes = tuple(
            CableNode(Pose(self.route.points[int(np.abs(self.places - at).argmin())]), origin=node.origin)
            if node.connector in connectors
            else node
            for node, at in zip(self.nodes, self.route.node_at, strict=True)
        )
        route = replace(self.route, anchors=tuple(it for it in self.route.anchors if it.body not in bodies))
        clamps = tuple(clamp for clamp in self.clamps if clamp.connector not in connectors)
        return replace(self, nodes=nodes, clamps=clamps, route=route)


class Fluid(Struct, frozen=True):
    """Wind or water. Where two overlap, the one with the lower level counts."""

    path: str
    density: float
    velocity: Vec3 = ZERO
    level: float = math.inf
    """The height of its surface."""
    origin: Origin = NOWHERE


class Gripper(Struct, frozen=True):
    """Takes hold of a cable that both jaws press on."""

    path: str
    frame: str
    """A connector between the jaws, whose y is the direction in which they close."""
    jaw_a: str
    jaw_b: str
    stiffness: float = 1e5
    angular_stiffness: float = 50.0
    slip_force: float = math.inf
    origin: Origin = NOWHERE


class CableFrame(Struct, frozen=True, eq=False):
    """A cable at one moment. What has n − 1 values belongs to the points between segments."""

    points: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (n + 1, 3)."""
    frames: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (n, 4): each segment's orientation, `w x y z`. A stripe along their x shows the twist."""
    tension: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (n,), in N."""
    curvature: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (n − 1,), in 1/m."""
    twist: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (n − 1,), in rad/m."""
    bend_torque: np.ndarray[Any, np.dtype[np.float64]]
    twist_torque: np.ndarray[Any, np.dtype[np.float64]]
    contact_force: np.ndarray[Any, np.dtype[np.float64]]
    """Shape (n,): the sum of the normal forces on each segment, in N."""
    anchors: tuple[Anchor, ...] = ()
    """Those of its route, and then the clamps that were added during the run."""
    pull: tuple[Vec3, Vec3] | None = None
    """The point that is being pulled, and where to."""


class GripFrame(Struct, frozen=True):
    cable: str = ""
    """Empty while it holds nothing."""
    at: float = 0.0
    point: Vec3 = ZERO
    force: Vec3 = ZERO
    """The cable's on the gripper, in world axes."""
    slipping: bool = False


def anchor_as_it_lies(places: FloatArray, points: FloatArray, frames: FloatArray, at: float) -> Pose:
    """Return a cable's position at a place, with its orientation at the nearest of its points."""
    nearest = int(np.abs(places - at).argmin())
    rot = unit_quat(frames[max(nearest - 1, 0)] + frames[min(nearest, len(frames) - 1)])
    return Pose(vec3(np.interp(at, places, column) for column in points.T), rot)
