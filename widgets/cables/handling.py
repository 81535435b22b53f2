"""Handling a cable with the Select or Move tool: pulling it during a run, and otherwise dragging its nodes."""

from __future__ import annotations

import math
from functools import partial

import numpy as np

from sim_backend.commands.cables import PullCable
from sim_backend.editing.scene import cabling
from sim_backend.model.pose import FloatArray, Vec3, vec3
from widgets.cables.inspector import CableInspector
from widgets.cables.tools import outside
from widgets.scene_tools.pointing import spot_under
from widgets.scene_tools.session import EditSession
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import HIGHLIGHT, SELECTION
from widgets.viewport.tools import Pointer, Tool
from widgets.viewport.tubes import CableHit

_HANDLE_PIXELS = 9.0
_MOST_HANDLES = 60
"""A cable with more nodes was written by a loop, and handles would only bury it."""


class _AmbientCableTool(Tool):
    name, ambient = "cable", True

    def __init__(self, inspector: CableInspector, session: EditSession) -> None:
        super().__init__(session)
        self.inspector, self.session, self.client = inspector, session, session.bench.client

    def may_take(self, pointer: Pointer) -> bool:
        return self.session.view.toolbox.active.name in ("select", "move") and not pointer.modifiers


class CablePull(_AmbientCableTool):
    """Pulls a cable towards a target that follows the pointer on the plane facing the camera."""

    def __init__(self, inspector: CableInspector, session: EditSession) -> None:
        super().__init__(inspector, session)
        self._held: CableHit | None = None
        self._pulling = False

    def press(self, pointer: Pointer) -> bool:
        self._held = pointer.cable_hit() if self.client.running and self.may_take(pointer) else None
        return self._held is not None

    def drag(self, pointer: Pointer) -> None:
        if self._held and (target := pointer.on_plane(self._held.point, pointer.lens.axes[2])) is not None:
            self._pulling = True
            self.client.send(PullCable(self._held.cable, self._held.at, vec3(target)))

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        if self._held and not dragged:
            self.session.bench.selection.set([self._held.cable])
            self.session.view.cable_picked.emit(self._held.cable, self._held.at)
        self.cancel()

    def cancel(self) -> None:
        if self._held and self._pulling and self.client.alive and self._held.cable in self.client.model.cable:
            self.client.send(PullCable(self._held.cable))
        self._held, self._pulling = None, False


class NodeHandles(_AmbientCableTool):
    """Lets the user drag the nodes of the selected cable.

    A node slides over whatever is under the pointer, and elsewhere on the plane that faces the camera.
    """

    def __init__(self, inspector: CableInspector, session: EditSession) -> None:
        super().__init__(inspector, session)
        self._index: int | None = None
        self._goal: tuple[Vec3, str | None] | None = None
        self._grip: FloatArray = np.zeros(3)
        for changed in (inspector.changed, self.client.state_changed, session.preview_changed):
            changed.connect(self.changed)
        self.client.loaded.connect(self.cancel)

    @property
    def points(self) -> list[Vec3]:
        cable, graph = self.inspector.cable, self.session.view.graph
        if (
            not (cable and self.inspector.selected and self.session.usable)
            or self.client.running
            or self.client.looking_back
        ):
            return []
        if len(cable.nodes) > _MOST_HANDLES:
            return []
        bodies = (graph.model.connector[node.connector].body for node in cable.nodes if node.connector)
        return cabling.node_points(graph.model, cable, {body: graph.pose(body) for body in bodies})

    @property
    def draws(self) -> bool:
        return bool(self.points)

    def press(self, pointer: Pointer) -> bool:
        points = self.points if self.may_take(pointer) else []
        away = [math.dist(pointer.lens.project(point) or (math.inf, 0), pointer.pixel) for point in points]
        self._index = int(np.argmin(away)) if away and min(away) < _HANDLE_PIXELS else None
        if self._index is not None:
            self._grip = np.array(points[self._index])
        return self._index is not None

    def drag(self, pointer: Pointer) -> None:
        if self._index is None or not (cable := self.inspector.cable):
            return
        spot, radius = spot_under(pointer, snapping=False), cable.section.width / 2
        point, fixed = pointer.on_plane(self._grip, pointer.lens.axes[2]), cable.nodes[self._index].connector
        ground, up = pointer.graph.model.ground, np.array(pointer.graph.model.up_vector)
        lying = ground is not None and min(self._grip @ up, (math.inf if point is None else point @ up)) < (
            ground.height + 2 * cabling.stand_off(radius)
        )
        if spot and (spot.body or lying):
            spot = outside(spot, pointer.graph)
            lift = cabling.stand_off(radius) if fixed else radius
            self._goal = vec3(spot.point + lift * np.array(spot.normal)), spot.body
        elif point is not None:
            self._goal = vec3(point), None
        self.changed.emit()

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        session, cable = self.session, self.inspector.cable
        if cable and self._index is not None and self._goal:
            session.attempt(
                partial(cabling.move_node, session.editor, cable.path, self._index, *self._goal, session.poses())
            )
        elif cable and self._index is not None and (element := session.outline.nodes.get(cable.path)):
            # A clamp's connector says how the cable leaves it, and Rotate can turn that.
            nodes = element.each("node")[self._index : self._index + 1]
            session.bench.selection.set((node.target("connector") or node).path for node in nodes)
        self.cancel()

    def cancel(self) -> None:
        self._index = self._goal = None
        self.changed.emit()

    def draw(self, sketch: Sketch) -> None:
        points = self.points
        if self._index is not None and self._goal and points:
            points[self._index] = self._goal[0]
            sketch.line(points[max(self._index - 1, 0) : self._index + 2], HIGHLIGHT, 2.0, dashed=True)
        for index, point in enumerate(points):
            sketch.dot(point, HIGHLIGHT if index == self._index else SELECTION, 5.5)
