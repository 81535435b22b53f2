"""Cables as smooth tubes. A tube's triangles are fixed, so a new moment only fills its table of vertices again."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.cables import Cable, CrossSection
from sim_backend.model.pose import FloatArray
from sim_backend.model.rotations import matrices
from sim_backend.model.shapes import Appearance
from widgets.viewport.camera import CameraView, Ray

VERTEX = np.dtype([("a_centre", "f4", 4), ("a_offset", "f4", 3), ("a_normal", "f4", 3), ("a_color", "f4", 3)])
_SIDES = 12
_STRIPE = math.radians(20)
"""The stripe covers twice this angle."""
_MOST_RINGS = 800
"""Segments are divided for smoothness only while a cable has fewer rings than this."""
_MOST_BOXES = 32
_PICK_PIXELS = 5.0


class BoundingBoxes(NamedTuple):
    """Boxes round what is drawn, a row each, for the lights and the camera."""

    middles: FloatArray
    reach: FloatArray
    """These are the half extents along the world's axes."""
    half: FloatArray
    """These are the half extents along each part's own axes."""
    shades: NDArray[np.bool_]

    @property
    def radius(self) -> FloatArray:
        return np.asarray(np.linalg.norm(self.half, axis=1))


class CableHit(NamedTuple):
    """Where a ray meets a cable or a wire."""

    cable: str
    at: float
    distance: float
    point: FloatArray
    """The point lies on the cable's centre line."""


class TubeMesh:
    """What the meshes of cables and wires share: a centre line, with the triangles and the boxes round it."""

    faces: NDArray[np.uint32]
    vertices: NDArray[np.void]
    places: FloatArray
    boxes: BoundingBoxes
    _radius: FloatArray

    def __init__(self, path: str, appearance: Appearance) -> None:
        self.path, self.appearance = path, appearance
        self.source = path
        """This names the cable or wire of the model, which differs from `path` for a piece that was cut off."""
        self.points: FloatArray = np.zeros((0, 3))
        self.painted = False
        self.revision = 0
        """The revision changes whenever `vertices` does."""

    def point_at(self, at: float) -> FloatArray:
        return np.array([np.interp(at, self.places, column) for column in self.points.T])

    def corners(self) -> FloatArray:
        """Return points that enclose it."""
        signs = np.array(list(itertools.product((-1.0, 1.0), repeat=3)))
        return np.reshape(self.boxes.middles[:, None] + self.boxes.reach[:, None] * signs, (-1, 3))

    def met_by(self, ray: Ray, lens: CameraView) -> CableHit | None:
        """Return the nearest place that a ray passes through, or misses by only a few pixels."""
        starts, edges = self.points[:-1] - ray.origin, np.diff(self.points, axis=0)
        off, across = (it - np.outer(it @ ray.direction, ray.direction) for it in (starts, edges))
        shares = np.clip(-(off * across).sum(axis=1) / np.maximum((across * across).sum(axis=1), 1e-30), 0, 1)
        misses = np.linalg.norm(off + shares[:, None] * across, axis=1)
        depths = (starts + shares[:, None] * edges) @ ray.direction
        reach = np.maximum(self._radius, _PICK_PIXELS * lens.scaling(depths) / lens.focal_length)
        met = np.flatnonzero((misses <= reach) & (depths > 0))
        if not len(met):
            return None
        front = met[depths[met] <= depths[met].min() + 2 * reach[met]]
        best = front[misses[front].argmin()]
        at = float(np.interp(best + shares[best], np.arange(len(self.points)), self.places))
        return CableHit(self.path, at, float(depths[best] - reach[best]), self.point_at(at))

    def _boxes(self, spans: FloatArray) -> BoundingBoxes:
        starts = np.arange(0, len(spans), math.ceil(len(spans) / _MOST_BOXES))
        low = np.minimum.reduceat(np.minimum(self.points[:-1], self.points[1:]), starts)
        high = np.maximum.reduceat(np.maximum(self.points[:-1], self.points[1:]), starts)
        girth = np.maximum.reduceat(self._radius, starts)
        half = np.column_stack([girth, girth, np.add.reduceat(spans, starts) / 2 + girth])
        shades = np.full(len(starts), self.appearance.alpha >= 0.5)
        return BoundingBoxes((low + high) / 2, (high - low) / 2 + girth[:, None], half, shades)


