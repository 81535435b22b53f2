"""Driving rope_table in the real window, and the hints that a file words for itself."""

import pytest
from virtual_pad import sdl, sockets

from sim_backend.commands.files import Load
from sim_backend.formats import read
from widgets.keys.hints import worded_hints

plug_in = pytest.fixture(sockets)


def test_a_gamepad_picks_the_rope_up_and_changes_arms_and_the_view_says_how(user, plug_in):
    user.ask(Load("rope_table", alone=True, run=True))
    view_panel = user.window.view_panel
    user.wait(lambda: user.client.running and (("space",), "Change arms") in view_panel.hints)
    pad = plug_in()
    user.wait(lambda: (("Right trigger", "Left trigger"), "Close, open") in view_panel.hints)
    assert view_panel.hints[:2] == [((), "Driving the left arm"), (("Left stick",), "Move over the table")]

    pad.move(sdl.SDL_CONTROLLER_AXIS_RIGHTY, 1)
    user.wait(lambda: user.pose("left_hand/palm")[1] < 0.8135)  # Its fingers are 112 mm long, and the table at 0.7 m.
    pad.move(sdl.SDL_CONTROLLER_AXIS_TRIGGERRIGHT, 1)
    user.wait(lambda: view_panel.hints[0][1] == "Driving the left arm, which has the rope")
    pad.move(sdl.SDL_CONTROLLER_AXIS_TRIGGERRIGHT, -1)
    pad.move(sdl.SDL_CONTROLLER_AXIS_RIGHTY, -1)
    user.wait(lambda: user.client.frame.cables[0].points[:, 1].max() > 0.75)
    pad.move(sdl.SDL_CONTROLLER_AXIS_RIGHTY, 0)

    pad.press(sdl.SDL_CONTROLLER_BUTTON_A)
    user.wait(lambda: view_panel.hints[0][1] == "Driving the right arm")
    pad.press(sdl.SDL_CONTROLLER_BUTTON_A, False)
    left, right = user.pose("left_hand/palm")[0], user.pose("right_hand/palm")[0]
    pad.move(sdl.SDL_CONTROLLER_AXIS_LEFTX, 1)
    user.wait(lambda: user.pose("right_hand/palm")[0] > right + 0.03)
    assert user.pose("left_hand/palm")[0] == pytest.approx(left, abs=1e-3)
    assert [grip.cable for grip in user.client.frame.grips] == ["rope", ""]


def hinted(write, hints):
    text = f'<scene format="1">\n<controllers><controller name="through">{hints}</controller></controllers></scene>'
    return read(write("scene.xml", text))


def test_a_hint_shows_one_devices_caps_and_lights_those_that_are_held(write):
    hints = """<hint inputs="Key.W, joy.up2 joy.down2" text="Lift"/><hint inputs="key.h" text="Horn"/>
      <hint channel="3" text="Loaded"/><hint channel="3" value="0" text="Empty"/>"""
    model = hinted(write, hints).model
    rest = [(("h",), "Horn"), ((), "Empty")]
    assert worded_hints(model, None, False, {"key.w"}) == ([(("w",), "Lift"), *rest], {"w"})
    stick = "Right stick ↑↓"
    assert worded_hints(model, None, True, {"joy.down2"}) == ([((stick,), "Lift"), *rest], {stick})


def test_a_hint_about_an_input_that_does_not_exist_is_refused_on_its_line(write):
    (problem,) = hinted(write, '<hint inputs="key.spcae" text="Jump"/>').problems
    assert problem.line == 2
    assert 'Did you mean "key.space"?' in problem.message
