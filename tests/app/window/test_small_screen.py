"""A 1366 by 768 screen at 150% leaves the window 910 by 499."""

from PySide6.QtWidgets import QApplication

from app.window.focus import FocusRing
from sim_backend.commands.files import Load


def test_no_panel_pushes_the_window_off_a_small_screen(user):
    window = user.window
    window.resize(910, 499)
    user.wait(lambda: window.width() == 910)
    window.docks.arrange()
    user.ask(Load("dress_pack"))
    user.wait(lambda: window.cabling.panel.plot)
    window.plots.tune("arm/Joint0")
    for panel in (window.plots, window.programs, window.cabling.panel, window.teleop, window.editor, window.plots):
        panel.wants_showing.emit()
        user.wait(lambda panel=panel: panel.in_sight)
        user.catch_up()
        assert (window.width(), window.height()) == (910, 499), panel.windowTitle()
        assert panel.width() >= panel.minimumSizeHint().width()


def test_tab_visits_each_panel_in_sight_once_and_shows_where_it_is(user):
    window = user.window
    user.ask(Load("fourbar"))
    panels = (window.view_panel, *window.docks.panels)
    window.view_panel.take_keyboard()
    visited = []
    while not visited or not window.view_panel.view.hasFocus():
        before = QApplication.focusWidget()
        user.press("shift+Tab")  # The console keeps Tab for completing.
        user.wait(lambda before=before: QApplication.focusWidget() is not before)
        owner = next((it for it in panels if it.isAncestorOf(QApplication.focusWidget())), None)
        if owner and owner not in visited[-1:]:
            visited.append(owner)
    assert visited == [window.console, window.teleop, window.joints, window.library, window.view_panel]
    assert [ring.parentWidget() for ring in window.findChildren(FocusRing) if ring.isVisible()] == [
        window.view_panel.view
    ]
