"""From the elements for shapes and materials to their records in the model."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

import numpy as np
import webcolors
from msgspec.structs import replace

from sim_backend.formats.elements.common import STEP_ENDINGS
from sim_backend.formats.limits import LimitError
from sim_backend.formats.meshes.mass import MassProperties, mass_of_primitive
from sim_backend.formats.meshes.solids import MAX_PIECES, Solid, extruded
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.storage.files import resolve_relative
from sim_backend.formats.syntax.context import LoadContext
from sim_backend.model.bodies import Body
from sim_backend.model.load_report import MISSING_MESH_APPEARANCE
from sim_backend.model.pose import Pose, Vec3, vec3
from sim_backend.model.scene import Model
from sim_backend.model.shapes import (
    Appearance,
    Box,
    Capsule,
    Cylinder,
    Geometry,
    Mesh,
    MeshShape,
    Shape,
    Sphere,
    Surface,
    TextureMapping,
)
from sim_backend.model.source import LinkworkError, did_you_mean

if TYPE_CHECKING:
    from sim_backend.formats.meshes.store import MeshFile

T = TypeVar("T")
_PLACEHOLDER_EDGE = 0.05
"""The placeholder cube for a missing mesh has this edge, in metres."""


def color(node: Node, name: str) -> Vec3:
    """Return an element's `colorname`, or else its colour attribute `name`."""
    if text := node["colorname"]:
        try:
            rgb = webcolors.hex_to_rgb(text) if text.startswith("#") else webcolors.name_to_rgb(text.replace(" ", ""))
            return vec3(channel / 255 for channel in rgb)
        except ValueError:
            hint = did_you_mean(text, webcolors.names())
            node.report(f"is not a web colour, and is ignored.{hint}", "colorname", "warning")
    return vec3(node[name][:3])


def surface(pmat: Node) -> Surface:
    return Surface(
        pmat["static_friction"],
        pmat["dynamic_friction"],
        pmat["rolling_friction"],
        pmat["cor"],
        pmat["spring"],
        pmat["damper"],
        pmat["friction_rule"],
    )


