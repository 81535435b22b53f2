"""Deleting elements, together with the elements that depend on them."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from sim_backend import formats
from sim_backend.editing import markup
from sim_backend.editing.document import Edit
from sim_backend.editing.scene import transforms
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.naming import references_kept
from sim_backend.editing.scene.outline import Outline, Reference
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.source import LinkworkError

_OPTIONAL_REFERENCES = ("vmat", "pmat", "mount", "tool")
_HOLDERS = ("scene", "namespace", "body", "connector", "import", "robot", "conf")


@dataclass
class Deletion:
    """Everything that one Delete removes or changes."""

    chosen: list[Node]
    dependents: list[Node]
    """These nodes need a deleted one, and are deleted too."""
    cut: list[Reference]
    """The nodes of these references stay, and lose the attribute."""

    def consequences(self) -> list[str]:
        """Return a sentence for each thing besides the chosen ones that is affected."""
        gone = [f'The {node.tag} "{node.path}" goes too.' for node in self.dependents]
        return gone + [f'"{it.node.path}" loses its {it.attribute}.' for it in self.cut]


def plan(editor: SceneEditor, paths: Iterable[str]) -> Deletion:
    outline = editor.outline
    chosen = outline.outermost(paths)
    for node in chosen:
        if outline.own(node).parent is None:
            raise LinkworkError(f'"{node.path}" was opened by itself. Take it away with File > Unload.')
    deletion = _closure(outline, chosen, [])
    # A cable, say, may do without one of its nodes, or may not. Only the reader knows.
    wholes = [it.parent for it in deletion.dependents if it.parent and it.parent.tag not in _HOLDERS]
    if wholes and outline.model.file and not _leaves_readable(editor, deletion):
        deletion = _closure(outline, chosen, wholes)
    for node in (*deletion.dependents, *(it.node for it in deletion.cut)):
        outline.own(node)
    return deletion


def delete(editor: SceneEditor, paths: Iterable[str]) -> None:
    """Delete the things at these paths. Bodies that were joined to them stay where they are."""
    with editor.change("Delete") as outline:
        edits = _edits(editor, plan(editor, paths))
        with references_kept(editor):
            editor.apply(edits)
        editor.refresh()
        transforms.hold_in_place(editor, outline)


def _closure(outline: Outline, chosen: list[Node], also: list[Node]) -> Deletion:
    tops = dict.fromkeys([*chosen, *also])
    gone = {part for node in tops for part in node.walk()}
    while True:
        broken = [it for it in outline.references if it.target in gone and it.node not in gone]
        dependent = [it.node for it in broken if it.attribute not in _OPTIONAL_REFERENCES]
        if not dependent:
            outer = [node for node in tops if node.parent not in gone]
            return Deletion([it for it in outer if it in chosen], [it for it in outer if it not in chosen], broken)
        tops |= dict.fromkeys(dependent)
        gone.update(part for node in dependent for part in node.walk())


def _edits(editor: SceneEditor, deletion: Deletion) -> list[Edit]:
    elements = [editor.outline.own(node) for node in (*deletion.chosen, *deletion.dependents)]
    edits = [markup.remove_element(editor.document(element), element) for element in elements]
    return edits + [edit for it in deletion.cut for edit in editor.setting(it.node, {it.attribute: None})]


def _leaves_readable(editor: SceneEditor, deletion: Deletion) -> bool:
    scene, texts = editor.documents.open(editor.model.file), editor.documents.texts()
    for edit in sorted(_edits(editor, deletion), key=lambda it: -it.start):
        text = texts.get(edit.file) or editor.documents.open(edit.file).text
        texts[edit.file] = text[: edit.start] + edit.text + text[edit.end :]
    return formats.read(scene.path, texts=texts).model is not None
