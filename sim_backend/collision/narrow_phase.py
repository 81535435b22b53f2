"""The contact points of two shapes, found before they touch, so that nothing passes through anything.

A contact is a plane that the shapes may not cross. A plane that is taken from where they stand would stop a shape that
only flies past the other, or slides onto it from a neighbour. So the shapes are first moved to where they would meet.
"""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping, turned_extent
from sim_backend.collision.distance import best_normal, nearest_direction, nearest_on_a, separation
from sim_backend.collision.patches import (
    add_clipped,
    add_patch,
    add_point,
    deepest,
    direction_between,
    shift_patch,
    snap_to_face,
    thin_out,
)
from sim_backend.collision.records import BOX, FACE_CORNERS, HULL, MESH, PLANE, SLOP
from sim_backend.collision.support import find_face, furthest_point, place_triangle
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    axes_of,
    cross,
    dot,
    exponential,
    inverse,
    negated,
    norm,
    normalised,
    plus,
    product,
    rotated,
    scale,
    sub,
)


@kernel
def gap_beyond(s: Tables, normal: Vec3, reach: float) -> tuple[Vec3, float]:
    """Return a normal for the two placed shapes, and a gap that is past `reach` only if they are that far apart.

    `normal` is the last one found, or zero.
    """
    a, b = s.convexes[0], s.convexes[1]
    if a.kind == PLANE:
        normal = axes_of(a.rot)[2]
        return normal, dot(sub(furthest_point(s, b, negated(normal)), a.trn), normal) - b.rounding
    if a.kind == MESH:
        return normal, 0.0 if _near_triangles(s, reach) else 2 * reach
    normal = direction_between(a, b) if normal == ZERO else normal
    gap = separation(s, normal)
    return (normal, gap) if gap > reach else best_normal(s, normal)


@kernel
def find_contacts(s: Tables, normal: Vec3, margin: float, motion: Vec3, turn: Vec3) -> tuple[int, Vec3, float]:
    """Fill `patch` with the contact points of the two placed shapes that are within `margin`.

    b is expected to move by `motion` relative to a, and to turn by the rotation vector `turn`. `normal` is the last
    one found, or zero. Return the number of points, the normal, and how far the shapes may close without a new point.
    """
    a, b = s.convexes[0], s.convexes[1]
    size = norm(s.shapes[b.shape].extent)
    if a.kind == PLANE:
        normal, (count, gap) = axes_of(a.rot)[2], _on_plane(s, margin, turn)
    elif a.kind == MESH:
        count, gap = _on_mesh(s, margin, size), margin
    else:
        size = min(size, norm(s.shapes[a.shape].extent))
        count, normal, gap = _on_convex(s, normal, margin, motion)
    return thin_out(s.patch, count, size), normal, max(gap, margin)


@kernel
def _on_plane(s: Tables, margin: float, turn: Vec3) -> tuple[int, float]:
    a, b, count = s.convexes[0], s.convexes[1], 0
    normal, least = gap_beyond(s, ZERO, margin)
    if least > margin:
        return 0, least
    find_face(s, b, negated(normal))
    for index in range(b.corners + (2 if b.kind == HULL else 0)):
        if index < b.corners:
            corner = b.face[index]
        else:  # A rolling hull is on its lowest vertex now, and on another by the end of the step.
            corner = furthest_point(s, b, rotated(exponential(scale(turn, b.corners - index)), negated(normal)))
        gap = dot(sub(corner, a.trn), normal) - b.rounding
        if gap < margin:
            count = add_point(s.patch, count, plus(corner, normal, -b.rounding), normal, gap)
    return count, least


@kernel
def _on_convex(s: Tables, normal: Vec3, margin: float, motion: Vec3) -> tuple[int, Vec3, float]:
    a, b = s.convexes[0], s.convexes[1]
    normal = direction_between(a, b) if normal == ZERO else normal
    gap = separation(s, normal)
    if gap > margin:
        return 0, normal, gap
    count, normal, gap = _still_face_to_face(s, normal, gap, margin)
    if count:
        return count, normal, gap
    normal, gap = best_normal(s, normal)
    if gap > margin:
        return 0, normal, gap
    if gap < -2 * SLOP:
        normal, gap = _shallowest(s, normal, gap)
    share = 0.0
    for _ in range(4):  # This is conservative advancement: b moves up to the plane, and the plane is found again.
        closing = -dot(motion, normal)
        if gap < SLOP or gap > (1 - share) * closing:
            break
        share += gap / closing
        _move(b, scale(motion, gap / closing))
        normal, gap = best_normal(s, normal)
    closing = -(1 - share) * dot(motion, normal)
    if -SLOP < gap < closing + SLOP and dot(motion, normal) < -SLOP / 100 and norm(motion) > 5 * SLOP:
        normal, gap = _past_a_seam(s, normal, gap, motion)
    normal, gap = snap_to_face(s, normal, gap)
    count = add_patch(s, 0, normal, gap, margin, True)
    shift_patch(s.patch, count, ZERO, scale(motion, -share))
    return count, normal, 0.0


@inlined
def _move(convex: Row, shift: Vec3) -> None:
    convex.trn, convex.centre = add(convex.trn, shift), add(convex.centre, shift)


