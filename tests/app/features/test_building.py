import json
import subprocess
import sys

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QApplication, QLineEdit
from scene_builder import Builder

from widgets.viewport.gizmo import GizmoHandle

SCENE = """<scene format="1">
  <ground/>
  <view eye="0.6 1.2 2" target="0 0.1 0"/>
  <attr unit_length="mm"/>
  <box name="cube" size="200"/>
  <body name="a" trn="-400 100 0" inertia="1e4"><connector name="c"/><attach connector="c" shape="cube"/></body>
  <body name="b" trn="400 100 0" inertia="1e4"><connector name="c"/><attach connector="c" shape="cube"/></body>
  <body name="post" trn="0 500 -900" dynamical="false"><connector name="c"/></body>
  <body name="arm"><connector name="c"/></body>
  <hinge name="pin" sock="post/c" plug="arm/c" vel="1"/>
  <for var="i" end="2">
    <body name="d$i" trn="-900+1800*$i 100 -900"><connector name="c"/><attach connector="c" shape="cube"/></body>
  </for>
</scene>
"""


@pytest.fixture
def builder(user):
    builder = Builder(user)
    yield builder
    user.xdotool("mouseup", 1)
    for document in builder.bench.documents.unsaved:
        builder.bench.documents.close(document)


@pytest.fixture
def at_work(builder, write):
    builder.user.ask(f'load "{write("scene.xml", SCENE)}"')
    builder.tab("Scene")
    builder.tab("Properties")
    builder.user.click_action("tool_move")
    builder.user.wait(lambda: builder.parts.move.active)
    return builder


