"""The tool that traces the paths of points in the view."""

from __future__ import annotations

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtGui import QColor

from sim_backend.model.pose import Pose, Vec3, vec3
from sim_backend.model.rotations import row_pose
from sim_backend.worker.messages import Loaded, Samples
from widgets.common.theme import curve_colours
from widgets.core.client import SimulationClient
from widgets.viewport.sketch import Sketch
from widgets.viewport.tools import Pointer, Tool

MOST_PATHS = 8
_POINTS_KEPT, _FRAMES_READ = 1500, 600
_SNAP_PIXELS = 10
_TOLERANCE = 2e-3
"""A point is left out if the path through it is straight to within this share of its length."""


@dataclass(eq=False)
class PointPath:
    """Where a point of a body has been, as rows of time and position, in this run and in the one before."""

    body: str
    point: Vec3
    """This is in the body's frame."""
    rows: deque[tuple[float, ...]] = field(default_factory=lambda: deque(maxlen=_POINTS_KEPT))
    previous: list[tuple[float, ...]] = field(default_factory=list)
    _heading: Vec3 | None = None
    """The last piece set out in this direction."""

    @property
    def signals(self) -> list[str]:
        return [f"{self.body}.{name}[{index}]" for name, size in (("trn", 3), ("rot", 4)) for index in range(size)]

    def add(self, time: float, pose: Pose) -> None:
        rows, place = self.rows, pose.apply(self.point)
        if rows and time < rows[-1][0]:
            self.previous = list(rows) if len(rows) > 1 else self.previous
            while rows and rows[-1][0] >= time:
                rows.pop()
            self._heading = None
        if rows and math.dist(place, rows[-1][1:]) < 1e-6:
            return
        if self._heading:
            chord = np.subtract(place, rows[-2][1:])
            length = float(np.linalg.norm(chord))
            straight = math.dist(chord / (length or 1), self._heading) < 8 * _TOLERANCE
            if straight and length > math.dist(rows[-1][1:], rows[-2][1:]):
                rows[-1] = (time, *place)
                return
        if rows:
            self._heading = vec3(np.subtract(place, rows[-1][1:]) / math.dist(place, rows[-1][1:]))
        rows.append((time, *place))


class TraceTool(Tool):
    """A click on a body traces that point, or the connector that is near it. A click on a traced point removes it."""

    wanted = Signal()
    """The user has chosen this tool."""
    paths_changed = Signal()

    def __init__(self, client: SimulationClient) -> None:
        super().__init__(client)
        self._client = client
        self.paths: list[PointPath] = []
        client.loaded.connect(self._on_loaded)
        client.sampled.connect(self._on_samples)
        client.frame_arrived.connect(self._on_frame)

    @property
    def hint(self) -> str:
        return "Click a point of a body to trace its path, and its dot to remove it. Esc ends."

    @property
    def draws(self) -> bool:
        return bool(self.paths)

    def set_points(self, points: Iterable[tuple[str, Vec3]]) -> None:
        self.paths = [PointPath(body, point) for body, point in points if body in self._client.model.body][:MOST_PATHS]
        self._announce()

    def click(self, pointer: Pointer) -> bool:
        def near(body: str, point: Vec3) -> bool:
            return distance(body, point) < _SNAP_PIXELS

        def distance(body: str, point: Vec3) -> float:
            pixel = pointer.lens.project(self._pose(body).apply(point))
            return math.dist(pixel, pointer.pixel) if pixel else math.inf

        if dot := next((it for it in self.paths if near(it.body, it.point)), None):
            self.paths.remove(dot)
        elif (hit := pointer.hit()) and hit.body:
            connectors = (it.pose.trn for it in self._client.model.connectors if it.body == hit.body)
            nearest = min(connectors, key=lambda it: distance(hit.body, it), default=None)
            clicked = self._pose(hit.body).inverse().apply(vec3(hit.point))
            path = PointPath(hit.body, nearest if nearest and near(hit.body, nearest) else clicked)
            self._fill_in_past(path)
            self.paths = [*self.paths, path][-MOST_PATHS:]
        self._announce()
        return True

    def draw(self, sketch: Sketch) -> None:
        moment, hues = self._client.timeline.moment, curve_colours()
        for index, path in enumerate(self.paths):
            hue = QColor(hues[index % len(hues)])
            colour, place = (hue.redF(), hue.greenF(), hue.blueF()), self._pose(path.body).apply(path.point)
            if path.previous:
                sketch.line(np.array(path.previous)[:, 1:], colour, 1.0, 0.35)
            past = [row[1:] for row in path.rows if moment is None or row[0] <= moment]
            sketch.line([*past, place], colour, 1.8)
            sketch.dot(place, colour, 4)

    def _pose(self, body: str) -> Pose:
        model, frame = self._client.model, self._client.frame
        return row_pose(frame.poses[model.body_index[body]]) if frame else model.body[body].pose

    def _fill_in_past(self, path: PointPath) -> None:
        history, index = self._client.timeline.history, self._client.model.body_index[path.body]
        for time in history.times[-_FRAMES_READ:]:
            path.add(time, row_pose(history.at(time).poses[index]))

    def _announce(self) -> None:
        self.paths_changed.emit()
        self.changed.emit()

    def _on_loaded(self, loaded: Loaded) -> None:
        kept = [it for it in self.paths if it.body in loaded.model.body and not loaded.fresh]
        if len(kept) < len(self.paths):
            self.paths = kept
            self._announce()

    def _on_samples(self, samples: Samples) -> None:
        for path in self.paths:
            if set(path.signals) <= set(samples.signals):
                rows = samples.rows[:, [0, *(1 + samples.signals.index(name) for name in path.signals)]]
                for row in rows[np.isfinite(rows).all(axis=1)][-4 * _POINTS_KEPT :]:
                    path.add(float(row[0]), row_pose(row[1:]))

    def _on_frame(self) -> None:
        if self.paths:
            self.changed.emit()
