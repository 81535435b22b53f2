"""The rows and charts of the cable check's report. `resources/report/page.html` holds its layout and prose."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim_backend.analysis.report.charts import Line, LineChart, chart
from sim_backend.analysis.report.places import NotedCell, clamp_posts, length_variables, millimetres, place, span_ends
from sim_backend.analysis.report.sections import cycles_section, wire_section
from sim_backend.formats.storage.output import check_report_output, write_output
from sim_backend.model.cables import DIRECTIONS, Anchor, Cable, CableMaterial, CrossSection
from sim_backend.model.display_units import DEGREE_PER_METRE, MILLIMETRE, MILLISECOND
from sim_backend.model.findings import (
    QUANTITIES,
    CableFindings,
    Findings,
    Peak,
    Quantity,
    Verdict,
    WireFindings,
    figure,
)
from sim_backend.model.pose import FloatArray
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.model.spans import has_spans, spans
from sim_backend.templates import render

_ALONG = "Along the cable, mm"
_LEAST_SHOWN = 1e-4
"""A compression, a rubbed distance or a permanent set below this, in its chart's unit, is rounding."""

Row = tuple[object, ...]


class _Emphasis(NamedTuple):
    """A table cell in bold, with a CSS class."""

    text: str
    style: str


def write_report(file: Path, model: Model, findings: Findings, inputs: Sequence[tuple[str, str]] = ()) -> None:
    check_report_output(file)
    write_output(file, report_html(model, findings, inputs).encode("utf-8", "replace"), model.files)


def report_html(model: Model, findings: Findings, inputs: Sequence[tuple[str, str]] = ()) -> str:
    """Return the report. `inputs` are the names and texts of any other settings of the run."""
    if not findings.recorded:
        raise LinkworkError("No cable or wire has been through a step, so there is nothing to report.")
    name = Path(model.file).stem or ", ".join(model.robot)
    kinds = model.cable_makeups
    passed = findings.passed and findings.verdicts and not findings.unfinished
    return render(
        "report/page.html",
        name=name,
        findings=findings,
        outcome="fail" if findings.failed else "pass" if passed else "open",
        notes=findings.notes + ("The program did not run to its end.",) * findings.unfinished,
        verdicts=_verdicts(model, findings),
        convergence=findings.finer and _convergence(findings, findings.finer),
        quantities=[it.rated_title for it in QUANTITIES.values()],
        cables=[_cable(model, found, findings) for found in findings.cables],
        wires=[wire_section(model, found, findings) for found in findings.wires],
        cuts=list(_cuts(model, findings)),
        marks=list(_clamp_marks(findings)),
        inputs=_inputs(model, findings, inputs),
        materials=[_material(findings.materials[material], section) for material, section in dict.fromkeys(kinds)],
    )


def _when(found: CableFindings | WireFindings, time: float) -> str:
    """Times count from when the loads began to count, which is the start of the program if there is one."""
    return f"{max(time - found.since, 0):.2f} s"


def _where_and_when(model: Model | None, found: CableFindings | WireFindings, quantity: Quantity, peak: Peak) -> Row:
    if not peak.value:
        return "", ""
    named = model and isinstance(found, CableFindings) and place(model, found, quantity, peak.at)
    return named or millimetres(peak.at), _when(found, peak.time)


def _result(verdict: Verdict) -> _Emphasis:
    word = "Pass" if verdict.passed else "Fail"
    return _Emphasis(word, word.lower())


def _verdicts(model: Model | None, findings: Findings) -> list[Row]:
    """A finer run has other segments than the model's, so its verdicts are given without one."""
    owners: dict[str, CableFindings | WireFindings] = {it.cable: it for it in findings.cables}
    owners |= {it.wire: it for it in findings.wires}
    return [
        (_result(it), it.cable, it.material, it.quantity.rated_title, it.quantity.text(it.limit),
         it.worst_text, it.margin_text, *_where_and_when(model, owners[it.cable], it.quantity, it.peak))
        for it in findings.verdicts
    ]  # fmt: skip


