"""The bending and twisting cycles of a cable, and the life that they leave it by its data sheet's rating."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from msgspec import Struct

from sim_backend.model.cables import CableMaterial

WAYS = ("Bending", "Twisting")


def rating(material: CableMaterial) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return the range of a rated cycle, and the number of them, for bending and twisting. Unrated, that is infinite.

    A bend goes from straight to the rated radius and back. A cycle of twisting goes to the rated twist both ways.
    """
    radius, twist = material.flex_radius or material.min_bend_radius, material.flex_twist or material.max_twist
    bend_cycles = material.bend_cycles if radius and material.bend_cycles else math.inf
    twist_cycles = material.twist_cycles if twist and material.twist_cycles else math.inf
    return (1 / (radius or 1.0), 2 * (twist or 1.0)), (bend_cycles, twist_cycles)


class CableCycles(Struct, frozen=True, eq=False):
    """A cable's cycles in one pass of a run that repeats. The columns of an array are bending and twisting."""

    cable: str
    cycles: np.ndarray[Any, np.dtype[np.float64]]
    """This is the number of cycles at each point, shape (n + 1, 2)."""
    largest: np.ndarray[Any, np.dtype[np.float64]]
    """This is the largest range at each point, in 1/m and rad/m."""
    damage: np.ndarray[Any, np.dtype[np.float64]]
    """This is the share of its rated life that each point has used, by Miner's rule."""
    rated: bool

    @property
    def life(self) -> float:
        """Return how many passes it takes for the bending and twisting at one point to use up the rated life."""
        most = float(self.damage.sum(axis=1).max())
        return 1 / most if most else math.inf

    @property
    def weakest_point(self) -> int:
        return int(self.damage.sum(axis=1).argmax())


def life_text(passes: float) -> str:
    """Return a life to two digits, which is more than a data sheet's rating supports."""
    if passes >= 1e9:
        return "over 1,000 million"
    rounded = float(f"{passes:.2g}")
    return f"{rounded / 1e6:g} million" if rounded >= 1e6 else f"{rounded:,g}"
