"""Winches, sheaves and eyes against the statics and dynamics of ropes."""

import math

import numpy as np
import pytest
from wire_scenes import AT_REST, DAMPED, GRAVITY, element, four_falls, frame, hoist, load, pair, scene, wire


@pytest.mark.parametrize(("efficiency", "pull"), [(1, 24.52e3), (0.98, 25.26e3)])
def test_four_falls_divide_the_load_and_the_speed(opened, efficiency, pull):
    sim = opened(four_falls(efficiency, attributes=AT_REST, material=DAMPED, stiffness="20MN"))
    sim.set("line/winch.targetvel", -1)
    sim.advance(8)
    before, after = sim.get("line/top.tension")
    assert sim.get("line/winch.force") == pytest.approx(pull, rel=0.005)  # Unequal falls make the block swing.
    assert sim.get("load.vel[2]") == pytest.approx(0.25, rel=0.01)
    assert after / before == pytest.approx(efficiency, rel=1e-3)
    assert sim.get("line/winch.paid_out") == pytest.approx(-8, abs=1e-4)


def test_sheaves_that_lose_ease_the_winch_while_it_lowers(opened):
    sim = opened(four_falls(0.9, attributes=AT_REST, material=DAMPED, stiffness="20MN"))
    sim.set("line/winch.targetvel", 0.2)
    sim.advance(3)
    assert sim.get("line/winch.force") == pytest.approx(1e4 * GRAVITY / sum(0.9**-n for n in range(4)), rel=0.01)


def test_a_sheave_adds_its_inertia_to_an_atwood_machine(opened):
    sim = opened(pair(1200, 1000, element("sheave", "frame/top", radius=0.5, inertia=6.25), 0.5, material=DAMPED))
    sim.advance(1)
    before = sim.get("b.vel[2]")
    sim.advance(2)
    assert (sim.get("b.vel[2]") - before) / 2 == pytest.approx(0.8815, rel=0.002)


def test_a_pendulum_that_is_hoisted_swings_ever_wider(opened):
    start = f"{20 * math.sin(math.radians(2))} 0 {-20 * math.cos(math.radians(2))}"
    line = wire(element("winch", "frame/top", targetvel=-0.5), element("node", "load/c"))
    sim = opened(scene(frame(top="0 0 0") + load("load", 1000, start) + line))
    sim.advance(30)
    x, _, z = sim.get("load.trn")
    assert math.degrees(math.atan2(x, -z)) == pytest.approx(-5.49, rel=0.01)


def test_a_winch_that_stops_dead_gives_the_shock_load_of_a_spring(opened, trace):
    sim = opened(hoist(2000, 10, stiffness="20MN", attributes=AT_REST))
    while sim.get("line.rest_length") < 20:
        sim.set("line/winch.targetvel", (1 - math.cos(math.pi * min(sim.time / 3, 1))) / 2)
        sim.step()
    sim.set("line/winch.targetvel", 0)
    assert trace(sim, "line.end_tension[0]", 240).max() == pytest.approx(64.3e3, rel=0.01)


@pytest.mark.parametrize(
    ("mass", "slack", "stiffness"), [(80, 1, 3e4), (80, 0.2, 2e6), (5000, 0.05, 2e7), (2, 0.5, 1e5)]
)
def test_a_fall_on_a_slack_wire_peaks_as_energy_says(opened, trace, mass, slack, stiffness):
    line = wire(element("node", "frame/top"), element("node", "load/c", length=5))
    content = frame(top="0 0 0") + load("load", mass, f"0 0 {slack - 5}") + line
    sim = opened(scene(content, density=mass / 1e4, stiffness=stiffness, material='damping="0"'))
    weight, rate = mass * GRAVITY, stiffness / 5
    peak = weight + math.sqrt(weight**2 + 2 * weight * rate * slack)
    assert trace(sim, "line.end_tension[0]", 200).max() == pytest.approx(peak, rel=0.03)


@pytest.mark.parametrize("mass", [150, 163, 168, 250])
def test_a_wire_slips_through_an_eye_at_the_capstan_ratio(opened, mass):
    sim, ratio = (
        opened(pair(mass, 100, element("eye", "frame/top", friction=0.16), 0, material=DAMPED)),
        math.exp(0.16 * math.pi),
    )
    sim.advance(0.5)
    before = sim.get("b.vel[2]")
    sim.advance(0.5)
    expected = GRAVITY * max(mass - 100 * ratio, 0) / (mass + 100 * ratio)
    assert (sim.get("b.vel[2]") - before) / 0.5 == pytest.approx(expected, abs=0.005)


def test_an_eye_that_turns_a_wire_by_a_right_angle_takes_its_share(opened):
    line = wire(
        element("winch", "frame/drum", targetvel=-0.2),
        element("eye", "frame/top", friction=0.3),
        element("node", "load/c"),
    )
    sim = opened(scene(frame(drum="-5 0 0", top="0 0 0") + load("load", 100, "0 0 -5") + line, material=DAMPED))
    sim.advance(2)
    assert sim.get("line/eye.tension") == pytest.approx(100 * GRAVITY * np.exp([0.3 * math.pi / 2, 0]), rel=0.003)


