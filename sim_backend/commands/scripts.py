"""Script files: console commands, one a line."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from sim_backend import formats
from sim_backend.commands.base import Command
from sim_backend.commands.files import Load
from sim_backend.commands.playback import PlayFile
from sim_backend.commands.run import Quit
from sim_backend.commands.table import parse_line
from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_text
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem


def script_lines(file: Path, *, with_quit: bool = False) -> list[tuple[int, str]]:
    """Return each line that holds a command, with its number. A misspelt one is refused now, not after a long run.

    The script ends at its first `q`, which is the last line returned only `with_quit`.
    """
    text = read_text(file, limits.TEXT_BYTES)
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    commands = [(number, line) for number, line in lines if line and not line.startswith("#")]
    for index, (number, line) in enumerate(commands):
        try:
            if isinstance(parse_line(line), Quit):
                return commands[: index + with_quit]
        except LinkworkError as error:
            raise at_line(error, file, number) from None
    return commands


def at_line(error: LinkworkError, file: Path | None, line: int) -> LinkworkError:
    return LinkworkError(Problem(str(error), str(file), line))


def commands_of(lines: Iterable[str]) -> Iterator[Command]:
    return filter(None, map(parse_line, lines))


def files_read_by(lines: Iterable[str], loaded: Model) -> Iterator[Path]:
    """Yield what a script will load or play, wherever that may be found."""
    from sim_backend.runtime.loading.sources import requested

    models = [loaded]
    for command in commands_of(lines):
        if isinstance(command, Load):
            with contextlib.suppress(LinkworkError):  # The script will say why, when it gets there.
                models.append(formats.read(requested(command.source, None, False, False, None).file).model or Model())
        elif isinstance(command, PlayFile):
            table = Path(command.file).expanduser()
            yield table
            if not os.path.exists(table):  # noqa: PTH110 - Path.exists may raise
                yield from (Path(model.file).parent / table for model in models)
    yield from (Path(file) for model in models for file in model.files)
