"""Writing targets and programs into a scene's text. Each function is one step that can be undone.

A step of a program is given by its index in `Program.steps`.
"""

from __future__ import annotations

import math
import re
from collections.abc import Container, Iterable, Mapping, Sequence

from msgspec.structs import replace

from sim_backend.editing import markup
from sim_backend.editing.document import Document, Edit
from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.outline import Outline
from sim_backend.formats.elements.programs import STEPS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.units import ANGLE, LENGTH, SPEED, TIME, Dimension, Units
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.kinematics.posing import clamp
from sim_backend.model import programs as p
from sim_backend.model.pose import Pose
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError

_LONGEST_NAME = 48


def element_name(text: str) -> str:
    """Return a name that a path, a console line and Rename all take as it is."""
    return re.sub(r"[^\w-]+", "_", text).strip("_-")[:_LONGEST_NAME] or "unnamed"


def free_name(outline: Outline, wanted: str, robot: str, taken: Container[str] = ()) -> str:
    """Return a name for a new target or program. If the wanted one is in use, the robot's name goes before it."""
    name = element_name(wanted)
    in_use = name in outline.root.children or name in taken
    return outline.unused_name(outline.root, element_name(f"{robot}_{name}") if in_use else name, taken)


def add_all(editor: SceneEditor, targets: Iterable[p.Target], programs: Iterable[p.Program]) -> None:
    """Add targets and programs at the scene's top level. Their paths must be unused."""
    with editor.change("Add Targets") as outline:
        model, units = outline.model, outline.root.units
        elements = [_target_text(model, target, units) for target in targets]
        last = next((it for it in reversed(outline.root.each("target")) if not outline.source(it)), None)
        if elements and last and last.element and not _follows_defaults(last.element):
            editor.apply([markup.insert_after(editor.document(last.element), last.element, "\n".join(elements))])
            elements = []
        for program in programs:
            steps = [_instruction_text(model, program.robot, it, units) for it in program.instructions]
            stated = {"name": program.path, "robot": program.robot, "tool": _within(program.robot, program.tool)}
            stated["acceleration"] = _percent(program.acceleration) * (program.acceleration != 1)
            elements.append(markup.tag("program", _given(stated), steps))
        _insert(editor, editor.outline.root, elements)


def add_suction_cup(editor: SceneEditor, mount: str) -> str:
    """Put a suction cup on a connector or a body, and return its path."""
    with editor.change("Add Suction Cup") as outline:
        name = outline.unused_name(outline.root, "cup")
        _insert(editor, outline.root, [markup.tag("suction_cup", {"name": name, "connector": mount})])
    return name


def set_tool(editor: SceneEditor, program: str, tool: str) -> None:
    with editor.change("Change Tool") as outline:
        robot = outline[program].target("robot")
        editor.apply(editor.setting(outline[program], {"tool": _within(robot.path if robot else "", tool) or None}))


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


def set_pose(editor: SceneEditor, target: str, pose: Pose, frame: str = "", *, oriented: bool = True) -> None:
    """Put a target at a pose in a frame, or in the world. A number that stays keeps its text."""
    with editor.change("Move Target") as outline:
        node, old = outline[target], outline.model.target[target]
        changes: dict[str, str | None] = {"frame": frame or None} if frame != old.frame else {}
        changes["trn"] = value_text.restated(node, "trn", pose.trn)
        if not (oriented or frame):
            changes["rot"] = None
        elif "rot" not in node.written or value_text.differs(pose, Pose(pose.trn, node["rot"]))[1]:
            written = node.written["rot"].text if "rot" in node.written else ""
            changes["rot"] = value_text.rotation_text(pose.rot, node.units, written)
        editor.apply(editor.setting(node, changes))


def delete_target(editor: SceneEditor, target: str) -> None:
    """Delete a target, and in every program each move to it with the timed waits that follow that move."""
    with editor.change("Delete Target") as outline:
        gone = [outline[target]]
        for program in outline.model.programs:
            for node in instruction_nodes(outline, program.path):
                if ("to" in node.written and node.target("to") is gone[0]) or (
                    node.tag == "wait" and not node["signal"] and _step_before(node) is gone[-1]
                ):
                    gone.append(node)
        editor.apply(_removal(editor, node) for node in gone)


