"""Saving a picture of the 3D view, from the menu or the console."""

from __future__ import annotations

from pathlib import Path

from PySide6.QtGui import QImageWriter
from PySide6.QtWidgets import QFileDialog

from sim_backend.model.source import LinkworkError
from widgets.actions import Action
from widgets.panel import Messages
from widgets.viewport import Viewport


def screenshot_command(view: Viewport, arguments: list[str]) -> str:
    if len(arguments) != 1 or not arguments[0].lower().endswith(".png"):
        raise LinkworkError("screenshot takes one file name that ends in .png, in quotes if it has spaces.")
    file = Path(arguments[0]).expanduser().absolute()
    writer = QImageWriter(str(file), b"png")
    if not writer.write(view.grab_image()):
        raise LinkworkError(f"{file} cannot be written: {writer.device().errorString()}.")
    return f"Saved {file}"


def screenshot_action(view: Viewport, messages: Messages) -> Action:
    def ask() -> None:
        dialog = QFileDialog(view.window(), "Save a Screenshot", filter="PNG pictures (*.png)")
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix("png")
        files = dialog.selectedFiles() if dialog.exec() else []
        dialog.deleteLater()
        if files:
            messages.said.emit(screenshot_command(view, files))

    return Action("screenshot", "Save a &Screenshot…", ask, "File", "export", "camera-outline", ("F12",))
