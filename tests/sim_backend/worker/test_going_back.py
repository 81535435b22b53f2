"""A server that is told to go on from a past moment. Its steps are taken here, so that no clock decides them."""

import math
import time

import numpy as np
import pytest

from sim_backend.commands.console import Console
from sim_backend.commands.files import Load, Reread
from sim_backend.commands.joints import Hold, Pull
from sim_backend.commands.run import Run, Step, Stop
from sim_backend.commands.session import Inputs, LookBack, SetSpeed
from sim_backend.model.scene import STANDARD_GRAVITY
from sim_backend.runtime.subsystems.control import Control
from sim_backend.worker import checkpoints
from sim_backend.worker import messages as m
from sim_backend.worker.server import Server

STONE = '<scene format="1" up="y"><body name="stone" mass="1"/></scene>'


class Session:
    def __init__(self, source):
        self.events, self.poses = [], {}
        self.server = Server(self.events.append)
        self.sim = self.server.sim
        self.sim.subsystem(Control).controllers.trust_all = True
        self.ask(Load(str(source), alone=True))
        self.ask(SetSpeed(math.inf))
        self.sim.observers.append(lambda: self.poses.setdefault(self.sim.steps, self.sim.world.poses()))

    def ask(self, command, at=None):
        """Return the last reply so far."""
        command = Console(command) if isinstance(command, str) else command
        for each in (command,) if at is None else (LookBack(at), command):
            self.server.handle(self.server._owner, m.Request(1, each))
        return next(event for event in reversed(self.events) if isinstance(event, m.Reply))

    def run_on(self, steps):
        end = self.sim.steps + steps
        while self.sim.steps < end and self.server._busy:
            self.server._frame_due = 0.0  # Each turn then takes one step.
            self.server._advance()

    def go_to(self, steps):
        assert self.ask(Step(0), at=steps * self.sim.timestep).ok
        assert self.sim.steps == steps

    @property
    def went_back(self):
        return [event.time for event in self.events if isinstance(event, m.WentBack)]


@pytest.mark.parametrize("limit", [checkpoints.CHECKPOINT_BYTES, 400_000])
def test_every_moment_of_a_steered_run_comes_back_bit_for_bit(limit, monkeypatch):
    monkeypatch.setattr(checkpoints, "_LEAST_WORK", 0.002)
    monkeypatch.setattr(checkpoints, "_WORK_RATIO", 0)
    session, rng = Session("rhex_gait"), np.random.default_rng(1)
    session.server.checkpoints.limit = limit
    session.ask(Run())
    for turn in range(40):
        session.ask(Inputs({str(rng.choice(["key.up", "key.left", "key.down"])): rng.uniform()}))
        if turn % 7 == 3:
            session.ask(Pull("body", (0.0, 0.0, 0.0), tuple(rng.uniform(0, 0.3, 3).tolist())))
        if turn == 20:
            for command in (Stop(), Hold("hinge_leg1", "pos", 1.0), Run()):
                session.ask(command)
        session.run_on(15)
        assert session.server.checkpoints.size <= limit
    session.ask(Stop())
    for steps in (599, 471, 322, 299, 130, 1):
        session.go_to(steps)
        assert np.array_equal(session.sim.world.poses(), session.poses[steps])


def test_keys_and_pulls_of_the_past_are_not_held_again(write):
    session = Session(write("stone.xml", STONE))
    for command in (Run(), Inputs({"key.up": 1.0}), Pull("stone", (0.0, 0.0, 0.0), (0.0, 5.0, 0.0))):
        session.ask(command)
    session.run_on(20)
    session.ask(Inputs({}))
    session.ask(Stop())
    session.go_to(10)
    assert (session.sim.get("key.up"), session.sim.world.pulls) == (0, {})


def test_a_pull_that_is_not_renewed_lapses(write):
    session = Session(write("stone.xml", STONE))
    session.ask(Pull("stone", (0.0, 0.0, 0.0), (0.0, 5.0, 0.0)))
    time.sleep(0.3)
    session.ask(Run())
    session.run_on(240)
    assert session.sim.get("stone.vel")[1] == pytest.approx(-STANDARD_GRAVITY, rel=1e-3)


def test_requests_are_answered_while_the_steps_wait_for_a_compilation(write):
    session = Session(write("stone.xml", STONE))
    session.server.compiled.clear()
    session.ask(Run())
    session.server._advance()
    assert session.ask("get time").text == "time = 0 s"
    session.server.compiled.set()
    session.run_on(3)
    assert session.sim.steps == 3


def test_a_mistake_or_an_unchanged_text_gives_up_nothing(write):
    file = write("stone.xml", STONE)
    session = Session(file)
    session.ask(Run())
    session.run_on(240)
    session.ask(Stop())
    assert not session.ask("set pebble.vel 0 0 0", at=0.5).ok
    assert not session.ask(Reread({str(file): "<scene"}), at=0.5).ok
    assert session.ask(Reread({}), at=0.5).ok
    assert (session.sim.steps, session.went_back) == (240, [])
    assert np.array_equal(session.sim.world.poses(), session.poses[240])


def test_an_edit_acts_from_the_moment_and_stays_when_the_run_goes_further_back(write):
    file = write("stone.xml", STONE)
    session = Session(file)
    session.ask(Run())
    session.run_on(240)
    session.ask(Stop())
    weightless = STONE.replace("<body", '<gravity accel="0 0 0"/><body')
    assert session.ask(Reread({str(file): weightless}), at=0.5).ok
    for since in (0.5, 0.25):
        session.ask(Run(), at=since)
        session.run_on(60)
        session.ask(Stop())
        assert session.sim.get("stone.vel")[1] == pytest.approx(-STANDARD_GRAVITY * since, rel=1e-3)
    assert session.went_back == [0.5, 0.25]


def test_a_table_that_was_playing_goes_on_with_run(write):
    session = Session("lbr3")
    session.ask(f"play {write('moves.csv', 'time,Joint1' + chr(10) + '0,0' + chr(10) + '1,0.5')}")
    session.run_on(1000)
    assert session.sim.steps == 240
    assert session.ask("set key.up 0", at=0.4).ok
    session.run_on(10)
    assert session.sim.steps == 96
    session.ask(Run())
    session.run_on(144)
    assert np.array_equal(session.sim.world.poses(), session.poses[240])
    assert session.sim.running


def test_a_moment_that_is_no_longer_kept_is_refused(write):
    session = Session(write("stone.xml", STONE))
    session.server.checkpoints.limit = 1
    for _ in range(3):
        session.ask(Step(24))
        session.run_on(24)
    assert "only from 0.20 s" in session.ask(Run(), at=0.1).text
    assert (session.sim.steps, session.sim.running) == (72, False)
