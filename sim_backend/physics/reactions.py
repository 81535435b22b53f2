"""What a joint exerts, found from the change in momentum of all that lies beyond it.

pybullet's own sensor takes a drive or a gear for an outside force, and so misses its reaction.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from sim_backend.model.pose import ZERO, Vec3, add, conjugate, cross, rotate, scale, subtract, vec3
from sim_backend.model.state import Motion
from sim_backend.physics.engine import Engine
from sim_backend.physics.lumps import Part

Load = tuple[Vec3, Vec3, Vec3]
"""A world point, the force there, and a torque."""


def spin_momentum(moments: Vec3, inertial: Motion) -> Vec3:
    """Return the angular momentum about the centre of mass, in world axes."""
    local = rotate(conjugate(inertial.pose.rot), inertial.angvel)
    return rotate(inertial.pose.rot, vec3(moment * speed for moment, speed in zip(moments, local, strict=True)))


def inertial_load(part: Part, before: Motion, after: Motion, gravity: Vec3, timestep: float) -> Load:
    """Return a part's weight less what it took to accelerate it over a step."""
    acceleration = scale(subtract(after.vel, before.vel), 1 / timestep)
    spin = subtract(spin_momentum(part.moments, before), spin_momentum(part.moments, after))
    return before.pose.trn, scale(subtract(gravity, acceleration), part.mass), scale(spin, 1 / timestep)


def contact_loads(engine: Engine, multibody: int, links: Sequence[int]) -> Iterable[Load]:
    for contact in engine.getContactPoints(bodyA=multibody):
        force = add(
            scale(contact[7], contact[9]), add(scale(contact[11], contact[10]), scale(contact[13], contact[12]))
        )
        if contact[3] in links:
            yield contact[5], force, ZERO
        if contact[2] == multibody and contact[4] in links:
            yield contact[6], scale(force, -1.0), ZERO


def balancing(loads: Iterable[Load], point: Vec3) -> tuple[Vec3, Vec3]:
    """Return the force at `point` and the torque that cancel the loads."""
    total_force = total_torque = ZERO
    for place, force, torque in loads:
        total_force = subtract(total_force, force)
        total_torque = subtract(total_torque, add(torque, cross(subtract(place, point), force)))
    return total_force, total_torque
