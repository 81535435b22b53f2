"""Finding the rest state of cables, wires and what hangs on them, with no time passing.

It is pseudo-transient continuation. The solver takes fully implicit steps, each from rest, and the steps grow for as
long as they converge. A long one is then an iteration of Newton's method on the balance of forces, so no damping is
needed. The last steps shrink to the timestep again, so that rigid joints and contacts end as tight as in a run.
"""

from __future__ import annotations

import numpy as np

from sim_backend.dynamics.cable_records import PULL
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.kinematics.forest import Forest
from sim_backend.model.source import LinkworkError
from sim_backend.native.layout import Table

_LONGEST_STEP, _MOST_STEPS = 8.0, 4000
_STRIDE = 0.05
"""Steps stop growing when something moves by this share of the longest cable's or wire's length."""
_AT_REST = 1e-6
"""The search ends when nothing has an acceleration of more than this, in m/s², at the longest step that converges."""
_FALLEN = 100.0
"""Whatever has gone this many times the longest length, and 10 m, is taken to fall or to rise for ever."""
_HOLDING = 1e15
"""A drive with no spring stands still in the search as a damper of this strength."""
_RELAPSE = 3.0
"""In a current, long steps can make a rope flutter. They are cut for good when the imbalance grows by this factor."""
_SETTLING_STEPS = 3
_WINDOW, _STAGNANT = 60, 1e-5
"""The contacts of a wrapped wire may come and go for ever. So the search also ends when, in the first number of steps,
no body and no cable's centre of mass has moved by the second times the longest length."""


def equilibrate(tables: SolverTables, forest: Forest, until_entwined: bool) -> bool:
    """Bring the tables to rest, or raise `LinkworkError` and leave them as they were. Return whether they are at rest.

    With `until_entwined`, stop short where cables need shorter segments. A knot of long ones could be pulled through.
    """
    saved, timestep, targets = tables.saved(), float(tables.control["step"]), tables["targets"].copy()
    forces = tables["bodies"][["force", "torque"]].copy()
    search = _Search(tables, forest, timestep)
    try:
        at_rest = search.run(until_entwined)
    except LinkworkError:
        tables.restore(saved)
        tables["bodies"][["force", "torque"]] = forces
        raise
    finally:
        tables.control["step"], tables.control["posing"], tables["targets"][:] = timestep, 0, targets
    still = np.flatnonzero(~search.moving)
    for name in ("bodies", "motions"):
        tables[name][still] = saved[name][still]
    joints = tables["joints"]
    untouched = ~(search.moving[joints["a"]] | search.moving[joints["b"]])
    joints[untouched] = saved["joints"][untouched]
    tables["coordinates"][untouched.repeat(6)] = saved["coordinates"][untouched.repeat(6)]
    tables["axes"][:] = saved["axes"]
    joints["overloaded"], tables["cables"]["calm"], tables["cables"]["last_h"] = 0, 0, 0.0
    tables["members"]["level"] = tables["members"]["patience"] = 0
    for name in ("bodies", "cables"):
        tables[name]["damping"] = saved[name]["damping"]
    return at_rest


