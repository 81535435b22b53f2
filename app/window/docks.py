"""Puts panels in docks around the view."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QDockWidget, QHBoxLayout, QMainWindow, QTabBar, QTabWidget, QWidget
from shiboken6 import isValid

from app.settings import WindowLayout
from app.window.focus import focus_within
from app.window.layouts import EVERYTHING, LAYOUTS, JobLayout
from widgets.core.actions import Action
from widgets.core.panel import Panel

Stacks = Sequence[Sequence[Panel]]
"""This lists the panels of one side. Those of an inner sequence share a place, as tabs."""

_Area = Qt.DockWidgetArea
_NARROW = 145
"""A window narrower than this many digits leaves plots too little room beside the right-hand panels."""


class Docks(QObject):
    """Places the panels in docks, switches between the jobs' layouts, and saves and restores them."""

    about_to_change = Signal()

    def __init__(self, window: QMainWindow, *, left: Stacks, right: Stacks, bottom: Stacks) -> None:
        """The stacks give every panel its usual place."""
        super().__init__(window)
        self.job = EVERYTHING
        self._other_jobs: dict[str, bytes] = {}
        self._optional: set[Panel] = set()
        """These panels come and go with what is open."""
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
        record = partial(Action, menu="Window", group="panels")
        # fmt: off
        return [
            *(Action(f"layout_{job.name}", f"{job.title} Layout", partial(self.switch_to, job), "Window", "layouts",
                     shortcuts=(f"Ctrl+{number}",), help=job.help, button_text=job.title.replace("&", ""),
                     checked=partial(self._is_in, job)) for number, job in enumerate(LAYOUTS, 1)),
            Action("arrange", "&Reset the Layout", self.arrange, "Window", "layouts", "restore",
                   help="Put this layout's panels back in their first places"),
            record("panels", "Pan&els", icon="view-quilt-outline", choices=self._choices),
            record("next_panel", "Ne&xt Panel", partial(self._pass_focus, 1), shortcuts=("Ctrl+Tab",),
                   help="Bring the next panel up, and give it the keyboard"),
            record("previous_panel", "Pre&vious Panel", partial(self._pass_focus, -1), shortcuts=("Ctrl+Shift+Tab",)),
        ]
        # fmt: on

    def switch_to(self, job: JobLayout) -> None:
        """Show a job's layout, as the user last left it."""
        if job is self.job:
            return
        self.about_to_change.emit()
        self._other_jobs[self.job.name] = self._state()
        self.job = job
        if (left_as := self._other_jobs.pop(job.name, None)) and self._window.restoreState(left_as):
            self._follow_needs()
            self._hide_doubled_titles()
        else:
            self.arrange()

    def arrange(self) -> None:
        """Put every panel in its first place in this layout. In a narrow window the bottom takes the whole width, and
        each side is one set of tabs."""
        self.about_to_change.emit()
        window = self._window
        narrow = window.width() < _NARROW * window.fontMetrics().horizontalAdvance("0")
        sides = {area: [list(itertools.chain(*it))] if narrow else it for area, it in self._places().items()}
        wide_bottom = narrow or bool(self.job.bottom)
        window.setCorner(
            Qt.Corner.BottomRightCorner, _Area.BottomDockWidgetArea if wide_bottom else _Area.RightDockWidgetArea
        )
        with self._at_once():
            for area, stacks in sides.items():
                for stack in stacks:
                    self._stack(area, stack)
        fronts = [[self.dock[stack[0]] for stack in stacks] for stacks in sides.values()]
        self._resize(*fronts)

    def layout(self) -> WindowLayout:
        geometry = bytes(self._window.saveGeometry().data())
        return WindowLayout(self._names(), geometry, self._state(), self.job.name, dict(self._other_jobs))

    def restore(self, layout: WindowLayout | None) -> bool:
        """Put the window and its panels where they were. Return whether the window has been placed."""
        placed = layout is not None and self._window.restoreGeometry(layout.geometry)
        if layout and set(layout.panels) <= set(self._names()):
            if self._window.restoreState(layout.docks):
                self.job = next((job for job in LAYOUTS if job.name == layout.job), EVERYTHING)
                self._other_jobs = dict(layout.other_jobs) if layout.panels == self._names() else {}
                self._tab_new_panels(layout.panels)
                self._follow_needs()
            self._hide_doubled_titles()
        return placed

    @contextmanager
    def _at_once(self) -> Iterator[None]:
        """Half-way through a change the docks may need more room than the window has, and Qt would enlarge it."""
        layout = self._window.layout()
        layout.setEnabled(False)
        try:
            yield
        finally:
            self._hide_doubled_titles()
            layout.setEnabled(True)
            layout.invalidate()

    def _stack(self, area: _Area, panels: Sequence[Panel]) -> None:
        docks = [self.dock[panel] for panel in panels]
        for dock in docks:
            dock.setFloating(False)
            self._window.addDockWidget(area, dock)
            dock.show()
        for before, after in itertools.pairwise(docks):
            self._window.tabifyDockWidget(before, after)
        for panel in panels:
            self._show_if_wanted(panel)
        docks[0].raise_()

    def _is_in(self, job: JobLayout) -> bool:
        return job is self.job

    def _state(self) -> bytes:
        return bytes(self._window.saveState().data())

    def _listed(self) -> list[Sequence[str]]:
        return [*self.job.left, *self.job.right, *self.job.bottom]

    def _places(self) -> dict[_Area, list[list[Panel]]]:
        """Return the layout's stacks. A panel that it does not list lies at the back, on its usual side."""
        by_key, listed = {it.layout_key: it for it in self.panels}, set(itertools.chain(*self._listed()))
        places = {}
        for (area, usual), keys in zip(
            self._sides.items(), (self.job.left, self.job.right, self.job.bottom), strict=True
        ):
            stacks = places[area] = [[by_key[key] for key in stack] for stack in keys] or [[] for _ in usual]
            for index, stack in enumerate(usual):
                stacks[min(index, len(stacks) - 1)] += [it for it in stack if it.layout_key not in listed]
        return places

    def _show_if_wanted(self, panel: Panel) -> None:
        listed = self.job is EVERYTHING or any(panel.layout_key in stack for stack in self._listed())
        self.dock[panel].setVisible(listed and (panel.needed or self._leads(panel)))

    def _leads(self, panel: Panel) -> bool:
        """The first panel of a layout's stack is what the job is about, so it stays even with nothing to show."""
        return any(panel.layout_key == stack[0] for stack in self._listed())

    def _follow_needs(self) -> None:
        """A remembered layout may be from a time when something else was open."""
        for panel in self._optional:
            self._show_if_wanted(panel)

    def _on_needed_changed(self, panel: Panel) -> None:
        self._optional.add(panel)
        if not panel.needed and panel.in_sight:  # Qt would bring up the next tab, whose panel may then grow.
            others = [it for it in self._window.tabifiedDockWidgets(self.dock[panel]) if not it.isHidden()]
            if others and not self._leads(panel):
                others[0].raise_()
        self._show_if_wanted(panel)

    def _resize(self, left: list[QDockWidget], right: list[QDockWidget], bottom: list[QDockWidget]) -> None:
        window = self._window
        digit = window.fontMetrics().horizontalAdvance("0")
        widths = [min(34 * digit, max(29 * digit, window.width() // 5)), min(48 * digit, window.width() * 3 // 8)]
        window.resizeDocks([left[0], right[0]], widths, Qt.Orientation.Horizontal)
        window.resizeDocks(bottom[:1], [int(window.height() * self.job.bottom_share)], Qt.Orientation.Vertical)
        lower = max(window.height() * 3 // 8, 10 * window.fontMetrics().height())
        heights = [window.height() * 9 // 10 - lower * (len(right) - 1)] + [lower] * (len(right) - 1)
        window.resizeDocks(right, heights, Qt.Orientation.Vertical)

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
        _hide_title(dock)  # Most docks are tabs, and laying out the buttons of a title is slow.
        dock.setWidget(panel)
        panel.windowTitleChanged.connect(dock.setWindowTitle)
        panel.wants_showing.connect(dock.show)
        panel.wants_showing.connect(dock.raise_)
        panel.suggested.connect(dock.raise_)
        panel.needed_changed.connect(partial(self._on_needed_changed, panel))
        dock.visibilityChanged.connect(partial(_build_in_front, panel))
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
                _hide_title(dock)
            elif blank and not tabbed:
                dock.setTitleBarWidget(None)  # type: ignore[arg-type]
                blank.deleteLater()

    def _choices(self) -> list[Action]:
        def choice(dock: QDockWidget) -> Action:
            return Action("panel", dock.windowTitle(), partial(_toggle, dock), checked=lambda: not dock.isHidden())

        return list(map(choice, self.dock.values()))


def _hide_title(dock: QDockWidget) -> None:
    blank = QWidget(dock)
    QHBoxLayout(blank).setContentsMargins(0, 0, 0, 0)  # Without a layout its height would count as -1.
    dock.setTitleBarWidget(blank)


def _build_in_front(panel: Panel, in_front: bool) -> None:
    if in_front:
        panel.build()


def _toggle(dock: QDockWidget) -> None:
    dock.setVisible(dock.isHidden())
    dock.raise_()
