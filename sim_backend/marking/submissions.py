"""Finding what the students have handed in, and the controller or the scene in each copy."""

from __future__ import annotations

import re
import shutil
from collections.abc import Collection
from pathlib import Path

from sim_backend.editing.scene.bundle import extract_zip
from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes
from sim_backend.model.source import LinkworkError, Problem

_CLUTTER = (".*", "__pycache__", "__macosx", "thumbs.db", "desktop.ini", "venv")
_CONTROLLER_CLASS = re.compile(rb"(?:^|[\r\n]|\xef\xbb\xbf)class\s+Controller\b")


def list_submissions(folder: Path, own_files: Collection[Path]) -> dict[str, Path]:
    """Return each entry of a folder by its student's name, leaving out the teacher's `own_files`.

    An entry of the wrong kind is listed too, so that its student gets a row which says so.
    """
    try:
        entries = sorted(folder.iterdir(), key=lambda it: (it.name.casefold(), it.name))
    except OSError as error:
        raise LinkworkError(Problem(f"The folder cannot be read: {error.strerror}.", str(folder))) from error
    own = {file.resolve() for file in own_files}
    entries = [it for it in entries if not _is_clutter(it) and it.parent.resolve() / it.name not in own]
    if not entries:
        raise LinkworkError(Problem("The folder is empty. Give each student a .py file, folder or zip.", str(folder)))
    names = [it.name if it.is_dir() else it.stem for it in entries]
    return {name if names.count(name) == 1 else it.name: it for name, it in zip(names, entries, strict=True)}


def copy_submission(entry: Path, folder: Path) -> Path:
    """Copy or unpack a submission into a new folder, and return the top of its files. Links are left out."""

    def left_out(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if _is_clutter(it := Path(parent, name)) or it.is_symlink()]

    if entry.is_dir():
        shutil.copytree(entry, folder / entry.name, ignore=left_out, copy_function=_copy_file)
        return folder / entry.name
    folder.mkdir()
    if entry.suffix.lower() == ".zip":
        return extract_zip(entry, folder / (entry.stem.strip(". ") or "bundle"))
    if entry.suffix.lower() != ".py":
        raise LinkworkError(f"{entry.name} is not a .py file, a folder or a zip.")
    _copy_file(entry, folder / entry.name)
    return folder


def find_controller(top: Path, name: str) -> Path:
    """Return the Python file of that name, or else the only one that defines a `Controller`, or else the only one."""
    files = sorted(it for it in top.rglob("*") if it.suffix.lower() == ".py" and it.is_file() and not _is_clutter(it))
    named = [it for it in files if it.name.casefold() == name.casefold()]
    found = named or [it for it in files if _CONTROLLER_CLASS.search(read_bytes(it, limits.TEXT_BYTES))] or files
    if not found:
        raise LinkworkError("It holds no Python file.")
    if len(found) > 1:
        listed = ", ".join(it.relative_to(top).as_posix() for it in found[:6])
        raise LinkworkError(f"Several files could be the controller: {listed}. Exactly one must be called {name}.")
    return found[0]


def _is_clutter(path: Path) -> bool:
    return any(map(Path(path.name.lower()).match, _CLUTTER))


def _copy_file(source: str | Path, target: str | Path) -> None:
    Path(target).write_bytes(read_bytes(Path(source), limits.ASSET_BYTES))
