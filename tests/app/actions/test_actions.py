"""Actions, themes, settings and layout."""

from collections import defaultdict

import pytest
from PySide6.QtCore import QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QApplication

from app.actions.help import ShortcutList
from app.actions.menus import shortcut_text
from app.settings import SettingsStore, read_settings, settings_file
from sim_backend.commands.files import Load
from widgets.common.theme import DARK, LIGHT, colours


def test_the_toolbar_steps_runs_stops_and_resets(user):
    status = user.window.status
    assert not user.window.menus.actions["run"].isEnabled()
    user.ask(Load("rhex"))
    user.click_action("step")
    user.wait(lambda: status.time.text() == "t = 0.004 s")
    user.click_action("run")
    user.wait_simulated(0.1)
    assert user.window.menus.actions["run"].iconText() == "Stop"
    assert user.window.view_panel.banner == ""
    user.click_action("run")
    user.wait(lambda: user.window.view_panel.banner.startswith("Stopped"))
    user.click_action("reset")
    user.wait(lambda: status.time.text() == "t = 0.000 s")

    user.press(*["bracketright"] * 6)
    user.wait(lambda: user.window.menus.actions["speed"].iconText() == "Fastest")
    user.press("c", "F5")
    user.wait(lambda: len(user.client.frame.contacts) > 0)


def test_an_idle_window_repeats_nothing_but_a_slow_search_for_gamepads(user):
    user.ask(Load("rhex"))
    user.hold("Up")
    user.wait(lambda: user.inputs)
    user.let_go("Up")
    user.wait(lambda: not user.inputs)
    repeating = [timer for timer in user.window.findChildren(QTimer) if timer.isActive() and not timer.isSingleShot()]
    assert [(type(timer.parent()).__name__, timer.interval()) for timer in repeating] == [("PadReader", 400)]


def test_shortcuts_are_distinct_and_all_listed_in_the_help(user):
    records = user.window.menus.records
    keys = [key for record in records for key in record.shortcuts]
    assert len(keys) == len(set(keys))
    assert len(user.window.menus.actions) == len(records)
    user.press("F1")
    user.wait(lambda: user.window.findChild(ShortcutList))
    table = user.window.findChild(ShortcutList).table
    sections = [table.topLevelItem(index) for index in range(table.topLevelItemCount())]
    listed = {section.child(index).text(1) for section in sections for index in range(section.childCount())}
    assert {shortcut_text(record) for record in records if record.shortcuts} <= listed


def test_no_two_items_of_a_menu_share_a_letter(user):
    user.ask(Load("rhex"))
    menus, items = user.window.menus, defaultdict(list)
    for record in menus.records:
        if letter := QKeySequence.mnemonic(text := menus.actions[record.name].text()).toString():
            items[record.menu, letter].append(text)
    assert len(items) > 50
    clashes = [texts for texts in items.values() if len(texts) > 1]
    assert not clashes, str(clashes)


def test_ctrl_tab_gives_the_keyboard_to_every_panel_in_turn(user):
    user.ask(Load("rhex"))
    window = user.window
    shown = [panel for panel in window.docks.panels if not window.docks.dock[panel].isHidden()]
    for panel in shown:
        user.press("ctrl+Tab")
        user.wait(lambda panel=panel: panel.isAncestorOf(QApplication.focusWidget()))
        assert panel.in_sight
    assert not shown[-2].in_sight
    user.press("ctrl+shift+Tab")
    user.wait(lambda: shown[-2].isAncestorOf(QApplication.focusWidget()))


def test_keys_orbit_pan_and_zoom_without_driving(user):
    user.ask(Load("rhex", run=True))
    view = user.window.view_panel.view
    user.wait(view.hasFocus)
    view.spin(0)  # Until the camera is moved, a change of layout frames the robot anew.
    first = view.lens
    user.press("plus")
    user.wait(lambda: view.lens.focus == pytest.approx(0.85 * first.focus))
    user.press("ctrl+Down")
    user.wait(lambda: view.lens.axes[2][1] > first.axes[2][1])
    turned = view.lens
    user.press("ctrl+shift+Left")
    user.wait(lambda: (view.lens.eye - turned.eye) @ turned.axes[0] > 0.01)
    assert view.lens.axes == pytest.approx(turned.axes)
    assert user.axis("rhex/hinge_leg1").targetvel == 0


def test_the_theme_reaches_the_view_and_is_remembered(user):
    def sky():
        return user.window.view_panel.view.grab_image().pixelColor(3, 3).lightness()

    assert colours() is LIGHT
    light = sky()
    user.window.appearance.choose("dark")
    QApplication.sync()
    assert colours() is DARK
    assert sky() < light
    assert read_settings().theme == "dark"


def test_the_window_fits_a_small_screen_at_150_percent(user):
    user.ask(Load("rhex"))
    least = user.window.minimumSizeHint()
    assert least.width() <= 1366 / 1.5
    assert least.height() <= 700 / 1.5
    toolbar = user.window.menus.toolbar
    assert 1100 < toolbar.sizeHint().width() <= 1280
    user.window.resize(910, 470)
    user.wait(lambda: toolbar.sizeHint().width() <= toolbar.width() == 910)


@pytest.mark.parametrize("content", [b"{", b'{"format": 2}', b'{"theme": 7}', b"\xff\xfe"])
def test_settings_that_cannot_be_read_are_reported_and_left_alone(content):
    settings_file().write_bytes(content)
    store = SettingsStore(report=pytest.fail)
    store.save()
    assert store.unreadable.file == str(settings_file())
    assert store.values.theme == "system"
    assert settings_file().read_bytes() == content


def test_settings_that_cannot_be_saved_are_reported(home):
    problems = []
    store = SettingsStore(problems.append)
    settings_file().mkdir()
    store.save()
    assert "cannot be saved" in problems[0].message
