"""The Sketch tool, which draws a planar linkage by clicks and moves it by dragging."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import Signal

from sim_backend.editing.scene.adding import round_number
from sim_backend.editing.scene.linkage import Configuration, Linkage, Spot, own_bars, plane_facing
from sim_backend.editing.scene.sketching import Sketcher
from sim_backend.kinematics.planar import PlanarMechanism
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.pose import UNIT_VECTORS, Vec3, rotate, subtract, vec3
from sim_backend.worker.messages import Loaded
from widgets.building.moving import snaps
from widgets.building.pull import BodyPuller
from widgets.building.sketching.drawing import draw_grid, draw_pins, grid_cell, pixel_size
from widgets.building.sketching.strip import MODES, SketchStrip
from widgets.scene_tools.pointing import placed
from widgets.scene_tools.session import EditSession
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool

_PIN_PIXELS, _LINK_PIXELS = 11.0, 20.0
_ROOM = 1.0
"""A linkage is framed with this share of its own size to spare, to draw in."""
_FIRST_SHEET = np.array([(-0.25, 0.0, 0.0), (0.25, 0.3, 0.0)])
"""An empty scene's sketch opens on the rectangle between these corners of the plane."""


@dataclass
class _Drag:
    spot: Spot
    grip: Vec3
    now: Configuration
    mechanism: PlanarMechanism
    pivot_place: Vec3 | None = None


