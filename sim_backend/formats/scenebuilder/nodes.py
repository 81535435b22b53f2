"""Elements as they stand once loops and imports are expanded: named, with values in SI, and found by path."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from sim_backend.formats.elements import AXES, ELEMENTS, JOINTS, SHAPES
from sim_backend.formats.syntax.context import LoadContext, Severity
from sim_backend.formats.syntax.schema import convert, listed
from sim_backend.formats.syntax.units import SI, Units
from sim_backend.formats.syntax.values import BadValueError, shortened
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.joints import Joint
from sim_backend.model.scene import Model
from sim_backend.model.source import NOWHERE, Origin, Span, did_you_mean

_MOST_CANDIDATES = 5000
"""A spelling suggestion looks at this many nodes, or it would be the slowest part of refusing a large file."""
_KIND_NAMES: dict[tuple[str, ...], str] = {SHAPES: "shape", JOINTS: "joint", AXES: "joint"}


class AttributeText(NamedTuple):
    """An attribute's text, with its variables replaced."""

    text: str
    span: Span
    source: str = "element"
    """The text came from the element itself, an `attr`, or a `link`."""


@dataclass(eq=False, slots=True)
class Node:
    """One element after expansion, with its path, its children and its values in SI."""

    tag: str
    context: LoadContext
    element: Element | None = None
    """This is None for a placeholder that stands for part of a finished model."""
    parent: Node | None = None
    path: str = ""
    via: tuple[Span, ...] = ()
    units: Units = SI
    depth: int = 0
    """The node lies this many imported files deep."""
    written: dict[str, AttributeText] = field(default_factory=dict)
    values: dict[str, Any] = field(default_factory=dict)
    children: dict[str, Node] = field(default_factory=dict)
    repeats: dict[str, int] = field(default_factory=dict)
    reserved: frozenset[str] = frozenset()
    """The children state these names, so no generated name may take one first."""
    failed: bool = False
    """The node has an error, so nodes that depend on it report no further errors."""
    incomplete: bool = False
    """An error kept some of the node's children from being made."""

    def __getitem__(self, name: str) -> Any:
        return self.values[name] if name in self.values else ELEMENTS[self.tag].defaults[name]

    def states(self, name: str) -> bool:
        """Whether the element gives an attribute itself, rather than through an `attr`."""
        return name in self.written and self.written[name].source != "attr"

    @property
    def origin(self) -> Origin:
        if self.element is None:
            return NOWHERE
        return Origin(self.element.span, {name: it.span for name, it in self.element.attributes.items()}, self.via)

    def adopt(self, child: Node, name: str) -> None:
        """Add a child, with a numeric suffix if its name is taken."""
        unique, stated = name, child.values.get("name")
        while unique in self.children or (unique in self.reserved and unique != stated):
            self.repeats[name] = self.repeats.get(name, 1) + 1
            unique = f"{name}_{self.repeats[name]}"
        self.children[unique] = child
        child.parent, child.path = self, f"{self.path}/{unique}" if self.path else unique

    def copy(self, parent: Node | None = None) -> Node:
        """Return a copy of it and of everything below it. This takes a tenth of the time of expanding them again."""
        made = Node(
            self.tag, self.context, self.element, parent, self.path, self.via, self.units, self.depth,
            self.written.copy(), self.values.copy(), {}, self.repeats.copy(),
            self.reserved, self.failed, self.incomplete,
        )  # fmt: skip
        for name, child in self.children.items():
            made.children[name] = child.copy(made)
        return made

    def walk(self) -> Iterator[Node]:
        """Yield it and everything below it, in the order of the text."""
        pending = [self]
        while pending:
            node = pending.pop()
            yield node
            pending += reversed(node.children.values())

    def each(self, *tags: str) -> list[Node]:
        return [child for child in self.children.values() if child.tag in tags]

    def span(self, name: str = "") -> Span:
        if name in self.written:
            return self.written[name].span
        return self.element.head if self.element else NOWHERE.span

    def report(self, message: str, name: str = "", severity: Severity = "error") -> None:
        """Report a problem with the element or, given its `name`, with an attribute, which the message then follows."""
        self.failed |= severity == "error"
        own = self.element.get("name") if self.element else ""
        tag = self.element.tag if self.element else self.tag
        label = f'<{tag} name="{shortened(own)}">' if own else f"<{tag}>"
        if name in self.written:
            message = f'{name} "{shortened(self.written[name].text)}"{"" if message[0] == ":" else " "}{message}'
        self.context.report(self.span(name), f"{label}: {message}", severity, "" if name in self.written else name)

    def read(self, name: str, slides: bool = False) -> Any:
        """Convert an attribute and return its value. A default from an `attr` is ignored if it does not suit."""
        if name in self.written:
            try:
                spec = ELEMENTS[self.tag].attribute[name]
                self.values[name] = convert(spec, self.written[name].text, self.units, slides)
                if spec.type in ("real", "integer", "vector", "interval", "inertia"):
                    dimension = spec.sliding if slides and spec.sliding else spec.dimension
                    self.context.variable_log.read_as(self.written[name].span, dimension, self.units)
                    if spec.type == "integer":
                        self.context.variable_log.read_as_integer(self.written[name].span)
                elif spec.type == "rotation":
                    self.context.variable_log.read_as(self.written[name].span, None, self.units)
            except BadValueError as error:
                if self.states(name):
                    self.report(f": {error}", name)
                else:
                    del self.written[name]
        return self[name]

    def follow(self, path: str) -> Node | None:
        """Return the node at a path from here. On the way through an incomplete node, return that one."""
        node = self
        for step in path.split("/"):
            found = node.parent if step == ".." else node if step in ("", ".") else node.children.get(step)
            if found is None:
                return node if node.incomplete else None
            node = found
        return node

    def outward(self) -> Iterator[Node]:
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    def target(self, name: str, start: Node | None = None) -> Node | None:
        """Return what a path attribute names. If it is given and names nothing suitable, report that."""
        if name not in self.written:
            return None
        path, source = self.written[name].text, self.written[name].source
        kinds = ELEMENTS[self.tag].attribute[name].options
        starts = [start] if start else list(self.outward())
        if source != "link":
            starts[:2] = reversed(starts[:2])
        found = [node for node in (start.follow(path) for start in starts) if node]
        for node in found:
            if node.tag in kinds:
                return node
            if node.tag == "body" and not node.element and "connector" in kinds and "frame" in node.children:
                return node.children["frame"]  # A URDF link stands for the connector at its origin.
        self.failed = True
        if any(node.incomplete for node in found):
            return None
        kind = _KIND_NAMES.get(kinds) or listed(kinds)
        if found and found[0].tag != "namespace":
            message = f"names a {found[0].tag}, where a {kind} is needed."
        else:
            message = f"names no {kind}."
        if self.context.is_new(self.span(name)):
            message += did_you_mean(path.lstrip("./"), _paths_of(kinds, starts))
        self.report(message, name)
        return None

    def axis(self, name: str, joints: dict[str, Joint], start: Node | None = None) -> tuple[str, bool] | None:
        """Return the path of the one axis that an attribute names, and whether it slides."""
        node = self.target(name, start)
        owner = node.parent if node and node.tag == "axis" else node
        if not node or not owner or owner.path not in joints:
            return None
        joint = joints[owner.path]
        for path, axis in zip(joint.axis_paths, joint.axes, strict=True):
            if node.path in (path, f"{joint.path}/{axis.name}"):
                return path, not axis.turns
        if joint.axes:
            choices = tuple(f'"{self.written[name].text}/{axis.name}"' for axis in joint.axes)
            self.report(f"has {len(choices)} axes. Name one of them: {listed(choices)}.", name)
        else:
            self.report("has no axis that moves.", name)
        return None


