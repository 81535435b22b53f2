"""The Edit menu's actions on the selection, and Keep This Pose."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtWidgets import QApplication

from sim_backend.commands.run import Reset
from sim_backend.editing.scene import copying, deleting, transforms
from sim_backend.model.pose import Pose, Vec3, scale, vec3
from sim_backend.model.source import LinkworkError
from widgets.building.panel import ScenePanel
from widgets.core.actions import Action
from widgets.scene_tools.dialogs import RepeatDialog
from widgets.scene_tools.pointing import fall
from widgets.scene_tools.session import EditSession

_MOST_LISTED = 8
Ask = Callable[[str, str, dict[str, Callable[[], object]]], None]


class EditActions:
    """The Edit menu's actions on the selection. `ask` puts a question, given its title, text and answers."""

    def __init__(self, session: EditSession, panel: ScenePanel, ask: Ask) -> None:
        self._session, self._panel, self._ask = session, panel, ask

    def action_records(self) -> list[Action]:
        session = self._session
        chosen = partial(Action, menu="Edit", enabled=lambda: session.usable and bool(session.bench.selection.paths))

        def marked(marks: set[str]) -> bool:
            return bool(marks) and not marks.isdisjoint(session.bench.selection.paths)

        # fmt: off
        return [
            chosen("cut", "Cu&t", self._cut, group="clipboard", icon="content-cut", shortcuts=("Ctrl+X",)),
            chosen("copy", "Cop&y", self._copy, group="clipboard", icon="content-copy", shortcuts=("Ctrl+C",)),
            Action("paste", "P&aste", self._paste, "Edit", "clipboard", "content-paste", ("Ctrl+V",),
                   enabled=lambda: session.usable),
            chosen("duplicate", "&Duplicate", self._duplicate, group="clipboard", icon="content-duplicate",
                   shortcuts=("Ctrl+D",)),
            chosen("rename", "Rena&me", self._rename, group="clipboard", icon="form-textbox", shortcuts=("F2",)),
            chosen("delete", "Delete", self._delete, group="clipboard", icon="trash-can-outline", shortcuts=("Del",)),
            chosen("repeat", "Repeat…", self._repeat, group="arrange", icon="dots-horizontal",
                   shortcuts=("Ctrl+Shift+D",), help="Repeat the selection along a line or an arc"),
            chosen("drop", "Dr&op to the Surface", self._drop, group="arrange", icon="arrow-collapse-down",
                   shortcuts=("End",), help="Set the selection down on what is below it"),
            chosen("hide", lambda: "S&how" if marked(session.hidden) else "&Hide",
                   lambda: session.toggle(session.hidden, session.paths), group="arrange", icon="eye-off-outline"),
            chosen("lock", lambda: "Unloc&k" if marked(session.locked) else "Loc&k",
                   lambda: session.toggle(session.locked, session.paths), group="arrange", icon="lock-outline"),
            chosen("go_to_source", "Go to Source", lambda: session.go_to_source(session.selected[0]),
                   group="arrange", icon="code-tags"),
            Action("snap", "&Snap", partial(self._switch, "snapping"), "Edit", "handles", "magnet",
                   help="Snap drags to round figures, and clicks to corners", checked=lambda: session.snapping),
            Action("local_axes", "Handles in Local Axes", partial(self._switch, "local_axes"), "Edit", "handles",
                   "axis-arrow", help="Move and turn in the thing's own axes, and not the world's",
                   checked=lambda: session.local_axes),
            Action("keep_pose", "&Keep This Pose", self._keep_pose, "Simulation", "run", "pin-outline",
                   ("Ctrl+Shift+K",), "Keep this pose: write where everything is now into the scene",
                   enabled=lambda: session.usable and bool(session.bench.client.model.bodies)),
        ]
        # fmt: on

    def _switch(self, name: str) -> None:
        setattr(self._session, name, not getattr(self._session, name))
        self._session.changed.emit()

    def _copy(self) -> None:
        QApplication.clipboard().setText(copying.copy(self._session.outline, self._session.paths))

    def _cut(self) -> None:
        self._copy()
        self._delete()

    def _paste(self) -> None:
        session, text = self._session, QApplication.clipboard().text()

        def edit() -> list[str]:
            with session.editor.change("Paste"):
                paths = copying.paste(session.editor, text, into=next(iter(session.paths), ""))
                session.editor.refresh()
                copying.step_aside(session.editor, paths, self._sideways())
                return paths

        session.add(edit)

    def _duplicate(self) -> None:
        session, paths = self._session, self._session.paths

        def edit() -> list[str]:
            with session.editor.change("Duplicate"):
                made = copying.repeat(session.editor, paths, [Pose()])
                session.editor.refresh()
                copying.step_aside(session.editor, made, self._sideways())
                return made

        if any(path in session.outline.model.robot for path in paths):
            session.add(edit)
        else:
            session.attempt(edit, selects=True)

    def _sideways(self) -> Vec3:
        right = self._session.view.lens.axes[0] * (1 - np.array(self._session.editor.model.up_vector))
        axis = np.abs(right).argmax()
        return vec3(np.eye(3)[axis] * np.sign(right[axis]))

    def _rename(self) -> None:
        session = self._session
        if session.selected and session.attempt(lambda: session.outline.own(session.selected[0])):
            self._panel.wants_showing.emit()
            self._panel.tree.rename()

    def _delete(self) -> None:
        session, paths = self._session, self._session.paths

        def edit() -> list[str]:
            deleting.delete(session.editor, paths)
            return []

        def check() -> None:
            session.refuse_locked(paths)
            lines = deleting.plan(session.editor, paths).consequences()
            if not lines:
                edit()
                session.bench.selection.set([])
                return
            more = [f"… and {len(lines) - _MOST_LISTED} more."] if lines[_MOST_LISTED:] else []
            what = f'"{paths[0]}"' if len(paths) == 1 else f"these {len(paths)} things"
            text = "\n".join([f"Delete {what}?", "", *lines[:_MOST_LISTED], *more])
            self._ask("Delete", text, {"&Delete": partial(session.attempt, edit, selects=True)})

        session.attempt(check)

    def _repeat(self) -> None:
        session, outline = self._session, self._session.outline
        bodies = [body for node in session.selected for body in outline.bodies_in(node)]
        if not bodies:
            raise LinkworkError("Select the bodies or robots that are to be repeated.")
        RepeatDialog(session, session.paths, bodies).open()

    def _drop(self) -> None:
        session, graph, paths = self._session, self._session.view.graph, self._session.paths

        def edit() -> None:
            session.refuse_locked(paths)
            outline, poses, up = session.outline, session.poses(), graph.model.up_vector
            groups = {
                node.path: transforms.carried_bodies(outline, [node])
                for node in transforms.placing_nodes(outline, paths)
            }
            groups = {path: it for path, it in groups.items() if it and all(body in graph.model.body for body in it)}
            shown: dict[str, Pose] = {}
            try:
                with session.editor.change("Drop to the Surface"):
                    # The lowest is dropped first, so that each of a stack comes to rest on the one below.
                    for path in sorted(groups, key=lambda it: np.dot(graph.pose(groups[it][0]).trn, up)):
                        if (gap := fall(graph, groups[path])) is None:
                            raise LinkworkError(f'There is nothing below "{path}".')
                        motion = Pose(scale(up, -gap))
                        transforms.move(session.editor, [path], motion, poses)
                        shown |= {body: motion @ graph.pose(body) for body in groups[path]}
                        session.view.set_preview(shown)
            finally:
                session.view.set_preview({})
                if frame := session.bench.client.frame:
                    session.view.set_frame(frame)

        session.in_scene(partial(session.attempt, edit))

    def _keep_pose(self) -> None:
        session, client = self._session, self._session.bench.client
        if not client.frame:
            return
        in_the_past = client.looking_back
        poses, positions = (
            session.poses(),
            {path: it.pos for path, it in zip(client.model.axis, client.frame.axes, strict=True)},
        )
        if not client.model.file and client.model.ground:  # A scene's ground is at zero.
            lift = Pose(scale(client.model.up_vector, -client.model.ground.height))
            poses = {path: lift @ pose for path, pose in poses.items()}

        def keep() -> None:
            if session.attempt(partial(transforms.keep_pose, session.editor, poses, positions)):
                session.bench.messages.said.emit("The scene now starts in this pose.")
                if in_the_past:  # What the edit did not rewrite would otherwise carry on from the present.
                    session.bench.sync.flush(lambda: client.send(Reset()))

        session.in_scene(keep)
