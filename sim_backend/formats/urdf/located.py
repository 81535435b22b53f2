"""The folders in which the user has found a robot's missing meshes. The robot's own files are not changed."""

from __future__ import annotations

from pathlib import Path

import msgspec
from msgspec import Struct

from sim_backend import folders
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.storage.json_files import read_json
from sim_backend.formats.storage.output import write_back
from sim_backend.model.source import LinkworkError, Problem

FORMAT = 1


class _LocationsFile(Struct):
    format: int
    robots: dict[str, list[str]] = {}


def located_folders(robot_file: Path) -> list[Path]:
    try:
        return [Path(folder) for folder in _read().robots.get(str(robot_file), ())]
    except LinkworkError:  # The meshes then show as missing, and locating one says why.
        return []


def remember_location(robot_file: Path, name: str, file: Path) -> None:
    """Take note that the mesh which a robot calls `name` is `file`, so that those around it are found too."""
    steps, folder = name.replace("\\", "/").casefold().split("/"), file.absolute()
    if steps[-1] != folder.name.casefold():
        wanted = name.replace("\\", "/").rpartition("/")[2]
        raise LinkworkError(f'The robot needs "{wanted}". To use "{file.name}" instead, name it in the robot\'s file.')
    while steps and steps.pop() == folder.name.casefold():
        folder = folder.parent
    record, key = _read(), str(absolute(robot_file))
    record.robots[key] = list(dict.fromkeys([str(folder), *record.robots.get(key, ())]))
    write_back(_file(), msgspec.json.format(msgspec.json.encode(record)))


def _file() -> Path:
    return folders.home() / "located" / "meshes.json"


def _read() -> _LocationsFile:
    if not _file().exists():
        return _LocationsFile(FORMAT)
    record = read_json(_file(), _LocationsFile, f'It is damaged ({{}}). Mend or delete "{_file()}".')
    if record.format > FORMAT:
        raise LinkworkError(Problem("It is from a newer Linkwork.", str(_file())))
    return record
