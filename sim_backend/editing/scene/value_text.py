"""Formatting values for a file, in the units and the style that the attribute already uses."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.scenebuilder.bars import along_bar
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import local_pose
from sim_backend.formats.syntax.units import ANGLE, LENGTH, UNITS, Dimension, Units
from sim_backend.kinematics.relative import pose_error
from sim_backend.model.pose import IDENTITY, Pose, Quat, Vec3, subtract, swing_twist_angles, wrap

_SAME = 5e-8
"""A value that changes by less than this, in metres or radians, keeps its text, which may be an expression."""
_SUFFIX = re.compile(r"[\d.)]([A-Za-z°]+)$")


def number(value: float, unit: float = 1.0) -> str:
    """Return an SI value as a multiple of `unit`, to within a ten-millionth of the SI unit."""
    decimals = max(0, 7 + math.floor(math.log10(unit) + 1e-9))
    text = f"{value / unit:z.{decimals}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def numbers(values: Sequence[float], dimension: Dimension, units: Units) -> str:
    return " ".join(_like("", value, dimension, units) for value in values)


def restated(node: Node, name: str, values: Sequence[float], dimension: Dimension = LENGTH) -> str:
    """Return the text for new values of an attribute. A component that stays keeps its very text."""
    stated = node.element.get(name).split() if node.element else []
    meant = node.written[name].text.split() if name in node.written else []
    words = stated if len(stated) == len(meant) else meant
    words = words * len(values) if len(words) == 1 else words
    old = node.values.get(name)
    olds = [old] if isinstance(old, float) else list(old or ())
    usual = next((word for word in meant if _suffix(word, dimension)), meant[0] if meant else "")
    texts = []
    for index, value in enumerate(values):
        word = words[index] if index < len(words) else ""
        if word and index < len(olds) and abs(olds[index] - value) < _SAME:
            texts.append(word)
        else:
            texts.append(_like(usual if word in ("", "0") or "$" in word else word, value, dimension, node.units))
    return " ".join(texts)


def turn_angles(rot: Quat) -> Vec3:
    """Return the intrinsic x-y-z Euler angles. Of the two equivalent sets, choose the one with more zeros."""
    x, y, z = swing_twist_angles(rot)
    if abs(abs(y) - math.pi / 2) < 1e-7:
        x, z = wrap(x + math.copysign(1, y) * z), 0.0
    other = wrap(x + math.pi), wrap(math.pi - y), wrap(z + math.pi)
    return min((x, y, z), other, key=lambda angles: sum(abs(angle) > 1e-7 for angle in angles))


def rotation_text(rot: Quat, units: Units, old: str = "") -> str:
    if old and "@" not in old:
        return " ".join(number(component) for component in rot)
    like = old.partition("@")[0]
    turns = zip(turn_angles(rot), "xyz", strict=True)
    return "*".join(f"{_like(like, it, ANGLE, units)}@{axis}" for it, axis in turns if abs(it) > 1e-7) or "0deg@x"


def pose_attributes(pose: Pose, units: Units) -> dict[str, str]:
    """Return `trn` and `rot` for a new element, where they are needed."""
    moves, turns = differs(pose, IDENTITY)
    stated = {"trn": numbers(pose.trn, LENGTH, units)} if moves else {}
    return stated | ({"rot": rotation_text(pose.rot, units)} if turns else {})


def pose_changes(node: Node, pose: Pose) -> dict[str, str | None]:
    """Return the attributes that must change to put a node at a pose in its parent."""
    moves, turns = differs(pose, local_pose(node) if node.tag != "node" else Pose(node["trn"], node["rot"]))
    trn = subtract(pose.trn, along_bar(node)) if node.tag == "connector" else pose.trn
    changes: dict[str, str | None] = {"trn": restated(node, "trn", trn)} if moves else {}
    if turns:
        changes["rot"] = rotation_text(pose.rot, node.units, node.written["rot"].text if "rot" in node.written else "")
        changes |= {name: None for name in ("axis", "normal") if name in ELEMENTS[node.tag].attribute}
    return changes


def differs(pose: Pose, other: Pose, tolerance: float = 1e-6) -> tuple[bool, bool]:
    """Return whether the positions differ, and whether the orientations do."""
    shift, turn = pose_error(pose, other)
    return math.hypot(*shift) > tolerance, math.hypot(*turn) > tolerance


def relative_name(file: Path, folder: Path | None) -> str:
    """Return how a text in `folder` names a file. With no folder, or on another drive, that is its whole path."""
    if folder is None or file.drive != folder.drive:
        return file.as_posix()
    return Path(os.path.relpath(file, folder)).as_posix()


def _suffix(word: str, dimension: Dimension) -> str:
    found = _SUFFIX.search(word)
    return found[1] if found and found[1] in UNITS and UNITS[found[1]][1] == dimension else ""


def _like(word: str, value: float, dimension: Dimension, units: Units) -> str:
    suffix = _suffix(word, dimension) or ("deg" if dimension == ANGLE and not word and units.rotation == 1 else "")
    return number(value, UNITS[suffix][0] if suffix else units.factor(dimension)) + suffix
