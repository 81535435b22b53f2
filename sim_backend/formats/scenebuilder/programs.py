"""Reads a scene's `target` and `program` elements."""

from __future__ import annotations

from msgspec.structs import replace

from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.storage.dependencies import depends_on
from sim_backend.formats.storage.files import resolve_relative
from sim_backend.model.programs import LONGEST_SECONDS, SHORTEST_MOVE, Instruction, JointMove, Program, Target, Wait
from sim_backend.model.scene import Model

_ROUNDING = 1e-6
"""A position that was written at a limit may be past it by this many radians or metres."""


def with_programs(model: Model, nodes: list[Node]) -> Model:
    """Return the model with the targets and programs among `nodes`."""
    targets = tuple(_target(node, model) for node in nodes if node.tag == "target")
    programs = tuple(_program(node) for node in nodes if node.tag == "program")
    tables = [program.file for program in programs if program.file]
    return replace(model, targets=targets, programs=programs, program=tables[-1] if tables else "")


def _target(node: Node, model: Model) -> Target:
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
    return Target(node.path, robot.path if robot else "", joints, node.origin)


def _program(node: Node) -> Program:
    robot, steps = node.target("robot"), node.each("move", "wait")
    instructions = tuple(filter(None, (_instruction(step, robot) for step in steps)))
    if sum(instruction.seconds for instruction in instructions) > LONGEST_SECONDS:
        node.report(f"a program may last at most {LONGEST_SECONDS:g} s.")
    file = resolve_relative(node.span("filename").file, node["filename"]) if node["filename"] else None
    if file:
        depends_on(file)
    if file and steps:
        node.report("cannot be given together with moves or waits. Make two programs.", "filename")
    elif file and not file.is_file():
        node.report("names no file.", "filename", "warning")
    return Program(node.path, robot.path if robot else "", instructions, str(file or ""), node.origin)


def _instruction(node: Node, robot: Node | None) -> Instruction | None:
    if node.failed:
        return None
    if node.tag == "wait":
        return Wait(node["seconds"], node.origin)
    if node["seconds"] < SHORTEST_MOVE:
        node.report(f"must be at least {SHORTEST_MOVE:g} s.", "seconds")
    if not (target := node.target("to")):
        return None
    if robot and (owner := target.target("robot")) and owner is not robot:
        node.report(f'is a target of "{owner.path}", but the program is for "{robot.path}".', "to")
    return JointMove(target.path, node["seconds"], node.origin)
