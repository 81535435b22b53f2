"""The tools that add something by clicks: a cable, a clamp on one, and a gripper."""

from __future__ import annotations

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

from sim_backend.commands.console import Console
from sim_backend.editing.scene import cabling
from sim_backend.editing.scene.cabling import Waypoint
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.model.cables import Fixing
from sim_backend.model.pose import ZERO, vec3
from sim_backend.model.source import Problem
from sim_backend.worker.messages import Reply
from widgets.cables.dialogs import CableDialog
from widgets.cables.watch import Watch
from widgets.scene_tools.context import Workshop
from widgets.scene_tools.pointing import spot_under
from widgets.viewport import ViewMode
from widgets.viewport.camera import Ray
from widgets.viewport.picking import cast
from widgets.viewport.scene_state import Stage
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool
from widgets.viewport.tubes import CableHit

_SHIFT = Qt.KeyboardModifier.ShiftModifier
_SAME_PIXELS = 6.0
_DEEPEST = 0.05
"""Metres by which a shape that collides may stand out of the one that is seen."""


def outside(spot: SurfacePoint, stage: Stage) -> SurfacePoint:
    """Return a point of what is seen of a body, moved out along its normal to what collides if that is further out."""
    if not spot.body:
        return spot
    solid, normal = Stage(), np.array(spot.normal)
    solid.mode, solid.meshes = ViewMode.PHYSICS, stage.meshes
    solid.set_model(stage.model)
    solid.set_poses(stage.poses)
    own = solid.parts.body == stage.model.body_index[spot.body]
    hit = cast(solid, Ray(spot.point + _DEEPEST * normal, -normal), own)
    return (
        SurfacePoint(spot.body, vec3(hit.point), vec3(hit.normal))
        if hit and hit.body and hit.distance < _DEEPEST
        else spot
    )


class _Clicking(Tool):
    """It leaves drags to the camera, and gives way to Select when its job is done."""

    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.shop = shop
        self.hovered: SurfacePoint | None = None
        shop.bench.link.loaded.connect(self._start_over)

    @property
    def draws(self) -> bool:
        return self.active

    def begin(self) -> None:
        self.shop.in_scene(self._take_over)

    def end(self) -> None:
        toolbox = self.shop.view.toolbox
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
        self.shop.bench.selection.set([])  # Its outline and handles would be in the way.
        self.shop.view.toolbox.activate(self)
        self.shop.view.setFocus()

    def _start_over(self) -> None:
        self.hovered = None
        self.forget()
        self.changed.emit()


class LayTool(_Clicking):
    name = "lay"

    def __init__(self, watch: Watch, shop: Workshop) -> None:
        super().__init__(shop)
        self._watch = watch
        self.stops: list[Waypoint] = []
        self.dialog: CableDialog | None = None
        shop.view.installEventFilter(self)

    @property
    def hint(self) -> str:
        if len(self.stops) < 2:
            return "Click bodies to clamp a cable to them, and the ground to lay it. Shift swaps the two."
        return "" if self.dialog else "Click the next point, or press Enter to finish. Esc takes one back."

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
        """It takes only a second click on the last point, which finishes."""
        last = pointer.lens.project(self.stops[-1].spot.point) if self.stops else None
        return last is not None and math.dist(last, pointer.pixel) < 2 * _SAME_PIXELS

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        if not dragged:
            self.finish()

    def click(self, pointer: Pointer) -> bool:
        if spot := self.spot(pointer):
            stage, fixed = pointer.stage, bool(spot.body) != bool(pointer.modifiers & _SHIFT)
            grain = cabling.long_axis(stage.model, spot.body, stage.pose(spot.body)) if spot.body else None
            self.stops.append(Waypoint(outside(spot, stage), fixed, grain))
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
            self.dialog, self.hovered = CableDialog(self._watch, self.shop, self.stops), None
            self.dialog.finished.connect(self._on_answer)
            self.dialog.open()
            self.changed.emit()

    def draw(self, sketch: Sketch) -> None:
        points = [stop.spot.point for stop in self.stops]
        if points and not self.dialog:
            sketch.line([*points, *([self.hovered.point] if self.hovered else [])], SELECTION, 2.0, dashed=True)
        for stop in self.stops:
            sketch.dot(stop.spot.point, SELECTION if stop.fixed else sketch.theme.key_edge, 5.0)
        super().draw(sketch)

    def _on_answer(self, accepted: int) -> None:
        """After Cancel the points stay, to be changed."""
        self.dialog = None
        self.end() if accepted else self.changed.emit()


class ClampTool(_Clicking):
    """At the start of a run it writes the clamp into the scene. Later, it ties the two as they lie, until Reset."""

    name = "clamp"

    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.place: CableHit | None = None

    @property
    def hint(self) -> str:
        if self.place:
            return f"Click the body to clamp {self.place.cable} to. Shift lets it swivel."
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
            self._clamp(self.place, spot.body, "ball" if pointer.modifiers & _SHIFT else "lock")
            self.end()
        self.changed.emit()
        return True

    def escape(self) -> bool:
        had, self.place = bool(self.place), None
        self.changed.emit()
        return had

    def draw(self, sketch: Sketch) -> None:
        if self.place:
            point = self.shop.view.stage.tubes[self.place.cable].point_at(self.place.at)
            sketch.line(np.array([point, self.hovered.point if self.hovered else point]), SELECTION, dashed=True)
            sketch.dot(point, SELECTION, 5.0)
        super().draw(sketch)

    def _clamp(self, place: CableHit, body: str, joint: Fixing) -> None:
        shop, link = self.shop, self.shop.bench.link
        connector = next((it.path for it in link.model.connectors if it.body == body), "")
        if not link.timeline.span[1]:
            shop.attempt(partial(cabling.add_clamp, shop.editor, place.cable, place.at, body, joint), selects=True)
        elif connector:
            link.send(Console(f'clamp "{place.cable}" {place.at:.9f} "{connector}" {joint}'), self._on_reply)
        else:
            what = f'"{body}"' if body else "The ground"
            shop.bench.messages.failed.emit(Problem(f"{what} has no connector to clamp to during a run. Reset first."))

    def _on_reply(self, reply: Reply) -> None:
        if reply.ok:
            self.shop.bench.messages.said.emit(f"{reply.text} It holds until Reset.")
        else:
            self.shop.bench.messages.failed.emit(Problem(reply.text))


class GripperTool(_Clicking):
    name = "gripper"

    def __init__(self, shop: Workshop) -> None:
        super().__init__(shop)
        self.jaw: SurfacePoint | None = None

    @property
    def hint(self) -> str:
        return "Click the other jaw." if self.jaw else "Click one jaw of the hand that is to grip cables."

    def forget(self) -> None:
        self.jaw = None

    def click(self, pointer: Pointer) -> bool:
        shop, spot = self.shop, self.spot(pointer)
        if spot and spot.body and not self.jaw:
            self.jaw = spot
        elif spot and spot.body and self.jaw:
            edit = partial(cabling.add_gripper, shop.editor, self.jaw.body, spot.body, shop.poses())
            if shop.attempt(edit, selects=True):
                shop.added.emit()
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
