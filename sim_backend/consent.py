"""Which plug-in code the user has agreed to run. Consent is for one file with one content."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Literal

import msgspec

from sim_backend import folders
from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes
from sim_backend.formats.storage.output import write_back
from sim_backend.model.source import LinkworkError, Problem

_LOCK_SECONDS = 20


class _ConsentFile(msgspec.Struct):
    format: Literal[1]
    agreed: dict[str, str]
    """This maps each file's path to the SHA-256 of the content that the user agreed to."""


def consent_file() -> Path:
    return folders.home() / "consent.json"


def digest_of(code: bytes) -> str:
    """Return the SHA-256 that identifies a plug-in's content."""
    return hashlib.sha256(code).hexdigest()


def may_run(file: Path, digest: str) -> bool:
    """Return whether the code is a bundled plug-in, or is the content that the user has agreed to for this file.

    Consent is tied to the path because code can import its neighbours. Bundled plug-ins import none.
    """
    bundled = (*folders.BUNDLED_ROBOTS.glob("*/*.py"), *folders.BUNDLED_SCENES.glob("*.py"))
    if any(digest_of(it.read_bytes()) == digest for it in bundled):
        return True
    try:
        return _read().agreed.get(os.path.realpath(file)) == digest
    except LinkworkError:
        return False


def agree(file: Path, digest: str) -> None:
    """Remember that the user lets `file` run while it has that content, in place of any earlier one."""
    from filelock import FileLock

    try:
        folders.home().mkdir(parents=True, exist_ok=True)
        with FileLock(folders.home() / "consent.lock", timeout=_LOCK_SECONDS):  # Another process may be adding to it.
            record = _read()
            record.agreed[os.path.realpath(file)] = digest
            write_back(consent_file(), msgspec.json.format(msgspec.json.encode(record)))
    except OSError as error:
        cause = error.strerror or "another Linkwork is holding the file"
        raise LinkworkError(Problem(f"Your consent cannot be saved: {cause}.", str(consent_file()))) from error


def _read() -> _ConsentFile:
    if not consent_file().exists():
        return _ConsentFile(1, {})
    try:
        return msgspec.json.decode(read_bytes(consent_file(), limits.TEXT_BYTES).decode("utf-8-sig"), type=_ConsentFile)
    except (msgspec.DecodeError, UnicodeError) as error:
        message = f"The list of plug-ins that may run cannot be read ({error}). Mend the file, or delete it."
        raise LinkworkError(Problem(message, str(consent_file()))) from error
