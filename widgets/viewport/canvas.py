"""The OpenGL surface inside the view. It takes no input."""

from __future__ import annotations

import logging
from collections.abc import Callable

from PySide6.QtCore import Qt, Signal
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget

from widgets.viewport.renderer import Renderer

SAMPLES = 4
_log = logging.getLogger(__name__)


class Canvas(QOpenGLWidget):
    failed = Signal(str)

    def __init__(self, parent: QWidget, paint: Callable[[Renderer, int, tuple[int, int]], None]) -> None:
        super().__init__(parent)
        self._paint = paint
        self._renderer: Renderer | None = None
        surface = self.format()
        surface.setSamples(SAMPLES)
        surface.setDepthBufferSize(24)
        self.setFormat(surface)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        # The renderer clears for itself, and in software a second clearing is a good part of a frame.
        self.setUpdateBehavior(QOpenGLWidget.UpdateBehavior.PartialUpdate)

    def initializeGL(self) -> None:
        # Qt makes a new context when the widget moves to another window.
        self._renderer = None

    def paintGL(self) -> None:
        ratio = self.devicePixelRatioF()
        size = int(self.width() * ratio + 0.5), int(self.height() * ratio + 0.5)
        try:
            self._renderer = self._renderer or Renderer()
            self._paint(self._renderer, self.defaultFramebufferObject(), size)
        except Exception as error:  # Qt would only print it, and leave the view black.
            _log.exception("Drawing failed")
            self._renderer = None
            self.failed.emit(str(error).strip() or type(error).__name__)
