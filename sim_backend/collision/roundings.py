"""What a stretch of cable is bent round: a row of parallel pegs that stands for a shape's surface beneath it.

A bar or a ball is one peg of its own radius. A box or a coarse mesh has a peg of no radius at each crossed edge.
Anything else is the one peg that touches the surface beneath the stretch's two ends and its nearest place.
"""

from __future__ import annotations

import math

from sim_backend.collision.corners import find_corners
from sim_backend.collision.records import BOX, HULL
from sim_backend.collision.segments import probe_segment, to_primitive
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import across, between, cross, dot, norm, normalised, plus, sub

_FLAT = 0.02
"""A surface whose normal turns by less than this, in radians, counts as flat."""
_HOLLOW = 0.01
"""One that rises by more than this share of the stretch's length counts as hollow."""
_CENTRING = 0.01
"""This is the weight, in fitting a circle, of the wish that its centre lie beneath the nearest place."""


@inlined
def _circle(fit: Row, at: int) -> tuple[float, Vec3]:
    """Return the radius and the centre of the circle that touches the planes beneath the two ends, and plane `at`.

    With its centre R beneath that plane's point and u along from it, R·(1 − cos φ) + u·sin φ is how far the point lies
    beneath a plane at an angle φ. Where two of the planes coincide, least squares makes u nothing.
    """
    point, normal, first, last = fit.points[at], fit.normals[at], fit.normals[0], fit.normals[1]
    along = normalised(across(sub(last, first), normal))
    depth_a, depth_b = dot(sub(fit.points[0], point), first), dot(sub(fit.points[1], point), last)
    fall_a, fall_b, sine_a, sine_b = 1 - dot(first, normal), 1 - dot(last, normal), dot(first, along), dot(last, along)
    falls, mixed = fall_a**2 + fall_b**2, fall_a * sine_a + fall_b * sine_b
    sines = (sine_a**2 + sine_b**2) * (1 + _CENTRING) + _CENTRING * falls
    by_fall, by_sine = fall_a * depth_a + fall_b * depth_b, sine_a * depth_a + sine_b * depth_b
    shift = (falls * by_sine - mixed * by_fall) / (falls * sines - mixed * mixed)
    radius = (by_fall - mixed * shift) / falls
    return radius, plus(plus(point, normal, -max(radius, 0.0)), along, shift)


@kernel
def _find_planes(s: Tables, shape: Row, near: int, start: Vec3, end: Vec3) -> int:
    """Set the planes beneath the two ends and between them. Return which is the nearest, or -1 if an end has none."""
    fit, nearest, ends = s.roundings[0], -1, 0
    fit.distance = math.inf
    for index in range(probe_segment(s, shape, near, start, end)):
        probe = s.probes[index]
        if probe.key > 2:
            continue
        point, distance, normal = between(start, end, probe.share), probe.distance, probe.normal
        if probe.key == 2 and shape.kind < HULL:  # A probe blends the normals on both sides of its place.
            distance, normal = to_primitive(shape.kind, shape.size, point)
        fit.points[probe.key], fit.normals[probe.key] = plus(point, normal, -distance), normal
        ends += probe.key < 2
        if distance < fit.distance:
            fit.distance, nearest = distance, probe.key
    return nearest if ends == 2 else -1


@kernel
def fit_rounding(s: Tables, shape: Row, near: int, start: Vec3, end: Vec3) -> bool:
    """Fill the one row of `roundings`, in the shape's frame. Return whether the surface bulges along the stretch."""
    fit, nearest, edge = s.roundings[0], _find_planes(s, shape, near, start, end), sub(end, start)
    spread = sub(fit.normals[1], fit.normals[0])
    if nearest < 0 or not dot(spread, edge) > _FLAT * norm(edge):
        return False
    # With no nearer place between the ends, one that faces an edge gives the smaller circle.
    middle = 2 if nearest == 2 else 0 if _circle(fit, 0)[0] < _circle(fit, 1)[0] else 1
    (radius, centre), axis = _circle(fit, middle), cross(fit.normals[middle], spread)
    if not (radius > -_HOLLOW * norm(edge) and norm(axis) > 1e-6):
        return False
    fit.axis, fit.mean_radius = normalised(axis), max(radius, 0.0)
    fit.points[2], fit.normals[2] = fit.points[nearest], fit.normals[nearest]
    fit.outward, fit.radius = normalised(across(fit.normals[2], fit.axis)), 0.0
    if not ((shape.kind == BOX or shape.kind >= HULL) and find_corners(s, shape, near, start, edge)):
        fit.count, fit.pegs[0], fit.radius = 1, centre, fit.mean_radius
    return True
