import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtCore import QPoint
from urdf_text import inertial, joint, link, pendulum, robot

from sim_backend.commands.files import Load
from sim_backend.formats.syntax.axis_scale import AxisScale
from sim_backend.model.joints import Axis
from sim_backend.model.source import LinkworkError

RIG = """<scene format="1">
  <body name="base" dynamical="false"><connector name="c"/></body>
  <body name="arm" center="0.3 0 0" inertia="0.01"><connector name="c"/></body>
  <body name="carriage"><connector name="c"/></body>
  <body name="badge"><connector name="c"/></body>
  <body name="spare"><connector name="c"/></body>
  <body name="head"><connector name="c"/></body>
  <hinge name="loose" sock="base/c" plug="arm/c"/>
  <slider name="rail" sock="base/c" plug="carriage/c" range="-0.1 0.4" spring="1000" damper="100"/>
  <fixjoint name="weld" sock="base/c" plug="badge/c"/>
  <hinge name="idle" sock="base/c" plug="spare/c" enabled="false"/>
  <universaljoint name="neck" sock="base/c" plug="head/c"/>
</scene>"""
MANY = """<scene format="1">
  <body name="base" dynamical="false"><connector name="c"/></body>
  <for var="i" begin="0" end="300">
    <body name="post$i" dynamical="false"><connector name="c" trn="$i 0 0"/></body>
    <body name="vane$i"><connector name="c"/></body>
    <hinge name="pin$i" sock="post$i/c" plug="vane$i/c"/>
  </for>
</scene>"""


@pytest.fixture
def rig(user, write):
    user.ask(Load(str(write("rig.xml", RIG))))
    return user


@pytest.mark.parametrize(
    ("axis", "what", "text", "expected"),
    [
        ("twist", "pos", "50", math.radians(50)),
        ("twist", "pos", " −22.5° ", math.radians(-22.5)),
        ("twist", "pos", "90/2", math.pi / 4),
        ("twist", "pos", "0.5 rad", 0.5),
        ("twist", "vel", "180°/s", math.pi),
        ("twist", "vel", "2 rad/s", 2),
        ("twist", "pos", "(pi/2)rad", math.pi / 2),
        ("z", "pos", "250", 0.25),
        ("z", "pos", "3cm", 0.03),
        ("z", "vel", "20", 0.02),
    ],
)
def test_a_bare_number_is_in_the_shown_unit_and_any_other_can_be_typed(axis, what, text, expected):
    assert AxisScale(Axis(axis), what).parse(text) == pytest.approx(expected)


@pytest.mark.parametrize("text", ["fifty", "5mm", "1/0", "1e999", "nan", "pi/2", "1,5"])
def test_what_is_no_angle_is_refused(text):
    with pytest.raises(LinkworkError):
        AxisScale(Axis("twist"), "pos").parse(text)


@given(
    st.sampled_from(["x", "twist"]),
    st.one_of(st.just(-math.inf), st.floats(-1e9, 0)),
    st.one_of(st.just(math.inf), st.floats(0, 1e9)),
    st.floats(-50, 50),
)
def test_a_slider_has_finite_ends_within_the_limits(name, low, high, start):
    scale = AxisScale(Axis(name, range=(low, high), pos=start), "pos")
    first, last = scale.ends
    assert low <= first <= last <= high
    assert max(abs(first), abs(last)) / scale.tick < 2**31


def test_every_joint_shows_its_state_and_an_entry_poses_a_stopped_robot(rig):
    assert rig.row("weld").state.text() == "fixjoint"
    assert rig.row("idle").state.text() == "disabled"
    assert rig.row("neck/swing2").position.text() == "0.0°"
    rail = rig.row("rail")
    assert (rail.low.text(), rail.high.text()) == ("−100 mm", "400 mm")
    rig.click(rail.entry)
    rig.type("250")
    rig.click(rail.apply)
    rig.wait(lambda: rail.position.text() == "250.0 mm")
    assert rig.pose("carriage")[2] == pytest.approx(0.25)
    assert rig.client.frame.time == 0
    assert rig.window.view_panel.banner.startswith("Stopped")
    assert rig.window.bench.selection.paths == ("rail",)

    rig.enter(rail.entry, "3kg")
    rig.wait(lambda: rig.alert.startswith("rail: "))
    assert rail.entry.text() == "3kg"
    assert rig.axis("rail").pos == pytest.approx(0.25)
    rig.enter(rail.entry, "900")
    rig.wait(lambda: rail.position.text() == "400.0 mm")
    rig.wait(lambda: not rig.alert and not rig.window.problems.problems)


