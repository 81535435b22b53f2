"""Centrifugal, Coriolis and gyroscopic forces of a tree of joints, taken at the middle of the step.

pybullet takes them from the speeds with which a step starts. That is half a step late, so a double pendulum gains or
loses a quarter of its energy in seconds. Applying the difference makes the step the same forwards and backwards in
time, and such a step has next to no drift of energy.
"""

from __future__ import annotations

import numpy as np

from sim_backend.model.pose import UNIT_VECTORS, ZERO, FloatArray, Vec3, rotate, scale
from sim_backend.physics.arrays import cross, cross_motion, matrices, turned
from sim_backend.physics.engine import Engine, pybullet
from sim_backend.physics.multibody import Multibody

_UNTURNED = (0.0, 0.0, 0.0, 1.0)


class Whirl:
    """Its axes are the free base's six, along the world's and at its centre of mass, and then the joints'."""

    def __init__(self, engine: Engine, multibody: Multibody) -> None:
        self._engine, self._id = engine, multibody.id
        layout = multibody.layout
        self._free, self._links = bool(layout.base.part), range(len(layout.links))
        self._joints = [index for index, link in enumerate(layout.links) if link.element]
        axes: list[tuple[int, Vec3, Vec3, bool]] = []
        if self._free:
            axes += [(-2, unit, ZERO, slides) for slides in (True, False) for unit in UNIT_VECTORS]
        above = {-2: {-2}, -1: {-2}}
        for index, link in enumerate(layout.links):
            above[index] = {index, *above[link.parent]}
            if element := link.element:
                joint = link.inertial.inverse()
                direction = rotate(joint.rot, scale(element.direction, link.sign))
                directions = UNIT_VECTORS if element.kind == "ball" else (direction,)
                axes += [(index, each, joint.trn, element.kind == "slide") for each in directions]
        self._frame_of, self._directions, self._pivots, slides = map(np.array, zip(*axes, strict=True))
        self._slides = slides[:, None]
        self._moved_by = np.array([[other[0] in above[axis[0]] for other in axes] for axis in axes], dtype=float)
        if self._free:
            self._moved_by[:6, 3:6] = 0.0
        self._parts = [index for index, _ in multibody.parts]
        self._carried_by = np.array([[axis[0] in above[part] for axis in axes] for part in self._parts], dtype=float)
        self._masses = np.array([[part.mass] for _, part in multibody.parts])
        self._moments = np.array([[part.moments] for _, part in multibody.parts])
        self._history: list[FloatArray] = []

    def forget(self) -> None:
        """Take note that the coming step does not follow on from the last."""
        self._history = []

    def fastest(self) -> float:
        """Return the greatest speed of any turning axis, in rad/s."""
        return float(np.abs(self._speeds() * ~self._slides[:, 0]).max())

    def before_step(self) -> None:
        self._history = [*self._history[-2:], self._speeds()]
        if len(self._history) < 3:
            return
        oldest, old, speeds = self._history
        change, trend = speeds - old, speeds - 2 * old + oldest
        if not trend @ trend < change @ change / 4:  # After a knock, the last step says nothing of the next.
            return
        places, forces, torques = self._inertial_loads(np.array([speeds, speeds + (change + trend) / 2]))
        wrenches = places.tolist(), (forces[0] - forces[1]).tolist(), (torques[0] - torques[1]).tolist()
        for link, place, force, torque in zip(self._parts, *wrenches, strict=True):
            self._engine.applyExternalForce(self._id, link, force, place, pybullet.WORLD_FRAME)
            self._engine.applyExternalTorque(self._id, link, torque, pybullet.WORLD_FRAME)

    def _speeds(self) -> FloatArray:
        base = self._engine.getBaseVelocity(self._id) if self._free else ()
        joints = (found[1] for found in self._engine.getJointStatesMultiDof(self._id, self._joints))
        return np.array([speed for some in (*base, *joints) for speed in some])

    def _inertial_loads(self, speeds: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return the parts' centres, and for each row of `speeds` the forces and torques that keep those speeds."""
        base = self._engine.getBasePositionAndOrientation(self._id)
        links = self._engine.getLinkStates(self._id, self._links, computeForwardKinematics=1)
        frames = np.array([frame[0] + frame[1] for frame in (*links, (base[0], _UNTURNED), base)])
        places, rotations = frames[:, :3], matrices(frames[:, 3:])

        directions = turned(rotations[self._frame_of], self._directions)
        pivots = places[self._frame_of] + turned(rotations[self._frame_of], self._pivots)
        screws = np.hstack([directions * ~self._slides, np.where(self._slides, directions, cross(pivots, directions))])
        twists = screws * speeds[:, :, None]
        motion = self._carried_by @ twists
        rate = self._carried_by @ cross_motion(self._moved_by @ twists, twists)

        centres, axes = places[self._parts], rotations[self._parts]
        inertias = (axes * self._moments) @ axes.transpose(0, 2, 1)
        spin, spin_rate = motion[..., :3], rate[..., :3]
        accel = rate[..., 3:] + cross(spin_rate, centres) + cross(spin, motion[..., 3:] + cross(spin, centres))
        return centres, self._masses * accel, turned(inertias, spin_rate) + cross(spin, turned(inertias, spin))
