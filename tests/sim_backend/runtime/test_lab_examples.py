"""The bundled teaching examples succeed, and their controllers use nothing but sensors and motors."""

import math

import numpy as np
import pytest
from PIL import Image

from sim_backend import folders
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.control import Control


@pytest.fixture
def sim():
    with Simulator() as simulator:
        yield simulator
        assert simulator.problems == []
        assert simulator.subsystem(Control).controllers.other_signals(simulator.model.sensor) == set()


def watch(sim, seconds, *names):
    """Run, and return the signals twenty times a second."""
    rows = []
    for step in range(sim.steps_in(seconds)):
        sim.tick(last=True)
        if step % 12 == 0:
            rows.append(np.hstack([sim.get(name) for name in names]))
    return np.array(rows)


def test_a_positive_wheel_speed_drives_the_scout_forwards_and_its_bumper_feels_only_the_wall(sim, write):
    wall = '<body trn="0.4 0 0.1" dynamical="false"><connector name="c"/><box name="b" size="0.1 1 0.2"/>'
    robot = '<robot source="scout" controllers="false"/>'
    sim.load(write("s.xml", f'<scene up="z"><ground/>{robot}{wall}<attach connector="c" shape="b"/></body></scene>'))
    sim.set("left.targetvel", 5)
    sim.set("right.targetvel", 5)
    assert not watch(sim, 1, "bumper.touching").any()
    assert sim.get("chassis.vel") == pytest.approx([5 * 0.032, 0, 0], abs=0.003)
    assert watch(sim, 1.5, "bumper.touching")[-5:].any()


def test_the_scout_solves_the_maze_without_touching_a_wall_and_stops_on_the_goal(sim):
    sim.load("maze")
    assert not watch(sim, 40, "bumper.touching").any()
    assert np.abs(sim.get("chassis.trn") - sim.get("goal.trn"))[:2].max() < 0.19
    assert np.linalg.norm(sim.get("chassis.vel")) < 1e-3


def test_the_scout_laps_the_track_and_never_strays_from_the_line(sim):
    sim.load("line_track")
    places = watch(sim, 32, "chassis.trn")
    rows, columns = np.nonzero(np.array(Image.open(folders.BUNDLED_SCENES / "line_track_floor.png"))[::2, ::2] < 100)
    line = np.column_stack([columns * 0.004 - 1.2, 0.8 - rows * 0.004])
    assert max(np.hypot(*(line - place[:2]).T).min() for place in places) < 0.02
    assert np.unwrap(np.arctan2(places[:, 1], places[:, 0]))[-1] > math.tau


def test_the_balancer_recovers_from_a_push_drives_and_falls_without_its_controller(sim):
    def leans(seconds):
        return np.degrees(np.arccos(np.clip(np.abs(watch(sim, seconds, "chassis.rot") @ upright), 0, 1))) * 2

    sim.load("balancer")
    upright = sim.get("chassis.rot")
    assert leans(3).max() < 3
    sim.set("chassis.force", (2, 0, 0))
    leans(0.1)
    sim.set("chassis.force", (0, 0, 0))
    assert 3 < leans(5).max() < 25
    assert leans(1).max() < 2
    assert abs(sim.get("chassis.trn[0]")) < 0.1
    sim.set("key.up", 1)
    leans(4)
    assert sim.get("chassis.vel[0]") == pytest.approx(0.25, abs=0.06)
    sim.set("balance.enabled", 0)
    assert leans(2).max() > 60
