"""One file's text as it stands in the window, saved or not."""

from __future__ import annotations

from bisect import bisect_left
from pathlib import Path

from msgspec import Struct

from sim_backend.editing import storage
from sim_backend.formats.syntax import xmltree
from sim_backend.formats.syntax.scanning import LINE_END
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.source import Span


class Edit(Struct, frozen=True):
    """Puts `text` in place of characters `start` to `end` of a file, which count as in a `Span`."""

    file: str
    start: int
    end: int
    text: str

    @classmethod
    def at(cls, span: Span, text: str) -> Edit:
        return cls(span.file, span.start, span.end, text)


class Document:
    """The text of one open file, with its saved state.

    Only `Documents` changes it. A file that does not exist has an empty text, so an edit there creates it.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.data = storage.read(path)
        """These are the file's bytes when it was last read or written, or None if there was no file."""
        self.text = self.saved_text = storage.to_text(self.data or b"", path)
        self.created = self.data is None
        """This is true if the file did not exist at first. Undoing every edit then removes it again."""
        self.version = 0
        """This counts the replacements that have been made."""
        self._shifts: list[tuple[int, int, int]] = []
        self._loaded_version = 0
        self._tree: Element | None = None

    @property
    def file(self) -> str:
        return str(self.path)

    @property
    def is_python(self) -> bool:
        return self.path.suffix.lower() == ".py"

    @property
    def modified(self) -> bool:
        return self.text != self.saved_text

    @property
    def exists(self) -> bool:
        return bool(self.text) or not self.created

    @property
    def line_end(self) -> str:
        """Return the line ending for new lines, which is that of the first line."""
        found = LINE_END.search(self.text) or LINE_END.search(self.saved_text)
        return found[0] if found else "\n"

    @property
    def root(self) -> Element:
        """Return the parsed text, or raise `LinkworkError` if it is not XML. Each version is parsed once."""
        if self._tree is None or self._tree.span.file != self.file:
            self._tree = xmltree.parse(self.text, self.file)
        return self._tree

    def replacing_all(self, text: str) -> Edit:
        """Return the shortest single edit that gives this text."""
        start, end, new = difference(self.text, text)
        return Edit(self.file, start, end, new)

    def replace(self, start: int, end: int, text: str) -> None:
        self.text = self.text[:start] + text + self.text[end:]
        self._shifts.append((start, end, len(text)))
        self.version += 1
        self._tree = None

    def mark_loaded(self, version: int) -> None:
        """Note the version from which the simulation's model was read."""
        self._loaded_version = version

    def present_range(self, start: int, end: int, since: int | None = None) -> tuple[int, int] | None:
        """Return where a range of the model's text, or of version `since`, lies now. None if it has been deleted."""
        for low, high, length in self._shifts[self._loaded_version if since is None else since :]:
            growth = length - (high - low)
            if high <= start:
                start, end = start + growth, end + growth
            elif low <= start and end <= high and not length:
                return None
            elif low < end:
                start, end = min(start, low), max(end + growth, low + length)
        return start, end

    def touched(self, start: int, end: int, since: int) -> bool:
        """Whether any edit has reached a range of version `since`."""
        for low, high, length in self._shifts[since:]:
            if low <= end and start <= high:
                return True
            if high < start:
                start, end = start + length - (high - low), end + length - (high - low)
        return False


def difference(old: str, new: str) -> tuple[int, int, str]:
    """Return the range of `old` that differs from `new`, and what stands there in `new`."""
    start = _shared(old, new)
    tail = _shared(old[start:][::-1], new[start:][::-1])
    return start, len(old) - tail, new[start : len(new) - tail]


def _shared(one: str, other: str) -> int:
    """Return the length of the common prefix of two texts."""
    return bisect_left(range(1, min(len(one), len(other)) + 1), True, key=lambda count: one[:count] != other[:count])
