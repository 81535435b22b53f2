"""A model as URDF and MJCF see it: z up, and trees of bodies whose joints are lines with one degree of freedom each."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
from msgspec.structs import replace

from sim_backend.formats.export.losses import Losses
from sim_backend.kinematics.forest import Branch, Forest
from sim_backend.kinematics.forward import connector_pose
from sim_backend.kinematics.relative import axis_directions
from sim_backend.model.bodies import Body
from sim_backend.model.compose import moved
from sim_backend.model.joints import Axis, Joint
from sim_backend.model.names import numbered_names
from sim_backend.model.pose import FloatArray, Pose, Vec3, rotate, scale, unit_quat
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

_NOT_TEXT = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]|\$(?=[{(])")
"""XML cannot hold these characters, and xacro would evaluate what follows such a dollar sign."""


class Freedom(NamedTuple):
    """One axis of a joint, as a line in the world. The child moves along or about `direction` as `pos` rises."""

    path: str
    axis: Axis
    point: Vec3
    direction: Vec3


class Names:
    """Gives each path a name of its own, without the robot's name where there is only that robot."""

    def __init__(self, model: Model, reserved: Iterable[str] = ()) -> None:
        alone = len(model.robots) == 1 and all(map(model.robots[0].owns, model.body))
        self._prefix = f"{model.robots[0].name}/" if alone else ""
        self._names: dict[str, str] = {}
        self._taken = set(reserved)

    def __getitem__(self, path: str) -> str:
        if path not in self._names:
            wanted = _NOT_TEXT.sub("_", path.removeprefix(self._prefix).replace("/", "_"))
            self._names[path] = next(it for it in numbered_names(wanted) if it not in self._taken)
            self._taken.add(self._names[path])
        return self._names[path]


def z_up(model: Model) -> Model:
    """Return the model with z up, or raise if there is nothing to export."""
    if not model.bodies:
        raise LinkworkError("There is no body to export.")
    if model.up == "z":
        return model
    turn = Pose(rot=unit_quat((1, 1, 0, 0)))
    return replace(moved(model, turn), up="z", gravity=turn.apply(model.gravity))


def spanning_forest(model: Model, losses: Losses) -> Forest:
    """Return trees that hold the joints which matter most, so that plain pins and balls are left to close the loops."""
    geared = {path for gear in model.gears for path in (gear.up, gear.down)}

    def closes_well(joint: Joint) -> int:
        if len(joint.axes) == 6:
            return 4
        loaded = any(it.spring or it.damper or it.passive_spring for it in joint.axes)
        if not joint.axes or geared.intersection(joint.axis_paths) or loaded:
            return 0
        return 1 if any(it.limited or not it.turns for it in joint.axes) else 3 if joint.ball else 2

    loose = [it.path for it in model.joints if not it.enabled]
    losses.add("Left out, the joints that are switched off: {}.", *loose)
    idle = (it for it in model.joints if it.axes and not any(model.body[end].dynamical for end in model.ends(it)))
    losses.add("Left out, the joints between two fixed bodies: {}.", *(it.path for it in idle))
    return Forest(replace(model, joints=tuple(sorted(model.joints, key=closes_well))), loose)


def freedoms(model: Model, branch: Branch, poses: Mapping[str, Pose], positions: Mapping[str, float]) -> list[Freedom]:
    """Return a branch's axes from the parent to the child. A ball's are its three angles."""
    joint, sign = branch.joint, -1.0 if branch.reversed else 1.0
    sock, plug = (connector_pose(model, poses, it) for it in (joint.sock, joint.plug))
    directions = axis_directions(replace(joint, ball=False), [positions[it] for it in joint.axis_paths])
    found = [
        Freedom(path, axis, plug.trn, scale(rotate(sock.rot, direction), sign))
        for path, axis, direction in zip(joint.axis_paths, joint.axes, directions, strict=True)
    ]
    return found[::-1] if branch.reversed else found


def principal_inertia(body: Body, losses: Losses) -> tuple[FloatArray, FloatArray]:
    """Return the principal moments and their axes as columns. MuJoCo refuses moments that make no triangle."""
    moments, axes = np.linalg.eigh(body.inertia)
    axes[:, 2] = np.cross(axes[:, 0], axes[:, 1])
    moments = np.maximum(moments, 1e-14)
    lack = moments[2] * (1 + 1e-10) - moments[0] - moments[1]
    if lack > 1e-6 * moments[2]:
        losses.add("An inertia that no real body has is raised until one could: {}.", body.path)
    moments[:2] += max(lack, 0.0) / 2
    return moments, axes


def add(parent: ElementTree.Element, tag: str, **attributes: object) -> ElementTree.Element:
    """Add an element. Numbers and rows of numbers are written to twelve digits, and None leaves an attribute out."""
    return ElementTree.SubElement(parent, tag, {key: _text(it) for key, it in attributes.items() if it is not None})


def _text(value: object) -> str:
    return value if isinstance(value, str) else " ".join(f"{it:z.12g}" for it in np.ravel(np.asarray(value, float)))


def xml_bytes(root: ElementTree.Element) -> bytes:
    ElementTree.indent(root)
    return b'<?xml version="1.0" encoding="utf-8"?>\n' + ElementTree.tostring(root, "unicode").encode() + b"\n"


def identifier(name: str) -> str:
    """Return a name that is safe for a file, and that ROS takes for a package."""
    plain = re.sub(r"[^a-z0-9]+", "_", name.lower()).strip("_")[:48]
    return plain if plain[:1].isalpha() else f"robot_{plain}".rstrip("_")
