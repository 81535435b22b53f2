"""Arrows, frames and other signs that are drawn over the bodies, at a size that can be read at any zoom."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from sim_backend.model.joints import Joint
from sim_backend.model.pose import UNIT_VECTORS, FloatArray, Vec3, axis_angle, multiply, rotate, swing_twist_angles
from sim_backend.model.rotations import carried, matrices, pointing, pose_row
from widgets.viewport import batches, theme
from widgets.viewport.batches import Batch
from widgets.viewport.camera import CameraView
from widgets.viewport.options import Overlay
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.surfaces import Triangles, joined, primitive, revolved

_AXIS_PIXELS, _SELECTED_AXIS_PIXELS = (20.0, 44.0), (40.0, 72.0)
"""Between these lengths, a joint's arrow shrinks with the links, so that the arrows do not bury a distant model."""
_FRAME_PIXELS, _CONNECTOR_PIXELS, _SELECTED_FRAME_PIXELS = 38.0, 20.0, 66.0
_CONTACT_PIXELS = 80.0
"""A force that equals the weight of all movable bodies has an arrow this long."""


def _shaft(start: float, end: float, radius: float) -> Triangles:
    rows = [(0, start, 0, -1), (radius, start, 0, -1), (radius, start, 1, 0), (radius, end, 1, 0)]
    return revolved([(*row, 0) for row in rows], 8)


def _cone(start: float, end: float, radius: float) -> Triangles:
    rows = [(0, start, 0, -1), (radius, start, 0, -1), (radius, start, end - start, radius)]
    return revolved([(*row, 0) for row in (*rows, (0, end, end - start, radius))], 12)


def _turned(piece: Triangles, axis: Vec3, angle: float, shift: Vec3 = (0, 0, 0)) -> Triangles:
    turn = matrices(np.array([axis_angle(axis, angle)]))[0].T
    return replace(piece, core=piece.core @ turn + shift, normals=piece.normals @ turn)


@cache
def glyph(name: str) -> Triangles:
    """Return a sign that is about 1 long, along z."""
    arrow = [_shaft(0, 0.76, 0.032), _cone(0.74, 1, 0.085)]
    if name == "turning":  # A curved arrow round the shaft shows the positive sense.
        circle = np.linspace(0, math.tau, 7)
        tube = [(0.27 + 0.03 * math.cos(a), 0.34 + 0.03 * math.sin(a), math.cos(a), math.sin(a), 0) for a in circle]
        tip = _turned(_cone(0, 0.22, 0.075), (0, 1, 0), math.pi / 2, (0, -0.27, 0.34))
        return joined([*arrow, _shaft(-0.25, 0, 0.032), revolved(tube, 15, 0.75 * math.tau), tip])
    if name == "sliding":  # The larger head is the positive end.
        block = primitive("box", 0)
        back = _turned(joined([_shaft(0, 0.56, 0.032), _cone(0.54, 0.72, 0.062)]), (1, 0, 0), math.pi)
        return joined([*arrow, back, replace(block, core=block.core * (0.075, 0.075, 0.12))])
    if name == "arrow":
        return joined(arrow)
    ball = primitive("sphere", 1)
    faces = ball.faces
    if name != "ball":
        faces = faces[(ball.normals[faces].mean(axis=1).prod(axis=1) > 0) == (name == "even_octants")]
    return replace(ball, core=ball.normals, faces=faces)


def _marker_batch(name: str, places: FloatArray, turns: ArrayLike, sizes: ArrayLike, color: Vec3) -> Batch:
    rows = np.zeros((len(places), batches.COLUMNS), dtype=np.float32)
    rows[:, batches.POSITION], rows[:, batches.ROTATION] = places, turns
    rows[:, batches.SIZE] = np.asarray(sizes)[:, None]
    rows[:, batches.COLOR], rows[:, batches.ALPHA] = color, 1
    return Batch(glyph(name), rows)


def axis_lines(graph: SceneGraph, joint: Joint) -> Iterator[tuple[str, bool, Vec3, Vec3]]:
    """Yield the path of each axis, whether it turns, a point on it and its direction, all in the world."""
    sock, plug = graph.connector_pose(joint.sock), graph.connector_pose(joint.plug)
    for path, axis in zip(joint.axis_paths, joint.axes, strict=True):
        frame = sock.rot
        if axis.name == "twist" and not joint.ball:
            frame = plug.rot
        elif axis.name == "swing2" and not joint.ball and any(other.name == "swing1" for other in joint.axes):
            swing1 = swing_twist_angles((sock.inverse() @ plug).rot)[0]
            frame = multiply(sock.rot, axis_angle(UNIT_VECTORS[0], swing1))
        yield path, axis.turns, plug.trn, rotate(frame, UNIT_VECTORS[axis.index % 3])


