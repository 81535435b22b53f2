import math

import numpy as np
import pytest
from programmer import Programmer
from PySide6.QtCore import QPoint

from sim_backend.commands.session import SetSpeed
from sim_backend.formats.data.tables import read_table
from sim_backend.model.programs import JointMove, LineMove, Repeat, SetValue, Wait
from widgets.viewport.gizmo import GizmoHandle


def panda(name="panda", trn="0 0 0"):
    poses = "".join(f'<pose joint="panda_joint{n}" value="{at}deg"/>' for n, at in ((4, -120), (6, 120), (7, 45)))
    return f'<robot name="{name}" source="panda" trn="{trn}">{poses}</robot>'


def box(name, size, trn, more=""):
    shape = f'<connector name="c"/><box name="b" size="{size}"/><attach connector="c" shape="b"/>'
    return f'<body name="{name}" trn="{trn}" {more}>{shape}</body>'


def down(name, trn, more='robot="panda"'):
    return f'<target name="{name}" trn="{trn}" rot="180deg@x" {more}/>'


@pytest.fixture
def opened(user, write):
    def opened(*parts):
        text = "\n".join(['<scene format="1" up="z">', "<ground/>", *parts, "</scene>"])
        user.ask(f'load "{write("cell.xml", text)}"')
        user.ask(SetSpeed(math.inf))
        me = Programmer(user)
        me.show()
        return me

    return opened


def test_every_kind_of_step_is_added_changed_reordered_and_undone(user, opened):
    me = opened(panda())
    for button in ("Move", "Line", "Grip", "Wait", "Set"):
        me.press(button)
    me.detail("Value", "20mm")
    me.choose_step(4)
    me.detail("Until signal", "panda_finger_joint1.pos")
    me.detail("Is below", "10mm")
    me.choose_step(2)
    me.detail("Tool speed", "0.1m/s")
    me.detail("Blend", "5")
    me.press("Repeat")
    me.detail("Times", "3")
    me.press("Release")
    assert me.steps[:4] == ["Move pose", "Repeat 3 times", "│  Line target", "│  Release"]
    me.choose_step(1)
    me.detail("Speed", "1.5 s")
    me.press("later")
    repeat, move, _, wait, write = me.state.program.instructions
    assert [type(it) for it in (repeat, move, wait, write)] == [Repeat, JointMove, Wait, SetValue]
    assert (move.seconds, wait.below, write.value, me.state.steps) == (1.5, 0.01, 0.02, [3])
    line = repeat.instructions[0]
    assert (type(line), line.speed, line.blend) == (LineMove, 0.1, 0.005)
    assert not any("finger" in axis for axis in me.state.targets["pose"].joints)

    text = me.scene.text
    user.enter(me.page.details.fields["Speed"], "150")
    user.wait(lambda: "at most 100%" in user.alert)
    me.choose_step(1)
    me.edit(lambda: user.press("Delete"))
    assert len(me.steps) == 4
    me.edit(lambda: user.press("ctrl+z"))
    assert me.scene.text == text


def test_a_target_moves_with_its_part_can_be_dragged_and_is_red_out_of_reach(user, opened):
    me = opened(panda(), box("part", "0.04 0.04 0.04", "0.5 0 0.02"), down("t", "0 0 0.2", 'frame="part"'))

    def shown():
        return next(pose.trn for _, pose in me.panel.overlay.poses())

    me.bench.selection.set(["part"])
    me.parts.properties.wants_showing.emit()
    me.fill("trn", None, "-0.2")
    user.wait(lambda: shown() == pytest.approx((0.5, -0.2, 0.22), abs=1e-3))
    me.edit(lambda: me.drag(me.at(shown()), me.at((0.4, -0.3, 0.22))))
    assert me.state.targets["t"].pose.trn == pytest.approx((-0.1, -0.1, 0.2), abs=0.015)
    user.wait(lambda: me.panel.overlay.gizmo.pose.trn == shown())
    tip = dict(me.panel.overlay.gizmo.outlines(me.view.lens))[GizmoHandle("move", 2)][1]
    me.edit(lambda: me.drag(me.at(tip), me.at(np.add(tip, (0, 0, 0.1)))))
    assert shown()[2] == pytest.approx(0.32, abs=0.015)

    before = shown()
    me.page.details.fields["Moves with"].setFocus()
    for _ in ("the robot's base", "the world"):
        me.edit(lambda: user.press("Up"))
    assert (me.state.targets["t"].frame, shown()) == ("", pytest.approx(before, abs=1e-4))
    me.press("Line")
    assert not me.previewed().refusal
    assert not me.runs.unreachable
    me.choose_target("t")
    me.detail("X", "2m")
    user.wait(lambda: "t" in me.runs.unreachable and 0 in me.page.steps.faults())


