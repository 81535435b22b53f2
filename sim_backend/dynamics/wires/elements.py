"""Winches, sheaves and eyes. Each pins a point of the wire to its body, and has rows on the flow through that point.

A sheave pins two points, where the wire meets and leaves its rim, and the arc between them does not stretch. They turn
with the sheave's body during a substep, and then go back to being tangent points.

With tensions T₁ and T₂ on its two sides, friction resists the flow with up to c·(T₁ + T₂). While the rope runs, the
lesser tension is then (1 − c)/(1 + c) of the greater, which is a sheave's efficiency, or an eye's e^(−μθ).
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cable_records import EYE, LEAVING, SHEAVE, WINCH
from sim_backend.dynamics.constraints.armature import ARMATURE
from sim_backend.dynamics.constraints.rows import RIGID, add_body, add_node, open_row
from sim_backend.dynamics.records import WITHIN
from sim_backend.dynamics.wires.masses import feed, flowing_mass, give_mass, point_velocity
from sim_backend.dynamics.wires.segments import measure_segment
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import (
    add,
    axes_of,
    clip,
    cross,
    dot,
    inverse,
    norm,
    product,
    rotated,
    scale,
    stacked,
    sub,
    wrap,
)

_FRICTION_TOLERANCE = 1e-3
_PIN, _PIN_OVER_INERTIA = 10.0, 1e4
"""A pin gives as much as a radius of the wire over the first. Its damper outweighs its point's inertia by the second.

Without the damper, a point could move against its own flow with no momentum at all. That is unstable.
"""
_SEATED = 200.0
"""A wire follows a sheave's rim under more tension than this, in N, for each kilogram in a radius of it."""
_WIDEST_SHIFT = 0.3
"""A tangent point goes no further round its sheave in a substep, in radians."""
_THROWN = 0.3
"""A leg has left the groove when it would move its tangent point this far past no wrap or a whole turn, in radians."""


@inlined
def _flow_row(s: Tables, wire: Row, point: int, sign: float, penalty: float, offset: float) -> Row:
    row = open_row(s, penalty, offset)
    add_node(row, wire.node + point - wire.first, stacked(ZERO, (sign, 0.0, 0.0)), s.points[point].mass)
    return row


@inlined
def _outward(wire: Row, point: int) -> tuple[float, int]:
    """Return the sign of the flow with which a winch pays out, and the segment that it feeds."""
    return (1.0, point) if point == wire.first else (-1.0, point - 1)


@inlined
def _rigid(control: Row, p: Row) -> float:
    """Return the penalty of a row that holds a flow."""
    return float(RIGID * control.mass + control.kick * control.h * _PIN * p.stiffness[3] / p.radius)


@inlined
def _rubs(element: Row) -> bool:
    return bool(element.friction > 0 or element.efficiency < 1)


@kernel
def add_elements(s: Tables, wire: Row) -> None:
    """Set the stiffness of the pins, whose rows are those of a cable's fixings, and add the rows on the flows."""
    control = s.control[0]
    for index in range(wire.first_fixing, wire.first_fixing + wire.fixings):
        f = s.fixings[index]
        element, point, p = f.element, f.point, s.points[f.point]
        f.stiffness = _PIN * p.stiffness[3] / p.radius
        f.lag = _PIN_OVER_INERTIA * p.mass / (control.kick * f.stiffness) if p.flows else 0.0
        if not (f.on and p.flows):
            continue
        rigid, element.row = _rigid(control, p), control.rows
        if element.kind == WINCH:
            _add_winch(s, wire, element, point, rigid)
        elif element.kind == LEAVING:
            row = _flow_row(s, wire, point, 1.0, rigid, 0.0)
            add_node(row, wire.node + point - 1 - wire.first, stacked(ZERO, (-1.0, 0.0, 0.0)), s.points[point].mass)
            row.piece, row.base = WITHIN, control.kick * element.load
        elif _rubs(element):
            row = _flow_row(s, wire, point, 1.0, rigid, 0.0)
            row.piece, row.base = element.piece, control.kick * element.load
        if element.kind == SHEAVE and element.inertia > 0 and not control.posing:
            row = _flow_row(s, wire, point, 1.0, element.inertia / element.radius**2, -element.rim_speed)
            axis = axes_of(product(s.bodies[f.body].q, f.rot))[2]
            add_body(row, s.bodies[f.body], ZERO, scale(axis, element.wrap * element.radius))
            row.role, row.piece = ARMATURE, WITHIN
    for segment in range(wire.first, wire.first + wire.points - 1):
        p = s.points[segment]
        if (p.flows or s.points[segment + 1].flows) and not p.arc:
            _add_least_length(s, wire, segment, _rigid(control, p))


