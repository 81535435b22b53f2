"""The fixtures of a lab: walls, a line or a picture on the floor, and furniture. All are ordinary fixed bodies."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sim_backend.editing import markup
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.adding import add_element, material
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.syntax.units import LENGTH
from sim_backend.model.pose import NO_ROTATION, FloatArray, Pose, Vec3, axis_angle, vec3
from sim_backend.model.source import LinkworkError

MOST_CORNERS = 200
_PICTURE_THICKNESS, _LINE_THICKNESS = 0.0005, 0.001
"""A line is thicker than a picture, so that it shows on top of one. Neither collides."""


class Board(NamedTuple):
    """One box of a piece of furniture, in a frame that stands on the floor with z up."""

    name: str
    size: Vec3
    centre: Vec3
    slope: float = 0.0
    """The board rises along x at this angle."""


def _table(length: float, width: float, height: float) -> list[Board]:
    top = min(length, width, height) / 20
    leg = (1.5 * top, 1.5 * top, height - top)
    places = itertools.product((-1, 1), repeat=2)
    centres = [(x * (length / 2 - 2 * top), y * (width / 2 - 2 * top), leg[2] / 2) for x, y in places]
    legs = [Board(f"leg{number}", leg, centre) for number, centre in enumerate(centres, 1)]
    return [Board("top", (length, width, top), (0, 0, height - top / 2)), *legs]


def _bin(length: float, width: float, height: float) -> list[Board]:
    wall = min(length, width, height) / 20
    boards = [Board("bottom", (length - 2 * wall, width - 2 * wall, wall), (0, 0, wall / 2))]
    for number, way in enumerate((-1, 1), 1):
        boards += [
            Board(f"side{number}", (length, wall, height), (0, way * (width - wall) / 2, height / 2)),
            Board(f"end{number}", (wall, width - 2 * wall, height), (way * (length - wall) / 2, 0, height / 2)),
        ]
    return boards


def _ramp(length: float, width: float, height: float) -> list[Board]:
    """The slope's surface starts exactly at the floor, so that a small wheel meets no step. A landing follows it."""
    run, thickness = 0.75 * length, min(length, height) / 10
    slope = math.atan2(height, run)
    centre = ((run - length + thickness * math.sin(slope)) / 2, 0, (height - thickness * math.cos(slope)) / 2)
    landing = Board("landing", (length - run, width, height), (run / 2, 0, height / 2))
    return [Board("slope", (math.hypot(run, height), width, thickness), centre, slope), landing]


class Furniture(NamedTuple):
    """A kind of furniture: its boards for a given length, width and height, and its usual size and colour."""

    boards: Callable[[float, float, float], list[Board]]
    size: Vec3
    colour: str


FURNITURE = {
    "table": Furniture(_table, (1.2, 0.8, 0.75), "#c9a876"),
    "bin": Furniture(_bin, (0.4, 0.3, 0.2), "#3b6fb6"),
    "ramp": Furniture(_ramp, (1.2, 0.5, 0.1), "#8e9aab"),
}


def in_scene_axes(up: str, vector: Sequence[float]) -> Vec3:
    """Return a vector that is given with z up in the axes of a scene."""
    x, y, z = vector
    return (x, y, z) if up == "z" else (x, z, -y)


def add_furniture(editor: SceneEditor, kind: str, size: Vec3, foot: Vec3) -> str:
    """Add one of `FURNITURE`, of that length, width and height, standing on a point."""
    with editor.change(f"Add {kind.title()}") as outline:
        up, wood = outline.model.up, material(editor, "wood")
        parts = [markup.tag("vmat", {"name": "colour", "colorname": FURNITURE[kind].colour})]
        for board in FURNITURE[kind].boards(*size):
            pose = Pose(in_scene_axes(up, board.centre), axis_angle(in_scene_axes(up, (0, -1, 0)), board.slope))
            parts += _shape(editor, board.name, pose, _box(editor, board.size), pmat=wood)
        return add_element(editor, "body", _fixed(editor, Pose(foot)), parts, name=kind)


def add_walls(editor: SceneEditor, corners: Sequence[Vec3], height: float, thickness: float) -> str:
    """Add a group with one wall from each corner to the next. The corners are on the floor, mid-way through a wall."""
    with editor.change("Add Walls") as outline:
        points, wood = _checked(corners), material(editor, "wood")
        rise = np.array(outline.model.up_vector) * height / 2
        parts = [markup.tag("vmat", {"name": "colour", "colorname": "#c8cdd6"})]
        for number, (pose, length) in enumerate(_segments(editor, points + rise), 1):
            shape = _shape(editor, "shape", Pose(), _box(editor, (length + thickness, thickness, height)), pmat=wood)
            parts.append(markup.tag("body", {"name": f"wall{number}", **_fixed(editor, pose)}, shape))
        return add_element(editor, "namespace", {}, parts, name="walls")


