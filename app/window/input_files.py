"""The files that no export from the window may overwrite."""

from __future__ import annotations

import contextlib
from pathlib import Path

from PySide6.QtCore import QObject

from sim_backend.commands.base import Command
from sim_backend.commands.playback import PlayFile, table_file
from widgets.core.client import SimulationClient


class InputFiles(QObject):
    """Lists the files that the simulation reads: those of its model, and every table that the console has played."""

    def __init__(self, client: SimulationClient) -> None:
        super().__init__(client)
        self._client = client
        self._played: set[Path] = set()
        client.sent.connect(self._on_sent)

    def paths(self) -> list[str | Path]:
        return [*self._client.model.files, *self._played]

    def _on_sent(self, command: Command) -> None:
        """Note a table as it is sent, since the reply comes only when it has played to its end."""
        if isinstance(play := command.resolved(), PlayFile):
            with contextlib.suppress(RuntimeError):  # A name such as ~nobody/moves.csv plays nothing.
                self._played.add(table_file(self._client.model, play.file).absolute())
