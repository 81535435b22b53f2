"""Laying a cable through points that were clicked, changing its nodes and spans, and adding clamps and grippers."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from sim_backend.editing import markup
from sim_backend.editing.scene import transforms, value_text
from sim_backend.editing.scene.adding import add_element
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.joining import SurfacePoint, add_connector
from sim_backend.editing.scene.outline import Outline, path_between
from sim_backend.editing.scene.transforms import Poses
from sim_backend.formats.scenebuilder.cable_routes import routed
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import rotation_from_axes
from sim_backend.formats.syntax.units import LENGTH
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.bodies import Body, Connector
from sim_backend.model.cables import Cable, CableNode, CrossSection, Fixing
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.extent import bounds
from sim_backend.model.pose import IDENTITY, NO_ROTATION, FloatArray, Pose, Vec3, conjugate, rotate, vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

_SEGMENTS = (24, 300)
"""A new cable gets a number of segments in this range. Within it, a segment is as long as the cable is thick."""
_COLOURS = ("#22a884", "#e8b820", "#9a62d8", "#2f7fe0")
_HEAD_ON_COSINE = 0.8
"""Above this cosine to a surface's normal, a cable's end is plugged in; otherwise it runs along the surface."""
_ALIGNED_COSINE = 0.5
"""A clamp on the side of a long body points along that body if the cable's cosine to it is above this."""


class Waypoint(NamedTuple):
    """A point that a new cable passes."""

    spot: SurfacePoint
    fixed: bool
    long_direction: Vec3 | None = None
    """This is the long axis of the body under the point, if it has one."""
    guide: bool = False
    """If true, the cable slides through this point, unless it is an end."""


class PlannedNode(NamedTuple):
    """The current pose of one node of a cable that is being laid."""

    pose: Pose
    body: str | None
    """The node is fixed to this body. It is None for a free node, and empty for one on the ground."""
    bulge: Vec3 | None
    """The slack before the node is laid towards this side, in world axes."""
    guide: bool = False


class CablePlan(NamedTuple):
    """A cable that is being laid, before it is written into the scene."""

    seats: Sequence[PlannedNode]
    lengths: Sequence[float | None]
    """These are the lengths of the spans. None makes a span straight."""
    section: CrossSection
    joint: Fixing

    def joint_at(self, node: PlannedNode) -> Fixing:
        return "ball" if node.body is None else "slide" if node.guide else self.joint

    @property
    def segment_length(self) -> float:
        total = sum(it or span for it, span in zip(self.lengths, distances(self.seats), strict=True))
        return float(f"{np.clip(self.section.width, total / _SEGMENTS[1], total / _SEGMENTS[0]):.2g}")


def stand_off(radius: float) -> float:
    """Return how far a clamp holds a cable's middle from a surface."""
    return radius + max(0.6 * radius, 0.002)


def long_axis(model: Model, body: str, pose: Pose) -> Vec3 | None:
    """Return the axis, in the world, along which a body in a pose is at least twice as long as along the others."""
    sizes = np.ptp(bounds([(model.body[body], IDENTITY)], model.meshes), axis=0)
    return rotate(pose.rot, vec3(np.eye(3)[sizes.argmax()])) if sizes.max() > 2 * np.median(sizes) else None


def plan_nodes(waypoints: Sequence[Waypoint], radius: float) -> list[PlannedNode]:
    """Return a node for each waypoint, lifted off its surface and aimed along the cable."""
    normals = np.array([it.spot.normal for it in waypoints], dtype=float)
    points = np.array([it.spot.point for it in waypoints], dtype=float)
    points += normals * [[stand_off(radius) if it.fixed else radius] for it in waypoints]
    ways = [_unit(edge) for edge in np.diff(points, axis=0)]
    found = []
    for index, (waypoint, point, normal) in enumerate(zip(waypoints, points, normals, strict=True)):
        along = _unit(ways[max(index - 1, 0)] + ways[min(index, len(ways) - 1)])
        if waypoint.long_direction and abs(along @ waypoint.long_direction) > _ALIGNED_COSINE > abs(
            normal @ waypoint.long_direction
        ):
            along = np.sign(along @ waypoint.long_direction) * np.array(waypoint.long_direction)
        head_on = index in (0, len(ways)) and abs(along @ normal) > _HEAD_ON_COSINE
        axis = vec3(normal * np.sign(along @ normal) if head_on else along - normal * (along @ normal))
        rot = next(
            filter(None, (rotation_from_axes(axis, it) for it in (vec3(normal), (1, 0, 0), (0, 1, 0)))), NO_ROTATION
        )
        bulge = None
        if index:  # Slack that merely hung down might start inside what the cable is clamped to.
            way, outward = ways[index - 1], normal + normals[index - 1]
            across = outward - way * (outward @ way)
            if np.linalg.norm(across) > 0.5:
                lying = not (waypoint.spot.body or waypoints[index - 1].spot.body)
                bulge = vec3(_unit(np.cross(across, way) if lying else across))
        pose = Pose(vec3(point), rot if waypoint.fixed else NO_ROTATION)
        guide = waypoint.guide and 0 < index < len(ways)
        found.append(PlannedNode(pose, waypoint.spot.body if waypoint.fixed else None, bulge, guide))
    return found


