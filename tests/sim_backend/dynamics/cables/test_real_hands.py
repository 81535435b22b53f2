"""Grasping with whole robots: the bundled gripper, a Robotiq from its makers' URDF, and the scene rope_table."""

import math
from itertools import pairwise

import numpy as np
import pytest
from inspection import InspectedSimulation

from sim_backend import folders
from sim_backend.editing.bundled import copy_for_editing
from sim_backend.model.pose import rotate

ROBOTIQ = "public/robotiq_2f85/robotiq_2f_85_gripper_visualization/urdf/robotiq_arg2f_85_model.xacro"
TABLE, EYELET, HOLE = 0.7, np.array([0, 0.78, 0.02]), 0.018
PINCH = "left_hand/palm/pinch"


@pytest.fixture
def sim():
    with InspectedSimulation() as sim:
        yield sim


def over_a_rope(hand, height, lean):
    """A hand that points down on a lift and a wrist, leaning about y, which is the way that its jaws close."""
    x, z = height * math.sin(lean), height * math.cos(lean)
    return f"""<scene format="1" up="z"><ground/>
      <body name="post" dynamical="false" trn="{x} 0 {z + 0.03}"><connector name="c"/></body>
      <body name="slide" inertia="0.01"><connector name="c"/></body>
      <body name="head" inertia="0.01"><connector name="c"/><connector name="tool" rot="{lean}@y*180deg@x"/></body>
      <slider name="lift" sock="post/c" plug="slide/c" spring="1e5" damper="1e4"/>
      <hinge name="wrist" sock="slide/c" plug="head/c" spring="100" damper="15"/>{hand}
      <box name="rest" size="0.15 0.2 0.026"/>
      <body name="bench" dynamical="false">
        <connector name="a" trn="-0.14 0 0.013"/><connector name="b" trn="0.14 0 0.013"/>
        <attach connector="a" shape="rest"/><attach connector="b" shape="rest"/></body>
      <cable_material name="braid" young="20MPa" damping="0.03s"/>
      <cable name="rope" material="braid" radius="4mm" segment_length="10mm">
        <node trn="-0.15 0.005 0.03"/><node trn="0.15 0.005 0.03"/></cable></scene>"""


@pytest.mark.parametrize(("robotiq", "lean"), [(True, 0), (True, 30), (False, -30)])
def test_a_real_hand_lifts_a_rope_at_the_angle_it_found_turns_it_and_drops_it(sim, write, request, robotiq, lean):
    hand, height = '<robot source="parallel_gripper" mount="head/tool" rot="90deg@z"/>', 0.1
    joint, shut, opened = "jaw", 0, 0.022
    if robotiq:
        hand = f"""<robot name="hand" source="{request.getfixturevalue("outside_cases") / ROBOTIQ}" mount="head/tool"/>
          <gripper name="grip" frame="hand/robotiq_arg2f_base_link"
                   jaw_a="hand/left_inner_finger" jaw_b="hand/right_inner_finger"/>"""
        height, joint, shut, opened = 0.145, "finger_joint", 0.8, 0

    def after(name, target):
        sim.set(f"{name}.targetpos", target)
        sim.advance(0.8)
        before, middle, beyond = sim.get("rope.points")[14:17]
        x, y, z = beyond - before
        return sim.get("grip.holding"), middle[2], np.degrees([math.atan2(y, x), math.atan2(z, math.hypot(x, y))])

    sim.load(write("lift.xml", over_a_rope(hand, height, math.radians(lean))))
    assert after(joint, shut)[0] == 1
    assert sim.get("grip.at") == pytest.approx(0.15, abs=0.01)
    holding, lifted, angles = after("lift", 0.1)
    assert (holding, lifted) == pytest.approx((1, 0.13), abs=0.003)
    assert angles == pytest.approx((0, 0), abs=2)
    weight = sim.get("rope.mass") * 9.80665
    assert sim.get("grip.force[2]") == pytest.approx(-weight, rel=0.1)
    assert after("wrist", math.radians(40))[2] == pytest.approx((40, 0), abs=2)
    holding, dropped, _ = after(joint, opened)
    assert (holding, dropped < 0.04) == (0, True)


