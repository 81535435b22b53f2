import math

import pytest
from cable_scenes import ROPE, body, cable, fixed

import linkwork
from sim_backend.editing.scene import copying, deleting, naming, programming, properties
from sim_backend.formats.elements import ELEMENTS
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.programs import Grip, Wait

TAUGHT = """<var name="lean" value="40deg"/>
<robot name="arm" source="lbr3"/>
<target name="out" robot="arm"><pose joint="Joint1" value="$lean"/><pose joint="Joint2" value="0"/></target>
<program name="cycle" robot="arm">
  <wait seconds="1"/>
  <move to="out"/> <!-- slowly -->
</program>"""


def test_replacing_a_target_keeps_the_text_of_what_stays(opened):
    editor = opened(TAUGHT)
    joints = {"arm/Joint1": math.radians(40), "arm/Joint2": 0.25, "arm/Joint3": -0.5}
    programming.set_joints(editor, "out", joints)
    programming.insert_instruction(editor, "cycle", 2, Wait(0.5))
    assert editor.model.target["out"].joints == pytest.approx(joints, abs=1e-6)
    assert 'value="$lean"' in editor.scene.text
    assert '<!-- slowly -->\n  <wait seconds="0.5"/>' in editor.scene.text


def test_targets_and_programs_follow_their_robot_through_renaming_and_deleting(opened):
    editor = opened(TAUGHT)
    naming.rename(editor, "arm", "left")
    naming.rename(editor, "out", "far")
    assert list(editor.model.target["far"].joints) == ["left/Joint1", "left/Joint2"]
    assert editor.model.programs[0].instructions[1].to == "far"
    deleting.delete(editor, ["left"])
    assert (editor.model.targets, editor.model.programs) == ((), ())


def test_choosing_a_table_for_the_cable_check_leaves_a_taught_program_alone(opened, write):
    editor = opened(TAUGHT)
    write("moves.csv", "time,Joint1\n0,0\n")
    properties.set_scene_element(editor, "program", {"filename": "moves.csv"})
    assert [(len(it.instructions), bool(it.file)) for it in editor.model.programs] == [(2, False), (0, True)]


def test_deleting_a_target_takes_its_moves_and_their_waits_and_nothing_else(opened):
    editor = opened(TAUGHT)
    programming.insert_instruction(editor, "cycle", 2, Wait(0.5))
    programming.insert_instruction(editor, "cycle", 3, Grip())
    programming.delete_target(editor, "out")
    assert [(type(it), it.seconds) for it in editor.model.programs[0].steps] == [(Wait, 1.0), (Grip, 0.2)]


def test_the_form_takes_the_joint_of_a_targets_pose_from_its_robot(opened):
    pose = '<pose joint="panda_finger_joint1" value="0.04"/>'
    editor = opened(f'<robot name="panda" source="panda"/><target name="open" robot="panda">{pose}</target>')
    node, specs = editor.outline["open/pose"], ELEMENTS["pose"].attribute
    assert properties.shown_unit(node, specs["value"])[0] == "m"
    assert "panda/panda_joint2" in properties.choices(editor.outline, node, specs["joint"])
    properties.set_target(editor, ["open/pose"], "joint", "panda/panda_joint2")
    assert editor.model.target["open"].joints == {"panda/panda_joint2": 0.04}


def test_a_copy_of_a_robot_or_a_part_has_copies_of_its_targets(opened):
    editor = opened("""<robot name="arm" source="lbr3"/><body name="part" trn="1 0 0" dynamical="false"/>
      <target name="home" robot="arm"><pose joint="Joint1" value="0.5"/></target>
      <target name="pick" frame="part" trn="0 0.1 0"/>""")
    assert copying.repeat(editor, ["arm", "part"], [Pose((0, 0, 2))]) == ["arm_2", "part_2"]
    targets = {it.path: it for it in editor.model.targets}
    assert (targets["home"].joints, targets["home_2"].joints) == ({"arm/Joint1": 0.5}, {"arm_2/Joint1": 0.5})
    assert (targets["pick_2"].frame, targets["pick_2"].pose) == ("part_2", targets["pick"].pose)


