"""Where the light comes from, and which part of the world the shadow map covers."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sim_backend.model.pose import FloatArray, rotate
from widgets.viewport.camera import LEVEL_AXES, CameraView
from widgets.viewport.scene_graph import SceneGraph

MOST_LAMPS = 8
_OCCLUSION_TEXELS = 96
_SUN = np.array([0.56, 0.02, 0.83])
"""The sun is high and to one side of the opening view, so that shadows fall in sight."""
_SUNLIGHT = (0.74, 0.71, 0.66)


class Lighting(NamedTuple):
    """The lights of one picture."""

    sun: FloatArray
    """This unit vector points to the light that casts shadows."""
    sunlight: FloatArray
    """The sun's colour is in linear light."""
    lamps: list[tuple[FloatArray, FloatArray]]
    """Each other light has a homogeneous position and a linear colour."""


def lighting(graph: SceneGraph, lens: CameraView) -> Lighting:
    """The model's first far light takes the sun's place. Of the others, those nearest to what is in view shine."""
    sun, sunlight = _SUN / np.linalg.norm(_SUN) @ LEVEL_AXES[graph.model.up], np.array(_SUNLIGHT)
    lamps = []
    has_own_sun = False
    for light in graph.model.lights:
        pose, color = graph.pose(light.body) @ light.pose, np.square(light.color)
        back = rotate(pose.rot, (0.0, 0.0, 1.0))
        if light.directional and not has_own_sun:
            sun, sunlight, has_own_sun = np.array(back), 0.72 * color, True
        else:
            lamps.append((np.array([*back, 0.0] if light.directional else [*pose.trn, 1.0]), 0.6 * color))
    focus = lens.eye - lens.focus * lens.axes[2]
    lamps.sort(key=lambda lamp: float(lamp[0][3] * np.linalg.norm(lamp[0][:3] - focus)))
    return Lighting(sun, sunlight, lamps[:MOST_LAMPS])


def shadow_matrix(graph: SceneGraph, lens: CameraView, sun: FloatArray, texels: int) -> tuple[FloatArray, float]:
    """Return world to the shadow map's clip space, and the width of one texel in metres.

    The map covers the parts, but no more than the surroundings of what is in view, so close-ups stay sharp. Its size
    and place change in steps, or the edges of shadows would crawl as things move.
    """
    across = np.cross(sun, np.eye(3)[np.abs(sun).argmin()])
    across /= np.linalg.norm(across)
    axes = np.array([across, np.cross(sun, across), sun])
    boxes = graph.boxes
    middles = boxes.middles @ axes.T
    reach = np.minimum(boxes.reach @ np.abs(axes.T), boxes.radius[:, None])
    lows, highs = middles - reach, middles + reach
    focus = axes @ (lens.eye - lens.focus * lens.axes[2])
    window = 2.5 * lens.focus
    near = ((highs > focus - window) & (lows < focus + window))[:, :2].all(axis=1)
    if not near.any():
        lows, highs, near = focus[None] - window, focus[None] + window, np.array([True])
    low, high = lows[near].min(axis=0), highs[near].max(axis=0)
    low[:2], high[:2] = np.maximum(low, focus - window)[:2], np.minimum(high, focus + window)[:2]
    half = _next_step(float((high - low)[:2].max()) * 0.54)
    depth = _next_step(max(float(high[2] - low[2]) * 0.6, half))
    texel = 2 * half / texels
    middle = np.round((low + high) / (2 * texel)) * texel
    scales = 1 / np.array([half, half, -depth])
    matrix = np.eye(4)
    matrix[:3] = np.column_stack([axes, -middle]) * scales[:, None]
    return matrix, texel


def _next_step(length: float) -> float:
    return float(1.25 ** math.ceil(math.log(max(length, 1e-6), 1.25)))


class GroundShade(NamedTuple):
    """The ambient occlusion of a rectangle of the ground."""

    low: FloatArray
    high: FloatArray
    """`low` and `high` bound a rectangle in the level axes, outside which the ground is in full light."""
    occlusion: FloatArray
    """The parts hide this fraction of the sky over the rectangle. Rows go along the second axis."""


def ground_shade(graph: SceneGraph, lens: CameraView, sun: FloatArray, height: float) -> GroundShade | None:
    """Return where the ground is darkened, near what is in view. Each part leaves a blot, wider the higher it is."""
    level = LEVEL_AXES[graph.model.up]
    boxes = graph.boxes
    middles = boxes.middles @ level.T - (0, 0, height)
    reach = boxes.reach @ np.abs(level.T)
    above = (middles[:, 2] + reach[:, 2] > 0) & boxes.shades
    if not above.any():
        return None
    middles, reach, half = middles[above], reach[above], boxes.half[above]
    bottoms, tops = np.maximum(middles[:, 2:] - reach[:, 2:], 0), middles[:, 2:] + reach[:, 2:]
    width = reach[:, :2].min(axis=1, keepdims=True)
    blur = 0.45 * bottoms + 0.4 * np.minimum(width, tops) + 1e-9
    lows, highs = middles[:, :2] - reach[:, :2], middles[:, :2] + reach[:, :2]
    towards_sun = level @ sun
    cast = -tops * towards_sun[:2] / max(towards_sun[2], 0.05)
    margin = 2 * np.minimum(blur, 3 * width)
    focus = (level @ (lens.eye - lens.focus * lens.axes[2]))[:2]
    low = np.maximum((lows + np.minimum(cast, -margin)).min(axis=0), focus - 6 * lens.focus)
    high = np.minimum((highs + np.maximum(cast, margin)).max(axis=0), focus + 6 * lens.focus)
    if not (low < high).all():
        return None
    low, high = low - 0.03 * (high - low), high + 0.03 * (high - low)

    # A blurred rectangle is a product of two profiles, so the sum of all blots is one product of matrices.
    steps = (np.arange(_OCCLUSION_TEXELS, dtype=np.float32) + 0.5) / _OCCLUSION_TEXELS
    softness = np.maximum(blur, (high - low) / _OCCLUSION_TEXELS)
    whole, start, end = (((side - low) / softness).T[:, :, None].astype(np.float32) for side in (high, lows, highs))
    border = np.clip(8 * np.minimum(steps, 1 - steps) - 0.05, 0, 1)
    profiles = (np.tanh(whole * steps - start) - np.tanh(whole * steps - end)) * (border / 2)
    # A thin part that lies aslant fills little of its bounds.
    filled = (half.prod(axis=1) + 1e-30) / (reach.prod(axis=1) + 1e-30)
    # Parts that overlap hide the same sky, so blots are added by their cubes, which is close to taking the darkest.
    profiles[1] *= np.cbrt(filled, dtype=np.float32)[:, None]
    profiles = np.maximum(profiles, 1e-4)  # Smaller ones would multiply to subnormal numbers, which are slow.
    profiles *= profiles * profiles
    hidden = np.cbrt(np.einsum("ni,nj->ij", profiles[1], profiles[0]))
    return GroundShade(low, high, 1 - np.exp(-1.5 * hidden))
