"""Edits to whole lines, as a text editor's keys make them."""

from __future__ import annotations

import re

from sim_backend.editing import markup
from sim_backend.editing.document import Document, Edit
from sim_backend.editing.markup import line_start
from sim_backend.formats.syntax.scanning import LINE_END

_LINE = re.compile(r"([ \t]*)([^\r\n]*[^\s])")
_XML_COMMENT = re.compile(r"(<!-- ?)(?:(?!-->).)*?( ?-->)", re.DOTALL)


def indent_unit(document: Document) -> str:
    return "    " if document.is_python else markup.indent_unit(document.text)


def indent(document: Document, start: int, end: int) -> list[Edit]:
    unit = indent_unit(document)
    return [Edit(document.file, line.start(), line.start(), unit) for line in _lines(document.text, start, end)]


def outdent(document: Document, start: int, end: int) -> list[Edit]:
    width = len(indent_unit(document))
    lines = _lines(document.text, start, end)
    return [Edit(document.file, line.start(), min(line.start() + width, line.end(1)), "") for line in lines]


def toggle_comment(document: Document, start: int, end: int, *, xml: bool) -> list[Edit]:
    """Make comments of the lines, or the reverse. Each line gets its own, since XML's comments do not nest."""
    file, lines = document.file, _lines(document.text, start, end)
    if not xml:
        if all(line[2].startswith("#") for line in lines):
            return [Edit(file, it.start(2), it.start(2) + 1 + it[2].startswith("# "), "") for it in lines]
        return [Edit(file, line.start(2), line.start(2), "# ") for line in lines]
    comments = [_XML_COMMENT.fullmatch(document.text, *line.span(2)) for line in lines]
    if all(comments):
        return [Edit(file, *comment.span(mark), "") for comment in comments if comment for mark in (1, 2)]
    plain = (line for line in lines if "--" not in line[2])
    return [Edit(file, at, at, mark) for it in plain for at, mark in ((it.start(2), "<!-- "), (it.end(2), " -->"))]


def _lines(text: str, start: int, end: int) -> list[re.Match[str]]:
    """Return the lines that a selection touches and that are not blank, each as its indentation and the rest."""
    if end == start or end != line_start(text, end):
        end = found.start() if (found := LINE_END.search(text, end)) else len(text)
    return list(_LINE.finditer(text, line_start(text, start), end))
