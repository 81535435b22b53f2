"""Pulling a point of a body towards the pointer, on a spring that suits whatever hangs on it."""

from __future__ import annotations

import math

import numpy as np
from msgspec import Struct

from sim_backend.kinematics.relative import axis_directions
from sim_backend.model.names import full_name
from sim_backend.model.pose import ZERO, FloatArray, Vec3, rotate, rotation_matrix, vec3
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import Push
from sim_backend.runtime.subsystem import Change, Subsystem

_FREQUENCY = 20.0
"""In rad/s, of the whole mechanism's mass on the spring. A hanging body then stretches it by g/ω², or 25 mm."""
_MOST_STRETCH = 0.6
"""In metres. A pointer that is further off pulls no harder, which keeps speeds to a few metres a second."""
_DRAG, _SPIN_DRAG = 2.0, 6.0
"""Per second, on a loose mechanism's base. Without them it would swing about the point for ever."""
_INERTIA_EVERY = 8


class Spring(Struct):
    """The pull that is under way, if it has a `body`."""

    body: str = ""
    point: Vec3 = ZERO
    target: Vec3 = ZERO
    steps: int = 0
    mass: float = 0.0
    mobility: float = 0.0


class Pulling(Subsystem):
    """Applies one pull at a time, until it is let go."""

    state_fields = ("spring",)
    spring: Spring

    def adopt(self, change: Change) -> None:
        if change.restart:
            self.spring = Spring()

    def pull(self, body: str, point: Vec3, target: Vec3 | None) -> None:
        """Pull `point`, in the body's frame, towards `target` in the world. With no target, let go."""
        if target is None:
            self.let_go()
            return
        if not all(abs(value) < 1e9 for value in (*point, *target)):
            raise LinkworkError("A pull needs a point and a target that are finite.")
        body = full_name(body, self.host.world.model.body, "body")
        if (body, point) != (self.spring.body, self.spring.point):
            self.spring.steps = 0
        self.spring.body, self.spring.point, self.spring.target = body, point, target

    def before_step(self) -> None:
        if not self.spring.body:
            return
        world, body = self.host.world, self.host.world.model.body.get(self.spring.body)
        if body is None:
            self.let_go()
            return
        motion, dt = world.motion(body.path), world.timestep
        point = motion.pose.apply(self.spring.point)
        if not self.spring.steps % _INERTIA_EVERY:
            self._update_inertia(np.array(point))
        self.spring.steps += 1
        stiffness, damping = self.spring.mass * _FREQUENCY**2, 2 * self.spring.mass * _FREQUENCY
        stretch = np.subtract(self.spring.target, point)
        stretch *= min(1.0, _MOST_STRETCH / max(float(np.linalg.norm(stretch)), 1e-12))
        # Backward Euler, with the point as light as it is in its lightest direction: stable at any ratio of masses.
        resistance = damping + stiffness * dt
        force = stiffness * stretch - resistance * np.array(motion.velocity_at(point))
        force /= 1 + resistance * dt * self.spring.mobility
        torque = np.cross(np.subtract(point, motion.pose.apply(body.center)), force)
        loads = {body.path: np.array([force, torque])}
        if (base := world.model.body[world.forest.root_of[body.path]]).dynamical:
            motion = world.motion(base.path)
            axes = rotation_matrix(motion.pose.rot)
            momentum = base.mass * np.array(motion.velocity_at(motion.pose.apply(base.center)))
            spin = axes @ base.inertia @ axes.T @ motion.angvel
            drag = np.array([math.expm1(-_DRAG * dt) * momentum, math.expm1(-_SPIN_DRAG * dt) * spin]) / dt
            loads[base.path] = loads.get(base.path, 0.0) + drag
        world.pulls = {path: Push(vec3(load[0]), vec3(load[1])) for path, load in loads.items()}

    def let_go(self) -> None:
        self.spring.body, self.host.world.pulls = "", {}

    def _update_inertia(self, point: FloatArray) -> None:
        """Find the mass that can move, and the greatest acceleration of the point for each newton.

        Side branches, loops and drives are left out. They could only make the point heavier, which is the safe side.
        """
        world, model, forest = self.host.world, self.host.world.model, self.host.world.forest
        root = model.body[forest.root_of[self.spring.body]]
        self.spring.mass = sum(it.mass for it in model.bodies if it.dynamical and forest.root_of[it.path] == root.path)
        twists: list[FloatArray] = list(np.eye(6)) if root.dynamical else []
        """Each way to move: the velocity of the pulled point, then the angular velocity."""
        moved_by = {root.path: len(twists)}
        for branch in reversed(list(forest.to_root(self.spring.body))):
            joint = branch.joint
            sock, plug = (
                world.motion(it.body).pose @ it.pose
                for it in map(model.connector.__getitem__, (joint.sock, joint.plug))
            )
            directions = axis_directions(joint, [world.axis(path).pos for path in joint.axis_paths])
            for axis, direction in zip(joint.axes, directions, strict=True):
                along = np.array(rotate(sock.rot, direction))
                twists.append(np.r_[np.cross(along, point - plug.trn), along] if axis.turns else np.r_[along, ZERO])
            moved_by[branch.child] = len(twists)
        if not twists:
            self.spring.mass = self.spring.mobility = 0.0
            return
        columns, inertia = np.array(twists), np.zeros((len(twists),) * 2)
        for path, count in moved_by.items():
            body, pose = model.body[path], world.motion(path).pose
            spins = columns[:count, 3:]
            speeds = columns[:count, :3] + np.cross(spins, pose.apply(body.center) - point)
            turned = spins @ rotation_matrix(pose.rot)
            inertia[:count, :count] += body.mass * speeds @ speeds.T + turned @ body.inertia @ turned.T
        mobility = columns[:, :3].T @ np.linalg.pinv(inertia, rcond=1e-13, hermitian=True) @ columns[:, :3]
        self.spring.mobility = float(np.linalg.eigvalsh(mobility)[-1])
