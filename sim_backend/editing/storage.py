"""A document's text to and from the disk, such that every byte which was not edited stays as it was."""

from __future__ import annotations

import codecs
import os
import re
from pathlib import Path

from sim_backend.formats import limits
from sim_backend.formats.storage import output
from sim_backend.formats.storage.files import read_bytes
from sim_backend.formats.syntax.scanning import LINE_END
from sim_backend.formats.syntax.xmltree import encoding_of
from sim_backend.model.source import LinkworkError, Problem

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def read(path: Path) -> bytes | None:
    """Return a file's content, or None if there is no such file."""
    return read_bytes(path, limits.TEXT_BYTES) if os.path.lexists(path) else None


def write(path: Path, data: bytes | None) -> None:
    """Put `data` in place of a file, or delete it for None. A failure leaves the old file whole."""
    if data is None:
        output.delete(path)
    else:
        output.write_back(path, data)


def to_text(data: bytes, path: Path) -> str:
    """Return the text that spans count in.

    An undecodable byte becomes a lone surrogate, so that it is saved unchanged.
    """
    mark, codec = _codec(data)
    try:
        return data[len(mark) :].decode(codec, "surrogateescape")
    except UnicodeError as error:
        raise LinkworkError(Problem(f"The file is not {codec} text.", str(path))) from error


def to_bytes(text: str, original: bytes, path: Path) -> bytes:
    """Return `text` in the encoding of `original`, or in the one that its own declaration now names."""
    mark, codec = before = _codec(original)
    if not mark and not codec.startswith(("utf-16", "utf-32")):
        codec = _codec(text[:200].replace("\0", " ").encode("ascii", "replace"))[1]
    try:
        if codec.startswith("utf") or codec != before[1]:
            return mark + text.encode(codec, "surrogateescape")
        # Some code pages have two spellings of one character, so a line that is unchanged keeps its own bytes.
        kept = {line.decode(codec, "surrogateescape"): line for line in original.splitlines(keepends=True)}
        lines = re.findall(r"[^\r\n]*(?:\r\n?|\n|$)", text)
        return b"".join(kept.get(line) or line.encode(codec, "surrogateescape") for line in lines)
    except UnicodeEncodeError as error:
        character = error.object[error.start]
        line = len(LINE_END.findall(text, 0, text.index(character))) + 1
        message = f'{character!r} cannot be saved in {codec}. Take it out, or declare encoding="UTF-8" in <?xml ...?>.'
        raise LinkworkError(Problem(message, str(path), line)) from error


def _codec(data: bytes) -> tuple[bytes, str]:
    """Return the byte-order mark and the codec of what follows it."""
    for mark, codec in _MARKS.items():
        if data.startswith(mark):
            return mark, codec
    try:
        "".encode(codec := encoding_of(data))
    except (LookupError, UnicodeError):  # The reader reports the name. It can only be mended if the file opens.
        return b"", "utf-8"
    return b"", codecs.lookup(codec).name
