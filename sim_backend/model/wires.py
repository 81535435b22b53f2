"""Wires: ropes that carry tension only, with their winches, sheaves and eyes.

A leg is the free length between two neighbouring elements. At a sheave it ends on the tangent point.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from sim_backend.model.cables import CrossSection
from sim_backend.model.pose import IDENTITY, ZERO, FloatArray, Pose, Vec3
from sim_backend.model.shapes import Appearance, Surface
from sim_backend.model.source import NOWHERE, Origin

ElementKind = Literal["node", "winch", "sheave", "eye"]
ARC_STEP = math.pi / 12
"""A wire is drawn round a sheave in chords of at most this angle."""
_TANGENT_ITERATIONS = 50


class WireElement(Struct, frozen=True):
    """A node, winch, sheave or eye. The fields of the other kinds keep their defaults."""

    kind: ElementKind
    path: str
    connector: str = ""
    """Only a node may have none. It is then a free end or, between the ends, a point that the wire starts through."""
    point: Vec3 = ZERO
    """This is the position of a node that has no connector, in the world frame."""
    length: float | None = None
    """This is the stated rest length of the leg from the previous element."""
    radius: float = 0.0
    """This is a sheave's pitch radius, to the centre line of the wire."""
    wrap: int = 0
    """From first end to last, the wire turns counter-clockwise (+1) or clockwise (−1) about a sheave's z."""
    efficiency: float = 1.0
    """This is the tension on the side that runs onto a turning sheave, over that on the side that pulls."""
    inertia: float = 0.0
    friction: float = 0.0
    stored: float = math.inf
    """This much wire is on a winch's drum at the start."""
    flim: float = math.inf
    brake: float = math.inf
    targetvel: float = 0.0
    origin: Origin = NOWHERE


class Wire(Struct, frozen=True):
    """A wire as its file describes it."""

    path: str
    material: str
    radius: float
    elements: tuple[WireElement, ...]
    drag: float = 1.2
    appearance: Appearance = Appearance()
    surface: Surface = Surface()
    apart: tuple[str, ...] = ()
    """The wire does not collide with these bodies."""
    legs: tuple[float, ...] = ()
    """These are the rest lengths of the legs at the start. They are empty only while the file is being read."""
    arcs: tuple[float, ...] = ()
    """This is the length of wire that lies on each element at the start, which is zero except on a sheave."""
    origin: Origin = NOWHERE
    resolution: float = 1.0
    """This multiplies the number of segments that the solver gives it where it sags or is slack."""

    @property
    def section(self) -> CrossSection:
        return CrossSection(2 * self.radius, 2 * self.radius)

    @property
    def rest_length(self) -> float:
        """Return the unstretched length at the start, without what is stored on winches."""
        return sum(self.legs) + sum(self.arcs)

    def moved(self, pose: Pose) -> Wire:
        elements = (it if it.connector else replace(it, point=pose.apply(it.point)) for it in self.elements)
        return replace(self, elements=tuple(elements))


class WinchFrame(Struct, frozen=True, array_like=True):
    """The state of a winch at one moment."""

    path: str
    paid_out: float
    stored: float
    force: float
    targetvel: float


class WireFrame(Struct, frozen=True, eq=False):
    """A wire's shape and tension at one moment. The number of points may differ from one frame to the next."""

    path: str
    points: np.ndarray[Any, np.dtype[np.float64]]
    """This is the centre line in the world frame, with the arcs round sheaves, shape (n + 1, 3)."""
    tension: np.ndarray[Any, np.dtype[np.float64]]
    """This is the tension between each point and the next, in N, shape (n,)."""
    radius: float
    winches: tuple[WinchFrame, ...] = ()
    source: str = ""
    """After a cut, this names the model's wire whose material and appearance it has. If empty, that is `path`."""
    places: np.ndarray[Any, np.dtype[np.float64]] | None = None
    """This is each point's rest length from the first, shape (n + 1,). If None, the distances stand in for it."""

    def along(self) -> FloatArray:
        """Return each point's place, which is what `cut` takes."""
        if self.places is not None:
            return self.places
        return np.concatenate([[0.0], np.cumsum(np.linalg.norm(np.diff(self.points, axis=0), axis=1))])


class TautPath(Struct, frozen=True):
    """The path of a wire whose legs are all straight. Each tuple but `legs` has one entry for each element."""

    arrivals: tuple[Vec3, ...]
    """The wire reaches each element at this point, which on a sheave is a tangent point."""
    departures: tuple[Vec3, ...]
    angles: tuple[float, ...]
    """These are the angles of wrap, from 0 to 2π."""
    arcs: tuple[float, ...]
    legs: tuple[float, ...]


