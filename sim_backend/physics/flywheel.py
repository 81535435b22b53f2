"""A damper that pybullet's solver treats implicitly, together with contacts and loops.

Over one step, a flywheel of inertia `damping * timestep` that starts at `speed` and is geared 1:1 to a joint exerts
`damping * (speed - v)` on it, v being the joint's speed at the end of the step. That is stable at any damping.
"""

from __future__ import annotations

from sim_backend.physics.engine import UNBOUNDED, Engine, Site, pybullet

_AT_ORIGIN, _UNTURNED = [(0, 0, 0)], [(0, 0, 0, 1)]


class Flywheel:
    def __init__(self, engine: Engine, joint: Site) -> None:
        self._engine = engine
        self._body = engine.createMultiBody(
            baseMass=0,
            linkMasses=[1],
            linkCollisionShapeIndices=[-1],
            linkVisualShapeIndices=[-1],
            linkPositions=_AT_ORIGIN,
            linkOrientations=_UNTURNED,
            linkInertialFramePositions=_AT_ORIGIN,
            linkInertialFrameOrientations=_UNTURNED,
            linkParentIndices=[0],
            linkJointTypes=[pybullet.JOINT_REVOLUTE],
            linkJointAxis=[(0, 0, 1)],
        )
        engine.free_of_drag(self._body)
        engine.set_motor((self._body, 0), 0.0, 0.0)
        for link in (-1, 0):
            engine.setCollisionFilterGroupMask(self._body, link, 0, 0)
        self._gear = engine.add_constraint(joint, (self._body, 0), pybullet.JOINT_GEAR, gearRatio=-1, erp=0)
        self._inertia, self._most, self._timestep = 0.0, UNBOUNDED, engine.timestep

    def set(self, damping: float, speed: float, most: float) -> None:
        """Prepare the next step, in which it exerts no more than `most` either way."""
        engine = self._engine
        if (inertia := damping * engine.timestep) != self._inertia:
            self._inertia = inertia
            engine.changeDynamics(self._body, 0, localInertiaDiagonal=(inertia,) * 3)
        if most != self._most or engine.timestep != self._timestep:  # pybullet keeps the limit as an impulse.
            self._most, self._timestep = most, engine.timestep
            engine.changeConstraint(self._gear, maxForce=min(most, UNBOUNDED))
        engine.resetJointState(self._body, 0, 0.0, speed)

    def force(self) -> float:
        """Return what it exerted in the last step. pybullet keeps an old figure while the limit is zero."""
        return float(self._engine.getConstraintState(self._gear)[0]) if self._most else 0.0

    def remove(self) -> None:
        self._engine.removeConstraint(self._gear)
        self._engine.removeBody(self._body)