@pytest.mark.parametrize(
    ("winch", "pull"), [({"brake": 600}, 600), ({"flim": 700, "targetvel": -1}, 700), ({"brake": 0}, 0)]
)
def test_a_load_overhauls_a_brake_or_a_motor_that_is_too_weak(opened, winch, pull):
    sim = opened(hoist(100, 5, winch, stiffness="2MN", material=DAMPED))
    sim.advance(0.5)
    before = sim.get("load.vel[2]")
    sim.advance(0.5)
    assert (sim.get("load.vel[2]") - before) / 0.5 == pytest.approx(pull / 100 - GRAVITY, rel=0.005)
    assert sim.get("line/winch.force") == pytest.approx(pull, abs=0.1)


def test_a_brake_holds_without_creep(opened):
    sim = opened(hoist(100, 5, {"brake": 1000, "flim": 10}, attributes=AT_REST))
    sim.advance(20)
    assert sim.get("line/winch.paid_out") == pytest.approx(0, abs=1e-8)


@pytest.mark.parametrize("winch", [{"targetvel": 1}, {"brake": 0}])
def test_a_store_runs_out(opened, winch):
    sim = opened(hoist(100, 5, {"stored": 2, **winch}, stiffness="2MN", material='damping="0.02"'))
    sim.advance(8)
    assert [sim.get(f"line/winch.{name}") for name in ("stored", "paid_out")] == pytest.approx([0, 2], abs=1e-5)
    assert sim.get("load.trn[2]") == pytest.approx(-7 * (1 + 100 * GRAVITY / 2e6), abs=1e-3)


def test_a_winch_stops_when_the_load_reaches_it(opened):
    sim = opened(hoist(100, 1, {"targetvel": -0.3}, stiffness="2MN", material=DAMPED))
    sim.advance(6)
    assert sim.get("line.rest_length") == pytest.approx(0.01, abs=1e-4)
    assert sim.get("load.trn[2]") == pytest.approx(-0.01, abs=5e-3)


def test_a_load_is_set_down_left_slack_and_lifted_again(opened):
    box = '<box name="s" size="2 2 2"/><connector name="c"/><attach connector="c" shape="s"/>'
    sim = opened(four_falls(0.98, "<ground/>", box, density=1, stiffness="20MN", attributes=AT_REST, material=DAMPED))
    length = sim.get("line.rest_length")
    sim.set("line/winch.targetvel", 1)
    sim.advance(8)
    sim.set("line/winch.targetvel", 0)
    sim.advance(2)
    assert sim.get("load.trn[2]") == pytest.approx(1, abs=1e-3)
    assert sim.get("line.end_tension[0]") < 1.5 * 23 * GRAVITY
    sim.set("line/winch.targetvel", -1)
    sim.advance(16)
    assert sim.get("load.trn[2]") == pytest.approx(4 - 0.02 * 24.5 / 20, abs=0.02)
    assert sim.get("line.rest_length") == pytest.approx(length - 8, abs=1e-3)
    assert sim.get("line.segments") < 12
    assert not sim.notices


def test_a_damped_sling_is_drawn_taut_with_no_false_spikes(opened, trace):
    box = '<box name="s" size="1 1 1"/><connector name="c"/><attach connector="c" shape="s"/>'
    rope = wire(element("winch", "frame/top", targetvel=-0.075), element("node", "hook/c"))
    sling = wire(element("node", "hook/c"), element("node", "load/eye", length=0.8), name="sling")
    bodies = frame(top="0 0 4") + load("hook", 20, "0 0 1.7") + load("load", 500, "0 0 0.5", box, eye="0 0 0.5")
    sim = opened(scene("<ground/>" + bodies + rope + sling, density=0.3, stiffness="400kN", material=DAMPED))
    peak = 500 * GRAVITY + 0.075 * math.sqrt(500 * 4e5 / 3)
    assert trace(sim, "sling.peak_tension", 720).max() == pytest.approx(peak, rel=0.03)


@pytest.mark.parametrize("stiffness", [2e6, 2e8])
def test_a_free_tail_under_the_load_leaves_a_shock_load_as_it_is(opened, trace, stiffness):
    line = wire(element("node", "frame/top"), element("node", "load/c"), '<node trn="0 0 -3"/>')
    content = frame(top="0 0 0") + load("load", 100, "0 0 -2") + line
    sim = opened(scene(content, density=0.1, stiffness=stiffness, attributes=AT_REST))
    sim.advance(0.2)
    sim.set("load.vel", (0, 0, -2))
    peak = 100 * GRAVITY + 2 * math.sqrt(100 * stiffness / 2)
    assert trace(sim, "line.end_tension[0]", 36).max() == pytest.approx(peak, rel=0.02)
