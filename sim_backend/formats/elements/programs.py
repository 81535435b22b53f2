"""Targets, programs and their steps, and the suction cup."""

from __future__ import annotations

from sim_backend.formats.elements.common import AXES, PLACE, amount, part, path, plain
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A
from sim_backend.model import programs as p

STEPS = tuple(p.TAGS.values())
_FRAMES = ("connector", "body", "suction_cup")
_TO = path("to", "The target.", "target", required=True)
_SHARE = amount("speed", "A share of the joints' speed limits.", f"{p.USUAL_JOINT_SPEED:.0%}", u.NUMBER, "positive")
_BLEND = amount("blend", "This near to the target, the tool turns into the next move without stopping.", "0", u.LENGTH)
_GRIPPING = (
    path("with", "A jaw's joint, or a suction cup. Unstated, the tool's.", *AXES, "suction_cup"),
    A("value", "real", "The jaw's target position. Unstated, the end of its range.", "", u.ANGLE, u.LENGTH),
    amount("seconds", "How long to wait afterwards.", f"{p.USUAL_DWELL:g}", u.TIME),
)

PROGRAM_ELEMENTS = (
    part(
        "target",
        "A place to move to: joint positions or, with a frame, trn or rot, a pose of the tool.",
        path("robot", "The robot whose joints it names. Without one, they are named by their paths.", "robot"),
        path("frame", "The connector or body with which it moves. Unstated, it is in the world.", "connector", "body"),
        A("trn", "vector", "The tool's position in that frame.", "0 0 0", u.LENGTH),
        A("rot", "rotation", "The tool's orientation. With neither this nor a frame, any will do.", "1 0 0 0", u.ANGLE),
        children=("pose",),
        scene_only=True,
    ),
    part(
        "program",
        "Steps that run in order, or a table over time.",
        path("robot", "The robot that it moves. Without one, it may move to any target.", "robot"),
        path("tool", "The frame that goes to targets in space. Unstated, the robot's own tool.", *_FRAMES),
        amount("acceleration", "The share of the joints' acceleration limits to use.", "100%", u.NUMBER, "positive"),
        A("filename", "file", "A table over time, relative to this file, in place of steps.", options=(".csv",)),
        children=STEPS,
        scene_only=True,
    ),
    plain(
        "move",
        "Moves to a target along a straight line in joint space.",
        _TO,
        _SHARE,
        amount("seconds", "The time that it takes from rest to rest, in place of a speed.", "", u.TIME, "positive"),
        _BLEND,
    ),
    plain(
        "line",
        "Moves the tool to a target along a straight line.",
        _TO,
        amount("speed", "The tool's top speed.", f"{p.USUAL_TOOL_SPEED:g}", u.SPEED, "positive"),
        _BLEND,
    ),
    plain(
        "plan",
        "Moves to a target round obstacles, with whatever the tool carries.",
        _TO,
        _SHARE,
        _BLEND,
        amount("clearance", "The distance to keep, where there is room.", f"{p.USUAL_CLEARANCE:g}", u.LENGTH),
    ),
    plain("grip", "Closes the jaws, or switches a suction cup on.", *_GRIPPING),
    plain("release", "Opens the jaws, or switches a suction cup off.", *_GRIPPING),
    plain(
        "set",
        "Writes a signal.",
        A("signal", "signal", "Its name, which is looked for in the program's robot first.", required=True),
        A("value", "real", "A number in SI, or with a unit.", "", None, required=True),
    ),
    plain(
        "wait",
        "Keeps every target as it is, for a time or until a signal passes a value.",
        amount("seconds", "For how long. With a signal, the program fails after this long, or else 60 s.", "", u.TIME),
        A("signal", "signal", "The signal to wait for."),
        A("above", "real", "The signal must be above this. With neither bound, above 0.5.", "", None),
        A("below", "real", "The signal must be below this.", "", None),
    ),
    plain(
        "repeat",
        "Runs the steps that it holds several times.",
        A("times", "integer", "How many times.", bound="positive", required=True),
        children=STEPS,
    ),
    part(
        "suction_cup",
        "A rubber cup that points along z and holds a part by vacuum. As a tool, it stands for the centre of its lip.",
        path("connector", "What it is mounted on, in whose frame trn and rot count.", *_FRAMES[:2], required=True),
        *PLACE,
        amount("radius", "The radius of its lip.", "0.015", u.LENGTH, "positive"),
        amount("length", "The distance from its mount to its lip.", "0.02", u.LENGTH, "positive"),
        amount("vacuum", "How far the pressure inside is below that outside.", "60kPa", u.PRESSURE, "positive"),
        amount("reach", "It seals on a surface that is this near to its whole lip.", "0.003", u.LENGTH, "positive"),
        scene_only=True,
    ),
)