def off_the_eyelets_axis(points):
    """Return how far from the eyelet's centre the rope passes, each time that it crosses the eyelet's plane."""
    points = points - EYELET
    pairs = ((a, b) for a, b in pairwise(points) if (a[0] < 0) != (b[0] < 0))
    return [np.linalg.norm(a + (b - a) * a[0] / (a[0] - b[0])) for a, b in pairs]


def threading(timestep=None, **variables):
    """Play the bundled table. Return who held the rope in turn, how far off centre it went in, and how it ended."""
    holders, entries = [], []

    def watch():
        now = [side for side in ("left", "right") if sim.get(f"{side}_hand/grip.holding")]
        if holders[-1:] != [now]:
            holders.append(now)
        if not entries:
            entries.extend(off_the_eyelets_axis(sim.get("rope.points")))

    with InspectedSimulation(timestep) as sim:
        sim.load("rope_table", variables=variables)
        sim.observers.append(watch)
        sim.command("play rope_table.csv")
        assert sim.problems == []
        return holders, entries[0], sim.get("rope.points")


@pytest.mark.parametrize(
    "changes", [{}, {"timestep": 1 / 120, "rope_radius": "3.5mm", "rope_young": "3MPa", "rope_segment": "13mm"}]
)
def test_the_table_beside_rope_table_picks_the_rope_up_threads_it_and_hands_it_over(changes):
    holders, entry, points = threading(**changes)
    assert holders == [[], ["left"], ["left", "right"], ["right"]]
    assert entry < HOLE / 2
    (crossing,) = off_the_eyelets_axis(points)
    assert crossing < HOLE
    assert points[0, 0] > 0.2
    assert points[0, 1] > TABLE + 0.05


def drive(sim, seconds, *inputs):
    for name in inputs:
        sim.set(name, 1)
    sim.advance(seconds)
    for name in inputs:
        sim.set(name, 0)
    sim.advance(0.25)


def test_a_steered_hand_stops_short_of_the_table_stays_upright_and_keeps_its_hold_while_the_other_is_driven(sim):
    sim.load("rope_table")
    start, other = sim.get(f"{PINCH}.trn"), sim.get("right_hand/palm.trn")
    drive(sim, 1.7, "key.down")
    assert sim.get(f"{PINCH}.trn") == pytest.approx((start[0], TABLE + 0.009, start[2]), abs=5e-4)
    assert rotate(sim.get(f"{PINCH}.rot"), (0, 0, 1)) == pytest.approx((0, -1, 0), abs=1e-3)
    assert sim.get("right_hand/palm.trn") == pytest.approx(other, abs=1e-4)
    drive(sim, 0.05, "key.e")
    drive(sim, 0.05, "key.space")
    drive(sim, 0.3, "key.q", "key.a")
    assert sim.get("left_hand/grip.holding") == 1
    assert sim.get("right_hand/palm.trn[0]") < other[0] - 0.02


def test_a_copy_of_rope_table_for_editing_brings_its_controller_and_its_table(sim):
    scene = folders.BUNDLED_SCENES / "rope_table.xml"
    copy = copy_for_editing(scene)[0][scene]
    sim.load(copy)
    sim.step()
    assert (sim.problems, sim.get("two_hands.enabled")) == ([], 1)
    assert [it.path for it in sim.model.controllers] == ["two_hands"]  # The arms came without their own.
    assert copy.with_suffix(".csv").is_file()


def test_a_button_that_lapses_while_it_is_held_changes_arms_only_once(sim):
    sim.load("rope_table")
    left, right = (sim.get(f"{side}_hand/palm.trn[0]") for side in ("left", "right"))
    for held in (1, 0, 1, 0):
        sim.set("key.space", held)
        sim.advance(0.1)
    sim.set("key.d", 1)
    sim.advance(0.6)
    assert sim.get("right_hand/palm.trn[0]") > right + 0.03
    assert sim.get("left_hand/palm.trn[0]") == pytest.approx(left, abs=1e-3)
