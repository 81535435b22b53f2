from PySide6.QtCore import Qt
from window_user import User

from app.settings import Layout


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
    assert not again.docks.restore(Layout(again.docks.layout().panels, b"damaged", b"damaged"))
    assert places(again) == first
    again.close()
    again.deleteLater()
