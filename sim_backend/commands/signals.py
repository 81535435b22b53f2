"""Commands that read, write and test signals."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Literal, Self

from sim_backend.commands.base import Command, ExpectationError
from sim_backend.commands.syntax import parse_number, parse_value
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:
    from sim_backend.runtime.simulator import Simulator

_COMPARISON = re.compile(r"([^<>]+)([<>])([^<>=]+)")


class SetSignal(Command, frozen=True):
    """Write a signal. Values take units: 50deg, 20mm, 90deg@y."""

    usage, argument, network = "set SIGNAL VALUE", "signal", True
    steers = True
    name: str
    value: float | list[float] | str
    """Numbers are in SI, and a text is read as the console reads it."""

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        return cls(words[0], " ".join(words[1:]))

    def execute(self, sim: Simulator) -> str:
        bound, value = sim.bind(self.name), self.value
        sim.set(self.name, parse_value(value, bound.size, bound.signal.unit) if isinstance(value, str) else value)
        return ""

    def echo(self, sim: Simulator, text: str) -> str:
        return GetSignal(self.name).execute(sim)


class GetSignal(Command, frozen=True):
    """Read a signal."""

    usage, argument, network = "get SIGNAL", "signal", True
    passive = True
    name: str

    def execute(self, sim: Simulator) -> str:
        bound = sim.bind(self.name)
        values = [bound.read()] if bound.size == 1 else bound.read()
        return f"{bound.name} = {' '.join(f'{value + 0.0:.6g}' for value in values)} {bound.signal.unit}".rstrip()


class Expect(Command, frozen=True):
    """Fail unless a signal is below, or above, a value."""

    usage, argument, network = "expect SIGNAL <|> VALUE", "signal", True
    passive = True
    name: str
    relation: Literal["<", ">"]
    limit: str
    """This is a number as it is typed in the console, perhaps with a unit."""

    @classmethod
    def regroup(cls, words: list[str]) -> list[str]:
        parts = _COMPARISON.fullmatch(" ".join(words)) if len(words) < 3 else None
        return [part.strip() for part in parts.groups()] if parts else words

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        if words[1] not in ("<", ">") or len(words) > 3:
            raise LinkworkError(f"Usage: {cls.usage}")
        return cls(words[0], "<" if words[1] == "<" else ">", words[2])

    def execute(self, sim: Simulator) -> str:
        bound = sim.bind(self.name)
        if bound.size > 1:
            raise LinkworkError(f"{bound.name} has {bound.size} components. Pick one, as in {self.name}[0].")
        found, limit = bound.read(), parse_number(self.limit, bound.signal.unit)
        if not (found < limit if self.relation == "<" else found > limit):
            raise ExpectationError(f"Expected {bound.name} {self.relation} {limit:.6g}, but it is {found:.6g}.")
        return f"{GetSignal(self.name).execute(sim)}, as expected"
