import math
import random

import pytest
from msgspec.structs import replace

from sim_backend.editing.scene import deleting, naming, programming
from sim_backend.model import programs as p
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.source import NOWHERE

CELL = """<robot name="panda" source="panda"/>
<body name="part"><connector name="top"/></body>
<target name="pick" frame="part/top" trn="0 0 10mm"/>
<program name="go" robot="panda" tool="panda_hand" unit_length="mm">
  <line to="pick" speed="100+50"/>
</program>"""
STEPS = [
    p.JointMove("pick", speed=0.3, blend=0.01),
    p.JointMove("pick", 1.5),
    p.LineMove("pick", 0.125, 0.02),
    p.PlannedMove("pick", 1.0, clearance=0.05),
    p.Grip(),
    p.Release("panda/panda_finger_joint1", 0.03, 0.5),
    p.SetValue("panda_finger_joint1.flim", 5.0),
    p.Wait(0.25),
    p.Wait(3.0, signal="part.trn[2]", below=0.25),
]


def plain(steps):
    return [it.times if isinstance(it, p.Repeat) else replace(it, origin=NOWHERE) for it in steps]


@pytest.mark.parametrize("seed", range(2))
def test_any_edits_of_steps_read_back_as_those_edits_of_a_list(opened, seed):
    editor, chance, expected = opened(CELL), random.Random(seed), [p.LineMove("pick", 0.15)]
    for step in chance.sample(STEPS, len(STEPS)):
        programming.insert_instruction(editor, "go", index := chance.randint(0, len(expected)), step)
        expected.insert(index, step)
        assert plain(editor.model.programs[0].steps) == expected
        programming.replace_instruction(
            editor, "go", index := chance.randrange(len(expected)), other := chance.choice(STEPS)
        )
        expected[index] = other
        assert plain(editor.model.programs[0].steps) == expected


def test_steps_go_into_a_repeat_and_move_with_it(opened):
    editor = opened(CELL)
    programming.insert_instruction(editor, "go", 1, p.Grip())
    programming.repeat_instructions(editor, "go", [0], 3)
    programming.insert_instruction(editor, "go", 1, p.Release(), inside=True)
    assert p.run_order(editor.model.programs[0].instructions) == [1, 2, 1, 2, 1, 2, 3]
    programming.swap_instructions(editor, "go", [0], [3])
    programming.replace_instruction(editor, "go", 1, p.Repeat(2))
    programming.replace_instruction(editor, "go", 2, p.LineMove("pick", 0.15, 0.005))
    assert plain(editor.model.programs[0].steps) == [p.Grip(), 2, p.LineMove("pick", 0.15, 0.005), p.Release()]
    assert 'speed="100+50" blend="5"' in editor.scene.text
    programming.remove_instructions(editor, "go", [1, 2])
    assert plain(editor.model.programs[0].steps) == [p.Grip()]


def test_targets_tools_and_cups_follow_renaming_and_deleting(opened):
    editor, pose = opened(CELL), Pose((0.0, 0.0, 0.05), axis_angle((1, 0, 0), math.pi))
    programming.set_pose(editor, "pick", pose, "part/top")
    naming.rename(editor, "part", "box")
    naming.rename(editor, "panda", "arm")
    assert (editor.model.target["pick"].frame, editor.model.programs[0].tool) == ("box/top", "arm/panda_hand")
    assert 'trn="0 0 50mm" rot="180deg@x"' in editor.scene.text
    programming.set_pose(editor, "pick", pose, oriented=False)
    assert (editor.model.target["pick"].frame, editor.model.target["pick"].oriented) == ("", False)
    programming.set_tool(editor, "go", programming.add_suction_cup(editor, "arm/panda_hand"))
    assert editor.model.connector[editor.model.programs[0].tool].body == "arm/panda_hand"
    deleting.delete(editor, ["cup"])
    assert (editor.model.programs[0].tool, editor.model.suction_cups) == ("", ())
