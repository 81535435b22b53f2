"""The state that one load shares among all its files: their texts, its problems, and its budgets."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal

from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes
from sim_backend.formats.syntax import xmltree
from sim_backend.formats.syntax.variables import VariableLog
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.source import LinkworkError, Problem, Span

Severity = Literal["error", "warning"]
Parse = Callable[[str, str], Element]
"""Such a function takes a text and its file, and returns the root element. Readers never change the tree."""


class LoadContext:
    """Collects the problems of one load, reads each of its files once, and enforces its size limits."""

    def __init__(self, texts: Mapping[str, str], variables: Mapping[str, str], parse: Parse = xmltree.parse) -> None:
        self.variables = variables
        """These values override any `var` of the same name."""
        self.used_variables: set[str] = set()
        self.declared_variables: set[str] = set()
        self.variable_log = VariableLog()
        self.studies: list[Any] = []
        """These are the nodes of the `study` elements."""
        self.problems: list[Problem] = []
        self.errors = 0
        """This counts all errors, including repeats that are not listed."""
        self.documents: dict[str, Element | None] = {}
        """This holds every XML file that was tried, with its root if it could be read."""
        self.assets: dict[object, object] = {}
        """This holds the meshes and images that were read, or the errors that they gave."""
        self.texts = texts
        """This holds unsaved content, by resolved path."""
        self._parse = parse
        self._seen: set[tuple[Span, str]] = set()
        self._listed: Counter[Severity] = Counter()
        self.elements = self._characters = self._triangles = 0

    def is_new(self, span: Span, topic: str = "", severity: Severity = "error") -> bool:
        """Whether a problem would be listed. One place has one problem on a topic, however often a loop passes it."""
        return (span, topic + severity) not in self._seen and self._listed[severity] <= limits.PROBLEMS

    def report(self, span: Span, message: str, severity: Severity = "error", topic: str = "") -> None:
        self.errors += severity == "error"
        if self.is_new(span, topic, severity):
            self._seen.add((span, topic + severity))
            self._listed[severity] += 1
            if self._listed[severity] > limits.PROBLEMS:
                message = f"There are more than {limits.PROBLEMS} {severity}s. The rest, from here on, are not listed."
            self.problems.append(Problem.at(span, message, severity))

    def report_error(self, error: LinkworkError, place: Span, severity: Severity = "error") -> None:
        """Report an error's problems, at `place` where they name none of their own."""
        for problem in error.problems:
            span = Span(problem.file, problem.line, problem.start, problem.end) if problem.file else place
            self.report(span, problem.message, severity)

    def exists(self, path: Path) -> bool:
        return str(path) in self.texts or path.exists()

    def document(self, path: Path, named_at: Span | None = None) -> Element | None:
        """Return the root of an XML file, unsaved text first. If there is none, say why."""
        file = str(path)
        if file not in self.documents:
            self.documents[file] = None
            try:
                text = self.texts.get(file)
                if text is None:
                    text = xmltree.decode(read_bytes(path, limits.TEXT_BYTES), file)
                self.documents[file] = self._parse(text, file)
            except LinkworkError as error:
                self.report_error(error, named_at or Span(file, 0))
        elif self.documents[file] is None:
            self.errors += 1
        return self.documents[file]

    def spend(self, span: Span, elements: int = 0, characters: int = 0, triangles: int = 0) -> None:
        """Count work towards the limits. Past one, raise `limits.LimitError`, which ends the load."""
        self.elements += elements
        self._characters += characters
        self._triangles += triangles
        if self.elements > limits.ELEMENTS:
            raise limits.LimitError(Problem.at(span, f"This expands past the limit of {limits.ELEMENTS:,} elements."))
        if self._characters > limits.EXPANDED_CHARACTERS:
            raise limits.LimitError(
                Problem.at(span, f"This expands past the limit of {limits.EXPANDED_CHARACTERS >> 20} MiB.")
            )
        if self._triangles > limits.TRIANGLES:
            raise limits.LimitError(Problem.at(span, f"The meshes pass the limit of {limits.TRIANGLES:,} triangles."))