def test_a_scene_is_built_saved_and_run_again_with_mouse_and_keys_alone(user, builder, tmp_path):
    user.click_action("new_scene")
    builder.settle(lambda: user.client.model.file and builder.parts.move.active)

    builder.tab("Library")
    cards = user.window.library.cards
    card = cards.item([entry.name for entry in cards.entries].index("lbr3"))
    cards.scrollToItem(card)
    builder.edit(
        lambda: builder.drag((cards.viewport(), cards.visualItemRect(card).center()), builder.at((0, 0, -0.6)))
    )
    assert user.client.model.robot["lbr3"].shift.trn == pytest.approx((0, 0, -0.6), abs=0.05)

    builder.tab("Scene")
    builder.add_box("domino", "0.03 0.3 0.12", "-0.7 0.16 0.6")
    builder.fill("rot", None, None, "-15")
    builder.edit(lambda: builder.button("duplicate"))
    builder.fill("rot", None, None, "0")
    builder.fill("trn", "-0.55", "0.15", "0.6")
    builder.button("repeat")
    builder.dialog()
    user.type("6")
    builder.confirm()

    builder.add_box("post", "0.1 0.8 0.1", "0.4 0.4 0")
    builder.add_box("door", "0.4 0.6 0.04", "-0.6 0.4 0")
    builder.button("tool_join")
    user.wait(lambda: builder.parts.join.active)
    user.click(*builder.at((-0.795, 0.4, 0.02)))
    user.wait(lambda: builder.parts.join.spots)
    user.click(*builder.at((0.45, 0.4, 0.05)))
    dialog = builder.dialog()
    user.click(dialog.fix, QPoint(8, dialog.fix.height() // 2))
    user.wait(dialog.fix.isChecked)
    builder.confirm()
    assert user.client.model.ends(user.client.model.joint["door_hinge"]) == ("post", "door")

    user.press("ctrl+s")
    builder.dialog()
    user.type(str(tmp_path / "yard"))
    builder.confirm()
    assert user.client.model.file == str(tmp_path / "yard.xml")
    assert not builder.bench.documents.unsaved
    user.press("F5")
    user.wait(lambda: user.client.frame.time > 0.1)
    user.press("F5")

    wanted = ("domino_7.trn", "door_hinge.pos", "door.trn", "lbr3/Joint1.pos")
    command = [
        sys.executable,
        "-m",
        "app",
        "run",
        tmp_path / "yard.xml",
        "--seconds",
        "3",
        "--set",
        "door_hinge.vel=-0.2",
    ]
    done = subprocess.run(
        [*command, *(it for name in wanted for it in ("--get", name))], capture_output=True, check=True
    )
    values = json.loads(done.stdout)
    assert values["domino_7.trn"][1] < 0.05, "the last domino has fallen"
    assert values["door_hinge.pos"] == pytest.approx(-0.6, abs=0.05)
    assert values["door.trn"][1] == pytest.approx(0.4, abs=1e-3)
    assert values["lbr3/Joint1.pos"] == pytest.approx(0, abs=0.01)


def test_a_drag_of_an_arrow_changes_one_number_and_is_one_step_and_escape_cancels(user, at_work):
    at_work.choose("a")
    arrow = dict(at_work.parts.move.gizmo.outlines(at_work.view.lens))[GizmoHandle("move", 1)][1]
    start, end = at_work.at(arrow), at_work.at(arrow + np.array((0, 0.2, 0)))
    at_work.drag(start, end, release=False)
    user.wait(lambda: at_work.view.graph.pose("a").trn[1] > 0.25)
    user.press("Escape")
    user.xdotool("mouseup", 1)
    user.wait(lambda: at_work.view.graph.pose("a").trn[1] == pytest.approx(0.1))
    assert at_work.scene.text == SCENE

    at_work.edit(lambda: at_work.drag(start, end))
    assert at_work.scene.text == SCENE.replace("-400 100 0", "-400 300 0")
    at_work.edit(lambda: user.press("ctrl+z"))
    assert at_work.scene.text == SCENE


def test_a_body_is_dropped_onto_the_one_below_and_resized_by_its_top(user, at_work):
    at_work.choose("a")
    at_work.fill("trn", "330", "700", "50")
    at_work.edit(lambda: at_work.button("drop"))
    assert user.pose("a")[1] == pytest.approx(0.3, abs=1e-5)
    user.click_action("tool_resize")
    user.wait(at_work.parts.resize.handles)
    top = at_work.parts.resize.handles()[1, 1]
    at_work.edit(lambda: at_work.drag(at_work.at(top), at_work.at(top + np.array((0, 0.1, 0)))))
    assert 'size="200 300 200"' in at_work.scene.text
    assert user.pose("a")[1] == pytest.approx(0.35, abs=1e-5)


def test_measuring_snaps_to_corners(user, at_work):
    user.click_action("tool_measure")
    user.wait(lambda: at_work.parts.measure.active)
    for count, corner in enumerate([(-0.307, 0.193, 0.1), (0.307, 0.193, 0.1)], 1):
        user.click(*at_work.at(corner))
        user.wait(lambda count=count: len(at_work.parts.measure.spots) == count)
    assert at_work.parts.measure.reading.startswith("600.0 mm")


def test_a_pull_edits_nothing_an_edit_keeps_the_run_and_the_pose_can_be_kept(user, at_work):
    user.click_action("run")
    user.wait(lambda: user.client.running)
    at_work.drag(at_work.at((-0.4, 0.1, 0.1)), at_work.at((-0.1, 0.5, 0.1)), release=False)
    user.wait(lambda: user.pose("a")[1] > 0.2)
    user.xdotool("mouseup", 1)
    user.wait(lambda: user.pose("a")[1] < 0.12)
    assert at_work.scene.text == SCENE

    time, angle = user.client.frame.time, user.axis("pin").pos
    at_work.edit(lambda: at_work.button("add_sphere"))
    assert user.client.running
    assert user.client.frame.time >= time
    assert user.axis("pin").pos >= angle > 0
    user.click_action("run")
    user.wait(lambda: not user.client.running)
    place = user.pose("a")[:3].copy()
    at_work.edit(lambda: at_work.button("keep_pose"))
    user.click_action("reset")
    user.wait(lambda: user.client.frame.time == 0)
    assert user.pose("a")[:3] == pytest.approx(place, abs=1e-4)


def test_the_tree_renames_filters_copies_and_says_what_a_deletion_takes(user, at_work):
    tree = at_work.parts.scene.tree
    at_work.choose("post")
    user.press("F2")
    user.wait(lambda: tree.state() == tree.State.EditingState)
    user.type("pillar")
    at_work.confirm()
    assert at_work.scene.text == SCENE.replace("post", "pillar")
    user.press("Delete")
    assert 'The hinge "pin" goes too.' in at_work.dialog().text()
    at_work.confirm()
    assert not user.client.model.joints

    at_work.choose("b")
    user.press("ctrl+c")
    at_work.edit(lambda: user.press("ctrl+v"))
    assert at_work.bench.selection.paths == ("b_2",)
    user.enter(at_work.parts.scene.filter, "b_")
    user.wait(lambda: list(tree.items) == ["b_2"])


def test_the_tree_keeps_its_rows_through_a_move_and_takes_back_a_refused_name(user, at_work):
    tree, session = at_work.parts.scene.tree, at_work.parts.session
    at_work.choose("a")
    row = tree.items["a"]
    with user.qtbot.waitSignal(session.changed, timeout=90_000):
        session.attempt(lambda: session.editor.apply(session.editor.setting(session.outline["a"], {"trn": "0 100 0"})))
    assert tree.items["a"] is row
    row.setText(0, "a/b")
    user.wait(lambda: tree.items["a"].text(0) == "a")


def test_hiding_and_locking_are_no_edits_and_ctrl_click_adds_to_the_selection(user, at_work):
    selection = at_work.bench.selection
    user.click(*at_work.at((-0.4, 0.1, 0.1)))
    user.wait(lambda: selection.paths == ("a",))
    user.hold("ctrl")
    user.click(*at_work.at((0.4, 0.1, 0.1)))
    user.wait(lambda: selection.paths == ("a", "b"))
    user.let_go("ctrl")
    assert len(at_work.parts.scene.tree.selectedItems()) == 2
    user.click(*at_work.row("a", 1))
    user.wait(lambda: at_work.view.graph.hidden == {"a"})
    user.click(*at_work.row("b", 2))
    user.wait(lambda: at_work.view.locked == {"b"})
    user.click(*at_work.at((0.48, 0.02, 0.1)))
    user.wait(lambda: not selection.paths)
    assert at_work.bench.documents.next_undo is None


def test_a_body_from_a_loop_offers_to_be_expanded(user, at_work):
    at_work.choose("d1")
    user.press("Delete")
    notice = at_work.parts.session.notice
    user.wait(lambda: "comes from the loop on line 11" in notice.text)
    at_work.edit(lambda: user.click(notice.buttons["Expand It"]))
    assert [path for path in user.client.model.body if path[0] == "d"] == ["d0"]
    user.press("ctrl+z")
    at_work.settle(lambda: at_work.scene.text == SCENE)


def test_a_joint_is_dragged_from_the_tree_into_a_plot(user, at_work):
    at_work.tab("Plots")
    plots = user.window.plots
    with user.qtbot.waitSignal(
        user.client.replied,
        check_params_cb=lambda command, _: "pin.pos" in getattr(command, "signals", ()),
        timeout=90_000,
    ):
        at_work.drag(at_work.row("pin"), (plots, plots.rect().center()))


def test_a_box_added_to_a_robot_opened_alone_starts_a_scene_that_holds_both(user, builder):
    user.ask("load rover")
    builder.tab("Scene")
    builder.button("add_box")
    builder.settle(lambda: "box" in user.client.model.body)
    assert 'source="rover"' in builder.scene.text


def test_saving_offers_to_take_in_a_robot_that_the_console_added(user, at_work):
    user.ask("load crane")
    at_work.edit(lambda: at_work.button("add_box"))
    user.press("ctrl+s")
    notice = at_work.parts.session.notice
    user.wait(lambda: "crane" in notice.text)
    at_work.edit(lambda: user.click(notice.buttons["Add to the Scene"]))
    assert list(user.client.model.robot) == ["crane"]
    assert 'source="crane"' in at_work.scene.text


def test_new_things_stand_on_the_table_and_a_buried_one_is_lifted_onto_it(user, builder, write):
    table = """<box name="top" size="1.5 0.4 1.5"/>
      <body name="table" trn="0 0.2 0" dynamical="false">
        <connector name="c"/><attach connector="c" shape="top"/></body>"""
    scene = write("s.xml", f'<scene><ground/><view eye="1 1.5 2" target="0 0.3 0"/>{table}</scene>')
    user.ask(f'load "{scene}"')
    builder.tab("Scene")
    for action in ("add_box", "add_sphere"):
        builder.edit(lambda action=action: builder.button(action))
    box, ball = user.pose("box")[:3], user.pose("sphere")[:3]
    assert (box[1], ball[1]) == pytest.approx((0.5, 0.5))
    assert 0.2 < np.abs(box - ball).max() < 0.5
    builder.fill("trn", None, "0.15", None)
    builder.edit(lambda: builder.button("drop"))
    assert user.pose("sphere")[1] == pytest.approx(0.5, abs=1e-5)


def test_a_ring_turns_in_round_steps_and_a_local_arrow_then_moves_along_the_turned_axis(user, at_work):
    at_work.choose("a")
    gizmo, centre = at_work.parts.move.gizmo, np.array((-0.4, 0.1, 0))
    radius = np.linalg.norm(dict(gizmo.outlines(at_work.view.lens))[GizmoHandle("turn", 2)][0] - centre)
    ends = (at_work.at(centre + radius * np.array((np.cos(it), np.sin(it), 0))) for it in np.radians((130, 160)))
    at_work.edit(lambda: at_work.drag(*ends))
    assert 'rot="30deg@z"' in at_work.scene.text
    at_work.button("local_axes")
    user.wait(lambda: gizmo.local)
    arrow, along = dict(gizmo.outlines(at_work.view.lens))[GizmoHandle("move", 0)][1], np.array((0.75**0.5, 0.5, 0))
    at_work.edit(lambda: at_work.drag(at_work.at(arrow), at_work.at(arrow + 0.2 * along)))
    assert user.pose("a")[:3] == pytest.approx(centre + 0.2 * along, abs=1e-6)


def test_an_arc_of_a_whole_turn_is_a_regular_polygon(user, at_work):
    at_work.choose("b")
    at_work.button("repeat")
    at_work.dialog()
    user.type("6\t")
    user.press("Down")
    user.type("\t\t400\t360")
    at_work.confirm()
    places = np.array([user.pose(path)[:3] for path in user.client.model.body if path[0] == "b"])
    assert np.linalg.norm(places - places.mean(axis=0), axis=1) == pytest.approx([0.4] * 6, abs=1e-5)


def test_the_dialog_for_a_mesh_offers_no_folder_as_its_file_in_a_fresh_home(user, builder):
    builder.tab("Scene")
    user.click_action("new_scene")
    builder.settle(lambda: user.client.model.file)
    builder.button("add_mesh")
    dialog = builder.dialog()
    assert dialog.findChild(QLineEdit, "fileNameEdit").text() == ""
    dialog.reject()


def test_the_boxes_of_the_form_end_in_line_and_a_label_has_the_menu_of_its_number(user, builder):
    user.ask("load fourbar")
    builder.tab("Properties")
    builder.bench.selection.set(["fourbar/drive"])
    form = builder.parts.properties
    user.wait(lambda: "damper" in form.fields and form.fields["damper"].isVisible())
    user.wait(lambda: len({form.fields[name].boxes[0].width() for name in ("damper", "spring", "pos")}) == 1)
    builder.edit(lambda: form.fields["pos"].commit("10"))
    user.wait(lambda: user.window.menus.actions["undo"].text().endswith("Change Start"))
    field = form.fields["break_force"]
    user.click(field.parentWidget().layout().labelForField(field), button=3)
    user.wait(QApplication.activePopupWidget)
    assert QApplication.activePopupWidget().actions()[0].text() == "Make a &Variable…"


@pytest.mark.parametrize("name", ["arm", "lab1.2"])
def test_a_scene_gets_its_ending_whatever_its_name(user, builder, tmp_path, monkeypatch, name):
    (tmp_path / "work" / "arm").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "work")  # Qt looks for a folder of that name here, and then adds no ending.
    user.click_action("new_scene")
    builder.settle(lambda: user.client.model.file)
    user.press("ctrl+shift+s")
    builder.dialog()
    user.type(name)
    user.press("Return")
    builder.settle(lambda: name in user.client.model.file.rpartition("/")[2])
    assert user.client.model.file.endswith(f"/{name}.xml")