def _usual_link_length(graph: SceneGraph) -> float:
    """Return the median distance between the first joints, each from the one before. One joint alone has no limit."""
    points = [graph.connector_pose(joint.plug).trn for joint in graph.model.joints[:30] if joint.axes]
    lengths = [length for length in map(math.dist, points, points[1:]) if length > 1e-6]
    return float(np.median(lengths)) if lengths else math.inf


def _axes(graph: SceneGraph, lens: CameraView, *, every: bool) -> Iterator[Batch]:
    selection = graph.selection
    joints = graph.model.joints if every else [graph.model.joint[path] for path in selection.joints]
    groups: dict[tuple[bool, bool], list[tuple[Vec3, Vec3]]] = {}
    for joint in joints:
        for path, turns, point, direction in axis_lines(graph, joint):
            if every or path in selection.axes:
                groups.setdefault((turns, path in selection.axes), []).append((point, direction))
    link = _usual_link_length(graph) if groups else 0.0
    for (turns, selected), lines in groups.items():
        points, directions = np.array(lines).transpose(1, 0, 2)
        least, most = np.outer(_SELECTED_AXIS_PIXELS if selected else _AXIS_PIXELS, lens.metres_per_pixel(points))
        sizes = np.clip(link * (1.0 if selected else 0.4), least, most)
        name, color = ("turning", theme.TURNING) if turns else ("sliding", theme.SLIDING)
        yield _marker_batch(name, points, pointing(directions), sizes, color)


def _frames(poses: FloatArray, lens: CameraView, pixels: float) -> Iterator[Batch]:
    points, axes = poses[:, :3], matrices(poses[:, 3:])
    for index, color in enumerate(theme.AXIS_COLORS):
        yield _marker_batch("arrow", points, pointing(axes[:, :, index]), lens.metres_per_pixel(points) * pixels, color)


def _connector_poses(graph: SceneGraph, paths: Collection[str]) -> FloatArray:
    return np.array([pose_row(graph.connector_pose(path)) for path in paths]).reshape(-1, 7)


def _contacts(graph: SceneGraph, lens: CameraView) -> Iterator[Batch]:
    model = graph.model
    contacts = graph.contacts[np.isfinite(graph.contacts).all(axis=1)]
    points, forces = contacts[:, :3], contacts[:, 3:]
    pixel = lens.metres_per_pixel(points)
    yield _marker_batch("ball", points, (1, 0, 0, 0), 4 * pixel, theme.CONTACT)
    weight = sum(body.mass for body in model.bodies if body.dynamical) * (math.hypot(*model.gravity) or 1.0)
    newtons = np.linalg.norm(forces, axis=1)
    pressing = newtons > 0
    # By the square root, a light touch and an impact can both be seen.
    lengths = np.clip(np.sqrt(newtons / (weight or 1.0)), 0.25, 2.0) * _CONTACT_PIXELS * pixel
    turns = pointing(forces[pressing] / newtons[pressing, None])
    yield _marker_batch("arrow", points[pressing], turns, lengths[pressing], theme.CONTACT)


def _centres(graph: SceneGraph, lens: CameraView) -> Iterator[Batch]:
    moving = [index for index, body in enumerate(graph.model.bodies) if body.dynamical]
    poses = graph.poses[moving]
    points = carried(poses, np.array([graph.model.bodies[index].center for index in moving]).reshape(-1, 3))
    for name, color in zip(("even_octants", "odd_octants"), theme.MASS, strict=True):
        yield _marker_batch(name, points, poses[:, 3:], 7 * lens.metres_per_pixel(points), color)


def markers(graph: SceneGraph, lens: CameraView, overlays: Collection[Overlay]) -> list[Batch]:
    """Return the signs of the overlays that are on, and those of the selection."""
    model, selection = graph.model, graph.selection
    marker_batches = list(_axes(graph, lens, every=Overlay.JOINT_AXES in overlays))
    # A joint that has no axis to show is marked by its frame.
    marked = selection.connectors | {model.joint[path].plug for path in selection.joints if not model.joint[path].axes}
    if marked:
        marker_batches += _frames(_connector_poses(graph, marked), lens, _SELECTED_FRAME_PIXELS)
    if unseen := selection.bodies.difference(graph.parts.body.tolist()):  # Such a body can have no outline.
        marker_batches += _frames(graph.poses[list(unseen)], lens, _SELECTED_FRAME_PIXELS)
    if Overlay.FRAMES in overlays:
        marker_batches += _frames(graph.poses, lens, _FRAME_PIXELS)
        # A robot has a connector for every shape, so only those of the selected bodies are worth the clutter.
        own = [each.path for each in model.connectors if model.body_index[each.body] in selection.bodies]
        marker_batches += _frames(_connector_poses(graph, own), lens, _CONNECTOR_PIXELS)
    if Overlay.CONTACTS in overlays:
        marker_batches += _contacts(graph, lens)
    if Overlay.CENTRES_OF_MASS in overlays:
        marker_batches += _centres(graph, lens)
    return [batch for batch in marker_batches if len(batch.rows)]
