"""Reads a scene's `target`, `program` and `suction_cup` elements."""

from __future__ import annotations

import math
from collections.abc import Iterable

from msgspec.structs import replace

from sim_backend.formats.elements.programs import STEPS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.storage.dependencies import depends_on
from sim_backend.formats.storage.files import resolve_relative
from sim_backend.kinematics.chain import end_frame
from sim_backend.model import programs as p
from sim_backend.model.bodies import Connector
from sim_backend.model.pose import Pose
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Appearance, Cylinder, Shape, Surface

_ROUNDING = 1e-6
"""A position that was written at a limit may be past it by this many radians or metres."""
_LONGEST_SIGNAL_WAIT = 60.0
_RUBBER = Surface(static_friction=1.0, dynamic_friction=0.9, restitution=0.0)
_CUP_LOOK = Appearance(diffuse=(0.16, 0.45, 0.78), specular=(0.1, 0.1, 0.1))


def with_programs(model: Model, nodes: list[Node]) -> Model:
    """Return the model with the suction cups, targets and programs among `nodes`."""
    for node in (node for node in nodes if node.tag == "suction_cup"):
        model = _with_cup(model, node)
    targets = model.targets + tuple(_target(node, model) for node in nodes if node.tag == "target")
    programs = tuple(_program(node, model) for node in nodes if node.tag == "program")
    tables = [program.file for program in programs if program.file]
    return replace(model, targets=targets, programs=programs, program=tables[-1] if tables else "")


def path_start(node: Node, name: str) -> Node | None:
    """Return the program's robot if a `tool` or a `with` names a part of it, since such a path counts from there."""
    if name not in ("tool", "with") or name not in node.written:
        return None
    program = next((it for it in node.outward() if it.tag == "program"), None)
    robot = program and program.target("robot")
    return robot if robot and robot.follow(node.written[name].text) else None


def _with_cup(model: Model, node: Node) -> Model:
    mount = node.target("connector")
    if node.failed or not mount or not (mount.path in model.connector or mount.path in model.body):
        return model
    frame, length = end_frame(model, mount.path), node["length"]
    lip = frame.pose @ Pose(node["trn"], node["rot"]) @ Pose((0.0, 0.0, length))
    middle = lip @ Pose((0.0, 0.0, -length / 2))
    shape = Shape(Cylinder(node["radius"], length), middle, appearance=_CUP_LOOK, surface=_RUBBER)
    cup = p.SuctionCup(node.path, node["radius"], node["vacuum"], node["reach"], node.origin)
    return replace(
        model,
        bodies=tuple(replace(it, shapes=(*it.shapes, shape)) if it.path == frame.body else it for it in model.bodies),
        connectors=(*model.connectors, Connector(node.path, frame.body, lip, node.origin)),
        suction_cups=(*model.suction_cups, cup),
    )


def _target(node: Node, model: Model) -> p.Target:
    robot, joints = node.target("robot"), dict[str, float]()
    for pose in node.each("pose") if robot or not node.failed else ():
        if not (axis := pose.axis("joint", model.joint, robot)) or (value := pose.read("value", axis[1])) is None:
            continue
        path = axis[0]
        low, high = model.axis[path].range
        if path in joints:
            pose.report("has a position in this target already.", "joint")
        elif not low - _ROUNDING <= value <= high + _ROUNDING:
            pose.report("is outside the range, so a move goes to the nearest limit.", "value", "warning")
        joints[path] = min(max(value, low), high)
    frame = node.target("frame")
    in_space = frame or node.states("trn") or node.states("rot")
    return p.Target(
        node.path,
        robot.path if robot else "",
        joints,
        node.origin,
        Pose(node["trn"], node["rot"]) if in_space else None,
        frame.path if frame else "",
        oriented=bool(frame or not in_space or "rot" in node.written),
    )


