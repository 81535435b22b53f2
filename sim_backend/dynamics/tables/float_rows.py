"""The rows of the fluids, and of the shapes on which they act, with their coefficients of drag and added mass."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from sim_backend.dynamics.cable_records import FLUID
from sim_backend.dynamics.records import FLOAT
from sim_backend.dynamics.tables.solid_union import PlacedSolid, Portion, outer_shells, portions
from sim_backend.model.bodies import Body
from sim_backend.model.pose import FloatArray, Pose, Vec3, subtract
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, Geometry, Mesh, MeshShape, Sphere
from sim_backend.native.layout import Table, TableSet

_FLAT, _ROUND, _CYLINDRICAL = 1.05, 0.47, 1.0
"""These are the drag coefficients of a flat face, of a sphere, and of a cylinder across the flow."""
_SKIN = 0.02
"""A shape that spins about an axis of symmetry has this share of the drag that its bounding box would have."""
_SECTORS = 48
_BODIES_KEPT = 1024


def fill_floats(tables: TableSet, model: Model) -> None:
    fluids = sorted(model.fluids, key=lambda it: it.level)
    tables["fluids"] = np.array([(it.density, it.velocity, it.level, it.bodies) for it in fluids], FLUID)
    if not any(fluid.bodies for fluid in fluids):
        return
    rows, facets, count, first = [np.zeros(0, FLOAT)], [np.zeros((0, 3, 3))], 0, 0
    for body, entry in zip(model.bodies, tables["bodies"], strict=False):
        floats, corners = _floats(_solids(model, body), body.center)
        entry["first_float"], entry["floats"] = count, len(floats)
        rows.append(floats.copy())
        facets.append(corners)
        rows[-1]["first_facet"] += first
        count, first = count + len(floats), first + len(corners)
    tables["floats"] = np.concatenate(rows)
    tables.allocate("facets", first)["corners"] = np.concatenate(facets)


class _Solid(NamedTuple):
    geometry: Box | Sphere | Cylinder | Capsule | Mesh
    pose: Pose
    convex: bool

    def placed(self) -> PlacedSolid:
        it = self.geometry
        corners = it.vertices[it.faces].astype(float) if isinstance(it, Mesh) else _facets(it)
        return PlacedSolid(corners, self.pose, self.convex)


def _solids(model: Model, body: Body) -> tuple[_Solid, ...]:
    """Return what displaces fluid: the shapes that collide, or else those that are drawn."""
    solids = list[_Solid]()
    for shape in ([it for it in body.shapes if it.collision] or body.shapes) if body.dynamical else ():
        geometry = shape.geometry
        if not isinstance(geometry, MeshShape):
            solids.append(_Solid(geometry, shape.pose, convex=True))
        # A concave mesh's convex pieces cover its surface, but need not fill its inside.
        elif len(geometry.hulls) != 1 and (shells := outer_shells(model.meshes[geometry.mesh])):
            solids += [_Solid(it, shape.pose, convex=False) for it in shells]
        else:
            keys = geometry.hulls or (geometry.mesh,)
            solids += [_Solid(model.meshes[it], shape.pose, convex=bool(geometry.hulls)) for it in keys]
    return tuple(solids)


@functools.lru_cache(_BODIES_KEPT)
def _floats(solids: tuple[_Solid, ...], center: Vec3) -> tuple[Table, FloatArray]:
    """Return the rows and the facets of a body with this centre of mass. A buried solid has neither."""
    placed = [(it.geometry, it.placed()) for it in solids]
    placed = [(geometry, it) for geometry, it in placed if np.linalg.det(it.corners).sum() > 0]
    parts = [
        _part(geometry, solid, portion, center)
        for (geometry, solid), portion in zip(placed, portions([it for _, it in placed]), strict=True)
        if portion is None or len(portion.closed)
    ]
    rows = np.concatenate([np.zeros(0, FLOAT), *(row for row, _ in parts)])
    rows["facets"] = [len(corners) for _, corners in parts]
    rows["first_facet"], rows["share"] = rows["facets"].cumsum() - rows["facets"], rows["volume"] / rows["volume"].sum()
    return rows, np.concatenate([np.zeros((0, 3, 3)), *(corners for _, corners in parts)])


def _part(
    geometry: Geometry | Mesh, solid: PlacedSolid, portion: Portion | None, center: Vec3
) -> tuple[Table, FloatArray]:
    """Return a solid's row, and its facets round its own centre of volume. A whole sphere needs none."""
    row, (corners, exposed) = np.zeros(1, FLOAT), portion or (solid.corners, solid.corners)
    volumes = np.linalg.det(corners) / 6
    volume = volumes.sum()
    centre = volumes @ corners.sum(axis=1) / (4 * volume)
    corners = corners - centre
    half, whole_half = (np.ptp(it.reshape(-1, 3), axis=0) / 2 for it in (corners, solid.corners))
    # A projected area is the mean of the areas that face either way.
    areas = np.abs(np.cross(exposed[:, 1] - exposed[:, 0], exposed[:, 2] - exposed[:, 0])).sum(axis=0) / 4
    row["centre"], row["rot"] = subtract(solid.pose.apply(tuple(centre)), center), solid.pose.rot
    row["volume"], row["radius"] = volume, np.linalg.norm(corners, axis=2).max()
    row["drag"], row["added"] = _drag(geometry, areas, half), volume * _added_mass(whole_half)
    if isinstance(geometry, Sphere) and portion is None:
        row["radius"], corners = geometry.radius, corners[:0]
    return row, corners


