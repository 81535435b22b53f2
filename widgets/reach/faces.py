"""The face under the pointer, and the pose that puts a tool square on it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np

from sim_backend.model.pose import FloatArray, Pose, Quat, Vec3, matrix_rotation, rotation_matrix, vec3
from sim_backend.model.shapes import Box, Cylinder
from widgets.scene_tools.pointing import pixels_from
from widgets.viewport.picking import cast
from widgets.viewport.tools import Pointer

_SNAP_PIXELS = 14.0
_ON_FACE = 0.02
"""Boxes are drawn with bevels, so a point may lie this share of its shape's size off the face that it belongs to."""


class Face(NamedTuple):
    """A point on the surface of a body or, where `body` is empty, of the ground. All is in world axes."""

    body: str
    point: FloatArray
    normal: FloatArray
    axes: FloatArray
    """The rows are the axes of its shape, along which a box's edges run."""


def face_under(pointer: Pointer, ignored: Collection[str], *, snapping: bool) -> Face | None:
    """Return the surface under the pointer, seen through the `ignored` bodies. It snaps to a flat face's middle."""
    graph = pointer.graph
    among = ~np.isin(graph.parts.body, [graph.model.body_index[path] for path in ignored])
    if not (hit := cast(graph, pointer.ray, among)):
        return None
    if not hit.body:
        return Face("", hit.point, hit.normal, np.eye(3))
    pose = graph.pose(hit.body)
    flats = (
        face
        for shape in graph.model.body[hit.body].shapes
        for face in _flat_faces(hit.body, shape.geometry, pose @ shape.pose, hit.point)
        if face.normal @ hit.normal > 0.6
    )
    if not (face := max(flats, key=lambda it: it.normal @ hit.normal, default=None)):
        return Face(hit.body, hit.point, hit.normal, rotation_matrix(pose.rot).T)
    if snapping and pixels_from(pointer, face.point) < _SNAP_PIXELS:
        return face
    return face._replace(point=hit.point - ((hit.point - face.point) @ face.normal) * face.normal)


def _flat_faces(body: str, geometry: object, pose: Pose, point: FloatArray) -> Iterator[Face]:
    """Yield the middle of each flat face of a shape that the point lies on."""
    flat: tuple[int, ...]
    match geometry:
        case Box(size=size):
            half, flat = np.array(size) / 2, (0, 1, 2)
        case Cylinder(radius=radius, height=height):
            half, flat = np.array([radius, radius, height / 2]), (2,)
        case _:
            return
    axes, slack = rotation_matrix(pose.rot).T, 2 * _ON_FACE * half.max()
    local = axes @ (point - pose.trn)
    for axis in flat if (np.abs(local) < half + slack).all() else ():
        if half[axis] - abs(local[axis]) < slack:
            normal = axes[axis] * (1 if local[axis] > 0 else -1)
            yield Face(body, pose.trn + normal * half[axis], normal, axes)


def square_on(face: Face, approach: Vec3, present: Quat, stand_off: float) -> Pose:
    """Return the pose in which the tool's `approach` axis points into the face, and its others run along the edges.

    Of the four such poses, it is the one nearest to the tool's `present` orientation.
    """
    edge = face.axes[np.abs(face.axes @ face.normal).argmin()]
    edge = edge - (edge @ face.normal) * face.normal
    edge, inward = edge / np.linalg.norm(edge), -face.normal
    side = np.roll(approach, 1)
    own = np.array([approach, side, np.cross(approach, side)])
    ways = (edge, np.cross(inward, edge), -edge, np.cross(edge, inward))
    turns = (matrix_rotation(np.array([inward, way, np.cross(inward, way)]).T @ own) for way in ways)
    return Pose(vec3(face.point + stand_off * face.normal), max(turns, key=lambda it: abs(np.dot(it, present))))
