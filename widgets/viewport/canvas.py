"""The OpenGL surface inside the view. It takes no input."""

from __future__ import annotations

import logging
import math
import time
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtOpenGL import QOpenGLFramebufferObject, QOpenGLFramebufferObjectFormat
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QWidget
from vispy.gloo import gl

from widgets.viewport import opengl
from widgets.viewport.renderer import Renderer, RenderTarget

_SAMPLES = 4
_REST_SECONDS = 0.2
_log = logging.getLogger(__name__)


class Canvas(QOpenGLWidget):
    """The OpenGL widget that the renderer draws into.

    Multisamples its pictures. In software that doubles their cost, so there a moving picture has its edges smoothed by
    a filter instead, and is drawn once more when it comes to rest.
    """

    failed = Signal(str)

    def __init__(self, parent: QWidget, paint: Callable[[Renderer, RenderTarget], None]) -> None:
        super().__init__(parent)
        self._paint = paint
        self._renderer: Renderer | None = None
        self._samples: QOpenGLFramebufferObject | None = None
        self._painted = math.inf
        """The last picture was drawn at this time. The first counts as moving, so that it comes sooner."""
        self._rest = QTimer(self)
        self._rest.setSingleShot(True)
        self._rest.timeout.connect(self.refine)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        # The renderer clears for itself, so Qt need not.
        self.setUpdateBehavior(QOpenGLWidget.UpdateBehavior.PartialUpdate)

    @property
    def in_software(self) -> bool:
        return bool(self._renderer and self._renderer.in_software)

    def refine(self) -> None:
        """Draw again, at the best quality."""
        self._painted = 0.0
        self.update()

    def initializeGL(self) -> None:
        # Qt makes a new context when the widget moves to another window.
        self._renderer = self._samples = None

    def paintGL(self) -> None:
        try:
            self._renderer = self._renderer or Renderer()
            self._draw(self._renderer, self.size() * self.devicePixelRatioF())
        except Exception as error:  # Qt would only print it, and leave the view black.
            _log.exception("Drawing failed")
            self._renderer = None
            self.failed.emit(str(error).strip() or type(error).__name__)

    def _draw(self, renderer: Renderer, size: QSize) -> None:
        width, height, screen = size.width(), size.height(), self.defaultFramebufferObject()
        if renderer.in_software and time.monotonic() - self._painted < _REST_SECONDS:
            self._paint(renderer, RenderTarget(screen, width, height, multisampled=False))
            self._rest.start(round(1000 * _REST_SECONDS))
        else:
            self._rest.stop()
            if self._samples is None or self._samples.size() != size:
                layout = QOpenGLFramebufferObjectFormat()
                layout.setSamples(_SAMPLES)
                layout.setAttachment(QOpenGLFramebufferObject.Attachment.CombinedDepthStencil)
                self._samples = QOpenGLFramebufferObject(size, layout)
            self._paint(
                renderer, RenderTarget(self._samples.handle(), width, height, self._samples.format().samples() > 1)
            )
            gl.glBindFramebuffer(opengl.READ_FRAMEBUFFER, self._samples.handle())
            gl.glBindFramebuffer(opengl.DRAW_FRAMEBUFFER, screen)
            gl.glBlitFramebuffer(0, 0, width, height, 0, 0, width, height, gl.GL_COLOR_BUFFER_BIT, gl.GL_NEAREST)
            gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, screen)
        self._painted = time.monotonic()
