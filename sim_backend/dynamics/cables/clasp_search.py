"""Finding where two cables are bent round each other, for `clasps.py`."""

from __future__ import annotations

import math

from sim_backend.collision.segments import between_segments
from sim_backend.dynamics.cables.centre_line import is_arched
from sim_backend.dynamics.cables.clasps import centres_apart, copy_clasp, holds
from sim_backend.dynamics.cables.segment_rows import bend_across, could_fold, sag, start_tangent
from sim_backend.dynamics.records import ROUGH_GRAVITY
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    between,
    cross,
    dot,
    norm,
    normalised,
    plus,
    stacked,
    store6,
    sub,
)

STRAIGHT, _STRAIGHTENED = 0.15, 0.1
"""A clasp starts where both cables bend by more than the first across a segment, and ends at the second, in radians."""
_CROSSING, _PARALLEL = 0.35, 0.15
"""It starts where the sine between them is above the first, and ends at the second."""
_FACING = 0.3
"""This is the least cosine between each cable's bend and the normal."""
_TOUCHING = 0.05
"""The gap must be less than this share of the distance between the cables' centres."""
_TAUT = 10.0
"""Each cable must bear this many times a point's weight. Slack ones, as in a pile, have nothing to catch on."""
_DOUBT = 0.25
"""How far a bowed segment stands off its chord is known to within this share."""
_PARTED, _JOINED = 1.6, 1.25
"""At the ends of its reach, the cables must be further apart than the first, and then the second, by that measure.

Otherwise they are twisted together, and no straight peg can stand for either.
"""
_KNOTTED = 4.2
"""A cable that turns by more than this within a clasp's reach, in radians, is part of a knot."""


@inlined
def _reach(s: Tables, segment: int, apart: float) -> tuple[int, int]:
    """Return the first and the last segment that half a turn round a peg could take in."""
    p, cable = s.points[segment], s.cables[s.points[segment].cable]
    count = int(math.pi / 2 * apart / p.length) + 2
    return max(segment - count, cable.first), min(segment + count, cable.first + cable.points - 2)


@kernel
def are_clasped(s: Tables, one: int, two: int) -> bool:
    """Whether a clasp answers for the contact between two segments."""
    for index in range(s.control[0].clasps):
        clasp = s.clasps[index]
        if (holds(clasp, 0, one) and holds(clasp, 1, two)) or (holds(clasp, 1, one) and holds(clasp, 0, two)):
            return True
    return False


@kernel
def _is_free(s: Tables, segment: int, apart: float) -> bool:
    """Whether a segment is in no clasp, and in no knot."""
    (first, last), turn = _reach(s, segment, apart), 0.0
    for index in range(s.control[0].clasps):
        if holds(s.clasps[index], 0, segment) or holds(s.clasps[index], 1, segment):
            return False
    for point in range(first + 1, last + 1):
        turn += math.sqrt(s.points[point].strain[0] ** 2 + s.points[point].strain[1] ** 2)
    return turn < _KNOTTED


@kernel
def _distance_to_side(s: Tables, clasp: Row, side: int, start: Vec3, end: Vec3) -> float:
    least = math.inf
    for segment in range(clasp.first[side], clasp.last[side] + 1):
        first, last = s.points[segment].x, s.points[segment + 1].x
        theirs, mine = between_segments(first, last, start, end)
        least = min(least, norm(sub(between(start, end, mine), between(first, last, theirs))))
    return least


@kernel
def meets_peg(s: Tables, clasp: Row, side: int, segment: int) -> bool:
    """Whether a segment of one side is where its peg stands for the other cable. Further along, that has bent away."""
    p, apex = s.points[segment], clasp.state.x
    start, end = add(p.x, p.lift), add(s.points[segment + 1].x, p.lift)
    to_apex = norm(sub(between(start, end, between_segments(start, end, apex, apex)[0]), apex))
    return bool(min(to_apex, _distance_to_side(s, clasp, 1 - side, start, end)) < _PARTED * centres_apart(s, clasp))


@kernel
def _least_parting(s: Tables, clasp: Row) -> float:
    """Return the least distance from an end of either side's reach, unless the cable ends there, to the other side."""
    least = math.inf
    for which in range(4):
        side, cable = which // 2, s.cables[s.points[clasp.state.segments[which // 2]].cable]
        end = clasp.last[side] + 1 if which % 2 else clasp.first[side]
        if cable.first < end < cable.first + cable.points - 1:
            least = min(least, _distance_to_side(s, clasp, 1 - side, s.points[end].x, s.points[end].x))
    return least


@kernel
def _open(s: Tables, clasp: Row, parting: float) -> None:
    """Give the next row of `clasps`, whose state has been set, its reach and its node, if the cables part so far."""
    control, apart = s.control[0], centres_apart(s, clasp)
    for side in range(2):
        clasp.first[side], clasp.last[side] = _reach(s, clasp.state.segments[side], apart)
    if _least_parting(s, clasp) > parting * apart:
        clasp.node, control.nodes, control.clasps = control.nodes, control.nodes + 1, control.clasps + 1
        store6(s.velocity, 6 * clasp.node, stacked(clasp.state.vel, ZERO))


