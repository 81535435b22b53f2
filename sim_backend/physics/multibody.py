"""One pybullet multibody: making it from a layout, and reading and writing its state."""

from __future__ import annotations

import math
from typing import Any

from sim_backend.kinematics.relative import turning_directions
from sim_backend.model.pose import (
    IDENTITY,
    ZERO,
    Pose,
    Quat,
    Vec3,
    conjugate,
    multiply,
    rotate,
    scale,
    swing_twist_angles,
    swing_twist_rotation,
    vec3,
)
from sim_backend.model.state import Motion, State
from sim_backend.physics.colliders import ShapeStore, apply_surface, speck
from sim_backend.physics.couplings import Coupling, Element, ball_axes
from sim_backend.physics.engine import Engine, pose_from, pybullet, xyzw
from sim_backend.physics.layout import Layout, Link

_KINDS = {"slide": pybullet.JOINT_PRISMATIC, "turn": pybullet.JOINT_REVOLUTE, "ball": pybullet.JOINT_SPHERICAL}
_SELF_COLLISION = pybullet.URDF_USE_SELF_COLLISION | pybullet.URDF_USE_SELF_COLLISION_INCLUDE_PARENT


def gimbal_motion(rest: Quat, angles: Vec3, speeds: Vec3) -> tuple[Quat, Vec3, list[Vec3]]:
    """Return a gimbal's rotation, its angular velocity and the directions of its hinges, in the socket's frame."""
    directions = [rotate(rest, direction) for direction in turning_directions(angles[0], angles[1])]
    angvel = vec3(sum(d[i] * speed for d, speed in zip(directions, speeds, strict=True)) for i in range(3))
    return multiply(rest, swing_twist_rotation(angles)), angvel, directions


