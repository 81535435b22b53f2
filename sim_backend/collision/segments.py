"""Where a cable's segment stands towards a shape, in that shape's frame, or towards another segment."""

from __future__ import annotations

import math

from sim_backend.collision.records import BOX, CYLINDER, HULL, PLANE
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import across, between, clip, cross, dot, norm, normalised, plus, scale, sub

_PLANES = 3
"""One place of a segment keeps up to this many planes against a mesh, as in a corner."""
_SAME_SIDE = 0.85
"""The least cosine between two normals of what counts as one surface."""


@kernel
def to_primitive(kind: int, size: Vec3, point: Vec3) -> tuple[float, Vec3]:
    """Return a point's distance from a shape, negative inside, and the direction in which that grows."""
    x, y, z = point
    if kind == PLANE:
        return z, (0.0, 0.0, 1.0)
    upward = (0.0, 0.0, math.copysign(1.0, z))
    if kind == BOX:
        a, b, c = abs(x) - size[0], abs(y) - size[1], abs(z) - size[2]
        if max(a, b, c) <= 0:
            if c >= max(a, b):
                return c, upward
            return (a, (math.copysign(1.0, x), 0.0, 0.0)) if a > b else (b, (0.0, math.copysign(1.0, y), 0.0))
        away, radius = (math.copysign(max(a, 0.0), x), math.copysign(max(b, 0.0), y), max(c, 0.0) * upward[2]), 0.0
    elif kind == CYLINDER:
        out = math.sqrt(x * x + y * y)
        radial = (x / out, y / out, 0.0) if out > 0 else (1.0, 0.0, 0.0)
        a, c = out - size[0], abs(z) - size[2]
        if max(a, c) <= 0:
            return (a, radial) if a > c else (c, upward)
        away, radius = plus(scale(radial, max(a, 0.0)), upward, max(c, 0.0)), 0.0
    else:
        away, radius = (x, y, max(abs(z) - size[2], 0.0) * upward[2]), size[0]
    distance = norm(away)
    return distance - radius, scale(away, 1 / distance) if distance > 0 else (1.0, 0.0, 0.0)


@kernel
def _segment_to_primitive(kind: int, size: Vec3, start: Vec3, end: Vec3) -> tuple[float, float, Vec3]:
    """Return the share of the way, distance and direction of the nearest point of a segment, which is not an end.

    The distance to a convex shape is convex along a line, so its slope is bisected.
    """
    edge, low, high = sub(end, start), 0.0, 1.0
    for _ in range(12):
        middle = (low + high) / 2
        if dot(to_primitive(kind, size, between(start, end, middle))[1], edge) < 0:
            low = middle
        else:
            high = middle
    distance, before = to_primitive(kind, size, between(start, end, low))
    after = to_primitive(kind, size, between(start, end, high))[1]
    falling, rising = dot(before, edge), dot(after, edge)
    normal = between(before, after, falling / (falling - rising))
    length = norm(normal)
    return low, distance, scale(normal, 1 / length) if length > 1e-6 else before


@kernel
def between_segments(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> tuple[float, float]:
    """Return the shares of the way from a to b, and from c to d, of their nearest points."""
    u, v, w = sub(b, a), sub(d, c), sub(a, c)
    uu, uv, vv, uw, vw = dot(u, u), dot(u, v), dot(v, v) + 1e-300, dot(u, w), dot(v, w)
    skew = uu * vv - uv * uv
    first = clip((uv * vw - vv * uw) / skew if skew > 1e-10 * uu * vv else (uv / 2 - uw) / uu, 0.0, 1.0)
    second = (uv * first + vw) / vv
    if second < 0 or second > 1:
        second = clip(second, 0.0, 1.0)
        first = clip((uv * second - uw) / uu, 0.0, 1.0)
    return first, second


@inlined
def share_abreast(start: Vec3, end: Vec3, centre: Vec3, axis: Vec3) -> float:
    """Return the share of the way along the line from start to end that is nearest the line of an axis."""
    edge = across(sub(end, start), axis)
    return dot(sub(centre, start), edge) / (dot(edge, edge) + 1e-300)


@inlined
def _normal_of(corners: Table) -> Vec3:
    return cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]))


@kernel
def _on_triangle(corners: Table, point: Vec3) -> tuple[Vec3, float]:
    """Return a triangle's nearest point. If that is within its face, also the height above it; otherwise infinity."""
    normal, best, least = _normal_of(corners), point, math.inf
    for k in range(3):
        start = corners[k]
        edge, away = sub(corners[(k + 1) % 3], start), sub(point, start)
        if dot(cross(edge, away), normal) <= 0:
            found = plus(start, edge, clip(dot(away, edge) / (dot(edge, edge) + 1e-300), 0.0, 1.0))
            distance = norm(sub(point, found))
            if distance < least:
                best, least = found, distance
    if least < math.inf:
        return best, math.inf
    normal = normalised(normal)
    height = dot(sub(point, corners[0]), normal)
    return plus(point, normal, -height), height