def _paths_of(kinds: tuple[str, ...], starts: list[Node]) -> Iterable[str]:
    for node in islice(min(starts, key=lambda start: len(start.path)).walk(), _MOST_CANDIDATES):
        if node.tag in kinds:
            nearest = next((start for start in starts if node.path.startswith(start.path + "/")), None)
            yield node.path.removeprefix(nearest.path + "/") if nearest else node.path


def add_placeholders(root: Node, model: Model) -> None:
    """Add placeholders for a model's parts below `root`, so that paths find them whatever file they came from."""
    parts = [(body.path, "body") for body in model.bodies]
    parts += [(connector.path, "connector") for connector in model.connectors]
    for joint in model.joints:
        parts.append((joint.path, joint.kind if joint.kind in JOINTS else "joint6"))
        parts += [(f"{joint.path}/{axis.name}", "axis") for axis in joint.axes]
    parts += [(camera.path, "camera") for camera in model.cameras]
    parts += [(light.path, "light") for light in model.lights]
    parts += [(cable.path, "cable") for cable in model.cables]
    parts += [(wire.path, "wire") for wire in model.wires]
    parts += [(path, element.kind) for path, element in model.wire_element.items()]
    parts += [(material.path, "cable_material") for material in model.cable_materials]
    parts += [(sensor.path, sensor.kind) for sensor in model.sensors]
    parts += [(controller.path, "controller") for controller in model.controllers]
    parts += [(target.path, "target") for target in model.targets]
    for path, tag in parts:
        node = root
        for step in path.removeprefix(root.path + "/").split("/"):
            if step not in node.children:
                node.adopt(Node("namespace", root.context), step)
            node = node.children[step]
        node.tag = tag
