import shutil
from pathlib import Path

from PySide6.QtCore import Qt
from window_user import User

from app.settings import WindowLayout


def test_the_window_remembers_its_layout_and_can_reset_it(user, qtbot):
    def places(window):
        dock = window.docks.dock
        return window.dockWidgetArea(dock[window.teleop]), dock[window.joints].isHidden()

    first, dock = places(user.window), user.window.docks.dock
    user.window.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, dock[user.window.teleop])
    dock[user.window.joints].close()
    user.window.resize(1200, 660)
    user.wait(lambda: user.window.width() == 1200)
    user.window.close()

    again = User(qtbot).window
    again.show_to_fit()
    assert places(again) == (Qt.DockWidgetArea.LeftDockWidgetArea, True)
    assert again.width() == 1200
    again.docks.arrange()
    assert places(again) == first
    assert not again.docks.restore(WindowLayout(again.docks.layout().panels, b"damaged", b"damaged"))
    assert places(again) == first
    again.close()
    again.deleteLater()


def test_a_layout_saved_by_the_first_release_opens_whole(qtbot, home):
    shutil.copy(Path(__file__).parents[2] / "data" / "released_settings.json", home / "settings.json")
    window = User(qtbot).window
    dock, saved = window.docks.dock, window.settings.values.layout
    assert not window.settings.unreadable
    released = [it for it in dock.values() if it.objectName() in saved.panels]
    assert len(released) == len(saved.panels)
    for each in released:  # Any panel that the layout failed to place would stay up here.
        window.addDockWidget(Qt.DockWidgetArea.TopDockWidgetArea, each)
    window.show_to_fit()

    def side(name):
        return {it.objectName() for it in released if window.dockWidgetArea(it).name.startswith(name)}

    assert side("Left") == {"LibraryPanel", "ScenePanel", "EditorPanel", "ReachPanel"}
    assert side("Right") == {"JointsPanel", "PropertiesPanel", "TeleopPanel"}
    assert side("Bottom") == {"ConsolePanel", "PlotsPanel", "PosesPanel", "CablesPanel", "ProblemsPanel"}
    assert [it.objectName() for it in released if it.isHidden()] == ["CablesPanel"]
    qtbot.waitUntil(lambda: window.programs.in_sight and not window.console.in_sight, timeout=90_000)
    window.close()
    window.deleteLater()


def test_a_panel_that_a_saved_layout_lacks_keeps_its_first_place(qtbot, home):
    shutil.copy(Path(__file__).parents[2] / "data" / "released_settings.json", home / "settings.json")
    user = User(qtbot)
    window, dock = user.window, user.window.docks.dock
    window.show_to_fit()
    user.ask("load scout")
    user.wait(lambda: window.sensors.in_sight)
    assert dock[window.teleop] in window.tabifiedDockWidgets(dock[window.sensors])
    window.close()
    window.deleteLater()