@kernel
def probe_primitive(shape: Row, start: Vec3, end: Vec3, probes: Table) -> int:
    """List a segment's two ends and, if it is nearer, a place between them. Return how many that makes."""
    edge = sub(end, start)
    for slot in range(3):
        probe = probes[slot]
        if slot < 2:
            probe.share = slot
            probe.distance, probe.normal = to_primitive(shape.kind, shape.size, end if slot else start)
        elif min(-dot(probes[0].normal, edge), dot(probes[1].normal, edge)) > 1e-4 * norm(edge):
            probe.share, probe.distance, probe.normal = _segment_to_primitive(shape.kind, shape.size, start, end)
        else:
            return 2
        probe.key = slot
    return 3


@kernel
def probe_mesh(s: Tables, shape: Row, near: int, start: Vec3, end: Vec3, places: int) -> int:
    """As for a primitive, from the first `near` rows of `near_triangles`, but for only so many of the three places.

    Each place takes the nearest triangle, then the nearest that stands in front of that one's plane, and so on. Edges
    within a flat or convex surface thus give no plane to trip over, and both sides of a hollow do.
    """
    probes, count = s.probes, 0
    for slot in range(places):
        kept = count
        for rank in range(_PLANES):
            least, inside, probe = math.inf, False, probes[count]
            for index in range(near):
                corners = s.triangles[shape.first_triangle + s.near_triangles[index]].corners
                for k in range(3 if slot == 2 else 1):
                    if slot == 2:
                        share, along = between_segments(start, end, corners[k], corners[(k + 1) % 3])
                        if share <= 0 or share >= 1:
                            continue
                        surface, height = between(corners[k], corners[(k + 1) % 3], along), math.inf
                    else:
                        share = float(slot)
                        surface, height = _on_triangle(corners, end if slot else start)
                    away = sub(between(start, end, share), surface)
                    distance = norm(away)
                    for earlier in range(kept, count):
                        if dot(surface, probes[earlier].normal) - probes[earlier].height < 0.02 * distance:
                            distance = math.inf
                    if distance < least:
                        least, inside = distance, shape.kind == HULL and height < -1e-12
                        away = _normal_of(corners) if distance < 1e-12 else away
                        probe.normal = scale(normalised(away), -1.0 if inside else 1.0)
                        probe.share, probe.distance = share, -distance if inside else distance
                        probe.key, probe.height = slot + 3 * rank, dot(surface, probe.normal)
            if least == math.inf:
                break
            count += 1
            if inside and slot == 1:
                return count
            if shape.kind == HULL:
                break
    return count


@inlined
def probe_segment(s: Tables, shape: Row, near: int, start: Vec3, end: Vec3) -> int:
    if shape.kind >= HULL:
        return probe_mesh(s, shape, near, start, end, 3)
    return probe_primitive(shape, start, end, s.probes)


@inlined
def probe_point(s: Tables, shape: Row, near: int, point: Vec3) -> int:
    if shape.kind >= HULL:
        return probe_mesh(s, shape, near, point, point, 1)
    s.probes[0].distance, s.probes[0].normal = to_primitive(shape.kind, shape.size, point)
    return 1


@kernel
def nearest_point(s: Tables, shape: Row, near: int, point: Vec3) -> Vec3:
    """Return the nearest point of a shape's surface. For a mesh, the first `near` rows of `near_triangles` count."""
    if shape.kind < HULL:
        distance, direction = to_primitive(shape.kind, shape.size, point)
        return plus(point, direction, -distance)
    best, least = point, math.inf
    for index in range(near):
        found = _on_triangle(s.triangles[shape.first_triangle + s.near_triangles[index]].corners, point)[0]
        if norm(sub(point, found)) < least:
            best, least = found, norm(sub(point, found))
    return best


@kernel
def probe_facing(s: Tables, shape: Row, near: int, point: Vec3, normal: Vec3) -> tuple[float, Vec3]:
    """Return a point's distance and direction from a shape. A mesh counts only where it faces along `normal`."""
    if shape.kind < HULL:
        least, direction = to_primitive(shape.kind, shape.size, point)
    else:
        least, direction = math.inf, normal
        for index in range(near):
            away = sub(
                point, _on_triangle(s.triangles[shape.first_triangle + s.near_triangles[index]].corners, point)[0]
            )
            distance = norm(away)
            if distance < least and dot(away, normal) > 0.5 * distance:
                least, direction = distance, scale(away, 1 / distance)
    return least, direction


@inlined
def probe_again(s: Tables, shape: Row, near: int, point: Vec3, normal: Vec3) -> tuple[float, Vec3]:
    """Return a point's distance and direction from the surface that faces about along `normal`, or else infinity."""
    least, direction = probe_facing(s, shape, near, point, normal)
    return least if dot(direction, normal) > _SAME_SIDE else math.inf, direction
