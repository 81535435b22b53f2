"""From the elements for cables, fluids and grippers to their records. Routing comes later, once bodies are placed."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import TypeVar

from msgspec.structs import replace

from sim_backend.formats.elements.cables import MATERIAL_FIGURES
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.shapes import ShapeReader, surface
from sim_backend.formats.scenebuilder.wires import OFFSET_HINT, read_wire
from sim_backend.model.cables import (
    DIRECTIONS,
    Cable,
    CableMaterial,
    CableNode,
    CableSection,
    Clamp,
    CrossSection,
    Fixing,
    Fluid,
    Gripper,
)
from sim_backend.model.droop import bend_stiffness_from_droop
from sim_backend.model.pose import IDENTITY, ZERO, Pose
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Appearance, Surface
from sim_backend.model.source import LinkworkError
from sim_backend.model.wires import Wire

_PLAIN = Appearance((0.9, 0.45, 0.1))
_THICKNESSES = (1e-6, 100.0)
_STEEPEST_FATIGUE = 20
_Line = TypeVar("_Line", Cable, Wire)


def with_cables(
    model: Model, nodes: Mapping[str, list[Node]], shapes: ShapeReader, local: Callable[[Node], Pose]
) -> Model:
    """Return the model with what `nodes`, by tag, say of cables. `local` places an element in its parent."""
    cables = [*model.cables, *(_cable(node, shapes, _world(node, local)) for node in nodes["cable"])]
    wires = [*model.wires, *(read_wire(node, shapes, _world(node, local)) for node in nodes["wire"])]
    return replace(
        model,
        cable_materials=(*model.cable_materials, *map(_material, nodes["cable_material"])),
        cables=tuple(_with_contact_groups(cable, nodes["contact_group"]) for cable in cables if cable),
        wires=tuple(_with_contact_groups(wire, nodes["contact_group"]) for wire in wires if wire),
        fluids=(*model.fluids, *map(_fluid, nodes["fluid"])),
        grippers=(*model.grippers, *filter(None, map(_gripper, nodes["gripper"]))),
        images=model.images | shapes.images,
    )


def _material(node: Node) -> CableMaterial:
    moduli = ["young", *(name for way in DIRECTIONS for name in (f"young_{way}", f"{way}_stiffness"))]
    if not node.failed and not any(node[name] for name in (*moduli, "droop")):
        node.report('it needs "young", or a data sheet\'s "bend_stiffness" or "stretch_stiffness".')
    for figure, sheet in (("density", "mass_per_length"), *((f"young_{it}", f"{it}_stiffness") for it in DIRECTIONS)):
        if node.states(figure) and node[sheet]:
            node.report(f'is ignored, since "{sheet}" is given too.', figure, "warning")
    for cycles, own, limit in (
        ("bend_cycles", "flex_radius", "min_bend_radius"),
        ("twist_cycles", "flex_twist", "max_twist"),
    ):
        if node[cycles] and not (node[own] or node[limit] or node.failed):
            node.report(f'needs "{own}" or "{limit}", to say how large those cycles are.', cycles)
    if node["fatigue_exponent"] > _STEEPEST_FATIGUE:
        node.report(f"must be at most {_STEEPEST_FATIGUE}.", "fatigue_exponent")
    figures = {spec.name: node[spec.name] for spec in MATERIAL_FIGURES}
    if node["droop"]:
        figures["bend_stiffness"] = _droop_stiffness(node)
    return CableMaterial(node.path, **figures, origin=node.origin)


def _droop_stiffness(node: Node) -> float | None:
    if node["bend_stiffness"]:
        node.report('cannot be given together with "bend_stiffness".', "droop")
    elif not node["mass_per_length"]:
        node.report('needs "mass_per_length", since the cable sags under its own weight.', "droop")
    else:
        try:
            return bend_stiffness_from_droop(node["mass_per_length"], *node["droop"])
        except LinkworkError as error:
            node.report(f": {error}", "droop")
    return None


def _cross_section(node: Node) -> CrossSection | None:
    """An element's own attribute overrules the other kind from an `attr`."""
    if node.states("radius") and node.states("size"):
        node.report('cannot be given together with "radius".', "size")
    if node["size"] and not node.states("radius"):
        name, section = "size", CrossSection(node["size"][0], node["size"][1], round=False)
    elif node["radius"]:
        name, section = "radius", CrossSection(2 * node["radius"], 2 * node["radius"])
    else:
        return None
    if not all(_THICKNESSES[0] <= side <= _THICKNESSES[1] for side in (section.width, section.height)):
        node.report(f"must make the cable from {_THICKNESSES[0]:g} to {_THICKNESSES[1]:g} m thick.", name)
    return section


