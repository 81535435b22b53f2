"""Bundles, which hold a scene with every file that it needs, and saving part of a scene as a robot of the library."""

from __future__ import annotations

import filecmp
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from sim_backend import folders, formats
from sim_backend.editing import markup, storage
from sim_backend.editing.bundled import is_bundled, user_scenes
from sim_backend.editing.documents import Documents
from sim_backend.editing.robots import name_error
from sim_backend.editing.scene import copying
from sim_backend.editing.scene.bundle_layout import BundleLayout, copy_files, gathered, read_model, scene_layout
from sim_backend.editing.scene.outline import Outline
from sim_backend.editing.scene.serializing import NodeSerializer
from sim_backend.formats.catalog import write_manifest
from sim_backend.formats.storage import output
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.storage.installed import installed, own_extras
from sim_backend.model.extent import bounds
from sim_backend.model.names import numbered_names
from sim_backend.model.pose import Pose, vec3
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError, Problem

_ZIP_CLUTTER = {"__macosx", ".ds_store", "thumbs.db", "desktop.ini"}
_MOST_FILES, _MOST_BYTES = 20_000, 4 << 30


def outside_files(documents: Documents, scene: Path) -> list[Path]:
    """Return the files that a bundle would take from neither the scene's folder nor the library's robots."""
    scene, texts = documents.open(scene).path, documents.texts()
    model = read_model(scene, texts)[0]
    expected = [scene.parent, own_extras(), folders.home() / "poses"]
    for file in (Path(robot.file) for robot in model.robots):
        if file in installed() or file.parent.parent == folders.user_robots():
            expected.append(file.parent)
    files = set(map(absolute, scene_layout(scene, model, texts, scene.stem).places))
    return sorted(it for it in files if not is_bundled(it) and not any(map(it.is_relative_to, expected)))


def export_bundle(documents: Documents, scene: Path, target: Path) -> None:
    """Write a scene, unsaved edits and all, to a new folder, or to a zip if `target` ends so.

    The copy is read before it is handed over, and refused if it lacks a file or needs one outside itself.
    """
    zipped = target.suffix.lower() == ".zip"
    if not zipped and (target.exists() or target.is_symlink()):
        raise LinkworkError(f'There is a "{target.name}" already. Choose a name for a new folder.')
    texts, name = documents.texts(), (target.stem if zipped else target.name).strip(". ") or "bundle"
    scene = documents.open(scene).path
    model = read_model(scene, texts)[0]
    layout = scene_layout(scene, model, texts, name)
    with _scratch(target) as scratch:
        top = scratch / name
        copy_files(documents, layout, top, model)
        write_manifest(top / layout.places[scene])
        _check_copy(model, layout, top, scene)
        if not zipped:
            top.rename(target)
            return
        with output.replacing(target, model.files) as partial, zipfile.ZipFile(partial, "w") as packed:
            for file in sorted(filter(Path.is_file, top.rglob("*"))):
                packed.write(file, file.relative_to(scratch), zipfile.ZIP_DEFLATED)


def _check_copy(model: Model, layout: BundleLayout, top: Path, scene: Path) -> None:
    used = read_model(top / layout.places[scene], {})[1]
    found = {file for file, place in (*layout.places.items(), *layout.second_places) if top / place in used}
    lost = {it for it in map(Path, model.files) if it not in found and it.name != "package.xml"}
    if unbundled := {it for it in used if not it.is_relative_to(top)} or lost:
        raise LinkworkError(f'"{min(unbundled)}" is named in a way that cannot be bundled. Give it a relative path.')


def unpack_bundle(archive: Path) -> Path:
    """Unpack a zip among the user's scenes, and return the file to open.

    A folder that holds just what the zip does is used again. One that differs may hold the user's work, and stays.
    """
    stem = archive.stem.strip(". ") or "bundle"
    try:
        with _scratch(user_scenes() / stem) as scratch:
            top = extract_zip(archive, scratch / stem)
            try:
                main = formats.locate(top).relative_to(top)
            except LinkworkError as error:
                raise LinkworkError(str(error).replace(str(top), top.name)) from error
            names = numbered_names(top.name)
            folder = next(it for name in names if not (it := user_scenes() / name).exists() or _holds(it, top))
            return (folder if folder.exists() else top.rename(folder)) / main
    except (LinkworkError, OSError) as error:
        cause = str(getattr(error, "strerror", None) or error).rstrip(".")
        raise LinkworkError(Problem(f"It cannot be opened as a bundle. {cause}.", str(archive))) from error


def extract_zip(archive: Path, top: Path) -> Path:
    """Unpack a zip into a new folder. Return that, or the one folder that it holds."""
    try:
        with zipfile.ZipFile(archive) as packed:
            for entry in packed.infolist():  # Windows PowerShell writes backslashes between folders.
                entry.filename = entry.filename.replace("\\", "/")
            entries = [it for it in packed.infolist() if _ZIP_CLUTTER.isdisjoint(it.filename.lower().split("/"))]
            if len(entries) > _MOST_FILES or sum(it.file_size for it in entries) > _MOST_BYTES:
                raise LinkworkError(f"It holds over {_MOST_FILES:,} files or {_MOST_BYTES >> 30} GiB.")
            packed.extractall(top, entries)
    except (RuntimeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise LinkworkError(f"{str(error).rstrip('.')}.") from error
    top.mkdir(exist_ok=True)
    inside = list(top.iterdir())
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else top


def _holds(folder: Path, original: Path) -> bool:
    """Whether a folder has the files of `original`, and no others: one more may be a saved state or a conf file."""
    present, names = ({it.relative_to(top) for it in top.rglob("*") if it.is_file()} for top in (folder, original))
    return present == names and all(filecmp.cmp(folder / it, original / it, shallow=False) for it in names)


def save_as_robot(outline: Outline, paths: Iterable[str], name: str) -> Path:
    """Put the selected bodies, with all that is joined to them, in the user's library. Return the robot's file."""
    if reason := name_error(name):
        raise LinkworkError(reason)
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
    nodes = outline.outermost(
        [*(body.path for body in members), *(it.path for it in chosen if it.tag in ("cable", "wire"))]
    )
    folder = folders.user_robots() / name
    with _scratch(folder) as scratch:
        file = scratch / name / f"{name}.xml"
        serializer = NodeSerializer(lambda it: it.as_posix())
        parts = copying.self_contained(outline, nodes, Pose(vec3(foot)).inverse(), serializer)
        storage.write(file, _file_text(markup.tag("namespace", {"name": name}, parts)))
        conf = [
            markup.tag("root", {"path": serializer.path_of(outline[base])}),
            markup.tag("orientation", {"front": "1 0 0", "up": " ".join(f"{it:g}" for it in up)}),
        ]
        storage.write(formats.conf_file(file), _file_text(markup.tag("conf", {}, conf)))
        robot, used = read_model(file, {})
        places = gathered(used - {formats.conf_file(file)}, file, Path(), "meshes")
        copy_files(Documents(), BundleLayout(places), file.parent, robot)
        file.parent.rename(folder)
    return folder / file.name


def _file_text(xml: str) -> bytes:
    return f'<?xml version="1.0" encoding="utf-8"?>\n{xml.expandtabs(2)}\n'.encode()


@contextmanager
def _scratch(target: Path) -> Iterator[Path]:
    """Yield a temporary folder beside `target`, so that a failure leaves no partial copy."""
    try:
        with output.scratch_folder(target.parent) as scratch:
            yield scratch
    except OSError as error:
        raise LinkworkError(Problem(f"It cannot be written: {error.strerror}.", str(target))) from error
