"""Crash recovery: unsaved edits are kept on disk, so that a window which is killed loses none."""

from __future__ import annotations

import hashlib
import json
import sys
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from sim_backend import folders
from sim_backend.editing import storage
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.formats.storage.json_files import read_json


class Draft(Struct, frozen=True):
    """The unsaved text of one file."""

    file: str
    text: str
    base: str
    """This is a digest of the file from which the edits started."""


class RecoveryFile(Struct, frozen=True):
    """The unsaved edits of one window, as they are stored on disk."""

    format: Literal[1]
    drafts: list[Draft]
    loaded: list[str]
    """These robots, or this scene, were open."""


def folder() -> Path:
    return folders.home() / "recovery"


def write(file: Path, documents: Documents, loaded: list[Path]) -> None:
    """Keep what is unsaved in `file`, or delete that if nothing is."""
    drafts = [Draft(it.file, it.text, _digest(it)) for it in documents.unsaved]
    snapshot = RecoveryFile(1, drafts, [str(documents.moves.get(path, path)) for path in loaded])
    # Unlike msgspec, the json module can write the lone surrogates that stand for undecodable bytes.
    storage.write(file, json.dumps(msgspec.to_builtins(snapshot)).encode() if drafts else None)


def read(file: Path) -> RecoveryFile:
    refusal = "These recovered edits cannot be read ({}). The file is left as it is."
    return read_json(file, RecoveryFile, refusal, sys.maxsize)


def restore(snapshot: RecoveryFile, documents: Documents) -> list[Document]:
    """Put the drafts back as one step that can be undone. Return the documents whose files have changed since."""
    pairs = [(documents.open(draft.file), draft) for draft in snapshot.drafts]
    documents.apply("Recover Edits", [document.replacing_all(draft.text) for document, draft in pairs])
    return [document for document, draft in pairs if _digest(document) != draft.base]


def _digest(document: Document) -> str:
    return hashlib.sha256(document.data or b"").hexdigest()