def instruction_nodes(outline: Outline, program: str) -> list[Node]:
    """Return the elements of a program, in the order of `Program.steps`."""
    return [node for node in outline[program].walk() if node.tag in STEPS]


def insert_instruction(
    editor: SceneEditor, program: str, index: int, instruction: p.Instruction, *, inside: bool = False
) -> None:
    """Insert an instruction after the step `index - 1`, in the same repeat. An `index` of 0 puts it first.

    If that step is a repeat, the instruction goes after the whole of it or, with `inside`, last within it.
    """
    with editor.change("Add Step") as outline:
        nodes = instruction_nodes(outline, program)
        beside = nodes[min(max(index - 1, 0), len(nodes) - 1)] if nodes else outline[program]
        element, text = outline.own(beside), _text_at(outline, program, beside, instruction)
        document = editor.document(element)
        if not nodes or (inside and index and beside.tag == "repeat"):
            editor.apply([markup.insert_child(document, element, text)])
        elif index:
            editor.apply([markup.insert_after(document, element, text)])
        else:
            at, gap = element.span.start, document.line_end + markup.indentation(document.text, element.span.start)
            editor.apply(
                [Edit(document.file, at, at, markup.insert_after(document, element, text).text.lstrip() + gap)]
            )


def replace_instruction(editor: SceneEditor, program: str, index: int, instruction: p.Instruction) -> None:
    """Change a step. A value that stays keeps its text, and a repeat keeps the steps that it holds."""
    with editor.change("Change Step") as outline:
        node, record = instruction_nodes(outline, program)[index], _program(outline, program)
        if node.tag != p.TAGS[type(instruction)]:
            element = outline.own(node)
            text = markup.insert_after(editor.document(element), element, _text_at(outline, program, node, instruction))
            editor.apply([Edit.at(element.span, text.text.lstrip())])
            return
        old, new = (
            _attributes(outline.model, record.robot, _seen_from(node, it), node.units)
            for it in (record.steps[index], instruction)
        )
        editor.apply(
            editor.setting(node, {name: new.get(name) for name in old | new if old.get(name) != new.get(name)})
        )


def remove_instructions(editor: SceneEditor, program: str, indices: Iterable[int]) -> None:
    """Remove steps. A repeat goes with all that it holds."""
    with editor.change("Remove Step") as outline:
        nodes = instruction_nodes(outline, program)
        editor.apply([_removal(editor, node) for node in outline.outermost(nodes[index].path for index in indices)])


def repeat_instructions(editor: SceneEditor, program: str, indices: Iterable[int], times: int) -> None:
    """Put a repeat round the steps from the first of `indices` to the last, which keep their very text."""
    with editor.change("Repeat Steps") as outline:
        nodes = instruction_nodes(outline, program)
        document, start, end = _extent(editor, [nodes[index] for index in sorted(indices)])
        indent, unit = markup.indentation(document.text, start), markup.indent_unit(document.text)
        inside = document.text[start:end].replace(document.line_end, document.line_end + unit)
        lines = [f'<repeat times="{times:d}">', unit + inside, "</repeat>"]
        editor.apply([Edit(document.file, start, end, (document.line_end + indent).join(lines))])


def swap_instructions(editor: SceneEditor, program: str, earlier: Sequence[int], later: Sequence[int]) -> None:
    """Exchange two runs of steps, each with its very text. A repeat goes with all that it holds."""
    with editor.change("Reorder Program") as outline:
        nodes = instruction_nodes(outline, program)
        (document, a, b), (_, c, d) = (_extent(editor, [nodes[index] for index in run]) for run in (earlier, later))
        if b > c:
            raise LinkworkError("A step cannot change places with the repeat that holds it.")
        editor.apply([Edit(document.file, a, b, document.text[c:d]), Edit(document.file, c, d, document.text[a:b])])


def _extent(editor: SceneEditor, nodes: Sequence[Node]) -> tuple[Document, int, int]:
    """Return the text from the first of some steps to the last."""
    outermost = editor.outline.outermost(node.path for node in nodes)
    if not outermost or outermost[0].parent is not outermost[-1].parent:
        raise LinkworkError("Choose steps that begin and end in the same repeat, or outside any.")
    first, last = editor.outline.own(outermost[0]), editor.outline.own(outermost[-1])
    return editor.document(first), first.span.start, last.span.end


