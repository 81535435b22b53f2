"""Shows the names of signals and joints in little room, each with the part that tells it from its neighbours."""

from __future__ import annotations

from collections.abc import Iterable

from PySide6.QtCore import QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QDockWidget, QStyledItemDelegate, QStyleOptionViewItem, QWidget

from widgets.common.abbreviation import abbreviate
from widgets.common.text import ElidedLabel

_NEAR_ROWS = 60
"""In a list, a name's neighbours are this many rows above and below it."""
_ITEM_PADDING = 16


def fitted_name(name: str, neighbours: Iterable[str], metrics: QFontMetrics, width: int) -> str:
    short = abbreviate(name, neighbours, lambda text: metrics.horizontalAdvance(text) <= width)
    return metrics.elidedText(short, Qt.TextElideMode.ElideMiddle, width + 1)


class NameLabel(ElidedLabel):
    """A label for a name. Its neighbours are the other such labels of its panel."""

    def fitted_text(self) -> str:
        return fitted_name(self.text(), self._neighbours(), self.fontMetrics(), self.contentsRect().width())

    def _neighbours(self) -> Iterable[str]:
        panel: QWidget = self
        while not panel.isWindow() and not isinstance(panel, QDockWidget):
            panel = panel.parentWidget()
        labels: Iterable[NameLabel] = panel.findChildren(NameLabel)
        yield from (label.text() for label in labels)


class NameDelegate(QStyledItemDelegate):
    """Draws a column of names in a list or a table."""

    def initStyleOption(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> None:
        super().initStyleOption(option, index)
        rows = range(max(index.row() - _NEAR_ROWS, 0), index.row() + _NEAR_ROWS + 1)
        neighbours = (index.sibling(row, index.column()).data() or "" for row in rows)
        width = option.rect.width() - _ITEM_PADDING  # type: ignore[attr-defined]
        if width > 0:
            option.text = fitted_name(index.data() or "", filter(None, neighbours), option.fontMetrics, width)  # type: ignore[attr-defined]
