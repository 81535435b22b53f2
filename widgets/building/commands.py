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
from widgets.scene_tools.context import Workshop
from widgets.scene_tools.dialogs import RepeatDialog
from widgets.scene_tools.pointing import fall

_MOST_LISTED = 8
Ask = Callable[[str, str, dict[str, Callable[[], object]]], None]


class Commands:
    """`ask` puts a question, given its title, its text and its answers."""

    def __init__(self, shop: Workshop, panel: ScenePanel, ask: Ask) -> None:
        self._shop, self._panel, self._ask = shop, panel, ask

    def action_records(self) -> list[Action]:
        shop = self._shop
        chosen = partial(Action, menu="Edit", enabled=lambda: shop.usable and bool(shop.bench.selection.paths))

        def marked(marks: set[str]) -> bool:
            return bool(marks) and not marks.isdisjoint(shop.bench.selection.paths)

        # fmt: off
        return [
            chosen("cut", "Cu&t", self._cut, group="clipboard", icon="content-cut", shortcuts=("Ctrl+X",)),
            chosen("copy", "Cop&y", self._copy, group="clipboard", icon="content-copy", shortcuts=("Ctrl+C",)),
            Action("paste", "P&aste", self._paste, "Edit", "clipboard", "content-paste", ("Ctrl+V",),
                   enabled=lambda: shop.usable),
            chosen("duplicate", "&Duplicate", self._duplicate, group="clipboard", icon="content-duplicate",
                   shortcuts=("Ctrl+D",)),
            chosen("rename", "Rena&me", self._rename, group="clipboard", icon="form-textbox", shortcuts=("F2",)),
            chosen("delete", "Delete", self._delete, group="clipboard", icon="trash-can-outline", shortcuts=("Del",)),
            chosen("repeat", "Repeat…", self._repeat, group="arrange", icon="dots-horizontal",
                   shortcuts=("Ctrl+Shift+D",), help="Repeat the selection along a line or an arc"),
            chosen("drop", "Dr&op to the Surface", self._drop, group="arrange", icon="arrow-collapse-down",
                   shortcuts=("End",), help="Set the selection down on what is below it"),
            chosen("hide", lambda: "S&how" if marked(shop.hidden) else "&Hide",
                   lambda: shop.toggle(shop.hidden, shop.paths), group="arrange", icon="eye-off-outline"),
            chosen("lock", lambda: "Unloc&k" if marked(shop.locked) else "Loc&k",
                   lambda: shop.toggle(shop.locked, shop.paths), group="arrange", icon="lock-outline"),
            chosen("go_to_source", "Go to Source", lambda: shop.go_to_source(shop.selected[0]),
                   group="arrange", icon="code-tags"),
            Action("snap", "&Snap", partial(self._switch, "snapping"), "Edit", "handles", "magnet",
                   help="Snap drags to round figures, and clicks to corners", checked=lambda: shop.snapping),
            Action("local_axes", "Handles in Local Axes", partial(self._switch, "local_axes"), "Edit", "handles",
                   "axis-arrow", help="Move and turn in the thing's own axes, and not the world's",
                   checked=lambda: shop.local_axes),
            Action("keep_pose", "&Keep This Pose", self._keep_pose, "Simulation", "run", "pin-outline",
                   ("Ctrl+Shift+K",), "Keep this pose: write where everything is now into the scene",
                   enabled=lambda: shop.usable and bool(shop.bench.link.model.bodies)),
        ]
        # fmt: on

    def _switch(self, name: str) -> None:
        setattr(self._shop, name, not getattr(self._shop, name))
        self._shop.changed.emit()

    def _copy(self) -> None:
        QApplication.clipboard().setText(copying.copy(self._shop.outline, self._shop.paths))

    def _cut(self) -> None:
        self._copy()
        self._delete()

    def _paste(self) -> None:
        shop, text = self._shop, QApplication.clipboard().text()

        def edit() -> list[str]:
            with shop.editor.change("Paste"):
                paths = copying.paste(shop.editor, text, into=next(iter(shop.paths), ""))
                shop.editor.refresh()
                copying.step_aside(shop.editor, paths, self._sideways())
                return paths

        shop.add(edit)

    def _duplicate(self) -> None:
        shop, paths = self._shop, self._shop.paths

        def edit() -> list[str]:
            with shop.editor.change("Duplicate"):
                made = copying.repeat(shop.editor, paths, [Pose()])
                shop.editor.refresh()
                copying.step_aside(shop.editor, made, self._sideways())
                return made

        if any(path in shop.outline.model.robot for path in paths):
            shop.add(edit)
        else:
            shop.attempt(edit, selects=True)

    def _sideways(self) -> Vec3:
        right = self._shop.view.lens.axes[0] * (1 - np.array(self._shop.editor.model.up_vector))
        axis = np.abs(right).argmax()
        return vec3(np.eye(3)[axis] * np.sign(right[axis]))

    def _rename(self) -> None:
        shop = self._shop
        if shop.selected and shop.attempt(lambda: shop.outline.own(shop.selected[0])):
            self._panel.wants_showing.emit()
            self._panel.tree.rename()

    def _delete(self) -> None:
        shop, paths = self._shop, self._shop.paths

        def edit() -> list[str]:
            deleting.delete(shop.editor, paths)
            return []

        def check() -> None:
            shop.refuse_locked(paths)
            lines = deleting.plan(shop.editor, paths).consequences()
            if not lines:
                edit()
                shop.bench.selection.set([])
                return
            more = [f"… and {len(lines) - _MOST_LISTED} more."] if lines[_MOST_LISTED:] else []
            what = f'"{paths[0]}"' if len(paths) == 1 else f"these {len(paths)} things"
            text = "\n".join([f"Delete {what}?", "", *lines[:_MOST_LISTED], *more])
            self._ask("Delete", text, {"&Delete": partial(shop.attempt, edit, selects=True)})

        shop.attempt(check)

    def _repeat(self) -> None:
        shop, outline = self._shop, self._shop.outline
        bodies = [body for node in shop.selected for body in outline.bodies_in(node)]
        if not bodies:
            raise LinkworkError("Select the bodies or robots that are to be repeated.")
        RepeatDialog(shop, shop.paths, bodies).open()

    def _drop(self) -> None:
        shop, stage, paths = self._shop, self._shop.view.stage, self._shop.paths

        def edit() -> None:
            shop.refuse_locked(paths)
            outline, poses, up = shop.outline, shop.poses(), stage.model.up_vector
            groups = {
                node.path: transforms.carried_bodies(outline, [node])
                for node in transforms.placing_nodes(outline, paths)
            }
            groups = {path: it for path, it in groups.items() if it and all(body in stage.model.body for body in it)}
            shown: dict[str, Pose] = {}
            try:
                with shop.editor.change("Drop to the Surface"):
                    # The lowest first, so that each of a stack comes to rest on the one below.
                    for path in sorted(groups, key=lambda it: np.dot(stage.pose(groups[it][0]).trn, up)):
                        if (gap := fall(stage, groups[path])) is None:
                            raise LinkworkError(f'There is nothing below "{path}".')
                        motion = Pose(scale(up, -gap))
                        transforms.move(shop.editor, [path], motion, poses)
                        shown |= {body: motion @ stage.pose(body) for body in groups[path]}
                        shop.view.set_preview(shown)
            finally:
                shop.view.set_preview({})
                if frame := shop.bench.link.frame:
                    shop.view.set_frame(frame)

        shop.in_scene(partial(shop.attempt, edit))

    def _keep_pose(self) -> None:
        shop, link = self._shop, self._shop.bench.link
        if not link.frame:
            return
        in_the_past = link.looking_back
        poses, positions = (
            shop.poses(),
            {path: it.pos for path, it in zip(link.model.axis, link.frame.axes, strict=True)},
        )
        if not link.model.file and link.model.ground:  # A scene's ground is at zero.
            lift = Pose(scale(link.model.up_vector, -link.model.ground.height))
            poses = {path: lift @ pose for path, pose in poses.items()}

        def keep() -> None:
            if shop.attempt(partial(transforms.keep_pose, shop.editor, poses, positions)):
                shop.bench.messages.said.emit("The scene now starts in this pose.")
                if in_the_past:  # What the edit did not rewrite would otherwise carry on from the present.
                    shop.bench.follower.flush(lambda: link.send(Reset()))

        shop.in_scene(keep)
