"""Bundles, which hold a scene with every file that it needs, and saving part of a scene as a robot of the library."""

from __future__ import annotations

import filecmp
import itertools
import os
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from sim_backend import folders, formats
from sim_backend.editing import markup, storage
from sim_backend.editing.bundled import user_scenes
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.editing.robots import name_fault
from sim_backend.editing.scene import copying, writing
from sim_backend.editing.scene.files import names_library_robot, with_files_renamed, with_folder_written_out
from sim_backend.editing.scene.outline import Outline
from sim_backend.editing.scene.transcribing import Transcriber
from sim_backend.formats.catalog import locate_robot
from sim_backend.formats.files import absolute, beside, robot_name
from sim_backend.formats.poses import poses_file
from sim_backend.formats.xmltree import Element
from sim_backend.model.extent import bounds
from sim_backend.model.pose import Pose, vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem

_PLUGIN_ENDINGS = (".py", ".so", ".dll", ".dylib")
_MOST_FILES, _MOST_BYTES = 20_000, 4 << 30
Places = dict[Path, Path]
"""Where each file goes, relative to the top of the copy."""


def export_bundle(documents: Documents, scene: Path, target: Path) -> None:
    """Write a scene, unsaved edits and all, to a new folder, or to a zip if `target` ends so.

    The copy is read before it is handed over, and refused if that needs any file outside it.
    """
    zipped = target.suffix.lower() == ".zip"
    if not zipped and target.exists():
        raise LinkworkError(f'There is a "{target.name}" already. Choose a name for a new folder.')
    texts, name = documents.texts(), target.stem if zipped else target.name
    scene = documents.open(scene).path
    model, used = _read(scene, texts)
    places = _layout(scene, model, used, texts)
    places[scene] = Path(f"{name}.xml")
    with _scratch(target) as scratch:
        _copy(documents, places, scratch / name, model)
        if strays := [it for it in _read(scratch / name / places[scene], {})[1] if not it.is_relative_to(scratch)]:
            raise LinkworkError(f'"{min(strays)}" is named in a way that cannot be bundled. Give it a relative path.')
        made = shutil.make_archive(str(scratch / "packed"), "zip", scratch, name) if zipped else scratch / name
        Path(made).replace(target)


def unpack_bundle(archive: Path) -> Path:
    """Unpack a zip among the user's scenes, and return the file to open.

    A folder that holds just what the zip does is used again. One that differs may hold the user's work, and stays.
    """
    stem = archive.stem.strip(". ") or "bundle"
    try:
        with zipfile.ZipFile(archive) as packed:
            entries = [it for it in packed.infolist() if not it.filename.startswith("__MACOSX/")]
            if len(entries) > _MOST_FILES or sum(it.file_size for it in entries) > _MOST_BYTES:
                raise LinkworkError(f"It holds over {_MOST_FILES:,} files or {_MOST_BYTES >> 30} GiB.")
            with _scratch(user_scenes() / stem) as scratch:
                packed.extractall(top := scratch / stem, entries)
                top.mkdir(exist_ok=True)
                inside = list(top.iterdir())
                top = inside[0] if len(inside) == 1 and inside[0].is_dir() else top
                try:
                    main = formats.locate(top).relative_to(top)
                except LinkworkError as error:
                    raise LinkworkError(str(error).replace(str(top), top.name)) from error
                names = itertools.chain([top.name], (f"{top.name}_{count}" for count in itertools.count(2)))
                folder = next(it for name in names if not (it := user_scenes() / name).exists() or _holds(it, top))
                return (folder if folder.exists() else top.rename(folder)) / main
    except (LinkworkError, OSError, RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise LinkworkError(Problem(f"It cannot be opened as a bundle. {cause}.", str(archive))) from error


def _holds(folder: Path, original: Path) -> bool:
    names = [str(it.relative_to(original)) for it in original.rglob("*") if it.is_file()]
    return filecmp.cmpfiles(folder, original, names, shallow=False)[0] == names


def save_as_robot(outline: Outline, paths: Iterable[str], name: str) -> Path:
    """Put the selected bodies, with all that is joined to them, in the user's library. Return the robot's file."""
    if fault := name_fault(name):
        raise LinkworkError(fault)
    model, chosen = outline.model, outline.outermost(paths)
    bodies = {body for node in chosen for body in outline.bodies_in(outline.body_of(node) or node)}
    ends = [set(model.ends(joint)) for joint in model.joints]
    while joined := {body for pair in ends if pair & bodies for body in pair} - bodies:
        bodies |= joined
    if not bodies:
        raise LinkworkError("Select the bodies that are to make the robot.")
    if part := next((it for it in sorted(bodies) if outline.is_foreign(outline[it])), None):
        raise LinkworkError(f'"{part}" belongs to a robot already, and one robot cannot hold another.')
    members = [body for body in model.bodies if body.path in bodies]
    base, up = outline.forest.root_of[members[0].path], model.up_vector
    lowest = bounds(((body, body.pose) for body in members), model.meshes)[0]
    foot = [low if upward else it for it, low, upward in zip(model.body[base].pose.trn, lowest, up, strict=True)]
    nodes = outline.outermost([*(body.path for body in members), *(it.path for it in chosen if it.tag == "cable")])
    folder = folders.user_robots() / name
    with _scratch(folder) as scratch:
        file = scratch / name / f"{name}.xml"
        transcriber = Transcriber(lambda it: it.as_posix())
        parts = copying.self_contained(outline, nodes, Pose(vec3(foot)).inverse(), transcriber)
        storage.write(file, _file_text(markup.tag("namespace", {"name": name}, parts)))
        conf = [
            markup.tag("root", {"path": transcriber.path_of(outline[base])}),
            markup.tag("orientation", {"front": "1 0 0", "up": " ".join(f"{it:g}" for it in up)}),
        ]
        storage.write(formats.conf_file(file), _file_text(markup.tag("conf", {}, conf)))
        robot, used = _read(file, {})
        _copy(Documents(), _gathered(used - {formats.conf_file(file)}, file, Path(), "meshes"), file.parent, robot)
        file.parent.rename(folder)
    return folder / file.name


def _file_text(xml: str) -> bytes:
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml.expandtabs(2)}\n'.encode()


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """Yield a folder beside `target` to work in, so that a failure leaves no half of a copy."""
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".") as scratch:
            yield absolute(scratch)
    except OSError as error:
        raise LinkworkError(Problem(f"It cannot be written: {error.strerror}.", str(target))) from error


