"""A tolerant scanner for XML that is being typed. It records each syntax error and continues."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field

from sim_backend.formats import limits
from sim_backend.model.source import Problem

LINE_END = re.compile(r"\r\n?|\n")
NAME = r"[^\W\d][\w.:-]*"
_MARKUP = re.compile(
    r"(?P<skipped><!--.*?(?:-->|\Z)|<!\[CDATA\[.*?(?:\]\]>|\Z)|<[?!][^<>]*>?)"
    rf"""|<(?P<slash>/?)(?P<name>{NAME})?(?P<inside>(?:"[^"<\r\n]*"|'[^'<\r\n]*'|=\s*"[^"<=]*"|[^<>])*+)(?P<end>>?)""",
    re.DOTALL,
)
_ATTRIBUTE = re.compile(
    rf"""(?P<name>{NAME})(?:\s*=\s*(?:(?P<quote>["'])(?P<value>(?:(?!(?P=quote)).)*+)(?P<close>(?P=quote)?)|[^\s/]*))?|\S""",
    re.DOTALL,
)
_BARE_AMPERSAND = re.compile(r"&(?!(?:amp|lt|gt|quot|apos|#\d+|#x[\da-fA-F]+);)")


@dataclass(frozen=True)
class ScannedAttribute:
    """An attribute as far as it has been typed."""

    name: str
    start: int
    value: str
    value_start: int | None
    """This is None until the value has its opening quote."""


@dataclass(eq=False)
class ScannedTag:
    """A start or end tag as far as it has been typed."""

    name: str
    start: int
    end: int
    parent: ScannedTag | None
    """This is the enclosing open element. For an end tag, it is the element that the tag should close."""
    closing: bool
    finished: bool
    """This is true if the tag has its `>`."""
    attributes: dict[str, ScannedAttribute] = field(default_factory=dict)
    opens: bool = False

    def get(self, name: str) -> str:
        return self.attributes[name].value.strip() if name in self.attributes else ""

    def outward(self) -> Iterator[ScannedTag]:
        tag: ScannedTag | None = self
        while tag:
            yield tag
            tag = tag.parent


class TagScan:
    """The tags and syntax errors of a text that need not be well-formed XML."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tags: list[ScannedTag] = []
        self._errors: list[tuple[int, int, str]] = []
        current, depth = None, 0
        for match in _MARKUP.finditer(text):
            if match["skipped"]:
                continue
            tag = ScannedTag(match["name"] or "", *match.span(), current, bool(match["slash"]), bool(match["end"]))
            self.tags.append(tag)
            if not tag.name:
                self._add_error(tag.start, tag.start + 1, "a < must be followed by a name. In text, write &lt;")
            elif tag.closing:
                current = self._close(tag)
                depth = sum(1 for _ in current.outward()) if current else 0
            else:
                whole = self._read_attributes(tag, *match.span("inside"))
                # A tag that is cut short is most often an empty one, and taking it so blames no end tag for it.
                tag.opens = tag.finished and not match["inside"].endswith("/") and depth < limits.NESTING
                if whole and not tag.finished:
                    self._add_error(tag.start, tag.start + 1 + len(tag.name), f"<{tag.name}> lacks its > or />")
                if tag.opens:
                    current, depth = tag, depth + 1
        for tag in current.outward() if current else ():
            self._never_closed(tag)

    def before(self, offset: int) -> ScannedTag | None:
        """Return the last tag that starts before an offset."""
        index = bisect_right(self.tags, offset - 1, key=lambda tag: tag.start)
        return self.tags[index - 1] if index else None

    def around(self, offset: int) -> ScannedTag | None:
        """Return the tag that a cursor at this offset is inside."""
        tag = self.before(offset)
        return tag if tag and offset < tag.end + (not tag.finished) else None

    def problems(self, file: str) -> list[Problem]:
        starts = [0, *(match.end() for match in LINE_END.finditer(self.text))]
        return [
            Problem(f"Broken XML: {cause}.", file, bisect_right(starts, start), "error", start, end)
            for start, end, cause in sorted(self._errors)
        ]

    def _add_error(self, start: int, end: int, cause: str) -> None:
        if len(self._errors) < limits.PROBLEMS:
            self._errors.append((start, end, cause))

    def _never_closed(self, tag: ScannedTag) -> None:
        self._add_error(tag.start, tag.start + 1 + len(tag.name), f"<{tag.name}> is never closed")

    def _close(self, tag: ScannedTag) -> ScannedTag | None:
        """Return the element that is open after an end tag."""
        enclosing = list(tag.parent.outward()) if tag.parent else []
        for index, candidate in enumerate(enclosing):
            if candidate.name == tag.name:
                for skipped in enclosing[:index]:
                    self._never_closed(skipped)
                if not tag.finished:
                    self._add_error(tag.start, tag.start + 2 + len(tag.name), f"</{tag.name}> lacks its >")
                return candidate.parent
        self._add_error(tag.start, tag.start + 2 + len(tag.name), f"</{tag.name}> closes nothing")
        return enclosing[1] if len(enclosing) > 1 else tag.parent

    def _read_attributes(self, tag: ScannedTag, start: int, end: int) -> bool:
        """Return whether a tag's attributes are well formed.

        Only the first error is kept, since it may cause others.
        """
        first = None
        for match in _ATTRIBUTE.finditer(self.text, start, end):
            name, value, cause = match["name"], match["value"] or "", ""
            if not name:
                cause = "" if match[0] == "/" and match.end() == end else f"{match[0]} cannot stand here"
            elif not match["quote"]:
                cause = f'{name} needs a value in quotes, as in {name}="..."'
            elif not match["close"] or value.endswith("="):
                cause = f"the value of {name} lacks its closing quote"
            elif not self.text[match.start() - 1].isspace():
                cause = f"a space is missing before {name}"
            elif name in tag.attributes:
                cause = f"{name} is given twice"
            elif _BARE_AMPERSAND.search(value):
                cause = "a bare & cannot stand in a value. Write &amp;"
            if name:
                at = match.start("value") if match["quote"] else None
                tag.attributes.setdefault(name, ScannedAttribute(name, match.start(), value, at))
            if cause and not first:
                first = (match.start(), match.start() + len(match[0].splitlines()[0]), cause)
        if first:
            self._add_error(*first)
        return not first
