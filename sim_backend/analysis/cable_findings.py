"""The findings of a cable check as plain data, for the JSON that `linkwork run --report` prints."""

from __future__ import annotations

from typing import Any

from sim_backend.model.fatigue import CableCycles
from sim_backend.model.findings import QUANTITIES, CableFindings, Findings, Peak, Verdict


def findings_as_dict(findings: Findings) -> dict[str, Any]:
    """Numbers are in SI. A bend is given as a curvature, so that a greater value is worse for every quantity."""
    return {
        "passed": findings.passed,
        "summary": findings.summary,
        "margin": min((it.margin for it in findings.verdicts), default=None),
        "verdicts": [_verdict(it) for it in findings.verdicts],
        "cables": {it.cable: _cable(it) | _cycles(findings.cycles_of(it.cable)) for it in findings.cables},
        "wires": {
            it.wire: {"peaks": {trace.quantity: _peak(trace.peak()) for trace in it.traces}} for it in findings.wires
        },
        "notes": list(findings.notes),
        "finer": findings.finer and findings_as_dict(findings.finer),
    }


def _verdict(verdict: Verdict) -> dict[str, Any]:
    peak = verdict.peak
    return {
        "cable": verdict.cable,
        "material": verdict.material,
        "quantity": verdict.quantity.name,
        "passed": bool(verdict.passed),
        "limit": verdict.limit,
        "worst": peak.value,
        "margin": verdict.margin,
        "time": peak.time,
        "at": peak.at,
    }


def _peak(peak: Peak) -> dict[str, float]:
    return {"worst": peak.value, "time": peak.time, "at": peak.at}


def _cycles(found: CableCycles | None) -> dict[str, Any]:
    """The lists have a value for each of the cable's points. A life that is unrated or unlimited is None."""
    if not found:
        return {}
    bends, twists = found.cycles.T.tolist()
    return {"bend_cycles": bends, "twist_cycles": twists, "life": found.life if found.damage.any() else None}


def _cable(cable: CableFindings) -> dict[str, Any]:
    return {
        "peaks": {name: _peak(cable.peak(name)) for name in QUANTITIES},
        "clamps": [{"connector": it.anchor.connector, "force": it.force, "torque": it.torque} for it in cable.clamps],
        "contacts": [{"against": it.against, "force": it.force, "distance": it.distance} for it in cable.rubbings],
    }
