"""Peaks of tension that are too brief for the step, against theory."""

import math

import pytest
from cable_scenes import G, body, cable, fixed

from sim_backend.analysis import convergence
from sim_backend.analysis.report import report_html
from sim_backend.commands.cables import CheckCables
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.job_runner import JobRunner

MASS = 5


def rope(stiffness, limit, drop=0.0, damping=""):
    """A metre of light rope, with a load that is `drop` above where the rope is taut."""
    return (
        body("hook", (0, 2, 0))
        + body("load", (0, 1 + drop, 0), MASS)
        + '<cable_material name="stuff" mass_per_length="0.002" bend_stiffness="1e-4" '
        + f'stretch_stiffness="{stiffness}" max_tension="{limit}" {damping}/>'
        + cable(fixed("hook") + fixed("load", length=1 if drop else None), segment_length=0.1, radius=0.002)
    )


def theory(stiffness, drop):
    return MASS * G + math.sqrt((MASS * G) ** 2 + 2 * MASS * G * drop * stiffness)


def refined(sim):
    def replay(other):
        return Steps(other.steps_in(sim.time))

    sim.subsystem(JobRunner).finish(convergence.Convergence(sim._simulator, sim.contents, replay, finer=False))
    return sim.findings()


@pytest.mark.parametrize("drop", [0.0, 0.05, 0.2])
@pytest.mark.parametrize("stiffness", [2e3, 5e4, 1e6, 1e7])
def test_a_plain_run_never_passes_a_limit_that_a_fall_breaks(scene, stiffness, drop):
    sim = scene(rope(stiffness, 0.97 * theory(stiffness, drop), drop, 'damping="0"'))
    sim.advance(0.35)
    findings = sim.findings()
    assert not findings.passed
    assert findings.verdicts[0].ceiling < 4 * theory(stiffness, drop)


@pytest.mark.parametrize(
    ("stiffness", "damping"), [(2e3, 'damping="0"'), (5e4, 'damping="0"'), (1e6, 'damping="0"'), (1e6, ""), (1e7, "")]
)
def test_the_check_finds_the_true_peak_of_a_fall_from_soft_rope_to_steel(scene, stiffness, damping):
    peak = theory(stiffness, 0.2)
    sim = scene(rope(stiffness, 1.1 * peak, 0.2, damping))
    sim.advance(0.21 + 2 * math.sqrt(MASS / stiffness))
    findings = refined(sim)
    (verdict,) = findings.verdicts
    # The formula's rope has no mass. This one is flung sideways as it straightens, which takes up to 3% off.
    assert [verdict.peak.value, findings.cables[0].clamps[0].force] == pytest.approx([peak, peak], rel=0.05)
    assert math.sqrt(2 * 0.2 / G) < verdict.peak.time < sim.time
    assert findings.summary == "Passes 1 limit"
    sim.set("stuff.max_tension", 0.94 * peak)
    assert sim.findings().summary == "Fails 1 of 1 limit"


def test_a_jerk_that_cannot_be_resolved_within_the_bound_gets_no_pass(scene, monkeypatch):
    monkeypatch.setattr(convergence, "MOST_STEPS", 300)
    sim = scene(rope(1e6, 0.95 * theory(1e6, 0.2), 0.2))
    sim.advance(0.25)
    findings = refined(sim)
    assert (findings.passed, findings.failed) == (False, False)
    assert findings.summary == "No verdict: a jerk was too brief for the step"
    assert str(findings.verdicts[0]).startswith("OPEN  rod: tension ≥ ")
    assert "still unsure" in report_html(sim.model, findings)


def test_a_jerk_in_a_program_is_resolved_at_its_own_moment_and_kept_as_the_run_goes_on(scene, write):
    write("moves.csv", "time,load.force[1]\n0,0\n0.1,0\n0.1001,-100\n0.15,-100\n")
    sim = scene(rope(2e5, 220) + '<program filename="moves.csv"/>')
    for _ in sim.stepping(CheckCables()):
        pass
    findings = sim.findings()
    peak = findings.verdicts[0].peak
    assert findings.summary == "Fails 1 of 1 limit"
    assert peak.value == pytest.approx(MASS * G + 2 * 100, rel=0.04)
    assert peak.time - findings.cables[0].since == pytest.approx(0.1 + math.pi * math.sqrt(MASS / 2e5), abs=0.002)
    sim.advance(5)
    assert sim.findings().verdicts[0].peak == peak


@pytest.mark.parametrize("wrist", ["172mm", "200mm"])
def test_a_run_without_a_jerk_is_not_repeated(sim, wrist):
    sim.load("dress_pack", variables={"wrist": wrist})
    assert not any("Repeating" in sim.subsystem(CableLoads).record.activity for _ in sim.stepping(CheckCables()))
