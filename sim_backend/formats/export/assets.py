"""The meshes and textures that go with an exported model, and the writing of it all."""

from __future__ import annotations

import hashlib
import io
import struct
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sim_backend import progress
from sim_backend.formats.export.losses import Losses
from sim_backend.formats.export.tree import identifier
from sim_backend.formats.storage import output
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Mesh, MeshShape, Shape, TextureMapping
from sim_backend.model.source import LinkworkError, Problem

_MOST_STL_FACES = 200_000
"""MuJoCo reads no larger STL file."""


class Assets:
    """Collects files by name. A name ends in a digest of the content, so no export replaces another's mesh."""

    def __init__(self, model: Model, losses: Losses) -> None:
        self.files: dict[str, bytes] = {}
        self._model, self._losses = model, losses
        self._names: dict[str, str] = {}

    def mesh(self, key: str, owner: str, mesh: Mesh | None = None) -> str:
        """Return the file of one of the model's meshes, or of `mesh`, which has that key."""
        if key not in self._names:
            mesh = mesh or self._model.meshes[key]
            plain = mesh.uv is None and len(mesh.faces) <= _MOST_STL_FACES
            self._add(key, owner, *((_stl(mesh), "stl") if plain else (_obj(mesh), "obj")))
        return self._names[key]

    def texture(self, shape: Shape, owner: str) -> str:
        """Return the file of a shape's texture, or nothing if it has none that can be written."""
        if not (key := written_texture(self._model, shape, owner, self._losses)):
            return ""
        if key not in self._names:
            self._add(key, owner, png(self._model.images[key]), "png")
        return self._names[key]

    def _add(self, key: str, owner: str, data: bytes, ending: str) -> None:
        self._names[key] = f"{identifier(owner.rpartition('/')[2])}_{hashlib.sha256(data).hexdigest()[:10]}.{ending}"
        self.files[self._names[key]] = data


def written_texture(model: Model, shape: Shape, owner: str, losses: Losses) -> str | None:
    """Return the key of a shape's texture, if its mesh says where that goes."""
    mapped = isinstance(shape.geometry, MeshShape) and model.meshes[shape.geometry.mesh].uv is not None
    if shape.appearance.texture and not (mapped and shape.mapping == TextureMapping()):
        losses.add("Left out, the projected or scaled textures of: {}.", owner)
        return None
    return shape.appearance.texture


def png(image: bytes) -> bytes:
    from PIL import Image

    with Image.open(io.BytesIO(image)) as picture:
        picture.convert("RGB").save(stream := io.BytesIO(), "PNG")
    return stream.getvalue()


def write_files(files: Mapping[Path, bytes], model: Model) -> None:
    """Write the files in order, having checked that none is read-only or an input of the model."""
    changed = {file: data for file, data in files.items() if not _holds(file, data)}
    for file in changed:
        output.check_output(file, model.files)
    for index, (file, data) in enumerate(changed.items()):
        progress.tell("Writing the export", index / len(changed))
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise LinkworkError(Problem(f"Its folder cannot be made: {error.strerror}.", str(file))) from error
        output.write_output(file, data, model.files)


def _holds(file: Path, data: bytes) -> bool:
    try:
        return file.is_file() and file.stat().st_size == len(data) and file.read_bytes() == data
    except OSError:
        return False


def _stl(mesh: Mesh) -> bytes:
    corners = mesh.vertices[mesh.faces]
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    rows = np.zeros(len(corners), [("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])
    rows["normal"] = normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-300)
    rows["corners"] = corners
    return struct.pack("<80sI", b"Linkwork, in metres", len(rows)) + rows.tobytes()


def _obj(mesh: Mesh) -> bytes:
    stream = io.BytesIO()
    np.savetxt(stream, mesh.vertices, "v %.9g %.9g %.9g")
    if mesh.uv is None:
        np.savetxt(stream, mesh.faces + 1, "f %d %d %d")
    else:
        np.savetxt(stream, mesh.uv, "vt %.7g %.7g")
        np.savetxt(stream, np.repeat(mesh.faces + 1, 2, axis=1), "f %d/%d %d/%d %d/%d")
    return stream.getvalue()
