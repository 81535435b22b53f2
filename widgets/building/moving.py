"""The Move tool. A drag only shows where things would go; letting go makes the one edit. While running, it pulls."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt

from sim_backend.editing.scene import transforms
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, vec3
from widgets.building.pull import Puller
from widgets.common.units import shown_unit
from widgets.scene_tools.context import Workshop
from widgets.scene_tools.pointing import grid_step, pixels_from
from widgets.viewport.gizmo import Gizmo
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool

_TURN_STEP = math.radians(5)
_DOT_PIXELS = 9.0


@dataclass
class _Drag:
    paths: list[str]
    start: Pose
    """Of the handles."""
    bodies: dict[str, Pose]
    """Those that come along, as they lay."""
    grip: FloatArray | None
    """The point by which a body slides over the ground. None if a handle is held."""
    motion: Pose = IDENTITY


def snaps(shop: Workshop, pointer: Pointer) -> bool:
    return shop.snapping != bool(pointer.modifiers & Qt.KeyboardModifier.ControlModifier)


def _near(pointer: Pointer, point: ArrayLike) -> bool:
    return pixels_from(pointer, point) < _DOT_PIXELS


class MoveTool(Tool):
    name, text, icon, shortcut = "move", "&Move", "cursor-move", "T"
    help = "Move and turn things. While the simulation runs, pull them"

    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self._shop = shop
        self.gizmo = Gizmo()
        self.puller = Puller(shop.bench.link, shop.view, self)
        self._held: list[tuple[str, Pose]] = []
        """For each selected thing that can be moved: the body that carries it, if any, and its pose there."""
        self._drag: _Drag | None = None
        self._practised = False
        """After the first drag, the hint would only hide the top of the scene."""
        link = shop.bench.link
        shop.changed.connect(self._find_held)
        shop.bench.selection.watch(self._find_held)
        shop.ghosts_changed.connect(self.changed)
        link.state_changed.connect(self._find_held)
        link.frame_arrived.connect(self._follow)
        shop.bench.follower.read.connect(self._end_preview)

    @property
    def hint(self) -> str:
        if self._shop.bench.link.running:
            return "Drag a body to pull it."
        needed = self._shop.editor.model.bodies and not self._practised
        return "Drag a body, an arrow or a ring. Ctrl stops snapping; Esc cancels." if needed else ""

    @property
    def draws(self) -> bool:
        return self.active or bool(self._shop.ghosts)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._find_held()

    def press(self, pointer: Pointer) -> bool:
        shop = self._shop
        if pointer.modifiers:
            return False
        grip = None
        if self._held and _near(pointer, self.gizmo.pose.trn):  # The rings would leave little of a small body to hold.
            grip = np.array(self.gizmo.pose.trn)
        elif not (self._held and self.gizmo.press(pointer)):
            body, grip = self._under(pointer)
            if not body or grip is None or shop.is_locked(body):
                return False
            if shop.bench.link.running and pointer.stage.model.body[body].dynamical:
                self.puller.take(body, grip)
                return True
            if not any(body == path or body.startswith(path + "/") for path in shop.paths):
                self._select(body)
        outline, paths = shop.outline, [path for path in shop.paths if not shop.is_locked(path)]
        bodies = transforms.carried_bodies(outline, transforms.placing_nodes(outline, paths))
        poses = {body: pointer.stage.pose(body) for body in bodies if body in pointer.stage.model.body}
        self._drag = _Drag(paths, self.gizmo.pose, poses, grip)
        return True

    def drag(self, pointer: Pointer) -> None:
        if not (drag := self._drag):
            self.puller.aim(pointer)
            self.changed.emit()
            return
        fine = 1.0 if snaps(self._shop, pointer) else 0.02
        step = grid_step(pointer.lens, np.array(drag.start.trn)) * fine
        if drag.grip is None:
            self.gizmo.snap = {"move": step, "turn": _TURN_STEP * fine}
            self.gizmo.drag(pointer)
        else:
            up = np.array(pointer.stage.model.up_vector)
            if (point := pointer.on_plane(drag.grip, up)) is not None:
                place = np.round((drag.start.trn + point - drag.grip) / step) * step
                self.gizmo.pose = Pose(vec3(np.where(up, drag.start.trn, place)), drag.start.rot)
        drag.motion = self.gizmo.pose @ drag.start.inverse()
        self._shop.view.set_preview({body: drag.motion @ pose for body, pose in drag.bodies.items()})
        self.changed.emit()

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        shop, drag, handle = self._shop, self._drag, self.gizmo.held
        if self.puller.body and not dragged:
            shop.bench.selection.set([self.puller.body])
        self.puller.let_go()
        self.gizmo.release()
        if drag and dragged:
            self._practised = True
            label = "Rotate" if handle and handle.kind == "turn" else "Move"
            revision, poses = shop.bench.documents.revision, shop.poses() | drag.bodies
            move = partial(transforms.move, shop.editor, drag.paths, drag.motion, poses, label)
            if not shop.bench.link.model.file and any(
                map(shop.outline.robot_of, transforms.placing_nodes(shop.outline, drag.paths))
            ):
                self.cancel()
                shop.in_scene(partial(shop.attempt, partial(transforms.move, shop.editor, drag.paths, drag.motion, {})))
            elif not shop.attempt(move) or revision == shop.bench.documents.revision:
                self.cancel()
        self._drag = None
        if drag and not dragged and (body := self._under(pointer)[0]) and not shop.is_locked(body):
            self._select(body)
        self._find_held()

    def cancel(self) -> None:
        drag, self._drag = self._drag, None
        self.puller.let_go()
        self.gizmo.cancel()
        if drag:
            self._shop.view.set_preview(drag.bodies)
            self._end_preview()
        self._follow()

    def hover(self, pointer: Pointer | None) -> None:
        if self._held and self.gizmo.hover(pointer):
            self.changed.emit()

    def draw(self, sketch: Sketch) -> None:
        for line in self._shop.ghosts:
            sketch.line(line, SELECTION, 1.2, 0.9)
        if not self.active:
            return
        for place in self._devices().values():
            sketch.dot(place, HIGHLIGHT, 5.0)
        self.puller.draw(sketch)
        if self._drag and self._drag.grip is not None:
            now = self.gizmo.pose.trn
            sketch.line([self._drag.start.trn, now], SELECTION, dashed=True)
            parts = (f"{axis} {shown_unit('m').brief(it)}" for axis, it in zip("xyz", now, strict=True))
            sketch.label(now, "   ".join(parts), gap=40)
        elif self._held and not self._shop.ghosts:
            self.gizmo.draw(sketch)
            sketch.dot(self.gizmo.pose.trn, SELECTION, 4.0)

    def _select(self, body: str) -> None:
        """A robot moves as a whole."""
        robot = next((it for it in self._shop.bench.link.model.robots if it.owns(body)), None)
        self._shop.bench.selection.set([robot.name if robot else body])

    def _devices(self) -> dict[str, FloatArray]:
        """Return where the lights and cameras are that have no shape to be picked by."""
        stage = self._shop.view.stage
        bodies = (*(it.body for it in stage.model.lights), *(it.body for it in stage.model.cameras))
        bare = (body for body in bodies if not stage.model.body[body].shapes and body not in stage.hidden)
        return {body: np.array(stage.pose(body).trn) for body in bare}

    def _under(self, pointer: Pointer) -> tuple[str, FloatArray | None]:
        for body, place in self._devices().items():
            if _near(pointer, place):
                return body, place
        hit = pointer.hit()
        return (hit.body, hit.point) if hit else ("", None)

    def _end_preview(self) -> None:
        view, frame = self._shop.view, self._shop.bench.link.frame
        if view.stage.preview and not self._drag:
            view.set_preview({})
            if frame:
                view.set_frame(frame)

    def _find_held(self) -> None:
        shop = self._shop
        if not self._drag:
            self._held = []
            for node in shop.selected if self.active and shop.usable else ():
                outline = shop.outline
                if shop.is_locked(node.path) or not (carrier := transforms.placing_node(outline, node)):
                    continue
                shown = carrier if carrier.tag != "body" else outline.body_of(node) or carrier
                body = outline.model.body.get(transforms.anchor(outline, shown))
                if not (body and body.dynamical and shop.bench.link.running):
                    frame = transforms.present_frame(outline, shown, {})
                    self._held.append((body.path, body.pose.inverse() @ frame) if body else ("", frame))
            self.gizmo.local = shop.local_axes
            self._follow()
        self.changed.emit()

    def _follow(self) -> None:
        stage = self._shop.view.stage
        if self._held and not self._drag:
            known = stage.model.body
            poses = [stage.pose(body) @ pose if body in known else pose for body, pose in self._held]
            pose = Pose(vec3(np.mean([it.trn for it in poses], axis=0)), poses[0].rot)
            if pose != self.gizmo.pose:
                self.gizmo.pose = pose
                self.changed.emit()
