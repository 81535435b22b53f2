"""Triangles to draw. One surface serves every size of a primitive, so that all of them are one batch.

A vertex lies at `core * size + push * rounding`. A sphere is thus a point with a rounding, a capsule a line with one,
and boxes and cylinders have a slight one on their edges, which catches the light and parts faces of one colour.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.extent import point_bounds
from sim_backend.model.pose import FloatArray

SEGMENTS = (10, 20, 48)
"""A circle has this many segments at each level of detail."""
FINEST = len(SEGMENTS) - 1


@dataclass(frozen=True, eq=False)
class Triangles:
    """A triangle mesh whose vertices scale with a size and a rounding."""

    core: FloatArray
    push: FloatArray
    normals: FloatArray
    uv: FloatArray
    faces: NDArray[np.integer]
    closed: bool = True
    """The back faces of a closed surface never show."""

    @cached_property
    def bounds(self) -> FloatArray:
        """The least and the greatest corner of the core."""
        return point_bounds(self.core)

    def points(self, size: FloatArray, rounding: float) -> FloatArray:
        return self.core * size + self.push * rounding


def revolved(profile: Sequence[Sequence[float]], segments: int, sweep: float = math.tau) -> Triangles:
    """Turn a profile about z. It runs upwards, and a row is: radius, z, the normal's two parts, and v."""
    radius, z, out, up, v = np.array(profile, dtype=float).T[:, :, None]
    angles = np.linspace(0, sweep, segments + 1)
    cos, sin, one = np.cos(angles), np.sin(angles), np.ones_like(angles)
    core = np.stack([radius * cos, radius * sin, z * one], axis=-1).reshape(-1, 3)
    normals = np.stack([out * cos, out * sin, up * one], axis=-1).reshape(-1, 3)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    uv = np.stack(np.broadcast_arrays(angles / sweep, v), axis=-1).reshape(-1, 2)
    grid = np.arange(len(core)).reshape(len(profile), -1)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    faces = np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    corners = (core + normals)[faces]
    has_area = np.linalg.norm(area_vectors(corners), axis=1) > 1e-12
    return Triangles(core, normals, normals, uv, faces[has_area])


def joined(pieces: Sequence[Triangles]) -> Triangles:
    starts = np.cumsum([0, *(len(piece.core) for piece in pieces)])
    return Triangles(
        np.concatenate([piece.core for piece in pieces]),
        np.concatenate([piece.push for piece in pieces]),
        np.concatenate([piece.normals for piece in pieces]),
        np.concatenate([piece.uv for piece in pieces]),
        np.concatenate([piece.faces + start for piece, start in zip(pieces, starts, strict=False)]),
    )


@cache
def primitive(kind: str, detail: int) -> Triangles:
    """Return a box, cylinder, capsule or sphere whose core spans -1 to 1."""
    segments = SEGMENTS[detail]
    if kind == "box":
        return _box(bevelled=detail > 0)
    if kind == "cylinder":
        rows = [(0, -1, 0, -1, 0), (1, -1, 0, -1, 0), (1, -1, 1, 0, 0), (1, 1, 1, 0, 1), (1, 1, 0, 1, 1)]
        return revolved([*rows, (0, 1, 0, 1, 1)], segments)
    quarter = np.linspace(0, math.pi / 2, max(3, segments // 4) + 1)
    lower = [(0, -1, math.cos(a), math.sin(a), 0.5 + a / math.pi) for a in quarter - math.pi / 2]
    upper = [(0, 1, math.cos(a), math.sin(a), 0.5 + a / math.pi) for a in quarter]
    if kind == "capsule":
        return revolved([(*row[:4], row[4] / 2 + (row[1] + 1) / 4) for row in lower + upper], segments)
    return revolved(lower + upper[1:], segments)


def _box(*, bevelled: bool) -> Triangles:
    square = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1)], dtype=float)
    sides = [(axis, sign) for axis in range(3) for sign in (1, -1)]
    normals = np.repeat([sign * np.eye(3)[axis] for axis, sign in sides], 4, axis=0)
    upward = np.where(normals[:, 1:2] != 0, (0.0, 0.0, -1.0) * normals[:, 1:2], (0.0, 1.0, 0.0))
    flat = np.tile(square, (6, 1))
    core = normals + flat[:, :1] * np.cross(upward, normals) + flat[:, 1:] * upward
    faces = [(first, first + i, first + i + 1) for first in range(0, 24, 4) for i in (1, 2)]
    if bevelled:
        at = {(tuple(core[i]), int(np.abs(normals[i]).argmax())): i for i in range(24)}
        for corner in itertools.product((-1, 1), repeat=3):
            faces.append((at[corner, 0], at[corner, 1], at[corner, 2]))
            for along in (axis for axis in range(3) if corner[axis] < 0):
                end = tuple(1 if axis == along else corner[axis] for axis in range(3))
                p, q = (along + 1) % 3, (along + 2) % 3
                faces += [(at[corner, p], at[corner, q], at[end, q]), (at[corner, p], at[end, q], at[end, p])]
    indices = np.array(faces)
    corners = (core + normals)[indices]
    inward = np.einsum("ij,ij->i", area_vectors(corners), corners[:, 0]) < 0
    indices[inward] = indices[inward, ::-1]
    return Triangles(core, normals if bevelled else core, normals, (flat + 1) / 2, indices)


def area_vectors(corners: FloatArray) -> FloatArray:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
