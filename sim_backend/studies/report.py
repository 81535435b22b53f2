"""A study's report: one HTML file, which needs no other and holds no script."""

from __future__ import annotations

from importlib.metadata import version
from pathlib import Path

import numpy as np

from sim_backend import templates
from sim_backend.formats.storage.output import check_report_output, write_output
from sim_backend.studies.charts import chart_of, label_of, varied_factors
from sim_backend.studies.results import StudyResult
from sim_backend.studies.svg import drawing_of
from sim_backend.studies.table import RunTable

_MOST_ROWS = 1000


def write_report(file: Path, result: StudyResult) -> None:
    check_report_output(file)
    table, plan = result.table, result.plan
    varied = varied_factors(table)
    one_chart_shows_all = len(varied) <= {"grid": 2, "search": 1, "tolerance": 0}[plan.kind]
    views = ["", *(() if one_chart_shows_all else (it.name for it in varied))]
    if plan.kind == "grid" and not one_chart_shows_all:
        views.remove("")
    charts = {it.name: [drawing_of(chart_of(table, it.name, view), table) for view in views] for it in plan.measures}
    rows = table.finished()
    page = templates.render(
        "report/study.html",
        name=Path(plan.recipe.file).name,
        plan=str(plan),
        findings=result.sentences(),
        outcome="fail" if not result.ok else "pass" if result.has_goal else "",
        charts=charts,
        variables=[it.name for it in varied],
        shares=[
            [name, *(f"{it.shares.get(each.name, 0):.1%}" for each in varied)] for name, it in result.spread.items()
        ],
        heads=["Run", *(label_of(table, it) for it in plan.columns), "Result"],
        rows=[[index + 1, *shown_cells(table, index)] for index in rows[:_MOST_ROWS].tolist()],
        left_out=max(len(rows) - _MOST_ROWS, 0),
        inputs=_inputs(result),
    )
    write_output(file, page.encode(errors="replace"), plan.files)


def shown_cells(table: RunTable, index: int) -> list[str]:
    """Return a run's columns in display units, and then how it went."""
    plan, row, rows = table.plan, table.row(index), np.array([index])
    values = ((row[name], plan.shown_units[name]) for name in plan.columns)
    cells = [f"{unit.from_si(it):z.5g}" if isinstance(it, float) else str(it or "") for it, unit in values]
    missed = [plan.requirement_text(it) for it in plan.requirements if not it.holds(table.column(it.column)[rows])[0]]
    verdict = f"Fails {', '.join(missed)}" if missed else "Passes" if plan.requirements else "Done"
    return [*cells, str(row["error"] or verdict)]


def _inputs(result: StudyResult) -> list[tuple[str, str]]:
    plan, study, recipe = result.plan, result.plan.study, result.plan.recipe
    inputs = {
        "Varied": "\n".join(map(str, plan.factors)),
        "Measured": "\n".join(f"{it.name} = {it}" for it in plan.measures),
        "Required": "\n".join(map(plan.requirement_text, plan.requirements)),
        "Minimised": study.minimize,
        "Maximised": study.maximize,
        "Programs": ", ".join(recipe.programs),
        "Time": f"{recipe.seconds:g} s" * bool(recipe.seconds),
        "Measured from": f"{recipe.start:g} s" * bool(recipe.start),
        "Set at the start": "\n".join(f"{name} = {value}" for name, value in recipe.settings.items()),
        "Overridden": "\n".join(f"{name} = {it}" for name, it in recipe.variables.items() if name not in study.vary),
        "Cable checks": "Each that passes is repeated with half the segment length and step" * recipe.finer,
        "Seed": str(recipe.seed),
        "Linkwork": version("linkwork"),
    }
    return [(name, text) for name, text in inputs.items() if text]
