"""From the elements of sensors to their records."""

from __future__ import annotations

import math
import zlib
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from sim_backend.formats.elements import SENSORS
from sim_backend.formats.scenebuilder.nodes import Node
from sim_backend.formats.scenebuilder.parts import local_pose
from sim_backend.model import sensors as records
from sim_backend.model.pose import IDENTITY, Pose
from sim_backend.model.scene import Model
from sim_backend.model.sensors import LONGEST_SIDE, MOST_RAYS, MOST_SENSORS, ErrorModel, Sensor

_KINDS: dict[str, tuple[type[Sensor], tuple[str, ...]]] = {
    "range_sensor": (records.RangeSensor, ("min", "max")),
    "lidar": (records.Lidar, ("min", "max", "samples", "angle", "layers", "vertical_angle")),
    "imu": (records.Imu, ()),
    "touch_sensor": (records.TouchSensor, ()),
    "line_sensor": (records.LineSensor, ("max",)),
    "encoder": (records.Encoder, ("counts",)),
    "gps": (records.Gps, ("vel_noise",)),
    "camera_sensor": (records.CameraSensor, ("min", "max", "width", "height", "angle", "depth_noise")),
}
"""This gives each element's record, and the attributes that it takes as they are."""
_LARGEST_SEED = 2**53
_SLOWEST, _FASTEST = 1e-6, 1e6
_ROUNDING = 1e-3
"""An angle may pass its limit by this fraction, as 6.2832 passes a whole turn."""


def seed_of(path: str) -> int:
    """Return the seed of a sensor that states none, so that no two such sensors have the same noise."""
    return zlib.crc32(path.encode(errors="replace"))


def faults(sensor: Sensor) -> Iterator[tuple[str, str]]:
    """Yield each setting that is out of bounds, with the rest of a sentence that starts with its name."""
    if sensor.seed > _LARGEST_SEED:
        yield "seed", "must be at most 2^53."
    if sensor.rate and not _SLOWEST <= sensor.rate <= _FASTEST:
        yield "rate", f"must be from {_SLOWEST:g} to {_FASTEST:g} Hz."
    ranging = records.RangeSensor | records.Lidar | records.CameraSensor
    if isinstance(sensor, ranging) and sensor.max is not None and sensor.min >= sensor.max:
        yield "min", f"must be less than max, which is {sensor.max:g} m."
    in_degrees = "A bare angle is in radians; for degrees write, say, 60deg."
    if isinstance(sensor, records.Lidar):
        if (rays := sensor.samples * sensor.layers) > MOST_RAYS:
            name = "samples" if sensor.samples >= sensor.layers else "layers"
            yield name, f"makes {rays:,} rays in a scan, and the limit is {MOST_RAYS:,}."
        if sensor.angle > math.tau * (1 + _ROUNDING + 1 / sensor.samples):
            yield "angle", f"is more than a whole turn. {in_degrees}"
        if sensor.vertical_angle > math.pi * (1 + _ROUNDING):
            yield "vertical_angle", f"is more than half a turn. {in_degrees}"
    if isinstance(sensor, records.CameraSensor):
        for name in ("width", "height"):
            if getattr(sensor, name) > LONGEST_SIDE:
                yield name, f"is past the limit of {LONGEST_SIDE} pixels."
        if sensor.angle >= math.pi * (1 - _ROUNDING):
            yield "angle", f"must be less than half a turn. {in_degrees}"


def with_sensors(model: Model, root: Node, conf: Node | None = None) -> Model:
    """Return the model with the sensors that stand below `root`, and those that a robot's conf file adds."""
    nodes: list[tuple[Node, Node | None]] = [(it, None) for it in root.walk() if it.tag in SENSORS and it.element]
    nodes += [(it, root) for it in conf.each(*SENSORS)] if conf else []
    sensors = list(model.sensors)
    for node, start in nodes:
        if len(sensors) >= MOST_SENSORS:
            node.report(f"this passes the limit of {MOST_SENSORS:,} sensors.")
            break
        place = node
        if start:
            start.adopt(place := Node(node.tag, node.context), node.path.rpartition("/")[2])
        if sensor := _read(node, place.path, start, model):
            sensors.append(sensor)
    return replace(model, sensors=tuple(sensors)) if nodes else model


def _read(node: Node, path: str, start: Node | None, model: Model) -> Sensor | None:
    record, names = _KINDS[node.tag]
    settings: dict[str, Any] = {name: node[name] for name in ("rate", "noise", *names)}
    mount = _mount(node, start, model)
    if node.tag == "encoder" and (axis := node.axis("joint", model.joint, start)):
        settings["axis"] = axis[0]
        mount = mount or _frame(model, model.joint_of_axis[axis[0]].sock)
    elif node.tag == "encoder":
        return None
    elif node.tag == "touch_sensor" and (body := node.target("body", start)):
        mount = mount if mount and mount[0] == body.path else _frame(model, body.path)
    elif node.tag == "imu":
        settings |= {name: _error_model(node, name) for name in ("accel", "gyro", "rot")}
    if not (mount or node.failed or "connector" in node.written):
        wanted = '"body"' if node.tag == "touch_sensor" else '"connector"'
        node.report(f"it needs a {wanted}, unless it stands inside a <body>.")
    if node.failed or not mount:
        return None
    seed = seed_of(path) if node["seed"] is None else node["seed"]
    pose = mount[1] @ Pose(node["trn"], node["rot"])
    sensor = record(path=path, body=mount[0], pose=pose, seed=seed, origin=node.origin, **settings)
    for name, fault in faults(sensor):
        node.report(fault if name in node.written else f"{name} {fault}", name)
    return None if node.failed else sensor


def _error_model(node: Node, part: str) -> ErrorModel:
    return ErrorModel(node[f"{part}_noise"] or (node["noise"],) * 3, node[f"{part}_bias"], node[f"{part}_drift"])


def _frame(model: Model, path: str) -> tuple[str, Pose] | None:
    """Return the body of a connector or a body, and its pose in that body. One with an error has neither."""
    if connector := model.connector.get(path):
        return connector.body, connector.pose
    return (path, IDENTITY) if path in model.body else None


def _mount(node: Node, start: Node | None, model: Model) -> tuple[str, Pose] | None:
    if "connector" in node.written:
        named = node.target("connector", start)
        return _frame(model, named.path) if named else None
    pose = IDENTITY
    for enclosing in node.outward():
        if frame := _frame(model, enclosing.path):
            return frame[0], frame[1] @ pose
        pose = local_pose(enclosing) @ pose
    return None
