"""Rates, noise, snapshots, and what a sensor costs while nothing reads it."""

import pickle

import numpy as np
import pytest
from inspection import InspectedSimulation
from scipy import stats
from sensor_scenes import CABLE, post, solid

from sim_backend.runtime.subsystems.sensing import Sensing
from sim_backend.sensing.instruments import Instruments
from sim_backend.sensing.noise import Noise

WALL = solid("wall", 'box size="0.2 20 20"', 'trn="2.1 0 0"', look='diffuse="0.5"')
AHEAD = 'rot="90deg@x*-90deg@y"'
EVERY_KIND = """<range_sensor name="r" {0}/><lidar name="l" samples="9" {0}/><imu name="i" gyro_drift="0.1" {0}/>
<touch_sensor name="t" {0}/><line_sensor name="b" max="9" {0}/><gps name="g" {0}/><encoder name="e" joint="j" {0}/>
<camera_sensor name="eye" width="8" height="6" {0}/><body name="wheel"><connector name="c"/></body>
<hinge name="j" sock="c" plug="wheel/c" vel="3"/>"""
SIGNALS = ("r.range", "l.ranges", "i.accel", "i.gyro", "t.force", "b.brightness", "g.trn", "e.ticks", "r.sample_time")


def tumbler(settings):
    place = 'trn="0 0 0.15" vel="1 0 0" angvel="1 2 3" inertia="0.01"'
    return "<ground/>" + WALL + solid("bot", 'box size="0.2"', place, EVERY_KIND.format(settings), moves=True)


def read_all(sim):
    image = sim.image("eye")
    return np.concatenate(
        [np.ravel(it) for it in (*map(sim.get, SIGNALS), image.rgb, image.depth, image.time)]
    ).tolist()


def assert_gaussian(errors, deviation):
    """With the seeds fixed, these bounds are met by all but one sample in a thousand of true white noise."""
    scaled = np.ravel(errors) / deviation
    assert scaled.std() == pytest.approx(1, abs=3.3 / (2 * len(scaled)) ** 0.5)
    assert stats.kstest(scaled, "norm").pvalue > 1e-3
    assert abs(np.corrcoef(scaled[1:], scaled[:-1])[0, 1]) < 3.3 / len(scaled) ** 0.5