@kernel
def _still_face_to_face(s: Tables, normal: Vec3, gap: float, margin: float) -> tuple[int, Vec3, float]:
    """Spare the search where shapes rest on a face: its normal is the best if the deepest point lies within it."""
    a, b = s.convexes[0], s.convexes[1]
    find_face(s, a, normal)
    find_face(s, b, negated(normal))
    facing_a, facing_b = dot(a.face_normal, normal), -dot(b.face_normal, normal)
    if max(facing_a, facing_b) < 0.999:
        return 0, normal, gap
    exact = negated(b.face_normal) if facing_b > facing_a + 1e-9 else a.face_normal
    along = separation(s, exact)
    if abs(along) > SLOP:
        return 0, normal, gap
    find_face(s, a if facing_b > facing_a + 1e-9 else b, exact if facing_b > facing_a + 1e-9 else negated(exact))
    count = add_clipped(s, 0, exact, margin)
    return (count, exact, along) if deepest(s.patch, 0, count) < along + SLOP / 100 else (0, normal, gap)


@kernel
def _shallowest(s: Tables, normal: Vec3, gap: float) -> tuple[Vec3, float]:
    """Return the shortest way out of an overlap. The search finds only the nearest, so it is started several ways."""
    a, b = s.convexes[0], s.convexes[1]
    apart = direction_between(a, b)
    for start in range(7):
        solid = a if start < 3 else b
        if start < 6 and solid.kind != BOX and solid.kind != HULL and start % 3 < 2:
            continue
        way = axes_of(solid.rot)[start % 3] if start < 6 else apart
        way = negated(way) if dot(way, apart) < 0 else way
        along = separation(s, way)
        if along > gap:
            normal, gap = way, along
    return best_normal(s, normal)


@kernel
def _past_a_seam(s: Tables, normal: Vec3, gap: float, motion: Vec3) -> tuple[Vec3, float]:
    """Return another normal if b only grazes a on its way, as a box does that slides onto a flush neighbour."""
    a, b = s.convexes[0], s.convexes[1]
    aside = normalised(across(sub(b.centre, nearest_on_a(s)), normalised(motion)))
    b.sweep = motion
    other = nearest_direction(s, scale(aside, 0.01 * min(a.thinnest, b.thinnest) + 4 * SLOP), normal)
    grazes = separation(s, other) > -SLOP and dot(motion, other) > 0.1 * dot(motion, normal)
    for k in range(0 if grazes else 6):  # The search is slow on a round rim, so the shapes' own axes are tried too.
        axis = axes_of(a.rot if k < 3 else b.rot)[k % 3]
        axis = negated(axis) if dot(axis, normal) < 0 else axis
        if not grazes and dot(motion, axis) > 0.1 * dot(motion, normal) and separation(s, axis) > -SLOP:
            other, grazes = axis, True
    b.sweep = ZERO
    nearest_direction(s, scale(other if grazes else normal, 2 * SLOP), normal)  # This finds the nearest point again.
    return (other, separation(s, other)) if grazes else (normal, gap)


@kernel
def _near_triangles(s: Tables, margin: float) -> int:
    a, b = s.convexes[0], s.convexes[1]
    mesh, back = s.shapes[a.shape], inverse(a.rot)
    middle = rotated(back, sub(b.centre, a.trn))
    extent = turned_extent(product(back, b.rot), s.shapes[b.shape].extent, margin)
    low, high = sub(middle, extent), add(middle, extent)
    return overlapping(s.triangle_boxes, 2 * mesh.first_triangle, mesh.leaves, low, high, s.near_triangles)


@kernel
def _on_mesh(s: Tables, margin: float, size: float) -> int:
    a, b, count = s.convexes[0], s.convexes[1], 0
    first, trn, rot = s.shapes[a.shape].first_triangle, a.trn, a.rot
    for hit in range(_near_triangles(s, margin)):
        triangle = s.triangles[first + s.near_triangles[hit]]
        corners = triangle.corners
        place_triangle(
            a,
            add(trn, rotated(rot, corners[0])),
            add(trn, rotated(rot, corners[1])),
            add(trn, rotated(rot, corners[2])),
        )
        side = math.copysign(1.0, dot(sub(b.centre, a.centre), a.face_normal))
        facing = scale(a.face_normal, side)
        if facing == ZERO or separation(s, facing) > margin:
            continue
        normal, gap = best_normal(s, facing)
        if gap > margin:
            continue
        exposed = _exposed(a, triangle.bends, side, nearest_on_a(s), normal, facing)
        start = count
        if exposed:
            normal, gap = snap_to_face(s, normal, gap)
            count = add_patch(s, count, normal, gap, margin, True)
        else:
            find_face(s, a, facing)
            find_face(s, b, negated(facing))
            count = add_clipped(s, count, facing, margin)
        if deepest(s.patch, start, count) < gap - margin:  # Those corners lie behind the triangle, and not against it.
            count = start
        if count > len(s.patch) - 4 * FACE_CORNERS:
            count = thin_out(s.patch, count, size)
    return count


@kernel
def _exposed(triangle: Row, bends: Vec3, side: float, point: Vec3, normal: Vec3, facing: Vec3) -> bool:
    """Whether a normal at a point of a triangle is one of the whole surface. At an edge within a floor it is not."""
    for index in range(3):
        start, end = triangle.face[index], triangle.face[(index + 1) % 3]
        outward = normalised(cross(sub(end, start), scale(facing, side)))
        on_edge = dot(sub(point, start), outward) > -1e-6 * norm(sub(end, start))
        widest = math.pi if math.isnan(bends[index]) else max(side * bends[index], 0.0) + 1e-3
        if on_edge and math.atan2(dot(normal, outward), dot(normal, facing)) > widest:
            return False
    return True
