"""The rest state is found with no damping and with no time passing."""

import math

import numpy as np
import pytest
from wire_scenes import AT_REST, GRAVITY, element, frame, load, scene, wire

from sim_backend.model.source import LinkworkError

UNDAMPED = 'damping="0" bend_stiffness="0.01"'


@pytest.mark.parametrize("kind", ["wire", "cable"])
def test_a_load_that_is_let_go_from_level_hangs_straight_down(sim, write, trace, kind):
    line = wire(element("node", "frame/top"), element("node", "load/c")).replace("wire", kind)
    others = '<body name="stone" trn="9 0 0" vel="1 0 0"/>'
    sim.load(
        write(
            "s.xml",
            scene(frame(top="0 0 0") + load("load", 50, "2 0 0") + line + others, stiffness="100kN", material=UNDAMPED),
        )
    )
    assert sim.command("equilibrate") == "At rest."
    assert sim.time == 0
    assert sim.get("stone.trn").tolist() == [9, 0, 0]
    assert sim.get("stone.vel").tolist() == [1, 0, 0]
    assert sim.get("load.trn") == pytest.approx((0, 0, -2 * (1 + 50.01 * GRAVITY / 1e5)), abs=1e-4)
    assert np.abs(trace(sim, "load.vel", 240)).max() < 1e-4
    assert sim.get("stone.trn[2]") == pytest.approx(-GRAVITY / 2, rel=1e-3)


def test_the_rest_state_counts_gravity_compensation_and_a_passive_spring(sim, write, trace):
    line = wire(element("node", "frame/top"), element("node", "load/c"))
    weight = load("load", 50, "0 0 -2").replace("<body ", '<body gravity_compensation="0.4" ')
    axis = '<axis name="y" passive_spring="3e4" passive_rest="-0.01"/>'
    slider = f'<joint6 name="rail" sock="frame/low" plug="load/c">{axis}</joint6>'
    parts = frame(top="0 0 0", low="0 0 -2") + weight + slider + line
    sim.load(write("s.xml", scene(parts, stiffness="100kN", material=UNDAMPED)))
    assert sim.command("equilibrate") == "At rest."
    assert trace(sim, "rail.pos", 120) == pytest.approx(-(0.6 * 50 * GRAVITY + 3e4 * 0.01) / (1e5 / 2 + 3e4), rel=1e-3)


def test_a_cantilever_starts_at_the_sag_of_beam_theory(sim, write, trace):
    rod = """<cable name="rod" material="rope" radius="5mm" segment_length="0.02">
      <node connector="../wall/c" joint="lock"/><node trn="1 0 0"/></cable>"""
    wall = '<body name="wall" dynamical="false"><connector name="c" rot="90deg@y"/></body>'
    sim.load(
        write(
            "s.xml",
            scene(
                wall + rod,
                density=0.5,
                stiffness="10MN",
                material='damping="0" bend_stiffness="50"',
                attributes=AT_REST,
            ),
        )
    )
    tips = trace(sim, "rod.points", 120)[:, -1, 2]
    assert tips == pytest.approx(-0.5 * GRAVITY / (8 * 50), rel=0.003)


def test_a_boom_on_a_servo_gives_under_its_load_and_a_beam_on_two_slings_tilts(sim, write, trace):
    boom = load("boom", 10, "0 0 0", root="0 0 0", tip="2 0 0")
    hinge = '<hinge name="luff" sock="frame/root" plug="boom/root" spring="1e5" damper="1"/>'
    beam = load("beam", 200, "2 0 -3", left="-0.5 0 0", right="1 0 0")
    slings = [
        wire(element("node", "boom/tip"), element("node", f"beam/{side}"), name=side) for side in ("left", "right")
    ]
    sim.load(write("s.xml", scene(frame(root="0 0 0") + boom + hinge + beam + "".join(slings), attributes=AT_REST)))
    angle = sim.get("luff.pos")
    assert abs(angle) == pytest.approx(200.06 * GRAVITY * 2 * math.cos(angle) / 1e5, rel=0.002)
    assert sim.get("beam.trn[0]") == pytest.approx(2 * math.cos(angle), abs=1e-3)
    assert np.abs(trace(sim, "beam.vel", 240)).max() < 1e-3


def test_what_falls_for_ever_has_no_rest_state_and_nothing_changes(sim, write):
    text = scene(load("load", 5, "0 0 0") + wire(element("node", "load/c"), '<node trn="1 0 0"/>'), attributes=AT_REST)
    sim.load(write("s.xml", text))
    assert "no rest state" in sim.problems[0].message
    with pytest.raises(LinkworkError, match="falls or rises without end"):
        sim.command("equilibrate")
    assert sim.get("load.trn").tolist() == [0, 0, 0]
    sim.advance(1)
    assert sim.get("load.vel[2]") == pytest.approx(-GRAVITY, rel=1e-3)


def test_the_rest_state_counts_a_target_and_a_force_that_no_step_has_seen(sim, write, trace):
    line = wire(element("node", "frame/top"), element("node", "load/c"))
    slider = (
        '<joint6 name="rail" sock="frame/low" plug="load/c"><axis name="y" spring="3e4" targetpos="-0.01"/></joint6>'
    )
    parts = frame(top="0 0 0", low="0 0 -2") + load("load", 50, "0 0 -2") + slider + line
    sim.load(write("s.xml", scene(parts, stiffness="100kN", material=UNDAMPED)))
    sim.set("load.force", (0, 0, -200))
    assert sim.command("equilibrate") == "At rest."
    assert trace(sim, "rail.pos", 120) == pytest.approx(-(50 * GRAVITY + 200 + 3e4 * 0.01) / (1e5 / 2 + 3e4), rel=1e-3)
