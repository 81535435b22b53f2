"""The rows of a contact between a rail of one cable and the core of another (`flat_touches.py`)."""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.curves import Curve, MovingCurve, place_on
from sim_backend.dynamics.cables.pair_rows import open_between
from sim_backend.dynamics.cables.sections import Rail
from sim_backend.dynamics.cables.segment_rows import start_tangent
from sim_backend.dynamics.cables.sweeps import (
    Meeting,
    MovingSweep,
    Range,
    Sweep,
    advance,
    least_distance,
    line_of,
    nearest_meeting,
    planned_motion,
)
from sim_backend.dynamics.cables.touch_keys import DIP, FIRST_POINT, rail_key
from sim_backend.dynamics.cables.touch_rows import DENT, judge_blow
from sim_backend.dynamics.constraints.rows import measure
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Tables
from sim_backend.native.vectors import (
    across,
    basis,
    clip,
    cross,
    dot,
    norm,
    normalised,
    scale,
    sub,
)

_JOINT, _OVERLAP = -0.02, 0.004
"""A segment makes the contacts from the first share on, which is not where like cables line up. To lose none to a
rounding error, it also makes those within the second of that share, or of the next segment's, if no other has."""
HIT, _PIERCED = 0.7, 0.05
"""Two cores hit each other within the first share of their roundings, and within the second their normal is lost."""
_CROSSING = 0.1
"""Two segments cross, and do not run along each other, if the sine between them is more than this."""


@inlined
def limits_of(s: Tables, segment: int) -> Range:
    """Return the shares of a segment between which its cable goes on."""
    first = segment == s.cables[s.points[segment].cable].first
    return 0.0 if first else -math.inf, math.inf if s.points[segment + 1].length > 0 else 1.0


@inlined
def lies_on(met: Meeting, limits: Range) -> bool:
    """Whether a meeting's foot is on its own segment, and not on the one before or after."""
    return met[1][0] > _JOINT - _OVERLAP and (met[1][0] < 1 + _JOINT + _OVERLAP or limits[1] == 1)


@kernel
def _is_made(s: Tables, mine: int, theirs: int, key: int, foot: float) -> bool:
    """Whether a contact at the joint of two segments has been made with the other of them."""
    beside = theirs - 1 if foot < 0.5 else theirs + 1
    for index in range(s.control[0].touches if abs(foot - _JOINT - (foot >= 0.5)) < _OVERLAP else 0):
        touch = s.found_touches[index]
        if touch.segment == mine and touch.other == -1 - beside and touch.key == key:
            return True
    return False


@kernel
def follow_meeting(
    s: Tables, mine: int, theirs: int, rail: Rail, kind: int, curve: MovingCurve, core: MovingSweep, met: Meeting,
    beside: float,
) -> None:  # fmt: skip
    """Open a contact if it may bear load, and let it follow the surfaces as they slide by as planned.

    A contact that could take its place has the distance `beside`. If the cores are planned to hit each other, it acts
    where they would.
    """
    p, o = s.points[mine], s.points[theirs]
    apart, share, distance = p.rounding + o.rounding, met[0], norm(met[2])
    if least_distance(curve, core, met) > apart + p.slack + o.slack:
        return
    if _is_made(s, mine, theirs, rail_key(rail[0], kind), met[1][0]):
        return
    run = 0.0 if kind >= FIRST_POINT else 0.25 + 1.5 * norm(planned_motion(curve, core, met)) / p.start_span
    passed, later = advance(curve, (share - run, share + run), core, limits_of(s, theirs), met, HIT * apart, True)
    opening = norm(later[2]) - distance
    if passed < 1 or norm(later[2]) < HIT * apart:
        met, (distance, opening) = later, _before_hit(curve, core, later, passed, min(distance, apart))
    dent = clip(apart - beside, 0.0, DENT * min(p.radius, o.radius))
    _open(s, mine, theirs, rail_key(rail[0], kind), curve[0], core[0], met, distance - apart + dent, opening)


@kernel
def guard_against_hit(s: Tables, mine: int, theirs: int, rail: Rail, curve: MovingCurve, core: MovingSweep) -> None:
    """Open a contact where a rail is planned to hit a core, if it is."""
    apart, whole = s.points[mine].rounding + s.points[theirs].rounding, (0.0, 1.0)
    first = nearest_meeting(curve[0], whole, core[0], whole)
    passed, met = advance(curve, whole, core, whole, first, HIT * apart, False)
    if passed < 1 or norm(met[2]) < HIT * apart:
        distance, opening = _before_hit(curve, core, met, passed, min(norm(first[2]), apart))
        _open(s, mine, theirs, rail_key(rail[0], DIP), curve[0], core[0], met, distance - apart, opening)


@inlined
def _before_hit(
    curve: MovingCurve, core: MovingSweep, hit: Meeting, passed: float, least: float
) -> tuple[float, float]:
    """Return the distance along a hit's normal at the start, which is no less than `least`, and its planned change."""
    opening = dot(planned_motion(curve, core, hit), normalised(hit[2]))
    opening = min(opening, (norm(hit[2]) - least) / passed) if passed else opening
    return norm(hit[2]) - passed * opening, opening


@inlined
def _way_out(s: Tables, mine: int, theirs: int) -> Vec3:
    """Return the direction in which a segment leaves another through which it was laid."""
    tangent, away = start_tangent(s, mine), sub(s.points[mine].x, s.points[theirs].x)
    square, slight = cross(tangent, start_tangent(s, theirs)), 1e-3 * s.points[mine].radius
    if norm(square) > _CROSSING:
        return scale(normalised(square), -1.0 if dot(away, square) < -slight * norm(square) else 1.0)
    away = across(away, tangent)
    return normalised(away) if norm(away) > slight else scale(basis(tangent)[1], 1.0 if mine < theirs else -1.0)


@kernel
def _open(
    s: Tables, mine: int, theirs: int, key: int, curve: Curve, core: Sweep, met: Meeting, gap: float, opening: float
) -> None:
    """Add the rows of a rail's contact, whose gap is planned to grow by `opening`."""
    p, o, h = s.points[mine], s.points[theirs], s.control[0].h
    pierced = norm(met[2]) < _PIERCED * (p.rounding + o.rounding)
    normal, (along, x, y) = _way_out(s, mine, theirs) if pierced else normalised(met[2]), met[1]
    shares = clip(met[0], 0.0, 1.0), clip(along, 0.0, 1.0)
    places = place_on(curve, shares[0]), place_on(line_of(core, x, y), shares[1])
    touch = open_between(s, mine, theirs, key, shares, True, places, normal, gap)
    if not pierced:
        s.rows[touch.row].curve = opening / h - measure(s.rows[touch.row], s.velocity)
    judge_blow(s, touch, opening / h, min(p.usual_tension, o.usual_tension))
