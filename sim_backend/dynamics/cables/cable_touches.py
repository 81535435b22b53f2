"""The contacts of a cable with itself or with another cable."""

from __future__ import annotations

import math

from sim_backend.collision.box_trees import overlapping
from sim_backend.collision.segments import between_segments
from sim_backend.dynamics.cables.centre_line import curve_of, is_arched
from sim_backend.dynamics.cables.clasp_search import STRAIGHT, are_clasped, find_clasp, resume_clasps
from sim_backend.dynamics.cables.curves import (
    Curve,
    heading,
    lean_of,
    nearest_share,
    nearest_shares,
    place_on,
    raised_chord,
)
from sim_backend.dynamics.cables.flat_touches import meet_flat
from sim_backend.dynamics.cables.pair_rows import follow_curves, open_between
from sim_backend.dynamics.cables.segment_rows import bend_across, sag, start_tangent
from sim_backend.dynamics.cables.touch_keys import NEAREST, ON_POINT
from sim_backend.dynamics.cables.wrap_search import find_cable_wrap
from sim_backend.model.pose import Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    basis,
    between,
    cross,
    dot,
    negated,
    norm,
    normalised,
    sub,
)

CLASPS, WRAPS, CONTACTS = range(3)
"""These are the stages of a search. Each is taken for all cables before the next, which leaves out what it covers."""
_CORE = 0.6
"""Within a clasp, whose pegs bear the load, this share of the cables' thickness still keeps them from crossing."""
_IN_LINE = 0.96
"""Two segments of a cable count as one straight bar while the cosine between them is above this."""
_SLANT, _CURVED_SLANT = 0.1, 0.3
"""A cable runs clearly against a normal at the first slope if it is straight, and at the second if it is curved."""


@kernel
def may_touch_itself(s: Tables, cable: Row) -> bool:
    """A cable that bends through less than half a turn in all cannot meet itself."""
    total = 0.0
    for index in range(cable.first + 1, cable.first + cable.points - 1):
        now, trial = s.points[index].strain, s.points[index].trial_strain
        total += math.sqrt(max(now[0] ** 2 + now[1] ** 2, trial[0] ** 2 + trial[1] ** 2))
    return total > 2.5


@kernel
def _nearer_beyond(s: Tables, segment: int, share: float, normal: Vec3) -> bool:
    """Whether that place is an end of its segment, past which the cable runs clearly against `normal`."""
    if share >= 1 and s.points[segment + 1].length > 0:
        beyond, end, sign = segment + 1, 0.0, 1.0
    elif share <= 0 and segment > 0 and s.points[segment - 1].length > 0:
        beyond, end, sign = segment - 1, 1.0, -1.0
    else:
        return False
    curve = curve_of(s, beyond)
    slant = min(_SLANT + 2 * lean_of(curve), _CURVED_SLANT)
    return bool(sign * dot(heading(curve, end), normal) < -slant * s.points[beyond].length)


@kernel
def visit_pairs(s: Tables, cable: Row, other: Row, stage: int) -> None:
    """Take one stage of the search for two cables, or for one with itself. Their trees of boxes must be fitted."""
    same = cable.first == other.first
    if stage != CONTACTS and (cable.wire or other.wire or (same and stage == WRAPS)):
        return
    if stage == CLASPS:
        resume_clasps(s, cable, other)
        resume_clasps(s, other, cable)
    for index in range(cable.points - 1):
        mine, box = cable.first + index, s.segment_boxes[cable.first_box + cable.leaves + index]
        if stage == CLASPS and norm(bend_across(s, mine)) < STRAIGHT:
            continue
        for hit in range(overlapping(s.segment_boxes, other.first_box, other.leaves, box.low, box.high, s.hits)):
            theirs = other.first + s.hits[hit]
            if same and theirs <= mine + 1:
                continue
            if stage == CLASPS:
                find_clasp(s, mine, theirs)
            elif stage == WRAPS:
                find_cable_wrap(s, mine, theirs)
                find_cable_wrap(s, theirs, mine)
            else:
                _meet(s, mine, theirs)


