"""Saving documents, and asking before unsaved edits are dropped."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from app.editing.questions import ask
from app.editing.save_as import ask_save_as
from sim_backend.editing import bundled
from sim_backend.editing.document import Document
from sim_backend.editing.scene.files import is_untitled
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded
from widgets.core.actions import Action
from widgets.core.panel import Workbench
from widgets.editor.panel import EditorPanel

Callback = Callable[[], object]


def _nothing() -> None:
    pass


def names(documents: Sequence[Document]) -> str:
    return ", ".join(document.path.name for document in documents)


class DocumentSaver:
    """Saves documents, and asks about unsaved edits before they would be dropped."""

    def __init__(self, window: QWidget, bench: Workbench, editor: EditorPanel) -> None:
        self._window, self._bench, self._editor = window, bench, editor
        self._followed_links: set[Path] = set()
        bench.client.loaded.connect(self._on_loaded)
        editor.close_wanted.connect(
            lambda document: self.ask_to_save([document], partial(bench.documents.close, document))
        )

    @property
    def unsaved(self) -> list[Document]:
        """The edited documents of what is open, and the one that the editor shows."""
        diagnostics, page = self._editor.diagnostics, self._editor.page
        return [
            it
            for it in self._bench.documents.unsaved
            if diagnostics.is_loaded(it)
            or diagnostics.load_for(it) is diagnostics.waiting
            or (page and page.source is it)
        ]

    def action_records(self) -> list[Action]:
        editor = self._editor

        def text() -> str:
            return f"&Save {count} Files" if (count := len(self.unsaved)) > 1 else "&Save File"

        # fmt: off
        return [
            Action("save_file", text, lambda: self.save(self._to_save()), "File", "save", "content-save-outline",
                   ("Ctrl+S",), "Save the edited files of what is open", toolbar="icon",
                   enabled=lambda: bool(self._to_save())),
            Action("revert", "Re&vert to the Saved File", self._revert, "File", "save", "file-undo-outline",
                   help="Drop the unsaved edits in the editor's tab. This can be undone",
                   enabled=lambda: bool(editor.current and editor.current.modified)),
        ]
        # fmt: on

    def save(self, documents: Sequence[Document], then: Callback = _nothing, cancelled: Callback = _nothing) -> None:
        """Save, and call `then` if every file has been written, or else `cancelled`."""
        if untitled := next((document for document in documents if is_untitled(document.path)), None):
            rest = [document for document in documents if document is not untitled]
            ask_save_as(self._window, self._bench, untitled, partial(self.save, rest, then, cancelled), cancelled)
        elif linked := [document for document in documents if document.path in self._bench.documents.linked]:
            text = "A link leads out of the folder of what is open. Saving would change:"
            answers = {"Save &There": partial(self._save_linked, documents, then, cancelled)}
            ask(self._window, "Save", text, answers, [document.file for document in linked], cancelled=cancelled)
        elif changed := [document for document in documents if self._changed_on_disk(document)]:
            text = f"Another program has changed {names(changed)}. Saving puts your text in place of that."
            ask(
                self._window,
                "Save",
                text,
                {"&Save Mine": partial(self._write, documents, then, cancelled)},
                cancelled=cancelled,
            )
        else:
            self._write(documents, then, cancelled)

    def ask_to_save(self, documents: Sequence[Document], then: Callback, cancelled: Callback = _nothing) -> None:
        """Ask whether to save or discard the edits of these documents, and go on unless that is cancelled or fails."""

        def discard() -> None:
            for document in documents:
                self._bench.documents.close(document)
            then()

        answers: dict[str, Callable[[], object]] = {
            "&Save": partial(self.save, documents, then, cancelled),
            "&Discard": discard,
        }
        ask(self._window, "Unsaved Edits", f"Save the edits to {names(documents)}?", answers, cancelled=cancelled)

    def before_replacing(
        self, then: Callback, cancelled: Callback = _nothing, keeping: Collection[Document] = ()
    ) -> None:
        """Go on to open something else, once unsaved edits have been saved or discarded.

        The documents in `keeping` belong to what is being opened, so their edits are not left behind.
        """

        def carry_on() -> None:
            self._bench.sync.flush()  # The worker must not load with texts that were just discarded.
            then()

        if unsaved := [it for it in self._bench.documents.unsaved if it not in keeping]:
            self.ask_to_save(unsaved, carry_on, cancelled)
        else:
            then()

    def _save_linked(self, documents: Sequence[Document], then: Callback, cancelled: Callback) -> None:
        self._followed_links |= {document.path for document in documents}
        self._bench.documents.linked -= self._followed_links
        self.save(documents, then, cancelled)

    def _on_loaded(self, loaded: Loaded) -> None:
        documents = self._bench.documents
        documents.linked = (documents.linked | set(map(Path, loaded.model.linked_files))) - self._followed_links

    def _to_save(self) -> list[Document]:
        """With nothing edited, saving a bundled file still makes the user's copy."""
        current = self._editor.current
        homeless = current and current.exists and (bundled.is_bundled(current.path) or is_untitled(current.path))
        copied = [current] if current and homeless else []
        return self.unsaved or copied

    def _changed_on_disk(self, document: Document) -> bool:
        with contextlib.suppress(LinkworkError):  # Writing will say what is wrong there.
            return document.path.exists() and self._bench.documents.changed_on_disk(document)
        return False

    def _write(self, documents: Sequence[Document], then: Callback, cancelled: Callback) -> None:
        bench, saved = self._bench, []
        for document in documents:
            try:
                with bench.sync.typing():  # Text with errors can be saved, and that is no cause for alarm.
                    bench.documents.save(document)
                saved.append(document)
            except LinkworkError as error:
                bench.messages.failed.emit(error.problems[0])
        if saved:
            bench.messages.said.emit(f"Saved {names(saved)} in {saved[0].path.parent}")
        if len(saved) == len(documents):
            then()
        else:
            cancelled()

    def _revert(self) -> None:
        if document := self._editor.current:
            self._bench.documents.apply("Revert", [document.replacing_all(document.saved_text)])
