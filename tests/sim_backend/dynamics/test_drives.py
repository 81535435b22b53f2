import math

import numpy as np
import pytest
from scipy.optimize import brentq

G = 9.80665
H = 1 / 240
INERTIA = 0.09 + 1e-4
"""Of `link` about its hinge."""


def link(drive, kind="hinge"):
    """One kilogram 0.3 m out along x. A hinge turns it about z, and a slider carries it along y."""
    turn = 'rot="-90deg@x"' if kind == "slider" else ""
    return f"""
    <body name="post" dynamical="false"><connector name="c" {turn}/></body>
    <body name="arm" mass="1" center="0.3 0 0" inertia="1e-4"><connector name="c" {turn}/></body>
    <{kind} name="j" sock="post/c" plug="arm/c" {drive}/>"""


def chain(count, drive, length=0.2):
    """Level links of one kilogram, each with its mass at its middle."""
    return """
    <body name="b0" dynamical="false"><connector name="out"/></body>""" + "".join(
        f"""<body name="b{i + 1}" center="{length / 2} 0 0" inertia="0.003">
              <connector name="in"/><connector name="out" trn="{length} 0 0"/></body>
            <hinge name="j{i}" sock="b{i}/out" plug="b{i + 1}/in" {drive}/>"""
        for i in range(count)
    )


@pytest.mark.parametrize(
    ("spring", "damper", "sag"),
    [(2, 1, 0.9067), (100, 5, 0.02941), (1000, 10, 2.942e-3), (500000, 100000, 5.884e-6), (500000, 0, 5.884e-6)],
)
def test_a_level_link_sags_by_load_over_spring(scene, spring, damper, sag):
    sim = scene(link(f'spring="{spring}" damper="{damper}"'))
    sim.advance(8)
    assert -sim.get("j.pos") == pytest.approx(sag, rel=2e-3)
    assert sim.get("j.effort") == pytest.approx(spring * sag, rel=2e-3)


@pytest.mark.parametrize("spring", [0.5, 30, 3e3, 1e5, 1e7])
def test_the_sag_is_right_at_every_gain(scene, spring):
    sim = scene(link(f'spring="{spring}" damper="{2 * math.sqrt(spring * INERTIA) + 0.5}"'))
    sim.advance(8)
    assert -sim.get("j.pos") == pytest.approx(
        brentq(lambda a: spring * a - 0.3 * G * math.cos(a), 0, 2, xtol=1e-14), rel=1e-3
    )


def test_a_slider_sags_by_weight_over_spring(scene):
    sim = scene(link('spring="700" damper="60"', "slider"))
    sim.advance(3)
    assert sim.get("j.pos") == pytest.approx(-G / 700, rel=1e-3)
    assert sim.get("j.effort") == pytest.approx(G, rel=1e-3)


@pytest.mark.parametrize(("spring", "damper"), [(500000, 100000), (500000, 500), (1e7, 0), (3000, 100), (300, 30)])
def test_every_joint_of_a_level_chain_sags_by_its_own_load(scene, spring, damper):
    sim = scene(chain(7, f'spring="{spring}" damper="{damper}"'))
    sim.advance(6)
    for i in range(7):
        pivot = sim.get(f"b{i + 1}/in.trn")
        centres = [(sim.get(f"b{k}/in.trn") + sim.get(f"b{k}/out.trn")) / 2 for k in range(i + 1, 8)]
        load = sum(G * (centre[0] - pivot[0]) for centre in centres)
        assert -sim.get(f"j{i}.pos") == pytest.approx(load / spring, rel=0.02)


@pytest.mark.parametrize(("spring", "zeta"), [(3, 0.2), (20, 0.1), (20, 0.7), (20, 3)])
def test_a_step_response_follows_the_second_order_formula(scene, trace, spring, zeta):
    omega = math.sqrt(spring / INERTIA)
    sim = scene(link(f'spring="{spring}" damper="{2 * zeta * omega * INERTIA}" targetpos="0.5"'), gravity=False)
    time = (np.arange(480) + 1) * H
    fast, slow = omega * (-zeta - np.emath.sqrt(zeta**2 - 1)), omega * (-zeta + np.emath.sqrt(zeta**2 - 1))
    expected = 0.5 * (1 + (fast * np.exp(slow * time) - slow * np.exp(fast * time)) / (slow - fast)).real
    assert np.abs(trace(sim, "j.pos", 480) - expected).max() < 0.02 * 0.5


def test_a_spring_without_a_damper_rings_on(scene, trace):
    sim = scene(link('spring="50" pos="0.3"'), gravity=False)
    sim.advance(10)
    assert trace(sim, "j.pos", 240).max() == pytest.approx(0.3, rel=0.01)


def test_a_damper_alone_runs_at_its_target_speed_less_load_over_damper(scene):
    sim = scene(link('damper="40" targetvel="0.5"', "slider"))
    sim.advance(1)
    assert sim.get("j.vel") == pytest.approx(0.5 - G / 40, rel=1e-4)


