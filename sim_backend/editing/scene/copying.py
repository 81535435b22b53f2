"""Duplicating, repeating along a line or an arc, and copying through the clipboard."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.scene import transforms, value_text
from sim_backend.editing.scene.adding import round_number
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.naming import is_named
from sim_backend.editing.scene.outline import Outline, references_of
from sim_backend.editing.scene.serializing import NodeSerializer, in_folder
from sim_backend.editing.scene.taught import is_in_world, moved_target, signal_references, taught_to
from sim_backend.formats.elements import ELEMENTS, JOINTS, SHAPES
from sim_backend.formats.scenebuilder.expand import expand
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import local_pose
from sim_backend.formats.syntax import xmltree
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.units import SI
from sim_backend.model.extent import bounds
from sim_backend.model.pose import IDENTITY, ZERO, Pose, Vec3, axis_angle, rotate, scale, subtract
from sim_backend.model.source import LinkworkError

MOST_COPIES = 1000
DEFINITIONS = (*SHAPES, "pmat", "vmat", "cable_material", "camera", "light")
"""These elements make nothing until another element refers to them, so copies can share them."""
_CONNECTIONS = (*JOINTS, "gear", "attach", "gripper")
Changes = dict[Node, dict[str, str | None]]


def along_line(step: Vec3, count: int) -> list[Pose]:
    return [Pose(scale(step, index)) for index in range(1, count + 1)]


def along_arc(centre: Vec3, axis: Vec3, angle: float, count: int) -> list[Pose]:
    """Return the motions of `count` copies about an axis, with `angle` between one copy and the next."""
    turns = (axis_angle(axis, angle * index) for index in range(1, count + 1))
    return [Pose(subtract(centre, rotate(turn, centre)), turn) for turn in turns]


def repeat(editor: SceneEditor, paths: Iterable[str], motions: Sequence[Pose], label: str = "Repeat") -> list[str]:
    """Make a copy for each motion, with the things' joints, targets and programs, and return the copies' paths."""
    if len(motions) > MOST_COPIES:
        raise LinkworkError(f"At most {MOST_COPIES} copies can be made at once.")
    with editor.change(label) as outline:
        chosen = _copyable(outline, paths)
        nodes = with_connections(outline, chosen)
        taught = taught_to(outline, nodes)
        signals = [it for node in taught if node.tag == "program" for it in signal_references(node)]
        homes = {node: _home(outline, node) for node in (*nodes, *taught)}
        texts: dict[Node, list[str]] = {home: [] for home in homes.values()}
        taken: set[str] = set()
        made = []
        for motion in motions:
            changes: Changes = {}
            new_paths = {}
            for node, home in homes.items():
                name = outline.unused_name(home, node.path.rpartition("/")[2], taken)
                taken.add(name)
                new_paths[node] = f"{home.path}/{name}".lstrip("/")
                if is_in_world(node):
                    changes[node] = moved_target(node, motion)
                elif not outline.body_of(home) and node not in taught:
                    changes |= placed(outline, node, outline.written_frame(home).inverse() @ motion, nodes)
            for step, owner, rest in signals:
                if any(it in new_paths for it in owner.outward()):
                    changes[step] = {"signal": NodeSerializer(in_folder(None), new_paths).path_of(owner) + rest}
            for node, home in homes.items():
                folder = editor.document(outline.own(home)).path.parent
                texts[home].append(NodeSerializer(in_folder(folder), new_paths, changes).xml(node, home.units))
            if groups := _contact_groups(outline, NodeSerializer(in_folder(None), new_paths), in_place=True):
                texts.setdefault(outline.root, []).extend(groups)
            made += [new_paths[node] for node in chosen]
        editor.apply(editor.inserting(home, xml) for home, xml in texts.items() if xml)
    return made


def copy(outline: Outline, paths: Iterable[str]) -> str:
    """Return a scene that holds these things and the materials and shapes that they use."""
    parts = self_contained(outline, _copyable(outline, paths), IDENTITY, NodeSerializer(in_folder(None)))
    return markup.tag("scene", {"format": "1", "up": outline.model.up}, parts).expandtabs(2) + "\n"


def self_contained(outline: Outline, chosen: list[Node], motion: Pose, serializer: NodeSerializer) -> list[str]:
    """Return the text of nodes, their joints and the definitions that they use, to stand side by side in a new file."""
    nodes = with_connections(outline, chosen)
    inside = {part for node in nodes for part in node.walk()}
    used = (it.target for part in inside if not outline.is_foreign(part) for it in references_of(part))
    needed = sorted({it for it in used if it.tag in DEFINITIONS and it not in inside}, key=lambda it: it.path)
    changes: Changes = {}
    for node in (*nodes, *needed):
        name = outline.unused_name(
            Node("scene", node.context), node.path.rpartition("/")[2], {*serializer.paths.values()}
        )
        serializer.paths[node] = name
        changes |= placed(outline, node, motion, nodes)
    serializer.changes = changes
    return [*(serializer.xml(node, SI) for node in (*needed, *nodes)), *_contact_groups(outline, serializer)]


def _contact_groups(outline: Outline, serializer: NodeSerializer, *, in_place: bool = False) -> list[str]:
    """Return the contact groups among the copies, in their order, as text for the top level of a file.

    None is needed if each is copied itself or, for copies `in_place` in the same scene, takes in all bodies.
    """

    def is_copied(node: Node) -> bool:
        return any(it in serializer.paths for it in node.outward())

    texts, needed = [], False
    for group in (it for it in outline.root.walk() if it.tag == "contact_group" and not outline.is_foreign(it)):
        members = [target for link in group.each("link") if (target := link.target("path"))]
        if group["all_bodies"] and group.parent:
            members += [node for node in group.parent.walk() if node.tag == "body"]
        if len(kept := list(filter(is_copied, dict.fromkeys(members)))) > 1:
            links = [markup.tag("link", {"path": serializer.path_of(node)}) for node in kept]
            texts.append(markup.tag("contact_group", {"enable": str(group["enable"]).lower()}, links))
            needed |= not (is_copied(group) or (in_place and group["all_bodies"] and group.parent is outline.root))
    return texts if needed else []


def paste(editor: SceneEditor, text: str, into: str = "") -> list[str]:
    """Add what `copy` gave. A material or shape that the scene has already is shared, and not added again.

    What can only stand inside something, as a connector does, goes into the nearest thing round `into` that takes it.
    """
    with editor.change("Paste") as outline:
        file = editor.document(outline.own(outline.root)).path
        try:
            element = xmltree.parse(text.strip(), str(file))
        except LinkworkError as error:
            raise LinkworkError("The clipboard holds nothing that can be pasted into a scene.") from error
        if element.tag != "scene":
            element = xmltree.parse(f'<scene up="{outline.model.up}">{text}</scene>', str(file))
        source = expand(LoadContext({}, {}), element, "scene")
        nodes = [node for node in source.children.values() if is_named(node)]
        if not nodes:
            raise LinkworkError("The clipboard holds nothing that can be pasted into a scene.")
        in_body = any(node.tag == "connector" for node in nodes)
        home = (outline.body_of(outline[into]) if in_body else None) or outline.root
        quarters = "yz".index(outline.model.up) - "yz".index(source["up"])
        motion = IDENTITY if in_body else Pose(ZERO, axis_angle((1, 0, 0), quarters * math.pi / 2))
        used = {it.target for part in source.walk() for it in references_of(part)}
        serializer, changes, new = NodeSerializer(in_folder(file.parent)), Changes(), []
        for node in nodes:
            twin = outline.nodes.get(node.path)
            if node in used and node.tag in DEFINITIONS and twin and _alike(twin, node, file.parent):
                continue
            name = outline.unused_name(home, node.path, {it.rpartition("/")[2] for it in serializer.paths.values()})
            serializer.paths[node] = f"{home.path}/{name}".lstrip("/")
            changes |= _carried(node, motion)
            new.append(node)
        serializer.changes = changes
        editor.apply([editor.inserting(home, [serializer.xml(node, home.units) for node in new])])
    shown = [node for node in new if node.tag not in (*DEFINITIONS, *_CONNECTIONS, "contact_group")] or new
    return [serializer.paths[node] for node in shown]


def step_aside(editor: SceneEditor, paths: list[str], side: Vec3) -> None:
    """Move new things along `side` until they overlap nothing, unless they were made joined to something old."""
    outline, model = editor.outline, editor.model
    own = {body for path in paths for body in outline.bodies_in(outline[path])}
    if not own or set(transforms.carried_bodies(outline, transforms.placing_nodes(outline, paths))) != own:
        return
    box = bounds(((model.body[path], model.body[path].pose) for path in own), model.meshes)
    others = [bounds([(it, it.pose)], model.meshes) for it in model.bodies if it.path not in own and it.shapes]
    boxes, width = np.reshape(others, (-1, 2, 3)), max(float(np.ptp(box @ np.abs(side))), 1e-3)
    grid, slack = round_number(width / 4), 0.05 * np.ptp(box, axis=0)
    for count in range(200):
        shift = scale(side, count and (math.ceil(width / grid) + count) * grid)
        if not ((boxes[:, 0] < box[1] + shift - slack) & (boxes[:, 1] > box[0] + shift + slack)).all(axis=1).any():
            targets = filter(is_in_world, taught_to(outline, (outline[path] for path in paths)))
            with editor.change("Move"):
                if edits := [edit for it in targets for edit in editor.setting(it, moved_target(it, Pose(shift)))]:
                    editor.apply(edits)
                    editor.refresh()
                transforms.move(editor, paths, Pose(shift), {})
            return


def with_connections(outline: Outline, chosen: list[Node]) -> list[Node]:
    """Return the nodes, and after them the joints, gears and attachments that concern only those."""
    nodes, inside = list(chosen), {part for node in chosen for part in node.walk()}
    ends: dict[Node, list[Node]] = {}
    for holder, _, target in outline.references:
        if holder.tag in _CONNECTIONS and target.tag not in DEFINITIONS:
            ends.setdefault(holder, []).append(target)
    for connection in sorted(ends, key=lambda node: node.tag == "gear"):
        if connection not in inside and inside.issuperset(ends[connection]):
            nodes.append(connection)
            inside.update(connection.walk())
    return nodes


def placed(outline: Outline, node: Node, motion: Pose, among: list[Node]) -> Changes:
    """Return the attributes that put a node's copy where `motion` takes the node from its place in the world."""
    if node.tag == "connector":
        return {}
    if "trn" not in ELEMENTS[node.tag].attribute or node.tag == "node":
        return _carried(node, motion @ outline.written_frame(node.parent))
    mount = node.target("mount") if node.tag == "robot" else None
    if mount and any(it in among for it in mount.outward()):
        return {}
    return {node: {"mount": None, **value_text.pose_changes(node, motion @ outline.frame(node))}}


