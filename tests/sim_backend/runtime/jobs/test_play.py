import csv
import json
import math
import subprocess
import sys

import numpy as np
import pytest

from sim_backend.model.source import LinkworkError
from sim_backend.runtime.recording import Recording
from sim_backend.runtime.sampling import Sampler

PENDULUM = """<body name="wall" dynamical="false"><connector name="c"/></body>
<body name="bob" mass="2" trn="0 -1 0"><connector name="c" trn="0 1 0"/></body>
<hinge name="pin" sock="wall/c" plug="bob/c" range="-1 1"/>"""


def run(*arguments):
    return subprocess.run([sys.executable, "-P", "-m", "app", "run", *map(str, arguments)], capture_output=True)


def test_a_recorded_run_of_the_arm_played_back_ends_within_a_millimetre(write, tmp_path):
    lines = "set key.a 1\nset Joint1.targetpos 50deg\nrun 1\nset key.a 0\nset key.e 1\nrun 0.7\n"
    wanted, file = ("--get", "Segment6.trn"), tmp_path / "run 1.csv"
    first = json.loads(run("lbr3", "--script", write("drive.txt", lines), "--record", file, *wanted).stdout)
    again = json.loads(run("lbr3", "--script", write("play.txt", f"play {file}"), *wanted).stdout)
    rows = list(csv.DictReader(file.read_text().splitlines()))
    assert [float(row["time"]) for row in rows] == pytest.approx(np.arange(409) / 240)
    start = [float(rows[0][f"lbr3/Segment6.trn[{index}]"]) for index in range(3)]
    assert math.dist(start, first["Segment6.trn"]) > 0.5
    assert math.dist(again["Segment6.trn"], first["Segment6.trn"]) < 1e-3


def test_a_recorded_walk_plays_back_in_spite_of_the_robots_own_controller(sim, tmp_path):
    sim.load("rhex")
    sim.set("key.up", 1)
    with Recording(sim, tmp_path / "walk.csv", []):
        sim.advance(1)
    end = sim.get("rhex/body.trn")
    sim.reset()
    sim.command(f"play {tmp_path / 'walk.csv'}")
    assert sim.get("rhex/body.trn") == pytest.approx(end, abs=1e-3)
    sim.step()
    assert sim.get("hinge_leg1.targetvel") == 0  # The controller has its legs back.


def test_a_recording_is_on_disk_during_the_run_and_a_refused_run_leaves_the_old_one(sim, write):
    file = write("run.csv", "earlier")
    assert run("lbr3", "--record", file, "--script", write("bad.txt", "jump")).returncode == 2
    assert file.read_text() == "earlier"
    sim.load("lbr3")
    with Recording(sim, file, []):
        sim.step()
        assert len(file.read_text().splitlines()) == 3


def test_values_are_interpolated_across_rows_and_blank_cells(sim, write):
    sim.load("lbr3")
    header = "time,joint1 [deg],Joint2.targetpos,Joint3.effort,Note"
    table = write("t.csv", f"{header}\n10,0,0,7,Go.\n11,,.5,7,\n12,40,0,7,\n")
    sampler = Sampler(sim, ["Joint1.targetpos", "Joint2.targetpos"])
    assert "Note, Joint3.effort" in sim.command(f"play {table}")
    times, first, second = sampler.take().T
    assert times[-1] == 2
    assert first == pytest.approx(np.radians(20 * times))
    assert second == pytest.approx(0.5 - 0.5 * np.abs(times - 1))


def test_a_joint_without_a_spring_is_given_a_servo(scene, write):
    sim = scene(PENDULUM)
    table = write("t.csv", "time,pin [deg]\n0,0\n1,30\n2,30\n")
    sim.command(f"play {table}")
    assert math.degrees(sim.get("pin.pos")) == pytest.approx(30, abs=0.1)


