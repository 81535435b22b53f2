import json
import math

import numpy as np
import pytest
from urdf_text import inertial, joint, link, robot, shape

NAMES = ["ur5", "kuka_iiwa", "solo12", "so100", "r2d2", "robotiq_2f85", "husky"]


@pytest.fixture
def cases(outside_cases):
    found = json.loads((outside_cases / "public" / "poses.json").read_text())
    return {name: case | {"file": outside_cases / "public" / case["file"]} for name, case in found.items()}


@pytest.mark.parametrize("name", NAMES)
def test_a_real_robot_matches_its_reference_poses_and_holds_them(sim, cases, name):
    case = cases[name]
    sim.load(case["file"], name="r")
    report = sim.model.robots[0].report
    assert not report.missing_meshes
    assert name == "robotiq_2f85" or report.mass == pytest.approx(case["stated_mass"], abs=1e-3)
    start = {axis: sim.get(f"{axis}.pos") for axis in sim.model.axis}
    sim.advance(10)
    assert {axis: sim.get(f"{axis}.pos") for axis in start} == pytest.approx(start, abs=math.radians(0.2))
    sim.reset()
    for axis, value in case["joints"].items():
        sim.set(f"r/{axis}.pos", value)
    for body, pose in case["links"].items():
        path = f"r/{body}_link" if f"r/{body}" in sim.model.joint else f"r/{body}"
        rot = sim.get(f"{path}.rot")
        assert sim.get(f"{path}.trn") == pytest.approx(pose["trn"], abs=1e-5)
        assert rot * np.sign(rot @ pose["rot"]) == pytest.approx(pose["rot"], abs=1e-5)


@pytest.mark.parametrize(("width", "mass"), [(0.04, 0.2), (0.06, 2.0), (0.02, 0.02)])
def test_the_robotiq_gripper_closes_from_one_joint_and_lifts_a_box(sim, cases, write, width, mass):
    slide = '<origin xyz="0 0 0.17"/><axis xyz="0 0 1"/><limit lower="0" upper="1" effort="500" velocity="0.2"/>'
    write("lift.urdf", robot(link("post"), link("hook", inertial()), joint("up", "prismatic", "post", "hook", slide)))
    write("box.urdf", robot(link("box", inertial(mass, [mass * 4e-4] * 3), shape(f'box size="0.04 {width} 0.05"'))))
    gripper = f'<robot name="hand" source="{cases["robotiq_2f85"]["file"]}" mount="lift/hook" rot="180deg@x"/>'
    others = '<ground/><robot source="lift.urdf"/><robot source="box.urdf" free="true" trn="0 0 0.025"/>'
    sim.load(write("s.xml", f'<scene up="z">{others}{gripper}</scene>'))
    sim.set("hand/finger_joint.targetpos", 0.8)
    sim.advance(1)
    sim.set("up.targetpos", 0.2)
    sim.advance(3)
    left, right = (sim.get(f"{side}_inner_finger_pad.trn")[1] for side in ("left", "right"))
    assert abs(left - right) - 0.00635 == pytest.approx(width, abs=0.003)
    assert sim.get("box/box.trn") == pytest.approx((0, 0, 0.225), abs=0.005)


def test_the_husky_drives_and_turns_with_its_tank_mapping(sim):
    sim.load("husky")
    sim.set("key.up", 1)
    sim.advance(3)
    assert sim.get("base_footprint.trn") == pytest.approx((3 * 4 * 0.17775, 0, 0), abs=0.1)
    sim.set("key.up", 0)
    sim.set("key.left", 1)
    sim.advance(1)
    assert sim.get("base_footprint.angvel")[2] > 0.5


def test_the_panda_holds_a_pose_and_opens_both_fingers(sim):
    sim.load("panda")
    targets = {"panda_joint2": -0.3, "panda_joint4": -2, "panda_joint6": 1.8, "panda_finger_joint1": 0.03}
    for axis, value in targets.items():
        sim.set(f"{axis}.targetpos", value)
    sim.advance(3)
    found = [sim.get(f"{axis}.pos") for axis in (*targets, "panda_finger_joint2")]
    assert found == pytest.approx([*targets.values(), 0.03], abs=1e-3)
