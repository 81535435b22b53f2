"""Widens the editor while it is shown, and restores the other panels afterwards."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QDockWidget, QMainWindow
from shiboken6 import isValid

from widgets.core.actions import Action
from widgets.core.panel import Panel
from widgets.editor.panel import EditorPanel

_Area = Qt.DockWidgetArea
_COLUMNS = 110
"""The editor is this many digits wide, if the window has the space."""
_NARROWEST_VIEW = 520


class EditorLayout(QObject):
    """Widens the editor's dock while it is shown, and restores the other docks afterwards."""

    def __init__(self, window: QMainWindow, editor: EditorPanel) -> None:
        super().__init__(window)
        self._window, self._editor = window, editor
        dock = editor.parentWidget()
        assert isinstance(dock, QDockWidget)
        self._dock = dock
        self.widened = False
        self._on_top = False
        self._widths: dict[QDockWidget, int] = {}
        self._set_aside: list[QDockWidget] = []
        dock.visibilityChanged.connect(self._on_visibility)
        dock.topLevelChanged.connect(self._adjust_soon)
        panels: Iterable[Panel] = window.findChildren(Panel)
        for panel in panels:
            panel.needed_changed.connect(partial(self._keep_aside, panel))

    def action_records(self) -> list[Action]:
        # fmt: off
        return [
            Action("editor", "&Editor", self._toggle, "Edit", "editor", "code-tags", ("F4",),
                   "Show or put away the text of what is open", toolbar="icon", checked=lambda: self._on_top),
        ]
        # fmt: on

    def give_back_room(self) -> None:
        """Call this before a layout is remembered, so that it has the panels that the editor has set aside."""
        if self.widened:
            self.put_away()

    def put_away(self) -> None:
        neighbours = [dock for dock in self._window.tabifiedDockWidgets(self._dock) if not dock.isHidden()]
        if neighbours:
            neighbours[0].raise_()
        else:
            self._dock.hide()
        self._on_top = False
        self._adjust()

    def _toggle(self) -> None:
        if self._on_top:
            self.put_away()
        else:
            self._editor.bring_up()

    def _on_visibility(self, visible: bool) -> None:
        # A dock also says that it is hidden while its window is being destroyed.
        if isValid(self._window) and self._window.isVisible() and not self._window.isMinimized():
            self._on_top = visible
            self._adjust_soon()

    def _keep_aside(self, panel: Panel) -> None:
        """A panel that the typed text brings up, as a first variable does, waits until the editor is put away."""
        dock = panel.parentWidget()
        if not (self.widened and self._set_aside and isinstance(dock, QDockWidget)) or dock.isFloating():
            return
        if self._window.dockWidgetArea(dock) == _Area.RightDockWidgetArea:
            self._set_aside = [it for it in self._set_aside if it is not dock] + [dock] * (not dock.isHidden())
            dock.hide()

    def _adjust_soon(self) -> None:
        QTimer.singleShot(0, self, self._adjust)  # Qt is in the middle of laying the docks out.

    def _adjust(self) -> None:
        window, dock = self._window, self._dock
        self._editor.set_on_show(self._on_top)
        wanted = self._on_top and not dock.isFloating() and window.dockWidgetArea(dock) == _Area.LeftDockWidgetArea
        if wanted == self.widened:
            return
        self.widened = wanted
        window.setCorner(Qt.Corner.BottomLeftCorner, _Area.LeftDockWidgetArea if wanted else _Area.BottomDockWidgetArea)
        if wanted:
            self._widen()
            return
        # Those that were behind another tab come back first, so that the one in front ends up there again.
        for other in sorted(self._set_aside, key=self._widths.__contains__):
            other.show()
            other.raise_()
        window.resizeDocks(list(self._widths), list(self._widths.values()), Qt.Orientation.Horizontal)

    def _widen(self) -> None:
        window, dock = self._window, self._dock
        docks: Iterable[QDockWidget] = window.findChildren(QDockWidget)
        docked = [it for it in docks if not it.isHidden() and not it.isFloating()]
        right = [it for it in docked if window.dockWidgetArea(it) == _Area.RightDockWidgetArea]
        in_front = [it for it in right if isinstance(panel := it.widget(), Panel) and panel.in_sight]
        self._widths = {it: it.width() for it in (dock, *in_front)}
        width = min(_COLUMNS * window.fontMetrics().horizontalAdvance("0"), window.width() * 56 // 100)
        cramped = window.width() - width - max((it.width() for it in in_front), default=0) < _NARROWEST_VIEW
        self._set_aside = right if cramped else []
        for other in self._set_aside:
            other.hide()
        window.resizeDocks([dock], [max(width, dock.width())], Qt.Orientation.Horizontal)
