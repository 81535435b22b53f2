"""A rope of the default segment length runs smoothly through a tight knot that is tied round something."""

import math

import numpy as np
import pytest
import trimesh
from cable_scenes import writhe
from entwined import RADIUS, TENSION, hitched, knotted, post, turning

from sim_backend.dynamics.cabling import division

BAR, BEAM = post('capsule radius="0.004" height="0.6"'), post('box size="0.0105 0.012 0.6"')
STAY = (
    '<body name="ends" dynamical="false"><connector name="a" trn="0 0 -0.2"/><connector name="b" trn="0 0 0.2"/></body>'
    '<cable_material name="steel" mass_per_length="0.1" stretch_stiffness="1MN" bend_stiffness="200"/>'
    '<cable name="stay" material="steel" radius="0.005" pmat="p">'
    '<node connector="ends/a" joint="lock"/><node connector="ends/b" joint="lock"/></cable>'
)


def drum(tmp_path, radius, facets):
    trimesh.creation.cylinder(radius, 0.6, sections=facets).export(tmp_path / "drum.stl")
    return post('mesh filename="drum.stl" convex="false"')


def runs_freely(sim, write, knot):
    """With no friction, the tension is the same at both ends, but for a little damping."""
    knot.tighten(sim, write, seconds=2)
    hand, load = knot.haul(sim, 0.15).T
    assert hand.mean() / load.mean() == pytest.approx(1, abs=0.02)
    assert (hand / load).std() < 0.025
    assert abs(writhe(sim.cables.strand("cord").points["x"])) > 2  # It is still tied.
    assert not sim.notices


@pytest.mark.parametrize("stiffness", [1e-5, 1e-3])
def test_a_smooth_rope_runs_freely_through_a_knot_round_a_bar(sim, write, stiffness):
    runs_freely(sim, write, knotted(besides=BAR, stiffness=stiffness, viscosity=2e-8))


@pytest.mark.parametrize("besides", [BEAM, STAY], ids=["beam", "cable"])
def test_it_does_round_a_beam_or_a_cable_too(sim, write, besides):
    runs_freely(sim, write, knotted(besides=besides, stiffness=1e-4, viscosity=2e-8))


@pytest.mark.parametrize("seed", range(2))
def test_it_does_through_a_clove_hitch_on_a_drum_of_any_facets(sim, write, tmp_path, seed):
    random = np.random.default_rng(seed)
    radius, facets, stiffness = random.uniform(0.007, 0.015), random.integers(10, 17), 10 ** random.uniform(-4, -3)
    besides = drum(tmp_path, radius, facets)
    runs_freely(sim, write, hitched(radius + 2 * RADIUS, besides=besides, stiffness=stiffness, viscosity=2e-8))


def test_a_clove_hitch_that_slips_holds_back_steadily_and_a_little_more_than_a_capstan(sim, write):
    hitch = hitched(0.02, besides=post('cylinder radius="0.01" height="0.6"'), friction=0.1)
    hitch.tighten(sim, write, seconds=2)
    hand, load = hitch.haul(sim, 0.15, seconds=1).T
    # Where it rides on its own turns, it also rubs on those, and presses them on the post: up to two frictions more.
    points = sim.cables.strand("cord").points
    riding = (np.hypot(*points["x"][:, :2].T) > 0.01 + 2 * RADIUS) & (points["contact_force"] > 0)
    most = math.exp(2 * 0.1 * np.hypot(*points["strain"][riding, :2].T).sum())
    assert 1 < hand.mean() / load.mean() / math.exp(0.1 * turning(sim, "cord")) < most
    assert (hand / load).std() < 0.035 * hand.mean() / load.mean()
    assert not sim.notices


def test_a_knot_that_slips_with_friction_is_divided_more_finely_and_holds_back_steadily(sim, write):
    knot = knotted(besides=post('capsule radius="0.01" height="0.6"'), stiffness=2e-5, viscosity=2e-8, friction=0.05)
    knot.tighten(sim, write, seconds=2)
    hand, load = knot.haul(sim, 0.15, seconds=0.4).T
    assert sim.cables.strand("cord").parts.counts.max() > 4
    assert (hand / load).std() < 0.015 * hand.mean() / load.mean()
    assert not sim.notices


def test_a_knot_is_divided_more_finely_on_an_edge_and_bends_to_its_own_radius_there(sim, write):
    hitched(0.0175, besides=BEAM, stiffness=1e-5).tighten(sim, write, seconds=2)
    assert sim.cables.strand("cord").parts.counts.max() > 4
    assert sim.get("cord.min_bend_radius") == pytest.approx(RADIUS, rel=0.15)


def test_a_body_that_hangs_in_a_hitch_bears_the_pull_of_both_ends(sim, write):
    hitch = hitched(0.02, besides=post('cylinder radius="0.01" height="0.6"', 'mass="5000" inertia="1000"'), friction=1)
    hitch.pulls["cord"] = np.array([0.8, 0.6, 0])
    hitch.tighten(sim, write, seconds=3)
    sim.advance(1)
    before, pulls = sim.get("post.vel"), []
    for _ in range(48):
        sim.step()
        pulls.append(-sim.cables.strand("cord").anchor_loads[:, :3].sum(axis=0))
    assert np.linalg.norm(np.mean(pulls, axis=0)) > TENSION / 2
    assert 5000 * (sim.get("post.vel") - before) / 0.2 == pytest.approx(np.mean(pulls, axis=0), abs=0.01 * TENSION)


def test_a_knot_that_cannot_be_divided_for_an_edge_gets_a_notice(sim, write, monkeypatch):
    monkeypatch.setattr(division, "MOST_SEGMENTS", 10)
    hitch = hitched(0.0175, besides=BEAM, stiffness=1e-5, more='segment_length="0.007"')
    hitch.tighten(sim, write, seconds=2)
    hitch.haul(sim, 0.15, seconds=0.5)
    assert [it.kind for it in sim.notices] == ["coarse"]
