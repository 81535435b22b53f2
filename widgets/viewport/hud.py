"""The small widgets that float over the picture: the axis triad, pills of text and the key hints."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QFontMetrics, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QTransform
from PySide6.QtWidgets import QWidget

from sim_backend.model.pose import FloatArray, Vec3
from widgets.viewport.theme import AXIS_COLORS, LIGHT

_ARROW_ANGLES = {"up": 0, "right": 90, "down": 180, "left": 270}
_WRAPPED = Qt.AlignmentFlag.AlignHCenter | Qt.TextFlag.TextWordWrap
_CENTRED = Qt.AlignmentFlag.AlignCenter


def qcolor(color: Vec3, alpha: float = 1.0) -> QColor:
    return QColor.fromRgbF(*color, alpha)


class HudWidget(QWidget):
    """A translucent widget that lies over the view and ignores the mouse."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.theme = LIGHT
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            self.paint(painter)

    def paint(self, painter: QPainter) -> None:
        """Paint the panel behind the content."""
        radius = min(self.height() / 2, 13)
        painter.setBrush(qcolor(self.theme.panel, 0.8))
        painter.drawRoundedRect(self.rect(), radius, radius)
        painter.setPen(qcolor(self.theme.text))


class Triad(HudWidget):
    """Shows the directions of the world's axes, whose tips can be clicked."""

    axis_clicked = Signal(int)

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self._axes: FloatArray = np.eye(3)
        self.resize(84, 84)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents, False)
        self.setToolTip("Click an axis to look along it, and again to look from behind")

    def tip(self, index: int) -> QPointF:
        right, up, _ = self._axes[:, index]
        return QRectF(self.rect()).center() + QPointF(right, -up) * 31

    def mousePressEvent(self, event: QMouseEvent) -> None:
        """A press that misses the tips goes on to the view."""
        away = [(self.tip(index) - event.position()).manhattanLength() for index in range(3)]
        event.setAccepted(event.button() == Qt.MouseButton.LeftButton and min(away) < 15)
        if event.isAccepted():
            self.axis_clicked.emit(away.index(min(away)))

    def set_axes(self, axes: FloatArray) -> None:
        if not np.array_equal(axes, self._axes):
            self._axes = axes
            self.update()

    def paint(self, painter: QPainter) -> None:
        font = QFont(self.font())
        font.setPixelSize(10)
        font.setBold(True)
        painter.setFont(font)
        middle = QRectF(self.rect()).center()
        for index in np.argsort(self._axes[2]).tolist():
            tip, color = self.tip(index), qcolor(AXIS_COLORS[index])
            painter.setPen(QPen(color, 2, Qt.PenStyle.SolidLine, Qt.PenCapStyle.RoundCap))
            painter.drawLine(middle, tip)
            painter.setBrush(color)
            painter.drawEllipse(tip, 7, 7)
            painter.setPen(Qt.GlobalColor.white)
            painter.drawText(QRectF(tip.x() - 8, tip.y() - 8, 16, 16), _CENTRED, "XYZ"[index])


class Pill(HudWidget):
    """Shows a short text over the view."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.text = ""
        self.hide()

    def fit(self, widest: int) -> None:
        metrics = self.fontMetrics()
        needed = metrics.boundingRect(0, 0, widest - 28, 0, _WRAPPED, self.text)
        self.resize(min(needed.width() + 28, widest), min(needed.height(), 3 * metrics.lineSpacing()) + 10)
        self.setVisible(bool(self.text))
        self.setAccessibleName(self.text)
        self.update()

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        painter.drawText(self.rect().adjusted(13, 5, -13, -5), _WRAPPED, self.text)


class KeyHints(HudWidget):
    """Rows of key caps, each followed by what those keys drive. A row without caps is a heading."""

    _MARGIN, _GAP, _MOST_CAPS = 9, 4, 4

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.hints: Sequence[tuple[Sequence[str], str]] = ()
        self.pressed: Collection[str] = ()
        self._rows: Sequence[tuple[Sequence[str], str]] = ()
        self._text_left = 0
        self.hide()

    @property
    def _cap(self) -> int:
        return self.fontMetrics().height() + 5

    def _cap_width(self, key: str) -> int:
        if key in _ARROW_ANGLES or len(key) == 1:
            return self._cap
        return self.fontMetrics().horizontalAdvance(_printed(key)) + 14

    def _text_place(self, row: int) -> tuple[QFont, QRect]:
        keys, text = self._rows[row]
        font = QFont(self.font())
        font.setBold(not keys and self._rows[row] in self.hints)
        left, top = self._MARGIN if font.bold() else self._text_left, self._MARGIN + row * (self._cap + self._GAP)
        return font, QRect(left, top, QFontMetrics(font).horizontalAdvance(text), self._cap)

    def fit(self, widest: int, tallest: int) -> None:
        room = max(2, (tallest - 2 * self._MARGIN) // (self._cap + self._GAP))
        self._rows = [
            (keys[first : first + self._MOST_CAPS], "" if first else text)
            for keys, text in self.hints
            for first in range(0, len(keys) or 1, self._MOST_CAPS)
        ]
        if len(self._rows) > room:
            self._rows = [*self._rows[: room - 1], ((), f"and {len(self._rows) - room + 1} more")]
        caps = max((sum(self._cap_width(key) + self._GAP for key in keys) for keys, _ in self._rows), default=0)
        self._text_left = self._MARGIN + caps + self._GAP
        right = max((self._text_place(row)[1].right() for row in range(len(self._rows))), default=0)
        height = len(self._rows) * (self._cap + self._GAP) - self._GAP + 2 * self._MARGIN
        self.resize(min(right + self._MARGIN + 4, widest), height)
        self.setVisible(bool(self._rows))
        self.update()

    def paint(self, painter: QPainter) -> None:
        super().paint(painter)
        for row, (keys, text) in enumerate(self._rows):
            font, place = self._text_place(row)
            place.setRight(self.width() - self._MARGIN)
            painter.setFont(font)
            left, top = self._MARGIN, place.top()
            for key in keys:
                self._paint_cap(painter, key, QRectF(left, top, self._cap_width(key), self._cap))
                left += self._cap_width(key) + self._GAP
            painter.setPen(qcolor(self.theme.text))
            painter.drawText(
                place,
                Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextSingleLine,
                painter.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, place.width()),
            )

    def _paint_cap(self, painter: QPainter, key: str, outer: QRectF) -> None:
        theme, lit = self.theme, key in self.pressed
        face = outer.adjusted(0, 1.5, 0, 0) if lit else outer.adjusted(1, 1, -1, -2.5)
        ink = QColor(Qt.GlobalColor.white) if lit else qcolor(theme.text)
        painter.setPen(Qt.PenStyle.NoPen)
        if not lit:
            painter.setBrush(qcolor(theme.key_edge))
            painter.drawRoundedRect(outer, 5, 5)
        painter.setBrush(qcolor(theme.key_lit if lit else theme.key))
        painter.drawRoundedRect(face, 4, 4)
        if key in _ARROW_ANGLES:  # Arrows are drawn, since not every font has them.
            place = QTransform().translate(face.center().x(), face.center().y()).rotate(_ARROW_ANGLES[key])
            painter.setBrush(ink)
            painter.drawPolygon(place.map(QPolygonF([QPointF(0, -4), QPointF(4.5, 3), QPointF(-4.5, 3)])))
        else:
            painter.setPen(ink)
            painter.drawText(face, _CENTRED, _printed(key))


def _printed(key: str) -> str:
    return {"pageup": "PgUp", "pagedown": "PgDn"}.get(key) or key.capitalize()
