"""glTF 2 and GLB: the triangles of the default scene, in the pose in which a viewer first shows them."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sim_backend.formats import limits
from sim_backend.formats.meshes.readers.gltf_buffers import DRACO, GltfBuffers, inline_data, instance_attributes
from sim_backend.formats.meshes.readers.submeshes import (
    NO_SURFACE,
    MeshError,
    MeshMaterial,
    Submesh,
    Warn,
    by_color,
    check_triangle_limit,
    fan_triangles,
    rgba,
    strip_triangles,
)
from sim_backend.model.pose import FloatArray, rotation_matrix, unit_quat

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read_gltf(data: bytes, name: str, warn: Warn, files: Mapping[str, bytes]) -> list[Submesh]:
    return _Gltf(GltfBuffers(data, name, files), name, warn).submeshes()


class _Gltf:
    def __init__(self, buffers: GltfBuffers, name: str, warn: Warn) -> None:
        self._buffers, self._header, self._name, self._warn = buffers, buffers.header, name, warn
        # A file without nodes is a library of meshes, each of which stands at the origin.
        self._nodes = self._header.get("nodes") or [{"mesh": it} for it in range(len(self._header.get("meshes", ())))]
        self._materials: dict[int, MeshMaterial] = {}
        self._triangles = 0

    def submeshes(self) -> list[Submesh]:
        if len(self._nodes) > limits.ELEMENTS:
            raise limits.LimitError(f'"{self._name}" has more nodes than the limit of {limits.ELEMENTS:,}.')
        children = {child for node in self._nodes for child in node.get("children", ())}
        roots = [index for index in range(len(self._nodes)) if index not in children]
        scenes = self._header.get("scenes")
        placed = self._placed(scenes[self._header.get("scene", 0)].get("nodes", ()) if scenes else roots)
        if {it["mesh"] for it in self._nodes if "mesh" in it} - {self._nodes[it].get("mesh") for it, _ in placed}:
            self._warn("has meshes outside its default scene, which are left out.")
        world = dict(self._placed(roots)) if "skins" in self._header else {}
        submeshes: list[Submesh] = []
        for index, matrix in placed:
            if "mesh" in (node := self._nodes[index]):
                own = self._mesh(node, world)
                # A skin's joints place its vertices, and its own node has no say.
                matrices = [np.eye(4)] if "skin" in node else [matrix @ it for it in self._instances(node)]
                self._spend(sum(len(it.faces) for it in own) * (len(matrices) - 1))
                submeshes += [submesh.transformed(it) for it in matrices for submesh in own]
        return submeshes

    def _spend(self, triangles: int) -> None:
        self._triangles += triangles
        check_triangle_limit(self._triangles, self._name)

    def _placed(self, roots: Any) -> list[tuple[int, FloatArray]]:
        """Return the nodes at and below `roots`, each with its place in the scene."""
        placed, pending = list[tuple[int, FloatArray]](), [(index, np.eye(4)) for index in reversed(roots)]
        while pending:
            index, outer = pending.pop()
            placed.append((index, matrix := outer @ _matrix(self._nodes[index])))
            pending += [(child, matrix) for child in reversed(self._nodes[index].get("children", ()))]
            if len(placed) + len(pending) > limits.ELEMENTS:
                raise limits.LimitError(f'"{self._name}" expands past the limit of {limits.ELEMENTS:,} nodes.')
        return placed

    def _instances(self, node: Any) -> list[FloatArray]:
        named = instance_attributes(node)
        columns = {
            it.lower(): self._buffers.array(named[it]) for it in ("TRANSLATION", "ROTATION", "SCALE") if it in named
        }
        if any(len(it) > limits.ELEMENTS for it in columns.values()):
            raise limits.LimitError(f'"{self._name}" expands past the limit of {limits.ELEMENTS:,} nodes.')
        rows = zip(*columns.values(), strict=True)
        return [_matrix(dict(zip(columns, row, strict=True))) for row in rows] or [np.eye(4)]

    def _mesh(self, node: Any, world: Mapping[int, FloatArray]) -> list[Submesh]:
        mesh, submeshes = self._header["meshes"][node["mesh"]], list[Submesh]()
        for primitive in mesh["primitives"]:
            mode = primitive.get("mode", _TRIANGLES)
            if mode not in (_TRIANGLES, _STRIP, _FAN) or "POSITION" not in primitive["attributes"]:
                self._warn(NO_SURFACE)
                continue
            attributes, indices = self._buffers.primitive(primitive)
            if mode == _TRIANGLES or DRACO in primitive.get("extensions", {}):
                faces = indices.reshape(-1, 3)
            else:
                faces = strip_triangles(indices) if mode == _STRIP else fan_triangles(indices)
            self._spend(max(len(faces), 25))
            points = attributes["POSITION"].astype(float)
            weights = node.get("weights", mesh.get("weights", ()))
            for weight, target in zip(weights, primitive.get("targets", ()), strict=False):
                if weight and "POSITION" in target:
                    points = points + weight * self._buffers.array(target["POSITION"])
            if "skin" in node and "JOINTS_0" in attributes:
                points = self._skinned(points, attributes, self._header["skins"][node["skin"]], world)
            submeshes += self._painted(Submesh(points, faces), attributes, primitive.get("material"))
        return submeshes

    def _skinned(
        self, points: FloatArray, attributes: Mapping[str, NDArray[Any]], skin: Any, world: Mapping[int, FloatArray]
    ) -> FloatArray:
        joints = np.array([world[it] for it in skin["joints"]])
        if "inverseBindMatrices" in skin:
            inverse = self._buffers.array(skin["inverseBindMatrices"]).reshape(-1, 4, 4).transpose(0, 2, 1)
            joints = joints @ inverse[: len(joints)]
        moved, total = np.zeros_like(points), np.zeros(len(points))
        for name in sorted(it for it in attributes if it.startswith("JOINTS_")):
            for joint, weight in zip(attributes[name].T, attributes[name.replace("JOINTS", "WEIGHTS")].T, strict=True):
                moved += weight[:, None] * (
                    np.einsum("nij,nj->ni", joints[joint, :3, :3], points) + joints[joint, :3, 3]
                )
                total += weight
        return np.where(total[:, None] > 0, moved / total[:, None], points)

    def _painted(self, submesh: Submesh, attributes: Mapping[str, NDArray[Any]], index: int | None) -> list[Submesh]:
        materials = self._header.get("materials", ())
        if index is not None and index >= len(materials):
            self._warn("names a material that it does not define, so that part has no colour.")
        if index is None or index >= len(materials):
            submesh = submesh._replace(uv=_uv(attributes, {}))
            if "COLOR_0" not in attributes:
                return [submesh]
            colors = attributes["COLOR_0"][:, :3]
            return by_color(
                submesh, (colors * 255.0 if colors.dtype.kind == "f" else colors)[submesh.faces].mean(axis=1)
            )
        material = materials[index]
        glossy = material.get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness")
        values, prefix = (glossy, "diffuse") if glossy else (material.get("pbrMetallicRoughness", {}), "baseColor")
        texture = values.get(f"{prefix}Texture", {})
        if index not in self._materials:
            linear = np.array(values.get(f"{prefix}Factor", (1, 1, 1, 1)), dtype=float)
            color = rgba([*linear[:3] ** (1 / 2.2), linear[3] if material.get("alphaMode") == "BLEND" else 1.0])
            self._materials[index] = (
                MeshMaterial(color, *self._image(texture["index"])) if texture else MeshMaterial(color)
            )
        return [submesh._replace(uv=_uv(attributes, texture), mesh_material=self._materials[index])]

    def _image(self, index: int) -> tuple[str, bytes]:
        """Return the name of a texture's file, or else the image that the glTF file holds itself, as a PNG."""
        from PIL import Image

        try:
            texture = self._header["textures"][index]
            image = self._header["images"][texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]]
            if not image.get("uri", "data:").startswith("data:"):
                return image["uri"], b""
            data = inline_data(image["uri"]) if "uri" in image else self._buffers.view(image["bufferView"])
            with Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "WEBP")) as picture:
                if max(picture.size) > limits.TEXTURE_SIDE:
                    raise ValueError("the image is too large")
                picture.convert("RGBA").save(converted := io.BytesIO(), "PNG", compress_level=1)
        except MeshError:
            raise
        except Exception:  # Each of Pillow's decoders fails in its own way.
            self._warn("is drawn without a texture that is missing, damaged or too large.")
            return "", b""
        return "", converted.getvalue()


def _matrix(node: Any) -> FloatArray:
    if "matrix" in node:
        return np.array(node["matrix"], dtype=float).reshape(4, 4).T
    matrix, (x, y, z, w) = np.eye(4), node.get("rotation", (0, 0, 0, 1))
    matrix[:3, :3] = rotation_matrix(unit_quat((w, x, y, z))) * np.array(node.get("scale", (1, 1, 1)))
    matrix[:3, 3] = node.get("translation", (0, 0, 0))
    return matrix


def _uv(attributes: Mapping[str, NDArray[Any]], texture: Any) -> FloatArray | None:
    """Return texture coordinates whose v runs upward. In glTF it runs downward."""
    transform = texture.get("extensions", {}).get("KHR_texture_transform", {})
    if (stored := attributes.get(f"TEXCOORD_{transform.get('texCoord', texture.get('texCoord', 0))}")) is None:
        return None
    cos, sin = np.cos(angle := transform.get("rotation", 0.0)), np.sin(angle)
    uv = stored * np.array(transform.get("scale", (1.0, 1.0))) @ [[cos, -sin], [sin, cos]]
    return np.array((uv + transform.get("offset", (0, 0))) * (1, -1) + (0, 1), dtype=float)
