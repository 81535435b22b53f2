"""Draws one picture: shadow map, solids, ground, sky, translucent parts, outline and markers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from vispy import gloo
from vispy.gloo.context import FakeCanvas, set_current_canvas

from widgets.viewport import theme as colors
from widgets.viewport.backdrop import Backdrop
from widgets.viewport.batches import Batch
from widgets.viewport.buffers import GpuBuffers
from widgets.viewport.camera import CameraView
from widgets.viewport.lighting import Lighting, lighting, shadow_matrix
from widgets.viewport.opengl import extend_vispy
from widgets.viewport.programs import ShaderPrograms
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.theme import ViewTheme
from widgets.viewport.tube_drawing import THINNEST_PIXELS, TubeDrawing

_PROJECTIONS = {"mesh": 1, "box": 2, "sphere": 3}
_OUTLINE_PIXELS = 2.0
_DRAFT_BLUR = 3.0
"""Without multisampling, meshes lose details of up to this many device pixels."""
_SOFTWARE = ("llvmpipe", "softpipe", "swiftshader", "software")


class RenderTarget(NamedTuple):
    """A frame buffer, with its size in device pixels."""

    handle: int
    width: int
    height: int
    multisampled: bool


class Renderer:
    """Draws pictures. It belongs to the OpenGL context that is current when it is made."""

    def __init__(self) -> None:
        extend_vispy()
        self._canvas = FakeCanvas()
        self._gl = self._canvas.context
        self._programs = ShaderPrograms()
        self._buffers = GpuBuffers(self._gl)
        self.in_software = any(name in gloo.gl.glGetParameter(gloo.gl.GL_RENDERER).lower() for name in _SOFTWARE)
        self._texels = 1024 if self.in_software else 2048
        self._shadow_depths, self._shadow_target = self._buffers.shadow_map(self._texels)
        self._shadow_state: object = None
        self._mask = gloo.Texture2D(shape=(1, 1, 4), interpolation="linear")
        self._mask_target = gloo.FrameBuffer(self._mask)
        self._copy = gloo.Texture2D(shape=(1, 1, 4), interpolation="linear")
        self._backdrop = Backdrop(self._gl, self._programs, self._buffers)
        self._tubes = TubeDrawing(self._gl, self._programs)
        self._lamps = 0

    def draw(
        self,
        graph: SceneGraph,
        lens: CameraView,
        marker_batches: Sequence[Batch],
        theme: ViewTheme,
        target: RenderTarget,
    ) -> None:
        size = target.width, target.height
        gl = self._gl
        set_current_canvas(self._canvas)
        gl.glir.command("CURRENT", 0, target.handle)
        self._tubes.keep_only(graph.all_tubes)
        self._buffers.begin_frame(graph.model.images)
        self._programs.forget("image")  # It may just have been deleted, and a new program would still be given it.
        self._programs.draft = not target.multisampled
        layers = graph.layers(lens, 0.0 if target.multisampled else _DRAFT_BLUR * lens.height / target.height)
        light = lighting(graph, lens)
        self._describe(graph, lens, light, theme)
        gl.set_state(depth_test=True, depth_mask=True, depth_func="lequal", blend=False, scissor_test=False)
        gl.set_state(polygon_offset_fill=False)
        self._draw_shadows(graph, lens, light, layers.casters)
        self._programs.set(matrix=lens.matrix(graph.near(lens)))
        gl.set_viewport(0, 0, *size)
        if outlined := bool(layers.selected or graph.selection.cables):
            self._draw_mask(graph, layers.selected, size)

        gl.clear(color=False, depth=True)  # The sky and the ground fill the picture.
        self._draw_tubes(graph, translucent=False)
        self._draw_bodies(graph, layers.opaque)
        self._backdrop.draw(graph, lens, light, theme)
        gl.set_state(blend=True, depth_mask=False)
        gl.set_blend_func("src_alpha", "one_minus_src_alpha", "zero", "one")
        self._draw_tubes(graph, translucent=True)
        self._draw_bodies(graph, layers.translucent)
        if outlined:
            self._draw_outline(graph, lens)
        gl.set_state(blend=False, depth_test=True, depth_mask=True)
        if marker_batches:
            gl.clear(color=False, depth=True)
            self._draw_plain(marker_batches, "marker")
        if not target.multisampled:
            self._smooth_edges(graph, lens, target)
        gl.flush_commands()
        self._buffers.end_frame()

    def _describe(self, graph: SceneGraph, lens: CameraView, light: Lighting, theme: ViewTheme) -> None:
        model = graph.model
        self._lamps = len(light.lamps)
        for index, (place, color) in enumerate(light.lamps):
            self._programs.set(**{f"lamp_place[{index}]": place, f"lamp_color[{index}]": color})
        fill = np.array([-0.45, 0.25, 0.86]) @ lens.axes
        self._programs.set(
            eye=lens.eye,
            up=model.up_vector,
            sun=light.sun,
            sunlight=light.sunlight,
            fill=fill / np.linalg.norm(fill),
            lamp_reach=graph.size,
            selection=colors.SELECTION,
            zenith=theme.zenith if model.sky else theme.backdrop,
            horizon=theme.horizon,
            nadir=theme.nadir,
            shade=theme.shadow,
            thinnest=THINNEST_PIXELS / lens.focal_length,
        )

    def _draw_shadows(self, graph: SceneGraph, lens: CameraView, light: Lighting, casters: Sequence[Batch]) -> None:
        matrix, texel = shadow_matrix(graph, lens, light.sun, self._texels)
        if self._shadow_state != (state := (graph.revision, matrix.tobytes(), self._programs.draft)):
            self._shadow_state = state
            self._programs.set(matrix=matrix)
            with self._shadow_target:
                self._gl.set_viewport(0, 0, self._texels, self._texels)
                self._gl.clear(color=False, depth=True)
                self._gl.set_state(polygon_offset_fill=True, polygon_offset=(1.5, 2.0))
                self._draw_plain(casters, "solid")
                self._tubes.draw((tube for tube in graph.shown_tubes if tube.boxes.shades.any()), "solid")
                self._gl.set_state(polygon_offset_fill=False)
        to_texture = np.array([[0.5, 0, 0, 0.5], [0, 0.5, 0, 0.5], [0, 0, 0.5, 0.5], [0, 0, 0, 1]])
        self._programs.set(
            shadow_matrix=to_texture @ matrix,
            shadow_map=self._shadow_depths,
            shadow_step=1 / self._texels,
            shadow_texel=texel,
        )

    def _draw_plain(self, batches: Sequence[Batch], fragment: str) -> None:
        for batch in batches:
            self._gl.set_state(cull_face=batch.surface.closed)
            self._buffers.draw(self._programs.get("plain", fragment), batch)

    def _draw_bodies(self, graph: SceneGraph, batches: Sequence[Batch]) -> None:
        for batch in batches:
            surface, projection = batch.surface, 0
            if batch.texture:
                projection = _PROJECTIONS.get(batch.projection, 1)
                self._programs.set(image=self._buffers.texture(batch.texture, graph.model.images))
                self._programs.set(core_low=surface.bounds[0], core_high=surface.bounds[1])
            self._gl.set_state(cull_face=surface.closed)
            self._buffers.draw(self._programs.get("body", "body", PROJECTION=projection, LAMPS=self._lamps), batch)

    def _draw_tubes(self, graph: SceneGraph, *, translucent: bool) -> None:
        tubes = (tube for tube in graph.shown_tubes if (tube.appearance.alpha < 1) == translucent)
        self._tubes.draw(tubes, "body", graph.selection.cables, PROJECTION=0, LAMPS=self._lamps)

    def _draw_mask(self, graph: SceneGraph, selected: Sequence[Batch], size: tuple[int, int]) -> None:
        if self._mask.shape[:2] != size[::-1]:
            self._mask.resize((size[1], size[0], 4))
        with self._mask_target:
            self._gl.clear(color=(0, 0, 0, 0), depth=False)
            self._draw_plain(selected, "solid")
            self._tubes.draw_mask(tube for tube in graph.all_tubes if tube.source in graph.selection.cables)

    def _draw_outline(self, graph: SceneGraph, lens: CameraView) -> None:
        """Trace the edge of the mask, so that the selection shows even behind other bodies."""
        area = lens.area(graph.corners(graph.selection.bodies, graph.selection.cables), 2 * _OUTLINE_PIXELS)
        self._programs.set(mask=self._mask, outline_step=_OUTLINE_PIXELS / np.array([lens.width, lens.height]))
        self._gl.set_state(depth_test=False, cull_face=False)
        self._programs.fill("outline", area)

    def _smooth_edges(self, graph: SceneGraph, lens: CameraView, target: RenderTarget) -> None:
        """Blur along the edges in the part of the picture where there are bodies."""
        if self._copy.shape[:2] != (target.height, target.width):
            self._copy.resize((target.height, target.width, 4))
        self._buffers.bind(self._copy)
        gloo.gl.glCopyTexSubImage2D(gloo.gl.GL_TEXTURE_2D, 0, 0, 0, 0, 0, target.width, target.height)
        self._programs.set(picture=self._copy, pixel=(1 / target.width, 1 / target.height))
        self._gl.set_state(depth_test=False, cull_face=False, blend=False)
        self._programs.fill("smooth", lens.area(graph.corners(), 8))
