"""The droop test: a cable's bending stiffness from how far a level overhang sags under its own weight."""

from __future__ import annotations

import functools
import math
from typing import Any

from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.model.source import LinkworkError

MOST_SAG = 0.9
"""Past this share of the overhang, the sag hardly depends on the stiffness."""
_LEAST_SAG = 1e-4


@functools.lru_cache(256)
def bend_stiffness_from_droop(mass_per_length: float, overhang: float, sag: float) -> float:
    """Return EI in N·m², from the length of cable beyond a level clamp and the drop of its tip.

    The shape is the heavy elastica, EI θ'' = −w s cos θ, with s from the tip. For a small sag, EI is w L⁴ / (8 sag).
    """
    from scipy.optimize import brentq

    share = sag / overhang
    if not _LEAST_SAG <= share <= MOST_SAG:
        remedy = "shorter" if share > MOST_SAG else "longer"
        raise LinkworkError(f"The sag must be {_LEAST_SAG:.2%} to {MOST_SAG:.0%} of the overhang. Use a {remedy} one.")
    slope = brentq(lambda angle: _elastica(angle)[1] - share, 1e-5, math.pi / 2 - 1e-4, xtol=1e-10)
    return mass_per_length * STANDARD_GRAVITY * (overhang / _elastica(slope)[0]) ** 3


def _elastica(tip_slope: float) -> tuple[float, float]:
    """Return the length of a cantilever with this tip slope, in units of ∛(EI / w), and its sag over that length."""
    from scipy.integrate import solve_ivp

    def rates(s: float, state: Any) -> tuple[float, float, float]:
        return state[1], -s * math.cos(state[0]), math.sin(state[0])

    def level(_s: float, state: Any) -> float:
        return float(state[0])

    level.terminal = True  # type: ignore[attr-defined]
    found = solve_ivp(rates, (0.0, 20.0), (tip_slope, 0.0, 0.0), events=level, rtol=1e-9, atol=1e-14)
    return float(found.t[-1]), float(found.y[2, -1] / found.t[-1])
