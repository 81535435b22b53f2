"""The sortable table of a study's runs."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QAbstractItemView, QFrame, QTableView

from sim_backend.studies.charts import label_of
from sim_backend.studies.report import shown_cells
from sim_backend.studies.table import Indices, RunTable
from widgets.common.text import tooltip
from widgets.common.theme import colours

_Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_TOP = QModelIndex()
_PLACE = re.compile(r"^[^:]+:\d+: ")
"""An error starts with its file and line, which would leave a narrow cell no room for its cause."""


class _Runs(QAbstractTableModel):
    """Reads the study's arrays in place, so that a million runs cost no more than those in sight."""

    def __init__(self, parent: QTableView) -> None:
        super().__init__(parent)
        self.table: RunTable | None = None
        self.order: Indices = np.zeros(0, np.intp)
        self._heads: list[str] = []
        self._best: int | None = None
        self._cells: dict[int, list[str]] = {}

    def take(self, table: RunTable | None, column: int, *, descending: bool) -> None:
        self.beginResetModel()
        self.table, self._cells, self.order, self._heads = table, {}, self.order[:0], []
        if table:
            self._heads = ["Run", *(label_of(table, it) for it in table.plan.columns), "Result"]
            rows, self._best = table.finished(), table.best()
            keys = rows.astype(float)
            if column == len(self._heads) - 1:
                keys = 2.0 - table.passed(rows) - table.measured(rows)
            elif 0 < column < len(self._heads):
                keys = table.values[rows, column - 1]
            self.order = rows[np.argsort(-keys if descending else keys, kind="stable")]
        self.endResetModel()

    def rowCount(self, parent: _Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.order)

    def columnCount(self, parent: _Index = _TOP) -> int:
        return len(self._heads)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self._heads):
            return None
        if role == _Role.TextAlignmentRole and section == len(self._heads) - 1:
            return Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
        return self._heads[section] if role == _Role.DisplayRole else None

    def data(self, index: _Index, role: int = _Role.DisplayRole) -> Any:
        assert self.table
        row, last = int(self.order[index.row()]), index.column() == len(self._heads) - 1
        if role in (_Role.DisplayRole, _Role.ToolTipRole):
            if row not in self._cells:
                *cells, result = shown_cells(self.table, row)
                self._cells[row] = [str(row + 1), *cells, "Best" if row == self._best else result]
            text = " " * 2 * last + _PLACE.sub("", self._cells[row][index.column()])
            return text if role == _Role.DisplayRole else tooltip(self._cells[row][-1])
        if role == _Role.TextAlignmentRole:
            return Qt.AlignmentFlag.AlignVCenter | (Qt.AlignmentFlag.AlignLeft if last else Qt.AlignmentFlag.AlignRight)
        if role == _Role.ForegroundRole and not self.table.passed(np.array([row]))[0]:
            return QColor(colours().error if last else colours().faint)
        if role == _Role.FontRole and row == self._best:
            font = QFont()
            font.setBold(True)
            return font
        return None


class RunsView(QTableView):
    """Lists the runs that have ended. A click on a heading sorts them."""

    chosen = Signal(int)
    """The user has clicked this run, or pressed Enter on it."""

    def __init__(self) -> None:
        super().__init__()
        self._runs = _Runs(self)
        self.setModel(self._runs)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.setMinimumHeight(24)
        self.setHorizontalScrollMode(QAbstractItemView.ScrollMode.ScrollPerPixel)
        self.setSelectionBehavior(QAbstractItemView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 4)
        header = self.horizontalHeader()
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(30)
        header.setSortIndicatorShown(True)
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(lambda: self.show_table(self._runs.table))
        for signal in (self.clicked, self.activated):
            signal.connect(lambda index: self.chosen.emit(int(self._runs.order[index.row()])))

    @property
    def selected(self) -> int | None:
        rows = self.selectionModel().selectedRows()
        return int(self._runs.order[rows[0].row()]) if rows else None

    def show_table(self, table: RunTable | None) -> None:
        """Show the runs as they are now. The same table keeps its selection and its widths."""
        header, same = self.horizontalHeader(), table is self._runs.table and bool(len(self._runs.order))
        selected, widths = self.selected, [header.sectionSize(it) for it in range(header.count())]
        descending = header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder
        self._runs.take(table, header.sortIndicatorSection(), descending=descending)
        for column in range(header.count() - 1):
            heading = self.fontMetrics().horizontalAdvance(self._runs.headerData(column, header.orientation()))
            fitting = max(heading + 22, self.sizeHintForColumn(column) + 6)
            header.resizeSection(column, widths[column] if same else fitting)
        if same:
            self.select(selected, reveal=False)

    def select(self, run: int | None, *, reveal: bool = True) -> None:
        self.setAutoScroll(reveal)
        for line in np.flatnonzero(self._runs.order == run).tolist():
            self.selectRow(line)
            if reveal:
                self.scrollTo(self._runs.index(line, 0))
        self.setAutoScroll(True)
