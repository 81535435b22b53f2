"""Everything that is loaded, as one tree of nodes that know their text, their place and what they refer to."""

from __future__ import annotations

import contextlib
import itertools
import re
from collections.abc import Container, Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from sim_backend.editing.documents import Documents
from sim_backend.formats import conf_file
from sim_backend.formats.catalog import locate_robot
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.expand import expand
from sim_backend.formats.scenebuilder.nodes import Node, add_placeholders
from sim_backend.formats.scenebuilder.parts import local_pose
from sim_backend.formats.scenebuilder.programs import path_start
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.kinematics.forest import Forest
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.model.robots import Robot
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem, Span


class Reference(NamedTuple):
    """A path or signal attribute of one node, and the node that it names."""

    node: Node
    attribute: str
    target: Node


class NodeSource(NamedTuple):
    """The loop, import or robot file that made a node which has no element of its own to edit."""

    kind: str
    """The kind is `loop`, `import` or `robot`."""
    span: Span
    sentence: str


class MadeElsewhereError(LinkworkError):
    """The refusal to edit a generated node.

    Its first problem points at the source. If `expandable` is a path, expanding that path would allow the edit.
    """

    expandable = ""


class Outline:
    """The tree of everything that is loaded, for the texts as they were when it was made.

    A robot that was opened by itself is a namespace below the root. Parts of a URDF or limb file have no element.
    """

    def __init__(self, documents: Documents, model: Model, expanded: Node | None = None) -> None:
        """`expanded` spares it expanding the scene's present text, and becomes its own."""
        self.model = model
        self._documents = documents
        self._context = LoadContext(documents.texts(), {}, documents.parse)
        self._confs: dict[Node, Node] = {}
        self._foreign: set[Node] = set()
        scene = documents.open(model.file).root if model.file else None
        self.root = expanded or (expand(self._context, scene, "scene") if scene else Node("scene", self._context))
        for node in [node for node in self.root.walk() if node.tag == "robot"]:
            if robot := model.robot.get(node.path) or self._renamed(node):
                self._fill(node, robot)
        for robot in model.robots:
            if not robot.origin.span.file:
                self._add_lone(robot)
        self.nodes = {node.path: node for node in self.root.walk()}

    def __getitem__(self, path: str) -> Node:
        if path not in self.nodes:
            raise LinkworkError(f'There is no "{path}" in the text as it is now.')
        return self.nodes[path]

    def outermost(self, paths: Iterable[str]) -> list[Node]:
        """Return the nodes at these paths, less those that lie inside another of them."""
        nodes = dict.fromkeys(self[path] for path in paths if path)
        return [node for node in nodes if not any(it in nodes for it in itertools.islice(node.outward(), 1, None))]

    def source(self, node: Node) -> NodeSource | None:
        """Return what made a node, unless it stands in the text by itself."""
        if node is self.root:
            return None
        if node in self._foreign or node.element is None:
            robot = self.robot_of(node)
            span = node.element.span if node.element else self._span_in_model(node, robot)
            return NodeSource("robot", span, f"is part of the robot in {Path(robot.file if robot else span.file).name}")
        if not node.via:
            return None
        span = node.via[0]
        if self._documents.open(span.file).text.startswith("<for", span.start):
            return NodeSource("loop", span, f"comes from the loop on line {span.line}")
        return NodeSource("import", node.element.span, f"comes from the import on line {span.line}")

    def own(self, node: Node) -> Element:
        """Return the element that stands for this node alone, or raise `MadeElsewhereError`."""
        if source := self.source(node):
            error = MadeElsewhereError(Problem.at(source.span, f'"{node.path}" {source.sentence}.'))
            error.expandable = "" if source.kind == "robot" else node.path
            raise error
        if node.element is None:
            raise LinkworkError("No scene is open. Choose File > New Scene.")
        return node.element

    def robot_of(self, node: Node) -> Robot | None:
        return next((self.model.robot[it.path] for it in node.outward() if it.path in self.model.robot), None)

    def is_foreign(self, node: Node) -> bool:
        """Whether it belongs to a robot's own file, and not to the text that holds the robot."""
        return node in self._foreign or node.element is None

    def frame(self, node: Node) -> Pose:
        """Return where a node lies in the world at the start."""
        if node.tag == "body" and node.path in self.model.body:
            return self.model.body[node.path].pose
        if node.path in self.model.connector:
            connector = self.model.connector[node.path]
            return self.model.body[connector.body].pose @ connector.pose
        if node.tag == "robot" and (mount := node.target("mount")):
            return self.frame(mount) @ local_pose(node)
        return self.written_frame(node)

    def written_frame(self, node: Node | None) -> Pose:
        """Return the frame in which the `trn` and `rot` of a node's children count, with no regard to joints."""
        if node is None or node is self.root:
            return IDENTITY
        if node in self._confs and (base := self.nodes.get(self.model.robot[node.path].root)):
            inside = IDENTITY
            for each in itertools.takewhile(lambda it: it is not node, base.outward()):
                inside = local_pose(each) @ inside
            return self.frame(base) @ inside.inverse()
        return self.written_frame(node.parent) @ local_pose(node)

    @cached_property
    def forest(self) -> Forest:
        return Forest(self.model, {joint.path for joint in self.model.joints if not joint.enabled})

    def bodies_in(self, node: Node) -> list[str]:
        return [it.path for it in node.walk() if it.path in self.model.body]

    def attachments(self, bodies: list[Node]) -> list[list[tuple[Node, Node]]]:
        """Return for each body every `attach` that puts a shape on it, with that shape."""
        return [self._attached.get(body, []) for body in bodies]

    @cached_property
    def _attached(self) -> dict[Node | None, list[tuple[Node, Node]]]:
        found: dict[Node | None, list[tuple[Node, Node]]] = {}
        for node in self.nodes.values():
            if node.tag == "attach" and (shape := node.target("shape")) and (connector := node.target("connector")):
                found.setdefault(self.body_of(connector), []).append((node, shape))
        return found

    def body_of(self, node: Node) -> Node | None:
        """Return the body that encloses a node or, for a connector that is `on` another, that one."""
        for it in node.outward():
            if it.tag == "body":
                return it
            if "on" in it.written and it.path in self.model.connector:
                return self.nodes.get(self.model.connector[it.path].body)
        return None

    @cached_property
    def references(self) -> list[Reference]:
        """Return every path and signal attribute in the editable texts, with the node that it names."""
        holders: list[tuple[Node, Node | None]] = [(it, None) for it in self.root.walk() if not self.is_foreign(it)]
        holders += [(node, robot) for robot, conf in self._confs.items() for node in conf.walk()]
        return [reference for node, start in holders for reference in references_of(node, start)]

    def unused_name(self, parent: Node, wanted: str, taken: Container[str] = ()) -> str:
        """Return a name that no sibling has, and that hides nothing further out."""
        stem = re.sub(r"_\d+$", "", wanted) or wanted
        names = itertools.chain([wanted], (f"{stem}_{count}" for count in itertools.count(2)))
        return next(it for it in names if it not in taken and not any(it in up.children for up in parent.outward()))

    def _renamed(self, node: Node) -> Robot | None:
        """Return the robot that a node places, in the middle of an edit that has changed its path."""
        with contextlib.suppress(LinkworkError):
            file = locate_robot(node["source"] or "", node.span("source").file, False, Path.exists)
            return next((robot for robot in self.model.robots if robot.file == str(file)), None)
        return None

    def _tree(self, robot: Robot, path: str, via: tuple[Span, ...]) -> Node | None:
        root = self._root_of(Path(robot.file)) if robot.file.lower().endswith(".xml") and not robot.report else None
        return expand(self._context, root, "namespace", path, via) if root else None

    def _root_of(self, file: Path) -> Element | None:
        if document := self._documents.get(file):
            return document.root if document.exists else None
        return self._context.document(file) if file.exists() else None

    def _fill(self, node: Node, robot: Robot) -> None:
        own, node.children = list(node.children.values()), {}
        if tree := self._tree(robot, node.path, (*node.via, node.origin.span)):
            node.children = tree.children
            for child in tree.children.values():
                child.parent = node
        else:
            path, node.path = node.path, robot.name
            add_placeholders(node, self._parts_of(robot))
            for part in node.walk():
                part.path = path + part.path.removeprefix(robot.name)
        self._foreign.update(itertools.islice(node.walk(), 1, None))
        for child in own:
            node.adopt(child, child.tag)

    def _add_lone(self, robot: Robot) -> None:
        tree = self._tree(robot, robot.name, ())
        node = tree or Node("namespace", self._context)
        self.root.adopt(node, robot.name)
        if not tree:
            add_placeholders(node, self._parts_of(robot))
            return
        conf = self._root_of(conf_file(Path(robot.file)))
        self._confs[node] = expand(self._context, conf, "conf") if conf else Node("conf", self._context)

    def _parts_of(self, robot: Robot) -> Model:
        model = self.model
        return Model(
            bodies=tuple(it for it in model.bodies if robot.owns(it.path)),
            connectors=tuple(it for it in model.connectors if robot.owns(it.path)),
            joints=tuple(it for it in model.joints if robot.owns(it.path)),
        )

    def _span_in_model(self, node: Node, robot: Robot | None) -> Span:
        part = self.model.body.get(node.path) or self.model.joint.get(node.path)
        return part.origin.span if part and part.origin.span.file else Span(robot.file if robot else "", 1)


