"""A sample as a frame carries it to the window. A large scan or picture is thinned out."""

from __future__ import annotations

import numpy as np
from msgspec.structs import replace

from sim_backend.model import sensors as s
from sim_backend.model.pose import FloatArray
from sim_backend.sensing.instruments import Readings, Sample

_MOST_RAYS = 4096
_LONGEST_SIDE = 640


def preview(sensor: s.Sensor, sample: Sample, readings: Readings, hits: FloatArray | None) -> s.SensorFrame:
    """`hits` has the distances of a sensor whose readings are not distances."""
    frame = s.SensorFrame(sensor.path, sample.time, sample.motion.pose)
    if isinstance(sensor, s.CameraSensor):
        image: s.Image = readings["image"]
        stride = -(-max(sensor.width, sensor.height) // _LONGEST_SIDE)
        kept = np.s_[::stride, ::stride]
        return replace(frame, image=replace(image, rgb=image.rgb[kept], depth=image.depth[kept], body=image.body[kept]))
    if isinstance(sensor, s.RaySensor):
        ranges = np.ravel(next(iter(readings.values())) if hits is None else hits)
        stride = -(-len(ranges) // _MOST_RAYS)
        kept_ranges = np.where(ranges[::stride] < sensor.max, ranges[::stride], np.inf).astype(np.float32)
        frame = replace(frame, ranges=kept_ranges, stride=stride)
    if isinstance(sensor, s.Lidar):
        return frame
    return replace(frame, readings={name: tuple(np.ravel(value).tolist()) for name, value in readings.items()})