CELL = """<robot name="other" source="lbr3" trn="0 0 -5"/><robot name="arm" source="lbr3"/>
<body name="part" trn="1 0 0" dynamical="false"/><suction_cup name="cup" connector="arm/Segment6"/>
<range_sensor name="eye" connector="arm/Segment6"/>
<target name="pick" frame="part" trn="0 0.1 0"/><target name="drop" trn="0.4 0.5 0"/>
<target name="tilt" robot="arm" trn="0.3 0.6 0" rot="0deg@x"/>
<program name="cycle" robot="arm" tool="cup">
  <move to="pick"/><grip with="cup"/><repeat times="2"><move to="drop"/><wait signal="cup.holding"/></repeat>
  <move to="tilt"/><set signal="Joint1.flim" value="90"/><set signal="arm/Joint2.flim" value="80"/>
  <wait signal="eye.range" below="0.1"/><wait signal="other/Joint1.pos" above="1"/>
</program>
<program name="idle" robot="other"><wait seconds="1"/></program>"""


def test_a_copy_of_a_robot_has_a_program_of_its_own_tools_targets_and_signals(opened):
    editor = opened(CELL)
    before = editor.model.programs[0].steps
    copying.repeat(editor, ["arm"], [Pose((0, 0, 2), axis_angle((0, 1, 0), math.pi / 2))])
    original, _, copy = editor.model.programs
    assert (original.steps, copy.path, copy.robot, copy.tool) == (before, "cycle_2", "arm_2", "cup_2")
    assert editor.model.connector["cup_2"].body == "arm_2/Segment6"
    named = [getattr(it, key) for it in copy.steps for key in ("to", "device", "signal") if hasattr(it, key)]
    assert named == [
        *("pick", "cup_2", "drop_2", "cup_2.holding", "tilt_2"),
        *("Joint1.flim", "arm_2/Joint2.flim", "eye_2.range", "other/Joint1.pos"),
    ]
    drop, tilt = editor.model.target["drop_2"], editor.model.target["tilt_2"]
    assert (drop.pose.trn, drop.oriented) == (pytest.approx((0, 0.5, 1.6)), False)
    assert (*tilt.pose.trn, *tilt.pose.rot) == pytest.approx((0, 0.6, 1.7, *axis_angle((0, 1, 0), math.pi / 2)))


def test_a_duplicate_that_steps_aside_makes_the_same_motion_beside_the_original(opened, write):
    editor = opened("""<robot name="arm" source="lbr3"/><target name="out" trn="0.3 0.5 0.1"/>
      <program name="cycle" robot="arm" tool="Segment6"><move to="out"/><wait seconds="0.5"/></program>""")
    made = copying.repeat(editor, ["arm"], [Pose()])
    copying.step_aside(editor, made, (0, 0, 1))
    with linkwork.Simulation() as sim:
        sim.load(write("both.xml", editor.scene.text))
        apart = sim.get("arm_2/Segment6.trn") - sim.get("arm/Segment6.trn")
        assert sim.run_program("cycle", "cycle_2").ok
        assert apart[2] > 0.1
        assert sim.get("arm/Segment6.trn") == pytest.approx((0.3, 0.5, 0.1), abs=0.01)
        assert sim.get("arm_2/Segment6.trn") - sim.get("arm/Segment6.trn") == pytest.approx(apart, abs=1e-3)


def test_the_cable_check_keeps_to_the_robot_with_the_cable_once_that_has_a_copy(opened):
    clamp = '<connector name="clamp" on="arm/Segment6" trn="0.2 0 0"/>'
    rope = cable(fixed("post") + '<node connector="clamp"/>', segment_length=0.1)
    editor = opened(TAUGHT + body("post", (1, 1.2, 0)) + clamp + ROPE + rope)
    copying.repeat(editor, ["arm"], [Pose((0, 0, 2))])
    assert [it.path for it in (*editor.model.programs, editor.model.checked_program)] == ["cycle", "cycle_2", "cycle"]
