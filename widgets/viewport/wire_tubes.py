"""Wires as tubes, whose number of points may change from one frame to the next."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from sim_backend.model.cables import CrossSection
from sim_backend.model.pose import FloatArray, Pose
from sim_backend.model.scene import Model
from sim_backend.model.shapes import Appearance
from sim_backend.model.wires import WireFrame, taut_line
from widgets.viewport.tubes import VERTEX, TubeMesh, solid, unit_rows

_RING_BLOCK = 32
"""A tube has a multiple of this many rings, so that its triangles seldom have to be made again."""


class WireTube(TubeMesh):
    """The triangle mesh of one wire. Each straight piece has a ring at both ends, so it stays round at a corner."""

    def __init__(self, frame: WireFrame, source: str, appearance: Appearance) -> None:
        super().__init__(frame.path, appearance)
        self.source, self.radius = source, frame.radius
        self.rings = _rings_for(frame)
        self._ring, outline, faces = solid(CrossSection(2 * frame.radius, 2 * frame.radius), np.arange(self.rings))
        self._offset, self._normal = outline[:, :2], outline[:, 2:5]
        self.faces, self.vertices = faces.astype(np.uint32), np.zeros(len(self._ring), VERTEX)
        self.vertices["a_centre"][:, 3] = frame.radius
        self.frame = frame
        self.lay(frame)
        self.paint(None)

    def fits(self, frame: WireFrame) -> bool:
        return frame.radius == self.radius and _rings_for(frame) <= self.rings <= 4 * _rings_for(frame)

    def lay(self, frame: WireFrame) -> bool:
        """Follow a frame that it `fits`. Return whether it has moved."""
        self.frame = frame
        if np.array_equal(frame.points, self.points):
            return False
        self.points, self.places = frame.points, frame.along()
        edges = np.diff(frame.points, axis=0)
        spans = np.linalg.norm(edges, axis=1)
        self._radius = np.full(len(spans), self.radius)
        ring = np.minimum(self._ring, 2 * len(spans) - 1)  # The spare rings lie on the last one.
        self._piece = ring // 2
        axes = _piece_axes(edges, spans)[self._piece]
        self.vertices["a_centre"][:, :3] = frame.points[(ring + 1) // 2]
        self.vertices["a_offset"] = np.einsum("nij,nj->ni", axes[:, :, :2], self._offset)
        self.vertices["a_normal"] = np.einsum("nij,nj->ni", axes, self._normal)
        self.boxes = self._boxes(spans)
        self.revision += 1
        return True

    def paint(self, colors: FloatArray | None) -> None:
        """Give each piece between two points a colour, shape (n, 3), or with None go back to its own."""
        self.painted = colors is not None
        self.vertices["a_color"] = self.appearance.diffuse if colors is None else colors[self._piece]
        self.revision += 1


def taut_frames(model: Model, bodies: Mapping[str, Pose] | None = None) -> list[WireFrame]:
    """Return the model's wires on their taut paths, for as long as no frame has shown them."""
    lines = ((wire, taut_line(wire.elements, model.wire_poses(wire, bodies))) for wire in model.wires)
    return [WireFrame(wire.path, line, np.zeros(len(line) - 1), wire.radius) for wire, line in lines]


def follow(tubes: dict[str, WireTube], frames: Sequence[WireFrame], model: Model) -> bool:
    """Give `tubes` one tube for each frame. Return whether anything has moved."""
    earlier, moved = dict(tubes), tubes.keys() != {frame.path for frame in frames}
    tubes.clear()
    for frame in frames:
        tube, source = earlier.get(frame.path), frame.source or frame.path
        if tube and tube.fits(frame):
            moved |= tube.lay(frame)
        else:
            wire = model.wire.get(source)
            tube, moved = WireTube(frame, source, wire.appearance if wire else Appearance()), True
        tubes[frame.path] = tube
    return moved


def _rings_for(frame: WireFrame) -> int:
    return -(-2 * (len(frame.points) - 1) // _RING_BLOCK) * _RING_BLOCK


def _piece_axes(edges: FloatArray, spans: FloatArray) -> FloatArray:
    """Return a rotation for each piece, with z along it and x carried on from the piece before, shape (n, 3, 3)."""
    has_length = spans > 1e-9
    latest = np.maximum.accumulate(np.where(has_length, np.arange(len(spans)), has_length.argmax()))
    ahead = unit_rows(edges[latest]) if has_length.any() else np.tile((0.0, 0.0, 1.0), (len(spans), 1))
    (x, y, z), sides = np.eye(3)[np.abs(ahead[0]).argmin()].tolist(), []
    for a, b, c in ahead.tolist():
        along = x * a + y * b + z * c
        x, y, z = (x - along * a, y - along * b, z - along * c) if abs(along) < 0.999 else (b - c, c - a, a - b)
        size = (x * x + y * y + z * z) ** 0.5 or 1.0
        x, y, z = x / size, y / size, z / size
        sides.append((x, y, z))
    return np.stack([sides, np.cross(ahead, sides), ahead], axis=2)
