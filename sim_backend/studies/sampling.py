"""The runs of a grid and of a tolerance study, which are all known before the first."""

from __future__ import annotations

import numpy as np

from sim_backend.model.pose import FloatArray
from sim_backend.studies.factors import rounded
from sim_backend.studies.plan import StudyPlan


def grid_points(plan: StudyPlan) -> FloatArray:
    """Return every combination of levels, shape (runs, factors). The last factor changes fastest."""
    axes = np.meshgrid(*(it.values for it in plan.factors), indexing="ij")
    return np.stack([axis.ravel() for axis in axes], axis=1)


def sobol(dimensions: int, count: int, seed: int) -> FloatArray:
    """Return the start of a scrambled Sobol sequence, strictly inside the unit cube, shape (count, dimensions)."""
    from scipy.stats import qmc

    points = qmc.Sobol(dimensions, seed=seed).random_base2((count - 1).bit_length())[:count]
    return np.asarray(points + 2.0**-31)  # The points are multiples of 2⁻³⁰, and may be zero.


def tolerance_points(plan: StudyPlan) -> FloatArray:
    """Return independent normal deviations about the nominal values, shape (runs, factors)."""
    from scipy.special import ndtri

    points = np.tile([it.values[0] for it in plan.factors], (plan.runs, 1))
    varied = [index for index, it in enumerate(plan.factors) if it.kind == "tolerance"]
    sigmas = np.array([plan.factors[index].values[1] / 3 for index in varied])
    points[:, varied] += sigmas * ndtri(sobol(len(varied), plan.runs, plan.study.seed))
    return np.asarray(np.vectorize(rounded)(points))
