"""One connection to pybullet, with the settings that the rest of this package relies on."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any

from sim_backend.model.pose import Pose, Quat
from sim_backend.streams import silenced

with silenced(2):  # pybullet announces its build time.
    import pybullet as pybullet

UNBOUNDED = 1e9
"""Stands for no limit on a force or a speed, which pybullet would otherwise cap at about 100."""
ERROR_REDUCTION = 0.8
"""The share of a loop's or a limit's error that one step removes."""
SOLVER_ITERATIONS = 50
LOOP_ITERATIONS = 80
THOROUGH_ITERATIONS = 400
"""For while a drive misses its law or a loop opens. The solver stops early on whatever has converged."""

Site = tuple[int, int]
"""A multibody's id and a link's index, -1 for its base."""


def xyzw(q: Quat) -> Quat:
    return q[1], q[2], q[3], q[0]


def pose_from(position: Sequence[float], q: Sequence[float]) -> Pose:
    return Pose((position[0], position[1], position[2]), (q[3], q[0], q[1], q[2]))


class Engine:
    """Offers pybullet's functions as methods, bound to a world of its own."""

    def __init__(self, timestep: float) -> None:
        self.timestep = timestep
        self._iterations, self._thorough_steps = SOLVER_ITERATIONS, 0
        self._id = pybullet.connect(pybullet.DIRECT)
        self.close = weakref.finalize(self, pybullet.disconnect, self._id)
        self.setPhysicsEngineParameter(
            fixedTimeStep=timestep,
            numSolverIterations=SOLVER_ITERATIONS,
            erp=ERROR_REDUCTION,
            contactERP=0.03,  # Pushing overlap out adds up to this much to a contact's restitution.
            useSplitImpulse=0,  # With it, a joint that is more than 0.04 past its limit is never pushed back.
            deterministicOverlappingPairs=1,
            collisionFilterMode=0,  # Each of two colliders must accept the other.
            enableFileCaching=0,
        )

    def __getattr__(self, name: str) -> Callable[..., Any]:
        function = functools.partial(getattr(pybullet, name), physicsClientId=self._id)
        setattr(self, name, function)
        return function

    def set_timestep(self, timestep: float) -> None:
        self.timestep = timestep
        self.setPhysicsEngineParameter(fixedTimeStep=timestep)

    def expect_loops(self, loops: bool) -> None:
        self._iterations = LOOP_ITERATIONS if loops else SOLVER_ITERATIONS
        if not self._thorough_steps:
            self.setPhysicsEngineParameter(numSolverIterations=self._iterations)

    def be_thorough(self, seconds: float = 0.5) -> None:
        """Let the solver take more iterations for a while."""
        if not self._thorough_steps:
            self.setPhysicsEngineParameter(numSolverIterations=THOROUGH_ITERATIONS)
        self._thorough_steps = max(self._thorough_steps, 1 + round(seconds / self.timestep))

    def step(self) -> None:
        self.stepSimulation()
        if self._thorough_steps:
            self._thorough_steps -= 1
            if not self._thorough_steps:
                self.setPhysicsEngineParameter(numSolverIterations=self._iterations)

    def free_of_drag(self, body: int) -> None:
        """Take away the damping and the speed limit that every multibody starts with."""
        self.changeDynamics(body, -1, linearDamping=0.0, angularDamping=0.0, maxJointVelocity=UNBOUNDED)

    def set_motor(self, site: Site, speed: float, force: float) -> None:
        self.setJointMotorControl2(*site, pybullet.VELOCITY_CONTROL, targetVelocity=speed, force=force)

    def add_constraint(self, a: Site, b: Site, kind: int, **settings: float) -> int:
        """Tie two links at their centres of mass, with no limit on the force unless `settings` gives one."""
        constraint: int = self.createConstraint(*a, *b, kind, (0, 0, 1), (0, 0, 0), (0, 0, 0))
        self.changeConstraint(constraint, **{"maxForce": UNBOUNDED, **settings})
        return constraint
