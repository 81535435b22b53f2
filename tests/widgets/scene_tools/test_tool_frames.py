import pytest

from sim_backend import formats
from sim_backend.model.pose import rotate
from widgets.scene_tools.tool_frames import approach_axis, start_pose, tool_frames


def model_of(source):
    return formats.read(formats.locate(source)).model


@pytest.mark.parametrize(
    ("source", "frames"),
    [
        ("panda", ["panda/panda_grasptarget", "panda/panda_hand"]),
        ("iiwa", ["iiwa/lbr_iiwa_link_7"]),
        ("mobile_arm", ["lbr3/Segment6/tool"]),
        ("rhex", [f"rhex/leg{number}" for number in range(1, 7)]),
    ],
)
def test_fingers_wheels_and_the_connectors_of_joints_are_not_offered_beside_a_tool(source, frames):
    assert tool_frames(model_of(source)) == frames


@pytest.mark.parametrize(("source", "upward"), [("panda", -1), ("iiwa", 1), ("lbr3", 1), ("delta", -1)])
def test_a_tool_points_away_from_its_arm(source, upward):
    model = model_of(source)
    tool = tool_frames(model)[0]
    pointing = rotate(start_pose(model, tool).rot, approach_axis(model, tool))
    assert pointing == pytest.approx([upward * it for it in model.up_vector], abs=1e-3)
