"""New bodies, robots, lights and cameras, and the materials that they are made of."""

from __future__ import annotations

import math
import re
import statistics
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

import numpy as np

from sim_backend import formats
from sim_backend.editing import markup
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline
from sim_backend.formats.storage.files import absolute, robot_name
from sim_backend.formats.syntax.units import ANGLE, LENGTH, Units
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.extent import bounds, point_bounds
from sim_backend.model.pose import (
    NO_ROTATION,
    FloatArray,
    Pose,
    Quat,
    Vec3,
    add,
    axis_angle,
    rotation_matrix,
    scale,
    vec3,
)
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

PRIMITIVES = ("box", "sphere", "cylinder", "capsule")
MATERIALS = {
    "wood": ("600[kg/m^3]", "0.55", "0.5", "0.2"),
    "steel": ("7850[kg/m^3]", "0.5", "0.42", "0.4"),
    "rubber": ("1100[kg/m^3]", "1", "0.9", "0.7"),
}
"""Each entry is density, static friction, dynamic friction and restitution, as round figures for dry surfaces."""
_ROLLING = {"wood": 0.02, "steel": 0.005, "rubber": 0.04}
"""This is the rolling resistance of a ball of the scene's usual size, as a fraction of its weight."""
_COLOURS = {"box": "#d9a05b", "sphere": "#e2574c", "cylinder": "#4a90d9", "capsule": "#55b685", "mesh": "#a9b2c0"}
_SPARE_COLOURS = ("#3b6fb6", "#8e6bbf", "#f0d04a", "#2fa8a0", "#d9719f")
_FIRST_SIZE = 0.2


def round_number(value: float) -> float:
    """Return the nearest of 1, 2 and 5 times a power of ten."""
    power = 10.0 ** math.floor(math.log10(value))
    return min((step * power for step in (1, 2, 5, 10)), key=lambda it: abs(math.log(it / value)))


def usual_size(model: Model) -> float:
    """Return the width that suits a new body: that of the loose ones, or else a fifth of the largest robot."""
    owned = [[body for body in model.bodies if robot.owns(body.path)] for robot in model.robots]
    loose = [it for it in model.bodies if it.shapes and it.dynamical and not any(r.owns(it.path) for r in model.robots)]
    sizes = [float(np.median(np.ptp(bounds([(it, Pose())], model.meshes), axis=0))) for it in loose[:50]]
    if not sizes and owned:
        sizes = [max(np.ptp(bounds(((b, b.pose) for b in it), model.meshes), axis=0).max() for it in owned) / 5]
    return round_number(max(statistics.median(sizes), 1e-4)) if sizes else _FIRST_SIZE


def clear_spots(model: Model, feet: Iterable[Vec3], width: float) -> Iterator[Vec3]:
    """Yield those of the points at which an object of this width touches no body."""
    boxes = np.array([bounds([(it, it.pose)], model.meshes) for it in model.bodies if it.shapes]).reshape(-1, 2, 3)
    up = np.array(model.up_vector)
    for foot in feet:
        low, high = foot - 0.7 * width * (1 - up) + 1e-3 * width * up, foot + 0.7 * width * (1 - up) + 2 * width * up
        if not ((boxes[:, 0] < high) & (boxes[:, 1] > low)).all(axis=1).any():
            yield foot


def add_element(editor: SceneEditor, tag: str, attributes: Mapping[str, str], children: Iterable[str] = (),
                *, name: str = "", parent: str = "") -> str:  # fmt: skip
    """Add any element under a name that is not taken, and return its path. Bare numbers count in the parent's units."""
    with editor.change(f"Add {tag.replace('_', ' ').title()}") as outline:
        holder = outline[parent]
        name = outline.unused_name(holder, re.sub(r"[^\w-]", "_", name or tag))
        editor.apply([editor.inserting(holder, [markup.tag(tag, {"name": name, **attributes}, children)])])
    return f"{parent}/{name}".lstrip("/")


def material(editor: SceneEditor, name: str, parent: str = "") -> str:
    """Return the path of one of `MATERIALS`, which is added if the text has none of that name."""
    present = editor.outline[parent].children.get(name)
    if present and present.tag == "pmat":
        return present.path
    figures = dict(zip(("density", "static_friction", "dynamic_friction", "cor"), MATERIALS[name], strict=True))
    rolling = f"{MILLIMETRE.from_si(_ROLLING[name] * usual_size(editor.model) / 2):.3g}mm"
    return add_element(editor, "pmat", figures | {"rolling_friction": rolling}, name=name, parent=parent)


def add_primitive(editor: SceneEditor, kind: str, foot: Vec3) -> str:
    """Add a wooden body that stands on a point."""
    with editor.change(f"Add {kind.title()}") as outline:
        model, width = outline.model, usual_size(outline.model)

        def lengths(*shares: float) -> str:
            return value_text.numbers([width * share for share in shares], LENGTH, outline.root.units)

        shape = {"size": lengths(1, 1, 1)} if kind == "box" else {"radius": lengths(0.5)}
        upright = kind in ("cylinder", "capsule")
        if upright:
            shape["height"] = lengths(1)
        centre = add(foot, scale(model.up_vector, width * (1 if kind == "capsule" else 0.5)))
        frame = {"axis": "y"} if upright and model.up == "y" else {}
        return _add_body(editor, kind, Pose(centre), kind, shape, frame)


