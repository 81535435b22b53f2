"""A document's text as Qt holds it. Qt counts in UTF-16, and has one character for every kind of line end."""

from __future__ import annotations

import re
from bisect import bisect_left

_UNSHOWABLE = re.compile("[\0\u2028\u2029\ufdd0\ufdd1\ud800-\udfff]")
"""Qt gives these characters a meaning of its own, or they stand for undecodable bytes."""
WIDE = re.compile("[\U00010000-\U0010ffff]")


class TextMirror:
    """Converts between places in a document and places in Qt's copy of its text.

    An *offset* counts in the document, as spans do. An *index* counts in `shown`, and a *position* in Qt.
    """

    def __init__(self, text: str) -> None:
        self.text = text
        self.shown = _UNSHOWABLE.sub("\ufffd", text.replace("\r\n", "\n").replace("\r", "\n"))
        self._pair_offsets = [match.start() for match in re.finditer("\r\n", text)]
        self._pair_indices = [offset - count for count, offset in enumerate(self._pair_offsets)]
        self._wide_indices = [match.start() for match in WIDE.finditer(self.shown)]
        self._wide_positions = [index + count for count, index in enumerate(self._wide_indices)]

    def index(self, position: int) -> int:
        return position - bisect_left(self._wide_positions, position)

    def offset_of_index(self, index: int) -> int:
        return index + bisect_left(self._pair_indices, index)

    def position_of_index(self, index: int) -> int:
        return index + bisect_left(self._wide_indices, index)

    def offset(self, position: int) -> int:
        return self.offset_of_index(self.index(position))

    def position(self, offset: int) -> int:
        offset = min(offset, len(self.text))
        return self.position_of_index(offset - bisect_left(self._pair_offsets, offset))
