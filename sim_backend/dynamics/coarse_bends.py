"""Finding where a cable or a wire runs round a bend that is too tight for its segments.

It then catches as a chain does on a small sprocket. A cable's segments that wrap something, and a wire's points that
ride on a shape, do not. That leaves cables that are twisted or knotted together, and very long segments.
"""

from __future__ import annotations

import numpy as np

from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.model.scene import STANDARD_GRAVITY

WIDEST_BEND = 0.6
"""A taut rope that turns by this much at each point, in radians, loses about 1% of its tension in a quarter turn."""
_TAUT = 10.0
"""A rope is taut under this many times its own weight."""
_RUNNING = 0.005
"""It runs over a body if it slips faster than this, in m/s."""


def coarse_bends(tables: SolverTables) -> list[tuple[int, int, float, float]]:
    """Return the row of each cable or wire that has one, the member that it runs round, the place, and the angle."""
    found, least_slip = [], _RUNNING * float(tables.control["step"])
    for row, cable in enumerate(tables["cables"]):
        first = int(cable["first"])
        segments = tables["points"][first : first + cable["points"] - 1]
        taut = segments["tension"] > _TAUT * STANDARD_GRAVITY * cable["mass"]
        if not taut.any():
            continue
        members = np.where(segments["slip"] > least_slip, segments["touched"], -1)
        chorded = segments["flows"] == 0 if cable["wire"] else segments["wrap_shape"] == -1
        # Of two cables that slip on each other, it is the one that moves along itself that runs.
        run = np.abs((segments["vel"][:, :3] * segments["tangent"]).sum(axis=1)) * float(tables.control["step"])
        runs = (members < len(tables["bodies"])) | (run > segments["slip"] / 3)
        counted = taut & (members >= 0) & chorded & runs
        cosines = np.where(counted[1:], (segments["tangent"][:-1] * segments["tangent"][1:]).sum(axis=1), 1.0)
        if cosines.min(initial=1.0) < np.cos(WIDEST_BEND):
            at = int(cosines.argmin())
            angle = float(np.arccos(max(cosines[at], -1.0)))
            found.append((row, int(members[at + 1]), float(segments["place"][at + 1]), angle))
    return found
