import math

import numpy as np
import pytest

from sim_backend.kinematics.loops import LoopGroup


def crank_of(sim):
    return next(path for path, axis in sim.model.axis.items() if axis.spring or axis.damper)


def positions(sim):
    return np.array([sim.get(f"{path}.pos") for path in sim.model.axis])


@pytest.mark.parametrize(("robot", "angle"), [("jansen", 1000), ("fourbar", -1e5)])
def test_many_turns_of_a_crank_cost_one_turn_and_end_on_the_same_branch(sim, monkeypatch, robot, angle):
    sim.load(robot)
    crank, closings, close = crank_of(sim), [], LoopGroup.close
    monkeypatch.setattr(LoopGroup, "close", lambda group, *a, **k: closings.append(group) or close(group, *a, **k))
    sim.hold(crank, "pos", angle)
    assert sim.get(f"{crank}.pos") == pytest.approx(angle, abs=1e-9)
    assert closings.count(closings[0]) < 50
    far = positions(sim)
    sim.reset()
    sim.hold(crank, "pos", math.remainder(angle, math.tau))
    assert np.exp(1j * far) == pytest.approx(np.exp(1j * positions(sim)), abs=1e-6)


def test_every_joint_counts_the_turns_that_were_skipped(sim):
    sim.load("fourbar")
    crank = crank_of(sim)
    sim.set(f"{crank}.pos", 40)
    at_once = positions(sim)
    sim.reset()
    for angle in range(1, 41):
        sim.set(f"{crank}.pos", angle)
    assert at_once == pytest.approx(positions(sim), abs=1e-6)