def _program(node: Node, model: Model) -> p.Program:
    robot, tool = node.target("robot"), node.target("tool", path_start(node, "tool"))
    instructions = _instructions(node, robot, model)
    if p.run_length(instructions) > p.MOST_STEPS:
        node.report(f"a program may run at most {p.MOST_STEPS} steps, with every repeat counted.")
    elif _stated_seconds(instructions) > p.LONGEST_SECONDS:
        node.report(f"a program may last at most {p.LONGEST_SECONDS:g} s.")
    _check_share(node, "acceleration")
    file = resolve_relative(node.span("filename").file, node["filename"]) if node["filename"] else None
    if file:
        depends_on(file)
    if file and node.each(*STEPS):
        node.report("cannot be given together with moves or other steps. Make two programs.", "filename")
    elif file and not file.is_file():
        node.report("names no file.", "filename", "warning")
    owner, end = robot.path if robot else "", tool.path if tool else ""
    return p.Program(node.path, owner, instructions, str(file or ""), node.origin, end, node["acceleration"])


def _stated_seconds(instructions: Iterable[p.Instruction]) -> float:
    seconds = 0.0
    for it in instructions:
        if isinstance(it, p.Repeat):
            seconds += it.times * _stated_seconds(it.instructions)
        elif isinstance(it, p.JointMove) or (isinstance(it, p.Wait) and not it.signal):
            seconds += it.seconds
    return seconds


def _check_share(node: Node, name: str) -> None:
    if node[name] > 1:
        node.report('is a share of the joints\' limits, so it is at most 100%. Write it as in "50%".', name)


def _instructions(holder: Node, robot: Node | None, model: Model) -> tuple[p.Instruction, ...]:
    read = (_instruction(step, robot, model) for step in holder.each(*STEPS) if not step.failed)
    return tuple(instruction for instruction in read if instruction is not None)


def _instruction(node: Node, robot: Node | None, model: Model) -> p.Instruction | None:
    match node.tag:
        case "wait":
            return _wait(node)
        case "set":
            return p.SetValue(node["signal"], node["value"], node.origin)
        case "repeat":
            return p.Repeat(node["times"], _instructions(node, robot, model), node.origin)
        case "grip" | "release":
            return _gripping(node, model)
    return _move(node, robot)


def _wait(node: Node) -> p.Wait | None:
    seconds, above, below = node["seconds"], node["above"], node["below"]
    if not node["signal"]:
        if seconds is None or above is not None or below is not None:
            node.report('give "seconds", or a "signal" to wait for.')
            return None
        return p.Wait(seconds, node.origin)
    above = above if above is not None else 0.5 if below is None else -math.inf
    below = math.inf if below is None else below
    if above >= below:
        node.report('must be less than "below", or the wait could never end.', "above")
    return p.Wait(_LONGEST_SIGNAL_WAIT if seconds is None else seconds, node.origin, node["signal"], above, below)


def _gripping(node: Node, model: Model) -> p.Grip | p.Release:
    start = path_start(node, "with")
    named, device, value = node.target("with", start), "", None
    if named and named.tag == "suction_cup":
        device = named.path
    elif named and (axis := node.axis("with", model.joint, start)):
        device, value = axis[0], node.read("value", axis[1])
    if node.states("value") and value is None and not node.failed:
        node.report('is a position of a jaw, so "with" must name the jaw\'s joint.', "value")
    return (p.Grip if node.tag == "grip" else p.Release)(device, value, node["seconds"], node.origin)


def _move(node: Node, robot: Node | None) -> p.Move | None:
    if not (target := node.target("to")):
        return None
    if robot and (owner := target.target("robot")) and owner is not robot:
        node.report(f'is a target of "{owner.path}", but the program is for "{robot.path}".', "to")
    if node.tag == "line":
        return p.LineMove(target.path, node["speed"], node["blend"], node.origin)
    _check_share(node, "speed")
    if node.tag == "plan":
        return p.PlannedMove(target.path, node["speed"], node["blend"], node["clearance"], node.origin)
    seconds = (node["seconds"] or 0.0) if node.states("seconds") or not node.states("speed") else 0.0
    if 0 < seconds < p.SHORTEST_MOVE:
        node.report(f"must be at least {p.SHORTEST_MOVE:g} s.", "seconds")
    elif seconds and (other := next(filter(node.states, ("speed", "blend")), "")):
        node.report(f'cannot be given together with "{other}": a timed move goes from rest to rest.', "seconds")
    return p.JointMove(target.path, seconds, node.origin, node["speed"], 0.0 if seconds else node["blend"])
