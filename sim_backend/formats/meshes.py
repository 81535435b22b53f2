"""Mesh and image files. Meshes are kept by content, so that reading a robot again while typing is quick."""

from __future__ import annotations

import hashlib
import io
import struct
import threading
from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.elements import MESH_ENDINGS
from sim_backend.formats.files import read_bytes
from sim_backend.formats.schema import listed
from sim_backend.formats.solids import Solid, weld, wound_outward
from sim_backend.model.pose import FloatArray, Vec3
from sim_backend.model.shapes import Mesh
from sim_backend.model.source import LinkworkError

_KEPT_TRIANGLES = 3_000_000
_kept: OrderedDict[tuple[object, ...], Solid] = OrderedDict()
_lock = threading.Lock()


def load_mesh(path: Path, scale: float = 1.0, mirror: Vec3 | None = None) -> Solid:
    """Return a file's triangles in metres, reflected along the unit vector `mirror`, or raise `LinkworkError`."""
    ending = path.suffix.lower()
    data = read_bytes(path, limits.ASSET_BYTES)
    if ending not in MESH_ENDINGS:
        raise LinkworkError(f'"{path.name}" is not a mesh that can be read: {listed(MESH_ENDINGS)}.')
    if ending == ".gltf":  # Its triangles lie in other files, so its own content does not identify them.
        return _transformed(_parse(data, path), scale, mirror)
    key = (hashlib.sha256(data).digest(), ending, scale, mirror)
    with _lock:
        solid = _kept.pop(key, None) or _transformed(_parse(data, path), scale, mirror)
        _kept[key] = solid
        while len(_kept) > 1 and sum(len(it.mesh.faces) + 1000 for it in _kept.values()) > _KEPT_TRIANGLES:
            _kept.popitem(last=False)
    return solid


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
    return hashlib.sha256(data).hexdigest()[:32], data


def _transformed(mesh: Mesh, scale: float, mirror: Vec3 | None) -> Solid:
    vertices, faces = mesh.vertices * scale, mesh.faces
    if not np.abs(vertices).max() <= limits.MAGNITUDE:
        raise LinkworkError("A vertex is not a finite number, or is too large.")
    if mirror:
        vertices, faces = vertices - 2 * np.outer(vertices @ mirror, mirror), faces[:, ::-1]
    if mesh.uv is None:
        vertices, welded = weld(vertices, faces)
        faces = welded.astype(np.int32)
    return Solid(Mesh(vertices, np.ascontiguousarray(wound_outward(vertices, faces), dtype=np.int32), mesh.uv))


def _parse(data: bytes, path: Path) -> Mesh:
    kind = path.suffix.lower()[1:]
    try:
        with np.errstate(all="ignore"):
            vertices, faces, uv = _read_3ds(data) if kind == "3ds" else _read_with_trimesh(data, kind, path)
    except Exception as error:  # Each of trimesh's readers fails in its own way.
        raise LinkworkError(f'"{path.name}" is damaged, or is not in the {kind.upper()} format.') from error
    if not len(faces):
        raise LinkworkError(f'"{path.name}" holds no triangles. It may be cut short, or not {kind.upper()} at all.')
    if len(faces) > limits.TRIANGLES:
        raise LinkworkError(f'"{path.name}" has more triangles than the limit of {limits.TRIANGLES:,}.')
    if vertices.shape[1:] != (3,) or faces.shape[1:] != (3,) or faces.min() < 0 or faces.max() >= len(vertices):
        raise LinkworkError(f'"{path.name}" is damaged: its faces and vertices do not match.')
    if uv is not None and (uv.shape != (len(vertices), 2) or not np.isfinite(uv).all()):
        uv = None
    return Mesh(vertices, faces.astype(np.int32), uv)


def _read_with_trimesh(data: bytes, kind: str, path: Path) -> tuple[FloatArray, Any, FloatArray | None]:
    import trimesh

    resolver = trimesh.resolvers.FilePathResolver(str(path)) if kind == "gltf" else None
    mesh = trimesh.load_mesh(io.BytesIO(data), file_type=kind, resolver=resolver, process=False, skip_materials=True)
    uv = getattr(mesh.visual, "uv", None)
    return np.array(mesh.vertices, dtype=float), np.array(mesh.faces), None if uv is None else np.array(uv, dtype=float)


def _read_3ds(data: bytes) -> tuple[FloatArray, Any, None]:
    vertices: list[Any] = []
    faces = []
    before = total = 0
    for kind, start in _chunks_3ds(data, 0, len(data)):
        if kind in (0x4110, 0x4120):
            (count,) = struct.unpack_from("<H", data, start)
            if kind == 0x4110:
                vertices.append(np.frombuffer(data, "<f4", 3 * count, start + 2).reshape(-1, 3))
                before, total = total, total + count
            else:
                faces.append(np.frombuffer(data, "<u2", 4 * count, start + 2).reshape(-1, 4)[:, :3] + np.int64(before))
    return np.concatenate(vertices).astype(float), np.concatenate(faces), None


def _chunks_3ds(data: bytes, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Yield each chunk's kind and offset, going into the file, its editor part, its objects and their meshes."""
    while start < end:
        kind, size = struct.unpack_from("<HI", data, start)
        if size < 6 or start + size > end:
            raise ValueError("a chunk overruns its parent")
        yield kind, start + 6
        if kind in (0x4D4D, 0x3D3D, 0x4000, 0x4100):
            after_name = data.index(0, start + 6) + 1 if kind == 0x4000 else start + 6
            yield from _chunks_3ds(data, after_name, start + size)
        start += size
