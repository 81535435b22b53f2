"""The console's log, in which a line that came from a controller leads to its place in the code."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QPoint, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QSyntaxHighlighter, QTextBlockUserData, QTextCursor
from PySide6.QtWidgets import QFrame, QPlainTextEdit

from sim_backend.model.source import Problem
from widgets.common.theme import colours

PROMPT = "> "
ERROR = "error: "
_KEPT_LINES = 5000


class _Source(QTextBlockUserData):
    def __init__(self, line: Problem) -> None:
        super().__init__()
        self.line = line


class ConsoleLog(QPlainTextEdit):
    """Shows commands, replies and what controllers print, always as plain text."""

    source_wanted = Signal(Problem)

    def __init__(self) -> None:
        super().__init__()
        self.setReadOnly(True)
        self.setMaximumBlockCount(_KEPT_LINES)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setMinimumHeight(24)
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.viewport().setMouseTracking(True)
        self._highlighter = _Highlighter(self.document())

    def write(self, text: str) -> None:
        self.appendPlainText(text)
        self.moveCursor(QTextCursor.MoveOperation.End)

    def write_from_code(self, lines: Iterable[Problem]) -> None:
        """Add lines after their places. A reader who has scrolled back stays there."""
        bar, cursor = self.verticalScrollBar(), QTextCursor(self.document())
        following = bar.value() == bar.maximum()
        cursor.movePosition(QTextCursor.MoveOperation.End)
        cursor.beginEditBlock()
        for line in lines:
            for text in str(line).splitlines():
                if not cursor.atStart():
                    cursor.insertBlock()
                cursor.block().setUserData(_Source(line))
                cursor.insertText(text)
        cursor.endEditBlock()
        if following:
            bar.setValue(bar.maximum())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        leads = self._source_at(event.position().toPoint())
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor if leads else Qt.CursorShape.IBeamCursor)
        super().mouseMoveEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        clicked = event.button() == Qt.MouseButton.LeftButton and not self.textCursor().hasSelection()
        if clicked and (source := self._source_at(event.position().toPoint())):
            self.source_wanted.emit(source)

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._highlighter.rehighlight()
        super().changeEvent(event)

    def _source_at(self, point: QPoint) -> Problem | None:
        cursor = self.cursorForPosition(point)
        source, on_line = cursor.block().userData(), point.y() <= self.cursorRect(cursor).bottom()
        return source.line if on_line and isinstance(source, _Source) and source.line.file else None


class _Highlighter(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        if isinstance(source := self.currentBlockUserData(), _Source):
            if source.line.severity == "error":
                self.setFormat(0, 2 * len(text), QColor(colours().error))
            elif source.line.file:
                self.setFormat(0, text.find(": ") + 1, QColor(colours().accent))
        elif text.startswith((PROMPT, ERROR)):
            self.setFormat(0, 2 * len(text), QColor(colours().accent if text.startswith(PROMPT) else colours().error))
