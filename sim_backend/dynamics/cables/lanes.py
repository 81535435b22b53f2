"""The lines along a flat segment that touch a shape, each as a cable of its own thickness would.

The first two run along its edges, and have its corners. The other two are needed on a shape that is narrower than the
cable, or that the cable overhangs. They run through the places that would bear if it rolled a little, either way.

A cable that a knot presses on the shape has rounded corners there, as it has towards cables. So one that is thick then
needs four more lanes, which are its rails (`flat_touches.py`).

A lane is its number, its place in the section, and how far it may sink in before it bears load.
"""

from __future__ import annotations

import math

from sim_backend.collision.records import PLANE
from sim_backend.collision.segments import probe_segment
from sim_backend.dynamics.cables.curves import Curve, added, heading, place_on
from sim_backend.dynamics.cables.sections import corner_rail, swept_arm, wide_axis
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import add, clip, cross, dot, normalised, plus, scale, sub

Lane = tuple[int, Vec3, float]
_EDGES, _FIRST_RAIL, _RAILS = 2, 4, 4
_ROLL, _MOST_DIP = 0.02, 0.4
"""That roll is of the first angle, in radians, unless an edge would dip by more than the second, in radii."""
_SINKING = 0.1
"""A lane that has come to an edge sinks in by this share of the radius, so that its load has faded when it goes."""


@inlined
def count_lanes(p: Row, rounded: bool) -> int:
    return _FIRST_RAIL + _RAILS if rounded and min(p.core) > 0 else _FIRST_RAIL


@inlined
def radius_of(p: Row, lane: Lane) -> float:
    return float(p.rounding if lane[0] >= _FIRST_RAIL else p.radius)


@kernel
def corner_of(s: Tables, segment: int, lane: Lane, side: int, line: Curve, share: float) -> Vec3:
    """Return the way, in radii, from a place on a lane's line to the face on one side (0 or 1), or to the corner."""
    wide = normalised(place_on(swept_arm(s, segment, wide_axis(s.points[segment]))[0], share))
    outward = 2.0 * lane[0] - 1 if is_on_edge(lane) else 0.0
    return plus(scale(wide, outward), normalised(cross(heading(line, share), wide)), 2.0 * side - 1)


@kernel
def _nearest_probe(s: Tables, shape: Row, near: int, start: Vec3, end: Vec3) -> int:
    """Probe a line, and return the nearest of the probes, or -1 if there is none."""
    nearest, least = -1, math.inf
    for which in range(probe_segment(s, shape, near, start, end)):
        if s.probes[which].distance < least:
            nearest, least = which, s.probes[which].distance
    return nearest


@kernel
def find_lane(s: Tables, p: Row, number: int, shape: Row, near: int, centre: Curve, wide: Curve) -> Lane:
    """Return a lane, which may sink in without end if it is not needed.

    The centre line and the unit vectors along the width are given in the shape's frame.
    """
    edge, side = max(p.half) - p.radius, number % 2 * 2 - 1
    if number < _EDGES:
        return number, scale(wide_axis(p), edge * side), 0.0
    if number >= _FIRST_RAIL:
        _, x, y = corner_rail(number - _FIRST_RAIL)
        return number, (x * p.core[0], y * p.core[1], 0.0), 0.0
    if shape.kind == PLANE or not edge:
        return number, ZERO, math.inf
    middle, sideways = place_on(centre, 0.5), place_on(wide, 0.5)
    dip = side * min(_ROLL * edge, _MOST_DIP * p.radius)
    rolled = plus(scale(sideways, edge), normalised(cross(centre[1], sideways)), dip)
    which = _nearest_probe(s, shape, near, sub(middle, rolled), add(middle, rolled))
    if which < 0 or not 0 < s.probes[which].share < 1:
        return number, ZERO, math.inf
    offset = edge * (2 * s.probes[which].share - 1)
    line = added(centre, wide, offset)  # A corner of the shape may be nearest elsewhere than at the segment's middle.
    probe = s.probes[_nearest_probe(s, shape, near, line[0], add(line[0], line[1]))]
    fade = max(1 - (edge - abs(offset)) / min(p.radius, edge), 0.0)
    offset = clip(offset - probe.distance * dot(probe.normal, sideways), -edge, edge)
    return number, scale(wide_axis(p), offset), _SINKING * fade * p.radius


@inlined
def is_on_edge(lane: Lane) -> bool:
    return not _EDGES <= lane[0] < _FIRST_RAIL
