"""Follows what other programs do to the files that are open."""

from __future__ import annotations

import contextlib
from functools import partial

from PySide6.QtCore import QFileSystemWatcher, QObject, QTimer
from PySide6.QtGui import QGuiApplication

from app.editing.saving import names
from sim_backend.editing.document import Document
from sim_backend.model.source import LinkworkError
from widgets.common.notice import NoticeBar
from widgets.core.panel import Workbench
from widgets.editor.diagnostics import Diagnostics

_PAUSE_MS = 200
"""Many programs save in several steps."""


class DiskWatch(QObject):
    """Reloads the open files that another program changes, and asks first if they have unsaved edits."""

    def __init__(self, bench: Workbench, diagnostics: Diagnostics, parent: QObject) -> None:
        super().__init__(parent)
        self._bench, self._diagnostics = bench, diagnostics
        self.notice = NoticeBar()
        self._watcher = QFileSystemWatcher(self)
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._compare)
        self._watcher.fileChanged.connect(self._soon)
        self._watcher.directoryChanged.connect(self._soon)
        application = QGuiApplication.instance()
        assert isinstance(application, QGuiApplication)
        application.applicationStateChanged.connect(self._soon)  # Network drives send no word of changes.
        bench.client.loaded.connect(self._watch)
        diagnostics.refused.connect(self._watch)
        bench.documents.on_save.append(self._soon)

    def _soon(self, *_: object) -> None:
        self._pause.start(_PAUSE_MS)

    def _watch(self) -> None:
        """Watch the folders too, since the watcher loses a replaced file and never knew a new one."""
        documents = self._bench.documents
        for file in self._diagnostics.loaded_files:
            with contextlib.suppress(LinkworkError):
                documents.open(file)
        wanted = {str(path) for it in documents for path in (it.path, it.path.parent) if path.exists()}
        watched = {*self._watcher.files(), *self._watcher.directories()}
        if watched - wanted:
            self._watcher.removePaths(list(watched - wanted))
        if wanted - watched:
            self._watcher.addPaths(list(wanted - watched))

    def _compare(self) -> None:
        self._watch()
        clashes = []
        for document in self._bench.documents:
            with contextlib.suppress(LinkworkError):  # What cannot be read now is left as it was.
                if not self._bench.documents.changed_on_disk(document):
                    continue
                if document.modified and document.path.exists():
                    clashes.append(document)
                else:
                    self._reload([document], keep_text=False)
        if clashes:
            answers = {"Reload": False, "Keep Mine": True}
            self.notice.offer(
                f"Another program has changed {names(clashes)}, and you have unsaved edits.",
                {name: partial(self._reload, clashes, keep_text=keep) for name, keep in answers.items()},
            )
        else:
            self.notice.hide()

    def _reload(self, documents: list[Document], *, keep_text: bool) -> None:
        messages = self._bench.messages
        for document in documents:
            try:
                self._bench.documents.reload(document, keep_text=keep_text)
            except LinkworkError as error:
                messages.failed.emit(error.problems[0])
                continue
            if document.data is None:
                messages.said.emit(f"{document.path.name} has been deleted. Its text is kept here, unsaved.")
            elif not keep_text:
                messages.said.emit(f"Reloaded {document.path.name}, which another program changed.")
