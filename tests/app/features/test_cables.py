"""Cables at the real window, by mouse and keys."""

import math

import numpy as np
import pytest
from cable_scenes import ROPE, G, body, cable, fixed, material, solid, through
from PySide6.QtCore import QPoint
from scene_builder import Builder

from sim_backend.commands.cables import CheckCables
from sim_backend.commands.files import Load
from sim_backend.commands.run import Run, Stop
from sim_backend.commands.session import SetSpeed
from sim_backend.editing import markup

VIEW = '<view eye="0 1 2.4" target="0 1 0"/>'


@pytest.fixture
def builder(user):
    return Builder(user)


@pytest.fixture
def opened(builder, write):
    def opened(content):
        builder.user.ask(Load(str(write("scene.xml", f'<scene format="1">\n{VIEW}\n{content}\n</scene>')), alone=True))
        builder.settle()
        return builder.window.cabling

    return opened


def press_and_move(builder, start, end):
    builder.user.point_at(*builder.at(start))
    builder.user.xdotool("mousedown", 1)
    builder.user.point_at(*builder.at(end))


def click_then(builder, point, condition):
    builder.user.click(*builder.at(point))
    builder.user.wait(condition)


def life(check_pane):
    return next((it.peak.value for it in check_pane.rows.listed if it.quantity.title == "Life"), math.inf)


def test_the_check_marks_a_failure_leads_to_it_and_passes_once_the_span_is_longer(builder, tmp_path):
    user, client, parts = builder.user, builder.client, builder.window.cabling
    assert not parts.panel.isVisible()
    user.ask(Load("dress_pack", alone=True))
    user.wait(lambda: parts.panel.built)
    inspector, check_pane = parts.inspector, parts.panel.check_pane
    user.ask(SetSpeed(4))
    user.click(check_pane.check)
    user.wait(lambda: inspector.verdicts and not inspector.findings.unfinished)
    assert check_pane.summary.text().startswith("Fails")
    assert min(places[0] for _, places in parts.markers.overloaded) > 0.74  # Only about the wrist, from 0.77 m on.

    worst, scrubber = inspector.verdicts[0].peak, builder.window.timeline.scrubber
    eye = builder.view.lens.eye
    user.click(check_pane.rows.viewport(), check_pane.rows.visualItemRect(check_pane.rows.topLevelItem(0)).center())
    user.wait(lambda: client.looking_back)
    assert client.frame.time == pytest.approx(worst.time)
    assert builder.view.lens.sees(builder.view.graph.tubes["pack"].point_at(worst.at), within=0.1)
    assert "limit 25.0 mm" in parts.markers.reading
    assert parts.panel.plot.now.yData.max() == pytest.approx(worst.value, rel=0.1)
    user.press("shift+F7")
    user.wait(lambda: not client.looking_back)
    assert builder.view.lens.eye == pytest.approx(eye)
    user.click(scrubber, QPoint(round(scrubber.x_of(worst.time)), 10))
    user.wait(lambda: inspector.visited)

    check_pane.save_report(tmp_path / "report.html")
    user.wait((tmp_path / "report.html").exists)
    assert inspector.findings.summary in (tmp_path / "report.html").read_text(encoding="utf-8")

    user.click(parts.panel.spans)
    dialog = builder.dialog()
    assert [it.text().partition(":")[0] for it in dialog.remarks] == ["passes", "passes", "fails"]
    builder.edit(lambda: user.enter(dialog.spans[2], "200"))
    assert '<var name="wrist" value="200mm"/>' in builder.scene.text
    assert not client.timeline.marks
    user.wait(builder.window.isActiveWindow)
    user.click(check_pane.check)
    user.wait(lambda: inspector.verdicts and not inspector.findings.unfinished)
    assert check_pane.summary.text().startswith("Passes all 3 limits")
    assert not parts.markers.overloaded
    bend = check_pane.rows.topLevelItem(0)
    assert (bend.text(4), bend.text(5)) == ("span 3", f"was {1000 / worst.value:.1f} mm")

    user.click(parts.panel.data_sheet)
    sheet = builder.dialog().sheet
    builder.edit(lambda: user.enter(sheet["min_bend_radius"], "5cm"))
    assert 'min_bend_radius="50mm"' in builder.scene.text
    user.wait(lambda: check_pane.summary.text().startswith("Fails 1 of 3"))

    lives = [math.inf]
    for radius in ("100", "50"):
        user.wait(builder.window.isActiveWindow)
        parts.panel.data_sheet.click()
        sheet = builder.dialog().sheet
        sheet["bend_cycles"].setText("5e6")
        builder.edit(lambda sheet=sheet, radius=radius: user.enter(sheet["flex_radius"], radius))
        user.wait(lambda: life(check_pane) not in lives)
        lives.append(life(check_pane))
    assert lives[2] == pytest.approx(4 * lives[1])  # The damage of a cycle goes with the square of its range.


