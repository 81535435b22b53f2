"""What a segment is wrapped round: a shape, a segment of another cable that is nearly straight there, or a clasp.

A support has a frame. That of a shape is its body's, and that of a segment starts at its first point. A clasp's is at
its node, with the world's axes. It cannot turn, and so it takes no torque.
"""

from __future__ import annotations

from sim_backend.dynamics.cables.rod import node_of, velocity_of
from sim_backend.dynamics.constraints.rows import add_body, add_node
from sim_backend.dynamics.inertia import trial_velocity
from sim_backend.model.pose import ZERO, Quat, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import cross, dot, exponential, plus, rotated, scale, stacked, sub


@inlined
def support_frame(s: Tables, wrap: Row, at_trial: bool) -> tuple[Vec3, Quat]:
    """Return its origin and rotation at the start of the substep, or in the trial."""
    if wrap.support >= 0:
        body = s.bodies[s.shapes[wrap.support].body]
        return (body.trial_x, body.trial_q) if at_trial else (body.x, body.q)
    seconds = s.control[0].h * at_trial
    if wrap.clasp >= 0:
        clasp = s.clasps[wrap.clasp]
        return plus(clasp.state.x, velocity_of(s.velocity, clasp.node), seconds), (1.0, 0.0, 0.0, 0.0)
    p = s.points[-1 - wrap.support]
    return plus(p.x, velocity_of(s.velocity, node_of(s, -1 - wrap.support)), seconds), p.trial_q if at_trial else p.q


@inlined
def support_spin(s: Tables, wrap: Row) -> Vec3:
    """Return its trial spin. That of a segment is its roll alone."""
    if wrap.support >= 0:
        return trial_velocity(s, s.bodies[s.shapes[wrap.support].body])[1]
    if wrap.clasp >= 0:
        return ZERO
    return scale(s.points[-1 - wrap.support].tangent, s.velocity[6 * node_of(s, -1 - wrap.support) + 3])


@inlined
def missed_by_lever(spin: Vec3, lever: Vec3, arm: Vec3, h: float) -> Vec3:
    """Return how far spin × `lever` exceeds the velocity, along its chord, of an arm's end that the spin carries round.

    Friction must hold a cable to just that chord. Otherwise it would creep round a drum until it was stretched.
    """
    return plus(cross(spin, lever), sub(rotated(exponential(scale(spin, h)), arm), arm), -1 / h)


@kernel
def add_support(s: Tables, row: Row, wrap: Row, along: Vec3, about: Vec3) -> None:
    """Let a row measure `along` · velocity + `about` · angular velocity of its frame."""
    if wrap.support >= 0:
        add_body(row, s.bodies[s.shapes[wrap.support].body], along, about)
        return
    p, node = s.points[-1 - wrap.support], node_of(s, -1 - wrap.support)
    if wrap.clasp >= 0:
        add_node(row, s.clasps[wrap.clasp].node, stacked(along, ZERO), p.mass)
        return
    far = scale(cross(about, p.tangent), 1 / p.span)
    add_node(row, node, stacked(sub(along, far), (dot(about, p.tangent), 0.0, 0.0)), p.mass)
    add_node(row, node + 1, stacked(far, ZERO), p.mass)
