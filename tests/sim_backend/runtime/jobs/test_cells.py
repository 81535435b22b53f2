import math
import pickle

import numpy as np
import pytest
from cell_scenes import ARM, READY, TOOL, block, cell_text, down, panda, poses, program

from sim_backend.commands.cables import CheckCables
from sim_backend.commands.playback import GoToTarget, RunNamedProgram
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.jobs import rehearsal
from sim_backend.runtime.jobs.programs import find_program
from sim_backend.runtime.sampling import Sampler
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.job_runner import JobRunner

PART = block("part", "0.45 -0.2 0.02", "0.04 0.04 0.04", 0.08)
PICK = down("above", "0 0 0.08", "part/c") + down("pick", "0 0 0", "part/c")
TAKE = '<move to="above" speed="100%"/><line to="pick"/><grip/><line to="above"/>'
POST = block("post", "0.45 0 0.1", "0.05 0.05 0.2")


@pytest.fixture
def cell(sim, write):
    def load(*parts):
        sim.load(write("cell.xml", cell_text(*parts)))
        return sim

    return load


def tool_path(sim, name, tool=TOOL):
    sampler = Sampler(sim, [f"{tool}.trn[{index}]" for index in range(3)])
    result = sim.run_program(name)
    assert (result.ok, result.reason) == (True, "")
    return sampler.take()[:, 1:]


def off_the_line(points, start, end):
    along = np.subtract(end, start) / math.dist(start, end)
    return np.linalg.norm(np.cross(points - start, along), axis=1)


@pytest.mark.parametrize("speed", [0.25, 0.6])
def test_a_straight_move_stays_within_half_a_millimetre_of_its_line_at_its_speed(cell, speed):
    start, end = (0.45, -0.35, 0.15), (0.55, 0.3, 0.4)
    targets = down("a", "0.45 -0.35 0.15") + '<target name="b" trn="0.55 0.3 0.4" rot="40deg@z*160deg@x"/>'
    sim = cell(panda(), targets, program('<move to="a"/>', "there"), program(f'<line to="b" speed="{speed}"/>'))
    sim.run_program("there")
    points = tool_path(sim, "go")
    assert off_the_line(points, start, end).max() < 0.0005
    assert math.dist(points[-1], end) < 0.0005
    assert (np.linalg.norm(np.diff(points, axis=0), axis=1) / sim.timestep).max() == pytest.approx(speed, rel=0.02)


@pytest.mark.parametrize(
    ("robot", "tool"), [("lbr3", "Segment6/tool"), ("iiwa", "lbr_iiwa_link_7"), ("delta", "platform/tool")]
)
def test_other_robots_go_straight_too_even_through_closed_loops(cell, robot, tool):
    bent = {
        "lbr3": {"Joint1": 30, "Joint3": 70, "Joint5": 50},
        "iiwa": {"lbr_iiwa_joint_2": 30, "lbr_iiwa_joint_4": -70},
    }
    start = "".join(f'<pose joint="{joint}" value="{it}deg"/>' for joint, it in bent.get(robot, {}).items())
    placed = f'<robot name="r" source="{robot}" controllers="false" trn="0 0 0.5">{start}</robot>'
    here = cell(placed).get(f"r/{tool}.trn")
    there = np.add(here, (-0.04, 0.05, -0.03))
    sim = cell(
        placed,
        '<target name="t" trn="{} {} {}"/>'.format(*there),
        program('<wait seconds="0.5"/><line to="t" speed="0.1"/>', robot="r"),
    )
    points = tool_path(sim, "go", f"r/{tool}")[120:]
    assert off_the_line(points, here, there).max() < 0.0005
    assert math.dist(points[-1], there) < 0.0005


def test_a_blend_cuts_its_corner_only_within_its_radius_and_saves_time(cell):
    corners = np.array([(0.45, -0.15, 0.3), (0.45, 0.0, 0.3), (0.45, 0.0, 0.15)])
    targets = "".join(down(name, "{} {} {}".format(*it)) for name, it in zip("abc", corners, strict=True))
    programs = [program(f'<line to="b" blend="{it}mm"/><line to="c"/>', f"p{it}") for it in (0, 40)]
    sim, paths = cell(panda(), targets, program('<move to="a" speed="100%"/>'), *programs), []
    for name in ("p0", "p40"):
        sim.run_program("go")
        paths.append(tool_path(sim, name))
    from_corner = np.linalg.norm(paths[1] - corners[1], axis=1)
    astray = np.minimum(off_the_line(paths[1], *corners[:2]), off_the_line(paths[1], *corners[1:]))
    assert from_corner.min() == pytest.approx(0.04 * math.sqrt(2) / 4, abs=0.001)  # The apex of the parabola.
    assert astray[from_corner > 0.04].max() < 0.0005
    assert len(paths[1]) < len(paths[0]) - 12


