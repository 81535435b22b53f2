import pytest
from hypothesis import given
from hypothesis import strategies as st
from virtual_pad import sdl, sockets

from sim_backend.control.gamepads import Gamepads, ResponseCurve
from sim_backend.model.signals import INPUTS

plug_in = pytest.fixture(sockets)


@pytest.fixture
def gamepads(plug_in):
    pads = Gamepads()
    pads.poll()
    if pads.pads:
        pads.close()
        pytest.skip("a real gamepad is plugged in")
    yield pads
    pads.close()


def test_a_known_pad_goes_by_standard_names(gamepads, plug_in):
    pad = plug_in()
    assert gamepads.poll() == {}
    pad.move(sdl.SDL_CONTROLLER_AXIS_LEFTY, -1)
    pad.move(sdl.SDL_CONTROLLER_AXIS_RIGHTX, 1)
    pad.move(sdl.SDL_CONTROLLER_AXIS_TRIGGERRIGHT, 1)
    assert gamepads.poll() == {"joy.up1": 1, "joy.right2": 1, "joy.r2": 1}


def test_a_stick_that_rests_as_far_off_centre_as_sdl_allows_drives_nothing(gamepads, plug_in):
    plug_in().move(sdl.SDL_CONTROLLER_AXIS_LEFTY, 8000 / 32767)
    assert gamepads.poll() == {}


@pytest.mark.parametrize(
    ("button", "name"),
    [("A", "a"), ("B", "b"), ("X", "x"), ("Y", "y"), ("LEFTSHOULDER", "l1"), ("RIGHTSHOULDER", "r1"),
     ("LEFTSTICK", "l3"), ("RIGHTSTICK", "r3"), ("BACK", "back"), ("START", "start"),
     *((f"DPAD_{way.upper()}", f"dpad_{way}") for way in ("up", "down", "left", "right"))],
)  # fmt: skip
def test_every_button_is_a_signal(gamepads, plug_in, button, name):
    plug_in().press(getattr(sdl, f"SDL_CONTROLLER_BUTTON_{button}"))
    assert gamepads.poll() == {f"joy.{name}": 1}
    assert f"joy.{name}" in INPUTS


def test_another_joystick_goes_by_numbers_and_its_first_axes_are_also_the_stick(gamepads, plug_in):
    stick = plug_in(known=False)
    gamepads.poll()
    stick.move(1, -1)
    stick.move(4, 1)
    stick.press(13)
    stick.tilt_hat(sdl.SDL_HAT_LEFTUP)
    names = ("axis1_minus", "up1", "axis4_plus", "button13", "dpad_left", "dpad_up")
    assert gamepads.poll() == {f"joy.{name}": 1 for name in names}
    assert set(gamepads.poll()) <= set(INPUTS)


def test_a_pedal_that_rests_at_one_end_drives_nothing_until_it_is_moved(gamepads, plug_in):
    pedals = plug_in(known=False)
    pedals.move(1, -1)
    assert gamepads.poll() == gamepads.poll() == {}
    pedals.move(1, 1)
    assert gamepads.poll()["joy.axis1_plus"] == 1


def test_a_pad_keeps_its_name_when_another_is_unplugged_and_a_new_one_fills_the_gap(gamepads, plug_in):
    first, second = plug_in(), plug_in()
    first.press(0)
    second.press(1)
    assert gamepads.poll() == {"joy.a": 1, "joy2.b": 1}
    first.unplug()
    assert gamepads.poll() == {"joy2.b": 1}
    plug_in().press(2)
    assert gamepads.poll() == {"joy.x": 1, "joy2.b": 1}


def test_a_stick_is_silent_in_its_dead_zone_and_then_follows_the_curve(gamepads, plug_in):
    gamepads.response, pad = ResponseCurve(dead_zone=0.2, curve=2), plug_in()
    pad.move(0, 0.19)
    pad.move(1, 0.6)
    assert gamepads.poll() == pytest.approx({"joy.down1": 0.25}, abs=1e-4)


@given(st.floats(0, 0.9), st.floats(1, 4), st.floats(0, 1.1), st.floats(0, 1.1))
def test_any_response_rises_from_zero_to_one(dead_zone, curve, one, other):
    shape = ResponseCurve(dead_zone, curve).shape
    assert shape(dead_zone) == 0 <= shape(min(one, other)) <= shape(max(one, other)) <= shape(1) == 1


@pytest.mark.parametrize(
    ("rest", "pressed"), [(1, {"joy.axis1_minus", "joy.up1"}), (-1, {"joy.axis1_plus", "joy.down1"})]
)
def test_a_pedal_drives_nothing_once_it_has_been_released(gamepads, plug_in, rest, pressed):
    pedals = plug_in(known=False)
    pedals.move(1, rest)
    assert gamepads.poll() == {}
    for travel in (0.8, 0.4, 0):
        pedals.move(1, rest * travel)
        assert gamepads.poll() == {}
    pedals.move(1, -rest)
    assert gamepads.poll() == dict.fromkeys(pressed, 1)
    pedals.move(1, rest)
    assert gamepads.poll() == {}
