"""Finds the first solid along a ray, through a tree of boxes round the solids and one round each mesh's triangles."""

from __future__ import annotations

import math

from sim_backend.model.pose import Mat3, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import components, dot, sub
from sim_backend.sensing.intersections import (
    into_box,
    into_capsule,
    into_cylinder,
    reciprocals,
    through_bounds,
    through_triangle,
)
from sim_backend.sensing.records import BOX, CAPSULE, CYLINDER, PLANE, TREE_DEPTH

_PRECEDENCE = 1e-12
"""Each solid counts as nearer than the one before it by this fraction, so the later of two flush surfaces is seen."""
_SLACK = 1 + 1e-6
"""A search goes on this far past the best hit, which covers the precedence of a million solids."""


@inlined
def world_axes(solid: Row) -> Mat3:
    return solid.axes[0], solid.axes[1], solid.axes[2]


@inlined
def _descend(
    boxes: Table, root: int, node: int, ray: tuple[Vec3, Vec3, float, float], stack: Table, top: int
) -> tuple[int, int]:
    """Return the nearer child of a node that the ray meets, or 0, and the top of the stack, which gets the other."""
    origin, inverse, start, end = ray
    left, right = boxes[root + 2 * node], boxes[root + 2 * node + 1]
    a = through_bounds(left.low, left.high, origin, inverse, start)
    b = through_bounds(right.low, right.high, origin, inverse, start)
    swapped = 1 if b < a else 0
    nearer, further = (b, a) if b < a else (a, b)
    stack[top].node, stack[top].distance = 2 * node + 1 - swapped, further
    return 2 * node + swapped if nearer <= end else 0, top + 1 if further <= end else top


@inlined
def _resume(stack: Table, top: int, bottom: int, end: float) -> tuple[int, int]:
    """Return the last node on the stack that begins before `end`, or 0, and the new top."""
    while top > bottom:
        top -= 1
        if stack[top].distance <= end:
            return stack[top].node, top
    return 0, top


@kernel
def _into_mesh(
    s: Tables, solid: Row, origin: Vec3, direction: Vec3, start: float, end: float, own: bool
) -> tuple[float, int]:
    """Return the distance and the triangle. A mesh has two sides, unless it may be the sensor's own housing."""
    inverse, best, found = reciprocals(direction), math.inf, 0
    node, top = 1, TREE_DEPTH
    while node:
        if node < solid.leaves:
            ray = (origin, inverse, start, end)
            node, top = _descend(s.triangle_boxes, 2 * solid.first_triangle, node, ray, s.stack, top)
        else:
            row, node = solid.first_triangle + node - solid.leaves, 0
            distance, _, _, front = through_triangle(s.triangles[row], origin, direction)
            if start <= distance < end and (front or (distance > abs(start) and not own)):
                best, end, found = distance, distance, row
        if not node:
            node, top = _resume(s.stack, top, TREE_DEPTH, end)
    return best, found


@inlined
def _into_solid(s: Tables, solid: Row, direction: Vec3, start: float, end: float, own: bool) -> tuple[float, int]:
    axes = world_axes(solid)
    origin, along = components(axes, sub(s.control[0].eye, solid.centre)), components(axes, direction)
    if solid.kind == BOX:
        return into_box(solid.size, origin, along), 0
    if solid.kind == CAPSULE:
        return into_capsule(solid.size, origin, along), 0
    if solid.kind == CYLINDER:
        return into_cylinder(solid.size, origin, along), 0
    return _into_mesh(s, solid, origin, along, start, end, own)


@kernel
def first_hit(
    s: Tables, direction: Vec3, start: float, own_start: float, end: float, least_alpha: float
) -> tuple[float, int, int]:
    """Return the distance from the eye, the solid and the triangle of the first hit. The solid is -1 for none.

    The sensor's own mechanism counts from `own_start` on, and all else from `start`, which is no later.
    """
    control, ground, leaves = s.control[0], s.solids[0], len(s.leaves)
    best, score, found, found_triangle = end, end * _SLACK, -1, 0
    rise = dot(direction, control.up)
    if ground.kind == PLANE and rise < 0:
        distance = dot(sub(ground.centre, control.eye), control.up) / rise
        if start <= distance <= end:
            best, score, found = distance, distance, 0
    inverse, node, top = reciprocals(direction), 1, 0
    while node:
        reach = abs(best) * _SLACK
        if node < leaves:
            node, top = _descend(s.boxes, 0, node, (control.eye, inverse, start, reach), s.stack, top)
        else:
            index, node = s.leaves[node - leaves], 0
            solid = s.solids[index]
            if index and solid.alpha >= least_alpha:
                own = solid.mechanism == control.mechanism
                earliest = own_start if own else start
                distance, triangle = _into_solid(s, solid, direction, earliest, reach, own)
                if earliest <= distance <= end and distance * (1 - _PRECEDENCE * index) < score:
                    best, score, found, found_triangle = distance, distance * (1 - _PRECEDENCE * index), index, triangle
        if not node:
            node, top = _resume(s.stack, top, 0, reach)
    return best, found, found_triangle