def _read(file: Path, texts: Mapping[str, str]) -> tuple[Model, set[Path]]:
    """Return a file's model, and every file that went into it."""
    reading = formats.read(file, texts=texts)
    if reading.model is None:
        raise LinkworkError(reading.problems)
    return reading.model, set(map(Path, reading.dependencies))


def _layout(scene: Path, model: Model, used: set[Path], texts: Mapping[str, str]) -> Places:
    places: Places = {}
    for file in dict.fromkeys(Path(robot.file) for robot in model.robots):
        taken = {it.parts[1] for it in places.values()}
        name = next(it for count in range(len(taken) + 1) if (it := robot_name(file) + "_" * count) not in taken)
        own = _read(file, texts)[1] - places.keys() - {formats.conf_file(file), formats.state_file(file)}
        if file.suffix.lower() == ".xml":
            places |= _gathered(own, file, Path("robots", name), "files")
        else:  # Its text names files by their packages, so the folders keep their names and their order.
            top = Path(os.path.commonpath([it.parent for it in (file, *own)]))
            places |= {it: Path("robots", name, top.name) / it.relative_to(top) for it in (file, *own)}
        for companion in (formats.conf_file, formats.state_file):
            if companion(file) in used:
                places[companion(file)] = companion(places[file])
        if poses_file(file).is_file():
            places[poses_file(file)] = places[file].with_name(poses_file(places[file]).name)
    return places | _gathered(used - places.keys(), scene, Path(), "files")


def _gathered(files: set[Path], main: Path, home: Path, elsewhere: str) -> Places:
    """Files below `main` keep their places beside it. The rest keep theirs among themselves, in one more folder."""
    inside = {it for it in (main, *files) if it.is_relative_to(main.parent)}
    places = {it: home / it.relative_to(main.parent) for it in inside}
    while any(it.relative_to(home).parts[0] == elsewhere for it in places.values()):
        elsewhere += "_"
    for drive in {it.drive for it in files - inside}:
        outside = [it for it in files - inside if it.drive == drive]
        top = os.path.commonpath([it.parent for it in outside])
        places |= {it: home / elsewhere / drive.strip(":\\") / it.relative_to(top) for it in outside}
    return places


def _copy(documents: Documents, places: Places, top: Path, model: Model) -> None:
    urdfs = {Path(robot.file) for robot in model.robots if robot.report}
    for file, place in places.items():
        document = documents.get(file)
        if file.suffix.lower() == ".xml" and file not in urdfs:
            document = document or Document(file)
            text = _with_robots_named(document, with_files_renamed(document, _Renamer(file, places)))
        elif document:
            text = document.text
        else:
            (top / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, top / place)
            continue
        storage.write(top / place, storage.to_bytes(text, document.data or b"", file))


def _with_robots_named(document: Document, text: str) -> str:
    """A robot without a name takes its file's, and that may differ from the name by which the library knew it."""
    renamed = Document(document.path)
    renamed.replace(0, len(renamed.text), text)
    pairs = list(zip(document.root.walk(), renamed.root.walk(), strict=True))
    for old, new in reversed(pairs):
        if old.tag == "robot" and not old.get("name"):
            name = robot_name(Path(old.get("source")))
            if name != robot_name(Path(new.get("source"))):
                edit = markup.set_attribute(renamed, new, "name", name)
                renamed.replace(edit.start, edit.end, edit.text)
    return renamed.text


class _Renamer:
    def __init__(self, file: Path, places: Places) -> None:
        self._file, self._places = file, places

    def __call__(self, element: Element, name: str) -> str:
        text, here = with_folder_written_out(element, name), self._places[self._file].parent
        if "$" in text:  # Only the folder before the first variable can be changed.
            folder, slash, _ = text.partition("$")[0].rpartition("/")
            old = beside(str(self._file), folder)
            for file, place in self._places.items() if slash else ():
                if file.is_relative_to(old) and len(file.relative_to(old).parts) <= len(place.parts):
                    new = place.parents[len(file.relative_to(old).parts) - 1]
                    return writing.relative_name(new, here) + text[len(folder) :]
            return text
        named = beside(str(self._file), text)
        if name == "source":
            from_bundle = self._file.is_relative_to(folders.RESOURCES) and names_library_robot(element, name)
            named = locate_robot(text, str(self._file), from_bundle, Path.exists)
        return writing.relative_name(self._places[named], here) if named in self._places else text
