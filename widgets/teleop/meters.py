"""One controller, drawn from left to right: keys, input channels, output channels and the signals that they write."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtCore import Signal as QtSignal
from PySide6.QtGui import QColor, QFont, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QToolButton, QWidget

from sim_backend.model.display_units import Unit, shown_unit
from sim_backend.model.robots import Controller, Port
from sim_backend.model.signals import Signal
from sim_backend.runtime.frames import ControllerFrame
from widgets.common.names import fitted_name
from widgets.common.text import tooltip
from widgets.common.theme import colours, set_icon
from widgets.keys.caps import cap_width, draw_cap
from widgets.keys.mapping import BY_HAND

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class ChannelMeters(QWidget):
    """Draws a controller's inputs and outputs as meters."""

    reverse_wanted = QtSignal(Port)
    removal_wanted = QtSignal(Port)

    def __init__(self, controller: Controller, signals: Mapping[str, Signal]) -> None:
        super().__init__()
        self.controller = controller
        self.state = ControllerFrame(True, {}, {})
        self.pressed: Collection[str] = ()
        self._sources: dict[int, list[str]] = {}
        for port in sorted(controller.inputs, key=lambda port: port.channel):
            self._sources.setdefault(port.channel, []).append(port.signal)
        self._outputs = sorted(controller.outputs, key=lambda port: port.channel)
        self._units = [_written_unit(port, signals) for port in self._outputs]
        self._line = self.fontMetrics().height() + 7
        self.reverse_buttons = [self._button(port, "Reverse", "swap-horizontal") for port in self._outputs]
        self.remove_buttons = [self._button(port, "Remove", "close") for port in self._outputs]
        self.setFixedHeight(self._line * max(len(self._sources), len(self._outputs), 1))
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

    def resizeEvent(self, event: QResizeEvent) -> None:
        side = self._line - 3
        for from_right, buttons in ((2, self.reverse_buttons), (1, self.remove_buttons)):
            for row, button in enumerate(buttons):
                button.setGeometry(self.width() - from_right * side, row * self._line + 1, side, side + 1)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setOpacity(1.0 if self.state.enabled else 0.45)
            font = QFont(self.font())
            font.setPointSizeF(font.pointSizeF() * 0.88)
            painter.setFont(font)
            meter = painter.fontMetrics().horizontalAdvance(f"I{max(self._sources, default=0)} −0.00") + 6
            most = max(map(len, self._sources.values()), default=0)
            split = max(self.width() * 0.35, min(meter + max(most, 2) * (self._line + 3) + 10, self.width() * 0.48))
            for row, (channel, sources) in enumerate(self._sources.items()):
                area = QRectF(0, row * self._line + 2, split - 9, self._line - 4)
                self._draw_sources(painter, area.adjusted(0, 0, -meter - 1, 0), sources)
                area.setLeft(area.right() - meter)
                value = self.state.inputs.get(channel, 0.0)
                _draw_meter(painter, area, value, f"I{channel}", "", Unit("").text(value, 2 if abs(value) < 10 else 0))
            painter.setPen(QColor(colours().line))
            painter.drawLine(round(split - 5), 2, round(split - 5), self.height() - 2)
            names = [port.signal.removeprefix(self.controller.robot + "/") for port in self._outputs]
            for row, port in enumerate(self._outputs):
                area = QRectF(split, row * self._line + 2, self.reverse_buttons[row].x() - split - 1, self._line - 4)
                value = self.state.outputs.get(port.channel, 0.0)
                _draw_meter(painter, area, value, f"O{port.channel}", names[row], self.written(row), names)

    def _button(self, port: Port, verb: str, icon: str) -> QToolButton:
        button = QToolButton(self)
        button.setText(verb)
        button.setToolTip(tooltip(f"{verb} the output to {port.signal}"))
        button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        button.setIconSize(QSize(14, 14))
        button.setObjectName("tight")
        set_icon(button, icon)
        button.clicked.connect(lambda: (self.reverse_wanted if verb == "Reverse" else self.removal_wanted).emit(port))
        return button

    def _draw_sources(self, painter: QPainter, area: QRectF, sources: list[str]) -> None:
        """Where there is no room for all, those that are down are the ones to show."""
        caps = [signal for signal in sources if signal in BY_HAND]
        if not caps:
            painter.setPen(QColor(colours().faint))
            names = painter.fontMetrics().elidedText(", ".join(sources), Qt.TextElideMode.ElideLeft, int(area.width()))
            painter.drawText(area, _LEFT, names)
        widths = {signal: cap_width(painter, signal, area.height() - 2) for signal in caps}
        while len(caps) > 1 and sum(widths[signal] + 2 for signal in caps) > area.width():
            caps.remove(next((signal for signal in reversed(caps) if signal not in self.pressed), caps[-1]))
        left = area.left() + 0.5
        for signal in caps:
            draw_cap(painter, QRectF(left, area.top(), widths[signal], area.height()), signal, signal in self.pressed)
            left += widths[signal] + 2


def _written_unit(port: Port, signals: Mapping[str, Signal]) -> Unit:
    signal = signals.get(port.signal.partition("[")[0])
    unit = shown_unit(signal.unit if signal else "")
    return Unit(unit.symbol + "/s", unit.size) if port.integrates else unit


def _draw_meter(
    painter: QPainter, area: QRectF, value: float, channel: str, signal: str, reading: str, others: Sequence[str] = ()
) -> None:
    """Draw a channel's texts over a bar that grows from the middle, and is full at ±1."""
    theme, metrics = colours(), painter.fontMetrics()
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.window))
    painter.drawRoundedRect(area, 3, 3)
    fill = QColor(theme.accent)
    fill.setAlphaF(0.3)
    length = max(-1.0, min(1.0, value)) * area.width() / 2
    painter.fillRect(QRectF(area.center().x(), area.top(), length, area.height()).normalized(), fill)
    inner = area.adjusted(3, 0, -3, 0)
    painter.setPen(QColor(theme.faint))
    painter.drawText(inner, _LEFT, channel)
    painter.setPen(QColor(theme.text))
    painter.drawText(inner, _RIGHT, reading)
    inner.adjust(metrics.horizontalAdvance(channel) + 4, 0, 0, 0)
    widest = f"−000 {reading.partition(' ')[2]}"  # The reading's own width would flicker.
    room = int(inner.width()) - max(map(metrics.horizontalAdvance, (reading, widest))) - 4
    if metrics.horizontalAdvance(signal) > room:
        signal, others = signal.rpartition(".")[0], [other.rpartition(".")[0] for other in others]
    painter.drawText(inner, _LEFT, fitted_name(signal, others, metrics, room))
