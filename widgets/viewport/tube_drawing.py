"""Draws tubes. Each keeps its buffers in the graphics card, and only its vertices are ever sent again."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from vispy import gloo

from widgets.viewport.programs import ShaderPrograms
from widgets.viewport.tubes import VERTEX, TubeMesh

THINNEST_PIXELS = 0.7
"""A cable is drawn with at least this radius."""
_OUTLINE_GAP_PIXELS = 2.5


@dataclass
class _Uploaded:
    vertices: Any
    faces: Any
    revision: int


class TubeDrawing:
    """Draws cables and wires as tubes. Its methods need the OpenGL context to be current."""

    def __init__(self, context: Any, programs: ShaderPrograms) -> None:
        self._gl, self._programs = context, programs
        self._uploaded: dict[TubeMesh, _Uploaded] = {}
        programs.set(swell=0.0)

    def keep_only(self, tubes: Collection[TubeMesh]) -> None:
        for tube in [tube for tube in self._uploaded if tube not in tubes]:
            gone = self._uploaded.pop(tube)
            gone.vertices.delete()
            gone.faces.delete()

    def draw_mask(self, tubes: Iterable[TubeMesh]) -> None:
        """An outline would bury a thin cable, so it goes round a fatter one, and never round colours to be read."""
        self._programs.set(swell=_OUTLINE_GAP_PIXELS / THINNEST_PIXELS)
        self.draw((tube for tube in tubes if not tube.painted), "solid")
        self._programs.set(swell=0.0)

    def draw(self, tubes: Iterable[TubeMesh], fragment: str, selected: Collection[str] = (), **defines: int) -> None:
        for tube in tubes:
            look, uploaded = tube.appearance, self._upload(tube)
            self._programs.set(
                tube_gloss=(*look.specular, look.shininess),
                tube_glow=look.emissive,
                tube_state=(look.alpha, tube.source in selected),
            )
            program = self._programs.get("tube", fragment, **defines)
            for name in VERTEX.names or ():
                program[name] = uploaded.vertices[name]
            self._gl.set_state(cull_face=True)
            program.draw("triangles", uploaded.faces)

    def _upload(self, tube: TubeMesh) -> _Uploaded:
        if tube not in self._uploaded:
            buffers = gloo.VertexBuffer(tube.vertices.copy()), gloo.IndexBuffer(tube.faces.ravel())
            self._uploaded[tube] = _Uploaded(*buffers, tube.revision)
        uploaded = self._uploaded[tube]
        if uploaded.revision != tube.revision:
            uploaded.vertices.set_subdata(tube.vertices, copy=True)
            uploaded.revision = tube.revision
        return uploaded