def add_line(editor: SceneEditor, corners: Sequence[Vec3], width: float) -> str:
    """Add a black line through points of the floor, for a line sensor or a camera to see."""
    with editor.change("Add Line") as outline:
        points, up = _checked(corners), np.array(outline.model.up_vector)
        local = points - points[0] + up * _LINE_THICKNESS / 2
        radius, height = _lengths(editor, width / 2), _lengths(editor, _LINE_THICKNESS)
        parts = [
            markup.tag("vmat", {"name": "colour", "colorname": "#101010", "specular": "0"}),
            markup.tag("cylinder", {"name": "corner", "radius": radius, "height": height, "collision": "false"}),
        ]
        for number, (pose, length) in enumerate(_segments(editor, local), 1):
            box = _box(editor, (length, width, _LINE_THICKNESS)) | {"collision": "false"}
            parts += _shape(editor, f"piece{number}", pose, box)
        for number, point in enumerate(local, 1):
            place = {"name": f"corner{number}", "trn": _lengths(editor, *point), "axis": outline.model.up}
            attach = {"connector": place["name"], "shape": "corner", "vmat": "colour"}
            parts += [markup.tag("connector", place), markup.tag("attach", attach)]
        return add_element(editor, "body", _fixed(editor, Pose(vec3(points[0]))), parts, name="line")


def rounded(corners: Sequence[Vec3]) -> list[Vec3]:
    """Return a line with its corners cut twice by Chaikin's rule. A line that ends where it starts stays closed."""
    points, closed = np.array(corners, dtype=float), corners[0] == corners[-1]
    for _ in range(2 if len(corners) > 2 else 0):
        cuts = np.stack([0.75 * points[:-1] + 0.25 * points[1:], 0.25 * points[:-1] + 0.75 * points[1:]], 1)
        inner = cuts.reshape(-1, 3)
        points = np.vstack([inner, inner[:1]] if closed else [points[:1], inner[1:-1], points[-1:]])
    return [vec3(point) for point in points]


def picture_aspect(file: Path) -> float:
    """Return a picture's height over its width."""
    from PIL import Image

    try:
        with Image.open(file) as picture:
            return picture.height / picture.width
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        raise LinkworkError(f'"{file.name}" cannot be read as a picture: {error}.') from error


def add_picture(editor: SceneEditor, file: Path, width: float, foot: Vec3) -> str:
    """Lay a picture of that width on the floor, with its middle at a point and its right side towards +x."""
    with editor.change("Add Floor Picture") as outline:
        up, folder = outline.model.up, editor.document(outline.own(outline.root)).path.parent
        texture = value_text.relative_name(absolute(file), folder)
        face_up = NO_ROTATION if up == "z" else axis_angle((1, 0, 0), -math.pi / 2)
        box = {"size": _lengths(editor, width, width * picture_aspect(file), _PICTURE_THICKNESS), "collision": "false"}
        parts = [
            markup.tag("vmat", {"name": "colour", "texture": texture, "diffuse": "1", "specular": "0"}),
            *_shape(editor, "picture", Pose(in_scene_axes(up, (0, 0, _PICTURE_THICKNESS / 2)), face_up), box),
        ]
        return add_element(editor, "body", _fixed(editor, Pose(foot)), parts, name=file.stem)


def _checked(corners: Sequence[Vec3]) -> FloatArray:
    distinct = [corner for corner, _ in itertools.groupby(corners)]
    if len(distinct) < 2:
        raise LinkworkError("It needs at least two different corners.")
    return np.array(distinct, dtype=float)


def _segments(editor: SceneEditor, points: FloatArray) -> list[tuple[Pose, float]]:
    """Return the frame at the middle of each segment, whose x lies along it, and the segment's length."""
    up = editor.model.up_vector
    left = np.cross(up, (1, 0, 0))
    return [
        (Pose(vec3(start + along / 2), axis_angle(up, math.atan2(along @ left, along[0]))), math.hypot(*along))
        for start, along in zip(points, np.diff(points, axis=0), strict=False)
    ]


def _lengths(editor: SceneEditor, *values: float) -> str:
    return value_text.numbers(values, LENGTH, editor.outline.root.units)


def _box(editor: SceneEditor, size: Vec3) -> dict[str, str]:
    """Return the attributes of a box of that length, width and height."""
    return {"size": _lengths(editor, *map(abs, in_scene_axes(editor.model.up, size)))}


def _fixed(editor: SceneEditor, pose: Pose) -> dict[str, str]:
    return value_text.pose_attributes(pose, editor.outline.root.units) | {"dynamical": "false", "auto_mass": "true"}


def _shape(editor: SceneEditor, name: str, pose: Pose, box: dict[str, str], **materials: str) -> list[str]:
    return [
        markup.tag("connector", {"name": f"{name}_at", **value_text.pose_attributes(pose, editor.outline.root.units)}),
        markup.tag("box", {"name": name, **box}),
        markup.tag("attach", {"connector": f"{name}_at", "shape": name, "vmat": "colour", **materials}),
    ]
