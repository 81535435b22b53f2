import math

import numpy as np
import pytest

from sim_backend.motion.timing import Limits, cubic_rows, timed_rows

STEP = 1 / 240


def limits(speed, acceleration):
    return Limits(np.array(speed), np.array(acceleration), np.ones(len(speed)))


@pytest.mark.parametrize(("way", "seconds"), [(3.0, 3 / 2 + 2 / 5), (0.2, 2 * math.sqrt(0.2 / 5))])
def test_a_straight_move_takes_the_time_of_a_trapezoid_or_a_triangle_and_that_of_the_jerk(way, seconds):
    rows, _ = timed_rows(np.array([[0.0, 0.0], [way, way / 9]]), np.zeros(1), limits([2.0, 2.0], [5.0, 5.0]), STEP)
    assert len(rows) * STEP == pytest.approx(seconds + 0.05, abs=0.012)
    assert rows[:, 1] == pytest.approx(rows[:, 0] / 9)


def test_a_circle_is_run_no_faster_than_its_centripetal_acceleration_allows():
    angles = np.linspace(0, 4 * math.pi, 4001)
    circle = 0.5 * np.column_stack([np.cos(angles), np.sin(angles)])
    rows, _ = timed_rows(circle, np.zeros(4000), limits([9.0, 9.0], [2.0, 2.0]), STEP)
    assert np.linalg.norm(rows, axis=1) == pytest.approx(0.5, abs=1e-5)
    speeds = np.linalg.norm(np.diff(rows, axis=0), axis=1) / STEP
    assert np.median(speeds) == pytest.approx(math.sqrt(2.0 * 0.5), rel=0.1)


@pytest.mark.parametrize("seed", range(10))
def test_any_path_with_corners_keeps_to_every_limit(seed):
    random = np.random.default_rng(seed)
    states = random.normal(size=(5, 3)) * 10 ** random.uniform(-3, 0)
    states[2] = states[1]
    given = limits(random.uniform(0.5, 3, 3), random.uniform(1, 20, 3))
    rows, segments = timed_rows(states, random.uniform(0, 0.5, 4), given, STEP)
    padded = np.vstack([states[0], states[0], rows, rows[-1]])
    assert (np.abs(np.diff(padded, axis=0)) / STEP <= given.speed * 1.0001).all()
    assert (np.abs(np.diff(padded, 2, axis=0)) / STEP**2 <= given.acceleration * 1.0001).all()
    assert (rows[-1] == states[-1]).all()
    assert (np.diff(segments) >= 0).all()


def test_a_timed_move_that_is_too_fast_takes_as_long_as_its_speed_limit_needs():
    rows = cubic_rows(np.zeros(1), np.ones(1), 0.1, limits([0.5], [math.inf]), STEP)
    assert len(rows) * STEP == pytest.approx(1.5 / 0.5)
