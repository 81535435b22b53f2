"""The report's rows and charts for the cycles of cables, and for the loads on wires."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from sim_backend.analysis.report.charts import LineChart, chart
from sim_backend.model.cables import Cable
from sim_backend.model.display_units import DEGREE, DEGREE_PER_METRE, MILLIMETRE, Unit
from sim_backend.model.fatigue import WAYS, CableCycles, life_text
from sim_backend.model.findings import QUANTITIES, Findings, WireFindings, figure
from sim_backend.model.scene import Model
from sim_backend.model.wires import Wire

_RANGES = (Unit("1/m"), DEGREE_PER_METRE)


def cycles_section(
    cable: Cable, found: CableCycles, findings: Findings, posts: Sequence[tuple[float, str]]
) -> dict[str, object]:
    places = MILLIMETRE.from_si(cable.places)
    rows, charts = [], []
    for way, (title, unit) in enumerate(zip(WAYS, _RANGES, strict=True)):
        cycles, largest, damage = (it[:, way] for it in (found.cycles, found.largest, found.damage))
        worst = int((damage if damage.any() else largest).argmax())
        if cycles.any():
            life = life_text(1 / damage[worst]) if damage.any() else "not rated"
            rows.append(
                (
                    title,
                    f"{places[worst]:.0f} mm",
                    f"{cycles[worst]:.0f}",
                    f"{figure(unit.from_si(largest[worst]))} {unit.symbol}",
                    life,
                )
            )
            for name, values in (
                (f"{title} cycles", cycles),
                (f"{title}: the largest range, {unit.symbol}", unit.from_si(largest)),
            ):
                charts.append(chart(name, "Along the cable, mm", [(places, values)], [], float(values.max()), posts))
    return {"rows": rows, "charts": charts, "life": findings.life_of(cable) if found.rated else ""}


def wire_section(model: Model, found: WireFindings, findings: Findings) -> dict[str, object]:
    wire, tension, peak = model.wire[found.wire], QUANTITIES["tension"], found.traces[0].peak()
    limit = tension.limit(findings.materials[wire.material])
    rows = [("Tension", tension.text(peak.value), f"{figure(peak.at)} m", f"{peak.time - found.since:z.2f} s")]
    return {
        "path": wire.path,
        "since": f"{found.since:z.2f} s",
        "until": f"{found.until:.2f} s",
        "peaks": rows,
        "chart": _tension_chart(found, limit),
        "reeving": _reeving(model, wire),
    }


def _tension_chart(found: WireFindings, limit: float) -> LineChart:
    peaks, peak = found.traces[0].peaks, found.traces[0].peak()
    times = peaks[:, 1] - found.since
    limits, top = [(times[[0, -1]], np.full(2, limit))], max(peak.value, limit if limit < 5 * peak.value else 0.0)
    title = "Tension, N: the worst at each moment"
    return chart(title, "Time, s", [(times, peaks[:, 0])], limits, top, (), (peak.time - found.since, peak.value))


def _reeving(model: Model, wire: Wire) -> list[tuple[str, ...]]:
    """Return a row for each element, with the leg that leads to it and a sheave's diameter over the wire's."""
    return [
        (it.path, it.kind, model.connector[it.connector].body if it.connector else "",
         f"{figure(leg)} m" if leg else "",
         *((DEGREE.text(arc / it.radius, 0), figure(it.radius / wire.radius)) if it.radius else ("", "")))
        for it, leg, arc in zip(wire.elements, (0.0, *wire.legs), wire.arcs, strict=True)
    ]  # fmt: skip