def references_of(node: Node, start: Node | None = None) -> Iterator[Reference]:
    """Yield what a node names. `start` is the robot, for a node of a conf file."""
    for name in list(node.written):
        kind = ELEMENTS[node.tag].attribute[name].type
        if kind == "path":
            begin = posed_robot(node) if node.tag == "pose" else path_start(node, name) or start
            target = node.target(name, begin) or _axis_owner(node, name, begin)
        else:
            target = _signal_owner(node, name, start) if kind == "signal" else None
        if target:
            yield Reference(node, name, target)


def posed_robot(pose: Node) -> Node | None:
    """Return the robot whose joint a `pose` names: the one that holds it, or that of the target which does."""
    return pose.parent.target("robot") if pose.parent and pose.parent.tag == "target" else pose.parent


def path_between(holder: Node, origin: str, target: str) -> str:
    """Return how an element at the path `origin` names `target`. It stands among the same names as `holder`."""
    here, there = origin.split("/")[:-1], target.split("/")
    shared = 0
    while shared < min(len(here), len(there) - 1) and here[shared] == there[shared]:
        shared += 1
    climb = len(here) - shared
    passed = itertools.islice(holder.outward(), climb + 1)
    return "../" * (climb if any(there[shared] in it.children for it in passed) else 0) + "/".join(there[shared:])


def _axis_owner(node: Node, name: str, start: Node | None) -> Node | None:
    """Return the joint in a path such as `wrist/twist`, whose axis has no element."""
    joint = node.written[name].text.rpartition("/")[0]
    if not joint or "axis" not in ELEMENTS[node.tag].attribute[name].options:
        return None
    return next(filter(None, (it.follow(joint) for it in ([start] if start else node.outward()))), None)


def _signal_owner(node: Node, name: str, start: Node | None) -> Node | None:
    path, top = node.written[name].text.rpartition(".")[0], start or list(node.outward())[-1]
    for wanted in filter(None, (path, path.rpartition("/")[0])):
        tails = (it for it in top.walk() if it.path.endswith("/" + wanted))
        if found := top.follow(wanted) or next(tails, None):
            return found
    return None
