"""Puts panels in docks around the view."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QDockWidget, QHBoxLayout, QMainWindow, QTabBar, QTabWidget, QWidget
from shiboken6 import isValid

from app.settings import WindowLayout
from app.window.focus import focus_within
from widgets.core.actions import Action
from widgets.core.panel import Panel

Stacks = Sequence[Sequence[Panel]]
"""This lists the panels of one side. Those of an inner sequence share a place, as tabs."""

_Area = Qt.DockWidgetArea
_NARROW = 145
"""A window narrower than this many digits leaves plots too little room beside the right-hand panels."""


class Docks:
    """Places the panels in docks, and saves and restores their layout."""

    def __init__(self, window: QMainWindow, *, left: Stacks, right: Stacks, bottom: Stacks) -> None:
        self._window = window
        self._sides = {
            _Area.LeftDockWidgetArea: left,
            _Area.RightDockWidgetArea: right,
            _Area.BottomDockWidgetArea: bottom,
        }
        self.panels = [panel for stacks in self._sides.values() for stack in stacks for panel in stack]
        self.dock = {panel: self._wrap(panel) for panel in self.panels}
        window.setDockOptions(window.dockOptions() | QMainWindow.DockOption.GroupedDragging)  # Tabs can be dragged.
        window.setTabPosition(_Area.AllDockWidgetAreas, QTabWidget.TabPosition.North)
        self.arrange()

    def action_records(self) -> list[Action]:
        record = partial(Action, menu="View", group="window")
        # fmt: off
        return [
            record("panels", "Pan&els", icon="view-quilt-outline", choices=self._choices),
            record("next_panel", "Ne&xt Panel", partial(self._pass_focus, 1), shortcuts=("Ctrl+Tab",),
                   help="Bring the next panel up, and give it the keyboard"),
            record("previous_panel", "Previous Panel", partial(self._pass_focus, -1), shortcuts=("Ctrl+Shift+Tab",)),
        ]
        # fmt: on

    def arrange(self) -> None:
        """Put every panel in its first place. In a narrow window the bottom takes the whole width, and each side
        is one set of tabs."""
        window = self._window
        digit = window.fontMetrics().horizontalAdvance("0")
        narrow = window.width() < _NARROW * digit
        sides = {area: [list(itertools.chain(*it))] if narrow else it for area, it in self._sides.items()}
        window.setCorner(
            Qt.Corner.BottomRightCorner, _Area.BottomDockWidgetArea if narrow else _Area.RightDockWidgetArea
        )
        for area, stacks in sides.items():
            for stack in stacks:
                docks = [self.dock[panel] for panel in stack]
                for index, dock in enumerate(docks):
                    dock.setFloating(False)
                    window.addDockWidget(area, dock)
                    if index:  # Docks that stood in a column even for a moment would make the window taller.
                        window.tabifyDockWidget(docks[index - 1], dock)
                    dock.show()
                docks[0].raise_()
        left, right, bottom = ([self.dock[stack[0]] for stack in stacks] for stacks in sides.values())
        widths = [min(34 * digit, max(29 * digit, window.width() // 5)), min(48 * digit, window.width() * 3 // 8)]
        window.resizeDocks([left[0], right[0]], widths, Qt.Orientation.Horizontal)
        window.resizeDocks(bottom[:1], [window.height() // 5], Qt.Orientation.Vertical)
        lower = max(window.height() * 3 // 8, 10 * window.fontMetrics().height())
        heights = [window.height() * 9 // 10 - lower * (len(right) - 1)] + [lower] * (len(right) - 1)
        window.resizeDocks(right, heights, Qt.Orientation.Vertical)
        self._hide_doubled_titles()

    def layout(self) -> WindowLayout:
        geometry, docks = bytes(self._window.saveGeometry().data()), bytes(self._window.saveState().data())
        return WindowLayout(self._names(), geometry, docks)

    def restore(self, layout: WindowLayout | None) -> bool:
        """Put the window and its panels where they were. Return whether the window has been placed."""
        placed = layout is not None and self._window.restoreGeometry(layout.geometry)
        if layout and set(layout.panels) <= set(self._names()):
            if self._window.restoreState(layout.docks):
                self._tab_new_panels(layout.panels)
            self._hide_doubled_titles()
        return placed

    def _tab_new_panels(self, saved: Sequence[str]) -> None:
        """Put each panel that a saved layout lacks behind one with which it first shares a place."""
        window = self._window
        bars = [it for it in window.children() if isinstance(it, QTabBar)]
        in_front = {bar.tabText(bar.currentIndex()) for bar in bars}
        for stack in itertools.chain(*self._sides.values()):
            docks = [self.dock[panel] for panel in stack]
            anchor = next((it for it in docks if it.objectName() in saved and not it.isFloating()), None)
            if anchor and (new := [it for it in docks if it.objectName() not in saved]):
                for dock in new:
                    window.tabifyDockWidget(anchor, dock)
                old = (it for it in window.tabifiedDockWidgets(anchor) if it not in new)
                next((it for it in old if it.windowTitle() in in_front), anchor).raise_()

    def _pass_focus(self, step: int) -> None:
        focus, ring = QApplication.focusWidget(), self.panels[::step]
        here = next((index for index, panel in enumerate(ring) if focus and self.dock[panel].isAncestorOf(focus)), -1)
        for panel in ring[here + 1 :] + ring[: here + 1]:
            if not self.dock[panel].isHidden():
                self.dock[panel].raise_()
                QTimer.singleShot(0, panel, partial(focus_within, panel))  # Some fill themselves only once on show.
                return

    def _names(self) -> list[str]:
        return sorted(dock.objectName() for dock in self.dock.values())

    def _wrap(self, panel: Panel) -> QDockWidget:
        dock = QDockWidget(panel.windowTitle(), self._window)
        dock.setObjectName(panel.layout_key)
        dock.setWidget(panel)
        panel.windowTitleChanged.connect(dock.setWindowTitle)
        panel.wants_showing.connect(dock.show)
        panel.wants_showing.connect(dock.raise_)
        dock.visibilityChanged.connect(self._hide_doubled_titles)
        dock.topLevelChanged.connect(self._hide_doubled_titles)
        return dock

    def _hide_doubled_titles(self, *_: bool) -> None:
        """A tab names its panel already, and a small screen has no line to spare."""
        if not isValid(self._window):  # Its docks are being destroyed.
            return
        for dock in self.dock.values():
            tabbed = not dock.isFloating() and any(
                not other.isHidden() for other in self._window.tabifiedDockWidgets(dock)
            )
            blank = dock.titleBarWidget()
            if tabbed and not blank:
                dock.setTitleBarWidget(blank := QWidget(dock))
                QHBoxLayout(blank).setContentsMargins(0, 0, 0, 0)  # Without a layout its height would count as -1.
            elif blank and not tabbed:
                dock.setTitleBarWidget(None)  # type: ignore[arg-type]
                blank.deleteLater()

    def _choices(self) -> list[Action]:
        def choice(dock: QDockWidget) -> Action:
            return Action("panel", dock.windowTitle(), partial(_toggle, dock), checked=lambda: not dock.isHidden())

        return [*map(choice, self.dock.values()), Action("arrange", "Reset the Layout", self.arrange, group="reset")]


def _toggle(dock: QDockWidget) -> None:
    dock.setVisible(dock.isHidden())
    dock.raise_()