@kernel
def _add_winch(s: Tables, wire: Row, winch: Row, point: int, rigid: float) -> None:
    """Add the row of the motor or the brake, and then the one that holds the rope's end on the drum."""
    control, (sign, segment) = s.control[0], _outward(wire, point)
    spare = max(s.points[segment].length - s.points[segment].radius, 0.0)
    speed = 0.0 if control.posing else clip(winch.targetvel, -spare / control.h, max(winch.stored, 0.0) / control.h)
    row = _flow_row(s, wire, point, sign, rigid, -speed)
    row.high = control.kick * (winch.flim if winch.targetvel else winch.brake)
    row.low, row.piece, row.base = -row.high, winch.piece if row.high < math.inf else WITHIN, control.kick * winch.load
    _flow_row(s, wire, point, sign, rigid, -min(winch.stored, 1e9) / control.h).high = 0.0


@kernel
def _add_least_length(s: Tables, wire: Row, segment: int, rigid: float) -> None:
    """Stop the flow before it leaves less than a radius of rope in a segment, as when two blocks meet."""
    p, n = s.points[segment], s.points[segment + 1]
    row = _flow_row(s, wire, segment, 1.0 * p.flows, rigid, max(p.length - p.radius, 0.0) / s.control[0].h)
    add_node(row, wire.node + segment + 1 - wire.first, stacked(ZERO, (-1.0 * n.flows, 0.0, 0.0)), n.mass)
    row.low = 0.0


@kernel
def limit_friction(s: Tables, wire: Row) -> None:
    """Let the limits of friction follow the tensions of the trial."""
    for index in range(wire.first_fixing, wire.first_fixing + (0 if s.control[0].status else wire.fixings)):
        f = s.fixings[index]
        element = f.element
        if not (f.on and _rubs(element)):
            continue
        before, after = s.points[f.point - 1], s.points[f.point + (element.kind == SHEAVE)]
        share = (1 - element.efficiency) / (1 + element.efficiency)
        if element.kind == EYE:
            turn = math.atan2(norm(cross(before.tangent, after.tangent)), dot(before.tangent, after.tangent))
            share = math.tanh(element.friction * turn / 2)
        weight = wire.line_density / 2 * (after.length * dot(after.tangent, s.control[0].gravity))
        weight -= wire.line_density / 2 * (before.length * dot(before.tangent, s.control[0].gravity))
        row, pulls = s.rows[element.row], max(s.rows[before.row].impulse, 0.0) + max(s.rows[after.row].impulse, 0.0)
        row.high = share * max(pulls + s.control[0].kick * weight, 0.0)
        row.low, row.faint = -row.high, _FRICTION_TOLERANCE * row.high


@kernel
def record_elements(s: Tables, wire: Row) -> None:
    """Record the loads of the solved substep. Call this before the points take their new velocities."""
    control = s.control[0]
    for index in range(wire.first_fixing, wire.first_fixing + wire.fixings):
        f = s.fixings[index]
        if not (f.on and s.points[f.point].flows):
            continue
        element, row = f.element, s.rows[f.element.row]
        loaded = element.kind == WINCH or element.kind == LEAVING or _rubs(element)
        if loaded:
            element.load, element.piece = row.impulse / control.kick, row.piece
        if element.kind == SHEAVE and element.inertia > 0:
            element.rim_speed = 0.0 if control.posing else s.rows[element.row + loaded].rate
        if element.kind == WINCH:
            pull = -(row.impulse + s.rows[element.row + 1].impulse)
            element.force += pull
            # The rope's tension leaves out what it takes to start or stop the half segment that the point carries.
            gain = row.rate - _outward(wire, f.point)[0] * s.points[f.point].vel[3]
            tension = (pull + flowing_mass(s, wire, f.point)[0] * gain) / control.kick
            element.tension = max(element.tension, tension)


