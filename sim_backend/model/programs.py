"""Targets, and the programs that move robots through them. Each kind of instruction is a record of its own."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator

from msgspec import Struct

from sim_backend.model.pose import Pose
from sim_backend.model.source import NOWHERE, Origin

LONGEST_SECONDS = 3600.0
"""One program may last at most this many seconds."""
MOST_STEPS = 100_000
"""One program may run at most this many steps, with every repeat counted."""
MOST_BLENDED = 100
"""After this many blended moves in a row, the robot comes to rest."""
SHORTEST_MOVE = 0.01
USUAL_MOVE = 2.0
"""A move in a robot's poses file takes this many seconds unless it states a time."""
USUAL_JOINT_SPEED = 0.5
"""This is a share of the joints' speed limits."""
USUAL_TOOL_SPEED = 0.25
USUAL_CLEARANCE = 0.02
USUAL_DWELL = 0.2


class Target(Struct, frozen=True):
    """A named place to move to: joint positions, a pose of the tool, or both."""

    path: str
    robot: str = ""
    """This is empty if the target names joints by their paths in the scene."""
    joints: dict[str, float] = {}
    """These are positions in SI, by the full path of each axis. An axis that is left out stays where it is.

    With a `pose`, the positions of the axes that move the tool only choose the branch of inverse kinematics.
    """
    origin: Origin = NOWHERE
    pose: Pose | None = None
    """This is where the tool goes, in `frame`."""
    frame: str = ""
    """This is the connector or body with which the target moves. It is empty for the world."""
    oriented: bool = True
    """If false, the target fixes only the tool's position."""


class JointMove(Struct, frozen=True, tag=True):
    """A move to a target along a straight line in joint space."""

    to: str
    """This is the path of the target."""
    seconds: float = 0.0
    """Unless it is zero, the move takes this long from rest to rest, in place of keeping to `speed`."""
    origin: Origin = NOWHERE
    speed: float = USUAL_JOINT_SPEED
    blend: float = 0.0
    """This near to the target, in metres, the tool turns into the next move without stopping."""


class LineMove(Struct, frozen=True, tag=True):
    """A move of the tool along a straight line, during which it turns evenly about one axis."""

    to: str
    speed: float = USUAL_TOOL_SPEED
    """This is the tool's top speed, in m/s."""
    blend: float = 0.0
    origin: Origin = NOWHERE


class PlannedMove(Struct, frozen=True, tag=True):
    """A move round obstacles, for the arm and what it carries."""

    to: str
    speed: float = USUAL_JOINT_SPEED
    blend: float = 0.0
    clearance: float = USUAL_CLEARANCE
    origin: Origin = NOWHERE


class Grip(Struct, frozen=True, tag=True):
    """Closes the jaws, or switches a suction cup on."""

    device: str = ""
    """This is a jaw's axis or a suction cup. If it is empty, the tool decides."""
    value: float | None = None
    """This is the jaw's target position. None is the end of its range."""
    seconds: float = USUAL_DWELL
    """The program waits this long afterwards."""
    origin: Origin = NOWHERE


class Release(Struct, frozen=True, tag=True):
    """Opens the jaws, or switches a suction cup off. Its fields are those of `Grip`."""

    device: str = ""
    value: float | None = None
    seconds: float = USUAL_DWELL
    origin: Origin = NOWHERE


class SetValue(Struct, frozen=True, tag=True):
    """Writes a signal, and takes no time."""

    signal: str
    """The name is looked for in the program's robot first."""
    value: float
    origin: Origin = NOWHERE


class Wait(Struct, frozen=True, tag=True):
    """A pause during which every drive keeps its target."""

    seconds: float
    """With a `signal`, this is the longest wait, after which the program fails."""
    origin: Origin = NOWHERE
    signal: str = ""
    """The wait ends once this signal is between `above` and `below`."""
    above: float = -math.inf
    below: float = math.inf


class Repeat(Struct, frozen=True, tag=True):
    """Runs the instructions that it holds several times."""

    times: int
    instructions: tuple[Instruction, ...] = ()
    origin: Origin = NOWHERE


Move = JointMove | LineMove | PlannedMove
Instruction = JointMove | LineMove | PlannedMove | Grip | Release | SetValue | Wait | Repeat
TAGS: dict[type[Instruction], str] = {
    JointMove: "move",
    LineMove: "line",
    PlannedMove: "plan",
    Grip: "grip",
    Release: "release",
    SetValue: "set",
    Wait: "wait",
    Repeat: "repeat",
}
"""This gives the element of each kind of instruction."""


class Program(Struct, frozen=True):
    """Instructions that run in order or, if `file` is given, a table over time."""

    path: str
    robot: str = ""
    instructions: tuple[Instruction, ...] = ()
    file: str = ""
    origin: Origin = NOWHERE
    tool: str = ""
    """This is the connector or body that goes to targets in space. If it is empty, the robot's own tool does."""
    acceleration: float = 1.0
    """Moves use this share of the joints' acceleration limits."""

    @property
    def steps(self) -> list[Instruction]:
        """Return every instruction in the order of the text. A step's index is its place in this list."""
        return [instruction for _, instruction in outlined(self.instructions)]


class SuctionCup(Struct, frozen=True):
    """A cup that presses a part against its lip by vacuum. The connector of the same path is the lip's centre."""

    path: str
    radius: float
    vacuum: float
    """This is how far the pressure inside is below that outside, in Pa."""
    reach: float
    """The cup seals on a surface that is within this distance of its whole lip."""
    origin: Origin = NOWHERE

    @property
    def force(self) -> float:
        return self.vacuum * math.pi * self.radius**2


def outlined(instructions: Iterable[Instruction], depth: int = 0) -> Iterator[tuple[int, Instruction]]:
    """Yield each instruction in the order of the text, with the number of repeats that hold it."""
    for instruction in instructions:
        yield depth, instruction
        if isinstance(instruction, Repeat):
            yield from outlined(instruction.instructions, depth + 1)


def run_length(instructions: Iterable[Instruction]) -> int:
    """Return how many steps run, with every repeat counted."""
    return sum(it.times * run_length(it.instructions) if isinstance(it, Repeat) else 1 for it in instructions)


def run_order(instructions: Iterable[Instruction], first: int = 0, most_rounds: int = MOST_STEPS) -> list[int]:
    """Return the index of each step as it comes to run. The repeats themselves are left out."""
    order: list[int] = []
    for instruction in instructions:
        if isinstance(instruction, Repeat):
            order += run_order(instruction.instructions, first + 1, most_rounds) * min(instruction.times, most_rounds)
        else:
            order.append(first)
        first += sum(1 for _ in outlined([instruction]))
    return order


def step_title(index: int, instruction: Instruction) -> str:
    """Return how a message names a step, such as `step 3 (line to pick)`. Users count from 1."""
    goal = f" to {instruction.to}" if isinstance(instruction, Move) else ""
    return f"step {index + 1} ({TAGS[type(instruction)]}{goal})"
