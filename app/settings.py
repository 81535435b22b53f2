"""What the window remembers between sessions."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec

from sim_backend.control.gamepads import ResponseCurve
from sim_backend.folders import home
from sim_backend.formats.storage.json_files import read_json
from sim_backend.formats.storage.output import write_back
from sim_backend.model.source import LinkworkError, Problem

Theme = Literal["system", "light", "dark"]


class WindowLayout(msgspec.Struct):
    """The saved geometry of the window and its docks."""

    panels: list[str]
    """These are the names of the docks. Any other that the window has starts in its default place."""
    geometry: bytes
    docks: bytes
    """The geometry and the docks are stored as Qt encodes them."""
    job: str = "full"
    """This names the layout that is in use."""
    other_jobs: dict[str, bytes] = {}
    """These are the docks of the other layouts, as the user left them."""


class Settings(msgspec.Struct):
    """The content of the settings file."""

    format: Literal[1] = 1
    theme: Theme = "system"
    recent_files: list[str] = []
    console_history: list[str] = []
    layout: WindowLayout | None = None
    gamepad: ResponseCurve = ResponseCurve()
    launcher_answered: bool = False
    up_axis: Literal["y", "z"] = "y"
    """New scenes start with this up axis."""


def settings_file() -> Path:
    return home() / "settings.json"


def read_settings() -> Settings:
    refusal = "The settings cannot be read ({}). Until the file is mended or deleted, none are kept."
    return read_json(settings_file(), Settings, refusal) if os.path.exists(settings_file()) else Settings()  # noqa: PTH110


def write_settings(settings: Settings) -> None:
    try:
        write_back(settings_file(), msgspec.json.format(msgspec.json.encode(settings)))
    except LinkworkError as error:
        message = f"The settings cannot be saved. {error.problems[0].message}"
        raise LinkworkError(Problem(message, str(settings_file()))) from error


class SettingsStore:
    """The settings in use. A file that could not be read, perhaps a newer version's, is never overwritten."""

    def __init__(self, report: Callable[[Problem], None]) -> None:
        self._report = report
        self.unreadable: Problem | None = None
        try:
            self.values = read_settings()
        except LinkworkError as error:
            self.values, self.unreadable = Settings(), error.problems[0]

    def save(self) -> None:
        try:
            if not self.unreadable:
                write_settings(self.values)
        except LinkworkError as error:
            self._report(error.problems[0])
