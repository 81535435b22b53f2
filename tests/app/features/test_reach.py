import math

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage

from sim_backend.model.pose import axis_angle, multiply, rotation_matrix
from widgets.scene_tools.ik_state import TOOL_FRAME
from widgets.viewport.gizmo import GizmoHandle


def start(user, source):
    user.ask(f"load {source}")
    user.click_action("tool_reach")
    ik = user.window.reach.ik
    user.wait(lambda: ik.state and ik.state.axes and user.window.reach.table.rows)
    return ik, user.window.view_panel.view


def settled(user, ik):
    user.wait(lambda: ik.goal and not ik.busy and not ik.state.on_its_way)
    return np.array(ik.state.pose.trn)


def pixel(view, point):
    return view.project(tuple(point)).toPoint()


def drag(user, view, *points, release=True):
    user.point_at(view, points[0])
    user.xdotool("mousedown", 1)
    for point in points[1:]:
        user.point_at(view, point)
    if release:
        user.xdotool("mouseup", 1)


def under(view, point, place):
    return (pixel(view, point) - place).manhattanLength() <= 1


@pytest.mark.parametrize("up", ["y", "z"])
def test_after_a_quarter_turn_a_click_puts_the_tip_under_the_pointer_on_the_turned_plane(user, write, up):
    """The world turns counter-clockwise, so its x axis swings from the right to point away from the eye."""
    lift, eye, right = ((0, 1, 0), "0 1.2 3.5", (0, 0, 1)) if up == "y" else ((0, 0, 1), "0 -3.5 1.2", (0, -1, 0))
    target = " ".join(str(0.7 * part) for part in lift)
    content = f'<ground/><view eye="{eye}" target="{target}"/><robot name="snake" source="snake"/>'
    ik, view = start(user, write("scene.xml", f'<scene format="1" up="{up}">{content}</scene>'))
    user.press(*"h" * 19, "l")
    place = QPoint(view.width() // 2 + 70, view.height() // 2 + 10)
    user.click(view, place)
    tip = settled(user, ik)
    assert tip[0] == pytest.approx(0, abs=1e-5)
    assert tip @ right > 0.2
    assert under(view, tip, place)


def test_the_tip_follows_a_drag_and_an_unreachable_goal_is_explained(user):
    ik, view = start(user, "crane")
    places = [pixel(view, (x, 0.9, 0)) for x in (0.5, 0.6, 0.7, 1.9)]
    drag(user, view, *places[:3], release=False)
    user.wait(lambda: under(view, ik.state.pose.trn, places[2]))
    user.point_at(view, places[3])
    user.xdotool("mouseup", 1)
    user.wait(lambda: "out of reach" in user.window.reach.reason.text())
    assert ik.state.position_error > 0.8
    user.press("Escape")
    user.wait(lambda: ik.goal is None)
    user.press("Escape")
    user.wait(user.window.menus.actions["tool_select"].isChecked)


def test_handles_move_and_turn_the_goal_and_escape_undoes_a_drag(user):
    ik, view = start(user, "snake")
    user.click(view, pixel(view, (0.3, 0.8, 0)))
    before, rot = settled(user, ik), ik.state.pose.rot

    def outline(handle):
        return dict(user.window.reach.tool.gizmo.outlines(view.lens))[handle]

    tip = outline(GizmoHandle("move", 0))[1]
    drag(user, view, pixel(view, tip), pixel(view, np.add(tip, (0.2, 0, 0))), release=False)
    user.wait(lambda: ik.state.pose.trn == pytest.approx(np.add(before, (0.2, 0, 0)), abs=0.015))
    user.press("Escape")
    user.xdotool("mouseup", 1)
    user.wait(lambda: ik.state.pose.trn == pytest.approx(before, abs=1e-4))

    ring, rot = outline(GizmoHandle("turn", 2)), ik.state.pose.rot
    drag(user, view, *(pixel(view, point) for point in ring[[16, 18, 20]]))
    user.wait(lambda: ik.full_pose)
    wanted = multiply(axis_angle((0, 0, 1), math.radians(30)), rot)
    user.wait(lambda: abs(np.dot(ik.state.pose.rot, wanted)) > math.cos(math.radians(1.5)))
    assert settled(user, ik) == pytest.approx(before, abs=1e-4)


def test_a_running_arm_follows_and_a_locked_joint_stays(user):
    ik, view = start(user, "crane")
    user.click(user.window.reach.table.rows["crane/column_1"][1])
    user.wait(lambda: ik.state.axes[1].ik_locked)
    user.ask("run")
    user.click(view, place := pixel(view, (0.5, 1.2, 0)))
    user.wait(lambda: under(view, ik.state.pose.trn, place))
    assert user.axis("crane/column_1").targetpos == 0.1


def test_the_plane_can_pass_through_the_hand_and_balance_holds_the_arm_back(user):
    ik, view = start(user, "snake")
    panel = user.window.reach
    user.ask("reach tip -0.3 1 0.4")
    user.click(panel.choices["through_end"], QPoint(8, 8))
    user.click(view, place := pixel(view, (0.4, 0.6, 0.4)))
    user.wait(lambda: under(view, ik.state.pose.trn, place))
    assert settled(user, ik)[2] == pytest.approx(0.4, abs=1e-5)
    user.click(panel.choices["support"], QPoint(8, 8))
    user.wait(panel.corners[1, 0].isVisible)
    user.enter(panel.corners[1, 0], "50")
    user.wait(lambda: ik.support[1][0] == 0.05)
    user.click(view, pixel(view, (1.2, 0.5, 0.4)))
    user.wait(lambda: "centre of mass" in panel.reason.text())
    assert ik.state.centre_of_mass[0] == pytest.approx(0.05, abs=1e-6)


def test_links_that_collide_turn_red(user):
    def red_pixels():
        image = view.grab_scene().convertToFormat(QImage.Format.Format_RGBA8888)
        red, green, _, _ = np.array(image.constBits()).reshape(-1, 4).T
        return ((red > 150) & (green < red / 3.5)).sum()

    _, view = start(user, "lbr3")
    user.ask("reach Segment6 0.15 0.3 0")
    before = red_pixels()
    user.ask("reach Segment6 0.15 0 0")
    assert "lbr3/Segment6" in user.client.frame.colliding
    assert red_pixels() > before + 20


def test_a_selected_body_is_the_end_only_if_joints_move_it(user):
    ik, _ = start(user, "dominoes")
    hand = ik.end
    user.window.bench.selection.set(["domino1"])
    assert ik.end == hand
    user.window.bench.selection.set(["lbr3/Segment3"])
    assert ik.end == "lbr3/Segment3"


def test_hold_the_orientation_also_holds_for_the_reach_command(user):
    ik, _ = start(user, "snake")
    user.ask("reach tip 0.5 0.7 0")
    user.ask("drop tip")
    user.wait(lambda: ik.goal is None and ik.state.pose.trn[0] == pytest.approx(0.5, abs=1e-4))
    rot = ik.state.pose.rot
    user.click(user.window.reach.choices["full_pose"], QPoint(8, 8))
    user.wait(lambda: ik.full_pose)
    user.ask("reach tip 0.3 0.6 0.2")
    user.wait(lambda: ik.state.pose.trn == pytest.approx((0.3, 0.6, 0.2), abs=1e-4))
    assert abs(np.dot(ik.state.pose.rot, rot)) == pytest.approx(1, abs=1e-8)


PART = '<body name="part" trn="0.5 -0.2 0.1" rot="25deg@z*20deg@x" dynamical="false"><connector name="c"/>'
PART += '<box name="b" size="0.1 0.1 0.1"/><attach connector="c" shape="b"/></body>'
POSED = "".join(f'<pose joint="panda_joint{n}" value="{at}deg"/>' for n, at in ((4, -120), (6, 100), (7, 45)))
CELL = f'<scene format="1" up="z"><ground/><robot name="panda" source="panda">{POSED}</robot>{PART}</scene>'


def test_a_click_puts_the_tool_square_on_a_face_and_it_then_jogs_in_each_frame(user, write):
    ik, view = start(user, write("cell.xml", CELL))
    panel, part = user.window.reach, user.client.model.body["part"].pose
    assert [panel.ends.itemText(it) for it in range(panel.ends.count())] == [
        "panda/panda_grasptarget",
        "panda/panda_hand",
    ]

    def in_part(position):
        user.wait(lambda: (part.inverse() @ ik.state.pose).trn == pytest.approx(position, abs=2e-5))
        return rotation_matrix((part.inverse() @ ik.state.pose).rot)

    user.enter(panel.jog.stand_off, "2cm")
    user.click(panel.jog.to_face)
    user.wait(lambda: ik.to_faces)
    user.click(view, pixel(view, part.apply((0.005, 0.004, 0.05))))
    axes = in_part((0, 0, 0.07))
    assert axes[:, 2] == pytest.approx((0, 0, -1), abs=1e-4)
    assert np.abs(axes).max(axis=0) == pytest.approx(1, abs=1e-6)
    user.wait(lambda: (panel.jog.frames.currentText(), panel.jog.fields["Z"].text()) == ("part", "70"))

    user.enter(panel.jog.fields["X"], "-30")
    assert in_part((-0.03, 0, 0.07)) == pytest.approx(axes, abs=1e-4)
    ik.refer_to(TOOL_FRAME)
    user.click(panel.jog.buttons["-Z"])
    in_part((-0.03, 0, 0.08))
    ik.refer_to("")
    before = ik.state.pose
    user.click(panel.jog.buttons["+Rz"])
    turned = multiply(axis_angle((0, 0, 1), math.radians(15)), before.rot)
    user.wait(lambda: abs(np.dot(ik.state.pose.rot, turned)) == pytest.approx(1, abs=1e-8))
    assert settled(user, ik) == pytest.approx(before.trn, abs=2e-5)
