"""The patch on which two convex solids touch: the overlap of their two faces, seen along the normal."""

from __future__ import annotations

import math

from sim_backend.collision.distance import nearest_on_a, separation
from sim_backend.collision.records import PATCH_POINTS, SLOP
from sim_backend.collision.support import find_face
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import across, add, between, cross, dot, negated, norm, normalised, plus, scale, sub

_STEEPEST = 0.5
"""The least cosine between the normal and a face that others are clipped against."""


@inlined
def add_point(patch: Table, count: int, on_b: Vec3, normal: Vec3, gap: float) -> int:
    point = patch[count]
    point.on_a, point.on_b, point.normal, point.gap = plus(on_b, normal, -gap), on_b, normal, gap
    return count + 1


@kernel
def snap_to_face(s: Tables, normal: Vec3, gap: float) -> tuple[Vec3, float]:
    """Find both solids' faces, and take the exact normal of either if it separates them as well.

    GJK's normal is only approximate against a curved side, and a pencil would roll down the error.
    """
    a, b = s.convexes[0], s.convexes[1]
    find_face(s, a, normal)
    find_face(s, b, negated(normal))
    for side in range(2):
        exact = negated(b.face_normal) if side else a.face_normal
        if exact == normal:
            break
        if dot(exact, normal) > 0.999:
            along = separation(s, exact)
            if along > gap - 1e-7 * min(a.thinnest, b.thinnest):
                find_face(s, s.convexes[1 - side], exact if side else negated(exact))
                return exact, along
    return normal, gap


@kernel
def add_patch(s: Tables, count: int, normal: Vec3, gap: float, margin: float, nearest_too: bool) -> int:
    """Add to the first `count` points of `patch` those of the two faces that are within `margin`. Return the count.

    With `nearest_too`, the solids' nearest point is added if the faces miss it, as where two edges cross.
    """
    first, count = count, add_clipped(s, count, normal, margin)
    if nearest_too and deepest(s.patch, first, count) > gap + SLOP / 10:
        on_b = plus(nearest_on_a(s), normal, s.convexes[0].rounding + gap)
        count = add_point(s.patch, count, on_b, normal, gap)
    return count


@inlined
def deepest(patch: Table, first: int, count: int) -> float:
    least = math.inf
    for index in range(first, count):
        least = min(least, patch[index].gap)
    return least


@kernel
def add_clipped(s: Tables, count: int, normal: Vec3, margin: float) -> int:
    """Add the corners of the overlap of the two faces that `find_face` has found."""
    a, b = s.convexes[0], s.convexes[1]
    facing_a = dot(a.face_normal, normal) if a.corners > 2 else 0.0
    facing_b = -dot(b.face_normal, normal) if b.corners > 2 else 0.0
    if max(facing_a, facing_b) < _STEEPEST:
        return _add_side_by_side(s, count, normal, margin) if a.corners == b.corners == 2 else count
    swapped = facing_b > facing_a + 1e-9
    reference, incident = (b, a) if swapped else (a, b)
    start, corners = _clip(s.polygons, reference, incident, normal)
    for index in range(start, start + corners):
        corner = s.polygons[index]
        height = dot(sub(corner, reference.face[0]), reference.face_normal) / max(facing_a, facing_b)
        gap = height - a.rounding - b.rounding
        if gap < margin:
            on_b = plus(corner, normal, a.rounding + gap if swapped else -b.rounding)
            count = add_point(s.patch, count, on_b, normal, gap)
    return count


