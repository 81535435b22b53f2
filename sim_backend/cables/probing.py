"""Where a segment stands towards one shape, in that shape's frame. A probe is a row of `Arrays.probes`."""

from __future__ import annotations

import math

from sim_backend.cables.nearest import between_segments, on_triangle, segment_to_primitive, to_primitive
from sim_backend.cables.records import HULL, Row, Table
from sim_backend.cables.vectors import between, cross, dot, get, get_at, lean, norm, scale, sub
from sim_backend.model.pose import Vec3

_ARCH, _MOST_ARCH, _MOST_DENT = 1.25, 0.5, 0.1
"""A margin on how far a bent cable stands off its segment; and limits, in half thicknesses, on that and on a dent."""
_PLANES = 3
"""The most that one place of a segment keeps against a mesh, as in a corner."""
_SAME_SIDE = 0.85
"""The least cosine between two normals of what counts as one surface."""


@lean
def probe_primitive(shape: Row, start: Vec3, end: Vec3, probes: Table) -> int:
    """List a segment's ends and, if it is nearer, a place between them: share, distance, direction and a key."""
    size, edge, count = get(shape.size), sub(end, start), 2
    for slot in range(3):
        if slot < 2:
            share = float(slot)
            distance, normal = to_primitive(shape.kind, size, end if slot else start)
        elif min(-dot(get_at(probes[0], 2), edge), dot(get_at(probes[1], 2), edge)) > 1e-4 * norm(edge):
            share, distance, normal = segment_to_primitive(shape.kind, size, start, end)
            count = 3
        else:
            break
        probes[slot, 0], probes[slot, 1], probes[slot, 5] = share, distance, slot
        probes[slot, 2], probes[slot, 3], probes[slot, 4] = normal
    return count


@lean
def probe_mesh(
    shape: Row, triangles: Table, found: Table, first: int, last: int, start: Vec3, end: Vec3, probes: Table
) -> int:
    """As for a primitive, from the triangles `found`.

    Each place takes the nearest of them, then the nearest that stands in front of that one's plane, and so on. Edges
    within a flat or convex surface thus give no plane to trip over, and both sides of a hollow do.
    """
    count = 0
    for slot in range(3):
        kept = count
        for rank in range(_PLANES):
            least, inside = math.inf, False
            for index in range(first, last):
                row = triangles[shape.first + found[index]]
                corners = get_at(row, 0), get_at(row, 3), get_at(row, 6)
                for k in range(3 if slot == 2 else 1):
                    if slot == 2:
                        share, along = between_segments(start, end, corners[k], corners[(k + 1) % 3])
                        if share <= 0 or share >= 1:
                            continue
                        surface, height = between(corners[k], corners[(k + 1) % 3], along), math.inf
                    else:
                        share = float(slot)
                        surface, height = on_triangle(corners, end if slot else start)
                    away = sub(between(start, end, share), surface)
                    distance = norm(away)
                    for earlier in range(kept, count):
                        if dot(surface, get_at(probes[earlier], 2)) - probes[earlier, 6] < 0.02 * distance:
                            distance = math.inf
                    if distance < least:
                        if distance < 1e-12:
                            away = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]))
                        least, inside = distance, shape.kind == HULL and height < -1e-12
                        normal = scale(away, (-1.0 if inside else 1.0) / norm(away))
                        probes[count, 0], probes[count, 1] = share, -distance if inside else distance
                        probes[count, 2], probes[count, 3], probes[count, 4] = normal
                        probes[count, 5], probes[count, 6] = slot + 3 * rank, dot(surface, normal)
            if least == math.inf:
                break
            count += 1
            if inside and slot == 1:
                return count
            if shape.kind == HULL:
                break
    return count


@lean
def probe_again(
    shape: Row, triangles: Table, found: Table, first: int, last: int, point: Vec3, normal: Vec3
) -> tuple[float, Vec3]:
    """Return a point's distance and direction from the surface that faces about along `normal`, or else infinity."""
    if shape.kind < HULL:
        distance, direction = to_primitive(shape.kind, get(shape.size), point)
        return distance if dot(direction, normal) > _SAME_SIDE else math.inf, direction
    least, direction = math.inf, normal
    for index in range(first, last):
        row = triangles[shape.first + found[index]]
        away = sub(point, on_triangle((get_at(row, 0), get_at(row, 3), get_at(row, 6)), point)[0])
        distance = norm(away)
        if distance < least and dot(away, normal) > 0.5 * distance:
            least, direction = distance, scale(away, 1 / distance)
    return least if dot(direction, normal) > _SAME_SIDE else math.inf, direction


@lean
def leeway(points: Table, i: int, share: float, normal: Vec3, end_gap: float, motion: Vec3) -> float:
    """Return how far a place between a segment's ends may sink into a shape.

    A bent cable arches over its chord, and its `motion` follows that arch. So on a drum it rests on its points, rather
    than rocking on the segments between them. And where an end is pressed in, the rest may follow, or else a contact
    that came and went would kick.
    """
    p, n = points[i], points[i + 1]
    t = scale(sub(get(n.x), get(p.x)), 1 / p.start_span)
    before = after = t
    if i > 0 and points[i - 1].length > 0:
        before = scale(sub(get(p.x), get(points[i - 1].x)), 1 / points[i - 1].start_span)
    if n.length > 0:
        after = scale(sub(get(points[i + 2].x), get(n.x)), 1 / n.start_span)
    curvature, thin = dot(sub(before, after), normal) / (2 * p.start_span), min(p.half[0], p.half[1])
    arch = _ARCH * curvature * (share * (1 - share) * p.start_span**2 + dot(motion, t) ** 2) / 2
    return float(min(max(arch, 0.0), _MOST_ARCH * thin) + min(max(-end_gap, 0.0), _MOST_DENT * thin))
