"""Saving a picture of the 3D view, from the menu or the console."""

from __future__ import annotations

from pathlib import Path

from sim_backend.model.source import LinkworkError
from widgets.common.save_dialogs import ask_where_to_save, save_picture
from widgets.core.actions import Action
from widgets.core.panel import Messages
from widgets.viewport import Viewport


def screenshot_command(view: Viewport, arguments: list[str]) -> str:
    if len(arguments) != 1 or not arguments[0].lower().endswith(".png"):
        raise LinkworkError("screenshot takes one file name that ends in .png, in quotes if it has spaces.")
    file = Path(arguments[0]).expanduser().absolute()
    save_picture(view.grab_image(), file)
    return f"Saved {file}"


def screenshot_action(view: Viewport, messages: Messages) -> Action:
    def ask() -> None:
        if file := ask_where_to_save(view, "Save a Screenshot", "PNG pictures", "png"):
            messages.said.emit(screenshot_command(view, [str(file)]))

    return Action("screenshot", "Save a Screens&hot…", ask, "File", "export", "camera-outline", ("F12",))