@kernel
def feed_through(s: Tables, wire: Row) -> None:
    """Move the rope that has run through each element, and shift the tangent points to where they now are."""
    for index in range(wire.first, wire.first + wire.points):
        p = s.points[index]
        if not p.flows:
            continue
        amount = s.control[0].h * p.vel[3]
        if wire.first < index < wire.first + wire.points - 1:
            feed(s, wire, index, index - 1, -amount)
            feed(s, wire, index, index, amount)
            continue
        winch, (sign, segment) = s.fixings[wire.first_fixing + p.fixing].element, _outward(wire, index)
        feed(s, wire, index, segment, sign * amount)
        winch.stored, winch.paid_out = winch.stored - sign * amount, winch.paid_out + sign * amount
        if winch.stored < math.inf:
            give_mass(p, -wire.line_density * sign * amount, ZERO)
        else:  # Rope from an endless store has no mass until it is out.
            p.drift = add(p.drift, scale(point_velocity(p), wire.line_density * sign * amount))
    for index in range(wire.first_fixing, wire.first_fixing + wire.fixings):
        if s.fixings[index].on and s.fixings[index].element.radius > 0:
            _follow_tangent(s, wire, s.fixings[index])
    for index in range(wire.first, wire.first + wire.points - 1):
        measure_segment(s.points[index], s.points[index + 1])


@kernel
def _follow_tangent(s: Tables, wire: Row, f: Row) -> None:
    """Wrap or unwrap a sheave on one side, with no change of the leg's stretch. A slack wire stays in the groove."""
    segment = f.point - (f.element.kind == SHEAVE)
    p, n, f.element.thrown = s.points[segment], s.points[segment + 1], 0
    if min(p.pull[0], p.pull[1]) <= _SEATED * wire.line_density * f.element.radius:
        return
    stretch, distance = norm(sub(n.x, p.x)) - p.length, _shift_tangent(s, f)
    feed(s, wire, f.point, f.point - 1, distance)
    feed(s, wire, f.point, f.point, -distance)
    p.kink += stretch - (norm(sub(n.x, p.x)) - p.length)


@kernel
def _shift_tangent(s: Tables, f: Row) -> float:
    """Move a point round its sheave towards being a tangent point, and return how far along the wire it went."""
    element, p, body = f.element, s.points[f.point], s.bodies[f.body]
    way = 1 if element.kind == SHEAVE else -1
    centre = add(body.trial_x, rotated(body.trial_q, sub(element.centre, body.centre)))
    x, y, _ = rotated(inverse(product(body.trial_q, f.rot)), sub(s.points[f.point - way].x, centre))
    if math.hypot(x, y) <= element.radius:
        return 0.0
    tangent = math.atan2(y, x) + way * element.wrap * math.acos(element.radius / math.hypot(x, y))
    unwrapping = way * element.wrap * wrap(tangent - element.bearing) * element.radius
    arc, leg = s.points[f.point - (way < 0)].length, s.points[f.point - (way > 0)].length
    most, room = _WIDEST_SHIFT * element.radius, min(max(leg - p.radius, 0.0), math.tau * element.radius - arc)
    beyond = max(unwrapping - arc, arc - unwrapping - math.tau * element.radius)
    element.thrown = beyond > _THROWN * element.radius
    distance = way * clip(unwrapping, -min(most, room), min(most, max(arc, 0.0)))
    element.bearing = wrap(element.bearing + element.wrap * distance / element.radius)
    rim = (element.radius * math.cos(element.bearing), element.radius * math.sin(element.bearing), 0.0)
    place = add(element.centre, rotated(f.rot, rim))
    p.x, f.trn = add(p.x, rotated(body.trial_q, sub(place, f.trn))), place
    return float(distance)
