"""Power and energy, against theory."""

import math

import cable_scenes as c
import numpy as np
import pytest
import wire_scenes as w
from study_scenes import G

import linkwork

ARM = """<namespace name="arm">
  <body name="post" dynamical="false" trn="0 2 0"><connector name="pivot"/></body>
  <body name="beam" mass="2" inertia="0.01 0.02 0.03" center="0.3 0 0"><connector name="pivot"/></body>
  <hinge name="drive" sock="post/pivot" plug="beam/pivot" damper="2" targetvel="6"/>
</namespace>"""


def test_the_work_of_a_drive_is_the_gain_in_energy(write):
    with linkwork.Simulation(0.0005) as sim:
        sim.load(write("arm.xml", ARM))
        assert sim.get("potential_energy") == pytest.approx(2 * G * 2)
        work = 0.0
        for _ in range(1000):
            sim.step()
            work += sim.get("drive.power") * sim.timestep
        kinetic = (0.03 + 2 * 0.3**2) * sim.get("drive.vel") ** 2 / 2
        assert [sim.get(f"{owner}kinetic_energy") for owner in ("", "arm.", "beam.")] == pytest.approx(
            [kinetic] * 3, rel=1e-4
        )
        assert kinetic + sim.get("arm.potential_energy") - 2 * G * 2 == pytest.approx(work, rel=0.005)


def test_a_turned_body_spins_about_its_own_axis(write):
    body = '<body name="top" mass="1" inertia="0.02 0.03 0.04" rot="90deg@z"/>'
    with linkwork.Simulation() as sim:
        sim.load(write("top.xml", f"<scene>{body}</scene>"))
        sim.set("top.angvel", (0, 10, 0))
        assert sim.get("top.kinetic_energy") == pytest.approx(0.02 * 10**2 / 2)


def energies(sim, steps):
    """Return the kinetic, potential and elastic energy at the start and after each step."""
    rows = []
    for _ in range(steps):
        rows.append([sim.get(f"{kind}_energy") for kind in ("kinetic", "potential", "elastic")])
        sim.step()
    return np.array(rows)


def assert_conserved(rows, share):
    """The sum must vary by less than a share of the energy that is exchanged."""
    assert np.ptp(rows.sum(axis=1)) < share * np.ptp(rows, axis=0).max()


@pytest.mark.parametrize(
    "joint",
    [
        '<spring length="0.4" spring="90"',
        '<spring spring="30"',
        '<hinge spring="3" targetpos="20deg"',
        '<hinge spring="30" flim="5" targetpos="20deg"',
        '<balljoint spring="3"',
    ],
)
def test_a_weight_on_a_spring_keeps_its_energy(scene, joint):
    weight = '<body name="b" mass="2" inertia="0.05" trn="0.5 2 0.1"><connector name="c" trn="-0.1 0 0.05"/></body>'
    rows = energies(scene(f'{c.body("a", (0, 2, 0), rot="0deg@x")}{weight}{joint} sock="a/eye" plug="b/c"/>'), 240)
    assert np.ptp(rows[:, 2]) > 0.2 * np.ptp(rows[:, 1])
    assert_conserved(rows, 0.01)


def test_a_falling_cable_turns_its_height_into_speed(scene):
    sim = scene(c.ROPE + c.cable(c.through([(0, 3, 0), (1, 3, 0)]), segment_length=0.1))
    mass = 1100 * math.pi * 0.005**2
    assert sim.get("potential_energy") == pytest.approx(mass * G * 3)
    sim.advance(0.5)
    gained = mass * (G * 0.5) ** 2 / 2
    assert sim.get("kinetic_energy") == pytest.approx(gained, rel=0.02)
    assert mass * G * 3 - sim.get("potential_energy") == pytest.approx(gained, rel=0.02)


def test_a_cantilever_holds_the_strain_energy_of_beam_theory(scene):
    sim = scene(c.cantilever(c.material(young="10GPa"), segment_length=0.05))
    sim.command("equilibrate")
    load, rigidity = 1100 * math.pi * 0.005**2 * G, 1e10 * math.pi * 0.005**4 / 4
    assert sim.get("elastic_energy") == pytest.approx(load**2 / (40 * rigidity), rel=0.01)


def test_a_rope_under_a_weight_holds_the_energy_of_its_stretch(scene):
    ends = c.body("hook", (0, 2, 0)) + c.body("load", (0, 1, 0), 50)
    sim = scene(ends + c.ROPE + c.cable(c.fixed("hook") + c.fixed("load"), segment_length=0.1))
    sim.command("equilibrate")
    assert sim.get("elastic_energy") == pytest.approx((50 * G) ** 2 / (2e9 * math.pi * 0.005**2), rel=0.01)


def test_a_load_that_bounces_on_a_heavy_wire_keeps_its_energy(sim, write):
    sim.load(write("hoist.xml", w.hoist(100, 10, density=1, stiffness="50kN", material='damping="0"')))
    rows = energies(sim, 240)
    assert rows[:, 2].max() > 300
    assert_conserved(rows, 0.02)


def test_a_heavy_wire_and_its_sheave_take_their_share_of_an_atwood_machines_energy(sim, write):
    sheave = w.element("sheave", "frame/top", radius=0.5, inertia=10)
    sim.load(write("atwood.xml", w.pair(60, 40, sheave, 0.5, density=2, material=w.DAMPED)))
    sim.advance(0.5)
    assert_conserved(energies(sim, 240), 0.01)
    moving = 60 + 40 + sim.get("line.mass") + 10 / 0.5**2
    assert sim.get("kinetic_energy") == pytest.approx(moving * sim.get("a.vel[2]") ** 2 / 2, rel=0.01)


def test_a_robot_counts_only_its_own_cables_and_springs(scene):
    sim = scene('<robot name="arm" source="lbr3"/>' + c.ROPE + c.cable(c.through([(2, 3, 0), (3, 3, 0)])))
    assert sim.get("potential_energy") - sim.get("arm.potential_energy") == pytest.approx(sim.get("rod.mass") * G * 3)
