"""Reading and writing whole files, with errors that a user can act on."""

from __future__ import annotations

import os
import shutil
import uuid
from pathlib import Path

from sim_backend.model.source import LinkworkError, Problem, did_you_mean


def robot_name(file: Path) -> str:
    """Return a file's name without its extensions. Other dots stay, so `arm.v1` and `arm.v2` share no saved state."""
    return file.stem.removesuffix(".urdf") or "robot"


def absolute(path: str | Path) -> Path:
    """Return the path with its links resolved. Unlike `Path.resolve`, this leaves a loop of links for `open`."""
    return Path(os.path.realpath(path))


def beside(file: str, name: str) -> Path:
    """Return the file that `name` means where `file` names it.

    Files written on Windows work: either slash separates folders, and letter case counts only where it has to.
    """
    path = Path(file).parent
    for step in Path(name.replace("\\", "/")).parts:
        alike = [] if os.path.lexists(path / step) else [it for it in path.glob("*") if it.name.lower() == step.lower()]
        path = alike[0] if len(alike) == 1 else path / step
    return absolute(path)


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
            raise LinkworkError(f'"{path.name}" is larger than the limit of {limit // 2**20} MiB.')
        return path.read_bytes()
    except OSError as error:
        raise LinkworkError(f'"{path}" cannot be read: {error.strerror}.') from error


def write_atomically(path: Path, data: bytes) -> None:
    """Replace a file's content, so that a failure at any point leaves the old file whole."""
    path = absolute(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        stream = partial.open("xb")
        try:
            with stream:
                stream.write(data)
                stream.flush()
                os.fsync(stream.fileno())
            if path.exists():
                shutil.copymode(path, partial)
            partial.replace(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise LinkworkError(Problem(f"The file cannot be written: {error.strerror}.", str(path))) from error
