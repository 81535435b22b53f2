"""The tutorial's cell, built and taught from nothing with the mouse and the keyboard."""

import math

import numpy as np
import pytest
from programmer import Programmer

from sim_backend.commands.session import SetSpeed

PARTS = {"part1": 0.4, "part2": 0.5, "part3": 0.6}
FIXED = {
    "post": ("0.06 0.06 0.35", "0.5 0 0.175"),
    "bin": ("0.3 0.26 0.01", "0.45 0.35 0.005"),
    "wall1": ("0.3 0.01 0.05", "0.45 0.215 0.025"),
    "wall2": ("0.3 0.01 0.05", "0.45 0.485 0.025"),
    "wall3": ("0.01 0.28 0.05", "0.295 0.35 0.025"),
    "wall4": ("0.01 0.28 0.05", "0.605 0.35 0.025"),
}


def build(user):
    me, form = Programmer(user), user.window.building.properties
    user.click_action("new_scene")
    me.settle(lambda: "up" in form.fields and form.fields["up"].isVisible())
    form.fields["up"].picker.setFocus()
    me.edit(lambda: user.press("Down"))
    me.edit(lambda: me.parts.additions.add_robot("panda"))  # This is Add > Robot > panda.
    me.fill("trn", "0", "0", "0")
    for name, x in PARTS.items():
        me.add_box(name, "0.04 0.04 0.04", f"{x} -0.3 0.02")
    for name, (size, place) in FIXED.items():
        me.fixed_box(name, size, place)
    return me


def teach(me):
    me.show()
    me.press("Move")
    me.window.view_panel.take_keyboard()
    me.user.press("Home")
    for x, offset in zip(PARTS.values(), ("-80", "", "80"), strict=True):
        me.to_face((x, -0.3, 0.04), "-15")
        me.press("Pick")
        me.to_face((0.45, 0.35, 0.01), "27")
        me.type_pose(**({"X": offset} if offset else {}))
        me.press("Place")
    me.choose_target("pose")
    me.press("Plan")


@pytest.mark.timeout(600)
@pytest.mark.timeout(480)  # On a loaded machine this long job comes near the usual limit.
def test_the_cell_is_built_and_taught_without_the_console_and_picks_the_same_way_when_reopened(user, tmp_path):
    me = build(user)
    teach(me)
    assert me.steps[:5] == ["Move pose", "Plan above_part1", "Line pick_part1", "Grip", "Line above_part1"]
    assert not me.previewed().refusal
    user.ask(SetSpeed(math.inf))
    first = me.run()
    assert first.ok, first.reason
    placed = np.array([user.pose(name) for name in PARTS])
    assert placed[:, :3] == pytest.approx(np.array([[x, 0.35, 0.03] for x in (0.37, 0.45, 0.53)]), abs=3e-3)

    user.press("ctrl+s")
    me.dialog()
    user.type(str(tmp_path / "cell"))
    me.confirm()
    user.click_action("new_scene")
    me.settle(lambda: user.client.model.empty)
    user.window.files.open_chosen([str(tmp_path / "cell.xml")], alone=True)
    me.settle(lambda: len(me.steps) == 26 and me.panel.in_sight)
    again = me.run()
    assert (again.ok, again.seconds) == (True, first.seconds)
    assert np.array([user.pose(name) for name in PARTS]) == pytest.approx(placed, abs=1e-9)