def test_a_running_check_carries_on_through_save_as(builder, opened, write, tmp_path):
    write("pull.csv", "time,load.force[1]\n0,0\n3000,-20\n")  # This outlasts the test.
    ends = body("hook", (0, 1.2, 0)) + body("load", (0, 0.8, 0), 10)
    rope = material(young="1GPa", max_tension=300) + cable(fixed("hook") + fixed("load"), segment_length=0.1)
    user, inspector = builder.user, opened(ends + rope + '<program filename="pull.csv"/>').inspector
    builder.window.cabling.panel.wants_showing.emit()
    user.client.send(CheckCables(), (replies := []).append)
    user.wait(lambda: inspector.findings.recorded)

    (tmp_path / "other").mkdir()
    user.press("ctrl+shift+s")
    builder.dialog()
    user.type(str(tmp_path / "other" / "copy.xml"))
    user.press("Return")
    user.wait(lambda: user.client.model.file.endswith("copy.xml") and user.client.frame)
    later = user.client.frame.time + 0.2
    user.wait(lambda: replies or (user.client.frame.time > later and inspector.findings.recorded))
    assert (replies, user.alert, inspector.findings.unfinished) == ([], "", True)


def test_saving_keeps_a_checks_notes_and_convergence_but_a_heavier_load_does_not(builder, opened, write, tmp_path):
    write("pull.csv", "time,load.force[1]\n0,0\n0.2,-20\n")
    ends = body("hook", (0, 1.2, 0)) + body("load", (0, 0.8, 0), 10)
    rope = material(young="1GPa", max_tension=300) + cable(fixed("hook") + fixed("load"), segment_length=0.1)
    user, inspector = builder.user, opened(ends + rope + '<program filename="pull.csv"/>').inspector
    builder.window.cabling.panel.wants_showing.emit()
    user.ask(CheckCables(True))
    user.wait(lambda: inspector.findings.finer and not inspector.findings.unfinished)
    notes = inspector.findings.notes

    def report():
        builder.window.cabling.panel.check_pane.save_report(file := tmp_path / f"{builder.client.frame.revision}.html")
        user.wait(file.exists)
        return file.read_text(encoding="utf-8")

    (tmp_path / "other").mkdir()
    user.press("ctrl+shift+s")
    builder.dialog()
    user.type(str(tmp_path / "other" / "copy.xml"))
    user.press("Return")
    builder.settle(lambda: builder.client.model.file.endswith("copy.xml"))
    assert "was changed" not in report()
    user.wait(lambda: inspector.findings.finer and inspector.findings.notes == notes)

    documents, load = builder.bench.documents, builder.client.model.body["load"]
    heavier = markup.set_attribute(builder.scene, documents.element(load.origin.span), "mass", "11")
    builder.edit(lambda: documents.apply("Load", [heavier]))
    assert "The scene was changed" in report()
    user.wait(lambda: not inspector.findings.finer)


