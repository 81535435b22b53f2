"""Bundled robots are never written to. Changing one makes a copy in the user's robots folder, which then hides it."""

from __future__ import annotations

import shutil
import tempfile
from pathlib import Path

from sim_backend import folders
from sim_backend.model.source import LinkworkError, Problem


def user_path(file: Path) -> Path:
    """Return where the user's copy of a bundled robot's file belongs. Any other file gives itself."""
    if not file.is_relative_to(folders.BUNDLED_ROBOTS):
        return file
    return folders.user_robots() / file.relative_to(folders.BUNDLED_ROBOTS)


def user_copy(file: Path) -> Path:
    """Return `user_path`, after copying the robot's whole folder there unless the user already has one of that name."""
    target = user_path(file)
    if target == file:
        return file
    name = file.relative_to(folders.BUNDLED_ROBOTS).parts[0]
    folder = folders.user_robots() / name
    try:
        if not folder.exists():
            folder.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(
                dir=folder.parent, prefix="."
            ) as scratch:  # So that no half copy is found.
                for source in (folders.BUNDLED_ROBOTS / name).rglob("*"):
                    if source.is_file():  # Content only: an installed file may be read-only.
                        copy = Path(scratch, source.relative_to(folders.BUNDLED_ROBOTS))
                        copy.parent.mkdir(parents=True, exist_ok=True)
                        shutil.copyfile(source, copy)
                Path(scratch, name).rename(folder)
    except OSError as error:
        raise LinkworkError(Problem(f"The robot cannot be copied there: {error.strerror}.", str(folder))) from error
    return target