def _program(outline: Outline, path: str) -> p.Program:
    return next(program for program in outline.model.programs if program.path == path)


def _step_before(node: Node) -> Node | None:
    siblings = node.parent.each(*STEPS) if node.parent else [node]
    return siblings[place - 1] if (place := siblings.index(node)) else None


def _text_at(outline: Outline, program: str, place: Node, instruction: p.Instruction) -> str:
    robot = outline[program].target("robot")
    return _instruction_text(outline.model, robot.path if robot else "", _seen_from(place, instruction), place.units)


def _seen_from(place: Node, instruction: p.Instruction) -> p.Instruction:
    """Return the instruction with a path that finds its target from `place`, even if a nearer one has that name."""
    if not isinstance(instruction, p.Move):
        return instruction
    found = (it.follow(instruction.to) for it in place.outward())
    if not any(it and it.tag == "target" and it.path != instruction.to for it in found):
        return instruction
    return replace(instruction, to="../" * (place.path.count("/") + (place.tag == "program")) + instruction.to)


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


def _given(attributes: Mapping[str, str]) -> dict[str, str]:
    return {name: text for name, text in attributes.items() if text}


def _within(robot: str, path: str) -> str:
    return path.removeprefix(f"{robot}/")


def _percent(share: float) -> str:
    return f"{value_text.number(share, 0.01)}%"


def _target_text(model: Model, target: p.Target, units: Units) -> str:
    poses = [_pose_text(model, target.robot, axis, position, units) for axis, position in target.joints.items()]
    stated = {"name": target.path, "robot": target.robot, "frame": target.frame}
    if target.pose:
        stated["trn"] = value_text.numbers(target.pose.trn, LENGTH, units)
        stated["rot"] = value_text.rotation_text(target.pose.rot, units) * (target.oriented or bool(target.frame))
    return markup.tag("target", _given(stated), poses)


def _pose_text(model: Model, robot: str, axis: str, position: float, units: Units) -> str:
    spec = model.axis[axis]
    value = value_text.numbers([clamp(position, spec.range)], ANGLE if spec.turns else LENGTH, units)
    return markup.tag("pose", {"joint": _within(robot, axis), "value": value})


def _instruction_text(model: Model, robot: str, instruction: p.Instruction, units: Units) -> str:
    held = instruction.instructions if isinstance(instruction, p.Repeat) else ()
    children = [_instruction_text(model, robot, it, units) for it in held]
    return markup.tag(p.TAGS[type(instruction)], _attributes(model, robot, instruction, units), children)


def _attributes(model: Model, robot: str, it: p.Instruction, units: Units) -> dict[str, str]:
    def amount(value: float | None, dimension: Dimension, usual: float | None = None) -> str:
        return "" if value is None or value == usual else value_text.numbers([value], dimension, units)

    stated: dict[str, str]
    if isinstance(it, p.JointMove) and it.seconds:
        stated = {"to": it.to, "seconds": amount(it.seconds, TIME)}
    elif isinstance(it, p.Move):
        speed = amount(it.speed, SPEED) if isinstance(it, p.LineMove) else _percent(it.speed)
        stated = {"to": it.to, "speed": speed, "blend": amount(it.blend, LENGTH, 0.0)}
        if isinstance(it, p.PlannedMove):
            stated["clearance"] = amount(it.clearance, LENGTH, p.USUAL_CLEARANCE)
    elif isinstance(it, p.Grip | p.Release):
        turns = it.device in model.axis and model.axis[it.device].turns
        stated = {"with": _within(robot, it.device), "value": amount(it.value, ANGLE if turns else LENGTH)}
        stated["seconds"] = amount(it.seconds, TIME, p.USUAL_DWELL)
    elif isinstance(it, p.SetValue):
        stated = {"signal": _within(robot, it.signal), "value": value_text.number(it.value)}
    elif isinstance(it, p.Wait):
        bounds = {"above": it.above, "below": it.below}
        stated = {"signal": _within(robot, it.signal), "seconds": amount(it.seconds, TIME)}
        stated |= {name: value_text.number(bound) for name, bound in bounds.items() if math.isfinite(bound)}
    else:
        stated = {"times": f"{it.times:d}"}
    return _given(stated)
