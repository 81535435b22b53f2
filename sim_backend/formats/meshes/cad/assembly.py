"""The parts of a STEP file, each with its name, its place and its triangles. Lengths are in metres."""

from __future__ import annotations

import functools
import re
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim_backend import progress
from sim_backend.formats import limits
from sim_backend.formats.meshes.cad.conversion import converted
from sim_backend.formats.meshes.cad.cylinders import find_cylinders
from sim_backend.formats.meshes.readers.gltf_buffers import GltfBuffers
from sim_backend.formats.meshes.readers.submeshes import Indices, MeshMaterial, check_triangle_limit, rgba
from sim_backend.formats.meshes.solids import weld
from sim_backend.formats.storage.dependencies import depends_on
from sim_backend.formats.storage.files import file_stamp, read_bytes
from sim_backend.model.names import numbered_names
from sim_backend.model.pose import FloatArray, Pose, matrix_rotation, vec3
from sim_backend.model.shapes import CylindricalFace, Mesh
from sim_backend.model.source import LinkworkError, did_you_mean

_UNNAMED = re.compile(r"=>.*|NAUO\d*|SOLID|COMPOUND|SHELL|Open CASCADE STEP.*|Body\d*|\d*")
"""OpenCASCADE and CAD programs make up these names for what the designer did not name."""


class CadShape(NamedTuple):
    """The triangles of a part in its own frame, with the colour of each."""

    mesh: Mesh
    materials: list[MeshMaterial]
    material_of_face: Indices


class CadPart(NamedTuple):
    """One placed part. Its name is unique in the file, and fit for a path."""

    name: str
    pose: Pose
    shape: CadShape


class CadAssembly(NamedTuple):
    """The placed parts of a STEP file by name, and the names of those that have no faces."""

    parts: dict[str, CadPart]
    empty: list[str]
    derived: dict[object, object]
    """This keeps what has been worked out from the parts, for as long as the file is unchanged."""

    def shape(self, part: str) -> CadShape:
        """Return one part in its own frame or, for no name, all the parts where they stand."""
        if part and part not in self.parts:
            raise LinkworkError(f'The STEP file has no part "{part}".{did_you_mean(part, self.parts)}')
        if part:
            return self.parts[part].shape
        check_triangle_limit(sum(len(it.shape.mesh.faces) for it in self.parts.values()), "The assembly")
        return _joined([_transformed(it.shape, it.pose.matrix()) for it in self.parts.values()])


def load_assembly(path: Path) -> CadAssembly:
    """Return the parts of a STEP file, or raise `LinkworkError`."""
    assembly = _load(path, file_stamp(path))
    depends_on(path)
    return assembly


@functools.lru_cache(maxsize=8)
def _load(path: Path, _stamp: object) -> CadAssembly:
    """`_stamp` is part of the cache key, so a changed file is read again, and an unchanged one not for every part."""
    buffers = GltfBuffers(converted(read_bytes(path, limits.STEP_BYTES), path.name), path.name, {})
    header, shapes = buffers.header, dict[object, CadShape]()
    nodes, assembly = header.get("nodes", []), CadAssembly({}, [], {})
    roots = header["scenes"][0].get("nodes", ()) if nodes else ()
    pending = [(index, np.eye(4), path.stem) for index in reversed(roots)]
    while pending:
        index, outer, owner = pending.pop()
        node = nodes[index]
        matrix = outer @ np.reshape(node.get("matrix", np.eye(4)), (4, 4)).T
        mesh = header["meshes"][node["mesh"]] if "mesh" in node else {}
        label = next((it for it in (node.get("name", ""), mesh.get("name", "")) if not _UNNAMED.fullmatch(it)), owner)
        pending += [(child, matrix, label) for child in reversed(node.get("children", ()))]
        primitives = [it for it in mesh.get("primitives", ()) if it.get("mode", 4) == 4]
        if not primitives:
            assembly.empty.extend([] if "children" in node else [label])
            continue
        if len(assembly.parts) >= limits.STEP_PARTS:
            raise limits.LimitError(f'"{path.name}" has more parts than the limit of {limits.STEP_PARTS:,}.')
        progress.tell(f"Finding the bores of {path.name}", index / len(nodes))
        key = tuple((it["attributes"]["POSITION"], it["indices"], it.get("material")) for it in primitives)
        if key not in shapes:
            shapes[key] = _shape(buffers, primitives)
        name = next(it for it in numbered_names(_identifier(label)) if it not in assembly.parts)
        assembly.parts[name] = _placed(name, matrix, shapes[key])
    if not assembly.parts:
        raise LinkworkError(f'"{path.name}" holds no solid or surface.')
    return assembly


