import hashlib
import os
import pickle
import shutil
import subprocess
import sys

import numpy as np
import pytest
from msgspec.structs import replace

import linkwork
from sim_backend.commands.cables import CheckCables
from sim_backend.commands.console import Console
from sim_backend.folders import BUNDLED_ROBOTS, RESOURCES
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.worker import wire

BUNDLED = sorted(
    [*(it.stem for it in (RESOURCES / "scenes").glob("*.xml")), *(it.name for it in BUNDLED_ROBOTS.glob("[a-z]*"))]
)


def further_run(sim, steps=30):
    """Return a digest of every frame of the next steps, and of the cables' peak loads after them."""
    simulator, digest = sim._simulator, hashlib.sha256()
    jobs = simulator.subsystem(JobRunner)
    for _ in range(steps):
        jobs.advance() if jobs.job else sim.step()
        digest.update(wire.encode(replace(simulator.frame(contacts=True), revision=0, running=False)))
    digest.update(wire.encode(simulator.subsystem(CableLoads).findings()))
    return digest.hexdigest()


def loaded(source, **options):
    sim = linkwork.Simulation(**options)
    sim.load(source, trust=True)
    return sim


def test_every_bundled_scene_and_robot_repeats_here_and_in_another_process():
    moments, runs = {}, {}
    for name in BUNDLED:
        with loaded(name) as sim, loaded(name) as undisturbed:
            for each in (sim, undisturbed):
                each.set("key.up", 1)
                each.step(40)
            moments[name], runs[name] = sim.snapshot(), further_run(sim)
            assert further_run(undisturbed) == runs[name], name
            sim.set("key.up", 0)
            sim.step(5)
            sim.restore(moments[name])
            assert (sim.time, sim.get("key.up")) == (moments[name].time, 1)
            assert further_run(sim) == runs[name], name
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    there = subprocess.run(
        [sys.executable, __file__], input=pickle.dumps(moments), stdout=subprocess.PIPE, env=environment, check=True
    )
    assert dict(line.split() for line in there.stdout.decode().splitlines()) == runs


@pytest.mark.parametrize(
    ("source", "command", "steps"),
    [
        ("rope_table", Console("play rope_table.csv"), 50),
        ("bent_wire", Console("settle"), 10),
        ("fourbar", Console("assemble fourbar"), 1),
        ("dress_pack", CheckCables(finer=True), 20),
        ("lbr3", Console("run 1"), 10),
        ("pick_and_place", Console("program cycle"), 300),
    ],
)
def test_a_job_goes_on_from_the_middle(source, command, steps):
    with loaded(source) as sim, loaded(source) as other:
        jobs = sim._simulator.subsystem(JobRunner)
        jobs.start(command.execute(sim._simulator))
        for _ in range(steps):
            jobs.advance()
        moment, run = sim.snapshot(), further_run(sim, 10)
        for each in (sim, other):
            each.restore(pickle.loads(pickle.dumps(moment)))
            assert further_run(each, 10) == run


@pytest.mark.parametrize(
    ("source", "lines"),
    [
        ("lbr3", ["set Segment6.goal_trn 0.3 0.6 0.1", "set Joint1.spring 900", "set Segment3.force 1 2 3"]),
        ("fourbar", ["set {joint}.enabled 0"]),
        ("rope_table", ["clamp {cable} 0.1 {connector}", "set {material}.damping 0.05", "rebind {cable}"]),
        ("rhex", ["set tank.enabled 0", "set body.trn 0 1 0"]),
    ],
)
def test_what_was_changed_by_hand_is_undone_and_done_again(source, lines):
    with loaded(source) as sim:
        model = sim._simulator.model
        last = {it: [*getattr(model, it), ""][-2:][0] for it in ("joint", "cable", "connector")}
        sim.step(10)
        before, plain = sim.snapshot(), further_run(sim)
        for line in lines:
            sim.command(line.format(**last, material=next(iter(model.cable_material), "")))
        sim.hold(next(iter(model.axis)), "vel", 0.1)
        after, changed = sim.snapshot(), further_run(sim)
        for moment, run in [(before, plain), (after, changed)] * 2:
            sim.restore(moment)
            assert further_run(sim) == run