class ShapeReader:
    """Reads each shape and material once, and collects the meshes and images of those that are attached."""

    def __init__(self, context: LoadContext) -> None:
        from sim_backend.formats.meshes.mesh_materials import MaterialResolver

        self.meshes: dict[str, Mesh] = {}
        self.images: dict[str, bytes] = {}
        self._context = context
        self._solids: dict[Node, MeshFile] = {}
        self._unread: dict[Node, LinkworkError] = {}
        """This holds the error of each visual-only mesh that could not be read."""
        self._mesh_materials = MaterialResolver(self.images)
        self._own_appearances: dict[Node, list[Appearance | None]] = {}
        self._appearances: dict[Node, tuple[Appearance, dict[str, bytes]]] = {}

    def declare(self, node: Node) -> None:
        """Read a `mesh` or a `vmat`, so that its problems are found whether or not anything uses it."""
        from sim_backend.formats.meshes.store import MeshFile, load_image, load_mesh

        if node.tag == "vmat":
            image = self._load(node, "texture", load_image) if node["texture"] else None
            if isinstance(image, LinkworkError):
                node.report(_clause(image), "texture")
                image = None
            alpha = node["diffuse"][3] if len(node["diffuse"]) == 4 and "alpha" not in node.written else node["alpha"]
            shine = (node["specular"][:3], node["emissive"][:3], node["shininess"])
            # A texture is multiplied by the colour, so by itself it stands on white.
            plain = image and not node["colorname"] and "diffuse" not in node.written
            diffuse = (1.0, 1.0, 1.0) if plain else color(node, "diffuse")
            appearance = Appearance(diffuse, *shine, alpha, image[0] if image else None)
            self._appearances[node] = appearance, dict([image] if image else [])
        elif node["filename"]:
            # COLLADA and STEP state their own unit, and are in metres once read.
            unit = 1.0 if node["filename"].lower().endswith((".dae", *STEP_ENDINGS)) else node.units.length
            solid = self._load(node, "filename", load_mesh, node["scale"] or unit, node["mirror"], node["part"] or "")
            if isinstance(solid, MeshFile):
                self._solids[node] = solid
                if solid.warnings:
                    node.report(
                        " ".join([solid.warnings[0], *(f"It {it}" for it in solid.warnings[1:])]), "filename", "warning"
                    )
            elif node["collision"] or isinstance(solid, LimitError):
                node.report(_clause(solid), "filename")
            else:
                self._unread[node] = solid

    def refuse_unread(self, node: Node) -> bool:
        """Report a shape whose mass is needed as an error if its file could not be read, and return whether so."""
        if error := self._unread.get(node):
            node.report(f'{_clause(error)} auto_mass needs it, unless it has mass="false".', "filename")
        return error is not None

    def warn_of_unread(self) -> None:
        """Warn of the meshes that could not be read, and that turned out to be needed only for drawing."""
        for node, error in self._unread.items():
            if not node.failed:
                node.report(f"{_clause(error)} It is only drawn, so the rest opens without it.", "filename", "warning")

    def appearance(self, vmat: Node) -> Appearance:
        appearance, images = self._appearances[vmat]
        self.images |= images
        return appearance

    def attach(self, attach: Node, node: Node, pose: Pose, vmat: Node | None, pmat: Node | None) -> list[Shape]:
        """Return what a shape adds to a body. A prism is drawn as one mesh and collides as another."""
        if node.failed:
            return []
        if node in self._unread:
            cube = Shape(Box((_PLACEHOLDER_EDGE,) * 3), pose, False, True, MISSING_MESH_APPEARANCE)
            return [replace(cube, origin=attach.origin, geometry_origin=node.origin)] if node["visual"] else []
        shape = Shape(
            self._geometry(node),
            pose,
            node["collision"],
            node["visual"],
            self.appearance(vmat) if vmat else Appearance(),
            TextureMapping(node["auto_texcoord"] or "mesh", node["texture_scale"], node["texture_offset"]),
            surface(pmat) if pmat else Surface(),
            attach.origin,
            node.origin,
        )
        if node.tag != "mesh":
            return [shape]
        drawn = [] if vmat or not shape.visual else self._in_own_colors(node, replace(shape, collision=False))
        if node["prism"] and shape.collision:
            solid = MeshShape(self._use(self._massive(node)))
            return [*(drawn or [replace(shape, collision=False)]), replace(shape, geometry=solid, visual=False)]
        if len(drawn) > 1:
            return [replace(shape, visual=False), *drawn] if shape.collision else drawn
        return [replace(shape, appearance=drawn[0].appearance) if drawn else shape]

    def _in_own_colors(self, node: Node, shape: Shape) -> list[Shape]:
        """Return a shape for each material of a mesh file, or nothing if it has none."""
        from sim_backend.formats.meshes.readers.submeshes import MeshMaterial

        mesh = self._solids[node]
        if node not in self._own_appearances and any(
            mesh_material != MeshMaterial() for mesh_material in mesh.mesh_materials
        ):
            file = resolve_relative(node.span("filename").file, node["filename"])
            self._own_appearances[node] = self._mesh_materials.of(
                mesh, file, lambda text: node.report(text, severity="warning")
            )
        if not any(mesh_materials := self._own_appearances.get(node, [])):
            return []
        return [
            replace(shape, geometry=MeshShape(self._use(part)), appearance=mesh_material or Appearance())
            for part, mesh_material in zip(mesh.by_material, mesh_materials, strict=True)
        ]

    def mass(self, node: Node) -> MassProperties:
        """Return a shape's mass properties at a density of 1."""
        if node.tag != "mesh":
            return mass_of_primitive(_primitive(node))
        properties, from_hull = self._massive(node).mass
        if from_hull:
            node.report("encloses no volume, so its mass is that of its convex hull.", "filename", "warning")
        return properties

    def _massive(self, node: Node) -> Solid:
        solid = self._solids[node]
        if not node["prism"]:
            return solid
        key = (solid.key, node["prismdir"])
        if key not in self._context.assets:
            self._context.spend(node.span(), triangles=2 * len(solid.mesh.faces))
            self._context.assets[key] = extruded(solid.mesh, np.array(node["prismdir"]))
        return cast(Solid, self._context.assets[key])

    def _geometry(self, node: Node) -> Geometry:
        if node.tag != "mesh":
            return _primitive(node)
        solid = self._solids[node]
        convex = node["collision"] and node["convex"] and not node["prism"]
        return MeshShape(self._use(solid), (self._use(solid.hull),) if convex else ())

    def _use(self, solid: Solid) -> str:
        self.meshes[solid.key] = solid.mesh
        self._context.assets[solid.key] = solid
        return solid.key

    def _load(self, node: Node, name: str, load: Callable[..., T], *arguments: Any) -> T | LinkworkError:
        from sim_backend.formats.meshes.store import charged_triangles

        span = node.span(name)
        key = (load, span.file, node[name], *arguments)
        if key not in self._context.assets:
            try:
                self._context.assets[key] = load(resolve_relative(span.file, node[name]), *arguments)
            except LinkworkError as error:
                self._context.assets[key] = error
            if isinstance(loaded := self._context.assets[key], Solid):
                self._context.spend(span, triangles=charged_triangles(loaded))
        return cast("T | LinkworkError", self._context.assets[key])


def _clause(error: LinkworkError) -> str:
    message = str(error)
    return f": {message[0].lower()}{message[1:]}"


def _primitive(node: Node) -> Box | Sphere | Cylinder | Capsule:
    if node.tag == "box":
        return Box(node["size"])
    if node.tag == "sphere":
        return Sphere(node["radius"])
    return (Cylinder if node.tag == "cylinder" else Capsule)(node["radius"], node["height"])


def with_convex_pieces(context: LoadContext, model: Model) -> Model:
    """Return the model with concave meshes split into convex pieces on every body that can move."""
    meshes = dict(model.meshes)

    def split(shape: Shape) -> Shape:
        geometry = shape.geometry
        if not shape.collision or not isinstance(geometry, MeshShape) or geometry.hulls:
            return shape
        pieces = cast(Solid, context.assets[geometry.mesh]).pieces
        meshes.update((piece.key, piece.mesh) for piece in pieces)
        if len(pieces) > 1:
            message = (
                f"<mesh>: it is concave and its body moves, so it collides as {len(pieces)} convex pieces "
                f"(at most {MAX_PIECES}), which may fill small hollows."
            )
            context.report(shape.geometry_origin.span, message, "warning")
        return replace(shape, geometry=MeshShape(geometry.mesh, tuple(piece.key for piece in pieces)))

    def moves(body: Body) -> bool:
        return body.dynamical or any(body.vel) or any(body.angvel)

    bodies = [replace(body, shapes=tuple(map(split, body.shapes))) if moves(body) else body for body in model.bodies]
    return replace(model, bodies=tuple(bodies), meshes=meshes)
