"""The searchable list of signals."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QMimeData, QModelIndex, QPersistentModelIndex, QStringListModel, Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QAbstractItemView, QFrame, QLineEdit, QListView, QVBoxLayout, QWidget

from sim_backend.model.signals import signals_of
from widgets.common.names import NameDelegate
from widgets.common.signal_drag import SIGNALS_MIME, signals_mime
from widgets.common.text import tooltip
from widgets.core.client import SimulationClient

_FIRST = ("axis", "ball", "body", "robot", "clock", "joint", "connector")
_LAST = ("controller", "input")


class _Names(QStringListModel):
    full: Sequence[str] = ()

    def data(self, index: QModelIndex | QPersistentModelIndex, role: int = Qt.ItemDataRole.DisplayRole) -> object:
        return tooltip(self.full[index.row()]) if role == Qt.ItemDataRole.ToolTipRole else super().data(index, role)

    def mimeTypes(self) -> list[str]:
        return [SIGNALS_MIME]

    def mimeData(self, indexes: Sequence[QModelIndex]) -> QMimeData:
        return signals_mime([self.full[index.row()] for index in indexes])


class SignalPicker(QWidget):
    """A searchable list of the signals that can be plotted."""

    chosen = Signal(list)

    def __init__(self, client: SimulationClient) -> None:
        super().__init__()
        self._client = client
        self._all: list[str] | None = None
        self._names = _Names(self)
        self.search = QLineEdit()
        self.search.setPlaceholderText("Find a signal")
        self.search.setClearButtonEnabled(True)
        self.search.textChanged.connect(self._list)
        self.search.returnPressed.connect(self._choose_first)
        self.list = QListView()
        self.list.setModel(self._names)
        self.list.setUniformItemSizes(True)
        self.list.setFrameShape(QFrame.Shape.NoFrame)
        self.list.setMinimumHeight(24)
        self.list.setItemDelegate(NameDelegate(self))
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.list.setSelectionMode(QAbstractItemView.SelectionMode.ExtendedSelection)
        self.list.setDragDropMode(QAbstractItemView.DragDropMode.DragOnly)
        self.list.activated.connect(self._choose_selected)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.search)
        layout.addWidget(self.list)
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("0" * 21))
        client.loaded.connect(self._on_loaded)

    def label(self, name: str) -> str:
        return name.removeprefix(self._client.model.robot_prefix)

    def showEvent(self, event: QShowEvent) -> None:
        if self._all is None:
            self._list()

    def _on_loaded(self) -> None:
        self._all = None
        if self.isVisible():  # A large scene has very many signals, and most users never look.
            self._list()

    def _in_order(self) -> Iterable[str]:
        def rank(owner: str) -> int:
            return _FIRST.index(owner) if owner in _FIRST else len(_FIRST) + (owner in _LAST)

        signals = (signal for signal in signals_of(self._client.model).values() if signal.name != "time")
        return (signal.name for signal in sorted(signals, key=lambda signal: rank(signal.owner)))

    def _list(self) -> None:
        if self._all is None:
            self._all = list(self._in_order())
        words = self.search.text().partition("[")[0].casefold().split()
        self._names.full = [name for name in self._all if all(word in name.casefold() for word in words)]
        self._names.setStringList([self.label(name) for name in self._names.full])

    def _choose_first(self) -> None:
        """Enter takes the name as typed, which may pick a component, or else the first that matches."""
        typed, bracket, index = self.search.text().strip().partition("[")
        exact = (name for name in self._names.full if f"/{name}".casefold().endswith(f"/{typed}".casefold()))
        if typed:
            self.chosen.emit([next(exact, next(iter(self._names.full), typed)) + bracket + index])
            self.search.selectAll()

    def _choose_selected(self) -> None:
        self.chosen.emit([self._names.full[index.row()] for index in self.list.selectionModel().selectedIndexes()])
