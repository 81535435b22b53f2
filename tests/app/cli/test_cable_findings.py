"""The findings of a cable check, as a program reads them."""

import json
import subprocess
import sys

import pytest

import linkwork


def test_the_report_prints_the_findings_that_python_returns(tmp_path):
    command = [sys.executable, "-m", "app", "run", "dress_pack", "--report", tmp_path / "check.html"]
    printed = json.loads(subprocess.run(command, capture_output=True, check=False).stdout)["cable_check"]
    with linkwork.Simulation() as sim:
        sim.load("dress_pack")
        findings = sim.check_cables()
    assert (printed["passed"], findings.passed) == (False, False)
    assert [it["worst"] for it in printed["verdicts"]] == pytest.approx([it.peak.value for it in findings.verdicts])
    tension = next(it for it in printed["verdicts"] if it["quantity"] == "tension")
    assert (tension["limit"], tension["margin"]) == (50, pytest.approx(1 - tension["worst"] / 50))
