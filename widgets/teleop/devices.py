"""The keys and the sticks as they move. The sticks can be dragged, and then stand in for the first gamepad's."""

from __future__ import annotations

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from sim_backend.control.gamepads import ResponseCurve
from sim_backend.model.signals import PADS
from widgets.common.theme import colours
from widgets.core.inputs import HeldInputs
from widgets.keys.caps import cap_width, draw_cap

_ARROW_PLACES = {"key.up": (1, 0), "key.left": (0, 1), "key.down": (1, 1), "key.right": (2, 1)}
_HALVES = ("left", "right", "up", "down")
_ON_STICKS = {f"{pad}.{half}{stick}" for pad in PADS for half in _HALVES for stick in (1, 2)}
_BY_MOUSE = ResponseCurve(curve=1.0)


class Stick(QWidget):
    """Shows a gamepad's stick, and stands in for it when dragged with the mouse."""

    def __init__(self, inputs: HeldInputs, number: int) -> None:
        super().__init__()
        self._inputs, self._number = inputs, number
        self._dragged = False
        self.setFixedSize(*[2 * self.fontMetrics().height() + 18] * 2)
        self.setCursor(Qt.CursorShape.OpenHandCursor)
        self.setToolTip(f"The gamepad's {'left' if number == 1 else 'right'} stick. Drag it if you have none")
        inputs.changed.connect(self.update)

    def deflection(self, pad: str = "joy") -> QPointF:
        left, right, up, down = (self._inputs.values.get(f"{pad}.{half}{self._number}", 0.0) for half in _HALVES)
        return QPointF(right - left, down - up)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._dragged = event.button() == Qt.MouseButton.LeftButton
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        offset = (event.position() - QRectF(self.rect()).center()) * (2.5 / self.width())
        travels = (-offset.x(), offset.x(), -offset.y(), offset.y()) if self._dragged else ()
        halves = zip(_HALVES, travels, strict=False)
        self._hold({f"joy.{half}{self._number}": _BY_MOUSE.shape(travel) for half, travel in halves})

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        self._let_go()

    def hideEvent(self, event: QHideEvent) -> None:
        self._let_go()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.ActivationChange and not self.isActiveWindow():
            self._let_go()

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, middle, radius = colours(), QRectF(self.rect()).center(), self.width() / 2 - 1
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.line))
            painter.setBrush(QColor(theme.window))
            painter.drawEllipse(middle, radius, radius)
            for pad in reversed(PADS):
                deflection = self.deflection(pad)
                moved = not deflection.isNull()
                if moved or pad == PADS[0]:
                    knob = QRectF(0, 0, radius * 0.9, radius * 0.9)
                    knob.moveCenter(middle + deflection * radius * 0.55)
                    painter.setPen(QColor(theme.accent if moved else theme.disabled))
                    painter.setBrush(QColor(theme.accent if moved else theme.button))
                    painter.drawEllipse(knob)
                    painter.setPen(QColor(theme.on_accent if moved else theme.faint))
                    painter.drawText(knob, Qt.AlignmentFlag.AlignCenter, pad[3:] or "LR"[self._number - 1])

    def _let_go(self) -> None:
        if self._dragged:
            self._dragged = False
            self._hold({})

    def _hold(self, values: dict[str, float]) -> None:
        self._inputs.set(f"stick {self._number}", values)


class _Keys(QWidget):
    """The arrow keys, and after them any other key or button while it is down."""

    def __init__(self, inputs: HeldInputs) -> None:
        super().__init__()
        self._inputs = inputs
        self._side = self.fontMetrics().height() + 5
        self.setMinimumWidth(3 * (self._side + 2))
        inputs.changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        held, side = self._inputs.values, self._side
        top = self.height() // 2 - side - 0.5
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for signal, (column, row) in _ARROW_PLACES.items():
                area = QRectF(0.5 + column * (side + 2), top + row * (side + 2), side, side)
                draw_cap(painter, area, signal, signal in held)
            lefts = [2 * (side + 2) + 4.5, 3 * (side + 2) + 4.5]
            for signal in sorted(held.keys() - _ARROW_PLACES.keys() - _ON_STICKS):
                row, width = lefts.index(min(lefts)), cap_width(painter, signal, side)
                draw_cap(painter, QRectF(lefts[row], top + row * (side + 2), width, side), signal, True)
                lefts[row] += width + 2


class Devices(QWidget):
    """Shows the sticks and the keys as they move."""

    def __init__(self, inputs: HeldInputs) -> None:
        super().__init__()
        self.sticks = Stick(inputs, 1), Stick(inputs, 2)
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for stick in self.sticks:
            row.addWidget(stick)
        row.addWidget(_Keys(inputs), 1)