class Tube(TubeMesh):
    """The triangle mesh of one cable.

    Rings lie across a curve through the cable's points. Each stretch of one cross-section is a closed solid.
    """

    def __init__(self, cable: Cable) -> None:
        super().__init__(cable.path, cable.appearance)
        self.cable, self.places = cable, cable.places
        count, sections = cable.segments, [section for _, section in cable.makeup]
        self._radius = np.array([max(it.width, it.height) / 2 for it in sections])
        steps = int(np.clip(min(cable.rest_length / count / self._radius.min(), _MOST_RINGS / count), 1, 6))
        along = np.arange(count * steps + 1) / steps
        self._segment = np.minimum(along.astype(int), count - 1)
        self._share = (along - self._segment)[:, None]
        rings, outlines, faces, first, used = [], [], [], 0, 0
        for section, alike in itertools.groupby(sections):
            last = first + len(list(alike))
            ring, outline, triangles = solid(section, np.arange(first * steps, last * steps + 1))
            rings.append(ring)
            outlines.append(outline)
            faces.append(triangles + used)
            first, used = last, used + len(ring)
        self._ring, outline = np.concatenate(rings), np.concatenate(outlines).astype(np.float32)
        self._offset, self._normal, self._striped = outline[:, :2], outline[:, 2:5], outline[:, 5] > 0
        self.faces = np.concatenate(faces).astype(np.uint32)
        self.vertices = np.zeros(used, VERTEX)
        self.vertices["a_centre"][:, 3] = outline[:, 6]
        self._frames: FloatArray = np.zeros((0, 4))
        self.paint(None)
        self.lay(np.array(cable.route.points), np.array(cable.route.frames))

    def lay(self, points: FloatArray, frames: FloatArray) -> bool:
        """Follow a cable's points and the frames of its segments. Return whether it has moved."""
        if np.array_equal(points, self.points) and np.array_equal(frames, self._frames):
            return False
        self.points, self._frames = points, frames
        flips = np.where((frames[1:] * frames[:-1]).sum(axis=1) < 0, -1.0, 1.0)
        frames = frames * np.cumprod(np.append(1.0, flips))[:, None]
        turns = unit_rows(np.vstack([frames[:1], frames]) + np.vstack([frames, frames[-1:]]))
        segment, t, edges = self._segment, self._share, np.diff(points, axis=0)
        spans, ahead = np.linalg.norm(edges, axis=1, keepdims=True), matrices(turns)[:, :, 2]
        leaving, arriving = (ahead[:-1] * spans - edges)[segment], (ahead[1:] * spans - edges)[segment]
        centres = points[segment] + t * edges[segment] + t * (1 - t) * ((1 - t) * leaving - t * arriving)
        axes = matrices(unit_rows(turns[segment] * (1 - t) + turns[segment + 1] * t)).astype(np.float32)[self._ring]
        self.vertices["a_centre"][:, :3] = centres[self._ring]
        self.vertices["a_offset"] = np.einsum("nij,nj->ni", axes[:, :, :2], self._offset)
        self.vertices["a_normal"] = np.einsum("nij,nj->ni", axes, self._normal)
        self.boxes = self._boxes(spans[:, 0])
        self.revision += 1
        return True

    def paint(self, colors: FloatArray | None) -> None:
        """Give each of the cable's points a colour, shape (n + 1, 3), or with None go back to its own."""
        self.painted = colors is not None
        if colors is None:
            colors = np.tile(self.cable.appearance.diffuse, (self.cable.segments + 1, 1))
        rings = colors[self._segment] * (1 - self._share) + colors[self._segment + 1] * self._share
        shown = rings[self._ring]
        # The whole stripe is light or dark, or it would break where the colours pass from one to the other.
        shown[self._striped] = shown[self._striped] * 0.4 + (0.0 if colors.max(axis=1).mean() > 0.4 else 0.5)
        self.vertices["a_color"] = shown
        self.revision += 1


def nearest_hit(tubes: Iterable[TubeMesh], ray: Ray, lens: CameraView) -> CableHit | None:
    hits = (hit for tube in tubes if (hit := tube.met_by(ray, lens)))
    return min(hits, key=lambda hit: hit.distance, default=None)


def unit_rows(rows: FloatArray) -> FloatArray:
    return np.asarray(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12))


def _outline(section: CrossSection) -> FloatArray:
    """Return rows of x, y, the normal's x and y, and 1 in the stripe, counter-clockwise. A sharp edge is two rows."""
    x, y = section.width / 2, section.height / 2
    if section.round:
        angles = np.concatenate([[-_STRIPE, 0, _STRIPE], np.linspace(_STRIPE, math.tau - _STRIPE, _SIDES)])
        out = np.column_stack([-np.sin(angles), np.cos(angles)])  # The stripe is on top of a cable that is laid level.
        return np.column_stack([x * out, out, np.arange(len(angles)) < 3])
    edge = 0.7 * x  # The stripe runs along one edge of a flat cable, as on a ribbon.
    rows = [(x, -y, 1, 0, 1), (x, y, 1, 0, 1), (x, y, 0, 1, 1), (edge, y, 0, 1, 1), (edge, y, 0, 1, 0),
            (-x, y, 0, 1, 0), (-x, y, -1, 0, 0), (-x, -y, -1, 0, 0), (-x, -y, 0, -1, 0), (edge, -y, 0, -1, 0),
            (edge, -y, 0, -1, 1), (x, -y, 0, -1, 1)]  # fmt: skip
    return np.array(rows, dtype=float)


def solid(section: CrossSection, rings: NDArray[np.intp]) -> tuple[NDArray[np.intp], FloatArray, NDArray[np.intp]]:
    """Return each vertex's ring; its x, y, normal, stripe and half thickness; and the triangles."""
    outline = _outline(section)
    count = len(outline)
    wall = np.column_stack([outline[:, :4], np.zeros(count), outline[:, 4]])
    grid = np.arange(len(rings) * count).reshape(-1, count)
    wide = np.flatnonzero(np.linalg.norm(np.diff(outline[:, :2], axis=0), axis=1) > 1e-9 * section.width)
    a, b, c, d = grid[:-1, wide], grid[:-1, wide + 1], grid[1:, wide + 1], grid[1:, wide]
    faces, tables = [np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)], [np.tile(wall, (len(rings), 1))]
    for end, side in enumerate((-1, 1)):
        hub = grid.size + end * (count + 1)
        tables.append(np.column_stack([np.vstack([(0, 0), outline[:, :2]]), np.tile((0, 0, side, 0), (count + 1, 1))]))
        faces.append(np.column_stack([np.full(len(wide), hub), hub + 1 + wide, hub + 2 + wide])[:, ::side])
    table = np.concatenate(tables)
    table = np.column_stack([table, np.full(len(table), max(section.width, section.height) / 2)])
    ring = np.concatenate([np.repeat(rings, count), np.repeat(rings[[0, -1]], count + 1)])
    return ring, table, np.concatenate(faces)
