"""One controller, drawn from left to right: keys, input channels, output channels and the signals that they write."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from sim_backend.model.robots import Controller, Port
from sim_backend.model.signals import Signal
from sim_backend.runtime.messages import ControllerFrame
from widgets.teleop.mapping import keys_of
from widgets.text import tooltip
from widgets.theme import colours
from widgets.units import Unit, shown_unit

_ARROWS = {"up": "↑", "down": "↓", "left": "←", "right": "→"}
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class Flow(QWidget):
    def __init__(self, controller: Controller, signals: Mapping[str, Signal]) -> None:
        super().__init__()
        self.controller = controller
        self.state = ControllerFrame(True, {}, {})
        self.pressed: Collection[str] = ()
        self._channels = sorted({port.channel for port in controller.inputs})
        self._outputs = sorted(controller.outputs, key=lambda port: port.channel)
        self._units = [_written_unit(port, signals) for port in self._outputs]
        self._line = self.fontMetrics().height() + 7
        self.setFixedHeight(self._line * max(len(self._channels), len(self._outputs), 1))
        lines = [f"{port.signal} × {port.gain:g} → input {port.channel}" for port in controller.inputs]
        lines += [f"output {port.channel} × {port.gain:g} → {port.signal}" for port in self._outputs]
        self.setToolTip(tooltip("\n".join(lines)))

    def show_state(self, state: ControllerFrame, pressed: Collection[str]) -> None:
        if (state, pressed) != (self.state, self.pressed):
            self.state, self.pressed = state, pressed
            self.update()

    def written(self, row: int) -> str:
        """Return what one output writes to its signal, or adds to it each second."""
        port = self._outputs[row]
        return self._units[row].text(
            port.gain * self.state.outputs.get(port.channel, 0.0), 0 if self._units[row].size < 1 else 2
        )

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1.0 if self.state.enabled else 0.45)
            font = QFont(self.font())
            font.setPointSizeF(font.pointSizeF() * 0.92)
            painter.setFont(font)
            meter = painter.fontMetrics().horizontalAdvance("O00 −0.00") + 2
            split = max(self.width() * 0.37, meter + 50)
            for row, channel in enumerate(self._channels):
                area = QRectF(0, row * self._line + 2, split - 12, self._line - 4)
                self._draw_sources(painter, area.adjusted(0, 0, -meter - 4, 0), channel)
                area.setLeft(area.right() - meter)
                _draw_meter(painter, area, f"I{channel}", self.state.inputs.get(channel, 0.0))
            painter.setPen(QColor(colours().line))
            painter.drawLine(round(split - 6), 2, round(split - 6), self.height() - 2)
            for row, port in enumerate(self._outputs):
                area = QRectF(split, row * self._line + 2, meter, self._line - 4)
                _draw_meter(painter, area, f"O{port.channel}", self.state.outputs.get(port.channel, 0.0))
                self._draw_target(
                    painter, QRectF(area.right() + 5, area.top(), self.width() - area.right() - 5, area.height()), row
                )

    def _draw_sources(self, painter: QPainter, area: QRectF, channel: int) -> None:
        theme, metrics = colours(), painter.fontMetrics()
        keys = keys_of(self.controller, [channel])
        if not keys:
            names = ", ".join(port.signal for port in self.controller.inputs if port.channel == channel)
            painter.setPen(QColor(theme.faint))
            painter.drawText(area, _LEFT, metrics.elidedText(names, Qt.TextElideMode.ElideLeft, int(area.width())))
        left = area.left() + 0.5
        for key in keys:
            label, down = _ARROWS.get(key, key.capitalize()), f"key.{key}" in self.pressed
            cap = QRectF(left, area.top(), max(area.height() + 2, metrics.horizontalAdvance(label) + 8), area.height())
            if cap.right() > area.right() and key != keys[0]:
                break
            painter.setPen(QColor(theme.accent if down else theme.disabled))
            painter.setBrush(QColor(theme.accent if down else theme.button))
            painter.drawRoundedRect(cap, 4, 4)
            painter.setPen(QColor(theme.on_accent if down else theme.text))
            painter.drawText(cap, Qt.AlignmentFlag.AlignCenter, label)
            left = cap.right() + 3

    def _draw_target(self, painter: QPainter, area: QRectF, row: int) -> None:
        value, metrics = self.written(row), painter.fontMetrics()
        painter.setPen(QColor(colours().text))
        painter.drawText(area, _RIGHT, value)
        name = self._outputs[row].signal.removeprefix(self.controller.robot + "/")
        room = int(area.width()) - metrics.horizontalAdvance(value) - 6
        if metrics.horizontalAdvance(name) >= room - 1:
            name = name.rpartition(".")[0]
        painter.setPen(QColor(colours().faint))
        painter.drawText(area, _LEFT, metrics.elidedText(name, Qt.TextElideMode.ElideLeft, room))


def _written_unit(port: Port, signals: Mapping[str, Signal]) -> Unit:
    signal = signals.get(port.signal.partition("[")[0])
    unit = shown_unit(signal.unit if signal else "")
    return Unit(unit.symbol + "/s", unit.size) if port.integrates else unit


def _draw_meter(painter: QPainter, area: QRectF, name: str, value: float) -> None:
    """Draw a channel's value over a bar that grows from the middle, and is full at ±1."""
    theme = colours()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.window))
    painter.drawRoundedRect(area, 3, 3)
    fill = QColor(theme.accent)
    fill.setAlphaF(0.4)
    length = max(-1.0, min(1.0, value)) * area.width() / 2
    painter.fillRect(QRectF(area.center().x(), area.top(), length, area.height()).normalized(), fill)
    inner = area.adjusted(3, 0, -3, 0)
    painter.setPen(QColor(theme.faint))
    painter.drawText(inner, _LEFT, name)
    painter.setPen(QColor(theme.text))
    painter.drawText(inner, _RIGHT, Unit("").text(value, 2 if abs(value) < 10 else 0))
