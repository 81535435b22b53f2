"""Joint trajectories: the targets over time that carry out a program."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from sim_backend.model.pose import FloatArray
from sim_backend.model.programs import LONGEST_SECONDS, JointMove, Program, Target
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Column, Table

_ROWS_A_SECOND = 100


def cubic_move(start: FloatArray, end: FloatArray, seconds: float) -> tuple[FloatArray, FloatArray]:
    """Return the times after the start, and the positions then, of a move from rest to rest: s = 3u² − 2u³."""
    share = np.linspace(0, 1, max(math.ceil(seconds * _ROWS_A_SECOND - 1e-9), 1) + 1)[1:]
    return share * seconds, start + np.outer(share**2 * (3 - 2 * share), end - start)


def first_positions(model: Model, program: Program, targets: Mapping[str, Target]) -> dict[str, float]:
    """Return each axis that a program moves, with its first target position. Raise if the program cannot run."""
    if not program.instructions:
        raise LinkworkError(f'"{program.path}" is empty. Add a move to it first.')
    durations = [instruction.seconds for instruction in program.instructions]
    if not (min(durations) >= 0 and sum(durations) <= LONGEST_SECONDS):
        raise LinkworkError(f"A program may last from 0 to {LONGEST_SECONDS:g} s.")
    first: dict[str, float] = {}
    for move in (it for it in program.instructions if isinstance(it, JointMove)):
        if move.to not in targets:
            raise LinkworkError(f'"{program.path}" moves to "{move.to}", which does not exist.')
        for axis, position in targets[move.to].joints.items():
            if axis not in model.axis:
                raise LinkworkError(f'"{move.to}" sets "{axis}", and there is no such joint.')
            first.setdefault(axis, position)
    return first


def program_table(
    model: Model, program: Program, targets: Mapping[str, Target], start: Mapping[str, float] | None = None
) -> Table:
    """Return a program as a table in degrees and millimetres, with a column for each axis that it moves.

    `start` gives the positions that it sets out from. Without them, the table begins at the first target.
    """
    first = first_positions(model, program, targets)
    times, rows = [np.zeros(1)], [np.array([[(start or first)[axis] for axis in first]])]
    at_first_target = start is None
    for instruction in program.instructions:
        now, here = times[-1][-1], rows[-1][-1]
        if not isinstance(instruction, JointMove):
            times.append(np.array([now + instruction.seconds]))
            rows.append(here[None])
        elif at_first_target:
            at_first_target = False
        else:
            there = np.array([targets[instruction.to].joints.get(*item) for item in zip(first, here, strict=True)])
            elapsed, positions = cubic_move(here, there, instruction.seconds)
            times.append(now + elapsed)
            rows.append(positions)
    turning = [model.axis[axis].turns for axis in first]
    sole_robot = start is None and len(model.robots) == 1 and len(model.axis) == len(first)
    names = [axis.removeprefix(f"{model.robots[0].name}/") if sole_robot else axis for axis in first]
    columns = tuple(Column(name, "deg" if turns else "mm") for name, turns in zip(names, turning, strict=True))
    return Table(columns, np.concatenate(times), np.concatenate(rows) * np.where(turning, 180 / math.pi, 1e3))