@functools.lru_cache(256)
def _facets(geometry: Box | Sphere | Cylinder | Capsule) -> FloatArray:
    """Return a primitive's surface as triangles, which are moved out just so far that they hold its true volume."""
    if isinstance(geometry, Box):
        return _revolved([(0.0, -0.5), (0.5**0.5, -0.5), (0.5**0.5, 0.5), (0.0, 0.5)], 4) * geometry.size
    radius, half = geometry.radius, 0.0 if isinstance(geometry, Sphere) else geometry.height / 2
    volume, outline = 2 * math.pi * radius**2 * half, [(0.0, -half), (radius, -half), (radius, half), (0.0, half)]
    if not isinstance(geometry, Cylinder):
        cap = [(radius * math.cos(it), half + radius * math.sin(it)) for it in np.linspace(0, math.pi / 2, 9)]
        volume, outline = volume + 4 / 3 * math.pi * radius**3, [*((x, -z) for x, z in cap[::-1]), *cap]
    corners = _revolved(outline, _SECTORS)
    corners[..., :2] *= math.sqrt(volume / (np.linalg.det(corners).sum() / 6))
    return corners


def _revolved(outline: list[tuple[float, float]], sectors: int) -> FloatArray:
    """Return the triangles of an outline of radii and heights that is turned about z. Its faces look along x and y."""
    (radii, heights), angles = np.array(outline).T[:, :, None], (np.arange(sectors + 1) + 0.5) * math.tau / sectors
    grid = np.stack(np.broadcast_arrays(radii * np.cos(angles), radii * np.sin(angles), heights), axis=-1)
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    return np.concatenate([np.stack(it, axis=2).reshape(-1, 3, 3) for it in ((a, b, c), (a, c, d))])


def _drag(geometry: Geometry | Mesh, areas: FloatArray, half: FloatArray) -> FloatArray:
    """Return drag coefficient times area along each axis, and then its third moment about each."""
    coefficients = {
        Sphere: (_ROUND,) * 3,
        Cylinder: (_CYLINDRICAL, _CYLINDRICAL, _FLAT),
        Capsule: (_CYLINDRICAL, _CYLINDRICAL, _ROUND),
    }.get(type(geometry), (_FLAT,) * 3)
    along = areas * coefficients
    about = (np.roll(along, 1) * np.roll(half, -1) ** 3 + np.roll(along, -1) * np.roll(half, 1) ** 3) / 4
    if not isinstance(geometry, Box | Mesh):
        about[0 if isinstance(geometry, Sphere) else 2 :] *= _SKIN
    return np.concatenate([along, about])


def _added_mass(half: FloatArray) -> FloatArray:
    """Return Lamb's added masses and moments of inertia for an ellipsoid of these half axes, for a unit of volume."""
    squares = half**2
    logs = np.linspace(math.log(squares.min()) - 14, math.log(squares.max()) + 14, 400)
    sums = squares[:, None] + np.exp(logs)
    alpha = half.prod() * (np.exp(logs) / (sums * np.sqrt(sums.prod(axis=0)))).sum(axis=1) * (logs[1] - logs[0])
    b, c, beta, gamma = np.roll(squares, -1), np.roll(squares, 1), np.roll(alpha, -1), np.roll(alpha, 1)
    turning = np.zeros(3)
    uneven = np.abs(b - c) > 1e-2 * (b + c)
    np.divide((b - c) ** 2 * (gamma - beta) / 5, 2 * (b - c) + (b + c) * (beta - gamma), out=turning, where=uneven)
    return np.concatenate([alpha / (2 - alpha), turning.clip(0)])
