"""What the sections of the table share: the families of elements, and short ways to write an entry."""

from __future__ import annotations

from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A
from sim_backend.formats.syntax.schema import Bound, ElementSpec

SHAPES = ("box", "sphere", "cylinder", "capsule", "mesh")
JOINTS = (
    *("hinge", "slider", "balljoint", "universaljoint", "fixjoint", "freejoint", "spring", "joint6"),
    *("point_to_point", "point_to_line", "point_to_plane", "line_to_line", "plane_to_plane", "distance", "conic_limit"),
)
AXES = (*JOINTS, "axis")
SENSORS = ("range_sensor", "lidar", "imu", "touch_sensor", "line_sensor", "encoder", "gps", "camera_sensor")
ANYWHERE = ("attr", "var", "for")
STEP_ENDINGS = (".step", ".stp")
MESH_ENDINGS = (".stl", ".obj", ".3ds", ".dae", ".ply", ".gltf", ".glb", *STEP_ENDINGS)
PARTS = (
    *("namespace", "body", "connector", "pmat", "vmat", *SHAPES, "camera", "light", "attach", *JOINTS, "gear"),
    "bar",
    *("gravity", "contact_group", "module", "import", "desc", "ground", "sky", "view", "robot", "controllers"),
    *("target", "program", "suction_cup"),
    *("cable_material", "cable", "wire", "fluid", "gripper"),
    "study",
    *SENSORS,
)
UNIT_ATTRIBUTES = (
    A("unit_length", "unit", "The unit of bare lengths.", "m", u.LENGTH),
    A("unit_rotation", "unit", "The unit of bare angles.", "rad", u.ANGLE),
    A("unit_mass", "unit", "The unit of bare masses.", "kg", u.MASS),
    A("unit_time", "unit", "The unit of bare times.", "s", u.TIME),
)
"""Any element may state these units, for itself and its children."""


def path(name: str, help: str, *targets: str, required: bool = False) -> A:
    return A(name, "path", help, options=targets, required=required)


def flag(name: str, help: str, default: bool) -> A:
    return A(name, "boolean", help, str(default).lower())


def amount(name: str, help: str, default: str, dimension: u.Dimension, bound: Bound = "not negative") -> A:
    return A(name, "real", help, default, dimension, bound=bound)


def direction(name: str, help: str, default: str = "") -> A:
    return A(name, "direction", help, default, bound="not zero")


NAME = A("name", "name", "Its name in paths. Without one it is named after its tag; a repeat gets _2, _3 and so on.")
PLACE = (
    A("trn", "vector", "Its position in the element that encloses it.", "0 0 0", u.LENGTH),
    A("rot", "rotation", "Its orientation in the element that encloses it.", "1 0 0 0", u.ANGLE),
)


def part(tag: str, help: str, *attributes: A, children: tuple[str, ...] = (), scene_only: bool = False) -> ElementSpec:
    links = ("link",) if any(attribute.type == "path" for attribute in attributes) else ()
    return ElementSpec(tag, help, (NAME, *attributes), children + links, scene_only)


def plain(tag: str, help: str, *attributes: A, children: tuple[str, ...] = ()) -> ElementSpec:
    return ElementSpec(tag, help, attributes, children)
