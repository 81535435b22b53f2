"""The one way in which Linkwork writes files.

Content goes to a partial file beside the target, which then takes the target's place in one move, so a failure at any
point leaves the old file whole. A read-only file is never replaced. There are two kinds of target:

- An output, whose name the user gave: `write_output`, `replacing`. It never replaces an input (see `protecting`).
  `growing` is for one that must be readable while it is written.
- A file that Linkwork reads and writes back, such as a document or a saved state: `write_back`.
"""

from __future__ import annotations

import contextlib
import os
import re
import shutil
import socket
import stat
import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sim_backend import folders
from sim_backend.model.source import LinkworkError, Problem

Inputs = Iterable[str | Path]

_HOST = f"{zlib.crc32(os.fsencode(socket.gethostname())):08x}"
_PARTIAL = re.compile(r"\.(?:(?P<host>[0-9a-f]{8})-(?P<pid>\d{1,9})-)?[0-9a-f]{32}\.partial")
_ABANDONED_SECONDS = 24 * 3600
"""A partial file of another computer is removed at this age."""
_protected: list[Callable[[], Inputs]] = []


@contextlib.contextmanager
def protecting(inputs: Callable[[], Inputs]) -> Iterator[None]:
    """Meanwhile, refuse every output of this process that would replace one of the files which `inputs` then lists."""
    _protected.append(inputs)
    try:
        yield
    finally:
        _protected.remove(inputs)


def check_output(path: Path, inputs: Inputs = ()) -> Path:
    """Return the file that an output of this name would replace, or raise if it may not. `inputs` are protected too."""
    with _explained(path):
        target = Path(os.path.realpath(path))
        if leads_outside(path):
            message = f'This is a link to "{target}", outside its folder. To write that file, name it directly.'
            raise LinkworkError(Problem(message, str(path)))
        for file in (*inputs, *(file for listed in _protected for file in listed())):
            if _same_file(target, Path(file)):
                message = f'This would overwrite "{Path(file).name}", which the simulation reads. Name another file.'
                raise LinkworkError(Problem(message, str(path)))
        _check_writable(target)
    return target


def check_named_output(path: Path, what: str, endings: tuple[str, ...], inputs: Inputs = ()) -> Path:
    """Like `check_output`, and also refuse a wrong ending or a missing folder. Call it before a long run."""
    if path.suffix.lower() not in endings:
        raise LinkworkError(f'The name of {what} must end in {endings[0]}, unlike "{path.name}".')
    if not (target := check_output(path, inputs)).parent.is_dir():
        raise LinkworkError(f'"{path.name}" cannot be written, since there is no folder "{path.parent}".')
    return target


def check_report_output(path: Path, inputs: Inputs = ()) -> None:
    check_named_output(path, "a report", (".html", ".htm"), inputs)


@contextlib.contextmanager
def replacing(path: Path, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield an empty file to fill, which becomes the output `path` if the block ends without an exception."""
    with _replacing(check_output(path, inputs)) as partial:
        yield partial


@contextlib.contextmanager
def growing(path: Path, inputs: Inputs = ()) -> Iterator[Path]:
    """Yield an empty file at the output's own path, so that what is written stays there if the process is killed.

    An earlier file waits under a hidden name meanwhile. It is put back if the block fails, and is otherwise deleted.
    Ctrl+C is no failure.
    """
    target = check_output(path, inputs)
    with _explained(path):
        earlier = target.rename(_new_partial(target.parent)) if target.exists() else None
    try:
        with _explained(path):
            target.touch(exist_ok=False)
            if earlier:
                shutil.copymode(earlier, target)
        yield target
    except Exception:
        restored, earlier = earlier, None  # Even if it cannot be put back, it must not be deleted below.
        if restored:
            with _explained(path):
                restored.replace(target)
        raise
    finally:
        if earlier:
            earlier.unlink(missing_ok=True)


def write_output(path: Path, data: bytes, inputs: Inputs = ()) -> None:
    with replacing(path, inputs) as partial:
        partial.write_bytes(data)


def write_back(path: Path, data: bytes) -> None:
    """Write a file that may be an input, and make its folder if need be.

    A link in its place may have come with someone else's folder, so the link is replaced and what it points to stays.
    Only at the top of the data folder, where the user alone can have put it, is a link followed.
    """
    with _explained(path):
        path = Path(os.path.realpath(path)) if path.parent == folders.home() else path
        _check_writable(path)
        path.parent.mkdir(parents=True, exist_ok=True)
    with _replacing(path) as partial:
        partial.write_bytes(data)


def delete(path: Path) -> None:
    """Delete a file if it exists, unless it is read-only."""
    with _explained(path, "deleted"):
        _check_writable(path)
        path.unlink(missing_ok=True)


@contextlib.contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Yield a hidden folder in `parent`, which is removed afterwards, or by `clear_stale` if the process is killed."""
    parent.mkdir(parents=True, exist_ok=True)
    folder = _new_partial(Path(os.path.realpath(parent)))
    folder.mkdir(mode=0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def clear_stale(folder: Path) -> None:
    """Remove the partial files and scratch folders that killed processes have left in a folder."""
    with contextlib.suppress(OSError):
        for found in filter(None, map(_PARTIAL.fullmatch, os.listdir(folder))):  # noqa: PTH208 - it is faster
            with contextlib.suppress(OSError):  # Another process may be clearing it too.
                status = (entry := folder / found[0]).lstat()
                if _is_abandoned(found, status.st_mtime):
                    shutil.rmtree(entry) if stat.S_ISDIR(status.st_mode) else entry.unlink()


def clear_stale_in_own_folders() -> None:
    with contextlib.suppress(OSError):
        for folder in (folders.home(), folders.cache(), *folders.home().glob("*/"), *folders.user_robots().glob("*/")):
            clear_stale(folder)


def leads_outside(path: Path) -> bool:
    """Whether `path` is a link to something outside the folder that holds it."""
    return not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(path.parent))


def _is_abandoned(name: re.Match[str], modified: float) -> bool:
    if name["host"] != _HOST:
        return time.time() - modified > _ABANDONED_SECONDS
    import psutil

    return not psutil.pid_exists(int(name["pid"]))


def _new_partial(folder: Path) -> Path:
    clear_stale(folder)
    return folder / f".{_HOST}-{os.getpid()}-{uuid.uuid4().hex}.partial"


@contextlib.contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    with _explained(target):
        partial = _new_partial(target.parent)
        partial.touch(exist_ok=False)
        try:
            if target.exists() and not target.is_symlink():
                shutil.copymode(target, partial)
            yield partial
            with partial.open("rb+") as stream:
                os.fsync(stream.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def _same_file(target: Path, other: Path) -> bool:
    """Hard links count, and so do names that differ only in case where the file system ignores that."""
    try:
        return target.samefile(other)
    except (OSError, ValueError):
        return False


def _check_writable(path: Path) -> None:
    """Replacing a file needs only its folder's permission, so the file's own is checked here."""
    if path.is_symlink() or not path.exists():
        return
    if not path.is_file():
        raise LinkworkError(Problem("This is not an ordinary file, so it was left as it is.", str(path)))
    if not path.stat().st_mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) or not os.access(path, os.W_OK):
        raise LinkworkError(Problem("The file is read-only, so it was left as it is.", str(path)))


@contextlib.contextmanager
def _explained(path: Path, verb: str = "written") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise LinkworkError(Problem(f"The file cannot be {verb}: {error.strerror or error}.", str(path))) from error
