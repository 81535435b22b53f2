"""Feeds a script's lines to the console, each when the one before it has ended."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from sim_backend.commands.scripts import script_lines
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Reply
from widgets.console.panel import ConsolePanel


class WindowScript(QObject):
    """Runs a script in the console line by line, and keeps its exit status."""

    def __init__(self, file: Path, console: ConsolePanel) -> None:
        super().__init__(console)
        self.failure: Problem | None = None
        self.finished = False
        self.exit_status = 0
        self._file = file
        self._console = console
        self._lines: Iterator[tuple[int, str]] = iter(())

    def start(self, files_loaded: bool = True) -> None:
        if not files_loaded:  # The window shows why, and the script was written for those files.
            self.failure = Problem("The script was not started, since a file did not open.", str(self._file))
            self.finished, self.exit_status = True, 2
            return
        try:
            self._lines = iter(script_lines(self._file, with_quit=True))
        except LinkworkError as error:
            self._fail(error.problems[0])
        else:
            self._next()

    def _next(self) -> None:
        number, line = next(self._lines, (0, ""))
        if number and self._console.window().isVisible():
            self._console.execute(line, partial(self._on_reply, number))
        else:
            self.finished = True

    def _on_reply(self, number: int, reply: Reply) -> None:
        if reply.ok:
            # The event loop runs first, so that the reply's frame is in the view before a screenshot.
            QTimer.singleShot(0, self, self._next)
        else:
            self._fail(Problem(reply.text, str(self._file), number), 1 if reply.unmet else 2)

    def _fail(self, problem: Problem, exit_status: int = 2) -> None:
        self.failure, self.finished, self.exit_status = problem, True, exit_status
        self._console.bench.messages.failed.emit(problem)
