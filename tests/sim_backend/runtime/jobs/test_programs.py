import json
import math
import re

import numpy as np
import pytest

from sim_backend.model.source import LinkworkError
from sim_backend.runtime.sampling import Sampler

ARM = """<robot name="arm" source="lbr3"/>
<target name="out" robot="arm"><pose joint="Joint1" value="40deg"/></target>
<target name="round" robot="arm"><pose joint="Joint0" value="-30deg"/></target>
"""
CYCLE = """<program name="cycle" robot="arm">
<move to="out" seconds="2"/><wait seconds="500ms"/><move to="round" seconds="1"/></program>"""
LIFT = """<body name="frame" dynamical="false"><connector name="c" rot="-90deg@x"/></body>
<body name="load" mass="2"><connector name="c" rot="-90deg@x"/></body>
<slider name="lift" sock="frame/c" plug="load/c" spring="2e4" damper="400" flim="{flim}" range="-1 1"/>
<target name="top"><pose joint="lift" value="500mm"/></target>
<program name="raise"><wait seconds="0.5"/><move to="top" seconds="2"/></program>"""


def test_a_program_eases_to_each_target_in_its_time_and_leaves_other_joints_alone(scene):
    sim = scene(ARM + CYCLE)
    assert not sim.problems
    sampler = Sampler(sim, ["Joint1.targetpos", "Joint0.targetpos"])
    result = sim.run_program("cycle")
    assert (result.ok, result.seconds, sim.running) == (True, pytest.approx(3.5), False)
    times, first, second = sampler.take().T
    times = times - sim.timestep  # During a step, the target is that of its start.
    for angles, share, degrees in ((first, times / 2, 40), (second, times - 2.5, -30)):
        share = np.clip(share, 0, 1)
        assert np.degrees(angles) == pytest.approx(degrees * (3 * share**2 - 2 * share**3), abs=0.01)
    assert sim.command("program cycle").startswith("Ran cycle for 3.5 s.")


def test_the_peak_effort_of_a_lift_is_its_weight_and_its_acceleration(scene):
    sim = scene(LIFT.format(flim=1000))
    sim.advance(0.5)  # The load first settles on the drive.
    result = sim.run_program("raise")
    assert result.ok
    assert result.peak_effort["lift"] == pytest.approx(2 * (9.80665 + 6 * 0.5 / 2**2), rel=0.03)


def test_a_drive_that_is_too_weak_to_follow_is_named(scene):
    result = scene(LIFT.format(flim=10)).run_program("raise")
    assert not result.ok
    assert re.fullmatch(r"lift was 14\d\d mm off the program at 2.50 s.", result.reason)  # It lies on its lower stop.


def test_a_program_may_be_a_table_or_only_a_wait(scene, write):
    write("moves.csv", "time,Joint1 [deg]\n0,0\n1,10\n")
    sim = scene(ARM + '<program name="log" filename="moves.csv"/><program name="rest"><wait seconds="1"/></program>')
    assert sim.model.program.endswith("moves.csv")
    assert [sim.run_program(name).seconds for name in ("log", "rest")] == pytest.approx([1, 1])
    assert sim.get("Joint1.targetpos") == pytest.approx(math.radians(10))


def test_a_sequence_of_a_robots_own_file_runs_unless_the_scene_has_taught_that_robot(sim, scene, home):
    (home / "poses").mkdir()
    book = {"format": 1, "poses": {"a/b": {"Joint1": 0.5}}, "sequences": {"Sequence 1": [{"pose": "a/b"}]}}
    (home / "poses" / "lbr3_poses.json").write_text(json.dumps(book))
    sim.load("lbr3")
    sim.command("program Sequence 1")
    assert (sim.time, sim.get("Joint1.targetpos")) == pytest.approx((2, 0.5))
    with pytest.raises(LinkworkError, match='no program "Sequence 1"'):
        scene(ARM).run_program("Sequence 1")


def test_a_program_goes_with_its_robot_and_a_misspelt_one_is_suggested(scene):
    sim = scene(ARM + CYCLE)
    with pytest.raises(LinkworkError, match='Did you mean "cycle"'):
        sim.run_program("cycel")
    sim.unload("arm")
    assert (sim.model.targets, sim.model.programs) == ((), ())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('<program><move to="otu"/></program>', 'names no target. Did you mean "out"'),
        ('<program><move to="out" seconds="1ms"/></program>', "at least 0.01 s"),
        ('<program><move to="out" speed="50"/></program>', "at most 100%"),
        ('<program><move to="out" speed="50%" seconds="1"/></program>', "together with"),
        ("<program><wait/></program>", 'give "seconds"'),
        ('<program><grip value="1"/></program>', "must name the jaw"),
        ('<program robot="arm" tool="hand"/>', "names no connector"),
        ('<program><repeat times="1e3"><repeat times="1e3"><grip/></repeat></repeat></program>', "100000 steps"),
        ('<program><wait seconds="-1"/></program>', "cannot be negative"),
        ('<program><wait seconds="3601"/></program>', "at most 3600 s"),
        ('<program filename="a.csv"><move to="out"/></program>', "together with moves"),
        ('<target robot="arm"><pose joint="Joint9" value="0"/></target>', "names no joint"),
        ('<target robot="arm"><pose joint="Joint1" value="1mm"/></target>', 'value "1mm"'),
        ('<target robot="arm"><pose joint="Joint1" value="0"/><pose joint="Joint1" value="1"/></target>', "already"),
        ('<robot name="b" source="lbr3"/><program robot="b"><move to="out"/></program>', 'is a target of "arm"'),
    ],
)
def test_a_fault_in_a_target_or_program_is_refused_with_its_line(scene, text, message):
    with pytest.raises(LinkworkError, match=f"scene.xml:4: .*{message}"):
        scene(ARM + text)


@pytest.mark.parametrize(("taught", "warnings"), [("", 1), ('<program robot="b"/>', 0)])
def test_an_unreadable_poses_file_of_any_robot_is_a_warning_unless_the_scene_replaces_it(scene, home, taught, warnings):
    (home / "poses").mkdir()
    (home / "poses" / "lbr3_poses.json").write_text("{")
    sim = scene(f'<robot name="a" source="snake"/><robot name="b" source="lbr3" trn="0 0 2"/>{taught}')
    assert ["The poses cannot be read" in it.message for it in sim.problems] == [True] * warnings


def test_the_end_of_a_path_names_a_signal_of_the_programs_own_robot_among_copies(scene, write):
    write("box.xml", '<namespace><namespace name="inner"><body name="lid" dynamical="false"/></namespace></namespace>')
    robots = '<robot name="a" source="box.xml"/><robot name="b" source="box.xml" trn="0 0 2"/>'
    sim = scene(f'{robots}<program name="go" robot="b"><set signal="lid.trn[0]" value="3"/></program>')
    sim.run_program("go")
    assert (sim.get("a/inner/lid.trn[0]"), sim.get("b/inner/lid.trn[0]")) == (0, 3)
