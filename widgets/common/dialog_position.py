"""Placing a dialog that shows something in the view."""

from __future__ import annotations

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QDialog, QMainWindow, QWidget


def stand_beside_the_view(dialog: QDialog) -> None:
    """Put it to the right of the view, as far as the window and the screen allow."""
    window: QWidget | None = dialog
    while window and not isinstance(window, QMainWindow):  # Its panel may be afloat.
        window = window.parentWidget()
    if not isinstance(window, QMainWindow):
        return
    dialog.adjustSize()
    view, screen = window.centralWidget(), window.screen().availableGeometry()
    corner = view.mapToGlobal(QPoint(view.width() + 6, 20))
    frame = window.frameGeometry().height() - window.height()
    right = min(window.geometry().right(), screen.right()) - 6
    top = min(corner.y(), screen.bottom() - dialog.height() - frame - 6)
    dialog.move(min(corner.x(), right - dialog.width()), max(top, screen.top()))
