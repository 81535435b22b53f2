"""Finding the files that a URDF names, without ROS and whatever the working folder."""

from __future__ import annotations

import contextlib
import itertools
import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from sim_backend.formats import limits
from sim_backend.formats.storage.files import read_bytes, resolve_relative
from sim_backend.formats.syntax import xmltree
from sim_backend.model.source import LinkworkError

_IN_PACKAGE = re.compile(r"(?i)(?:package|model):/+([^/]+)/*(.*)", re.DOTALL)
_FILE_SCHEME = re.compile(r"(?i)^file:(//localhost|//)?")
_LEVELS = 5
"""This many folders above the robot's file are searched."""
_MOST_FOLDERS = 3000
"""One search looks into at most this many folders."""
_LONGEST_TAIL = 8


class FoundFile(NamedTuple):
    """The file that a name in a URDF was resolved to."""

    file: Path
    guessed: bool
    """This is true if the file is not where its name says, and only the end of its path matches."""


class PackageFinder:
    """Resolves `package://` and relative names.

    `located` are the folders that the user has pointed out for this robot.
    """

    def __init__(self, robot_file: Path, located: Sequence[Path] = ()) -> None:
        self._robot_file, self._located = robot_file, located
        self._folders: dict[str, Path | None] = {}
        self._missing = 0
        self._names: dict[Path, str] = {}
        self._found: dict[tuple[str, str], FoundFile | None] = {}

    def folder(self, package: str) -> Path | None:
        if package not in self._folders:
            if len(self._folders) >= limits.PACKAGES:
                raise limits.LimitError(f"The robot names more packages than the limit of {limits.PACKAGES}.")
            self._folders[package] = next(self._candidates(package), None)
        return self._folders[package]

    def expect(self, name: str) -> None:
        """Take note of a name before any is looked for, since the packages that a robot uses decide what is guessed."""
        if packaged := _IN_PACKAGE.match(_plain(name)):
            self.folder(packaged[1])

    def find(self, name: str, named_in: str) -> FoundFile | None:
        if (name, named_in) not in self._found:
            spellings = dict.fromkeys((_plain(name), unquote(_plain(name))))
            found = (it for spelling in spellings for it in self._places(spelling, named_in))
            self._found[name, named_in] = next((it for it in found if os.path.isfile(it.file)), None)  # noqa: PTH113
            self._missing += not self._found[name, named_in]
            if self._missing > limits.MISSING_FILES:
                raise limits.LimitError(f"More files are missing than the limit of {limits.MISSING_FILES}.")
        return self._found[name, named_in]

    def _places(self, name: str, named_in: str) -> Iterator[FoundFile]:
        may_guess = True
        if packaged := _IN_PACKAGE.match(name):
            package, name = packaged[1], f"{packaged[1]}/{packaged[2]}"
            if self.folder(package):
                yield from (FoundFile(_below(folder, packaged[2]), False) for folder in self._candidates(package))
            # Two packages may each have a `meshes/base.stl`, and one must not stand in for the other.
            own = next(filter(None, map(self._name, self._above)), "")
            may_guess = own == package or own not in self._folders
        else:
            yield from (FoundFile(resolve_relative(file, name), False) for file in (named_in, str(self._robot_file)))
        steps = [step for step in name.split("/") if step not in ("", ".", "..")][-_LONGEST_TAIL:]
        tails = ["/".join(steps[start:]) for start in range(len(steps))]
        for tail in tails:
            yield from (FoundFile(_below(folder, tail), False) for folder in self._located)
            if may_guess:
                yield from (FoundFile(_below(folder, tail), True) for folder in self._nearby)
        if may_guess and tails:
            yield from (FoundFile(_below(folder, f"meshes/{tails[-1]}"), True) for folder in self._nearby[:2])

    @cached_property
    def _above(self) -> list[Path]:
        return list(self._robot_file.parents)

    @cached_property
    def _nearby(self) -> list[Path]:
        """The folders from the robot's own up to its package's, or else two levels up."""
        marked = (level for level, folder in enumerate(self._above[:_LEVELS]) if self._name(folder))
        return self._above[: next(marked, 2) + 1]

    def _candidates(self, package: str) -> Iterator[Path]:
        yield from (folder for folder in self._above if self._name(folder) == package)
        yield from (folder for folder in self._above if folder.name.casefold() == package.casefold())
        for folder in (*self._siblings, *self._workspace):
            if self._name(folder) == package or (folder.name.casefold() == package.casefold()):
                yield folder
        for prefix in _listed("AMENT_PREFIX_PATH"):
            if os.path.isdir(prefix / "share" / package):  # noqa: PTH112
                yield prefix / "share" / package

    @cached_property
    def _siblings(self) -> list[Path]:
        return [*self._located, *(it for folder in (*self._located, *self._above[:_LEVELS]) for it in _inside(folder))]

    @cached_property
    def _workspace(self) -> list[Path]:
        """The packages at any depth of the enclosing workspace or checkout, and of `ROS_PACKAGE_PATH`."""
        tops = [it for it in self._above[:_LEVELS] if it.name == "src" or os.path.lexists(it / ".git")]
        found = []
        for top in (*tops, *_listed("ROS_PACKAGE_PATH")):
            pending = deque([top])
            for _ in range(_MOST_FOLDERS):
                if not pending:
                    break
                folder = pending.popleft()
                if self._name(folder) or (folder.parent == top and top not in tops):
                    found.append(folder)
                if not self._name(folder):
                    pending += _inside(folder)
        return found

    def _name(self, folder: Path) -> str:
        """Return the name that a folder's `package.xml` states, if it has one."""
        if folder not in self._names:
            self._names[folder], file = "", folder / "package.xml"
            with contextlib.suppress(LinkworkError):
                if os.path.isfile(file):  # noqa: PTH113
                    root = xmltree.parse(xmltree.decode(read_bytes(file, limits.YAML_BYTES), ""), "")
                    self._names[folder] = next((it.text.strip() for it in root.children if it.tag == "name"), "")
        return self._names[folder]


def _plain(name: str) -> str:
    return _FILE_SCHEME.sub("", name.strip().replace("\\", "/"))


def _below(folder: Path, name: str) -> Path:
    return resolve_relative(str(folder / "package.xml"), name)


def _listed(variable: str) -> list[Path]:
    return [Path(entry) for entry in os.environ.get(variable, "").split(os.pathsep) if entry]


def _inside(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            some = itertools.islice(entries, _MOST_FOLDERS)
            return sorted(Path(it.path) for it in some if not it.name.startswith(".") and it.is_dir())
    except OSError:
        return []
