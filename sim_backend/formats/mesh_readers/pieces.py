"""What every mesh format is read into: triangles, in pieces of one material each."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sim_backend.formats import limits
from sim_backend.model.pose import FloatArray

Indices = NDArray[np.integer[Any]]
Rgba = tuple[float, float, float, float]


class Look(Struct, frozen=True):
    """A material as a mesh file has it. What lies in other files is only named, since those may change."""

    color: Rgba | None = None
    texture: str = ""
    """The name of an image file."""
    image: bytes = b""
    """An image that the mesh file holds itself."""
    name: str = ""
    """Of a material in one of the `libraries`."""
    libraries: tuple[str, ...] = ()


class Piece(NamedTuple):
    vertices: FloatArray
    faces: Indices
    uv: FloatArray | None = None
    look: Look = Look()
    part: int = 0
    """Which of an OBJ file's objects it belongs to."""

    def transformed(self, matrix: FloatArray) -> Piece:
        faces = self.faces[:, ::-1] if np.linalg.det(matrix[:3, :3]) < 0 else self.faces
        return self._replace(vertices=self.vertices @ matrix[:3, :3].T + matrix[:3, 3], faces=faces)


def rgba(values: Any) -> Rgba:
    """Return three or four numbers as a colour that can be drawn."""
    red, green, blue, alpha = np.nan_to_num(np.array([*values, 1.0][:4], dtype=float)).clip(0, 1).tolist()
    return red, green, blue, alpha


def lines_of(data: bytes) -> list[str]:
    """Only names and comments can be other than ASCII."""
    return data.decode(json.detect_encoding(data), "replace").splitlines()


def within_limit(triangles: int, name: str) -> None:
    if triangles > limits.TRIANGLES:
        raise limits.LimitError(f'"{name}" has more triangles than the limit of {limits.TRIANGLES:,}.')


def of_corners(points: FloatArray, corners: Indices, sizes: Indices, uv: FloatArray | None, at: Indices) -> Piece:
    """Return polygons as a piece. Each has `sizes` corners in turn, which index `points`, and through `at`, `uv`."""
    if corners.min() < 0 or corners.max() >= len(points):
        raise ValueError("a corner is no vertex")
    triangles = _triangulated(points[corners], sizes)
    if uv is None:
        used, inverse = np.unique(corners, return_inverse=True)
        return Piece(points[used], inverse[triangles])
    used, inverse = np.unique(corners.astype(np.int64) << 32 | at, return_inverse=True)
    return Piece(points[used >> 32], inverse[triangles], uv[used & 0xFFFFFFFF])


def _triangulated(corners: FloatArray, sizes: Indices) -> Indices:
    """Return triangles as indices of corners. A fan serves wherever none of its blades is turned over."""
    starts, found = np.cumsum(sizes) - sizes, [np.zeros((0, 3), dtype=np.int64)]
    for size in np.unique(sizes[sizes >= 3]).tolist():
        first = starts[sizes == size]
        fans = first[:, None, None] + np.stack(
            [np.zeros(size - 2, int), np.arange(1, size - 1), np.arange(2, size)], axis=1
        )
        if size > 3:
            points = corners[fans]
            blades = np.cross(points[:, :, 1] - points[:, :, 0], points[:, :, 2] - points[:, :, 0])
            normals = blades.sum(axis=1)
            concave = (np.einsum("ijk,ik->ij", blades, normals) < 0).any(axis=1)
            for start, normal in zip(first[concave], normals[concave], strict=True):
                found.append(start + _ears(corners[start : start + size], normal))
            fans = fans[~concave]
        found.append(fans.reshape(-1, 3))
    return np.concatenate(found)


def _ears(outline: FloatArray, normal: FloatArray) -> Indices:
    from mapbox_earcut import triangulate_float64

    flat = np.ascontiguousarray(np.delete(outline, np.abs(normal).argmax(), axis=1), dtype=float)
    ears = np.array(triangulate_float64(flat, np.array([len(flat)], dtype=np.uint32)), dtype=np.int64).reshape(-1, 3)
    a, b, c = outline[ears].transpose(1, 0, 2)
    return np.where((np.cross(b - a, c - a) @ normal < 0)[:, None], ears[:, ::-1], ears)
