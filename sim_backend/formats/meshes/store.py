"""Mesh and image files. Meshes are kept by content, in memory and on disk, so that reading a robot again is quick."""

from __future__ import annotations

import hashlib
import io
import threading
from collections import OrderedDict
from functools import cached_property
from pathlib import Path
from typing import cast

import msgspec
import numpy as np

from sim_backend import progress
from sim_backend.formats import limits
from sim_backend.formats.elements import MESH_ENDINGS
from sim_backend.formats.elements.common import STEP_ENDINGS
from sim_backend.formats.meshes.cad.assembly import CadAssembly, load_assembly
from sim_backend.formats.meshes.readers import companions, parse_mesh
from sim_backend.formats.meshes.readers.submeshes import Indices, MeshMaterial
from sim_backend.formats.meshes.solids import Solid, weld, wound_outward
from sim_backend.formats.storage.cache import Arrays, cached
from sim_backend.formats.storage.dependencies import collecting
from sim_backend.formats.storage.files import read_bytes
from sim_backend.formats.syntax.schema import listed
from sim_backend.model.pose import ZERO, Vec3
from sim_backend.model.shapes import Mesh
from sim_backend.model.source import LinkworkError

_READERS_VERSION = 1
"""Raise this number whenever a reader's result changes, so that old entries of the disk cache are ignored."""
_MOST_WARNINGS = 10
_RECENT_TRIANGLES = 3_000_000
_Y_TO_Z = np.array([[1.0, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]])
_MOST_OBJECTS = 256
"""Up to this many objects of a file collide as separate hulls. A file with more is no convex decomposition."""
_recent: OrderedDict[tuple[object, ...], MeshFile] = OrderedDict()
_lock = threading.Lock()


class MeshFile(Solid):
    """All the triangles of a file, which also knows them by material and by object."""

    def __init__(
        self,
        mesh: Mesh,
        mesh_materials: list[MeshMaterial],
        material_of_face: Indices,
        part_of_face: Indices,
        warnings: list[str],
    ) -> None:
        super().__init__(mesh)
        self.mesh_materials = mesh_materials
        self.warnings = warnings
        """These say what was left out or guessed. Each is a sentence whose subject, the file's name, is omitted."""
        self._material_of_face, self._part_of_face = material_of_face, part_of_face

    @cached_property
    def by_material(self) -> list[Solid]:
        """Return the triangles of each material in `mesh_materials`."""
        return self._divided(self._material_of_face)

    @cached_property
    def hulls(self) -> list[Solid]:
        """Return one hull for each object of an OBJ file, which is the usual way to store a convex decomposition."""
        few = len(np.unique(self._part_of_face)) <= _MOST_OBJECTS
        return [part.hull for part in (self._divided(self._part_of_face) if few else [self])]

    def _divided(self, labels: Indices) -> list[Solid]:
        order = np.argsort(labels, kind="stable")
        groups = np.split(order, np.flatnonzero(np.diff(labels[order])) + 1)
        if len(groups) == 1:
            return [self]
        mesh, solids = self.mesh, []
        for group in groups:
            used, faces = np.unique(mesh.faces[group], return_inverse=True)
            uv = None if mesh.uv is None else mesh.uv[used]
            solids.append(Solid(Mesh(mesh.vertices[used], faces.reshape(-1, 3).astype(np.int32), uv)))
        return solids


@collecting()
def load_mesh(
    path: Path, scale: float | Vec3 = 1.0, mirror: Vec3 | None = None, part: str = "", *, y_to_z: bool = False
) -> MeshFile:
    """Return a file's triangles, or those of one `part` of a STEP file, or raise `LinkworkError`.

    They are turned a quarter about x if `y_to_z`, then scaled, then reflected along the unit vector `mirror`.
    """
    ending = path.suffix.lower()
    if ending in STEP_ENDINGS:
        return _step_mesh(load_assembly(path), part, scale, mirror)
    if part:
        raise LinkworkError(f'"{path.name}" has no part "{part}". Only a STEP file has parts.')
    data = read_bytes(path, limits.ASSET_BYTES)
    if ending not in MESH_ENDINGS:
        raise LinkworkError(f'"{path.name}" is not a mesh that can be read: {listed(MESH_ENDINGS)}.')
    files = companions(data, path)
    digest = hashlib.sha256(b"".join(hashlib.sha256(it).digest() for it in (ending.encode(), data, *files.values())))
    key = (digest.digest(), scale, mirror, y_to_z)
    with _lock:
        if not (solid := _recent.pop(key, None)):
            progress.tell(f"Reading {path.name}", 0.0)
            arrays = cached(f"{digest.hexdigest()[:32]}-{_READERS_VERSION}", lambda: _converted(data, path, files))
            solid = _transformed(arrays, scale, mirror, y_to_z)
        _recent[key] = solid
        while len(_recent) > 1 and sum(len(it.mesh.faces) + 1000 for it in _recent.values()) > _RECENT_TRIANGLES:
            _recent.popitem(last=False)
    return solid


