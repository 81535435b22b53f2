"""Lines that are given as rows of points."""

from __future__ import annotations

import numpy as np

from sim_backend.model.pose import FloatArray


def chords(points: FloatArray) -> FloatArray:
    return np.asarray(np.linalg.norm(np.diff(points, axis=0), axis=1))


def along(points: FloatArray, places: FloatArray, wanted: FloatArray | tuple[float, ...]) -> FloatArray:
    """Return the points at the `wanted` places of a line whose own `points` lie at `places`."""
    return np.column_stack([np.interp(wanted, places, column) for column in points.T])
