"""Writing out what a loop or an import makes, so that each thing has a text of its own."""

from __future__ import annotations

import contextlib
import re

from sim_backend.editing import markup
from sim_backend.editing.document import Edit
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.serializing import NodeSerializer, in_folder
from sim_backend.formats.elements import UNIT_ATTRIBUTES
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.schema import convert
from sim_backend.formats.syntax.units import Units
from sim_backend.formats.syntax.values import BadValueError
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.source import LinkworkError

_COMMENT = re.compile(r"<!--.*?-->", re.DOTALL)


def unroll(editor: SceneEditor, path: str) -> None:
    """Replace the outermost loop or import that made a thing. Every path stays, and its comments come first."""
    with editor.change("Expand") as outline:
        node = outline[path]
        source = outline.source(node)
        if not source or source.kind == "robot":
            raise LinkworkError(f'"{path}" comes from no loop or import.')
        span = node.via[0]
        holder = next(it for it in node.outward() if not it.via)
        if holder.element and holder.element.span == span and holder.parent:
            made, holder = [holder], holder.parent
        else:
            made = [child for child in holder.children.values() if child.via[:1] == (span,)]
        siblings = outline.own(holder).children
        element = next(it for it in siblings if it.span == span)
        document = editor.document(element)
        units = _units_after(holder, siblings[: siblings.index(element)])
        serializer = NodeSerializer(in_folder(document.path.parent), {it: it.path for it in made})
        comments = _COMMENT.findall(document.text, span.start, span.end)
        lines = (line.strip() for comment in comments for line in comment.splitlines())
        xml = "\n".join([*lines, *(serializer.xml(it, units) for it in made)])
        editor.apply([Edit.at(span, markup.insert_after(document, element, xml).text.lstrip())])


def _units_after(holder: Node, elements: list[Element]) -> Units:
    units = holder.units
    for element in elements:
        for spec in UNIT_ATTRIBUTES if element.tag == "attr" else ():
            with contextlib.suppress(BadValueError):
                if text := element.get(spec.name):
                    units = units._replace(**{spec.name.removeprefix("unit_"): convert(spec, text)})
    return units
