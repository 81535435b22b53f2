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
"""This caps the default stretch viscosity, in Pa·s. The usual damping would triple a shock load on steel rope."""
DIRECTIONS = ("bend", "twist", "stretch")
Fixing = Literal["ball", "lock", "slide"]
"""A ball holds a place of the cable, a lock also its orientation, and a slide is a guide that it runs through."""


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
        """Return the second moments of area for bending about x and about y, in m⁴."""
        share = self.area / (16 if self.round else 12)
        return share * self.height**2, share * self.width**2

    @property
    def torsion_constant(self) -> float:
        """Return J in m⁴. A rectangle warps, so its J is below its polar moment; Saint-Venant's series gives it."""
        if self.round:
            return sum(self.second_moments)
        short, long = sorted((self.width, self.height))
        series = sum(math.tanh(k * math.pi * long / (2 * short)) / k**5 for k in range(1, 20, 2))
        return long * short**3 / 3 * (1 - 192 / math.pi**5 * short / long * series)


class CableMaterial(Struct, frozen=True):
    """A cable's material as the file states it.

    None falls back to the more general value, and a data sheet's stiffness overrides a modulus.
    """

    path: str
    density: float = 1000.0
    young: float | None = None
    poisson: float = 0.3
    damping: float | None = None
    """Damping is in seconds: viscous stress is damping times modulus times strain rate."""
    young_bend: float | None = None
    young_twist: float | None = None
    young_stretch: float | None = None
    damping_bend: float | None = None
    damping_twist: float | None = None
    damping_stretch: float | None = None
    yield_bend: float | None = None
    """Beyond this torque the cable deforms plastically."""
    yield_twist: float | None = None
    mass_per_length: float | None = None
    bend_stiffness: float | None = None
    """This is EI. For a rectangle it is that of the direction in which it bends more easily."""
    twist_stiffness: float | None = None
    stretch_stiffness: float | None = None
    min_bend_radius: float | None = None
    max_twist: float | None = None
    """The limit is in rad/m."""
    max_tension: float | None = None
    origin: Origin = NOWHERE
    bend_cycles: float | None = None
    """It is rated for this many bends to `flex_radius` or, without that, to `min_bend_radius`."""
    flex_radius: float | None = None
    twist_cycles: float | None = None
    """It is rated for this many cycles of ± `flex_twist` or, without that, of ± `max_twist`."""
    flex_twist: float | None = None
    fatigue_exponent: float = 2.0
    """Its life goes as the range of a cycle to the power of minus this."""

    def unrated(self) -> CableMaterial:
        """Return the material without its limits and ratings, which change only the verdict on a run."""
        ratings = (
            "min_bend_radius",
            "max_twist",
            "max_tension",
            "bend_cycles",
            "flex_radius",
            "twist_cycles",
            "flex_twist",
        )
        return replace(self, origin=NOWHERE, fatigue_exponent=0.0, **dict.fromkeys(ratings))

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
        """Return Young's modulus for one of `DIRECTIONS`.

        If none is stated for it, use the first direction that has one.
        """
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
    """The pose is in the world frame, and counts only without a connector."""
    connector: str = ""
    joint: Fixing = "ball"
    length: float | None = None
    """This is the length of cable from the previous node."""
    oriented: bool = False
    """This is true if the file states the rotation of `pose`."""
    origin: Origin = NOWHERE
    bulge: Vec3 | None = None
    """The slack from the previous node is laid towards this side, in the axes of the connector or pose."""


class Clamp(Struct, frozen=True):
    """Attaches a connector's body to a place on the cable, without moving either."""

    at: float
    connector: str
    joint: Fixing = "ball"
    origin: Origin = NOWHERE


class CableSection(Struct, frozen=True):
    """A length of cable with its own material or cross-section.

    It takes the segments whose middles lie in it, and a later section overrides an earlier one.
    """

    start: float
    end: float
    material: str
    section: CrossSection
    origin: Origin = NOWHERE


class Anchor(Struct, frozen=True):
    """A place at which a cable is fixed to a body."""

    at: float
    connector: str
    body: str
    pose: Pose
    """This is the cable's pose at that place, in the body's frame."""
    joint: Fixing = "ball"


