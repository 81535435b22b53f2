"""Writing nodes out as text that means the same somewhere else, with no loop, import, variable or default in it."""

from __future__ import annotations

import html
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sim_backend.editing import markup
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.naming import is_named
from sim_backend.editing.scene.outline import path_between, references_of
from sim_backend.formats.elements import ELEMENTS, UNIT_ATTRIBUTES
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.storage.files import resolve_relative
from sim_backend.formats.syntax.units import UNITS, Units


def is_library_name(source: str) -> bool:
    """Whether a robot's `source` is a name, and not a path."""
    return not Path(source).suffix and not {"/", "\\"} & set(source)


@dataclass
class NodeSerializer:
    """Writes nodes as plain XML, with their references and file names adjusted to a new place."""

    name_file: Callable[[Path], str]
    """This returns the text to write for a file that a node names."""
    paths: dict[Node, str] = field(default_factory=dict)
    """This holds the new path of each node. Descendants follow their ancestor."""
    changes: Mapping[Node, Mapping[str, str | None]] = field(default_factory=dict)
    """These attributes override a node's own. None leaves an attribute out."""

    def path_of(self, node: Node) -> str:
        top = next((it for it in node.outward() if it in self.paths), None)
        return self.paths[top] + node.path[len(top.path) :] if top else node.path

    def xml(self, node: Node, units: Units) -> str:
        """Return a node's text, for a place where `units` hold."""
        tag = "namespace" if node.tag == "import" else node.tag
        if tag == "desc" and node.element:
            return f"<desc>{html.escape(' '.join(node.element.text.split()), quote=False)}</desc>"
        children = [it for it in node.children.values() if it.element and it.tag in ELEMENTS[tag].children]
        inside = (self.xml(child, node.units) for child in children)
        return markup.tag(tag, self._attributes(node, tag) | _unit_attributes(node.units, units), inside)

    def _attributes(self, node: Node, tag: str) -> dict[str, str]:
        specs, path = ELEMENTS[tag].attribute, self.path_of(node)
        name = path.rpartition("/")[2]
        unnamed = "name" not in node.written and name == tag and node not in self.paths
        texts: dict[str, str | None] = {"name": name} if is_named(node) and not unnamed else {}
        for key, written in node.written.items():
            if key in specs and key not in texts:
                is_file = specs[key].type == "file" and not (tag == "robot" and is_library_name(written.text))
                texts[key] = (
                    self.name_file(resolve_relative(written.span.file, written.text)) if is_file else written.text
                )
        for _, key, target in references_of(node) if tag != "pose" else ():
            if specs[key].type == "path":
                last = node.written[key].text.rpartition("/")[2]
                axis = f"/{last}" if "axis" in specs[key].options and not target.path.endswith(last) else ""
                texts[key] = path_between(node, path, self.path_of(target)) + axis
        stated = node.element.attributes if node.element else {}
        known = ELEMENTS[node.tag].attribute
        texts |= {key: it.value for key, it in stated.items() if key not in known and not key.startswith("unit_")}
        return {key: text for key, text in (texts | dict(self.changes.get(node, {}))).items() if text is not None}


def in_folder(folder: Path | None) -> Callable[[Path], str]:
    return lambda file: value_text.relative_name(file, folder)


def _unit_attributes(wanted: Units, present: Units) -> dict[str, str]:
    stated = {}
    for spec, size, other in zip(UNIT_ATTRIBUTES, wanted, present, strict=True):
        if size != other:
            names = (name for name, unit in UNITS.items() if unit == (size, spec.dimension))
            stated[spec.name] = next(names, f"{size:.15g}")
    return stated
