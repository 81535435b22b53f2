"""How the section of a cable turns along a segment that has a curve.

Its axes are a quadratic B-spline of the frames of the segment and its two neighbours. So the edges of a flat cable are
smooth curves, however it twists, and a couple passes smoothly from one segment to the next.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.centre_line import leaning_of
from sim_backend.dynamics.cables.curves import Curve, MovingCurve, added, straight
from sim_backend.dynamics.cables.segment_rows import add_turn, bend_across, start_tangent
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    axes_of,
    cross,
    inverse,
    logarithm,
    plus,
    product,
    rotated,
    scale,
    sub,
)

Rail = tuple[int, float, float]
"""This is a rail's number, and the shares of the core's half sides at which it runs."""


@inlined
def corner_rail(number: int) -> Rail:
    return number, number % 2 * 2 - 1.0, number // 2 * 2 - 1.0


@inlined
def _spline(leaning: Quat, before: Quat, here: Quat, after: Quat, arm: Vec3) -> Curve:
    middle = rotated(here, arm)
    behind = scale(sub(middle, rotated(before, arm)), leaning[1])
    ahead = scale(sub(rotated(after, arm), middle), leaning[3])
    return sub(middle, behind), add(behind, ahead), sub(behind, ahead), sub(ahead, behind)


@kernel
def swept_arm(s: Tables, segment: int, arm: Vec3) -> MovingCurve:
    """Return what a place in the section, given in the segment's axes, adds to the centre line."""
    if arm == ZERO:
        return straight(ZERO, ZERO), straight(ZERO, ZERO)
    leaning, p = leaning_of(s, segment), s.points[segment]
    before, after = s.points[segment - (leaning[1] > 0)], s.points[segment + (leaning[3] > 0)]
    now = _spline(leaning, before.q, p.q, after.q, arm)
    return now, added(_spline(leaning, before.planned_q, p.planned_q, after.planned_q, arm), now, -1.0)


@inlined
def _weights(s: Tables, segment: int, share: float) -> Vec3:
    """Return the weights at a share of a segment of the one before it, of itself, and of the one after."""
    leaning = leaning_of(s, segment)
    before, after = leaning[1] * (1 - share) ** 2, leaning[3] * share * share
    return before, 1 - before - after, after


@kernel
def add_arm(s: Tables, row: Row, segment: int, share: float, arm: Vec3, direction: Vec3) -> None:
    """Let a row that measures a place on the centre line along `direction` measure that place of its section."""
    if arm == ZERO:
        return
    weights = _weights(s, segment, share)
    for k in range(3):
        if weights[k]:
            p = s.points[segment - 1 + k]
            add_turn(s, row, segment - 1 + k, scale(cross(rotated(p.q, arm), direction), weights[k]), p.mass)


@kernel
def add_spin(s: Tables, row: Row, segment: int, share: float, axis: Vec3) -> None:
    """Let a row measure a section's angular velocity about `axis`. That of a wire has no roll."""
    p, weights = s.points[segment], _weights(s, segment, share)
    axis = across(axis, start_tangent(s, segment)) if s.cables[p.cable].wire else axis
    for k in range(3):
        if weights[k]:
            add_turn(s, row, segment - 1 + k, scale(axis, weights[k]), p.mass)


@kernel
def curvature_at(s: Tables, segment: int, share: float) -> Vec3:
    """Return the vector of the curvature with which a section turns as its cable runs on."""
    weights, total = _weights(s, segment, share), ZERO
    for k in range(3):
        if weights[k]:
            total = plus(total, bend_across(s, segment - 1 + k), -weights[k] / (2 * s.points[segment - 1 + k].length))
    return total


@inlined
def _corner_travel(p: Row, turn: Vec3) -> float:
    """Return the furthest that a rotation vector in a segment's axes moves a corner of its section."""
    x, y, z = turn
    return float(p.half[0] * math.sqrt(y * y + z * z) + p.half[1] * math.sqrt(x * x + z * z))


@kernel
def corner_shift(p: Row, start: Quat, end: Quat) -> float:
    """Return the furthest that a corner of a segment's section moves as it turns from one frame to another."""
    return _corner_travel(p, logarithm(product(inverse(start), end)))


@kernel
def stray_of(p: Row, n: Row) -> float:
    """Return how far a flat segment may reach beyond its box, since it is curved and is planned to turn."""
    bends = math.sqrt(p.strain[0] ** 2 + p.strain[1] ** 2) + math.sqrt(n.strain[0] ** 2 + n.strain[1] ** 2)
    twisting = max(_corner_travel(p, p.strain), _corner_travel(p, n.strain)) / 2
    return float(p.length * bends / 8 + twisting + corner_shift(p, p.q, p.planned_q))


@inlined
def wide_axis(p: Row) -> Vec3:
    """Return the direction of a flat segment's width, in its own axes."""
    return (1.0, 0.0, 0.0) if p.half[0] >= p.half[1] else (0.0, 1.0, 0.0)


@inlined
def half_sides(p: Row) -> tuple[Vec3, Vec3]:
    """Return the ways from the centre of a flat segment's section to the middles of two sides."""
    x, y, _ = axes_of(p.q)
    return scale(x, p.half[0]), scale(y, p.half[1])
