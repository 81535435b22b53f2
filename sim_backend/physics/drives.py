"""All the drives and stops of one multibody, stepped together."""

from __future__ import annotations

import math
import operator

import numpy as np

from sim_backend.model.pose import (
    FloatArray,
    conjugate,
    dot,
    multiply,
    rotation_vector,
    swing_twist_rotation,
    vec3,
)
from sim_backend.model.scene import Model
from sim_backend.model.state import AxisState, State
from sim_backend.physics.couplings import ball_axes
from sim_backend.physics.drive import Drive
from sim_backend.physics.engine import Engine, pybullet
from sim_backend.physics.inertia import MassMatrix
from sim_backend.physics.multibody import Multibody, gimbal_motion
from sim_backend.physics.restitution import HARD_SLIDE, HARD_TURN, Restitution

_STALE_AFTER = 0.03
"""How far any driven joint may move before the mass matrix is worked out again."""
_STALE_STEPS = 48


class BallDrive:
    """The spring on the rotation vector to a ball's target, shared out among the three hinges of its gimbal."""

    def __init__(self, hinges: list[Drive], axes: list[AxisState]) -> None:
        self.hinges, self._axes = hinges, axes
        self.shared_damping = 0.0
        """Between the first and the last hinge, which are not at right angles."""
        self._directions = [(0.0, 0.0, 0.0)] * 3

    def plan(self) -> None:
        hinges, gains = self.hinges, self._axes[0]
        angles, speeds = vec3(h.element.pos for h in hinges), vec3(h.element.vel for h in hinges)
        rot, angvel, self._directions = gimbal_motion(hinges[0].element.before.rot, angles, speeds)
        target = swing_twist_rotation(vec3(axis.targetpos for axis in self._axes))
        error = rotation_vector(multiply(target, conjugate(rot)))
        damping = max(hinge.stable_damping(gains.spring, gains.damper, math.hypot(*error)) for hinge in hinges)
        torque = vec3(
            gains.spring * error[i] + gains.damper * self._axes[i].targetvel - damping * angvel[i] for i in range(3)
        )
        for hinge, direction, speed in zip(hinges, self._directions, speeds, strict=True):
            hinge.bias, hinge.damping, hinge.most = dot(direction, torque) + damping * speed, damping, gains.flim
        self.shared_damping = damping * dot(self._directions[0], self._directions[2])

    def record(self) -> None:
        torque = np.linalg.solve(self._directions, [hinge.effort for hinge in self.hinges])
        for axis, effort in zip(self._axes, torque.tolist(), strict=True):
            axis.effort = effort


