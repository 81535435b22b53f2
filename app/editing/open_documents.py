"""Puts the parts of editing together, so that the main window has one thing to wire."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMainWindow

from app.editing.disk_watch import DiskWatch
from app.editing.drafts import Drafts
from app.editing.editor_layout import EditorLayout
from app.editing.robot_actions import RobotActions
from app.editing.saving import DocumentSaver
from widgets.core.actions import Action
from widgets.core.panel import Workbench
from widgets.editor.panel import EditorPanel


class OpenDocuments:
    """Wires up saving, crash drafts and the watch on changed files. Make it once the editor is in its dock."""

    def __init__(
        self, window: QMainWindow, bench: Workbench, editor: EditorPanel, load: Callable[[Sequence[str]], None]
    ) -> None:
        self._window, self._documents, self._editor = window, bench.documents, editor
        self.saving = DocumentSaver(window, bench, editor)
        self.robots = RobotActions(window, bench, editor, self.saving)
        self.disk = DiskWatch(bench, editor.diagnostics, window)
        self.drafts = Drafts(bench, editor, load)
        self.editor_layout = EditorLayout(window, editor)
        self.notices = (self.drafts.notice, self.disk.notice, self.robots.notice)

    def file_actions(self) -> list[Action]:
        return [*self.saving.action_records(), *(it for it in self.robots.action_records() if it.menu == "File")]

    def other_actions(self) -> list[Action]:
        return [*(it for it in self.robots.action_records() if it.menu != "File"), *self.editor_layout.action_records()]

    def distribute_actions(self, actions: Mapping[str, QAction]) -> None:
        buttons = ("load", "assemble", "step", "save_file", "save_state", "find")
        self._editor.offer_actions([actions[name] for name in buttons], [actions["undo"], actions["redo"]])

    def may_close(self) -> bool:
        """Whether the window may close now. If not, the user is asked, and the answer may close it."""
        if self._documents.unsaved:
            self.saving.ask_to_save(self._documents.unsaved, self._window.close)
            return False
        self.editor_layout.give_back_room()
        self.drafts.close()
        self._documents.drop_unused_copies()
        return True
