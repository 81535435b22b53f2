"""A wire in one substep: point masses, joined by springs that only pull.

A segment's tension is filtered in time as that of a rod is (`cables/rod.py`), and acts along the segment's direction at
the start of the substep, which keeps the energy of a swing. On its own that would be unstable wherever a wave crosses
a segment within the substep. So two more rows resist any sudden change of the segment's rate of turning:

    sideways force = −β·h·(tension / span)·(sideways speed − `sway`),

where `sway` follows the sideways speed with a lag of one substep. Slow motion feels an inertia of order h², and
whatever is too fast for the substep dies out.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.rod import choose_scheme, known_weights, velocity_of
from sim_backend.dynamics.constraints.armature import ARMATURE
from sim_backend.dynamics.constraints.rows import add_node, open_row
from sim_backend.dynamics.members import first_cable
from sim_backend.dynamics.records import AT_LOW, PULLING, WITHIN
from sim_backend.dynamics.wires.masses import flowing_mass, point_velocity
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Table, Tables
from sim_backend.native.vectors import (
    accumulate6,
    add,
    axes_of,
    between,
    clip,
    cross,
    dot,
    negated,
    norm,
    plus,
    product,
    scale,
    stacked,
    store6,
    sub,
    unit,
)

_BETA = 0.5
_STEADY_TURN = 0.05
"""A segment that turns further than this in a substep, in radians, is whipping, and its turning is damped outright."""
_HEADROOM = 1.2
"""The sideways rows are made stiffer when the tension turns out to be this many times what they were made for."""
_FADING = 0.25
"""The length that a change of resolution hid in a segment's `kink` is given back over this many seconds."""
_HOLDING = 0.1
"""A segment's `held` tension falls over this many seconds."""
_STRAIN_TOLERANCE, _TENSION_TOLERANCE = 2e-7, 3e-4
"""A segment's length is solved to the first, and to the second times its strain."""
_SLACK_TOLERANCE = 0.2
"""Under little tension, it is solved to what this acceleration, in m/s², would do in a substep."""


@kernel
def measure_segment(p: Row, n: Row) -> None:
    """Set a segment's span, tangent and frame from its ends. One that has collapsed keeps its direction."""
    edge = sub(n.x, p.x)
    p.span = p.start_span = max(norm(edge), 1e-9 * p.radius)
    if p.span > 1e-6 * p.radius:
        p.tangent, z = scale(edge, 1 / p.span), axes_of(p.q)[2]
        swing = cross(z, p.tangent) if dot(z, p.tangent) > -0.999999 else axes_of(p.q)[0]
        p.q = unit(product((1 + dot(z, p.tangent), swing[0], swing[1], swing[2]), p.q))


@inlined
def _fading(control: Row) -> float:
    return float(control.h / (_FADING + control.h))


@kernel
def begin(s: Tables, wire: Row) -> None:
    """Guess that every point keeps its velocity, and make the three rows of each segment."""
    control = s.control[0]
    choose_scheme(control, wire)
    known, h, kick = known_weights(control, wire), control.h, control.kick
    for index in range(wire.points):
        p, node = s.points[wire.first + index], wire.node + index
        store6(s.velocity, 6 * node, (p.vel[0], p.vel[1], p.vel[2], p.vel[3], 0.0, 0.0))
        if control.posing:
            p.drift = p.sway = ZERO
        if index == wire.points - 1 or p.arc:
            continue
        n, p.row = s.points[wire.first + index + 1], control.rows
        stiffness, lag = p.stiffness[3] / p.length, 1 + (0.0 if control.posing else p.lag[2] / h)
        stretch = p.span + p.kink - p.length - lag * _fading(control) * p.kink
        row = open_row(s, kick * wire.weight * stiffness * h * lag, -stretch / (h * lag))
        row.base, row.low, row.impulse = kick * dot(known, p.pull), 0.0, kick * p.pull[0]
        row.role, row.piece = PULLING, WITHIN if p.pull[0] > 0 else AT_LOW
        row.faint = kick * (_TENSION_TOLERANCE * p.pull[0] + _SLACK_TOLERANCE * min(p.mass, n.mass))
        row.play = p.length * (_STRAIN_TOLERANCE + _TENSION_TOLERANCE * p.pull[0] / p.stiffness[3]) / h
        row.play += _SLACK_TOLERANCE * min(h, 0.01) if p.held < 10 * wire.mass and not control.posing else 0.0
        add_node(row, node, stacked(p.tangent, (1.0 * p.flows, 0.0, 0.0)), p.mass)
        add_node(row, node + 1, stacked(negated(p.tangent), (-1.0 * n.flows, 0.0, 0.0)), n.mass)
        axes, steady = axes_of(p.q), clip(2 - h * norm(p.sway) / (_STEADY_TURN * p.length), 0.0, 1.0)
        for k in range(2):
            row = open_row(s, _sideways(control, p, kick * p.pull[0]), -dot(p.sway, axes[k]) * steady)
            row.role, row.piece, row.slack = ARMATURE, WITHIN, 10.0
            add_node(row, node, stacked(negated(axes[k]), ZERO), p.mass)
            add_node(row, node + 1, stacked(axes[k], ZERO), n.mass)


