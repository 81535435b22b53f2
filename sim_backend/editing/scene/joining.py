"""Joining two bodies at a point on each, and mounting a robot on a body."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.scene import transforms, value_text
from sim_backend.editing.scene.adding import add_element
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline
from sim_backend.editing.scene.transforms import Poses
from sim_backend.formats.scenebuilder.parts import rotation_from_axes
from sim_backend.formats.syntax.units import LENGTH
from sim_backend.model.pose import (
    IDENTITY,
    NO_ROTATION,
    UNIT_VECTORS,
    Pose,
    Quat,
    Vec3,
    add,
    axis_angle,
    cross,
    dot,
    scale,
    subtract,
)
from sim_backend.model.shapes import CylindricalFace
from sim_backend.model.source import LinkworkError

Alignment = Literal["slide", "face", "stay", "close", "line up"]
"""This says how the two points of a new joint come together.

The first body slides, also turns face to face, or stays; or the joint closes a loop, and the other joints move.
To line up, it turns and slides until its bore or shaft is on the axis of the other body's.
"""


class SurfacePoint(NamedTuple):
    """A point of a surface and its outward normal, in the world as it is now."""

    body: str
    """This is empty for the ground."""
    point: Vec3
    normal: Vec3
    cylinder: CylindricalFace | None = None
    """This is the bore or shaft that was clicked. `point` is then the middle of its axis."""


def can_move(outline: Outline, body: str, other: str) -> bool:
    """Whether a body can be brought to another, with all that is joined to it."""
    root = outline.forest.root_of.get(body)
    return bool(root) and root != outline.forest.root_of.get(other) and outline.model.body[root or ""].dynamical


def closes_loop(outline: Outline, body: str, other: str) -> bool:
    """Whether two bodies are connected by joints or through the world, and joints could bring them together."""
    forest, model = outline.forest, outline.model
    roots = [forest.root_of.get(it, "") for it in (body, other)]
    connected = roots[0] == roots[1] or not any(it and model.body[it].dynamical for it in roots)
    return connected and (body in forest.branch_to or other in forest.branch_to)


def join(editor: SceneEditor, kind: str, part: SurfacePoint, base: SurfacePoint, axis: Vec3, poses: Poses,
         meeting: Alignment = "slide") -> str:  # fmt: skip
    """Join `part` to `base` at the latter's point, about or along `axis`. Return the joint's path."""
    if not part.body or part.body == base.body:
        raise LinkworkError("A joint needs two different bodies.")
    with editor.change("Join") as outline:
        now = {body.path: poses.get(body.path, body.pose) for body in outline.model.bodies}
        motion = IDENTITY
        if meeting in ("slide", "face") and can_move(outline, part.body, base.body):
            turn = _rotation_between(part.normal, scale(base.normal, -1)) if meeting == "face" else NO_ROTATION
            motion = Pose(base.point, turn) @ Pose(scale(part.point, -1))
            transforms.move(editor, [part.body], motion, now)
        elif meeting == "line up" and part.cylinder and base.cylinder and can_move(outline, part.body, base.body):
            motion = _lining_up(part.cylinder, base.cylinder)
            transforms.move(editor, [part.body], motion, now)
        short = part.body.rpartition("/")[2]
        name = editor.outline.unused_name(editor.outline.root, f"{short}_{kind.removesuffix('joint')}")
        where = Pose(
            base.point, rotation_from_axes(axis, (1, 0, 0)) or rotation_from_axes(axis, (0, 1, 0)) or NO_ROTATION
        )
        sock = add_connector(editor, base.body, name, where, now)
        if meeting == "close":
            gap = subtract(base.point, part.point)
            # A hinge leaves the gap along its axis, since a pin may be of any length.
            motion = Pose(subtract(gap, scale(axis, dot(gap, axis))) if kind == "hinge" else gap)
        settings = _gains(outline, kind, part.body)
        if kind == "spring" and meeting == "stay":  # The spring's free length is the distance between the points.
            motion = Pose(subtract(base.point, part.point))
            settings["length"] = value_text.numbers([math.hypot(*motion.trn)], LENGTH, outline.root.units)
        plug = add_connector(editor, part.body, name, motion.inverse() @ where, now)
        return add_element(editor, kind, {"sock": sock, "plug": plug, **settings}, name=name)


def _lining_up(moving: CylindricalFace, still: CylindricalFace) -> Pose:
    """Return the least turn that makes two cylinders coaxial. A shaft is centred in a bore. Two bores abut."""
    axis = scale(still.axis, math.copysign(1, dot(moving.axis, still.axis)))
    side = math.copysign(1, dot(subtract(moving.center, still.center), axis))
    apart = side * (moving.length + still.length) / 2 if moving.bore == still.bore else 0.0
    return Pose(add(still.center, scale(axis, apart)), _rotation_between(moving.axis, axis)) @ Pose(
        scale(moving.center, -1)
    )


def fix(editor: SceneEditor, body: str, poses: Poses) -> None:
    """Fix a body to the world, where it is now."""
    with editor.change("Fix") as outline:
        node = outline[body]
        pose = outline.written_frame(node.parent).inverse() @ transforms.present_frame(outline, node, poses)
        editor.apply(editor.setting(node, value_text.pose_changes(node, pose) | {"dynamical": "false"}))
        editor.refresh()


def mount(editor: SceneEditor, robot: str, base: SurfacePoint, poses: Poses) -> None:
    """Stand a robot on a point of a body, square to the surface, and fix it there."""
    with editor.change("Mount") as outline:
        node, model = outline[robot], outline.model
        if node.tag != "robot":
            raise LinkworkError(f'"{robot}" is not part of the scene. Unload it, and drag it in from the library.')
        if model.robot[robot].owns(base.body):
            raise LinkworkError("A robot cannot be mounted on itself.")
        now = {body.path: poses.get(body.path, body.pose) for body in model.bodies}
        heading = transforms.present_frame(outline, node, now).rot
        tilt = _rotation_between(Pose(rot=heading).apply(model.up_vector), base.normal)
        where = Pose(base.point, tilt) @ Pose(rot=heading)
        connector = add_connector(editor, base.body, f"{robot.rpartition('/')[2]}_mount", where, now)
        editor.apply(editor.setting(editor.outline[robot], {"mount": connector, "trn": None, "rot": None}))


def _gains(outline: Outline, kind: str, body: str) -> dict[str, str]:
    """Return the gains for a new spring, at which the body bounces about twice a second. Other joints get none."""
    mass = outline.model.body[body].mass
    return {"spring": f"{150 * mass:.3g}[N/m]", "damper": f"{2.5 * mass:.3g}[N*s/m]"} if kind == "spring" else {}


def add_connector(editor: SceneEditor, body: str, name: str, where: Pose, now: Poses) -> str:
    """Add a connector at a pose in the world. The ground gets it on a fixed body of its own."""
    outline = editor.outline
    if body and not outline.robot_of(outline[body]):
        attributes = value_text.pose_attributes(now[body].inverse() @ where, outline[body].units)
        return add_element(editor, "connector", attributes, name=f"{name}_point", parent=body)
    if body:
        attributes = value_text.pose_attributes(now[body].inverse() @ where, outline.root.units)
        return add_element(editor, "connector", {"on": body, **attributes}, name=f"{name}_point")
    attributes = value_text.pose_attributes(where, outline.root.units) | {"dynamical": "false"}
    parts = [markup.tag("connector", {"name": "point"})]
    return add_element(editor, "body", attributes, parts, name=f"{name}_anchor") + "/point"


def _rotation_between(start: Vec3, end: Vec3) -> Quat:
    """Return the least rotation from one unit vector to another."""
    axis = cross(start, end)
    if math.hypot(*axis) < 1e-9:
        axis = cross(start, UNIT_VECTORS[int(np.abs(start).argmin())])
    return axis_angle(axis, math.atan2(math.hypot(*cross(start, end)), dot(start, end)))
