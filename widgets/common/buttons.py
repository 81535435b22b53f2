"""A button for a crowded row."""

from __future__ import annotations

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QStyle, QStyleOptionToolButton, QToolButton

from widgets.common.theme import set_icon


class RowButton(QToolButton):
    """A tool button that shows its label while there is room, and otherwise only its icon."""

    def __init__(self, text: str, icon: str, tip: str) -> None:
        super().__init__()
        self.setObjectName("row")
        self.setText(text or tip)
        self.setToolTip(tip)
        if text:
            self.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.setSizePolicy(QSizePolicy.Policy.Maximum, QSizePolicy.Policy.Fixed)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        set_icon(self, icon)

    def minimumSizeHint(self) -> QSize:
        return QSize(self.iconSize().width() + 8, self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        option = QStyleOptionToolButton()
        self.initStyleOption(option)
        if self.width() < self.sizeHint().width():
            option.toolButtonStyle = Qt.ToolButtonStyle.ToolButtonIconOnly  # type: ignore[attr-defined]
        with QPainter(self) as painter:
            self.style().drawComplexControl(QStyle.ComplexControl.CC_ToolButton, option, painter, self)
