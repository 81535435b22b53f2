"""Turns the mouse, the wheel, the trackpad and the keys into camera moves and clicks."""

from __future__ import annotations

import math

from PySide6.QtCore import QEvent, QObject, QPointF, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent, QNativeGestureEvent, QWheelEvent
from PySide6.QtWidgets import QWidget

from widgets.viewport.navigator import Navigator

_CLICK_PIXELS = 4
_ZOOM_PER_NOTCH = 0.85
_SHIFT, _CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
_KEY_DRAGS = {Qt.Key.Key_Left: (-15, 0), Qt.Key.Key_Right: (15, 0), Qt.Key.Key_Up: (0, -15), Qt.Key.Key_Down: (0, 15)}
"""With Ctrl, an arrow key does what a drag of so many pixels would."""
_KEY_NOTCHES = {Qt.Key.Key_Plus: 1, Qt.Key.Key_Equal: 1, Qt.Key.Key_Minus: -1}


class Gestures(QObject):
    """An event filter that moves the camera with the events which the active tool has not taken."""

    moved = Signal()
    clicked = Signal(QPointF)
    double_clicked = Signal(QPointF)

    def __init__(self, view: QWidget, navigator: Navigator) -> None:
        super().__init__(view)
        self._navigator = navigator
        self._last: QPointF | None = None
        self._dragging = False
        self._depth: float | None = None
        view.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if isinstance(event, QMouseEvent):
            self._mouse(event)
        elif isinstance(event, QWheelEvent):
            self._wheel(event)
        elif isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self._key(event):
            self.moved.emit()
        elif isinstance(event, QNativeGestureEvent) and event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
            self._navigator.zoom(math.exp(-event.value()), event.position().x(), event.position().y())
            self.moved.emit()
        else:
            return False
        event.accept()
        return True

    def _mouse(self, event: QMouseEvent) -> None:
        place, kind, left = event.position(), event.type(), event.button() == Qt.MouseButton.LeftButton
        if kind in (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick):
            self._last, self._dragging, self._depth = place, False, None
            if kind == QEvent.Type.MouseButtonDblClick and left:
                self._last = None  # The camera is about to move, so the release would click on something else.
                self.double_clicked.emit(place)
        elif self._last is None:
            return
        elif kind == QEvent.Type.MouseButtonRelease:
            self._last = None
            if left and not self._dragging:
                self.clicked.emit(place)
        elif self._dragging or (place - self._last).manhattanLength() > _CLICK_PIXELS:
            step = place - self._last
            if event.buttons() == Qt.MouseButton.LeftButton and not event.modifiers() & _SHIFT:
                self._navigator.turn(step.x(), step.y())
            else:
                self._depth = self._depth or self._navigator.depth_at(self._last.x(), self._last.y())
                self._navigator.pan(step.x(), step.y(), self._depth)
            self._last, self._dragging = place, True
            self.moved.emit()

    def _key(self, event: QKeyEvent) -> bool:
        """Return whether the key has moved the camera."""
        navigator, key = self._navigator, Qt.Key(event.key())
        if key in _KEY_NOTCHES:
            navigator.zoom(_ZOOM_PER_NOTCH ** _KEY_NOTCHES[key], navigator.lens.width / 2, navigator.lens.height / 2)
        elif key not in _KEY_DRAGS or not event.modifiers() & _CONTROL:
            return False
        elif event.modifiers() & _SHIFT:
            navigator.pan(*_KEY_DRAGS[key], navigator.orbit.distance)
        else:
            navigator.turn(*_KEY_DRAGS[key])
        return True

    def _wheel(self, event: QWheelEvent) -> None:
        if event.modifiers() & _SHIFT:
            step = event.pixelDelta() if not event.pixelDelta().isNull() else event.angleDelta() * 0.25
            self._navigator.pan(step.x(), step.y(), self._navigator.orbit.distance)
        elif notches := event.angleDelta().y() / 120:
            self._navigator.zoom(_ZOOM_PER_NOTCH**notches, event.position().x(), event.position().y())
        self.moved.emit()
