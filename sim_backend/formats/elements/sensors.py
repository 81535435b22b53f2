"""Sensors."""

from __future__ import annotations

from sim_backend.formats.elements.common import AXES, amount, part, path
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.schema import AttributeSpec as A
from sim_backend.formats.syntax.schema import ElementSpec
from sim_backend.model.sensors import LONGEST_SIDE, MOST_RAYS

_MOUNT = (
    path(
        "connector", "The connector or body that it sits on. Unstated, the one that encloses it.", "connector", "body"
    ),
    A("trn", "vector", "Its position in that frame.", "0 0 0", u.LENGTH),
    A("rot", "rotation", "Its orientation in that frame.", "1 0 0 0", u.ANGLE),
)
_MIN = amount("min", "Anything nearer reads as this, but for its own robot, which is then not seen.", "0", u.LENGTH)


def _count(name: str, help: str, default: int) -> A:
    return A(name, "integer", help, str(default), bound="positive")


def _max(default: str) -> A:
    return amount("max", "The greatest distance at which it sees anything.", default, u.LENGTH, "positive")


def _sensor(tag: str, help: str, noisy: str, dimension: u.Dimension, *own: A) -> ElementSpec:
    return part(
        tag,
        help,
        *_MOUNT,
        *own,
        amount("rate", "Samples a second. Unstated, it takes one at every step.", "", u.RATE, "positive"),
        amount("noise", f"The standard deviation of the noise on {noisy}.", "0", dimension),
        A("seed", "integer", "Chooses its noise. Unstated, it follows from its path.", bound="not negative"),
    )


def _errors(name: str, dimension: u.Dimension, noise: str) -> tuple[A, ...]:
    drift = f"The random walk of the bias of {name}: its standard deviation after 1 s. That grows as √t."
    return (
        A(f"{name}_noise", "vector", f"The standard deviation of {name}.", noise, dimension, bound="not negative"),
        A(f"{name}_bias", "vector", f"The constant error of {name}, in its own axes.", "0", dimension),
        A(f"{name}_drift", "vector", drift, "0", dimension, bound="not negative"),
    )


SENSOR_ELEMENTS = (
    _sensor("range_sensor", "Measures the distance along its x.", "its range", u.LENGTH, _MIN, _max("10")),
    _sensor(
        "lidar",
        "Measures distances in a fan about its z, which is centred on its x.",
        "each range",
        u.LENGTH,
        _count("samples", f"The rays in a layer. All layers together may have {MOST_RAYS:,}.", 360),
        amount("angle", "The width of the fan, up to a whole turn.", "360deg", u.ANGLE, "positive"),
        _count("layers", "The number of fans, one above another.", 1),
        amount("vertical_angle", "The angle from the lowest layer to the highest.", "30deg", u.ANGLE),
        _MIN,
        _max("10"),
    ),
    _sensor(
        "imu",
        "Measures specific force, angular velocity and orientation. Each error is one number, or one for each axis.",
        "accel and gyro, unless they state their own",
        u.NUMBER,
        *_errors("accel", u.ACCELERATION, ""),
        *_errors("gyro", u.ANGULAR_SPEED, ""),
        *_errors("rot", u.ANGLE, "0"),
    ),
    _sensor(
        "touch_sensor",
        "Feels the contacts of a body.",
        "its force",
        u.FORCE,
        path("body", "The body. Unstated, the one that it sits on.", "body"),
    ),
    _sensor(
        "line_sensor",
        "Measures the brightness of the colour or texture that its x points at.",
        "its brightness",
        u.NUMBER,
        _max("0.1"),
    ),
    _sensor(
        "encoder",
        "Counts a joint's travel.",
        "its ticks",
        u.NUMBER,
        path("joint", "A joint with one axis, or an axis.", *AXES, required=True),
        _count("counts", "The ticks in a turn or, on a sliding axis, in a metre.", 1024),
    ),
    _sensor(
        "gps",
        "Measures position and velocity in the world frame.",
        "its position",
        u.LENGTH,
        amount("vel_noise", "The standard deviation of the noise on its velocity.", "0", u.SPEED),
    ),
    _sensor(
        "camera_sensor",
        "Takes pictures of colour, depth and bodies. It looks along its -z, with +y up.",
        "each colour, from 0 to 1",
        u.NUMBER,
        _count("width", f"In pixels, up to {LONGEST_SIDE}.", 160),
        _count("height", f"In pixels, up to {LONGEST_SIDE}.", 120),
        amount("angle", "Its vertical angle of view.", "60deg", u.ANGLE, "positive"),
        _MIN,
        _max(""),
        amount("depth_noise", "The standard deviation of the noise on each depth.", "0", u.LENGTH),
    ),
)