def test_a_very_stiff_chain_closes_on_its_target_with_time_constant_damper_over_spring(scene):
    sim = scene(chain(7, 'spring="5e6" damper="2e5"'), gravity=False)
    sim.set("j3.targetpos", 0.1)
    sim.step(12)
    assert sim.get("j3.pos") == pytest.approx(0.1 * (1 - (1 - 25 * H) ** 12), rel=0.02)
    assert max(abs(sim.get(f"j{i}.pos")) for i in (0, 1, 2, 4, 5, 6)) < 1e-3


@pytest.mark.parametrize("gains", ['spring="50" damper="0"', 'spring="500000" damper="100000"'])
def test_a_saturated_drive_accelerates_at_flim_over_inertia(scene, gains):
    sim = scene(link(f'{gains} flim="0.4" targetpos="3"'), gravity=False)
    sim.advance(0.5)
    assert sim.get("j.vel") == pytest.approx(0.4 / INERTIA * 0.5, rel=1e-3)
    assert sim.get("j.effort") == pytest.approx(0.4)


@pytest.mark.parametrize(("flim", "holds"), [(3.0, True), (2.8, False)])
def test_a_drive_holds_a_load_only_up_to_flim(scene, flim, holds):
    sim = scene(link(f'spring="500000" damper="100000" flim="{flim}"'))
    sim.advance(1)
    assert (abs(sim.get("j.pos")) < 1e-4) == holds


@pytest.mark.parametrize(
    "drive",
    [
        "",
        'spring="500000" damper="100000" targetpos="-2"',
        'damper="1e5" targetvel="-3"',
        'damper="0.5" targetvel="-3"',
    ],
)
def test_a_joint_comes_to_rest_on_its_stop_without_passing_it(scene, trace, drive):
    sim = scene(link(f'range="-0.6 0.4" {drive}'))
    positions = trace(sim, "j.pos", 480)
    assert positions.min() > -0.6 - 1e-3
    assert np.abs(positions[np.argmax(positions < -0.599) :] + 0.6).max() < 2e-3
    assert sim.get("j.pos") == pytest.approx(-0.6, abs=1e-4)


def test_a_spring_preloaded_against_a_stop_holds_until_the_load_passes_the_preload(scene):
    sim = scene(link('range="0 1" spring="10" damper="1" targetpos="-0.2"'), gravity=False)
    sim.set("arm.torque", [0, 0, 1.9])
    sim.advance(1)
    assert sim.get("j.pos") == pytest.approx(0, abs=1e-4)
    assert sim.get("j.effort") == pytest.approx(-2, rel=1e-3)
    sim.set("arm.torque", [0, 0, 3])
    sim.advance(3)
    assert sim.get("j.pos") == pytest.approx(0.1, rel=1e-3)


def test_a_range_of_no_width_locks_the_joint(scene):
    sim = scene(link('range="0 0"'))
    sim.advance(1)
    assert sim.get("j.pos") == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("drive", ['spring="30" damper="2"', 'spring="500000" damper="100000" flim="50"'])
def test_a_drive_keeps_within_vrange_and_still_arrives(scene, trace, drive):
    sim = scene(link(f'{drive} vrange="-0.3 0.7" targetpos="1.4"'), gravity=False)
    speeds = trace(sim, "j.vel", 240)
    assert speeds.max() < 0.7 * 1.001
    assert sim.get("j.pos") == pytest.approx(0.7, rel=0.01)
    sim.advance(4)
    assert sim.get("j.pos") == pytest.approx(1.4, rel=1e-3)
    sim.set("j.targetpos", 0)
    assert trace(sim, "j.vel", 240).min() == pytest.approx(-0.3, rel=1e-3)


def test_vrange_also_holds_back_a_falling_link(scene, trace):
    sim = scene(link('vrange="-0.5 0.5"'))
    assert trace(sim, "j.vel", 240).min() == pytest.approx(-0.5, rel=0.01)


@pytest.mark.parametrize(("cyclic", "end"), [("true", 5 - math.tau), ("false", 5)])
def test_a_cyclic_hinge_takes_the_shorter_way(scene, cyclic, end):
    sim = scene(link(f'spring="100" damper="10" targetpos="5" cyclic="{cyclic}"'), gravity=False)
    sim.advance(3)
    assert sim.get("j.pos") == pytest.approx(end, abs=1e-4)


def test_gains_can_be_given_and_taken_away_during_a_run(scene):
    sim = scene(link(""))
    sim.set("j.spring", 100)
    sim.set("j.damper", 5)
    sim.advance(3)
    assert sim.get("j.pos") == pytest.approx(-0.02941, rel=1e-3)
    sim.set("j.spring", 0)
    sim.set("j.damper", 0)
    sim.step()
    assert sim.get("j.effort") == 0
    assert sim.get("j.vel") == pytest.approx(-0.3 * G / INERTIA * H, rel=0.01)


def test_a_joint_may_spin_faster_than_pybullet_would_let_it(scene):
    sim = scene(link('damper="10" targetvel="400"').replace('center="0.3 0 0"', ""), gravity=False)
    sim.advance(1)
    assert sim.get("j.pos") == pytest.approx(400, rel=1e-3)
