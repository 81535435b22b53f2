"""The trapeze effect: twist winds a flat cable's fibres into helices, which are longer than its centre line.

So twist shortens the cable, and tension resists twist. By Biot's formula (1939), a tension T adds T·(Ip − J)/A to GJ,
where Ip is the polar moment and J the torsion constant. That is nothing for a round section. In a loaded strap it may
be many times GJ.

A segment's stretch counts the `wound` length that the twist of its hinge gives, and so the two are solved together.
"""

from __future__ import annotations

from sim_backend.dynamics.cables import rod
from sim_backend.dynamics.cables.wraps import lengthening
from sim_backend.dynamics.constraints.rows import add_node, measure, spread
from sim_backend.dynamics.members import first_cable
from sim_backend.dynamics.sparse.factor import add_row
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import axes_of, blend, negated, scale6, stacked


@kernel
def _add_twist(s: Tables, row: Row, segment: int, factor: float) -> None:
    """Let a row measure a multiple of the rate at which a segment's hinge twists."""
    before, p = s.points[segment - 1], s.points[segment]
    axis = axes_of(blend(before.trial_q, p.trial_q, 0.5))[2]
    slopes = rod.hinge_rows(before, p, axis, 1 / before.span, 1 / p.span)
    for k in range(3):
        x, y, z, roll = slopes[k]
        add_node(row, rod.node_of(s, segment) - 1 + k, scale6((x, y, z, roll, 0.0, 0.0), factor), 0.0)


@inlined
def _twist(s: Tables, segment: int) -> Row:
    """Return the spare row, set to measure the rate at which a segment's hinge twists."""
    row = s.spare_rows[0]
    row.count = 0
    _add_twist(s, row, segment, 1.0)
    return row


@kernel
def _stretch(s: Tables, segment: int) -> Row:
    """Return the spare row, set to measure how fast a segment's centre line grows."""
    p, row, node = s.points[segment], s.spare_rows[0], rod.node_of(s, segment)
    if p.wrap >= 0 and s.wraps[p.wrap].taut:
        return lengthening(s, s.wraps[p.wrap])
    row.count = 0
    add_node(row, node, stacked(negated(p.tangent), ZERO), 0.0)
    add_node(row, node + 1, stacked(p.tangent, ZERO), 0.0)
    return row


@kernel
def assemble(s: Tables, island: Row) -> None:
    """Add the torques of tension to the residual, and their stiffness to the matrix. The stretch must be in both."""
    control, member = s.control[0], first_cable(s, island)
    while member >= 0:
        cable = s.cables[member - len(s.bodies)]
        for segment in range(cable.first + 1, cable.first + cable.points - 1 if cable.flat else 0):
            p, acting = s.points[segment], control.kick * cable.weight
            (tension, slope), rate = rod.pull(p, 1 / control.h), rod.winding_rate(p)
            if not rate:
                continue
            row, lever = _twist(s, segment), rate * p.trial_strain[2]
            spread(row, s.residual, -acting * tension * lever)
            add_row(s, row, acting * control.h * abs(p.trial_tension) * rate, row, 0.0)
            row = _stretch(s, segment)  # The fibres' stiffness takes the place of the centre line's.
            add_row(s, row, -acting * control.h * slope, row, 0.0)
            _add_twist(s, row, segment, lever)
            add_row(s, row, acting * control.h * slope, row, 0.0)
        member = s.members[member].next


@kernel
def imply_winding(s: Tables, island: Row, share: float) -> None:
    """Add what a share of the Newton step implies to the wound lengths. Call this before the tensions are implied."""
    member, h = first_cable(s, island), s.control[0].h
    while member >= 0:
        cable = s.cables[member - len(s.bodies)]
        for segment in range(cable.first + 1, cable.first + cable.points - 1 if cable.flat else 0):
            p = s.points[segment]
            twisting = h * share * measure(_twist(s, segment), s.direction)
            p.trial_wound += rod.winding_rate(p) * p.trial_strain[2] * twisting
        member = s.members[member].next
