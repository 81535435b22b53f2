"""The runs of a study, as numbers in memory."""

from __future__ import annotations

import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.pose import FloatArray
from sim_backend.studies.plan import StudyPlan
from sim_backend.studies.recipe import Outcome

Row = dict[str, float | str | bool | None]
Indices = NDArray[np.intp]


class RunTable:
    """Has room for every run of a plan, in the order that its method asks for them, whenever they end."""

    def __init__(self, plan: StudyPlan) -> None:
        self.plan = plan
        self.values = np.full((plan.runs, len(plan.columns)), np.nan)
        """A run that has an error has NaN for its measures. Shape (runs, columns)."""
        self.errors: dict[int, str] = {}
        self.done = np.zeros(plan.runs, bool)
        self.asked = 0
        """The method has asked for this many runs so far."""

    def fill(self, index: int, outcome: Outcome) -> None:
        if outcome.error:
            self.errors[index] = sys.intern(outcome.error)
        else:
            self.values[index, len(self.plan.factors) :] = outcome.values
        self.done[index] = True

    def finished(self) -> Indices:
        return np.flatnonzero(self.done)

    def column(self, name: str) -> FloatArray:
        return self.values[:, self.plan.columns.index(name)]

    def variables(self, index: int) -> dict[str, str]:
        """Return the values of a run as its `var` elements are to hold them."""
        return {it.name: it.written(value) for it, value in zip(self.plan.factors, self.values[index], strict=False)}

    def measured(self, rows: Indices) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.values[rows, -1]))

    def passed(self, rows: Indices) -> NDArray[np.bool_]:
        """Return whether each run has no error, and meets every requirement."""
        passed = self.measured(rows)
        for requirement in self.plan.requirements:
            passed &= requirement.holds(self.column(requirement.column)[rows])
        return passed

    def slack(self, rows: Indices) -> FloatArray:
        """Return how far each run is inside each requirement, shape (requirements, rows)."""
        each = [it.slack(self.column(it.column)[rows]) for it in self.plan.requirements]
        return np.reshape(each, (len(each), len(rows)))

    def cost(self, rows: Indices) -> FloatArray:
        """Return what is to be least. With only requirements, that is nearness to the tightest of them."""
        if not self.plan.objective:
            return np.asarray(-self.slack(rows).min(axis=0))
        return self.column(self.plan.objective)[rows] * (-1 if self.plan.study.maximize else 1)

    def best(self) -> int | None:
        """Return the first of the best runs that pass, if the study has a goal and any does."""
        rows = self.finished()
        rows = rows[self.passed(rows)]
        if not len(rows) or not (self.plan.objective or self.plan.kind == "search"):
            return None
        return int(rows[self.cost(rows).argmin()])

    def row(self, index: int) -> Row:
        plan, values = self.plan, self.values[index].tolist()
        row: Row = {it.name: it.cell(value) for it, value in zip(plan.factors, values, strict=False)}
        error = self.errors.get(index, "")
        row |= {it.name: None if error else v for it, v in zip(plan.measures, values[len(row) :], strict=True)}
        if plan.requirements:
            row["passed"] = bool(self.passed(np.array([index]))[0])
        return row | {"error": error}

    def rows(self) -> Iterator[Row]:
        return map(self.row, map(int, self.finished()))
