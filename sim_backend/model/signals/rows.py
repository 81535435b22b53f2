"""What a row of the table of signals holds, and the checks that rows share."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, Generic, TypeVar

from msgspec import Struct

from sim_backend.model.scene import Model

Source = TypeVar("Source")
Check = Callable[[Any], str]
"""Returns what is wrong with a value, as the end of a sentence that starts with the signal's name, or nothing."""


class Attribute(Struct, Generic[Source], frozen=True):
    """One row: a value that every thing of one kind has, and how to read, write and check it.

    `read` and `write` are given the subsystem that serves the row and the thing's path. A value is a float if `size`
    is 1, and otherwise a tuple.
    """

    name: str
    unit: str
    """For a row of an axis, this is the unit of an axis that turns."""
    help: str
    read: Callable[[Source, str], Any]
    write: Callable[[Source, str, Any], None] | None = None
    check: Check | None = None
    size: int = 1
    sliding_unit: str = ""
    typed_range: tuple[float, float] | None = None
    """The values that a user may give. A controller is not held to it."""
    may_be_infinite: bool = False
    size_of: Callable[[Model, str], int] | None = None
    """Gives the size where that depends on the thing. `size_text` then describes it for the manual."""
    size_text: str = ""
    columns: int = 0
    """Where its components are a table, row by row, this many make a row."""
    columns_of: Callable[[Model, str], int] | None = None
    """This function replaces `columns` where their number depends on the signal's owner."""

    @property
    def writable(self) -> bool:
        return self.write is not None


class Owner(Struct, frozen=True):
    """A kind of thing that has signals. The manual gives it a section if it has a `title`."""

    kind: str
    paths: Callable[[Model], Collection[str]]
    attributes: tuple[Attribute[Any], ...]
    title: str = ""
    note: str = ""


class Signal(Struct, frozen=True):
    """One attribute of one thing in a model."""

    name: str
    owner: str
    path: str
    attribute: Attribute[Any]
    unit: str


def not_negative(value: float) -> str:
    return "cannot be negative" if value < 0 else ""


def is_rotation(value: tuple[float, ...]) -> str:
    return "" if any(value) else "is a quaternion w x y z, and cannot be all zeros"
