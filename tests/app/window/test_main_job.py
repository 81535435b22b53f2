"""The main job from end to end, with real keys and clicks."""

import math

import numpy as np
from PySide6.QtCore import QRect

from sim_backend.commands.session import SetSpeed
from sim_backend.model.pose import rotate


def test_walk_the_robot_by_keyboard_then_topple_the_dominoes_from_the_joint_list(user):
    window, view = user.window, user.window.view_panel.view
    user.type_command("load rhex")
    user.wait(lambda: "rhex" in user.client.model.robot and user.client.frame)
    assert not user.client.running
    user.type_command("run")
    user.wait(view.hasFocus)
    before = view.grab_image()

    user.hold("Up")
    user.wait(lambda: user.pose("rhex/body")[0] > 1.0 or user.client.frame.time > 60)
    x, y, z = user.pose("rhex/body")[:3]
    assert x > 1.0
    assert abs(z) < 0.5
    assert QRect(view.rect()).contains(view.project((x, y, z)).toPoint())
    assert view.grab_image() != before
    user.let_go("Up")
    user.wait(lambda: user.axis("rhex/hinge_leg1").targetvel == 0)

    user.click_card(window.library.cards, "dominoes")
    user.wait(lambda: "domino9" in user.client.model.body and user.client.frame and user.client.running)
    user.ask(SetSpeed(3))

    def fallen():
        up = user.client.model.up_vector
        tilts = []
        for name in (f"domino{number}" for number in range(10)):
            w, *xyz = user.client.model.body[name].pose.rot
            own_up = rotate((w, *(-np.array(xyz))), up)
            tilts.append(np.dot(rotate(tuple(user.pose(name)[3:]), own_up), up))
        return sum(tilt < math.cos(math.radians(45)) for tilt in tilts)

    user.enter(user.row("lbr3/Joint1").entry, "50")
    user.wait(lambda: user.row("lbr3/Joint1").position.text() == "50.0°")
    assert fallen() == 0
    user.enter(user.row("lbr3/Joint0").entry, "-90")
    user.wait(lambda: user.axis("lbr3/Joint0").held)
    deadline = user.client.frame.time + 10
    user.wait(lambda: fallen() == 10 or user.client.frame.time > deadline)
    assert fallen() == 10
    assert not user.alert


def test_the_first_start_shows_the_examples_one_click_from_running(user):
    welcome = user.window.view_panel.welcome
    assert welcome.isVisible()
    assert {"rhex", "lbr3", "dominoes"} <= {entry.name for entry in welcome.cards.entries}
    user.click_card(welcome.cards, "lbr3")
    user.wait(lambda: user.client.running)
    assert list(user.client.model.robot) == ["lbr3"]
    assert not welcome.isVisible()
    assert user.window.view_panel.view.hasFocus()
    user.wait(lambda: user.window.status.rate.text().endswith("fps"))
    assert user.window.status.speed.text().endswith("× real time")