def test_a_cable_is_laid_on_an_arm_from_a_data_sheet_and_a_bad_figure_loses_nothing(builder):
    user, client, lay = builder.user, builder.client, builder.window.cabling.lay
    user.ask(Load("lbr3", alone=True))
    builder.window.menus.actions["add_cable"].trigger()
    builder.settle(lambda: lay.active)
    for count, height in enumerate((0.14, 0.41, 0.66), 1):
        click_then(builder, (0, height, 0), lambda count=count: len(lay.stops) == count)
    user.press("Return")
    dialog = builder.dialog()
    user.enter(dialog.spans[0], "100")
    user.wait(lambda: "Span 1 cannot reach" in dialog.note.text())
    user.enter(dialog.sheet["min_bend_radius"], "3cm")
    user.enter(dialog.sheet["mass_per_length"], "70")
    builder.edit(lambda: user.enter(dialog.spans[0], "330"))
    (laid,) = client.model.cables
    material = client.model.cable_material[laid.material]
    assert (material.min_bend_radius, material.mass_per_length, laid.nodes[1].length) == pytest.approx(
        (0.03, 0.07, 0.33)
    )
    assert builder.window.cabling.panel.isVisible()
    user.ask("settle 2")
    # Clear of the links, the clamps bear little more than its weight and its wish to straighten.
    user.ask("step")
    loads = builder.window.cabling.inspector
    user.wait(lambda: loads.findings.notes and loads.findings.cables)
    assert max(it.force for it in loads.findings.cables[0].clamps) < 10


