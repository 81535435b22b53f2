"""The table of commands, on which the console, the wire, the service's guard and the manual all draw."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sim_backend.commands import (
    cables,
    controls,
    files,
    ik,
    joints,
    playback,
    run,
    sensors,
    session,
    signals,
    winches,
    wires,
)
from sim_backend.commands.base import Command
from sim_backend.commands.syntax import split_line
from sim_backend.model.source import LinkworkError, did_you_mean

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator

_MODULES = (files, run, signals, joints, ik, controls, playback, cables, wires, winches, sensors, session)
"""Every `Command` that one of these defines is in the table."""


class Help(Command, frozen=True):
    """List the commands."""

    usage, network = "help", True

    def execute(self, sim: Simulator) -> str:
        width = max(len(command.usage) for command in COMMANDS.values())
        return "\n".join(f"{command.usage:<{width}}  {command.help}" for command in COMMANDS.values())


ALL_COMMANDS: tuple[type[Command], ...] = (
    *(kind for module in _MODULES for kind in Command.__subclasses__() if kind.__module__ == module.__name__),
    Help,
)
COMMANDS = {command.word: command for command in ALL_COMMANDS if command.word}
"""These are the commands that can be typed, by their first word."""


def parse_line(line: str) -> Command | None:
    """Return the command of a console line, or None if the line is blank or a comment."""
    if not isinstance(line, str):
        raise LinkworkError(f"A command is a string, not {line!r}.")
    if not (words := split_line(line)):
        return None
    if not (kind := COMMANDS.get(word := words[0].lower())):
        raise LinkworkError(f'There is no command "{words[0]}".{did_you_mean(word, COMMANDS)} "help" lists them.')
    arguments, wanted = kind.regroup(words[1:]), kind.usage.split()[1:]
    too_few = len(arguments) < sum(not it.startswith("[") for it in wanted)
    if too_few or (len(arguments) > len(wanted) and not kind.usage.endswith(("VALUE", "..."))):
        raise LinkworkError(f"Usage: {kind.usage}")
    return kind.parse(arguments)