def distances(row: Sequence[PlannedNode]) -> list[float]:
    return [math.dist(a.pose.trn, b.pose.trn) for a, b in itertools.pairwise(row)]


def at_start(row: Sequence[PlannedNode], model: Model, poses: Poses) -> list[PlannedNode]:
    """Return the nodes as they lie with their bodies at the initial poses, in which a cable is routed."""

    def back(planned_node: PlannedNode) -> PlannedNode:
        motion = (
            model.body[planned_node.body].pose @ poses[planned_node.body].inverse()
            if planned_node.body and planned_node.body in poses
            else IDENTITY
        )
        bulge = planned_node.bulge and rotate(motion.rot, planned_node.bulge)
        return planned_node._replace(pose=motion @ planned_node.pose, bulge=bulge)

    return [back(planned_node) for planned_node in row]


def planned(plan: CablePlan, model: Model, poses: Poses | None = None) -> Cable:
    """Return the cable as it would be laid among bodies at `poses` or as they start, or raise why it cannot be."""
    bodies = {it.path: replace(it, pose=(poses or {}).get(it.path, it.pose)) for it in (*model.bodies, Body(""))}
    nodes, connectors = [], []
    for number, (seat, length) in enumerate(zip(plan.seats, (None, *plan.lengths), strict=True), 1):
        path, body = "" if seat.body is None else f"clamp {number}", bodies[seat.body or ""]
        connectors.append(Connector(path, body.path, body.pose.inverse() @ seat.pose))
        nodes.append(CableNode(seat.pose, path, plan.joint_at(seat), length, bulge=_bulge(seat)))
    scratch_model = replace(model, bodies=tuple(bodies.values()), connectors=tuple(connectors))
    return routed(scratch_model, Cable("cable", "", plan.section, plan.segment_length, tuple(nodes)))


def add_cable(editor: SceneEditor, name: str, plan: CablePlan, material: str | Mapping[str, str], poses: Poses,
              positions: Mapping[str, float] | None = None) -> str:  # fmt: skip
    """Add a cable and return its path. `material` is the path of a material, or the attributes of a new one.

    Given the current `positions` of the axes, the bodies that it is clamped to get their current pose as their start.
    Each span's length is a variable, which the command line can override.
    """
    with editor.change("Add Cable") as outline:
        if positions is not None:
            start_here(
                editor, {planned_node.body for planned_node in plan.seats if planned_node.body}, poses, positions
            )
            outline = editor.outline
        now, units, radius = present_poses(outline, poses), outline.root.units, plan.section.width / 2
        name = outline.unused_name(outline.root, re.sub(r"[^\w-]", "_", name))
        if not isinstance(material, str):
            material = add_element(editor, "cable_material", material, name=f"{name}_sheet")
        variables, nodes, clamps = [], [], []
        for index, (planned_node, length) in enumerate(zip(plan.seats, (None, *plan.lengths), strict=True), 1):
            if planned_node.body is None:
                stated = {"trn": value_text.numbers(np.round(planned_node.pose.trn, 5).tolist(), LENGTH, units)}
            else:
                clamps.append(add_connector(editor, planned_node.body, f"{name}{index}", planned_node.pose, now))
                stated = {"connector": clamps[-1], "joint": plan.joint_at(planned_node)}
            if length:
                variable = re.sub(r"\W|^(?=\d)", "_", f"{name}_span{index - 1}", flags=re.ASCII)
                variables.append(markup.tag("var", {"name": variable, "value": millimetres(length)}))
                stated["length"] = f"${variable}"
            if bulge := _bulge(planned_node):
                stated["bulge"] = " ".join(f"{round(part, 2):zg}" for part in bulge)
            nodes.append(markup.tag("node", stated))
        if clamps:
            size = {
                "radius": millimetres(stand_off(radius)),
                "height": millimetres(3 * radius),
                "collision": "false",
                "mass": "false",
            }
            collar = add_element(editor, "cylinder", size, name=f"{name}_collar")
            black = add_element(editor, "vmat", {"colorname": "#26292e"}, name=f"{name}_black")
            attachments = [markup.tag("attach", {"connector": it, "shape": collar, "vmat": black}) for it in clamps]
            editor.apply([editor.inserting(editor.outline.root, attachments)])
        stated = {
            "material": material,
            "radius": millimetres(radius),
            "segment_length": millimetres(plan.segment_length),
        }
        colour = _COLOURS[len(outline.model.cables) % len(_COLOURS)]
        stated["vmat"] = add_element(editor, "vmat", {"colorname": colour}, name=f"{name}_colour")
        return add_element(editor, "cable", stated, variables + nodes, name=name)


