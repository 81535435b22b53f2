"""What a command is: one class that carries its arguments, its handler, its help and who may give it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Literal, Protocol, Self

from msgspec import Struct

from sim_backend.model.findings import Findings
from sim_backend.model.program_results import Answer
from sim_backend.model.source import LinkworkError

if TYPE_CHECKING:  # A client sends commands, and should not wait for the runtime to be imported.
    from sim_backend.runtime.job import Job
    from sim_backend.runtime.simulator import Simulator


class ExpectationError(LinkworkError):
    """An `expect` did not hold."""


class Session(Protocol):
    """One client's dealings with a simulation that runs in real time."""

    @property
    def sim(self) -> Simulator: ...
    def set_speed(self, factor: float) -> None: ...
    def give_way(self) -> None: ...
    def hold_inputs(self, values: dict[str, float]) -> None: ...
    def watch_signals(self, names: Sequence[str]) -> None: ...
    def look_back(self, time: float) -> None: ...
    def watch_contacts(self, on: bool) -> None: ...
    def serve_web(self, port: int | None, listen: str) -> str: ...


class Command(Struct, frozen=True, tag=True):
    """A request to a simulation. Its fields are its arguments, in SI, and its docstring's first line is its help."""

    usage: ClassVar[str] = ""
    """How it is typed in the console. Without this, only programs can give it."""
    argument: ClassVar[Literal["source", "robot", "signal", "file", "end", "program", ""]] = ""
    """What its first argument is, for completion."""
    network: ClassVar[bool] = False
    """Whether a client on the network may give it. Such a command must not name a file or give consent to code."""
    interrupts: ClassVar[bool] = False
    """Whether it ends a job that is under way."""
    edits: ClassVar[bool] = False
    """Whether it changes the model, which ends a job that does not survive edits."""
    steers: ClassVar[bool] = False
    """Whether it changes the state in a way that depends only on its fields, so that a replay can give it again."""
    passive: ClassVar[bool] = False
    """Whether it leaves the state as it is. So does every command that has its own `serve`."""
    goes_back: ClassVar[bool] = False
    """Whether it acts at the past moment that a window shows. Unstated, one that steers, edits or interrupts does."""
    replies: ClassVar[bool] = True
    word: ClassVar[str] = ""
    help: ClassVar[str] = ""

    def __init_subclass__(cls) -> None:
        cls.passive = cls.passive or "serve" in vars(cls)
        cls.goes_back = vars(cls).get("goes_back", cls.steers or cls.edits or cls.interrupts)
        cls.word = cls.usage.partition(" ")[0]
        cls.help = (cls.__doc__ or "").partition("\n")[0].removesuffix(".")

    @classmethod
    def parse(cls, words: list[str]) -> Self:
        """Make the command from the words that follow its own. They are as many as `usage` allows."""
        return cls(*words)

    @classmethod
    def regroup(cls, words: list[str]) -> list[str]:
        """Join or split the words as they were typed, before they are counted."""
        return words

    def execute(self, sim: Simulator) -> Job | str:
        """Carry it out. Return the text for the user, or a job that ends with that text."""
        raise LinkworkError(f"{self.word or type(self).__name__} needs the window.")

    def serve(self, session: Session) -> Job | Findings | Answer | str:
        """Carry it out for a client. A command that concerns the client, not the simulation, replaces this."""
        return self.execute(session.sim)

    def echo(self, sim: Simulator, text: str) -> str:
        """Return what the console prints after it, given the text of `execute`."""
        return text

    def resolved(self) -> Command:
        """Return the command that this one stands for. Only a console line stands for another."""
        return self
