"""The table of figures under the plots: the extremes, mean and RMS of each curve."""

from __future__ import annotations

import math
from collections.abc import Mapping

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import (
    QAbstractItemView,
    QCheckBox,
    QFrame,
    QGridLayout,
    QHBoxLayout,
    QHeaderView,
    QTableWidget,
    QTableWidgetItem,
    QWidget,
)

from sim_backend.model.display_units import shown_unit
from widgets.common.names import NameDelegate
from widgets.common.spin import spin_box
from widgets.plots.traces import Trace

_FIGURES = {"min": "Minimum", "max": "Maximum", "peak": "Peak", "mean": "Mean", "rms": "RMS"}
_MOST_ROWS_IN_SIGHT = 3


class NumbersTable(QWidget):
    """Sums up every step of each curve, over the run or over a stretch of it."""

    changed = Signal()
    """The stretch has changed."""

    def __init__(self) -> None:
        super().__init__()
        self.limited = QCheckBox("Only a stretch")
        self.limited.setToolTip("Drag the shaded stretch on a plot, or type its ends")
        self.start, self.end = (spin_box(0, 1e6, 0, " s", 3) for _ in range(2))
        self.table = QTableWidget(0, 1 + len(_FIGURES))
        self.table.setHorizontalHeaderLabels(["", *_FIGURES.values()])
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setShowGrid(False)
        self.table.setWordWrap(False)
        self.table.setTabKeyNavigation(False)
        self.table.setItemDelegateForColumn(0, NameDelegate(self))
        self.table.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.table.verticalHeader().hide()
        self.table.verticalHeader().setMinimumSectionSize(1)
        self.table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 2)
        header = self.table.horizontalHeader()
        header.setDefaultSectionSize(self.fontMetrics().horizontalAdvance("−0.00000000"))
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        stretch = QGridLayout()
        stretch.setSpacing(2)
        stretch.addWidget(self.limited, 0, 0, 1, 2)
        stretch.setRowStretch(2, 1)
        for column, (box, name) in enumerate(((self.start, "From"), (self.end, "To"))):
            box.setAccessibleName(name)
            box.setEnabled(False)
            box.setKeyboardTracking(False)
            box.setButtonSymbols(box.ButtonSymbols.NoButtons)
            box.setFixedWidth(self.fontMetrics().horizontalAdvance("000.000 s") + 10)
            box.valueChanged.connect(self.changed)
            self.limited.toggled.connect(box.setEnabled)
            stretch.addWidget(box, 1, column)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 4, 0)
        layout.addWidget(self.table, 1)
        layout.addLayout(stretch)

    @property
    def stretch(self) -> tuple[float, float] | None:
        ends = self.start.value(), self.end.value()
        return (min(ends), max(ends)) if self.limited.isChecked() and not self.isHidden() else None

    def set_stretch(self, start: float, end: float) -> None:
        for box, time in ((self.start, start), (self.end, end)):
            box.blockSignals(True)
            box.setValue(time)
            box.blockSignals(False)
        self.changed.emit()

    def fill(self, traces: Mapping[str, Trace]) -> None:
        """Show a row for each trace, under its label."""
        table = self.table
        table.setRowCount(len(traces))
        rows = min(max(len(traces), 2), _MOST_ROWS_IN_SIGHT) * table.verticalHeader().defaultSectionSize()
        table.setFixedHeight(rows + table.horizontalHeader().sizeHint().height())
        for row, (label, trace) in enumerate(traces.items()):
            unit, found = shown_unit(trace.unit), trace.run.statistics(*self.stretch or (0.0, math.inf))
            figures = (unit.from_si(getattr(found, name)) for name in _FIGURES)
            texts = ("—" if math.isnan(it) else f"{it:z.5g}".replace("-", "−") for it in figures)
            for column, text in enumerate((f"{label} [{unit.symbol}]" if unit.symbol else label, *texts)):
                if not (item := table.item(row, column)):
                    table.setItem(row, column, item := QTableWidgetItem())
                    side = Qt.AlignmentFlag.AlignRight if column else Qt.AlignmentFlag.AlignLeft
                    item.setTextAlignment(side | Qt.AlignmentFlag.AlignVCenter)
                item.setText(text)
