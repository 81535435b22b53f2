"""Brings back a file's plots, pinned runs, traced points and camera when it is opened again."""

from __future__ import annotations

import contextlib
from functools import partial
from pathlib import Path
from typing import Literal

import msgspec
from PySide6.QtCore import QObject

from sim_backend import folders
from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.files import Load
from sim_backend.editing.variables import main_file
from sim_backend.formats.storage.json_files import read_json
from sim_backend.formats.storage.output import write_back
from sim_backend.model.pose import Vec3, vec3
from sim_backend.model.scene import View
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded
from widgets.plots.panel import PlotsPanel
from widgets.plots.pins_file import pins_file, read_pins, write_pins
from widgets.plots.traces import Trace
from widgets.viewport import Viewport

_MOST_FILES = 200
"""The views of this many files are kept, and besides those the view of every file that has pinned runs."""


class SavedView(msgspec.Struct, omit_defaults=True):
    """How the user was looking at one file."""

    plots: tuple[tuple[str, ...], ...] = ()
    against: str = ""
    paths: tuple[tuple[str, Vec3], ...] = ()
    camera: View | None = None
    opening: View | None = None
    """This was the file's own `view`. If that has changed since, it counts in place of `camera`."""


class _ViewsFile(msgspec.Struct):
    format: Literal[1]
    views: dict[str, SavedView]
    """These are by the file's path, the latest last."""


def _file() -> Path:
    return folders.home() / "views.json"


def _read() -> dict[str, SavedView] | None:
    """Return None for a file that cannot be read, perhaps a newer version's, which is then never overwritten."""
    try:
        return read_json(_file(), _ViewsFile, "{}").views if _file().exists() else {}
    except (LinkworkError, OSError):
        return None


class ViewMemory(QObject):
    """Keeps the views in the user's folder, so that looking at a file never changes it. Make it after the panels."""

    def __init__(self, plots: PlotsPanel, view: Viewport) -> None:
        super().__init__(plots)
        self._plots, self._view, self._client = plots, view, plots.bench.client
        self._open = ""
        self._stored_pins: list[Trace] | None = []
        """These pinned runs are stored for the open file. None stands for a store that cannot be read, and is left."""
        self._client.sent.connect(self._on_sent)
        self._client.closing.connect(self._keep)
        self._client.loaded.connect(self._on_loaded)

    def _on_sent(self, command: Command) -> None:
        if isinstance(command, Load | Console):
            self._keep()

    def _keep(self) -> None:
        if not (self._open and self._client.editable) or (views := _read()) is None:
            return
        plots, lens = self._plots, self._view.lens
        chosen = self._view.steered and not (self._view.following or self._view.looking_through)
        now = SavedView(
            plots.arrangement,
            plots.against,
            tuple((it.body, it.point) for it in plots.tracer.paths),
            View(vec3(lens.eye), vec3(lens.eye - lens.focus * lens.axes[2])) if chosen else None,
            self._client.model.view if chosen else None,
        )
        pins = list(plots.traces.pinned.values())
        if self._stored_pins not in (None, pins):
            self._stored_pins = pins
            plots.bench.messages.attempt(partial(write_pins, self._open, pins))
        if views.pop(self._open, SavedView()) != now:
            views[self._open] = now
            forgotten = {it for it in list(views)[:-_MOST_FILES] if not pins_file(it).exists()}
            latest = {file: view for file, view in views.items() if file not in forgotten}
            with contextlib.suppress(LinkworkError):  # The settings report a folder that cannot be written.
                write_back(_file(), msgspec.json.encode(_ViewsFile(1, latest)))

    def _on_loaded(self, loaded: Loaded) -> None:
        model, before = loaded.model, self._open
        self._open = main_file(model) if self._client.editable else ""
        if self._open != before:
            self._stored_pins = []
        if not (loaded.fresh or not before) or not (saved := (_read() or {}).get(self._open)):
            return
        self._plots.arrange(saved.plots, saved.against)
        self._stored_pins = None
        self._plots.bench.messages.attempt(self._restore_pins)
        self._plots.tracer.set_points(saved.paths)
        if saved.camera and saved.opening == model.view and saved.camera.eye != saved.camera.target:
            self._view.look_from(saved.camera.eye, saved.camera.target)

    def _restore_pins(self) -> None:
        self._stored_pins = read_pins(self._open)
        self._plots.add_pinned(self._stored_pins)
