"""The smallest edits that change XML, in the style of the file: its quotes, its indentation and its line ends.

Each takes an element of `document.root` as it is now, and returns an edit for `Documents.apply`.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping

from sim_backend.editing.document import Document, Edit
from sim_backend.formats.syntax.scanning import LINE_END
from sim_backend.formats.syntax.xmltree import Element

_INDENTED_TAG = re.compile(r"[\r\n]([ \t]+)<[^!]")
_REST_OF_LINE = re.compile(r"[ \t]*(?:<!--(?:(?!-->)[^\r\n])*-->[ \t]*)?(?=[\r\n])")
_BLANK_REST = re.compile(r"[ \t]*(?:\r\n?|\n)")


def tag(name: str, attributes: Mapping[str, str] | None = None, children: Iterable[str] = ()) -> str:
    """Return a new element for `insert_child` or `insert_after`. A tab at a line's start stands for one level."""
    head = name + "".join(f' {key}="{_escaped(value)}"' for key, value in (attributes or {}).items())
    inside = "".join(f"\t{line}\n" for child in children for line in child.split("\n"))
    return f"<{head}>\n{inside}</{name}>" if inside else f"<{head}/>"


def set_attribute(document: Document, element: Element, name: str, value: str) -> Edit:
    text = document.text
    if old := element.attributes.get(name):
        return Edit.at(old.span, _escaped(value, text[old.span.end]))
    last = next(reversed(element.attributes.values()), None)
    at, quote, gap = element.tag_span.end, '"', " "
    if last:
        at, quote = last.span.end + 1, text[last.span.end]
        if last.name_span.line > element.head.line and _starts_line(text, last.name_span.start):
            gap = document.line_end + indentation(text, last.name_span.start)
    return Edit(document.file, at, at, f"{gap}{name}={quote}{_escaped(value, quote)}{quote}")


def remove_attribute(document: Document, element: Element, name: str) -> Edit:
    """The edit changes nothing if there is no such attribute."""
    if not (old := element.attributes.get(name)):
        return Edit(document.file, element.head.start, element.head.start, "")
    return Edit(document.file, len(document.text[: old.name_span.start].rstrip()), old.span.end + 1, "")


def insert_child(document: Document, parent: Element, xml: str) -> Edit:
    """Add `xml` after all that `parent` holds."""
    text = document.text
    outer = indentation(text, parent.span.start)
    inner = outer + indent_unit(text)
    if parent.children and _starts_line(text, parent.children[-1].span.start):
        inner = indentation(text, parent.children[-1].span.start)
    new, closing_line = _on_new_line(document, xml, inner), document.line_end + outer
    if parent.span == parent.head:
        start = len(text[: parent.head.end - 2].rstrip())
        return Edit(document.file, start, parent.head.end, f">{new}{closing_line}</{parent.tag}>")
    end_tag = text.rindex("<", 0, parent.span.end)
    at = len(text[:end_tag].rstrip())
    if _starts_line(text, end_tag):
        at = end.start() if (end := LINE_END.search(text, at)) else at
        return Edit(document.file, at, at, new)
    return Edit(document.file, at, end_tag, new + closing_line)


def insert_after(document: Document, sibling: Element, xml: str) -> Edit:
    """Add `xml` on a line after `sibling`, and after any comment that ends that one's line."""
    rest = _REST_OF_LINE.match(document.text, sibling.span.end)
    at = rest.end() if rest else sibling.span.end
    return Edit(document.file, at, at, _on_new_line(document, xml, indentation(document.text, sibling.span.start)))


def remove_element(document: Document, element: Element) -> Edit:
    """Take an element out, with its lines if it has them to itself."""
    text, start, end = document.text, element.span.start, element.span.end
    if _starts_line(text, start) and (rest := _BLANK_REST.match(text, end)):
        start, end = line_start(text, start), rest.end()
    return Edit(document.file, start, end, "")


def indent_unit(text: str) -> str:
    """Return what one level of indentation is in this text."""
    found = _INDENTED_TAG.search(text)
    return found[1] if found else "  "


def line_start(text: str, at: int) -> int:
    after_feed = text.rfind("\n", 0, at) + 1
    return max(after_feed, text.rfind("\r", after_feed, at) + 1)


def indentation(text: str, at: int) -> str:
    """Return the blanks that begin the line which holds `at`."""
    line = text[line_start(text, at) : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _starts_line(text: str, at: int) -> bool:
    return not text[line_start(text, at) : at].strip()


def _on_new_line(document: Document, xml: str, indent: str) -> str:
    unit, line_end = indent_unit(document.text), document.line_end
    lines = ((line, line.lstrip("\t")) for line in LINE_END.split(xml.strip()))
    return "".join(line_end + (indent + unit * (len(line) - len(bare)) + bare if bare else "") for line, bare in lines)


def _escaped(value: str, quote: str = '"') -> str:
    from xml.sax.saxutils import escape  # It imports urllib and ssl.

    return escape(value, {quote: "&quot;" if quote == '"' else "&apos;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"})
