"""Pointer tools. The active one is offered the left button and Escape before the camera is, and draws handles."""

from __future__ import annotations

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QEvent, QObject, QRectF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter
from PySide6.QtWidgets import QWidget

from sim_backend.model.pose import FloatArray
from widgets.viewport.camera import CameraView, Ray
from widgets.viewport.hud import HudWidget
from widgets.viewport.navigator import Navigator
from widgets.viewport.picking import RayHit, cast
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.sketch import Sketch
from widgets.viewport.tubes import CableHit, nearest_hit

_CLICK_PIXELS = 3


@dataclass(frozen=True, eq=False)
class Pointer:
    """The mouse pointer's place in the view, with queries for what lies under it."""

    pixel: tuple[float, float]
    lens: CameraView
    graph: SceneGraph
    modifiers: Qt.KeyboardModifier = Qt.KeyboardModifier.NoModifier

    @property
    def ray(self) -> Ray:
        return self.lens.ray(*self.pixel)

    def hit(self) -> RayHit | None:
        """Return the body, or the ground, that is under the pointer."""
        return cast(self.graph, self.ray)

    def cable_hit(self) -> CableHit | None:
        """Return the place of a cable that is under the pointer, unless something hides it."""
        return self._tube_hit(self.graph.tubes)

    def wire_hit(self) -> CableHit | None:
        return self._tube_hit(self.graph.wires)

    def coil_hit(self) -> CableHit | None:
        return self._tube_hit(self.graph.coils)

    def _tube_hit(self, paths: Container[str]) -> CableHit | None:
        found = nearest_hit((it for it in self.graph.shown_tubes if it.path in paths), self.ray, self.lens)
        return None if found and (hit := self.hit()) and hit.distance < found.distance else found

    def on_plane(self, point: FloatArray, normal: FloatArray) -> FloatArray | None:
        """Return the point of a plane that is under the pointer, unless that is as far off as the horizon."""
        distance = self.ray.to_plane(point, normal)
        farthest = 50 * max(self.lens.focus, float(np.linalg.norm(point - self.lens.eye)))
        return self.ray.at(distance) if distance is not None and distance < farthest else None


class Tool(QObject):
    """The base of the view's tools, and itself the Select tool, which leaves every event to the camera."""

    changed = Signal()
    """The tool's drawing or its hint has changed."""

    name, text, icon, shortcut = "select", "&Select", "cursor-default-outline", "V"
    help = "Click to select, and drag to orbit"
    labelled = True
    """A labelled tool shows its text on its button."""
    ambient = False
    """An ambient tool is offered every press first, and is never the active tool."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.active = False

    @property
    def hint(self) -> str:
        """One line on how to use it, shown in the view while it is active."""
        return ""

    @property
    def draws(self) -> bool:
        """Whether it has anything to draw. It may, even while another tool is active."""
        return False

    def set_active(self, active: bool) -> None:
        self.active = active

    def press(self, pointer: Pointer) -> bool:
        """Return whether it takes the press. If so it gets any drags, and then `release` or `cancel`."""
        return False

    def click(self, pointer: Pointer) -> bool:
        """A press that it left to the camera has ended without a drag. Return whether it takes that click."""
        return False

    def drag(self, pointer: Pointer) -> None:
        """Follow the pointer, once it has left the place of the press."""

    def release(self, pointer: Pointer, *, dragged: bool) -> None:
        pass

    def hover(self, pointer: Pointer | None) -> None:
        """The pointer has moved with no button down, or has left the view."""

    def cancel(self) -> None:
        """Undo the drag that is under way."""

    def escape(self) -> bool:
        """Escape was pressed outside a drag. Return whether that did anything; if not, Select takes over."""
        return False

    def draw(self, sketch: Sketch) -> None:
        pass


class Toolbox(HudWidget):
    """Holds the tools, passes the view's events to the active one, and is the sheet on which they draw."""

    changed = Signal()
    """Another tool is active, or the active one has another hint."""

    def __init__(self, view: QWidget, graph: SceneGraph, navigator: Navigator) -> None:
        super().__init__(view)
        self._view, self._graph, self._navigator = view, graph, navigator
        self.tools = [Tool(self)]
        self.active = self.tools[0]
        self._holder = self.active
        """This tool took the last press."""
        self._pressed: tuple[float, float] | None = None
        self._dragged = False
        self._hint = ""
        self.covered = QRectF()
        """The key hints cover this rectangle."""
        self.hide()

    def add(self, tool: Tool) -> None:
        self.tools.append(tool)
        tool.changed.connect(self._refresh)

    def activate(self, tool: Tool) -> None:
        if tool is not self.active:
            self._cancel()
            earlier, self.active = self.active, tool
            earlier.set_active(False)
            tool.set_active(True)
            self._view.setMouseTracking(tool is not self.tools[0])
            self._refresh()
            self.changed.emit()

    def paint(self, painter: QPainter) -> None:
        sketch = Sketch(painter, self._navigator.lens, self.theme, self.covered)
        for tool in self.tools:
            if tool.draws:
                tool.draw(sketch)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            return self._mouse(event)
        if self.active is self.tools[0] and self._pressed is None:
            return False
        if isinstance(event, QKeyEvent) and event.key() == Qt.Key.Key_Escape:
            escaped = event.type() == QEvent.Type.KeyPress and not event.isAutoRepeat()
            if escaped and not self._cancel() and not self.active.escape():
                self.activate(self.tools[0])
            event.accept()
            return True
        if event.type() == QEvent.Type.Leave:
            self.active.hover(None)
        return False

    def _mouse(self, event: QMouseEvent) -> bool:
        x, y, kind = event.position().x(), event.position().y(), event.type()
        pointer = Pointer((x, y), self._navigator.lens, self._graph, event.modifiers())
        left = event.button() == Qt.MouseButton.LeftButton
        if left and kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            offered = [*(tool for tool in self.tools if tool.ambient), self.active]
            taker = next((tool for tool in offered if tool.press(pointer)), None)
            self._holder, self._pressed, self._dragged = taker or self.active, (x, y) if taker else None, False
        elif self._pressed is None:
            if kind == QEvent.Type.MouseMove and not event.buttons():
                self.active.hover(pointer)
        elif kind == QEvent.Type.MouseMove:
            self._dragged |= abs(x - self._pressed[0]) + abs(y - self._pressed[1]) > _CLICK_PIXELS
            if self._dragged:
                self._holder.drag(pointer)
        elif left:
            self._pressed = None
            self._holder.release(pointer, dragged=self._dragged)
            return True
        return self._pressed is not None

    def _cancel(self) -> bool:
        pressed, self._pressed = self._pressed, None
        if pressed:
            self._holder.cancel()
        return pressed is not None

    def _refresh(self) -> None:
        # Even an empty sheet would have to be blended over every picture.
        self.setVisible(any(tool.draws for tool in self.tools))
        self.update()
        if self._hint != self.active.hint:
            self._hint = self.active.hint
            self.changed.emit()
