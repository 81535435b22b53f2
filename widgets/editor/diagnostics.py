"""The problems of every document, whether it is part of what is loaded or could not be loaded at all."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QObject, Signal

from sim_backend import formats
from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.files import Check, Load
from sim_backend.editing import source_locations
from sim_backend.editing.document import Document
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Loaded, Reply
from widgets.core.document_sync import Versions
from widgets.core.panel import Workbench

_BROKEN = "Broken XML"
_Found = tuple[Problem, Document, int]
"""Each entry is a problem, its document, and the version of the text in which it was found."""


class Diagnostics(QObject):
    """Tracks the errors and warnings of every open document as its text changes."""

    changed = Signal()
    refused = Signal(Path)
    """A load has failed, for errors in this robot or scene."""

    def __init__(self, bench: Workbench, parent: QObject) -> None:
        super().__init__(parent)
        self._bench = bench
        self.loaded_files: list[Path] = []
        self.waiting: Load | None = None
        """This is the load that failed last. It is retried as soon as an edit has mended its files."""
        self.on_show: Document | None = None
        self._waiting_files: list[Path] = []
        self._of_loaded: list[_Found] = []
        self._of_others: list[_Found] = []
        self._warnings: tuple[Problem, ...] = ()
        self._checking = False
        bench.client.loaded.connect(self._on_loaded)
        bench.client.replied.connect(self._on_reply)
        bench.sync.read.connect(self._on_read)

    @property
    def stale(self) -> bool:
        """Whether errors keep the model behind the text."""
        return any(problem.severity == "error" for problem, _, _ in self._of_loaded)

    def of(self, document: Document) -> list[Problem]:
        """Return a document's problems in the order of its text, each at the place where it now lies."""
        problems = []
        for problem, owner, version in self._of_loaded if self.is_loaded(document) else self._of_others:
            if owner is document and not problem.end:
                problems.append(problem)
            elif owner is document and (place := document.present_range(problem.start, problem.end, version)):
                problems.append(replace(problem, start=place[0], end=place[1]))
        return sorted(dict.fromkeys(problems), key=lambda it: (it.line, it.start))

    def is_loaded(self, document: Document) -> bool:
        documents = self._bench.documents
        return any(document is owner for _, owner, _ in self._of_loaded) or any(
            documents.get(file) is document for file in self.loaded_files
        )

    def load_for(self, document: Document) -> Load:
        """Return the command that loads the robot or scene to which a document belongs."""
        if self.waiting and any(self._bench.documents.get(file) is document for file in self._waiting_files):
            return self.waiting
        return Load(document.file, alone=True)

    def loaded_with(self, document: Document) -> list[Document]:
        """Return the open documents that are known to belong to the same robot or scene as this one."""
        documents = self._bench.documents
        if self.is_loaded(document):
            return list(filter(self.is_loaded, documents))
        files = self._waiting_files if self.load_for(document) is self.waiting else [formats.conf_file(document.path)]
        return [document, *filter(None, map(documents.get, files))]

    def check(self) -> None:
        """Have the worker read the document on show, if that is no part of what is loaded."""
        document, client = self.on_show, self._bench.client
        usable = client.alive and client.editable
        if document and not self.is_loaded(document) and document.exists and usable and not self._checking:
            load = self.load_for(document)
            if load is self.waiting or document.path.suffix.lower() == ".xml":
                documents, self._checking = self._bench.documents, True
                versions = {each: each.version for each in documents}
                client.send(Check(load.source, documents.texts()), partial(self._on_checked, load, versions))

    def _on_checked(self, load: Load, versions: Versions, reply: Reply) -> None:
        self._checking = False
        self._of_others = self._placed(reply.problems, versions, self._of_others)
        self.changed.emit()
        if any(document.version != version for document, version in versions.items()):
            self.check()
        elif reply.ok and load is self.waiting:
            self._bench.sync.flush()
            self._bench.client.send(load)

    def _on_loaded(self, loaded: Loaded) -> None:
        self.loaded_files = (
            [] if not self._bench.client.editable else source_locations.all_files(loaded.model)
        )  # A service's files are on another machine.
        self._warnings = loaded.problems
        self._of_loaded = self._placed(loaded.problems, {}, [])
        self.changed.emit()

    def _on_read(self, reply: Reply, versions: Versions) -> None:
        self._of_loaded = self._placed(self._warnings if reply.ok else reply.problems, versions, self._of_loaded)
        self.changed.emit()
        self.check()

    def _on_reply(self, command: Command, reply: Reply) -> None:
        if isinstance(command, Console) and (reply.ok or any(problem.file for problem in reply.problems)):
            command = command.resolved()
        if not isinstance(command, Load):
            return
        self.waiting, self._waiting_files = None, []
        if any(problem.file for problem in reply.problems):
            with contextlib.suppress(LinkworkError):  # What cannot be found or read cannot be mended here either.
                document = self._bench.documents.open(formats.locate(command.source))
                self._of_others = self._placed(reply.problems, {}, [])
                self.waiting = replace(command, source=document.file, run=False)
                self._waiting_files = [document.path, formats.conf_file(document.path)]
                self._waiting_files += [owner.path for _, owner, _ in self._of_others]
                self.refused.emit(document.path)
        self.changed.emit()

    def _placed(self, problems: Iterable[Problem], versions: Versions, earlier: list[_Found]) -> list[_Found]:
        found: list[_Found] = []
        for problem in problems:
            try:
                document = self._bench.documents.open(problem.file) if problem.file else None
            except LinkworkError:
                continue
            if document:
                found.append((problem, document, versions.get(document, document.version)))
        # The reader gets no further than broken XML, so what it found before in untouched text still stands.
        broken = {document for problem, document, _ in found if problem.message.startswith(_BROKEN)}
        return found + [
            (problem, owner, then)
            for problem, owner, then in earlier
            if owner in broken and not problem.message.startswith(_BROKEN)
            if problem.end and not owner.touched(problem.start, problem.end, then)
        ]
