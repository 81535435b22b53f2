"""From the true state at a sample's time to what each kind of sensor reads."""

from __future__ import annotations

import functools
import math
from typing import Any

import numpy as np
from msgspec import Struct

from sim_backend.model import sensors as s
from sim_backend.model.pose import ZERO, FloatArray, axis_angle, conjugate, multiply, rotate, unit_quat, vec3
from sim_backend.model.scene import Model
from sim_backend.model.state import Motion
from sim_backend.sensing.noise import Noise
from sim_backend.sensing.ray_caster import RayCaster, Scenery

Readings = dict[str, Any]
"""A sensor's signals by name. A camera has only its `image`."""
_LUMA = np.array([0.2126, 0.7152, 0.0722])
"""These are the weights of red, green and blue in ITU-R BT.709."""


class Sample(Struct, frozen=True, eq=False):
    """The true state that one sample is of."""

    number: int
    time: float
    motion: Motion
    """This is the motion of the sensor's own frame."""
    scenery: Scenery | None = None
    earlier: Motion | None = None
    """An IMU moved like this one step before. It is None if that is not known."""
    probed: Any = None
    """This is an encoder's travel in turns or metres, or a touch sensor's force, which is None if nothing touches."""


class Instruments:
    """Works out the readings of one model's sensors."""

    def __init__(self, model: Model, timestep: float) -> None:
        self._model, self._timestep = model, timestep
        self.seed_offset = 0
        """This is mixed into every seed."""
        self._noises: dict[str, Noise] = {}

    @functools.cached_property
    def _rays(self) -> RayCaster:
        return RayCaster(self._model)

    def read(self, sensor: s.Sensor, sample: Sample) -> Readings:
        match sensor:
            case s.RangeSensor() | s.Lidar():
                return self._ranges(sensor, sample)
            case s.LineSensor():
                assert sample.scenery
                brightness = self._rays.colours(sample.scenery, sensor, sample.motion.pose) @ _LUMA
                return {"brightness": min(max(float(self._noisy(sensor, sample, brightness)[0]), 0.0), 1.0)}
            case s.CameraSensor():
                return {"image": self._image(sensor, sample)}
            case s.Imu():
                return self._inertial(sensor, sample)
            case s.TouchSensor():
                force = self._noisy(sensor, sample, np.array(sample.probed or ZERO))
                return {"touching": float(sample.probed is not None), "force": vec3(force)}
            case s.Encoder():
                return {
                    "ticks": float(round(self._noisy(sensor, sample, np.array([sample.probed * sensor.counts]))[0]))
                }
            case s.Gps():
                true = np.array([sample.motion.pose.trn, sample.motion.vel])
                if sensor.noise or sensor.vel_noise:
                    true += self._white(sensor, sample).standard_normal((2, 3)) * [[sensor.noise], [sensor.vel_noise]]
                return {"trn": vec3(true[0]), "vel": vec3(true[1])}

    def hits(self, sensor: s.RaySensor, sample: Sample) -> FloatArray:
        """Return the true distance along each ray, which is infinite for a miss."""
        assert sample.scenery
        return self._rays.ranges(sample.scenery, sensor, sample.motion.pose)

    def _noise(self, sensor: s.Sensor) -> Noise:
        key, noise = sensor.seed + (self.seed_offset % 2**64 << 64), self._noises.get(sensor.path)
        if not noise or noise.key != key:
            noise = self._noises[sensor.path] = Noise(key)
        return noise

    def _white(self, sensor: s.Sensor, sample: Sample) -> np.random.Generator:
        return self._noise(sensor).white(sample.number)

    def _noisy(self, sensor: s.Sensor, sample: Sample, true: FloatArray) -> FloatArray:
        return true + sensor.noise * self._white(sensor, sample).standard_normal(true.shape) if sensor.noise else true

    def _ranges(self, sensor: s.RangeSensor | s.Lidar, sample: Sample) -> Readings:
        ranges = np.minimum(np.maximum(self._noisy(sensor, sample, self.hits(sensor, sample)), sensor.min), sensor.max)
        ranges.flags.writeable = False
        return {"ranges" if isinstance(sensor, s.Lidar) else "range": ranges if len(ranges) > 1 else float(ranges[0])}

    def _image(self, camera: s.CameraSensor, sample: Sample) -> s.Image:
        assert sample.scenery
        colours, depth, body = self._rays.picture(sample.scenery, camera, sample.motion.pose)
        if camera.noise or camera.depth_noise:
            white = self._white(camera, sample)
            if camera.noise:
                colours += camera.noise * white.standard_normal(colours.shape, np.float32)
            if camera.depth_noise:
                depth = np.maximum(depth + camera.depth_noise * white.standard_normal(depth.shape), camera.min)
        rgb = (255 * colours + 0.5).clip(0, 255).astype(np.uint8)
        return s.Image(sample.time, rgb, depth, body, self._rays.names(sample.scenery))

    def _inertial(self, imu: s.Imu, sample: Sample) -> Readings:
        """The specific force is the mean over the last step, in the axes of that step's middle."""
        now, before = sample.motion, sample.earlier or sample.motion
        rot, sign = (
            now.pose.rot,
            math.copysign(1.0, sum(map(math.prod, zip(now.pose.rot, before.pose.rot, strict=True)))),
        )
        middle = unit_quat(a + sign * b for a, b in zip(rot, before.pose.rot, strict=True))
        changes = zip(now.vel, before.vel, self._model.gravity, strict=True)
        accel = rotate(conjugate(middle), vec3((new - old) / self._timestep - g for new, old, g in changes))
        gyro = rotate(conjugate(rot), now.angvel)
        if imu.accel == imu.gyro == imu.rot == s.ErrorModel():
            return {"accel": accel, "gyro": gyro, "rot": rot}
        noise, bias, drift = _error_table(imu.accel, imu.gyro, imu.rot)
        errors = bias + noise * self._white(imu, sample).standard_normal((3, 3))
        if drift.any():
            interval = max(1 / imu.rate if imu.rate else 0.0, self._timestep)
            errors += drift * math.sqrt(interval) * self._noise(imu).walk(sample.number)
        if angle := math.hypot(*errors[2]):
            rot = multiply(rot, axis_angle(vec3(errors[2]), angle))
        return {"accel": vec3(errors[0] + accel), "gyro": vec3(errors[1] + gyro), "rot": rot}


@functools.lru_cache(64)
def _error_table(*parts: s.ErrorModel) -> FloatArray:
    """Return the noise, the bias and the drift, each with a row for each part, shape (3, parts, 3)."""
    return np.array([[part.noise, part.bias, part.drift] for part in parts]).swapaxes(0, 1)
