"""File > Export: the model as URDF, MJCF or GLB, with a list of what the format cannot hold."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QDialog, QDialogButtonBox, QPlainTextEdit, QVBoxLayout, QWidget

from sim_backend.editing.scene import files
from sim_backend.model.source import LinkworkError
from widgets.common.text import Label
from widgets.core.actions import Action
from widgets.core.panel import Workbench
from widgets.scene_tools.dialogs import ask_for_file

_FORMATS = {
    ".urdf": ("&URDF in a ROS Package…", "For ROS, RViz, Gazebo and pybullet"),
    ".mjcf": ("&MJCF…", "For MuJoCo, with its loops"),
    ".glb": ("&GLB with the Recorded Motion…", "For Blender, slides and the web"),
}


def export_action(window: QWidget, bench: Workbench, bundles: Callable[[], Sequence[Action]]) -> Action:
    """Return the submenu of formats. `bundles` gives its last items."""

    def choices() -> list[Action]:
        ask = partial(_ask, window, bench)
        return [*(Action(it, text, partial(ask, it), help=tip) for it, (text, tip) in _FORMATS.items()), *bundles()]

    # fmt: off
    return Action("export", "E&xport", menu="File", group="export", icon="export", choices=choices,
                  help="Write what is open for another program, or for another machine",
                  enabled=lambda: not bench.client.model.empty or bool(bench.client.model.file))
    # fmt: on


def _ask(window: QWidget, bench: Workbench, ending: str) -> None:
    model = bench.client.model
    named = model.file and not files.is_untitled(Path(model.file))
    name = Path(model.file).stem if named else next(iter(model.robot), "scene")
    then = partial(_export, window, bench, ending)
    ask_for_file(window, "Export", [ending], files.folder_for(model) / f"{name}{ending}", then, saving=True)


def _export(window: QWidget, bench: Workbench, ending: str, file: Path) -> None:
    from sim_backend.formats import export
    from sim_backend.runtime.loading.sources import refuse_missing_meshes

    model, history = bench.client.model, bench.client.timeline.history
    QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
    try:
        refuse_missing_meshes(model)
        if ending == ".glb":
            frames = [it for it in map(history.at, history.times) if len(it.poses) == len(model.bodies)]
            motion = export.RecordedMotion(np.array([it.time for it in frames]), np.array([it.poses for it in frames]))
            losses = export.export_glb(model, file, motion if frames else None)
        else:
            losses = (export.export_urdf if ending == ".urdf" else export.export_mjcf)(model, file)
    except LinkworkError as error:
        bench.messages.failed.emit(error.problems[0])
        return
    finally:
        QApplication.restoreOverrideCursor()
    bench.messages.said.emit(f"Exported {file.name} to {file.parent}")
    if losses:
        LossesDialog(window, file, losses).open()


class LossesDialog(QDialog):
    """Lists what an export could not hold."""

    def __init__(self, window: QWidget, file: Path, losses: Sequence[str]) -> None:
        super().__init__(window)
        self.setWindowTitle("Exported")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.text = QPlainTextEdit("\n".join(f"• {it}" for it in losses))
        self.text.setReadOnly(True)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Ok)
        buttons.accepted.connect(self.accept)
        layout = QVBoxLayout(self)
        for widget in (
            Label(f"{file.name} is written. Its format cannot hold everything:", wrap=True),
            self.text,
            buttons,
        ):
            layout.addWidget(widget)
        self.resize(560, 280)
