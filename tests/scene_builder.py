"""What someone who builds a scene does at the window, by mouse and keys."""

import subprocess

from PySide6.QtCore import QPoint, QTimer
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication, QTabBar


class Builder:
    def __init__(self, user):
        self.user, self.window, self.client = user, user.window, user.client
        self.parts, self.bench, self.view = user.window.building, user.window.bench, user.window.view_panel.view

    @property
    def scene(self):
        return self.bench.documents.open(self.client.model.file)

    def settle(self, condition=lambda: True):
        self.user.wait(lambda: self.bench.sync.settled and self.client.frame is not None and condition())
        QApplication.processEvents()

    def edit(self, act):
        """Do something, and wait until the simulation has the edit that it makes."""
        revision = self.bench.documents.revision
        act()
        self.settle(lambda: self.bench.documents.revision != revision)

    def tab(self, title):
        bars = (bar for bar in self.window.findChildren(QTabBar) if bar.isVisible())
        bar, index = next((it, i) for it in bars for i in range(it.count()) if it.tabText(i).startswith(title))
        self.user.click(bar, bar.tabRect(index).center())
        self.user.wait(lambda: bar.currentIndex() == index)

    def button(self, action):
        self.user.click(self.parts.scene.buttons[self.window.menus.actions[action]])

    def dialog(self):
        self.user.wait(lambda: (it := QApplication.activeModalWidget()) and it.isActiveWindow())
        return QApplication.activeModalWidget()

    def confirm(self):
        self.edit(lambda: self.user.press("Return"))
        self.user.wait(self.window.isActiveWindow)

    def fill(self, attribute, *texts):
        for index, text in enumerate(texts):
            self.user.wait(lambda: (it := self.parts.properties.fields.get(attribute)) and it.isVisible())
            box = self.parts.properties.fields[attribute].boxes[index]
            if text is not None and text != box.text():
                self.edit(lambda box=box, text=text: self.user.enter(box, text))

    def add_box(self, name, size, place):
        self.edit(lambda: self.button("add_box"))
        self.fill("name", name)
        self.fill("size", *size.split())
        self.fill("trn", *place.split())

    def row(self, path, column=0):
        tree = self.parts.scene.tree
        self.user.wait(lambda: path in tree.items)
        tree.scrollToItem(tree.items[path])
        return tree.viewport(), tree.visualRect(tree.indexFromItem(tree.items[path], column)).center()

    def choose(self, path):
        self.user.click(*self.row(path))
        self.user.wait(lambda: path in self.bench.selection.paths)

    def at(self, point):
        return self.view, self.view.project(tuple(point)).toPoint()

    def drag(self, start, end, *, release=True):
        """A drag between widgets runs an event loop of its own, so a timer moves the mouse meanwhile.

        Each move waits for a turn of that loop. A busy window would otherwise get the whole drag at once.
        """
        a, b = (widget.mapToGlobal(point) for widget, point in (start, end))
        places = [a, *(a + (b - a) * share for share in (0.3, 0.6, 0.9)), b + QPoint(1, 0), b]
        first, *rest = (("mousemove", it.x(), it.y()) for it in places)
        steps = [first, ("mousedown", 1), *rest, *[("mouseup", 1)] * release]

        def take_step():
            subprocess.run(["xdotool", *map(str, steps.pop(0))], check=True)
            QCursor.pos()  # The server's answer comes after the events of that step.
            if steps:
                QTimer.singleShot(50, take_step)

        QTimer.singleShot(0, take_step)
        self.user.wait(lambda: not steps)
        QApplication.sync()
