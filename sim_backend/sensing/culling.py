"""Lists the solids that may show in one tile of a picture, the nearest first."""

from __future__ import annotations

from sim_backend.model.pose import ZERO, Mat3, Vec3
from sim_backend.native.kernels import inlined, kernel
from sim_backend.native.layout import Row, Tables
from sim_backend.native.vectors import between, combined, components, dot, highest, magnitudes, norm, sub
from sim_backend.sensing.traversal import eye_in, world_axes

_Sides = tuple[Vec3, Vec3, Vec3, Vec3]
"""These are the inward normals of a pyramid whose apex is the eye."""
_MARGIN = 1e-3
"""Boxes are this many metres larger, since a ray sees a surface that lies just behind the eye."""


@inlined
def _outside(normal: Vec3, middle: Vec3, extent: Vec3) -> bool:
    """Whether a box, which is placed from the eye, lies wholly behind a side. An empty one has a NaN, and does."""
    reach = extent[0] + _MARGIN, extent[1] + _MARGIN, extent[2] + _MARGIN
    return not dot(normal, middle) + dot(magnitudes(normal), reach) >= 0


@inlined
def _meets_bounds(sides: _Sides, box: Row, eye: Vec3) -> bool:
    centre = between(box.low, box.high, 0.5)
    middle, extent = sub(centre, eye), sub(box.high, centre)
    first = _outside(sides[0], middle, extent) or _outside(sides[1], middle, extent)
    return not (first or _outside(sides[2], middle, extent) or _outside(sides[3], middle, extent))


@inlined
def _meets_solid(sides: _Sides, solid: Row, middle: Vec3) -> bool:
    count = 0
    for normal in sides:
        count += _outside(components(world_axes(solid), normal), middle, solid.extent)
    return not count


@kernel
def list_candidates(s: Tables, axes: Mat3, window: tuple[float, float, float, float]) -> int:
    """Fill `candidates`, and return their number, or -1 if they do not fit.

    `window` is the tile's left, right, bottom and top, at a depth of 1 in front of a camera with these axes.
    """
    left, right, bottom, top = window
    sides = (
        combined(axes, (1.0, 0.0, left)),
        combined(axes, (-1.0, 0.0, -right)),
        combined(axes, (0.0, 1.0, bottom)),
        combined(axes, (0.0, -1.0, -top)),
    )
    control, leaves, node, count = s.control[0], len(s.leaves), 1, 0
    while node:
        if _meets_bounds(sides, s.boxes[node], control.eye):
            if node < leaves:
                node *= 2
                continue
            solid = s.solids[s.leaves[node - leaves]]
            eye = eye_in(control, solid)
            middle = sub(solid.middle, eye)
            if solid.alpha > 0 and _meets_solid(sides, solid, middle):
                if count == len(s.candidates):
                    return -1
                distance, row = norm(highest(sub(magnitudes(middle), solid.extent), ZERO)), count
                while row and s.candidates[row - 1].distance > distance:
                    s.candidates[row], row = s.candidates[row - 1], row - 1
                candidate, count = s.candidates[row], count + 1
                candidate.solid, candidate.distance, candidate.eye = s.leaves[node - leaves], distance, eye
        while node & 1:
            node >>= 1
        node += node > 0
    return count
