"""Finding and reading whole files, with errors that a user can act on."""

from __future__ import annotations

import logging
import os
import unicodedata
from pathlib import Path

from sim_backend import folders
from sim_backend.formats.limits import LimitError
from sim_backend.formats.storage.dependencies import depends_on, note_link_out
from sim_backend.formats.storage.installed import EXTRAS, installed, own_extras
from sim_backend.model.source import LinkworkError, Problem, did_you_mean


def robot_name(file: Path) -> str:
    """Return a file's name without its extensions. Other dots stay, so `arm.v1` and `arm.v2` share no saved state."""
    if file in installed():
        return installed()[file].name
    return (file.stem[:-5] if file.stem.lower().endswith(".urdf") else file.stem) or "robot"


def companion(file: Path, ending: str) -> Path:
    """Return where a robot's conf file or saved state lies: beside it, unless it is part of another package."""
    name = robot_name(file) + ending
    if file not in installed():
        return file.with_name(name)
    own = own_extras() / name
    return EXTRAS / name if (EXTRAS / name).exists() and not own.exists() else own


def absolute(path: str | Path) -> Path:
    """Return the path with its links resolved. Unlike `Path.resolve`, this leaves a loop of links for `open`."""
    return Path(os.path.realpath(path))


def resolve_relative(file: str, name: str) -> Path:
    """Return the file that `name` means where `file` names it.

    Files written on Windows work: either slash separates folders, and letter case counts only where it has to.
    `bundled:rhex/meshes/leg.stl` is a bundled robot's file, wherever `file` lies.
    """
    path = folder = folders.BUNDLED_ROBOTS if name.startswith("bundled:") else Path(file).parent
    name = name.removeprefix("bundled:")
    for step in Path(name.replace("\\", "/").replace("\0", "")).parts:
        others = [] if os.path.lexists(path / step) or not os.path.isdir(path) else path.glob("*")  # noqa: PTH112
        alike = [it for it in others if _folded(it.name) == _folded(step)]
        path = alike[0] if len(alike) == 1 else path / step
    found = absolute(path)
    if found != path and not found.is_relative_to(absolute(folder)) and _spelt_inside(path, folder):
        note_link_out(found)
    return found


def _spelt_inside(path: Path, folder: Path) -> bool:
    return Path(os.path.normpath(path)).is_relative_to(folder)


def _folded(name: str) -> str:
    """Normalise case and accents, since macOS stores an accent apart from its letter."""
    return unicodedata.normalize("NFC", name).casefold()


def file_stamp(file: str | Path) -> tuple[int, ...] | None:
    """Return a value that changes when the file is written or replaced, or None if there is no such file."""
    try:
        status = Path(file).stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_bytes(path: Path, limit: int) -> bytes:
    """Return the content of an ordinary file. The error's message has no place, which the caller knows best."""
    try:
        if not path.exists():
            siblings = [entry.name for entry in path.parent.iterdir()] if path.parent.is_dir() else []
            alike = [name for name in siblings if name.lower().endswith(path.suffix.lower())]
            raise LinkworkError(f'There is no file "{path}".{did_you_mean(path.name, alike)}')
        if not path.is_file():
            raise LinkworkError(f'"{path}" is not an ordinary file.')
        if path.stat().st_size > limit:
            raise LimitError(f'"{path.name}" is larger than the limit of {limit / 2**20:.3g} MiB.')
        depends_on(path)
        return path.read_bytes()
    except OSError as error:
        raise LinkworkError(f'"{path}" cannot be read: {error.strerror}.') from error


def read_text(path: Path, limit: int) -> str:
    """Return a table or a script. Excel saves those as Windows-1252, and PowerShell as UTF-16."""
    from bs4.dammit import UnicodeDammit

    logging.getLogger("bs4.dammit").disabled = True  # It would print what the error below says better.
    text = UnicodeDammit(read_bytes(path, limit), user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        what = "a workbook or a zip" if text.startswith("PK\3\4") else "not text in a known encoding"
        raise LinkworkError(Problem(f'This is {what}. Save it as UTF-8 text, or a table as "CSV UTF-8".', str(path), 1))
    return text
