"""What may follow the beginning of a console line. No Qt."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from sim_backend.commands.table import COMMANDS
from sim_backend.formats import library
from sim_backend.model.scene import Model
from sim_backend.model.signals import signals_of

_FIRST_ARGUMENT = re.compile(r'\s*(\S+)\s+(?:"([^"]*)"?|(\S*))')


@dataclass(frozen=True)
class LineCompletion:
    """The words that may replace the one at the console's cursor."""

    start: int
    """The word that any of `options` would replace begins at this index of the line."""
    typed: str
    options: list[str]

    @property
    def shared(self) -> str:
        """As much as all the options agree on, and never less than was typed."""
        prefix = os.path.commonprefix(self.options)  # noqa: RUF071 - these are words, not paths
        return prefix if self.typed.casefold() in prefix.casefold() else self.typed


def complete(line: str, model: Model) -> LineCompletion:
    word = line.lstrip()
    if not any(character.isspace() for character in word):
        return LineCompletion(len(line) - len(word), word, _starting(word, COMMANDS))
    found = _FIRST_ARGUMENT.fullmatch(line)
    command = COMMANDS.get(found[1].lower()) if found else None
    if not found or not command:
        return LineCompletion(len(line), "", [])
    start, typed = (found.start(3), found[3]) if found[2] is None else (found.start(2) - 1, found[2])
    match command.argument:
        case "source":
            options = _starting(typed, (entry.name for entry in library())) + (_files(typed) if typed else [])
        case "robot":
            options = _starting(typed, model.robot)
        case "program":
            options = _starting(typed, (program.path for program in model.programs))
        case "file":
            options = _files(typed)
        case "signal" | "end":
            names = list(signals_of(model)) if command.argument == "signal" else [*model.body, *model.connector]
            options = _starting(typed, names) or [name for name in names if "/" + typed.casefold() in name.casefold()]
        case _:
            options = []
    return LineCompletion(start, typed, options)


def as_typed(option: str, *, finished: bool) -> str:
    """Return an option as it must stand in a line, with a space after it if nothing more can follow."""
    finished = finished and not option.endswith("/")
    if re.search(r"[\s#]", option):
        return f'"{option}" ' if finished else f'"{option}'
    return f"{option} " if finished else option


def _starting(typed: str, names: Iterable[str]) -> list[str]:
    return sorted({name for name in names if name.casefold().startswith(typed.casefold())})


def _files(typed: str) -> list[str]:
    stem = re.split(r"[/\\]", typed)[-1]
    folder = typed.removesuffix(stem)
    with contextlib.suppress(OSError, RuntimeError):  # A missing folder or home has nothing to offer.
        entries = (entry for entry in Path(folder).expanduser().iterdir() if stem or not entry.name.startswith("."))
        return _starting(typed, (folder + entry.name + "/" * entry.is_dir() for entry in entries))
    return []
