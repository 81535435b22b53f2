"""Lines that are given as rows of points."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from sim_backend.model.pose import FloatArray


def chords(points: FloatArray) -> FloatArray:
    return np.asarray(np.linalg.norm(np.diff(points, axis=0), axis=1))


def along(points: FloatArray, places: ArrayLike, wanted: ArrayLike) -> FloatArray:
    """Return the points at the `wanted` places of a line whose own `points` lie at `places`."""
    return np.column_stack([np.interp(np.asarray(wanted), np.asarray(places), column) for column in points.T])
