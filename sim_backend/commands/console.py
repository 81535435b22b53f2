"""A line that the user typed, as a command."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING

from sim_backend.commands.base import Command
from sim_backend.commands.table import parse_line
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.runtime.job import Job
    from sim_backend.runtime.simulator import Simulator


class Console(Command, frozen=True):
    """Carry out one line of the console, and answer as the console prints it."""

    line: str

    def execute(self, sim: Simulator) -> Job | str:
        if not (command := parse_line(self.line)):
            return ""
        outcome = command.execute(sim)
        return command.echo(sim, outcome) if isinstance(outcome, str) else outcome

    def resolved(self) -> Command:
        """Return the line's command. A line that is blank or has a mistake stands for itself."""
        with contextlib.suppress(LinkworkError):
            return parse_line(self.line) or self
        return self
