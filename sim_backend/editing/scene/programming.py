"""Writing targets and programs into a scene's text. Each function is one step that can be undone."""

from __future__ import annotations

import re
from collections.abc import Container, Iterable, Mapping, Sequence

from sim_backend.editing import markup
from sim_backend.editing.document import Edit
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline, path_between
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.units import ANGLE, LENGTH, TIME, Units
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.kinematics.posing import clamp
from sim_backend.model.programs import Instruction, JointMove, Program, Target
from sim_backend.model.scene import Model

_LONGEST_NAME = 48


def element_name(text: str) -> str:
    """Return a name that a path, a console line and Rename all take as it is."""
    return re.sub(r"[^\w-]+", "_", text).strip("_-")[:_LONGEST_NAME] or "unnamed"


def free_name(outline: Outline, wanted: str, robot: str, taken: Container[str] = ()) -> str:
    """Return a name for a new target or program. If the wanted one is in use, the robot's name goes before it."""
    name = element_name(wanted)
    in_use = name in outline.root.children or name in taken
    return outline.unused_name(outline.root, element_name(f"{robot}_{name}") if in_use else name, taken)


def add_all(editor: SceneEditor, targets: Iterable[Target], programs: Iterable[Program]) -> None:
    """Add targets and programs at the scene's top level. Their paths must be unused."""
    with editor.change("Add Targets") as outline:
        units = outline.root.units
        elements = [_target_text(outline.model, target, units) for target in targets]
        last = next((it for it in reversed(outline.root.each("target")) if not outline.source(it)), None)
        if elements and last and last.element and not _follows_defaults(last.element):
            editor.apply([markup.insert_after(editor.document(last.element), last.element, "\n".join(elements))])
            elements = []
        for program in programs:
            steps = [_instruction_text(instruction, units) for instruction in program.instructions]
            elements.append(markup.tag("program", {"name": program.path, "robot": program.robot}, steps))
        _insert(editor, editor.outline.root, elements)


def set_joints(editor: SceneEditor, target: str, joints: Mapping[str, float]) -> None:
    """Give a target these positions. A value that stays keeps its text, which may be an expression."""
    with editor.change("Change Target") as outline:
        node, model, edits, left = outline[target], outline.model, [], dict(joints)
        for pose in node.each("pose"):
            axis = pose.axis("joint", model.joint, node.target("robot"))
            if axis and axis[0] in left:
                pose.read("value", axis[1])
                value = value_text.restated(pose, "value", [left.pop(axis[0])], LENGTH if axis[1] else ANGLE)
                edits += editor.setting(pose, {"value": value})
        editor.apply(edits)
        robot = model.target[target].robot
        _insert(editor, editor.outline[target], [_pose_text(model, robot, *it, node.units) for it in left.items()])


def delete_target(editor: SceneEditor, target: str) -> None:
    """Delete a target, and in every program each move to it with the waits that follow that move."""
    with editor.change("Delete Target") as outline:
        gone = [outline[target]]
        for program in outline.model.programs:
            moving_there = False
            for node in instruction_nodes(outline, program.path):
                moving_there = node.target("to") is gone[0] if node.tag == "move" else moving_there
                gone += [node] * moving_there
        editor.apply(_removal(editor, node) for node in gone)


def instruction_nodes(outline: Outline, program: str) -> list[Node]:
    """Return the elements of a program, in the order of `Program.instructions`."""
    return outline[program].each("move", "wait")


def insert_instruction(editor: SceneEditor, program: str, index: int, instruction: Instruction) -> None:
    """Insert an instruction after the first `index` of them, of which there must be one unless it is empty."""
    with editor.change("Add Instruction") as outline:
        node, nodes = outline[program], instruction_nodes(outline, program)
        if isinstance(instruction, JointMove) and _is_hidden(instruction.to, node):
            instruction = JointMove(path_between(node, f"{program}/move", instruction.to), instruction.seconds)
        if index < len(nodes):
            before, text = outline.own(nodes[index - 1]), _instruction_text(instruction, nodes[index - 1].units)
            editor.apply([markup.insert_after(editor.document(before), before, text)])
        else:
            element, units = outline.own(node), nodes[-1].units if nodes else node.units
            text = _instruction_text(instruction, units)
            editor.apply([markup.insert_child(editor.document(element), element, text)])


def remove_instructions(editor: SceneEditor, program: str, indices: Iterable[int]) -> None:
    with editor.change("Remove Instruction") as outline:
        nodes = instruction_nodes(outline, program)
        editor.apply([_removal(editor, nodes[index]) for index in indices])


def set_seconds(editor: SceneEditor, program: str, index: int, seconds: float) -> None:
    with editor.change("Change Time") as outline:
        node = instruction_nodes(outline, program)[index]
        editor.apply(editor.setting(node, {"seconds": value_text.restated(node, "seconds", [seconds], TIME)}))


def swap_instructions(editor: SceneEditor, program: str, earlier: Sequence[int], later: Sequence[int]) -> None:
    """Exchange two runs of instructions, each with its very text."""
    with editor.change("Reorder Program") as outline:
        nodes, places = instruction_nodes(outline, program), []
        for run in (earlier, later):
            elements = [outline.own(nodes[index]) for index in run]
            places.append((elements[0].span.start, elements[-1].span.end))
        document = editor.document(elements[0])
        texts = [document.text[start:end] for start, end in reversed(places)]
        editor.apply(Edit(document.file, *place, text) for place, text in zip(places, texts, strict=True))


def _is_hidden(path: str, holder: Node) -> bool:
    """Whether a scene's path means something else inside `holder`."""
    return any(found.path != path for found in filter(None, (it.follow(path) for it in holder.outward())))


def _follows_defaults(element: Element) -> bool:
    """Whether an `attr` before it would alter what is written next to it."""
    siblings = element.parent.children if element.parent else []
    return any(it.tag == "attr" and it.span.start < element.span.start for it in siblings)


def _insert(editor: SceneEditor, parent: Node, elements: list[str]) -> None:
    if elements:
        editor.apply([editor.inserting(parent, elements)])


def _removal(editor: SceneEditor, node: Node) -> Edit:
    element = editor.outline.own(node)
    return markup.remove_element(editor.document(element), element)


def _target_text(model: Model, target: Target, units: Units) -> str:
    poses = [_pose_text(model, target.robot, axis, position, units) for axis, position in target.joints.items()]
    return markup.tag("target", {"name": target.path, "robot": target.robot}, poses)


def _pose_text(model: Model, robot: str, axis: str, position: float, units: Units) -> str:
    spec = model.axis[axis]
    value = value_text.numbers([clamp(position, spec.range)], ANGLE if spec.turns else LENGTH, units)
    return markup.tag("pose", {"joint": axis.removeprefix(f"{robot}/"), "value": value})


def _instruction_text(instruction: Instruction, units: Units) -> str:
    seconds = {"seconds": value_text.numbers([instruction.seconds], TIME, units)}
    if isinstance(instruction, JointMove):
        return markup.tag("move", {"to": instruction.to} | seconds)
    return markup.tag("wait", seconds)
