"""Which plug-in code the user has agreed to run: single files with one content, and folders of the user's own."""

from __future__ import annotations

import contextlib
import hashlib
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal

import msgspec
import platformdirs

from sim_backend import folders
from sim_backend.formats.catalog import MANIFEST
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.storage.json_files import read_json
from sim_backend.formats.storage.output import write_back
from sim_backend.model.source import LinkworkError, Problem

_LOCK_SECONDS = 20


class _ConsentFile(msgspec.Struct, omit_defaults=True):
    format: Literal[1]
    agreed: dict[str, str]
    """This maps each file's path to the SHA-256 of the content that the user agreed to."""
    folders: list[str] = msgspec.field(default_factory=list)
    """Python plug-ins in these folders may run whatever they hold."""


def consent_file() -> Path:
    return folders.home() / "consent.json"


def digest_of(code: bytes) -> str:
    """Return the SHA-256 that identifies a file's content."""
    return hashlib.sha256(code).hexdigest()


def unagreed(digests: Mapping[Path, str]) -> dict[Path, str]:
    """Return those of a plug-in's files that may not run with this content. The plug-in's own file comes first.

    A file may run if it is a bundled plug-in, if the user has agreed to this content at this path, or if the plug-in
    lies in an allowed folder and the file really is in or below that folder.
    """
    bundled_files = (*folders.BUNDLED_ROBOTS.glob("*/*.py"), *folders.BUNDLED_SCENES.glob("*.py"))
    bundled = {digest_of(it.read_bytes()) for it in bundled_files}
    try:
        record = _read()
    except LinkworkError:
        record = _ConsentFile(1, {})
    folder = absolute(next(iter(digests))).parent

    def may_run(file: Path, digest: str) -> bool:
        if digest in bundled or record.agreed.get(str(file)) == digest:
            return True
        inside = str(folder) in record.folders and file.is_relative_to(folder) and file.suffix.lower() == ".py"
        return inside and not _refusal(file.parent)

    return {file: digest for file, digest in digests.items() if not may_run(absolute(file), digest)}


def agree(file: Path, digest: str) -> None:
    """Remember that the user lets `file` run while it has that content, in place of any earlier one."""
    with _changing() as record:
        record.agreed[os.path.realpath(file)] = digest


def allowed_folders() -> list[Path]:
    try:
        return list(map(Path, _read().folders))
    except LinkworkError:
        return []


def allow_folder(folder: Path) -> None:
    """Remember that the user lets the Python plug-ins of a folder run, whatever they hold now or later."""
    require_allowable(folder := absolute(folder))
    with _changing() as record:
        record.folders = sorted({*record.folders, str(folder)})


def require_allowable(folder: Path) -> None:
    if reason := _refusal(absolute(folder)):
        advice = "Save the scene, or move the robot, to a folder of its own."
        raise LinkworkError(f'"{folder}" cannot be allowed: {reason}. {advice}')


def withdraw_folder(folder: Path) -> None:
    with _changing() as record:
        record.folders = [it for it in record.folders if it != str(folder)]


def _refusal(folder: Path) -> str:
    """Return why a folder, given with its links resolved, can never be allowed, or nothing if it can."""
    if absolute(Path.home()).is_relative_to(folder):
        return "it is your home folder, or holds it"
    if folder in map(absolute, (platformdirs.user_downloads_dir(), tempfile.gettempdir())):
        return "other people's files arrive there"
    # Linkwork unpacks every zip into a folder among the user's scenes. One from elsewhere shows by its manifest.
    unpacked = folder.parent.is_relative_to(absolute(folders.home() / "scenes"))
    if unpacked or any(os.path.lexists(it / MANIFEST) for it in (folder, *folder.parents)):
        return "it belongs to an unpacked bundle"
    return ""


@contextlib.contextmanager
def _changing() -> Iterator[_ConsentFile]:
    from filelock import FileLock

    try:
        folders.home().mkdir(parents=True, exist_ok=True)
        with FileLock(folders.home() / "consent.lock", timeout=_LOCK_SECONDS):  # Another process may be adding to it.
            yield (record := _read())
            write_back(consent_file(), msgspec.json.format(msgspec.json.encode(record)))
    except OSError as error:
        cause = error.strerror or "another Linkwork is holding the file"
        raise LinkworkError(Problem(f"Your consent cannot be saved: {cause}.", str(consent_file()))) from error


def _read() -> _ConsentFile:
    if not consent_file().exists():
        return _ConsentFile(1, {})
    refusal = "The list of plug-ins that may run cannot be read ({}). Mend the file, or delete it."
    return read_json(consent_file(), _ConsentFile, refusal)
