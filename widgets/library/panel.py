"""The Library panel."""

from __future__ import annotations

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QVBoxLayout

from sim_backend.formats import library
from sim_backend.worker.messages import Loaded
from widgets.common.library_cards import LibraryCards, read_ahead
from widgets.common.search import ranked
from widgets.common.text import placeholder
from widgets.core.panel import Panel, Workbench
from widgets.library.subjects import by_subject, subject_of

_FIRST_IN_SIGHT = 8


class LibraryPanel(Panel):
    """Lists the robots and scenes that can be opened by name, by subject or as a search finds them."""

    layout_key = "LibraryPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Library")
        self.search, self.cards = QLineEdit(), LibraryCards(bench)
        self.search.setPlaceholderText("Find a robot or a scene")
        self.search.setAccessibleName("Find in the library")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self.refresh)
        self.nothing = placeholder("No name, subject or description matches.")
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 3, 0, 0)
        layout.setSpacing(3)
        for widget in (self.search, self.cards, self.nothing):
            layout.addWidget(widget, int(widget is not self.search))
        self.refresh()
        read_ahead(self.cards.entries[:_FIRST_IN_SIGHT])
        bench.client.loaded.connect(self._on_loaded)

    def refresh(self) -> None:
        query = self.search.text().strip()
        found = ranked(by_subject(library()), query, lambda it: (it.name, subject_of(it), it.description, it.kind))
        self.cards.show_entries(found, () if query else [subject_of(entry) for entry in found])
        self.cards.setVisible(bool(found))
        self.nothing.setVisible(not found)

    def reveal(self, name: str) -> None:
        self.search.clear()
        self.refresh()
        self.wants_showing.emit()
        self.cards.setCurrentRow([entry.name for entry in self.cards.entries].index(name))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """From the search, Down goes to the first entry and Enter opens it."""
        opens = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.search.text().strip()
        if self.search.hasFocus() and self.cards.entries and (opens or event.key() == Qt.Key.Key_Down):
            self.cards.setCurrentRow(0)
            self.cards.setFocus()
            if opens:
                self.cards.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _on_loaded(self, loaded: Loaded) -> None:
        """Saving a robot adds it to the library, and every change of model is a fair moment to look again."""
        if loaded.model.files:
            self.refresh()
