"""Adding sensors by clicking, and watching them, in the real window."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QApplication
from scene_builder import Builder
from sensor_scenes import solid

from sim_backend.commands.files import Load
from widgets.sensors.kinds import KINDS

ROOM = f"""<scene up="z"><ground/><view eye="1.6 -1.6 1.4" target="0.3 0 0.1"/><robot source="bot.xml"/>
{solid("wall", 'box size="0.1 1.2 0.4"', 'trn="0.85 0.55 0.2"', look='diffuse="0.9 0.2 0.1"')}</scene>"""
BODY = solid("body", 'box size="0.4 0.3 0.1"', 'trn="0 0 0.1"', look='diffuse="0.2 0.4 0.9"')
BOT = f"<namespace>{BODY}</namespace>"


def add(builder, kind, point):
    user, tool = builder.user, builder.window.sensors.tool
    user.press("alt+a")
    user.wait(QApplication.activePopupWidget)
    menu = QApplication.activePopupWidget()
    for text in ("Sensor", KINDS[kind].text):
        user.click(menu, menu.actionGeometry(next(it for it in menu.actions() if it.text() == text)).center())
        user.wait(lambda menu=menu: QApplication.activePopupWidget() is not menu)
        menu = QApplication.activePopupWidget()
    user.wait(lambda: tool.active)
    builder.edit(lambda: user.click(*builder.at(point)))
    builder.settle(lambda: builder.client.model.sensors and builder.client.model.sensors[-1].kind == kind)


def test_clicked_sensors_are_drawn_and_shown_live_and_undo_takes_them_away(user, write):
    write("bot.xml", BOT)
    user.ask(Load(str(write("room.xml", ROOM))))
    builder, panel = Builder(user), user.window.sensors
    assert not panel.in_sight

    add(builder, "range_sensor", (0.2, 0, 0.1))
    user.wait(lambda: panel.readouts["range", "range"][0].text() == "0.599 m")
    assert panel.in_sight
    assert panel.rays.draws

    add(builder, "lidar", (0, 0, 0.15))
    add(builder, "camera_sensor", (0.12, 0.05, 0.15))
    user.wait(lambda: all(it.sample for it in panel.tiles.values()) and len(panel.tiles) == 2)
    assert panel.tiles["lidar"].sample.ranges[180] == pytest.approx(0.8, abs=1e-3)
    assert np.isinf(panel.tiles["lidar"].sample.ranges[0])
    red, _, blue = panel.tiles["camera"].sample.picture[50, 40]
    assert red > 3 * int(blue)

    panel.channel.setFocus()
    user.press("End")
    tile = panel.tiles["camera"]
    user.wait(lambda: tile.sample.names)
    tile.repaint()
    assert tile.reading_at(QPointF(0.3 * tile.width(), 0.45 * tile.height())).endswith("= wall")
    user.ask("set wall.trn 0.55 0.55 0.2")
    user.wait(lambda: panel.readouts["range", "range"][0].text() == "0.299 m")

    user.window.view_panel.take_keyboard()
    for _ in range(3):
        builder.edit(lambda: user.press("ctrl+z"))
    user.wait(lambda: not panel.in_sight and not panel.rays.draws)
    assert builder.scene.text == ROOM


def test_frames_carry_only_the_samples_in_sight_and_the_past_has_no_pictures(user, write):
    sensors = '<lidar name="scan"/><camera_sensor name="eye" width="1280" height="960"/><gps name="gps"/>'
    user.ask(
        Load(
            str(
                write(
                    "s.xml", f"""<scene><ground/>{solid("bot", "sphere", 'trn="0 9 0"', sensors, moves=True)}</scene>"""
                )
            )
        )
    )
    panel, client = user.window.sensors, user.client

    def carried():
        return {it.path: it for it in client.frame.sensors} if client.frame else {}

    user.wait(lambda: len(carried()) == 3)
    assert carried()["bot/eye"].picture.shape == (180, 240, 3)
    user.ask("run")
    user.wait_simulated(0.3)
    client.timeline.seek(0.11)
    user.wait(lambda: client.looking_back)
    assert carried()["bot/eye"].picture is None
    assert carried()["bot/scan"].time <= 0.11
    client.timeline.to_present()
    panel.parentWidget().hide()
    user.wait(lambda: list(carried()) == ["bot/scan"])
    user.window.menus.actions["show_sensor_rays"].trigger()
    user.wait(lambda: client.frame and not carried())
