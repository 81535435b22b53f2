"""The command palette: every menu item, panel and library entry, found by typing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTreeWidget, QTreeWidgetItem, QVBoxLayout, QWidget

from app.actions.menus import plain_text, shortcut_text
from widgets.common.search import ranked
from widgets.common.text import ElidedLabel
from widgets.common.theme import colours, icon
from widgets.core.actions import Action, now

_MOST_ROWS = 12
_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


@dataclass(frozen=True)
class PaletteEntry:
    """An action that can be run, and where else it is found."""

    title: str
    place: str
    action: Action


def menu_entries(records: Iterable[Action], menu: str = "", above: str = "") -> Iterator[PaletteEntry]:
    """Yield the items of the menus. One in a submenu has that submenu's name before its own."""
    for record in records:
        title = above + plain_text(record)
        if not record.choices:
            yield PaletteEntry(title, menu or record.menu, record)
        elif record.enabled():
            yield from menu_entries(record.choices(), menu or record.menu, f"{title}: ")


class CommandPalette(QFrame):
    """A pop-up that lists the entries which match what is typed. It hands the chosen one's action to `run`."""

    def __init__(self, window: QWidget, entries: Sequence[PaletteEntry], run: Callable[[Action], None]) -> None:
        super().__init__(window, Qt.WindowType.Popup)
        self.setObjectName("palette")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._entries, self._run = entries, run
        self.found: list[PaletteEntry] = []
        self.search, self.list, self.help = QLineEdit(), QTreeWidget(), ElidedLabel(tone="faint")
        self.search.setPlaceholderText("Find a command, a panel or an example")
        self.search.setAccessibleName("Find a command")
        self.search.textChanged.connect(self._fill)
        self.list.setColumnCount(3)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setUniformRowHeights(True)
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.currentItemChanged.connect(self._explain)
        self.list.itemClicked.connect(self._choose)
        digit, header = self.fontMetrics().horizontalAdvance("0"), self.list.header()
        header.setStretchLastSection(False)
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(1, 12 * digit)
        header.resizeSection(2, 19 * digit)
        layout = QVBoxLayout(self)
        for widget in (self.search, self.list, self.help):
            layout.addWidget(widget)
        self._fill()
        self.list.setFixedHeight(_MOST_ROWS * self.list.sizeHintForRow(0))
        self.resize(min(80 * digit, window.width()), self.sizeHint().height())
        self.move(window.mapToGlobal(window.rect().topLeft()) + QPoint((window.width() - self.width()) // 2, 30))
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _LIST_KEYS:
            self.list.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._choose()
        else:
            super().keyPressEvent(event)

    def _current(self) -> PaletteEntry | None:
        row = self.list.currentIndex().row()
        return self.found[row] if 0 <= row < len(self.found) else None

    def _fill(self) -> None:
        """What cannot be run now is listed too, since it would otherwise seem not to exist."""
        self.list.clear()
        entries = sorted(self._entries, key=lambda it: not it.action.enabled())
        self.found = ranked(entries, self.search.text(), lambda it: (it.title, it.place, it.action.help))
        for entry in self.found:
            action = entry.action
            item = QTreeWidgetItem(self.list, [entry.title, entry.place, shortcut_text(action)])
            ticked = action.checked and action.checked()
            item.setIcon(0, icon("check" if ticked else now(action.icon) or "circle-small"))
            item.setTextAlignment(2, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            for column in range(3):
                tone = colours().faint if column else colours().text
                item.setForeground(column, QColor(tone if action.enabled() else colours().disabled))
        self.list.setCurrentIndex(self.list.model().index(0, 0))
        self._explain()

    def _explain(self) -> None:
        if entry := self._current():
            self.help.setText(("" if entry.action.enabled() else "Not available now. ") + entry.action.help)
        else:
            self.help.setText("Nothing matches.")

    def _choose(self) -> None:
        if (entry := self._current()) and entry.action.enabled():
            self.close()
            self._run(entry.action)
