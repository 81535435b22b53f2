"""The normal along which two convex solids are furthest apart, by the method of Gilbert, Johnson and Keerthi (GJK).

The two solids are `convexes[0]` and `convexes[1]`, called a and b, and a normal points from a to b. GJK needs solids
that are apart, while rigid contacts rest at no distance at all. So b is first lifted just clear along the best normal
so far, which is usually that of the last step. The normal that GJK then finds separates them at least as well.
"""

from __future__ import annotations

import math

from sim_backend.collision.support import furthest_point
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Table, Tables
from sim_backend.native.vectors import add, clip, cross, dot, negated, normalised, plus, scale, sub

_LIFT = 1e-4
"""The clearance to which b is lifted, as a share of the thinner solid's half thickness."""
_MOST_ITERATIONS = 24


@kernel
def separation(s: Tables, normal: Vec3) -> float:
    """Return the gap between the two solids along a unit normal. It is negative if they overlap along it."""
    a, b = s.convexes[0], s.convexes[1]
    apart = sub(furthest_point(s, b, negated(normal)), furthest_point(s, a, normal))
    return float(dot(apart, normal) - a.rounding - b.rounding)


@kernel
def best_normal(s: Tables, normal: Vec3) -> tuple[Vec3, float]:
    """Improve on a normal, and return it with its separation. For solids that are apart, that is their distance."""
    a, b = s.convexes[0], s.convexes[1]
    clearance, gap = _LIFT * min(a.thinnest, b.thinnest) - a.rounding - b.rounding, separation(s, normal)
    for _ in range(6):
        lift = max(clearance - gap, 0.0)
        found = nearest_direction(s, scale(normal, lift), normal)
        wider = separation(s, found)
        if not wider > gap:
            break
        settled = lift == 0 or dot(found, normal) > 1 - 1e-8
        normal, gap = found, wider
        if settled:
            break
    return normal, gap


@kernel
def nearest_direction(s: Tables, shift: Vec3, start: Vec3) -> Vec3:
    """Return the direction from core a to the nearest point of core b, with b moved by `shift`."""
    a, b, simplex = s.convexes[0], s.convexes[1], s.simplex
    nearest, square, count = start, math.inf, 0
    for _ in range(_MOST_ITERATIONS):
        on_a = furthest_point(s, a, nearest)
        apart = sub(add(furthest_point(s, b, negated(nearest)), shift), on_a)
        if count and square - dot(nearest, apart) <= 1e-10 * square:
            break
        corner = simplex[count]
        corner.apart, corner.on_a, corner.weight = apart, on_a, 1.0
        count = _reduce(simplex, count + 1)
        closer = ZERO
        for index in range(count):
            closer = plus(closer, simplex[index].apart, simplex[index].weight)
        if not 1e-28 < dot(closer, closer) < square:
            break
        nearest, square = closer, dot(closer, closer)
    for index in range(count, 4):
        simplex[index].weight = 0.0
    return normalised(nearest)


@inlined
def nearest_on_a(s: Tables) -> Vec3:
    """Return the point of core a that the last search found nearest to b."""
    point = ZERO
    for index in range(4):
        if s.simplex[index].weight > 0:
            point = plus(point, s.simplex[index].on_a, s.simplex[index].weight)
    return point


@kernel
def _reduce(simplex: Table, count: int) -> int:
    """Weight the corners to give the point nearest the origin, and keep only those that it needs.

    That point always lies on a face with the newest corner, so no other face is tried.
    """
    if count == 1:
        return 1
    newest = simplex[count - 1].apart
    one, two, weights, least = 0, 0, ZERO, math.inf
    for face in range(3 if count == 4 else 1):
        i, j = face, (face + 1) % (count - 1)
        trial = _weights(newest, simplex[i].apart, simplex[j].apart)
        point = plus(plus(scale(newest, trial[0]), simplex[i].apart, trial[1]), simplex[j].apart, trial[2])
        if dot(point, point) < least:
            one, two, weights, least = i, j, trial, dot(point, point)
    kept = 0
    for index in range(count):
        weight = weights[0] if index == count - 1 else weights[1] * (index == one) + weights[2] * (index == two)
        if weight > 0:
            simplex[kept] = simplex[index]
            simplex[kept].weight = weight
            kept += 1
    return kept


@inlined
def _weights(a: Vec3, b: Vec3, c: Vec3) -> Vec3:
    """Return the weights of a triangle's point nearest the origin, leaving out the edge from b to c."""
    u, v = sub(b, a), sub(c, a)
    normal = cross(u, v)
    area = dot(normal, normal)
    if area > 1e-24 * dot(u, u) * dot(v, v):
        of_b, of_c = dot(cross(v, a), normal) / area, dot(cross(a, u), normal) / area
        if of_b > 0 and of_c > 0 and of_b + of_c < 1:
            return 1 - of_b - of_c, of_b, of_c
    of_b, of_c = clip(-dot(a, u) / (dot(u, u) + 1e-300), 0.0, 1.0), clip(-dot(a, v) / (dot(v, v) + 1e-300), 0.0, 1.0)
    p, q = plus(a, u, of_b), plus(a, v, of_c)
    return (1 - of_b, of_b, 0.0) if dot(p, p) <= dot(q, q) else (1 - of_c, 0.0, of_c)
