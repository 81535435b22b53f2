"""The keys by which a cable's contact is known from one substep to the next, so that it keeps its load and friction."""

from __future__ import annotations

from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Table, Tables

NEAREST, ON_POINT = 0, 4
"""These are the keys of the contacts between two segments: at their nearest places, and at the first point of one."""
DIP, FIRST_POINT, _ON_RAIL = 4, 5, 8
"""A flat cable's rail has these kinds of contact: with rails 0 to 3, at a dip, and at its first and last points."""
PLACES = 16
"""One probe of a shape may stand for this many places in a section. A contact's key counts in those."""
ON_CURVE, ON_SPAN = 9, 20
"""A shape's probes of a curve's ends and chord have keys from the first on, and those of its spans from the second.

A probe that keeps its place on the cable has a key that leaves less than 2 when divided by 3.
"""
SPANS = 3
"""A curve is probed in this many spans."""


@inlined
def span_key(span: int) -> int:
    """Return the key of the probe at the nearest place of a span. The one at its end has the next key."""
    return ON_SPAN + 3 * span


@inlined
def is_on_curve(other: int, key: int) -> bool:
    """Whether a contact is between a shape and a segment's curve (`arch_probes.py`)."""
    return other >= 0 and key >= PLACES * ON_CURVE


@inlined
def is_on_peg(key: int) -> bool:
    return key != NEAREST and key < ON_POINT


@inlined
def rail_key(rail: int, kind: int) -> int:
    return _ON_RAIL * (1 + rail) + kind


@inlined
def is_on_rail(other: int, key: int) -> bool:
    """Whether a contact is between a flat cable and any cable (`flat_touches.py`)."""
    return other < 0 and key >= _ON_RAIL


@inlined
def is_nearest(other: int, key: int) -> bool:
    """Whether a contact is one at which two cables are nearest each other, and so tells how they lie together."""
    return (other < 0 and key == NEAREST) or is_on_rail(other, key)


@inlined
def _is_same(known: int, other: int, key: int) -> bool:
    """A contact with a peg or of a rail goes on while the other cable runs by a segment."""
    passing = is_on_peg(key) or is_on_rail(other, key)
    return known == other or (passing and max(known, other) < 0 and abs(known - other) == 1)


@inlined
def _find(s: Tables, known: Table, segment: int, other: int, key: int) -> int:
    p, first, found = s.points[segment], TOUCHES * segment, -1
    for index in range(first, first + (p.trial_touches if s.control[0].searches > 1 else p.touches)):
        if known[index].key == key and _is_same(known[index].other, other, key):
            found = index
    return found


@kernel
def find_known(s: Tables, known: Table, segment: int, other: int, key: int) -> int:
    """Return the row among the `known` contacts that a new one goes on from, or -1.

    The nearest place of a span, or of a rail, may have been that of the one before or after.
    """
    found, probe = _find(s, known, segment, other, key), key // PLACES
    if other >= 0 and probe >= ON_SPAN and probe % 3 == 2:
        span = SPANS * segment + (probe - ON_SPAN) // 3
        for beside in range(span - 1, span + 2, 2):
            if found < 0 and beside >= 0:
                found = _find(s, known, beside // SPANS, other, PLACES * span_key(beside % SPANS) + key % PLACES)
    elif is_on_rail(other, key) and key % _ON_RAIL < FIRST_POINT:
        for beside in range(segment - 1, segment + 2, 2):
            if found < 0 and beside >= 0:
                found = _find(s, known, beside, other, key)
    return found
