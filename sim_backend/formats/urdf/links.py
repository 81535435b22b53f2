"""A link's shapes: what is drawn, what collides, and what is missing."""

from __future__ import annotations

import contextlib
import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from sim_backend import progress
from sim_backend.formats import limits
from sim_backend.formats.meshes.mesh_materials import MaterialResolver
from sim_backend.formats.meshes.readers import GLTF_ENDINGS
from sim_backend.formats.meshes.readers.submeshes import rgba
from sim_backend.formats.meshes.solids import Solid
from sim_backend.formats.meshes.store import MeshFile, charged_triangles, load_mesh
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf.fields import FieldReader, each, first, label
from sim_backend.formats.urdf.joints import onto
from sim_backend.formats.urdf.packages import PackageFinder
from sim_backend.formats.urdf.xacro.expansion import ExpandedElement
from sim_backend.model.load_report import MissingMesh
from sim_backend.model.pose import UNIT_VECTORS, Pose, Vec3, vec3
from sim_backend.model.shapes import Appearance, Box, Capsule, Cylinder, Mesh, MeshShape, Shape, Sphere, Surface
from sim_backend.model.source import LinkworkError, Problem, did_you_mean

GEOMETRIES = ("box", "cylinder", "sphere", "capsule", "mesh", "plane")
_LINK_CHILDREN = ("visual", "collision", "inertial", "contact", "material")
_SMALLEST = 1e-9
_GLTF_ASSUMED = (
    "glTF meshes are taken to be Z-up already, and are not turned: {}. The newest RViz turns them from Y-up. "
    'If they lie on their side, click Turn glTF Meshes, or put <gltf up="y"/> in the conf file.'
)
_SLAB = (1000.0, 1000.0, 1.0)
"""A box of this size, in metres, stands for pybullet's infinite `plane`."""


@dataclass(eq=False)
class UrdfLink:
    """A `<link>` as it was read, before it becomes a body of the model."""

    element: ExpandedElement
    name: str
    shapes: list[Shape] = field(default_factory=list)
    solids: dict[bool, list[Shape]] = field(default_factory=lambda: {True: [], False: []})
    """This holds the unsplit geometries: those that collide under True, and the visual ones under False."""
    missing_meshes: list[tuple[MissingMesh, Shape]] = field(default_factory=list)
    """Each missing mesh is paired with the shape that it would have been."""


