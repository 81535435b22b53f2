"""The console's line: Up and Down recall earlier commands, and Tab completes."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QEvent, QStringListModel, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QCompleter, QLineEdit

from widgets.console.completion import LineCompletion, as_typed

HISTORY_LENGTH = 500


class CommandEntry(QLineEdit):
    """The console's input line, with history and completion."""

    entered = Signal(str)

    def __init__(self, history: list[str], complete: Callable[[str], LineCompletion]) -> None:
        """`history` is added to in place, so whoever owns it can keep it for the next session."""
        super().__init__()
        self.setPlaceholderText("Type a command, such as load rhex, or help. Tab completes.")
        self._history = history
        self._recalled = len(history)
        self._draft = ""
        self._complete = complete
        self._options = QStringListModel(self)
        self.chooser = QCompleter(self._options, self)
        self.chooser.setWidget(self)
        self.chooser.setMaxVisibleItems(12)
        self.chooser.activated.connect(self._take)
        self.textEdited.connect(self._narrow)

    def event(self, event: QEvent) -> bool:
        key = event.key() if isinstance(event, QKeyEvent) else None
        if event.type() == QEvent.Type.KeyPress and key == Qt.Key.Key_Tab:
            self._on_tab()  # Qt would move the focus before keyPressEvent saw it.
            return True
        if event.type() == QEvent.Type.ShortcutOverride and key and self.chooser.popup().isVisible():
            event.accept()  # Escape is to close the list, and no shortcut should leave it hanging.
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            if chosen := self._highlighted():
                self._take(chosen)
            else:
                self._enter()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self._recall(-1 if event.key() == Qt.Key.Key_Up else 1)
        else:
            super().keyPressEvent(event)

    def _enter(self) -> None:
        line = self.text().strip()
        self.chooser.popup().hide()
        self.clear()
        if line and self._history[-1:] != [line]:
            self._history.append(line)
            del self._history[:-HISTORY_LENGTH]
        self._recalled = len(self._history)
        if line:
            self.entered.emit(line)

    def _recall(self, move: int) -> None:
        if self._recalled == len(self._history):
            self._draft = self.text()
        self._recalled = min(max(self._recalled + move, 0), len(self._history))
        self.setText([*self._history, self._draft][self._recalled])

    def _completion(self) -> LineCompletion:
        return self._complete(self.text()[: self.cursorPosition()])

    def _highlighted(self) -> str:
        popup = self.chooser.popup()
        return popup.currentIndex().data() or "" if popup.isVisible() else ""

    def _on_tab(self) -> None:
        completion = self._completion()
        if self.chooser.popup().isVisible() or len(completion.options) == 1:
            self._take(self._highlighted() or completion.options[0])
        elif completion.options:
            self._replace(completion, as_typed(completion.shared, finished=False))
            self._offer(completion)

    def _narrow(self) -> None:
        if self.chooser.popup().isVisible():
            self._offer(self._completion())

    def _offer(self, completion: LineCompletion) -> None:
        self._options.setStringList(completion.options)
        self.chooser.popup().setFont(self.font())
        area = self.rect()
        area.setLeft(self.fontMetrics().horizontalAdvance(self.text()[: completion.start]))
        area.setWidth(self.fontMetrics().horizontalAdvance(max(completion.options, key=len, default="")) + 40)
        self.chooser.complete(area)

    def _take(self, option: str) -> None:
        self.chooser.popup().hide()
        self._replace(self._completion(), as_typed(option, finished=True))

    def _replace(self, completion: LineCompletion, word: str) -> None:
        head = self.text()[: completion.start] + word
        self.setText(head + self.text()[self.cursorPosition() :])
        self.setCursorPosition(len(head))