def _identifier(label: str) -> str:
    """Return a name fit for a path, without the number that a CAD program gives each instance, as in `nut:2`."""
    return re.sub(r"[^\w-]+", "_", re.sub(r"(:+\d+|<\d+>)$", "", label)).strip("_-")[:56] or "part"


def _placed(name: str, matrix: FloatArray, shape: CadShape) -> CadPart:
    """A placement that mirrors or scales is no pose, so it goes into the triangles."""
    linear = matrix[:3, :3]
    if np.linalg.det(linear) > 0 and np.allclose(linear @ linear.T, np.eye(3), atol=1e-5):
        return CadPart(name, Pose(vec3(matrix[:3, 3]), matrix_rotation(linear)), shape)
    return CadPart(name, Pose(), _transformed(shape, matrix))


def _shape(buffers: GltfBuffers, primitives: list[Any]) -> CadShape:
    pieces = []
    for primitive in primitives:
        attributes, indices = buffers.primitive(primitive)
        vertices, triangles = attributes["POSITION"].astype(float), indices.reshape(-1, 3)
        cylinders: tuple[CylindricalFace, ...] = ()
        if faces := primitive.get("extensions", {}).get("TM_brep_faces"):
            face_of_triangle = buffers.array(faces["faceIndices"]).ravel().astype(int)
            if len(face_of_triangle) == len(triangles):
                cylinders = find_cylinders(vertices, triangles, face_of_triangle, faces["faces"])
        mesh = Mesh(vertices, triangles.astype(np.int32), cylinders=cylinders)
        pieces.append(CadShape(mesh, [_material(buffers, primitive)], np.zeros(len(triangles), dtype=np.int32)))
    whole = _joined(pieces)
    vertices, triangles = weld(whole.mesh.vertices, whole.mesh.faces)
    return whole._replace(mesh=Mesh(vertices, triangles.astype(np.int32), cylinders=whole.mesh.cylinders))


def _material(buffers: GltfBuffers, primitive: Any) -> MeshMaterial:
    if "material" not in primitive:
        return MeshMaterial()
    material = buffers.header["materials"][primitive["material"]]
    *linear, alpha = material.get("pbrMetallicRoughness", {}).get("baseColorFactor", (1, 1, 1, 1))
    srgb = [12.92 * it if it < 0.0031308 else 1.055 * it ** (1 / 2.4) - 0.055 for it in linear]
    return MeshMaterial(rgba([*np.round(srgb, 4), alpha]))


def _transformed(shape: CadShape, matrix: FloatArray) -> CadShape:
    return shape._replace(mesh=shape.mesh.transformed(matrix))


def _joined(shapes: list[CadShape]) -> CadShape:
    meshes = [it.mesh for it in shapes]
    starts = np.cumsum([0, *(len(it.vertices) for it in meshes)])
    faces = np.concatenate([it.faces + start for it, start in zip(meshes, starts, strict=False)]).astype(np.int32)
    cylinders = tuple(face for it in meshes for face in it.cylinders)
    materials = list(dict.fromkeys(material for it in shapes for material in it.materials))
    labels = [np.array([materials.index(own) for own in it.materials])[it.material_of_face] for it in shapes]
    mesh = Mesh(np.concatenate([it.vertices for it in meshes]), faces, cylinders=cylinders)
    return CadShape(mesh, materials, np.concatenate(labels))
