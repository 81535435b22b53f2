"""What is kept of a run, against theory."""

import math
from pathlib import Path

import numpy as np
import pytest
from cable_scenes import ROPE, G, body, cable, cantilever, fixed, material, solid, surface, through
from hypothesis import given
from hypothesis import strategies as st

from sim_backend.model.cables import CableMaterial
from sim_backend.model.findings import CableFindings, Findings, PeakHistory

WEIGHT = 1100 * math.pi * 0.005**2 * G
"""Of a metre of the usual cable."""


def hanging(mass, stuff, parts="", **attributes):
    """A load on half a metre of cable that is just straight."""
    ends = body("hook", (0, 2, 0)) + body("load", (0, 1.5, 0), mass)
    return ends + stuff + cable(fixed("hook") + fixed("load") + parts, segment_length=0.05, **attributes)


@pytest.mark.parametrize(
    ("drum", "own", "segment"), [(0.03, 0.005, 0.01), (0.05, 0.005, 0.02), (0.1, 0.005, 0.005), (0.3, 0.002, 0.02)]
)
def test_a_cable_on_a_drum_reports_the_drums_radius_plus_its_own(scene, drum, own, segment):
    radius = drum + own
    arc = [(radius * math.cos(it), 1 + radius * math.sin(it), 0) for it in np.linspace(math.pi, 0, 13)]
    loads = body("left", (-radius, 0.7, 0), 2) + body("right", (radius, 0.7, 0), 2)
    nodes = fixed("left") + through(arc) + fixed("right")
    rope = cable(nodes, routing="path", linear_damping=3, radius=own, segment_length=segment)
    sim = scene(solid("drum", f'cylinder radius="{drum}" height="0.2"', (0, 1, 0)) + loads + ROPE + rope)
    sim.command("settle")
    sim.advance(0.5)
    found = sim.findings().cables[0]
    assert 1 / found.peak("curvature").value == pytest.approx(radius, rel=0.02)
    assert 0.3 < found.peak("curvature").at < 0.3 + math.pi * radius
    assert [it.against for it in found.rubbings] == ["drum"]
    # A rope presses on a drum with its tension over the radius, for each metre.
    # Friction leaves that tension open, within the capstan equation's bounds.
    wrapped = slice(round(0.3 / segment) + 3, -round(0.3 / segment) - 2)
    tension = sim.get("rod.tension")
    at_points = np.append(0, tension[:-1] + tension[1:]) / 2
    assert found.worst["contact_force"][0][wrapped] == pytest.approx(at_points[wrapped] / radius * segment, rel=0.05)
    assert tension.max() < 2.05 * G * math.exp(0.3 * math.pi / 2)


def test_the_bend_where_a_cable_leaves_a_lock_is_the_worst(scene):
    sim = scene(cantilever(material(bend_stiffness=5), segment_length=0.1))
    sim.command("settle")
    sim.step()
    found = sim.findings().cables[0]
    assert (found.peak("curvature").value, found.peak("curvature").at) == (pytest.approx(WEIGHT / 10, rel=0.02), 0)
    assert (found.clamps[0].force, found.clamps[0].torque) == pytest.approx((WEIGHT, WEIGHT / 2), rel=0.02)


def test_a_snatch_that_is_long_past_is_kept_with_its_time_in_bounded_memory(scene):
    sim = scene(hanging(10, material(young="1MPa", stretch_stiffness=500, damping=0)))
    sim.advance(0.5)
    early = sim.findings().cables[0].peak("tension")
    assert early.value == pytest.approx(2 * 10 * G, rel=0.03)  # A load that is let go suddenly counts twice.
    assert early.time == pytest.approx(math.pi * math.sqrt(10 / 1000), abs=0.01)
    sim.set("stuff.damping", 0.05)
    sim.advance(20)
    found = sim.findings().cables[0]
    assert found.peak("tension") == early
    assert found.clamps[0].force == pytest.approx(2 * 10 * G, rel=0.03)
    assert all(512 <= len(trace.peaks) <= 1024 for trace in found.traces)


@pytest.mark.parametrize("push", [5, 20, 200])
def test_a_sudden_push_on_an_overdamped_cable_is_not_overshot(scene, push):
    sim = scene(hanging(10, material(young="1GPa", damping=0.2)))
    sim.command("settle")
    sim.set("load.force", (0, -push, 0))
    sim.advance(0.3)
    assert sim.findings().cables[0].peak("tension").value == pytest.approx(10 * G + WEIGHT / 2 + push, rel=0.05)


def test_settling_forgets_the_jolt_of_the_start(scene):
    sim = scene(hanging(10, material(young="1MPa", stretch_stiffness=500, damping=0.05, max_tension=120)))
    sim.advance(1)
    assert not sim.findings().passed
    assert "had settled" in sim.command("settle")
    sim.step(5)
    (verdict,) = sim.findings().verdicts
    assert verdict.margin == pytest.approx(1 - (10 * G + WEIGHT / 2) / 120, abs=0.01)


