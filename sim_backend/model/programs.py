"""Targets, and the programs that move robots through them. Each kind of instruction is a record of its own."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.model.source import NOWHERE, Origin

LONGEST_SECONDS = 3600.0
"""One program may last at most this many seconds."""
SHORTEST_MOVE = 0.01
USUAL_MOVE = 2.0
"""A move takes this many seconds unless it states a time."""


class Target(Struct, frozen=True):
    """A named place to move to."""

    path: str
    robot: str = ""
    """This is empty if the target names joints by their paths in the scene."""
    joints: dict[str, float] = {}
    """These are positions in SI, by the full path of each axis. An axis that is left out stays where it is."""
    origin: Origin = NOWHERE


class JointMove(Struct, frozen=True, tag=True):
    """A move to a target along a straight line in joint space, from rest to rest."""

    to: str
    """This is the path of the target."""
    seconds: float = USUAL_MOVE
    origin: Origin = NOWHERE


class Wait(Struct, frozen=True, tag=True):
    """A pause during which every drive keeps its target."""

    seconds: float
    origin: Origin = NOWHERE


Instruction = JointMove | Wait


class Program(Struct, frozen=True):
    """Instructions that run in order or, if `file` is given, a table over time."""

    path: str
    robot: str = ""
    instructions: tuple[Instruction, ...] = ()
    file: str = ""
    origin: Origin = NOWHERE
