"""Making HTML such that whatever is not `Html` already is escaped."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape


class Html(str):
    __slots__ = ()


def joined(parts: Iterable[object]) -> Html:
    return Html("".join(part if isinstance(part, Html) else escape(str(part)) for part in parts))


def tag(name: str, *content: object, **attributes: object) -> Html:
    """An attribute's `_` stands for `-`, or for nothing at its end."""
    pairs = (f' {key.rstrip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    return Html(f"<{name}{''.join(pairs)}>{joined(content)}</{name}>\n")


def table(heads: Sequence[str], rows: Iterable[Sequence[object]], words: int = 1) -> Html:
    """Return a table whose first `words` columns hold text and the rest figures, or nothing if it has no rows."""

    def line(cell: str, values: Sequence[object]) -> Html:
        return tag("tr", *(tag(cell, it, class_="word" if i < words else "figure") for i, it in enumerate(values)))

    lines = [line("td", row) for row in rows]
    return tag("table", line("th", heads) if heads else "", *lines) if lines else Html()
