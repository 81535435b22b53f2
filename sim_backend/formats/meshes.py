"""Mesh and image files. Meshes are kept by content, so that reading a robot again while typing is quick."""

from __future__ import annotations

import hashlib
import io
import threading
from collections import OrderedDict
from pathlib import Path

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.elements import MESH_ENDINGS
from sim_backend.formats.files import read_bytes
from sim_backend.formats.mesh_formats import parse_mesh
from sim_backend.formats.schema import listed
from sim_backend.formats.solids import Solid, weld, wound_outward
from sim_backend.model.pose import Vec3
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
        return _transformed(parse_mesh(data, path), scale, mirror)
    key = (hashlib.sha256(data).digest(), ending, scale, mirror)
    with _lock:
        solid = _kept.pop(key, None) or _transformed(parse_mesh(data, path), scale, mirror)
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
