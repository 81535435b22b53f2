"""Making a named variable of one number in an attribute."""

from __future__ import annotations

import itertools
import re
from collections.abc import Sequence

from sim_backend.editing import markup
from sim_backend.editing.document import Document, Edit
from sim_backend.editing.scene import properties
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.names import numbered_names
from sim_backend.model.source import LinkworkError

NUMERIC_TYPES = ("real", "integer", "vector", "interval", "rotation", "inertia")
_EULER = re.compile(r"(?:([^@\s]+)@x\*?)?(?:([^@\s]+)@y\*?)?(?:([^@\s]+)@z)?")


def suggested_name(editor: SceneEditor, path: str, attribute: str, index: int) -> str:
    spec = ELEMENTS[editor.outline[path].tag].attribute[attribute]
    parts = ("min", "max") if spec.type == "interval" else "xyzw" if properties.count_of(spec) > 1 else [""]
    words = (path.rpartition("/")[2], "" if attribute == "trn" else attribute, parts[index])
    stem = re.sub(r"\W+|^(?=\d)", "_", "_".join(filter(None, words)))
    return next(it for it in numbered_names(stem) if all(it != each.name for each in editor.model.variables))


def make_variable(editor: SceneEditor, paths: Sequence[str], attribute: str, index: int, name: str) -> None:
    """Put `$name` in place of one component of an attribute, and declare it with the value that the first path has.

    If a variable has that name already, it is used as it is.
    """
    if not name.isidentifier():
        raise LinkworkError("A variable's name has only letters, digits and _, and does not start with a digit.")
    with editor.change("Make a Variable"):
        declared = any(it.name == name for it in editor.model.variables)
        for path in paths:
            words = _stated_words(editor, path, attribute)
            node = editor.outline[path]
            if "$" in words[index]:
                raise LinkworkError(f"This number comes from a variable already: it is {words[index]}.")
            value, words[index] = words[index], f"${name}"
            text = " ".join(words)
            if ELEMENTS[node.tag].attribute[attribute].type == "rotation":
                text = "*".join(f"{it}@{axis}" for it, axis in zip(words, "xyz", strict=True) if it != "0deg")
            edits = editor.setting(node, {attribute: text})
            if not declared:
                edits.append(_declaration(editor.document(editor.outline.own(node)), name, value))
                declared = True
            editor.apply(edits)


def _stated_words(editor: SceneEditor, path: str, attribute: str) -> list[str]:
    """Return the text of each component. A default, or a mass that is worked out, is first written into the element."""
    node = editor.outline[path]
    spec = ELEMENTS[node.tag].attribute[attribute]
    if node.tag == "body" and attribute == "mass" and node["auto_mass"]:
        mass = editor.model.body[path].mass / properties.shown_unit(node, spec)[1]
        properties.set_value(editor, [path], attribute, [f"{mass:.6g}"])
    elif not node.states(attribute):
        properties.set_value(editor, [path], attribute, properties.shown(node, spec))
    node = editor.outline[path]
    stated = editor.outline.own(node).get(attribute).strip()
    if spec.type == "rotation":
        return _euler_words(node, attribute, stated)
    words, count = stated.split(), properties.count_of(spec)
    if len(words) not in (1, count):
        raise LinkworkError("Type one number here first, and then make it a variable.")
    return (words * count)[:count]


def _euler_words(node: Node, attribute: str, stated: str) -> list[str]:
    if "$" not in stated:
        return [f"{angle}deg" for angle in properties.shown(node, ELEMENTS[node.tag].attribute[attribute])]
    if not (turns := _EULER.fullmatch(stated)):
        raise LinkworkError("This rotation is made from variables already. Change it in the text.")
    return [word or "0deg" for word in turns.groups()]


def _declaration(document: Document, name: str, value: str) -> Edit:
    """A variable counts only for what follows it, so it goes to the top of the file."""
    xml, children = markup.tag("var", {"name": name, "value": value}), document.root.children
    if leading := list(itertools.takewhile(lambda it: it.tag in ("desc", "var"), children)):
        return markup.insert_after(document, leading[-1], xml)
    at = children[0].span.start
    return Edit(document.file, at, at, xml + document.line_end + markup.indentation(document.text, at))
