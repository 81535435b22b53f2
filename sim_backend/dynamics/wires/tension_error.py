"""Whether a substep is short enough for a wire's shock loads.

A free end flails, and an obstacle knocks each point that slides round it. The spikes of tension that follow come of the
wire's being made of points, and are not worth following closely.
"""

from __future__ import annotations

from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.cables import rod_error
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables

_MOST_WHEN_RATTLING = 4
"""Such spikes call for no more substeps than this."""
_SHOCK = 1.5
"""A tension that leaps to this many times its recent peak is no such spike."""
_WRAPPED = 0.1
"""A contact that bears this share of the tension, and of the wire's weight, turns the wire."""


@kernel
def demand(s: Tables, wire: Row) -> float:
    """Set each segment's tension at the end of the solved substep, and return how much shorter that should be."""
    control, end = s.control[0], wire.first + wire.points - 1
    first_pinned, last_pinned = end, wire.first
    for index in range(wire.first, end + 1):
        p = s.points[index]
        if p.fixing >= 0:
            first_pinned, last_pinned = min(first_pinned, index), index
        if index < end:
            row = s.rows[p.row]
            pulls = not p.arc and row.impulse > 0
            p.trial_tension = max(row.impulse - row.base, 0.0) / (control.kick * wire.weight) if pulls else 0.0
    most = 0.99 * _MOST_WHEN_RATTLING * control.h / control.step
    if first_pinned >= last_pinned:
        return float(min(rod_error.demand(s, wire, wire.first, end)[0], most))
    wanted = rod_error.demand(s, wire, first_pinned, last_pinned)[0]
    shocked = wire.trial_peaks[0] > _SHOCK * wire.peak_tension
    return float(min(wanted, most) if wanted > most and not shocked and _slides_round(s, wire) else wanted)


@kernel
def _slides_round(s: Tables, wire: Row) -> bool:
    """Whether a wire slides taut round an obstacle."""
    for index in range(wire.first + 1, wire.first + wire.points - 1):
        p = s.points[index]
        for at in range(TOUCHES * index, TOUCHES * index + p.touches):
            if not p.flows and s.touches[at].slipping and s.touches[at].load > _WRAPPED * max(p.held, 10 * wire.mass):
                return True
    return False
