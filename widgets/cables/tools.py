"""The tools that add something by clicks: a cable, a clamp on one, and a gripper."""

from __future__ import annotations

import math
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QDialog

from sim_backend.commands.cables import ClampCable
from sim_backend.editing.scene import cabling
from sim_backend.editing.scene.cabling import Waypoint
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.editing.scene.reeving import WireStop
from sim_backend.model.cables import Fixing
from sim_backend.model.pose import ZERO, Vec3, vec3
from sim_backend.model.source import Problem
from sim_backend.worker.messages import Reply
from widgets.cables.dialogs import CableDialog
from widgets.cables.inspector import CableInspector
from widgets.scene_tools.pointing import spot_under
from widgets.scene_tools.session import EditSession
from widgets.viewport import ViewMode
from widgets.viewport.camera import Ray
from widgets.viewport.picking import cast
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool
from widgets.viewport.tubes import CableHit

Stop = TypeVar("Stop", Waypoint, WireStop)
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
_SAME_PIXELS = 6.0
_DEEPEST = 0.05
"""A collision shape may stand out of the visual shape by this many metres."""


def outside(spot: SurfacePoint, graph: SceneGraph) -> SurfacePoint:
    """Return a point of what is seen of a body, moved out along its normal to what collides if that is further out."""
    if not spot.body:
        return spot
    solid, normal = SceneGraph(), np.array(spot.normal)
    solid.mode, solid.meshes = ViewMode.PHYSICS, graph.meshes
    solid.set_model(graph.model)
    solid.set_poses(graph.poses)
    own = solid.parts.body == graph.model.body_index[spot.body]
    hit = cast(solid, Ray(spot.point + _DEEPEST * normal, -normal), own)
    return (
        SurfacePoint(spot.body, vec3(hit.point), vec3(hit.normal))
        if hit and hit.body and hit.distance < _DEEPEST
        else spot
    )


class ClickTool(Tool):
    """A tool that works by clicks, leaves drags to the camera, and returns to Select when it is done."""

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self.session = session
        self.hovered: SurfacePoint | None = None
        session.bench.client.loaded.connect(self._start_over)

    @property
    def draws(self) -> bool:
        return self.active

    def begin(self) -> None:
        self.session.in_scene(self._take_over)

    def end(self) -> None:
        toolbox = self.session.view.toolbox
        toolbox.activate(toolbox.tools[0])

    def forget(self) -> None:
        """Drop what has been clicked."""

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self._start_over()

    def hover(self, pointer: Pointer | None) -> None:
        self.hovered = self.spot(pointer) if pointer else None
        self.changed.emit()

    def spot(self, pointer: Pointer) -> SurfacePoint | None:
        return spot_under(pointer, snapping=False)

    def draw(self, sketch: Sketch) -> None:
        if self.hovered:
            sketch.dot(self.hovered.point, HIGHLIGHT, 4.0)

    def _take_over(self) -> None:
        self.session.bench.selection.set([])  # Its outline and handles would be in the way.
        self.session.view.toolbox.activate(self)
        self.session.view.setFocus()

    def _start_over(self) -> None:
        self.hovered = None
        self.forget()
        self.changed.emit()


class RouteTool(ClickTool, Generic[Stop]):
    """Collects clicked points until Enter or a second click on the last, and then opens a dialog for them."""

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self.stops: list[Stop] = []
        self.dialog: QDialog | None = None
        session.view.installEventFilter(self)

    def stop_at(self, spot: SurfacePoint, pointer: Pointer) -> Stop:
        raise NotImplementedError

    def ask(self) -> QDialog:
        raise NotImplementedError

    def is_fixed(self, stop: Stop) -> bool:
        return True

    def forget(self) -> None:
        self.stops = []

    def spot(self, pointer: Pointer) -> SurfacePoint | None:
        """In the sky, a click means the point that is as far off as the last one."""
        spot = super().spot(pointer)
        if spot and math.dist(spot.point, pointer.lens.eye) < 10 * pointer.lens.focus:
            return spot
        lens = pointer.lens
        depth = np.array(self.stops[-1].spot.point) if self.stops else lens.eye - lens.focus * lens.axes[2]
        point = pointer.on_plane(depth, lens.axes[2])
        return None if point is None else SurfacePoint("", vec3(point), ZERO)

    def press(self, pointer: Pointer) -> bool:
        """Take only a second click on the last point, which finishes the route."""
        last = pointer.lens.project(self.stops[-1].spot.point) if self.stops else None
        return last is not None and math.dist(last, pointer.pixel) < 2 * _SAME_PIXELS

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        if not dragged:
            self.finish()

    def click(self, pointer: Pointer) -> bool:
        if spot := self.spot(pointer):
            self.stops.append(self.stop_at(spot, pointer))
            self.changed.emit()
        return True

    def escape(self) -> bool:
        had, self.stops = bool(self.stops), self.stops[:-1]
        self.changed.emit()
        return had

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        entered = isinstance(event, QKeyEvent) and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        if taken := self.active and entered and event.type() == QEvent.Type.KeyPress:
            self.finish()
        return taken

    def finish(self) -> None:
        if len(self.stops) > 1 and not self.dialog:
            self.dialog, self.hovered = self.ask(), None
            self.dialog.finished.connect(self._on_answer)
            self.dialog.open()
            self.changed.emit()

    def draw(self, sketch: Sketch) -> None:
        points: list[Vec3] = [stop.spot.point for stop in self.stops]
        if points and not self.dialog:
            sketch.line([*points, *([self.hovered.point] if self.hovered else [])], SELECTION, 2.0, dashed=True)
        for stop in self.stops:
            sketch.dot(stop.spot.point, SELECTION if self.is_fixed(stop) else sketch.theme.key_edge, 5.0)
        super().draw(sketch)

    def _on_answer(self, accepted: int) -> None:
        """After Cancel the points stay, to be changed."""
        self.dialog = None
        self.end() if accepted else self.changed.emit()


