"""Keeps the simulation in step with the documents, whichever tool has changed them."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer, Signal

from sim_backend.commands.files import Reread
from sim_backend.editing import bundled
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Loaded, Reply
from widgets.core.client import SimulationClient

TYPING_PAUSE_MS = 350
Versions = dict[Document, int]


class DocumentSync(QObject):
    """Sends edited documents to the simulation, so that its model follows their text.

    Make it before any panel, so that the documents know which text a model came from before a panel asks.
    """

    read = Signal(Reply, object)
    """The worker has read the texts, or failed to. The signal carries its reply and the versions it read."""
    failed = Signal(Problem)
    """An edit that was not typed has left an error. Typed ones are the editor's to show."""

    def __init__(self, client: SimulationClient, documents: Documents) -> None:
        super().__init__(client)
        self._client, self._documents = client, documents
        self._sent = documents.revision
        self._loaded: Versions = {}
        self._in_flight: list[Versions] = []
        self._typing = self._typed = False
        self._pause = QTimer(self)
        self._pause.setSingleShot(True)
        self._pause.timeout.connect(self._when_free)
        documents.watch(self._on_documents)
        client.loaded.connect(self._on_loaded)

    @property
    def settled(self) -> bool:
        """Whether the worker has answered for the texts as they are."""
        return not self._in_flight and not self._pause.isActive() and self._sent == self._documents.revision

    @contextmanager
    def typing(self) -> Iterator[None]:
        """Edits made inside are followed after a pause, and their errors raise no alarm."""
        self._typing = True
        try:
            yield
        finally:
            self._typing = False

    def flush(self, then: Callable[[], object] | None = None) -> None:
        """Send what is new at once. With `then`, reread in any case, and call it if the texts have no error."""
        self._pause.stop()
        self._leave_bundled_scene()
        if then or self._sent != self._documents.revision:
            self._sent, moves = self._documents.revision, dict(self._documents.moves)
            versions = {document: document.version for document in self._documents}
            self._in_flight.append(versions)
            parsed = self._documents.take_read_scene()
            moved = {str(old): str(new) for old, new in moves.items()}
            # A reread that is asked for must see the files on disk too, so it takes nothing ready-made.
            command = Reread(self._documents.texts(), moved, None if then else parsed)
            self._client.send(command, partial(self._on_reply, versions, moves, self._typed and not then, then))
            if not self._client.alive:  # The client keeps it for the next worker, and nothing answers.
                self._in_flight.clear()

    def _on_documents(self) -> None:
        if self._sent != self._documents.revision:
            self._typed = self._typing
            self._pause.start(TYPING_PAUSE_MS if self._typing else 0)

    def _when_free(self) -> None:
        """A drag makes edits faster than the worker reads them, so only the newest waits."""
        if not self._in_flight:
            self.flush()

    def _leave_bundled_scene(self) -> None:
        """A bundled scene places bundled robots only, so an edited robot shows in a copy of the scene."""
        model, moves = self._client.model, self._documents.moves
        placed = (Path(robot.file) for robot in model.robots if robot.origin.span.file)
        if model.file and bundled.is_bundled(Path(model.file)) and any(file in moves for file in placed):
            try:
                self._documents.own(model.file)
            except LinkworkError as error:
                self.failed.emit(error.problems[0])

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh and not self._in_flight and self._sent == self._documents.revision:
            self._documents.moves.clear()
            self._loaded = {document: document.version for document in self._documents}
        self._mark(self._in_flight[0] if self._in_flight else self._loaded)

    def _on_reply(
        self, versions: Versions, moves: dict[Path, Path], quiet: bool, then: Callable[[], object] | None, reply: Reply
    ) -> None:
        self._in_flight = [each for each in self._in_flight if each is not versions]
        if reply.ok:
            self._loaded = versions
            for old, _ in moves.items() & self._documents.moves.items():
                del self._documents.moves[old]
        elif not quiet and reply.problems:
            self.failed.emit(next((it for it in reply.problems if it.severity == "error"), reply.problems[0]))
        self._mark(self._loaded)
        self.read.emit(reply, versions)
        if then and reply.ok:
            then()
        if not self._pause.isActive() and self._client.alive:
            self._when_free()

    def _mark(self, versions: Versions) -> None:
        for document, version in versions.items():
            document.mark_loaded(version)
