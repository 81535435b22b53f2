"""The sensors in a URDF's `gazebo` elements, which are written in SDFormat.

They are no part of the mechanism, so a fault in one is a warning, and costs only that sensor.
"""

from __future__ import annotations

import math
import random
from collections.abc import Mapping
from typing import Any

from sim_backend.formats import limits
from sim_backend.formats.scenebuilder.sensors import faults, seed_of
from sim_backend.formats.syntax.values import shortened
from sim_backend.formats.syntax.xmltree import Element
from sim_backend.formats.urdf.fields import FieldReader, each, first, roll_pitch_yaw
from sim_backend.formats.urdf.xacro.expansion import ExpandedElement
from sim_backend.model import sensors as s
from sim_backend.model.names import numbered_names
from sim_backend.model.pose import IDENTITY, Pose, unit_quat, vec3
from sim_backend.model.scene import Model

_RAYS = ("ray", "gpu_ray", "lidar", "gpu_lidar")
_CAMERAS = ("camera", "multicamera", "depth", "depth_camera", "rgbd", "rgbd_camera")
_Settings = dict[str, Any]


class _FaultError(Exception):
    def __init__(self, element: Element, message: str) -> None:
        self.element, self.message = element, message


def read_sensors(
    fields: FieldReader, robot: Element, name: str, link_paths: Mapping[str, str], model: Model
) -> tuple[s.Sensor, ...]:
    """Return the sensors of the robot `name`, each under a path that no link or joint has."""
    taken = {"/".join(path.split("/")[:2]) for path in (*model.body, *model.joint)}
    sensors: list[s.Sensor] = []
    for extension in each(robot, "gazebo"):
        for element in each(extension, "sensor"):
            kind = element.get("type").lower()
            own = element.get("name").replace("/", "_").strip(". ") or kind
            if kind not in (*_RAYS, *_CAMERAS, "imu", "contact", "gps", "navsat"):
                fields.assume(element, "Gazebo sensors of these types are left out: {}.", shortened(kind) or "none")
                continue
            try:
                if not (body := link_paths.get(extension.get("reference"))):
                    raise _FaultError(extension, f'the reference "{shortened(extension.get("reference"))}" is no link.')
                for part in each(element, "camera") if kind == "multicamera" else [first(element, "camera")]:
                    if len(sensors) >= s.MOST_SENSORS:
                        raise _FaultError(element, f"it passes the limit of {s.MOST_SENSORS:,} sensors.")
                    stem = f"{name}/{own}" + ("_sensor" if f"{name}/{own}" in taken else "")
                    used = {it.path for it in sensors}
                    path = next(it for it in numbered_names(stem) if it not in taken and it not in used)
                    sensors.append(_sensor(fields, element, part, path, body))
            except _FaultError as fault:
                message = f'<sensor name="{shortened(own)}"> is left out: {fault.message}'
                fields.context.report(fault.element.head, message, "warning")
    return tuple(sensors)


def _sensor(fields: FieldReader, element: ExpandedElement, camera: Element | None, path: str, body: str) -> s.Sensor:
    kind, rate = element.get("type").lower(), _amount(element, "update_rate") or None
    common: _Settings = {"path": path, "body": body, "rate": rate, "seed": seed_of(path), "origin": element.origin}
    pose = _pose(element)
    sensor: s.Sensor
    if kind in _RAYS:
        sensor = _ray_sensor(fields, first(element, "ray") or first(element, "lidar") or element, pose, common)
    elif kind in _CAMERAS:
        sensor = _camera(fields, camera, kind, pose, common)
    elif kind == "imu":
        chance = random.Random(common["seed"])
        accel = _error_model(element, "linear_acceleration", "accel", chance)
        sensor = s.Imu(pose=pose, accel=accel, gyro=_error_model(element, "angular_velocity", "rate", chance), **common)
    elif kind == "contact":
        sensor = s.TouchSensor(pose=pose, **common)
    else:
        noise, vel_noise = (_gps_noise(fields, element, it) for it in ("position_sensing", "velocity_sensing"))
        sensor = s.Gps(pose=pose, noise=noise, vel_noise=vel_noise, **common)
    for setting, fault in faults(sensor):
        raise _FaultError(element, f"its {setting} {fault.partition(' A bare')[0]}")
    return sensor


def _find(element: Element | None, path: str) -> Element | None:
    for tag in path.split("/"):
        element = first(element, tag)
    return element


def _numbers(element: Element, counts: tuple[int, ...]) -> list[float]:
    try:
        numbers = [float(word) for word in element.text.split()]
    except ValueError:
        numbers = []
    if len(numbers) not in counts or not all(abs(it) <= limits.MAGNITUDE for it in numbers):
        wanted = "a finite number" if counts == (1,) else f"{counts[0]} finite numbers"
        raise _FaultError(element, f'<{element.tag}> "{shortened(element.text.strip())}" is not {wanted}.')
    return numbers


def _number(holder: Element | None, path: str, default: float = 0.0) -> float:
    element = _find(holder, path)
    return _numbers(element, (1,))[0] if element and element.text.strip() else default


def _amount(holder: Element | None, path: str, default: float = 0.0, least: float = 0.0) -> float:
    if (value := _number(holder, path, default)) < least and (element := _find(holder, path)):
        raise _FaultError(element, f"<{element.tag}> must be at least {least:g}.")
    return value


