"""A model as binary glTF: a node for each body, and the recorded motion as one animation."""

from __future__ import annotations

import json
import struct
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sim_backend.formats.export.assets import png, write_files, written_texture
from sim_backend.formats.export.losses import Losses
from sim_backend.formats.meshes.primitives import tessellated
from sim_backend.model.bodies import Body
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, unit_quat, vec3
from sim_backend.model.rotations import without_sign_flips
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Geometry, Mesh, MeshShape, Shape
from sim_backend.model.source import LinkworkError

_FLOAT, _UNSIGNED = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_CREASE_COSINE = 0.85
"""A corner is shaded smoothly if its triangle lies within about 30° of the mean of those that meet there."""


class RecordedMotion(NamedTuple):
    """The poses of a model's bodies over time."""

    times: FloatArray
    """The times rise, shape (n,)."""
    poses: FloatArray
    """These are `x y z` and `w x y z`, shape (n, bodies, 7), in the order of `Model.bodies`."""


def export_glb(model: Model, file: Path, motion: RecordedMotion | None = None) -> list[str]:
    """Write what is drawn, in metres and with y up, as glTF requires."""
    if not model.bodies:
        raise LinkworkError("There is no body to export.")
    writer = _GlbWriter(model)
    for index, body in enumerate(model.bodies):
        row = motion.poses[0, index].tolist() if motion else [*body.pose.trn, *body.pose.rot]
        node = writer.add_body(body, Pose(vec3(row[:3]), unit_quat(row[3:])))
        if motion and len(motion.times) > 1:
            writer.animate(node, motion.times, motion.poses[:, index])
    write_files({file: writer.content(file.stem)}, model)
    writer.losses.add("glTF holds looks and motion only: no masses, joints, drives, contacts or controllers.")
    writer.losses.add_parts(
        model, ("gravity", "timestep", "gears", "contact_groups", "controllers", "targets", "programs")
    )
    return writer.losses.sentences()


