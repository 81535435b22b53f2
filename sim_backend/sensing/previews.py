"""A sample as a frame carries it to the window. A large scan or picture is thinned out."""

from __future__ import annotations

import math

import numpy as np
from msgspec.structs import replace

from sim_backend.model import sensors as s
from sim_backend.sensing.instruments import Instruments, Sample

_MOST_RAYS = 2048
_MOST_PIXELS = 240 * 180


def preview(instruments: Instruments, sensor: s.Sensor, sample: Sample, channel: s.Channel) -> s.SensorFrame:
    frame = s.SensorFrame(sensor.path, sample.time, sample.motion.pose)
    if isinstance(sensor, s.CameraSensor):
        image: s.Image = instruments.read(_reduced(sensor), sample)["image"]
        picture = image.depth.astype(np.float32) if channel == "depth" else getattr(image, channel)
        return replace(frame, picture=picture, names=image.names if channel == "body" else ())
    readings = instruments.read(sensor, sample)
    if isinstance(sensor, s.RaySensor):
        (measured,) = readings.values()
        ranges = instruments.hits(sensor, sample) if isinstance(sensor, s.LineSensor) else np.ravel(measured)
        stride = math.ceil(len(ranges) / _MOST_RAYS)
        kept = np.where(ranges[::stride] < sensor.max, ranges[::stride], np.inf).astype(np.float32)
        frame = replace(frame, ranges=kept, stride=stride)
    if isinstance(sensor, s.Lidar):
        return frame
    return replace(frame, readings={name: tuple(np.ravel(value).tolist()) for name, value in readings.items()})


def _reduced(camera: s.CameraSensor) -> s.CameraSensor:
    factor = min(math.sqrt(_MOST_PIXELS / (camera.width * camera.height)), 1.0)
    return replace(camera, width=math.ceil(camera.width * factor), height=math.ceil(camera.height * factor))
