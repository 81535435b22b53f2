"""The bar that finds and replaces text in the page on show."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QLineEdit, QPushButton, QToolButton, QWidget

from sim_backend.editing.document import Edit
from widgets.common.text import Label, restyle
from widgets.common.theme import set_icon
from widgets.editor.page import DocumentPage, Range

_MOST_MARKED = 1000


class FindBar(QWidget):
    """Finds and replaces text in the editor's current page."""

    def __init__(self, page: Callable[[], DocumentPage | None]) -> None:
        super().__init__()
        self._page = page
        self.wanted, self.replacement = QLineEdit(), QLineEdit()
        self.wanted.setPlaceholderText("Find")
        self.replacement.setPlaceholderText("Replace with")
        self.count = Label("", "faint")
        self.count.setMinimumWidth(self.fontMetrics().horizontalAdvance("00 of 000"))
        self.match_case = _button("format-letter-case", "Match letter case", self.refresh, checkable=True)
        self.whole_word = _button("format-letter-matches", "Whole words only", self.refresh, checkable=True)
        self.replace_button, self.replace_all_button = QPushButton("Replace"), QPushButton("Replace All")
        finding, replacing = QHBoxLayout(), QHBoxLayout()
        for widget in (
            self.count,
            _button("arrow-up", "The match before (Shift+Enter)", partial(self.go, -1)),
            _button("arrow-down", "The next match (Enter)", partial(self.go, 1)),
            self.match_case,
            self.whole_word,
            _button("close", "Close (Esc)", self.close_bar),
        ):
            finding.addWidget(widget)
        replacing.addWidget(self.replace_button)
        replacing.addWidget(self.replace_all_button)
        layout = QGridLayout(self)
        layout.setContentsMargins(6, 4, 4, 2)
        layout.setSpacing(4)
        layout.setColumnStretch(0, 1)
        for row, (field, buttons) in enumerate(((self.wanted, finding), (self.replacement, replacing))):
            layout.addWidget(field, row, 0)
            layout.addLayout(buttons, row, 1)
        self.wanted.textEdited.connect(lambda: self.go(0))
        self.replace_button.clicked.connect(self.replace)
        self.replace_all_button.clicked.connect(self.replace_all)
        self.hide()

    def focusNextPrevChild(self, forward: bool) -> bool:
        here, there = (self.wanted, self.replacement)[:: 1 if forward else -1]
        if not here.hasFocus():
            return super().focusNextPrevChild(forward)
        there.setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def open_bar(self, *, replacing: bool = False) -> None:
        page = self._page()
        selected = page.textCursor().selectedText() if page else ""
        if selected and "\u2029" not in selected:
            self.wanted.setText(selected)
        self.show()
        field = self.replacement if replacing and selected else self.wanted
        field.setFocus()
        field.selectAll()
        self.refresh()

    def close_bar(self) -> None:
        self.hide()
        self.refresh()
        if page := self._page():
            page.setFocus()

    def go(self, way: int) -> None:
        """Select the next match, or the one before; with 0, the selection itself may stay. It wraps round."""
        page, matches = self._page(), self._matches()
        if page and matches:
            start, end = page.selected
            if way < 0:
                page.select(*next((it for it in reversed(matches) if it[0] < start), matches[-1]))
            else:
                page.select(*next((it for it in matches if it[0] >= (end if way else start)), matches[0]))
        self.refresh()

    def replace(self) -> None:
        page = self._page()
        if page and (place := page.selected) in self._matches():
            self._put(page, "Replace", [place])
            page.select(place[0] + len(self.replacement.text()))
        self.go(1)

    def replace_all(self) -> None:
        if (page := self._page()) and (matches := self._matches()):
            self._put(page, "Replace All", matches)
            self.count.setText(f"{len(matches)} replaced")

    def refresh(self) -> None:
        if not (page := self._page()):
            return
        matches = [] if self.isHidden() else self._matches()
        page.show_matches(matches[:_MOST_MARKED])
        place = f"{matches.index(page.selected) + 1} of " if page.selected in matches else ""
        self.count.setText(f"{place}{len(matches) or 'None'}" if self.wanted.text() else "")
        restyle(self.wanted, "wrong", bool(self.wanted.text()) and not matches)

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ShortcutOverride and isinstance(event, QKeyEvent):
            event.setAccepted(event.key() == Qt.Key.Key_Escape)
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.close_bar()
        elif event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif self.replacement.hasFocus():
            self.replace()
        else:
            self.go(-1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else 1)

    def _put(self, page: DocumentPage, label: str, places: list[Range]) -> None:
        page.edit(label, [Edit(page.source.file, *place, self.replacement.text()) for place in places])

    def _matches(self) -> list[Range]:
        page, pattern = self._page(), re.escape(self.wanted.text())
        if not page or not pattern:
            return []
        if self.whole_word.isChecked():
            pattern = rf"(?<!\w){pattern}(?!\w)"
        flags = re.NOFLAG if self.match_case.isChecked() else re.IGNORECASE
        return [match.span() for match in re.finditer(pattern, page.source.text, flags)]


def _button(symbol: str, tip: str, run: Callable[[], None], *, checkable: bool = False) -> QToolButton:
    button = QToolButton()
    set_icon(button, symbol)
    button.setToolTip(tip)
    button.setCheckable(checkable)
    button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    button.clicked.connect(lambda: run())
    return button