def set_spans(editor: SceneEditor, cable: str, lengths: Mapping[int, float | None]) -> None:
    """Set the lengths of spans, numbered from 0. If a length comes from a variable, change the variable."""
    with editor.change("Change Spans") as outline:
        nodes, edits = outline[cable].each("node")[1:], []
        for index, length in lengths.items():
            node = nodes[index]
            element = outline.own(node)
            document, stated = editor.document(element), element.get("length")
            variables = _variables(outline.own(outline[cable]), stated) or _variables(document.root, stated)
            if length and len(variables) == 1:
                edits.append(markup.set_attribute(document, variables[0], "value", millimetres(length)))
            else:
                edits += editor.setting(node, {"length": millimetres(length) if length else None})
        editor.apply(dict.fromkeys(edits))


def node_points(model: Model, cable: Cable, poses: Poses) -> list[Vec3]:
    """Return where each node is: a free one as written, and a fixed one with its body."""

    def point(node: CableNode) -> Vec3:
        if not node.connector:
            return node.pose.trn
        connector = model.connector[node.connector]
        return poses.get(connector.body, model.body[connector.body].pose).apply(connector.pose.trn)

    return [point(node) for node in cable.nodes]


def move_node(editor: SceneEditor, cable: str, index: int, point: Vec3, onto: str | None, poses: Poses) -> None:
    """Move a node to a point. A fixed one that is put `onto` another body is fixed to that from then on.

    A span that would no longer reach is lengthened.
    """
    with editor.change("Move Node") as outline:
        model, now, node = outline.model, present_poses(outline, poses), outline[cable].each("node")[index]
        outline.own(node)
        laid, path, start = model.cable[cable], node.path, point
        if connector := node.target("connector"):
            body = model.connector[connector.path].body
            was = now[body] @ model.connector[connector.path].pose
            if (onto and onto not in _rigid_with(outline, body)) or outline.is_foreign(connector):
                body, name = onto or body, f"{cable.rpartition('/')[2]}{index + 1}"
                made = add_connector(editor, body, name, Pose(point, was.rot), now)
                repoint(editor, connector.path, made, path)
            else:
                transforms.move(editor, [connector.path], Pose(vec3(np.subtract(point, was.trn))), now)
            start = (model.body[body].pose @ now[body].inverse()).apply(point)
        else:
            local = outline.written_frame(node.parent).inverse().apply(point)
            editor.apply(editor.setting(node, {"trn": value_text.restated(node, "trn", np.round(local, 5).tolist())}))
        points = node_points(model, laid, {})
        points[index] = start
        spans = {i: math.dist(points[i], points[i + 1]) for i in (index - 1, index) if 0 <= i < len(points) - 1}
        short = {i: span for i, span in spans.items() if (laid.nodes[i + 1].length or math.inf) < span}
        set_spans(editor, cable, {i: math.ceil(1020 * span) / 1000 for i, span in short.items()})


def add_clamp(editor: SceneEditor, cable: str, at: float, body: str, joint: Fixing) -> str:
    """Attach a body, or the ground if `body` is empty, to a place on a cable as both lie at the start."""
    with editor.change("Add Clamp") as outline:
        laid, node = outline.model.cable[cable], outline[cable]
        outline.own(node)
        if not (connector := next((it.path for it in outline.model.connectors if it.body == body), "")):
            point = vec3(np.interp(at, laid.places, column) for column in np.transpose(laid.route.points))
            connector = add_connector(editor, body, "clamp", Pose(point), present_poses(outline, {}))
        at = min(round(at, 4), laid.rest_length)
        stated = {"at": millimetres(at), "connector": path_between(node, f"{cable}/clamp", connector), "joint": joint}
        return add_element(editor, "clamp", stated, parent=cable)


