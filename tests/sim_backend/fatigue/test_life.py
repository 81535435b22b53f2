"""A cable's life in cycles of its program, against Miner's rule worked by hand."""

import math

import numpy as np
import pytest
from cable_scenes import body, cable, fixed, material

from sim_backend.analysis.report.page import report_html
from sim_backend.commands.cables import CheckCables


def twisted(write, **rating):
    """Half a metre of rod, of which the program turns one end by ±45° three times."""
    times = np.linspace(0, 6, 241)
    write("turns.csv", "time,twist [deg]\n" + "\n".join(f"{t},{45 * math.sin(math.pi * t)}" for t in times))
    ends = body("wall", (0, 1, 0)) + body("frame", (0.5, 1, 0)) + body("chuck", (0.5, 1, 0), mass=0.1)
    drive = '<hinge name="twist" sock="frame/eye" plug="chuck/eye" spring="500" damper="0.5"/>'
    rod = cable(fixed("wall", "lock") + fixed("chuck", "lock"), segment_length=0.05)
    parts = (
        f'<gravity accel="0 0 0"/><program filename="turns.csv"/>{ends}{drive}{material(young="50MPa", **rating)}{rod}'
    )
    return write("scene.xml", f"<scene>{parts}</scene>")


@pytest.mark.parametrize("exponent", [2, 4])
def test_three_twists_of_half_the_rated_size_leave_the_life_of_miners_rule(write, sim, exponent):
    sim.load(twisted(write, max_twist="180[deg/m]", twist_cycles="3e6", fatigue_exponent=exponent))
    sim.execute(CheckCables())
    findings = sim.findings()
    (found,) = findings.cycles
    assert found.cycles[:, 1].tolist() == [3] * 11
    assert not found.cycles[:, 0].any()
    assert found.life == pytest.approx(3e6 * 2**exponent / 3, rel=0.04)
    assert f"has a life of {2**exponent} million cycles of the program" in report_html(sim.model, findings)


def test_the_counts_go_back_with_a_snapshot_and_an_unrated_cable_gets_no_life(write, sim):
    sim.load(twisted(write))
    moment = sim.snapshot()
    counts = []
    for _ in range(2):
        sim.restore(moment)
        sim.command(f"play {sim.model.program}")
        findings = sim.findings()
        counts.append(findings.cycles[0].cycles.tolist())
    assert counts[0] == counts[1] == [[0, 3]] * 11
    assert findings.life_of(sim.model.cables[0]) == ""