class Multibody:
    def __init__(self, engine: Engine, shapes: ShapeStore, layout: Layout) -> None:
        self.layout = layout
        self._engine = engine
        base, links = layout.base, layout.links

        def shape(link: Link) -> int:
            return shapes.shape(link.collider, link.link_from_body) if link.collider else -1

        self.id: int = engine.createMultiBody(
            baseMass=base.part.mass if base.part else 0.0,
            baseCollisionShapeIndex=shape(base),
            baseVisualShapeIndex=speck(engine) if base.collider else -1,
            baseInertialFramePosition=base.inertial.trn,
            baseInertialFrameOrientation=xyzw(base.inertial.rot),
            linkMasses=[link.part.mass if link.part else 0.0 for link in links],
            linkCollisionShapeIndices=[shape(link) for link in links],
            linkVisualShapeIndices=[speck(engine) if link.collider else -1 for link in links],
            linkPositions=[link.offset.trn for link in links],
            linkOrientations=[xyzw(link.offset.rot) for link in links],
            linkInertialFramePositions=[link.inertial.trn for link in links],
            linkInertialFrameOrientations=[xyzw(link.inertial.rot) for link in links],
            linkParentIndices=[link.parent + 1 for link in links],
            linkJointTypes=[_KINDS[link.element.kind] if link.element else pybullet.JOINT_FIXED for link in links],
            linkJointAxis=[scale(link.element.direction, link.sign) if link.element else (0, 0, 1) for link in links],
            flags=_SELF_COLLISION,
        )
        engine.free_of_drag(self.id)
        for index, link in enumerate((base, *links), -1):
            self._prepare(index, link)
        self.parts = [(index, link.part) for index, link in enumerate((base, *links), -1) if link.part]
        self._part_links = [index for index, _ in self.parts if index >= 0]
        self._simple = [link.element for link in links if link.element and link.element.kind != "ball"]
        self._simple_links = [element.link for element in self._simple]

    def _prepare(self, index: int, link: Link) -> None:
        engine = self._engine
        engine.changeDynamics(self.id, index, localInertiaDiagonal=link.part.moments if link.part else ZERO)
        if link.collider:
            apply_surface(engine, (self.id, index), link.collider.surface)
        else:
            engine.setCollisionFilterGroupMask(self.id, index, 0, 0)
        if link.element and link.element.kind == "ball":
            engine.setJointMotorControlMultiDof(self.id, index, pybullet.POSITION_CONTROL, (0, 0, 0, 1), force=ZERO)
        elif link.element:
            engine.set_motor((self.id, index), 0.0, 0.0)

    def set_elastic(self, elastic: bool) -> None:
        """Give the colliders their own restitution, or none."""
        for index, link in enumerate((self.layout.base, *self.layout.links), -1):
            if link.collider:
                restitution = math.sqrt(link.collider.surface.restitution) if elastic else 0.0
                self._engine.changeDynamics(self.id, index, restitution=restitution)

    def write_base(self, motion: Motion) -> None:
        inertial = motion.carrying(self.layout.base.inertial)
        self._engine.resetBasePositionAndOrientation(self.id, inertial.pose.trn, xyzw(inertial.pose.rot))
        self._engine.resetBaseVelocity(self.id, inertial.vel, inertial.angvel)

    def write_joints(self) -> None:
        """Set every joint to what its element holds."""
        for index, link in enumerate(self.layout.links):
            element = link.element
            if element and element.kind == "ball":
                back = conjugate(element.rot)
                rot, angvel = (element.rot, rotate(back, element.angvel)) if link.sign > 0 else (back, element.angvel)
                axes = conjugate(link.inertial.rot)  # pybullet takes both along the child's principal axes.
                rot, angvel = (rot[0], *rotate(axes, rot[1:])), rotate(axes, scale(angvel, link.sign))
                self._engine.resetJointStateMultiDof(self.id, index, xyzw(rot), angvel)
            elif element:
                self._engine.resetJointState(self.id, index, element.pos, element.vel)

    def read_axes(self, state: State) -> None:
        if self._simple:
            for element, found in zip(
                self._simple, self._engine.getJointStates(self.id, self._simple_links), strict=True
            ):
                element.pos, element.vel = found[:2]
                if element.axis:
                    state.axes[element.axis].pos, state.axes[element.axis].vel = found[:2]
        for coupling in self.layout.couplings:
            if coupling.joint.ball:
                rot, angvel = self._gimbal(coupling) if coupling.gimbal else self._ball(coupling, coupling.elements[-1])
                for axis, pos, vel in zip(
                    ball_axes(coupling.joint, state), swing_twist_angles(rot), angvel, strict=True
                ):
                    axis.pos, axis.vel = pos, vel

    @staticmethod
    def _gimbal(coupling: Coupling) -> tuple[Quat, Vec3]:
        hinges = coupling.elements[-3:]
        return gimbal_motion(hinges[0].before.rot, vec3(h.pos for h in hinges), vec3(h.vel for h in hinges))[:2]

    def _ball(self, coupling: Coupling, element: Element) -> tuple[Quat, Vec3]:
        quaternion, angvel = self._engine.getJointStateMultiDof(self.id, element.link)[:2]
        axes = self.layout.links[element.link].inertial.rot
        rot, angvel = (quaternion[3], *rotate(axes, quaternion[:3])), rotate(axes, angvel)
        return (conjugate(rot), scale(angvel, -1.0)) if coupling.reversed else (rot, rotate(rot, angvel))

    def raw_poses(self) -> list[Any]:
        """Return pybullet's own record for each of `parts`, which starts with the position and `x y z w`."""
        base = [self._engine.getBasePositionAndOrientation(self.id)] if self.layout.base.part else []
        if not self._part_links:
            return base
        return [*base, *self._engine.getLinkStates(self.id, self._part_links, computeForwardKinematics=1)]

    def inertial_motions(self) -> list[Motion]:
        """Return the motion of each of `parts`' principal axes, at its centre of mass."""
        engine, motions = self._engine, []
        if self.layout.base.part:
            pose = pose_from(*engine.getBasePositionAndOrientation(self.id))
            motions.append(Motion(pose, *engine.getBaseVelocity(self.id)))
        if self._part_links:
            found = engine.getLinkStates(self.id, self._part_links, computeLinkVelocity=1, computeForwardKinematics=1)
            motions += [Motion(pose_from(link[0], link[1]), link[6], link[7]) for link in found]
        return motions

    def magnitude(self) -> float:
        """Return a size of its state, which is huge or not a number if any part of the state is."""
        if self.layout.links:
            return math.hypot(*(x for m in self.inertial_motions() for x in (*m.pose.trn, *m.vel, *m.angvel)))
        vel, angvel = self._engine.getBaseVelocity(self.id)
        return math.hypot(*vel, *angvel)

    def link_frames(self) -> list[Pose]:
        """Return the inertial frame of every link, the base last so that -1 finds it."""
        count = len(self.layout.links)
        links = self._engine.getLinkStates(self.id, range(count), computeForwardKinematics=1) if count else ()
        base = pose_from(*self._engine.getBasePositionAndOrientation(self.id)) if self.layout.base.part else IDENTITY
        return [*(pose_from(link[0], link[1]) for link in links), base]
