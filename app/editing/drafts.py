"""Keeps unsaved edits on disk while the window is open, and offers back those of a window that was killed."""

from __future__ import annotations

import contextlib
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QLockFile, QObject, QTimer

from app.editing.saving import names
from sim_backend.editing import recovery, source_locations
from sim_backend.model.source import LinkworkError, Problem
from widgets.common.notice import NoticeBar
from widgets.core.panel import Workbench
from widgets.editor.panel import EditorPanel

_INTERVAL_MS = 500


class Drafts(QObject):
    """Keeps a copy of unsaved edits on disk, to offer back after a crash.

    Each window has a file of its own, and holds a lock on it. A file whose lock is free was left behind.
    """

    def __init__(self, bench: Workbench, editor: EditorPanel, load: Callable[[Sequence[str]], None]) -> None:
        super().__init__(editor)
        self._bench, self._editor, self._load = bench, editor, load
        self.notice = NoticeBar()
        self.file = recovery.folder() / f"{uuid.uuid4().hex}.json"
        self._locks: dict[Path, QLockFile] = {}
        self._warned = False
        self._due = QTimer(self)
        self._due.setSingleShot(True)
        self._due.timeout.connect(self._keep)
        bench.documents.watch(self._on_documents)
        QTimer.singleShot(0, self, self._offer)

    def close(self) -> None:
        """Bring the file up to date. Edits that were offered and not answered stay for the next start."""
        self._due.stop()
        self._keep()
        for lock in self._locks.values():
            lock.unlock()

    def _on_documents(self) -> None:
        if not self._due.isActive():  # The timer is never restarted, or steady typing would never be kept.
            self._due.start(_INTERVAL_MS)

    def _claim(self, file: Path) -> bool:
        lock = QLockFile(str(file.with_suffix(".lock")))
        lock.setStaleLockTime(0)  # Only the end of its process frees it, however long that runs.
        if file not in self._locks and lock.tryLock(0):
            self._locks[file] = lock
            return True
        return False

    def _keep(self) -> bool:
        documents = self._bench.documents
        try:
            if documents.unsaved:
                with contextlib.suppress(OSError):  # Writing will say why.
                    self.file.parent.mkdir(parents=True, exist_ok=True)
                self._claim(self.file)
            if documents.unsaved or self.file.exists():
                waiting = self._editor.diagnostics.waiting
                loaded = [Path(waiting.source)] if waiting else source_locations.main_files(self._bench.client.model)
                recovery.write(self.file, documents, loaded)
        except LinkworkError as error:
            if not self._warned:
                message = f"Unsaved edits would not survive a crash. {error.problems[0].message}"
                self._bench.messages.failed.emit(Problem(message, str(self.file.parent)))
            self._warned = True
            return False
        self._warned = False
        return True

    def _offer(self) -> None:
        for file in filter(self._claim, sorted(recovery.folder().glob("*.json"))):
            try:
                snapshot = recovery.read(file)
            except LinkworkError as error:
                self._bench.messages.failed.emit(replace(error.problems[0], severity="warning"))
                continue
            files = ", ".join(Path(draft.file).name for draft in snapshot.drafts)
            answers = {"Restore": partial(self._restore, file, snapshot), "Discard": partial(self._drop, file)}
            self.notice.offer(f"Linkwork ended with unsaved edits to {files}.", answers)
            return

    def _restore(self, file: Path, snapshot: recovery.RecoveryFile) -> None:
        bench = self._bench
        try:
            with bench.sync.typing():
                changed = recovery.restore(snapshot, bench.documents)
        except LinkworkError as error:
            bench.messages.failed.emit(error.problems[0])
            return
        bench.sync.flush()
        self._load(snapshot.loaded)
        for draft in snapshot.drafts[:1]:
            self._editor.go_to(Problem("", draft.file))
        if self._keep():
            self._drop(file)
        if changed:
            text = f"{names(changed)} changed on disk after these edits were made. Undo shows what is there now."
            self.notice.offer(text, {"OK": self._offer})

    def _drop(self, file: Path) -> None:
        with contextlib.suppress(OSError):  # A draft that stays is only offered again.
            file.unlink()
        self._offer()