def test_a_move_keeps_to_stated_limits_and_reports_the_loads_of_theory(scene):
    sim = scene(
        """<body name="frame" dynamical="false"><connector name="c" rot="-90deg@x"/></body>
        <body name="load" mass="2"><connector name="c" rot="-90deg@x"/></body>
        <slider name="lift" sock="frame/c" plug="load/c" spring="2e5" damper="4e3" flim="50" vrange="-1 1"
        acceleration="2"/>
        <target name="top"><pose joint="lift" value="1"/></target><target name="foot"><pose joint="lift" value="0"/>
        </target>
        <program name="go"><repeat times="2"><move to="top"/><move to="foot"/></repeat></program>"""
    )
    sim.advance(0.3)
    result = sim.run_program("go")
    load, seconds = result.joints["lift"], 1 / 0.5 + 0.5 / 2 + 0.05
    assert result.seconds == pytest.approx(4 * seconds, rel=0.005)
    assert (load.peak_speed, load.speed_limit, load.effort_limit) == pytest.approx((0.5, 1, 50), rel=0.01)
    assert load.peak_effort == pytest.approx(2 * (9.80665 + 2), rel=0.01)
    assert load.rms_effort == pytest.approx(2 * math.sqrt(9.80665**2 + 2**2 * 0.5 / seconds), rel=0.003)
    assert load.rms_speed == pytest.approx(0.5 * math.sqrt((1.75 + 0.5 / 3) / seconds), rel=0.01)


def test_a_urdfs_acceleration_and_soft_limits_are_read(sim, write):
    link = """<link name="{}"><inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>
        </inertial></link>"""
    joint = """<joint name="j" type="revolute"><parent link="a"/><child link="b"/>
        <safety_controller soft_upper_limit="0.9"/>
        <limit lower="-1" upper="1" effort="9" velocity="2" acceleration="3"/></joint>"""
    sim.load(write("r.urdf", f'<robot name="r">{link.format("a")}{link.format("b")}{joint}</robot>'))
    assert (sim.model.axis["r/j"].acceleration, sim.model.axis["r/j"].soft_range) == (3, (-math.inf, 0.9))


def iiwa_poses(*radians):
    return "".join(f'<pose joint="lbr_iiwa_joint_{2 * i}" value="{it}"/>' for i, it in enumerate(radians, 1))


@pytest.mark.parametrize(
    ("robot", "target", "step", "message"),
    [
        (panda(), down("t", "1.5 0 0.3"), "move", "out of reach.* mm short"),
        (panda(), down("t", "1.5 0 0.3"), "line", "(out of reach|singularity|limit) .*mm along the line"),
        (panda(), down("t", "-0.3 0 0.49"), "line", "reaches its limit .* mm along the line"),
        (panda(), f'<target name="t" robot="panda">{poses({4: -1})}</target>', "move", "past its soft limits"),
        (panda(), down("t", "0.45 0 0.1") + POST, "plan", "at the goal, panda/.* collides with post"),
        ('<robot name="panda" source="iiwa"/>', '<target name="t" trn="0 0 1"/>', "line", "singularity"),
        (
            f'<robot name="panda" source="iiwa">{iiwa_poses(0.5, -1, 0.8)}</robot>',
            f'<target name="t" robot="panda">{iiwa_poses(1.5, 1)}</target>',
            "line",
            "change of branch",
        ),
    ],
    ids=["far", "far line", "limit", "soft limit", "blocked", "singular", "branch"],
)
def test_a_step_that_cannot_be_made_is_refused_before_anything_moves(cell, robot, target, step, message):
    sim = cell(robot, target, program(f'<wait seconds="1"/>\n<{step} to="t"/>'))
    with pytest.raises(LinkworkError, match=rf'cell.xml:5: "go", step 2 \({step} to t\): .*{message}'):
        sim.run_program("go")
    assert sim.time == 0
    preview = rehearsal.preview(sim, *find_program(sim, "go"), from_start=True)
    assert (preview.refused_step, len(preview.steps)) == (1, 1)


