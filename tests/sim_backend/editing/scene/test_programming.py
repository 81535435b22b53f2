import math
import random

import pytest

from sim_backend.editing.scene import deleting, naming, properties
from sim_backend.formats.elements import ELEMENTS
from widgets.poses.stores import FileStore, SceneStore, rows_of

TAUGHT = """<var name="lean" value="40deg"/>
<robot name="arm" source="lbr3"/>
<target name="out" robot="arm"><pose joint="Joint1" value="$lean"/><pose joint="Joint2" value="0"/></target>
<program name="cycle" robot="arm">
  <wait seconds="1"/>
  <move to="out"/> <!-- slowly -->
</program>"""


def test_replacing_a_target_keeps_the_text_of_what_stays(opened, tmp_path):
    editor = opened(TAUGHT)
    store = SceneStore("arm", tmp_path / "none.json", editor)
    joints = {"arm/Joint1": math.radians(40), "arm/Joint2": 0.25, "arm/Joint3": -0.5}
    store.store("out", joints)
    store.retime("cycle", 1, "wait", 0.5)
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


def test_deleting_the_only_pose_of_a_robots_own_file_in_a_scene_does_not_bring_it_back(opened, write):
    file = write("lbr3_poses.json", '{"format": 1, "poses": {"<b>$a/b": {"Joint1": 0.5, "gone": 1}}}')
    store = SceneStore("arm", file, opened('<robot name="arm" source="lbr3"/>'))
    store.read_file()
    store.delete("<b>$a/b")
    assert not store.contents.targets
    store.undo()
    assert list(store.contents.targets) == ["<b>$a/b"]


@pytest.mark.parametrize("seed", range(3))
def test_any_edits_give_the_same_in_a_scene_as_in_a_file_and_undo_restores_the_text(opened, tmp_path, seed):
    editor = opened('<attr unit_rotation="deg" unit_time="ms"/>\n<robot name="arm" source="lbr3"/>')
    before, chance = editor.scene.text, random.Random(seed)
    stores = FileStore("arm", tmp_path / "own.json"), SceneStore("arm", tmp_path / "none.json", editor)

    def rows(store):
        return [row[:3] for program in store.contents.programs.values() for row in rows_of(program)]

    for count in range(20):
        poses, moves = list(stores[0].contents.targets), len(rows(stores[0]))
        edits = [("store", chance.choice([f"p{count}", *poses]), {"arm/Joint1": chance.uniform(-1, 1)})]
        if poses:
            pose = chance.choice(poses)
            edits += [("delete", pose), ("rename", pose, f"r{count}"), *[("add_move", "cycle", pose)] * 4]
        if moves:
            row = chance.randrange(moves)
            edits += [("remove_move", "cycle", row), ("retime", "cycle", row, "seconds", 1.5)]
            edits += [("retime", "cycle", row, "wait", seconds) for seconds in (0, 0.25, 3)]
            edits += [("swap_moves", "cycle", row)] * 3 * (row + 1 < moves)
        name, *arguments = chance.choice(edits)
        for store in stores:
            getattr(store, name)(*arguments)
        assert rows(stores[1]) == rows(stores[0])
        in_file, in_scene = ({key: it.joints["arm/Joint1"] for key, it in s.contents.targets.items()} for s in stores)
        assert in_scene == pytest.approx(in_file, abs=1e-6)
    while stores[1].can_undo:
        stores[1].undo()
    assert editor.scene.text == before


def test_the_form_takes_the_joint_of_a_targets_pose_from_its_robot(opened):
    pose = '<pose joint="panda_finger_joint1" value="0.04"/>'
    editor = opened(f'<robot name="panda" source="panda"/><target name="open" robot="panda">{pose}</target>')
    node, specs = editor.outline["open/pose"], ELEMENTS["pose"].attribute
    assert properties.shown_unit(node, specs["value"])[0] == "m"
    assert "panda/panda_joint2" in properties.choices(editor.outline, node, specs["joint"])
    properties.set_target(editor, ["open/pose"], "joint", "panda/panda_joint2")
    assert editor.model.target["open"].joints == {"panda/panda_joint2": 0.04}
