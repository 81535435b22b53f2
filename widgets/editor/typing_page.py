"""What helps with typing on a page: indentation, completion and help on hover."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QModelIndex, Qt
from PySide6.QtGui import (
    QAction,
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QKeySequence,
    QStandardItem,
    QStandardItemModel,
    QTextCursor,
)
from PySide6.QtWidgets import QCompleter, QToolTip, QTreeView

from sim_backend.editing import assist, lines, markup
from sim_backend.editing.document import Document, Edit
from widgets.common.text import tooltip
from widgets.common.theme import colours
from widgets.core.panel import Workbench
from widgets.editor.page import DocumentPage

_Key = Qt.Key
_ENTER = (_Key.Key_Return, _Key.Key_Enter)
_MOST_CHOICES = 200
_LONGEST_COMPLETED = 200_000
"""In a longer text, finding the choices would slow every key, so they are offered only on Ctrl+Space."""


class TypingPage(DocumentPage):
    """A page with automatic indentation, completion and help on hover."""

    def __init__(self, bench: Workbench, source: Document) -> None:
        super().__init__(bench, source)
        self.menu_actions: Sequence[QAction] = ()
        self._completion: assist.CompletionList | None = None
        self._rows = QStandardItemModel(self)
        self.popup = QTreeView()
        self._completer = QCompleter(self._rows, self)
        self._completer.setPopup(self.popup)
        self._completer.setWidget(self)
        self._completer.setCompletionMode(QCompleter.CompletionMode.UnfilteredPopupCompletion)
        self._completer.setMaxVisibleItems(9)
        self.popup.setHeaderHidden(True)
        self.popup.setRootIsDecorated(False)
        self.popup.setUniformRowHeights(True)
        self.popup.clicked.connect(self._take)

    @property
    def choices(self) -> list[str]:
        """What the list of completions now offers."""
        return [it.name for it in self._completion.choices] if self._completion and self.popup.isVisible() else []

    def offer(self, *, asked: bool = True) -> None:
        """Show what may be typed at the cursor."""
        found, caret = None, self.caret
        if asked or len(self.source.text) < _LONGEST_COMPLETED:
            found = assist.complete(self.outline, self.source.path, caret, self.bench.client.model)
        self._completion = found
        if not found or found.choices[0].text == self.source.text[found.start : caret]:
            self.popup.hide()
            return
        self._rows.clear()
        for choice in found.choices[:_MOST_CHOICES]:
            name, about = QStandardItem(choice.name), QStandardItem(choice.help)
            name.setFont(self.font())
            about.setForeground(QColor(colours().faint))
            self._rows.appendRow([name, about])
        self.popup.resizeColumnToContents(0)
        cursor = self.textCursor()
        cursor.setPosition(self.mirror.position(found.start))
        area = self.cursorRect(cursor).translated(self.viewport().x() - 7, 2)
        area.setWidth(self.popup.columnWidth(0) + min(420, self.popup.sizeHintForColumn(1)) + 16)
        self._completer.complete(area)
        self.popup.setCurrentIndex(self.popup.model().index(0, 0))

    def toggle_comment(self) -> None:
        self.edit("Comment", lines.toggle_comment(self.source, *self.selected, xml=self.is_xml))

    def help_at(self, offset: int) -> str:
        ranges = ((problem, *self.range_of(problem)) for problem in self.problems if problem.line)
        wrong = [problem.message for problem, start, end in ranges if start <= offset <= end]
        return "\n\n".join(filter(None, [*wrong, assist.help_at(self.outline, self.source.path, offset)]))

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent) and _undoes(event):
            event.ignore()  # The window's actions work the one undo stack.
            return True
        return super().event(event)

    def viewportEvent(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            cursor = self.cursorForPosition(event.pos())
            near = (self.cursorRect(cursor).center() - event.pos()).manhattanLength() < self.fontMetrics().height()
            text = self.help_at(self.mirror.offset(cursor.position())) if near else ""
            QToolTip.showText(event.globalPos(), tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = self.createStandardContextMenu()
        for action in menu.actions():
            if action.objectName() in ("edit-undo", "edit-redo"):
                menu.removeAction(action)
        menu.insertActions(menu.actions()[0], list(self.menu_actions))
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        menu.popup(event.globalPos())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, listing = event.key(), self.popup.isVisible()
        if listing and key in (*_ENTER, _Key.Key_Tab):
            self._take(self.popup.currentIndex())
        elif listing and (key == _Key.Key_Escape or event.modifiers() & Qt.KeyboardModifier.ControlModifier):
            self.popup.hide()
        elif key in _ENTER:
            self._new_line()
        elif key == _Key.Key_Backtab:
            self.edit("Outdent", lines.outdent(self.source, *self.selected))
        elif key == _Key.Key_Tab and self.textCursor().hasSelection():
            self.edit("Indent", lines.indent(self.source, *self.selected))
        elif key == _Key.Key_Tab:
            self.insertPlainText(lines.indent_unit(self.source))
        elif key == _Key.Key_Home and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self._home(select=bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier))
        elif event.text() == '"' and self._before_closing_quote():
            self.moveCursor(QTextCursor.MoveOperation.Right)
            self.popup.hide()
        else:
            self._type(event, listing)

    def _type(self, event: QKeyEvent, listing: bool) -> None:
        version, typed = self.source.version, event.text()
        super().keyPressEvent(event)
        changed = version != self.source.version
        if changed and typed == "/":
            self._align_end_tag()
        # A space offers nothing by itself, or Enter after it would not start a line.
        if changed and ((typed.isprintable() and typed.strip()) or (listing and event.key() == _Key.Key_Backspace)):
            self.offer(asked=listing)
        elif event.key() not in (_Key.Key_Shift, _Key.Key_AltGr):
            self.popup.hide()

    def _before_closing_quote(self) -> bool:
        tag, caret = self.outline.around(self.caret), self.caret
        ends = [it.value_start + len(it.value) for it in tag.attributes.values() if it.value_start] if tag else []
        return caret in ends and self.source.text.startswith('"', caret) and self.source.text[caret - 1] != "="

    def _take(self, index: QModelIndex) -> None:
        self.popup.hide()
        if not self._completion or not index.isValid():
            return
        start, choice = self._completion.start, self._completion.choices[index.row()]
        before, in_quotes, after = choice.text.partition(assist.CURSOR)
        self.edit("Typing", [Edit(self.source.file, start, self.caret, before + after)])
        self.select(start + len(before))
        if in_quotes or before.endswith("/"):
            self.offer()

    def _new_line(self) -> None:
        """Keep the indentation, deeper after a start tag or a colon, and under the first attribute within a tag."""
        text, (start, end) = self.source.text, self.selected
        indent, tag = markup.indentation(text, start), self.outline.before(start)
        closing_line = ""
        if self.source.is_python:
            opens_block = text[markup.line_start(text, start) : start].rstrip().endswith(":")
            indent += lines.indent_unit(self.source) if opens_block else ""
        elif tag and not tag.closing and self.outline.around(start):
            indent = markup.indentation(text, tag.start) + " " * (len(tag.name) + 2)
        elif tag and not text[tag.end : start].strip(" \t"):
            indent = outer = markup.indentation(text, tag.start)
            if tag.opens:
                indent += markup.indent_unit(text)
                closing_line = "\n" + outer if text.startswith("</", end) else ""
        self.insertPlainText("\n" + indent + closing_line)
        self.select(self.caret - len(closing_line.replace("\n", self.source.line_end)))
        self.ensureCursorVisible()

    def _align_end_tag(self) -> None:
        text, tag = self.source.text, self.outline.around(self.caret)
        if tag and tag.closing and tag.parent and tag.start == self.caret - 2:
            start = markup.line_start(text, tag.start)
            if not text[start : tag.start].strip():
                edit = Edit(self.source.file, start, tag.start, markup.indentation(text, tag.parent.start))
                self.edit("Typing", [edit])

    def _home(self, *, select: bool) -> None:
        """Go to the line's first word, or from there to its very start."""
        cursor = self.textCursor()
        line = cursor.block().text()
        first = len(line) - len(line.lstrip())
        mode = QTextCursor.MoveMode.KeepAnchor if select else QTextCursor.MoveMode.MoveAnchor
        cursor.setPosition(cursor.block().position() + (0 if cursor.positionInBlock() == first else first), mode)
        self.setTextCursor(cursor)


def _undoes(event: QKeyEvent) -> bool:
    return event.matches(QKeySequence.StandardKey.Undo) or event.matches(QKeySequence.StandardKey.Redo)
