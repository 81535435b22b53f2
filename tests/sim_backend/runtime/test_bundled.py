import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation


def rotation(sim, body):
    return Rotation.from_quat(np.roll(sim.get(f"{body}.rot"), -1))


def tilt(sim, body):
    return math.degrees(math.acos(min(1, rotation(sim, body).apply([0, 1, 0])[1])))


def heading(sim, body):
    x, _, z = rotation(sim, body).apply([1, 0, 0])
    return math.atan2(-z, x)


@pytest.fixture(params=["bundled", "as published"])
def rhex(request, sim):
    sim.load("rhex" if request.param == "bundled" else request.getfixturevalue("outside_cases") / "rhex" / "rhex.xml")
    return sim


def test_rhex_loads_with_its_masses_and_its_legs_in_two_tripods(rhex):
    assert rhex.get("rhex.mass") == pytest.approx(2.249, abs=5e-4)
    assert rhex.get("body.mass") == pytest.approx(2.160, abs=5e-4)
    assert rhex.get("leg3.mass") == pytest.approx(0.01488, abs=5e-6)
    assert rhex.get("rhex/body.trn[1]") == pytest.approx(0.150)
    assert rhex.get("hinge_leg2.pos") == pytest.approx(math.pi)
    assert rhex.problems == []


@pytest.mark.parametrize(("key", "sign"), [("up", 1), ("down", -1)])
def test_rhex_walks_straight_and_level(rhex, key, sign):
    rhex.set(f"key.{key}", 1)
    for _ in range(600):
        rhex.step(4)
        assert tilt(rhex, "body") < 40
        legs = [rhex.get(f"hinge_leg{n}.pos") for n in range(1, 7)]
        slips = [legs[1] - legs[0] - math.pi, legs[2] - legs[0], legs[4] - legs[3] - math.pi, legs[5] - legs[3]]
        assert max(map(abs, slips)) < math.radians(5)
    assert 1.7 < sign * rhex.get("body.trn[0]") < 2.5
    assert abs(heading(rhex, "body")) < math.radians(15)


def test_rhex_turns_left_on_the_spot(rhex):
    rhex.set("key.left", 1)
    headings = []
    for _ in range(100):
        rhex.advance(0.1)
        headings.append(heading(rhex, "body"))
        assert np.hypot(*rhex.get("body.trn")[[0, 2]]) < 0.5
    assert np.unwrap(headings)[-1] > math.radians(200)


def test_the_arm_reaches_its_poses_and_topples_every_domino(sim):
    sim.load("dominoes")
    assert sim.get("domino0.trn")[[0, 2]] == pytest.approx([0.3, 0.3])
    sim.advance(1)
    assert sim.get("lbr3/Segment6.trn") == pytest.approx([0, 0.765, -0.004], abs=0.002)
    sim.command("set Joint1.targetpos 50deg")
    sim.advance(3)
    assert sim.get("lbr3/Segment6.trn") == pytest.approx([0.425, 0.567, -0.004], abs=0.002)
    assert max(tilt(sim, f"domino{n}") for n in range(10)) < 0.1
    sim.command("set Joint0.targetpos -90deg")
    sim.advance(10)
    assert sim.get("lbr3/Segment6.trn") == pytest.approx([0.004, 0.567, 0.425], abs=0.002)
    assert min(tilt(sim, f"domino{n}") for n in range(10)) > 60


def test_pressing_the_arm_into_the_ground_leaves_its_other_joints_calm(sim):
    sim.load("lbr3")
    sim.command("set Joint1.targetpos 170deg")
    sim.advance(2)
    for _ in range(240):
        sim.step()
        assert max(abs(sim.get(f"Joint{n}.vel")) for n in range(7)) < 0.5
    assert sim.get("Joint1.effort") == pytest.approx(100, rel=0.01)
    assert max(abs(sim.get(f"Joint{n}.pos")) for n in (0, 2, 3, 4, 5, 6)) < math.radians(1)
