import math
import time

import psutil
import pytest

from sim_backend.commands.console import Console
from sim_backend.commands.files import Load
from sim_backend.commands.run import Run, Stop
from sim_backend.commands.session import GiveWay, Inputs, SetSpeed
from sim_backend.commands.signals import SetSignal
from sim_backend.runtime.frames import Frame
from sim_backend.worker import messages as m
from sim_backend.worker.client import WorkerClient


class Peer:
    def __init__(self):
        self.client, self.events = WorkerClient(), []

    def until(self, condition):
        deadline = time.monotonic() + 60
        while True:
            self.events += self.client.poll()
            if found := [event for event in self.events if condition(event)]:
                return found[-1]
            assert time.monotonic() < deadline
            time.sleep(0.005)

    def ask(self, command):
        self.events = []
        number = self.client.send(command)
        return self.until(lambda event: isinstance(event, m.Reply) and event.id == number)

    def frame(self, condition=lambda frame: True):
        return self.until(lambda event: isinstance(event, Frame) and condition(event))


@pytest.fixture
def peer():
    peer = Peer()
    yield peer
    peer.client.close()
    assert not psutil.pid_exists(peer.client.pid)


def test_a_load_sends_the_model_with_its_meshes_and_then_frames_that_fit_it(peer):
    assert peer.ask(Load("rhex", alone=True)).ok
    loaded = peer.until(lambda event: isinstance(event, m.Loaded))
    frame = peer.frame(lambda frame: frame.revision == loaded.revision)
    assert loaded.fresh
    assert all(mesh.faces.max() < len(mesh.vertices) for mesh in loaded.model.meshes.values())
    assert frame.poses[0] == pytest.approx([0, 0.15, 0, 1, 0, 0, 0])
    assert (frame.running, frame.axes[1].pos) == (False, pytest.approx(math.pi))


def test_the_worker_gives_the_same_run_as_the_python_api(peer, sim):
    for line in ("load rhex", "set key.up 1", "step 200"):
        sim.command(line)
        assert peer.ask(Console(line)).ok
    assert peer.frame(lambda frame: frame.time == sim.time).poses.tobytes() == sim.world.poses().tobytes()


def test_inputs_lapse_when_the_client_falls_silent(peer):
    peer.ask(Load("rhex"))
    peer.events = []
    # Only the newest frame waits, so a slow reader may first see one from after the lapse, and must press again.
    while not any(isinstance(it, Frame) and it.controllers and it.controllers[0].inputs[2] == 1 for it in peer.events):
        peer.client.send(Inputs({"key.up": 1.0}))
        peer.ask(Console("get time"))
    peer.events = []
    assert not peer.frame(lambda frame: frame.controllers[0].inputs[2] == 0).running


def test_a_long_command_can_be_watched_and_stopped(peer):
    peer.ask(Load("rhex"))
    long_run = peer.client.send(Console("run 1000"))
    peer.frame(lambda frame: frame.running and frame.time > 0.05)
    assert peer.ask(Console("get time")).ok
    peer.events = []
    peer.frame(lambda frame: frame.running and frame.time > 0.1)
    peer.ask(Stop())
    assert not peer.until(lambda event: isinstance(event, m.Reply) and event.id == long_run).ok
    assert peer.frame(lambda frame: not frame.running).time < 1000


def test_a_runaway_pauses_the_run_names_the_body_and_still_draws(peer):
    peer.ask(Load("dominoes"))
    peer.ask(SetSignal("domino3.force", [0, 1e308, 0]))
    peer.ask(Run())
    assert '"domino3" is no longer finite' in peer.until(lambda event: isinstance(event, m.NoticeEvent)).problem.message
    assert abs(peer.frame(lambda frame: not frame.running and frame.time > 0).poses).max() < 1e6


def test_a_killed_worker_is_reported(peer):
    peer.frame()
    psutil.Process(peer.client.pid).kill()
    assert "signal" in peer.until(lambda event: isinstance(event, m.Died)).reason


def test_a_run_that_gives_way_carries_on_and_the_request_gets_no_reply(peer):
    peer.ask(SetSpeed(math.inf))
    peer.ask(Load("rhex", run=True))
    number = peer.client.send(GiveWay())
    peer.frame(lambda frame: frame.time > 5)
    assert number not in [event.id for event in peer.events if isinstance(event, m.Reply)]
