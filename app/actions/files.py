"""Opening files: by dialog, by dropping them, from the command line, or again from the recent ones."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from app.settings import SettingsStore
from sim_backend.commands.files import Load, Unload
from sim_backend.editing.scene.files import is_untitled
from sim_backend.folders import BUNDLED_ROBOTS, BUNDLED_SCENES, home
from sim_backend.formats.catalog import ENDINGS, is_scene
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Reply
from widgets.core.actions import Action, literal
from widgets.core.panel import Workbench

RECENT_FILES = 10
_PATTERNS = " ".join(f"*{it} *{it.upper()}" for it in (*ENDINGS, ".zip"))
_FILTER = f"Robots, scenes and bundles ({_PATTERNS});;All files (*)"


class FileActions:
    """The File menu's actions that open, add and unload, with the list of recent files."""

    def __init__(self, window: QWidget, bench: Workbench, settings: SettingsStore) -> None:
        self._window, self._bench = window, bench
        self._client, self._messages = bench.client, bench.messages
        self._recent = settings.values.recent_files
        self.forget_deleted()
        self._settings = settings
        self._seen: set[str] = set()
        self.take_robot: Callable[[str, bool], bool] = lambda _source, _adds: False
        """This hook is offered each file to be added, and returns whether it wrote that into the scene."""
        bench.client.loaded.connect(self._remember)

    def action_records(self) -> list[Action]:
        # fmt: off
        return [
            Action("open", "&Open…", partial(self._ask, "Open a Robot or Scene", alone=True), "File", "open",
                   "folder-open-outline", ("Ctrl+O",), "Open a robot or a scene", toolbar="text"),
            Action("recent", "Open &Recent", menu="File", group="open", icon="history",
                   enabled=lambda: bool(self._recent), choices=self._recent_choices),
            Action("add_robot", "&Add a Robot…", partial(self._ask, "Add a Robot to the Scene", alone=False), "File",
                   "open", "plus-box-outline", ("Ctrl+Shift+O",), "Add a robot to what is open"),
            Action("unload", "&Unload", menu="File", group="open", icon="minus-box-outline",
                   enabled=lambda: bool(self._client.model.robots), choices=self._unload_choices),
        ]
        # fmt: on

    def open(self, sources: Sequence[str], *, alone: bool = True, then: Callable[[bool], None] | None = None) -> None:
        """Load the first in place of everything if `alone`, and add the rest. The first failure ends it.

        `then` is told whether all were loaded.
        """

        def carry_on(reply: Reply) -> None:
            if reply.ok:
                self.open(sources[1:], alone=False, then=then)
            elif then:
                then(False)

        if sources:
            try:
                first = _unpacked(sources[0])
            except LinkworkError as error:
                self._messages.failed.emit(error.problems[0])
                carry_on(Reply(0, False))
            else:
                self._client.send(Load(first, alone=alone), carry_on)
        elif then:
            then(True)

    def open_chosen(self, sources: Sequence[str], *, alone: bool = True) -> None:
        """Open what the user has picked, asking first about unsaved edits if it replaces what is open."""
        if sources and (alone or any(it.lower().endswith(".zip") or is_scene(Path(it)) for it in sources)):
            self._bench.before_replacing(partial(self.open, sources, alone=alone))
        else:
            self.open(sources, alone=alone)

    def forget_deleted(self) -> None:
        """Drop the recent files that are gone from the data folder. One elsewhere may be on a drive that returns."""
        self._recent[:] = [it for it in self._recent if Path(it).exists() or not Path(it).is_relative_to(home())]

    def _ask(self, title: str, *, alone: bool) -> None:
        folder = str(Path(self._recent[0]).parent) if self._recent else ""
        chosen = QFileDialog.getOpenFileNames(self._window, title, folder, _FILTER)[0]
        self.open_chosen([file for file in chosen if alone or not self.take_robot(file, True)], alone=alone)

    def _remember(self, loaded: Loaded) -> None:
        """Take the files from the model, so that those opened in the console count too."""
        model = loaded.model
        files = [model.file, *(robot.file for robot in model.robots if not robot.origin.span.file)]
        for file in files:
            bundled = any(Path(file).is_relative_to(folder) for folder in (BUNDLED_ROBOTS, BUNDLED_SCENES))
            if file and not bundled and not is_untitled(Path(file)) and (loaded.fresh or file not in self._seen):
                self._recent[:] = list(dict.fromkeys([file, *self._recent]))[:RECENT_FILES]
                self._settings.save()
        self._seen = set(files)

    def _recent_choices(self) -> list[Action]:
        def label(file: Path) -> str:
            return literal(f"{file.name}  ({file.parent.name})")

        present = filter(os.path.exists, self._recent)
        files = [Action("recent", label(Path(file)), partial(self.open_chosen, [file]), help=file) for file in present]
        return [*files, Action("forget", "Clear the List", self._forget, group="forget")]

    def _forget(self) -> None:
        self._recent.clear()
        self._settings.save()

    def _unload_choices(self) -> list[Action]:
        client = self._client
        return [Action("unload", literal(name), partial(client.send, Unload(name))) for name in client.model.robot]


def _unpacked(source: str) -> str:
    if not source.lower().endswith(".zip"):
        return source
    from sim_backend.editing.scene.bundle import unpack_bundle

    return str(unpack_bundle(Path(source)))
