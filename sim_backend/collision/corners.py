"""The edges of a box or a mesh that a taut stretch of cable crosses, in order, for `roundings.py`.

They are the convex hull of the shape's cross-section, between the places beneath the stretch's two ends.
"""

from __future__ import annotations

from sim_backend.collision.records import BOX, PEGS
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import across, between, cross, dot, norm, normalised, sub

_FLUSH = 1e-4
"""Places that differ by less than this share of the stretch's length count as one, or as lying in one plane."""


@inlined
def _box_corner(size: Vec3, bits: int) -> Vec3:
    return size[0] if bits & 1 else -size[0], size[1] if bits & 2 else -size[1], size[2] if bits & 4 else -size[2]


@inlined
def _edge(s: Tables, shape: Row, index: int) -> tuple[Vec3, Vec3]:
    """Return the ends of one of the three edges of each near triangle, or of each corner of a box."""
    if shape.kind == BOX:
        return _box_corner(shape.size, index // 3), _box_corner(shape.size, (index // 3) | (1 << index % 3))
    corners = s.triangles[shape.first_triangle + s.near_triangles[index // 3]].corners
    return corners[index % 3], corners[(index + 1) % 3]


@kernel
def _list_crossings(s: Tables, shape: Row, near: int, start: Vec3, sideways: Vec3, flush: float) -> int:
    """List in `polygons` where edges cross the stretch's plane, beneath the three planes and above the two ends' line.

    Return how many there are, or -1 if there is no room for them.
    """
    fit, count = s.roundings[0], 0
    above = normalised(cross(sub(fit.points[1], fit.points[0]), fit.axis))
    for index in range(3 * (8 if shape.kind == BOX else near)):
        one, two = _edge(s, shape, index)
        first, last = dot(sub(one, start), sideways), dot(sub(two, start), sideways)
        if (first < 0) == (last < 0):
            continue
        point = between(one, two, first / (first - last))
        within = dot(sub(point, fit.points[0]), above) > flush
        for plane in range(3):
            within &= dot(sub(point, fit.points[plane]), fit.normals[plane]) < 10 * flush
        if within and count == len(s.polygons):
            return -1
        if within:
            s.polygons[count], count = point, count + 1
    return count


@kernel
def find_corners(s: Tables, shape: Row, near: int, start: Vec3, edge: Vec3) -> bool:
    """Set the pegs of the rounding, whose planes and axis are known. Return whether there was room for them all."""
    fit, flush = s.roundings[0], _FLUSH * norm(edge)
    fit.count, fit.pegs[0] = 1, fit.points[0]
    if norm(across(sub(fit.points[1], fit.points[0]), fit.axis)) < flush:
        return True
    crossings = _list_crossings(s, shape, near, start, normalised(cross(edge, fit.outward)), flush)
    while crossings >= 0 and fit.count < PEGS:
        here, best, arrived = fit.pegs[fit.count - 1], fit.points[1], True
        for index in range(crossings):  # The next is the outermost, or the furthest of several that are in line.
            ahead, other = across(sub(best, here), fit.axis), across(sub(s.polygons[index], here), fit.axis)
            outside = dot(cross(other, ahead), fit.axis) / norm(ahead)
            further = outside > -flush and not arrived and dot(other, ahead) > dot(ahead, ahead)
            if outside > flush or further:
                best, arrived = s.polygons[index], False
        fit.pegs[fit.count], fit.count = best, fit.count + 1
        if arrived:
            return True
    return False
