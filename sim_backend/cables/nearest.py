"""Distances from points and segments to shapes, and trees of boxes in which to find what is near."""

from __future__ import annotations

import math

from sim_backend.cables.records import BOX, CYLINDER, PLANE, Table
from sim_backend.cables.vectors import between, cross, dot, lean, norm, plus, scale, sub
from sim_backend.model.pose import Vec3


@lean
def to_primitive(kind: int, size: Vec3, point: Vec3) -> tuple[float, Vec3]:
    """Return a point's distance from a shape, negative inside, and the direction in which that grows.

    `size` is a box's half edges, or else radius, radius and half the height. A sphere is a capsule of no height.
    """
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


@lean
def segment_to_primitive(kind: int, size: Vec3, start: Vec3, end: Vec3) -> tuple[float, float, Vec3]:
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


@lean
def between_segments(a: Vec3, b: Vec3, c: Vec3, d: Vec3) -> tuple[float, float]:
    """Return the shares of the way from a to b, and from c to d, of their nearest points."""
    u, v, w = sub(b, a), sub(d, c), sub(a, c)
    uu, uv, vv, uw, vw = dot(u, u), dot(u, v), dot(v, v) + 1e-300, dot(u, w), dot(v, w)
    skew = uu * vv - uv * uv
    s = (uv * vw - vv * uw) / skew if skew > 1e-10 * uu * vv else (uv / 2 - uw) / uu
    s = min(max(s, 0.0), 1.0)
    t = (uv * s + vw) / vv
    if t < 0 or t > 1:
        t = min(max(t, 0.0), 1.0)
        s = min(max((uv * t - uw) / uu, 0.0), 1.0)
    return s, t


@lean
def on_triangle(corners: tuple[Vec3, Vec3, Vec3], point: Vec3) -> tuple[Vec3, float]:
    """Return a triangle's nearest point. If that is within its face, also the height above it; otherwise infinity."""
    normal = cross(sub(corners[1], corners[0]), sub(corners[2], corners[0]))
    best, least = point, math.inf
    for k in range(3):
        start = corners[k]
        edge, away = sub(corners[(k + 1) % 3], start), sub(point, start)
        if dot(cross(edge, away), normal) <= 0:
            found = plus(start, edge, min(max(dot(away, edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0))
            distance = norm(sub(point, found))
            if distance < least:
                best, least = found, distance
    if least < math.inf:
        return best, math.inf
    normal = scale(normal, 1 / norm(normal))
    height = dot(sub(point, corners[0]), normal)
    return plus(point, normal, -height), height


@lean
def overlapping(boxes: Table, root: int, leaves: int, low: Vec3, high: Vec3, found: Table, first: int) -> int:
    """List in `found`, from `first` on, the leaves whose boxes meet a box, and return where the list ends.

    The tree has a power of two of `leaves`. Its node k, from 1, is row `root` + k, and holds nodes 2k and 2k + 1.
    """
    node, end = 1, first
    while node:
        row, meets = root + node, True
        for k in range(3):
            meets &= (boxes[row, k] <= high[k]) & (boxes[row, 3 + k] >= low[k])
        if meets and node < leaves:
            node *= 2
            continue
        if meets:
            found[end] = node - leaves
            end += 1
        while node & 1:
            node >>= 1
        node += node > 0
    return end
