import math
import pickle
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import linkwork
from sim_backend.model.signals import OWNERS
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.runtime.subsystems.order import SUBSYSTEMS

PROJECT = Path(__file__).resolve().parents[3]
ARCHITECTURE = (PROJECT / "docs" / "architecture.md").read_text(encoding="utf-8")


def test_the_subsystem_of_the_architecture_page_needs_only_to_be_listed(write):
    names = {}
    exec(re.search(r"```python\n(.*?)```", ARCHITECTURE, re.DOTALL)[1], names)
    scene = '<scene format="1" up="z"><body name="b" mass="0.25" inertia="0.01"/></scene>'
    with Simulator(subsystems=(*SUBSYSTEMS, names["AirDrag"])) as sim:
        sim.load(write("fall.xml", scene))
        for _ in range(sim.steps_in(1.5)):
            sim.tick(last=False)
        rate = 0.5 / 0.25
        assert sim.get("b.vel[2]") == pytest.approx(-9.80665 / rate * (1 - math.exp(-rate * 1.5)), rel=2e-3)


def test_every_file_that_the_architecture_page_names_exists():
    named = re.findall(r"`((?:app|widgets|sim_backend|scripts)/[\w/.]+)`", ARCHITECTURE)
    assert named
    assert [path for path in named if not (PROJECT / path).exists()] == []


def test_every_signal_is_served_by_exactly_one_subsystem():
    served = Counter((owner, row.name) for it in SUBSYSTEMS for owner, rows in it.signals.items() for row in rows)
    rows = Counter((owner.kind, row.name) for owner in OWNERS for row in owner.attributes)
    assert served == rows


@pytest.mark.parametrize("source", ["joints", "rope_table", "rhex"])
def test_every_signal_reads_as_many_numbers_as_its_row_says(sim, source):
    sim.load(source)
    for name in sim.signals():
        assert np.size(sim.get(name)) == sim.bind(name).size, name


@pytest.mark.parametrize("line", ["run 0.5", "step 100", "play {table}", "program wave", "settle 0.4"])
def test_a_job_is_plain_data_that_can_be_pickled_at_any_step(sim, write, line):
    table = write("moves.csv", "time,Joint1 [deg]\n0,2\n0.3,12\n")
    taught = """<robot name="lbr3" source="lbr3"/>
        <target name="up" robot="lbr3"><pose joint="Joint1" value="20deg"/></target>
        <program name="wave" robot="lbr3"><move to="up" seconds="0.4"/></program>"""
    scene = write("cell.xml", f'<scene format="1" up="y">{taught}</scene>')
    sim.load("rope_table" if line.startswith("settle") else scene)
    line = line.format(table=table)

    def outcome():
        return sim.time, sim.frame().poses.tobytes()

    sim.command(line)
    expected, runner = outcome(), sim.subsystem(JobRunner)
    sim.reset()
    for _ in sim.stepping(line):
        runner.job = pickle.loads(pickle.dumps(runner.job))
    assert outcome() == expected
    assert sim.time > 0.3


def test_the_public_simulation_has_only_the_names_of_the_manual():
    manual = (PROJECT / "docs" / "python.md").read_text(encoding="utf-8")
    with linkwork.Simulation() as sim:
        public = [name for name in dir(sim) if not name.startswith("_")]
    assert [name for name in public if not re.search(rf"`{name}[(`]", manual)] == []
    assert all(getattr(linkwork.Simulation, name).__doc__ for name in public)