@inlined
def _wraps_near(s: Tables, segment: int, other: int) -> bool:
    """Whether a segment wraps another cable at or beside a segment. `touch_support` then makes their contacts."""
    p, o = s.points[segment], s.points[other]
    if s.cables[p.cable].wire or p.wrap < 0 or s.wraps[p.wrap].support >= 0 or s.wraps[p.wrap].clasp >= 0:
        return False
    support = s.points[-1 - s.wraps[p.wrap].support]
    beside = support.cable == o.cable and abs(support.place - o.place) < o.length + 2 * (p.length + o.radius)
    return bool(beside and dot(start_tangent(s, other), start_tangent(s, -1 - s.wraps[p.wrap].support)) > _IN_LINE)


@kernel
def _meet(s: Tables, mine: int, theirs: int) -> None:
    p, n, o, m = s.points[mine], s.points[mine + 1], s.points[theirs], s.points[theirs + 1]
    same = o.cable == p.cable
    if p.arc or o.arc or _wraps_near(s, mine, theirs) or _wraps_near(s, theirs, mine):
        return
    if same and o.place - n.place < 1.5 * (p.radius + o.radius):
        return
    clasped = are_clasped(s, mine, theirs)
    one, two = curve_of(s, mine), curve_of(s, theirs)
    arched = not clasped and p.round and o.round and (is_arched(s, p) or is_arched(s, o))
    if clasped:
        one, two = raised_chord(one, sag(s, mine)), raised_chord(two, sag(s, theirs))
    a, b = between_segments(one[0], add(one[0], one[1]), two[0], add(two[0], two[1]))
    if arched:
        a, b = nearest_shares(one, two, a, b)
    away = sub(place_on(one, a), place_on(two, b))
    distance = norm(away)
    if same and distance > 0.9 * (o.place - n.place):
        return
    if p.clear_a >= 0 and p.clear_a == o.clear_a and distance < 0.9 * (p.outer + o.outer):
        return  # Both run into the same body's fixings.
    if not (p.round and o.round):
        meet_flat(s, mine, theirs)
        return
    if distance < 1e-9 * p.radius:
        away = cross(p.tangent, o.tangent)
        away = away if norm(away) > 1e-6 else basis(p.tangent)[1]
    normal = normalised(away)
    gap = distance - (p.radius + o.radius) * (_CORE if clasped else 1.0)
    planned = gap + dot(sub(between(p.planned, n.planned, a), between(o.planned, m.planned, b)), normal)
    if min(gap, planned) > max(p.slack, n.slack) + max(o.slack, m.slack):
        return
    if arched:
        _meet_point(s, mine, theirs, one, two)
        _meet_point(s, theirs, mine, two, one)
    # A neighbour that is nearer speaks for it. Its own slanting plane would only trip a cable that slides by.
    if planned > -0.25 * (p.radius + o.radius) and (
        _nearer_beyond(s, mine, a, normal) or _nearer_beyond(s, theirs, b, negated(normal))
    ):
        return
    touch = open_between(s, mine, theirs, NEAREST, (a, b), arched, (place_on(one, a), place_on(two, b)), normal, gap)
    if arched:
        follow_curves(s, touch, one, two, b)


@kernel
def _meet_point(s: Tables, mine: int, theirs: int, one: Curve, two: Curve) -> None:
    """Add a contact for a segment's first point, if its cable runs along the other there.

    Where two curves touch along a line, their nearest places hop about. A point that had nothing else would rattle.
    """
    p, o, share = s.points[mine], s.points[theirs], nearest_share(two, one[0], 0.5)
    away = sub(one[0], place_on(two, share))
    normal = normalised(away)
    gap = norm(away) - p.radius - o.radius
    if gap > p.slack + o.slack or abs(dot(normalised(heading(one, 0.0)), normal)) > _CURVED_SLANT:
        return
    if not _nearer_beyond(s, theirs, share, negated(normal)):
        touch = open_between(s, mine, theirs, ON_POINT, (0.0, share), True, (one[0], place_on(two, share)), normal, gap)
        follow_curves(s, touch, one, two, share)
