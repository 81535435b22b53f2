"""Asking where to save something, and saving a picture."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QFileDialog, QWidget

from sim_backend.model.source import LinkworkError


def ask_where_to_save(parent: QWidget, title: str, kind: str, suffix: str) -> Path | None:
    dialog = QFileDialog(parent.window(), title, filter=f"{kind} (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    files = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    return Path(files[0]) if files else None


def save_picture(image: QImage, file: Path) -> None:
    writer = QImageWriter(str(file), b"png")
    if not writer.write(image):
        raise LinkworkError(f"{file} cannot be written: {writer.device().errorString()}.")
