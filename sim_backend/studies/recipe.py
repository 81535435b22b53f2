"""What passes between a study and the processes that do its runs."""

from __future__ import annotations

from msgspec import Struct

from sim_backend.studies.measures import Measure


class Recipe(Struct, frozen=True, tag=True):
    """Everything that the runs of a study have in common."""

    file: str
    texts: dict[str, str]
    """These are the documents as they were when the study began, by absolute path."""
    variables: dict[str, str]
    settings: dict[str, str]
    measures: tuple[Measure, ...]
    programs: tuple[str, ...]
    seconds: float
    start: float
    finer: bool
    seed: int
    trust: bool


class Task(Struct, frozen=True, tag=True):
    """One run. A `dry` one loads and checks all that it would use, and takes no step."""

    variables: dict[str, str]
    dry: bool = False


class Outcome(Struct, frozen=True):
    """The measures of a run in SI, or else why it has none."""

    values: tuple[float, ...] = ()
    error: str = ""

    @classmethod
    def failed(cls, cause: object) -> Outcome:
        return cls(error=" ".join(str(cause).split())[:1000])
