"""Draws one picture of a stage: shadow map, solids, ground, sky, translucent parts, outline and markers."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from OpenGL import GL
from vispy import gloo
from vispy.gloo.context import FakeCanvas, set_current_canvas

from widgets.viewport import theme as colors
from widgets.viewport.batches import Batch
from widgets.viewport.buffers import Buffers
from widgets.viewport.camera import LEVEL_AXES, Lens
from widgets.viewport.lighting import Lighting, lighting, shadow_matrix
from widgets.viewport.programs import Programs
from widgets.viewport.stage import Stage
from widgets.viewport.theme import Theme

_PROJECTIONS = {"mesh": 1, "box": 2, "sphere": 3}
_OUTLINE_PIXELS = 2.0
_SOFTWARE = (b"llvmpipe", b"softpipe", b"swiftshader", b"software")


class Renderer:
    """Belongs to the OpenGL context that is current when it is made."""

    def __init__(self) -> None:
        self._canvas = FakeCanvas()
        self._gl = self._canvas.context
        self._programs = Programs()
        self._buffers = Buffers(self._gl)
        in_software = any(name in GL.glGetString(GL.GL_RENDERER).lower() for name in _SOFTWARE)
        self._texels = 1024 if in_software else 2048
        self._shadow_depths, self._shadow_target = self._buffers.shadow_map(self._texels)
        self._shadow_state: object = None
        self._mask = gloo.Texture2D(shape=(1, 1, 4), interpolation="linear")
        self._mask_target = gloo.FrameBuffer(self._mask)
        self._screen = gloo.VertexBuffer(np.array([(-1, -1), (1, -1), (-1, 1), (1, 1)], dtype=np.float32))
        # A fan from the point under the eye to four points at infinity.
        fan = [(0, 0, 1), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0), (1, 0, 0)]
        self._fan = gloo.VertexBuffer(np.array(fan, dtype=np.float32))
        self._lamps = 0

    def draw(
        self, stage: Stage, lens: Lens, signs: Sequence[Batch], theme: Theme, target: int, size: tuple[int, int]
    ) -> None:
        """Draw into the frame buffer `target`, whose size is in device pixels."""
        gl = self._gl
        set_current_canvas(self._canvas)
        gl.glir.command("CURRENT", 0, target)
        self._buffers.begin_frame(stage.model.images)
        layers, light = stage.layers(lens), lighting(stage, lens)
        self._describe(stage, lens, light, theme)
        gl.set_state(depth_test=True, depth_mask=True, depth_func="lequal", blend=False, scissor_test=False)
        self._draw_shadows(stage, lens, light, layers.casters)
        matrix = lens.matrix(stage.near(lens))
        self._programs.set(matrix=matrix)
        gl.set_viewport(0, 0, *size)
        if layers.selected:
            self._draw_mask(layers.selected, size)

        gl.clear(color=(*theme.horizon, 1), depth=True)
        self._draw_bodies(stage, layers.opaque)
        self._draw_backdrop(stage, lens, theme)
        gl.set_state(blend=True, depth_mask=False)
        gl.set_blend_func("src_alpha", "one_minus_src_alpha", "zero", "one")
        self._draw_bodies(stage, layers.translucent)
        if layers.selected:
            self._draw_outline(stage, lens, matrix)
        gl.set_state(blend=False, depth_test=True, depth_mask=True)
        if signs:
            gl.clear(color=False, depth=True)
            self._draw_plain(signs, "marker")
        gl.flush_commands()
        self._buffers.end_frame()

    def _describe(self, stage: Stage, lens: Lens, light: Lighting, theme: Theme) -> None:
        model = stage.model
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
            lamp_reach=stage.size,
            selection=colors.SELECTION,
            zenith=theme.zenith if model.sky else theme.backdrop,
            horizon=theme.horizon,
            nadir=theme.nadir,
            shade=theme.shadow,
        )

    def _draw_shadows(self, stage: Stage, lens: Lens, light: Lighting, casters: Sequence[Batch]) -> None:
        matrix, texel = shadow_matrix(stage, lens, light.sun, self._texels)
        if self._shadow_state != (state := (stage.revision, matrix.tobytes())):
            self._shadow_state = state
            self._programs.set(matrix=matrix)
            with self._shadow_target:
                self._gl.set_viewport(0, 0, self._texels, self._texels)
                self._gl.clear(color=False, depth=True)
                self._gl.set_state(polygon_offset_fill=True, polygon_offset=(1.5, 2.0))
                self._draw_plain(casters, "solid")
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

    def _draw_bodies(self, stage: Stage, batches: Sequence[Batch]) -> None:
        for batch in batches:
            surface, projection = batch.surface, 0
            if batch.texture:
                projection = _PROJECTIONS.get(batch.projection, 1)
                self._programs.set(image=self._buffers.texture(batch.texture, stage.model.images))
                self._programs.set(core_low=surface.bounds[0], core_high=surface.bounds[1])
            self._gl.set_state(cull_face=surface.closed)
            self._buffers.draw(self._programs.get("body", "body", PROJECTION=projection, LAMPS=self._lamps), batch)

    def _draw_backdrop(self, stage: Stage, lens: Lens, theme: Theme) -> None:
        """Draw the ground and the sky. They come after the solids, so that what those cover is never shaded."""
        model, ground = stage.model, stage.model.ground
        self._gl.set_state(cull_face=False)
        sky_bottom = -1.0
        level = LEVEL_AXES[model.up]
        if ground and (altitude := float(lens.eye @ level[2]) - ground.height) > 0:
            self._draw_ground(stage, lens, theme, altitude)
            _, upward, backward = lens.axes @ level[2]
            if abs(lens.axes[0] @ level[2]) < 1e-6 and upward > 1e-6:
                sky_bottom = float(np.clip(backward / (upward * lens.fov) - 0.02, -1, 1))
        spread = np.array([[lens.fov * lens.width / lens.height], [lens.fov], [-1]])
        self._programs.set(rays=(lens.axes * spread).T, area=(-1, sky_bottom, 1, 1))
        self._draw_area(self._programs.get("screen", "sky"))

    def _draw_ground(self, stage: Stage, lens: Lens, theme: Theme, altitude: float) -> None:
        model = stage.model
        level = LEVEL_AXES[model.up]
        appearance = model.ground.appearance if model.ground else None
        texture = appearance.texture if appearance and appearance.texture in model.images else None
        color, lines = np.array(theme.ground), np.array(theme.grid)
        if appearance:
            color = np.array(appearance.diffuse)
            lines = color * 0.6 if color.mean() > 0.4 else color * 0.6 + 0.4
        if texture:
            self._programs.set(image=self._buffers.texture(texture, model.images))
        reach = max(lens.focus, altitude)
        # Cells are powers of ten. As the camera draws back the finest fade, and the next take their place.
        decade, fraction = divmod(math.log10(reach / 3.5), 1)
        self._programs.set(
            plane=np.column_stack([level[0], level[1], lens.eye - altitude * level[2]]),
            ground_color=color,
            grid_color=lines,
            grid=(10**-decade, fraction, reach, altitude),
        )
        program = self._programs.get("ground", "ground", TEXTURED=int(bool(texture)), LAMPS=self._lamps)
        program["a_spoke"] = self._fan
        self._gl.set_state(polygon_offset_fill=True, polygon_offset=(0.25, 4.0))
        program.draw("triangle_fan")
        self._gl.set_state(polygon_offset_fill=False)

    def _draw_mask(self, selected: Sequence[Batch], size: tuple[int, int]) -> None:
        if self._mask.shape[:2] != size[::-1]:
            self._mask.resize((size[1], size[0], 4))
        with self._mask_target:
            self._gl.clear(color=(0, 0, 0, 0), depth=False)
            self._draw_plain(selected, "solid")

    def _draw_outline(self, stage: Stage, lens: Lens, matrix: Any) -> None:
        """Trace the edge of the mask, so that the selection shows even behind other bodies."""
        step = _OUTLINE_PIXELS / np.array([lens.width, lens.height])
        clip = stage.corners(stage.selection.bodies) @ matrix[:, :3].T + matrix[:, 3]
        area = np.array([-1.0, -1.0, 1.0, 1.0])
        if (clip[:, 3] > 0).all():
            flat = clip[:, :2] / clip[:, 3:]
            area = np.clip([*flat.min(axis=0) - 4 * step, *flat.max(axis=0) + 4 * step], -1, 1)
        self._programs.set(mask=self._mask, outline_step=step, area=area)
        self._gl.set_state(depth_test=False, cull_face=False)
        self._draw_area(self._programs.get("screen", "outline"))

    def _draw_area(self, program: Any) -> None:
        program["a_corner"] = self._screen
        program.draw("triangle_strip")