def _step_mesh(assembly: CadAssembly, part: str, scale: float | Vec3, mirror: Vec3 | None) -> MeshFile:
    """The result stays with the assembly, so that the copies of one part share their hull and their mass."""
    key = (id(assembly.shape(part)) if part else None, scale, mirror)
    if key not in assembly.derived:
        shape, matrix = assembly.shape(part), np.eye(4)
        matrix[:3, :3] = (np.eye(3) - 2 * np.outer(mirror or ZERO, mirror or ZERO)) * scale
        one_object = np.zeros_like(shape.material_of_face)
        mesh = shape.mesh.transformed(matrix)
        assembly.derived[key] = MeshFile(mesh, shape.materials, shape.material_of_face, one_object, [])
    return cast(MeshFile, assembly.derived[key])


def charged_triangles(solid: Solid) -> int:
    return max(len(solid.mesh.faces), limits.LEAST_TRIANGLES)


@collecting()
def load_image(path: Path) -> tuple[str, bytes]:
    """Return the digest and the content of a file that holds an image, or raise `LinkworkError`."""
    from PIL import Image

    data = read_bytes(path, limits.ASSET_BYTES)
    try:
        with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "BMP", "TGA", "GIF", "TIFF", "WEBP")) as image:
            side = max(image.size)
            image.verify()
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise LinkworkError(f'"{path.name}" is damaged, or is not a PNG, JPEG, BMP or TGA image.') from error
    if side > limits.TEXTURE_SIDE:
        raise LinkworkError(f'"{path.name}" is larger than the limit of {limits.TEXTURE_SIDE} pixels a side.')
    return keyed_image(data)


def keyed_image(data: bytes) -> tuple[str, bytes]:
    return hashlib.sha256(data).hexdigest()[:32], data


def _converted(data: bytes, path: Path, files: dict[str, bytes]) -> Arrays:
    """Return a file's pieces as one mesh, wound outward."""
    warnings: dict[str, None] = {}
    submeshes, name = parse_mesh(data, path, files, warnings.setdefault), path.name
    progress.tell(f"Joining the triangles of {name}", 0.6)
    starts = np.cumsum([0, *(len(submesh.vertices) for submesh in submeshes)])
    vertices = np.concatenate([submesh.vertices for submesh in submeshes])
    faces = np.concatenate([submesh.faces + start for submesh, start in zip(submeshes, starts, strict=False)])
    arrays: Arrays = {}
    if any(submesh.uv is not None for submesh in submeshes):
        arrays["uv"] = np.concatenate([np.zeros((len(it.vertices), 2)) if it.uv is None else it.uv for it in submeshes])
    else:
        vertices, faces = weld(vertices, faces)
    progress.tell(f"Turning the triangles of {name} outward", 0.75)
    mesh_materials = {
        mesh_material: index
        for index, mesh_material in enumerate(dict.fromkeys(submesh.mesh_material for submesh in submeshes))
    }
    sizes = [len(submesh.faces) for submesh in submeshes]
    return arrays | {
        "vertices": vertices,
        "faces": wound_outward(vertices, faces, is_welded="uv" not in arrays).astype(np.int32),
        "look": np.repeat([mesh_materials[submesh.mesh_material] for submesh in submeshes], sizes).astype(np.int32),
        "part": np.repeat([submesh.part for submesh in submeshes], sizes).astype(np.int32),
        "looks": np.frombuffer(msgspec.msgpack.encode(list(mesh_materials)), dtype=np.uint8),
        "warnings": np.array(list(warnings)[:_MOST_WARNINGS], dtype=str),
    }


def _transformed(arrays: Arrays, scale: float | Vec3, mirror: Vec3 | None, y_to_z: bool) -> MeshFile:
    vertices = (arrays["vertices"] @ _Y_TO_Z.T if y_to_z else arrays["vertices"]) * scale
    if not np.abs(vertices).max() <= limits.MAGNITUDE:
        raise LinkworkError("A vertex is too large at this scale.")
    if mirror:
        vertices = vertices - 2 * np.outer(vertices @ mirror, mirror)
    reflections = int((np.broadcast_to(scale, 3) < 0).sum()) + bool(mirror)
    faces = np.ascontiguousarray(arrays["faces"][:, ::-1]) if reflections % 2 else arrays["faces"]
    mesh_materials = msgspec.msgpack.decode(arrays["looks"].tobytes(), type=list[MeshMaterial])
    return MeshFile(
        Mesh(vertices, faces, arrays.get("uv")),
        mesh_materials,
        arrays["look"],
        arrays["part"],
        arrays["warnings"].tolist(),
    )
