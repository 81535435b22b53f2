"""A flat cable of the default segment length runs smoothly through a sling, a twist or a knot, and stays tied."""

import math

import numpy as np
import pytest
from cable_scenes import linking_number, writhe
from entwined import hitched, knotted, linked, post, turning, twisted

RIBBON = {
    "size": "0.012 0.004",
    "more": 'angular_damping="30"',
    "stiffness": 5e-4,
    "viscosity": 5e-8,
    "material": 'damping_twist="1e-4"',
}
BAR = post('capsule radius="0.01" height="0.6"')


@pytest.mark.parametrize(
    "tie",
    [lambda: twisted(joint="lock", **RIBBON), lambda: hitched(0.02, besides=BAR, **RIBBON)],
    ids=["twist", "hitch"],
)
def test_with_no_friction_its_tension_is_the_same_at_both_ends(sim, write, tie):
    ropes = tie()
    ropes.tighten(sim, write, seconds=2)
    hand, load = ropes.haul(sim, 0.05).T
    assert hand.mean() / load.mean() == pytest.approx(1, abs=0.03)
    assert (hand / load).std() < 0.05
    assert not sim.notices


def test_it_runs_through_a_sling_of_the_same_cable_by_the_capstan_law(sim, write):
    ropes = linked(0.015, joint="lock", friction=0.2, **RIBBON)
    ropes.tighten(sim, write)
    hand, load = ropes.haul(sim, 0.1).T
    assert hand / load == pytest.approx(math.exp(0.2 * turning(sim, "cord")), rel=0.06)
    assert not sim.notices


def test_an_overhand_knot_with_friction_tightens_and_comes_to_rest(sim, write):
    knotted(friction=0.3, size="0.012 0.004", stiffness=5e-4, viscosity=5e-6, material="").tighten(sim, write, 2)
    sim.advance(0.6)
    cord = sim.cables.strand("cord")
    assert abs(writhe(cord.points["x"])) > 3
    assert np.linalg.norm(cord.anchor_loads[:, :3], axis=1) == pytest.approx(40, rel=0.02)
    assert not sim.notices


@pytest.mark.parametrize("seed", range(3))
def test_two_straps_that_are_linked_do_not_pass_through_each_other_in_a_jerk(sim, write, seed):
    random = np.random.default_rng(seed)
    thickness, width, friction = random.uniform(0.002, 0.005), random.uniform(0.01, 0.025), random.uniform(0, 0.5)
    ropes = linked(
        1.2 * width, size=f"{width} {thickness}", friction=friction, stiffness=20 * thickness**2, material=""
    )
    sim.load(write("s.xml", ropes.text))
    ropes.pull(sim, random.uniform(30, 120))
    sim.advance(0.2)
    assert sim.get("cord.contact_force").sum() > 0
    assert abs(linking_number(sim.get("cord.points"), sim.get("other.points"))) > 0.8
    assert not sim.notices