class Drives:
    def __init__(self, engine: Engine, model: Model, multibody: Multibody, state: State) -> None:
        self._engine, self._multibody = engine, multibody
        self._all: list[Drive] = []
        self._balls: list[BallDrive] = []
        for coupling in multibody.layout.couplings:
            drives = [
                Drive(engine, (multibody.id, e.link), e, state.axes.get(e.axis), model.axis.get(e.axis))
                for e in coupling.elements
                if e.kind != "ball"
            ]
            self._all += drives
            if coupling.gimbal:
                axes = ball_axes(coupling.joint, state)
                self._balls.append(BallDrive(drives[-3:], axes))
                for hinge in drives[-3:]:
                    hinge.axis = axes[0]
        self.active: list[Drive] = []
        self._matrix: MassMatrix | None = None
        self._mobility: FloatArray = np.zeros((0, 0))
        self.retune()

    def retune(self) -> None:
        """Take note that gains have changed, or that the joints were moved by hand."""
        for drive in self._all:
            if drive.idle:
                drive.remove()
                drive.effort = 0.0
                if drive.axis:
                    drive.axis.effort = 0.0
        self.active = [drive for drive in self._all if not drive.idle]
        self._links = [drive.element.link for drive in self.active]
        self._chained = self._ringing = False
        if not self.active:
            return
        self._matrix = self._matrix or MassMatrix(self._multibody)
        gains = {drive.element.link: drive.axis for drive in self.active if drive.axis}
        driven = {link for link, axis in gains.items() if axis.spring or axis.damper}
        self._chained = any(len(self._matrix.above[link] & driven) > 1 for link in driven)
        self._ringing = any(axis.spring * self._engine.timestep > axis.damper for axis in gains.values())
        for drive in self.active:
            drive.chained = self._chained
        self._weigh(self._matrix)

    @property
    def firm(self) -> int:
        """How many axes a drive holds or damps so firmly that their own momentum is of no account."""
        return sum(drive.implicit for drive in self.active)

    def change_step(self, ratio: float) -> None:
        """Take note that the engine's step has been multiplied by `ratio`."""
        for drive in self.active:
            drive.change *= ratio
        self.retune()

    def before_step(self, restitution: Restitution) -> None:
        if (self._chained or self._ringing) and self._matrix:
            self._age += 1
            moved = max(abs(d.element.pos - pos) for d, pos in zip(self.active, self._weighed_at, strict=True))
            if moved > _STALE_AFTER or self._age > _STALE_STEPS:
                self._weigh(self._matrix)
        for ball in self._balls:
            ball.plan()
        for drive in self.active:
            drive.plan()
        if self._chained:
            self._anticipate()
        forces = [drive.apply() for drive in self.active]
        self._engine.setJointMotorControlArray(self._multibody.id, self._links, pybullet.TORQUE_CONTROL, forces=forces)
        if any(abs(sum(map(operator.mul, row, forces))) > 1 for row in self._pressure):
            restitution.mute(self._multibody)

    def after_step(self) -> bool:
        """Return whether a gimbal has come too near to locking."""
        singular = False
        for drive, found in zip(self.active, self._engine.getJointStates(self._multibody.id, self._links), strict=True):
            drive.record(found[0], found[1])
            singular = singular or abs(found[0]) > drive.element.singular_past
        for ball in self._balls:
            ball.record()
        return singular

    def remove(self) -> None:
        for drive in self._all:
            drive.remove()

    def _weigh(self, matrix: MassMatrix) -> None:
        masses = matrix.compute()
        rows = [matrix.row_of[link] for link in self._links]
        mobility = np.linalg.inv(masses + 1e-12 * np.diag(masses.diagonal()))[np.ix_(rows, rows)]
        root = np.sqrt(mobility.diagonal())
        least = 1 / (root * (np.abs(mobility) / root).sum(axis=1))  # Gershgorin's bound, scaled.
        for drive, row, bound in zip(self.active, rows, least.tolist(), strict=True):
            drive.inertia, drive.least_inertia = float(masses[row, row]), bound
        self._mobility = mobility * self._engine.timestep
        sliding = np.array([[drive.element.kind == "slide"] for drive in self.active])
        self._pressure = (self._mobility / np.where(sliding, HARD_SLIDE, HARD_TURN)).tolist()
        self._weighed_at, self._age = [drive.element.pos for drive in self.active], 0

    def _anticipate(self) -> None:
        """Solve the step for the drives directly, taking other forces to be as they were, and carry that answer.

        pybullet's iterative solver does not converge on a chain of stiff drives unless it starts this close.
        """
        drives = self.active
        bias, own_damping, most, last, vel, change, force, implicit = np.array(
            [(d.bias, d.damping, d.most, d.effort, d.element.vel, d.change, d.carried, d.implicit) for d in drives]
        ).T
        shared = np.zeros_like(self._mobility)
        for ball in self._balls:
            first = drives.index(ball.hinges[0])
            shared[first, first + 2] = shared[first + 2, first] = ball.shared_damping
        damping = np.diag(own_damping) + shared
        coasting = vel + change - self._mobility @ last
        system, wanted = damping @ self._mobility, bias + shared @ vel - damping @ coasting
        unknown, force, identity = implicit > 0, force.clip(-most, most), np.eye(len(drives))
        while unknown.any():
            force = np.linalg.solve(identity + system * unknown[:, None], np.where(unknown, wanted, force))
            excess = np.where(unknown, np.abs(force) / most.clip(1e-300), 0.0)
            worst = excess.argmax()
            if not excess[worst] > 1:
                break
            force[worst] /= excess[worst]
            unknown[worst] = False
        bias += shared @ (vel - coasting - self._mobility @ force)
        for drive, carried, corrected in zip(drives, force.tolist(), bias.tolist(), strict=True):
            drive.carried, drive.bias = carried, corrected
