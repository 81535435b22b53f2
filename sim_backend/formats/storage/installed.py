"""Real robots that come with pybullet. They are read where they lie, and nothing is ever written there."""

from __future__ import annotations

import functools
import importlib.util
from pathlib import Path
from typing import NamedTuple

from sim_backend import folders

EXTRAS = folders.RESOURCES / "installed"
"""This folder holds the conf files and pictures of those robots."""


def own_extras() -> Path:
    """Return the folder of their saved states, and of the user's conf files for them."""
    return folders.home() / "installed"


class Installed(NamedTuple):
    """The library name of one of pybullet's robots, and its file within `pybullet_data`."""

    name: str
    file: str


_ROBOTS = (
    Installed("husky", "husky/husky.urdf"),
    Installed("iiwa", "kuka_iiwa/model.urdf"),
    Installed("panda", "franka_panda/panda.urdf"),
)


@functools.cache
def installed() -> dict[Path, Installed]:
    package = importlib.util.find_spec("pybullet_data")
    places = package and package.submodule_search_locations
    files = {(Path(place) / robot.file).resolve(): robot for place in places or () for robot in _ROBOTS}
    return {file: robot for file, robot in files.items() if file.is_file()}