class LinkReader:
    """Reads the shapes, materials and friction of a robot's links, and collects their meshes and images."""

    def __init__(self, fields: FieldReader, packages: PackageFinder, robot: ExpandedElement, gltf_up: str) -> None:
        """`gltf_up` is the up axis of glTF meshes as the conf file states it, and is empty if it states none."""
        self.has_gltf, self._gltf_up = False, gltf_up
        self.meshes: dict[str, Mesh] = {}
        self.images: dict[str, bytes] = {}
        self.solids: dict[str, Solid] = {}
        self._fields, self._packages, self._mesh_materials = fields, packages, MaterialResolver(self.images)
        self._loaded: dict[tuple[Path, Vec3], MeshFile | LinkworkError] = {}
        self._gazebo: dict[str, list[Element]] = defaultdict(list)
        for extension in each(robot, "gazebo"):
            self._gazebo[extension.get("reference")] += extension.children
        links = each(robot, "link")
        local = [it for link in links for visual in each(link, "visual") for it in each(visual, "material")]
        self._materials = {it.get("name"): it for it in reversed([*each(robot, "material"), *local]) if it.children}
        self._meshes = [it for link in links for it in link.walk() if it.tag == "mesh"]
        self._meshes_read = 0
        for mesh in self._meshes:
            packages.expect(mesh.get("filename"))

    def read(self, element: ExpandedElement) -> UrdfLink:
        link, fields = UrdfLink(element, element.get("name")), self._fields
        fields.check(element, _LINK_CHILDREN)
        surface = self._surface(element)
        for holder in (*each(element, "visual"), *each(element, "collision")):
            fields.check(holder, ("origin", "geometry", "material"))
            found = next((it for geometry in each(holder, "geometry") for it in geometry.children), None)
            if not isinstance(found, ExpandedElement) or found.tag not in GEOMETRIES:
                hint = did_you_mean(found.tag, GEOMETRIES) if found else ""
                fields.warn(holder, f"<{holder.tag}> has no box, cylinder, sphere or mesh, and is ignored.{hint}")
                continue
            if found.parent and len(found.parent.children) > 1:
                fields.warn(found.parent.children[1], "only the first shape in a <geometry> is read.")
            collides = holder.tag == "collision"
            stated = None if collides else self._material(holder)
            shape = Shape(Sphere(1.0), fields.pose(holder), collides, not collides, stated or Appearance())
            shape = replace(shape, surface=surface, origin=holder.origin, geometry_origin=found.origin)
            if found.tag == "mesh":
                with progress.stretch(self._meshes_read, len(self._meshes)):
                    self._add_mesh(link, holder, found, shape, stated)
                self._meshes_read += 1
            elif found.tag == "plane":
                link.shapes.append(self._slab(link, found, shape))
            elif primitive := self._primitive(found):
                link.shapes.append(replace(shape, geometry=primitive))
                link.solids[collides].append(link.shapes[-1])
        return link

    def use(self, solid: Solid) -> str:
        self.meshes[solid.key] = solid.mesh
        self.solids[solid.key] = self._fields.context.assets[solid.key] = solid
        return solid.key

    def _slab(self, link: UrdfLink, plane: ExpandedElement, shape: Shape) -> Shape:
        """Return a wide box whose top lies in the plane. It adds nothing to an estimate of mass."""
        normal = self._fields.vector(plane, "normal", UNIT_VECTORS[2])
        turn = onto(vec3(it / length for it in normal)) if (length := math.hypot(*normal)) else Pose()
        self._fields.assume(plane, f"An endless <plane> is taken for a slab {_SLAB[0]:g} m wide: {{}}.", link.name)
        return replace(shape, geometry=Box(_SLAB), pose=shape.pose @ turn @ Pose((0.0, 0.0, -_SLAB[2] / 2)))

    def _primitive(self, element: ExpandedElement) -> Box | Sphere | Cylinder | Capsule | None:
        fields = self._fields
        names = {"box": ("size",), "sphere": ("radius",)}.get(element.tag, ("radius", "length"))
        if missing := [name for name in names if not element.get(name)]:
            fields.error(element, f'<{element.tag}> needs a "{missing[0]}".')
            return None
        sizes = (
            fields.vector(element, "size", (1, 1, 1))
            if element.tag == "box"
            else [fields.number(element, it, 1) for it in names]
        )
        if min(sizes) < 0:
            fields.warn(element, f"<{element.tag}> has a negative size, whose sign is ignored.")
            sizes = [abs(it) for it in sizes]
        # Many files give a size of zero to a shape that is not meant to exist.
        if min(sizes[:1] if element.tag == "capsule" else sizes) < _SMALLEST:
            if max(sizes) >= _SMALLEST:
                fields.warn(element, f"<{element.tag}> has a size of zero, and is ignored.")
            return None
        if element.tag == "box":
            return Box(vec3(sizes))
        return (
            Sphere(*sizes) if element.tag == "sphere" else (Cylinder if element.tag == "cylinder" else Capsule)(*sizes)
        )

    def _add_mesh(
        self, link: UrdfLink, holder: ExpandedElement, element: ExpandedElement, shape: Shape, stated: Appearance | None
    ) -> None:
        fields, name = self._fields, element.get("filename")
        fields.check(element, attributes=("filename", "scale"))
        scale = vec3(((fields.numbers(element, "scale", (3, 1)) or [1.0]) * 3)[:3])
        if not name or min(map(abs, scale)) < _SMALLEST:
            fields.warn(element, f"<mesh> has {'a scale of zero' if name else 'no filename'}, and is ignored.")
            return
        try:
            file, mesh = self._load(element, name, scale)
        except limits.LimitError as error:
            raise limits.LimitError(Problem.at(element.head, error.problems[0].message)) from error
        except LinkworkError as error:
            problem = Problem.at(element.attributes["filename"].span, f"{label(element)}: {error}", "warning")
            link.missing_meshes.append((MissingMesh(name, problem, shape.collision), shape))
            return
        if mesh.warnings:
            sentences = " ".join(f'"{file.name}" {it}' for it in mesh.warnings)
            fields.context.report(element.head, f"{label(element)}: {sentences}", "warning", name)
        if file.suffix.lower() in GLTF_ENDINGS:
            self.has_gltf = True
            if not self._gltf_up:
                fields.assume(element, _GLTF_ASSUMED, file.name)
        self.solids[mesh.key] = mesh
        link.solids[shape.collision].append(replace(shape, geometry=MeshShape(mesh.key)))
        if shape.collision:
            concave = any(it.get("concave").lower() in ("yes", "true", "1") for it in (link.element, holder, element))
            hulls = () if concave else tuple(map(self.use, mesh.hulls))
            link.shapes.append(replace(shape, geometry=MeshShape(self.use(mesh), hulls)))
            return
        own = self._mesh_materials.of(
            mesh, file, lambda text: fields.warn(element, text, "filename"), has_material=bool(stated)
        )
        # Exporters give every mesh some one plain colour, which the robot's author then overrides.
        if stated and len(set(own)) == 1 and not (own[0] and own[0].texture):
            own = [None]
        parts = mesh.by_material if len(set(own)) > 1 else [mesh]
        for part, appearance in zip(parts, own, strict=False):
            link.shapes.append(
                replace(shape, geometry=MeshShape(self.use(part)), appearance=appearance or shape.appearance)
            )

    def _load(self, element: ExpandedElement, name: str, scale: Vec3) -> tuple[Path, MeshFile]:
        if not (found := self._packages.find(name, element.span.file)):
            raise LinkworkError(f'the mesh "{name[:400]}" is nowhere to be found.')
        if found.guessed and not found.file.as_posix().endswith("/" + name.rpartition("://")[2]):
            sentence = "Meshes that are not where their names say were taken from {}."
            self._fields.assume(element, sentence, str(found.file.parent))
        if (key := (found.file, scale)) not in self._loaded:
            try:
                turned = self._gltf_up == "y" and found.file.suffix.lower() in GLTF_ENDINGS
                mesh = self._loaded[key] = load_mesh(found.file, scale, y_to_z=turned)
                self._fields.context.spend(element.head, triangles=charged_triangles(mesh))
            except LinkworkError as error:
                self._loaded[key] = error
        if isinstance(result := self._loaded[key], LinkworkError):
            raise result
        return found.file, result

    def _material(self, visual: ExpandedElement) -> Appearance | None:
        material = first(visual, "material")
        if material and not material.children:
            name = material.get("name")
            if name and name not in self._materials:
                self._fields.assume(material, "Materials that are never defined are left out: {}.", name)
            material = self._materials.get(name) if name else None
        color = self._fields.numbers(first(material, "color"), "rgba", (4, 3), vital=False)
        if color and max(color[:3]) > 2:  # The channels were written from 0 to 255.
            color = [channel / 255 if index < 3 or channel > 1 else channel for index, channel in enumerate(color)]
        texture = None
        if (element := first(material, "texture")) and (name := element.get("filename")):
            try:
                if not (found := self._packages.find(name, element.span.file)):
                    raise LinkworkError(f'"{name[:400]}" is nowhere to be found.')
                texture = self._mesh_materials.texture(found.file)
            except limits.LimitError:
                raise
            except LinkworkError as error:
                self._fields.warn(element, f"it is drawn without its texture. {error}", "filename")
        if not color and not texture:
            return None
        red, green, blue, alpha = rgba(color or (1, 1, 1))
        return Appearance((red, green, blue), alpha=alpha, texture=texture)

    def _surface(self, link: ExpandedElement) -> Surface:
        """Gazebo takes the lesser of two frictions, and pybullet their product. As in both, a link does not bounce."""
        name = link.get("name")
        extensions = [it for extension in self._gazebo.get(name, ()) for it in extension.walk()]
        in_ode = [it for ode in extensions if ode.tag == "ode" for it in ode.children]
        direct = self._gazebo.get(name, [])
        gazebo = self._friction([it for it in direct if it.tag == "mu1"] + [it for it in in_ode if it.tag == "mu"])
        bullet = self._friction(each(first(link, "contact"), "lateral_friction"))
        crosswise = self._friction([it for it in (*direct, *in_ode) if it.tag == "mu2"])
        if crosswise is not None and crosswise != (1.0 if gazebo is None else gazebo):
            self._fields.assume(link, "Friction is the same in every direction, so mu2 is ignored: {}.", name)
        friction = min((it for it in (gazebo, bullet) if it is not None), default=1.0)
        surface = Surface(friction, friction, restitution=0.0)
        if gazebo is not None:
            return replace(surface, friction_rule="lesser")
        return surface if bullet is None else replace(surface, friction_rule="product")

    def _friction(self, elements: Sequence[Element]) -> float | None:
        """Return the last coefficient that the elements state."""
        friction = None
        for element in elements:
            text = element.get("value") or element.text.strip()
            with contextlib.suppress(ValueError):
                if (value := float(text.replace(",", "."))) >= 0:
                    friction = min(value, limits.MAGNITUDE)
                    continue
            message = f'<{element.tag}> "{shortened(text)}" is not a coefficient of friction, and is ignored.'
            self._fields.context.report(element.head, message, "warning")
        return friction
