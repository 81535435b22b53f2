"""Geometry for the tools: the point that a click means, boxes to draw, and how far things can fall."""

from __future__ import annotations

import itertools
import math
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sim_backend.editing.scene.adding import round_number
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.model.extent import bounds
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix, vec3
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, CylindricalFace, Geometry, MeshShape, Sphere
from widgets.viewport.camera import CameraView, Ray
from widgets.viewport.picking import cast
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.sketch import ellipse
from widgets.viewport.tools import Pointer

_SNAP_PIXELS, _STEP_PIXELS = 9.0, 4.0
_BOX_SNAP_POINTS = np.array([it for it in itertools.product((-0.5, 0.0, 0.5), repeat=3) if any(it)])
_BOX_EDGE_PATH = np.array([[int(bit) for bit in it] for it in
                  "000 100 110 010 000 001 101 100 101 111 110 111 011 010 011 001".split()])  # noqa: SIM905  # fmt: skip
"""This path visits every edge of a box."""


def grid_step(lens: CameraView, point: FloatArray) -> float:
    """Return a round length that looks a few pixels long."""
    return round_number(_STEP_PIXELS * float(lens.metres_per_pixel(point)))


def pixels_from(pointer: Pointer, point: ArrayLike) -> float:
    return math.dist(pointer.lens.project(point) or (math.inf, 0), pointer.pixel)


def spot_under(pointer: Pointer, *, snapping: bool) -> SurfacePoint | None:
    """Return the point of a surface under the pointer: a corner, or the middle of an edge or a face, if one is near."""
    if not (hit := pointer.hit()):
        return None
    point, normal, graph = hit.point, hit.normal, pointer.graph
    if snapping and hit.body:
        reach = 4 * _SNAP_PIXELS * pointer.lens.metres_per_pixel(point)
        marks = []
        for shape in graph.model.body[hit.body].shapes:
            pose = graph.pose(hit.body) @ shape.pose
            marks += [it for it in placed(_snap_points(shape.geometry), pose) if np.linalg.norm(it - point) < reach]
        away = [pixels_from(pointer, mark) for mark in marks]
        if marks and min(away) < _SNAP_PIXELS:
            point = marks[int(np.argmin(away))]
    return SurfacePoint(hit.body, vec3(point), vec3(_squared(graph, hit.body, normal)))


def ground_under(pointer: Pointer) -> FloatArray:
    """Return where something that is let go here should stand, rounded along the ground."""
    lens, model = pointer.lens, pointer.graph.model
    up, hit = np.array(model.up_vector), pointer.hit()
    point = hit.point if hit and hit.distance < 20 * lens.focus else None
    if point is None:
        point = pointer.ray.at(lens.focus) * (1 - up)
    elif not hit or not hit.body:
        point = point * (1 - up) + (model.ground.height if model.ground else 0.0) * up
    step = grid_step(lens, point)
    return np.asarray(np.where(up, point, np.round(point / step) * step))


def placed(points: FloatArray, pose: Pose) -> FloatArray:
    return np.asarray(points @ rotation_matrix(pose.rot).T + pose.trn)


def box_line(corners: FloatArray, pose: Pose) -> FloatArray:
    """Return a line along the edges of a box, given its least and its greatest corner in the frame `pose`."""
    return placed(np.where(_BOX_EDGE_PATH, corners[1], corners[0]), pose)


def cylinder_lines(face: CylindricalFace) -> list[FloatArray]:
    """Return the axis of a bore or a shaft, and the circles at its ends."""
    centre, axis = np.array(face.center), np.array(face.axis)
    first = np.cross(axis, np.eye(3)[np.abs(axis).argmin()])
    first *= face.radius / np.linalg.norm(first)
    rims = [ellipse(centre + side * axis * face.length / 2, first, np.cross(axis, first)) for side in (-1, 1)]
    return [centre + np.outer((-1, 1), axis) * (face.length / 2 + 2 * face.radius), *rims]


