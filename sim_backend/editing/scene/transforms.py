"""Moving and resizing things, and writing down the pose that a run has reached."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence

from sim_backend.editing import markup
from sim_backend.editing.document import Edit
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline
from sim_backend.editing.scene.unrolling import unroll
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import local_pose
from sim_backend.formats.syntax.units import ANGLE, LENGTH, NUMBER
from sim_backend.model.extent import bounds
from sim_backend.model.joints import Joint
from sim_backend.model.pose import IDENTITY, Pose, swing_twist_rotation, vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

Poses = Mapping[str, Pose]
"""These are the current poses of bodies, by path. A body that is left out is at its initial pose."""

_NEGLIGIBLE_MOTION = 1e-4
"""A motion below this, in metres or radians, is not written to the text."""


def placing_node(outline: Outline, node: Node) -> Node | None:
    """Return the node whose `trn` and `rot` place this one: a robot for its links, and a tree's root for the tree."""
    model = outline.model
    if joint := model.joint.get(node.path):
        return placing_node(outline, outline[joint.sock]) if not outline.is_foreign(node) else _robot(outline, node)
    if node.tag in ("connector", "namespace", "import") and node.path not in model.robot:
        return _robot(outline, node) if outline.is_foreign(node) else node
    if node.tag == "node" and node["trn"]:
        return node
    if robot := _robot(outline, node):
        return robot
    body = outline.body_of(node)
    if not body or body.path not in model.body:
        return None
    root = outline[outline.forest.root_of[body.path]]
    return _robot(outline, root) or root


def placing_nodes(outline: Outline, paths: Iterable[str]) -> list[Node]:
    """Return what must be rewritten to move these things, each of which then moves once."""
    found = (placing_node(outline, outline.nodes[path]) for path in paths if path in outline.nodes)
    nodes = outline.outermost(node.path for node in found if node)
    trees = {body for node in nodes if not _mount(node) for body in carried_bodies(outline, [node])}
    return [node for node in nodes if not (_mount(node) and anchor(outline, node) in trees)]


def carried_bodies(outline: Outline, nodes: Iterable[Node]) -> list[str]:
    """Return the bodies that move when these nodes do."""
    moving = {body for node in nodes for body in outline.bodies_in(node)}
    for child, branch in outline.forest.branch_to.items():
        if branch.parent in moving:
            moving.add(child)
    return sorted(moving)


def present_frame(outline: Outline, node: Node, poses: Poses) -> Pose:
    return _drift(outline, anchor(outline, node), poses) @ _start_frame(outline, node)


def move(editor: SceneEditor, paths: Iterable[str], motion: Pose, poses: Poses, label: str = "Move") -> None:
    """Set the initial poses of things to their current poses moved by `motion`, which is in the world frame."""
    with editor.change(label) as outline:
        edits = []
        for node in placing_nodes(outline, paths):
            edits += _placement_edits(editor, node, motion @ present_frame(outline, node, poses), poses)
        editor.apply(edits)


def resize(editor: SceneEditor, shape: str, values: Mapping[str, Sequence[float]]) -> None:
    """Give a shape's attributes new values, in SI."""
    with editor.change("Resize") as outline:
        node = outline[shape]
        specs = ELEMENTS[node.tag].attribute
        texts = {key: value_text.restated(node, key, it, specs[key].dimension or NUMBER) for key, it in values.items()}
        editor.apply(editor.setting(node, texts))


def hold_in_place(editor: SceneEditor, before: Outline) -> None:
    """After joints have gone, keep what they placed where it was."""
    outline, edits = editor.outline, []
    for path, body in before.model.body.items():
        if path in before.forest.branch_to and outline.forest.root_of.get(path) == path:
            node = placing_node(outline, outline[path])
            if node and not outline.source(node) and node.path not in _lone(outline):
                edits += _placement_edits(editor, node, present_frame(outline, node, {path: body.pose}), {})
    editor.apply(edits)


def keep_standing(editor: SceneEditor, before: Model, but: str = "") -> None:
    """After shapes have changed size, keep each lone body's underside at its height, so that none sinks or floats."""
    editor.refresh()
    outline, model, edits = editor.outline, editor.model, []
    joined = {body for joint in model.joints for body in model.ends(joint)} | {but}
    for body in model.bodies if model.file else ():
        old, node = before.body.get(body.path), outline[body.path]
        resized = old and [it.geometry for it in old.shapes] != [it.geometry for it in body.shapes]
        if old and resized and body.path not in joined and not outline.source(node):
            was, now = bounds([(old, old.pose)], before.meshes)[0], bounds([(body, body.pose)], model.meshes)[0]
            edits += _placement_edits(editor, node, Pose(vec3((was - now) * model.up_vector)) @ body.pose, {})
    editor.apply(edits)


