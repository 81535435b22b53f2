"""A scene's root, its surroundings, and the robots placed in it."""

from __future__ import annotations

from sim_backend.formats.elements.bodies import MATERIALS
from sim_backend.formats.elements.common import AXES, PARTS, PLACE, amount, flag, part, path, plain
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A

SCENE_ELEMENTS = (
    part(
        "scene",
        "The root of a scene file.",
        A("format", "integer", "The version of the file format.", "1", bound="positive"),
        A("up", "choice", "The axis that points up.", "y", options=("y", "z")),
        amount("timestep", "The length of a step of the simulation.", "", u.TIME, "positive"),
        flag("equilibrate", "Whether cables, wires and what hangs on them start at rest under gravity.", False),
        children=PARTS,
    ),
    plain("desc", "Its text describes the robot or scene in the library."),
    part("ground", "An endless plane at height 0. Without a pmat its friction is 1.", *MATERIALS, scene_only=True),
    part("sky", "A backdrop.", scene_only=True),
    part(
        "view",
        "The opening camera.",
        A("eye", "vector", "Where it stands.", "", u.LENGTH, required=True),
        A("target", "vector", "What it looks at.", "0 0 0", u.LENGTH),
        scene_only=True,
    ),
    part(
        "robot",
        "Places a robot, with its conf file and saved joint positions. Without a name it takes its file's.",
        A("source", "file", "A robot's name, or a path relative to this file.", options=(".xml",), required=True),
        *PLACE,
        flag("free", "Frees or fixes its base. Unstated, its own files decide.", False),
        flag("controllers", "If false, it comes without its own controllers, for the scene to drive.", True),
        path("mount", "Fixes its base to this connector, in whose frame trn and rot then count.", "connector"),
        children=("pose",),
        scene_only=True,
    ),
    plain(
        "pose",
        "The position of a joint in a target. In a robot, the joint starts there, and its drive holds it there.",
        path("joint", "A joint with one axis, or an axis.", *AXES, required=True),
        A("value", "real", "The position.", "", u.ANGLE, u.LENGTH, required=True),
    ),
)
