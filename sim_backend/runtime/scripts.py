"""Script files: console commands, one a line."""

from __future__ import annotations

from pathlib import Path

from sim_backend.formats import limits
from sim_backend.formats.files import read_bytes
from sim_backend.model.source import LinkworkError, Problem


def script_lines(file: Path) -> list[tuple[int, str]]:
    """Return each line that holds a command, with its number."""
    data = read_bytes(file, limits.TEXT_BYTES)
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise LinkworkError(
            Problem("This line is not UTF-8 text. Save the script as UTF-8.", str(file), line)
        ) from error
    lines = enumerate((line.strip() for line in text.splitlines()), 1)
    return [(number, line) for number, line in lines if line and not line.startswith("#")]


def at_line(error: LinkworkError, file: Path | None, line: int) -> LinkworkError:
    return LinkworkError(Problem(str(error), str(file), line))
