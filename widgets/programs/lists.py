"""The Program panel's two lists: the targets, and the steps."""

from __future__ import annotations

from collections.abc import Callable, Collection

from PySide6.QtCore import QEvent, QItemSelectionModel, QSignalBlocker, Qt
from PySide6.QtGui import QBrush, QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from sim_backend.model.programs import outlined
from widgets.common.text import tooltip
from widgets.common.theme import colours, icon
from widgets.programs.runs import ProgramRuns
from widgets.programs.state import ProgramState
from widgets.programs.step_text import KINDS, pace_text, subject_text

_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _List(QTreeWidget):
    """A flat list that shows a hint while it is empty. A click below its rows selects nothing."""

    def __init__(self, name: str, hint: str, columns: int, stretched: int, delete: Callable[[], None]) -> None:
        super().__init__()
        self._hint, self._delete = hint, delete
        self.setAccessibleName(name)
        self.setColumnCount(columns)
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumSize(60, 24)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setStretchLastSection(False)
        self.header().setMinimumSectionSize(8)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(stretched, QHeaderView.ResizeMode.Stretch)

    def rows(self, count: int) -> list[QTreeWidgetItem]:
        """Return so many rows. Those that exist are kept, and with them the scroll position."""
        with QSignalBlocker(self):
            while self.topLevelItemCount() > count:
                self.takeTopLevelItem(count)
            self.addTopLevelItems([QTreeWidgetItem() for _ in range(count - self.topLevelItemCount())])
        return [item for row in range(count) if (item := self.topLevelItem(row))]

    def selected_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def select_rows(self, rows: list[int]) -> None:
        if rows != self.selected_rows():
            with QSignalBlocker(self):
                self.clearSelection()
                for item in filter(None, map(self.topLevelItem, rows)):
                    self.setCurrentItem(item, 0, QItemSelectionModel.SelectionFlag.NoUpdate)
                    item.setSelected(True)
                    self.scrollToItem(item)

    def fill(self) -> None:
        raise NotImplementedError

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange and self.topLevelItemCount():
            self.fill()
        super().changeEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Delete and self.selectedItems():
            self._delete()
        else:
            super().keyPressEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if not self.itemAt(event.position().toPoint()):
            self.clearSelection()
        super().mousePressEvent(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.topLevelItemCount():
            with QPainter(self.viewport()) as painter:
                painter.setPen(QColor(colours().faint))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.viewport().rect().adjusted(10, 0, -10, 0), flags, self._hint)


class TargetList(_List):
    """Lists the robot's targets, each with what it moves with. One that is out of reach is red."""

    def __init__(self, state: ProgramState, runs: ProgramRuns, delete: Callable[[], None]) -> None:
        super().__init__("Targets", "Targets that you teach are listed here.", 1, 0, delete)
        self._state, self._runs = state, runs
        for chosen in (self.itemSelectionChanged, self.clicked):
            chosen.connect(lambda: state.select_target(next((it.text(0) for it in self.selectedItems()), "")))
        self.activated.connect(lambda: runs.go_to(state.target))
        state.changed.connect(self.fill)
        runs.changed.connect(self.fill)
        state.selected.connect(
            lambda: self.select_rows([n for n, it in enumerate(state.targets) if it == state.target])
        )

    def fill(self) -> None:
        theme, targets = colours(), self._state.targets.values()
        for item, target in zip(self.rows(len(targets)), targets, strict=True):
            reason = self._runs.unreachable.get(target.path, "")
            colour = theme.error if reason else theme.text
            glyph = "link-variant" if target.frame else "axis-arrow" if target.pose else "robot-industrial-outline"
            kind = (
                f"Moves with {target.frame}" if target.frame else "In the world" if target.pose else "Joint positions"
            )
            item.setText(0, target.path)
            item.setIcon(0, icon(glyph, theme.error if reason else theme.faint))
            item.setForeground(0, QColor(colour))
            item.setToolTip(0, tooltip(reason or f"{kind}. Double-click to go there."))


class StepList(_List):
    """Lists the program's steps with their times, and marks the one that runs and those that fail."""

    def __init__(self, state: ProgramState, runs: ProgramRuns, delete: Callable[[], None]) -> None:
        hint = (
            "Put the tool on a part with Reach to a Face (Shift+G), then press Pick. Or pose the arm, and press Move."
        )
        super().__init__("Steps", hint, 5, 2, delete)
        self._state, self._runs = state, runs
        self.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        for chosen in (self.itemSelectionChanged, self.clicked):
            chosen.connect(lambda: state.select_steps(self.selected_rows()))
        self.activated.connect(lambda index: runs.go_to_step(index.row()))
        self._running: int | None = None
        for changed in (state.changed, runs.changed):
            changed.connect(self.fill)
        runs.stepped.connect(self._follow_run)
        runs.finished.connect(self._show_first_fault)
        state.selected.connect(lambda: self.select_rows(state.steps))

    def faults(self) -> dict[int, str]:
        """Return what is wrong with each step that collided, or that would be refused."""
        runs, name = self._runs, self._state.program_name
        found = {it.step: it.message for it in reversed(runs.collisions) if it.program == name}
        if runs.preview and runs.preview.refusal and runs.current:
            found[runs.preview.refused_step] = runs.preview.refusal
        return found

    def fill(self, only: Collection[int | None] = ()) -> None:
        """Bring all rows up to date, or only some."""
        state, runs, theme, faults = self._state, self._runs, colours(), self.faults()
        seconds = {it.step: it.seconds for it in runs.preview.steps} if runs.preview and runs.current else {}
        steps = list(outlined(state.program.instructions))
        for index, (item, (depth, step)) in enumerate(zip(self.rows(len(steps)), steps, strict=True)):
            if only and index not in only:
                continue
            kind, fault, running = KINDS[type(step)], faults.get(index, ""), index == runs.step
            time = f"{seconds[index]:.2f} s" if seconds.get(index) else ""
            texts = [f"{index + 1}", "│  " * depth + kind.word, subject_text(step, state.robot), pace_text(step), time]
            ink = theme.error if fault else theme.accent if running else theme.text
            item.setIcon(1, icon("play" if running else "alert" if fault else kind.icon, ink))
            for column, text in enumerate(texts):
                item.setText(column, text)
                item.setForeground(column, QColor(ink if column in (1, 2) else theme.faint))
                item.setBackground(column, QColor(theme.hover) if running else QBrush())
                item.setToolTip(column, tooltip(fault))
            for column in (0, 3, 4):
                item.setTextAlignment(column, _RIGHT)
        self._running = runs.step
        self.viewport().update()  # A column may have changed its width.

    def _show_first_fault(self) -> None:
        if item := self.topLevelItem(min(self.faults(), default=-1)):
            self.scrollToItem(item)

    def _follow_run(self) -> None:
        self.fill({self._running, self._runs.step})
        if self._runs.step is not None and (item := self.topLevelItem(self._runs.step)):
            self.scrollToItem(item)