def test_a_carried_part_that_rams_a_post_is_reported_and_a_plan_takes_it_round(cell):
    goals = down("over", "0.45 0.2 0.1") + down("place", "0.45 0.2 0.0198")
    ending = '<line to="place"/><release/><line to="over"/>'
    low_post = block("post", "0.45 0 0.043", "0.05 0.05 0.086")
    sim = cell(
        panda(),
        PART,
        low_post,
        PICK,
        goals,
        program(f'{TAKE}<line to="over"/>{ending}', "ram"),
        program(f'{TAKE}<plan to="over"/>{ending}'),
    )
    result = sim.run_program("ram")
    first = result.collisions[0]
    assert (result.ok, first.bodies, first.step, first.program) == (False, ("part", "post"), 4, "ram")
    assert first.point[1] == pytest.approx(-0.025, abs=0.002)
    assert sim.frame().collisions[0] == first
    assert result.reason.startswith(f"part collided with post at {first.time:.2f} s, in step 5 (line to over)")
    sim.reset()
    preview = rehearsal.preview(sim, *find_program(sim, "go"), from_start=True)
    result = sim.run_program("go")
    assert (result.ok, result.collisions, sim.frame().collisions) == (True, [], ())
    assert sim.get("part.trn") == pytest.approx((0.45, 0.2, 0.02), abs=0.001)
    assert preview.seconds == pytest.approx(result.seconds, rel=0.1)
    assert preview.steps[5].points[[0, -1]] == pytest.approx(
        np.array([(0.45, 0.2, 0.1), (0.45, 0.2, 0.0198)]), abs=1e-4
    )


def test_a_finger_that_lands_on_a_part_collides_and_a_part_that_slips_out_fails_the_run(cell):
    sim = cell(panda(), PART, PICK.replace('"0 0 0', '"0 0.04 0'), program('<move to="above"/><line to="pick"/>'))
    assert [it.bodies[1] for it in sim.run_program("go").collisions] == ["part"]
    sim = cell(
        panda(), block("part", "0.45 -0.2 0.02", "0.04 0.04 0.04", 5.0), PICK, program(TAKE + '<wait seconds="0.2"/>')
    )
    assert sim.run_program("go").reason.startswith("part was dropped")
    sim = cell(panda(), PART, PICK, program('<move to="above" speed="100%"/><grip/>'))
    assert sim.run_program("go").reason.startswith("The tool took hold of nothing")


def test_a_target_on_a_part_follows_it_and_a_set_can_close_the_fingers(cell):
    close = '<set signal="panda_finger_joint1.targetpos" value="0"/><wait seconds="0.5"/>'
    let_go = program(close.replace('"0"', '"40mm"'), "drop")
    sim = cell(panda(), PART, PICK, program(TAKE.replace("<grip/>", close)), let_go)
    sim.set("part.trn", (0.5, 0.1, 0.02))
    assert sim.run_program("go").ok
    assert sim.get("part.trn") == pytest.approx((0.5, 0.1, 0.1), abs=0.002)
    assert sim.run_program("drop").ok
    assert sim.get("part.trn")[2] == pytest.approx(0.02, abs=0.001)


def test_a_program_whose_repeats_would_take_over_an_hour_is_refused(cell):
    targets = "".join(f'<target name="t{it}" robot="panda">{poses({1: it})}</target>' for it in (0, 90))
    sim = cell(panda(), targets, program('<repeat times="2000"><move to="t90"/><move to="t0"/></repeat>'))
    with pytest.raises(LinkworkError, match=r"would take 6\d\d\d s"):
        sim.run_program("go")


@pytest.mark.parametrize(("share", "lifted"), [(0.01, True), (0.8, True), (1.1, False)])
def test_a_suction_cup_lifts_what_weighs_less_than_its_vacuum_times_its_area(cell, share, lifted):
    mass = share * 30e3 * math.pi * 0.012**2 / 9.80665
    cup = '<suction_cup name="cup" connector="panda/panda_grasptarget" radius="12mm" length="30mm" vacuum="30kPa"/>'
    targets = down("above", "0.45 0 0.1") + down("pick", "0.45 0 0.021")
    steps = '<move to="above" speed="100%"/><line to="pick"/><grip/><line to="above" speed="0.1"/>'
    slab = block("part", "0.45 0 0.01", "0.15 0.15 0.02", mass)
    sim = cell(panda(), cup, slab, targets, program(steps, more='acceleration="30%"'), program("<release/>", "drop"))
    result = sim.run_program("go")
    assert (result.ok, result.collisions, sim.get("cup.on"), sim.get("cup.holding")) == (lifted, [], 1, lifted)
    assert sim.get("part.trn")[2] == pytest.approx(0.09 if lifted else 0.01, abs=0.001)
    sim.run_program("drop")
    assert sim.get("part.trn")[2] < 0.03


