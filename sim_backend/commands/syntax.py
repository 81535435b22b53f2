"""The words and values of a console line."""

from __future__ import annotations

import shlex

from sim_backend import formats
from sim_backend.formats.syntax.units import DIMENSION_OF
from sim_backend.model.source import LinkworkError


def split_line(line: str) -> list[str]:
    """Return the words of a line. Double quotes keep spaces, a backslash is no escape, and # starts a comment."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split, words.escape, words.quotes = True, "", '"'
    try:
        return list(words)
    except ValueError:
        raise LinkworkError("A quotation mark is not closed.") from None


def one_name(words: list[str]) -> list[str]:
    """Join a name or a path that has spaces, and was typed without quotes."""
    return [" ".join(words)] if words else []


def parse_number(text: str, unit: str) -> float:
    """Return a typed number in SI, refusing a unit that does not measure what `unit` does."""
    return formats.parse_quantity(text, DIMENSION_OF.get(unit))


def parse_value(text: str, size: int, unit: str) -> float | list[float]:
    """Return a typed value in SI. Components are parted by spaces or commas, and a rotation may be `90deg@y`."""
    if size == 4 and "@" in text:
        return list(formats.parse_rotation(text))
    switches = {"true": 1.0, "on": 1.0, "false": 0.0, "off": 0.0, "inf": float("inf")}
    words = text.replace(",", " ").split()
    numbers = [switches[word.lower()] if word.lower() in switches else parse_number(word, unit) for word in words]
    return numbers[0] if len(numbers) == 1 else numbers
