"""Finding free space for something new, where the user will see it."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from functools import partial

import numpy as np

from sim_backend.editing.scene.adding import clear_spots
from sim_backend.model.extent import bounds
from sim_backend.model.pose import FloatArray, Vec3, vec3
from sim_backend.model.scene import Model
from widgets.scene_tools.pointing import grid_step
from widgets.viewport import Viewport
from widgets.viewport.camera import CameraView, Ray
from widgets.viewport.picking import cast

_PLACES = list(itertools.product(np.linspace(0.15, 0.85, 21), repeat=2))
"""These candidate places are fractions of the picture's width and height."""
_MOST_TABLES = 5
_FURTHEST = 2.5
"""A place may be this many times as far away as the camera's target."""


def free_spot(view: Viewport, model: Model, width: float) -> Vec3:
    """Return where something so wide can stand: on a fixed body if one has room, or else on the ground.

    If no such place is in sight, the camera draws back to show the nearest.
    """
    lens, up = view.lens, np.array(model.up_vector)
    floor = model.ground.height if model.ground else 0.0
    tops = (_on_level(lens, up, float(box[1] @ up), box) for box in _tables(model, width))
    for foot in clear_spots(model, itertools.chain(*tops, _on_level(lens, up, floor, None)), width):
        distance = math.dist(foot, lens.eye)
        hit = cast(view.graph, Ray(lens.eye, (foot - lens.eye) / distance))
        if math.isclose(hit.distance, distance, rel_tol=1e-3) if hit else foot @ up == floor:
            return foot
    near = _rounded(lens, up, lens.eye - lens.focus * lens.axes[2], floor)
    side = np.eye(3)[np.abs(lens.axes[0] * (1 - up)).argmax()] * 0.75 * width
    row = (vec3(near + side * way * count) for count in range(200) for way in (1, -1))
    foot = next(clear_spots(model, row, width), near)
    view.frame_points(np.array([*view.graph.corners(), np.subtract(foot, width), np.add(foot, width)]))
    return foot


def _tables(model: Model, width: float) -> list[FloatArray]:
    """Return the boxes of the widest fixed bodies, each drawn in at its sides so that nothing would overhang."""
    level = 1 - np.array(model.up_vector)
    fixed = (it for it in model.bodies if it.shapes and not it.dynamical)
    loose = (it for it in fixed if not any(robot.owns(it.path) for robot in model.robots))
    boxes = (bounds([(it, it.pose)], model.meshes) + np.outer((0.6, -0.6), width * level) for it in loose)
    wide = (box for box in boxes if (box[1] >= box[0]).all())
    return sorted(wide, key=lambda box: -((box[1] - box[0]) @ level))[:_MOST_TABLES]


def _on_level(lens: CameraView, up: FloatArray, height: float, box: FloatArray | None) -> Iterator[Vec3]:
    """Yield points in the picture at that height, the nearest to what the camera looks at first."""
    rays = (lens.ray(right * lens.width, down * lens.height) for right, down in _PLACES)
    reached = ((ray, ray.to_plane(height * up, up)) for ray in rays)
    points = [ray.at(distance) for ray, distance in reached if distance and distance < _FURTHEST * lens.focus]
    for point in sorted(points, key=partial(math.dist, lens.eye - lens.focus * lens.axes[2])):
        foot = _rounded(lens, up, point, height)
        if box is None or ((box[0] <= foot) & (foot <= box[1])).all():
            yield foot


def _rounded(lens: CameraView, up: FloatArray, point: FloatArray, height: float) -> Vec3:
    step = 5 * grid_step(lens, point)
    return vec3(np.where(up, height, np.round(point / step) * step))
