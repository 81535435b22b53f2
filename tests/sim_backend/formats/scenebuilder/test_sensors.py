"""The elements of sensors: where they may stand, and their errors."""

import pytest
from sensor_scenes import post
from urdf_text import pendulum, robot

from sim_backend.formats import read


@pytest.mark.parametrize(
    ("element", "message"),
    [
        ('lidar connector="post" samples="0"', "must be positive"),
        ('lidar connector="post" samples="1e9"', "the limit is 262,144"),
        ('lidar connector="post" samples="2000" layers="200"', "400,000 rays"),
        ('lidar connector="post" angle="270"', "more than a whole turn. A bare angle is in radians"),
        ('lidar connector="post" vertical_angle="30"', "more than half a turn"),
        ('range_sensor connector="post" min="12"', "must be less than max, which is 10 m"),
        ('range_sensor connector="post" noise="-1"', "cannot be negative"),
        ('range_sensor connector="post" noise="1s"', "wrong unit"),
        ('gps connector="post" rate="0"', "must be positive"),
        ('gps connector="post" rate="5000kHz"', "must be from 1e-06 to 1e+06 Hz"),
        ('gps connector="post" seed="1e25"', "at most 2^53"),
        ('camera_sensor connector="post" width="5000"', "limit of 2048 pixels"),
        ('camera_sensor connector="post" angle="60"', "less than half a turn"),
        ('imu connector="psot"', 'Did you mean "post"?'),
        ("imu", 'it needs a "connector"'),
        ("touch_sensor", 'it needs a "body"'),
        ('encoder joint="post"', "names a body, where a joint is needed"),
        ("encoder", "joint"),
    ],
)
def test_a_bad_setting_is_one_error_with_its_line(write, element, message):
    result = read(write("s.xml", f"<scene>{post()}\n<{element}/></scene>"))
    (problem,) = result.problems
    assert (result.model, problem.line, problem.severity) == (None, 3, "error")
    assert message in problem.message


def test_too_many_sensors_are_refused(write):
    many = post('<for var="i" begin="0" end="1001"><gps/></for>')
    assert "limit of 1,000 sensors" in read(write("s.xml", f"<scene>{many}</scene>")).problems[0].message


def test_a_conf_file_gives_a_robot_sensors_that_its_controllers_can_read(sim, write):
    ports = '<input channel="0" path="count.ticks"/><output channel="0" path="j.targetpos" gain="2"/>'
    sensors = '<encoder name="count" joint="j" counts="100"/><gps name="b" connector="b" trn="0 0 1"/>'
    write(
        "r_conf.xml",
        f'<conf>{sensors}<controllers><controller name="through">{ports}</controller></controllers></conf>',
    )
    sim.load(write("r.urdf", robot(pendulum())))
    assert list(sim.model.sensor) == ["r/count", "r/b_2"]
    sim.set("j.pos", 3.1416)
    sim.step()
    assert sim.get("j.targetpos") == 100


def test_sensors_come_and_go_with_their_robots(sim, write):
    write("bot.xml", f"<namespace>{post('<gps/>')}</namespace>")
    robots = '<robot name="a" source="bot.xml"/><robot name="b" source="bot.xml" trn="2 0 0"/>'
    sim.load(write("s.xml", f'<scene>{robots}<imu connector="a/post"/></scene>'))
    assert list(sim.model.sensor) == ["a/post/gps", "b/post/gps", "imu"]
    sim.step()
    sim.unload("a")
    assert list(sim.model.sensor) == ["b/post/gps"]
    assert sim.get("gps.trn[0]") == 2
