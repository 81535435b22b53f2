"""Where the curve of a short segment stands towards a shape that is on the outside of its bend.

A knot presses its bends against whatever it is tied round. Their points would knock on that as they ran past.
"""

from __future__ import annotations

import math

from sim_backend.collision.segments import nearest_point
from sim_backend.dynamics.cables.centre_line import Curve, curve_of, heading, place_on
from sim_backend.model.pose import Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, dot, norm, normalised, rotated, sub

ON_ARCH = 11
"""This is the key of a probe on a segment's curve. Like any between the ends, it leaves 2 when divided by 3."""
_BENT_ROUND = 0.05
"""A segment that turns towards a shape by more than this, in radians, has that on the inside of its bend."""
_SINKING = 0.15
"""Its points may sink in by this share of the radius. Their contacts then only guard against a sudden swing."""
_SAME_SIDE = 0.5
"""Two probes are of the same side of a shape if the cosine between their normals is above this."""
_HALVINGS = 3


@kernel
def _slope(s: Tables, shape: Row, near: int, curve: Curve, share: float) -> tuple[float, Vec3]:
    """Return how a curve's distance from a shape grows along it, and the way from the shape to that place."""
    place = place_on(curve, share)
    away = sub(place, nearest_point(s, shape, near, place))
    return dot(heading(curve, share), normalised(away)), away


@kernel
def _nearest_share(s: Tables, shape: Row, near: int, curve: Curve) -> float:
    low, high, falling, rising = 0.0, 1.0, _slope(s, shape, near, curve, 0.0)[0], _slope(s, shape, near, curve, 1.0)[0]
    if not falling < 0 < rising:
        return 0.0 if falling + rising > 0 else 1.0
    for _ in range(_HALVINGS):
        slope = _slope(s, shape, near, curve, (low + high) / 2)[0]
        if slope < 0:
            low, falling = (low + high) / 2, slope
        else:
            high, rising = (low + high) / 2, slope
    return low + (high - low) * falling / (falling - rising)


@kernel
def probe_arch(s: Tables, segment: int, shape: Row, near: int, count: int, start: Vec3, back: Quat) -> int:
    """Put a probe of a segment's curve in place of that of its chord, and return how many probes there then are.

    The segment starts at `start` in the shape's frame, into which `back` turns the world's.
    """
    p, (origin, chord, first, last), nearest = s.points[segment], curve_of(s, segment), 0
    curve = add(start, rotated(back, sub(origin, p.x))), rotated(back, chord), rotated(back, first), rotated(back, last)
    for which in range(count):
        nearest = which if s.probes[which].distance < s.probes[nearest].distance else nearest
    if not (count and p.radius / 2 < s.probes[nearest].distance < 2 * p.radius):
        return count
    if dot(sub(curve[2], curve[3]), s.probes[nearest].normal) > _BENT_ROUND * p.length:
        return count
    probe, share = s.probes[count], _nearest_share(s, shape, near, curve)
    away = _slope(s, shape, near, curve, share)[1]
    probe.share, probe.distance, probe.normal, probe.key = share, norm(away), normalised(away), ON_ARCH
    for which in range(count):
        if s.probes[which].key % 3 == 2 and dot(s.probes[which].normal, probe.normal) > _SAME_SIDE:
            s.probes[which].distance = math.inf
    return count + 1


@inlined
def point_leeway(s: Tables, count: int, probe: Row, radius: float) -> float:
    """Return how far a point may sink in, if its segment's curve is among the first `count` probes and bears for it."""
    last = s.probes[count - 1]
    return _SINKING * radius if last.key == ON_ARCH and dot(probe.normal, last.normal) > _SAME_SIDE else 0.0
