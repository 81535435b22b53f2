"""Adds one step to the record of a cable's wear. `wear.py` describes the tables."""

from __future__ import annotations

import math

from sim_backend.cables.records import LOCK, Row, Table
from sim_backend.compiled import helper, kernel
from sim_backend.model.scene import STANDARD_GRAVITY

_LOSS = 2.0
"""A peak reads low by about 0.8 of its steepest rise in a step after a fall, and by 1.6 under a sudden load."""
_FADING = 0.995
"""Of the memory of a rise, in a step. What peaks hundreds of steps after it rose has been followed well enough."""
_SLIGHT = 2 * STANDARD_GRAVITY
"""Times a span's mass, a rise in a step that is only the cable's own stirring."""


@helper
def _span(a: Row, b: Row) -> float:
    return math.sqrt((b.x[0] - a.x[0]) ** 2 + (b.x[1] - a.x[1]) ** 2 + (b.x[2] - a.x[2]) ** 2)


@helper
def _measure(points: Table, fixings: Table, first: int, spots: Table, passing: Table) -> None:
    count, before = len(points) - 1, 0.0
    for i in range(count):
        p, now, span = points[i], spots[i].now, _span(points[i], points[i + 1])
        per_length = 2 / (before + span) if i else 0.0
        now[0] = math.sqrt(p.strain[0] ** 2 + p.strain[1] ** 2) * per_length
        now[1], now[3], before = abs(p.strain[2]) * per_length, p.contact_force, span
        now[2] = max(p.tension, passing[first + i], 0.0)
    spots[count].now[0] = spots[count].now[1] = 0.0
    # A cable bends hardest where it leaves a lock, and the two sides of one may bend opposite ways.
    for f in fixings:
        if f.kind == LOCK:
            point = f.point - first
            now = spots[point].now
            for i in range(max(point - 1, 0), min(point + 1, count)):
                strain, half = f.strain[i - point + 1], _span(points[i], points[i + 1]) / 2
                now[0], now[1] = (
                    max(now[0], math.hypot(strain[0], strain[1]) / half),
                    max(now[1], abs(strain[2]) / half),
                )


@helper
def _rub(points: Table, spots: Table, others: Table, rows: Table, steps: int) -> None:
    for i in range(len(points) - 1):
        p, spot = points[i], spots[i]
        if p.touched < 0 or p.contact_force <= 0:
            continue
        row = rows[p.touched]
        other = others[row]
        if other.step != steps:
            other.step, other.slip = steps, 0.0
        other.distance += max(p.slip - other.slip, 0.0)  # In one step, the furthest that any segment slid.
        other.slip, other.force = max(other.slip, p.slip), max(other.force, p.hardest)
        other.start, other.end = min(other.start, p.place), max(other.end, p.place + p.length)
        if p.slip > 0:
            slot = 0  # Its own, or else the one that has rubbed least.
            for k in range(len(spot.rubbed)):
                if spot.against[k] == row:
                    slot = k
                    break
                if spot.rubbed[k] < spot.rubbed[slot]:
                    slot = k
            if spot.against[slot] != row:
                spot.against[slot], spot.rubbed[slot] = row, 0.0
            spot.rubbed[slot] += p.slip


@helper
def _follow(row: Row, force: float) -> None:
    row.rise, row.last = max(force - row.last, _FADING * row.rise), force
    row.ceiling = max(row.ceiling, force + _LOSS * row.rise)


@helper
def _bound_tension(points: Table, spots: Table, timestep: float) -> None:
    """Raise each segment's `ceiling`, the most that its tension may have been in truth.

    A jerk that is over within a step shows only as an impulse J, which changes a speed by v. On a span of stiffness k
    its true peak is √(k J v). Where only the cable's own mass is stopped, as in a whip, a wave carries v √(EA μ).
    """
    start, compliance, mass, jolt = 0, 0.0, 0.0, 0.0
    for i in range(len(points) - 1):
        p = points[i]
        compliance, mass = compliance + p.length / p.stiffness[3], mass + p.mass
        for end in range(i, i + 2):
            along = 0.0
            for k in range(3):
                along += (points[end].vel[k] - spots[end].vel[k]) * p.t[k]
            jolt = max(jolt, abs(along))
        if spots[i + 1].ends_span:
            for j in range(start, i + 1):
                spot = spots[j]
                tension = spot.now[2]
                rise = tension - spot.last
                if rise > _SLIGHT * mass:
                    hidden = _LOSS * math.sqrt(rise * timestep * jolt / compliance)
                    wave = jolt * math.sqrt(points[j].stiffness[3] * points[j].mass / points[j].length)
                    spot.ceiling = max(spot.ceiling, tension + max(hidden, wave))
                _follow(spot, tension)
            start, compliance, mass, jolt = i + 1, 0.0, 0.0, 0.0
    for i in range(len(points)):
        for k in range(3):
            spots[i].vel[k] = points[i].vel[k]


@kernel
def note_step(
    time: float, timestep: float, steps: int, stretch: int, first: int, first_fixing: int, points: Table,
    fixings: Table, passing_tension: Table, passing_load: Table, spots: Table, peaks: Table, others: Table, rows: Table,
    loads: Table,
) -> None:  # fmt: skip
    _measure(points, fixings, first, spots, passing_tension)
    _bound_tension(points, spots, timestep)
    count = len(points) - 1
    for i in range(count + 1):
        spot = spots[i]
        for quantity in range(4 if i < count else 2):
            value = max(spot.now[quantity], 0.0)
            if value > spot.worst[quantity]:
                spot.worst[quantity], spot.when[quantity] = value, time
            # A point lies in the materials of the segments on both sides of it.
            for segment in range(max(i - 1, 0) if quantity < 2 else i, min(i + 1, count)):
                zone = spots[segment].zone
                if value > peaks[zone, quantity, stretch, 0]:
                    peaks[zone, quantity, stretch, 0], peaks[zone, quantity, stretch, 1] = value, time
                    peaks[zone, quantity, stretch, 2] = points[i].place + (0 if quantity < 2 else points[i].length / 2)
    _rub(points, spots, others, rows, steps)
    for index in range(len(loads)):
        f, load = fixings[index + 1], loads[index]
        force = math.sqrt(f.force[0] ** 2 + f.force[1] ** 2 + f.force[2] ** 2)
        force = max(force, passing_load[first_fixing + index + 1])
        _follow(load, force)
        if force > load.force:
            load.force, load.time = force, time
        load.torque = max(load.torque, math.sqrt(f.torque[0] ** 2 + f.torque[1] ** 2 + f.torque[2] ** 2))