def test_settling_says_so_when_the_cable_still_moves(scene):
    assert "had not settled" in scene(hanging(10, material(young="1MPa", damping=0))).command("settle 0.3")


def test_twist_counts_whichever_way_it_goes(scene):
    ends = body("wall", (0, 2, 0)) + body("chuck", (0.5, 2, 0), more='angvel="-2 0 0"')
    sim = scene(ends + material(young="1GPa") + cable(fixed("wall", "lock") + fixed("chuck", "lock")), gravity=False)
    sim.advance(0.5)
    assert sim.findings().cables[0].peak("twist").value == pytest.approx(1 / 0.5, rel=0.03)


def test_a_dragged_cable_has_rubbed_the_ground_for_as_far_as_it_went(scene):
    floor = surface("floor", 0.5) + '<ground pmat="floor_surface"/>'
    tug = body("tug", (0, 0.005, 0), more='vel="-0.2 0 0"')
    sim = scene(floor + tug + ROPE + cable(fixed("tug") + through([(0.3, 0.005, 0)]), segment_length=0.03))
    sim.advance(2)
    (rubbing,) = sim.findings().cables[0].rubbings
    assert (rubbing.against, rubbing.end) == ("ground", pytest.approx(0.3))
    assert (rubbing.distance, rubbing.rubbed[6]) == pytest.approx((0.4, 0.4), rel=0.05)


def test_a_twist_past_the_yield_torque_stays_and_rebinding_is_no_damage(scene):
    ends = body("wall", (0, 2, 0)) + body("chuck", (0.5, 2, 0), more='angvel="2 0 0"')
    stuff = material(young="10GPa", twist_stiffness=1, yield_twist=0.5, damping=0.001)
    sim = scene(ends + stuff + cable(fixed("wall", "lock") + fixed("chuck", "lock"), segment_length=0.05), False)
    sim.advance(0.5)
    # Of 1 rad, the torque accounts for 0.5 rad/m over half a metre. The ends stand for half a segment each.
    kept = np.average(sim.findings().cables[0].set_twist, weights=[0.5, *[1] * 9, 0.5]) * 0.5
    assert kept == pytest.approx(0.75, rel=0.03)
    sim.command("rebind rod")
    assert not sim.findings().cables[0].set_twist.any()


def test_each_section_is_judged_by_its_own_material(scene):
    stuffs = material(young="1GPa", max_tension=500) + '<cable_material name="weak" young="1GPa" max_tension="50"/>'
    sim = scene(hanging(10, stuffs, '<section from="0.3" to="0.4" material="weak"/>'))
    sim.advance(0.3)
    strong, weak = sim.findings().verdicts
    assert (strong.passed, weak.passed, weak.material) == (True, False, "weak")
    assert 0.3 < weak.peak.at < 0.4


def test_another_limit_judges_the_same_run_but_another_stiffness_needs_a_new_one(scene):
    sim = scene(hanging(10, material(young="1GPa", max_tension=50)))
    sim.advance(0.3)
    file = sim.model.file
    text = Path(file).read_text(encoding="utf-8")
    sim.reread({file: text.replace('max_tension="50"', 'max_tension="500"')})
    assert sim.findings().summary == "Passes 1 limit"
    sim.reread({file: text.replace("1GPa", "2GPa")})
    assert sim.findings().summary == "No verdict: nothing has run"


def test_a_clamp_that_is_added_during_a_run_gets_its_own_load(scene):
    sim = scene(body("bob", (0, 1.75, 0), 1) + hanging(10, material(young="1GPa")), gravity=False)
    sim.step(3)
    sim.command("clamp rod 0.25 bob/eye")
    sim.set("bob.force", (0, -7, 0))
    sim.command("settle")
    sim.step()
    assert [it.force for it in sim.findings().cables[0].clamps] == pytest.approx([7, 7, 0], abs=0.3)


@given(st.lists(st.floats(0, 100), min_size=1, max_size=50), st.floats(1, 100))
def test_a_limit_fails_exactly_when_it_has_a_breach_and_a_negative_margin(curvatures, limit):
    peaks = np.column_stack([curvatures, np.arange(len(curvatures)), np.zeros(len(curvatures))])
    found = CableFindings(
        "rod", 0, 1, {}, (PeakHistory("curvature", "stuff", peaks),), np.zeros(1), np.zeros(1), (), ()
    )
    (verdict,) = Findings((found,), {"stuff": CableMaterial("stuff", min_bend_radius=1 / limit)}).verdicts
    assert verdict.passed == (not verdict.violations)
    assert verdict.margin >= -1e-12 if verdict.passed else verdict.margin <= 1e-12
    for time in np.flatnonzero(peaks[:, 0] > verdict.limit):
        assert any(it.start <= time <= it.end for it in verdict.violations)
