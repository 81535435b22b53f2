"""The joint list. Only the rows that have been in sight exist, and only those in sight are kept up to date."""

from __future__ import annotations

import bisect
import itertools
import re

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QFocusEvent, QKeyEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QApplication, QFrame, QLineEdit, QScrollArea, QVBoxLayout, QWidget

from sim_backend.commands.joints import ReleaseAxis
from sim_backend.commands.winches import DriveWinch
from sim_backend.worker.messages import Loaded
from widgets.common.joint_lines import JointEntry, lines_of
from widgets.common.text import placeholder
from widgets.core.actions import Action
from widgets.core.panel import Panel, Workbench
from widgets.joints.row import AxisRow, JointRow, SpringRow
from widgets.joints.winches import WinchList

_ROWS_THAT_NEED_A_FILTER = 12
_NUMERAL = re.compile(r"[-+.0-9]")


class JointsPanel(Panel):
    """Lists the winches and the joints, with a filter by name."""

    layout_key = "JointsPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Joints")
        self._lines: list[JointEntry] = []
        self.filter = QLineEdit()
        self.filter.setPlaceholderText("Filter by name")
        self.filter.setClearButtonEnabled(True)
        self.filter.hide()
        self.winches, self.rows = WinchList(bench), JointList(bench)
        self.rows.hide()
        self._empty = placeholder("No joints.")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.winches)
        layout.addWidget(self.filter)
        layout.addWidget(self.rows, 1)
        layout.addWidget(self._empty, 1)
        self.filter.textChanged.connect(self._list)
        bench.client.loaded.connect(self._on_loaded)

    def action_records(self) -> list[Action]:
        return [
            Action(
                "release_all", "Release All &Joints", self._release_all, "Simulation", "joints", "close-circle-outline",
                ("Ctrl+E",), "Release every held joint",
                enabled=lambda: bool(self._lines or self.winches.rows),
            )
        ]  # fmt: skip

    def _release_all(self) -> None:
        client = self.bench.client
        for path, state in zip(client.model.axis, client.frame.axes if client.frame else (), strict=False):
            if state.held:
                client.send(ReleaseAxis(path))
        for path in client.frame.held_winches if client.frame else ():
            client.send(DriveWinch(path))

    def _on_loaded(self, loaded: Loaded) -> None:
        lines = lines_of(loaded.model)
        if lines == self._lines and not loaded.fresh:
            return
        self._lines = lines
        self.rows.forget(rewind=loaded.fresh)
        self.filter.setVisible(sum(bool(line.axis) for line in lines) >= _ROWS_THAT_NEED_A_FILTER)
        if loaded.fresh or self.filter.isHidden():
            self.filter.clear()
        self._list()

    def _list(self) -> None:
        words = self.filter.text().casefold().split()
        lines = [line for line in self._lines if all(word in line.name.casefold() for word in words)]
        self._empty.setText("No joint has such a name." if self._lines else "No joints.")
        self._empty.setVisible(not lines)
        self.rows.setVisible(bool(lines))
        self.rows.list_lines(lines)