def _changes_in_finer_run(findings: Findings, finer: Findings) -> Iterator[tuple[str, ...]]:
    """Yield a row for each peak: its value in both runs, and the change relative to itself and to its limit."""

    def change(before: float, after: float) -> str:
        if figure(before) == figure(after):
            return "0%"
        return f"{after / before - 1:+.1%}".replace("-", "−") if 0 < before < math.inf > after else "–"

    others = {it.cable: it for it in finer.cables}
    for found in findings.cables:
        if not (other := others.get(found.cable)):
            continue
        for it in (it for it in QUANTITIES.values() if it.limit_name):
            a, b = found.peak(it.name).value, other.peak(it.name).value
            limit = min(it.limit(findings.materials[trace.material]) for trace in found.traces)
            moved = abs(it.rated(b) - it.rated(a))
            share = f"{moved / it.rated(limit):.1%}" if math.isfinite(limit + moved) else ""
            yield found.cable, it.rated_title, it.text(a), it.text(b), change(it.rated(a), it.rated(b)), share
        for title, unit, (a, b) in (
            ("Clamp load", "N", [max((it.force for it in run.clamps), default=0.0) for run in (found, other)]),
            (
                "Rubbing",
                "mm",
                [MILLIMETRE.from_si(max((it.distance for it in run.rubbings), default=0.0)) for run in (found, other)],
            ),
        ):
            if a or b:
                yield found.cable, title, f"{figure(a)} {unit}", f"{figure(b)} {unit}", change(a, b), ""
    for first, second in zip(findings.wires, finer.wires, strict=False):
        tension, (a, b) = QUANTITIES["tension"], (it.traces[0].peak().value for it in (first, second))
        limit = tension.limit(findings.materials[first.traces[0].material])
        share = f"{abs(b - a) / limit:.1%}" if math.isfinite(limit) else ""
        yield first.wire, tension.title, tension.text(a), tension.text(b), change(a, b), share


def _convergence(findings: Findings, finer: Findings) -> dict[str, object]:
    differs = [it.failed for it in finer.verdicts] != [it.failed for it in findings.verdicts]
    return {
        "step": f"{figure(MILLISECOND.from_si(finer.timestep))} ms",
        "segments": [f"{path} in {count} segments" for path, count in finer.segments.items()],
        "changes": list(_changes_in_finer_run(findings, finer)),
        "other_verdicts": _verdicts(None, finer) if differs else [],
    }


def _spans(model: Model, cable: Cable, found: CableFindings, findings: Findings) -> list[Row]:
    return [
        (NotedCell(str(number), span_ends(cable, number)), millimetres(span.start),
         NotedCell(millimetres(span.length), ", ".join(length_variables(model, cable, number))),
         *(_Emphasis(text, "fail") if it in span.failed else text
           for it in QUANTITIES.values() for text in [it.text(span.worst[it.name])]))
        for number, span in enumerate(spans(cable, found, findings.materials), 1)
    ]  # fmt: skip


def _clamp_body(model: Model, anchor: Anchor) -> str:
    """Return the body that a clamp is on: for a bracket that is only bolted to another, that one."""
    ends = [(model.ends(joint), joint) for joint in model.joints if anchor.body in model.ends(joint)]
    if len(ends) == 1 and not ends[0][1].axes:
        return next(body for body in ends[0][0] if body != anchor.body)
    return anchor.body


