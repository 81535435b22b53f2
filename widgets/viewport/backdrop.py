"""Draws the ground, the shade on it and the sky. They come after the solids, so what those cover is never shaded."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from vispy import gloo

from sim_backend.model.scene import Ground
from widgets.viewport.buffers import GpuBuffers
from widgets.viewport.camera import FIELD_OF_VIEW, LEVEL_AXES, CameraView
from widgets.viewport.lighting import Lighting, ground_shade
from widgets.viewport.programs import ShaderPrograms
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.theme import ViewTheme


class Backdrop:
    """Draws the sky, the ground and the shade on the ground."""

    def __init__(self, context: Any, programs: ShaderPrograms, buffers: GpuBuffers) -> None:
        self._gl, self._programs, self._buffers = context, programs, buffers
        # The ground is a fan from the point under the eye to four points at infinity.
        fan = [(0, 0, 1), (1, 0, 0), (0, 1, 0), (-1, 0, 0), (0, -1, 0), (1, 0, 0)]
        self._fan = gloo.VertexBuffer(np.array(fan, dtype=np.float32))
        self._occlusion = gloo.Texture2D(shape=(1, 1, 4), interpolation="linear")

    def draw(self, graph: SceneGraph, lens: CameraView, light: Lighting, theme: ViewTheme) -> None:
        """From below, the ground is left out, so that the underside of a robot can be seen."""
        ground, up = graph.model.ground, np.array(graph.model.up_vector)
        self._gl.set_state(cull_face=False)
        has_ground = ground is not None and lens.eye @ up > ground.height
        tilt, upward, backward = lens.axes @ up
        bottom = -1.0
        if has_ground and abs(tilt) < 1e-6 and upward > 1e-6:
            bottom = float(np.clip(backward / (upward * lens.fov) - 0.02, -1, 1))
        self._programs.set(rays=(lens.axes * [[lens.fov * lens.width / lens.height], [lens.fov], [-1]]).T)
        self._gl.set_state(depth_mask=False)
        if lens.orthographic:
            self._draw_flat(graph, lens, theme)
            has_ground &= backward > 0.5
        else:
            self._programs.fill("sky", (-1, bottom, 1, 1))
        if ground and has_ground:
            # The offsets put the shade over the ground, and a floor that is flush with the ground over both.
            self._gl.set_state(polygon_offset_fill=True, polygon_offset=(0.5, 32.0), depth_mask=True)
            self._draw_ground(graph, ground, lens, light, theme)
            if not lens.orthographic:  # From straight above, a shadow would pass for a second part.
                self._draw_shade(graph, ground, lens, light)
            self._gl.set_state(polygon_offset_fill=False)

    def _draw_flat(self, graph: SceneGraph, lens: CameraView, theme: ViewTheme) -> None:
        """An orthographic view has no horizon. From the side, the ground fills all that lies below its height."""
        ground, up = graph.model.ground, np.array(graph.model.up_vector)
        bands = [(theme.horizon, 1.0)]
        if ground and lens.axes[1] @ up > 0.5:
            bands.append((theme.grid, float(np.clip((ground.height - lens.eye @ up) / (lens.fov * lens.focus), -1, 1))))
        for color, top in bands:
            self._programs.set(zenith=color, horizon=color, nadir=color)
            self._programs.fill("sky", (-1, -1, 1, top))
        self._programs.set(horizon=theme.horizon)

    def _draw_ground(
        self, graph: SceneGraph, ground: Ground, lens: CameraView, light: Lighting, theme: ViewTheme
    ) -> None:
        images, level, appearance = graph.model.images, LEVEL_AXES[graph.model.up], ground.appearance
        color, lines = np.array(theme.ground), np.array(theme.grid)
        if appearance:
            color = np.array(appearance.diffuse)
            lines = color * 0.6 if color.mean() > 0.4 else color * 0.6 + 0.4
        texture = appearance.texture if appearance and appearance.texture in images else None
        if texture:
            self._programs.set(image=self._buffers.texture(texture, images))
        altitude = float(lens.eye @ level[2]) - ground.height
        reach = lens.focus * lens.fov / FIELD_OF_VIEW if lens.orthographic else max(lens.focus, altitude)
        # Cells are powers of ten. As the camera draws back the finest fade, and the next take their place.
        decade, fraction = divmod(math.log10(reach / 3.5), 1)
        self._programs.set(
            plane=np.column_stack([level[0], level[1], lens.eye - altitude * level[2]]),
            foot=level[:2] @ lens.eye,
            ground_color=color,
            grid_color=lines,
            grid=(10**-decade, fraction, reach),
        )
        program = self._programs.get("ground", "ground", TEXTURED=int(bool(texture)), LAMPS=len(light.lamps))
        program["a_spoke"] = self._fan
        program.draw("triangle_fan")

    def _draw_shade(self, graph: SceneGraph, ground: Ground, lens: CameraView, light: Lighting) -> None:
        """Darken the ground in a pass of its own, which covers only the patch that shade can fall on."""
        shade = ground_shade(graph, lens, light.sun, ground.height)
        if shade is None:
            return
        self._occlusion.set_data(np.repeat(255 * shade.occlusion[:, :, None], 4, axis=2).astype(np.uint8))
        level = LEVEL_AXES[graph.model.up]
        half, middle = (shade.high - shade.low) / 2, np.append((shade.high + shade.low) / 2, ground.height)
        patch = np.column_stack([level[0] * half[0], level[1] * half[1], middle @ level])
        self._programs.set(occlusion=self._occlusion, patch=patch)
        self._gl.set_state(blend=True, depth_mask=False, polygon_offset=(0.25, 8.0))
        self._gl.set_blend_func("zero", "src_color", "zero", "one")
        self._programs.draw_square("shade", "shade")
