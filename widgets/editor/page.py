"""One document on screen. What is typed here becomes an edit, and what other tools edit shows here."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property

from PySide6.QtCore import QEvent, QTimer, Signal
from PySide6.QtGui import QColor, QFontDatabase, QResizeEvent, QTextCharFormat, QTextCursor, QTextFormat, QTextOption
from PySide6.QtWidgets import QFrame, QPlainTextEdit, QTextEdit

from sim_backend.editing.document import Document, Edit, difference
from sim_backend.formats.syntax.scanning import TagScan
from sim_backend.model.source import LinkworkError, Problem
from widgets.common.theme import colours
from widgets.core.panel import Workbench
from widgets.editor.gutter import Gutter
from widgets.editor.highlight import Highlighter
from widgets.editor.mirror import TextMirror

_XML_ENDINGS = (".xml", ".urdf", ".xacro")
_LONGEST_COLOURED = 1_000_000
_QT_LINE_END = re.compile("[\u2028\u2029]")
Range = tuple[int, int]


class DocumentPage(QPlainTextEdit):
    """Shows one document, and turns typing into edits of it.

    All its offsets are the document's. `source` is that document; `document()` is Qt's copy of the text.
    """

    caret_placed = Signal()
    """The user has moved the cursor, or typed."""
    caret_led = Signal()
    """The program has moved the cursor."""

    def __init__(self, bench: Workbench, source: Document) -> None:
        super().__init__()
        self.bench, self.source = bench, source
        self.is_xml = source.path.suffix.lower() in _XML_ENDINGS
        self.mirror = TextMirror(source.text)
        self.problems: Sequence[Problem] = ()
        self._matches: Sequence[Range] = ()
        self._version = source.version
        self._busy = False
        self._run = object()
        self._run_end: tuple[int, bool] | None = None
        self.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.setTabStopDistance(4 * self.fontMetrics().horizontalAdvance(" "))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        self.setUndoRedoEnabled(False)
        self.setAcceptDrops(False)  # A dropped file is the window's to open.
        self.setPlainText(self.mirror.shown)
        self.gutter = Gutter(self)
        coloured = len(source.text) < _LONGEST_COLOURED
        self._highlighter = Highlighter(self.document(), xml=self.is_xml) if coloured else None
        self.document().contentsChange.connect(self._on_typed)
        self.cursorPositionChanged.connect(self._on_caret)
        self._decorate()

    @cached_property
    def outline(self) -> TagScan:
        return TagScan(self.mirror.text if self.is_xml else "")

    @property
    def caret(self) -> int:
        return self.mirror.offset(self.textCursor().position())

    @property
    def selected(self) -> Range:
        cursor = self.textCursor()
        return self.mirror.offset(cursor.selectionStart()), self.mirror.offset(cursor.selectionEnd())

    def select(self, start: int, end: int | None = None) -> None:
        """Put the cursor there and bring it into view. That does not count as the user's doing."""
        busy, self._busy = self._busy, True
        cursor = self._cursor(start, start if end is None else end)
        in_view = self.viewport().rect().contains(self.cursorRect(cursor))
        self.setTextCursor(cursor)
        if not in_view:
            self.centerCursor()
        self._busy = busy
        self.caret_led.emit()

    def edit(self, label: str, edits: Sequence[Edit]) -> None:
        """Make a step of its own, which counts as typed."""
        self._apply(label, edits, None)
        self.catch_up()

    def catch_up(self) -> bool:
        """Show what has been edited by anything but typing here. Return False in the middle of a keystroke."""
        if self._busy or self._version == self.source.version:
            return not self._busy
        before = self.selected
        start, end = self.source.present_range(*before, since=self._version) or (None, None)
        if start is not None and end is not None and before[0] == before[1]:
            start = end = min(max(before[0], start), end)  # A cursor within what was replaced selects none of it.
        self._show(self.mirror)
        if start is not None and end is not None:
            self._busy, scrolled = True, self.verticalScrollBar().value()
            self.setTextCursor(self._cursor(start, end))
            self.verticalScrollBar().setValue(scrolled)
            self._busy = False
        return True

    def show_problems(self, problems: Sequence[Problem]) -> None:
        self.problems = problems
        self._decorate()

    def show_matches(self, matches: Sequence[Range]) -> None:
        self._matches = matches
        self._decorate()

    def range_of(self, problem: Problem) -> Range:
        """Return what to underline: the problem's span on its first line, or else its line, and never nothing."""
        if problem.end:
            block = self.document().findBlock(self.mirror.position(problem.start))
        else:
            block = self.document().findBlockByNumber(min(max(problem.line, 1), self.blockCount()) - 1)
        first, last = (self.mirror.offset(block.position() + at) for at in (0, block.length() - 1))
        if not problem.end:
            return last - len(self.mirror.text[first:last].lstrip()), last
        start, end = min(problem.start, last), min(problem.end, last)
        return (start, end) if start < end else (max(first, start - 1), min(last, start + 1))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.gutter.fit()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and hasattr(self, "_highlighter"):
            if self._highlighter:
                self._highlighter.take_theme()
            self._decorate()

    def _cursor(self, start: int, end: int) -> QTextCursor:
        cursor = QTextCursor(self.document())
        cursor.setPosition(self.mirror.position(start))
        cursor.setPosition(self.mirror.position(end), QTextCursor.MoveMode.KeepAnchor)
        return cursor

    def _on_screen(self) -> str:
        return self.document().toRawText().replace("\u2029", "\n")

    def _take_source(self) -> None:
        self.mirror, self._version = TextMirror(self.source.text), self.source.version
        self.__dict__.pop("outline", None)

    def _show(self, present: TextMirror) -> None:
        """Change as little as makes the screen, which holds `present`, agree with the document."""
        self._take_source()
        start, end, text = difference(present.shown, self.mirror.shown)
        cursor = QTextCursor(self.document())
        cursor.setPosition(present.position_of_index(start))
        cursor.setPosition(present.position_of_index(end), QTextCursor.MoveMode.KeepAnchor)
        self._busy = True
        cursor.insertText(text)
        self._busy = False

    def _repair(self) -> None:
        self._show(TextMirror(self._on_screen().replace("\u2028", "\1")))

    def _on_typed(self, position: int, _removed: int, _added: int) -> None:
        """Qt's counts can be too wide, and it reports a change of colours too, so the texts themselves are compared."""
        if self._busy or (now := self._on_screen()) == self.mirror.shown:
            return
        mirror, at = self.mirror, self.mirror.index(position)
        start, end, text = difference(mirror.shown[at:], now[at:])
        start, end = mirror.offset_of_index(at + start), mirror.offset_of_index(at + end)
        text = _QT_LINE_END.sub("\n", text).replace("\n", self.source.line_end)
        # A run of typing is one step until the line ends, the cursor jumps, or it turns to deleting.
        # Typing over a selection may look like deleting, where the key equals its first or last character.
        cleared = end - start > len(self.source.line_end)
        small = len(text) <= 1 and text not in ("\r", "\n") and not cleared
        if not small or self._run_end not in ((start, bool(text)), (end, bool(text))):
            self._run = object()
        self._run_end = (start + len(text), bool(text) or cleared)
        self._busy = True
        self._apply("Typing", [Edit(self.source.file, start, end, text)], self._run)
        self._busy = False
        self._take_source()
        if self.mirror.shown != now:  # It was refused, or it held something that Qt shows differently.
            QTimer.singleShot(0, self, self._repair)
        self.caret_placed.emit()

    def _apply(self, label: str, edits: Sequence[Edit], merge: object) -> None:
        try:
            with self.bench.sync.typing():
                self.bench.documents.apply(label, edits, merge)
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])

    def _on_caret(self) -> None:
        self._decorate_line()
        if not self._busy:
            self.caret_placed.emit()

    def _decorate(self) -> None:
        theme = colours()
        self._marked = []
        self.gutter.marks = {}
        for start, end in self._matches:
            look = QTextCharFormat()
            look.setBackground(QColor(255, 200, 0, 90))
            self._marked.append(_selection(self._cursor(start, end), look))
        for problem in sorted(self.problems, key=lambda it: it.severity == "error"):
            if problem.line:
                look, cursor = QTextCharFormat(), self._cursor(*self.range_of(problem))
                look.setUnderlineStyle(QTextCharFormat.UnderlineStyle.WaveUnderline)
                look.setUnderlineColor(QColor(theme.error if problem.severity == "error" else theme.warning))
                if problem.severity == "error":
                    look.setBackground(QColor(theme.error_tint))
                self._marked.append(_selection(cursor, look))
                self.gutter.marks[cursor.blockNumber()] = problem.severity
        self.gutter.update()
        self._decorate_line()

    def _decorate_line(self) -> None:
        look, cursor = QTextCharFormat(), self.textCursor()
        look.setBackground(QColor(colours().tint))
        look.setProperty(QTextFormat.Property.FullWidthSelection, True)
        line = [] if cursor.hasSelection() else [_selection(cursor, look)]
        self.setExtraSelections([*line, *self._marked])


def _selection(cursor: QTextCursor, look: QTextCharFormat) -> QTextEdit.ExtraSelection:
    selection = QTextEdit.ExtraSelection()
    selection.cursor, selection.format = cursor, look  # type: ignore[attr-defined]
    return selection
