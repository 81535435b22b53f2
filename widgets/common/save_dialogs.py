"""Asking where to save something, and saving a picture."""

from __future__ import annotations

import re
from pathlib import Path

from PySide6.QtCore import QBuffer, Qt
from PySide6.QtGui import QImage, QImageWriter
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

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
    return with_ending(window, Path(files[0]), f".{suffix}")


def with_ending(window: QWidget, file: Path, ending: str) -> Path | None:
    """Return a name to save under, or None if the user would rather keep the file that has that name.

    Qt adds no ending to a name with a dot in it, nor to the name of any folder in the working folder.
    """
    if not ending or file.suffix[1:2].isalpha():
        return file
    file = file.with_name(file.name + ending)
    if not file.exists():
        return file
    buttons = QMessageBox.StandardButton
    box = QMessageBox(QMessageBox.Icon.Warning, "Save", "", buttons.Yes | buttons.No, window)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setText(f"{file.name} already exists. Do you want to replace it?")
    box.setDefaultButton(buttons.No)
    answer = box.exec()
    box.deleteLater()
    return file if answer == buttons.Yes else None


def save_picture(image: QImage, file: Path) -> None:
    buffer = QBuffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(image):
        raise LinkworkError(f"{file} cannot be written: {writer.errorString()}.")
    write_output(file, bytes(buffer.data().data()))
