"""The signals of sensors. Each gives the newest sample, which is worked out when it is first read."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Protocol, cast

from sim_backend.model.scene import Model
from sim_backend.model.sensors import Lidar
from sim_backend.model.signals.rows import Attribute, Owner


class SampleSource(Protocol):
    """What these rows need of the subsystem that serves them."""

    def reading(self, path: str, name: str) -> Any: ...
    def sample_time(self, path: str) -> float: ...


Row = Attribute[SampleSource]
_SAMPLE_TIME = Row("sample_time", "s", "When its newest sample was taken", lambda it, path: it.sample_time(path))


def _row(name: str, unit: str, help: str, **shape: Any) -> Row:
    return Row(name, unit, help, lambda it, path: it.reading(path, name), **shape)


def _of_lidar(count: Callable[[Lidar], int]) -> Callable[[Model, str], int]:
    return lambda model, path: count(cast(Lidar, model.sensor[path]))


def _owner(kind: str, title: str, *rows: Row) -> Owner:
    return Owner(kind, lambda model: [it.path for it in model.sensors if it.kind == kind], (*rows, _SAMPLE_TIME), title)


# fmt: off
SENSOR_OWNERS = (
    _owner("range_sensor", "A range sensor", _row("range", "m", "Distance along its x, or max if nothing is hit")),
    _owner(
        "lidar", "A lidar",
        _row("ranges", "m", "Distance along each ray, counter-clockwise. Several layers are rows, the lowest first",
             size_of=_of_lidar(lambda it: it.samples * it.layers), size_text="layers × samples",
             columns_of=_of_lidar(lambda it: it.samples if it.layers > 1 else 0)),
        _row("angles", "rad", "The angle of each ray of a layer, about its z from its x",
             size_of=_of_lidar(lambda it: it.samples), size_text="samples"),
    ),
    _owner(
        "imu", "An IMU",
        _row("accel", "m/s²", "Specific force, in its own axes. At rest it points up", size=3),
        _row("gyro", "rad/s", "Angular velocity, in its own axes", size=3),
        _row("rot", "", "Orientation in the world frame, as a quaternion w x y z", size=4),
    ),
    _owner(
        "touch_sensor", "A touch sensor",
        _row("touching", "", "1 while anything touches its body"),
        _row("force", "N", "The sum of the contact forces on its body, in world axes", size=3),
    ),
    _owner("line_sensor", "A line sensor", _row("brightness", "", "From 0 for black, or nothing, to 1 for white")),
    _owner("encoder", "An encoder", _row("ticks", "", "Whole counts from its joint's zero")),
    _owner(
        "gps", "A GPS receiver",
        _row("trn", "m", "Position, in the world frame", size=3),
        _row("vel", "m/s", "Velocity, in the world frame", size=3),
    ),
    _owner("camera_sensor", "A camera sensor"),
)
# fmt: on
