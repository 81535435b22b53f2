"""The gamepads that are plugged in, and how their sticks respond."""

from __future__ import annotations

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QSlider, QWidget

from sim_backend.control.gamepads import ResponseCurve
from widgets.common.text import Label
from widgets.common.theme import colours
from widgets.teleop.pads import PadReader


def pad_list(pads: PadReader) -> str:
    listed = "\n".join(f"{slot}: {name}" for slot, name in pads.names.items())
    return pads.trouble or listed or "No gamepad is plugged in. One will be found as soon as it is."


class _Curve(QWidget):
    def __init__(self, pads: PadReader) -> None:
        super().__init__()
        self._pads = pads
        self.setMinimumSize(260, 130)
        pads.response_changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        theme, shape = colours(), self._pads.response.shape
        frame = QRectF(self.rect()).adjusted(1, 1, -1, -1)
        area = frame.adjusted(8, 8, -8, -self.fontMetrics().height() - 6)
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(theme.line))
            painter.setBrush(QColor(theme.base))
            painter.drawRoundedRect(frame, 5, 5)
            painter.drawPolyline([area.topLeft(), area.bottomLeft(), area.bottomRight()])
            painter.setPen(QColor(theme.faint))
            labels = frame.adjusted(14, 6, -8, -3)
            painter.drawText(labels, Qt.AlignmentFlag.AlignTop | Qt.AlignmentFlag.AlignLeft, "input")
            painter.drawText(labels, Qt.AlignmentFlag.AlignBottom | Qt.AlignmentFlag.AlignRight, "stick travel")
            painter.setPen(QPen(QColor(theme.accent), 2))
            points = ((area.width() * n / 100, -area.height() * shape(n / 100)) for n in range(101))
            painter.drawPolyline([area.bottomLeft() + QPointF(*point) for point in points])


class ResponseDialog(QDialog):
    """Lists the gamepads, and edits their dead zone and response curve."""

    def __init__(self, pads: PadReader, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Gamepads")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._pads, self._list = pads, Label(wrap=True)
        self.dead_zone, self.curve = QSlider(Qt.Orientation.Horizontal), QSlider(Qt.Orientation.Horizontal)
        self._values = Label(), Label()
        grid = QGridLayout(self)
        grid.addWidget(self._list, 0, 0, 1, 3)
        grid.addWidget(_Curve(pads), 1, 0, 1, 3)
        rows = (
            ("Dead zone", self.dead_zone, 0, 90, pads.response.dead_zone, "Raise it if a stick drifts when let go"),
            ("Curve", self.curve, 100, 400, pads.response.curve, "1 is straight. More is finer near the middle"),
        )
        for row, (name, slider, low, high, value, tip) in enumerate(rows):
            slider.setRange(low, high)
            slider.setValue(round(value * 100))
            slider.setToolTip(tip)
            slider.setAccessibleName(name)
            slider.valueChanged.connect(self._take)
            for column, widget in enumerate((Label(name), slider, self._values[row])):
                grid.addWidget(widget, row + 2, column)
        grid.setColumnMinimumWidth(2, self.fontMetrics().horizontalAdvance("000 %"))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.rejected.connect(self.reject)
        grid.addWidget(buttons, 4, 0, 1, 3)
        pads.plugged.connect(self._show)
        self._show()

    def _take(self) -> None:
        self._pads.set_response(ResponseCurve(self.dead_zone.value() / 100, self.curve.value() / 100))
        self._show()

    def _show(self) -> None:
        self._list.setText(pad_list(self._pads))
        self._values[0].setText(f"{self.dead_zone.value()} %")
        self._values[1].setText(f"{self.curve.value() / 100:.1f}")
