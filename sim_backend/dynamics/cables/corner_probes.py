"""The plane that keeps a flat segment's corners off an edge of a shape.

The plane at an edge slants towards the lane that probed it. It would stop a corner that just clears that edge, as
between the flanges of a reel. So the corner probes the shape too, where it is and where it is planned to be, and the
plane that leaves the most room throughout the motion is taken.
"""

from __future__ import annotations

import math

from sim_backend.collision.records import PLANE
from sim_backend.collision.segments import probe_facing
from sim_backend.dynamics.cables.curves import MovingCurve, place_on
from sim_backend.dynamics.cables.lanes import Lane, corner_of, is_on_edge
from sim_backend.model.pose import Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    components,
    dot,
    inverse,
    negated,
    normalised,
    plus,
    rotated,
    scale,
    sub,
)

Setting = tuple[Quat, tuple[Vec3, Quat], float, int]
"""This is a shape's rotation, its planned pose, a segment's slack towards it, and the number of triangles near that."""
_SLANT = 0.004
"""A plane slants across a section if its normal has at least this part along each of the section's axes."""
_TOWARDS = 0.9, 0.99
"""A corner probes from these shares of the way to it from its lane, since it may itself be pressed in."""
_SLIGHT_GAIN = 1e-3
"""Another plane must leave this many radii more room."""


@inlined
def _room(distance: float, normal: Vec3, corners: tuple[Vec3, Vec3], motion: Vec3) -> float:
    """Return the least height, over a plane at a distance from their lane, of two corners that make a motion."""
    return distance + min(dot(corners[0], normal), dot(corners[1], normal)) + min(dot(motion, normal), 0.0)


@kernel
def probe_from_corners(
    s: Tables, segment: int, index: int, probe: Row, lane: Lane, path: MovingCurve, setting: Setting
) -> bool:
    """Give the probe of a lane, which runs along `path`, a better plane if it needs one. Return whether it got one."""
    p, shape, (rot, ahead, slack, near) = s.points[segment], s.shapes[index], setting
    x, y, _ = components(axes_of(p.q), rotated(rot, probe.normal))
    if shape.kind == PLANE or not is_on_edge(lane) or min(abs(x), abs(y)) < _SLANT:
        return False
    body, point, back = s.bodies[shape.body], place_on(path[0], probe.share), inverse(rot)
    place = rotated(back, sub(point, add(body.x, rotated(body.q, shape.trn))))
    motion = sub(rotated(inverse(ahead[1]), sub(add(point, place_on(path[1], probe.share)), ahead[0])), place)
    corners = (
        rotated(back, scale(corner_of(s, segment, lane, 0, path[0], probe.share), p.radius)),
        rotated(back, scale(corner_of(s, segment, lane, 1, path[0], probe.share), p.radius)),
    )
    corner = corners[0] if dot(corners[0], probe.normal) < dot(corners[1], probe.normal) else corners[1]
    most, changed = _room(probe.distance, probe.normal, corners, motion), False
    for trial in range(4 if most < slack else 0):
        offset = plus(scale(corner, _TOWARDS[trial % 2]), motion, trial // 2)
        distance, normal = probe_facing(s, shape, near, add(place, offset), normalised(negated(corner)))
        room = _room(distance - dot(offset, normal), normal, corners, motion)
        if 0 < distance < math.inf and room > most + _SLIGHT_GAIN * p.radius:
            most, changed, probe.distance, probe.normal = room, True, distance - dot(offset, normal), normal
    return changed
