import json
from pathlib import Path

import pytest

from sim_backend.commands.joints import Hold
from sim_backend.runtime.simulator import Simulator
from widgets.programs.teaching import present_pose

RELEASED = Path(__file__).parents[2] / "data" / "released_poses"
FINGER = "panda/panda_finger_joint1"


def test_a_finger_that_grips_is_stored_at_its_target_and_not_where_the_part_stops_it():
    around_the_box = json.loads((RELEASED / "panda_poses.json").read_text())["poses"]["Pose 3"]
    with Simulator() as sim:
        sim.load(RELEASED / "cell.xml")
        for joint, value in around_the_box.items():
            Hold(f"panda/{joint}", "pos", value).execute(sim)
        sim.running = True
        Hold(FINGER, "pos", 0.0).execute(sim)
        for _ in range(sim.steps_in(1)):
            sim.tick(last=True)
        assert sim.world.axis(FINGER).pos == pytest.approx(0.02, abs=1e-3)
        assert present_pose(sim.model, sim.frame(), "panda")[FINGER] == 0
