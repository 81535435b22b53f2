"""What the tree, the form and the tools share: the scene's editor, and one way to try an edit."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication

from sim_backend.commands.files import Load
from sim_backend.editing.scene import files
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import MadeElsewhereError, Outline
from sim_backend.editing.scene.unrolling import unroll
from sim_backend.formats.scenebuilder.conf import Up
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.pose import FloatArray, Pose
from sim_backend.model.rotations import row_pose
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.notice import NoticeBar
from widgets.core.panel import Workbench
from widgets.viewport import Viewport

_SAG = 2e-3
"""A drive yields by less than this under its load, in radians or metres."""


class EditSession(QObject):
    """What every tool that edits a scene shares: the scene's editor, and the hidden and locked paths."""

    changed = Signal()
    """The outline has changed, or what is hidden or locked has."""
    preview_changed = Signal()
    added = Signal()
    """Something new has been made, and is selected."""

    def __init__(self, bench: Workbench, view: Viewport) -> None:
        super().__init__(view)
        self.bench, self.view = bench, view
        self.editor = SceneEditor(bench.documents, bench.client.model)
        self.notice = NoticeBar()
        self.hidden: set[str] = set()
        self.locked: set[str] = set()
        """Each path stands for all that is below it. Neither these nor `hidden` are saved in a document."""
        self.up_axis: Up = "y"
        """A new scene has this up axis, which is the one that the user chose last."""
        self.snapping = True
        self.local_axes = False
        self.preview_lines: list[FloatArray] = []
        """These lines preview what an open dialog would make."""
        self._outline = self.editor.outline
        self._soon = QTimer(self)
        self._soon.setSingleShot(True)
        self._soon.timeout.connect(self.changed)
        bench.client.loaded.connect(self._on_loaded)
        bench.sync.read.connect(self._on_read)
        bench.selection.in_text = lambda path: path in self.outline.nodes

    @property
    def outline(self) -> Outline:
        """The last outline that could be made, which is out of date while a text is not valid XML."""
        with contextlib.suppress(LinkworkError):
            if self.bench.client.editable:
                self._outline = self.editor.outline
        return self._outline

    @property
    def usable(self) -> bool:
        return self.bench.client.alive and self.bench.client.editable

    @property
    def selected(self) -> list[Node]:
        """An axis that has no element stands for its joint."""
        if not (paths := self.bench.selection.paths):
            return []
        nodes = self.outline.nodes
        found = (nodes.get(path) or nodes.get(path.rpartition("/")[0] or path) for path in paths)
        return list(dict.fromkeys(filter(None, found)))

    @property
    def paths(self) -> list[str]:
        return [node.path for node in self.selected]

    def poses(self) -> dict[str, Pose]:
        """Return where bodies are now, except those whose newest edit the simulation has yet to hear of."""
        client, written = self.bench.client, self.editor.model.body
        rows = zip(client.model.bodies, client.frame.poses if client.frame else (), strict=False)
        return {it.path: row_pose(row) for it, row in rows if it.path in written and written[it.path].pose == it.pose}

    def attempt(self, edit: Callable[[], object], *, selects: bool = False) -> bool:
        """Make an edit, or say why not. With `selects`, it returns the path or paths to select."""
        self.notice.hide()
        QApplication.setOverrideCursor(Qt.CursorShape.WaitCursor)
        try:
            if not self.usable:
                raise LinkworkError("A scene can be edited only while the window runs its own simulation.")
            made = edit()
        except MadeElsewhereError as error:
            self._offer_source(error, edit, selects)
            return False
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])
            return False
        finally:
            QApplication.restoreOverrideCursor()
            self._soon.start(0)
        if selects:
            self.bench.selection.set(made if isinstance(made, list) else [str(made)])
        return True

    def add(self, edit: Callable[[], object]) -> None:
        """Make something, in a new scene if none is open, and select it."""

        def make() -> None:
            if self.attempt(edit, selects=True):
                self.added.emit()

        self.in_scene(make)

    def in_scene(self, then: Callable[[], object]) -> None:
        """Go on once a scene is open. Robots that were opened by themselves are placed in a new one."""
        client, selection = self.bench.client, self.bench.selection
        paths = selection.paths

        def carry_on(reply: Reply) -> None:
            if reply.ok:
                selection.set(paths)
                then()

        def start() -> None:
            holding = Model(up=self.up_axis) if client.model.empty else client.model
            scene = files.new_scene(self.bench.documents, holding, self._posed_axes())
            client.send(Load(str(scene), alone=True), carry_on)

        if client.model.file:
            then()
        else:
            self.attempt(start)

    def _posed_axes(self) -> dict[str, float]:
        """Return the positions of the axes that have been moved, but not those of a robot that has walked off."""
        model, frame = self.bench.client.model, self.bench.client.frame
        if not frame:
            return {}
        standing = [it for it in model.robots if not (frame.time and model.body[it.root].dynamical)]
        positions = {path: it.pos for path, it in zip(model.axis, frame.axes, strict=True)}
        moved = (path for path, it in positions.items() if abs(it - model.axis[path].pos) > _SAG)
        return {path: positions[path] for path in moved if any(it.owns(path) for it in standing)}

    def is_locked(self, path: str) -> bool:
        return _within(path, self.locked)

    def is_hidden(self, path: str) -> bool:
        return _within(path, self.hidden)

    def refuse_locked(self, paths: list[str]) -> None:
        if locked := next(filter(self.is_locked, paths), None):
            raise LinkworkError(f'"{locked}" is locked. Unlock it in the Scene panel.')

    def toggle(self, marks: set[str], paths: list[str]) -> None:
        """Hide or lock things, given `hidden` or `locked`; or, if all are so already, undo that."""
        if all(_within(path, marks) for path in paths):
            marks -= {mark for mark in marks for path in paths if _within(path, {mark}) or _within(mark, {path})}
        else:
            marks.update(paths)
        self.show_marks()
        self.changed.emit()

    def show_marks(self) -> None:
        bodies = (*self.bench.client.model.body, *self.bench.client.model.cable, *self.bench.client.model.wire)
        self.view.set_hidden(frozenset(filter(self.is_hidden, bodies if self.hidden else ())))
        self.view.locked = frozenset(filter(self.is_locked, bodies if self.locked else ()))

    def follow_renaming(self, old: str, new: str) -> None:
        for marks in (self.hidden, self.locked):
            moved = {mark for mark in marks if _within(mark, {old})}
            marks.difference_update(moved)
            marks.update(new + mark[len(old) :] for mark in moved)

    def show_preview(self, lines: list[FloatArray]) -> None:
        self.preview_lines = lines
        self.preview_changed.emit()

    def go_to_source(self, node: Node) -> None:
        source = self.outline.source(node)
        if span := source.span if source else node.element.head if node.element else None:
            self.bench.messages.source_wanted.emit(Problem.at(span, ""))

    def _offer_source(self, error: MadeElsewhereError, edit: Callable[[], object], selects: bool) -> None:
        def expanded() -> object:
            with self.editor.change("Expand and Edit"):
                unroll(self.editor, error.expandable)
                while True:
                    try:
                        return edit()
                    except MadeElsewhereError as another:
                        if not another.expandable:
                            raise
                        unroll(self.editor, another.expandable)

        problem = error.problems[0]
        answers: dict[str, Callable[[], object]] = {}
        if error.expandable:
            answers["Expand It"] = partial(self.attempt, expanded, selects=selects)
        answers |= {"Go to Source": partial(self.bench.messages.source_wanted.emit, problem), "Cancel": lambda: None}
        advice = "Expand that to change it alone." if error.expandable else "Change it there."
        self.notice.offer(f"{problem.message} {advice}", answers)

    def _on_loaded(self, loaded: Loaded) -> None:
        self.notice.hide()
        if loaded.fresh:
            self.hidden.clear()
            self.locked.clear()
        self.show_marks()
        if loaded.fresh or self.bench.sync.settled or loaded.model.file != self.editor.model.file:
            self.editor.adopt(loaded.model)
            self._soon.start(0)

    def _on_read(self, reply: Reply) -> None:
        if reply.ok and self.bench.sync.settled:
            self.editor.adopt(self.bench.client.model)
            self._soon.start(0)


def _within(path: str, marks: set[str]) -> bool:
    return any(path == mark or path.startswith(mark + "/") for mark in marks)
