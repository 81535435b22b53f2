"""Adding a sensor at a point of a body."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.adding import add_element, round_number
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.editing.scene.outline import path_between
from sim_backend.formats.scenebuilder.parts import rotation_from_axes
from sim_backend.kinematics.forest import Forest
from sim_backend.model.extent import bounds
from sim_backend.model.pose import (
    IDENTITY,
    NO_ROTATION,
    UNIT_VECTORS,
    Pose,
    Quat,
    Vec3,
    add,
    conjugate,
    cross,
    dot,
    rotate,
    scale,
)
from sim_backend.model.scene import Model
from sim_backend.model.sensors import CAMERA_ALONG_X
from sim_backend.model.source import LinkworkError

_NAMES = {"range_sensor": "range", "touch_sensor": "touch", "line_sensor": "line", "camera_sensor": "camera"}
_RATES = {"lidar": "10Hz", "camera_sensor": "30Hz"}
_ON_TOP = 0.7
"""A face is a top if its normal has this much of the up direction."""
_NEARLY_ALONG = math.cos(math.radians(8))
_CLEARANCE, _MAST = 1e-3, 0.02
"""A sensor stands this many metres off a surface, and this many above a top over which it looks."""


class Placement(NamedTuple):
    """A sensor that is about to be added."""

    kind: str
    body: str
    pose: Pose
    """The pose is in the body's frame."""
    settings: dict[str, str]


def placement(model: Model, kind: str, spot: SurfacePoint, now: Pose, *, square: bool = False) -> Placement:
    """Return how a sensor sits at a point of a body that is at the pose `now`.

    It is upright as the body starts. On a top it faces the robot's front, and elsewhere, or if `square`, out of the
    surface. Unless `square`, a line sensor looks down and a lidar is level.
    """
    body = model.body[spot.body]
    if kind in ("touch_sensor", "encoder"):
        return Placement(
            kind, body.path, IDENTITY, {"joint": _axis_moving(model, body.path)} if kind == "encoder" else {}
        )
    start_from_now, up = body.pose @ now.inverse(), model.up_vector
    point, normal = (
        start_from_now.apply(spot.point),
        rotate(body.pose.rot, _squared(rotate(conjugate(now.rot), spot.normal))),
    )
    shift = next((robot.shift for robot in model.robots if robot.owns(body.path)), IDENTITY)
    front, on_top = rotate(shift.rot, (1.0, 0.0, 0.0)), dot(normal, up) > _ON_TOP and not square
    point = add(point, scale(normal, _MAST if on_top and kind not in ("imu", "gps", "line_sensor") else _CLEARANCE))
    ahead, settings = front if on_top or kind in ("imu", "gps") else normal, {}
    if kind == "line_sensor" and not square:
        underside = float(bounds([(body, body.pose)], model.meshes)[0] @ up) - _CLEARANCE
        point, ahead = add(point, scale(up, underside - dot(point, up))), scale(up, -1.0)
        if model.ground and (height := underside - model.ground.height) > 0.05:
            settings["max"] = f"{round_number(2.5 * height):g}m"
    if kind == "lidar" and not on_top:
        settings |= {"angle": "180deg", "samples": "180"}
        level = cross(up, cross(normal, up))
        if not square and math.hypot(*level) > 0.1:
            ahead = scale(level, 1 / math.hypot(*level))
    if kind in _RATES:
        settings["rate"] = _RATES[kind]
    pose = Pose(point, _facing(ahead, up, front)) @ (CAMERA_ALONG_X if kind == "camera_sensor" else IDENTITY)
    return Placement(kind, body.path, body.pose.inverse() @ pose, settings)


def _squared(normal: Vec3) -> Vec3:
    """Return the body's axis that a normal nearly lies along, if any, since a mesh's facets are seldom true."""
    axis = max(UNIT_VECTORS, key=lambda it: abs(dot(it, normal)))
    along = dot(axis, normal)
    return scale(axis, math.copysign(1.0, along)) if abs(along) > _NEARLY_ALONG else normal


def _facing(x: Vec3, *tops: Vec3) -> Quat:
    """Return the rotation with this x axis, whose z is nearest to the first of `tops` that is not along it."""
    for top in (*tops, (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
        z = cross(x, cross(top, x))
        if (length := math.hypot(*z)) > 0.1:
            return rotation_from_axes(scale(z, 1 / length), x) or NO_ROTATION
    return NO_ROTATION


def _axis_moving(model: Model, body: str) -> str:
    for branch in Forest(model, ()).to_root(body):
        if branch.joint.axes:
            return branch.joint.axis_paths[-1]
    raise LinkworkError(f'No joint moves "{body}". An encoder goes on a wheel, a link or a carriage.')


def in_own_text(editor: SceneEditor, body: str) -> bool:
    """Whether a body has an element of its own in what is open, inside which a sensor can be written."""
    node = editor.outline.nodes.get(body)
    return node is not None and not editor.outline.source(node)


def add_sensor(editor: SceneEditor, place: Placement) -> str:
    """Write a sensor inside its body or, if that comes from a robot's file or a loop, in the scene. Return its path."""
    with editor.change(f"Add {place.kind.replace('_', ' ').title()}") as outline:
        parent = place.body if in_own_text(editor, place.body) else ""
        holder, settings = outline[parent], dict(place.settings)
        if "joint" in settings and parent:
            settings["joint"] = path_between(holder, f"{parent}/encoder", settings["joint"])
        mount = (
            {}
            if parent or place.kind == "encoder"
            else {"body" if place.kind == "touch_sensor" else "connector": place.body}
        )
        trn = np.round(place.pose.trn, 4).tolist()
        attributes = mount | value_text.pose_attributes(Pose(tuple(trn), place.pose.rot), holder.units) | settings
        return add_element(editor, place.kind, attributes, name=_NAMES.get(place.kind, place.kind), parent=parent)
