"""Finding where a cable or a wire runs round a bend that is too tight for its segments.

It then catches as a chain does on a small sprocket. A cable's segments that wrap something, and a wire's points that
ride on a shape, do not. That leaves very long segments, and those of a twist or a knot that cannot be divided.
"""

from __future__ import annotations

import numpy as np

from sim_backend.dynamics.cable_records import KINKED, RUNNING, SHORT, TAUT
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.native.layout import Row

WIDEST_BEND = 0.6
"""A taut rope that turns by this much at each point, in radians, loses about 1% of its tension in a quarter turn."""


def coarse_bends(tables: SolverTables) -> list[tuple[int, int, Row, float]]:
    """Return the row of each cable or wire that has one, the member that it runs round, the point, and the angle."""
    found, least_slip = [], RUNNING * float(tables.control["step"])
    for row, cable in enumerate(tables["cables"]):
        first = int(cable["first"])
        segments = tables["points"][first : first + cable["points"] - 1]
        taut = segments["tension"] > TAUT * STANDARD_GRAVITY * cable["mass"]
        if not taut.any():
            continue
        members = np.where(segments["slip"] > least_slip, segments["touched"], -1)
        chorded = segments["flows"] == 0 if cable["wire"] else segments["wrap_shape"] == -1
        # Of two cables that slip on each other, it is the one that moves along itself that runs.
        run = np.abs((segments["vel"][:, :3] * segments["tangent"]).sum(axis=1)) * float(tables.control["step"])
        runs = (members < len(tables["bodies"])) | (run > segments["slip"] / 3)
        counted = taut & (members >= 0) & chorded & runs
        cosines = np.where(counted[1:], (segments["tangent"][:-1] * segments["tangent"][1:]).sum(axis=1), 1.0)
        curved = (segments["length"] <= SHORT * segments["radius"]) & (cable["entwined"] > 0)
        catching = cosines < np.cos(np.where(curved[1:], KINKED, WIDEST_BEND))
        if catching.any():
            at = int(np.where(catching, cosines, 1.0).argmin())
            angle = float(np.arccos(max(cosines[at], -1.0)))
            found.append((row, int(members[at + 1]), segments[at + 1], angle))
    return found