class _Search:
    def __init__(self, tables: SolverTables, forest: Forest, timestep: float) -> None:
        self._tables, self._timestep, model = tables, timestep, forest.model
        self._roots = np.array([*(model.body_index[forest.root_of[path]] for path in model.body), len(model.bodies)])
        self._free = tables["bodies"]["fixed"] == 0
        self.moving = np.zeros(len(self._roots), dtype=bool)
        """These bodies take part. The others stand where they are."""
        self._last_motion = np.zeros(0)

    def _enlist(self) -> None:
        """Let the mechanisms take part that a cable or a wire is fixed to or presses on, with what they carry."""
        tables, bodies = self._tables, self._tables["bodies"]
        fixings, pairs = tables["fixings"], tables["pairs"][tables["pairs"]["used"] * tables["pairs"]["count"] > 0]
        touches = tables["touches"][tables.borne_touches()]
        held = np.append(
            fixings["body"][(fixings["on"] > 0) & (fixings["kind"] != PULL)], touches["body"][touches["other"] >= 0]
        )
        ends = tables["shapes"]["body"][np.column_stack([pairs["a"], pairs["b"]])]
        held = np.append(held, ends[self.moving[ends].any(axis=1)])
        self.moving |= np.isin(self._roots, self._roots[held[self._free[held]]]) & self._free
        bodies["fixed"] = ~self.moving

    def run(self, until_entwined: bool) -> bool:
        tables, axes = self._tables, self._tables["axes"]
        tables.control["posing"], tables["targets"][:, 1] = 1, 0.0
        holds = (axes["spring"] == 0) & (axes["damper"] > 0) & (axes["flim"] > 0)
        axes["damper"], axes["flim"][holds] = _HOLDING * holds, np.inf
        axes["damping"], axes["vrange"] = 0.0, (-np.inf, np.inf)
        tables["bodies"]["damping"] = tables["cables"]["damping"] = 0.0
        self._enlist()
        step, gone, calm, ceiling = self._timestep, 0.0, 0, _LONGEST_STEP
        longest, least, flowing = _LONGEST_STEP, np.inf, tables["fluids"]["velocity"].any()
        centres = self._centres()
        for count in range(_MOST_STEPS):
            distance, hard = self._step(step)
            if until_entwined and tables.control["entwined"] >= 0:
                self._stop()
                return False
            size, gone = float(tables["cables"]["length"].max()), gone + distance
            if gone > _FALLEN * size + 10:
                raise LinkworkError("There is no rest state: something falls or rises without end.")
            calm = calm + 1 if distance < _AT_REST * (1 + count / 50) ** 2 * step**2 / 2 + 1e-9 * size else 0
            if calm >= _SETTLING_STEPS and step >= ceiling / 2:
                break
            if count % _WINDOW == _WINDOW - 1:
                earlier, centres = centres, self._centres()
                if tables["points"]["touches"].any() and np.abs(centres - earlier).max() < _STAGNANT * size:
                    break
            least = min(least, imbalance := distance / step**2)
            if flowing and imbalance > _RELAPSE * least and imbalance > 10 * _AT_REST:
                longest, least, hard = max(0.7 * step, 16 * self._timestep), imbalance, True
            if hard:
                step, ceiling = max(step / 2, self._timestep), max(0.7 * step, 16 * self._timestep)
            elif distance < _STRIDE * size:
                step, ceiling = min(1.5 * step, ceiling), min(1.02 * ceiling, longest)
        else:
            raise LinkworkError(
                "No rest state was found. Something may keep moving, such as a load that a brake lets slip."
            )
        while step > self._timestep:
            step = max(step / 2, self._timestep)
            for _ in range(_SETTLING_STEPS):
                self._step(step)
        self._stop()
        return True

    def _centres(self) -> Table:
        """Return the centre of mass of each body, cable and wire."""
        spans = self._tables["cables"][["first", "points"]].tolist()
        strands = (self._tables["points"][first : first + count] for first, count in spans)
        return np.vstack([self._tables["bodies"]["x"], *(np.average(it["x"], 0, it["mass"]) for it in strands)])

    def _stop(self) -> None:
        tables = self._tables
        tables.motions[:, 7:] = tables["points"]["vel"] = tables["points"]["drift"] = tables["points"]["sway"] = 0.0
        tables["bodies"]["placed"], tables["coordinates"]["vel"], tables["coordinates"]["rate"] = 1, 0.0, 0.0
        tables["fixings"]["element"]["rim_speed"] = 0.0
        tables["points"]["clasp"]["vel"] = tables["points"]["clasp"]["slips"] = 0.0

    def _step(self, seconds: float) -> tuple[float, bool]:
        """Take a step from rest. Return how far anything moved, and whether the step was too long.

        It is if the solver had to divide it, or if it went back on the last, as a drag that turns with a rope can make
        it.
        """
        tables, control = self._tables, self._tables.control
        self._stop()
        tables["members"]["level"], tables["cables"]["last_h"], control["step"] = 0, 0.0, seconds
        rejections = int(control["rejections"])
        tables.run()
        if control["failed"] >= 0:
            raise LinkworkError("No rest state was found, since the forces grew without bound.")
        travel: Table = tables["members"]["travel"]
        distance = float(travel.max())
        self._enlist()
        last, motion = self._last_motion, seconds * np.append(tables["points"]["vel"][:, :3], tables.motions[:, 7:10])
        self._last_motion = motion
        overshot = len(last) > 0 and motion @ last < -0.8 * (last @ last) and distance > _AT_REST * seconds**2
        return distance, bool(overshot or control["rejections"] > rejections)
