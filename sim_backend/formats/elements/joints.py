"""Joints, their axes, and gears."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.formats.elements.common import AXES, amount, flag, part, path, plain
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A
from sim_backend.model.joints import AXIS_NAMES

_JOINT = (
    path("sock", "The connector that holds the plug.", "connector", required=True),
    path("plug", "The connector that moves. At zero it coincides with the socket.", "connector", required=True),
    flag("enabled", "Whether it holds at the start.", True),
    flag("collide", "Whether its two bodies make contact with each other.", False),
    amount("break_force", "Past this force it breaks permanently.", "", u.FORCE, "positive"),
    amount("break_torque", "Past this torque it breaks permanently.", "", u.TORQUE, "positive"),
)
SPRING = A("spring", "real", "The drive's stiffness.", "0", u.ANGULAR_STIFFNESS, u.STIFFNESS, bound="not negative")
DAMPER = A("damper", "real", "The drive's damping.", "0", u.ANGULAR_DAMPING, u.DAMPING, bound="not negative")
FLIM = A("flim", "real", "The maximum force or torque of the drive.", "", u.TORQUE, u.FORCE, bound="not negative")
AXIS_ATTRIBUTES = (
    A("range", "interval", "The least and the greatest position.", "", u.ANGLE, u.LENGTH),
    A("vrange", "interval", "The least and the greatest speed.", "", u.ANGULAR_SPEED, u.SPEED),
    A(
        "acceleration",
        "real",
        "The acceleration that a program keeps to.",
        "",
        u.ANGULAR_ACCELERATION,
        u.ACCELERATION,
        bound="positive",
    ),
    FLIM,
    A(
        "no_load_speed",
        "real",
        "The drive's limit falls in a straight line, from flim at rest to nothing at this speed.",
        "",
        u.ANGULAR_SPEED,
        u.SPEED,
        bound="positive",
    ),
    SPRING,
    DAMPER,
    A("armature", "real", "The rotor's inertia times the gear ratio².", "0", u.INERTIA, u.MASS, bound="not negative"),
    replace(SPRING, name="passive_spring", help="The stiffness of a spring beside the drive, which flim does not cap."),
    A("passive_rest", "real", "Where the passive spring is unloaded.", "0", u.ANGLE, u.LENGTH),
    A("pos", "real", "The position at the start.", "0", u.ANGLE, u.LENGTH),
    A("vel", "real", "The speed at the start.", "0", u.ANGULAR_SPEED, u.SPEED),
    A("targetpos", "real", "Where the spring pulls.", "0", u.ANGLE, u.LENGTH),
    A("targetvel", "real", "The speed that the damper seeks.", "0", u.ANGULAR_SPEED, u.SPEED),
    flag("cyclic", "Whether a turning axis with no range takes the shorter way to its target.", True),
    A("rest", "real", "The position that inverse kinematics prefers.", "0", u.ANGLE, u.LENGTH),
    amount("ik_stiffness", "How strongly inverse kinematics prefers it.", "0", u.NUMBER),
    flag("ik_locked", "Whether inverse kinematics leaves this axis alone.", False),
)


def _turning(*specs: A) -> tuple[A, ...]:
    return tuple(replace(spec, sliding=None) for spec in specs)


def _sliding(*specs: A) -> tuple[A, ...]:
    return tuple(replace(spec, dimension=spec.sliding or spec.dimension, sliding=None) for spec in specs)


_START_TRN = A("start_trn", "vector", "The plug's position in the socket at the start, where free.", "0 0 0", u.LENGTH)
_START_ROT = A("start_rot", "rotation", "The plug's orientation in the socket at the start.", "1 0 0 0", u.ANGLE)
_START = (_START_TRN, _START_ROT)
JOINT_ELEMENTS = (
    part("hinge", "Turns about z.", *_JOINT, *_turning(*AXIS_ATTRIBUTES)),
    part("slider", "Slides along z.", *_JOINT, *_sliding(*AXIS_ATTRIBUTES)),
    part(
        "balljoint",
        "Turns freely, with a drive towards an orientation.",
        *_JOINT,
        *_turning(SPRING, DAMPER, FLIM),
        A("pos", "rotation", "The orientation at the start.", "1 0 0 0", u.ANGLE),
        A("targetpos", "rotation", "Where the spring pulls.", "1 0 0 0", u.ANGLE),
        A("vel", "vector", "The angular velocity at the start, in the socket's axes.", "0 0 0", u.ANGULAR_SPEED),
        A("targetvel", "vector", "The angular velocity that the damper seeks.", "0 0 0", u.ANGULAR_SPEED),
    ),
    part(
        "universaljoint",
        "Turns about x, then about the new y.",
        *_JOINT,
        A("pos", "vector", "The two angles at the start.", "0 0", u.ANGLE, size=2),
        A("vel", "vector", "Their speeds.", "0 0", u.ANGULAR_SPEED, size=2),
    ),
    part("fixjoint", "Locks the two frames together.", *_JOINT),
    part(
        "freejoint",
        "Has all six degrees of freedom.",
        *_JOINT,
        A("pos", "vector", "The plug's position in the socket at the start.", "0 0 0", u.LENGTH),
        A("ori", "rotation", "Its orientation.", "1 0 0 0", u.ANGLE),
        A("vel", "vector", "Its velocity.", "0 0 0", u.SPEED),
        A("angvel", "vector", "Its angular velocity.", "0 0 0", u.ANGULAR_SPEED),
    ),
    part(
        "spring",
        "A spring and a damper between the two origins. It turns freely.",
        *_JOINT,
        amount("length", "Its free length. At zero it pulls the origins together.", "0", u.LENGTH),
        amount("spring", "Its stiffness.", "0", u.STIFFNESS),
        amount("damper", "Its damping.", "0", u.DAMPING),
        *_START,
    ),
    part("joint6", "Every axis is locked, except those that it lists.", *_JOINT, children=("axis",)),
    plain(
        "axis",
        "Frees one axis of a joint6, or limits it to a range.",
        A("name", "choice", "swing1 turns about x, swing2 about y, twist about z.", options=AXIS_NAMES, required=True),
        *AXIS_ATTRIBUTES,
    ),
    part("point_to_point", "Keeps the two origins together.", *_JOINT, _START_ROT),
    part("point_to_line", "Keeps the plug's origin on the socket's z axis.", *_JOINT, *_START),
    part(
        "point_to_plane",
        "Keeps the plug's origin on the socket's xy plane.",
        *_JOINT,
        A("range", "interval", "How far below and above the plane it may go.", "0 0", u.LENGTH),
        *_START,
    ),
    part("line_to_line", "Keeps the two z axes on one line.", *_JOINT, *_START),
    part("plane_to_plane", "Keeps the two xy planes together.", *_JOINT, *_START),
    part(
        "distance",
        "Keeps the two origins a distance apart.",
        *_JOINT,
        amount("distance", "That distance.", "0", u.LENGTH),
        A("range", "interval", "The least and the greatest distance, instead.", "", u.LENGTH, bound="not negative"),
    ),
    part(
        "conic_limit",
        "Keeps the two z axes within an angle of each other.",
        *_JOINT,
        amount("angle", "That angle.", "0", u.ANGLE),
    ),
    part(
        "gear",
        "Couples two axes, both ways: down = ratio × up + offset.",
        path("up", "A joint with one axis, or an axis.", *AXES, required=True),
        path("down", "A joint with one axis, or an axis.", *AXES, required=True),
        A("ratio", "real", "How far down moves for each unit of up, in SI.", "1", None, bound="not zero"),
        A(
            "radius",
            "real",
            "For a rack, in place of ratio: the pinion's pitch radius.",
            "",
            u.LENGTH,
            bound="not zero",
        ),
        A("lead", "real", "For a screw, in place of ratio: the travel in one turn.", "", u.LENGTH, bound="not zero"),
        A("backlash", "real", "The whole of the free play, at down.", "0", u.ANGLE, u.LENGTH, bound="not negative"),
        amount("efficiency", "The share of the power that it passes on, either way.", "1", u.NUMBER, "from 0 to 1"),
        A("offset", "real", "Where down is when up is at zero.", "0", u.ANGLE, u.LENGTH),
        A("type", "choice", "Whether it couples positions, or only speeds.", "vel", options=("vel", "pos")),
    ),
)
