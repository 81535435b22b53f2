"""Conf files and controllers."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.formats.elements.common import AXES, JOINTS, SENSORS, amount, direction, flag, path, plain
from sim_backend.formats.elements.joints import DAMPER, FLIM, SPRING
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A
from sim_backend.formats.syntax.schema import ElementSpec

_CHANNEL = A("channel", "integer", "The controller's channel, from 0.", bound="not negative", required=True)
_GAIN = A("gain", "real", "Multiplies the value.", "1", None)
CONF_ELEMENTS = (
    plain(
        "conf",
        "The root of a conf file. It may have any name.",
        children=("desc", "root", "orientation", "gltf", "drive", "home", "assembly", "controllers", *SENSORS),
    ),
    plain(
        "home",
        "A joint's position when the robot is opened by itself or added to a scene. A saved state overrules it.",
        path("path", "A joint with one axis, or an axis.", *AXES, required=True),
        A("value", "real", "The position.", "", u.ANGLE, u.LENGTH, required=True),
    ),
    plain(
        "root",
        "Names the robot's base.",
        path("path", "The body.", "body", required=True),
        flag("free", "Unfix it, so that the robot can travel.", False),
    ),
    plain(
        "drive",
        "Changes an axis's drive. What it leaves out stays as the robot's file has it.",
        path("path", "A joint with one axis, or an axis.", *AXES, required=True),
        *(replace(gain, default="") for gain in (SPRING, DAMPER, FLIM)),
    ),
    plain(
        "orientation",
        "Stands the robot upright in any scene.",
        direction("front", "Its forward direction, which is turned onto the scene's +x."),
        direction("up", "Its up direction, which is turned onto the scene's."),
        A("offset", "real", "The height of the ground, seen from its origin.", "0", u.LENGTH),
    ),
    plain(
        "gltf",
        "Says how the glTF meshes of a URDF robot were modelled.",
        A("up", "choice", "Their up axis. y turns them onto z; z leaves them.", options=("y", "z"), required=True),
    ),
    plain(
        "assembly",
        "The stages by which the robot's loops are closed.",
        amount("spring", "The stiffness of a locked joint.", "50", u.ANGULAR_STIFFNESS),
        amount("damper", "Its damping.", "5", u.ANGULAR_DAMPING),
        children=("stage",),
    ),
    plain(
        "stage",
        "One stage of assembly. What it sets lasts into later stages.",
        A("max_count", "integer", "The most steps that it takes.", "1000", bound="not negative"),
        children=("enable", "disable", "lock", "free"),
    ),
    plain("enable", "Makes a joint hold.", path("path", "The joint.", *JOINTS, required=True)),
    plain("disable", "Makes a joint let go.", path("path", "The joint.", *JOINTS, required=True)),
    plain(
        "lock",
        "Drives an axis to a position.",
        path("path", "A joint with one axis, or an axis.", *AXES, required=True),
        A("angle", "real", "The position.", "0", u.ANGLE, u.LENGTH),
    ),
    plain(
        "free", "Turns an axis's drive off.", path("path", "A joint with one axis, or an axis.", *AXES, required=True)
    ),
    ElementSpec(
        "controllers", "The controllers of a robot, in its conf file, or of a scene.", (), ("controller",), True
    ),
    plain(
        "controller",
        "Turns inputs into outputs at every step.",
        A("name", "name", "Its law: tank, through, or the name of a plug-in.", required=True),
        path(
            "robot", "In a scene, the robot that it is for. Signals are then looked for in that robot first.", "robot"
        ),
        children=("input", "output", "reverse", "hint"),
    ),
    plain(
        "hint",
        "A line of help in the view. A controller that has any shows those, in place of its list of keys.",
        A("text", "text", "What it says.", required=True),
        A("inputs", "text", "The keys and gamepad controls that it is about. Without any, it is a heading."),
        A("channel", "integer", "Show it only while this output channel is at value.", bound="not negative"),
        A("value", "integer", "That value.", "1"),
    ),
    plain(
        "reverse",
        "Negates the gain of one output, such as one of many that a loop makes.",
        A("path", "signal", "The signal that the output writes.", required=True),
    ),
    plain(
        "input",
        "Feeds a channel. Inputs on one channel add up.",
        _CHANNEL,
        A("path", "signal", "A key, a gamepad's control, or any other signal.", required=True),
        _GAIN,
    ),
    plain(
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
