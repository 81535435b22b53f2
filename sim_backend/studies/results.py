"""What a study found: its best run, the share that fails, and the spread of each measure with its causes."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from msgspec import Struct, to_builtins

from sim_backend.model.findings import figure
from sim_backend.model.pose import FloatArray
from sim_backend.model.wording import counted
from sim_backend.studies.table import Row, RunTable


class Spread(Struct, frozen=True):
    """The distribution of a measure over the runs of a tolerance study that have no error, in SI."""

    mean: float
    std: float
    min: float
    max: float
    shares: dict[str, float]
    """This is the share of the variance that each variable causes alone. What is left is due to several together."""
    matters_most: str | None


class StudyResult:
    """The runs of a study, and what they show. Numbers are in SI."""

    def __init__(self, table: RunTable, *, stopped: bool = False) -> None:
        self.table, self.plan = table, table.plan
        self.stopped = stopped
        """This is true if the study was stopped before its end."""
        self._rows = table.finished()
        self.kind = table.plan.kind
        self.runs = len(self._rows)
        self.errors = int((~table.measured(self._rows)).sum())
        self.failed = int((~table.passed(self._rows)).sum())
        """This counts the runs that have an error or miss a requirement."""
        self.failed_share = self.failed / max(self.runs, 1)

    @cached_property
    def rows(self) -> list[Row]:
        return list(self.table.rows())

    @property
    def best(self) -> Row | None:
        return None if (index := self.table.best()) is None else self.table.row(index)

    @property
    def has_goal(self) -> bool:
        return bool(self.plan.objective) or self.kind == "search"

    @property
    def ok(self) -> bool:
        """Whether any run could be measured and, if there is a goal, any passed."""
        return self.failed < self.runs if self.has_goal else self.errors < self.runs

    @cached_property
    def spread(self) -> dict[str, Spread]:
        """The spread of each measure of a tolerance study."""
        table, rows = self.table, self._rows[self.table.measured(self._rows)]
        if self.kind != "tolerance" or len(rows) < 2:
            return {}
        varied = (it for it in self.plan.factors if it.kind == "tolerance")
        deviations = {it.name: (table.column(it.name)[rows] - it.values[0]) / (it.values[1] / 3) for it in varied}
        return {it.name: _spread(table.column(it.name)[rows], deviations) for it in self.plan.measures}

    def as_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = {it: getattr(self, it) for it in ("kind", "runs", "errors", "failed", "failed_share")}
        if self.has_goal:
            found["best"] = self.best
        if self.kind == "tolerance":
            found["spread"] = to_builtins(self.spread)
        return found

    def sentences(self) -> list[str]:
        """Return the findings in words and display units, the most important first."""
        units, lines = self.plan.shown_units, []
        if best := self.best:
            values = ((name, best[name]) for name in self.plan.columns)
            listed = (f"{name} {units[name].brief(it) if isinstance(it, float) else it}" for name, it in values)
            lines.append(f"Best: {', '.join(listed)}.")
        elif self.has_goal and self.runs:
            lines.append("No run passes.")
        count = counted(self.runs, "run")
        parts = [f"Stopped after {count}" if self.stopped else count]
        if self.plan.requirements:
            parts.append(f"{self.failed:,} failed ({figure(100 * self.failed_share)}%)")
        if self.errors:
            parts.append(f"{self.errors:,} with an error")
        lines.append(", ".join(parts) + ".")
        for name, it in self.spread.items():
            text = units[name].brief
            cause = f" {it.matters_most} causes {it.shares[it.matters_most]:.0%} of it." if it.matters_most else ""
            spread = f"standard deviation {text(it.std)}, from {text(it.min)} to {text(it.max)}"
            lines.append(f"{name}: mean {text(it.mean)}, {spread}.{cause}")
        if self.errors and not self.ok:
            lines.append(f"The first error: {self.table.errors[min(self.table.errors)]}")
        return lines


def _spread(values: FloatArray, deviations: dict[str, FloatArray]) -> Spread:
    """The shares come from one fit of a polynomial in each variable, so an effect counts even at an optimum."""
    std, degree = float(values.std(ddof=1)), min((len(values) - 1) // (3 * len(deviations)), 4)
    shares = {}
    if degree and std > 1e-12 * np.abs(values).max():
        terms = [np.polynomial.hermite_e.hermevander(it, degree)[:, 1:] for it in deviations.values()]
        fit = np.linalg.lstsq(np.column_stack([*terms, np.ones(len(values))]), values - values.mean(), rcond=None)[0]
        effects = (term @ weights for term, weights in zip(terms, fit[:-1].reshape(-1, degree), strict=True))
        shares = {name: min(float(it.var() / values.var()), 1.0) for name, it in zip(deviations, effects, strict=True)}
    most = max(shares, key=shares.__getitem__, default=None)
    return Spread(float(values.mean()), std, float(values.min()), float(values.max()), shares, most)
