"""The bundled scenes with wires and a retractor, and the cable check on them."""

import math

import numpy as np
import pytest
from cable_scenes import G

from sim_backend.analysis.report.page import report_html
from sim_backend.commands.cables import CheckCables
from sim_backend.commands.winches import DriveWinch


def test_the_crane_starts_at_rest_and_hoists_on_four_falls(sim, trace):
    sim.load("tower_crane")
    height = sim.get("load.trn[1]")
    sim.advance(1)
    assert sim.get("load.trn[1]") == pytest.approx(height, abs=1e-4)
    sim.set("key.pageup", 1)
    force = trace(sim, "hoist/winch.force", 4 * 240)[-2 * 240 :].mean()  # The sudden start leaves the load bouncing.
    assert sim.get("load.trn[1]") - height == pytest.approx(4 * 1.2 / 4, rel=0.01)
    falls = 1 + 0.98 + 0.98**2 + 0.98**3  # One more sheave lies between the first fall and the winch.
    rope = 4 * 0.58 * (4.78 - sim.get("block.trn[1]"))
    assert force == pytest.approx((560 + rope) * G / falls / 0.98, rel=0.02)


def test_a_held_winch_ignores_its_controller_until_it_is_released(sim):
    sim.load("tower_crane")
    sim.execute(DriveWinch("hoist/winch", 0.5))
    sim.advance(1)
    sim.execute(DriveWinch("hoist/winch"))
    assert sim.get("hoist/winch.paid_out") == pytest.approx(0.5, abs=0.005)
    sim.set("key.pageup", 1)
    sim.advance(1)
    assert sim.get("hoist/winch.paid_out") == pytest.approx(-0.7, abs=0.01)


@pytest.mark.parametrize(("mass", "passes"), [(500, True), (1300, False)])
def test_the_lift_sets_the_load_down_a_quarter_turn_on_and_the_sling_decides_the_verdict(sim, mass, passes):
    sim.load("tower_crane", variables={"mass": str(mass)})
    sim.execute(CheckCables())
    findings = sim.findings()
    assert sim.get("load.trn") == pytest.approx((0, 0.35, -3.2), abs=0.15)
    assert [(it.cable, it.passed) for it in findings.verdicts] == [("hoist", True), ("sling", passes)]
    assert 1 < findings.verdicts[1].peak.value / (mass * G) < 1.1
    assert "<h2>sling</h2>" in report_html(sim.model, findings)


def test_the_record_of_a_wire_goes_on_through_a_cut(sim):
    sim.load("tower_crane")
    sim.advance(0.5)
    sim.command("cut sling 0.3")
    sim.advance(5)
    sling = sim.findings().wires[1]
    assert sling.until == pytest.approx(5.5)
    assert sling.traces[0].peaks[0, 0] == pytest.approx(500 * G, rel=0.01)
    assert sim.get("sling.peak_tension") < 10
    assert len(sling.traces[0].peaks) <= 1024


def test_the_buoy_floats_at_the_draught_of_its_weight_and_its_chain(sim):
    sim.load("moored_buoy")
    sim.advance(12)
    level, top = sim.get("mooring.end_tension")
    displaced = 520 + 4 * 5.6 + math.sqrt(top**2 - level**2) / G
    assert 5 - (sim.get("buoy.trn[2]") - 0.3) == pytest.approx(displaced / (1025 * math.pi * 0.8**2), rel=0.02)
    assert np.mean(sim.get("mooring.points").reshape(-1, 3)[:, 2] < 0.03) > 0.1


def test_the_tendon_closes_the_finger_until_its_winch_stalls_and_the_springs_open_it(sim):
    sim.load("tendon_finger")
    joints = ("base.pos", "knuckle_joint.pos", "tip_joint.pos")
    sim.set("key.pageup", 1)
    sim.advance(2.5)
    assert sim.get("tendon/winch.force") == pytest.approx(25, rel=0.01)
    assert min(map(sim.get, joints)) > math.radians(20)
    sim.set("key.pageup", 0)
    sim.set("key.pagedown", 1)
    sim.advance(3)
    assert max(map(sim.get, joints)) < 0.01


def test_the_retractor_works_within_its_stroke_and_the_pack_gets_a_life(sim):
    sim.load("retracting_dress_pack")
    travel = [sim.get("retractor.pos") for _ in sim.stepping(CheckCables())]
    findings = sim.findings()
    assert 0.005 < min(travel) < max(travel) - 0.025 < 0.07
    assert findings.summary == "Passes all 3 limits"
    assert "million cycles of the program" in findings.life_of(sim.model.cables[0])
