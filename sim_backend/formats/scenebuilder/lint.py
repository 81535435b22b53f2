"""Lint: warnings for parts that are valid as written, but probably not what was meant."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sim_backend.formats.elements import ELEMENTS
from sim_backend.formats.meshes.mass import mass_of_primitive, mass_of_triangles
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.schema import convert
from sim_backend.formats.syntax.units import SI
from sim_backend.model.bodies import Body
from sim_backend.model.display_units import MILLIMETRE
from sim_backend.model.extent import bounds
from sim_backend.model.pose import IDENTITY
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Mesh, MeshShape, Shape
from sim_backend.model.source import Span

_TINY_SIZE = 1e-3
"""A shape below this size in metres, on a body a hundred times larger, was probably written in the wrong unit."""
_GREATEST_DENSITY = 22_600.0
"""This is the density of osmium, in kg/m³."""
_AIR_DENSITY = 1.2


def lint_gravity(node: Node) -> None:
    """Warn of a gravity that is one number, which applies along all three axes."""
    if any(node["accel"]) and len(node.written["accel"].text.split()) == 1:
        node.report("pulls along x, y and z alike. Give three numbers.", "accel", "warning")


def lint_size(shape: Node, reach: float) -> None:
    """Warn of a tiny collision shape. `reach` is how far the body's connectors lie from its origin."""
    name = {"box": "size", "sphere": "radius", "cylinder": "radius", "capsule": "radius"}.get(shape.tag)
    if name and shape["collision"]:
        size = max(shape[name]) if shape.tag == "box" else shape[name]
        size = max(size, shape["height"]) if shape.tag in ("cylinder", "capsule") else size
        if size < min(_TINY_SIZE, reach / 100):
            small, whole = MILLIMETRE.from_si(size), MILLIMETRE.from_si(reach)
            message = f"makes it only {small:.3g} mm, on a body of {whole:.3g} mm. Is the unit right?"
            shape.report(message, name, "warning")


def lint_mass(node: Node, body: Body, densities: Sequence[float | None], reach: float) -> None:
    """Warn of an ignored or implausible mass or inertia. `densities` has None for a shape without a `pmat`."""
    if not (body.dynamical and densities):
        return
    weight = f"{body.mass * 1000:.3g} g" if body.mass < 1 else f"{body.mass:.3g} kg"
    if node["auto_mass"] and node.states("mass") and not node.states("auto_mass"):
        node.report(f'is ignored: its shapes weigh {weight}. Add auto_mass="false" to use it.', "mass", "warning")
    elif node["auto_mass"] and all(density is None for density in densities):
        node.report(f"weighs {weight}, less than air. Attach its shapes with a pmat.", severity="warning")
    elif not node["auto_mass"] and "inertia" not in node.written and node.states("mass"):
        radius = math.sqrt(body.inertia[0][0] / body.mass)
        if radius > 5 * reach > 0:
            message = f"states no inertia, so it turns as if its mass lay {radius:.2g} m out. Give one, or auto_mass."
            node.report(message, severity="warning")


def lint_inertia_unit(node: Node, body: Body, meshes: Mapping[str, Mesh], reach: float) -> None:
    """Warn of a bare inertia that is far too small in the file's units, and that would suit the body in kg·m²."""
    if not body.mass or node.units == SI:
        return
    read = float(np.max(body.inertia))
    meant = float(np.max(convert(ELEMENTS["body"].attribute["inertia"], node.written["inertia"].text, SI, False)))
    if meant < 50 * read:
        return
    size = max(reach, math.hypot(*body.center), float(np.abs(bounds([(body, IDENTITY)], meshes)).max()))
    # No body has a smaller radius of gyration than a ball of the densest metal.
    least = math.sqrt(0.4) * (body.mass / (4 / 3 * math.pi * _GREATEST_DENSITY)) ** (1 / 3)
    radius, meant_radius = math.sqrt(read / body.mass), math.sqrt(meant / body.mass)
    size = size or 20 * least  # With no shape or connector to go by, it may be as open as a frame.
    if radius < max(least / 2, size / 200) and meant_radius < 5 * size:
        message = (
            f"is in the file's units, which makes it {read:.3g} kg·m², as if all {body.mass:.3g} kg lay within "
            f"{MILLIMETRE.from_si(radius):.2g} mm. If kg·m² is meant, write [kg*m^2] after each number."
        )
        node.report(message, "inertia", "warning")


def lint_buoyancy(context: LoadContext, model: Model) -> None:
    """Warn of each body that is lighter than air, in a scene whose fluid would carry it away."""
    fluid = max((it for it in model.fluids if it.bodies), key=lambda it: it.density, default=None)
    for body in model.bodies if fluid else ():
        volume = sum(_volume(shape, model.meshes) for shape in body.shapes if shape.collision)
        if fluid and body.dynamical and 0 < body.mass < min(_AIR_DENSITY, fluid.density) * volume:
            message = (
                f'"{body.path}" is lighter than air: {body.mass:.3g} kg in {volume:.3g} m³. The fluid "{fluid.path}" '
                'will lift it. Give it a mass or a pmat with a density, or write <fluid bodies="false">.'
            )
            span = body.origin.span if body.origin.span.file else fluid.origin.span
            context.report(span, message, "warning", f"buoyancy of {body.path}")


def _volume(shape: Shape, meshes: Mapping[str, Mesh]) -> float:
    if not isinstance(shape.geometry, MeshShape):
        return mass_of_primitive(shape.geometry).mass
    return sum(mass_of_triangles(meshes[key].vertices[meshes[key].faces]).mass for key in shape.geometry.hulls)


def lint_support(context: LoadContext, model: Model) -> None:
    """Warn of each robot that nothing holds up, and that has nothing with which to touch the ground."""
    if not any(model.gravity):
        return
    group = {body.path: {body.path} for body in model.bodies}
    joined_pairs = [model.ends(joint) for joint in model.joints if joint.enabled and len(joint.axes) < 6]
    for first, second in joined_pairs:
        smaller, larger = sorted((group[first], group[second]), key=len)
        if smaller is not larger:
            larger |= smaller
            group.update(dict.fromkeys(smaller, larger))
    on_cables = [node.connector for cable in model.cables for node in cable.nodes if node.connector]
    on_cables += (clamp.connector for cable in model.cables for clamp in cable.clamps)
    on_cables += (element.connector for element in model.wire_element.values() if element.connector)
    held = {model.connector[it].body for it in on_cables}
    held |= {it.path for it in model.bodies if not it.dynamical or any(shape.collision for shape in it.shapes)}
    for robot in model.robots:
        if robot.root not in group or not held.isdisjoint(bodies := group[robot.root]):
            continue
        if sum(model.body[it].mass * (1 - model.body[it].gravity_compensation) for it in bodies) <= 0:
            continue
        if robot.report or any(model.body[it].shapes for it in bodies):
            span = robot.origin.span if robot.origin.span.file else model.body[robot.root].origin.span
            message = (
                f'"{robot.name}" is free and has no collision shapes, so it will fall through the ground. '
                "Give it some, or fix its base."
            )
            context.report(span if span.file else Span(robot.file, 0), message, "warning", f"support of {robot.name}")
