"""Gamepads, mapping, jogging and consent, in the real window."""

import math
import time

import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QWidget
from virtual_pad import sdl, sockets

from app.settings import read_settings
from sim_backend.commands.files import Load
from sim_backend.control.gamepads import ResponseCurve
from sim_backend.model.signals import INPUT_LIFETIME
from widgets.editor.panel import EditorPanel

LEG = "rhex/hinge_leg1"
ARM = """<namespace>
  <body name="base" dynamical="false" trn="0 1 0"><connector name="c"/></body>
  <body name="upper" inertia="0.1"><connector name="c"/><connector name="end" trn="0 0.3 0"/></body>
  <body name="lower" inertia="0.1"><connector name="c"/></body>
  <attr spring="500" damper="50"/>
  <hinge name="shoulder" sock="base/c" plug="upper/c"/>
  <hinge name="elbow" sock="upper/end" plug="lower/c"/>
</namespace>"""
CART = """<namespace>
  <sphere name="tyre" radius="0.1"/>
  <body name="frame" dynamical="false" trn="0 0.1 0" inertia="0.05">
    <connector name="c0" trn="0.2 0 -0.2"/><connector name="c1" trn="-0.2 0 -0.2"/>
    <connector name="c2" trn="0.2 0 0.2" rot="180deg@y"/><connector name="c3" trn="-0.2 0 0.2" rot="180deg@y"/>
  </body>
  <for var="n" begin="0" end="4">
    <body name="wheel$n" inertia="0.004"><connector name="c"/></body>
    <attach connector="wheel$n/c" shape="tyre"/>
    <hinge name="axle$n" sock="frame/c$n" plug="wheel$n/c"/>
  </for>
</namespace>"""
LAW = "class Controller:\n    def step(self, inputs, outputs, dt):\n        outputs[0] = 0.5\n"
LAW_CONF = """<conf><controllers><controller name="law">
  <output channel="0" path="elbow.targetpos"/>
</controller></controllers></conf>"""

plug_in = pytest.fixture(sockets)


def start(user, source):
    user.ask(Load(str(source), alone=True, run=True))
    user.wait(lambda: user.client.running and user.client.frame)
    return user.window.teleop


def open_dialog(user, button):
    user.click(user.window.teleop.buttons[button])
    user.wait(lambda: user.window.teleop.dialog and user.window.teleop.dialog.isActiveWindow())
    return user.window.teleop.dialog


def confirm(user):
    user.press("Return")
    bench = user.window.bench
    user.wait(lambda: not user.window.teleop.dialog and bench.sync.settled and user.client.frame)
    user.wait(user.window.isActiveWindow)


def test_a_gamepad_walks_rhex_and_unplugging_it_stops_the_robot(user, plug_in):
    panel = start(user, "rhex")
    pad = plug_in()
    user.wait(lambda: user.window.status.findChild(QWidget, "gamepads").text() == "Gamepad: connected")
    pad.move(sdl.SDL_CONTROLLER_AXIS_LEFTY, -1)
    user.wait(lambda: user.pose("rhex/body")[0] > 0.3)
    assert panel.devices.sticks[0].deflection().y() == -1
    pad.unplug()
    user.wait(lambda: user.axis(LEG).targetvel == 0 and not panel.pads.names)
    user.wait_simulated(1)
    place = user.pose("rhex/body")[:3]
    user.wait_simulated(0.5)
    assert np.linalg.norm(user.pose("rhex/body")[:3] - place) < 0.02


def test_a_held_stick_counts_for_nothing_without_the_focus_or_while_the_window_is_frozen(user, plug_in):
    start(user, "rhex")
    plug_in().move(sdl.SDL_CONTROLLER_AXIS_LEFTY, -1)
    user.wait(lambda: user.axis(LEG).targetvel == -3)
    window = user.window
    window.showMinimized()
    user.wait(lambda: not user.inputs and user.axis(LEG).targetvel == 0)
    user.xdotool("windowactivate", int(window.winId()))
    user.wait(lambda: user.axis(LEG).targetvel == -3)

    # The question reaches the worker before the window, which has just woken, renews the inputs.
    def after_freezing(lifetimes):
        user.wait(lambda: user.axis(LEG).targetvel == -3)
        time.sleep(lifetimes * INPUT_LIFETIME)
        return user.ask(f"get {LEG}.targetvel").text

    # On a loaded machine the worker may take no step during a short freeze.
    assert f"{LEG}.targetvel = 0 rad/s" in map(after_freezing, (2, 8, 32))


