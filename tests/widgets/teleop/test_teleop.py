"""Who gets a key. These go through the X server, whose repeats and changes of focus are the real thing."""

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget

from sim_backend.commands.files import Load
from sim_backend.formats import locate, read
from sim_backend.model.robots import Controller, Port
from widgets.keys.mapping import key_hints

LEG = "rhex/hinge_leg1"
WHEEL = """<namespace>
  <body name="base" dynamical="false"><connector name="c"/></body>
  <body name="wheel"><connector name="c"/></body>
  <hinge name="axle" sock="base/c" plug="wheel/c" damper="10"/>
</namespace>"""
WHEEL_CONF = """<conf><controllers><controller name="through">
  <input channel="0" path="key.j"/><input channel="0" path="key.1" gain="-1"/>
  <output channel="0" path="axle.targetvel" gain="2"/>
</controller></controllers></conf>"""


@pytest.fixture
def driver(user):
    user.ask(Load("rhex", run=True))
    user.wait(lambda: user.client.running)
    return user


def test_a_held_key_stays_down_through_repeats_and_shows_in_the_panel(driver):
    changes = []
    driver.window.bench.inputs.changed.connect(lambda: changes.append(dict(driver.inputs)))
    driver.hold("Up")
    flow = driver.window.teleop.cards["rhex/tank"].flow
    driver.wait(lambda: flow.state.inputs.get(2) == 1)
    assert "key.up" in flow.pressed
    assert flow.written(0) == "−172°/s"  # A gain of -3 rad/s.
    driver.wait_simulated(1.2)
    assert changes == [{"key.up": 1.0}]
    driver.let_go("Up")
    driver.wait(lambda: flow.state.inputs.get(2) == 0)


def test_typing_never_drives_and_escape_hands_the_keyboard_back(driver):
    for field in (driver.window.console.entry, driver.row(LEG).entry):
        driver.click(field)
        driver.wait(field.hasFocus)
        assert "Esc" in driver.window.view_panel.banner
        driver.hold("Left")
        driver.type("x")
        driver.wait(lambda: field.text() == "x")  # noqa: B023
        assert not driver.inputs
        driver.let_go("Left")
        driver.press("Escape")
        driver.wait(driver.window.view_panel.view.hasFocus)
    driver.hold("Left")
    driver.wait(lambda: driver.inputs == {"key.left": 1.0})


def test_losing_the_focus_releases_every_key(driver):
    other = QWidget()
    thieves = [
        lambda: driver.click(driver.window.console.entry),
        lambda: driver.click(driver.window.menuBar(), QPoint(15, 10)),
        other.show,
    ]
    for steal in thieves:
        for _ in range(3):  # Out of a menu, then out of the menu bar.
            driver.press("Escape")
        driver.wait(driver.window.view_panel.view.hasFocus)
        driver.hold("Up")
        driver.hold("Left")
        driver.wait(lambda: len(driver.inputs) == 2 and any(driver.client.frame.controllers[0].inputs.values()))
        steal()
        driver.wait(lambda: not driver.inputs and not any(driver.client.frame.controllers[0].inputs.values()))
        driver.let_go("Up")
        driver.let_go("Left")
    other.close()
    other.deleteLater()


def test_mapped_keys_win_over_sliders_and_lists_only_while_running(driver):
    slider, cards = driver.row(LEG).slider, driver.window.library.cards
    cards.setCurrentRow(0)
    for widget in (cards, slider):
        widget.setFocus()
        driver.hold("Down")
        driver.wait(lambda: driver.inputs == {"key.down": 1.0})
        driver.let_go("Down")
        driver.wait(lambda: not driver.inputs)
    assert cards.currentRow() == 0
    assert not driver.axis(LEG).held
    driver.ask("stop")
    driver.wait(lambda: not driver.client.running)
    driver.press("Down")
    driver.wait(lambda: driver.axis(LEG).held == "pos")


def test_a_mapped_letter_wins_over_its_shortcut_until_its_controller_is_off(user, write):
    write("wheel_conf.xml", WHEEL_CONF)
    user.ask(Load(str(write("wheel.xml", WHEEL)), run=True))
    axes = user.window.menus.actions["show_joint_axes"]
    user.wait(lambda: user.client.running)
    assert user.window.view_panel.hints == [(("j", "1"), "wheel: axle")]
    user.hold("j")
    user.wait(lambda: user.axis("wheel/axle").targetvel == 2)
    user.let_go("j")
    assert not axes.isChecked()

    user.hold("1")
    user.wait(lambda: user.axis("wheel/axle").targetvel == -2)
    user.hold("shift")  # The release is now that of "!".
    user.let_go("1")
    user.let_go("shift")
    user.wait(lambda: not user.inputs)

    user.click(user.window.teleop.cards["wheel/through"].switch, QPoint(8, 8))
    user.wait(lambda: not user.client.frame.controllers[0].enabled)
    assert user.window.view_panel.hints == []
    user.press("j")
    user.wait(axes.isChecked)


def test_robots_that_share_keys_share_a_hint():
    inputs = tuple(Port(channel, f"key.{key}") for channel, key in enumerate(("left", "right", "up", "down")))
    tanks = [Controller(f"{robot}/tank", "tank", robot, (*inputs, Port(0, "joy.left1"))) for robot in "ab"]
    assert key_hints(tanks) == [(("up", "down"), "a, b: forward, back"), (("left", "right"), "a, b: turn")]


def test_a_steered_goal_has_a_hint_for_each_direction():
    hints = key_hints(read(locate("snake")).model.controllers)
    assert hints[0] == (("right", "left"), "snake: tip along x")
    assert hints[3] == (("a", "d"), "snake: tip about z")
