"""The console panel. The worker executes its lines, but for the few that only a window can."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout

from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.files import Load
from sim_backend.commands.syntax import split_line
from sim_backend.commands.table import COMMANDS
from sim_backend.formats.catalog import is_scene, locate
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Printed, Reply
from widgets.common.text import ElidedLabel, tooltip
from widgets.console.completion import complete
from widgets.console.entry import CommandEntry
from widgets.console.log import ERROR, PROMPT, ConsoleLog
from widgets.core.actions import Action
from widgets.core.client import Then
from widgets.core.panel import Panel, Workbench

WindowCommand = Callable[[list[str]], str]
"""A window command takes its arguments, and returns its reply or raises `LinkworkError`."""


class ConsolePanel(Panel):
    """Sends typed commands to the simulation, and logs their replies and what controllers print."""

    layout_key = "ConsolePanel"

    def __init__(self, bench: Workbench, history: list[str], window_commands: Mapping[str, WindowCommand]) -> None:
        super().__init__(bench, "Console")
        self._window_commands = window_commands
        self.log = ConsoleLog()
        self.log.source_wanted.connect(bench.messages.source_wanted)
        bench.client.printed.connect(self._on_printed)
        self.entry = CommandEntry(history, lambda line: complete(line, bench.client.model))
        self.entry.entered.connect(self.execute)
        self.entry.textChanged.connect(self._show_usage)
        self.usage = ElidedLabel(tone="faint")
        self.usage.hide()
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        for widget in (self.log, self.entry):
            widget.setFont(font)
        bottom = QHBoxLayout()
        bottom.setSpacing(8)
        bottom.addWidget(self.entry, 1)
        bottom.addWidget(self.usage, 1)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addWidget(self.log)
        layout.addLayout(bottom)

    def action_records(self) -> list[Action]:
        return [Action("console", "Go to the Console", self._take_focus, "View", "focus", "console", ("Ctrl+L",))]

    def execute(self, line: str, then: Then | None = None) -> None:
        """Carry out a line as if it had been typed. `then` gets the outcome."""

        def finish(reply: Reply) -> None:
            if reply.text:
                self.log.write(reply.text if reply.ok else ERROR + reply.text)
            if then:
                then(reply)

        self.log.write(PROMPT + line)
        try:
            name, *arguments = split_line(line) or [""]
            command = self._window_commands.get(name.lower())
            reply = Reply(0, True, command(arguments)) if command else None
        except LinkworkError as error:
            reply = Reply(0, False, str(error), error.problems)
        if reply:
            finish(reply)
        elif _opens_scene(Console(line).resolved()):
            cancel = partial(finish, Reply(0, False, "Nothing was loaded, since the unsaved edits are still open."))
            self.bench.before_replacing(partial(self.bench.client.send, Console(line), finish), cancel)
        else:
            self.bench.client.send(Console(line), finish)

    def _take_focus(self) -> None:
        self.wants_showing.emit()
        self.entry.activateWindow()
        self.entry.setFocus()

    def _on_printed(self, printed: Printed) -> None:
        gap = [Problem(f"({printed.dropped:,} lines came too fast to show.)", severity="warning")]
        self.log.write_from_code([*(gap if printed.dropped else ()), *printed.lines])

    def _show_usage(self, line: str) -> None:
        command = COMMANDS.get(line.strip().partition(" ")[0].lower())
        self.usage.setText(f"{command.usage}: {command.help}" if command else "")
        self.usage.setToolTip(tooltip(self.usage.text()))
        self.usage.setVisible(command is not None)


def _opens_scene(command: Command) -> bool:
    """Return whether a command would load a scene, which replaces everything. A robot only joins what is open."""
    if not isinstance(command, Load):
        return False
    try:
        return is_scene(locate(command.source))
    except LinkworkError:  # The simulation reports what cannot be found.
        return False
