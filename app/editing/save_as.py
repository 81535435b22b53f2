"""Asking where a scene is to be saved."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path

from PySide6.QtWidgets import QWidget

from sim_backend.editing.document import Document
from sim_backend.editing.scene import files
from sim_backend.model.source import LinkworkError
from widgets.core.panel import Workbench
from widgets.scene_tools.dialogs import ask_for_file


def ask_save_as(
    window: QWidget,
    bench: Workbench,
    scene: Document,
    then: Callable[[], object] = lambda: None,
    cancelled: Callable[[], object] = lambda: None,
) -> None:
    """Call `then` once the scene has been written, and otherwise `cancelled`."""

    def save(file: Path) -> None:
        try:
            with bench.sync.typing():  # Text with errors can be saved, and that is no cause for alarm.
                files.save_as(bench.documents, scene, file)
            bench.sync.flush()
        except LinkworkError as error:
            bench.messages.failed.emit(error.problems[0])
            cancelled()
        else:
            bench.messages.said.emit(f"Saved {file.name} in {file.parent}")
            then()

    folder = files.folder_for(bench.client.model)
    with contextlib.suppress(OSError):  # Then the dialog starts elsewhere.
        folder.mkdir(parents=True, exist_ok=True)
    dialog = ask_for_file(window, "Save the Scene As", [".xml"], folder / scene.path.name, save, saving=True)
    dialog.rejected.connect(cancelled)