class JointList(QScrollArea):
    """The scrolling list of joint rows, which makes a row only when it comes into sight."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.made: dict[str, JointRow] = {}
        self._bench = bench
        self._lines: list[JointEntry] = []
        self._tops = [0]
        self._in_sight: list[JointRow] = []
        self._sheet = QWidget()
        self._sheet.setObjectName("sheet")
        self.setWidget(self._sheet)
        self.setWidgetResizable(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.verticalScrollBar().valueChanged.connect(self._lay_out)
        bench.client.readouts_due.connect(self._show_frame)
        bench.selection.watch(self._on_selection)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.fontMetrics().horizontalAdvance("0" * 38), 50)

    def forget(self, *, rewind: bool) -> None:
        for row in self.made.values():
            if row.isAncestorOf(QApplication.focusWidget() or self):
                self.setFocus()  # Qt would otherwise focus the next row, and so select it.
            row.hide()
            row.deleteLater()
        self.made, self._lines, self._tops, self._in_sight = {}, [], [0], []
        if rewind:
            self.verticalScrollBar().setValue(0)

    def list_lines(self, lines: list[JointEntry]) -> None:
        text = self.fontMetrics().height()
        self._lines = lines
        heights = (2 * text + 21 if it.axis else text + 13 for it in lines)
        self._tops = list(itertools.accumulate(heights, initial=0))
        for row in self.made.values():
            row.hide()
        self._sheet.setMinimumHeight(self._tops[-1])
        self._sheet.resize(self.viewport().size().expandedTo(self._sheet.minimumSize()))
        self._lay_out()

    def reveal(self, path: str) -> JointRow:
        """Scroll to a listed row, and return it."""
        index = [line.path for line in self._lines].index(path)
        bar = self.verticalScrollBar()
        bar.setValue(min(max(bar.value(), self._tops[index + 1] - self.viewport().height()), self._tops[index]))
        return self._row(index)

    def event(self, event: QEvent) -> bool:
        """A number that is typed with a row selected goes into its entry, and is no shortcut."""
        kind = event.type()
        typed = isinstance(event, QKeyEvent) and kind != QEvent.Type.KeyRelease and _NUMERAL.fullmatch(event.text())
        selected = self._selected_indexes() if typed else []
        if not typed or not selected or not isinstance(row := self.reveal(self._lines[selected[0]].path), AxisRow):
            return super().event(event)
        if kind == QEvent.Type.KeyPress:
            row.entry.setFocus()
            row.entry.setText(typed[0])
        event.accept()
        return True

    def keyPressEvent(self, event: QKeyEvent) -> None:
        move = {Qt.Key.Key_Up.value: -1, Qt.Key.Key_Down.value: 1}.get(event.key())
        if not move or not self._lines:
            super().keyPressEvent(event)
            return
        selected = self._selected_indexes()
        line = self._lines[min(max(selected[0] + move, 0), len(self._lines) - 1) if selected else 0]
        self._bench.selection.set([line.path])
        if isinstance(QApplication.focusWidget(), QLineEdit) and isinstance(row := self.reveal(line.path), AxisRow):
            row.entry.setFocus(Qt.FocusReason.TabFocusReason)

    def focusInEvent(self, event: QFocusEvent) -> None:
        """The selected row is what shows that the list has the keyboard."""
        by_keys = (Qt.FocusReason.TabFocusReason, Qt.FocusReason.BacktabFocusReason, Qt.FocusReason.ShortcutFocusReason)
        if event.reason() in by_keys and self._lines and not self._selected_indexes():
            self._choose(self._lines[0].path)
        super().focusInEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._lay_out()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._lay_out()

    def _lay_out(self) -> None:
        top = self.verticalScrollBar().value()
        # One more row is made at each end, for Tab to step into.
        first = max(bisect.bisect(self._tops, top) - 2, 0)
        last = min(bisect.bisect(self._tops, top + self.viewport().height()) + 1, len(self._lines))
        self._in_sight = [self._row(index) for index in range(first, last)]
        controls = [control for row in self._in_sight if isinstance(row, AxisRow) for control in row.controls]
        for before, after in itertools.pairwise(controls):
            QWidget.setTabOrder(before, after)
        self._show_frame()

    def _row(self, index: int) -> JointRow:
        line = self._lines[index]
        if not (row := self.made.get(line.path)):
            bench, sheet = self._bench, self._sheet
            plain = SpringRow if line.joint.kind == "spring" else JointRow
            row = AxisRow(bench, line, line.axis, sheet) if line.axis else plain(bench, line, sheet)
            row.chosen.connect(self._choose)
            self.made[line.path] = row
        row.setGeometry(0, self._tops[index], self.viewport().width(), self._tops[index + 1] - self._tops[index])
        row.set_selected(self._is_selected(line))
        row.show()
        return row

    def _show_frame(self) -> None:
        if self._bench.client.frame and self.isVisible():
            for row in self._in_sight:
                row.show_frame(self._bench.client.frame)

    def _choose(self, path: str) -> None:
        self._bench.selection.set([path])

    def _is_selected(self, line: JointEntry) -> bool:
        """A body that is picked in the view marks the joint that moves it."""
        connector = self._bench.client.model.connector.get(line.joint.plug)
        stand_ins = (line.path, line.joint.path, connector.body if connector else "")
        return any(path in stand_ins for path in self._bench.selection.paths)

    def _selected_indexes(self) -> list[int]:
        return [index for index, line in enumerate(self._lines) if self._is_selected(line)]

    def _on_selection(self) -> None:
        for row in self.made.values():
            row.set_selected(self._is_selected(row.line))
        if selected := self._selected_indexes():
            self.reveal(self._lines[selected[0]].path)
