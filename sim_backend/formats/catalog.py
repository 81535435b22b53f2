"""Finding robots and scenes by name, and listing them for the library."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Literal

import msgspec
from msgspec import Struct

from sim_backend import folders
from sim_backend.formats.scenebuilder.conf import CONF_ENDING, conf_file
from sim_backend.formats.storage.files import absolute, file_stamp, resolve_relative, robot_name
from sim_backend.formats.storage.installed import EXTRAS, installed
from sim_backend.formats.storage.json_files import read_json
from sim_backend.formats.storage.output import write_back
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.model.source import LinkworkError, did_you_mean

ENDINGS = (".xml", ".urdf", ".xacro", ".arm", ".txt", ".mjcf", ".step", ".stp")
"""A file that holds a robot or a scene has one of these endings."""
_URDF_FOLDERS = ("", "urdf", "robots", "xacro")
"""A ROS package keeps its robots in these folders."""
MANIFEST = "linkwork-bundle.json"


class _Manifest(Struct):
    """Says which of the files at the top of a bundle is its scene."""

    format: Literal[1]
    scene: str


class LibraryEntry(Struct, frozen=True):
    """One robot or scene that the library lists."""

    name: str
    file: Path
    kind: Literal["scene", "robot"]
    bundled: bool
    picture: Path | None
    stamps: object
    """This value changes whenever the file or its conf file does."""

    @property
    def description(self) -> str:
        """Return the `desc` text.

        It is read on demand, since parsing the whole library would slow the window's start.
        """
        return _described(conf_file(self.file), self.stamps)[1] or _described(self.file, self.stamps)[1]


def locate(source: str | Path) -> Path:
    """Return the file of a robot or scene, given its name, its file, its folder or its conf file.

    A name is looked up among the user's robots, then the bundled and installed ones, then the bundled scenes.
    """
    try:
        named = _scenes() | _provided() | _robots(folders.user_robots())
        if str(source) in named and (isinstance(source, str) or not source.exists()):
            return named[str(source)]
        return _at(absolute(Path(source).expanduser()), str(source), named, Path.exists)
    except (OSError, ValueError, RuntimeError) as error:
        raise LinkworkError(f'"{source}" cannot be opened: {getattr(error, "strerror", error)}.') from error


def locate_robot(source: str, scene_file: str, bundled_only: bool, exists: Callable[[Path], bool]) -> Path:
    """Return the file of a robot that a scene gives by name, or by a path relative to itself."""
    try:
        named = _provided() | ({} if bundled_only else _robots(folders.user_robots()))
        return named.get(source) or _at(resolve_relative(scene_file, source), source, named, exists)
    except OSError as error:
        raise LinkworkError(f'"{source}" cannot be opened: {error.strerror}.') from error


def library() -> list[LibraryEntry]:
    """Return the robots, then the scenes, each by name. A user's robot hides a bundled one of the same name."""
    own = _robots(folders.user_robots())
    robots = sorted((_provided() | own).items(), key=lambda item: item[0].casefold())
    entries = [_entry(name, file, name not in own) for name, file in robots]
    entries += [_entry(name, file, True) for name, file in sorted(_scenes().items())]
    return sorted(entries, key=lambda entry: entry.kind)


def write_manifest(scene: Path) -> None:
    """Make the folder that holds a scene open as that scene, whatever else is in it and whatever it is called."""
    write_back(scene.with_name(MANIFEST), msgspec.json.encode(_Manifest(1, scene.name)) + b"\n")


def picture_file(file: Path) -> Path:
    return (EXTRAS if file in installed() else file.parent) / f"{robot_name(file)}.png"


def _robots(folder: Path) -> dict[str, Path]:
    found = list(folder.glob("*/*.*"))
    files = (it for ending in reversed(ENDINGS) for it in found if os.path.normcase(it).endswith(ending))
    return {it.parent.name: absolute(it) for it in files if robot_name(it) == it.parent.name}


