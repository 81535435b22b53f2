"""The view as the window sees it."""

from __future__ import annotations

import time
from collections.abc import Collection, Mapping, Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QImage, QResizeEvent
from PySide6.QtWidgets import QApplication, QLabel, QSizePolicy, QWidget

from sim_backend.model.pose import FloatArray, Pose, Vec3, vec3
from sim_backend.model.scene import Model
from sim_backend.runtime.frames import Frame
from widgets.viewport.camera import LEVEL_AXES, STANDARD_VIEWS, CameraView
from widgets.viewport.canvas import Canvas
from widgets.viewport.gestures import Gestures
from widgets.viewport.graphics import graphics_problem
from widgets.viewport.hud import KeyHints, Pill, Triad
from widgets.viewport.markers import markers
from widgets.viewport.navigator import Navigator
from widgets.viewport.options import Overlay, ViewMode
from widgets.viewport.picking import cast
from widgets.viewport.renderer import Renderer, RenderTarget
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.theme import DARK, LIGHT
from widgets.viewport.tools import Pointer, Toolbox
from widgets.viewport.tubes import CableHit

_MARGIN = 10


class Viewport(QWidget):
    """The 3D view, which draws a model and its frames and knows nothing of the simulation."""

    picked = Signal(str)
    """The user has clicked the body or cable with this path, which is empty for nothing."""
    cable_picked = Signal(str, float)
    """This signal follows `picked` for a cable, and adds the place along it."""
    camera_changed = Signal()
    """`following` or `looking_through` changed."""
    software_drawing = Signal()
    """The user is moving the camera, and it is the processor that has to draw."""
    failed = Signal(str)
    """Drawing failed, or there is no usable OpenGL. The view says so too."""

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(160, 120)
        self.setAccessibleName("3D view")
        self._graph = SceneGraph()
        self._navigator = Navigator(self._graph)
        self._overlays: set[Overlay] = set()
        self.locked: frozenset[str] = frozenset()
        """A click does not pick these bodies."""
        self._theme = LIGHT
        self._announced: tuple[str | None, str | None] = (None, None)
        self._glided = time.monotonic()
        self._glide_timer = QTimer(self)
        self._glide_timer.setSingleShot(True)
        self._glide_timer.timeout.connect(self._redraw)

        problem = graphics_problem()
        self._canvas = None if problem else Canvas(self, self._paint)
        self.toolbox = Toolbox(self, self._graph, self._navigator)
        self._tool_hint = Pill(self)
        self._triad, self._banner, self._camera_note = Triad(self), Pill(self), Pill(self)
        self._triad.axis_clicked.connect(self._look_along_axis)
        self._hints = KeyHints(self)
        self._failure = QLabel(self)
        self._failure.setWordWrap(True)
        self._failure.setMargin(40)
        self._failure.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._failure.setTextFormat(Qt.TextFormat.PlainText)
        self._failure.setAutoFillBackground(True)
        self._failure.hide()
        if self._canvas:
            self._canvas.failed.connect(self._fail, Qt.ConnectionType.QueuedConnection)
        else:
            QTimer.singleShot(0, self, lambda: self._fail(problem))

        gestures = Gestures(self, self._navigator)
        gestures.moved.connect(self._steered)
        gestures.clicked.connect(self._pick)
        gestures.double_clicked.connect(self._frame_clicked)
        self.installEventFilter(self.toolbox)  # The later filter sees events first.
        self.toolbox.changed.connect(self._arrange)

    @property
    def following(self) -> str | None:
        return self._navigator.following

    @property
    def looking_through(self) -> str | None:
        return self._navigator.looking_through

    @property
    def lens(self) -> CameraView:
        return self._navigator.lens

    def set_model(self, model: Model, *, reframe: bool) -> None:
        """Show the bodies at their model poses. `reframe` takes the model's own view, or else frames everything."""
        self._graph.set_model(model)
        self._navigator.model_changed(reframe=reframe)
        if self._canvas:  # What could not be drawn may have gone.
            self._failure.hide()
            self._canvas.show()
        self._camera_moved()

    def set_frame(self, frame: Frame) -> None:
        """Show a moment of the simulation. The frame must fit the model."""
        graph = self._graph
        if Overlay.CONTACTS in self._overlays and not np.array_equal(frame.contacts, graph.contacts):
            self._redraw()
        graph.contacts = frame.contacts
        if frame.colliding != graph.alarmed:
            graph.alarmed = frame.colliding
            self._redraw()
        if graph.coils:
            joints = zip(graph.model.joint, frame.joints, strict=False)
            if (loose := {path for path, it in joints if not it.enabled}) != graph.loose:
                graph.loose = loose
                self._redraw()
        if graph.set_cables(frame.cables) | graph.set_wires(frame.wires):
            self._camera_moved()
        if not np.array_equal(frame.poses, graph.poses):
            graph.set_poses(frame.poses)
            self._navigator.keep_robot_in_view(restarted=frame.time == 0)
            self._camera_moved()

    def paint_cables(self, colors: Mapping[str, FloatArray]) -> None:
        """Give some cables a colour for each of their points, and the rest their own."""
        for path, tube in self._graph.tubes.items():
            tube.paint(colors.get(path))
        self._redraw()

    def paint_wires(self, colors: Mapping[str, FloatArray]) -> None:
        """Give some wires a colour for each piece between two points, and the rest their own."""
        for path, tube in self._graph.wires.items():
            tube.paint(colors.get(path))
        self._redraw()

    def set_selection(self, paths: Sequence[str]) -> None:
        """Highlight bodies, joints, axes, connectors and robots. Unknown paths are ignored."""
        before = self._graph.selection
        self._graph.select(paths)
        if self._graph.selection != before:
            self._redraw()

    @property
    def graph(self) -> SceneGraph:
        """What is drawn, for a tool to look at."""
        return self._graph

    def set_hidden(self, bodies: frozenset[str]) -> None:
        if bodies != self._graph.hidden:
            self._graph.hidden = bodies
            self._graph.set_poses(self._graph.poses)
            self._redraw()

    def set_preview(self, poses: dict[str, Pose]) -> None:
        """Draw some bodies elsewhere. Those that are left out stay as they are drawn until the next frame."""
        self._graph.preview = poses
        self._graph.set_poses(self._graph.poses)
        self._redraw()

    def set_mode(self, mode: ViewMode) -> None:
        if mode is not self._graph.mode:
            self._graph.set_mode(mode)
            self._redraw()

    def set_overlay(self, overlay: Overlay, on: bool) -> None:
        if on != (overlay in self._overlays):
            self._overlays ^= {overlay}
            self._redraw()

    def set_dark(self, dark: bool) -> None:
        self._theme = DARK if dark else LIGHT
        for floating in (self._banner, self._camera_note, self._hints, self._tool_hint, self.toolbox):
            floating.theme = self._theme
            floating.update()
        self._redraw()

    @property
    def steered(self) -> bool:
        return self._navigator.steered

    def look_from(self, eye: Vec3, target: Vec3) -> None:
        self._navigator.look_from(eye, target)
        self._camera_moved()

    def look_along(self, towards_eye: Vec3) -> None:
        """Take the orthographic view from a direction of the world."""
        self._navigator.look_along(towards_eye)
        self._camera_moved()

    def show_standard_view(self, name: str) -> None:
        """Take one of `STANDARD_VIEWS`."""
        self.look_along(vec3(STANDARD_VIEWS[name] @ LEVEL_AXES[self._graph.model.up]))

    def _look_along_axis(self, index: int) -> None:
        behind = self.lens.orthographic and self.lens.axes[2, index] > 0.5
        self.look_along(vec3(np.eye(3)[index] * (-1 if behind else 1)))

    def frame_all(self) -> None:
        self._navigator.frame_all()
        self._camera_moved()

    def frame_selection(self) -> None:
        """Frame what is selected, or everything if nothing is."""
        self._navigator.frame_selection()
        self._camera_moved()

    def frame_points(self, points: FloatArray) -> None:
        self._navigator.frame_points(points)
        self._camera_moved()

    def spin(self, angle: float) -> None:
        """Turn the world counter-clockwise about the up axis, as seen from above."""
        self._navigator.spin(angle)
        self._steered()

    def follow(self, body: str | None) -> None:
        self._navigator.follow(body)
        self._glided = time.monotonic()
        self._camera_moved()

    def look_through(self, camera: str | None) -> None:
        self._navigator.look_through(camera)
        self._camera_moved()

    def set_banner(self, text: str) -> None:
        """Show plain text in a pill at the top, or hide the pill if there is none."""
        if text != self._banner.text:
            self._banner.text = text
            self._arrange()

    def set_key_hints(self, hints: Sequence[tuple[Sequence[str], str]], pressed: Collection[str] = ()) -> None:
        """Show rows of key names, such as `up` or `a`, with what they drive. Those in `pressed` are lit."""
        rows, lit = [(tuple(keys), text) for keys, text in hints], frozenset(pressed)
        if (rows, lit) != (self._hints.hints, self._hints.pressed):
            self._hints.hints, self._hints.pressed = rows, lit
            self._arrange()

    def project(self, point: Vec3) -> QPointF | None:
        """Return where a point of the world shows, in logical pixels, or nothing if it is behind the camera."""
        pixel = self._navigator.lens.project(point)
        return QPointF(*pixel) if pixel else None

    def grab_image(self) -> QImage:
        """Draw what the user sees, now, in device pixels."""
        if self._canvas:
            self._canvas.refine()
        return self.grab().toImage()

    def grab_scene(self) -> QImage:
        """Draw the scene alone, without the triad, the banner and the key hints."""
        if not self._canvas:
            return QImage()
        self._canvas.refine()
        return self._canvas.grabFramebuffer()

    def sizeHint(self) -> QSize:
        return QSize(800, 520)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._navigator.resize(self.width(), self.height())
        self._failure.setGeometry(self.rect())
        self.toolbox.setGeometry(self.rect())
        if self._canvas:
            self._canvas.setGeometry(self.rect())
        self._arrange()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._arrange()

    def _arrange(self) -> None:
        """Keep all text to the corners and the bottom edge, which framing leaves free of the model."""
        width, height = self.width(), self.height()
        self._triad.move(4, height - self._triad.height() - 4)
        top = _MARGIN
        for pill in (self._banner, self._camera_note):
            pill.fit(width - 2 * _MARGIN)
            pill.move(_MARGIN, top)
            top += (pill.height() + 6) * bool(pill.text)
        hint, keys, left = self._tool_hint, self._hints, self._triad.geometry().right()
        hint.text = self.toolbox.active.hint
        hint.fit(width - left - _MARGIN)
        hint.move(max(left, (width - hint.width()) // 2), height - hint.height() - 4)
        keys.fit(max(width * 2 // 3, 150), height // 2)
        keys.move(width - keys.width() - _MARGIN, height - keys.height() - _MARGIN)
        if self.toolbox.active is not self.toolbox.tools[0] and (hint.text or keys.width() > width // 3):
            keys.hide()
        shown = next((it for it in (keys, hint) if not it.isHidden()), None)
        self.toolbox.covered = QRectF(shown.geometry()) if shown else QRectF()

    def _redraw(self) -> None:
        if self._canvas:
            self._canvas.update()

    def _steered(self) -> None:
        self._camera_moved()
        if self._canvas and self._canvas.in_software:
            self.software_drawing.emit()

    def _camera_moved(self) -> None:
        self._triad.set_axes(self._navigator.lens.axes)
        self.toolbox.update()
        self._redraw()
        if self._announced != (now := (self.following, self.looking_through)):
            self._announced = now
            note = f"Following {now[0]}" if now[0] else f"Looking through {now[1]}. Drag to leave." if now[1] else ""
            self._camera_note.text = note
            self._arrange()
            self.camera_changed.emit()

    def _paint(self, renderer: Renderer, target: RenderTarget) -> None:
        now = time.monotonic()
        # After a pause the camera sets off gently, as it would one frame later.
        if self._navigator.glide(min(now - self._glided, 0.1)):
            self._glide_timer.start(16)
            self.toolbox.update()
        self._glided = now
        lens = self._navigator.lens
        renderer.draw(self._graph, lens, markers(self._graph, lens, self._overlays), self._theme, target)

    def _body_at(self, place: QPointF) -> str:
        hit = cast(self._graph, self._navigator.lens.ray(place.x(), place.y()))
        return hit.body if hit else ""

    def _cable_at(self, place: QPointF) -> CableHit | None:
        hit = Pointer((place.x(), place.y()), self._navigator.lens, self._graph).cable_hit()
        return hit if hit and hit.cable not in self.locked else None

    def _pick(self, place: QPointF) -> None:
        pointer = Pointer((place.x(), place.y()), self.lens, self._graph, QApplication.keyboardModifiers())
        if self.toolbox.active.click(pointer):
            return
        if hit := self._cable_at(place):
            self.picked.emit(hit.cable)
            self.cable_picked.emit(hit.cable, hit.at)
            return
        if (hit := pointer.wire_hit()) and (wire := self._graph.wires[hit.cable].source) not in self.locked:
            self.picked.emit(wire)
            return
        if hit := pointer.coil_hit():
            self.picked.emit(hit.cable)
            return
        body = self._body_at(place)
        self.picked.emit("" if body in self.locked else body)

    def _frame_clicked(self, place: QPointF) -> None:
        if hit := self._cable_at(place):
            self._navigator.frame_bodies(set(), [hit.cable])
            self._camera_moved()
        elif body := self._body_at(place):
            self._navigator.frame_bodies({self._graph.model.body_index[body]})
            self._camera_moved()

    def _fail(self, reason: str) -> None:
        if self._failure.isHidden():
            message = f"The 3D view cannot be drawn. {reason} Run `linkwork doctor` for the remedy."
            self._failure.setText(message)
            self._failure.show()
            if self._canvas:
                self._canvas.hide()
            self.failed.emit(message)