def _pose(holder: Element | None) -> Pose:
    if not (element := first(holder, "pose")) or not element.text.strip():
        return IDENTITY
    x, y, z, *turn = _numbers(element, (7,) if element.get("rotation_format") == "quat_xyzw" else (6,))
    if len(turn) == 4:
        return Pose((x, y, z), unit_quat([turn[3], *turn[:3]]) if any(turn) else IDENTITY.rot)
    in_degrees = element.get("degrees").lower() in ("true", "1")
    return Pose((x, y, z), roll_pitch_yaw(vec3(map(math.radians, turn) if in_degrees else turn)))


def _is_on(noise: Element | None) -> bool:
    stated = first(noise, "type")
    return bool(noise and (stated.text if stated else noise.get("type")).strip().lower() != "none")


def _deviation(fields: FieldReader, noise: Element | None) -> float:
    """Return the standard deviation of a noise model whose sensor has no bias."""
    if not noise or not _is_on(noise):
        return 0.0
    for tag in ("mean", "bias_mean", "bias_stddev"):
        if _number(noise, tag):
            fields.assume(noise, "Only an IMU has a bias, so other sensors' noise is read without {}.", f"<{tag}>")
    return _amount(noise, "stddev")


def _sweep(ray: Element, direction: str) -> tuple[int, float, float]:
    """Return the number of rays, the first angle and the last. Gazebo has a ray at both."""
    sweep = _find(ray, f"scan/{direction}")
    low, high = _number(sweep, "min_angle"), _number(sweep, "max_angle")
    if sweep and low > high:
        raise _FaultError(sweep, "<min_angle> is above <max_angle>.")
    count = round(_amount(sweep, "samples", 640 if direction == "horizontal" else 1, least=1))
    return (count, low, high) if count > 1 and high > low else (1, (low + high) / 2, (low + high) / 2)


def _ray_sensor(fields: FieldReader, ray: Element, pose: Pose, common: _Settings) -> s.Sensor:
    (samples, right, left), (layers, lowest, highest) = _sweep(ray, "horizontal"), _sweep(ray, "vertical")
    common |= {"min": _amount(ray, "range/min"), "max": _amount(ray, "range/max", 10.0)}
    common["noise"] = _deviation(fields, first(ray, "noise"))
    if samples == layers == 1:
        return s.RangeSensor(pose=pose @ Pose(rot=roll_pitch_yaw((0.0, -lowest, right))), **common)
    angle = (left - right) * samples / max(samples - 1, 1)
    horizontal: _Settings = {"samples": samples, "angle": angle, "azimuth": right + angle / 2}
    vertical: _Settings = {"layers": layers, "vertical_angle": highest - lowest, "elevation": (lowest + highest) / 2}
    return s.Lidar(pose=pose, **horizontal, **vertical, **common)


def _camera(fields: FieldReader, camera: Element | None, kind: str, pose: Pose, common: _Settings) -> s.Sensor:
    width, height = (round(_amount(camera, f"image/{it}", usual, 1)) for it, usual in (("width", 320), ("height", 240)))
    across = _amount(camera, "horizontal_fov", 1.047, least=1e-3)
    if across >= math.pi and camera:
        raise _FaultError(camera, "<horizontal_fov> must be less than π.")
    if (distortion := first(camera, "distortion")) and any(_number(distortion, it) for it in ("k1", "k2", "p1", "p2")):
        fields.assume(distortion, "Cameras have no lens distortion: {}.", common["path"].partition("/")[2])
    common["depth_noise" if kind == "depth_camera" else "noise"] = _deviation(fields, first(camera, "noise"))
    return s.CameraSensor(
        pose=pose @ _pose(camera) @ s.CAMERA_ALONG_X,
        width=width,
        height=height,
        angle=2 * math.atan(math.tan(across / 2) * height / width),
        min=_amount(camera, "clip/near", 0.1),
        max=_amount(camera, "clip/far", 100.0),
        **common,
    )


def _error_model(sensor: Element, quantity: str, older_name: str, chance: random.Random) -> s.ErrorModel:
    """As in Gazebo, each axis draws its bias once, with either sign. SDFormat 1.4 has one model for all three axes."""
    older = _find(sensor, f"imu/noise/{older_name}") if _is_on(_find(sensor, "imu/noise")) else None
    axes = []
    for axis in "xyz":
        noise = _find(sensor, f"imu/{quantity}/{axis}/noise") or older
        noise = noise if _is_on(noise) else None
        drawn = chance.gauss(_number(noise, "bias_mean"), _amount(noise, "bias_stddev")) * chance.choice((-1, 1))
        deviation = _amount(noise, "stddev") or _amount(sensor, "plugin/gaussianNoise")
        axes.append((deviation, _number(noise, "mean") + drawn, _amount(noise, "dynamic_bias_stddev")))
    return s.ErrorModel(*map(vec3, zip(*axes, strict=True)))


def _gps_noise(fields: FieldReader, sensor: Element, quantity: str) -> float:
    holder = first(first(sensor, "gps") or first(sensor, "navsat"), quantity)
    horizontal, vertical = (_deviation(fields, _find(holder, f"{it}/noise")) for it in ("horizontal", "vertical"))
    if horizontal != vertical:
        fields.assume(sensor, "A GPS has its horizontal noise along all three axes: {}.", sensor.get("name"))
    return horizontal
