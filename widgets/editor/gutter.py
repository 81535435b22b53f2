"""Line numbers, with a mark on each line that has a problem."""

from __future__ import annotations

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QPlainTextEdit, QWidget

from widgets.common.theme import colours

_DOT = 7


class Gutter(QWidget):
    """Draws the line numbers and problem marks beside a page."""

    def __init__(self, view: QPlainTextEdit) -> None:
        super().__init__(view)
        self._view = view
        self.marks: dict[int, str] = {}
        """This maps a line's index, from 0, to the severity of its problem."""
        view.updateRequest.connect(self._repaint)
        view.cursorPositionChanged.connect(self._repaint)
        view.blockCountChanged.connect(self.fit)

    def fit(self) -> None:
        view = self._view
        digits = max(2, len(str(view.blockCount())))
        width = view.fontMetrics().horizontalAdvance("0") * digits + _DOT + 11
        view.setViewportMargins(width, 0, 0, 0)
        area = view.contentsRect()
        self.setGeometry(QRect(area.left(), area.top(), width, area.height()))

    def paintEvent(self, event: QPaintEvent) -> None:
        view, theme = self._view, colours()
        block, here = view.firstVisibleBlock(), view.textCursor().blockNumber()
        height = view.fontMetrics().height()
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.fillRect(event.rect(), QColor(theme.base))
            painter.setFont(view.font())
            while block.isValid():
                top = view.blockBoundingGeometry(block).translated(view.contentOffset()).top()
                if top > event.rect().bottom():
                    break
                number = block.blockNumber()
                painter.setPen(QColor(theme.text if number == here else theme.disabled))
                painter.drawText(QRectF(0, top, self.width() - 5, height), Qt.AlignmentFlag.AlignRight, str(number + 1))
                if severity := self.marks.get(number):
                    painter.setPen(Qt.PenStyle.NoPen)
                    painter.setBrush(QColor(theme.error if severity == "error" else theme.warning))
                    painter.drawEllipse(QRectF(3, top + (height - _DOT) / 2, _DOT, _DOT))
                block = block.next()

    def _repaint(self) -> None:
        self.update()
