"""Signals tied to a running simulation. A name is resolved once, to a pair of functions."""

from __future__ import annotations

import functools
import math
import reprlib
from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np
from msgspec import Struct

from sim_backend.model.names import find_signal
from sim_backend.model.scene import Model
from sim_backend.model.signals import OWNERS, Signal, signal_of, signals_of
from sim_backend.model.source import LinkworkError


class Bound(Struct, frozen=True):
    """A signal, or one component of it, that is ready to be read and written.

    `read` gives, and `write` takes, a float if `size` is 1 and otherwise a tuple. A user's value must be `checked`.
    """

    name: str
    signal: Signal
    size: int
    read: Callable[[], Any]
    write: Callable[[Any], None]

    def value(self) -> Any:
        """Return a float, or an array that the caller owns, in rows if the signal has them."""
        if self.size == 1:
            return float(self.read())
        columns = self.signal.attribute.columns
        return np.array(self.read()).reshape((-1, columns) if columns else -1)

    def checked(self, value: object) -> Any:
        """Return a user's value as `write` takes it, or say what is wrong with it."""
        try:
            numbers = [float(number) for number in np.asarray(value, dtype=float).reshape(-1)]
        except (TypeError, ValueError, OverflowError):
            raise LinkworkError(f"{self.name} takes numbers, and {reprlib.repr(value)} is not one.") from None
        if len(numbers) != self.size:
            wanted = "one number" if self.size == 1 else f"{self.size} numbers"
            raise LinkworkError(f"{self.name} takes {wanted}, not {len(numbers)}.")
        row = self.signal.attribute
        if not all(math.isfinite(number) or (number > 0 and row.may_be_infinite) for number in numbers):
            raise LinkworkError(f"{self.name} must be finite.")
        low, high = row.typed_range or (-math.inf, math.inf)
        if outside := [number for number in numbers if not low <= number <= high]:
            raise LinkworkError(f"{self.name} goes from {low:g} to {high:g}, so it cannot be {outside[0]:g}.")
        whole = numbers[0] if self.size == 1 else tuple(numbers)
        if self.size == row.size:
            _check(self.signal, whole)
        return whole


class SignalRegistry:
    """The signals of one model. `sources` gives the subsystem that serves each row, by owner and attribute."""

    def __init__(
        self, model: Model, sources: Mapping[tuple[str, str], object], added: Mapping[str, Collection[str]]
    ) -> None:
        self._model, self._sources, self._added = model, sources, added
        self._paths = [(owner, {*owner.paths(model), *added.get(owner.kind, ())}) for owner in OWNERS]
        self._bound: dict[str, Bound] = {}

    @functools.cached_property
    def table(self) -> dict[str, Signal]:
        paths = ((owner, path) for owner in OWNERS for path in self._added.get(owner.kind, ()))
        added = (signal_of(self._model, owner, path, row) for owner, path in paths for row in owner.attributes)
        return signals_of(self._model) | {signal.name: signal for signal in added}

    def bind(self, name: str) -> Bound:
        if name not in self._bound:
            self._bound[name] = self._resolve(name)
        return self._bound[name]

    def _find(self, name: str) -> tuple[Signal, int | None]:
        """A full name is found without listing every signal, which takes long in a large model."""
        path, _, attribute = name.rpartition(".")
        attribute = attribute.partition("[")[0]
        for owner, paths in self._paths:
            for row in owner.attributes if path in paths else ():
                if row.name == attribute and name.startswith((it := signal_of(self._model, owner, path, row)).name):
                    return find_signal(name, {it.name: it})
        return find_signal(name, self.table)

    def _resolve(self, name: str) -> Bound:
        signal, index = self._find(name)
        row = signal.attribute
        source = self._sources[signal.owner, row.name]
        read = functools.partial(row.read, source, signal.path)

        def check_and_write(value: Any) -> None:
            if not row.write:
                raise LinkworkError(f"{signal.name} can be read but not set.")
            _check(signal, value)
            row.write(source, signal.path, value)

        write: Callable[[Any], None] = check_and_write
        if row.write and not row.check:
            write = functools.partial(row.write, source, signal.path)
        if index is None:
            return Bound(signal.name, signal, row.size, read, write)

        def write_component(value: float) -> None:
            whole = read()
            write((*whole[:index], value, *whole[index + 1 :]))

        return Bound(f"{signal.name}[{index}]", signal, 1, lambda: read()[index], write_component)


def _check(signal: Signal, value: object) -> None:
    if signal.attribute.check and (complaint := signal.attribute.check(value)):
        raise LinkworkError(f"{signal.name} {complaint}.")