def test_an_on_screen_stick_drives_only_the_robot_that_has_the_controls(user):
    panel = start(user, "rhex")
    user.ask(Load("rhex"))
    user.click(panel.holder)
    user.wait(panel.holder.view().isVisible)
    user.press("End", "Return")
    user.wait(lambda: user.client.frame.controls == "rhex_2")
    user.wait(lambda: user.window.view_panel.hints[0][1].startswith("rhex_2:"))
    stick = panel.devices.sticks[0]
    user.point_at(stick, QPoint(stick.width() // 2, 1))
    user.xdotool("mousedown", 1)
    try:
        user.wait(lambda: user.axis("rhex_2/hinge_leg1").targetvel == -3)
        assert user.axis(LEG).targetvel == 0
    finally:
        user.xdotool("mouseup", 1)
    user.wait(lambda: user.axis("rhex_2/hinge_leg1").targetvel == 0)


def test_a_key_is_bound_to_an_arm_joint_saved_and_still_moves_it_after_reopening(user, write):
    file = write("arm.xml", ARM)
    start(user, file)
    user.press("Right")
    user.hold("Up")
    user.wait(lambda: user.axis("arm/elbow").pos > 0.2)  # Unmapped, it is jogged.
    user.let_go("Up")
    assert not user.axis("arm/shoulder").held

    dialog = open_dialog(user, "map_joint")
    assert dialog.joint.currentText() == "elbow"
    user.press("q", "a")
    user.wait(dialog.confirm.hasFocus)
    confirm(user)
    user.wait(lambda: not user.axis("arm/elbow").held)
    conf = file.with_name("arm_conf.xml")
    assert not conf.exists()
    user.press("ctrl+s")
    user.wait(conf.exists)

    start(user, "rhex")
    start(user, file)
    user.hold("a")
    user.wait(lambda: user.axis("arm/elbow").pos < -0.3)
    user.let_go("a")


def test_moving_a_stick_binds_both_its_halves_and_reverse_turns_them_round(user, write, plug_in):
    panel, pad = start(user, write("arm.xml", ARM)), plug_in()
    user.wait(lambda: panel.pads.names)
    dialog = open_dialog(user, "map_joint")
    pad.move(sdl.SDL_CONTROLLER_AXIS_LEFTY, -1)
    user.wait(lambda: (dialog.plus.signal, dialog.minus.signal) == ("joy.up1", "joy.down1"))
    user.click(dialog.position, QPoint(8, dialog.position.height() // 2))
    user.wait(dialog.position.isChecked)
    assert not user.axis("arm/shoulder").held
    confirm(user)

    def target_is(angle):
        return user.client.frame and user.axis("arm/shoulder").targetpos == pytest.approx(angle)

    user.wait(lambda: target_is(math.pi / 2))
    user.click(panel.cards["arm/through"].flow.reverse_buttons[0])
    user.wait(lambda: target_is(-math.pi / 2))
    user.press("ctrl+z")
    user.wait(lambda: target_is(math.pi / 2))
    user.press("ctrl+z")
    user.wait(lambda: not panel.cards)


def test_a_gamepad_jogs_a_robot_that_has_only_keys_and_hands_the_joint_back(user, write, plug_in):
    ports = '<input channel="0" path="key.q"/><output channel="0" path="elbow.targetpos" type="diff"/>'
    write("arm_conf.xml", f'<conf><controllers><controller name="through">{ports}</controller></controllers></conf>')
    panel, pad = start(user, write("arm.xml", ARM)), plug_in()
    pad.press(sdl.SDL_CONTROLLER_BUTTON_DPAD_RIGHT)
    user.wait(lambda: panel.jog.axis == "arm/elbow")
    pad.move(sdl.SDL_CONTROLLER_AXIS_LEFTY, 1)
    user.wait(lambda: user.axis("arm/elbow").pos < -0.2)
    pad.unplug()
    user.wait(lambda: not user.axis("arm/elbow").held)
    assert user.axis("arm/elbow").targetpos < -0.2


def test_the_tank_set_up_frees_a_cart_and_drives_it_forward(user, write):
    start(user, write("cart.xml", CART))
    dialog = open_dialog(user, "tank")
    assert (dialog.side(1), dialog.side(2)) == (["cart/axle0", "cart/axle1"], ["cart/axle2", "cart/axle3"])
    confirm(user)
    user.hold("Up")
    user.wait(lambda: user.pose("cart/frame")[0] > 0.3)
    assert abs(user.pose("cart/frame")[2]) < 0.02
    user.let_go("Up")
    user.click(user.window.teleop.save)
    user.wait(lambda: not user.window.bench.documents.unsaved)


def test_a_plugin_waits_for_consent_and_again_after_an_edit_unless_that_is_saved_here(user, write):
    write("arm_conf.xml", LAW_CONF)
    law = write("law.py", LAW)
    card = start(user, write("arm.xml", ARM)).cards["arm/law"]

    def target():
        return user.client.frame and user.axis("arm/elbow").targetpos

    user.wait(card.allow.isVisible)
    assert "law.py" in card.reason.text()
    user.wait_simulated(0.1)
    assert target() == 0
    user.click(card.allow)
    user.wait(lambda: target() == 0.5 and not card.allow.isVisible())

    user.click(card.edit)
    editor = user.window.findChild(EditorPanel)
    user.wait(lambda: editor.page and editor.page.hasFocus() and editor.current.path == law)
    user.press("ctrl+End", "Left")
    user.type(" / 2")
    user.wait(lambda: "0.5 / 2" in editor.current.text)
    user.wait_simulated(0.5)
    assert target() == 0.5
    user.press("ctrl+s")
    user.wait(lambda: target() == 0.25)

    write("law.py", LAW + "        1 / 0\n")
    user.wait(card.allow.isVisible)
    user.click(card.allow)
    user.wait(lambda: card.reason.text().startswith("law.py:4: ZeroDivisionError"))
    assert user.client.running


def test_the_dead_zone_is_set_with_a_slider_and_remembered(user):
    dialog = open_dialog(user, "gamepads")
    dialog.dead_zone.setFocus()
    user.press("Right", "Escape")
    user.wait(lambda: not user.window.teleop.dialog)
    user.window.close()
    assert read_settings().gamepad == ResponseCurve(dead_zone=0.26)


def test_one_dialog_maps_joint_after_joint(user, write):
    start(user, write("arm.xml", ARM))
    dialog = open_dialog(user, "map_joint")
    user.press("q", "w", "alt+n")
    user.wait(lambda: user.client.model.controllers and user.window.bench.sync.settled and dialog.plus.hasFocus())
    user.press("e", "r")
    confirm(user)
    (controller,) = user.client.model.controllers
    joints = {port.channel: port.signal for port in controller.outputs}
    ties = {port.signal: joints[port.channel] for port in controller.inputs if port.gain > 0}
    assert ties == {"key.q": "arm/shoulder.targetpos", "key.e": "arm/elbow.targetpos"}
