"""Wind and water on a cable, at the middle of each segment that is under the surface.

Across the cable,  f = ½·density·drag·width·length·|w|·w  for the flow w past it. Along it, the same holds with 3% of
the drag. |w| is taken from the last substep. Buoyancy is the weight of the fluid that the segment displaces.

A wire takes what acts across a segment at its ends. Nothing else would resist a zigzag, which middles do not feel.
"""

from __future__ import annotations

from sim_backend.dynamics.cables.segment_rows import add_rope
from sim_backend.dynamics.constraints.rows import open_row
from sim_backend.model.pose import ZERO
from sim_backend.native.kernels import kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import across, axes_of, clip, dot, norm, sub

_SKIN_DRAG = 0.03
_FORESIGHT = 2.0


@kernel
def add_fluids(s: Tables, cable: Row) -> None:
    """The table of fluids is in order of level, the lowest first."""
    control = s.control[0]
    for segment in range(cable.first, cable.first + (cable.points - 1 if len(s.fluids) else 0)):
        p, n, up = s.points[segment], s.points[segment + 1], control.up
        axes, near, far = axes_of(p.q), dot(p.x, up), dot(n.x, up)
        thick = p.radius if p.round else p.half[0] * abs(dot(axes[0], up)) + p.half[1] * abs(dot(axes[1], up)) + 1e-9
        depth, taken = abs(far - near) + 2 * thick, 0.0
        vel = ((p.vel[0] + n.vel[0]) / 2, (p.vel[1] + n.vel[1]) / 2, (p.vel[2] + n.vel[2]) / 2)
        for index in range(len(s.fluids)):
            fluid = s.fluids[index]
            share = clip(0.5 + (fluid.level - (near + far) / 2) / depth, 0.0, 1.0) - taken
            if share <= 0 or p.arc:
                continue
            taken, flow, density = taken + share, sub(fluid.velocity, vel), share * fluid.density * p.length
            speed, skin = (
                norm(across(flow, axes[2])),
                _SKIN_DRAG * (p.half[0] + p.half[1]) / 2 * abs(dot(flow, axes[2])),
            )
            resistance = (p.half[1] * speed, p.half[0] * speed, skin)
            if cable.wire and control.posing:  # A long step must foresee that drag changes as a segment turns.
                turning = control.kick * control.h * density * cable.drag * p.outer * dot(flow, flow) / p.length
                for at in range(p.row + 1, min(p.row + 3, len(s.rows))):
                    s.rows[at].penalty += _FORESIGHT * turning
            for count in range(5 if cable.wire else 3):
                k, halved = count % 3, cable.wire and count != 2
                acting = control.kick * density * (0.5 if halved else 1.0)
                row = open_row(s, acting * cable.drag * resistance[k], -dot(fluid.velocity, axes[k]))
                row.base = -acting * p.area * dot(control.gravity, axes[k])
                add_rope(s, row, segment, 1.0 * (count // 3) if halved else 0.5, axes[k], ZERO)