def test_two_robots_run_at_once_and_one_waits_for_the_other(cell):
    turns = "".join(f'<target name="{it}_out" robot="{it}">{poses({1: 60})}</target>' for it in "ab")
    waits = '<wait signal="a/panda_joint1.pos" above="30deg" seconds="2"/><move to="b_out"/>'
    sim = cell(
        panda("a"), panda("b", "0 2 0"), turns, program('<move to="a_out"/>', "one", "a"), program(waits, "two", "b")
    )
    assert "was still" in sim.run_program("two").reason
    alone = sim.run_program("one").seconds
    sim.reset()
    result = sim.run_program("one", "two")
    assert (result.ok, result.program, result.seconds) == (True, "one and two", pytest.approx(1.5 * alone, abs=0.02))
    assert [sim.get(f"{it}/panda_joint1.pos") for it in "ab"] == pytest.approx([math.pi / 3] * 2, abs=1e-3)
    with pytest.raises(LinkworkError, match="cannot run at once"):
        sim.command("programs one one")


def test_a_run_that_is_restored_half_way_ends_the_same(cell):
    sim = cell(panda(), PART, PICK, program(TAKE))
    runner = sim.subsystem(JobRunner)
    runner.start(RunNamedProgram("go").execute(sim))
    while [it.step for it in sim.frame().steps] != [2]:
        runner.advance()
    moment, ends = pickle.dumps(sim.snapshot()), []
    for _ in range(2):
        while runner.advance() is None:
            pass
        ends.append((sim.time, *sim.get("part.trn")))
        sim.restore(pickle.loads(moment))
    assert ends[0] == ends[1]


def test_an_exported_table_picks_the_part_up_as_the_program_does(cell, tmp_path):
    sim = cell(panda(), PART, PICK, program(TAKE + '<set signal="part.force[0]" value="0.1"/><wait seconds="0.3"/>'))
    sim.command(f'tabulate go "{tmp_path / "go.csv"}"')
    assert sim.time == 0
    assert (tmp_path / "go.csv").read_text().startswith("time [s],panda_joint1 [deg],")
    sim.command(f"play {tmp_path / 'go.csv'}")
    assert sim.get("part.trn") == pytest.approx((0.45, -0.2, 0.1), abs=0.002)
    assert (sim.get("part.force")[0], sim.frame().collisions) == (0.1, ())


def test_the_window_can_ask_what_is_in_reach_and_go_there(cell):
    sim = cell(panda(), down("near", "0.5 0.1 0.2"), down("far", "2 0 0"))
    reasons = rehearsal.target_reach(sim, TOOL).reasons
    assert (reasons["near"], reasons["far"][:24]) == ("", "The goal is out of reach")
    GoToTarget(sim.model.target["near"], TOOL).execute(sim)
    assert sim.get(f"{TOOL}.trn") == pytest.approx((0.5, 0.1, 0.2), abs=1e-4)


def test_the_bundled_cell_puts_three_parts_in_the_bin_with_no_collision(sim):
    sim.load("pick_and_place")
    result = sim.run_program("cycle")
    assert (result.ok, sim.problems, sim.events) == (True, [], [])
    for number, x in enumerate((0.34, 0.42, 0.5), 1):
        assert sim.get(f"part{number}.trn") == pytest.approx((x, 0.38, 0.03), abs=0.001)
    assert all(it.peak_speed <= it.speed_limit and it.peak_effort < it.effort_limit for it in result.joints.values())
    assert [math.degrees(sim.get(f"{path}.pos")) for path in ARM] == pytest.approx(list(READY.values()), abs=0.05)


def test_the_cable_check_runs_a_program_of_steps(scene):
    sim = scene(
        """<body name="frame" dynamical="false"><connector name="c" axis="x" normal="y"/>
        <connector name="end" trn="-0.3 0 0"/></body>
        <body name="car"><connector name="c" axis="x" normal="y"/><connector name="end"/></body>
        <slider name="rail" sock="frame/c" plug="car/c" spring="1e5" damper="2e3"/>
        <cable_material name="cord" density="1000" young="1e5" max_tension="0.5"/>
        <cable name="lead" material="cord" radius="5mm" segment_length="50mm">
        <node connector="../frame/end"/><node connector="../car/end"/></cable>
        <target name="near"><pose joint="rail" value="0.003"/></target><target name="far">
        <pose joint="rail" value="0.06"/></target>
        <program name="gentle"><move to="near" speed="1%"/></program><program name="hard"><move to="far" speed="5%"/>
        </program>""",
        gravity=False,
    )
    for name, checked, passed in (("gentle", "gentle", True), ("", "hard", False)):  # E·A·strain is 0.08 N, then 1.6 N.
        sim.subsystem(JobRunner).finish(CheckCables(program=name).execute(sim._simulator))
        findings = sim.subsystem(CableLoads).findings()
        assert (findings.program, findings.passed, findings.following_error) == (checked, passed, "")
