"""Where in the text a thing was written, and what is wrong there."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from pathlib import PurePath
from typing import Literal

from msgspec import Struct


class Span(Struct, frozen=True, array_like=True):
    """Characters `start` to `end` of a file's decoded text, line ends as they are. `line` counts from 1."""

    file: str
    line: int
    start: int = 0
    end: int = 0


class Origin(Struct, frozen=True, array_like=True):
    """The element that made a part of the model."""

    span: Span
    """From the `<` of its start tag to the end of its end tag."""
    attributes: dict[str, Span] = {}
    """The value of each attribute that it states itself, inside the quotes."""
    via: tuple[Span, ...] = ()
    """The imports, loops and robot placements that produced it, outermost first."""


NOWHERE = Origin(Span("", 0))


class Problem(Struct, frozen=True):
    """One finding. An error stops a load and a warning does not. `file` is empty and `line` 0 where none applies."""

    message: str
    file: str = ""
    line: int = 0
    severity: Literal["error", "warning"] = "error"
    start: int = 0
    end: int = 0

    @classmethod
    def at(cls, span: Span, message: str, severity: Literal["error", "warning"] = "error") -> Problem:
        return cls(message, span.file, span.line, severity, span.start, span.end)

    def __str__(self) -> str:
        place = PurePath(self.file).name + (f":{self.line}" if self.line else "")
        return f"{place}: {self.message}" if place else self.message


class LinkworkError(Exception):
    """Something that a user can put right. The text is the first of `problems`, which holds them all."""

    def __init__(self, cause: str | Problem | Iterable[Problem]) -> None:
        if isinstance(cause, str):
            cause = Problem(cause)
        self.problems = (cause,) if isinstance(cause, Problem) else tuple(cause)
        super().__init__(self.problems)

    def __str__(self) -> str:
        errors = [problem for problem in self.problems if problem.severity == "error"] or self.problems
        return str(errors[0]) + (f" (and {len(errors) - 1} more)" if len(errors) > 1 else "")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence, with a space before it, that offers the nearest of `known`; empty if none is near."""
    by_lower_case = {candidate.lower(): candidate for candidate in known}
    nearest = difflib.get_close_matches(name.lower(), by_lower_case, n=1)
    return f' Did you mean "{by_lower_case[nearest[0]]}"?' if nearest else ""
