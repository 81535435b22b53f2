"""Copying a model's files to a new folder: where each goes, and how the texts then name them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sim_backend import folders, formats
from sim_backend.editing import markup, storage
from sim_backend.editing.bundled import demonstration_table
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.files import names_library_robot, with_files_renamed, with_folder_written_out
from sim_backend.formats.catalog import locate_robot
from sim_backend.formats.data.poses import poses_file, read_poses
from sim_backend.formats.elements import MESH_ENDINGS
from sim_backend.formats.reading import PLUGIN_ENDINGS
from sim_backend.formats.scenebuilder.conf import CONF_ENDING
from sim_backend.formats.storage.files import absolute, resolve_relative, robot_name
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.names import numbered_names
from sim_backend.model.scene import Model

_NAMED_BY_TEXTS = (".xml", ".csv", ".dat", *PLUGIN_ENDINGS)
"""Only text files refer to files with these endings; meshes never do."""
Places = dict[Path, Path]
"""This maps each file to its path relative to the top of the copy."""


@dataclass
class BundleLayout:
    """The path that each of a model's files gets in a bundle."""

    places: Places
    second_places: list[tuple[Path, Path]] = field(default_factory=list)
    """These files are copied to a second path too, because two URDFs share them."""


def read_model(file: Path, texts: Mapping[str, str]) -> tuple[Model, set[Path]]:
    """Return a file's model, and every file that it depends on."""
    reading = formats.read(file, texts=texts)
    return reading.valid_model(), set(map(Path, reading.dependencies))


def scene_layout(scene: Path, model: Model, texts: Mapping[str, str], name: str) -> BundleLayout:
    """Give each robot a folder, and the scene's file that name, or one like it that clashes with nothing."""
    used = set(map(Path, model.files))
    of_robots = BundleLayout({})
    for file in dict.fromkeys(Path(robot.file) for robot in model.robots):
        _add_robot(of_robots, file, used, texts)
    places = gathered(used - of_robots.places.keys(), scene, Path(), "files")
    del places[scene]
    if (table := demonstration_table(scene)) and table not in places:
        places[table] = Path(table.name)
    taken = [place.parts[0] for place in places.values()]
    robots = Path(_free_name("robots", taken))
    places |= {file: robots / place for file, place in of_robots.places.items()}
    if f"{name}.xml".endswith(CONF_ENDING) or name == "package":  # Those are a robot's conf file and ROS's manifest.
        name += "_scene"
    places[scene] = Path(_free_name(name, taken, ".xml"))
    return BundleLayout(places, [(file, robots / place) for file, place in of_robots.second_places])


def robot_layout(file: Path, model: Model, texts: Mapping[str, str]) -> BundleLayout:
    """Give a robot that is opened alone the folder that it would have in a scene's bundle."""
    layout, used = BundleLayout({}), set(map(Path, model.files))
    _add_robot(layout, file, used, texts)
    layout.places |= gathered(used - layout.places.keys(), file, layout.places[file].parent, "files")
    return layout


def _free_name(stem: str, taken: Iterable[str], ending: str = "") -> str:
    """Return a name that is not taken, ignoring case, since the copy may be opened on Windows or macOS."""
    folded = {it.casefold() for it in taken}
    names = (name + ending for name in numbered_names(stem))
    return next(it for it in names if it.casefold() not in folded)


def _add_robot(layout: BundleLayout, file: Path, used: set[Path], texts: Mapping[str, str]) -> None:
    places = layout.places
    home = Path(_free_name(robot_name(file), (it.parts[0] for it in places.values())))
    companions = {find: absolute(find(file)) for find in (formats.conf_file, formats.state_file)}
    model, own = read_model(file, texts)
    own -= {*companions.values(), poses_file(file), formats.state_file(file)}
    if file.suffix.lower() == ".xml" and not model.robots[0].report:
        places |= gathered(own - places.keys(), file, home, "files")
    else:  # Its text names files by their packages, so the folders keep their names and their order.
        top = Path(os.path.commonpath([it.parent for it in own]))
        for each in own:
            place = home / top.name / each.relative_to(top)
            if places.setdefault(each, place) != place:
                layout.second_places.append((each, place))
    for find, companion in companions.items():
        for each in {companion, find(file)} & used:
            places[each] = find(places[file])
    if poses_file(file).is_file():
        read_poses(poses_file(file))  # This refuses a file that only bears the name.
        places[poses_file(file)] = places[file].with_name(f"{robot_name(places[file])}_poses.json")


def gathered(files: set[Path], main: Path, home: Path, elsewhere: str) -> Places:
    """Return paths for the copy. Files below `main` keep their relative paths, and the rest go into one more folder."""
    inside = {it for it in (main, *files) if it.is_relative_to(main.parent)}
    material_outside = any(it.suffix.lower() not in (*_NAMED_BY_TEXTS, *MESH_ENDINGS) for it in files - inside)
    if material_outside and any(it.suffix.lower() in {*MESH_ENDINGS} - {".stl"} for it in inside):
        # A mesh may name its material or texture by a relative path, and is never rewritten, so they move together.
        inside = {it for it in inside if it == main or it.suffix.lower() in (*_NAMED_BY_TEXTS, ".stl")}
    places = {it: home / it.relative_to(main.parent) for it in inside}
    elsewhere = _free_name(elsewhere, (it.relative_to(home).parts[0] for it in places.values()))
    for drive in {it.drive for it in files - inside}:
        outside = [it for it in files - inside if it.drive == drive]
        top = os.path.commonpath([it.parent for it in outside])
        places |= {it: home / elsewhere / drive.strip(":\\") / it.relative_to(top) for it in outside}
    return places


def copy_files(documents: Documents, layout: BundleLayout, top: Path, model: Model) -> None:
    """Copy each file to its place below `top`, with its unsaved edits, and with the names in it brought up to date."""
    urdfs = {Path(robot.file) for robot in model.robots if robot.report}
    for file, place in (*layout.places.items(), *layout.second_places):
        document = documents.get(file)
        if file.suffix.lower() == ".xml" and file not in urdfs:
            document = document or Document(file)
            text = _with_robots_named(document, with_files_renamed(document, _Renamer(file, layout.places)))
        elif document:
            text = document.text
        else:
            (top / place).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, top / place)
            continue
        storage.write(top / place, storage.to_bytes(text, document.data or b"", file))


def _with_robots_named(document: Document, text: str) -> str:
    """Return the text with a `name` for each robot whose default name would change along with its source."""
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
            old = resolve_relative(str(self._file), folder)
            for file, place in self._places.items() if slash else ():
                if file.is_relative_to(old) and len(file.relative_to(old).parts) <= len(place.parts):
                    new = place.parents[len(file.relative_to(old).parts) - 1]
                    return value_text.relative_name(new, here) + text[len(folder) :]
            return text
        named = resolve_relative(str(self._file), text)
        if name == "source":
            from_bundle = self._file.is_relative_to(folders.RESOURCES) and names_library_robot(element, name)
            named = locate_robot(text, str(self._file), from_bundle, Path.exists)
        return value_text.relative_name(self._places[named], here) if named in self._places else text
