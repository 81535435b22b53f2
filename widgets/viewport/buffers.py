"""What lives in the graphics card's memory: surfaces, their copies, textures and render targets."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any
from weakref import WeakKeyDictionary, finalize

import numpy as np
from vispy import gloo
from vispy.gloo import gl

from sim_backend.formats.meshes.textures import texture_pixels
from widgets.viewport import batches, opengl
from widgets.viewport.batches import Batch
from widgets.viewport.surfaces import Triangles

_VERTEX = np.dtype([("a_core", "f4", 3), ("a_push", "f4", 3), ("a_normal", "f4", 3), ("a_uv", "f4", 2)])
_COPY = np.dtype([(name, "f4", 4) for name in batches.ATTRIBUTES])


class GpuBuffers:
    """Owns the vertex buffers and textures. Its methods need the OpenGL context to be current."""

    def __init__(self, context: Any) -> None:
        self._context = context
        self._surfaces: WeakKeyDictionary[Triangles, tuple[dict[str, Any], Any]] = WeakKeyDictionary()
        self._unused: list[Any] = []
        self._copies: list[Any] = []
        self._uploaded: dict[Batch, dict[str, Any]] = {}
        self._textures: dict[str, Any] = {}

    def begin_frame(self, images: Collection[str]) -> None:
        """Free the surfaces that nothing refers to any more, and the textures that are not among `images`."""
        self._unused += [self._textures.pop(key) for key in list(self._textures) if key not in images]
        while self._unused:
            self._unused.pop().delete()
        self._context.flush_commands()

    def end_frame(self) -> None:
        self._unused += self._copies[len(self._uploaded) + 16 :]
        del self._copies[len(self._uploaded) + 16 :]
        self._uploaded.clear()

    def draw(self, program: Any, batch: Batch) -> None:
        attributes, faces = self._surface(batch.surface)
        for name, view in (attributes | self._rows(batch)).items():
            if name in program:
                program[name] = view
        program.draw("triangles", faces)

    def _surface(self, surface: Triangles) -> tuple[dict[str, Any], Any]:
        if surface not in self._surfaces:
            table = np.hstack([surface.core, surface.push, surface.normals, surface.uv], dtype=np.float32)
            vertices = gloo.VertexBuffer(np.ascontiguousarray(table).view(_VERTEX).ravel())
            faces = gloo.IndexBuffer(surface.faces.astype(np.uint32).ravel())
            self._surfaces[surface] = {name: vertices[name] for name in _VERTEX.names or ()}, faces
            finalize(surface, self._unused.extend, (vertices, faces))
        return self._surfaces[surface]

    def _rows(self, batch: Batch) -> dict[str, Any]:
        """Upload a batch once a frame. Each has its own buffer, since writing to one in use stalls the driver."""
        if batch not in self._uploaded:
            if len(self._uploaded) == len(self._copies):
                self._copies.append(gloo.VertexBuffer())
            buffer = self._copies[len(self._uploaded)]
            buffer.set_data(batch.rows.view(_COPY).ravel())
            self._uploaded[batch] = {name: buffer[name] for name in batches.ATTRIBUTES}
            for view in self._uploaded[batch].values():
                view.divisor = 1
        return self._uploaded[batch]

    def texture(self, key: str, images: Mapping[str, bytes]) -> Any:
        if key not in self._textures:
            self._textures[key] = gloo.Texture2D(texture_pixels(images[key]), interpolation="linear", wrapping="repeat")
            self.bind(self._textures[key])
            gl.glGenerateMipmap(gl.GL_TEXTURE_2D)
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_LINEAR_MIPMAP_LINEAR)
        return self._textures[key]

    def shadow_map(self, texels: int) -> tuple[Any, Any]:
        """Return a depth texture that compares as it is read, and the frame buffer that draws into it."""
        depths = gloo.Texture2D(
            shape=(texels, texels, 1),
            format="depth_component",
            internalformat="depth_component",
            interpolation="linear",
        )
        self.bind(depths)
        gl.glTexParameteri(gl.GL_TEXTURE_2D, opengl.TEXTURE_COMPARE_MODE, opengl.COMPARE_R_TO_TEXTURE)
        target = gloo.FrameBuffer(depth=depths)
        self._context.glir.associate(target.glir)
        self._context.flush_commands()
        previous = gl.glGetParameter(gl.GL_FRAMEBUFFER_BINDING)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, self._handle(target))
        gl.glDrawBuffer(gl.GL_NONE)
        gl.glReadBuffer(gl.GL_NONE)
        gl.glBindFramebuffer(gl.GL_FRAMEBUFFER, previous)
        return depths, target

    def bind(self, texture: Any) -> None:
        """Make a texture OpenGL's current one, for the settings that vispy has no call for."""
        self._context.glir.associate(texture.glir)
        self._context.flush_commands()
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._handle(texture))

    def _handle(self, thing: Any) -> int:
        return int(self._context.shared.parser.get_object(thing.id).handle)
