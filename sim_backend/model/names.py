"""Finding a thing by its path, or by a tail of its path that no other shares."""

from __future__ import annotations

import itertools
import re
from collections.abc import Collection, Iterator, Mapping

from sim_backend.model.signals import Signal
from sim_backend.model.source import LinkworkError, did_you_mean

_INDEXED = re.compile(r"(.*)\[(\d{1,6})\]")


def numbered_names(stem: str) -> Iterator[str]:
    """Yield `stem`, `stem_2`, `stem_3` and so on without end, for the caller to take the first that is free."""
    yield stem
    yield from (f"{stem}_{count}" for count in itertools.count(2))


def full_name(name: str, known: Collection[str], what: str) -> str:
    """Return the one of `known` that `name` stands for. `what` says what they are, for the error."""
    if not isinstance(name, str):
        raise LinkworkError(f"A {what} is named by a string, not by {name!r}.")
    if name in known:
        return name
    matches = [candidate for candidate in known if candidate.endswith("/" + name)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise LinkworkError(f'"{name}" could be {" or ".join(matches[:4])}. Give more of its path.')
    depth = name.count("/") + 1
    tails = {"/".join(candidate.split("/")[-depth:]) for candidate in known}
    raise LinkworkError(f'There is no {what} "{name}".{did_you_mean(name, sorted(tails))}')


def find_signal(name: str, table: Mapping[str, Signal]) -> tuple[Signal, int | None]:
    """Return the signal that a name such as `body.trn[1]` stands for, and the component that it picks, if any."""
    indexed = _INDEXED.fullmatch(name)
    try:
        signal = table[full_name(indexed[1] if indexed else name, table, "signal")]
    except LinkworkError:
        if own := [it.attribute.name for it in table.values() if name and f"/{it.path}".endswith(f"/{name}")]:
            listed = ", ".join(list(dict.fromkeys(own))[:12])
            raise LinkworkError(f'"{name}" needs an attribute, as in {name}.{own[0]}. It has: {listed}.') from None
        raise
    if not indexed:
        return signal, None
    size = signal.attribute.size
    if size == 1:
        raise LinkworkError(f"{signal.name} is a single number, so it takes no index.")
    if int(indexed[2]) >= size:
        raise LinkworkError(f"{signal.name} has components 0 to {size - 1}, and no [{indexed[2]}].")
    return signal, int(indexed[2])
