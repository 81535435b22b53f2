"""Colouring every cable in the view by one quantity, and the legend to that."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QLinearGradient, QPainter

from sim_backend.model.findings import QUANTITIES, Quantity
from sim_backend.model.pose import FloatArray, vec3
from widgets.cables.inspector import CableInspector
from widgets.viewport.hud import HudWidget, qcolor
from widgets.viewport.theme import rgb

_RISING = np.array([rgb(code) for code in ("2c4fd8", "1fb5d6", "4fc95c", "f5d327", "e62e1f")])
_SIGNED = np.array([rgb(code) for code in ("2446d0", "78b0f0", "e4e4e4", "f5a36c", "d6231a")])
_LEAST_TOP = 0.01
"""The scale reaches at least this far, in the display unit, so that rounding noise gets no colours."""
_MARGIN, _BAR = 10, 90


def scale_end(value: float) -> float:
    """Return the first of 1, 2 and 5 times a power of ten that is not below a value."""
    power = 10.0 ** math.floor(math.log10(value))
    return next(step * power for step in (1, 2, 5, 10) if step * power >= value)


class CableColourMap(HudWidget):
    """Colours the cables in the view by one quantity.

    The scale only grows during a run, so that a colour keeps its meaning. This widget is its legend.

    It stops at the limit if all the cables have the same, so that one kink does not leave the rest all of one colour.
    """

    def __init__(self, inspector: CableInspector) -> None:
        super().__init__(inspector.view)
        self._inspector = inspector
        self.quantity: Quantity | None = None
        self.top = 0.0
        """The scale ends at this value, in the quantity's unit."""
        self._signed = self._at_limit = False
        self.hide()
        inspector.changed.connect(self._follow)
        inspector.bench.client.frame_arrived.connect(self._follow)
        inspector.bench.client.loaded.connect(self._start_over)
        inspector.view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def paint(self, painter: QPainter) -> None:
        self.theme = self._inspector.view.toolbox.theme
        super().paint(painter)
        if not self.quantity:
            return
        line, stops = self.fontMetrics().height(), _SIGNED if self._signed else _RISING
        painter.drawText(QRectF(0, 6, self.width(), line), Qt.AlignmentFlag.AlignCenter, self.quantity.title)
        bar = QRectF(_MARGIN, 1.5 * line + 10, 11, _BAR)
        for share, text in self._ticks():
            painter.drawText(QRectF(bar.right() + 6, bar.bottom() - share * _BAR - line / 2, self.width(), line), text)
        gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for index, stop in enumerate(stops):
            gradient.setColorAt(index / (len(stops) - 1), qcolor(vec3(stop)))
        painter.fillRect(bar, gradient)

    def _ticks(self) -> list[tuple[float, str]]:
        unit, low = self.quantity.unit if self.quantity else "", -self.top * self._signed
        texts = [f"{float(f'{it:.3g}'):z.9g}".replace("-", "−") for it in (low, (low + self.top) / 2, self.top)]
        return [(0, texts[0]), (0.5, texts[1]), (1, f"{texts[2]} {unit}" + ", limit" * self._at_limit)]

    def _start_over(self) -> None:
        self.quantity = None
        self._follow()

    def _follow(self) -> None:
        inspector, client = self._inspector, self._inspector.bench.client
        quantity = inspector.quantity if inspector.coloured and client.model.cables else None
        if quantity is not self.quantity:
            self.quantity, self.top, self._signed = quantity, 0.0, quantity is QUANTITIES["twist"]
            inspector.view.paint_cables({})
        self.setVisible(quantity is not None)
        if not (quantity and client.frame and client.frame.cables):
            return
        pairs = list(zip(client.model.cables, client.frame.cables, strict=True))
        values = {cable.path: inspector.along(quantity, cable, frame) / quantity.size for cable, frame in pairs}
        most = max(float((np.abs(it) if self._signed else it).max()) for it in values.values())
        materials = client.model.cable_material | inspector.findings.materials
        limits = {quantity.limit(materials[name]) for it in client.model.cables for name in {m for m, _ in it.makeup}}
        limit = limits.pop() / quantity.size if len(limits) == 1 else math.inf
        if (top := min(scale_end(max(most, self.top, _LEAST_TOP)), limit)) != self.top:
            self.top, self._at_limit = top, top == limit
            self._place()
        at_points = {it.path: np.interp(it.places, quantity.places(it), values[it.path]) for it, _ in pairs}
        inspector.view.paint_cables({path: self._colours(it) for path, it in at_points.items()})

    def _colours(self, values: FloatArray) -> FloatArray:
        stops = _SIGNED if self._signed else _RISING
        levels = np.linspace(-self.top * self._signed, self.top, len(stops))
        return np.column_stack([np.interp(values, levels, channel) for channel in stops.T])

    def _place(self) -> None:
        measure = self.fontMetrics().horizontalAdvance
        title = measure(self.quantity.title) if self.quantity else 0
        width = max(title, *(17 + measure(text) for _, text in self._ticks())) + 2 * _MARGIN
        line = self.fontMetrics().height()
        self.setGeometry(self._inspector.view.width() - width - _MARGIN, _MARGIN, width, 2 * line + _BAR + 18)
        self.update()
