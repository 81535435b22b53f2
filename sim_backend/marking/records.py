"""What the marking command and the process of one submission tell each other, as JSON files."""

from __future__ import annotations

from msgspec import Struct


class AttemptTask(Struct, frozen=True):
    """One submission, and what to do with it."""

    submission: str
    scene: str
    """This is a copy of the teacher's scene. If it is empty, the submission's own scene runs."""
    controller: str
    """This is the name of the plug-in that the submission replaces in the teacher's scene."""
    lines: list[tuple[int, str]]
    script: str
    script_folder: str
    """The files that the script names are relative to this folder."""
    wanted: list[str]
    variables: dict[str, str]


class AttemptOutcome(Struct):
    """How far a submission has come. It is written after every line of the script, so that a crash loses little."""

    met: dict[int, bool] = {}
    """This says, by its line in the script, whether each `expect` that was reached held."""
    values: dict[str, list[float | None]] = {}
    other_signals: list[str] = []
    """The controller used these signals, which are neither sensors nor drives."""
    unmet: str = ""
    """This is the message of the first `expect` that failed."""
    error: str = ""
    finished: bool = False