def mesh_bounds(file: Path) -> FloatArray:
    """Return the least and the greatest corner of a mesh, in its own unit."""
    from sim_backend.formats.meshes.store import load_mesh

    return point_bounds(load_mesh(file).mesh.vertices)


def add_mesh(editor: SceneEditor, file: Path, unit: float, up: str, foot: Vec3) -> str:
    """Add a mesh whose unit is so many metres, with its axis `up` upwards, standing on a point."""
    with editor.change("Add Mesh") as outline:
        model, folder = outline.model, editor.document(outline.own(outline.root)).path.parent
        turn = upright_rotation(up, model.up)
        corners = mesh_bounds(file) * unit @ rotation_matrix(turn).T
        sole = corners.mean(axis=0) - np.abs(corners[1] - corners[0]) / 2 * model.up_vector
        shape = {"filename": value_text.relative_name(absolute(file), folder), "scale": f"{unit:.12g}"}
        return _add_body(editor, file.stem, Pose(vec3(foot - sole), turn), "mesh", shape, {})


def add_robot(editor: SceneEditor, source: str, foot: Vec3) -> str:
    """Place a robot, given by name or by file."""
    file = formats.locate(source)
    with editor.change("Add Robot") as outline:
        folder = editor.document(outline.own(outline.root)).path.parent
        attributes = {
            "source": robot_source(file, folder),
            **value_text.pose_attributes(Pose(foot), outline.root.units),
        }
        path = add_element(editor, "robot", attributes, name=robot_name(file))
        editor.refresh()
        if home := editor.model.robot[path].home:
            node = editor.outline[path]
            editor.apply([editor.inserting(node, pose_elements(editor.model, path, home, node.units))])
            editor.refresh()
        model, height = editor.model, float(np.dot(foot, editor.model.up_vector))
        parts = [(body, body.pose) for body in model.bodies if model.robot[path].owns(body.path)]
        sunken = height - float(bounds(parts, model.meshes)[0] @ model.up_vector)
        if sunken > 0.002:
            node, raised = editor.outline[path], Pose(add(foot, scale(model.up_vector, sunken)))
            editor.apply(editor.setting(node, value_text.pose_changes(node, raised)))
        return path


def pose_elements(model: Model, robot: str, positions: Mapping[str, float], units: Units) -> list[str]:
    """Return a `pose` element for each of these axes of a robot."""

    def element(axis: str, position: float) -> str:
        value = value_text.numbers([position], ANGLE if model.axis[axis].turns else LENGTH, units)
        return markup.tag("pose", {"joint": axis.removeprefix(f"{robot}/"), "value": value})

    return [element(axis, position) for axis, position in positions.items()]


def robot_source(file: Path, folder: Path) -> str:
    """Return a robot's name if the library finds it by that, and otherwise its path."""
    try:
        if formats.locate(robot_name(file)) == file:
            return robot_name(file)
    except LinkworkError:
        pass
    return value_text.relative_name(file, folder)


def add_device(editor: SceneEditor, kind: str, pose: Pose, **settings: str) -> str:
    """Add a `light` or a `camera`, on a fixed body of its own by which it is moved."""
    with editor.change(f"Add {kind.title()}") as outline:
        parts = [markup.tag("connector", {"name": "centre"}), markup.tag(kind, {"name": kind, **settings}),
                 markup.tag("attach", {"connector": "centre", kind: kind})]  # fmt: skip
        attributes = value_text.pose_attributes(pose, outline.root.units) | {"dynamical": "false"}
        return add_element(editor, "body", attributes, parts, name=kind)


def _colour(outline: Outline, tag: str) -> str:
    """Return the kind's own colour or a spare one, whichever is rarest, so that a box shows on its table."""
    bodies = [node for path in outline.model.body if (node := outline.nodes.get(path))]
    looks = (attach.target("vmat") for pairs in outline.attachments(bodies) for attach, _ in pairs)
    used = Counter(look.written["colorname"].text for look in looks if look and "colorname" in look.written)
    return min((_COLOURS[tag], *_SPARE_COLOURS), key=used.__getitem__)


def _add_body(
    editor: SceneEditor, name: str, pose: Pose, tag: str, shape: Mapping[str, str], frame: Mapping[str, str]
) -> str:
    attach = {"connector": "centre", "shape": "shape", "vmat": "colour", "pmat": material(editor, "wood")}
    parts = [
        markup.tag("connector", {"name": "centre", **frame}),
        markup.tag(tag, {"name": "shape", **shape}),
        markup.tag("vmat", {"name": "colour", "colorname": _colour(editor.outline, tag)}),
        markup.tag("attach", attach),
    ]
    attributes = value_text.pose_attributes(pose, editor.outline.root.units) | {"auto_mass": "true"}
    return add_element(editor, "body", attributes, parts, name=name)


def upright_rotation(own_up: str, scene_up: str) -> Quat:
    """Return the rotation that stands a thing whose up axis is y or z upright in a scene."""
    return NO_ROTATION if own_up == scene_up else axis_angle((1, 0, 0), math.pi / 2 * (1 if own_up == "y" else -1))
