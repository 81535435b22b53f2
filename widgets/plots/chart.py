"""One plot: curves that share a unit, with a legend that reads them out."""

from __future__ import annotations

import html
import itertools
from functools import partial
from typing import Any

import numpy as np
from PySide6.QtCore import QEvent, QObject, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent
from PySide6.QtWidgets import QFrame, QHBoxLayout, QScrollArea, QSizePolicy, QToolButton, QVBoxLayout, QWidget

# isort: split
import pyqtgraph as pg  # After PySide6, so that it takes that binding.

from sim_backend.model.display_units import Unit, shown_unit
from widgets.common.names import NameLabel
from widgets.common.signal_drag import drag_if_far
from widgets.common.text import Label, tooltip
from widgets.common.theme import colours, curve_colours, set_icon
from widgets.plots.traces import Trace, Traces

_MOST_POINTS = 20_000
_LEAST_SPAN = 1e-3
"""The value axis spans at least this much, in the display unit, so that noise does not fill a plot."""


def _reading(value: float | None, unit: Unit) -> str:
    return "" if value is None else unit.text(value, 3 if abs(value) < 10 * unit.size else 2)


def _with_margin(values: np.ndarray, share: float) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    margin = max(share * (high - low), _LEAST_SPAN * max(1, abs(high)) / 2)
    return low - margin, high + margin


def _worth_drawing(values: np.ndarray) -> np.ndarray:
    """Return the indices of all values, or of the least and greatest of each group where they are too many."""
    if (size := 2 * len(values) // _MOST_POINTS) < 3:
        return np.arange(len(values))
    groups = values[: len(values) // size * size].reshape(-1, size)
    extremes = np.column_stack([groups.argmin(axis=1), groups.argmax(axis=1)]) + size * np.arange(len(groups))[:, None]
    return np.union1d(extremes, np.arange(groups.size, len(values)))


class _Area(pg.ViewBox):  # type: ignore[misc]
    """Over the curves the mouse moves time. Values are moved on their axis, or with Ctrl."""

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        super().wheelEvent(event, self._axis(event, axis))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        super().mouseDragEvent(event, self._axis(event, axis))

    @staticmethod
    def _axis(event: Any, axis: int | None) -> int:
        return int(bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)) if axis is None else axis


class LegendEntry(QWidget):
    """One line of a legend, and its two curves. Dragging it moves the signal to another plot."""

    def __init__(self, trace: Trace, label: str, hue: int) -> None:
        super().__init__()
        self.trace, self.hue = trace, hue
        self.curve, self.faint = pg.PlotCurveItem(skipFiniteCheck=True), pg.PlotCurveItem(skipFiniteCheck=True)
        self.faint.setZValue(-1)
        self.swatch = QFrame()
        self.swatch.setFixedSize(10, 4)
        self.name = NameLabel(label)
        self.name.setToolTip(tooltip(trace.name))
        self.value, self.before = Label(), Label(tone="faint")
        self.before.setToolTip("In the previous run")
        self.remove = QToolButton()
        self.remove.setToolTip("Remove from the plot")
        self.remove.setObjectName("tight")
        self.remove.setFixedSize(15, 15)
        set_icon(self.remove, "close")
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 2, 0)
        layout.setSpacing(5)
        for widget in (self.swatch, self.name, self.before, self.value, self.remove):
            layout.addWidget(widget, int(widget is self.name))
        self._pressed = QPoint()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pressed = event.position().toPoint()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        drag_if_far(self, self._pressed, event, [] if self.trace.pin else [self.trace.name])


