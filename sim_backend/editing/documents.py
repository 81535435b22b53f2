"""Every open document, and the one undo stack that typing and all other tools share.

    conf = documents.open(conf_file(Path(robot.file)))
    with documents.step("Bind a Key"):
        if not conf.exists:
            documents.apply("", [Edit(conf.file, 0, 0, "<conf/>\\n")])
        documents.apply("", [markup.insert_child(conf, conf.root, markup.tag("controllers"))])

The edits of one `apply` all count in the text as it was before it. Elements are stale after it: take `root` again.
"""

from __future__ import annotations

import itertools
import re
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from sim_backend.editing import bundled, storage
from sim_backend.editing.document import Document, Edit
from sim_backend.formats.reading import ReadResult
from sim_backend.formats.scenebuilder.conf import CONF_ENDING
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.storage.installed import installed
from sim_backend.formats.storage.output import leads_outside
from sim_backend.formats.syntax import xmltree
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.source import LinkworkError, Problem, Span

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_NO_FILE = "<conf/>"
"""A reader gets this text for a saved file whose creation has been undone."""


@dataclass(frozen=True)
class Replacement:
    """One replacement of text that has been made, with the old text for undoing it."""

    document: Document
    start: int
    old: str
    new: str

    def reversed(self) -> Replacement:
        return Replacement(self.document, self.start, self.new, self.old)


@dataclass
class UndoStep:
    """The changes that one Undo takes back. Consecutive steps with the same `merge` key become one."""

    label: str
    merge: Hashable = None
    changes: list[Replacement] = field(default_factory=list)


