"""The few OpenGL calls that vispy's own binding, which is that of OpenGL ES 2.0, lacks.

Qt finds them in the driver. PyOpenGL would too, but importing it takes a fifth of the window's start.
"""

from __future__ import annotations

import ctypes
from collections.abc import Callable
from ctypes import c_int, c_uint, c_void_p

from PySide6.QtGui import QOpenGLContext
from vispy.gloo import gl

READ_FRAMEBUFFER, DRAW_FRAMEBUFFER = 0x8CA8, 0x8CA9
TEXTURE_COMPARE_MODE, COMPARE_R_TO_TEXTURE = 0x884C, 0x884E

_SIGNATURES = {
    "glBlitFramebuffer": (*[c_int] * 8, c_uint, c_uint),
    "glDrawBuffer": (c_uint,),
    "glReadBuffer": (c_uint,),
    "glVertexAttribDivisor": (c_uint, c_uint),
    "glDrawArraysInstanced": (c_uint, c_int, c_int, c_int),
    "glDrawElementsInstanced": (c_uint, c_int, c_uint, c_void_p, c_int),
}
_PROTOTYPE = getattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE)


def extend_vispy() -> None:
    """Put them in `vispy.gloo.gl`, where vispy looks for instancing. A context must be current."""
    context = QOpenGLContext.currentContext()
    # Before OpenGL 3.3, as on macOS, instancing is an extension with names of its own.
    old = context.format().version() < (3, 3)
    if old and not context.hasExtension(b"GL_ARB_instanced_arrays"):
        raise RuntimeError("The graphics driver has no instancing.")
    for name, types in _SIGNATURES.items():
        suffix = "ARB" if old and name.endswith(("Divisor", "Instanced")) else ""
        setattr(gl, name, _function(context, name + suffix, types))


def _function(context: QOpenGLContext, name: str, types: tuple[type, ...]) -> Callable[..., None]:
    if not (address := context.getProcAddress(name.encode())):
        raise RuntimeError(f"The graphics driver has no {name}.")
    function: Callable[..., None] = _PROTOTYPE(None, *types)(address)
    return function
