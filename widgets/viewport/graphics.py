"""Setting up OpenGL for the process, and finding out whether it can be used."""

from __future__ import annotations

import os
import sys

from PySide6.QtCore import QCoreApplication, Qt
from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext, QSurfaceFormat
from vispy.gloo import gl


def prepare_graphics() -> None:
    """Call this before the `QApplication` is made."""
    if QCoreApplication.instance() is None:
        # Wayland may offer only OpenGL ES, so go through XWayland where it is there.
        if sys.platform == "linux" and os.environ.get("DISPLAY"):
            os.environ.setdefault("QT_QPA_PLATFORM", "xcb;wayland")
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_ShareOpenGLContexts)
        QCoreApplication.setAttribute(Qt.ApplicationAttribute.AA_UseDesktopOpenGL)
        surface = QSurfaceFormat()
        surface.setRenderableType(QSurfaceFormat.RenderableType.OpenGL)
        surface.setVersion(2, 1)
        QSurfaceFormat.setDefaultFormat(surface)


def graphics_problem() -> str:
    """Return why the view cannot be drawn here, or nothing if it can."""
    if (platform := QGuiApplication.platformName()) in ("offscreen", "minimal"):
        return f'Qt is running on its "{platform}" platform, which has no OpenGL. Unset QT_QPA_PLATFORM.'
    context = QOpenGLContext()
    if not context.create() or context.isOpenGLES() or context.format().version() < (2, 1):
        return "OpenGL 2.1 or newer is needed, and no driver here offers it."
    return ""


def driver() -> dict[str, str]:
    """Return the `renderer` and the `version` of OpenGL. Call this only if there is no `graphics_problem`."""
    context, surface = QOpenGLContext(), QOffscreenSurface()
    context.create()
    surface.create()
    context.makeCurrent(surface)
    found = {"renderer": gl.glGetParameter(gl.GL_RENDERER), "version": gl.glGetParameter(gl.GL_VERSION)}
    context.doneCurrent()
    return found
