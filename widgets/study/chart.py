"""The chart of a study: curves, a heat map, a histogram or points, as suits it."""

from __future__ import annotations

import html
import math
from typing import Any

import numpy as np
from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtWidgets import QHBoxLayout, QSizePolicy, QVBoxLayout, QWidget

# isort: split
import pyqtgraph as pg  # After PySide6, so that it takes that binding.

from sim_backend.studies.charts import ChartData, chart_of, varied_factors
from sim_backend.studies.table import RunTable
from widgets.common.text import Label
from widgets.common.theme import colours, curve_colours
from widgets.study.setup import NarrowComboBox

_MOST_POINTS, _MOST_NAMES, _PICK_PIXELS = 3000, 7, 12


class StudyChart(QWidget):
    """Draws one measure. A click on a point or a cell chooses its run."""

    chosen = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.chart: ChartData | None = None
        self._table: RunTable | None = None
        self._marked: int | None = None
        self.measure, self.against = NarrowComboBox(), NarrowComboBox()
        self.canvas = pg.GraphicsLayoutWidget()
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.canvas.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.canvas.ci.setContentsMargins(0, 6, 8, 0)
        self.canvas.ci.setSpacing(0)
        self.area = pg.ViewBox(enableMenu=False, enableMouse=False)
        self.area.unregister()  # pyqtgraph's list of all views warns when we quit.
        self._left, self._bottom = (pg.AxisItem(side, maxTickLength=-3) for side in ("left", "bottom"))
        for axis, place in ((self._left, (0, 0)), (self._bottom, (1, 1))):
            axis.linkToView(self.area)
            axis.enableAutoSIPrefix(False)
            axis.setStyle(maxTickLevel=1)
            self.canvas.ci.addItem(axis, *place)
        self.canvas.ci.addItem(self.area, 0, 1)
        self.key = Label(wrap=True)
        self.key.setTextFormat(Qt.TextFormat.RichText)
        self.key.setAlignment(Qt.AlignmentFlag.AlignCenter)
        head = QHBoxLayout()
        head.setSpacing(5)
        for widget, stretch in ((self.measure, 1), (Label("against", "faint"), 0), (self.against, 1)):
            head.addWidget(widget, stretch)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(1)
        layout.addLayout(head)
        layout.addWidget(self.canvas, 1)
        layout.addWidget(self.key)
        for box in (self.measure, self.against):
            box.activated.connect(self.redraw)
        self.canvas.scene().sigMouseClicked.connect(self._on_click)

    def show_table(self, table: RunTable, marked: int | None) -> None:
        if table is not self._table:
            plan = table.plan
            self.measure.clear()
            self.measure.addItems([it.name for it in plan.measures])
            self.measure.setCurrentText(plan.objective)
            self.against.clear()
            self.against.addItem("automatic", "")
            for name in (*(it.name for it in varied_factors(table)), *(it.name for it in plan.measures)):
                self.against.addItem(name, name)
        self._table, self._marked = table, marked
        self.redraw()

    def redraw(self) -> None:
        if not self._table:
            return
        chart = self.chart = chart_of(self._table, self.measure.currentText(), self.against.currentData())
        theme = colours()
        self.canvas.setBackground(theme.base)
        self.area.clear()
        for axis, label, names in (
            (self._bottom, chart.x_label, chart.x_names),
            (self._left, chart.y_label, chart.y_names),
        ):
            axis.setPen(theme.disabled)
            axis.setTextPen(theme.faint)
            axis.setLabel(html.escape(label), color=theme.faint)
            axis.setTicks([list(enumerate(names))[:: math.ceil(len(names) / _MOST_NAMES)]] if names else None)
        key = self._draw_cells(chart) if chart.cells is not None else self._draw_series(chart, self._table)
        if chart.bins:
            edges, counts = chart.bins
            self.area.addItem(
                pg.BarGraphItem(x0=edges[:-1], x1=edges[1:], height=counts, brush=theme.accent, pen=theme.base)
            )
        for limit in chart.limits:
            pen = pg.mkPen(theme.error, style=Qt.PenStyle.DashLine)
            self.area.addItem(pg.InfiniteLine(limit, 90 if chart.bins else 0, pen))
        for x, y, rows in self._places():
            if (marked := rows == self._marked).any():
                self.area.addItem(
                    pg.ScatterPlotItem(x[marked], y[marked], size=14, pen=pg.mkPen(theme.text, width=2), brush=None)
                )
        self.key.setText(
            " &nbsp;".join(f'<span style="color:{it}">■</span>&nbsp;{html.escape(text)}' for it, text in key)
        )
        self.key.setVisible(bool(key))
        self.area.enableAutoRange()

    def _draw_series(self, chart: ChartData, table: RunTable) -> list[tuple[str, str]]:
        key, hues = [], curve_colours()
        for index, series in enumerate(chart.series):
            hue, kept = hues[index % len(hues)], slice(None, None, len(series.x) // _MOST_POINTS + 1)
            x, y, passed = series.x[kept], series.y[kept], table.passed(series.rows[kept])
            if series.joined:
                self.area.addItem(pg.PlotCurveItem(x, y, pen=hue, antialias=True))
            for chosen, colour in ((~passed, colours().disabled), (passed, hue)):
                self.area.addItem(pg.ScatterPlotItem(x[chosen], y[chosen], size=6, pen=None, brush=colour))
            key += [(hue, series.label)] * bool(series.label)
        return key[: len(hues)]

    def _draw_cells(self, chart: ChartData) -> list[tuple[str, str]]:
        assert chart.cells is not None
        if np.isnan(chart.cells).all():
            return []
        low, high, shades = np.nanmin(chart.cells), np.nanmax(chart.cells), pg.colormap.get("viridis")
        image = pg.ImageItem(chart.cells, levels=(low, max(high, np.nextafter(low, np.inf))), colorMap=shades)
        image.setRect(QRectF(-0.5, -0.5, *chart.cells.shape))
        self.area.addItem(image)
        symbol = chart.cell_label.partition("[")[2].removesuffix("]")
        shares = (0.0, 0.5, 1.0)
        return [(shades.map(it, "qcolor").name(), f"{low + (high - low) * it:z.4g} {symbol}") for it in shares]

    def _places(self) -> list[tuple[Any, Any, Any]]:
        """Return the x, the y and the run of every point or cell."""
        if self.chart and self.chart.cell_rows is not None:
            x, y = np.nonzero(self.chart.cell_rows >= 0)
            return [(x, y, self.chart.cell_rows[x, y])]
        return [(it.x, it.y, it.rows) for it in self.chart.series] if self.chart else []

    def _on_click(self, event: Any) -> None:
        if not (self.chart and self._places() and self.area.sceneBoundingRect().contains(event.scenePos())):
            return
        point, (width, height) = self.area.mapSceneToView(event.scenePos()), self.area.viewPixelSize()
        x, y, rows = map(np.concatenate, zip(*self._places(), strict=True))
        pixels = np.hypot((x - point.x()) / width, (y - point.y()) / height)
        if len(rows) and (self.chart.cells is not None or pixels.min() < _PICK_PIXELS):
            self.chosen.emit(int(rows[pixels.argmin()]))