class Documents:
    """Holds the open documents, applies edits to them, and undoes, redoes and saves those edits."""

    def __init__(self) -> None:
        self.moves: dict[Path, Path] = {}
        """This maps each moved file to its new path, until the simulation has switched to that path."""
        self.copies: list[Path] = []
        """Editing has made these copies of bundled robots and scenes."""
        self.linked: set[Path] = set()
        """A symbolic link leads out of a robot's or scene's folder to these files. They are not saved while listed."""
        self.revision = 0
        """This grows with every change that could alter the result of reading the files."""
        self.on_save: list[Callable[[Document], None]] = []
        self._watchers: list[Callable[[], None]] = []
        self._open: dict[Path, Document] = {}
        self._done: list[UndoStep] = []
        self._undone: list[UndoStep] = []
        self._step: UndoStep | None = None
        self._read_scene: tuple[dict[str, str], ReadResult] | None = None

    def keep_read_scene(self, scene: ReadResult) -> None:
        """Keep the scene that an edit has just read from the present texts, so that nobody need read it again."""
        self._read_scene = self.texts(), scene

    def take_read_scene(self) -> ReadResult | None:
        """Return the kept scene if the texts are still those that it was read from, and forget it."""
        kept, self._read_scene = self._read_scene, None
        return kept[1] if kept and kept[0] == self.texts() else None

    def __iter__(self) -> Iterator[Document]:
        return iter(list(self._open.values()))

    def watch(self, changed: Callable[[], None]) -> None:
        """Have `changed` called after every step, undo, save, move and close."""
        self._watchers.append(changed)

    def get(self, file: str | Path) -> Document | None:
        return self._open.get(self._resolve(file))

    def open(self, file: str | Path) -> Document:
        """Return a file's document, reading it if need be. The file need not exist."""
        path = self._resolve(file)
        if path not in self._open:
            if str(file).endswith(CONF_ENDING) and leads_outside(Path(file)):
                self.linked.add(path)
            self._open[path] = Document(path)
        return self._open[path]

    def element(self, span: Span) -> Element:
        """Return the element that an `Origin.span` of the loaded model names, in the text as it is now."""
        document = self.open(span.file)
        place = document.present_range(span.start, span.end)
        found = next((it for it in document.root.walk() if place and it.span.start == place[0]), None)
        if found is None:
            raise LinkworkError(Problem.at(span, "This element is no longer in the text."))
        return found

    @property
    def unsaved(self) -> list[Document]:
        return [document for document in self if document.modified]

    def texts(self) -> dict[str, str]:
        """Return the unsaved texts by file. An undecodable byte becomes a character that XML refuses."""
        return {it.file: _LONE_SURROGATE.sub("\x1a", it.text) if it.exists else _NO_FILE for it in self.unsaved}

    def parse(self, text: str, file: str) -> Element:
        """Return the tree of a text. If an open document has that text, share its tree, so an edit is parsed once."""
        document = self._open.get(Path(file))
        return document.root if document and document.text == text else xmltree.parse(text, file)

    def apply(self, label: str, edits: Iterable[Edit], merge: Hashable = None) -> None:
        """Make edits as one step, all or none. Steps in a row with the same `merge` become one, until `seal`."""
        with self.step(label, merge) as step:
            placed = [(self.open(edit.file), edit) for edit in edits]
            placed.sort(key=lambda pair: (pair[0].file, pair[1].start, pair[1].end))
            for (first, before), (second, after) in itertools.pairwise(placed):
                if first is second and before.end > after.start:
                    raise ValueError(f"edits overlap: {before} and {after}")
            for document, edit in reversed(placed):
                if not 0 <= edit.start <= edit.end <= len(document.text):
                    raise ValueError(f"the edit is outside the text: {edit}")
                if (old := document.text[edit.start : edit.end]) != edit.text:
                    document = self.own(document.path)
                    step.changes.append(Replacement(document, edit.start, old, edit.text))
                    self._make(step.changes[-1])

    @contextmanager
    def step(self, label: str, merge: Hashable = None) -> Iterator[UndoStep]:
        """Make one step of every `apply` inside. An exception takes them all back."""
        if self._step:
            yield self._step
            return
        step = self._step = UndoStep(label, merge)
        try:
            yield step
        except BaseException:
            self._take_back(step)
            raise
        else:
            if step.changes and merge is not None and self._done and self._done[-1].merge == merge:
                self._done[-1].changes += step.changes
            elif step.changes:
                self._done.append(step)
            if step.changes:
                self._undone.clear()
        finally:
            self._step = None
            self._notify()

    def seal(self) -> None:
        """End a run of merging steps, as when the mouse button is let go."""
        if self._done:
            self._done[-1].merge = None

    def cancel(self, merge: Hashable) -> None:
        """Take back the run of steps that is merging under this key, and leave nothing to redo."""
        if merge is not None and self._done and self._done[-1].merge == merge:
            self._take_back(self._done.pop())
            self._notify()

    @property
    def next_undo(self) -> UndoStep | None:
        return self._done[-1] if self._done else None

    @property
    def next_redo(self) -> UndoStep | None:
        return self._undone[-1] if self._undone else None

    def undo(self) -> Replacement | None:
        """Take back the last step, and return the last replacement that this made."""
        if not self._done:
            return None
        self.seal()
        self._undone.append(step := self._done.pop())
        self.seal()
        self._take_back(step)
        self._notify()
        return step.changes[0].reversed()

    def redo(self) -> Replacement | None:
        if not self._undone:
            return None
        self._done.append(step := self._undone.pop())
        for change in step.changes:
            self._make(change)
        self._notify()
        return step.changes[-1]

    def own(self, file: str | Path) -> Document:
        """Return a document that may be written to. For a bundled file that is the user's copy, made now."""
        document = self.open(file)
        if document.path in installed():
            raise LinkworkError(f'This file is part of pybullet. To edit it, open a copy of "{document.path.parent}".')
        if not bundled.is_bundled(document.path):
            return document
        moves, made = bundled.copy_for_editing(document.path)
        clash = next((new for old, new in moves.items() if new in self._open and self._open[new].modified), None)
        if clash:
            raise bundled.already_owned(clash.parent.name)
        self.copies += made
        self.moves = {old: new for old, new in self.moves.items() if new not in moves} | moves
        self.revision += 1
        for old, new in moves.items():
            if old in self._open:
                self._forget(self._open.get(new))
                self._open[new] = self._open.pop(old)
                self._open[new].path = new
        if not self._step:
            self._notify()
        return document

    def save(self, document: Document) -> None:
        """Write a document, whatever errors its text has. If that fails, the file and the document stay as they are."""
        if document.path in self.linked:
            message = f'A link leads out of its folder to "{document.path}". To write that file, use File > Save.'
            raise LinkworkError(Problem(message, document.file))
        self.own(document.path)
        data = storage.to_bytes(document.text, document.data or b"", document.path) if document.exists else None
        storage.write(document.path, data)
        document.data, document.saved_text = data, document.text
        self.revision += 1
        self.copies = [copy for copy in self.copies if not document.path.is_relative_to(copy)]
        self.seal()
        for saved in self.on_save:
            saved(document)
        self._notify()

    def save_as(self, document: Document, path: Path, text: str) -> None:
        """Write `text` to a file that takes a document's place. Its steps can be undone if the text is its own."""
        data = storage.to_bytes(text, document.data or b"", path)
        storage.write(path, data)
        self._forget(self._open.get(path))
        self.moves = {old: path if new == document.path else new for old, new in self.moves.items() if old != path}
        self.moves[document.path] = path
        if text == document.text:
            self._open[path] = self._open.pop(document.path)
            document.path, document.data, document.saved_text = path, data, text
        else:
            self._forget(document)
        self.revision += 1
        self.seal()
        for saved in self.on_save:
            saved(self.open(path))
        self._notify()

    def changed_on_disk(self, document: Document) -> bool:
        return storage.read(document.path) != document.data

    def reload(self, document: Document, *, keep_text: bool = False) -> None:
        """Take what the disk now holds, as a step that can be undone; or only note it, and keep the present text.

        The text of a file that has been deleted is always kept.
        """
        data = storage.read(document.path)
        document.saved_text, document.data = storage.to_text(data or b"", document.path), data
        self.revision += 1
        with self.step(f"Reload {document.path.name}") as step:
            edit = document.replacing_all(document.saved_text)
            if document.modified and data is not None and not keep_text:
                step.changes.append(Replacement(document, edit.start, document.text[edit.start : edit.end], edit.text))
                self._make(step.changes[-1])

    def close(self, document: Document) -> None:
        """Drop a document, with its unsaved edits and its part in the undo stack."""
        self._forget(document)
        self._notify()

    def restore_bundled(self, file: Path) -> Path:
        """Go back to the bundled robot. Set the user's copy aside with its unsaved edits, and return where."""
        folder = bundled.robot_folder(file)
        inside = [document for document in self if document.path.is_relative_to(folder)]
        for document in inside:
            if document.modified:
                self.save(document)
        aside = bundled.restore(folder)
        for document in inside:
            self._forget(document)
        self.moves = {old: new for old, new in self.moves.items() if not new.is_relative_to(folder)}
        self.moves[file] = bundled.original(file) or file
        self.revision += 1
        self._notify()
        return aside

    def drop_unused_copies(self) -> None:
        """Delete the copies whose edits were never saved, which would hide the bundled originals for nothing."""
        for copy in self.copies:
            bundled.drop_if_unchanged(copy)
        self.copies.clear()

    def _forget(self, document: Document | None) -> None:
        if document and self._open.get(document.path) is document:
            del self._open[document.path]
            self.revision += document.modified
            for steps in (self._done, self._undone):
                for step in steps:
                    step.changes = [change for change in step.changes if change.document is not document]
                steps[:] = [step for step in steps if step.changes]

    def _resolve(self, file: str | Path) -> Path:
        path = Path(file) if Path(file) in self._open else absolute(file)
        return self.moves.get(path, path)

    def _make(self, change: Replacement) -> None:
        change.document.replace(change.start, change.start + len(change.old), change.new)
        self.revision += 1

    def _take_back(self, step: UndoStep) -> None:
        for change in reversed(step.changes):
            self._make(change.reversed())

    def _notify(self) -> None:
        for changed in self._watchers:
            changed()
