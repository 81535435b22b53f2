"""Loops that cannot close. Their closing joints are left loose, since physics would tear at them for ever."""

from __future__ import annotations

import math

from msgspec import Struct

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.relative import gap
from sim_backend.model.joints import Joint
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.state import State
from sim_backend.physics.couplings import joint_motion

_MOST_DISTANCE = 5e-4
_MOST_ANGLE = 5e-3
"""Less than these is put down to rounded figures in the file."""


class OpenLoop(Struct, frozen=True):
    joint: Joint
    distance: float
    angle: float

    def __str__(self) -> str:
        turn = f" and {math.degrees(self.angle):.3g}°" if self.angle > _MOST_ANGLE else ""
        return (
            f'The loop through "{self.joint.path}" cannot close: a gap of {self.distance * 1000:.4g} mm{turn} is left.'
        )

    def error(self, consequence: str) -> LinkworkError:
        return LinkworkError(Problem.at(self.joint.origin.span, f"{self} {consequence}"))


def open_loops(forest: Forest, state: State) -> list[OpenLoop]:
    """Return the loops that are still open in a settled state, the widest first."""
    found = (OpenLoop(j, *gap(j, joint_motion(forest.model, j, state.bodies).pose)) for j in forest.loops)
    wide = [loop for loop in found if loop.distance > _MOST_DISTANCE or loop.angle > _MOST_ANGLE]
    return sorted(wide, key=lambda loop: -loop.distance)


def starting_state(model: Model) -> tuple[State, list[Problem]]:
    """Return the state in which a model starts, and a warning for each loop that had to be left open."""
    state = State.of(model)
    loops = open_loops(Forest(model, state.loose), state)
    state.loose.update(loop.joint.path for loop in loops)
    return state, [Problem.at(loop.joint.origin.span, f"{loop} The joint is disabled.", "warning") for loop in loops]
