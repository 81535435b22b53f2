"""The Move tool. A drag only shows where things would go; letting go makes the one edit. While running, it pulls."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtCore import Qt

from sim_backend.editing.scene import transforms
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, vec3
from widgets.building.pull import BodyPuller
from widgets.scene_tools.pointing import grid_step, pixels_from
from widgets.scene_tools.session import EditSession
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
    """This is the gizmo's pose when the drag began."""
    bodies: dict[str, Pose]
    """These bodies move with the drag, and had these poses when it began."""
    grip: FloatArray | None
    """The body slides over the ground by this point, which is None if a handle is held."""
    motion: Pose = IDENTITY


def snaps(session: EditSession, pointer: Pointer) -> bool:
    return session.snapping != bool(pointer.modifiers & Qt.KeyboardModifier.ControlModifier)


def _near(pointer: Pointer, point: ArrayLike) -> bool:
    return pixels_from(pointer, point) < _DOT_PIXELS


class MoveTool(Tool):
    """Moves and turns the selection with a gizmo, and pulls bodies while the simulation runs."""

    name, text, icon, shortcut = "move", "&Move", "cursor-move", "T"
    help = "Move and turn things. While the simulation runs, pull them"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self._session = session
        self.gizmo = Gizmo()
        self.puller = BodyPuller(session.bench.client, session.view, self)
        self._held: list[tuple[str, Pose]] = []
        """Each movable selected thing has the body that carries it, if any, and its pose in that body."""
        self._drag: _Drag | None = None
        self._has_dragged = False
        """After the first drag, the hint would only hide the top of the scene."""
        client = session.bench.client
        session.changed.connect(self._find_held)
        session.bench.selection.watch(self._find_held)
        session.preview_changed.connect(self.changed)
        client.state_changed.connect(self._find_held)
        client.frame_arrived.connect(self._follow)
        session.bench.sync.read.connect(self._end_preview)

    @property
    def hint(self) -> str:
        if self._session.bench.client.running:
            return "Drag a body to pull it."
        needed = self._session.editor.model.bodies and not self._has_dragged
        return "Drag a body, an arrow or a ring. Ctrl stops snapping; Esc cancels." if needed else ""

    @property
    def draws(self) -> bool:
        return self.active or bool(self._session.preview_lines)

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._find_held()

    def press(self, pointer: Pointer) -> bool:
        session = self._session
        if pointer.modifiers:
            return False
        grip = None
        if self._held and _near(pointer, self.gizmo.pose.trn):  # The rings would leave little of a small body to hold.
            grip = np.array(self.gizmo.pose.trn)
        elif not (self._held and self.gizmo.press(pointer)):
            body, grip = self._under(pointer)
            if not body or grip is None or session.is_locked(body):
                return False
            if session.bench.client.running and pointer.graph.model.body[body].dynamical:
                self.puller.take(body, grip)
                return True
            if not any(body == path or body.startswith(path + "/") for path in session.paths):
                self._select(body)
        outline, paths = session.outline, [path for path in session.paths if not session.is_locked(path)]
        bodies = transforms.carried_bodies(outline, transforms.placing_nodes(outline, paths))
        poses = {body: pointer.graph.pose(body) for body in bodies if body in pointer.graph.model.body}
        self._drag = _Drag(paths, self.gizmo.pose, poses, grip)
        return True

    def drag(self, pointer: Pointer) -> None:
        if not (drag := self._drag):
            self.puller.aim(pointer)
            self.changed.emit()
            return
        fine = 1.0 if snaps(self._session, pointer) else 0.02
        step = grid_step(pointer.lens, np.array(drag.start.trn)) * fine
        if drag.grip is None:
            self.gizmo.snap = {"move": step, "turn": _TURN_STEP * fine}
            self.gizmo.drag(pointer)
        else:
            lens = pointer.lens  # An orthographic view may show the ground edge on.
            up = np.abs(lens.axes[2]).round() if lens.orthographic else np.array(pointer.graph.model.up_vector)
            if (point := pointer.on_plane(drag.grip, up)) is not None:
                place = np.round((drag.start.trn + point - drag.grip) / step) * step
                self.gizmo.pose = Pose(vec3(np.where(up, drag.start.trn, place)), drag.start.rot)
        drag.motion = self.gizmo.pose @ drag.start.inverse()
        self._session.view.set_preview({body: drag.motion @ pose for body, pose in drag.bodies.items()})
        self.changed.emit()

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        session, drag, handle = self._session, self._drag, self.gizmo.held
        if self.puller.body and not dragged:
            session.bench.selection.set([self.puller.body])
        self.puller.let_go()
        self.gizmo.release()
        if drag and dragged:
            self._has_dragged = True
            label = "Rotate" if handle and handle.kind == "turn" else "Move"
            revision, poses = session.bench.documents.revision, session.poses() | drag.bodies
            move = partial(transforms.move, session.editor, drag.paths, drag.motion, poses, label)
            if not session.bench.client.model.file and any(
                map(session.outline.robot_of, transforms.placing_nodes(session.outline, drag.paths))
            ):
                self.cancel()
                session.in_scene(
                    partial(session.attempt, partial(transforms.move, session.editor, drag.paths, drag.motion, {}))
                )
            elif not session.attempt(move) or revision == session.bench.documents.revision:
                self.cancel()
        self._drag = None
        if drag and not dragged and (body := self._under(pointer)[0]) and not session.is_locked(body):
            self._select(body)
        self._find_held()

    def cancel(self) -> None:
        drag, self._drag = self._drag, None
        self.puller.let_go()
        self.gizmo.cancel()
        if drag:
            self._session.view.set_preview(drag.bodies)
            self._end_preview()
        self._follow()

    def hover(self, pointer: Pointer | None) -> None:
        if self._held and self.gizmo.hover(pointer):
            self.changed.emit()

    def draw(self, sketch: Sketch) -> None:
        for line in self._session.preview_lines:
            sketch.line(line, SELECTION, 1.2, 0.9)
        if not self.active:
            return
        for place in self._devices().values():
            sketch.dot(place, HIGHLIGHT, 5.0)
        self.puller.draw(sketch)
        if self._drag and self._drag.grip is not None:
            now = self.gizmo.pose.trn
            sketch.line([self._drag.start.trn, now], SELECTION, dashed=True)
            parts = (f"{axis} {MILLIMETRE.brief(it)}" for axis, it in zip("xyz", now, strict=True))
            sketch.label(now, "   ".join(parts), gap=40)
        elif self._held and not self._session.preview_lines:
            self.gizmo.draw(sketch)
            sketch.dot(self.gizmo.pose.trn, SELECTION, 4.0)

    def _select(self, body: str) -> None:
        """A robot moves as a whole."""
        robot = next((it for it in self._session.bench.client.model.robots if it.owns(body)), None)
        self._session.bench.selection.set([robot.name if robot else body])

    def _devices(self) -> dict[str, FloatArray]:
        """Return where the lights and cameras are that have no shape to be picked by."""
        graph = self._session.view.graph
        bodies = (*(it.body for it in graph.model.lights), *(it.body for it in graph.model.cameras))
        bare = (body for body in bodies if not graph.model.body[body].shapes and body not in graph.hidden)
        return {body: np.array(graph.pose(body).trn) for body in bare}

    def _under(self, pointer: Pointer) -> tuple[str, FloatArray | None]:
        for body, place in self._devices().items():
            if _near(pointer, place):
                return body, place
        hit = pointer.hit()
        return (hit.body, hit.point) if hit else ("", None)

    def _end_preview(self) -> None:
        view, frame = self._session.view, self._session.bench.client.frame
        if view.graph.preview and not self._drag:
            view.set_preview({})
            if frame:
                view.set_frame(frame)

    def _find_held(self) -> None:
        session = self._session
        if not self._drag:
            self._held = []
            for node in session.selected if self.active and session.usable else ():
                outline = session.outline
                if session.is_locked(node.path) or not (carrier := transforms.placing_node(outline, node)):
                    continue
                shown = carrier if carrier.tag != "body" else outline.body_of(node) or carrier
                body = outline.model.body.get(transforms.anchor(outline, shown))
                if not (body and body.dynamical and session.bench.client.running):
                    frame = transforms.present_frame(outline, shown, {})
                    self._held.append((body.path, body.pose.inverse() @ frame) if body else ("", frame))
            self.gizmo.local = session.local_axes
            self._follow()
        self.changed.emit()

    def _follow(self) -> None:
        graph = self._session.view.graph
        if self._held and not self._drag:
            known = graph.model.body
            poses = [graph.pose(body) @ pose if body in known else pose for body, pose in self._held]
            pose = Pose(vec3(np.mean([it.trn for it in poses], axis=0)), poses[0].rot)
            if pose != self.gizmo.pose:
                self.gizmo.pose = pose
                self.changed.emit()