def _provided() -> dict[str, Path]:
    return {robot.name: file for file, robot in installed().items()} | _robots(folders.BUNDLED_ROBOTS)


def _scenes() -> dict[str, Path]:
    return {file.stem: file for file in folders.BUNDLED_SCENES.glob("*.xml")}


def _at(path: Path, source: str, named: dict[str, Path], exists: Callable[[Path], bool]) -> Path:
    if not source.strip():
        raise LinkworkError("Give the name or the file of a robot or a scene.")
    if path.is_dir():
        return _in_folder(path, source)
    if path.name.endswith(CONF_ENDING) and not is_scene(path):
        stem = path.name.removesuffix(CONF_ENDING)
        robots = [path.with_name(stem + ending) for ending in (*ENDINGS, ".urdf.xacro")]
        robot = next(filter(exists, robots), robots[0])
        if not exists(robot):
            raise LinkworkError(f'"{path.name}" is a conf file, and its robot "{robot.name}" is not beside it.')
        return absolute(robot)
    if exists(path):
        return path
    if path.suffix or "/" in source:
        siblings = [it.name for it in path.parent.glob("*") if it.suffix.lower() in ENDINGS]
        hint = did_you_mean(path.name, siblings) or did_you_mean(path.stem, named)
        raise LinkworkError(f'There is no file "{path}".{hint}')
    hint = did_you_mean(source, named) or f" There are: {', '.join(sorted(named)[:60])}."
    raise LinkworkError(f'There is no robot or scene "{source}".{hint}')


def _in_folder(folder: Path, source: str) -> Path:
    """Return a bundle's scene, or the robot of a folder or a ROS package: the one named like it, or the only one."""
    if scene := _in_manifest(folder):
        return absolute(scene)
    if is_scene(namesake := folder / f"{folder.name}.xml"):
        return absolute(namesake)
    files = [it for it in folder.glob("*.xml") if not it.name.endswith(CONF_ENDING) and it.name != "package.xml"]
    inside = sorted(it for name in _URDF_FOLDERS for it in (folder / name).glob("*"))
    for endings in ((".urdf",), (".urdf.xacro",), (".xacro",)):
        if urdfs := [it for it in inside if it.name.lower().endswith(endings)]:
            files += urdfs
            break
    chosen = [it for it in files if robot_name(it) == folder.name][:1] or files
    if len(chosen) > 1:
        names = ", ".join(it.relative_to(folder).as_posix() for it in sorted(chosen)[:8])
        raise LinkworkError(f'The folder "{source}" holds several robots. Open one of its files: {names}.')
    if not chosen:
        raise LinkworkError(f'The folder "{source}" holds no robot: there is no "{folder.name}.xml" or URDF in it.')
    return absolute(chosen[0])


def _in_manifest(folder: Path) -> Path | None:
    file = folder / MANIFEST
    if not file.is_file():
        return None
    name = read_json(file, _Manifest, "It is damaged, or from a newer Linkwork ({}).").scene
    return next((it for it in folder.iterdir() if it.name == name and it.is_file()), None)


def is_scene(file: Path) -> bool:
    return os.path.isfile(file) and _described(file, file_stamp(file))[0] == "scene"  # noqa: PTH113


def _entry(name: str, file: Path, bundled: bool) -> LibraryEntry:
    stamps, picture = (file_stamp(file), file_stamp(conf_file(file))), picture_file(file)
    scene = file.parent == folders.BUNDLED_SCENES if bundled else _described(file, stamps)[0] == "scene"
    return LibraryEntry(
        name, file, "scene" if scene else "robot", bundled, picture if picture.is_file() else None, stamps
    )


@functools.lru_cache(maxsize=1024)
def _described(file: Path, _stamps: object) -> tuple[str, str]:
    """Return a file's root tag and its `desc`. `_stamps` is part of the cache key, so an edited file is read again."""
    if file.suffix.lower() != ".xml" or not (root := LoadContext({}, {}).document(file)):
        return "", ""
    return root.tag, next((" ".join(it.text.split()) for it in root.children if it.tag == "desc"), "")
