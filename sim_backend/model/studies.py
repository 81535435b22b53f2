"""A file's variables, and the studies that vary them."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.model.source import NOWHERE, Origin, Span


class Variable(Struct, frozen=True):
    """A `var`, with what its uses show of its unit. All that have one name count as one, as they do for an override."""

    name: str
    text: str
    """This is its value as the file writes it."""
    declarations: tuple[Span, ...] = ()
    used: bool = True
    dimension: tuple[float, ...] | None = None
    """These are the exponents of length, angle, mass and time, if some use shows them."""
    units: tuple[float, ...] = (1.0, 1.0, 1.0, 1.0)
    """A bare length, angle, mass and time have these sizes in SI where it is used."""
    uses: tuple[Span, ...] = ()
    """These are the attributes that name it."""
    whole: bool = False
    """Whether some use takes only whole numbers of it, as the end of a loop does."""


class Study(Struct, frozen=True):
    """What a study is to do, in the words of the command line. docs/studies.md gives their meaning."""

    name: str = ""
    vary: dict[str, str] = {}
    measures: dict[str, str] = {}
    require: tuple[str, ...] = ()
    minimize: str = ""
    maximize: str = ""
    seconds: float | None = None
    start: float = 0.0
    """Signals are measured from this time on."""
    programs: tuple[str, ...] = ()
    settings: dict[str, str] = {}
    """These signals are written at the start of each run."""
    runs: int | None = None
    seed: int = 0
    finer: bool = False
    origin: Origin = NOWHERE
