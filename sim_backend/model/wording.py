"""Counts and lists of names, as messages give them."""

from __future__ import annotations

from collections.abc import Iterable


def counted(count: int, noun: str, plural: str = "") -> str:
    """Return "1 run" or "2,000 runs". Give `plural` where it is not the noun with an s."""
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def first_names(names: Iterable[str], most: int) -> str:
    """Return up to `most` names and the number of the rest, as in "a, b and 3 more". A repeated name counts once."""
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most} more" if len(distinct) > most else "")
