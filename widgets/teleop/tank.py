"""The Tank set-up: which wheels or legs are on the left, and which on the right."""

from __future__ import annotations

import math

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QDoubleSpinBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from sim_backend.editing import mapping
from sim_backend.editing.drive_sizing import drivable_axes, likely_sides
from sim_backend.model.robots import Robot
from widgets.core.panel import Workbench
from widgets.teleop.editing import EditDialog

_LEFT, _RIGHT = 1, 2
_PATH = Qt.ItemDataRole.UserRole
_TICKED, _BLANK = Qt.CheckState.Checked, Qt.CheckState.Unchecked


class TankDialog(EditDialog):
    """Sets up differential drive, given the wheels or legs on each side."""

    def __init__(self, bench: Workbench, robot: Robot, parent: QWidget) -> None:
        super().__init__(bench, robot, parent, f"Drive {robot.name} Like a Tank", "Set Up")
        self.table = QTreeWidget()
        self.table.setHeaderLabels(["Wheel or leg", "Left", "Right"])
        self.table.setAlternatingRowColors(True)
        self.table.setRootIsDecorated(False)
        header = self.table.header()
        header.setStretchLastSection(False)
        header.setDefaultSectionSize(7 * self.fontMetrics().horizontalAdvance("0"))
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._rows: list[QTreeWidgetItem] = []
        sides = likely_sides(self.model, robot)
        for path in drivable_axes(self.model, robot):
            if self.model.axis[path].turns:
                self._rows.append(row := QTreeWidgetItem(self.table, [self.short(path)]))
                row.setData(0, _PATH, path)
                row.setSizeHint(0, QSize(0, self.fontMetrics().height() + 8))
                for column, side in zip((_LEFT, _RIGHT), sides, strict=True):
                    row.setCheckState(column, _TICKED if path in side else _BLANK)
        self.speed = QDoubleSpinBox()
        self.speed.setRange(1, 1e5)
        self.speed.setDecimals(0)
        self.speed.setSingleStep(30)
        self.speed.setSuffix(" °/s")
        self.speed.setValue(270)
        self.form.addRow(self.table)
        self.form.addRow("Speed at full input", self.speed)
        self.table.itemChanged.connect(self._on_ticked)
        self.table.itemPressed.connect(lambda row: bench.selection.set([row.data(0, _PATH)]))
        # Selecting by cell lets the arrow keys reach the check boxes.
        self.table.setSelectionBehavior(QTreeWidget.SelectionBehavior.SelectItems)
        self._check()

    def side(self, column: int) -> list[str]:
        return [row.data(0, _PATH) for row in self._rows if row.checkState(column) == _TICKED]

    def edit(self) -> list[str]:
        left, right = self.side(_LEFT), self.side(_RIGHT)
        assert self.robot
        mapping.set_up_tank(self.bench.documents, self.model, self.robot, left, right, math.radians(self.speed.value()))
        return [*left, *right]

    def _on_ticked(self, row: QTreeWidgetItem, column: int) -> None:
        if row.checkState(column) == _TICKED:
            row.setCheckState(_LEFT + _RIGHT - column, _BLANK)
        self._check()

    def _check(self) -> None:
        ready = bool(self.side(_LEFT) and self.side(_RIGHT))
        self.confirm.setEnabled(ready)
        effect = "This frees the base, and the arrow keys and the left stick drive it."
        self.show_note(effect if ready else "Tick at least one on each side. Clicking a name shows it in the view.")
