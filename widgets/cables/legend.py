"""The colour scales of cables and wires, and the legend that explains one."""

from __future__ import annotations

import math

import numpy as np
from PySide6.QtCore import QEvent, QObject, QRectF, Qt
from PySide6.QtGui import QLinearGradient, QPainter

from sim_backend.model.pose import FloatArray, vec3
from widgets.viewport import Viewport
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


class Legend(HudWidget):
    """A colour scale at the right edge of the view. It only grows during a run, so that a colour keeps its meaning."""

    def __init__(self, view: Viewport, row: int = 0) -> None:
        super().__init__(view)
        self.view, self.row = view, row
        """It stands below this many other legends."""
        self.title = self.unit = ""
        self.top = 0.0
        """The scale ends at this value, in the quantity's unit."""
        self.signed = self._at_limit = False
        self.hide()
        view.installEventFilter(self)

    def reach(self, most: float, limit: float) -> None:
        """Let the scale take in a value. It stops at `limit`, or one peak would leave the rest all of one colour."""
        if (top := min(scale_end(max(most, self.top, _LEAST_TOP)), limit)) != self.top:
            self.top, self._at_limit = top, top == limit
            self.place()

    def colours(self, values: FloatArray) -> FloatArray:
        stops = _SIGNED if self.signed else _RISING
        levels = np.linspace(-self.top * self.signed, self.top, len(stops))
        return np.column_stack([np.interp(values, levels, channel) for channel in stops.T])

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self.place()
        return False

    def paint(self, painter: QPainter) -> None:
        self.theme = self.view.toolbox.theme
        super().paint(painter)
        line, stops = self.fontMetrics().height(), _SIGNED if self.signed else _RISING
        painter.drawText(QRectF(0, 6, self.width(), line), Qt.AlignmentFlag.AlignCenter, self.title)
        bar = QRectF(_MARGIN, 1.5 * line + 10, 11, _BAR)
        for share, text in self._ticks():
            painter.drawText(QRectF(bar.right() + 6, bar.bottom() - share * _BAR - line / 2, self.width(), line), text)
        gradient = QLinearGradient(bar.bottomLeft(), bar.topLeft())
        for index, stop in enumerate(stops):
            gradient.setColorAt(index / (len(stops) - 1), qcolor(vec3(stop)))
        painter.fillRect(bar, gradient)

    def place(self) -> None:
        measure = self.fontMetrics().horizontalAdvance
        width = max(measure(self.title), *(17 + measure(text) for _, text in self._ticks())) + 2 * _MARGIN
        height = 2 * self.fontMetrics().height() + _BAR + 18
        self.setGeometry(self.view.width() - width - _MARGIN, _MARGIN + self.row * (height + 6), width, height)
        self.update()

    def _ticks(self) -> list[tuple[float, str]]:
        unit, top = ("kN", self.top / 1000) if self.unit == "N" and self.top >= 2000 else (self.unit, self.top)
        low = -top * self.signed
        texts = [f"{float(f'{it:.3g}'):z.9g}".replace("-", "−") for it in (low, (low + top) / 2, top)]
        return [(0, texts[0]), (0.5, texts[1]), (1, f"{texts[2]} {unit}" + ", limit" * self._at_limit)]
