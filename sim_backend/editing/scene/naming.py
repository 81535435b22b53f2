"""Renaming, and keeping every reference on the thing that it named."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from sim_backend.editing.document import Edit
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline, path_between
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.source import LinkworkError, Span

_NAME = re.compile(r"\w[\w-]{0,63}")
_Key = tuple[str, int, int, str]
"""A key identifies a node whatever its name: by its file, offset, loop iteration, and path inside a robot."""


def is_named(node: Node) -> bool:
    """Whether its `name` is a free choice, and not the word for an axis, a law or an attribute."""
    spec = ELEMENTS[node.tag].attribute.get("name")
    return spec is not None and spec.type == "name" and not spec.required and node.tag != "link"


def rename(editor: SceneEditor, path: str, name: str) -> str:
    """Rename a thing, update every reference to it, and return its new path."""
    name = name.strip()
    with editor.change("Rename") as outline:
        node, old = outline[path], path.rpartition("/")[2]
        outline.own(node)
        if name == old:
            return path
        if not node.parent or not is_named(node) or (node.path in outline.model.robot and node.tag != "robot"):
            raise LinkworkError(f'"{path}" takes its name from its kind or its file, so it cannot be renamed.')
        if not _NAME.fullmatch(name):
            raise LinkworkError("A name has up to 64 letters, digits, _ and -.")
        if name in node.parent.children:
            raise LinkworkError(f'There is a "{name}" there already.')
        edits = {*editor.setting(node, {"name": name})}
        for holder, attribute, target in outline.references:
            if node in target.outward():
                span = holder.written[attribute].span
                edits.update(_with_step_renamed(editor, span, target.path[len(path) :], old, name))
        with references_kept(editor):
            editor.apply(edits)
    return path[: -len(old)] + name


def _with_step_renamed(editor: SceneEditor, span: Span, tail: str, old: str, new: str) -> list[Edit]:
    """Change the step of a path that has at least `tail` after it. The rest may hold variables, and stays."""
    text = editor.documents.open(span.file).text[span.start : span.end]
    steps = re.finditer(rf"(?<![^/\s]){re.escape(old)}(?![^/.\s])", text)
    found = [step for step in steps if text.count("/", step.end()) >= tail.count("/")]
    return [Edit(span.file, span.start + step.start(), span.start + step.end(), new) for step in found[-1:]]


@contextmanager
def references_kept(editor: SceneEditor) -> Iterator[None]:
    """Repair each reference whose meaning the enclosed edits change, as when a new name hides an old one."""
    before = editor.outline
    versions = {document: document.version for document in editor.documents}
    keys = _keys(before)
    named = [(keys[it.node], it.attribute, keys[it.target]) for it in before.references if it.node in keys]
    yield

    def now(key: _Key) -> _Key | None:
        document = editor.documents.get(key[0]) if key[0] else None
        place = document.present_range(key[1], key[1] + 1, versions.get(document, 0)) if document else (key[1], 0)
        return (document.file if document else key[0], place[0], *key[2:]) if place else None

    after = editor.outline
    nodes: dict[_Key | None, Node] = {key: node for node, key in _keys(after).items()}
    found = {(it.node, it.attribute): it.target for it in after.references}
    edits = []
    for holder_key, attribute, target_key in named:
        holder, target = nodes.get(now(holder_key)), nodes.get(now(target_key))
        if holder and target and attribute in holder.written and found.get((holder, attribute)) is not target:
            if ELEMENTS[holder.tag].attribute[attribute].type == "signal":
                text = f"{target.path}.{holder.written[attribute].text.rpartition('.')[2]}"
            else:
                text = path_between(holder, holder.path, target.path)
            edits += editor.setting(holder, {attribute: text})
    editor.apply(edits)


def _keys(outline: Outline) -> dict[Node, _Key]:
    keys: dict[Node, _Key] = {}
    turns: Counter[tuple[str, int]] = Counter()
    for node in outline.root.walk():
        if node.element and not outline.is_foreign(node):
            place = node.element.span.file, node.element.span.start
            turns[place] += 1
            keys[node] = (*place, turns[place], "")
        elif node.parent:
            file, start, turn, inside = keys[node.parent]
            keys[node] = file, start, turn, f"{inside}/{node.path.rpartition('/')[2]}"
        else:
            keys[node] = "", 0, 0, ""
    return keys
