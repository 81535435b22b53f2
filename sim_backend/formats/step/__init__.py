"""A STEP file opened as a robot: its parts, fixed to one another as they stand."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sim_backend.formats.elements.common import STEP_ENDINGS
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.model.bodies import Body, Connector
from sim_backend.model.joints import Joint
from sim_backend.model.load_report import LoadReport
from sim_backend.model.pose import IDENTITY, mat3, vec3
from sim_backend.model.scene import ContactGroup, Model
from sim_backend.model.shapes import Appearance, MeshShape, Shape
from sim_backend.model.source import LinkworkError, Origin, Problem, Span, did_you_mean

if TYPE_CHECKING:
    from sim_backend.formats.meshes.store import MeshFile

STEP = "STEP file"
"""One element with this tag stands for a whole STEP file. It is not a valid XML tag, so it cannot clash."""
DENSITIES = {
    "steel": 7850.0,
    "stainless_steel": 8000.0,
    "aluminium": 2700.0,
    "brass": 8500.0,
    "titanium": 4430.0,
    "pla": 1240.0,
    "abs": 1050.0,
    "nylon": 1140.0,
    "acetal": 1410.0,
    "wood": 600.0,
}
"""These are in kg/m³. The first is taken where no material is chosen."""


def is_step(file: Path) -> bool:
    return file.suffix.lower() in STEP_ENDINGS


def step_document(file: Path) -> Element:
    return Element(STEP, {}, Span(str(file), 0), Span(str(file), 0), None)


def read_step(context: LoadContext, document: Element, name: str) -> tuple[Model, LoadReport]:
    """Return the assembly with its heaviest part fixed, or raise `LinkworkError`."""
    from sim_backend.formats.meshes.cad.assembly import load_assembly
    from sim_backend.formats.meshes.store import charged_triangles, load_mesh

    file, origin = Path(document.span.file), Origin(document.span)
    try:
        assembly = load_assembly(file)
    except LinkworkError as error:  # The problem's place names the file already.
        raise LinkworkError(str(error).replace(f'"{file.name}"', "It", 1)) from error
    material, density = _material(context)
    model, bodies, hollow = Model(meshes={}), [], []
    for part in assembly.parts.values():
        solid = load_mesh(file, part=part.name)
        if solid.key not in model.meshes:
            context.spend(document.span, triangles=charged_triangles(solid))
        unit, from_hull = solid.mass
        hollow += [part.name] * from_hull
        mass, center, inertia = unit.placed(IDENTITY, density)
        body = Body(f"{name}/{part.name}", part.pose, mass, vec3(center), mat3(inertia), origin=origin)
        bodies.append(replace(body, shapes=_shapes(solid, model, origin)))
    base = max(bodies, key=lambda it: it.mass)
    connectors, joints = [Connector(f"{it.path}/frame", it.path, origin=origin) for it in bodies], []
    for body in (it for it in bodies if it is not base):
        seat = Connector(f"{body.path}/fixed/sock", base.path, base.pose.inverse() @ body.pose, origin)
        connectors.append(seat)
        joints.append(Joint(f"{body.path}/fixed", "fixjoint", seat.path, f"{body.path}/frame", origin=origin))

    sentences = [] if "material" in context.variables else [f"Every part is taken to be {material}, {density:g} kg/m³."]
    if hollow:
        sentences.append(f"These parts enclose no volume, so they weigh as their convex hulls: {', '.join(hollow)}.")
    if assembly.empty:
        sentences.append(f"These parts have no faces in the file, and are left out: {', '.join(assembly.empty)}.")
    for sentence in sentences:
        context.report(document.span, sentence, "warning", sentence)
    assumed = tuple(Problem.at(document.span, it, "warning") for it in sentences)
    return replace(
        model,
        bodies=tuple(replace(it, dynamical=it is not base, root=it is base) for it in bodies),
        connectors=tuple(connectors),
        joints=tuple(joints),
        contact_groups=(ContactGroup(tuple(it.path for it in bodies), enable=False),),
    ), LoadReport(len(bodies), 0, sum(it.mass for it in bodies), assumed)


def _material(context: LoadContext) -> tuple[str, float]:
    """Return the material that the variable `material` names, or gives by its density."""
    context.declared_variables.add("material")
    context.used_variables.add("material")
    material = context.variables.get("material", next(iter(DENSITIES))).strip().lower().replace(" ", "_")
    if material in DENSITIES:
        return material, DENSITIES[material]
    if material.replace(".", "", 1).isdecimal() and 0 < float(material) < 1e6:
        return material, float(material)
    hint = did_you_mean(material, DENSITIES) or f" There are: {', '.join(DENSITIES)}."
    raise LinkworkError(f'The material "{material}" is neither known nor a density in kg/m³.{hint}')


def _shapes(solid: MeshFile, model: Model, origin: Origin) -> tuple[Shape, ...]:
    """Return a shape that collides as the part's hull, and one to draw for each colour. Their meshes join the model."""
    model.meshes.update((it.key, it.mesh) for it in (solid, solid.hull, *solid.by_material))
    shapes = [Shape(MeshShape(solid.key, (solid.hull.key,)), visual=False, origin=origin)]
    for piece, material in zip(solid.by_material, solid.mesh_materials, strict=True):
        look = Appearance(material.color[:3], alpha=material.color[3]) if material.color else Appearance()
        shapes.append(Shape(MeshShape(piece.key), collision=False, appearance=look, origin=origin))
    return tuple(shapes)