class Route(Struct, frozen=True):
    """The cable as it is laid at the start, in the world."""

    points: tuple[Vec3, ...] = ()
    frames: tuple[Quat, ...] = ()
    lengths: tuple[float, ...] = ()
    """These are the rest lengths of the segments."""
    node_at: tuple[float, ...] = ()
    """These are the places of the cable's nodes."""
    anchors: tuple[Anchor, ...] = ()
    """The anchors of fixed nodes come first, and then those of clamps."""
    error: float = 0.0
    """This is the largest error in metres, of a segment's length or of a node's distance from the cable."""


class Cable(Struct, frozen=True, dict=True):
    """A cable as its file describes it, with the route along which it starts."""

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
    """The cable does not collide with these bodies and cables."""
    route: Route = Route()
    """The route is empty only while the file is being read."""
    origin: Origin = NOWHERE

    @property
    def segments(self) -> int:
        return len(self.route.lengths)

    @cached_property
    def places(self) -> FloatArray:
        """Return the place of each point, shape (n + 1,)."""
        return np.concatenate([[0.0], np.cumsum(self.route.lengths)])

    @property
    def rest_length(self) -> float:
        return float(self.places[-1])

    @cached_property
    def makeup(self) -> tuple[tuple[str, CrossSection], ...]:
        """Return the material and the cross-section of each segment."""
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
        """Return the cable in the same shape, detached from these bodies and their connectors."""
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
    """This is the height of the fluid's surface."""
    origin: Origin = NOWHERE
    bodies: bool = True
    """If false, it acts only on cables and wires."""


class Gripper(Struct, frozen=True):
    """Two jaws that hold a cable when both press on it."""

    path: str
    frame: str
    """This names a connector between the jaws, whose y is the direction in which they close."""
    jaw_a: str
    jaw_b: str
    stiffness: float = 1e5
    angular_stiffness: float = 50.0
    slip_force: float = math.inf
    origin: Origin = NOWHERE


class CableFrame(Struct, frozen=True, eq=False):
    """A cable's shape and loads at one moment. An array of n − 1 values belongs to the points between segments."""

    points: np.ndarray[Any, np.dtype[np.float64]]
    """These are the ends of the segments in the world frame, shape (n + 1, 3)."""
    frames: np.ndarray[Any, np.dtype[np.float64]]
    """These are the segments' orientations as `w x y z`, shape (n, 4). A stripe along their x shows the twist."""
    tension: np.ndarray[Any, np.dtype[np.float64]]
    """The tension is in N, shape (n,)."""
    curvature: np.ndarray[Any, np.dtype[np.float64]]
    """The curvature is in 1/m, shape (n − 1,)."""
    twist: np.ndarray[Any, np.dtype[np.float64]]
    """The twist is in rad/m, shape (n − 1,)."""
    bend_torque: np.ndarray[Any, np.dtype[np.float64]]
    twist_torque: np.ndarray[Any, np.dtype[np.float64]]
    contact_force: np.ndarray[Any, np.dtype[np.float64]]
    """This is the sum of the normal forces on each segment in N, shape (n,)."""
    anchors: tuple[Anchor, ...] = ()
    """The route's anchors come first, and then the clamps that were added during the run."""
    pull: tuple[Vec3, Vec3] | None = None
    """This holds the point that the user is pulling, and its target."""


class GripFrame(Struct, frozen=True):
    """The state of a gripper at one moment."""

    cable: str = ""
    """This is empty while the gripper holds nothing."""
    at: float = 0.0
    point: Vec3 = ZERO
    force: Vec3 = ZERO
    """This is the cable's force on the gripper, in world axes."""
    slipping: bool = False


def anchor_as_it_lies(places: FloatArray, points: FloatArray, frames: FloatArray, at: float) -> Pose:
    """Return a cable's position at a place, with its orientation at the nearest of its points."""
    nearest = int(np.abs(places - at).argmin())
    rot = unit_quat(frames[max(nearest - 1, 0)] + frames[min(nearest, len(frames) - 1)])
    return Pose(vec3(np.interp(at, places, column) for column in points.T), rot)
