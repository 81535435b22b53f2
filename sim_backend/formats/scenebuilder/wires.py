"""From the elements of a wire to its record, and then, once the bodies are placed, to its wraps and lengths."""

from __future__ import annotations

import math
from typing import cast

from msgspec.structs import replace

from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.shapes import ShapeReader, surface
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.model.pose import Pose
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Appearance, Surface
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.wires import ElementKind, Wire, WireElement, natural_wraps, taut_path

MOST_ELEMENTS = 2_000
"""All the wires of one load may have this many nodes, winches, sheaves and eyes in total."""
LONGEST = 100_000.0
"""A wire may be this many metres long."""
MOST_PRESTRAIN = 0.05
"""A leg that is stated shorter than the distance that it spans starts stretched, by this fraction at most."""
OFFSET_HINT = 'For another point of that body, add a <connector on="..." trn="...">.'
_RADII = (1e-6, 10.0)
_SHORTEST_LEG = 1e-6
_STEEL = Appearance((0.42, 0.44, 0.47))
_WRAPS = {"auto": 0, "ccw": 1, "cw": -1}


def read_wire(node: Node, shapes: ShapeReader, world: Pose) -> Wire | None:
    """Return a `wire` element's record. `world` is the pose of the element that encloses it."""
    material, vmat, pmat = map(node.target, ("material", "vmat", "pmat"))
    children = node.each("node", "winch", "sheave", "eye")
    elements = tuple(_element(child, world) for child in children)
    if node["radius"] and not _RADII[0] <= node["radius"] <= _RADII[1]:
        node.report(f"must be from {_RADII[0]:g} to {_RADII[1]:g} m.", "radius")
    if not node.incomplete:
        _check_order(node, children)
    if not 0.1 <= node["resolution"] <= 2:
        node.report("must be from 0.1 to 2.", "resolution")
    if not material or node.failed:
        return None
    looks, friction = shapes.appearance(vmat) if vmat else _STEEL, surface(pmat) if pmat else Surface()
    return Wire(
        node.path,
        material.path,
        node["radius"],
        elements,
        node["drag"],
        looks,
        friction,
        origin=node.origin,
        resolution=node["resolution"],
    )


def _check_order(wire: Node, children: list[Node]) -> None:
    if len(children) < 2:
        wire.report("it needs two ends, each a <node> or a <winch>.")
        return
    for end in (children[0], children[-1]):
        if end.tag not in ("node", "winch"):
            end.report("a wire cannot end here. Either end is a <node> or a <winch>.")
    for inner in children[1:-1]:
        if inner.tag == "winch":
            inner.report("a winch is an end of its wire, so it must come first or last.")
    if children[0].states("length") and not children[0].failed:
        children[0].report("counts from the previous element, and the first has none.", "length")


def _element(node: Node, world: Pose) -> WireElement:
    connector = node.target("connector")
    kind, path = cast(ElementKind, node.tag), connector.path if connector else ""
    element = WireElement(kind, node.path, path, length=node["length"], origin=node.origin)
    if kind == "winch":
        stored, flim, brake = (math.inf if node[name] is None else node[name] for name in ("stored", "flim", "brake"))
        return replace(element, stored=stored, flim=flim, brake=brake, targetvel=node["targetvel"])
    if kind == "sheave":
        if not node["efficiency"]:
            node.report("must be more than 0.", "efficiency")
        figures = {name: node[name] or 0.0 for name in ("radius", "efficiency", "inertia")}
        return replace(element, wrap=_WRAPS[node["wrap"]], **figures)
    if kind == "eye":
        return replace(element, friction=node["friction"])
    if node.states("joint") and node["joint"] != "ball":
        hint = "Use an <eye>." if node["joint"] == "slide" else "A wire has no bending stiffness for a lock to hold."
        node.report(f"is for cables. {hint}", "joint")
    for name in filter(node.states, ("rot", "bulge")):
        node.report("is for cables, and a wire ignores it.", name, "warning")
    if connector and node.states("trn"):
        node.report('cannot be given together with "connector", which places the node. ' + OFFSET_HINT, "trn")
    elif not (connector or node["trn"] or node.failed):
        node.report('it needs a "trn" or a "connector".')
    return replace(element, point=world.apply(node["trn"])) if node["trn"] and not connector else element


def with_reeving(context: LoadContext, model: Model) -> Model:
    """Return the model with every wire's wraps and rest lengths, and report the wires that are impossible."""
    wires, count = [], 0
    for wire in model.wires:
        count += len(wire.elements)
        if count > MOST_ELEMENTS:
            context.report(wire.origin.span, f"The wires pass the limit of {MOST_ELEMENTS:,} elements in all.")
            break
        try:
            wires.append(reeved(model, wire))
        except LinkworkError as error:
            context.report_error(error, wire.origin.span)
    return replace(model, wires=tuple(wires)) if model.wires else model


def reeved(model: Model, wire: Wire) -> Wire:
    """Return the wire as it is laid at the start, or raise `LinkworkError` with the line at fault."""
    poses = model.wire_poses(wire)
    elements = natural_wraps(wire.elements, poses)
    path = taut_path(elements, poses)
    for i, sheave in enumerate(elements):
        neighbours = ((i - 1, path.departures), (i + 1, path.arrivals)) if sheave.kind == "sheave" else ()
        for j, points in neighbours:
            if math.hypot(*poses[i].inverse().apply(points[j])[:2]) < sheave.radius * (1 + 1e-9):
                message = (
                    f'seen along its axle, "{elements[j].path}" lies within its rim, so the wire cannot run onto it. '
                    f'A sheave turns about the z of "{sheave.connector}".'
                )
                raise _refusal(sheave, message)
    for element, distance in zip(elements[1:], path.legs, strict=True):
        if element.length and distance > element.length * (1 + MOST_PRESTRAIN):
            message = f"{element.length:.6g} m of wire cannot reach it, {distance:.6g} m from the element before."
            raise _refusal(element, message, "length")
        if (element.length or distance) < _SHORTEST_LEG:
            raise _refusal(element, 'it lies on the element before. Move it, or give it a "length".')
    legs = tuple(element.length or distance for element, distance in zip(elements[1:], path.legs, strict=True))
    if sum(legs) > LONGEST:
        longest = elements[1 + legs.index(max(legs))]
        raise _refusal(longest, f"the wire passes the limit of {LONGEST / 1000:g} km in length.", "length")
    return replace(wire, elements=elements, legs=legs, arcs=path.arcs)


def _refusal(element: WireElement, message: str, attribute: str = "") -> LinkworkError:
    span = element.origin.attributes.get(attribute, element.origin.span)
    return LinkworkError(Problem.at(span, f'<{element.kind}> "{element.path}": {message}'))
