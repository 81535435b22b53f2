"""At their default segment length, cables that are twisted or knotted run smoothly and take their true shape."""

import math

import numpy as np
import pytest
from cable_scenes import ROPE, G, body, cable, fixed, linking_number, through
from entwined import RADIUS, TENSION, knotted, turning, twisted
from scipy.spatial.distance import cdist

from linkwork import Simulation
from sim_backend.dynamics.cabling import division
from sim_backend.model.polylines import along


def taken_up(sim):
    """Return how much rope a knot takes, in diameters."""
    ends = sim.get("cord.nodes").reshape(-1, 3)[[0, -1]]
    return (sim.get("cord.length") - math.dist(*ends)) / (2 * RADIUS)


def two_falls(radius=0.005, gap=0.02, height=0.5, mass=6, friction=0.3, stuff=ROPE):
    """A load that hardly turns hangs on two cables from `top`."""
    ends = f'<connector name="a" trn="{gap} 0 0"/><connector name="b" trn="{-gap} 0 0"/>'
    falls = (
        cable(f'<node connector="top/{it}"/><node connector="load/{it}"/>', it, friction, **_default(radius))
        for it in "ab"
    )
    return (
        f'<body name="top" dynamical="false">{ends}</body>{stuff}{"".join(falls)}'
        f'<body name="load" mass="{mass}" inertia="1000" linear_damping="4" trn="0 {-height} 0">{ends}</body>'
    )


def _default(radius):
    return {"radius": radius, "segment_length": 4 * radius}


def wind(sim, turns):
    sim.command("equilibrate")
    sim.set("top.angvel", (0, 2 * math.pi * turns, 0))
    sim.advance(1)
    sim.set("top.angvel", (0, 0, 0))


@pytest.mark.parametrize(("turns", "splay"), [(1.5, 30), (1, 30), (0.8, 25), (2, 15)])
def test_a_rope_loses_no_tension_along_a_smooth_one_that_it_is_twisted_with(sim, write, turns, splay):
    pair = twisted(turns, splay)
    pair.tighten(sim, write)
    hand, load = pair.haul(sim).T
    assert hand.mean() / load.mean() == pytest.approx(1, abs=0.01)
    assert hand / load == pytest.approx(1, abs=0.03)
    assert turning(sim, "cord") > 2 * math.pi * turns * math.sin(math.radians(splay)) / 2  # It is still twisted.
    assert not sim.notices


@pytest.mark.parametrize("friction", [0.05, 0.1])
def test_a_twisted_rope_that_cannot_roll_keeps_to_the_capstan_equation(sim, write, friction):
    pair = twisted(friction=friction, joint="lock", material='twist_stiffness="100"')
    pair.tighten(sim, write)
    hand, load = pair.haul(sim).mean(axis=0)
    assert hand / load == pytest.approx(math.exp(friction * turning_round(sim, "cord", "other")), rel=0.03)


def turning_round(sim, name, other):
    """Return the angle by which a cable turns towards another. Friction also bends it sideways, with no pressure."""
    points, others = (sim.cables.strand(it).points["x"] for it in (name, other))
    tangents = np.diff(points, axis=0)
    tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
    line = along(others, np.arange(len(others)), np.arange(0, len(others) - 1, 0.05))
    towards = line[cdist(points[1:-1], line).argmin(axis=1)] - points[1:-1]
    return ((np.diff(tangents, axis=0) * towards).sum(axis=1) / np.linalg.norm(towards, axis=1)).sum()


def test_a_tight_overhand_knot_takes_the_ideal_length_of_limp_rope_and_comes_to_rest(sim, write):
    knotted(friction=0.05, stiffness=1e-5).tighten(sim, write, seconds=2)
    sim.advance(0.6)
    assert taken_up(sim) == pytest.approx(10.1, rel=0.02)  # The ropelength of a tight open trefoil.
    assert RADIUS < sim.get("cord.min_bend_radius") < 2 * RADIUS
    assert np.abs(sim.cables.strand("cord").points["vel"][:, :3]).max() < 0.05
    assert not sim.notices


