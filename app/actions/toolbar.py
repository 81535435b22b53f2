"""The main toolbar. In a narrow window its buttons give up their words, so that all of them stay in sight."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QToolBar, QToolButton

from widgets.core.actions import Action

_WORDED, _BARE = Qt.ToolButtonStyle.ToolButtonTextBesideIcon, Qt.ToolButtonStyle.ToolButtonIconOnly
_ALWAYS_WORDED = ("run", "speed")


class Toolbar(QToolBar):
    """The main toolbar, whose buttons drop their labels in a narrow window."""

    def __init__(self) -> None:
        super().__init__("Toolbar")
        self.setObjectName("toolbar")
        self.setMovable(False)
        self.setIconSize(QSize(19, 19))
        self._yielding: list[QToolButton] = []
        self._roomy_width = 0

    def add_group(self, group: Sequence[tuple[Action, QAction]]) -> None:
        if group and self.actions():
            self.addSeparator()
        for record, action in group:
            self.addAction(action)
            button = self.widgetForAction(action)
            assert isinstance(button, QToolButton)
            button.setObjectName(record.name)
            if record.choices:
                button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
            if record.toolbar == "text":
                button.setToolButtonStyle(_WORDED)
                self._yielding += [button] * (record.name not in _ALWAYS_WORDED)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._roomy_width = self._roomy_width or self.sizeHint().width()
        for button in self._yielding:
            button.setToolButtonStyle(_WORDED if self.width() >= self._roomy_width else _BARE)
