"""What a scene has taught a robot or a part, and so goes along with a copy of it: targets, programs and tools."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from sim_backend.editing.scene import value_text
from sim_backend.editing.scene.outline import Outline, references_of
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.model.pose import Pose

_MOUNTS = ("connector", "on", "mount", "body", "joint")
"""These attributes say what a cup, a connector, a robot or a sensor is fixed to."""


def taught_to(outline: Outline, nodes: Iterable[Node]) -> list[Node]:
    """Return the other nodes that belong with these: tools, then targets, then programs.

    They are the robots' programs of steps, the suction cups on the nodes, whatever else is fixed to them and is named
    in those programs, the targets of the robots and in the frames of the nodes, and the programs' targets in the world.
    """
    inside = {part for node in nodes for part in node.walk()}
    others = [it for it in outline.root.walk() if it not in inside and not outline.is_foreign(it)]
    programs = [it for it in others if it.tag == "program" and it.target("robot") in inside and not it["filename"]]
    named = {it.target for program in programs for step in program.walk() for it in references_of(step)}
    named |= {outline[robot.name] for it in named if outline.is_foreign(it) and (robot := outline.robot_of(it))}
    loose, tools = [it for it in others if it.tag == "suction_cup" or it in named], []
    while found := [it for it in loose if it not in inside and _is_fixed_to(it, inside)]:
        tools += found
        inside.update(part for node in found for part in node.walk())
    targets = [
        it
        for it in others
        if it.tag == "target"
        and (any(each.target in inside for each in references_of(it)) or (it in named and is_in_world(it)))
    ]
    return [*tools, *targets, *programs]


def _is_fixed_to(node: Node, parts: set[Node]) -> bool:
    return any(it.attribute in _MOUNTS and it.target in parts for it in references_of(node))


def is_in_world(node: Node) -> bool:
    """Whether a node is a target in space that moves with no part."""
    return node.tag == "target" and not node.target("frame") and (node.states("trn") or node.states("rot"))


def moved_target(node: Node, motion: Pose) -> dict[str, str | None]:
    """Return the attributes that move a target in the world. One that fixes only a position gains no orientation."""
    pose = motion @ Pose(node["trn"], node["rot"])
    return value_text.pose_changes(node, pose if "rot" in node.written else Pose(pose.trn))


def signal_references(program: Node) -> Iterator[tuple[Node, Node, str]]:
    """Yield each step that names a signal by more than its name in the program's robot.

    With it come the node that owns the signal, and the rest of the name, such as `.targetpos` or `/swing1.pos`.
    """
    robot = program.target("robot")
    own = [it.path[len(robot.path) :] for it in robot.walk()] if robot else []
    for step, attribute, owner in (it for part in program.walk() for it in references_of(part)):
        if attribute == "signal":
            path, _, name = step["signal"].rpartition(".")
            axis = "" if f"/{owner.path}".endswith(f"/{path}") else f"/{path.rpartition('/')[2]}"
            if not any(it.endswith(f"/{path.removesuffix(axis)}") for it in own):
                yield step, owner, f"{axis}.{name}"
