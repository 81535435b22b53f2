"""Source locations of the parts of a model, and the errors and warnings that refer to them."""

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
    """The span runs from the `<` of the start tag to the end of the end tag."""
    attributes: dict[str, Span] = {}
    """These spans cover the value, inside the quotes, of each attribute that the element states itself."""
    via: tuple[Span, ...] = ()
    """These are the imports, loops and robot placements that produced the element, outermost first."""


NOWHERE = Origin(Span("", 0))


class Problem(Struct, frozen=True):
    """An error, which stops a load, or a warning. `file` is empty and `line` is 0 where none applies."""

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
    """An error that the user can correct. Its text is the first of `problems`, which holds them all."""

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