def test_an_unsprung_joint_is_held_until_released_and_takes_a_speed(rig):
    row = rig.row("loose")
    rig.enter(row.entry, "0")
    rig.ask("run")
    rig.wait(lambda: row.effort.text() == "2.94 N·m")  # 1 kg, 0.3 m out.
    assert row.state.text() == "held 0°"
    rig.click(row.release)
    rig.wait(lambda: rig.axis("loose").pos < -1)
    rig.click(row.mode)
    rig.enter(row.entry, "360")
    rig.wait(lambda: rig.axis("loose").pos > math.tau)
    assert rig.axis("loose").vel == pytest.approx(math.tau, rel=0.05)
    rig.enter(rig.row("rail").entry, "2 cm/s")
    rig.wait(lambda: rig.row("rail").state.text() == "held 20 mm/s")
    rig.press("Escape", "ctrl+e")
    rig.wait(lambda: not rig.axis("loose").held)


def test_the_slider_moves_a_joint_within_its_present_turn_and_the_wheel_does_not(rig):
    row = rig.row("loose")
    rig.enter(row.entry, "730")
    rig.wait(lambda: row.slider.value() == 10)
    rig.click(row.slider, button=4)
    row.slider.setFocus()
    rig.press("Right", "Right", "Right")
    rig.wait(lambda: row.position.text() == "733.0°")
    rig.click(row.slider, QPoint(row.slider.width() - 2, row.slider.height() // 2))
    rig.wait(lambda: row.position.text() == "900.0°")


def test_a_number_typed_with_a_row_selected_is_its_target(rig):
    rig.click(rig.row("loose").name)
    rig.press("Down")
    rig.type("213")
    rig.press("Return")
    rig.wait(lambda: rig.row("rail").position.text() == "213.0 mm")
    assert rig.window.menus.actions["mode_visual"].isChecked()


def test_picking_a_body_marks_the_joint_that_moves_it(user):
    user.ask(Load("lbr3"))
    view = user.window.view_panel.view
    user.click(view, view.project(tuple(user.pose("lbr3/Segment3")[:3])).toPoint())
    user.wait(lambda: user.window.bench.selection.paths)
    (body,) = user.window.bench.selection.paths
    marked = [row.line.joint for row in user.window.joints.rows.made.values() if row.selected]
    assert [user.client.model.ends(joint)[1] for joint in marked] == [body]


def test_hundreds_of_joints_cost_only_the_rows_in_sight(user, write):
    user.ask(Load(str(write("many.xml", MANY))))
    panel = user.window.joints
    assert len(user.client.model.axis) == 300
    assert len(panel.rows.made) < 20
    user.enter(user.row("pin299").entry, "12")
    user.wait(lambda: user.row("pin299").position.text() == "12.0°")
    user.enter(panel.filter, "PIN15")
    user.wait(lambda: panel.rows.verticalScrollBar().maximum() < 500)
    assert {row.line.path[:5] for row in panel.rows.made.values() if row.isVisible()} == {"pin15"}


def test_a_follower_has_its_leaders_limits_through_the_gear_and_is_moved_through_it(user, write):
    limit = '<limit lower="0" upper="0.04" effort="20" velocity="1"/>'
    mimic = limit + '<mimic joint="j" multiplier="-2" offset="0.01"/>'
    text = robot(pendulum("prismatic", limit), link("c", inertial()), joint("k", "prismatic", "a", "c", mimic))
    user.ask(Load(str(write("hand.urdf", text))))
    row = user.row("hand/k")
    assert (row.low.text(), row.high.text()) == ("−70 mm", "10 mm")
    user.enter(row.entry, "-50")
    user.wait(lambda: row.state.text() == "held −50 mm")
    assert (user.axis("hand/j").pos, user.axis("hand/k").pos) == pytest.approx((0.03, -0.05))
    user.press("ctrl+e")
    user.wait(lambda: row.state.text() == "follows")
