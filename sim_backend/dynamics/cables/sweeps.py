"""The place at which a curve is nearest a rectangle that is swept along another curve, and how that moves on.

A sweep is a centre line and two curves of half sides. Either of those may be nothing, which leaves a ribbon or a curve.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.curves import Curve, MovingCurve, added, bulge_of, heading, place_on
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.vectors import clip, dot, norm, normalised, plus, sub

Sweep = tuple[Curve, Curve, Curve]
MovingSweep = tuple[Sweep, Sweep]
Meeting = tuple[float, Vec3, Vec3]
"""This is a share of the curve, its foot on the sweep, and the way from that foot to it.

A foot is a share of the centre line, and of each half side from -1 to 1.
"""
Range = tuple[float, float]
_MOST_ITERATIONS, _SETTLED = 8, 1e-3
"""A search ends at a step of less than this share of a segment, or at a slope of less than this."""
_OVERHANG = 0.5
"""A curve goes on as it is for this share beyond each end, and straight from there."""
_ABREAST = 1.0
"""A curve may be abreast of a sweep if its middle is no further beyond an end of that than this many chords."""
_AIM = 0.85
"""An advance aims at this share of the distance that counts as a hit."""


@inlined
def _on(curve: Curve, share: float) -> tuple[Vec3, Vec3]:
    """Return a curve's place and heading at a share that may lie beyond its ends."""
    within = clip(share, -_OVERHANG, 1 + _OVERHANG)
    tangent = heading(curve, within)
    return plus(place_on(curve, within), tangent, share - within), tangent


@inlined
def line_of(sweep: Sweep, x: float, y: float) -> Curve:
    """Return the curve that runs along a sweep at these shares of its half sides."""
    return added(added(sweep[0], sweep[1], x), sweep[2], y)


@inlined
def _in_section(sweep: Sweep, point: Vec3, along: float) -> tuple[float, float, Vec3, Vec3]:
    """Return the shares of the half sides that are nearest a point in one section, and the way from there to it.

    Also return how that place moves with the section, less what the point's foot can slide to make up for.
    """
    (centre, onward), (wide, wider), (high, higher) = _on(sweep[0], along), _on(sweep[1], along), _on(sweep[2], along)
    spoke, per_wide, per_high = sub(point, centre), 1 / (dot(wide, wide) + 1e-300), 1 / (dot(high, high) + 1e-300)
    x, y = clip(dot(spoke, wide) * per_wide, -1.0, 1.0), clip(dot(spoke, high) * per_high, -1.0, 1.0)
    tangent = plus(plus(onward, wider, x), higher, y)
    tangent = plus(tangent, wide, -dot(tangent, wide) * per_wide if abs(x) < 1 else 0.0)
    tangent = plus(tangent, high, -dot(tangent, high) * per_high if abs(y) < 1 else 0.0)
    return x, y, plus(plus(spoke, wide, -x), high, -y), tangent


@kernel
def meeting_at(curve: Curve, share: float, sweep: Sweep, limits: Range) -> Meeting:
    """Return the meeting of one place on a curve with the stretch of a sweep within `limits`."""
    point, centre = _on(curve, share)[0], sweep[0]
    along = clip(dot(sub(point, centre[0]), centre[1]) / (dot(centre[1], centre[1]) + 1e-300), limits[0], limits[1])
    foot, away, last_miss = (along, 0.0, 0.0), point, 0.0
    for iteration in range(_MOST_ITERATIONS):
        x, y, away, tangent = _in_section(sweep, point, along)
        miss, rise = dot(away, tangent), dot(tangent, tangent) + 1e-300
        if iteration:  # This is the secant method, which is held back where the sweep is very hollow.
            rise = max((last_miss - miss) / (along - foot[0]), 0.1 * rise)
        foot, last_miss = (along, x, y), miss
        along = clip(along + clip(miss / rise, -1.0, 1.0), limits[0], limits[1])
        if abs(along - foot[0]) < _SETTLED:
            return share, (along, x, y), plus(away, tangent, foot[0] - along)
    return share, foot, away


@inlined
def _slope(curve: Curve, met: Meeting) -> tuple[float, bool]:
    """Return how half the squared distance grows along the curve, and whether that is too slight to matter."""
    tangent = _on(curve, met[0])[1]
    slope = dot(tangent, met[2])
    return slope, abs(slope) <= _SETTLED * norm(tangent) * norm(met[2])


