"""A scene's file: starting a new one, and saving it somewhere else so that what it names is still found."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from msgspec.structs import replace

from sim_backend import consent, folders, formats
from sim_backend.editing import bundled, markup, storage
from sim_backend.editing.document import Document, Edit
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.adding import pose_elements, robot_source
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.properties import set_view
from sim_backend.editing.scene.serializing import is_library_name
from sim_backend.editing.scene.transforms import within_range
from sim_backend.formats import limits
from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.reading import plugin_files
from sim_backend.formats.step import is_step
from sim_backend.formats.storage import output
from sim_backend.formats.storage.files import absolute, read_bytes, resolve_relative
from sim_backend.formats.syntax.units import SI
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.names import numbered_names
from sim_backend.model.pose import Pose, scale
from sim_backend.model.scene import Model, View
from sim_backend.model.source import LinkworkError

_FIRST_VIEW = {"y": View((1.3, 1.25, 2.3), (0.0, 0.3, 0.0)), "z": View((1.3, -2.3, 1.25), (0.0, 0.0, 0.3))}
_FOLDER_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})(?=/)")
_FILE_ATTRIBUTES = {it.name for spec in ELEMENTS.values() for it in spec.attributes if it.type == "file"}


def is_untitled(file: Path) -> bool:
    """Whether this is where a new scene waits for its first Save, which asks for a name."""
    return file.parent == folders.home() / "untitled"


def folder_for(model: Model) -> Path:
    """Return where a dialog for a file starts: beside the scene, if that is the user's and has a name."""
    file = Path(model.file)
    return (
        file.parent if model.file and not is_untitled(file) and not bundled.is_bundled(file) else bundled.user_scenes()
    )


def new_scene(documents: Documents, holding: Model | None = None, positions: Mapping[str, float] | None = None) -> Path:
    """Write an untitled scene, and return its file.

    `holding` has robots that were opened alone, for it to place, and `positions` the axes that the user has posed.
    """
    names = numbered_names("untitled")
    model, folder = holding or Model(), folders.home() / "untitled"
    view = _FIRST_VIEW[model.up]
    camera = {
        "eye": " ".join(map(value_text.number, view.eye)),
        "target": " ".join(map(value_text.number, view.target)),
    }
    parts = ["<sky/>", "<ground/>", *([] if model.robots else [markup.tag("view", camera)])]
    lift = Pose(scale(model.up_vector, -model.ground.height if model.ground else 0.0))
    for robot in model.robots:
        file = Path(robot.file) if is_step(Path(robot.file)) else documents.open(robot.file).path
        bare = formats.read(
            file, name=robot.name, up=model.up, texts=documents.texts(), parse=documents.parse, saved_state=False
        )
        if not bare.model:
            raise LinkworkError(bare.problems)
        pose = lift @ model.body[robot.root].pose @ bare.model.body[robot.root].pose.inverse()
        loose = model.body[robot.root].dynamical
        free = {} if loose == bare.model.body[robot.root].dynamical else {"free": str(loose).lower()}
        moved = {axis: within_range(model, axis, at) for axis, at in (positions or {}).items() if robot.owns(axis)}
        poses = pose_elements(model, robot.name, robot.home | moved, SI)
        attributes = {"name": robot.name, "source": robot_source(file, folder)}
        parts.append(markup.tag("robot", attributes | value_text.pose_attributes(pose, SI) | free, poses))
    scene = markup.tag("scene", {"format": "1", "up": model.up}, parts).expandtabs(2)
    data = f'<?xml version="1.0" encoding="utf-8"?>\n{scene}\n'.encode()
    # Another window may be using one of these files, so none is ever given another content.
    files = (folder / f"{name}.xml" for name in names)
    file = next(
        it for it in files if storage.read(it) in (None, data) and it not in (d.path for d in documents.unsaved)
    )
    if not file.exists():
        storage.write(file, data)
    return file


def set_up_axis(editor: SceneEditor, up: str) -> None:
    """Choose the up axis of a scene that is still empty, and turn its opening view to suit."""
    with editor.change("Change Up Axis") as outline:
        if not outline.model.empty:
            raise LinkworkError("The up axis can be chosen only while the scene is empty, or all in it would tip over.")
        editor.apply(editor.setting(outline.root, {"up": up}))
        if outline.model.view:
            set_view(editor, _FIRST_VIEW[up].eye, _FIRST_VIEW[up].target)


