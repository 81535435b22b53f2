"""What a simulation says about programs: where one will go, how far it has come, and how it went."""

from __future__ import annotations

from typing import Any

import numpy as np
from msgspec import Struct


class Collision(Struct, frozen=True):
    """The beginning of a contact that was not meant."""

    time: float
    bodies: tuple[str, str]
    """The first belongs to the robot, or is carried by it. The second may be `ground`."""
    program: str = ""
    """This is empty if a table was playing."""
    step: int = -1
    """This is an index of `Program.steps`."""
    point: tuple[float, float, float] = (0.0, 0.0, 0.0)
    message: str = ""


class RunningStep(Struct, frozen=True, array_like=True):
    """The step that a program has come to, as an index of `Program.steps`."""

    program: str
    step: int


class JointLoad(Struct, frozen=True):
    """What a run asked of one axis, in SI. A limit that the model does not state is infinite."""

    peak_effort: float
    rms_effort: float
    effort_limit: float
    peak_speed: float
    rms_speed: float
    speed_limit: float


class ProgramResult(Struct, frozen=True, tag=True):
    """How a run of one program, or of several at once, went."""

    program: str
    """Several names are joined by ` and `."""
    ok: bool
    """Whether it ran to its end, nothing collided or broke, and every joint followed its targets."""
    seconds: float
    """This is the cycle time: the simulated time that the run took."""
    peak_effort: dict[str, float]
    """This is the greatest magnitude of each drive's effort, in N·m or N, by the path of its axis."""
    reason: str = ""
    """This says why it is not `ok`."""
    collisions: list[Collision] = []
    joints: dict[str, JointLoad] = {}
    """This holds the axes that the run commanded."""
    warned: bool = False
    """Whether the `reason` was given as a warning when it happened, as a collision is."""


class StepPreview(Struct, frozen=True, eq=False):
    """One step as it first runs."""

    step: int
    seconds: float
    points: np.ndarray[Any, np.dtype[np.float64]]
    """This is the tool's path in the world frame, shape (n, 3). It is empty unless the tool moves."""


class ProgramPreview(Struct, frozen=True, tag=True):
    """What a program would do from the present state. If it would be refused, `steps` ends before the fault."""

    program: str
    seconds: float
    steps: tuple[StepPreview, ...]
    refusal: str = ""
    refused_step: int = -1


class TargetReach(Struct, frozen=True, tag=True):
    """Says, by path, why a tool cannot reach each target in space. The text is empty where it can."""

    reasons: dict[str, str]


Answer = ProgramResult | ProgramPreview | TargetReach
"""A command that only asks a question replies with one of these."""