class LayTool(RouteTool[Waypoint]):
    """Lays a new cable through clicked points."""

    name = "lay"

    def __init__(self, inspector: CableInspector, session: EditSession) -> None:
        super().__init__(session)
        self._inspector = inspector

    @property
    def hint(self) -> str:
        if not self.stops:
            return "Click bodies to clamp a cable to them, and the ground to lay it. Shift swaps the two."
        if len(self.stops) == 1:
            return "Click the next point. Ctrl makes it a guide that the cable slides through."
        return "" if self.dialog else "Click the next point, or press Enter to finish. Esc takes one back."

    def stop_at(self, spot: SurfacePoint, pointer: Pointer) -> Waypoint:
        graph, guide = pointer.graph, bool(pointer.modifiers & _CONTROL)
        fixed = guide or bool(spot.body) != bool(pointer.modifiers & _SHIFT)
        grain = cabling.long_axis(graph.model, spot.body, graph.pose(spot.body)) if spot.body else None
        return Waypoint(outside(spot, graph), fixed, grain, guide)

    def ask(self) -> QDialog:
        return CableDialog(self._inspector, self.session, self.stops)

    def is_fixed(self, stop: Waypoint) -> bool:
        return stop.fixed

    def draw(self, sketch: Sketch) -> None:
        super().draw(sketch)
        for stop in (it for it in self.stops if it.guide and not self.dialog):
            sketch.label(stop.spot.point, "guide")


class ClampTool(ClickTool):
    """Clamps a cable to a body: in the scene's text before a run, and during a run only until Reset."""

    name = "clamp"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self.place: CableHit | None = None

    @property
    def hint(self) -> str:
        if self.place:
            return f"Click the body to clamp {self.place.cable} to. Shift lets it swivel, and Ctrl slide."
        return "Click the place on a cable that is to be clamped."

    def forget(self) -> None:
        self.place = None

    def spot(self, pointer: Pointer) -> SurfacePoint | None:
        if self.place:
            return super().spot(pointer)
        return SurfacePoint("", vec3(hit.point), ZERO) if (hit := pointer.cable_hit()) else None

    def click(self, pointer: Pointer) -> bool:
        if not self.place:
            self.place = pointer.cable_hit()
        elif spot := self.spot(pointer):
            loose: Fixing = "slide" if pointer.modifiers & _CONTROL else "ball"
            self._clamp(self.place, spot.body, loose if pointer.modifiers & (_SHIFT | _CONTROL) else "lock")
            self.end()
        self.changed.emit()
        return True

    def escape(self) -> bool:
        had, self.place = bool(self.place), None
        self.changed.emit()
        return had

    def draw(self, sketch: Sketch) -> None:
        if self.place:
            point = self.session.view.graph.tubes[self.place.cable].point_at(self.place.at)
            sketch.line(np.array([point, self.hovered.point if self.hovered else point]), SELECTION, dashed=True)
            sketch.dot(point, SELECTION, 5.0)
        super().draw(sketch)

    def _clamp(self, place: CableHit, body: str, joint: Fixing) -> None:
        session, client = self.session, self.session.bench.client
        connector = next((it.path for it in client.model.connectors if it.body == body), "")
        if not client.timeline.span[1]:
            session.attempt(
                partial(cabling.add_clamp, session.editor, place.cable, place.at, body, joint), selects=True
            )
        elif connector:
            client.send(ClampCable(place.cable, place.at, connector, joint), self._on_reply)
        else:
            what = f'"{body}"' if body else "The ground"
            session.bench.messages.failed.emit(
                Problem(f"{what} has no connector to clamp to during a run. Reset first.")
            )

    def _on_reply(self, reply: Reply) -> None:
        if reply.ok:
            self.session.bench.messages.said.emit(f"{reply.text} It holds until Reset.")
        else:
            self.session.bench.messages.failed.emit(Problem(reply.text))


class GripperTool(ClickTool):
    """Adds a gripper, given a click on each of its jaws."""

    name = "gripper"

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self.jaw: SurfacePoint | None = None

    @property
    def hint(self) -> str:
        return "Click the other jaw." if self.jaw else "Click one jaw of the hand that is to grip cables."

    def forget(self) -> None:
        self.jaw = None

    def click(self, pointer: Pointer) -> bool:
        session, spot = self.session, self.spot(pointer)
        if spot and spot.body and not self.jaw:
            self.jaw = spot
        elif spot and spot.body and self.jaw:
            edit = partial(cabling.add_gripper, session.editor, self.jaw.body, spot.body, session.poses())
            if session.attempt(edit, selects=True):
                session.added.emit()
                self.end()
        self.changed.emit()
        return True

    def escape(self) -> bool:
        had, self.jaw = bool(self.jaw), None
        self.changed.emit()
        return had

    def draw(self, sketch: Sketch) -> None:
        if self.jaw:
            sketch.dot(self.jaw.point, SELECTION, 5.0)
            sketch.label(self.jaw.point, self.jaw.body)
        super().draw(sketch)
