"""Sensors as the model describes them, and what they give besides signals."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sim_backend.model.pose import IDENTITY, ZERO, FloatArray, Pose, Vec3
from sim_backend.model.source import NOWHERE, Origin

MOST_RAYS = 262_144
"""A lidar has at most this many rays in one scan."""
LONGEST_SIDE = 2048
"""A camera's width and height are at most this many pixels."""
MOST_SENSORS = 1000
CAMERA_ALONG_X = Pose(rot=(0.5, 0.5, -0.5, -0.5))
"""A camera with this pose looks along +x, with +z up, as the other sensors do."""
Channel = Literal["rgb", "depth", "body"]


class _Sensor(Struct, frozen=True, kw_only=True):
    """What all sensors have. Each but the camera looks along its frame's +x, and sweeps about its +z."""

    path: str
    body: str
    pose: Pose = IDENTITY
    """The pose is in the body's frame."""
    rate: float | None = None
    """It takes this many samples a second, or with None one at every step."""
    noise: float = 0.0
    """This is the standard deviation of Gaussian noise, in the unit of its signal."""
    seed: int = 0
    origin: Origin = NOWHERE

    @property
    def kind(self) -> str:
        """The tag of its element, which is also the owner of its signals."""
        return str(self.__struct_config__.tag)


class RangeSensor(_Sensor, frozen=True, kw_only=True, tag="range_sensor"):
    """One ray that measures a distance."""

    min: float = 0.0
    max: float = 10.0

    def directions(self) -> FloatArray:
        return np.array([[1.0, 0.0, 0.0]])


class Lidar(_Sensor, frozen=True, kw_only=True, tag="lidar"):
    """A fan of rays in each of its layers."""

    min: float = 0.0
    max: float = 10.0
    samples: int = 360
    angle: float = math.tau
    layers: int = 1
    vertical_angle: float = 0.0
    """This is the angle from the lowest layer to the highest."""
    azimuth: float = 0.0
    """The middle of the scan is turned this far about z, and then raised by `elevation`. Gazebo's scans need both."""
    elevation: float = 0.0

    def azimuths(self) -> FloatArray:
        """Return the angle of each ray of a layer, counter-clockwise from +x."""
        return self.azimuth + self.angle * (np.arange(self.samples) / self.samples - 0.5)

    def directions(self) -> FloatArray:
        """Return the unit vector of each ray, the lowest layer first, shape (layers × samples, 3)."""
        half = self.vertical_angle / 2 if self.layers > 1 else 0.0
        about, up = np.meshgrid(self.azimuths(), self.elevation + np.linspace(-half, half, self.layers))
        return np.stack([np.cos(up) * np.cos(about), np.cos(up) * np.sin(about), np.sin(up)], axis=-1).reshape(-1, 3)


class ErrorModel(Struct, frozen=True):
    """The errors of a measurement along or about three axes."""

    noise: Vec3 = ZERO
    bias: Vec3 = ZERO
    drift: Vec3 = ZERO
    """The bias takes a random walk, whose standard deviation after t seconds is `drift` × √t."""


class Imu(_Sensor, frozen=True, kw_only=True, tag="imu"):
    """An accelerometer, a gyroscope and an estimate of orientation, each with errors of its own."""

    accel: ErrorModel = ErrorModel()
    gyro: ErrorModel = ErrorModel()
    rot: ErrorModel = ErrorModel()


class TouchSensor(_Sensor, frozen=True, kw_only=True, tag="touch_sensor"):
    """Feels every contact of its body."""


class LineSensor(_Sensor, frozen=True, kw_only=True, tag="line_sensor"):
    """One ray that measures the brightness of what it hits."""

    min: float = 0.0
    max: float = 0.1

    def directions(self) -> FloatArray:
        return np.array([[1.0, 0.0, 0.0]])


class Encoder(_Sensor, frozen=True, kw_only=True, tag="encoder"):
    """Counts the travel of one axis of a joint."""

    axis: str
    counts: int = 1024
    """It counts this many ticks in a turn or, on a sliding axis, in a metre."""


class Gps(_Sensor, frozen=True, kw_only=True, tag="gps"):
    """Measures position and velocity in the world frame. `noise` is that of the position."""

    vel_noise: float = 0.0


class CameraSensor(_Sensor, frozen=True, kw_only=True, tag="camera_sensor"):
    """A pinhole camera that looks along its frame's -z, with +y up. `noise` is a fraction of full brightness."""

    min: float = 0.0
    max: float | None = None
    width: int = 160
    height: int = 120
    angle: float = math.radians(60)
    """This is the vertical angle of view."""
    depth_noise: float = 0.0

    @property
    def half_extent(self) -> tuple[float, float]:
        """Half the width and half the height of what it sees at a depth of 1."""
        half = math.tan(self.angle / 2)
        return half * self.width / self.height, half


Sensor = RangeSensor | Lidar | Imu | TouchSensor | LineSensor | Encoder | Gps | CameraSensor
RaySensor = RangeSensor | Lidar | LineSensor


class Image(Struct, frozen=True, eq=False):
    """One picture of a camera. Row 0 is at the top, and column 0 at the left."""

    time: float
    rgb: np.ndarray[Any, np.dtype[np.uint8]]
    """The colours are sRGB, shape (height, width, 3)."""
    depth: np.ndarray[Any, np.dtype[np.float64]]
    """This is the distance along the view in metres, and infinite where there is nothing, shape (height, width)."""
    body: np.ndarray[Any, np.dtype[np.int32]]
    """Each pixel has an index of `names`, or -1 where there is nothing, shape (height, width)."""
    names: tuple[str, ...]
    """These are the paths of the bodies, then `ground`, and then the paths of the cables and wires."""

    def mask(self, name: str) -> NDArray[np.bool_]:
        """Return which pixels show a body, a cable or any part of a robot, given its path or a tail of that."""
        return np.isin(self.body, [index for index, path in enumerate(self.names) if f"/{name}/" in f"/{path}/"])


class SensorFrame(Struct, frozen=True, eq=False):
    """A sensor's newest sample, as a client draws it."""

    path: str
    time: float
    pose: Pose
    """This was the sensor's pose in the world at that time."""
    ranges: np.ndarray[Any, np.dtype[np.float32]] | None = None
    """This is the distance along every `stride`-th ray, and infinite for a miss."""
    stride: int = 1
    readings: dict[str, tuple[float, ...]] = {}
    """These are its signals by name, but for a lidar's."""
    picture: np.ndarray[Any, np.dtype[Any]] | None = None
    """This is the channel of a camera's `Image` that was asked for. A large one is taken with fewer pixels."""
    names: tuple[str, ...] = ()
    """A picture of bodies counts in these."""
