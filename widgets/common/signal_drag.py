"""Dragging signals by name, from any list to a plot, or as text into the console or an editor."""

from __future__ import annotations

from collections.abc import Sequence

import msgspec
from PySide6.QtCore import QMimeData, QPoint, Qt
from PySide6.QtGui import QDrag, QMouseEvent
from PySide6.QtWidgets import QApplication, QWidget

SIGNALS_MIME = "application/x-linkwork-signals"


def signals_mime(names: Sequence[str]) -> QMimeData:
    """Return what a drag carries. An item view returns this from `mimeData`, and `SIGNALS_MIME` from `mimeTypes`."""
    data = QMimeData()
    data.setData(SIGNALS_MIME, msgspec.json.encode(list(names)))
    data.setText(" ".join(names))
    return data


def dragged_signals(data: QMimeData) -> list[str]:
    try:
        return msgspec.json.decode(bytes(data.data(SIGNALS_MIME).data()), type=list[str])
    except msgspec.DecodeError:
        return []


def drag_if_far(source: QWidget, pressed: QPoint, event: QMouseEvent, names: Sequence[str]) -> None:
    """For a plain widget's `mouseMoveEvent`: start a drag once the pointer has left the place of the press."""
    distance = (event.position().toPoint() - pressed).manhattanLength()
    if names and event.buttons() & Qt.MouseButton.LeftButton and distance >= QApplication.startDragDistance():
        drag = QDrag(source)
        drag.setMimeData(signals_mime(names))
        drag.exec(Qt.DropAction.CopyAction)