def test_a_snapshot_that_does_not_fit_is_refused_and_changes_nothing():
    with loaded("lbr3") as sim, loaded("rhex") as other, loaded("lbr3", timestep=0.001) as finer:
        moment = sim.snapshot()
        sim.step(3)
        old = replace(moment, setup=replace(moment.setup, version="0.0.1"))
        wrong = {"another model": other.snapshot(), "step of 0.001": finer.snapshot(), "0.0.1": old, "bytes": b""}
        for cause, each in wrong.items():
            with pytest.raises(linkwork.LinkworkError, match=cause):
                sim.restore(each)
        assert sim.time == 3 * sim.timestep


@pytest.fixture
def with_plugin(tmp_path):
    def load(code, name="sine.py"):
        folder = shutil.copytree(BUNDLED_ROBOTS / "lbr3_wave", tmp_path / "lbr3_wave", dirs_exist_ok=True)
        shutil.copytree(BUNDLED_ROBOTS / "lbr3", tmp_path / "lbr3", dirs_exist_ok=True)
        (folder / "sine.py").unlink()
        (folder / name).write_text(code)
        if name.endswith(".c"):
            subprocess.run(["gcc", "-shared", "-fPIC", "-o", folder / "sine.so", folder / name], check=True)
        return loaded(folder / "lbr3_wave.xml")

    return load


STATEFUL = """
import dataclasses, functools, random
import numpy as np

calls = 0

@dataclasses.dataclass
class Filter:
    value: float = 0.0

@functools.cache
def gain():
    return 0.01

def counter():
    count = 0
    def next_count():
        nonlocal count
        count += 1
        return count
    return next_count

def remembered(value, seen=[]):
    seen.append(value)
    return len(seen)

class Controller:
    shared = 0

    def __init__(self):
        self.filter, self.count, self.state, self.rng = Filter(), counter(), np.zeros(4), np.random.default_rng()
        self.tail = self.state[2:]

    def step(self, inputs, outputs, dt):
        global calls
        calls += 1
        Controller.shared += 1
        self.tail += 1
        self.filter.value += self.rng.normal() + random.random() + np.random.rand()
        counts = calls + Controller.shared + self.count() + remembered(0)
        outputs[:] = gain() * (counts + self.state[3] + self.filter.value)
"""


def test_a_plugins_instance_globals_and_random_numbers_are_copied(with_plugin):
    with with_plugin(STATEFUL) as sim, with_plugin(STATEFUL) as other:
        sim.step(5)
        moment, run = sim.snapshot(), further_run(sim, 5)
        for each in (sim, other, sim):
            each.restore(pickle.loads(pickle.dumps(moment)))
            assert (further_run(each, 5), each.problems) == (run, [])


UNCOPYABLE = """
import itertools
class Controller:
    def __init__(self):
        self.counts = (n for n in itertools.count(1))
    def step(self, inputs, outputs, dt):
        outputs[0] = next(self.counts)
"""
NATIVE = "static double n; void Step(double *in, double *out, double dt, int id) { out[0] = ++n; }"


@pytest.mark.parametrize(("code", "name", "cause"), [(UNCOPYABLE, "sine.py", "generator"), (NATIVE, "a.c", "native")])
def test_a_plugin_that_cannot_be_copied_starts_afresh_and_says_so(with_plugin, caplog, code, name, cause):
    with with_plugin(code, name) as sim:
        sim.step(5)
        sim.restore(sim.snapshot())
        sim.step()
        assert np.isclose(sim._simulator.frame().controllers[0].outputs[0], 1)
        assert "starts afresh" in sim.problems[0].message
        assert cause in caplog.text


if __name__ == "__main__":
    for source, snapshot in pickle.load(sys.stdin.buffer).items():
        with loaded(source) as simulation:
            simulation.restore(snapshot)
            print(source, further_run(simulation))
