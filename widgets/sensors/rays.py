"""Draws rays, hits and fields of view over the picture."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable

import numpy as np

from sim_backend.model import sensors as s
from sim_backend.model.pose import FloatArray, Pose, Vec3, rotation_matrix
from widgets.core.panel import Workbench
from widgets.viewport import Viewport
from widgets.viewport.sketch import Sketch
from widgets.viewport.theme import ALARM, AXIS_COLORS, HIGHLIGHT, SELECTION, SLIDING, rgb
from widgets.viewport.tools import Tool

RAY = rgb("ff7a1a")
_MOST_LINES, _MOST_DOTS = 60, 720
"""A scan is drawn with at most this many rays and this many hits."""
_FRUSTUM_PIXELS, _AXIS_PIXELS = 45.0, 30.0


def scan(sensor: s.RaySensor, sample: s.SensorFrame) -> tuple[FloatArray, FloatArray]:
    """Return the direction, in the sensor's frame, and the range of each ray that a frame carries.

    Both are empty for a past frame that was taken with other settings.
    """
    directions = _directions(sensor.directions)[:: sample.stride]
    if sample.ranges is None or len(sample.ranges) != len(directions):
        return directions[:0], np.zeros(0)
    return directions, sample.ranges.astype(float)


@functools.lru_cache(64)
def _directions(of_sensor: Callable[[], FloatArray]) -> FloatArray:
    """A bound method is hashed by its sensor's identity, which makes it a key where the sensor itself is none."""
    return of_sensor()


def draw_frustum(sketch: Sketch, camera: s.CameraSensor, pose: Pose, colour: Vec3) -> None:
    """Draw a camera's field of view as a pyramid, with a gable on its top edge."""
    eye, (right, up) = np.array(pose.trn), camera.half_extent
    depth = _FRUSTUM_PIXELS * float(sketch.lens.metres_per_pixel(eye)) / max(1.0, right, up)
    local = [(-right, up), (right, up), (right, -up), (-right, -up), (-right / 3, up), (0, 1.35 * up), (right / 3, up)]
    points = eye + depth * np.column_stack([local, np.full(7, -1.0)]) @ rotation_matrix(pose.rot).T
    sketch.face(points[:4], colour, 0.12)
    sketch.face(points[4:], colour, 0.8)
    sketch.line(points[[0, 1, 2, 3, 0]], colour)
    sketch.spokes(eye, points[:4], colour, 1.2)


def draw_axes(sketch: Sketch, pose: Pose) -> None:
    origin = np.array(pose.trn)
    length = _AXIS_PIXELS * float(sketch.lens.metres_per_pixel(origin))
    for axis, colour in zip(rotation_matrix(pose.rot).T, AXIS_COLORS, strict=True):
        sketch.arrow(origin, origin + length * axis, colour)


class SensorRays(Tool):
    """Draws what every sensor sees, and marks the selected ones."""

    name = "sensor_rays"

    def __init__(self, bench: Workbench, view: Viewport) -> None:
        super().__init__(view)
        self._bench, self._view = bench, view
        self.shown = True
        self._drew = False
        bench.client.frame_arrived.connect(self.refresh)
        bench.client.loaded.connect(self.refresh)
        bench.selection.watch(self.refresh)

    @property
    def sensors(self) -> list[s.Sensor]:
        """The sensors that are drawn."""
        selected, seeing = self._bench.selection.paths, s.RaySensor | s.CameraSensor
        sensors = self._view.graph.model.sensors
        return [it for it in sensors if it.path in selected or (self.shown and isinstance(it, seeing))]

    @property
    def draws(self) -> bool:
        return bool(self.sensors)

    def refresh(self, *_: object) -> None:
        drew, self._drew = self._drew, self.draws
        if drew or self._drew:
            self.changed.emit()

    def draw(self, sketch: Sketch) -> None:
        frame = self._bench.client.frame
        samples = {it.path: it for it in frame.sensors} if frame else {}
        for sensor in self.sensors:
            pose, selected = (
                self._view.graph.pose(sensor.body) @ sensor.pose,
                sensor.path in self._bench.selection.paths,
            )
            if isinstance(sensor, s.CameraSensor):
                draw_frustum(sketch, sensor, pose, HIGHLIGHT if selected else SELECTION)
            elif isinstance(sensor, s.RaySensor) and sensor.path in samples:
                _draw_rays(sketch, sensor, samples[sensor.path], pose, HIGHLIGHT if selected else RAY)
            elif isinstance(sensor, s.Imu | s.Gps):
                draw_axes(sketch, pose)
            if selected:
                sketch.dot(pose.trn, HIGHLIGHT, 4.0)
                sketch.label(pose.trn, sensor.path.rpartition("/")[2])


def _draw_rays(sketch: Sketch, sensor: s.RaySensor, sample: s.SensorFrame, now: Pose, colour: Vec3) -> None:
    """The hits stay where they were measured, while the rays start where the sensor is now."""
    directions, ranges = scan(sensor, sample)
    hit = np.isfinite(ranges)
    ends = sample.pose.trn + np.minimum(ranges, sensor.max)[:, None] * directions @ rotation_matrix(sample.pose.rot).T
    if len(ends) == 1:
        sketch.line([now.trn, ends[0]], colour, 1.5, 0.9 if hit[0] else 0.45, dashed=not hit[0])
        if hit[0]:
            sketch.dot(ends[0], SLIDING if isinstance(sensor, s.LineSensor) else ALARM, 3.5)
    elif len(ends):
        lines, dots = (np.s_[:: math.ceil(len(ends) / most)] for most in (_MOST_LINES, _MOST_DOTS))
        sketch.spokes(now.trn, ends[lines][hit[lines]], colour, 1.0, 0.4)
        sketch.spokes(now.trn, ends[lines][~hit[lines]], colour, 1.0, 0.12)
        sketch.points(ends[dots][hit[dots]], ALARM, 3.0)
