"""Every element and attribute of robot, conf and scene files. The reader, the editor and the manual all go by this."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.formats import units as u
from sim_backend.formats.cable_elements import CABLE_ELEMENTS, CABLE_PARTS
from sim_backend.formats.schema import AttributeSpec as A
from sim_backend.formats.schema import Bound, ElementSpec
from sim_backend.model.joints import AXIS_NAMES

SHAPES = ("box", "sphere", "cylinder", "capsule", "mesh")
JOINTS = (
    *("hinge", "slider", "balljoint", "universaljoint", "fixjoint", "freejoint", "spring", "joint6"),
    *("point_to_point", "point_to_line", "point_to_plane", "line_to_line", "plane_to_plane", "distance", "conic_limit"),
)
AXES = (*JOINTS, "axis")
ANYWHERE = ("attr", "var", "for")
MESH_ENDINGS = (".stl", ".obj", ".3ds", ".dae", ".ply", ".gltf", ".glb")
_PARTS = (
    *("namespace", "body", "connector", "pmat", "vmat", *SHAPES, "camera", "light", "attach", *JOINTS, "gear"),
    *("gravity", "contact_group", "module", "import", "desc", "ground", "sky", "view", "robot", "controllers"),
    *("program", *CABLE_PARTS),
)
UNIT_ATTRIBUTES = (
    A("unit_length", "unit", "The unit of bare lengths.", "m", u.LENGTH),
    A("unit_rotation", "unit", "The unit of bare angles.", "rad", u.ANGLE),
    A("unit_mass", "unit", "The unit of bare masses.", "kg", u.MASS),
    A("unit_time", "unit", "The unit of bare times.", "s", u.TIME),
)
"""Any element may state these, for itself and its children."""


def _path(name: str, help: str, *targets: str, required: bool = False) -> A:
    return A(name, "path", help, options=targets, required=required)


def _flag(name: str, help: str, default: bool) -> A:
    return A(name, "boolean", help, str(default).lower())


def _amount(name: str, help: str, default: str, dimension: u.Dimension, bound: Bound = "not negative") -> A:
    return A(name, "real", help, default, dimension, bound=bound)


def _direction(name: str, help: str, default: str = "") -> A:
    return A(name, "direction", help, default, bound="not zero")


_NAME = A("name", "name", "Its name in paths. Without one it is named after its tag; a repeat gets _2, _3 and so on.")
_PLACE = (
    A("trn", "vector", "Its position in the element that encloses it.", "0 0 0", u.LENGTH),
    A("rot", "rotation", "Its orientation in the element that encloses it.", "1 0 0 0", u.ANGLE),
)
_SHAPE = (
    _flag("collision", "Whether it makes contact.", True),
    _flag("visual", "Whether it is drawn.", True),
    _flag("mass", "Whether it counts towards auto_mass.", True),
    A("auto_texcoord", "choice", "How a texture is projected onto it.", options=("box", "sphere")),
    A("texture_scale", "vector", "Multiplies its texture coordinates.", "1 1", size=2),
    A("texture_offset", "vector", "Is added to its texture coordinates.", "0 0", size=2),
)
_RADIUS = _amount("radius", "Its radius.", "1", u.LENGTH, "positive")
_JOINT = (
    _path("sock", "The connector that holds the plug.", "connector", required=True),
    _path("plug", "The connector that moves. At zero it coincides with the socket.", "connector", required=True),
    _flag("enabled", "Whether it holds at the start.", True),
    _flag("collide", "Whether its two bodies make contact with each other.", False),
    _amount("break_force", "Past this force it lets go for good.", "", u.FORCE, "positive"),
    _amount("break_torque", "Past this torque it lets go for good.", "", u.TORQUE, "positive"),
)
_SPRING = A("spring", "real", "The drive's stiffness.", "0", u.ANGULAR_STIFFNESS, u.STIFFNESS, bound="not negative")
_DAMPER = A("damper", "real", "The drive's damping.", "0", u.ANGULAR_DAMPING, u.DAMPING, bound="not negative")
_FLIM = A("flim", "real", "The most that the drive exerts.", "", u.TORQUE, u.FORCE, bound="not negative")
AXIS_ATTRIBUTES = (
    A("range", "interval", "The least and the greatest position.", "", u.ANGLE, u.LENGTH),
    A("vrange", "interval", "The least and the greatest speed.", "", u.ANGULAR_SPEED, u.SPEED),
    _FLIM,
    _SPRING,
    _DAMPER,
    A("pos", "real", "The position at the start.", "0", u.ANGLE, u.LENGTH),
    A("vel", "real", "The speed at the start.", "0", u.ANGULAR_SPEED, u.SPEED),
    A("targetpos", "real", "Where the spring pulls.", "0", u.ANGLE, u.LENGTH),
    A("targetvel", "real", "The speed that the damper seeks.", "0", u.ANGULAR_SPEED, u.SPEED),
    _flag("cyclic", "Whether a turning axis with no range takes the shorter way to its target.", True),
    A("rest", "real", "The position that inverse kinematics prefers.", "0", u.ANGLE, u.LENGTH),
    _amount("ik_stiffness", "How strongly inverse kinematics prefers it.", "0", u.NUMBER),
    _flag("ik_locked", "Whether inverse kinematics leaves this axis alone.", False),
)
_MATERIALS = (_path("vmat", "How it looks.", "vmat"), _path("pmat", "What it is made of.", "pmat"))
_CHANNEL = A("channel", "integer", "The controller's channel, from 0.", bound="not negative", required=True)
_GAIN = A("gain", "real", "Multiplies the value.", "1", None)


def _turning(*specs: A) -> tuple[A, ...]:
    return tuple(replace(spec, sliding=None) for spec in specs)


def _sliding(*specs: A) -> tuple[A, ...]:
    return tuple(replace(spec, dimension=spec.sliding or spec.dimension, sliding=None) for spec in specs)


def _part(tag: str, help: str, *attributes: A, children: tuple[str, ...] = (), scene_only: bool = False) -> ElementSpec:
    links = ("link",) if any(attribute.type == "path" for attribute in attributes) else ()
    return ElementSpec(tag, help, (_NAME, *attributes), children + links, scene_only)


def _plain(tag: str, help: str, *attributes: A, children: tuple[str, ...] = ()) -> ElementSpec:
    return ElementSpec(tag, help, attributes, children)


_BODIES = (
    _part("namespace", "Groups and places its children. It is the root of a robot's file.", *_PLACE, children=_PARTS),
    _part(
        "body",
        "A rigid body. In a tree of joints, only the root is placed by its own trn and rot.",
        *_PLACE,
        _amount("mass", "Its mass.", "1", u.MASS),
        A("inertia", "inertia", "About its centre of mass: one number, the diagonal, or all nine.", "1", u.INERTIA),
        A("center", "vector", "Its centre of mass.", "0 0 0", u.LENGTH),
        _flag("dynamical", "If false, forces do not move it, and it keeps its velocity.", True),
        _flag("stationary", "A hint for planners. It has no effect here.", False),
        _flag("auto_mass", "Take mass, centre and inertia from its shapes and their densities.", False),
        _flag("auto_tree", "Prefer it as the root of its tree.", False),
        A("vel", "vector", "Its velocity at the start, in the world frame.", "0 0 0", u.SPEED),
        A("angvel", "vector", "Its angular velocity at the start, in the world frame.", "0 0 0", u.ANGULAR_SPEED),
        _amount("linear_damping", "The rate at which its velocity dies away.", "0", u.RATE),
        _amount("angular_damping", "The rate at which its spin dies away.", "0", u.RATE),
        children=_PARTS,
    ),
    _part(
        "connector",
        "A frame on a body, where shapes, cameras, lights and joints attach.",
        *_PLACE,
        _direction("axis", "Its z, in place of rot."),
        _direction("normal", "Its x, in place of rot."),
        children=_PARTS,
    ),
    _part(
        "pmat",
        "A physical material. Two frictions combine as their geometric mean.",
        _amount("density", "For auto_mass.", "1", u.DENSITY),
        _amount("cor", "The coefficient of restitution.", "0.3", u.NUMBER, "from 0 to 1"),
        _amount("static_friction", "The coefficient of friction at rest.", "0.3", u.NUMBER),
        _amount("dynamic_friction", "The coefficient of friction while sliding.", "0.3", u.NUMBER),
        _amount("rolling_friction", "The torque that resists rolling, per unit of normal force.", "0", u.LENGTH),
        _amount("spring", "The stiffness of a contact. Zero is rigid.", "0", u.STIFFNESS),
        _amount("damper", "The damping of a contact.", "0", u.DAMPING),
    ),
    _part(
        "vmat",
        "A visual material.",
        A("colorname", "colorname", "A web colour, by name or as #rrggbb. It overrides diffuse."),
        A("diffuse", "color", "Red, green, blue and, if wanted, alpha.", "0.8"),
        A("ambient", "color", "It has no effect here: shade takes the diffuse colour."),
        A("specular", "color", "The colour of highlights.", "0.3"),
        A("emissive", "color", "The light that it gives off.", "0"),
        _amount("shininess", "Higher values make smaller highlights.", "40", u.NUMBER),
        _amount("alpha", "Its opacity.", "1", u.NUMBER, "from 0 to 1"),
        A("texture", "file", "An image, relative to this file.", options=(".png", ".jpg", ".jpeg", ".bmp", ".tga")),
    ),
    _part("box", "A box.", A("size", "vector", "Its full edge lengths.", "1 1 1", u.LENGTH, bound="positive"), *_SHAPE),
    _part("sphere", "A sphere.", _RADIUS, *_SHAPE),
    _part(
        "cylinder", "A cylinder along z.", _RADIUS, _amount("height", "Its length.", "1", u.LENGTH, "positive"), *_SHAPE
    ),
    _part("capsule", "A capsule along z.", _RADIUS, _amount("height", "Without its caps.", "1", u.LENGTH), *_SHAPE),
    _part(
        "mesh",
        "Triangles from a file. It collides as its convex hull, unless it says otherwise.",
        A("filename", "file", "The mesh, relative to this file.", options=MESH_ENDINGS, required=True),
        A("scale", "real", "Metres per unit of the mesh. Zero takes unit_length.", "0", None, bound="not negative"),
        A("mirror", "direction", "Reflects it along this direction, through its origin."),
        _flag("convex", "If false, it collides with its hollows open.", True),
        _flag("prism", "Like convex=false, and an open sheet is solid down to the plane through its origin.", False),
        _direction("prismdir", "Which way is up, for prism.", "0 0 1"),
        *_SHAPE,
    ),
    _part(
        "camera",
        "Looks along its connector's -z, with +y up.",
        _amount("fov", "The tangent of half its vertical angle of view.", "0.3", u.NUMBER, "positive"),
    ),
    _part(
        "light",
        "A lamp at its connector.",
        A("color", "color", "Red, green and blue.", "1"),
        A("colorname", "colorname", "A web colour, by name or as #rrggbb. It overrides color."),
        _flag("directional", "Shine from far away, along the connector's -z.", False),
    ),
    _part(
        "attach",
        "Puts a shape, a camera or a light on a connector.",
        _path("connector", "Where it goes.", "connector", required=True),
        _path("shape", "The shape, which is centred on the connector.", *SHAPES),
        *_MATERIALS,
        _path("camera", "The camera.", "camera"),
        _path("light", "The light.", "light"),
    ),
    _part(
        "gravity",
        "The outermost file that states it wins.",
        A("accel", "vector", "Its acceleration.", "", u.ACCELERATION),
    ),
    _part(
        "contact_group",
        "Turns contact on or off among the bodies and cables that it links. A later group overrules an earlier one.",
        _flag("enable", "Whether they make contact.", True),
        _flag("all_bodies", "Take every body at this level and below.", False),
        children=("link",),
    ),
)
_JOINTS = (
    _part("hinge", "Turns about z.", *_JOINT, *_turning(*AXIS_ATTRIBUTES)),
    _part("slider", "Slides along z.", *_JOINT, *_sliding(*AXIS_ATTRIBUTES)),
    _part(
        "balljoint",
        "Turns freely, with a drive towards an orientation.",
        *_JOINT,
        *_turning(_SPRING, _DAMPER, _FLIM),
        A("pos", "rotation", "The orientation at the start.", "1 0 0 0", u.ANGLE),
        A("targetpos", "rotation", "Where the spring pulls.", "1 0 0 0", u.ANGLE),
        A("vel", "vector", "The angular velocity at the start, in the socket's axes.", "0 0 0", u.ANGULAR_SPEED),
        A("targetvel", "vector", "The angular velocity that the damper seeks.", "0 0 0", u.ANGULAR_SPEED),
    ),
    _part(
        "universaljoint",
        "Turns about x, then about the new y.",
        *_JOINT,
        A("pos", "vector", "The two angles at the start.", "0 0", u.ANGLE, size=2),
        A("vel", "vector", "Their speeds.", "0 0", u.ANGULAR_SPEED, size=2),
    ),
    _part("fixjoint", "Locks the two frames together.", *_JOINT),
    _part(
        "freejoint",
        "Moves in all six ways.",
        *_JOINT,
        A("pos", "vector", "The plug's position in the socket at the start.", "0 0 0", u.LENGTH),
        A("ori", "rotation", "Its orientation.", "1 0 0 0", u.ANGLE),
        A("vel", "vector", "Its velocity.", "0 0 0", u.SPEED),
        A("angvel", "vector", "Its angular velocity.", "0 0 0", u.ANGULAR_SPEED),
    ),
    _part("spring", "Pulls the two origins together, and turns freely.", *_JOINT, *_sliding(_SPRING, _DAMPER)),
    _part("joint6", "Every axis is locked, except those that it lists.", *_JOINT, children=("axis",)),
    _plain(
        "axis",
        "Frees one axis of a joint6, or limits it to a range.",
        A("name", "choice", "swing1 turns about x, swing2 about y, twist about z.", options=AXIS_NAMES, required=True),
        *AXIS_ATTRIBUTES,
    ),
    _part("point_to_point", "Keeps the two origins together.", *_JOINT),
    _part("point_to_line", "Keeps the plug's origin on the socket's z axis.", *_JOINT),
    _part(
        "point_to_plane",
        "Keeps the plug's origin on the socket's xy plane.",
        *_JOINT,
        A("range", "interval", "How far below and above the plane it may go.", "0 0", u.LENGTH),
    ),
    _part("line_to_line", "Keeps the two z axes on one line.", *_JOINT),
    _part("plane_to_plane", "Keeps the two xy planes together.", *_JOINT),
    _part(
        "distance",
        "Keeps the two origins a distance apart.",
        *_JOINT,
        _amount("distance", "That distance.", "0", u.LENGTH),
        A("range", "interval", "The least and the greatest distance, instead.", "", u.LENGTH, bound="not negative"),
    ),
    _part(
        "conic_limit",
        "Keeps the two z axes within an angle of each other.",
        *_JOINT,
        _amount("angle", "That angle.", "0", u.ANGLE),
    ),
    _part(
        "gear",
        "Ties two axes, both ways: down = ratio × up + offset.",
        _path("up", "A joint with one axis, or an axis.", *AXES, required=True),
        _path("down", "A joint with one axis, or an axis.", *AXES, required=True),
        A("ratio", "real", "How far down moves for each unit of up, in SI.", "1", None, bound="not zero"),
        A("offset", "real", "Where down is when up is at zero.", "0", u.ANGLE, u.LENGTH),
        A("type", "choice", "Whether it ties positions, or only speeds.", "vel", options=("vel", "pos")),
    ),
)
_REUSE = (
    _plain(
        "attr",
        "Gives any attributes as defaults to the elements that follow, until its parent closes.",
        *UNIT_ATTRIBUTES,
    ),
    _plain(
        "var",
        "Sets a variable for the elements that follow, until its parent closes.",
        A("name", "name", "$name in any value is replaced by the variable's text.", required=True),
        A("value", "text", "The text."),
    ),
    _plain(
        "for",
        "Repeats its children.",
        A("var", "name", "The variable that counts."),
        A("begin", "integer", "Its first value.", "0"),
        A("end", "integer", "One past its last value.", required=True),
    ),
    _part("module", "Holds elements for an import to copy. Alone it makes nothing.", children=_PARTS),
    _part(
        "import",
        "A namespace that holds a copy of a module's children, or of those of another file's root.",
        _path("path", "The module.", "module"),
        A("filename", "file", "The file, relative to this one.", options=(".xml",)),
        _flag("merge", "Put the copy straight into the enclosing element, with no namespace, trn or rot.", False),
        *_PLACE,
        children=_PARTS,
    ),
    _plain(
        "link",
        "A path attribute of its parent, written as a child; or a member of a contact group.",
        A("name", "name", "The attribute."),
        _path("path", "What it names.", "body", "cable", required=True),
    ),
)
_SCENES = (
    _part(
        "scene",
        "The root of a scene file.",
        A("format", "integer", "The version of the file format.", "1", bound="positive"),
        A("up", "choice", "The axis that points up.", "y", options=("y", "z")),
        _amount("timestep", "The length of a step of the simulation.", "", u.TIME, "positive"),
        children=_PARTS,
    ),
    _plain("desc", "Its text describes the robot or scene in the library."),
    _part("ground", "An endless plane at height 0. Without a pmat its friction is 1.", *_MATERIALS, scene_only=True),
    _part("sky", "A backdrop.", scene_only=True),
    _part(
        "view",
        "The opening camera.",
        A("eye", "vector", "Where it stands.", "", u.LENGTH, required=True),
        A("target", "vector", "What it looks at.", "0 0 0", u.LENGTH),
        scene_only=True,
    ),
    ElementSpec(
        "program",
        "What the robots do while the cables are checked.",
        (A("filename", "file", "A table over time, relative to this file.", options=(".csv",), required=True),),
        scene_only=True,
    ),
    _part(
        "robot",
        "Places a robot, with its conf file and saved joint positions. Without a name it takes its file's.",
        A("source", "file", "A robot's name, or a path relative to this file.", options=(".xml",), required=True),
        *_PLACE,
        _flag("free", "Unfix its base.", False),
        _flag("controllers", "If false, it comes without its own controllers, for the scene to drive.", True),
        _path("mount", "Fixes its base to this connector, in whose frame trn and rot then count.", "connector"),
        children=("pose",),
        scene_only=True,
    ),
    _plain(
        "pose",
        "Starts a joint of the robot at a position, which is also its target.",
        _path("joint", "A joint with one axis, or an axis.", *AXES, required=True),
        A("value", "real", "The position.", "", u.ANGLE, u.LENGTH, required=True),
    ),
)
_CONF = (
    _plain(
        "conf",
        "The root of a conf file. It may have any name.",
        children=("desc", "root", "orientation", "drive", "assembly", "controllers"),
    ),
    _plain(
        "root",
        "Names the robot's base.",
        _path("path", "The body.", "body", required=True),
        _flag("free", "Unfix it, so that the robot can travel.", False),
    ),
    _plain(
        "drive",
        "Changes an axis's drive. What it leaves out stays as the robot's file has it.",
        _path("path", "A joint with one axis, or an axis.", *AXES, required=True),
        *(replace(gain, default="") for gain in (_SPRING, _DAMPER, _FLIM)),
    ),
    _plain(
        "orientation",
        "Stands the robot upright in any scene.",
        _direction("front", "Its forward direction, which is turned onto the scene's +x."),
        _direction("up", "Its up direction, which is turned onto the scene's."),
        A("offset", "real", "The height of the ground, seen from its origin.", "0", u.LENGTH),
    ),
    _plain(
        "assembly",
        "The stages by which the robot's loops are closed.",
        _amount("spring", "The stiffness of a locked joint.", "50", u.ANGULAR_STIFFNESS),
        _amount("damper", "Its damping.", "5", u.ANGULAR_DAMPING),
        children=("stage",),
    ),
    _plain(
        "stage",
        "One stage of assembly. What it sets lasts into later stages.",
        A("max_count", "integer", "The most steps that it takes.", "1000", bound="not negative"),
        children=("enable", "disable", "lock", "free"),
    ),
    _plain("enable", "Makes a joint hold.", _path("path", "The joint.", *JOINTS, required=True)),
    _plain("disable", "Makes a joint let go.", _path("path", "The joint.", *JOINTS, required=True)),
    _plain(
        "lock",
        "Drives an axis to a position.",
        _path("path", "A joint with one axis, or an axis.", *AXES, required=True),
        A("angle", "real", "The position.", "0", u.ANGLE, u.LENGTH),
    ),
    _plain(
        "free", "Turns an axis's drive off.", _path("path", "A joint with one axis, or an axis.", *AXES, required=True)
    ),
    ElementSpec(
        "controllers", "The controllers of a robot, in its conf file, or of a scene.", (), ("controller",), True
    ),
    _plain(
        "controller",
        "Turns inputs into outputs at every step.",
        A("name", "name", "Its law: tank, through, or the name of a plug-in.", required=True),
        children=("input", "output", "reverse", "hint"),
    ),
    _plain(
        "hint",
        "A line of help in the view. A controller that has any shows those, in place of its list of keys.",
        A("text", "text", "What it says.", required=True),
        A("inputs", "text", "The keys and gamepad controls that it is about. Without any, it is a heading."),
        A("channel", "integer", "Show it only while this output channel is at value.", bound="not negative"),
        A("value", "integer", "That value.", "1"),
    ),
    _plain(
        "reverse",
        "Negates the gain of one output, such as one of many that a loop makes.",
        A("path", "signal", "The signal that the output writes.", required=True),
    ),
    _plain(
        "input",
        "Feeds a channel. Inputs on one channel add up.",
        _CHANNEL,
        A("path", "signal", "A key, a gamepad's control, or any other signal.", required=True),
        _GAIN,
    ),
    _plain(
        "output",
        "Writes a channel to a signal.",
        _CHANNEL,
        A("path", "signal", "A signal that can be written.", required=True),
        _GAIN,
        A(
            "type",
            "choice",
            "value writes gain × output; diff adds gain × output × dt.",
            "value",
            options=("value", "diff"),
        ),
    ),
)
SECTIONS = {"Bodies and shapes": _BODIES, "Joints": _JOINTS, "Reuse": _REUSE, "Scenes": _SCENES, "Conf files": _CONF}
SECTIONS["Cables"] = CABLE_ELEMENTS
ELEMENTS = {spec.tag: spec for section in SECTIONS.values() for spec in section}
