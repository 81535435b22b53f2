"""Showing text that may be a user's. Qt's labels and tooltips would read it as HTML."""

from __future__ import annotations

import html

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtGui import QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QLabel, QToolTip, QWidget


def tooltip(text: str) -> str:
    return f"<p style='white-space: pre-wrap'>{html.escape(text)}</p>" if text else ""


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the theme's style sheet selects by."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


class Label(QLabel):
    """Plain text, in one of the theme's tones: faint, strong, accent, error or heading."""

    def __init__(self, text: str = "", tone: str = "", *, wrap: bool = False) -> None:
        super().__init__()
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setText(text)
        self.setWordWrap(wrap)
        self.setProperty("tone", tone)


class ElidedLabel(Label):
    """A label that elides its text when there is little room, and then shows it whole as a tooltip."""

    def __init__(self, text: str = "", tone: str = "", cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight) -> None:
        super().__init__(text, tone)
        self._cut = cut

    def minimumSizeHint(self) -> QSize:
        return QSize(0, super().minimumSizeHint().height())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and not self.toolTip() and self.sizeHint().width() > self.width():
            QToolTip.showText(event.globalPos(), tooltip(self.text()), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.drawText(self.contentsRect(), self.alignment(), self.fitted_text())

    def fitted_text(self) -> str:
        return self.fontMetrics().elidedText(self.text(), self._cut, self.contentsRect().width())


def placeholder(text: str) -> Label:
    """Return what a panel shows while it has nothing to list."""
    label = Label(text, "faint", wrap=True)
    label.setObjectName("sheet")
    label.setAlignment(Qt.AlignmentFlag.AlignCenter)
    label.setMargin(12)
    return label
