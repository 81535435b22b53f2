"""The table of how a run went: its collisions, and what it asked of each joint."""

from __future__ import annotations

import math

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import QAction, QColor, QKeySequence
from PySide6.QtWidgets import QApplication, QFrame, QHeaderView, QTreeWidget, QTreeWidgetItem

from sim_backend.model.display_units import Unit, shown_unit
from sim_backend.model.program_results import JointLoad
from widgets.common.text import tooltip
from widgets.common.theme import colours, icon
from widgets.programs.runs import ProgramRuns
from widgets.programs.state import ProgramState

_NEAR_LIMIT, _AT_LIMIT = 0.9, 0.995
_COLUMNS = {
    "Joint": "",
    "Torque": "The peak torque, or force",
    "RMS": "Its root mean square over the cycle",
    "Limit": "The peak, as a share of the drive's limit",
    "Speed": "The peak speed",
    "RMS ": "Its root mean square over the cycle",
    "Limit ": "The peak, as a share of the joint's speed limit",
}


class ResultsTable(QTreeWidget):
    """Shows the last run's collisions, which can be clicked, and below them a row for each of the robot's joints."""

    def __init__(self, state: ProgramState, runs: ProgramRuns) -> None:
        super().__init__()
        self._state, self._runs = state, runs
        self.setAccessibleName("Results")
        self.setHeaderLabels([title.strip() for title in _COLUMNS])
        for column, tip in enumerate(_COLUMNS.values()):
            self.headerItem().setToolTip(column, tooltip(tip))
            if column:
                self.headerItem().setTextAlignment(column, Qt.AlignmentFlag.AlignRight)
        self.setRootIsDecorated(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumSize(60, 24)
        self.setStyleSheet("QTreeView::item { padding: 0 }")
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        copy = QAction("Copy the Table", self)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(lambda: QApplication.clipboard().setText(self.as_text()))
        self.addAction(copy)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self.clicked.connect(self._on_clicked)
        runs.finished.connect(self.fill)
        state.changed.connect(self.fill)
        self.setTextElideMode(Qt.TextElideMode.ElideLeft)

    def as_text(self) -> str:
        """Return the joints' figures in SI, with tabs between them, to paste into a spreadsheet."""
        names, result = JointLoad.__struct_fields__, self._runs.result
        loads = result.joints.items() if result else ()
        rows = ([axis, *(f"{getattr(load, name):.6g}" for name in names)] for axis, load in loads)
        return "\n".join("\t".join(row) for row in (["joint", *names], *rows))

    def fill(self) -> None:
        self.clear()
        result, model, theme = self._runs.result, self._state.bench.client.model, colours()
        for collision in result.collisions if result else ():
            names = " hit ".join(body.rpartition("/")[2] for body in collision.bodies)
            item = QTreeWidgetItem(self, [f"{collision.time:.2f} s, step {collision.step + 1}: {names}"])
            item.setFirstColumnSpanned(True)
            item.setIcon(0, icon("alert", theme.error))
            item.setToolTip(0, tooltip(f"{collision.message} Click to see it."))
        robot, loads = self._state.robot, result.joints if result else {}
        for axis, load in ({it: load for it, load in loads.items() if it.startswith(f"{robot}/")} or loads).items():
            turns = axis not in model.axis or model.axis[axis].turns
            item = QTreeWidgetItem(self, [axis.removeprefix(f"{robot}/").removeprefix(f"{robot}_")])
            item.setToolTip(0, tooltip(axis))
            effort, speed = Unit("N·m" if turns else "N"), shown_unit("rad/s" if turns else "m/s")
            _fill_load(item, 1, effort, load.peak_effort, load.rms_effort, load.effort_limit)
            _fill_load(item, 4, speed, load.peak_speed, load.rms_speed, load.speed_limit)

    def _on_clicked(self, index: QModelIndex) -> None:
        result = self._runs.result
        if result and index.row() < len(result.collisions) and not self._runs.outdated:
            self._runs.show_collision(result.collisions[index.row()])


def _fill_load(item: QTreeWidgetItem, first: int, unit: Unit, peak: float, rms: float, limit: float) -> None:
    share = peak / limit if 0 < limit < math.inf else None
    bare, decimals = Unit("", unit.size), 0 if unit.size < 1 else 1 if peak >= 1 else 3
    texts = unit.text(peak, decimals), bare.text(rms, decimals), "none" if share is None else f"{share:.0%}"
    tip = f"Peak {unit.brief(peak)}, RMS {unit.brief(rms)}" + ("" if share is None else f", limit {unit.brief(limit)}")
    for column, text in enumerate(texts, first):
        item.setText(column, text)
        item.setToolTip(column, tooltip(tip))
        item.setTextAlignment(column, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
    if share and share > _NEAR_LIMIT:
        item.setForeground(first + 2, QColor(colours().error if share > _AT_LIMIT else colours().warning))