def _world(node: Node, local: Callable[[Node], Pose]) -> Pose:
    world = IDENTITY
    for enclosing in node.outward():
        world = local(enclosing) @ world
    return world


def _cable(node: Node, shapes: ShapeReader, world: Pose) -> Cable | None:
    material, vmat, pmat = map(node.target, ("material", "vmat", "pmat"))
    section = _cross_section(node)
    if not section and not node.failed:
        node.report('it needs a "radius" or a "size".')
    nodes = tuple(_node(child, world) for child in node.each("node"))
    if len(nodes) < 2 and not node.incomplete:
        node.report(f"it needs two <node> elements or more, and has {len(nodes)}.")
    elif nodes and nodes[0].length:
        node.each("node")[0].report("counts from the previous node, and the first has none.", "length")
    for end in node.each("node")[:: max(len(nodes) - 1, 1)]:
        if end["joint"] == "slide" and not end.failed:
            end.report("cannot be at an end, since the cable would run out of the guide.", "joint")
    clamps = tuple(
        Clamp(child["at"], connector.path, child["joint"], child.origin)
        for child in node.each("clamp")
        if (connector := child.target("connector"))
    )
    if not (material and section):
        return None
    return Cable(
        node.path,
        material.path,
        section,
        node["segment_length"] or 2 * min(section.width, section.height),
        nodes,
        routing=node["routing"],
        rebind=node["rebind"],
        self_collision=node["self_collision"],
        linear_damping=node["linear_damping"],
        angular_damping=node["angular_damping"],
        drag=node["drag"],
        appearance=shapes.appearance(vmat) if vmat else _PLAIN,
        surface=surface(pmat) if pmat else Surface(),
        clamps=clamps,
        sections=tuple(_section(child, material.path, section) for child in node.each("section")),
        origin=node.origin,
    )


def _node(node: Node, world: Pose) -> CableNode:
    connector = node.target("connector")
    if connector and node.states("trn"):
        node.report('cannot be given together with "connector", which places the node. ' + OFFSET_HINT, "trn")
    elif not (connector or node["trn"] or node.failed):
        node.report('it needs a "trn" or a "connector".')
    elif not (connector or node.failed) and node.states("joint"):
        node.report('needs a "connector" to fix the cable to.', "joint")
    pose = world @ Pose(node["trn"] or ZERO, node["rot"])
    path = connector.path if connector else ""
    joint: Fixing = node["joint"] if path else "ball"
    return CableNode(pose, path, joint, node["length"], "rot" in node.written, node.origin, node["bulge"])


def _section(node: Node, material: str, section: CrossSection) -> CableSection:
    own, end = node.target("material"), node["to"] or math.inf
    if end <= node["from"]:
        node.report('must be past "from".', "to")
    return CableSection(node["from"], end, own.path if own else material, _cross_section(node) or section, node.origin)


def _with_contact_groups(cable: _Line, groups: list[Node]) -> _Line:
    apart = dict.fromkeys(cable.apart, True)
    for group in groups:
        members = [it.path for link in group.each("link") if not link.failed and (it := link.target("path"))]
        if cable.path in members:
            if group["all_bodies"] and group.parent:
                members += [it.path for it in group.parent.walk() if it.tag == "body"]
            apart |= {path: not group["enable"] for path in members if path != cable.path}
    return replace(cable, apart=tuple(path for path, off in apart.items() if off))


def _fluid(node: Node) -> Fluid:
    level = math.inf if node["level"] is None else node["level"]
    return Fluid(node.path, node["density"], node["velocity"], level, node.origin, node["bodies"])


def _gripper(node: Node) -> Gripper | None:
    frame, jaw_a, jaw_b = map(node.target, ("frame", "jaw_a", "jaw_b"))
    if not (frame and jaw_a and jaw_b):
        return None
    if jaw_a is jaw_b:
        node.report('is the same body as "jaw_a".', "jaw_b")
    springs = node["stiffness"], node["angular_stiffness"]
    return Gripper(node.path, frame.path, jaw_a.path, jaw_b.path, *springs, node["slip_force"] or math.inf, node.origin)
