"""The row of layouts at the end of the menu bar."""

from __future__ import annotations

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QToolButton, QWidget

from app.window.layouts import LAYOUTS


def add_layout_tabs(window: QMainWindow, actions: Mapping[str, QAction]) -> None:
    """Where the menu bar is the system's, as on macOS, the row goes into the status bar."""
    bar, row = window.menuBar(), QWidget(window)
    line = QHBoxLayout(row)
    line.setContentsMargins(0, 0, 4, 0)
    line.setSpacing(0)
    for layout in LAYOUTS:
        button = QToolButton()
        button.setObjectName("layout")
        button.setDefaultAction(actions[f"layout_{layout.name}"])
        button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        line.addWidget(button)
    if bar.isNativeMenuBar():
        window.statusBar().addPermanentWidget(row)
    else:
        bar.setCornerWidget(row)