def test_a_click_reads_a_cable_colours_follow_its_tension_and_a_drag_pulls_it(builder, opened):
    user, client = builder.user, builder.client
    ends = body("hook", (0, 1.5, 0)) + body("load", (0, 0.5, 0), 1)
    parts = opened(ends + ROPE + cable(fixed("hook") + fixed("load"), radius=0.02, segment_length=0.05))
    user.ask("settle")
    assert not parts.panel.in_sight
    click_then(builder, (0, 1.25, 0), lambda: parts.inspector.at is not None and parts.panel.plot)
    assert builder.bench.selection.paths == ("rod",)
    assert parts.inspector.at == pytest.approx(0.25, abs=0.01)
    weight = 1100 * np.pi * 0.02**2 * G
    assert float(parts.markers.reading.split()[-2]) == pytest.approx(G + 0.75 * weight, rel=0.02)

    parts.inspector.show("tension", coloured=False)
    user.click(parts.panel.colour, QPoint(8, parts.panel.colour.height() // 2))
    user.wait(parts.colouring.isVisible)
    assert parts.colouring.top == 50
    assert parts.panel.plot.now.yData[[0, -1]] == pytest.approx([G + weight, G], rel=0.05)
    colours = builder.view.graph.tubes["rod"].vertices["a_color"]
    assert colours[5, 2] < colours[-40, 2]  # Bluer where it is slacker.

    user.ask(Run())
    press_and_move(builder, (0, 0.6, 0), (0.4, 0.8, 0))
    user.wait(lambda: client.frame.cables[0].pull and user.pose("load")[0] > 0.3)
    user.xdotool("mouseup", 1)
    user.wait(lambda: not client.frame.cables[0].pull)
    user.ask(Stop())
    client.timeline.seek(0)
    assert builder.view.graph.tubes["rod"].points[:, 0] == pytest.approx(0)


def test_a_place_behind_a_body_is_shown_from_a_side_that_sees_it_and_colours_end_at_the_limit(builder, opened):
    ends = body("hook", (0, 1.2, 0)) + body("load", (0, 0.8, 0), 10)
    wall = solid("wall", 'box size="0.6 1 0.05"', (0, 1, 0.1))
    parts = opened(wall + ends + material(young="1GPa", max_tension=30) + cable(fixed("hook") + fixed("load")))
    builder.user.ask("run 0.2")
    builder.user.wait(lambda: parts.inspector.findings.cables)
    parts.inspector.go_to(parts.inspector.verdicts[0])
    assert builder.view.lens.eye[2] < 0.1 or abs(builder.view.lens.eye[0]) > 3 * builder.view.lens.eye[2]
    parts.inspector.show("tension", coloured=True)
    builder.client.timeline.to_present()
    assert parts.colouring.top == 30
    parts.panel.wants_showing.emit()
    assert [it.quantity.title for it in parts.panel.check_pane.rows.listed[:1]] == ["Tension"]
    assert parts.panel.check_pane.rows.listed[-1].quantity.title == "Clamp load"


def test_nodes_are_dragged_clamps_are_added_and_the_editor_shows_the_dry_run(builder, opened):
    user, client, window = builder.user, builder.client, builder.window
    post = solid("post", 'box size="0.2 0.2 0.2"', (0, 0.6, 0))
    parts = opened(post + ROPE + "\n" + cable(through([(-0.5, 1, 0), (0.5, 1, 0)]), segment_length=0.05))
    click_then(builder, (0.2, 1, 0), lambda: parts.handles.points)
    press_and_move(builder, (0.5, 1, 0), (0.3, 1.6, 0))
    builder.edit(lambda: user.xdotool("mouseup", 1))
    assert client.model.cables[0].nodes[1].pose.trn == pytest.approx((0.3, 1.6, 0), abs=0.015)

    def clamp(at):
        window.menus.actions["add_clamp"].trigger()
        click_then(builder, builder.view.graph.tubes["rod"].point_at(at), lambda: parts.clamp.place)
        click_then(builder, (0, 0.6, 0.1), lambda: not parts.clamp.active)

    builder.edit(lambda: clamp(0.5))
    assert client.model.cables[0].clamps[0].at == pytest.approx(0.5, abs=0.02)
    user.ask("step")
    clamp(0.8)
    user.wait(lambda: len(client.frame.cables[0].anchors) == 2)
    assert len(client.model.cables[0].clamps) == 1
    assert [it.at for it in parts.markers.late_clamps] == pytest.approx([0.8], abs=0.02)

    builder.tab("Editor")
    builder.bench.selection.set(["rod"])
    user.wait(lambda: "20 segments of" in window.editor.footer.message.text())


def test_a_gripper_is_added_by_its_jaws_and_its_grip_is_drawn_with_its_force(builder, opened):
    user, client = builder.user, builder.client
    jaws = "".join(
        f'<body name="{name}" mass="0.1" inertia="1e-4"><connector name="middle" axis="{side} 0 0"/>'
        f'<attach connector="middle" shape="pad"/></body><slider name="{name}_slide" sock="palm/{name}" '
        f'plug="{name}/middle" pos="0.06" targetpos="0.06" spring="2000" damper="50"/>'
        for name, side in (("left", -1), ("right", 1))
    )
    palm = (
        '<body name="palm" dynamical="false" trn="0 1 0"><connector name="left" axis="-1 0 0"/>'
        '<connector name="right" axis="1 0 0"/></body><box name="pad" size="0.06 0.06 0.06"/>'
    )
    rope = cable(through([(0, 1.2, 0), (0, 0.7, 0)]), segment_length=0.02)
    parts = opened('<gravity accel="0 0 0"/>' + palm + jaws + ROPE + rope)
    builder.window.menus.actions["add_gripper"].trigger()
    click_then(builder, (-0.06, 1, 0.03), lambda: parts.gripper.jaw)
    builder.edit(lambda: user.click(*builder.at((0.06, 1, 0.03))))
    for name in ("left", "right"):
        user.ask(f"set {name}_slide.targetpos 0.03")
    user.ask("run 0.5")
    (grip,) = parts.markers.grips
    assert grip.at == pytest.approx(0.2, abs=0.03)
    user.ask(Run())
    press_and_move(builder, (0, 0.8, 0), (0, 0.6, 0))
    user.wait(lambda: client.frame.grips[0].force[1] < -1)
    user.xdotool("mouseup", 1)
    user.ask(Stop())
    marker = builder.view.grab_image().pixelColor(builder.at(client.frame.grips[0].point)[1])
    assert marker.green() > 150 > 3 * marker.red()


def test_a_cable_with_no_body_beside_it_runs_from_the_toolbar(builder, opened):
    opened(ROPE + cable(through([(-0.5, 1, 0), (0.5, 1, 0)]), segment_length=0.1))
    builder.user.click_action("run")
    builder.user.wait(lambda: builder.client.frame.cables and builder.client.frame.cables[0].points[0][1] < 0.9)


def test_a_scene_without_cables_shows_nothing_of_them(user):
    user.ask(Load("dress_pack", alone=True))
    assert user.window.cabling.panel.isVisible()
    user.ask(Load("lbr3", alone=True))
    assert not user.window.cabling.panel.isVisible()
    assert not user.window.menus.actions["check_cables"].isEnabled()
    assert not user.window.view_panel.view.toolbox.isVisible()
