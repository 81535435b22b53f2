import math

import numpy as np
import pytest
from msgspec.structs import replace

from sim_backend.runtime.frames import AxisFrame, Frame
from sim_backend.worker.history import History


def frame(time, rot=(1, 0, 0, 0)):
    axes = (AxisFrame(3.0 * time, 3.0, 0.0, 0.0, 0.0, ""),)
    return Frame(1, time, True, 1.0, np.array([[time, 0, 0, *rot]], float), axes, (), (), np.empty((0, 6)))


def test_the_oldest_frames_go_when_the_limit_is_reached():
    history = History(limit=50_000)
    for step in range(2000):
        history.add(frame(float(step)))
        assert history.size <= 50_000
    assert history.size > 45_000
    assert history.times == list(range(2000 - len(history.times), 2000))
    assert history.at(0).time == history.times[0]


def test_no_more_than_ten_minutes_are_kept():
    history = History()
    for minute in range(60):
        history.add(frame(60.0 * minute))
    assert history.times[-1] - history.times[0] == 600


def test_a_moment_between_two_frames_is_blended_the_short_way_round():
    history = History()
    history.add(frame(0.0))
    history.add(frame(1.0, (-(0.5**0.5), -(0.5**0.5), 0, 0)))
    middle = history.at(0.5)
    assert (middle.time, middle.axes[0].pos, middle.running) == (0.5, 1.5, False)
    assert middle.poses[0] == pytest.approx([0.5, 0, 0, math.cos(math.pi / 8), math.sin(math.pi / 8), 0, 0])


def test_a_pose_that_is_set_while_stopped_replaces_that_moment():
    history = History()
    for each in (frame(0.0), frame(1.0), replace(frame(2.0), time=1.0)):
        history.add(each)
    assert history.times == [0, 1]
    assert history.at(1).axes[0].pos == 6
