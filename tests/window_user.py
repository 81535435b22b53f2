"""Uses the real window as a person does: every key and click goes through the X server."""

import subprocess
import threading

import psutil
from PySide6.QtCore import QEvent, QPoint, Qt
from PySide6.QtWidgets import QApplication, QWidget

from app.window.main_window import MainWindow
from sim_backend.commands.console import Console
from widgets.core.early_worker import EarlyWorker

PATIENCE_MS = 90_000


class User:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.held = set()
        self.window = MainWindow(EarlyWorker())
        self.client = self.window.client
        self.window.resize(1280, 700)
        self.window.show()
        self.wait(lambda: self.window.isActiveWindow() and self.client.frame is not None)

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)

    def catch_up(self):
        """Wait until the window has taken its pending events, and its layout has stopped moving."""
        looks = []

        def at_rest():
            QApplication.sync()
            looks.append([it.geometry() for it in self.window.findChildren(QWidget) if it.isVisible()])
            return looks[-3:] == looks[-1:] * 3

        self.wait(at_rest)

    def wait_simulated(self, seconds):
        end = self.client.frame.time + seconds
        self.wait(lambda: self.client.frame and self.client.frame.time >= end)

    def xdotool(self, *arguments):
        subprocess.run(["xdotool", *map(str, arguments)], check=True)
        QApplication.sync()

    def type(self, text):
        self.xdotool("type", "--delay", 1, "--", text)

    def press(self, *keys):
        self.xdotool("key", "--delay", 1, *keys)

    def hold(self, key):
        self.held.add(key)
        self.xdotool("keydown", key)

    def let_go(self, key):
        self.held.discard(key)
        self.xdotool("keyup", key)

    def point_at(self, widget, point=None):
        QApplication.sync()
        place = widget.mapToGlobal(widget.rect().center() if point is None else point)
        self.xdotool("mousemove", place.x(), place.y())

    def click(self, widget, point=None, button=1):
        self.point_at(widget, point)
        self.xdotool("click", "--delay", 0, button)

    def click_action(self, name):
        menus = self.window.menus
        self.click(menus.toolbar.widgetForAction(menus.actions[name]))

    def click_card(self, cards, name):
        item = cards.item([entry.name for entry in cards.entries].index(name))
        cards.scrollToItem(item)
        self.click(cards.viewport(), cards.visualItemRect(item).center() - QPoint(20, 0))

    def enter(self, field, text):
        self.click(field)
        self.wait(field.hasFocus)
        self.press("ctrl+a")
        self.type(text)
        self.press("Return")

    def type_command(self, line):
        """Type a line in the console, and return the worker's reply."""
        with self.qtbot.waitSignal(self.client.replied, timeout=PATIENCE_MS) as replied:
            self.enter(self.window.console.entry, line)
        return replied.args[1]

    def ask(self, command):
        """Send a command past the widgets, to set a scene or to look at it."""
        replies = []
        self.client.send(Console(command) if isinstance(command, str) else command, replies.append)
        self.wait(lambda: replies and self.client.frame is not None)
        assert replies[0].ok, replies[0].text
        return replies[0]

    def row(self, path):
        return self.window.joints.rows.reveal(path)

    def axis(self, path):
        return self.client.frame.axes[list(self.client.model.axis).index(path)]

    def pose(self, body):
        return self.client.frame.poses[self.client.model.body_index[body]]

    @property
    def inputs(self):
        return self.window.bench.inputs.values

    @property
    def alert(self):
        bar = self.window.view_panel.alert
        return bar.label.text() if bar.isVisible() else ""


def at_the_window(qtbot):
    """Yield a user, and afterwards fail if the window has left a process, a thread or a widget behind."""

    def census():
        QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        # Every widget has a top-level one above it. Qt's own tooltip takes its time to go.
        tops = [widget for widget in QApplication.topLevelWidgets() if widget.windowType() != Qt.WindowType.ToolTip]
        return set(psutil.Process().children()), set(threading.enumerate()), len(tops)

    processes, threads, widgets = census()
    user = User(qtbot)
    yield user
    for key in list(user.held):
        user.let_go(key)
    if popup := QApplication.activePopupWidget():
        popup.close()
    for document in user.window.bench.documents.unsaved:  # Or the window would ask about them.
        user.window.bench.documents.close(document)
    user.window.close()
    user.window.deleteLater()
    processes_now, threads_now, widgets_now = census()
    assert processes_now <= processes
    assert threads_now <= threads
    assert widgets_now <= widgets, QApplication.topLevelWidgets()
