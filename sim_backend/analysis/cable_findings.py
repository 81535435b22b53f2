"""The findings of a cable check as plain data, for the JSON that `linkwork run --report` prints."""

from __future__ import annotations

from typing import Any

from sim_backend.model.findings import QUANTITIES, CableFindings, Findings, Verdict


def findings_as_dict(findings: Findings) -> dict[str, Any]:
    """Numbers are in SI. A bend is given as a curvature, so that a greater value is worse for every quantity."""
    return {
        "passed": findings.passed,
        "summary": findings.summary,
        "margin": min((it.margin for it in findings.verdicts), default=None),
        "verdicts": [_verdict(it) for it in findings.verdicts],
        "cables": {it.cable: _cable(it) for it in findings.cables},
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


def _cable(cable: CableFindings) -> dict[str, Any]:
    peaks = {name: cable.peak(name) for name in QUANTITIES}
    return {
        "peaks": {name: {"worst": it.value, "time": it.time, "at": it.at} for name, it in peaks.items()},
        "clamps": [{"connector": it.anchor.connector, "force": it.force, "torque": it.torque} for it in cable.clamps],
        "contacts": [{"against": it.against, "force": it.force, "distance": it.distance} for it in cable.rubbings],
    }