def test_the_move_tool_drags_a_part_and_not_the_target_that_lies_in_it(user, opened):
    me = opened(panda(), box("part", "0.04 0.04 0.04", "0.5 0 0.02"), down("t", "0 0 0.005", 'frame="part"'))
    user.click_action("tool_move")
    user.wait(lambda: me.parts.move.active)
    me.edit(lambda: me.drag(me.at((0.5, 0, 0.025)), me.at((0.5, -0.3, 0.025))))
    assert me.client.model.body["part"].pose.trn == pytest.approx((0.5, -0.3, 0.02), abs=0.04)
    assert me.state.targets["t"].pose.trn == pytest.approx((0, 0, 0.005))


def test_a_collision_is_marked_everywhere_and_a_planned_move_avoids_it(user, opened, tmp_path, monkeypatch):
    post = box("post", "0.06 0.06 0.3", "0.5 0 0.15", 'dynamical="false"')
    program = '<program name="cycle" robot="panda"><plan to="a"/><line to="b"/></program>'
    me = opened(panda(), post, down("a", "0.5 -0.3 0.2"), down("b", "0.5 0.3 0.2"), program)
    result = me.run()
    hit = result.collisions[0]
    assert (result.ok, hit.step, hit.bodies[1]) == (False, 1, "post")
    user.wait(lambda: 1 in me.page.steps.faults())
    assert any("post" in it.message and it.line for it in user.window.problems.problems)
    scrubber = user.window.timeline.scrubber
    user.click(scrubber, QPoint(round(scrubber.x_of(hit.time)), scrubber.height() // 2))
    user.wait(lambda: user.client.looking_back and me.state.steps == [1] and "post" in me.bench.selection.paths)
    assert me.runs.step == 1

    me.choose_step(2)
    me.page.details.fields["Kind"].setFocus()
    me.edit(lambda: user.press("Down"))
    result = me.run()
    assert result.ok, result.reason
    assert not user.client.timeline.marks
    assert not user.window.problems.problems
    row = me.page.results.topLevelItem(1)
    peak = result.joints["panda/panda_joint2"].peak_effort
    assert [row.text(column) for column in (0, 1, 3)] == ["joint2", f"{peak:.1f} N·m", f"{peak / 87:.0%}"]

    monkeypatch.setattr("widgets.programs.program_page.ask_where_to_save", lambda *_: tmp_path / "cycle.csv")
    user.window.menus.actions["export_program"].trigger()
    user.wait((tmp_path / "cycle.csv").exists)
    assert read_table(tmp_path / "cycle.csv").times[-1] == pytest.approx(me.previewed().seconds, abs=0.02)


def test_a_suction_cup_lifts_a_plate_while_a_second_robot_runs_its_own_program(user, opened):
    arm = '<robot name="arm" source="iiwa"><pose joint="lbr_iiwa_joint_4" value="-90deg"/></robot>'
    me = opened(arm, panda(trn="0 1.2 0"), box("plate", "0.2 0.2 0.02", "0.55 0 0.01", 'mass="0.3" inertia="0.001"'))
    me.edit(user.window.menus.actions["add_suction_cup"].trigger)
    assert me.state.tool == "cup"
    me.to_face((0.55, 0, 0.02), "0")
    assert me.ik.end == "cup"
    me.press("Pick")
    me.page.robots.setFocus()
    user.press("Down")
    user.wait(lambda: me.state.robot == "panda" and me.ik.state and me.ik.end == "panda/panda_grasptarget")
    me.ik.refer_to("")
    me.type_pose(Z="300")
    me.press("Line")
    result = me.run("All")
    assert result.ok, result.reason
    assert user.pose("plate")[2] == pytest.approx(0.11, abs=0.01)
    assert user.pose("panda/panda_grasptarget")[2] == pytest.approx(0.3, abs=0.01)

    assert me.page.summary.text().startswith("Cycle")
    alone = me.run()
    me.page.robots.setFocus()
    user.press("Up")
    user.wait(lambda: me.page.summary.text() == f"{alone.seconds:.2f} s, from the run of {alone.program}")


def test_one_click_checks_the_cables_over_the_program(user, opened):
    ends = '<node trn="-0.5 0 0.5"/><node trn="-0.8 0 0.5" length="0.35"/>'
    cable = '<cable_material name="m" young="10MPa"/>'
    cable += f'<cable name="hose" material="m" radius="5mm" segments="8">{ends}</cable>'
    turn = '<target name="t" robot="panda"><pose joint="panda_joint1" value="10deg"/></target>'
    me = opened(panda(), cable, turn, '<program name="cycle" robot="panda"><move to="t"/></program>')
    me.run("Cables")
    user.wait(lambda: user.window.cabling.inspector.findings.program and user.window.cabling.panel.in_sight)
    assert user.axis("panda/panda_joint1").pos == pytest.approx(math.radians(10), abs=0.01)
