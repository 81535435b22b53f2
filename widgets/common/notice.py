"""A strip above the view that states a fact and offers what can be done about it, without stopping anything."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout, QPushButton

from widgets.common.text import Label


class NoticeBar(QFrame):
    """A strip that states a fact, with a button for each possible response."""

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.label = Label(wrap=True)
        self.label.setMinimumWidth(1)
        self.buttons: dict[str, QPushButton] = {}
        self._answers: Mapping[str, Callable[[], object]] = {}
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(10, 4, 5, 4)
        self._row.addWidget(self.label, 1)
        self.hide()

    @property
    def text(self) -> str:
        return "" if self.isHidden() else self.label.text()

    def offer(self, text: str, answers: Mapping[str, Callable[[], object]]) -> None:
        """Show a button for each answer. Any of them hides the strip."""
        self._answers = answers
        self.label.setText(text)
        for name in [name for name in answers if name not in self.buttons]:
            button = self.buttons[name] = QPushButton(name)
            button.setFocusPolicy(Qt.FocusPolicy.TabFocus)
            button.clicked.connect(partial(self._answer, name))
            self._row.addWidget(button)
        for name, button in self.buttons.items():
            button.setVisible(name in answers)
        self.show()

    def _answer(self, name: str, *_checked: bool) -> None:
        self.hide()
        self._answers[name]()
