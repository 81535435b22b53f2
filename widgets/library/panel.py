"""The Library panel."""

from __future__ import annotations

from PySide6.QtWidgets import QVBoxLayout

from sim_backend.formats import library
from widgets.common.library_cards import LibraryCards
from widgets.core.panel import Panel, Workbench


class LibraryPanel(Panel):
    """Lists the robots and scenes that can be opened by name."""

    layout_key = "LibraryPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Library")
        self.cards = LibraryCards(bench)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.cards)
        self.refresh()
        # Saving a robot adds it to the library, and every change of model is a fair moment to look again.
        bench.client.loaded.connect(self.refresh)

    def refresh(self) -> None:
        self.cards.show_entries(library())

    def reveal(self, name: str) -> None:
        self.refresh()
        self.wants_showing.emit()
        self.cards.setCurrentRow([entry.name for entry in self.cards.entries].index(name))
