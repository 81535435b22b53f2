"""What the compiled solver is given. Errors are in lengths of the mechanism, and variables count from the start."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.pose import FloatArray

CLOSURE, DISTANCE, CONE, BALANCE = range(4)
ROTATION_WEIGHT = 0.3
"""The lengths of the mechanism that a radian of error counts as."""
SLACK_UNIT = 100.0
"""So large that a step would rather change a slack variable than any joint."""
PERTURBATIONS = 2
"""Attempts that start a hair from the first, to get off a singular pose where no small step helps."""
SCRATCH_ROWS = 11


class ChainArrays(NamedTuple):
    """Frames that each move along or about one axis of their own. The last two are the end and the goal."""

    nodes: NDArray[np.int64]
    """Rows of: parent or -1; index in `AXIS_NAMES`, or -1 if it is fixed; axis; sign."""
    before: FloatArray
    """Shape (nodes, 3, 4): each frame in its parent's, or in the world, before it moves."""
    masses: FloatArray
    """The share of the whole mass that lies at each node's origin."""
    variable: NDArray[np.int64]
    ratio: FloatArray
    """An axis is at `start + ratio * x[variable]`."""
    stride: FloatArray
    """The most that each variable changes in one step."""
    periodic: NDArray[np.bool_]
    """Whether a whole turn of a variable changes nothing."""
    ties: NDArray[np.int64]
    """Rows of: kind; two nodes, or for balance a world axis; first row of the Jacobian; slack variable."""
    tied: int
    """The rows that the ties take. The goal's six follow."""
    looped: bool
    length: float
    even: FloatArray
    """A row of zeros and a row of ones, as long as the variables."""
    frames: FloatArray
    """This and the rest are room to work in."""
    error: FloatArray
    jacobian: FloatArray
    matrix: FloatArray
    pull: FloatArray
    spare: FloatArray


class TaskArrays(NamedTuple):
    start: FloatArray
    """By axis. The others are by variable."""
    low: FloatArray
    high: FloatArray
    weight: FloatArray
    rest: FloatArray
    """H is `Σ weight * (x - rest)²`, but for a factor and a constant."""
    rows: int
    """Those of the ties, and three or six of the goal."""
