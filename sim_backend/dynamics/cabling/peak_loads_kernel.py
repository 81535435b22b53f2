"""Adds one step to the record of a cable's peak loads, and lists its strains for the count of cycles."""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import LOCK, PEAKS_LAYOUT
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, norm, scale, sub

LAYOUT = PEAKS_LAYOUT
_CURVATURE, _TWIST, _TENSION, _CONTACT_FORCE = range(4)


def run(s: Tables, _command: int) -> int:
    """A segment of the model may be divided into several of the solver's, and then takes the worst of those."""
    before = 0.0
    for segment in range(len(s.marks) - 1):
        hardest, force = s.marks[segment], 0.0
        for index in range(s.marks[segment], s.marks[segment + 1]):
            p, span = s.points[index], _span(s, index)
            _note_bend(s, segment, index, add(p.strain, p.sharper), 2 / (before + span) if index else 0.0)
            _note(s, segment, segment, _TENSION, max(p.tension, 0.0), p.place + p.length / 2)
            if -p.tension > s.places[segment].compression[0]:
                s.places[segment].compression = -p.tension, s.control[0].time
            before, force = span, force + p.contact_force
            hardest = index if p.hardest > s.points[hardest].hardest else hardest
        if segment:
            s.bends[segment - 1] = _strain_at(s, segment)
        p = s.points[hardest]
        _note(s, segment, segment, _CONTACT_FORCE, force, p.place + p.length / 2)
        if p.touched >= 0 and force > 0:
            _rub(s, segment, p)
    _note_bend(s, len(s.marks) - 2, len(s.points) - 1, (0.0, 0.0, 0.0), 0.0)
    for index in range(1, len(s.fixings)):
        fixing, clamp = s.fixings[index], s.clamps[index - 1]
        point = fixing.point - s.control[0].first
        # A cable bends hardest where it leaves a lock, and the two sides of one may bend opposite ways.
        for part in range(max(point - 1, 0), min(point + 1, len(s.points) - 1) if fixing.kind == LOCK else 0):
            strain = add(fixing.strain[part - point + 1], fixing.sharper[part - point + 1])
            s.bends[len(s.marks) - 2 + 2 * index + part - point + 1] = strain
            _note_bend(s, _segment_of(s, part), point, strain, 2 / _span(s, part))
        if fixing.peak_force > clamp.force:
            clamp.force, clamp.time = fixing.peak_force, s.control[0].time
        clamp.torque = max(clamp.torque, norm(fixing.torque))
    return 0


@inlined
def _strain_at(s: Tables, point: int) -> tuple[float, float, float]:
    """Return the strain between two of the model's segments, were they bent and twisted all along as at their point."""
    before, here, after = s.marks[point - 1], s.marks[point], s.marks[point + 1]
    p, first, second = s.points[here], s.points[here - 1].length, s.points[here].length
    return scale(add(p.strain, p.sharper), (first * (here - before) + second * (after - here)) / (first + second))


@inlined
def _segment_of(s: Tables, part: int) -> int:
    segment = min(part, len(s.marks) - 2)
    while s.marks[segment] > part:
        segment -= 1
    return segment


@inlined
def _span(s: Tables, segment: int) -> float:
    p = s.points[segment]
    return float(norm(sub(s.points[segment + 1].x, p.x)) + p.bow + p.wound + p.misfit)


@inlined
def _note_bend(s: Tables, within: int, index: int, strain: tuple[float, float, float], per_length: float) -> None:
    """A bend within a segment counts at its nearer end. A point lies in the materials of the segments on both sides."""
    point, place = within + (2 * index > s.marks[within] + s.marks[within + 1]), s.points[index].place
    before, after = max(point - 1, 0), min(point, len(s.marks) - 2)
    if index != s.marks[point]:
        before = after = within
    curvature, twist = math.sqrt(strain[0] ** 2 + strain[1] ** 2) * per_length, abs(strain[2]) * per_length
    for segment in range(before if s.places[before].zone != s.places[after].zone else after, after + 1):
        _note(s, point, segment, _CURVATURE, curvature, place)
        _note(s, point, segment, _TWIST, twist, place)


@inlined
def _with(values: tuple[float, float, float, float], which: int, value: float) -> tuple[float, float, float, float]:
    a, b, c, d = values
    return (
        value if which == 0 else a,
        value if which == 1 else b,
        value if which == 2 else c,
        value if which == 3 else d,
    )


@inlined
def _note(s: Tables, point: int, segment: int, quantity: int, value: float, place: float) -> None:
    control, here = s.control[0], s.places[point]
    if value > here.worst[quantity]:
        here.worst, here.when = _with(here.worst, quantity, value), _with(here.when, quantity, control.time)
    row = (4 * s.places[segment].zone + quantity) * control.stretches + control.stretch
    if value > s.peaks[row][0]:
        s.peaks[row] = value, control.time, place


@kernel
def _rub(s: Tables, segment: int, p: Row) -> None:
    here, row = s.places[segment], s.rubbing_rows[p.touched]
    other = s.rubbings[row]
    if other.step != s.control[0].steps:
        other.step, other.slip = s.control[0].steps, 0.0
    other.distance += max(p.slip - other.slip, 0.0)  # In one step, the furthest that any segment slid counts.
    other.slip, other.force = max(other.slip, p.slip), max(other.force, p.hardest)
    other.start, other.end = min(other.start, p.place), max(other.end, p.place + p.length)
    if p.slip > 0:
        slot = 0  # The slot is that of the same thing, or else that of the one that has rubbed least.
        for k in range(len(here.rubbed)):
            if here.against[k] == row:
                slot = k
                break
            if here.rubbed[k] < here.rubbed[slot]:
                slot = k
        if here.against[slot] != row:
            here.against[slot], here.rubbed[slot] = row, 0.0
        here.rubbed[slot] += p.slip