@kernel
def nearest_meeting(curve: Curve, shares: Range, sweep: Sweep, limits: Range) -> Meeting:
    """Return the meeting at which a stretch of a curve is nearest a sweep. Where they run level, that is at an end."""
    first, last = meeting_at(curve, shares[0], sweep, limits), meeting_at(curve, shares[1], sweep, limits)
    return nearest_between(curve, first, last, sweep, limits)


@kernel
def nearest_between(curve: Curve, first: Meeting, last: Meeting, sweep: Sweep, limits: Range) -> Meeting:
    """Return the same, given the meetings at the two ends of the stretch."""
    low, high = first[0], last[0]
    (falling, level), (rising, level_at_end) = _slope(curve, first), _slope(curve, last)
    met, moved = first if norm(first[2]) <= norm(last[2]) else last, 0
    if level or level_at_end or not falling < 0 < rising:
        return met
    for _ in range(2 * _MOST_ITERATIONS):  # This is the Illinois method.
        met = meeting_at(curve, low + (high - low) * falling / (falling - rising), sweep, limits)
        slope, level = _slope(curve, met)
        if level or high - low < _SETTLED:
            break
        if slope < 0:
            low, falling, rising, moved = met[0], slope, rising / 2 if moved < 0 else rising, -1
        else:
            high, rising, falling, moved = met[0], slope, falling / 2 if moved > 0 else falling, 1
    return met


@kernel
def planned_motion(curve: MovingCurve, sweep: MovingSweep, met: Meeting) -> Vec3:
    """Return how a meeting's place on the curve is planned to move, less how its foot is."""
    foot = met[1]
    return sub(_on(curve[1], met[0])[0], _on(line_of(sweep[1], foot[1], foot[2]), foot[0])[0])


@inlined
def least_distance(curve: MovingCurve, sweep: MovingSweep, met: Meeting) -> float:
    """Return the least distance that the plane of a meeting is planned to leave."""
    return norm(met[2]) + min(dot(planned_motion(curve, sweep, met), normalised(met[2])), 0.0)


@kernel
def rough_look(curve: MovingCurve, sweep: MovingSweep) -> tuple[float, bool]:
    """Return about the least distance that the planned motion leaves, and whether the two may be abreast.

    This is one step of the search from their two middles, and so far quicker than the whole.
    """
    point = place_on(curve[0], 0.5)
    x, y, away, tangent = _in_section(sweep[0], point, 0.5)
    along = dot(away, tangent) / (dot(tangent, tangent) + 1e-300)
    foot = clip(0.5 + along, 0.0, 1.0)
    x, y, away, tangent = _in_section(sweep[0], point, foot)
    normal, square = normalised(away), dot(tangent, tangent) + 1e-300
    beyond = abs(foot + dot(away, tangent) / square - 0.5) - 0.5
    closing = dot(sub(place_on(curve[1], 0.5), place_on(line_of(sweep[1], x, y), foot)), normal)
    nearer = (abs(dot(curve[0][1], normal)) + abs(dot(curve[1][1], normal))) / 2 + bulge_of(curve[0])
    return norm(away) - nearer + min(closing, 0.0), beyond < _ABREAST * norm(curve[0][1]) / math.sqrt(square)


@kernel
def advance(
    curve: MovingCurve, shares: Range, sweep: MovingSweep, limits: Range, met: Meeting, least: float, stays: bool
) -> tuple[float, Meeting]:
    """Follow a meeting through the planned motion, until that ends or the distance is less than `least`.

    Return the share of the substep that has passed, and the meeting then. With `stays`, it keeps its place on the
    curve unless there is a nearer one strictly within `shares`.
    """
    passed, (now, change) = 0.0, sweep
    for _ in range(_MOST_ITERATIONS):
        distance = norm(met[2])
        if distance < least or passed == 1:
            break
        closing = -dot(planned_motion(curve, sweep, met), normalised(met[2]))
        passed = min(passed + (distance - _AIM * least) / max(closing, 1e-300), 1.0)
        moved, share = added(curve[0], curve[1], passed), met[0]
        centre, wide = added(now[0], change[0], passed), added(now[1], change[1], passed)
        later = centre, wide, added(now[2], change[2], passed)
        if shares[0] < shares[1]:
            met = nearest_meeting(moved, shares, later, limits)
        if shares[0] == shares[1] or (stays and not shares[0] < met[0] < shares[1]):
            met = meeting_at(moved, share, later, limits)
    return passed, met
