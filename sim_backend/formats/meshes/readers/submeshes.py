"""The common result of every mesh reader: triangles, in submeshes of one material each."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sim_backend.formats import limits
from sim_backend.model.pose import FloatArray

Indices = NDArray[np.integer[Any]]
Rgba = tuple[float, float, float, float]
Warn = Callable[[str], None]
"""Such a function takes what a reader left out or guessed, as a sentence whose subject, the file's name, is omitted."""
WHITE = (1.0, 1.0, 1.0, 1.0)
NO_SURFACE = "has lines, points or faces of fewer than three corners. They have no surface, and are left out."
_MOST_COLORS = 64


class MeshError(Exception):
    """A mesh file cannot be read. The text is a sentence whose subject, the file's name, is omitted."""


class MeshMaterial(Struct, frozen=True):
    """A material as a mesh file has it. What lies in other files is only named, since those may change."""

    color: Rgba | None = None
    texture: str = ""
    """This names an image file."""
    image: bytes = b""
    """This is an image that is embedded in the mesh file."""
    name: str = ""
    """This names a material in one of the `libraries`."""
    libraries: tuple[str, ...] = ()


class Submesh(NamedTuple):
    """The triangles of a mesh file that share one material."""

    vertices: FloatArray
    faces: Indices
    uv: FloatArray | None = None
    mesh_material: MeshMaterial = MeshMaterial()
    part: int = 0
    """This numbers the object of an OBJ file that the triangles belong to."""

    def transformed(self, matrix: FloatArray) -> Submesh:
        faces = self.faces[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else self.faces
        return self._replace(vertices=self.vertices @ matrix[:3, :3].T + matrix[:3, 3], faces=faces)


def rgba(values: Any) -> Rgba:
    """Return three or four numbers as a colour that can be drawn."""
    red, green, blue, alpha = np.nan_to_num(np.array([*values, 1.0][:4], dtype=float)).clip(0, 1).tolist()
    return red, green, blue, alpha


def lines_of(data: bytes) -> list[str]:
    """Decode a text mesh. Bad bytes are replaced, since only names and comments can be other than ASCII."""
    return data.decode(json.detect_encoding(data), "replace").splitlines()


def check_triangle_limit(triangles: int, name: str) -> None:
    if triangles > limits.TRIANGLES:
        raise limits.LimitError(f'"{name}" has more triangles than the limit of {limits.TRIANGLES:,}.')


def from_polygons(points: FloatArray, corners: Indices, sizes: Indices, uv: FloatArray | None, at: Indices) -> Submesh:
    """Triangulate polygons of `sizes` corners each. `corners` indexes `points`, and `at` indexes `uv`."""
    if corners.min() < 0 or corners.max() >= len(points):
        raise ValueError("a corner is no vertex")
    triangles = triangulated(points[corners], sizes)
    if uv is None:
        used, inverse = np.unique(corners, return_inverse=True)
        return Submesh(points[used], inverse[triangles])
    used, inverse = np.unique(corners.astype(np.int64) << 32 | at, return_inverse=True)
    return Submesh(points[used >> 32], inverse[triangles], uv[used & 0xFFFFFFFF])


def strip_triangles(corners: Indices) -> Indices:
    """Return a strip's triangles, without those of no area that only join one run of it to the next."""
    triangles = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    triangles[1::2] = triangles[1::2, ::-1]
    return np.array(triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)])


def fan_triangles(corners: Indices) -> Indices:
    return np.column_stack([np.repeat(corners[:1], len(corners[2:])), corners[1:-1], corners[2:]])


def by_color(whole: Submesh, face_colors: NDArray[Any]) -> list[Submesh]:
    """Return a piece for each colour, from 0 to 255. Colours are rounded as coarsely as it takes to have only a few."""
    colors = np.nan_to_num(face_colors).clip(0, 255).round().astype(np.int64)
    for shift in range(7):
        shades, shade_of = np.unique((colors >> shift) @ (1, 1 << 8, 1 << 16), return_inverse=True)
        if len(shades) <= _MOST_COLORS:
            break
    chosen = (shade_of == shade for shade in range(len(shades)))
    return [
        whole._replace(faces=whole.faces[it], mesh_material=MeshMaterial(rgba(colors[it].mean(axis=0) / 255)))
        for it in chosen
    ]


def triangulated(corners: FloatArray, sizes: Indices) -> Indices:
    """Return triangles as indices of corners.

    A polygon is fanned unless that flips a triangle, and is then ear-clipped.
    """
    starts, found = np.cumsum(sizes) - sizes, [np.zeros((0, 3), dtype=np.int64)]
    for size in np.unique(sizes[sizes >= 3]).tolist():
        first = starts[sizes == size]
        fans = first[:, None, None] + np.stack(
            [np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], axis=1
        )
        if size > 3:
            points = corners[fans]
            fan_normals = np.cross(points[:, :, 1] - points[:, :, 0], points[:, :, 2] - points[:, :, 0])
            normals = fan_normals.sum(axis=1)
            concave = (np.einsum("ijk,ik->ij", fan_normals, normals) < 0).any(axis=1)
            for start, normal in zip(first[concave], normals[concave], strict=True):
                found.append(start + ear_clip(corners[start : start + size], normal, np.array([size])))
            fans = fans[~concave]
        found.append(fans.reshape(-1, 3))
    return np.concatenate(found)


def ear_clip(outline: FloatArray, normal: FloatArray, ring_ends: Indices) -> Indices:
    """Return the triangles of any polygon. Its first ring of corners is its edge, and the others are holes."""
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1), dtype=float)
    found = np.array(triangulate_float64(flat, ring_ends.astype(np.uint32)), dtype=np.int64).reshape(-1, 3)
    a, b, c = outline[found].transpose(1, 0, 2)
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], found[:, ::-1], found)
