"""What lies in the way of one span of a cable, as the bodies stand at the start."""

from __future__ import annotations

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sim_backend.model.cables import Cable
from sim_backend.model.distances import Distances, distances_to, nearest
from sim_backend.model.extent import geometry_bounds
from sim_backend.model.polylines import along, chords
from sim_backend.model.pose import FloatArray, Pose, rotation_matrix
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Geometry

GROUND = ""
"""This stands for the ground among the paths of bodies."""
BLOCKED = 0.5
"""A span is blocked where its centre line comes within this many radii of a body. The solver mends a lesser overlap."""
_MOST_SAMPLES = 20_000
_CLEARANCE = 1.05
_LIFT = 0.2
"""From a node that lies nearer to a body than its radius, a span gains clearance at this slope."""


class Obstacles:
    """The collision shapes of a model in the world, by body, and the ground."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.detours = 0
        """This counts the spans that have had to be laid round something."""

    @cached_property
    def _shapes(self) -> dict[str, list[tuple[Geometry, Pose]]]:
        solids = {
            body.path: [(shape.geometry, body.pose @ shape.pose) for shape in body.shapes if shape.collision]
            for body in self.model.bodies
        }
        return {path: shapes for path, shapes in solids.items() if shapes}

    @cached_property
    def _bounds(self) -> FloatArray:
        meshes = self.model.meshes
        corners = [np.vstack([geometry_bounds(*it, meshes) for it in shapes]) for shapes in self._shapes.values()]
        return np.reshape([(it.min(axis=0), it.max(axis=0)) for it in corners], (-1, 2, 3))

    def near(self, points: FloatArray, reach: float) -> list[str]:
        """Return the bodies whose bounds come within `reach` of those of the points."""
        low, high, ground = points.min(axis=0) - reach, points.max(axis=0) + reach, self.model.ground
        meet = ((self._bounds[:, 0] <= high) & (self._bounds[:, 1] >= low)).all(axis=1)
        found = [path for path, near in zip(self._shapes, meet.tolist(), strict=True) if near]
        return found + [GROUND] * bool(ground and low @ self.model.up_vector <= ground.height)

    def distances(self, body: str, points: FloatArray, reach: float) -> Distances:
        if body == GROUND and self.model.ground:
            up = np.array(self.model.up_vector)
            return points @ up - self.model.ground.height, np.tile(up, (len(points), 1))
        parts = []
        for geometry, pose in self._shapes[body]:
            axes = rotation_matrix(pose.rot)
            distance, direction = distances_to(geometry, self.model.meshes, (points - pose.trn) @ axes, reach)
            parts.append((distance, direction @ axes.T))
        return nearest(parts)


class Gaps(NamedTuple):
    """The places at which a line comes near to bodies, a row each."""

    samples: NDArray[np.intp]
    gaps: FloatArray
    """This is how much further from the body each place is than it needs to be."""
    directions: FloatArray


class SpanObstacles:
    """Measures lines between a span's two nodes against the bodies that its cable collides with."""

    def __init__(self, obstacles: Obstacles, cable: Cable, span: int) -> None:
        self._obstacles, connector = obstacles, obstacles.model.connector
        self.radius = min(cable.section.width, cable.section.height) / 2
        self._ignored = {*cable.apart, *(connector[it.connector].body for it in cable.clamps)}
        self._holders = [connector[it.connector].body if it.connector else None for it in cable.nodes[span : span + 2]]

    def samples(self, line: FloatArray) -> FloatArray:
        """Return points along a line that are close enough together for no thin plate to fit between two."""
        places = np.concatenate([[0.0], np.cumsum(chords(line))])
        count = min(math.ceil(places[-1] / self.radius) + 1, _MOST_SAMPLES)
        return along(line, places, np.linspace(0, places[-1], count + 1))

    def blocker(self, line: FloatArray) -> tuple[str, float] | None:
        """Return the body that a line runs deepest into, and its shortfall of clearance, or None if it is clear."""
        points, found = self.samples(line), []
        for body in self._obstacles.near(line, self.radius):
            if body not in self._ignored:
                found.append((float(-self._gaps(body, points, self.radius)[0].min()), body))
        depth, body = max(found, default=(0.0, ""))
        return (body, depth) if depth > (_CLEARANCE - BLOCKED) * self.radius else None

    def gaps(self, points: FloatArray, reach: float) -> Gaps:
        """Return those of a line's closely spaced points that could meet a body by moving `reach`."""
        rows = [Gaps(np.zeros(0, np.intp), np.zeros(0), np.zeros((0, 3)))]
        for body in self._obstacles.near(points, self.radius + reach):
            if body not in self._ignored:
                gaps, directions = self._gaps(body, points, _CLEARANCE * self.radius + reach)
                near = np.flatnonzero(gaps < reach)
                rows.append(Gaps(near, gaps[near], directions[near]))
        return Gaps(*map(np.concatenate, zip(*rows, strict=True)))

    def buried_end(self, ends: FloatArray) -> tuple[int, str] | None:
        """Return which node, 0 or 1, is fixed inside a body other than its own, and that body."""
        for end, holder in enumerate(self._holders):
            for body in self._obstacles.near(ends[end : end + 1], 0.0) if holder is not None else ():
                depth = -self._obstacles.distances(body, ends[end : end + 1], self.radius)[0][0]
                if body not in (GROUND, holder, *self._ignored) and depth > BLOCKED * self.radius:
                    return end, body
        return None

    def _gaps(self, body: str, points: FloatArray, reach: float) -> Distances:
        """Return the gaps from one body. They are infinite where a span leaves a node inside it."""
        distances, directions = self._obstacles.distances(body, points, reach)
        needed, radius = np.full(len(points), _CLEARANCE * self.radius), self.radius
        places = np.concatenate([[0.0], np.cumsum(chords(points))])
        for holder, way in zip(self._holders, (slice(None), slice(None, None, -1)), strict=True):
            seen, from_node, wanted = distances[way], np.abs(places[way] - places[way][0]), needed[way]
            if seen[0] < (BLOCKED if holder == body else -BLOCKED) * radius:
                outside = np.flatnonzero(seen > _CLEARANCE * radius)
                wanted[: outside[0] if len(outside) else None] = -np.inf
            elif seen[0] < _CLEARANCE * radius:
                lying = seen.max() < _CLEARANCE * radius  # A span that is written along a surface stays there.
                wanted[:] = np.minimum(wanted, seen[0] + (0.0 if lying else _LIFT) * from_node)
            if holder == body:
                wanted[from_node < 4 * radius] = -np.inf
        return distances - needed, directions
