"""Finding things by a few typed words. No Qt."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


def ranked(items: Iterable[_Item], query: str, texts: Callable[[_Item], Sequence[str]]) -> list[_Item]:
    """Return the items that hold every word of the query, in any order and letter case, with the best first.

    `texts` gives an item's name, and then what else describes it. A whole name is best. After that an earlier text
    beats a later one, and the start of a word beats its inside, which counts only in the name. Of ties, a
    name that begins as the query does is first, and the rest keep their order.
    """
    wanted = _words(query)
    if not wanted:
        return list(items)
    scored = []
    for item in items:
        fields = [_words(text) for text in texts(item)]
        costs = [_cost(word, fields) for word in wanted]
        if None not in costs:
            leads = " ".join(fields[0]).startswith(wanted[0])
            scored.append(((fields[0] != wanted, sum(filter(None, costs)), not leads), item))
    return [item for _, item in sorted(scored, key=lambda pair: pair[0])]


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def _cost(typed: str, fields: Sequence[Sequence[str]]) -> int | None:
    for index, words in enumerate(fields):
        if any(word.startswith(typed) for word in words):
            return 2 * index
        if not index and any(typed in word for word in words):
            return 1
    return None