def test_a_rotation_takes_the_short_way_whatever_the_sign_of_its_quaternion(scene, write):
    sim = scene('<body name="b" dynamical="false"/>')
    header = ",".join(f"b.rot[{index}]" for index in range(4))
    table = write("t.csv", f"time,{header}\n0,1,0,0,0\n1,{-(0.5**0.5)},0,{-(0.5**0.5)},0\n")
    job = sim.stepping(f"play {table}")
    for _ in range(120):
        next(job)
    assert np.abs(sim.get("b.rot")) == pytest.approx([math.cos(math.pi / 8), 0, math.sin(math.pi / 8), 0], abs=1e-6)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("time,pim\n0,0\n", 't.csv:1: Column "pim".*Did you mean'),
        ("time,pin [mm]\n0,0\n", 't.csv:1: Column "pin": "mm" is not a unit'),
        ("time,pin,pin.targetpos\n0,0,0\n", "t.csv:1: .* earlier column"),
        ("time,bob.trn\n0,0\n", r"t.csv:1: .* bob.trn\[0\]"),
        ("time,pin\n0,0\n1,50\n", "t.csv:3: 50 could be degrees or radians"),
        ("time,pin [deg]\n0,0\n1,60\n", "t.csv:3: 60 deg is outside the limits of pin, -57.3 to 57.3 deg"),
        ("time,key.up\n0,0\n1,2\n", "t.csv:3: key.up goes from 0 to 1"),
        ("time,pin.effort\n0,0\n", "No column has values for a signal that can be set"),
    ],
)
def test_a_table_that_does_not_fit_is_refused_before_anything_moves(scene, write, text, message):
    sim = scene(PENDULUM)
    with pytest.raises(LinkworkError, match=message):
        sim.command(f"play {write('t.csv', text)}")
    assert (sim.time, sim.running) == (0, False)


def test_a_sampled_joint_force_is_the_weight_at_every_step_and_after_a_reset(scene):
    sim = scene(PENDULUM)
    sampler = Sampler(sim, ["pin.force[1]"])
    for _ in range(2):
        sampler.take()
        sim.step(5)
        assert sampler.take()[:, 1] == pytest.approx([2 * 9.80665] * 5, rel=1e-3)
        sim.reset()


TURNTABLE = """<robot name="turntable"><link name="base"/>
<link name="table"><inertial><mass value="2"/><inertia ixx=".002" iyy=".002" izz=".0025" ixy="0" ixz="0" iyz="0"/>
</inertial></link>
<joint name="spin" type="continuous"><parent link="base"/><child link="table"/><axis xyz="0 0 1"/>
<limit effort="20" velocity="3"/></joint></robot>"""


def table_text(header, *columns):
    return "\n".join([header, *(",".join(f"{cell:.6f}" for cell in row) for row in zip(*columns, strict=True))])


@pytest.mark.parametrize(
    ("speed", "interval", "lowest", "unit"),
    [(0.5, 0.1, -math.pi, "rad"), (-2, 0.01, -math.pi, "deg"), (1, 1, 0, "deg")],
)
def test_a_joint_without_limits_keeps_turning_where_its_log_wraps(sim, write, speed, interval, lowest, unit):
    sim.load(write("turntable.urdf", TURNTABLE))
    times = np.arange(0, 8.001, interval)
    angles = (speed * times - lowest) % math.tau + lowest
    table = write("t.csv", table_text(f"time,spin [{unit}]", times, np.degrees(angles) if unit == "deg" else angles))
    sampler = Sampler(sim, ["spin.vel"])
    sim.command(f"play {table}")
    assert sampler.take()[240:, 1] == pytest.approx(speed, rel=0.01)


@pytest.mark.parametrize("degrees", [(0, 270, 270), (0, 360, 360, 0), (0, 90, 180, 270, 0), (0, 170, -170, 170)])
def test_waypoints_that_are_most_of_a_turn_apart_are_taken_as_typed(sim, write, degrees):
    sim.load(write("turntable.urdf", TURNTABLE))
    table = write("t.csv", table_text("time,spin [deg]", range(len(degrees)), degrees))
    sampler = Sampler(sim, ["spin.targetpos"])
    sim.command(f"play {table}")
    assert np.degrees(sampler.take()[::240, 1]) == pytest.approx(degrees)


def test_a_table_played_from_another_pose_is_approached_with_no_more_effort_than_holding_takes(sim, write):
    sim.load("panda")
    sim.advance(0.5)
    table = write("t.csv", "time,panda_joint1 [deg],panda_joint2 [deg]\n0,60,30\n1,60,30\n")
    sampler = Sampler(sim, ["panda_joint1.effort", "panda_joint2.effort"])
    reply = sim.command(f"play {table}")
    efforts = np.abs(sampler.take()[:, 1:])
    assert efforts[:, 0].max() < 5  # The joint is upright, so this is all acceleration.
    assert efforts[:, 1].max() < 1.15 * efforts[-1, 1]
    assert np.degrees([sim.get("panda_joint1.pos"), sim.get("panda_joint2.pos")]) == pytest.approx([60, 30], abs=0.2)
    assert reply.startswith("Moved to the first row in")
    assert sim.command(f"play {table}").startswith("Played")


def test_a_step_is_played_at_once_if_the_table_begins_where_the_joint_is(sim, write):
    sim.load("lbr3")
    table = write("t.csv", "time,Joint1 [deg]\n0,0\n0,50\n1,50\n")
    next(sim.stepping(f"play {table}"))
    assert sim.get("Joint1.targetpos") == pytest.approx(math.radians(50))