@pytest.mark.parametrize(("friction", "stiffness"), [(0, 1e-5), (0.5, 1e-2)])
def test_a_knot_between_two_swivels_does_not_spin_itself_up(sim, write, friction, stiffness):
    knotted(friction=friction, stiffness=stiffness).tighten(sim, write, seconds=2)
    sim.advance(0.6)
    assert np.abs(sim.cables.strand("cord").points["vel"][:-1, 3]).max() < 2


def test_a_stiffer_rope_makes_a_looser_knot_and_much_the_same_one_with_short_segments(write):
    taken = []
    for length in (4 * RADIUS, RADIUS / 2):
        sim = Simulation()
        knotted(friction=0.05, more=f'segment_length="{length}"').tighten(sim, write, seconds=2)
        sim.advance(0.6)
        taken.append(taken_up(sim))
        assert np.abs(sim.cables.strand("cord").points["vel"][:, :3]).max() < 0.05
    assert taken[0] == pytest.approx(taken[1], rel=0.015)
    assert min(taken) > 10.1


@pytest.mark.parametrize("seed", range(2))
def test_a_load_that_snatches_a_knot_tight_gives_the_same_shock_as_with_short_segments(scene, trace, seed):
    random, angles = np.random.default_rng(seed), np.linspace(-2.75, 2.75, 60)
    radius, friction, out = 10 ** random.uniform(-3, -2), random.uniform(0.1, 0.4), 2 - np.cos(3 * angles)
    knot = 5 * radius * np.column_stack([out * np.cos(2 * angles), out * np.sin(2 * angles), np.sin(3 * angles)])
    leg, mass, peaks = radius * np.array([7, 40, -5]), 3e5 * radius**2, []
    ends = body("top", knot[0] + leg) + body("load", knot[-1] + leg * (1, -1, -1), mass)
    for length in (4 * radius, radius):
        nodes = fixed("top") + through(knot) + fixed("load")
        sim = scene(ends + ROPE + cable(nodes, friction=friction, radius=radius, segment_length=length, routing="path"))
        peaks.append(trace(sim, "rod.tension", 120).max())
    assert peaks[0] == pytest.approx(peaks[1], rel=0.1)
    assert peaks[0] > 5 * mass * G


@pytest.mark.parametrize("seed", range(3))
def test_two_falls_that_are_wound_up_under_load_are_not_jolted_and_keep_their_turns(scene, trace, seed):
    random = np.random.default_rng(seed)
    radius = random.uniform(0.003, 0.008)
    mass = random.uniform(1e5, 4e5) * radius**2
    sim = scene(two_falls(radius, 3 * radius, 100 * radius, mass, random.uniform(0, 0.5)))
    sim.command("equilibrate")
    sim.set("top.angvel", (0, 2 * math.pi, 0))
    sim.advance(0.9)
    assert not sim.cables.strand("a").parts.divided
    lifts = np.diff(trace(sim, "load.vel[1]", 480)) * 240
    assert np.abs(lifts).max() < 0.08 * G
    one, two = (sim.cables.strand(name) for name in "ab")
    assert one.parts.divided
    assert abs(linking_number(one.points["x"], two.points["x"])) == pytest.approx(2.9, abs=0.15)
    assert not sim.notices


def test_a_divided_cable_has_the_same_signals_mass_and_length(scene):
    sim = scene(two_falls())
    names = ("points", "tension", "curvature", "twist", "bend_torque", "twist_torque", "contact_force", "nodes")
    shapes, mass = [sim.get(f"a.{it}").shape for it in names], sim.get("a.mass")
    wind(sim, 3)
    sim.advance(1)
    state = sim.cables.strand("a")
    assert len(state.points) > 3 * state.cable.segments
    assert [sim.get(f"a.{it}").shape for it in names] == shapes
    assert sim.get("a.mass") == pytest.approx(mass, rel=1e-12)
    assert sim.get("a.length") == pytest.approx(0.5, rel=1e-3)
    assert sim.get("a.points")[-1] == pytest.approx(state.points["x"][-1])
    assert {sim.cables.touchable[it] for it in state.touches.touched if it >= 0} == {"b"}