@pytest.mark.parametrize("rate", [10, 7, 100, 240, 1000])
def test_a_sample_is_of_the_first_step_at_or_after_its_time_and_is_then_held(lab, trace, rate):
    sim = lab(WALL, post(f'<range_sensor name="eye" rate="{rate}"/>', place='vel="1 0 0"'))
    steps = np.arange(1, 241)
    taken = np.minimum(-(-(steps * rate // 240) * 240 // rate), steps) / 240
    assert trace(sim, "eye.range", 240) == pytest.approx(2 - taken)
    assert sim.get("eye.sample_time") == pytest.approx(taken[-1])


@pytest.mark.parametrize("settings", ['rate="7" noise="0.02"', 'noise="0.02"'])
def test_a_late_read_gives_what_reading_every_step_gives(lab, settings):
    sim = lab(tumbler(settings))
    for _ in range(100):
        sim.step()
        eager = read_all(sim)
    sim.reset()
    sim.step(100)
    assert read_all(sim) == eager


@pytest.mark.parametrize("settings", ['rate="7" noise="0.02"', 'noise="0.02"'])
def test_a_snapshot_between_two_samples_repeats_every_reading_in_another_simulation(lab, tmp_path, settings):
    sim = lab(tumbler(settings))
    sim.step(50)
    moment, first = pickle.dumps(sim.snapshot()), read_all(sim)
    sim.step(60)
    later = read_all(sim)
    with InspectedSimulation() as other:
        other.load(tmp_path / "lab.xml")
        for it in (sim, other):
            it.restore(pickle.loads(moment))
            assert read_all(it) == first
            it.step(60)
            assert read_all(it) == later


def test_a_late_read_sees_a_cable_where_it_was(lab):
    nodes = '<node trn="-0.5 0 0"/><node trn="0.5 0 0"/>'
    cable = f'{CABLE}<cable name="rope" material="m" radius="0.02" drag="0" segment_length="0.1">{nodes}</cable>'
    sim = lab(post('<range_sensor name="eye" trn="0 0 1" rot="90deg@y" rate="5"/>'), cable)
    sim.advance(0.35)
    assert sim.get("eye.range") == pytest.approx(0.98 + 9.80665 * 0.2**2 / 2, abs=2e-3)


def test_reading_changes_nothing_of_a_run(lab):
    sim, ends = lab(tumbler('noise="0.1"')), []
    for look in (read_all, lambda _: None):
        sim.reset()
        for step in range(60):
            if step % 25 == 0:
                sim.set("bot.vel", (0.5, 0, -1))
            look(sim)
            sim.step()
        ends.append(sim.get("bot.rot").tolist())
    assert ends[0] == ends[1]


def test_nothing_is_measured_until_it_is_read_and_then_only_once(lab, monkeypatch):
    measured, read = [], Instruments.read
    monkeypatch.setattr(Instruments, "read", lambda it, *given: measured.append(given[0].kind) or read(it, *given))
    sim = lab(tumbler('rate="10"'))
    sim.advance(0.5)
    sim.frame()
    assert not measured
    for _ in range(20):
        sim.get("l.ranges")
        sim.step()
    assert measured == ["lidar"]


@pytest.mark.parametrize(
    ("element", "signal", "true", "deviation"),
    [
        ('range_sensor noise="2cm"', "range", 2, 0.02),
        ('line_sensor max="3" noise="0.05"', "brightness", 0.5, 0.05),
        ('imu noise="0.3" gyro_noise="0.01" accel_bias="0.1 0 -0.2"', "accel", (0.1, 0, 9.60665), 0.3),
        ('imu noise="0.3" gyro_noise="0.01" gyro_bias="0.02"', "gyro", 0.02, 0.01),
        ('imu rot_noise="0.02"', "rot[2]", 0, 0.01),
        ('touch_sensor noise="4"', "force", 0, 4),
        ('gps noise="1.5" vel_noise="0.1"', "trn", 0, 1.5),
        ('gps noise="1.5" vel_noise="0.1"', "vel", 0, 0.1),
        ('encoder joint="j" noise="200"', "ticks", 0, 200),
    ],
)
def test_noise_is_white_and_gaussian_with_the_stated_deviation(lab, trace, element, signal, true, deviation):
    wheel = '<body name="wheel"><connector name="c"/></body><hinge name="j" sock="post/c" plug="wheel/c"/>'
    sim = lab(WALL, post('<connector name="c"/>', f'<{element} name="it"/>'), wheel)
    assert_gaussian(trace(sim, f"it.{signal}", 1000) - true, deviation)


def test_every_ray_and_pixel_has_noise_of_its_own_and_a_miss_has_none(lab):
    lidars = '<lidar name="true" samples="4000"/><lidar name="noisy" samples="4000" noise="0.01" max="5"/>'
    cameras = f'<camera_sensor name="a" {AHEAD}/><camera_sensor name="b" {AHEAD} noise="0.1" depth_noise="3mm"/>'
    sim = lab(WALL, post(lidars, cameras))
    true, noisy = sim.get("true.ranges"), sim.get("noisy.ranges")
    assert_gaussian((noisy - true)[true < 4.9], 0.01)
    assert (noisy[true > 5] == 5).all()
    assert_gaussian(sim.image("b").depth - 2, 0.003)
    errors = sim.image("b").rgb.astype(int) - sim.image("a").rgb
    assert (errors.mean(), errors.std()) == pytest.approx((0, 25.5), abs=0.7)


def test_the_seed_chooses_the_noise_and_sensors_without_one_differ(lab):
    seeds = {"a": 'seed="5"', "b": 'seed="5"', "c": 'seed="6"', "d": "", "e": ""}
    sim = lab(post(*(f'<gps name="{name}" noise="1" {seed}/>' for name, seed in seeds.items())))
    first = [sim.get(f"{name}.trn[0]") for name in seeds]
    assert (first[0] == first[1], len(set(first))) == (True, 4)
    sim.subsystem(Sensing).reseed(3)
    assert sim.get("a.trn[0]") == sim.get("b.trn[0]") != first[0]
    sim.reset()
    assert sim.get("a.trn[0]") == first[0]


@pytest.mark.parametrize("rate", ["", 'rate="10"'])
def test_drift_grows_as_the_root_of_time_at_any_rate(lab, rate):
    sim = lab(post(*(f'<imu name="i{n}" gyro_drift="0.05" {rate}/>' for n in range(100))))
    for seconds in (1, 5):
        sim.advance(seconds - sim.time)
        assert_gaussian([sim.get(f"i{n}.gyro") for n in range(100)], 0.05 * seconds**0.5)


def test_a_random_walk_has_unit_steps_in_whatever_order_it_is_read():
    noise = Noise(1)
    backwards = [noise.walk(number) for number in reversed(range(2100))]
    assert_gaussian(np.diff(backwards, axis=0)[:, 0, 0], 1)
    assert np.abs(np.diff(backwards, axis=0)).max() < 5
    assert (Noise(1).walk(1500) == backwards[599]).all()
