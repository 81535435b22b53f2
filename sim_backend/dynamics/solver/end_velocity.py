"""The velocities at the end of a step, which signals report, from those at the middle of its last substep.

The half kick that is missing is solved with the substep's own factor, with every row on the piece that it ended on. So
a body that has landed is at rest, and joints move as their axes allow. The next step does not start from the result.
"""

from __future__ import annotations

import math

from sim_backend.dynamics.cables.rod import set_momentum_change
from sim_backend.dynamics.constraints.armature import ARMATURE
from sim_backend.dynamics.constraints.rows import WITH_JACOBIAN, clear, row_in_turn, spread
from sim_backend.dynamics.inertia import inverted, net_gravity, world_inertia
from sim_backend.dynamics.members import first_cable
from sim_backend.dynamics.sparse import factor
from sim_backend.dynamics.wires.segments import add_weight
from sim_backend.native.kernels import kernel, prefetch
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import accumulate6, add, angular, components, linear, load6, plus, scale, stacked, sub


@kernel
def find_end_velocities(s: Tables, island: Row) -> None:
    """Call this once the bodies have been moved, and before the rods have."""
    control, side, half = s.control[0], s.direction, s.control[0].h / 2
    clear(side, control.nodes)
    for index in range(control.first_direct, control.rows):
        row = row_in_turn(s, index, WITH_JACOBIAN)
        excess = row.rate + 2 * row.curve if row.lands else row.curve
        lasting = 0.0 if row.role == ARMATURE else row.impulse * half / control.kick
        spread(row, side, lasting - row.factored_slope * excess)
    cable = first_cable(s, island)
    while cable >= 0:
        if s.cables[cable - len(s.bodies)].wire:
            add_weight(s, s.cables[cable - len(s.bodies)], side, half)
        else:
            set_momentum_change(s, s.cables[cable - len(s.bodies)], side, half / control.kick)
        cable = s.members[cable].next
    for index in range(control.body_nodes):
        node = s.nodes[index]
        body = s.bodies[node.body]
        prefetch(s.bodies, node.body + 6, 8)
        inertia = world_inertia(body, body.q)
        slowing = math.expm1(-body.damping[0] * half) * (1 + node.decay[0]) if body.damping[0] else 0.0
        force = plus(body.force, net_gravity(control, body), body.mass)
        moving = plus(scale(force, half), body.vel, slowing * body.mass)
        kept = math.exp(-body.damping[1] * half) if body.damping[1] else 1.0
        momentum = plus(scale(body.momentum, kept), body.torque, half)
        if control.rows == 0:
            body.present_spin = components(inverted(inertia), momentum)
        turning = scale(sub(momentum, components(inertia, body.spin)), 1 + node.decay[1])
        accumulate6(side, 6 * index, stacked(moving, turning), 1.0)
    factor.solve(s, side)
    for index in range(control.body_nodes):
        body, change = s.bodies[s.nodes[index].body], load6(side, 6 * index)
        if s.nodes[index].iterated:
            body.present_vel, body.present_spin = body.vel, body.spin
        else:
            body.present_vel = add(body.vel, linear(change))
            body.present_spin = add(body.spin, angular(change)) if control.rows else body.present_spin
