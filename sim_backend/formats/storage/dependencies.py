"""The one list of the files that a model depends on, which bundles, Save As and the writer all use.

`files.read_bytes` adds every file that it reads, so a new reader cannot forget to. A file that is only named, and read
later, is added with `depends_on`.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path


@dataclass
class Dependencies:
    """The files that were read during one `collecting` block."""

    files: set[Path] = field(default_factory=set)
    linked: set[Path] = field(default_factory=set)
    """These files were named inside a folder, but a symbolic link leads out of it."""


_collected: ContextVar[Dependencies | None] = ContextVar("dependencies", default=None)


@contextmanager
def collecting() -> Iterator[Dependencies]:
    """Yield what is read meanwhile. An enclosing collection takes it over, unless the block raises.

    So a reader that is decorated with `@collecting()` depends on nothing when it refuses a file.
    """
    found = Dependencies()
    token = _collected.set(found)
    try:
        yield found
    finally:
        _collected.reset(token)
    if outer := _collected.get():
        outer.files |= found.files
        outer.linked |= found.linked


def depends_on(file: Path) -> None:
    if found := _collected.get():
        found.files.add(file)


def note_link_out(file: Path) -> None:
    if found := _collected.get():
        found.linked.add(file)
