"""What lies over the view while nothing is loaded: the examples, one click from running."""

from __future__ import annotations

from PySide6.QtCore import QRect
from PySide6.QtWidgets import QFrame, QVBoxLayout, QWidget

from sim_backend.formats import library
from widgets.common.library_cards import LibraryCards
from widgets.common.text import Label
from widgets.core.panel import Workbench

_FIRST = ("rhex", "dominoes", "rope_table", "dress_pack", "jansen", "panda", "tower_crane", "lbr3")
"""One example of each kind of job comes first, for those who do not scroll."""
_MARGIN = 14
_SCROLL_BAR = 12
_NARROWEST_TILE, _WIDEST_TILE = 112, 204


class Welcome(QFrame):
    """Offers the bundled examples while nothing is loaded."""

    def __init__(self, bench: Workbench, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("card")
        self.cards = LibraryCards(bench, tiles=True)
        examples = {entry.name: entry for entry in library() if entry.bundled}
        self.cards.show_entries([examples.pop(name) for name in _FIRST if name in examples] + list(examples.values()))
        self.cards.setMinimumHeight(40)
        self._words = (
            Label("Welcome to Linkwork", "heading", wrap=True),
            Label("Click an example to run it, or drop a robot or scene file here.", "faint", wrap=True),
        )
        layout = QVBoxLayout(self)
        layout.setContentsMargins(_MARGIN + _SCROLL_BAR // 2, _MARGIN, _MARGIN - _SCROLL_BAR // 2, _MARGIN)
        layout.setSpacing(6)
        for label in self._words:
            label.setIndent(6)
            layout.addWidget(label)
        layout.addWidget(self.cards, 1)

    def centre_in(self, area: QRect) -> None:
        """Take the size of a whole number of tiles across, and as many down as there is room for."""
        count, border = self.cards.count(), 2 * _MARGIN + _SCROLL_BAR + 2
        room = area.width() - 16 - border
        columns = max(1, min(count, 4, room // _NARROWEST_TILE))
        self.cards.set_tile_width(min(_WIDEST_TILE, room // columns))
        width = columns * self.cards.tile.width() + border
        words = sum(label.heightForWidth(width - border) + 6 for label in self._words)
        height = words + -(-count // columns) * self.cards.tile.height() + 2 * _MARGIN + 6
        place = QRect(0, 0, width, min(height, area.height() - 16))
        place.moveCenter(area.center())
        self.setGeometry(place)