@kernel
def _clip(polygons: Table, reference: Row, incident: Row, normal: Vec3) -> tuple[int, int]:
    """Cut the incident face to the prism on the reference face. Return where its corners start, and how many."""
    middle, half, start, corners = ZERO, len(polygons) // 2, 0, incident.corners
    for index in range(reference.corners):
        middle = plus(middle, reference.face[index], 1 / reference.corners)
    for index in range(corners):
        polygons[index] = incident.face[index]
    for edge in range(reference.corners):
        origin = reference.face[edge]
        outward = cross(sub(reference.face[edge + 1 if edge + 1 < reference.corners else 0], origin), normal)
        inside = dot(sub(middle, origin), outward)
        outward = negated(outward) if inside > 0 else outward
        # Edges that coincide, as in a stack of like boxes, must not cut one another by rounding.
        level, other, kept = dot(origin, outward) + 1e-7 * abs(inside), half - start, 0
        for index in range(corners):
            here, there = polygons[start + index], polygons[start + (index + 1 if index + 1 < corners else 0)]
            beyond, next_beyond = dot(here, outward) - level, dot(there, outward) - level
            if beyond <= 0:
                polygons[other + kept] = here
                kept += 1
            if (beyond <= 0) != (next_beyond <= 0) and (corners > 2 or index == 0):
                polygons[other + kept] = between(here, there, beyond / (beyond - next_beyond))
                kept += 1
        start, corners = other, min(kept, half // 2)
    return start, corners


@kernel
def _add_side_by_side(s: Tables, count: int, normal: Vec3, margin: float) -> int:
    """Add the two ends of the stretch along which two lines lie together, as those of two parallel cylinders do."""
    a, b = s.convexes[0], s.convexes[1]
    along = sub(a.face[1], a.face[0])
    start, end = (
        dot(sub(b.face[0], a.face[0]), along) / dot(along, along),
        dot(sub(b.face[1], a.face[0]), along) / dot(along, along),
    )
    low, high = max(min(start, end), 0.0), min(max(start, end), 1.0)
    for side in range(2 if high > low + 1e-6 else 0):
        share = high if side else low
        point = between(b.face[0], b.face[1], (share - start) / (end - start))
        apart = sub(point, plus(a.face[0], along, share))
        gap = dot(apart, normal) - a.rounding - b.rounding
        if gap < margin and norm(across(apart, normal)) < 0.02 * min(a.thinnest, b.thinnest):
            count = add_point(s.patch, count, plus(point, normal, -b.rounding), normal, gap)
    return count


@kernel
def thin_out(patch: Table, count: int, size: float) -> int:
    """Keep the deepest point and those that spread the patch most, without repeats. `size` is the smaller solid's.

    A later point must be clearly better to be preferred, so that rounding cannot change the choice at every step.
    """
    if count < 2:
        return count
    least, spare = deepest(patch, 0, count), len(patch) - 1
    for index in range(count):
        patch[index].score = math.inf
    for kept in range(min(count, PATCH_POINTS)):
        best, most = -1, 1e-3 * size
        for index in range(kept, count):
            point = patch[index]
            if kept:
                last = patch[kept - 1]
                away = norm(sub(point.on_b, last.on_b)) + size * norm(sub(point.normal, last.normal))
                point.score = min(point.score, away)
                worth = point.score / (1 + max(point.gap - least - SLOP, 0.0) / (0.01 * size))
                if point.score > 1e-3 * size and (best < 0 or worth > 1.001 * most):
                    best, most = index, worth
            elif best < 0 and point.gap < least + SLOP / 100:
                best = index
        if best < 0:
            return kept
        if best != kept:
            patch[spare] = patch[kept]
            patch[kept] = patch[best]
            patch[best] = patch[spare]
    return min(count, PATCH_POINTS)


@inlined
def shift_patch(patch: Table, count: int, of_a: Vec3, of_b: Vec3) -> None:
    """Move the points on each solid, and change the gaps to match."""
    for index in range(count):
        point = patch[index]
        point.on_a, point.on_b = add(point.on_a, of_a), add(point.on_b, of_b)
        point.gap += dot(sub(of_b, of_a), point.normal)


@inlined
def direction_between(a: Row, b: Row) -> Vec3:
    apart = sub(b.centre, a.centre)
    return normalised(apart) if norm(apart) > 1e-12 else scale((1.0, 2.0, 2.0), 1 / 3)
