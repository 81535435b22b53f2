"""What the window calls each kind of sensor, and its icon."""

from __future__ import annotations

from typing import NamedTuple


class SensorKind(NamedTuple):
    """A menu's text for a kind of sensor, its icon, and the hint of the tool that adds it."""

    text: str
    icon: str
    hint: str


_AIMED = "From a top it looks ahead, or with Shift up."
KINDS = {
    "range_sensor": SensorKind("&Range Sensor", "ray-start-arrow", f"Click where the range sensor goes. {_AIMED}"),
    "lidar": SensorKind("&Lidar", "radar", "Click where the lidar goes. On a top it scans all round."),
    "camera_sensor": SensorKind("&Camera", "camera-outline", f"Click where the camera goes. {_AIMED}"),
    "line_sensor": SensorKind(
        "Li&ne Sensor", "road-variant", "Click a body. The line sensor looks down from under it."
    ),
    "touch_sensor": SensorKind("&Touch Sensor", "gesture-tap", "Click the body whose contacts it is to feel."),
    "imu": SensorKind("&IMU", "rotate-orbit", "Click where the IMU goes."),
    "encoder": SensorKind("&Encoder", "counter", "Click the wheel or link whose joint it is to count."),
    "gps": SensorKind("&GPS", "crosshairs-gps", "Click where the GPS receiver goes."),
}
