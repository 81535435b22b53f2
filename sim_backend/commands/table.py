"""The table of console commands, which the interpreter, completion, help and the manual all draw on."""

from __future__ import annotations

import re
import shlex
from typing import Literal

from msgspec import Struct

from sim_backend.model.source import LinkworkError, did_you_mean

_COMPARISON = re.compile(r"([^<>]+)([<>])([^<>=]+)")


class ConsoleCommand(Struct, frozen=True):
    usage: str
    help: str
    argument: Literal["source", "robot", "signal", "file", "end", "program", ""] = ""
    """What its first argument is, for completion."""

    @property
    def name(self) -> str:
        return self.usage.split()[0]

    def accepts(self, count: int) -> bool:
        """Whether it takes that many arguments. A VALUE may be a vector, of several words."""
        words = self.usage.split()[1:]
        least = sum(not word.startswith("[") for word in words)
        return least <= count and (count <= len(words) or words[-1:] == ["VALUE"])


COMMANDS = {
    command.name: command
    for command in (
        ConsoleCommand("load NAME|FILE", "Add a robot, or open a scene in place of everything", "source"),
        ConsoleCommand("unload NAME", "Take a robot out", "robot"),
        ConsoleCommand("run [SECONDS]", "Run, until stopped or for that much simulated time"),
        ConsoleCommand("stop", "Stop"),
        ConsoleCommand("step [N]", "Take one step, or N"),
        ConsoleCommand("reset", "Go back to the time, inputs and state as loaded"),
        ConsoleCommand("assemble NAME", "Run a robot's assembly stages, and save the state that they reach", "robot"),
        ConsoleCommand("save [NAME]", "Save the state from which a robot, or every robot, will start", "robot"),
        ConsoleCommand("forget NAME", "Delete a robot's saved state", "robot"),
        ConsoleCommand("settle [SECONDS]", "Run until the cables rest, 10 s at most, and count their wear from then"),
        ConsoleCommand("rebind CABLE", "Make a cable's present shape the one in which it is at rest"),
        ConsoleCommand("clamp CABLE AT CONNECTOR [ball|lock]", "Tie a body to a place on a cable, as both lie"),
        ConsoleCommand("set SIGNAL VALUE", "Write a signal. Values take units: 50deg, 20mm, 90deg@y", "signal"),
        ConsoleCommand("get SIGNAL", "Read a signal", "signal"),
        ConsoleCommand("reach END X Y Z", "Move a body or connector to a place, by inverse kinematics", "end"),
        ConsoleCommand("drop END", "Take away the goal of a body or connector", "end"),
        ConsoleCommand("controls [NAME]", "Give the keys and gamepads to one robot, or to every robot", "robot"),
        ConsoleCommand("play FILE.csv", "Run, driving signals from a table that has a time column", "file"),
        ConsoleCommand("program NAME", "Run a program of the scene, or a sequence of a robot's poses", "program"),
        ConsoleCommand("expect SIGNAL <|> VALUE", "Fail unless a signal is below, or above, a value", "signal"),
        ConsoleCommand("screenshot FILE.png", "Save a picture of the view (window only)", "file"),
        ConsoleCommand("help", "List the commands"),
        ConsoleCommand("q", "Quit"),
    )
}


def split_line(line: str) -> list[str]:
    """Return the words of a line. Double quotes keep spaces, a backslash is no escape, and # starts a comment."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.escape, words.quotes = True, "", '"'
    try:
        return list(words)
    except ValueError:
        raise LinkworkError("A quotation mark is not closed.") from None


def parse_line(line: str) -> tuple[str, list[str]]:
    """Return a line's command, empty if it has none, and as many arguments as that takes."""
    if not isinstance(line, str):
        raise LinkworkError(f"A command is a string, not {line!r}.")
    if not (words := split_line(line)):
        return "", []
    name, arguments = words[0].lower(), words[1:]
    if name not in COMMANDS:
        raise LinkworkError(f'There is no command "{words[0]}".{did_you_mean(name, COMMANDS)} "help" lists them.')
    if name in ("load", "play", "program") and len(arguments) > 1:  # A name with spaces, typed without quotes.
        arguments = [" ".join(arguments)]
    if name == "expect" and len(arguments) < 3 and (parts := _COMPARISON.fullmatch(" ".join(arguments))):
        arguments = [part.strip() for part in parts.groups()]
    if not COMMANDS[name].accepts(len(arguments)):
        raise LinkworkError(f"Usage: {COMMANDS[name].usage}")
    return name, arguments
