"""The mechanical energy of rigid bodies and springs. A body that forces do not move has none."""

from __future__ import annotations

from sim_backend.model.bodies import Body
from sim_backend.model.pose import Vec3, conjugate, dot, rotate
from sim_backend.model.state import Motion


def kinetic_energy(body: Body, motion: Motion) -> float:
    """Return ½·m·v² of the centre of mass plus ½·ω·I·ω, in joules."""
    if not body.dynamical:
        return 0.0
    velocity = motion.velocity_at(motion.pose.apply(body.center))
    spin = rotate(conjugate(motion.pose.rot), motion.angvel)
    turning = sum(component * dot(row, spin) for component, row in zip(spin, body.inertia, strict=True))
    return (body.mass * dot(velocity, velocity) + turning) / 2


def potential_energy(body: Body, motion: Motion, gravity: Vec3) -> float:
    """Return m·g·h in joules, where h is the height of the centre of mass above the world's origin.

    The share of the weight that is compensated does not count, so that free motion keeps its energy.
    """
    mass = body.mass * (1 - body.gravity_compensation)
    return -mass * dot(gravity, motion.pose.apply(body.center)) if body.dynamical else 0.0


def spring_energy(stiffness: float, stretch: float, limit: float) -> float:
    """Return the work done in stretching a linear spring whose force stops growing at `limit`, in joules."""
    force = min(stiffness * abs(stretch), limit)
    return force * (abs(stretch) - force / stiffness / 2) if force else 0.0
