"""A URDF's Gazebo sensors, against the conventions of SDFormat."""

import math

import numpy as np
import pytest
from urdf_text import joint, link, shape

ROOM = link("base") + link("wall", shape('box size="0.2 40 40"', "visual", 'xyz="2.1 0 0"'))
ROOM += joint("j", "fixed", "base", "wall")


def tags(**children):
    return "".join(f"<{tag}>{text}</{tag}>" for tag, text in children.items())


def gazebo(kind, inside="", name="it", reference="base"):
    return f'<gazebo reference="{reference}"><sensor type="{kind}" name="{name}">{inside}</sensor></gazebo>'


@pytest.mark.parametrize(("kind", "holder"), [("ray", "ray"), ("gpu_lidar", "lidar")])
def test_a_scan_has_a_ray_at_both_of_its_angles(load, kind, holder):
    across, up = tags(samples=5, min_angle=-0.2, max_angle=0.6), tags(samples=2, min_angle=-0.1, max_angle=0.3)
    ray = tags(scan=tags(horizontal=across, vertical=up), range=tags(min=0.1, max=12))
    sim = load(ROOM, gazebo(kind, tags(pose="0.5 0 0 0 0 0.1", update_rate=5, **{holder: ray})))
    angles = np.linspace(-0.2, 0.6, 5)
    assert sim.get("it.angles") == pytest.approx(angles)
    assert sim.get("it.ranges") == pytest.approx(1.5 / np.outer(np.cos([-0.1, 0.3]), np.cos(angles + 0.1)))
    assert (sim.model.sensors[0].rate, sim.model.sensors[0].min, sim.model.sensors[0].max) == (5, 0.1, 12)


def test_one_ray_is_a_range_sensor_with_its_noise(load):
    ray = tags(scan=tags(horizontal=tags(samples=1)), noise=tags(type="gaussian", mean=0, stddev=0.01))
    sim = load(ROOM, gazebo("ray", tags(ray=ray)))
    assert sim.model.sensors[0].noise == 0.01
    assert 0 < abs(sim.get("it.range") - 2) < 0.05


def test_a_camera_looks_along_x_with_z_up_and_states_its_horizontal_angle(load):
    ball = link("ball", shape('sphere radius="0.05"', "visual", 'xyz="1 0.5 0.25"')) + joint(
        "k", "fixed", "base", "ball"
    )
    camera = tags(horizontal_fov=math.pi / 2, image=tags(width=200, height=100))
    image = load(ROOM, ball, gazebo("depth", tags(camera=camera))).image("it")
    assert (image.depth.shape, image.depth[99, 199]) == ((100, 200), pytest.approx(2))
    assert np.mean(np.nonzero(image.mask("ball")), axis=1) + 0.5 == pytest.approx([25, 50], abs=0.3)


def test_an_imu_has_the_noise_of_each_axis_in_either_version_of_the_format(reading):
    noise = f'<noise type="gaussian">{tags(stddev=0.02, mean=0.5, bias_mean=0.1, dynamic_bias_stddev=0.003)}</noise>'
    newer = tags(angular_velocity=tags(y=noise), linear_acceleration=tags(x=noise.replace("gaussian", "none")))
    older = tags(noise=tags(type="gaussian", rate=tags(stddev=2e-4), accel=tags(stddev=0.017)))
    new, old = reading(ROOM, gazebo("imu", tags(imu=newer)), gazebo("imu", tags(imu=older))).model.sensors
    assert (new.gyro.noise, new.gyro.drift, new.accel.noise) == ((0, 0.02, 0), (0, 0.003, 0), (0, 0, 0))
    assert abs(new.gyro.bias[1] - 0.5) == pytest.approx(0.1)
    assert (old.path, old.gyro.noise, old.accel.noise) == ("r/it_2", (2e-4,) * 3, (0.017,) * 3)


def test_contact_and_navsat_come_in_under_names_that_no_link_has(reading):
    noise = tags(noise=tags(stddev=2))
    navsat = tags(navsat=tags(position_sensing=tags(horizontal=noise, vertical=noise)))
    touch, gps = reading(ROOM, gazebo("contact", name="wall", reference="wall"), gazebo("navsat", navsat)).model.sensors
    assert (touch.kind, touch.path, touch.body, gps.kind, gps.noise) == (
        "touch_sensor",
        "r/wall_sensor",
        "r/wall",
        "gps",
        2,
    )


@pytest.mark.parametrize(
    ("sensor", "message"),
    [
        (gazebo("imu", reference="gone"), '"gone" is no link'),
        (gazebo("imu", tags(pose="1 2 3")), "is not 6 finite numbers"),
        (gazebo("imu", tags(update_rate="nan")), "is not a finite number"),
        (gazebo("camera", tags(camera=tags(image=tags(width=0)))), "<width> must be at least 1"),
        (gazebo("camera", tags(camera=tags(image=tags(width=9000)))), "limit of 2048 pixels"),
        (gazebo("ray", tags(ray=tags(range=tags(min=3, max=1)))), "min must be less than max"),
        (gazebo("magnetometer"), "types are left out: magnetometer"),
    ],
)
def test_a_faulty_sensor_is_a_warning_with_its_line_and_the_robot_opens(reading, sensor, message):
    result = reading(ROOM, sensor, gazebo("contact"))
    assert [it.kind for it in result.model.sensors] == ["touch_sensor"]
    assert [(it.line, it.severity) for it in result.problems if message in it.message] == [(4, "warning")]