class SketchTool(Tool):
    """Makes links, pins, sliders, springs and motors on the plane that faces an orthographic view."""

    name, text, icon, shortcut = "sketch", "Sk&etch", "vector-polyline", "N"
    help = "Sketch a linkage on a plane, and drag it to see it move"
    labelled = False
    opened = Signal()
    """The sketch has a scene, and the view faces its plane."""

    def __init__(self, session: EditSession) -> None:
        super().__init__(session)
        self._session, self._view = session, session.view
        self.strip = SketchStrip()
        self.mode = "link"
        self.first: Spot | None = None
        """This is the first of two clicks."""
        self._hovered: Spot | None = None
        self._drag: _Drag | None = None
        self._normal: Vec3 = UNIT_VECTORS[2]
        self._linkage: tuple[object, Linkage] | None = None
        self._puller = BodyPuller(session.bench.client, session.view, self)
        self._revision = -1
        self._file = ""
        self.strip.chosen.connect(self.set_mode)
        session.changed.connect(self._on_changed)
        session.bench.client.loaded.connect(self._on_loaded)
        session.bench.client.state_changed.connect(self.changed)

    @property
    def linkage(self) -> Linkage:
        """An orthographic view chooses the plane, which then stays while the user orbits."""
        outline, lens = self._session.outline, self._view.lens
        if lens.orthographic:
            self._normal = vec3(np.round(lens.axes[2], 9))
        key = outline, id(outline.model), self._normal
        if not self._linkage or self._linkage[0] != key:
            self._linkage = key, Linkage(outline, plane_facing(outline, self._normal))
            mobility = self._linkage[1].mechanism(self._linkage[1].start).mobility
            self.strip.show_mobility(*mobility, empty=not self._linkage[1].bodies)
        return self._linkage[1]

    @property
    def draws(self) -> bool:
        return self.active

    @property
    def hint(self) -> str:
        if self._session.bench.client.running:
            return "Drag a link to pull it."
        return MODES[self.mode][bool(self.first)]

    def set_active(self, active: bool) -> None:
        super().set_active(active)
        self.first = self._hovered = None
        self._file = ""
        self.strip.setVisible(active)
        if active:
            self._session.in_scene(self._open)

    def set_mode(self, mode: str) -> None:
        self.mode, self.first = mode, None
        self.strip.buttons[mode].setChecked(True)
        self._view.setFocus()
        self.changed.emit()

    def hover(self, pointer: Pointer | None) -> None:
        self._hovered = self._spot(pointer) if pointer else None
        self.changed.emit()

    def press(self, pointer: Pointer) -> bool:
        """A link can be dragged in any mode. Other drags go to the camera."""
        spot, grip = self._spot(pointer), self._on_plane(pointer)
        if not spot or not grip or not (spot.body or spot.pin) or self._session.is_locked(spot.body):
            return False
        if self._session.bench.client.running and spot.body in pointer.graph.model.body:
            self._puller.take(spot.body, np.array(grip))
        else:
            now = self._now()
            self._drag = _Drag(spot, grip, now, self.linkage.mechanism(now))
        return True

    def drag(self, pointer: Pointer) -> None:
        drag, goal = self._drag, self._on_plane(pointer)
        self.first = self._hovered = None
        if not drag:
            self._puller.aim(pointer)
        elif goal and drag.spot.pin and drag.spot.pin.pivot:
            drag.pivot_place = self.linkage.on_grid(goal, self._grid(pointer))
        elif goal:
            drag.mechanism.drag(drag.spot.body, drag.grip, goal)
            self._view.set_preview(drag.mechanism.poses)
        self.changed.emit()

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        drag, self._drag = self._drag, None
        self._puller.let_go()
        if not dragged:
            self.click(pointer)
        elif drag and (pin := drag.spot.pin) and (place := drag.pivot_place):
            self._edit(lambda it: it.move_pivot(pin, place), selects=False)
        elif drag:
            moved = {**drag.now.poses, **drag.mechanism.poses}, {**drag.now.positions, **drag.mechanism.positions}
            self._edit(Sketcher.keep_pose, Configuration(*moved), selects=False)
            self._view.set_preview({})
        self.changed.emit()

    def cancel(self) -> None:
        if self._drag:
            self._view.set_preview({body: self._drag.now.poses[body] for body in self._drag.mechanism.poses})
            self._view.set_preview({})
        self._drag = None
        self._puller.let_go()

    def click(self, pointer: Pointer) -> bool:
        if self.mode == "drag" or self._session.bench.client.running:
            return self._select(pointer)
        if not (spot := self._spot(pointer)):
            return True
        first, self.first = self.first, None
        if self.mode == "ground":
            self._edit(lambda it: it.toggle_ground(spot))
        elif self.mode == "motor":
            self._edit(lambda it: it.toggle_motor(spot))
        elif not first:
            self.first = spot if spot.body or self.mode in ("link", "spring") else None
        elif math.dist(first.point, spot.point) > 1e-9 or self.mode == "pin":
            self._finish(first, spot)
        self._hovered = None
        self.changed.emit()
        return True

    def escape(self) -> bool:
        had, self.first = bool(self.first), None
        self.changed.emit()
        return had

    def draw(self, sketch: Sketch) -> None:
        linkage, graph = self.linkage, self._view.graph
        draw_grid(sketch, linkage.plane)
        poses = {
            it.path: graph.pose(it.path) if it.path in graph.model.body else it.pose for it in linkage.model.bodies
        }
        draw_pins(sketch, linkage, poses)
        self._puller.draw(sketch)
        if self._drag and self._drag.pivot_place:
            self._draw_span(sketch, self._drag.spot.point, self._drag.pivot_place)
        elif self._hovered and not self._session.bench.client.running:
            self._draw_pointer(sketch, self._hovered)
        if self.first:
            sketch.dot(self.first.point, SELECTION, 5.0)

    def _draw_pointer(self, sketch: Sketch, spot: Spot) -> None:
        if self.first:
            self._draw_span(sketch, self.first.point, spot.point)
        elif self.mode != "drag":
            sketch.dot(spot.point, HIGHLIGHT, 6.0 if spot.pin else 4.0)
            x, y, _ = self.linkage.plane.inverse().apply(spot.point)
            sketch.label(spot.point, "" if spot.body else f"{MILLIMETRE.brief(x)}, {MILLIMETRE.brief(y)}", gap=24.0)
        elif not spot.pin and (bar := self.linkage.bars.get(spot.body)):
            sketch.label(spot.point, f"{spot.body}: {MILLIMETRE.text(bar['length'])}", gap=24.0)

    def _draw_span(self, sketch: Sketch, start: Vec3, end: Vec3) -> None:
        x, y, _ = subtract(*(self.linkage.plane.inverse().apply(it) for it in (end, start)))
        sketch.line([start, end], SELECTION, 2.0, dashed=True)
        sketch.dot(end, HIGHLIGHT, 5.0)
        if math.hypot(x, y) > 1e-9:
            sketch.label(end, f"{MILLIMETRE.text(math.hypot(x, y))} at {DEGREE.text(math.atan2(y, x))}", gap=24.0)

    def _open(self) -> None:
        """Face the selected link, or else the first. With none, keep an orthographic view or take the front one."""
        session, view, bars = self._session, self._view, own_bars(self._session.outline)
        model = session.outline.model
        self._file = model.file
        if not view.lens.orthographic and bars:
            body = next((it for it in session.paths if it in bars), next(iter(bars)))
            view.look_along(rotate(model.body[body].pose.rot, UNIT_VECTORS[2]))
            pins = np.array([view.graph.connector_pose(it.path).trn for it in model.connectors if it.body in bars])
            if len(pins) > 1:
                view.frame_points(pins + _ROOM * (pins - pins.mean(axis=0)))
        elif not view.lens.orthographic:
            view.show_standard_view("front")
        if model.empty:
            view.frame_points(placed(_FIRST_SHEET, self.linkage.plane))
        self.set_mode("drag" if self.linkage.bodies else "link")
        self.opened.emit()

    def _finish(self, first: Spot, spot: Spot) -> None:
        if self.mode == "pin":
            self._edit(lambda it: it.add_pin(first.body, spot))
        elif self.mode == "slider":
            self._edit(lambda it: it.add_slider(first, spot))
        elif self.mode == "spring":
            self._edit(lambda it: it.add_spring(first, spot))
        elif self._edit(lambda it: it.add_link(first, spot)) and not (spot.body or spot.pin):
            self.first = self.linkage.spot_at(spot.point, self.linkage.start.poses, 1e-5, 0.0)  # The chain goes on.

    def _select(self, pointer: Pointer) -> bool:
        """A pin stands for its hinge. All other clicks are left to the view."""
        spot = self._spot(pointer)
        if spot and spot.pin and spot.pin.hinges:
            self._session.bench.selection.set([spot.pin.hinges[0]])
        elif spot and spot.body:
            self._session.bench.selection.set([spot.body])
        return bool(spot and spot.body)

    def _edit(
        self, edit: Callable[[Sketcher], object], now: Configuration | None = None, *, selects: bool = True
    ) -> bool:
        session, width = self._session, round_number(_LINK_PIXELS * pixel_size(self._view.lens))
        sketcher = Sketcher(session.editor, self.linkage, now or self._now(), width)
        done = session.attempt(lambda: edit(sketcher), selects=selects)
        self._revision = session.bench.documents.revision
        return done

    def _now(self) -> Configuration:
        """Until the simulation has the latest edit, the linkage stands as that edit wrote it."""
        bench, start = self._session.bench, self.linkage.start
        if not bench.sync.settled or not (frame := bench.client.frame):
            return start
        positions = {path: it.pos for path, it in zip(bench.client.model.axis, frame.axes, strict=True)}
        return Configuration({**start.poses, **self._session.poses()}, {**start.positions, **positions})

    def _on_plane(self, pointer: Pointer) -> Vec3 | None:
        plane = self.linkage.plane
        point = pointer.on_plane(np.array(plane.trn), np.array(rotate(plane.rot, UNIT_VECTORS[2])))
        return None if point is None else vec3(point)

    def _grid(self, pointer: Pointer) -> float:
        return grid_cell(pointer.lens) if snaps(self._session, pointer) else 0.0

    def _spot(self, pointer: Pointer) -> Spot | None:
        if not (point := self._on_plane(pointer)):
            return None
        reach = _PIN_PIXELS * float(pointer.lens.metres_per_pixel(np.array(point)))
        return self.linkage.spot_at(point, self._now().poses, reach, self._grid(pointer), self._under_first)

    @property
    def _under_first(self) -> str:
        """A new pin's own link is looked through, so that the pin can join a link that it crosses."""
        return self.first.body if self.first and self.mode == "pin" else ""

    def _on_loaded(self, loaded: Loaded) -> None:
        """Opening another file ends the sketch."""
        if loaded.fresh and self._file and loaded.model.file != self._file:
            self._view.toolbox.activate(self._view.toolbox.tools[0])

    def _on_changed(self) -> None:
        """After an edit from elsewhere, such as an undo, a click or a drag may be on something that has gone."""
        if self.active:
            if self._revision != self._session.bench.documents.revision:
                self._revision, self.first = self._session.bench.documents.revision, None
                self._drag = None
                self._view.set_preview({})
            self.changed.emit()