def _cable(model: Model, found: CableFindings, findings: Findings) -> dict[str, object]:
    cable = model.cable[found.cable]
    middles = MILLIMETRE.from_si(QUANTITIES["tension"].places(cable))
    contacts = [
        (it.against, f"{millimetres(it.start)} to {millimetres(it.end)}", f"{figure(it.force)} N",
         millimetres(it.distance), millimetres(float(it.rubbed.max())),
         f"{middles[it.rubbed.argmax()]:.0f} mm" if it.rubbed.any() else "")
        for it in found.rubbings
    ]  # fmt: skip
    clamps = [
        (it.anchor.connector, _clamp_body(model, it.anchor), it.anchor.joint, millimetres(it.anchor.at),
         f"{figure(it.force)} N", _when(found, it.time),
         f"{figure(it.torque)} N·m")
        for it in found.clamps
    ]  # fmt: skip
    return {
        "path": cable.path,
        "since": f"{found.since:z.2f} s",
        "until": f"{found.until:.2f} s",
        "peaks": _peaks(model, found, findings),
        "spans": _spans(model, cable, found, findings) if has_spans(cable) else [],
        "charts": _cable_charts(cable, found, findings),
        "contacts": contacts,
        "clamps": clamps,
        "cycles": (cycles := findings.cycles_of(cable.path))
        and cycles_section(cable, cycles, findings, clamp_posts(found)),
    }


def _peaks(model: Model, found: CableFindings, findings: Findings) -> list[Row]:
    cable, tension = model.cable[found.cable], QUANTITIES["tension"]
    forces, times = findings.compression[cable.path]
    worst = forces.argmax()
    compression = Peak(forces[worst] * (forces[worst] > _LEAST_SHOWN), times[worst], tension.places(cable)[worst])
    peaks = [
        *((it.rated_title, it, found.peak(it.name)) for it in QUANTITIES.values()),
        ("Compression", tension, compression),
    ]
    rows: list[Row] = [
        (title, it.text(peak.value), *_where_and_when(model, found, it, peak)) for title, it, peak in peaks
    ]
    for title, values, unit in (("bend", found.set_bend, "curvature"), ("twist", found.set_twist, "twist")):
        if values.max() > 1e-6:
            where = millimetres(cable.places[values.argmax()])
            rows.append((f"Permanent {title}", QUANTITIES[unit].text(float(values.max())), where, "at the end"))
        else:
            rows.append((f"Permanent {title}", "none", "", ""))
    return rows


def _cable_charts(cable: Cable, found: CableFindings, findings: Findings) -> list[LineChart]:
    posts = clamp_posts(found)
    charts = [part for it in QUANTITIES.values() for part in _charts(it, cable, found, findings, posts)]
    middles = MILLIMETRE.from_si(QUANTITIES["tension"].places(cable))
    rubbed = MILLIMETRE.from_si(sum((it.rubbed for it in found.rubbings), np.zeros(cable.segments)))
    for title, places, values in (
        ("Compression, N: the worst at each place", middles, findings.compression[cable.path][0]),
        ("Distance rubbed, mm", middles, rubbed),
        ("Permanent curvature, 1/m", MILLIMETRE.from_si(cable.places), found.set_bend),
        ("Permanent twist, °/m", MILLIMETRE.from_si(cable.places), DEGREE_PER_METRE.from_si(found.set_twist)),
    ):
        if values.max() > _LEAST_SHOWN:
            charts.append(chart(title, _ALONG, [(places, values)], [], float(values.max()), posts))
    return charts


def _charts(
    it: Quantity, cable: Cable, found: CableFindings, findings: Findings, posts: list[tuple[float, str]]
) -> Iterator[LineChart]:
    def rated(x: FloatArray, values: FloatArray) -> Line:
        return x, np.array([it.rated(value) if math.isfinite(value) else math.inf for value in values.tolist()])

    places, peak = MILLIMETRE.from_si(it.places(cable)), found.peak(it.name)
    traces = [trace for trace in found.traces if trace.quantity == it.name]
    limit, worst = rated(places, it.limits(cable, findings.materials)), it.rated(peak.value)
    stated = limit[1][np.isfinite(limit[1])].tolist()
    if it.name == "curvature":  # Most of a cable may be nearly straight, and only the tight bends matter.
        top = max([4 * worst if math.isfinite(worst) else 1000.0, *(1.5 * value for value in stated)])
    else:  # A limit that is far off would flatten the curve.
        top = max([worst, *(value for value in stated if value < 5 * worst)])
    title = f"{it.rated_title}, {it.rated_unit}"
    along = [rated(places, found.worst[it.name][0])]
    yield chart(
        f"{title}: the worst at each place", _ALONG, along, [limit], top, posts, (MILLIMETRE.from_si(peak.at), worst)
    )
    lines = [rated(trace.peaks[:, 1] - found.since, trace.peaks[:, 0]) for trace in traces]
    span = np.array([min(x[0] for x, _ in lines), max(x[-1] for x, _ in lines)])
    limits = [(span, np.full(2, value)) for value in dict.fromkeys(stated)]
    yield chart(
        f"{title}: the worst at each moment", "Time, s", lines, limits, top, (), (peak.time - found.since, worst)
    )


