"""A robot's named poses and its sequences of them, in `NAME_poses.json`."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Literal

import msgspec

from sim_backend import folders
from sim_backend.formats.storage.files import robot_name
from sim_backend.formats.storage.installed import installed
from sim_backend.formats.storage.json_files import read_json
from sim_backend.formats.storage.output import write_back
from sim_backend.model.programs import (
    LONGEST_SECONDS,
    SHORTEST_MOVE,
    USUAL_MOVE,
    Instruction,
    JointMove,
    Program,
    Target,
    Wait,
)

JointPositions = dict[str, float]
"""These are positions in SI, by the path of each axis within its robot."""


class Move(msgspec.Struct, forbid_unknown_fields=True):
    """One step of a sequence: a move to a named pose, and a wait there."""

    pose: str
    seconds: Annotated[float, msgspec.Meta(ge=SHORTEST_MOVE, le=LONGEST_SECONDS)] = USUAL_MOVE
    """The move takes this long."""
    wait: Annotated[float, msgspec.Meta(ge=0, le=LONGEST_SECONDS)] = 0.0
    """The robot then stays for this long."""


class PoseBook(msgspec.Struct, forbid_unknown_fields=True):
    """The content of a poses file."""

    format: Literal[1]
    poses: dict[str, JointPositions] = {}
    sequences: dict[str, list[Move]] = {}


def poses_file(robot_file: Path) -> Path:
    """Return a robot's poses file: beside it, or in the user's folder for a bundled, installed or remote robot."""
    provided = robot_file in installed() or any(
        map(robot_file.is_relative_to, (folders.BUNDLED_ROBOTS, folders.RESOURCES))
    )
    folder = robot_file.parent if robot_file.is_file() and not provided else folders.home() / "poses"
    return folder / f"{robot_name(robot_file)}_poses.json"


def read_poses(file: Path) -> PoseBook:
    if not file.exists():
        return PoseBook(1)
    return read_json(
        file, PoseBook, "The poses cannot be read ({}). The file is left alone until it is mended or deleted."
    )


def write_poses(file: Path, book: PoseBook) -> None:
    write_back(file, msgspec.json.format(msgspec.json.encode(book)) + b"\n")


def as_programs(book: PoseBook, robot: str) -> tuple[dict[str, Program], dict[str, Target]]:
    """Return a book's sequences as programs and its poses as targets, each by its name, for the robot of that path."""
    programs = {}
    for name, moves in book.sequences.items():
        instructions: list[Instruction] = []
        for move in moves:
            instructions += [JointMove(move.pose, move.seconds), *([Wait(move.wait)] if move.wait else [])]
        programs[name] = Program(name, robot, tuple(instructions))
    joints = {name: {f"{robot}/{axis}": value for axis, value in pose.items()} for name, pose in book.poses.items()}
    return programs, {name: Target(name, robot, positions) for name, positions in joints.items()}