def test_a_twisted_pair_has_the_curvature_and_the_pressure_of_its_helix(scene):
    sim = scene(two_falls(gap=0.01, friction=0, stuff=ROPE.replace("1MPa", "0.1MPa")))
    wind(sim, 4)
    sim.advance(1.5)
    points, middle = sim.get("a.points"), slice(9, 16)
    rise = (points[middle.start, 1] - points[middle.stop, 1]) / (7 * 0.02)
    curvature = (1 - rise**2) / RADIUS
    assert sim.get("a.curvature")[middle] == pytest.approx(curvature, rel=0.08)
    pressure = sim.get("a.contact_force")[middle].mean() / 0.02
    assert pressure == pytest.approx(sim.get("a.tension")[middle].mean() * curvature, rel=0.08)
    (found, _) = sim.findings().cables
    assert found.worst["curvature"][0][middle] == pytest.approx(curvature, rel=0.25)
    assert [it.against for it in found.rubbings] == ["b"]
    assert sim.findings().cycles[0].largest[middle, 0].max() > curvature


def test_a_run_repeats_bit_for_bit_from_before_and_after_its_cables_are_divided(scene):
    sim = scene(two_falls())
    sim.set("top.angvel", (0, 20, 0))
    moments, runs = [], []
    for _ in range(160):
        moments.append(sim.snapshot())
        sim.step()
        runs.append((len(sim.cables.strand("a").points), sim.get("a.points").tobytes()))
    divided = next(index for index, (points, _) in enumerate(runs) if points != runs[0][0])
    for start in (divided - 3, divided + 5, divided, divided + 1):
        sim.restore(moments[start])
        sim.step(160 - start)
        assert sim.get("a.points").tobytes() == runs[-1][1]
    sim.reset()
    assert len(sim.cables.strand("a").points) == runs[0][0]


@pytest.mark.parametrize("friction", [0, 0.05, 0.1])
def test_a_knot_is_brought_to_rest_in_its_true_shape(sim, write, friction):
    knot = knotted(friction=friction)
    sim.load(write("s.xml", knot.text))
    knot.pull(sim, TENSION)
    sim.command("equilibrate")
    assert taken_up(sim) == pytest.approx(10.1, rel=0.05)
    sim.advance(0.1)
    assert np.linalg.norm(sim.get("cord_load.vel")) < 0.01


def test_a_divided_cable_can_be_pulled_clamped_and_kept_while_a_robot_comes_and_goes(scene, write):
    sim = scene(two_falls() + body("hook", (0, -0.25, 0)))
    wind(sim, 3)
    sim.advance(1)
    sim.cables.clamp("a", 0.255, "hook/eye", "lock")
    held = sim.cables.strand("a").points_at([0.255])
    spare = cable(through([(1, 0, 0), (2, 0, 0)]), "spare")
    sim.load(write("r.xml", f'<robot><body name="base"/>{ROPE}{spare}</robot>'), name="visitor")
    sim.cables.pull("b", 0.4, (0.05, -0.4, 0), 200)
    sim.advance(0.2)
    sim.unload("visitor")
    sim.advance(0.2)
    assert sim.cables.strand("a").points_at([0.255]) == pytest.approx(held, abs=1e-4)
    assert sim.cables.strand("b").points_at([0.4])[0, 0] > 0.01
    assert not sim.notices


def test_only_the_stretch_near_a_knot_is_divided(sim, write):
    knot = knotted(friction=0.3, tail=3)
    knot.tighten(sim, write)
    counts = sim.cables.strand("cord").parts.counts
    assert counts.max() == 4
    assert (counts[len(counts) // 2 :] == 1).all()


def test_a_pile_of_slack_rope_is_not_divided(scene):
    angles = np.linspace(0, 8 * math.pi, 80)
    coil = np.column_stack([0.1 * np.cos(angles) + 0.004 * angles, 0.02 + 0.004 * angles, 0.1 * np.sin(angles)])
    sim = scene("<ground/>" + ROPE + cable(through(coil), routing="path", **_default(0.005)))
    sim.advance(1)
    state = sim.cables.strand("rod")
    assert sim.cables.touchable.index("rod") in state.touches.touched
    assert not state.parts.divided


def test_no_more_segments_are_made_than_the_limit(scene, monkeypatch):
    monkeypatch.setattr(division, "MOST_SEGMENTS", 60)
    sim = scene(two_falls())
    wind(sim, 3)
    assert not sim.cables.strand("a").parts.divided
