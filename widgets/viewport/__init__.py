"""The 3D view. Only `graphics`, `opengl`, `canvas`, `renderer`, `backdrop`, `programs` and `buffers` touch OpenGL."""

from widgets.viewport.graphics import prepare_graphics
from widgets.viewport.options import Overlay, ViewMode
from widgets.viewport.widget import Viewport

__all__ = ["Overlay", "ViewMode", "Viewport", "prepare_graphics"]