def _section(section: CrossSection) -> str:
    return (
        f"⌀ {MILLIMETRE.from_si(section.width):g} mm"
        if section.round
        else f"{MILLIMETRE.from_si(section.width):g} × {MILLIMETRE.from_si(section.height):g} mm"
    )


def _cuts(model: Model, findings: Findings) -> Iterator[Row]:
    for found in findings.cables:
        cable, first = model.cable[found.cable], 0
        for (material, section), alike in itertools.groupby(cable.makeup):
            start, end = cable.places[first], cable.places[first := first + len(list(alike))]
            mass = findings.materials[material].line_density(section) * (end - start)
            yield (
                cable.path,
                material,
                _section(section),
                millimetres(start),
                millimetres(end - start),
                f"{figure(mass)} kg",
            )
    for wire in model.wires:
        stores = (it.stored for it in wire.elements if math.isfinite(it.stored))
        length = wire.rest_length + sum(stores)
        mass = findings.materials[wire.material].line_density(wire.section) * length
        yield (
            wire.path,
            wire.material,
            _section(wire.section),
            millimetres(0.0),
            millimetres(length),
            f"{figure(mass)} kg",
        )


def _clamp_marks(findings: Findings) -> Iterator[Row]:
    for found in findings.cables:
        places = [0.0, *(it.anchor.at for it in found.clamps)]
        for it, before in zip(found.clamps, places, strict=False):
            yield found.cable, it.anchor.connector, millimetres(it.anchor.at), millimetres(it.anchor.at - before)


def _material(material: CableMaterial, section: CrossSection) -> tuple[str, ...]:
    about_x, about_y, twist, stretch = material.stiffnesses(section)
    yields = (f"{value:g} N·m" if value else "none" for value in (material.yield_bend, material.yield_twist))
    return (
        material.path, _section(section), f"{material.line_density(section):.4g} kg/m",
        f"{min(about_x, about_y):.4g} N·m²", f"{twist:.4g} N·m²", f"{stretch:.6g} N",
        ", ".join(dict.fromkeys(f"{material.damping_in(way, section):.3g} s" for way in DIRECTIONS)),
        ", ".join(dict.fromkeys(yields)),
    )  # fmt: skip


def _inputs(model: Model, findings: Findings, inputs: Sequence[tuple[str, str]]) -> list[Row]:
    return [
        *([("Scene", Path(model.file).name)] if model.file else []),
        *((f"Robot {robot.name}", Path(robot.file).name) for robot in model.robots),
        *([("Program", findings.program)] if findings.program else []),
        *((f"Variable {name}", value) for name, value in findings.variables.items()),
        *inputs,
        ("Step", f"{figure(MILLISECOND.from_si(findings.timestep))} ms"),
        ("Gravity", f"{math.hypot(*model.gravity):.4g} m/s²"),
        *(
            (f"Cable {it.path}", f"{it.segments} segments, friction {it.surface.dynamic_friction:g}")
            for it in model.cables
        ),
        ("Made", f"{datetime.now().astimezone():%Y-%m-%d %H:%M %Z}, by Linkwork {metadata.version('linkwork')}"),
    ]
