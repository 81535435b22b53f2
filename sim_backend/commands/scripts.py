"""Script files: console commands, one a line."""

from __future__ import annotations

from pathlib import Path

from sim_backend.commands.table import parse_line
from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_text
from sim_backend.model.source import LinkworkError, Problem


def script_lines(file: Path) -> list[tuple[int, str]]:
    """Return each line that holds a command, with its number. A misspelt one is refused now, not after a long run."""
    text = read_text(file, limits.TEXT_BYTES)
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    commands = [(number, line) for number, line in lines if line and not line.startswith("#")]
    for number, line in commands:
        try:
            if parse_line(line)[0] == "q":
                break
        except LinkworkError as error:
            raise at_line(error, file, number) from None
    return commands


def at_line(error: LinkworkError, file: Path | None, line: int) -> LinkworkError:
    return LinkworkError(Problem(str(error), str(file), line))
