"""Wires and dress packs at the real window, by mouse, keys and gamepad."""

import pytest
from cable_scenes import G, solid
from PySide6.QtCore import QPoint
from scene_builder import Builder
from virtual_pad import sdl, sockets

from app.actions.video import Clip, save_video
from sim_backend.commands.files import Load
from sim_backend.commands.run import Run, Stop
from sim_backend.commands.session import SetSpeed

VIEW = '<view eye="0 1.2 4" target="0 1 0"/>'
plug_in = pytest.fixture(sockets)


@pytest.fixture
def builder(user):
    return Builder(user)


def open_scene(builder, write, content):
    builder.user.ask(Load(str(write("scene.xml", f'<scene format="1">\n{VIEW}\n{content}\n</scene>')), alone=True))
    builder.settle()
    return builder.window.cabling


def click_points(builder, tool, points):
    builder.settle(lambda: tool.active)
    for point in points:
        count = len(tool.stops)
        builder.user.click(*builder.at(point))
        builder.user.wait(lambda count=count: len(tool.stops) > count)


def test_a_wire_is_reeved_by_clicks_and_its_winch_lifts_the_load(builder, write):
    user, client = builder.user, builder.client
    wheel = solid("wheel", 'cylinder radius="0.2" height="0.06"', (-0.6, 1.8, 0), rot="1 0 0 0")
    beam, load = (
        solid("beam", 'box size="0.3"', (0.6, 1.7, 0)),
        solid("load", 'box size="0.4"', (0.9, 0.2, 0), mass=20, inertia=1),
    )
    parts = open_scene(builder, write, "<ground/>" + wheel + beam + load)
    builder.window.menus.actions["add_wire"].trigger()
    click_points(builder, parts.wire, [(-1.2, 0, 0), (-0.6, 1.85, 0.03), (0.7, 1.7, 0.15), (0.9, 0.4, 0.1)])
    user.press("Return")
    dialog = builder.dialog()
    user.enter(dialog.efficiency, "120")
    user.wait(lambda: "at most 100%" in dialog.note.text())
    builder.edit(lambda: user.enter(dialog.efficiency, "100"))
    (wire,) = client.model.wires
    assert [it.kind for it in wire.elements] == ["winch", "sheave", "sheave", "node"]
    assert wire.elements[1].radius == pytest.approx(0.2 + wire.radius)
    assert builder.view.graph.wires["wire"].points[:, 1].max() == pytest.approx(2 + wire.radius, abs=2e-3)

    user.wait(builder.window.isActiveWindow)
    user.ask(Run())
    row = builder.window.joints.winches.rows["wire/winch"]
    user.enter(row.entry, "-300 mm/s")
    user.wait(lambda: user.pose("load")[1] > 0.5)
    assert client.frame.wires[0].winches[0].targetvel == pytest.approx(-0.3)
    user.click(row.release)
    user.wait(lambda: not client.frame.held_winches)
    user.point_at(row.lever, QPoint(row.lever.width() * 6 // 10, row.lever.height() // 2))
    user.xdotool("mousedown", 1)
    user.wait(lambda: client.frame.wires[0].winches[0].targetvel > 0)
    user.xdotool("mouseup", 1)
    user.wait(lambda: not (client.frame.held_winches or client.frame.wires[0].winches[0].targetvel))
    user.click(builder.view, builder.view.rect().topRight() + QPoint(-200, 30))
    user.hold("Next")
    user.wait(lambda: user.pose("load")[1] < 0.45)
    user.let_go("Next")

    user.ask(Stop())
    builder.window.menus.actions["cut_wire"].trigger()
    points = client.frame.wires[0].points
    user.click(*builder.at(0.8 * points[0] + 0.2 * points[1]))
    user.wait(lambda: list(builder.view.graph.wires) == ["wire", "wire_2"])


def test_a_gamepad_sets_the_cranes_load_down_lifts_it_again_and_cuts_it_free(builder, plug_in, tmp_path):
    user, client = builder.user, builder.client
    user.ask(Load("tower_crane", alone=True, run=True))
    user.ask(SetSpeed(2))
    pad, stick = plug_in(), sdl.SDL_CONTROLLER_AXIS_RIGHTY

    def sling():
        return client.frame.wires[1].tension.max()

    pad.move(stick, 1)
    user.wait(lambda: user.pose("block")[1] < 1.45)
    pad.move(stick, 0)
    user.wait_simulated(0.5)
    assert user.pose("load")[1] == pytest.approx(0.35, abs=1e-3)
    assert sling() < 20

    pad.move(stick, -1)
    user.wait(lambda: user.pose("load")[1] > 0.9)
    pad.move(stick, 0)
    user.wait_simulated(1.5)
    user.wait(lambda: sling() == pytest.approx(500 * G, rel=0.2))
    assert builder.window.cabling.wire_colours.isVisible()
    hanging = client.frame.time

    pad.press(sdl.SDL_CONTROLLER_BUTTON_X)
    user.wait(lambda: "sling_2" in builder.view.graph.wires and user.pose("load")[1] < 0.45)
    assert user.pose("block")[1] > 2
    user.ask(Stop())
    client.timeline.seek(hanging - 0.1)
    user.wait(lambda: list(builder.view.graph.wires) == ["hoist", "sling"])
    assert save_video(
        builder.view,
        client.timeline,
        Clip(hanging, client.timeline.span[1], frame_rate=2),
        tmp_path / "cut.mp4",
        lambda _: True,
    )


def test_a_guide_a_droop_test_and_a_retractor_are_added_by_mouse(builder, write):
    user, client = builder.user, builder.client
    parts = open_scene(builder, write, solid("wall", 'box size="2.4 0.6 0.1"', (0, 1, 0), rot="1 0 0 0"))
    builder.window.menus.actions["add_cable"].trigger()
    click_points(builder, parts.lay, [(-1, 1, 0.05)])
    user.hold("ctrl")
    click_points(builder, parts.lay, [(0, 1, 0.05)])
    user.let_go("ctrl")
    click_points(builder, parts.lay, [(1, 1, 0.05)])
    user.press("Return")
    dialog = builder.dialog()
    user.click(dialog.droop[0])
    user.type("1000\t661.8")
    user.wait(lambda: "needs the mass" in dialog.note.text())
    builder.edit(lambda: user.enter(dialog.sheet["mass_per_length"], "86.39"))
    (laid,) = client.model.cables
    assert [it.joint for it in laid.nodes] == ["lock", "slide", "lock"]
    assert client.model.cable_material[laid.material].bend_stiffness == pytest.approx(
        0.0982
    )  # 200 MPa at a radius of 5 mm.

    user.wait(builder.window.isActiveWindow)
    builder.window.menus.actions["add_retractor"].trigger()
    builder.settle(lambda: parts.retractor.active)
    user.click(*builder.at(laid.route.points[8]))
    dialog = builder.dialog()
    builder.edit(lambda: user.enter(dialog.stroke, "150"))
    assert client.model.axis["cable_retractor"].range == (0, 0.15)
    assert client.model.cables[0].route.anchors[0].body == "cable_retractor_carriage"


def test_the_map_dialog_gives_keys_to_a_winch_and_to_a_joint_of_the_scene_itself(builder):
    user, client, teleop = builder.user, builder.client, builder.window.teleop
    user.ask(Load("tower_crane"))
    for path, keys in (("hoist", "jk"), ("slew", "nm")):
        builder.bench.selection.set([path])
        builder.settle(teleop.buttons["map_joint"].isEnabled)
        teleop.buttons["map_joint"].click()
        dialog = builder.dialog()
        assert [dialog.joint.itemText(row) for row in range(dialog.joint.count())] == ["hoist/winch", "slew", "travel"]
        assert dialog.position.isEnabled() == (path == "slew")
        user.press(*keys)
        user.wait(dialog.confirm.hasFocus)
        builder.confirm()
    assert not teleop.buttons["tank"].isEnabled()
    user.ask(Run())
    builder.window.view_panel.take_keyboard()
    for key, speed in (("k", -1.2), ("Next", 1.2)):  # Its earlier keys and their speed stay.
        user.hold(key)
        user.wait(lambda speed=speed: client.frame.wires[0].winches[0].targetvel == pytest.approx(speed))
        user.let_go(key)
    user.hold("n")
    user.wait(lambda: user.axis("slew").pos > 0.05)
