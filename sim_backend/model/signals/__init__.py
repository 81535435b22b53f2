"""The table of signals. A signal is `path.attribute`, and every reader and writer of values goes by these names.

The rows lie below the readers of files, which check a controller's ports against them before anything runs. So a row
reaches its subsystem only through a protocol that stands beside it.
"""

from __future__ import annotations

from typing import Any

from msgspec.structs import replace

from sim_backend.model.scene import Model
from sim_backend.model.signals import cables, control, energy, ik, mechanics, suction
from sim_backend.model.signals.control import INPUT_LIFETIME, INPUTS, JOYSTICK_AXES, JOYSTICK_BUTTONS, KEYS, PADS
from sim_backend.model.signals.rows import Attribute, Owner, Signal
from sim_backend.model.signals.sensors import SENSOR_OWNERS
from sim_backend.model.signals.wires import WIRE_OWNERS

__all__ = [
    "ATTRIBUTES", "INPUTS", "INPUT_LIFETIME", "JOYSTICK_AXES", "JOYSTICK_BUTTONS", "KEYS", "OWNERS", "PADS",
    "Attribute", "Owner", "Signal", "signal_of", "signals_of",
]  # fmt: skip

OWNERS = (
    Owner("clock", lambda _: ("",), (*mechanics.CLOCK, *energy.MACHINE)),
    Owner("robot", lambda model: model.robot, (*mechanics.ROBOT, *energy.MACHINE), "A robot"),
    Owner("body", lambda model: model.body, (*mechanics.BODY, *energy.BODY, *ik.GOAL), "A body"),
    Owner("connector", lambda model: model.connector, (*mechanics.CONNECTOR, *ik.GOAL), "A connector"),
    Owner("joint", lambda model: model.joint, mechanics.JOINT, "Any joint"),
    Owner("ball", lambda model: [it.path for it in model.joints if it.ball], mechanics.BALL, "A ball joint"),
    Owner(
        "axis",
        lambda model: model.axis,
        (*mechanics.AXIS, *ik.AXIS_OPTIONS),
        "An axis of a joint",
        "A joint with one degree of freedom has these signals itself (`Joint0.pos`); otherwise each axis is a child "
        "(`wrist/swing1.pos`). The second unit is that of a prismatic axis.",
    ),
    Owner("controller", lambda model: [it.path for it in model.controllers], control.CONTROLLER, "A controller"),
    Owner("cable_material", lambda model: model.cable_material, cables.MATERIAL, "A cable's material"),
    Owner("gripper", lambda model: [it.path for it in model.grippers], cables.GRIPPER, "A gripper"),
    Owner("suction_cup", lambda model: [it.path for it in model.suction_cups], suction.CUP, "A suction cup"),
    Owner("cable", lambda model: model.cable, cables.CABLE, "A cable", "It has *n* segments."),
    *WIRE_OWNERS,
    *SENSOR_OWNERS,
    Owner("input", lambda _: ("key",), control.KEYBOARD),
    Owner("input", lambda _: PADS, control.GAMEPAD),
)
ATTRIBUTES = {owner.kind: owner.attributes for owner in OWNERS if owner.title}


def signal_of(model: Model, owner: Owner, path: str, attribute: Attribute[Any]) -> Signal:
    if attribute.size_of:
        attribute = replace(attribute, size=attribute.size_of(model, path))
    if attribute.columns_of:
        attribute = replace(attribute, columns=attribute.columns_of(model, path))
    slides = owner.kind == "axis" and not model.axis[path].turns
    name = f"{path}.{attribute.name}" if path else attribute.name
    return Signal(name, owner.kind, path, attribute, attribute.sliding_unit if slides else attribute.unit)


def signals_of(model: Model) -> dict[str, Signal]:
    """Return every signal of a model, by its full name."""
    signals = (signal_of(model, it, path, row) for it in OWNERS for path in it.paths(model) for row in it.attributes)
    return {signal.name: signal for signal in signals}