def keep_pose(editor: SceneEditor, poses: Poses, positions: Mapping[str, float]) -> None:
    """Make the present poses and joint positions the start. A loop whose turns now differ is written out."""
    with editor.change("Keep This Pose") as outline:
        model = outline.model
        roots = [body.path for body in model.bodies if outline.forest.root_of[body.path] == body.path]
        drifted = [
            it for it in roots if any(value_text.differs(_drift(outline, it, poses), IDENTITY, _NEGLIGIBLE_MOTION))
        ]
        moved_axes = [
            path
            for path, it in positions.items()
            if path in model.axis and abs(it - model.axis[path].pos) > _NEGLIGIBLE_MOTION
        ]
        joints = list({(joint := model.joint_of_axis[path]).path: joint for path in moved_axes}.values())
        touched = [node.path for node in placing_nodes(outline, drifted)]
        touched += [(_robot(outline, outline[joint.path]) or joint).path for joint in joints]
        for path in touched:
            while (source := editor.outline.source(editor.outline[path])) and source.kind != "robot":
                unroll(editor, path)
        outline, edits = editor.outline, []
        for node in placing_nodes(outline, drifted):
            edits += _placement_edits(editor, node, present_frame(outline, node, poses), poses)
        of_robots: dict[Node, list[str]] = {}
        for joint in joints:
            if robot := _robot(outline, outline[joint.path]):
                of_robots.setdefault(robot, []).extend(joint.axis_paths)
            else:
                edits += _joint_position_edits(
                    editor, outline[joint.path], joint, [positions[it] for it in joint.axis_paths]
                )
        for robot, axes in of_robots.items():
            edits += _robot_pose_edits(editor, robot, {axis: positions[axis] for axis in axes})
        editor.apply(edits)


def _robot(outline: Outline, node: Node) -> Node | None:
    robot = outline.robot_of(node)
    return outline[robot.name] if robot else None


def _lone(outline: Outline) -> list[str]:
    return [robot.name for robot in outline.model.robots if not robot.origin.span.file]


def _mount(node: Node) -> Node | None:
    return node.target("mount") if node.tag == "robot" else None


def anchor(outline: Outline, node: Node) -> str:
    """Return the body with which a node moves during a run."""
    if robot := outline.model.robot.get(node.path):
        return robot.root
    body = outline.body_of(node)
    return body.path if body else ""


def _drift(outline: Outline, body: str, poses: Poses) -> Pose:
    known = body in poses and body in outline.model.body
    return poses[body] @ outline.model.body[body].pose.inverse() if known else IDENTITY


def _start_frame(outline: Outline, node: Node) -> Pose:
    if node.path in _lone(outline):
        return outline.model.body[anchor(outline, node)].pose
    return outline.frame(node) @ (Pose(node["trn"], node["rot"]) if node.tag == "node" else IDENTITY)


def _placement_edits(editor: SceneEditor, node: Node, world: Pose, poses: Poses) -> list[Edit]:
    outline = editor.outline
    _refuse_lone(outline, node)
    if mount := _mount(node):
        parent = present_frame(outline, mount, poses)
    elif node.tag == "connector":
        parent = present_frame(outline, node, poses) @ local_pose(node).inverse()
    else:
        parent = outline.written_frame(node.parent)
    return editor.setting(node, value_text.pose_changes(node, parent.inverse() @ world))


def _refuse_lone(outline: Outline, node: Node) -> None:
    if node.path in _lone(outline):
        raise LinkworkError(f'"{node.path}" is not part of the scene. Unload it, and drag it in from the library.')


def within_range(model: Model, axis: str, position: float) -> float:
    """Return a position just inside the axis's range. A joint that rests on its limit is slightly past it."""
    low, high = model.axis[axis].range
    return min(max(position, low + 1e-7), high - 1e-7) if high - low > 1e-6 else low


def _joint_position_edits(editor: SceneEditor, node: Node, joint: Joint, values: list[float]) -> list[Edit]:
    """Return the edits that start a joint at these positions."""
    if node.tag in ("hinge", "slider", "joint6"):
        edits = []
        for path, axis, value in zip(joint.axis_paths, joint.axes, values, strict=True):
            holder = node.children[axis.name] if node.tag == "joint6" else node
            position, dimension = [within_range(editor.model, path, value)], ANGLE if axis.turns else LENGTH
            names = ("pos", "targetpos") if axis.spring else ("pos",)
            edits += editor.setting(holder, {it: value_text.restated(holder, it, position, dimension) for it in names})
        return edits
    texts = {}
    if node.tag == "universaljoint":
        texts = {"pos": value_text.restated(node, "pos", values, ANGLE)}
    elif node.tag in ("balljoint", "freejoint"):
        turn = value_text.rotation_text(swing_twist_rotation(vec3(values[-3:])), node.units)
        if node.tag == "freejoint":
            texts = {"pos": value_text.restated(node, "pos", values[:3]), "ori": turn}
        else:
            texts = dict.fromkeys(("pos", "targetpos") if joint.axes[0].spring else ("pos",), turn)
    elif "start_rot" in ELEMENTS[node.tag].attribute and not joint.has_free_length:
        pose = joint.motion(values)
        texts = {"start_rot": value_text.rotation_text(pose.rot, node.units)}
        if not all(axis.turns for axis in joint.axes):
            texts["start_trn"] = value_text.restated(node, "start_trn", pose.trn)
    return editor.setting(node, texts)


def _robot_pose_edits(editor: SceneEditor, robot: Node, positions: Mapping[str, float]) -> list[Edit]:
    _refuse_lone(editor.outline, robot)
    stated = {f"{robot.path}/{pose['joint']}": pose for pose in robot.each("pose")}
    edits, new = [], []
    for axis, position in positions.items():
        value = [within_range(editor.model, axis, position)]
        dimension = ANGLE if editor.model.axis[axis].turns else LENGTH
        if pose := stated.get(axis):
            edits += editor.setting(pose, {"value": value_text.restated(pose, "value", value, dimension)})
        else:
            name = axis.removeprefix(robot.path + "/")
            new.append(markup.tag("pose", {"joint": name, "value": value_text.numbers(value, dimension, robot.units)}))
    return edits + ([editor.inserting(robot, new)] if new else [])
