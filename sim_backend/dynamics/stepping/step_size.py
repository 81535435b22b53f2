"""How short a substep must be. Each measure is a demand: the substep's length over the longest that would do."""

from __future__ import annotations

import math

from sim_backend.dynamics.constraints.drives import ringing_stiffness
from sim_backend.dynamics.inertia import matrix_of
from sim_backend.native.kernels import inlined, kernel, prefetch
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import angular, components, cross, dot, linear, load6, norm

_WIDEST_TURN = 0.4
"""No jointed or touching body turns further in a substep, in radians."""
_WIDEST_SWING, _WIDEST_FREE_SWING = 0.1, 0.008
"""The same for a turn that swings a joint round, or that tumbles. The second keeps free motion's energy within 0.1%."""
_WIDEST_PHASE = 0.3
"""A spring that rings advances by no more than this in a substep, in radians, which keeps its frequency within 0.4%."""
_ADDED_ENERGY = 0.005
"""Inertia that is added for stability holds no more than this share of the kinetic energy."""
_SLOW = 0.01
"""Motion that is slower than this, in m/s, is not worth shorter substeps."""


@inlined
def _swing(spin: tuple[float, float, float], arm: tuple[float, float, float], size: float) -> float:
    """Return the rate at which a spin swings an arm round. An arm that is short beside its mechanism counts less."""
    return norm(cross(spin, arm)) / max(norm(arm), 0.02 * size)


@inlined
def is_free(s: Tables, island: Row) -> bool:
    """Whether nothing damps an island's motion, so that an error of energy would stay."""
    control = s.control[0]
    return not (control.powered or island.first_pair >= 0 or control.nodes > control.body_nodes)


@kernel
def turning_demand(s: Tables, island: Row) -> float:
    control = s.control[0]
    touching = island.first_pair >= 0
    turn = swing = energy = added = loaded = 0.0
    for index in range(control.body_nodes):
        node, both = s.nodes[index], load6(s.velocity, 6 * index)
        body, spin = s.bodies[node.body], angular(both)
        prefetch(s.nodes, index + 8, 4)
        momentum = components(matrix_of(node.inertia), spin)
        if body.mechanism >= 0 or touching or control.nodes > 1:
            turn = max(turn, norm(spin))
        if body.mechanism >= 0 or not touching:
            swing = max(swing, norm(cross(spin, momentum)) / (norm(momentum) + 1e-300))
        energy += node.mass * dot(linear(both), linear(both)) + dot(spin, momentum)
        loaded += node.swing_stiffness
        added += dot(spin, components(matrix_of(node.added_inertia), spin))
    index = island.first_joint
    while index >= 0:
        joint = s.joints[index]
        prefetch(s.joints, index + 8, 3)
        for side in range(2):
            body = s.bodies[joint.b if side else joint.a]
            spin = body.spin if body.fixed else angular(load6(s.velocity, 6 * body.node))
            swing = max(swing, _swing(spin, joint.plug_arm if side else joint.sock_arm, joint.size))
        index = s.next_joint[index]
    energy += control.mass * _SLOW**2
    if is_free(s, island):  # A link that a load swings to and fro, as in a whip, may be quicker than any turn shows.
        swing = max(swing, math.sqrt(loaded / energy) / 2) * _WIDEST_SWING / _WIDEST_FREE_SWING
    demand = control.h * max(turn / _WIDEST_TURN, swing / _WIDEST_SWING)
    return float(max(demand, math.sqrt(added / (_ADDED_ENERGY * energy))))


@kernel
def ringing_demand(s: Tables) -> float:
    control, fastest = s.control[0], 0.0
    for index in range(control.first_direct, control.rows if control.springy else 0):
        row = s.rows[index]
        stiffness = ringing_stiffness(s, row)
        if stiffness > 0 and abs(row.rate) > 1e-4:
            c = s.coordinates[row.source]
            if stiffness * control.step**2 < c.inertia:
                fastest = max(fastest, stiffness * c.mobility)
    return float(control.h * math.sqrt(fastest) / _WIDEST_PHASE)
