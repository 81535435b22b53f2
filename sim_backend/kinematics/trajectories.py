"""A gentle move between two sets of joint positions, as the rows of a table."""

from __future__ import annotations

import math

import numpy as np

from sim_backend.model.pose import FloatArray

_ROWS_A_SECOND = 100


def cubic_move(start: FloatArray, end: FloatArray, seconds: float) -> tuple[FloatArray, FloatArray]:
    """Return the times after the start, and the positions then, of a move from rest to rest: s = 3u² − 2u³."""
    share = np.linspace(0, 1, max(math.ceil(seconds * _ROWS_A_SECOND - 1e-9), 1) + 1)[1:]
    return share * seconds, start + np.outer(share**2 * (3 - 2 * share), end - start)
