"""A robot's named poses and its sequences of them, in `NAME_poses.json`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from sim_backend import folders
from sim_backend.formats import limits
from sim_backend.formats.files import read_bytes, robot_name
from sim_backend.formats.installed import installed
from sim_backend.formats.output import write_back
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.table import Column, Table

LONGEST_SECONDS = 3600.0
"""Of a whole sequence."""
SHORTEST_MOVE = 0.01
_ROWS_A_SECOND = 100

Pose = dict[str, float]
"""Positions in SI, by the path of each axis within its robot."""


class Move(msgspec.Struct, forbid_unknown_fields=True):
    pose: str
    seconds: Annotated[float, msgspec.Meta(ge=SHORTEST_MOVE, le=LONGEST_SECONDS)] = 2.0
    """The time that it takes to get there."""
    wait: Annotated[float, msgspec.Meta(ge=0, le=LONGEST_SECONDS)] = 0.0
    """The time that it then stays."""


class PoseBook(msgspec.Struct, forbid_unknown_fields=True):
    format: Literal[1]
    poses: dict[str, Pose] = {}
    sequences: dict[str, list[Move]] = {}


def poses_file(robot_file: Path) -> Path:
    """It lies beside the robot. For a bundled or installed robot, or one on another computer, it is the user's."""
    provided = robot_file in installed() or any(
        map(robot_file.is_relative_to, (folders.BUNDLED_ROBOTS, folders.RESOURCES))
    )
    folder = robot_file.parent if robot_file.is_file() and not provided else folders.home() / "poses"
    return folder / f"{robot_name(robot_file)}_poses.json"


def read_poses(file: Path) -> PoseBook:
    if not file.exists():
        return PoseBook(1)
    try:
        return msgspec.json.decode(read_bytes(file, limits.TEXT_BYTES).decode("utf-8-sig"), type=PoseBook)
    except (UnicodeError, msgspec.DecodeError, RecursionError) as error:
        message = f"The poses cannot be read ({error}). The file is left alone until it is mended or deleted."
        raise LinkworkError(Problem(message, str(file))) from error


def write_poses(file: Path, book: PoseBook) -> None:
    write_back(file, msgspec.json.format(msgspec.json.encode(book)) + b"\n")


def sequence_table(
    book: PoseBook, moves: Sequence[Move], model: Model, robot: str, start: Mapping[str, float] | None = None
) -> Table:
    """Return targets, in degrees and millimetres, that ease from rest to rest: s = 3u² − 2u³.

    Without a `start`, it begins at the first pose. An axis that a pose leaves out stays where it is.
    """
    if not moves:
        raise LinkworkError("The sequence is empty. Add a pose to it first.")
    if sum(move.seconds + move.wait for move in moves) > LONGEST_SECONDS:
        raise LinkworkError(f"A sequence may last at most {LONGEST_SECONDS:g} s.")
    first: Pose = {}
    for move in moves:
        if move.pose not in book.poses:
            raise LinkworkError(f'The sequence names the pose "{move.pose}", which does not exist.')
        for axis, position in book.poses[move.pose].items():
            if f"{robot}/{axis}" not in model.axis:
                raise LinkworkError(f'The pose "{move.pose}" sets "{axis}", and {robot} has no such joint.')
            first.setdefault(axis, position)

    times, rows = [np.zeros(1)], [np.array([[(start or first)[axis] for axis in first]])]
    for index, move in enumerate(moves):
        here = rows[-1][-1]
        if index or start is not None:
            there = np.array([book.poses[move.pose].get(axis, now) for axis, now in zip(first, here, strict=True)])
            share = np.linspace(0, 1, math.ceil(move.seconds * _ROWS_A_SECOND - 1e-9) + 1)[1:]
            times.append(times[-1][-1] + share * move.seconds)
            rows.append(here + np.outer(share**2 * (3 - 2 * share), there - here))
        if move.wait:
            times.append(times[-1][-1:] + move.wait)
            rows.append(rows[-1][-1:])
    turning = [model.axis[f"{robot}/{axis}"].turns for axis in first]
    prefix = f"{robot}/" if len(model.robots) > 1 or len(model.axis) > len(first) else ""
    columns = tuple(Column(prefix + axis, "deg" if turns else "mm") for axis, turns in zip(first, turning, strict=True))
    return Table(columns, np.concatenate(times), np.concatenate(rows) * np.where(turning, 180 / math.pi, 1e3))