def fall(graph: SceneGraph, bodies: Collection[str]) -> float | None:
    """Return how far bodies can go down before they rest, which is negative if they are sunk in. None if for ever."""
    model, up = graph.model, np.array(graph.model.up_vector)
    indices = [model.body_index[path] for path in bodies]
    own = np.isin(graph.parts.body, indices)
    low, high = bounds(((model.body[path], graph.pose(path)) for path in bodies), model.meshes)
    gaps = [float(low @ up) - model.ground.height] if model.ground else []
    # Vertical rays go through the bodies' corners, a grid over them, and what lies beneath them.
    grid = np.array(list(itertools.product(np.linspace(0.01, 0.99, 7), repeat=2)))
    beneath = ~own & (
        np.abs(graph.placed.middles - (low + high) / 2) * (1 - up) <= graph.placed.reach + (high - low) / 2
    ).all(1)
    lines = [low + np.insert(grid, int(up.argmax()), 0, axis=1) * (high - low), graph.placed.middles[beneath][:50]]
    for index in [*indices[:20], *np.unique(graph.parts.body[beneath])[:20].tolist()]:
        corners = graph.corners([index])[:32]
        lines.append(corners + 1e-2 * (corners.mean(axis=0) - corners))
    top = max(float(high @ up), _buried_to(graph, (low + high) / 2, ~own))
    for point in np.concatenate(lines) * (1 - up) if beneath.any() else ():
        under = cast(graph, Ray(point + (low @ up - 1e-6) * up, up), own)
        surface = under and cast(graph, Ray(point + top * up, -up), ~own)
        if under and surface:
            gaps.append(float((under.point - surface.point) @ up))
    # The lines may miss the very lowest point, and they never meet a shape that collides but is not drawn.
    shapes = ((it, graph.pose(path)) for path in list(bodies)[:50] for it in model.body[path].shapes)
    for shape, pose in shapes if beneath.any() else ():
        sole = _lowest_point(model, shape.geometry, pose @ shape.pose)
        if surface := cast(graph, Ray(sole * (1 - up) + top * up, -up), ~own):
            gaps.append(float((sole - surface.point) @ up))
    return min(gaps, default=None)


def _lowest_point(model: Model, geometry: Geometry, pose: Pose) -> FloatArray:
    down = np.round(-np.array(model.up_vector) @ rotation_matrix(pose.rot), 9)
    match geometry:
        case MeshShape(mesh=key):
            point = model.meshes[key].vertices[(model.meshes[key].vertices @ down).argmax()]
        case Box(size=size):
            point = np.sign(down) * size / 2
        case Sphere(radius=radius):
            point = radius * down
        case Capsule(radius=radius, height=height):
            point = radius * down + (0, 0, np.sign(down[2]) * height / 2)
        case Cylinder(radius=radius, height=height):
            point = np.append(radius * down[:2] / (math.hypot(*down[:2]) or 1), np.sign(down[2]) * height / 2)
    return placed(point, pose)


def _buried_to(graph: SceneGraph, point: FloatArray, among: NDArray[np.bool_]) -> float:
    """Return a height just above the solid that a point is inside. A ray meets no solid from within."""
    up, placed = np.array(graph.model.up_vector), graph.placed
    around = among & (np.abs(placed.middles - point) <= placed.reach).all(axis=1)
    if not around.any() or cast(graph, Ray(point, up), around):
        return -math.inf
    roof = cast(graph, Ray(point + 3 * placed.reach[around].max() * up, -up), around)
    return float(roof.point @ up) + 1e-4 if roof and roof.body else -math.inf


def _snap_points(geometry: Geometry) -> FloatArray:
    match geometry:
        case Box(size=size):
            return np.asarray(_BOX_SNAP_POINTS * size)
        case Cylinder(radius=radius, height=height):
            return np.asarray(
                _BOX_SNAP_POINTS[(_BOX_SNAP_POINTS[:, 0] == 0) | (_BOX_SNAP_POINTS[:, 1] == 0)]
                * (2 * radius, 2 * radius, height)
            )
        case Capsule(radius=radius) | Sphere(radius=radius):
            length = 2 * radius + getattr(geometry, "height", 0.0)
            return np.asarray(
                _BOX_SNAP_POINTS[np.count_nonzero(_BOX_SNAP_POINTS, axis=1) == 1] * (2 * radius, 2 * radius, length)
            )
    return np.zeros((0, 3))


def _squared(graph: SceneGraph, body: str, normal: FloatArray) -> FloatArray:
    """A box is drawn with bevelled edges, but has only six normals."""
    shapes = graph.model.body[body].shapes if body else ()
    if len(shapes) != 1 or not isinstance(shapes[0].geometry, Box):
        return normal
    axes = rotation_matrix((graph.pose(body) @ shapes[0].pose).rot).T
    nearest = axes[np.abs(axes @ normal).argmax()]
    return np.asarray(nearest * np.sign(nearest @ normal))