def _carried(node: Node, motion: Pose) -> Changes:
    """Move a node in its parent. One with no place of its own, as a cable, moves by its children."""
    if "trn" not in ELEMENTS[node.tag].attribute:
        return {part: it for child in node.children.values() for part, it in _carried(child, motion).items()}
    if node["trn"] is None or "mount" in node.written:
        return {}
    pose = Pose(node["trn"], node["rot"]) if node.tag == "node" else local_pose(node)
    return {node: value_text.pose_changes(node, motion @ pose)}


def _copyable(outline: Outline, paths: Iterable[str]) -> list[Node]:
    """A part of a robot stands for the whole of it, where the scene places that."""
    nodes = [outline[path] for path in paths]
    wholes = [outline[robot.name] if outline.is_foreign(it) and (robot := outline.robot_of(it)) else it for it in nodes]
    chosen = outline.outermost(node.path for node in wholes)
    for node in chosen:
        if node.path in outline.model.robot and node.tag != "robot":
            raise LinkworkError(f'"{node.path}" is not part of a scene. Drag it into one from the library.')
    if not chosen:
        raise LinkworkError("Select something first.")
    return chosen


def _home(outline: Outline, node: Node) -> Node:
    """Return the parent for a node's copy: the nearest that has a text of its own, if it can stand there."""
    assert node.parent, "the root is never chosen"
    if node.tag != "body" and node.parent.tag not in ("namespace", "import"):
        return node.parent
    return next(it for it in node.parent.outward() if not outline.source(it) and it.tag in ("scene", "namespace"))


def _alike(one: Node, other: Node, folder: Path) -> bool:
    serializer = NodeSerializer(in_folder(folder))
    return serializer.xml(one, SI) == serializer.xml(other, SI)