class Chart(QWidget):
    """One plot of signals that share a unit, with its legend."""

    moved = Signal(float, float)
    """The user has zoomed or panned to these times."""
    pointed = Signal(object)
    """The pointer is at this time, which is None once it has left the plot."""
    clicked = Signal(float)
    double_clicked = Signal()
    removed = Signal(str)
    stretched = Signal(float, float)
    """The user has dragged the shaded stretch to these times."""

    def __init__(self, si_symbol: str) -> None:
        super().__init__()
        self.si_symbol, self.unit = si_symbol, shown_unit(si_symbol)
        self.entries: dict[str, LegendEntry] = {}
        self.fits_values = True
        self._x_unit: Unit | None = None
        """This is the unit along x, unless that is time."""
        self._drawn = np.empty((3, 0))
        """Against a signal, these are the times, x and y of this run's points."""
        self.canvas = pg.GraphicsLayoutWidget()
        self.canvas.setAcceptDrops(False)
        self.canvas.viewport().setAcceptDrops(False)
        self.canvas.viewport().installEventFilter(self)
        self.canvas.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.area = _Area(enableMenu=False, defaultPadding=0)
        self.area.unregister()  # Nothing finds it by name, and pyqtgraph's list of all views warns when we quit.
        self.area.disableAutoRange()
        self.area.setLimits(minXRange=1e-5, maxXRange=1e7)
        self._left, self._bottom = pg.AxisItem("left", maxTickLength=-3), pg.AxisItem("bottom", maxTickLength=-3)
        self._left.setWidth(self.fontMetrics().horizontalAdvance("−00000") + self.fontMetrics().height())
        self._left.enableAutoSIPrefix(False)
        self._bottom.tickStrings = self._tick_texts
        for axis in (self._left, self._bottom):
            axis.linkToView(self.area)
            axis.setGrid(70)
            axis.setZValue(-1000)
            axis.setStyle(maxTickLevel=1)
        grid = self.canvas.ci
        grid.setContentsMargins(0, 5, 6, 2)
        grid.setSpacing(0)
        grid.addItem(self._left, 0, 0)
        grid.addItem(self.area, 0, 1)
        grid.addItem(self._bottom, 1, 1)
        self.cursor_line = pg.InfiniteLine()
        self.area.addItem(self.cursor_line, ignoreBounds=True)
        self.band = pg.LinearRegionItem()
        self.band.setZValue(-10)
        self.band.hide()
        self.band.sigRegionChanged.connect(lambda: self.stretched.emit(*self.band.getRegion()))
        self.area.addItem(self.band, ignoreBounds=True)
        self.area.sigRangeChangedManually.connect(self._on_moved)
        self.canvas.scene().sigMouseClicked.connect(self._on_click)

        sheet = QWidget()
        sheet.setObjectName("sheet")
        self._legend = QVBoxLayout(sheet)
        self._legend.setContentsMargins(2, 3, 0, 0)
        self._legend.setSpacing(0)
        self._legend.addStretch()
        legend = QScrollArea()
        legend.setWidget(sheet)
        legend.setWidgetResizable(True)
        legend.setFrameShape(QFrame.Shape.NoFrame)
        legend.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        legend.setMaximumWidth(self.fontMetrics().horizontalAdvance("0" * 33))
        for part in (self.canvas, legend):  # Their shares must be the same in every plot, or times would not line up.
            part.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        layout.addWidget(self.canvas, 3)
        layout.addWidget(legend, 2)
        self.setMinimumHeight(4 * self.fontMetrics().height() + 10)

    def add(self, trace: Trace, label: str) -> None:
        taken = {entry.hue for entry in self.entries.values()}
        entry = self.entries[trace.name] = LegendEntry(
            trace, label, next(n for n in itertools.count() if n not in taken)
        )
        entry.remove.clicked.connect(partial(self._ask_to_remove, trace.name))
        self._legend.insertWidget(self._legend.count() - 1, entry)
        self.area.addItem(entry.faint, ignoreBounds=True)
        self.area.addItem(entry.curve, ignoreBounds=True)
        self.restyle()

    def remove(self, name: str) -> None:
        entry = self.entries.pop(name)
        self.area.removeItem(entry.curve)
        self.area.removeItem(entry.faint)
        entry.hide()
        entry.deleteLater()

    def show_times(self, shown: bool) -> None:
        """Plots share their time, so only the lowest writes it out."""
        self._bottom.setStyle(showValues=shown)

    def restyle(self) -> None:
        theme, hues = colours(), curve_colours()
        self.canvas.setBackground(theme.base)
        for axis in (self._left, self._bottom):
            axis.setPen(theme.disabled)
            axis.setTextPen(theme.faint)
        self._left.setLabel(html.escape(self.unit.symbol.replace("°", "deg")), color=theme.faint)
        self.cursor_line.setPen(theme.text)
        shade = QColor(theme.accent)
        shade.setAlphaF(0.12)
        self.band.setBrush(shade)
        self.band.setHoverBrush(shade)
        for edge in self.band.lines:
            edge.setPen(theme.accent)
        for entry in self.entries.values():
            colour = QColor(hues[entry.hue % len(hues)])
            entry.swatch.setStyleSheet(f"background: {colour.name()}")
            entry.curve.setPen(pg.mkPen(colour))  # A pen wider than a pixel is many times slower.
            colour.setAlphaF(0.35)
            entry.faint.setPen(pg.mkPen(colour))

    def show_stretch(self, stretch: tuple[float, float] | None) -> None:
        self.band.setVisible(bool(stretch))
        if stretch and not any(it.moving for it in (self.band, *self.band.lines)):
            self.band.blockSignals(True)
            self.band.setRegion(stretch)
            self.band.blockSignals(False)

    def draw_against(self, traces: Traces, signal: str, start: float, end: float, *, previous: bool) -> None:
        """Draw the curves of a stretch of time with another signal along x."""
        self._set_x_unit(x_unit := shown_unit(traces.by_name[signal].unit))
        everything, live = [np.empty((3, 0))], [np.empty((3, 0))]
        for entry in self.entries.values():
            trace = entry.trace
            other = traces.partner(trace, signal) if signal not in (trace.name, trace.signal) else None
            entry.faint.setVisible(previous)
            for curve, which in ((entry.curve, "run"), (entry.faint, "previous"))[: 1 + previous]:
                found = getattr(trace, which).against(getattr(other, which), start, end) if other else everything[0]
                points = np.array(found) / [[1.0], [x_unit.size], [self.unit.size]]
                curve.setData(*points[1:, _worth_drawing(points[2])])
                everything.append(points)
                live += [points] * (curve is entry.curve and not trace.pin)
        self._drawn = np.hstack(live)
        if (points := np.hstack(everything)).size:
            self.area.setRange(xRange=_with_margin(points[1], 0.03), yRange=_with_margin(points[2], 0.08))
        self.canvas.scene().prepareForPaint()

    def draw(self, start: float, end: float, *, previous: bool) -> None:
        self._set_x_unit(None)
        pixels, extremes = max(int(self.area.width()), 100), []
        for entry in self.entries.values():
            entry.faint.setVisible(previous)
            for curve, series in ((entry.curve, entry.trace.run), (entry.faint, entry.trace.previous))[: 1 + previous]:
                times, values = series.outline(start, end, pixels)
                curve.setData(times, values / self.unit.size)
                if len(values):
                    extremes += [values.min() / self.unit.size, values.max() / self.unit.size]
        self.area.setXRange(start, end)
        if self.fits_values and extremes:
            self.area.setYRange(*_with_margin(np.array(extremes), 0.08))
        self.canvas.scene().prepareForPaint()  # Left to the paint itself, this would ask for a second one.

    def read_out(self, time: float, *, line: bool, previous: bool) -> None:
        times, along, _ = self._drawn
        self.cursor_line.setVisible(line and not (self._x_unit and not len(times)))
        self.cursor_line.setPos(along[np.abs(times - time).argmin()] if self._x_unit and len(times) else time)
        for entry in self.entries.values():
            before = entry.trace.previous.at(time) if previous and line else None
            entry.value.setText(_reading(entry.trace.run.at(time), self.unit) or "—")
            entry.before.setText(_reading(before, Unit("", self.unit.size)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Leave:
            self.pointed.emit(None)
        elif isinstance(event, QMouseEvent) and event.type() == QEvent.Type.MouseMove:
            self.pointed.emit(self._time_at(self.canvas.mapToScene(event.position().toPoint())))
        return False

    def _time_at(self, place: Any) -> float | None:
        """Against a signal, this is the time of the nearest point."""
        if not self.area.sceneBoundingRect().contains(place):
            return None
        point, (times, x, y) = self.area.mapSceneToView(place), self._drawn
        if not self._x_unit:
            return float(point.x())
        width, height = self.area.viewPixelSize()
        return float(times[np.hypot((x - point.x()) / width, (y - point.y()) / height).argmin()]) if len(x) else None

    def _set_x_unit(self, unit: Unit | None) -> None:
        if unit != self._x_unit:
            self._x_unit, self._bottom.picture = unit, None
            self.area.setMouseEnabled(not unit, not unit)

    def _tick_texts(self, values: list[float], _scale: float, _spacing: float) -> list[str]:
        unit = self._x_unit
        return [unit.brief(unit.to_si(value)) if unit else f"{value:z.8g} s" for value in values]

    def _ask_to_remove(self, name: str, *_checked: bool) -> None:
        self.removed.emit(name)

    def _on_moved(self, mask: Any) -> None:
        if mask[1]:
            self.fits_values = False
        if mask[0]:
            self.moved.emit(*self.area.viewRange()[0])

    def _on_click(self, event: Any) -> None:
        if event.double():
            self.double_clicked.emit()
        elif event.button() == Qt.MouseButton.LeftButton and (time := self._time_at(event.scenePos())) is not None:
            self.clicked.emit(time)
