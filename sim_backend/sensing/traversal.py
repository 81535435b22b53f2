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

Hit = tuple[float, int, int]
"""This is the distance from the eye, the solid, which is -1 for a miss, and the triangle."""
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
def eye_in(control: Row, solid: Row) -> Vec3:
    return components(world_axes(solid), sub(control.eye, solid.centre))


@inlined
def _score(hit: Hit) -> float:
    return hit[0] * (1 - _PRECEDENCE * hit[1])


@inlined
def _nearer(s: Tables, best: Hit, index: int, eye: Vec3, direction: Vec3, start: float, own_start: float) -> Hit:
    """Return the hit on a solid if that is the nearer, and otherwise `best`. `eye` is in the solid's frame."""
    solid, triangle = s.solids[index], 0
    own, along = solid.mechanism == s.control[0].mechanism, components(world_axes(solid), direction)
    earliest = own_start if own else start
    if solid.kind == BOX:
        distance = into_box(solid.size, eye, along)
    elif solid.kind == CAPSULE:
        distance = into_capsule(solid.size, eye, along)
    elif solid.kind == CYLINDER:
        distance = into_cylinder(solid.size, eye, along)
    else:
        distance, triangle = _into_mesh(s, solid, eye, along, earliest, abs(best[0]) * _SLACK, own)
    hit = distance, index, triangle
    return hit if distance >= earliest and _score(hit) < _score(best) else best


@inlined
def _ground_hit(s: Tables, direction: Vec3, start: float, end: float) -> Hit:
    control, ground = s.control[0], s.solids[0]
    rise = dot(direction, control.up)
    distance = dot(sub(ground.centre, control.eye), control.up) / rise
    return (distance, 0, 0) if ground.kind == PLANE and rise < 0 and start <= distance <= end else (end, -1, 0)


@kernel
def first_hit(s: Tables, direction: Vec3, start: float, own_start: float, end: float, drawn_only: bool) -> Hit:
    """Search the tree. The sensor's own mechanism counts from `own_start` on, and all else from the earlier `start`."""
    control, leaves, best = s.control[0], len(s.leaves), _ground_hit(s, direction, start, end)
    inverse, node, top = reciprocals(direction), 1, 0
    while node:
        reach = abs(best[0]) * _SLACK
        if node < leaves:
            node, top = _descend(s.boxes, 0, node, (control.eye, inverse, start, reach), s.stack, top)
        else:
            index, node = s.leaves[node - leaves], 0
            if index and (s.solids[index].alpha > 0 or not drawn_only):
                best = _nearer(s, best, index, eye_in(control, s.solids[index]), direction, start, own_start)
        if not node:
            node, top = _resume(s.stack, top, 0, reach)
    return best


@inlined
def first_candidate_hit(s: Tables, direction: Vec3, start: float, own_start: float, end: float, count: int) -> Hit:
    """Like `first_hit`, but search only the first `count` candidates, which are sorted by their least distance."""
    best = _ground_hit(s, direction, start, end)
    for row in range(count):
        candidate = s.candidates[row]
        if candidate.distance > abs(best[0]) * _SLACK:
            break
        best = _nearer(s, best, candidate.solid, candidate.eye, direction, start, own_start)
    return best
