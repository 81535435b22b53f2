"""Drawing cables after bodies that have been placed by hand, with no time passing."""

from __future__ import annotations

import math
from collections.abc import Mapping

import numpy as np

from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.kinematics.forest import Forest
from sim_backend.model.pose import FloatArray, conjugate, multiply, rotation_vector, unit_quat
from sim_backend.model.rotations import matrices

_STRIDE, _MOST_STRIDES = 0.005, 200
"""Bodies move up to this far, in metres, between two solves, unless that would take more strides than this."""
_SETTLING_STRIDES = 3
"""These come last, and let the tension of the move die away."""
_KEPT = ("bodies", "motions", "members", "joints", "coordinates", "pairs")


class Displacement:
    """How far bodies have been placed from the poses at which the cables last saw them."""

    def __init__(self, tables: SolverTables, earlier: Mapping[str, FloatArray]) -> None:
        self._tables, index = tables, tables.model.body_index
        self._goal = tables.motions[:, :7].copy()
        self._start = self._goal.copy()
        for path in earlier.keys() & index.keys():
            self._start[index[path]] = earlier[path]
        self._goal[:, 3:] *= np.copysign(1.0, (self._goal[:, 3:] * self._start[:, 3:]).sum(axis=1, keepdims=True))
        change, arms = self._goal - self._start, np.maximum(tables["bodies"]["radius"], 0.1)
        self.distances = np.linalg.norm(change[:, :3], axis=1) + 2 * arms * np.linalg.norm(change[:, 3:], axis=1)

    def trail(self) -> None:
        """Let the cables catch up in the course of the next step, as if the bodies had moved there."""
        fixings = self._tables["fixings"]
        fixings = fixings[(on := np.flatnonzero(fixings["on"]))]
        start, goal = (
            poses[:, :3] + np.einsum("nij,nj->ni", matrices(poses[:, 3:]), fixings["trn"])
            for poses in (self._start[fixings["body"]], self._goal[fixings["body"]])
        )
        self._tables["fixings"]["trail"][on] = start - goal

    def follow(self, forest: Forest) -> int:
        """Draw the cables, slowly, after the trees that they are fixed to.

        Loads on wires come along, and other bodies just appear where they are.
        Return the member whose state stopped being finite, or -1.
        """
        tables, model = self._tables, forest.model
        roots = np.array([*(model.body_index[forest.root_of[path]] for path in model.body), len(model.bodies)])
        holders = tables["fixings"]["body"][tables["fixings"]["on"] > 0]
        leading = np.isin(roots, roots[holders[self.distances[holders] > 1e-6]])
        tables["points"]["sunk"] |= (self.distances > 1e-6).any()
        if not leading.any():
            return -1
        strides, failed = min(math.ceil(self.distances[leading].max() / _STRIDE), _MOST_STRIDES), -1
        kept = {name: tables[name].copy() for name in _KEPT}
        hanging = self._hanging(roots)
        tables["bodies"]["fixed"], tables.control["posing"], tables["points"]["vel"] = ~hanging, 1, 0.0
        tables.motions[:, 7:] = 0.0
        for stride in range(strides + _SETTLING_STRIDES):
            self._glide(leading, stride / strides, (stride + 1) / strides)
            tables.run()
            tables["points"]["vel"] = tables.motions[hanging, 7:] = 0.0
            if (failed := int(tables.control["failed"])) >= 0:
                break
        tables.control["posing"], tables["cables"]["calm"] = 0, 0
        kept["motions"][hanging], kept["bodies"]["placed"][hanging] = tables["motions"][hanging], 1
        for name, rows in kept.items():
            tables[name][:] = rows
        return failed

    def _hanging(self, roots: np.ndarray) -> np.ndarray:
        """Return which bodies are in free trees that hang on wires and were not placed, and so must come along."""
        tables = self._tables
        fixings = tables["fixings"][tables["fixings"]["on"] > 0]
        on_wires = fixings["body"][tables["cables"]["wire"][tables["points"]["cable"][fixings["segment"]]] > 0]
        still = np.isin(roots, roots[(self.distances > 1e-6) | (tables["bodies"]["fixed"] > 0)])
        return np.asarray(np.isin(roots, roots[on_wires]) & ~still)

    def _glide(self, leading: np.ndarray, start: float, end: float) -> None:
        """Put the leading bodies a share of the way to their goal, moving so as to be at another share a step later."""
        tables, rate = self._tables, 1 / float(self._tables.control["step"])
        here, there = (self._start + min(share, 1.0) * (self._goal - self._start) for share in (start, end))
        for row in np.flatnonzero(leading):
            rot = unit_quat(here[row, 3:])
            turn = rotation_vector(multiply(unit_quat(there[row, 3:]), conjugate(rot)))
            tables.motions[row] = *here[row, :3], *rot, *rate * (there[row, :3] - here[row, :3]), *rate * np.array(turn)
        tables["bodies"]["placed"] = 1