class _GlbWriter:
    def __init__(self, model: Model) -> None:
        self.losses = Losses()
        self._model = model
        self._lists: dict[str, list[Any]] = defaultdict(list)
        self._binary = bytearray()
        self._bodies: list[int] = []
        self._primitives: dict[Geometry, dict[str, Any]] = {}
        self._materials: dict[object, int] = {}
        self._textures: dict[str, int] = {}
        self._animation: dict[str, list[Any]] = {"samplers": [], "channels": []}
        self._clock: int | None = None

    def add_body(self, body: Body, pose: Pose) -> int:
        children = []
        for shape in (it for it in body.shapes if it.visual):
            primitive = self._primitive(shape.geometry) | {"material": self._material(body, shape)}
            children.append(self._node(shape.pose, mesh=self._add("meshes", {"primitives": [primitive]})))
        self._bodies.append(self._node(pose, name=body.path, **({"children": children} if children else {})))
        return self._bodies[-1]

    def animate(self, node: int, times: FloatArray, poses: FloatArray) -> None:
        if self._clock is None:
            self._clock = self._accessor(times - times[0], "SCALAR")
        turns = without_sign_flips(poses[:, [4, 5, 6, 3]])  # Otherwise a viewer may turn the long way round.
        for path, values, kind in (("translation", poses[:, :3], "VEC3"), ("rotation", turns, "VEC4")):
            if np.ptp(values, axis=0).max() > 1e-9:
                samplers = self._animation["samplers"]
                self._animation["channels"].append({"sampler": len(samplers), "target": {"node": node, "path": path}})
                samplers.append({"input": self._clock, "output": self._accessor(values, kind)})

    def content(self, name: str) -> bytes:
        upright = IDENTITY if self._model.up == "y" else Pose(rot=unit_quat((1, -1, 0, 0)))
        self._add("scenes", {"nodes": [self._node(upright, name=name, children=self._bodies)]})
        if self._animation["channels"]:
            self._add("animations", {"name": "motion", **self._animation})
        if self._binary:
            self._add("buffers", {"byteLength": len(self._binary)})
        header = json.dumps({"asset": {"version": "2.0", "generator": "Linkwork"}, "scene": 0, **self._lists}).encode()
        header += b" " * (-len(header) % 4)
        chunks = struct.pack("<I4s", len(header), b"JSON") + header
        chunks += struct.pack("<I4s", len(self._binary), b"BIN\0") + self._binary if self._binary else b""
        return struct.pack("<4s2I", b"glTF", 2, 12 + len(chunks)) + chunks

    def _add(self, kind: str, item: dict[str, Any]) -> int:
        self._lists[kind].append(item)
        return len(self._lists[kind]) - 1

    def _node(self, pose: Pose, **more: Any) -> int:
        return self._add("nodes", {"translation": pose.trn, "rotation": [*pose.rot[1:], pose.rot[0]], **more})

    def _view(self, data: bytes, target: int = 0) -> int:
        view = {"buffer": 0, "byteOffset": len(self._binary), "byteLength": len(data)}
        self._binary += data + bytes(-len(data) % 4)
        return self._add("bufferViews", view | ({"target": target} if target else {}))

    def _accessor(self, values: np.ndarray, kind: str, target: int = 0) -> int:
        whole = values.dtype.kind != "f"
        rows = values.astype("<u4" if whole else "<f4").reshape(len(values), -1)
        accessor = {"componentType": _UNSIGNED if whole else _FLOAT, "count": len(rows), "type": kind}
        extremes = {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
        return self._add("accessors", {"bufferView": self._view(rows.tobytes(), target), **accessor, **extremes})

    def _primitive(self, geometry: Geometry) -> dict[str, Any]:
        if geometry not in self._primitives:
            mesh = self._model.meshes[geometry.mesh] if isinstance(geometry, MeshShape) else tessellated(geometry)
            vertices, normals, indices = _shaded(mesh)
            columns = {"POSITION": mesh.vertices[vertices], "NORMAL": normals}
            columns |= {} if mesh.uv is None else {"TEXCOORD_0": mesh.uv[vertices] * (1, -1) + (0, 1)}
            self._primitives[geometry] = {
                "attributes": {
                    key: self._accessor(it, f"VEC{it.shape[1]}", _VERTEX_BUFFER) for key, it in columns.items()
                },
                "indices": self._accessor(indices, "SCALAR", _INDEX_BUFFER),
            }
        return self._primitives[geometry]

    def _material(self, body: Body, shape: Shape) -> int:
        look, texture = shape.appearance, written_texture(self._model, shape, body.path, self.losses)
        if (look, texture) not in self._materials:
            pbr: dict[str, Any] = {
                "baseColorFactor": [*(min(it, 1.0) ** 2.2 for it in look.diffuse), look.alpha],
                "metallicFactor": 0.0,
                "roughnessFactor": (2 / (look.shininess + 2)) ** 0.25,
            }
            if texture and texture not in self._textures:
                image = {"bufferView": self._view(png(self._model.images[texture])), "mimeType": "image/png"}
                self._textures[texture] = self._add("textures", {"source": self._add("images", image)})
            pbr |= {"baseColorTexture": {"index": self._textures[texture]}} if texture else {}
            material = {"pbrMetallicRoughness": pbr, "emissiveFactor": [min(it, 1.0) ** 2.2 for it in look.emissive]}
            blend = {"alphaMode": "BLEND"} if look.alpha < 1 else {}
            self._materials[look, texture] = self._add("materials", material | blend)
        return self._materials[look, texture]


def _shaded(mesh: Mesh) -> tuple[np.ndarray, FloatArray, np.ndarray]:
    """Return for each vertex to write its index in the mesh and its normal, and the triangles' indices into those."""
    corners = mesh.vertices[mesh.faces]
    flat = _unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
    sums = np.zeros_like(mesh.vertices)
    np.add.at(sums, mesh.faces, flat[:, None])
    smooth = _unit(sums)[mesh.faces]
    is_smooth = np.einsum("ijk,ik->ij", smooth, flat) > _CREASE_COSINE
    normals = np.where(is_smooth[..., None], smooth, flat[:, None]).reshape(-1, 3)
    keys = np.where(is_smooth.ravel(), mesh.faces.ravel(), len(mesh.vertices) + np.arange(mesh.faces.size))
    _, first, indices = np.unique(keys, return_index=True, return_inverse=True)
    return mesh.faces.ravel()[first], normals[first], indices


def _unit(vectors: FloatArray) -> FloatArray:
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return np.asarray(np.where(lengths > 1e-30, vectors / np.maximum(lengths, 1e-30), (0.0, 0.0, 1.0)))