@inlined
def _is_past(s: Tables, state: Row, side: int, point: int, apart: float) -> float:
    """Return how far a point has run past a side's apex, or nothing if it is more than a quarter turn from that."""
    spoke = sub(s.points[point].x, state.x)
    beneath = (1 - 2 * side) * dot(spoke, state.normal) < -apart
    tangent, other = state.tangents[side], state.tangents[1 - side]
    return 0.0 if beneath else dot(spoke, normalised(across(tangent, other)))


@kernel
def _follow_apex(s: Tables, clasp: Row, side: int) -> bool:
    """Move on to the segment that is now at a side's apex. Return whether the cable is still bent round the other."""
    state, apart = clasp.state, centres_apart(s, clasp)
    segment, cable = state.segments[side], s.cables[s.points[state.segments[side]].cable]
    while segment < cable.first + cable.points - 1 and _is_past(s, state, side, segment + 1, apart) < 0:
        segment += 1
    while segment >= cable.first and _is_past(s, state, side, segment, apart) > 0:
        segment -= 1
    if not cable.first <= segment < cable.first + cable.points - 1:
        return False
    state.segments[side], p = segment, s.points[segment]
    near = norm(sub(between(p.x, s.points[segment + 1].x, 0.5), state.x)) < p.length + 2 * apart
    return bool(near and (1 - 2 * side) * dot(bend_across(s, segment), state.normal) > _STRAIGHTENED)


@kernel
def resume_clasps(s: Tables, cable: Row, other: Row) -> None:
    """Open the clasps with another cable, or with itself, that the last substep left in a cable's points."""
    control = s.control[0]
    for point in range(cable.first, cable.first + cable.points):
        kept = s.points[point].clasp
        if not (kept.on and other.first <= kept.segments[1] < other.first + other.points):
            continue
        if control.clasps == len(s.clasps) or are_clasped(s, kept.segments[0], kept.segments[1]):
            continue
        if is_arched(s, s.points[kept.segments[0]]) and is_arched(s, s.points[kept.segments[1]]):
            continue
        clasp = s.clasps[control.clasps]
        copy_clasp(kept, clasp.state)
        crossing = norm(cross(kept.tangents[0], kept.tangents[1])) > _PARALLEL
        if crossing and _follow_apex(s, clasp, 0) and _follow_apex(s, clasp, 1):
            _open(s, clasp, _JOINED)


@inlined
def _velocity_at(s: Tables, segment: int, share: float) -> Vec3:
    first, last = s.points[segment].vel, s.points[segment + 1].vel
    return between((first[0], first[1], first[2]), (last[0], last[1], last[2]), share)


@kernel
def find_clasp(s: Tables, mine: int, theirs: int) -> None:
    """Open a clasp if two taut segments touch, and each is bent round the other. Its pegs start along their chords."""
    control, p, o = s.control[0], s.points[mine], s.points[theirs]
    bend, other_bend, apart = bend_across(s, mine), bend_across(s, theirs), p.radius + o.radius
    if min(norm(bend), norm(other_bend)) < STRAIGHT or not (p.round and o.round):
        return
    if min(p.pull[0] / p.mass, o.pull[0] / o.mass) < _TAUT * ROUGH_GRAVITY and not (p.sunk or o.sunk):
        return  # Two that were laid into each other need a clasp at once, or they might part on the wrong side.
    if (is_arched(s, p) and is_arched(s, o)) or control.clasps == len(s.clasps):
        return
    if could_fold(p, o.radius) or could_fold(o, p.radius):
        return
    if p.cable == o.cable and _reach(s, mine, apart)[1] + 1 >= _reach(s, theirs, apart)[0]:
        return
    raised, other_raised = sag(s, mine), sag(s, theirs)
    start, end = add(p.x, raised), add(s.points[mine + 1].x, raised)
    other_start, other_end = add(o.x, other_raised), add(s.points[theirs + 1].x, other_raised)
    a, b = between_segments(start, end, other_start, other_end)
    here, there = between(start, end, a), between(other_start, other_end, b)
    distance, normal = norm(sub(here, there)), normalised(sub(here, there))
    facing = dot(bend, normal) > _FACING * norm(bend) and -dot(other_bend, normal) > _FACING * norm(other_bend)
    first, second = across(start_tangent(s, mine), normal), across(start_tangent(s, theirs), normal)
    touching = distance - apart < _TOUCHING * apart + _DOUBT * norm(sub(raised, other_raised))
    if not (facing and touching and norm(cross(first, second)) > _CROSSING):
        return
    if not (_is_free(s, mine, apart) and _is_free(s, theirs, apart)):
        return
    clasp = s.clasps[control.clasps]
    state = clasp.state
    # The surface of the segment that is bowed less is known better.
    state.x = plus(there, normal, o.radius) if o.bow <= p.bow else plus(here, normal, -p.radius)
    state.on, state.normal = 1, normal
    state.segments[0], state.segments[1], state.slips = mine, theirs, (0.0, 0.0)
    state.tangents[0], state.tangents[1] = normalised(first), normalised(second)
    # The place of contact moves with the first cable, but for how that runs along itself.
    vel = _velocity_at(s, mine, a)
    state.vel = plus(vel, state.tangents[0], dot(sub(_velocity_at(s, theirs, b), vel), state.tangents[0]))
    _open(s, clasp, _PARTED)
