"""The table of signals. A signal is `path.attribute`, and every reader and writer of values goes by these names."""

from __future__ import annotations

import string
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from sim_backend.model.scene import Model
from sim_backend.model.signals import cables

Owner = Literal[
    "body", "connector", "axis", "ball", "joint", "robot", "controller", "input", "clock",
    "cable", "cable_material", "gripper",
]  # fmt: skip


class Attribute(Struct, frozen=True):
    name: str
    unit: str
    """Of a turning axis, where it belongs to an axis."""
    help: str
    size: int = 1
    writable: bool = False
    sliding_unit: str = ""
    columns: int = 0
    """Where its components are a table, row by row, how many make a row."""


_TRN = Attribute("trn", "m", "Position of its origin, in the world frame", 3, True)
_ROT = Attribute("rot", "", "Orientation in the world frame, as a quaternion w x y z", 4, True)
_GAINS = (
    Attribute("spring", "N·m/rad", "Stiffness of the drive", 1, True, "N/m"),
    Attribute("damper", "N·m·s/rad", "Damping of the drive", 1, True, "N·s/m"),
    Attribute("flim", "N·m", "The most that the drive may exert", 1, True, "N"),
)
_GOALS = (
    Attribute("goal_trn", "m", "The place that the robot moves it to, in the world frame", 3, True),
    Attribute("goal_rot", "", "The orientation that the robot gives it, as a quaternion w x y z", 4, True),
    Attribute("goal_turn", "rad", "Turns goal_rot by so much about the world's x, y and z. Reads as 0", 3, True),
)
ATTRIBUTES: dict[Owner, tuple[Attribute, ...]] = {
    "body": (
        Attribute("mass", "kg", "Mass"),
        _TRN,
        _ROT,
        Attribute("vel", "m/s", "Velocity of its origin, in the world frame", 3, True),
        Attribute("angvel", "rad/s", "Angular velocity, in the world frame", 3, True),
        Attribute("force", "N", "Extra force at the centre of mass, in the world frame, held until changed", 3, True),
        Attribute("torque", "N·m", "Extra torque, in the world frame, held until changed", 3, True),
        *_GOALS,
    ),
    "connector": (Attribute("trn", "m", _TRN.help, 3), Attribute("rot", "", _ROT.help, 4), *_GOALS),
    "axis": (
        Attribute("pos", "rad", "Position, counting whole turns. Writing it also sets targetpos", 1, True, "m"),
        Attribute("vel", "rad/s", "Speed", 1, True, "m/s"),
        Attribute("effort", "N·m", "What the drive exerts, positive towards larger pos", 1, False, "N"),
        Attribute("targetpos", "rad", "Where the drive's spring pulls", 1, True, "m"),
        Attribute("targetvel", "rad/s", "The speed that the drive's damper seeks", 1, True, "m/s"),
        *_GAINS,
        Attribute("rest", "rad", "The position that inverse kinematics prefers", 1, True, "m"),
        Attribute("ik_stiffness", "", "How strongly inverse kinematics prefers rest", 1, True),
        Attribute("ik_locked", "", "1 if inverse kinematics must not move it", 1, True),
    ),
    "ball": (
        Attribute("pos", "", "The plug's orientation in the socket's frame, as a quaternion", 4, True),
        Attribute("vel", "rad/s", "The plug's angular velocity relative to the socket, in its axes", 3, True),
        Attribute("effort", "N·m", "The drive's torque on the plug, in the socket's axes", 3),
        Attribute("targetpos", "", "The orientation towards which the spring pulls, as a quaternion", 4, True),
        Attribute("targetvel", "rad/s", "The angular velocity that the damper seeks", 3, True),
        *_GAINS,
    ),
    "joint": (
        Attribute("gap", "m", "How far the plug is from where the joint would have it"),
        Attribute("force", "N", "The socket's force on the plug, in world axes", 3),
        Attribute("torque", "N·m", "The socket's torque on the plug, in world axes, about the plug", 3),
        Attribute("broken", "", "1 once it has passed its break force or torque"),
        Attribute("enabled", "", "1 while it holds", 1, True),
    ),
    "robot": (Attribute("mass", "kg", "Mass of all its bodies"), Attribute("com", "m", "Centre of mass", 3)),
    "controller": (Attribute("enabled", "", "1 while it runs", 1, True),),
    "cable_material": tuple(Attribute(*row, writable=True) for row in cables.MATERIAL),
    "gripper": tuple(Attribute(*row) for row in cables.GRIPPER),
}

KEYS = (
    *("up", "down", "left", "right", "space", "shift", "pageup", "pagedown", "home", "end", "insert", "delete"),
    *string.ascii_lowercase,
    *string.digits,
)
_DIRECTIONS = ("left", "right", "up", "down")
JOYSTICK_AXES, JOYSTICK_BUTTONS = 8, 32
"""How many of each are read from a joystick whose layout SDL does not know."""
PAD_CONTROLS = (
    *(f"{direction}{stick}" for stick in (1, 2) for direction in _DIRECTIONS),
    *(f"dpad_{direction}" for direction in _DIRECTIONS),
    *("a", "b", "x", "y", "l1", "r1", "l2", "r2", "l3", "r3", "back", "start"),
    *(f"axis{number}_{half}" for number in range(JOYSTICK_AXES) for half in ("minus", "plus")),
    *(f"button{number}" for number in range(JOYSTICK_BUTTONS)),
)
PADS = ("joy", "joy2", "joy3", "joy4")
INPUTS = (*(f"key.{key}" for key in KEYS), *(f"{pad}.{control}" for pad in PADS for control in PAD_CONTROLS))


class Signal(Struct, frozen=True):
    name: str
    owner: Owner
    path: str
    attribute: Attribute
    unit: str


def signals_of(model: Model) -> dict[str, Signal]:
    """Return every signal of a model, by its full name."""
    table = {"time": Signal("time", "clock", "", Attribute("time", "s", "Simulated time"), "s")}
    for owner, path in _owners(model):
        slides = owner == "axis" and not model.axis[path].turns
        for attribute in ATTRIBUTES[owner]:
            name = f"{path}.{attribute.name}"
            table[name] = Signal(name, owner, path, attribute, attribute.sliding_unit if slides else attribute.unit)
    for cable in model.cables:
        for short, unit, help, size, columns in cables.cable_rows(cable):
            name = f"{cable.path}.{short}"
            table[name] = Signal(name, "cable", cable.path, Attribute(short, unit, help, size, columns=columns), unit)
    for name in INPUTS:
        device, control = name.split(".")
        table[name] = Signal(name, "input", device, Attribute(control, "", "From 0 to 1", 1, True), "")
    return table


def _owners(model: Model) -> Iterator[tuple[Owner, str]]:
    yield from (("robot", robot.name) for robot in model.robots)
    yield from (("body", body.path) for body in model.bodies)
    yield from (("connector", connector.path) for connector in model.connectors)
    yield from (("joint", joint.path) for joint in model.joints)
    yield from (("ball", joint.path) for joint in model.joints if joint.ball)
    yield from (("axis", path) for path in model.axis)
    yield from (("controller", controller.path) for controller in model.controllers)
    yield from (("cable_material", material.path) for material in model.cable_materials)
    yield from (("gripper", gripper.path) for gripper in model.grippers)
