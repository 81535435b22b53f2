"""The points that a wire needs where it wraps further round a bar, or starts to wrap the body that it is tied to.

Contacts cannot call for these, since a wire makes none beside a rider or a node.
"""

from __future__ import annotations

from sim_backend.collision.records import HULL
from sim_backend.collision.segments import to_primitive
from sim_backend.dynamics.cables.shape_rows import RIDER_ARCH
from sim_backend.dynamics.wires.dividing import divide
from sim_backend.dynamics.wires.edges import LEAST_TENSION
from sim_backend.dynamics.wires.masses import is_riding, point_velocity
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    across,
    add,
    between,
    dot,
    inverse,
    norm,
    normalised,
    plus,
    product,
    rotated,
    scale,
    sub,
)

_CUT, _RIDERS_APART = 0.8 * RIDER_ARCH, 1.3
"""A segment that cuts the first deep into a bar gets a rider, at least the second from its ends. Both are in radii."""
_BESIDE = 4.0
"""A wire meets the body that it is tied to from this many radii on."""


@kernel
def wrap_further(s: Tables, wire: Row, segment: int) -> bool:
    """Divide a segment that sinks into what one of its ends rides on or is tied to. Return whether it did."""
    for side in range(2):
        end = s.points[segment + side]
        if is_riding(end) and end.edge_radius > 0 and _add_rider(s, wire, segment, end):
            return True
        if end.fixing >= 0 and not end.flows and _lift_beside_node(s, wire, segment, side):
            return True
    return False


@kernel
def _add_rider(s: Tables, wire: Row, segment: int, rider: Row) -> bool:
    p, n, body = s.points[segment], s.points[segment + 1], s.bodies[s.shapes[rider.edge_shape].body]
    axis, centre = rotated(body.q, rider.edge_axis), add(body.x, rotated(body.q, rider.edge_place))
    start, run = across(sub(p.x, centre), axis), across(sub(n.x, p.x), axis)
    share = -dot(start, run) / (dot(run, run) + 1e-300)
    nearest = plus(start, run, share)
    depth = rider.edge_radius + p.radius - norm(nearest)
    if not (depth > _CUT * p.radius and min(share, 1 - share) * p.length > _RIDERS_APART * p.radius):
        return False
    edge, flow = (rider.edge_shape, rider.edge_place, rider.edge_axis, rider.edge_radius), rider.vel[3]
    divide(s, wire, segment, share, scale(normalised(nearest), depth))
    new = s.points[segment + 1]
    new.edge_shape, new.edge_place, new.edge_axis, new.edge_radius = edge
    x, y, z = plus(point_velocity(new), p.tangent, -flow)
    new.flows, new.vel, new.drift = 1, (x, y, z, flow), scale(p.tangent, new.mass * flow)
    return True


@kernel
def _lift_beside_node(s: Tables, wire: Row, segment: int, side: int) -> bool:
    p, end = s.points[segment], s.points[segment + side]
    holder = s.fixings[wire.first_fixing + end.fixing].body
    is_taut = p.held > LEAST_TENSION * wire.mass
    if not is_taut or p.span < 2 * _BESIDE * p.radius or s.apart[p.cable * len(s.members) + holder]:
        return False
    body, share = s.bodies[holder], abs(side - _BESIDE * p.radius / p.span)
    place = between(p.x, s.points[segment + 1].x, share)
    for index in range(body.first_shape, body.first_shape + body.shapes):
        shape = s.shapes[index]
        if shape.kind >= HULL or s.threaded[p.cable * len(s.shapes) + index]:
            continue
        trn, rot = add(body.x, rotated(body.q, shape.trn)), product(body.q, shape.rot)
        is_buried = to_primitive(shape.kind, shape.size, rotated(inverse(rot), sub(end.x, trn)))[0] < -p.radius
        distance, way = to_primitive(shape.kind, shape.size, rotated(inverse(rot), sub(place, trn)))
        if not is_buried and -p.radius < distance < 0.9 * p.radius:
            divide(s, wire, segment, share, scale(rotated(rot, way), p.radius - distance))
            return True
    return False
