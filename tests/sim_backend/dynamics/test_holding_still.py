"""A robot whose driven joints are held carries its own weight with no tremor and no creep."""

from pathlib import Path

import numpy as np
import pybullet_data
import pytest
from inspection import InspectedSimulation

from sim_backend.folders import BUNDLED_ROBOTS

BUNDLED = sorted(it.name for it in BUNDLED_ROBOTS.glob("[a-z]*") if it.name != "balancer")
"""`balancer` cannot stand without its controller."""
PUBLIC = {
    "dimp/pa10/pa10.xml": False,
    "husky/husky.urdf": True,
    "kuka_iiwa/model.urdf": False,
    "mjcf/humanoid.xml": True,
    "mjcf/shadow_hand/right_hand.xml": False,
    "r2d2/urdf_tutorial/urdf/07-physics.urdf": True,
    "robotiq_2f85/robotiq_2f_85_gripper_visualization/urdf/robotiq_arg2f_85_model.xacro": False,
    "so100/so100.urdf": False,
    "solo12/example-robot-data/robots/solo_description/robots/solo12.urdf": True,
    "ur5/example-robot-data/robots/ur_description/urdf/ur5_robot.urdf": False,
}
"""Each file says whether its robot stands free on the ground."""


def assert_holds_still(source, free=False):
    with InspectedSimulation(sleeping=False) as sim:
        sim.load(source, free=free, trust=True)
        for controller in sim.model.controllers:
            sim.set(f"{controller.path}.enabled", 0)
        driven = [path for path, axis in sim.model.axis.items() if axis.spring or axis.damper]
        driven = driven or list(sim.model.axis)  # Holding gives a servo to each joint of an arm that has no drives.
        for path in driven:
            sim.hold(path, "pos", sim.get(f"{path}.pos"))
        sim.advance(5)
        rows = [sim.world.tables.axis_row[path] for path in driven]
        fastest = np.zeros(len(rows))
        for _ in range(25 * 240):
            sim.tick(last=True)
            fastest = np.maximum(fastest, np.abs(sim.world.tables["coordinates"]["vel"][rows]))
        assert fastest.max() < 1e-3, driven[fastest.argmax()]
        assert sim.world.watch.notices == []


@pytest.mark.parametrize("name", [*BUNDLED, "panda"])
def test_a_bundled_robot_holds_still(name):
    assert_holds_still(name)


@pytest.mark.parametrize("file", PUBLIC)
def test_a_public_robot_holds_still(outside_cases, file):
    assert_holds_still(outside_cases / "public" / file, PUBLIC[file])


def test_pybullets_humanoid_stands_still(write):
    file = Path(pybullet_data.getDataPath(), "humanoid", "humanoid.urdf")
    robot = f'<robot source="{file}" free="true" rot="90deg@x" trn="0 0 3.526"/>'
    assert_holds_still(write("upright.xml", f'<scene format="1" up="z"><ground/>{robot}</scene>'))