def save_as(documents: Documents, document: Document, file: Path) -> None:
    """Save a scene under another name, and go on with it there. The file that it came from stays as it was saved."""
    named, file = file, absolute(file)
    if bundled.is_bundled(file) or is_untitled(file):
        raise LinkworkError("That folder is Linkwork's own. Choose another.")
    if file == document.path:
        documents.save(document)
        return
    if (other := documents.get(file)) and other.modified:
        raise LinkworkError(f"{file.name} is open with unsaved edits. Save or close it first.")
    reading = formats.read(document.path, texts=documents.texts(), parse=documents.parse)
    output.check_output(named, reading.dependencies)
    if file.parent == document.path.parent:
        documents.save_as(document, file, document.text)
        return

    def rebased(element: Element, name: str) -> str:
        text, meant = element.get(name), with_folder_written_out(element, name)
        if meant.startswith("bundled:") or Path(meant).is_absolute() or names_library_robot(element, name):
            return text
        if text.startswith("$"):
            return f"{value_text.relative_name(document.path.parent, file.parent)}/{text}"
        named = (
            Path(os.path.normpath(document.path.parent / text))
            if "$" in text
            else resolve_relative(document.file, text)
        )
        return value_text.relative_name(named, file.parent)

    text = with_files_renamed(document, rebased)
    if reading.model:
        _copy_plugins(reading.model, document, file.parent)
    documents.save_as(document, file, text)


def _copy_plugins(model: Model, scene: Document, folder: Path) -> None:
    """A scene's plug-ins are found beside it by their controllers' names, so they go along, with their consent."""
    own = tuple(it for it in model.controllers if it.origin.span.file == scene.file)
    files = [it for it in plugin_files(replace(model, controllers=own)) if it.is_relative_to(scene.path.parent)]
    codes = {file: read_bytes(file, limits.ASSET_BYTES) for file in files}
    copies = {file: folder / file.relative_to(scene.path.parent) for file in files}
    plugins = [it for it in files if it.parent == scene.path.parent][:1]
    digests = {file: consent.digest_of(codes[file]) for file in (*plugins, *files)}
    unagreed = consent.unagreed(digests) if files else {}
    for file, copy in copies.items():
        if copy.exists() and read_bytes(copy, limits.ASSET_BYTES) != codes[file]:
            raise LinkworkError(f'The scene needs its plug-in beside it, and that folder has another "{copy.name}".')
        if file in unagreed and not copy.exists() and any(map(copy.is_relative_to, consent.allowed_folders())):
            raise LinkworkError(
                f"Code in that folder runs unasked, and you have not allowed {file.name}. Do that first."
            )
    for file, copy in copies.items():
        if not copy.exists():
            storage.write(copy, codes[file])
            if file not in unagreed:
                consent.agree(copy, digests[file])


def with_folder_written_out(element: Element, name: str) -> str:
    """Return an attribute's text with a leading folder variable replaced, if its file sets that variable only once."""
    text, root = element.get(name), element
    if not (found := _FOLDER_VARIABLE.match(text)):
        return text
    while root.parent:
        root = root.parent
    values = [it.get("value") for it in root.walk() if it.tag == "var" and it.get("name") == (found[1] or found[2])]
    return values[0] + text[found.end() :] if len(values) == 1 and "$" not in values[0] else text


def names_library_robot(element: Element, name: str) -> bool:
    source = element.get(name)
    return name == "source" and is_library_name(source) and not resolve_relative(element.span.file, source).exists()


def with_files_renamed(document: Document, rename: Callable[[Element, str], str]) -> str:
    """Return a document's text, with what `rename` gives for each attribute that names a file."""
    text = document.text
    for edit in sorted(_renamings(document, rename), key=lambda it: -it.start):
        text = text[: edit.start] + edit.text + text[edit.end :]
    return text


def _renamings(document: Document, rename: Callable[[Element, str], str]) -> Iterator[Edit]:
    for element in document.root.walk():
        specs = ELEMENTS[element.tag].attribute if element.tag in ELEMENTS else {}
        for name in _FILE_ATTRIBUTES & element.attributes.keys():
            names_file = (name in specs or element.tag == "attr") and element.get(name)
            if names_file and (new := rename(element, name)) != element.get(name):
                yield markup.set_attribute(document, element, name, new)
