"""The curvature where a load bends a cable more sharply than its segments can show.

Under a tension T, a bend dies away within √(EI/T) of the load that makes it, which may be far less than a segment. The
elastica keeps EI·κ²/2 + the axial force constant along its length, and so do the segments. So the curvature at the
load follows from that of the hinge there, and from the angle θ between the cable there and the next segment:

    κ² = (the hinge's κ)²·(d + (1 − d)·sin θ / θ) + 2·T·(1 − cos θ) / EI

where the next hinge bends d times as much. It is no more than the surface that bears the load allows.
What it adds to a hinge's strain is kept as `sharper`, for the readings alone.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import LOCK
from sim_backend.dynamics.cables.rod import kink_resistance
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import clip, norm, scale, sub

_LOAD_MARGIN = 2.0
"""Of the bend at a load, no more than this many times what that load accounts for counts as its kink."""


@inlined
def _elastic(strain: Vec3, rest: Vec3) -> Vec3:
    x, y, _ = sub(strain, rest)
    return x, y, 0.0


@inlined
def _bend(s: Tables, point: int) -> Vec3:
    """Return the elastic bend of a hinge, which is nothing at an end and within a lock."""
    p = s.points[point]
    return _elastic(p.strain, p.rest) if p.hinge[0] else ZERO


@inlined
def _rigidity(p: Row, bend: Vec3) -> float:
    x, y = bend[0] ** 2, bend[1] ** 2
    return float((p.stiffness[0] * x + p.stiffness[1] * y) / (x + y))


@inlined
def _decay(p: Row, rigidity: float, tension: float) -> float:
    """Return the ratio of the bends of two hinges in turn, going away from a load."""
    half = tension * p.length**2 / (2 * rigidity)
    return float(1 / (1 + half + math.sqrt(half * (2 + half))))


@inlined
def _at_load(curvature: float, angle: float, decay: float, rigidity: float, tension: float) -> float:
    turn = clip(angle, 1e-9, math.pi)
    sheared = decay + (1 - decay) * math.sin(turn) / turn
    return math.sqrt(curvature * curvature * sheared + 4 * tension * math.sin(turn / 2) ** 2 / rigidity)


@inlined
def _extra(strain: Vec3, bend: Vec3, angle: float, widest: float) -> Vec3:
    """Return what makes a hinge's elastic `bend` as great as `angle`, unless its whole strain would pass `widest`."""
    room = widest - math.sqrt(strain[0] ** 2 + strain[1] ** 2)
    return scale(bend, max(min(angle - norm(bend), room), 0.0) / (norm(bend) + 1e-300))


@kernel
def _sharpen(s: Tables, first: int, last: int, load: float, seat: Vec3) -> None:
    """Sharpen the two or three hinges among which a load is shared. `seat` is as in a point."""
    p, total, greatest = s.points[first], 0.0, ZERO
    for point in range(first, last + 1):
        bend = _bend(s, point)
        total, greatest = total + norm(bend), bend if norm(bend) > norm(greatest) else greatest
    tension = (p.pull[0] + s.points[last - 1].pull[0]) / 2
    if not (tension > 0 and total > 1e-9):
        return
    rigidity = _rigidity(p, greatest)
    decay = _decay(p, rigidity, tension)
    angle = total / (1 + decay if last == first + 1 else 1 + decay * (1.7 + 0.3 * decay))  # One hinge would bend so.
    kink = min(angle, _LOAD_MARGIN * load / kink_resistance(p, tension, angle))
    plain = (norm(greatest) + (angle - norm(greatest)) * kink / angle) / p.length
    at_edge = min(_at_load(plain / seat[2], kink / seat[2] / 2, decay, rigidity, tension), seat[0])
    curvature = max(at_edge, min(_at_load(plain, kink / 2, decay, rigidity, tension), seat[1]))
    for point in range(first, last + 1):
        here, bend = s.points[point], _bend(s, point)
        if norm(bend) > 0:  # The hinge that bends most reads the peak, and hands it on smoothly as the cable runs.
            span = (s.points[point - 1].start_span + s.points[point - 1].bow + here.start_span + here.bow) / 2
            wanted = norm(bend) + (curvature * span - norm(bend)) * (norm(bend) / norm(greatest)) ** 4
            extra = _extra(here.strain, bend, wanted, seat[0] * span)
            here.sharper = extra if norm(extra) > norm(here.sharper) else here.sharper


@kernel
def _sharpen_lock(s: Tables, f: Row, side: int) -> None:
    """The part of the half hinge's bend that goes on to the next hinge, as under the cable's weight, is no kink."""
    p, bend = s.points[f.point - 1 + side], _elastic(f.strain[side], f.rest[side])
    tension, angle, half = p.pull[0], norm(bend), p.start_span / 2
    if not (tension > 0 and angle > 1e-9):
        return
    rigidity, onward = _rigidity(p, bend), norm(_bend(s, f.point - 1 + 2 * side)) / 2
    decay = _decay(p, rigidity, tension)
    kink = clip((angle - onward) / (1 - decay + 1e-300), 0.0, angle)
    wanted = angle - kink + half * _at_load(kink / half, kink, decay, rigidity, tension)
    f.sharper[side] = _extra(f.strain[side], bend, wanted, half / p.radius)


@kernel
def sharpen_bends(s: Tables, cable: Row, member: Row) -> None:
    """Set `sharper` for a cable's hinges and locks. Call this at the end of a step, once its sums are complete."""
    last = cable.first + cable.points - 1
    for point in range(cable.first, last + 1):
        s.points[point].sharper = ZERO
    for segment in range(cable.first, last):
        p = s.points[segment]
        if p.wrap_shape != -1:
            before = s.points[max(segment - 1, cable.first)].contact_force
            _sharpen(s, segment, segment + 1, before + p.contact_force + s.points[segment + 1].contact_force, p.seat)
    index = member.first_fixing
    while index >= 0:
        f, index = s.fixings[index], s.next_fixing[index]
        tightest = 1 / s.points[f.segment].radius
        for side in range(2 if f.kind == LOCK else 0):
            f.sharper[side] = ZERO
            if cable.first <= f.point - 1 + side < last:
                _sharpen_lock(s, f, side)
        if f.kind != LOCK and cable.first < f.point < last:
            first = f.point - 1 if f.slides else f.segment
            _sharpen(s, first, first + 1 + f.slides, norm(f.force), (tightest, tightest, 1.0))
