"""The inputs of the IK kernel. Errors are in lengths of the mechanism, and variables are offsets from the start."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.pose import FloatArray

CLOSURE, DISTANCE, CONE, BALANCE = range(4)
ROTATION_WEIGHT = 0.3
"""One radian of error counts as this many lengths of the mechanism."""
SLACK_UNIT = 100.0
"""Slack variables are scaled by this, so that a step changes them in preference to any joint."""
PERTURBATIONS = 2
"""This many attempts start very near the first, to escape a singular pose in which no small step helps."""
SCRATCH_ROWS = 11


class ChainArrays(NamedTuple):
    """A tree of frames that each move along or about one axis. The last two are the end effector and the goal."""

    nodes: NDArray[np.int64]
    """Each row holds the parent (or -1), the index in `AXIS_NAMES` (or -1 if fixed), the axis, and the sign."""
    offset_pose: FloatArray
    """This is each frame's pose in its parent, or in the world, with its axis at zero. Its shape is (nodes, 3, 4)."""
    masses: FloatArray
    """This is the fraction of the total mass that lies at each node's origin."""
    variable: NDArray[np.int64]
    ratio: FloatArray
    """An axis is at `start + ratio * x[variable]`."""
    max_step: FloatArray
    """Each variable changes by at most this much in one step."""
    periodic: NDArray[np.bool_]
    """This is true for a variable whose whole turn changes nothing."""
    constraints: NDArray[np.int64]
    """Each row holds the kind, two nodes (for balance, a world axis), the first Jacobian row, and the slack variable.
    """
    constraint_rows: int
    """The constraints take this many rows of the Jacobian. The goal's six rows follow."""
    looped: bool
    length: float
    uniform_bias: FloatArray
    """A row of zeros and a row of ones make a step prefer no direction and no variable."""
    frames: FloatArray
    """This array and those below it are the kernel's workspace."""
    error: FloatArray
    jacobian: FloatArray
    matrix: FloatArray
    bias: FloatArray
    scratch: FloatArray


class TaskArrays(NamedTuple):
    """The start, bounds and posture cost of one solve."""

    start: FloatArray
    """This has one position for each axis. The other arrays have one value for each variable."""
    low: FloatArray
    high: FloatArray
    weight: FloatArray
    rest: FloatArray
    """The posture cost H is `Σ weight * (x - rest)²`, up to a factor and a constant."""
    rows: int
    """The solve uses this many rows: those of the constraints, and three or six of the goal."""
