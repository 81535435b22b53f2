"""What a segment is wrapped round: a shape, or -1 - a segment of another cable that is nearly straight there.

A support has a frame. That of a shape is its body's, and that of a segment starts at its first point.
"""

from __future__ import annotations

from sim_backend.dynamics.cables.rod import node_of, velocity_of
from sim_backend.dynamics.constraints.rows import add_body, add_node
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import cross, dot, plus, scale, stacked, sub


@inlined
def support_frame(s: Tables, support: int, at_trial: bool) -> tuple[Vec3, Quat]:
    """Return its origin and rotation at the start of the substep, or in the trial."""
    if support >= 0:
        body = s.bodies[s.shapes[support].body]
        return (body.trial_x, body.trial_q) if at_trial else (body.x, body.q)
    p = s.points[-1 - support]
    origin = plus(p.x, velocity_of(s.velocity, node_of(s, -1 - support)), s.control[0].h * at_trial)
    return origin, p.trial_q if at_trial else p.q


@inlined
def support_motion(s: Tables, support: int) -> tuple[Vec3, Vec3]:
    """Return its trial velocity and spin. A segment is taken not to carry a cable round with it."""
    return trial_velocity(s, s.bodies[s.shapes[support].body]) if support >= 0 else (ZERO, ZERO)


@kernel
def add_support(s: Tables, row: Row, support: int, along: Vec3, about: Vec3) -> None:
    """Let a row measure `along` · velocity + `about` · angular velocity of its frame."""
    if support >= 0:
        add_body(row, s.bodies[s.shapes[support].body], along, about)
        return
    p, node = s.points[-1 - support], node_of(s, -1 - support)
    far = scale(cross(about, p.tangent), 1 / p.span)
    add_node(row, node, stacked(sub(along, far), (dot(about, p.tangent), 0.0, 0.0)), p.mass)
    add_node(row, node + 1, stacked(far, ZERO), p.mass)