def taut_path(elements: Sequence[WireElement], poses: Sequence[Pose]) -> TautPath:
    """Return the taut path through elements at these world poses.

    A leg that leaves a sheave's plane touches the rim where its projection onto that plane does.
    """
    arrivals, departures = [pose.trn for pose in poses], [pose.trn for pose in poses]
    for i in range(len(elements) - 1):
        for _ in range(_TANGENT_ITERATIONS):  # Between two sheaves, each tangent point depends on the other.
            before = arrivals[i + 1]
            departures[i] = _tangent_point(elements[i], poses[i], before, -1)
            arrivals[i + 1] = _tangent_point(elements[i + 1], poses[i + 1], departures[i], 1)
            if math.dist(before, arrivals[i + 1]) <= 1e-12 * elements[i + 1].radius:
                break
    angles = []
    for element, pose, arrival, departure in zip(elements, poses, arrivals, departures, strict=True):
        turn = element.wrap * (_bearing(pose, departure) - _bearing(pose, arrival))
        angles.append(max((turn + 1e-6) % math.tau - 1e-6, 0.0) if element.radius else 0.0)
    arcs = (element.radius * angle for element, angle in zip(elements, angles, strict=True))
    legs = map(math.dist, departures[:-1], arrivals[1:])
    return TautPath(tuple(arrivals), tuple(departures), tuple(angles), tuple(arcs), tuple(legs))


def arc_points(element: WireElement, pose: Pose, arrival: Vec3, angle: float) -> list[Vec3]:
    """Return points on a sheave's rim from `arrival` through an angle of wrap, or `arrival` alone if that is zero."""
    if not angle:
        return [arrival]
    start, count = _bearing(pose, arrival), math.ceil(angle / ARC_STEP)
    return [_on_rim(element, pose, start + element.wrap * angle * i / count) for i in range(count + 1)]


def taut_line(elements: Sequence[WireElement], poses: Sequence[Pose]) -> FloatArray:
    """Return the taut path as points, with its arcs, shape (n, 3)."""
    path = taut_path(elements, poses)
    parts = map(arc_points, elements, poses, path.arrivals, path.angles)
    return np.array([point for part in parts for point in part])


def natural_wraps(elements: Sequence[WireElement], poses: Sequence[Pose]) -> tuple[WireElement, ...]:
    """Return the elements with each unstated `wrap` set to the side that leads on to the next element.

    Between two blocks, the elements before and after a sheave lie in line with it. It then turns the same way as the
    nearest other sheave, so that the falls do not cross.
    """
    wraps = [element.wrap for element in elements]
    sheaves = [i for i, element in enumerate(elements) if element.kind == "sheave"]
    for i in (i for i in sheaves if not wraps[i]):
        (ax, ay, _), (bx, by, _) = (poses[i].inverse().apply(poses[j].trn) for j in (i - 1, i + 1))
        turn = ay * bx - ax * by
        if abs(turn) > 0.05 * elements[i].radius * min(math.hypot(ax, ay), math.hypot(bx, by)):
            wraps[i] = 1 if turn > 0 else -1
    for i in (i for i in sheaves if not wraps[i]):
        nearest = min((j for j in sheaves if wraps[j]), key=lambda j: abs(j - i), default=None)
        relative = IDENTITY if nearest is None else poses[i].inverse() @ poses[nearest]
        same_way = 1 if relative.matrix()[2, 2] >= 0 else -1
        wraps[i] = 1 if nearest is None else wraps[nearest] * same_way
    return tuple(replace(element, wrap=wrap) for element, wrap in zip(elements, wraps, strict=True))


def _bearing(pose: Pose, point: Vec3) -> float:
    x, y, _ = pose.inverse().apply(point)
    return math.atan2(y, x)


def _on_rim(element: WireElement, pose: Pose, bearing: float) -> Vec3:
    return pose.apply((element.radius * math.cos(bearing), element.radius * math.sin(bearing), 0.0))


def _tangent_point(element: WireElement, pose: Pose, other: Vec3, arriving: int) -> Vec3:
    """Return where a leg from (`arriving` is 1) or to (−1) the point `other` meets an element."""
    if not element.radius:
        return pose.trn
    x, y, _ = pose.inverse().apply(other)
    offset = math.acos(element.radius / max(math.hypot(x, y), element.radius))
    return _on_rim(element, pose, math.atan2(y, x) + arriving * element.wrap * offset)
