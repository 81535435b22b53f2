"""The search for the best run: differential evolution over the whole space, and then COBYQA from the best found.

The runs that it asks for depend only on the seed and on earlier results, and never on how many processes there are.
"""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable

import numpy as np

from sim_backend.model.pose import FloatArray
from sim_backend.studies.factors import Factor, rounded
from sim_backend.studies.sampling import sobol
from sim_backend.studies.table import Indices, RunTable

_GLOBAL_SHARE = 0.6
"""Evolution takes this share of the runs, and the rest are for refining its result."""
_FAILS, _HAS_ERROR = 1e60, 1e120
"""Evolution only compares costs. These rank a run that misses a requirement, or has an error, behind all others."""
_FIRST_TRIES = 4
"""A search for any run that passes looks after this many, and then each time that their number has doubled."""
_MOST_GENERATIONS = 100_000
_INSIDE = 2e-5
"""The refinement aims this share inside each requirement, since it may end a little to either side of its aim."""


class _FinishedError(Exception):
    """The runs are used up, or what was sought has been found."""


class Search:
    """Works in the unit cube, of which each side stands for one factor. No point is run twice."""

    def __init__(self, table: RunTable, run: Callable[[FloatArray], None]) -> None:
        self._table, self._plan, self._run = table, table.plan, run
        self._rows: dict[tuple[float, ...], int] = {}
        self._places: list[FloatArray] = []
        self._ranges = np.array([it.kind == "range" and not it.notation.whole for it in self._plan.factors])
        """These factors are continuous, so that a result can be refined along them."""

    def execute(self) -> None:
        plan = self._plan
        with contextlib.suppress(_FinishedError):
            refines = plan.objective and self._ranges.any()
            self._evolve(_GLOBAL_SHARE * plan.runs if refines else math.inf)
            radius, before = 0.05, math.inf
            while refines and (best := self._ranks(self._table.finished()).min()) < min(before, _HAS_ERROR):
                self._refine(radius)
                radius, before = radius / 4, best

    def _evolve(self, runs: float) -> None:
        from scipy.optimize import differential_evolution

        plan, table = self._plan, self._table
        size = max(min(4 + 4 * len(plan.factors), plan.runs // 5), 5)
        population = sobol(len(plan.factors), size, plan.study.seed)
        population[0] = [_place_of_own(it, place) for it, place in zip(plan.factors, population[0], strict=True)]
        counts = [0]

        def enough(*_: object, **__: object) -> bool:
            """Go on while nothing passes, unless the population has stopped giving new points."""
            counts.append(table.asked)
            stalled = len(counts) > 10 and counts[-10] == table.asked
            return stalled or (table.asked + size > runs and table.best() is not None)

        differential_evolution(
            lambda places: self._ranks(self._evaluate(places.T)), [(0, 1)] * len(plan.factors), init=population,
            seed=plan.study.seed, tol=0, atol=-1, maxiter=_MOST_GENERATIONS, polish=False, updating="deferred",
            vectorized=True, callback=enough,
        )  # fmt: skip

    def _refine(self, radius: float) -> None:
        """Move the ranges from the best run so far, and keep its other factors."""
        from scipy.optimize import Bounds, NonlinearConstraint, minimize

        table, rows = self._table, self._table.finished()
        start = self._places[self._ranks(rows).argmin()]
        scale = float(np.nanstd(table.cost(rows))) or 1.0

        def row(offset: FloatArray) -> Indices:
            place = start.copy()
            place[self._ranges] += offset
            return self._evaluate(place[None])

        def cost(offset: FloatArray) -> float:
            rows = row(offset)
            return float(table.cost(rows)[0] / scale) if table.measured(rows)[0] else math.nan

        inside = NonlinearConstraint(lambda offset: table.slack(row(offset))[:, 0], _INSIDE, np.inf)
        origin = start[self._ranges]
        with np.errstate(all="ignore"):
            minimize(
                cost, np.zeros(len(origin)), method="COBYQA", bounds=Bounds(-origin, 1 - origin),
                constraints=[inside] * bool(self._plan.requirements),
                options={"initial_tr_radius": radius, "final_tr_radius": min(1e-5, radius), "maxfev": self._plan.runs},
            )  # fmt: skip

    def _ranks(self, rows: Indices) -> FloatArray:
        table = self._table
        shortfall = np.maximum(-table.slack(rows), 0).sum(axis=0)
        failing = np.where(table.measured(rows), _FAILS * (1 + shortfall), _HAS_ERROR)
        return np.where(table.passed(rows), table.cost(rows), failing)

    def _evaluate(self, places: FloatArray) -> Indices:
        """Return the row of each place, after running those that are new."""
        plan, table = self._plan, self._table
        digits = 5 if plan.objective else 2  # Any value that passes will do, and then a round one is handier.
        points = [tuple(_value(it, at, digits) for it, at in zip(plan.factors, row, strict=True)) for row in places]
        pairs = zip(points, places, strict=True)
        new = {point: place for point, place in pairs if point not in self._rows}
        while new:
            at_once = len(new) if plan.objective else max(_FIRST_TRIES, table.asked)
            batch = list(new)[: min(at_once, plan.runs - table.asked)]
            if not batch:
                raise _FinishedError
            self._rows |= {point: table.asked + index for index, point in enumerate(batch)}
            self._places += [new.pop(point).copy() for point in batch]
            self._run(np.array(batch))
            if not plan.objective and table.best() is not None:
                raise _FinishedError
        return np.array([self._rows[point] for point in points])


def _place_of_own(factor: Factor, otherwise: float) -> float:
    """Return where the file's own value lies, so that no result is worse than the design that was started from."""
    if factor.own is None:
        return otherwise
    if factor.kind == "range":
        low, high = factor.values
        return min(max((factor.own - low) / (high - low), 0.0), 1.0)
    return (int(np.abs(np.subtract(factor.values, factor.own)).argmin()) + 0.5) / len(factor.values)


def _value(factor: Factor, place: float, digits: int) -> float:
    """Return a factor's value at a place from 0 to 1. That of a range is written to `digits` digits of its width."""
    if factor.kind == "levels":
        return factor.values[min(int(place * len(factor.values)), len(factor.values) - 1)]
    (low, high), size = factor.values, factor.notation.size
    if factor.notation.whole:  # Each number, an end too, gets an equal share of the places.
        return min(low + math.floor(place * (high - low + 1)), high)
    value = low + float(place) * (high - low)
    if factor.own is None or not math.isclose(value, factor.own, abs_tol=1e-12 * (high - low)):
        value = size * round(value / size, digits - math.floor(math.log10((high - low) / size) + 1e-9))
    return rounded(min(max(value, low), high))
