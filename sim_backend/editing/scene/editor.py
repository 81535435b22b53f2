"""The transaction through which every edit of a scene goes, so that none leaves a text with errors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from sim_backend import formats
from sim_backend.editing import markup
from sim_backend.editing.document import Document, Edit
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.outline import Outline
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError


class SceneEditor:
    """Applies edits to a scene's text, and keeps the model and the outline in step with it.

    Nodes are stale after `apply`, so functions take paths, and ask for `outline` again.
    """

    def __init__(self, documents: Documents, model: Model) -> None:
        self.documents = documents
        self.model = model
        self._model_revision = documents.revision
        self._outline: tuple[int, Outline] | None = None
        self._expanded: dict[tuple[str, int], Node] = {}
        """This holds the nodes of the last reading, by file and revision, until an outline takes them."""
        self._changing = False

    def adopt(self, model: Model) -> None:
        """Take a model that has been read from the texts as they are now."""
        old = self.model
        if (old.file, old.robots, old.bodies, old.joints) != (model.file, model.robots, model.bodies, model.joints):
            self._outline = None
        elif self._outline:  # An outline is slow to build, so it is kept when the worker sends the same model.
            self._outline[1].model = model
        self.model, self._model_revision = model, self.documents.revision

    @property
    def outline(self) -> Outline:
        """Return the outline of the current texts, or raise `LinkworkError` if one is not XML."""
        if not self._outline or self._outline[0] != self.documents.revision:
            expanded = self._expanded.pop((self.model.file, self.documents.revision), None)
            self._outline = self.documents.revision, Outline(self.documents, self.model, expanded)
        return self._outline[1]

    @contextmanager
    def change(self, label: str) -> Iterator[Outline]:
        """Make one step of the edits inside. If they leave an error, take them back and raise it."""
        if self._changing:
            yield self.outline
            return
        self.refresh()
        self._changing, before = True, self.model
        try:
            with self.documents.step(label):
                yield self.outline
                self.refresh()
        except BaseException:
            self.adopt(before)
            raise
        finally:
            self._changing = False

    def refresh(self) -> None:
        """Bring `model` up to date with the texts, or raise their errors."""
        if self._model_revision == self.documents.revision:
            return
        model = self.model
        lone = [robot for robot in model.robots if not robot.origin.span.file]
        alone = not model.file and len(lone) == 1
        for robot in lone:
            if document := self.documents.get(robot.file):
                read = _read(self.documents, document.path, robot.name)
                model = read if alone else model
        if model.file:
            nodes: list[Node] = []
            model = _read(self.documents, self.documents.open(model.file).path, keep_nodes=nodes.append)
            self._expanded = {(model.file, self.documents.revision): nodes[0]} if nodes else {}
        self.adopt(model)

    def apply(self, edits: Iterable[Edit]) -> None:
        self.documents.apply("", list(edits))

    def document(self, element: Element) -> Document:
        return self.documents.open(element.span.file)

    def setting(self, node: Node, values: Mapping[str, str | None]) -> list[Edit]:
        """Return the edits that give a node these attributes. None takes one away."""
        element = self.outline.own(node)
        document, edits = self.document(element), []
        for name, value in values.items():
            link = next((it for it in element.children if it.tag == "link" and it.get("name") == name), None)
            if link and value is None:
                edits.append(markup.remove_element(document, link))
            elif value is not None:
                edits.append(markup.set_attribute(document, link or element, "path" if link else name, value))
            elif name in node.written and not node.states(name):  # Only an empty value overrules an <attr>.
                edits.append(markup.set_attribute(document, element, name, ""))
            elif name in element.attributes:
                edits.append(markup.remove_attribute(document, element, name))
        return edits

    def inserting(self, parent: Node, elements: Iterable[str]) -> Edit:
        """Return the edit that adds children: at the end, or before any `attr`, whose defaults would alter them."""
        element, xml = self.outline.own(parent), "\n".join(elements)
        document = self.document(element)
        first = next((child for child in element.children if child.tag == "attr"), None)
        if not first:
            return markup.insert_child(document, element, xml)
        at = first.span.start
        gap = document.line_end + markup.indentation(document.text, at)
        return Edit(document.file, at, at, markup.insert_after(document, first, xml).text.lstrip() + gap)


def _read(
    documents: Documents, file: Path, name: str | None = None, keep_nodes: Callable[[Node], object] | None = None
) -> Model:
    reading = formats.read(file, name=name, texts=documents.texts(), parse=documents.parse, keep_nodes=keep_nodes)
    if reading.model is None:
        raise LinkworkError(problem for problem in reading.problems if problem.severity == "error")
    if reading.kind == "scene":
        documents.keep_read_scene(reading)
    return reading.model
