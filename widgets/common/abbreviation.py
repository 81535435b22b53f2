"""Shortens a name so that it keeps what tells it from its neighbours. No Qt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence

_PART = re.compile(r"[/._ ]*[^/._ ]+|[/._ ]+")
"""A part is a word with the separators before it."""
_SHORTEST_PART = 3


def abbreviate(name: str, neighbours: Iterable[str], fits: Callable[[str], bool]) -> str:
    """Return the name with as little as possible left out, or its shortest form if none fits.

    Words that tell it from no neighbour go first, from the left. Then the longest that remain lose their middles.
    """
    if fits(name):
        return name
    parts: list[str] = _PART.findall(name)
    telling = _telling(parts, [_PART.findall(other) for other in neighbours if other != name])
    shown = list(parts)
    for index in range(len(parts)):
        if index not in telling:
            shown[index] = "…"
            if fits(_joined(shown)):
                return _joined(shown)
    for length in range(max(map(len, parts), default=0) - 2, _SHORTEST_PART - 1, -1):
        for index in telling:
            if len(part := parts[index]) > length + 1:
                shown[index] = f"{part[: (length + 1) // 2]}…{part[-(length // 2) :]}"
        if fits(_joined(shown)):
            break
    return _joined(shown)


def _telling(parts: Sequence[str], others: list[list[str]]) -> set[int]:
    """Return the indices of a few parts, such that every other name lacks one. The most alike are told apart first."""
    kept: set[int] = set()
    for other in sorted(others, key=lambda it: len(set(parts) - set(it))):
        if all(parts[index] in other for index in kept):
            lacking = [index for index, part in enumerate(parts) if part not in other]
            moved = [index for index, part in enumerate(parts) if other[index : index + 1] != [part]]
            kept.update(lacking[-1:] or moved[:1])
    return kept or set(range(len(parts))[-1:])


def _joined(parts: Sequence[str]) -> str:
    return re.sub("…[…/_ ]*", "…", "".join(parts))