def add_gripper(editor: SceneEditor, first: str, second: str, poses: Poses) -> str:
    """Make two bodies the jaws of a gripper, whose frame lies between them on the body that carries both."""
    with editor.change("Add Gripper") as outline:
        now, jaws = present_poses(outline, poses), (first, second)
        lines = [[jaw, *(branch.parent for branch in outline.forest.to_root(jaw))] for jaw in jaws]
        palm = next((body for body in lines[0] if body in lines[1]), None)
        if jaws[1] in _rigid_with(outline, jaws[0]):
            raise LinkworkError("A gripper's jaws are two bodies that can move against each other.")
        if palm is None:
            raise LinkworkError(f'"{jaws[0]}" and "{jaws[1]}" are not joined to one hand.')
        middles = [_middle(outline.model, jaw, now[jaw]) for jaw in jaws]
        apart = rotate(conjugate(now[palm].rot), vec3(_unit(middles[0] - middles[1])))
        nearest = np.eye(3)[np.abs(apart).argmax()]  # Hands close along one of their axes, unless clearly otherwise.
        closing = nearest if abs(nearest @ apart) > 0.9 else np.array(apart)
        across = _unit(np.cross(closing, np.eye(3)[np.abs(closing).argmin()]))
        rot = rotation_from_axes(vec3(across), vec3(np.cross(closing, across))) or NO_ROTATION
        where = Pose(vec3((middles[0] + middles[1]) / 2), (now[palm] @ Pose(rot=rot)).rot)
        name = outline.unused_name(outline.root, "gripper")
        stated = {"frame": add_connector(editor, palm, name, where, now), "jaw_a": jaws[0], "jaw_b": jaws[1]}
        return add_element(editor, "gripper", stated, name=name)


def start_here(editor: SceneEditor, bodies: set[str], poses: Poses, positions: Mapping[str, float]) -> None:
    """Keep the present pose of the trees to which these bodies belong, and of nothing else."""
    model, root_of = editor.model, editor.outline.forest.root_of
    roots = {root_of[body] for body in bodies}
    joints = (joint for joint in model.joints if root_of[model.ends(joint)[1]] in roots)
    axes = {path: positions[path] for joint in joints for path in joint.axis_paths if path in positions}
    transforms.keep_pose(editor, {root: poses[root] for root in roots if root in poses}, axes)
    editor.refresh()


def _variables(holder: Element, reference: str) -> list[Element]:
    return [it for it in holder.walk() if it.tag == "var" and f"${it.get('name')}" == reference]


def _middle(model: Model, body: str, pose: Pose) -> FloatArray:
    return np.asarray(bounds([(model.body[body], pose)], model.meshes).mean(axis=0))


def repoint(editor: SceneEditor, old: str, new: str, node: str) -> None:
    """Fix a node to another connector. Its collar moves too, and a link loses the old connector if that is unused."""
    outline = editor.outline
    holders: list[Node] = [outline[node]]
    for holder, _, target in outline.references:
        shape = holder.target("shape") if holder.tag == "attach" and target.path == old else None
        holders += [holder] if shape and shape.path.endswith("_collar") else []
    editor.apply(edit for it in holders for edit in editor.setting(it, {"connector": path_between(it, it.path, new)}))
    outline = editor.outline
    if "on" in outline[old].written and not any(it.target.path == old for it in outline.references):
        element = outline.own(outline[old])
        editor.apply([markup.remove_element(editor.document(element), element)])


def _rigid_with(outline: Outline, body: str) -> set[str]:
    """Return a body and all those that are rigidly attached to it."""
    tops: dict[str, str] = {}
    for child, branch in outline.forest.branch_to.items():
        tops[child] = child if branch.joint.axes else tops.get(branch.parent, branch.parent)
    return {it for it in outline.model.body if tops.get(it, it) == tops.get(body, body)}


def present_poses(outline: Outline, poses: Poses) -> dict[str, Pose]:
    return {body.path: poses.get(body.path, body.pose) for body in outline.model.bodies}


def _bulge(planned_node: PlannedNode) -> Vec3 | None:
    return planned_node.bulge and rotate(conjugate(planned_node.pose.rot), planned_node.bulge)


def millimetres(length: float) -> str:
    return value_text.number(length, MILLIMETRE.size) + "mm"


def _unit(vector: FloatArray) -> FloatArray:
    return vector / (float(np.linalg.norm(vector)) or 1.0)
