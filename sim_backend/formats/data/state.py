"""A robot's saved state, `NAME_asm.dat`: its base's pose and its joints' positions."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

from sim_backend.formats import limits
from sim_backend.formats.scenebuilder.conf import Up
from sim_backend.formats.storage.dependencies import collecting
from sim_backend.formats.storage.files import companion, read_bytes
from sim_backend.formats.storage.json_files import read_json
from sim_backend.formats.storage.output import write_back
from sim_backend.model.pose import UNIT_VECTORS, Pose, axis_angle, unit_quat
from sim_backend.model.source import LinkworkError, Problem

FORMAT = 1
_ENDING = "_asm.dat"
_DAMAGED = "The saved state is damaged ({})."
_Number = Annotated[float, Meta(ge=-limits.MAGNITUDE, le=limits.MAGNITUDE)]


class _Version(Struct):
    format: Annotated[int, Meta(ge=1)]


class _Root(Struct):
    trn: tuple[_Number, _Number, _Number]
    rot: tuple[_Number, _Number, _Number, _Number]


class SavedState(_Version):
    """The content of a saved state file."""

    root: _Root
    joints: dict[str, _Number]
    """These are positions in SI, by the path of each axis within the robot."""
    up: Up = "y"
    """This is the up axis of the scene in which `root` was measured."""
    enabled: dict[str, bool] = {}
    """Only joints whose state differs from the robot's file are listed."""

    def root_pose(self, up: Up) -> Pose:
        """Return the base's pose in a scene with this up axis: as high, as tilted, and facing the same way."""
        quarters = (up == "z") - (self.up == "z")
        turn = Pose(rot=axis_angle(UNIT_VECTORS[0], quarters * math.pi / 2))
        return turn @ Pose(self.root.trn, unit_quat(self.root.rot))


def state_file(robot_file: Path) -> Path:
    """Return where a robot's state is saved. A state file gives itself."""
    return robot_file if robot_file.name.endswith(_ENDING) else companion(robot_file, _ENDING)


@collecting()
def read_saved_state(file: Path) -> SavedState:
    """Return what a state file holds, or raise `LinkworkError` with the cause."""
    if (version := read_json(file, _Version, _DAMAGED).format) > FORMAT:
        raise LinkworkError(Problem(f"The saved state is in format {version}, from a newer Linkwork.", str(file)))
    state = read_json(file, SavedState, _DAMAGED)
    if math.hypot(*state.root.rot) < 1e-6:
        raise LinkworkError(Problem(_DAMAGED.format("the root's rotation is zero"), str(file)))
    return state


def write_saved_state(
    file: Path, root: Pose, positions: Mapping[str, float], up: Up = "y", enabled: Mapping[str, bool] | None = None
) -> None:
    """Save a state, given the robot's file or its state file.

    `root` is the base's pose, without `Robot.shift`, in a scene whose up axis is `up`. `positions` has the paths of
    axes within the robot. A file there that cannot be read is first copied to a name that ends in `.bak`.
    """
    file = state_file(file)
    if not all(abs(number) <= limits.MAGNITUDE for number in (*root.trn, *root.rot, *positions.values())):
        raise LinkworkError(Problem("The state is not finite, so it was not saved.", str(file)))
    if file.is_file() and not file.is_symlink():  # A link is replaced, and what it points to stays.
        try:
            read_saved_state(file)
        except LinkworkError:
            write_back(file.with_name(file.name + ".bak"), read_bytes(file, limits.ASSET_BYTES))
    content = {
        "format": FORMAT,
        "up": up,
        "root": {"trn": [float(it) for it in root.trn], "rot": [float(it) for it in root.rot]},
        "joints": {path: float(position) for path, position in positions.items()},
        **({"enabled": dict(enabled)} if enabled else {}),
    }
    write_back(file, json.dumps(content, indent=2, ensure_ascii=False).encode() + b"\n")
