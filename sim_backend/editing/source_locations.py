"""Finding the text that made a part of the model, and the parts that a place in the text made."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene.outline import Outline
from sim_backend.formats import conf_file
from sim_backend.formats.step import is_step
from sim_backend.model.scene import Model
from sim_backend.model.source import Origin, Span


def main_files(model: Model) -> list[Path]:
    """Return the scene's file, and the file of each robot that was opened by itself. A STEP file is not for editing."""
    robots = (it.file for it in model.robots if not it.origin.span.file and not is_step(Path(it.file)))
    return [Path(file) for file in dict.fromkeys([model.file, *robots]) if file]


def all_files(model: Model) -> list[Path]:
    """Return every text file that went into a model, with the conf files that its robots may yet get."""
    robots = [Path(robot.file) for robot in model.robots]
    written = dict.fromkeys(span.file for _, origin in _origins(model) for span in (*origin.via, origin.span))
    own = [file for robot in robots for file in (robot, conf_file(robot))]
    imported = (it for it in map(Path, model.files) if it.suffix.lower() in (".xml", ".xacro", ".py"))
    others = (*(Path(file) for file in written if file), *(it for it in imported if it.name != "package.xml"))
    return [it for it in dict.fromkeys([*main_files(model), *own, *others]) if not is_step(it)]


def span_of(model: Model, path: str) -> Span | None:
    """Return the element that made a part."""
    joint = model.joint_of_axis.get(path)
    wanted = joint.path if joint else path
    return next((origin.span for each, origin in _origins(model) if each == wanted and origin.span.line), None)


def start_of(model: Model, documents: Documents, path: str) -> tuple[Document, int] | None:
    """Return where the element that made a part starts in the text as it is now. It may be a shape or a material."""
    if span := span_of(model, path):
        document = documents.open(span.file)
        place = document.present_range(span.start, span.end)
        return (document, place[0]) if place else None
    node = None if path in model.robot else Outline(documents, model).nodes.get(path)
    return (documents.open(node.element.span.file), node.element.span.start) if node and node.element else None


def paths_at(model: Model, documents: Documents, document: Document, offset: int) -> list[str]:
    """Return the parts that the innermost element round an offset made. A loop, module or shape may stand for many."""
    by_span: dict[Span, list[str]] = {}
    for path, origin in _origins(model):
        for span in (origin.span, *origin.via):
            by_span.setdefault(span, []).append(path)
    files = {file for file in {span.file for span in by_span} if file and documents.get(file) is document}
    around = []
    for span, paths in by_span.items():
        place = document.present_range(span.start, span.end) if span.file in files else None
        if place and place[0] <= offset < place[1]:
            around.append((place[1] - place[0], paths))
    innermost = min(around)[1] if around else []
    return [path for path in innermost if path in model.robot] or list(dict.fromkeys(innermost))


def _origins(model: Model) -> Iterator[tuple[str, Origin]]:
    yield from ((robot.name, robot.origin) for robot in model.robots)
    yield from ((part.path, part.origin) for part in model.bodies)
    yield from ((part.path, part.origin) for part in model.joints)
    yield from ((part.path, part.origin) for part in model.connectors)
    yield from ((part.path, part.origin) for part in model.cables)
    yield from ((part.path, part.origin) for part in model.wires)
    for body in model.bodies:
        for shape in body.shapes:
            yield body.path, shape.origin
            yield body.path, shape.geometry_origin
