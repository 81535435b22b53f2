"""Which chart suits a study, and its data in display units. The window and the report both draw these."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from sim_backend.model.pose import FloatArray
from sim_backend.studies.factors import Factor
from sim_backend.studies.table import Indices, RunTable

_MOST_CURVES = 4
"""A second variable with more levels than this makes a heat map."""


@dataclass
class RunSeries:
    """Points that each stand for a row of the table."""

    label: str
    x: FloatArray
    y: FloatArray
    rows: Indices
    joined: bool = False


@dataclass
class ChartData:
    """Has `series`, or `bins` for a histogram, or `cells` for a heat map."""

    x_label: str
    y_label: str
    series: list[RunSeries] = field(default_factory=list)
    limits: list[float] = field(default_factory=list)
    """These are the bounds on the measure: along x in a histogram, and otherwise along y."""
    bins: tuple[FloatArray, FloatArray] | None = None
    """These are the edges, and the counts between them."""
    cells: FloatArray | None = None
    """The measure at each level of x and y, NaN where there is none."""
    cell_rows: Indices | None = None
    cell_label: str = ""
    x_names: list[str] = field(default_factory=list)
    y_names: list[str] = field(default_factory=list)
    """An axis that has names has one at each whole number from 0."""


def label_of(table: RunTable, column: str) -> str:
    symbol = table.plan.shown_units[column].symbol
    return f"{column} [{symbol}]" if symbol else column


def varied_factors(table: RunTable) -> list[Factor]:
    return [it for it in table.plan.factors if len(it.values) > 1]


def chart_of(table: RunTable, measure: str, against: str = "") -> ChartData:
    """Return the chart of a measure that suits the study, or else its points `against` a named column."""
    plan, rows = table.plan, table.finished()
    rows, varied = rows[table.measured(rows)], varied_factors(table) or list(plan.factors)
    unit = plan.shown_units[measure]
    y = unit.from_si(table.column(measure)[rows])
    limits = [unit.from_si(it.limit) for it in plan.requirements if it.column == measure]
    chart = ChartData("Run", label_of(table, measure), limits=limits)
    if not against and plan.kind == "tolerance":
        distinct = len(y) and np.ptp(y) > 1e-9 * np.abs(y).max()
        counts, edges = np.histogram(y, int(np.clip(np.sqrt(len(y)), 1, 40)) if distinct else 1)
        return ChartData(chart.y_label, "Runs", limits=limits, bins=(edges, counts.astype(float)))
    if not against and plan.kind == "search" and len(varied) > 1:
        chart.series = [RunSeries("", (rows + 1).astype(float), y, rows)]
        return chart
    varied.sort(key=lambda it: (bool(it.texts), -len(it.values)))
    curves = plan.kind == "grid" and len(varied) <= 2 and against in ("", *(it.name for it in varied))
    if curves and not against and len(varied) == 2 and len(varied[1].values) > _MOST_CURVES:
        return _heat_map(table, varied, rows, y, chart.y_label)
    along = against or varied[0].name
    x = plan.shown_units[along].from_si(table.column(along)[rows])
    chart.x_label = label_of(table, along)
    chart.x_names = next((list(it.texts) for it in plan.factors if it.name == along), [])
    other = next((it for it in varied if it.name != along), None) if curves else None
    for level in other.values if other else [None]:
        chosen = np.flatnonzero(table.column(other.name)[rows] == level) if other else np.arange(len(rows))
        chosen = chosen[np.argsort(x[chosen], kind="stable")]
        label = f"{other.name} {_level_name(other, level)}" if other and level is not None else ""
        chart.series.append(RunSeries(label, x[chosen], y[chosen], rows[chosen], joined=curves and not chart.x_names))
    return chart


def _level_name(factor: Factor, level: float) -> str:
    return factor.texts[int(level)] if factor.texts else factor.notation.shown.brief(level)


def _heat_map(table: RunTable, factors: list[Factor], rows: Indices, values: FloatArray, label: str) -> ChartData:
    levels = [np.sort(it.values) for it in factors]
    places = tuple(np.searchsorted(each, table.column(it.name)[rows]) for each, it in zip(levels, factors, strict=True))
    cells = np.full([len(it) for it in levels], np.nan)
    cell_rows = np.full(cells.shape, -1, np.intp)
    cells[places], cell_rows[places] = values, rows
    x_names, y_names = (
        list(it.texts) or [f"{value:z.4g}" for value in it.notation.shown.from_si(each)]
        for it, each in zip(factors, levels, strict=True)
    )
    x_label, y_label = (label_of(table, it.name) for it in factors)
    return ChartData(
        x_label, y_label, cells=cells, cell_rows=cell_rows, cell_label=label, x_names=x_names, y_names=y_names
    )
