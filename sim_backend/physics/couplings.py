"""Each joint of the model as a chain of pybullet's simple joints, with massless links between them."""

from __future__ import annotations

import math
from typing import Literal

from msgspec import Struct

from sim_backend.kinematics.forward import connector_motion
from sim_backend.kinematics.relative import relative_motion
from sim_backend.model.joints import UNLIMITED, Interval, Joint
from sim_backend.model.pose import (
    IDENTITY,
    NO_ROTATION,
    UNIT_VECTORS,
    ZERO,
    Pose,
    Quat,
    Vec3,
    axis_angle,
    conjugate,
    multiply,
    rotate,
    subtract,
    swing_twist_rotation,
    vec3,
)
from sim_backend.model.scene import Model
from sim_backend.model.state import AxisState, Motion, State

X, Y, Z = UNIT_VECTORS
GIMBAL_REACH = 0.6
"""How far, in radians, the middle hinge of a gimbal may turn before the gimbal is built again about the new pose."""


class Element(Struct, eq=False):
    """One simple joint. It lies at `before` in the frame that the previous one leaves, and starts as given here."""

    kind: Literal["slide", "turn", "ball"]
    direction: Vec3 = Z
    before: Pose = IDENTITY
    pos: float = 0.0
    vel: float = 0.0
    rot: Quat = NO_ROTATION
    angvel: Vec3 = ZERO
    """Of a ball, in the frame before it."""
    range: Interval = UNLIMITED
    axis: str = ""
    """The path of the model's axis that this is, if it is one."""
    singular_past: float = math.inf
    """The chain must be built again once `pos` is further than this from zero."""
    link: int = -1


class Coupling(Struct, eq=False):
    """The elements from a joint's socket to its plug."""

    joint: Joint
    elements: list[Element]
    gimbal: bool = False
    """Its last three elements are hinges that stand for a ball."""
    reversed: bool = False


def joint_motion(model: Model, joint: Joint, bodies: dict[str, Motion]) -> Motion:
    """Return the plug's motion as seen from the socket."""
    return relative_motion(connector_motion(model, bodies, joint.sock), connector_motion(model, bodies, joint.plug))


def ball_axes(joint: Joint, state: State) -> list[AxisState]:
    return [state.axes[path] for path in joint.axis_paths[-3:]]


def needs_gimbal(joint: Joint, state: State) -> bool:
    """A drive can act only on a hinge, so a driven ball is three of them. pybullet's own ball is the more exact."""
    return joint.ball and any(axis.spring or axis.damper for axis in ball_axes(joint, state))


def coupling_of(model: Model, joint: Joint, state: State) -> Coupling:
    if joint.distance is not None:
        return Coupling(joint, _rod(joint.distance, joint_motion(model, joint, state.bodies)))
    if joint.cone is not None:
        return Coupling(joint, _cone(joint.cone, joint_motion(model, joint, state.bodies)))
    elements = [
        Element(
            "turn" if axis.turns else "slide",
            UNIT_VECTORS[axis.index % 3],
            pos=state.axes[path].pos,
            vel=state.axes[path].vel,
            range=axis.range,
            axis=path,
        )
        for path, axis in zip(joint.axis_paths, joint.axes, strict=True)
    ]
    if not joint.ball:
        return Coupling(joint, elements)
    rot = swing_twist_rotation(vec3(element.pos for element in elements[-3:]))
    angvel = vec3(element.vel for element in elements[-3:])
    if not needs_gimbal(joint, state):
        return Coupling(joint, [*elements[:-3], Element("ball", rot=rot, angvel=angvel)])
    return Coupling(joint, [*elements[:-3], *_gimbal(rot, rotate(conjugate(rot), angvel))], gimbal=True)


def slackness(joint: Joint, plug: Pose) -> float:
    """Return how far a distance or cone joint is from its limit: 0 at the limit, 1 as far inside as can be.

    Its chain is singular at 1, so it is built only while this is small.
    """
    if joint.distance is not None:
        return 0.0 if joint.distance[0] > 0 else 1 - math.hypot(*plug.trn) / max(joint.distance[1], 1e-9)
    assert joint.cone is not None
    return 1 - math.acos(min(1.0, max(-1.0, rotate(plug.rot, Z)[2]))) / max(joint.cone, 1e-9)


def _gimbal(rot: Quat, speeds: Vec3) -> list[Element]:
    return [
        Element("turn", X, Pose(rot=rot), vel=speeds[0]),
        Element("turn", Y, vel=speeds[1], singular_past=GIMBAL_REACH),
        Element("turn", Z, vel=speeds[2]),
    ]


def _rod(lengths: Interval, plug: Motion) -> list[Element]:
    """Two hinges aim a slider at the plug, which sits on a ball at its end."""
    x, y, z = plug.pose.trn
    length = max(math.hypot(x, y, z), 1e-6)
    aim = multiply(axis_angle(Z, math.atan2(y, x)), axis_angle(Y, math.atan2(math.hypot(x, y), z)))
    vel, angvel = rotate(conjugate(aim), plug.vel), rotate(conjugate(aim), plug.angvel)
    swing = (-vel[1] / length, vel[0] / length, 0.0)
    return [
        *_gimbal(aim, swing)[:2],
        Element("slide", Z, pos=length, vel=vel[2], range=(lengths[0] or -math.inf, lengths[1])),
        Element("ball", rot=multiply(conjugate(aim), plug.pose.rot), angvel=subtract(angvel, swing)),
    ]


def _cone(widest: float, plug: Motion) -> list[Element]:
    """Three free sliders, then hinges about z, y and z, of which the middle one is the angle between the z axes."""
    x, y, z = rotate(plug.pose.rot, Z)
    heading, tilt = math.atan2(y, x), max(math.atan2(math.hypot(x, y), z), 1e-6)
    roll = multiply(conjugate(multiply(axis_angle(Z, heading), axis_angle(Y, tilt))), plug.pose.rot)
    angvel = rotate(axis_angle(Z, -heading), plug.angvel)
    spin = angvel[0] / math.sin(tilt)
    return [
        *(Element("slide", UNIT_VECTORS[i], pos=plug.pose.trn[i], vel=plug.vel[i]) for i in range(3)),
        Element("turn", Z, pos=heading, vel=angvel[2] - spin * math.cos(tilt)),
        Element("turn", Y, pos=tilt, vel=angvel[1], range=(-math.inf, widest)),
        Element("turn", Z, pos=2 * math.atan2(roll[3], roll[0]), vel=spin),
    ]