@inlined
def _sideways(control: Row, p: Row, impulse: float) -> float:
    return float((1.0 if control.posing else _BETA) * control.h * impulse / max(p.span, p.length))


@kernel
def bend(s: Tables, wire: Row) -> None:
    """Let the segments' rows follow the trial: a segment that turns grows longer than its row alone would measure."""
    control = s.control[0]
    for index in range(0 if control.status else wire.points - 1):
        p = s.points[wire.first + index]
        if p.arc:
            continue
        opening = sub(velocity_of(s.velocity, wire.node + index + 1), velocity_of(s.velocity, wire.node + index))
        along, row = dot(opening, p.tangent), s.rows[p.row]
        ahead, aside = p.span + control.h * along, control.h**2 * max(dot(opening, opening) - along * along, 0.0)
        span = math.sqrt(ahead * ahead + aside)
        row.curve = -(aside / (span + ahead) if ahead > 0 else span - ahead) / control.h
        needed = _sideways(control, p, row.impulse)
        if needed > _HEADROOM * s.rows[p.row + 1].penalty:
            s.rows[p.row + 1].penalty = s.rows[p.row + 2].penalty = _HEADROOM * needed


@kernel
def widest_turn(s: Tables, island: Row, change: Table) -> float:
    """Return the most, in radians, that a change of the velocities turns any segment that is taut."""
    most, member = 0.0, first_cable(s, island)
    while member >= 0:
        wire = s.cables[member - len(s.bodies)]
        for index in range(wire.points - 1 if wire.wire else 0):
            p, node = s.points[wire.first + index], wire.node + index
            if not p.arc and s.rows[p.row].piece == WITHIN:
                aside = cross(sub(velocity_of(change, node + 1), velocity_of(change, node)), p.tangent)
                most = max(most, dot(aside, aside) / (p.length * p.length))
        member = s.members[member].next
    return float(s.control[0].h * math.sqrt(most))


@kernel
def assemble(s: Tables, wire: Row) -> None:
    """Set the residual of a wire's points, and their inertia in the matrix."""
    control, matrix = s.control[0], s.matrix
    for index in range(wire.points):
        p, node = s.points[wire.first + index], wire.node + index
        lacking = plus(sub(point_velocity(p), velocity_of(s.velocity, node)), control.gravity, control.kick)
        flow, moved, reach = s.velocity[6 * node + 3], 1.0, ZERO
        if p.flows:
            moved, reach = flowing_mass(s, wire, wire.first + index)
        moving = plus(plus(p.drift, lacking, p.mass), reach, -flow)
        store6(s.residual, 6 * node, stacked(moving, (moved * (p.vel[3] - flow) + dot(reach, lacking), 0.0, 0.0)))
        for k in range(3):
            matrix[36 * node + 7 * k] = p.mass
            matrix[36 * node + 6 * k + 3] = matrix[36 * node + 18 + k] = reach[k]
        matrix[36 * node + 21] = moved


@kernel
def add_weight(s: Tables, wire: Row, side: Table, seconds: float) -> None:
    """Add to a vector the impulse that a wire's weight gives its points in that time."""
    gravity = s.control[0].gravity
    for index in range(wire.points):
        p = s.points[wire.first + index]
        along = dot(flowing_mass(s, wire, wire.first + index)[1], gravity) if p.flows else 0.0
        accumulate6(side, 6 * (wire.node + index), stacked(scale(gravity, p.mass), (along, 0.0, 0.0)), seconds)


@kernel
def move(s: Tables, wire: Row, member: Row) -> None:
    """Make the trial the state of the points and of the segments' tension. The rope has yet to be fed through."""
    control, fastest = s.control[0], 0.0
    for index in range(wire.points):
        p, node = s.points[wire.first + index], wire.node + index
        velocity, flow = velocity_of(s.velocity, node), s.velocity[6 * node + 3]
        p.drift = scale(flowing_mass(s, wire, wire.first + index)[1], flow) if p.flows else ZERO
        p.x, p.vel = plus(p.x, velocity, control.h), (velocity[0], velocity[1], velocity[2], flow * p.flows)
        fastest = max(fastest, dot(velocity, velocity))
        if index < wire.points - 1 and not p.arc:
            tension = max(s.rows[p.row].impulse, 0.0) / control.kick
            p.tension, p.kink = max(p.tension, tension), p.kink * (1 - _fading(control))
            p.held = max(tension, p.held * _HOLDING / (_HOLDING + control.h))
            p.pull = p.trial_tension, p.pull[0], (tension - p.pull[0]) * (wire.weight < 1 and tension > 0)
            p.sway = between(p.sway, add(velocity_of(s.velocity, node + 1), negated(velocity)), 0.5)
    member.travel += control.h * math.sqrt(fastest)
