"""Asking where to save something, and saving a picture."""

from __future__ import annotations

import re
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QFileDialog, QWidget

from sim_backend.formats.storage.output import write_output
from sim_backend.model.source import LinkworkError

_FOLDER = "last_export_folder"


def ask_where_to_save(parent: QWidget, title: str, kind: str, suffix: str) -> Path | None:
    """Offer a name after what is open, in the folder that was saved to last."""
    window = parent.window()
    dialog = QFileDialog(window, title, window.property(_FOLDER) or "", f"{kind} (*.{suffix})")
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(suffix)
    opened = re.match(r"[\w-]+", window.windowTitle())
    dialog.selectFile(f"{opened[0] if opened else 'Linkwork'}.{suffix}")
    files = dialog.selectedFiles() if dialog.exec() else []
    dialog.deleteLater()
    if not files:
        return None
    window.setProperty(_FOLDER, str(Path(files[0]).parent))
    return Path(files[0])


def save_picture(image: QImage, file: Path) -> None:
    buffer = QBuffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(image):
        raise LinkworkError(f"{file} cannot be written: {writer.errorString()}.")
    write_output(file, bytes(buffer.data().data()))
