"""A program that tries what the window will, and prints one JSON object. Qt aborts a process that it cannot serve."""

from __future__ import annotations

import json


def probe() -> dict[str, str]:
    from PySide6.QtGui import QGuiApplication, QOffscreenSurface, QOpenGLContext
    from vispy.gloo import gl

    from widgets.viewport.graphics import graphics_problem, prepare_graphics

    prepare_graphics()
    application = QGuiApplication(["linkwork"])
    found = {"platform": application.platformName(), "problem": graphics_problem()}
    if not found["problem"]:
        context, surface = QOpenGLContext(), QOffscreenSurface()
        context.create()
        surface.create()
        context.makeCurrent(surface)
        found |= {"renderer": gl.glGetParameter(gl.GL_RENDERER), "version": gl.glGetParameter(gl.GL_VERSION)}
        context.doneCurrent()
    return found


if __name__ == "__main__":
    print(json.dumps(probe()))
