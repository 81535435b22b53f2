import json
import math
import shutil

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import linkwork
from sim_backend import folders

PIVOT_ANGLES = {0: 97.18, 90: 98.86, 180: 131.49, 270: 135.73}


@pytest.fixture(params=["bundled", "written open and singular"])
def fourbar(request, tmp_path):
    """A copy of the crank-rocker's folder, since assembling writes beside it."""
    source = folders.BUNDLED_ROBOTS if request.param == "bundled" else request.getfixturevalue("outside_cases")
    copy = tmp_path / "fourbar"
    copy.mkdir()
    for file in (source / "fourbar").glob("*.xml"):
        shutil.copyfile(file, copy / file.name)
    return copy


def rewrite(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def degrees(sim, joint):
    return math.degrees(sim.get(f"{joint}.pos"))


def rotation(sim, body):
    return Rotation.from_quat(np.roll(sim.get(f"{body}.rot"), -1))


def test_a_loop_is_closed_at_load_so_that_its_first_step_is_gentle(sim, fourbar):
    sim.load(fourbar)
    assert sim.get("knee.gap") < 1e-8
    sim.step()
    assert max(abs(sim.get(f"{joint}.vel")) for joint in ("drive", "pin", "pivot", "knee")) < 0.01


def test_the_assembled_rocker_is_where_geometry_puts_it_whether_posed_or_driven(sim, fourbar):
    sim.load(fourbar)
    sim.assemble("fourbar")
    for drive, pivot in PIVOT_ANGLES.items():
        sim.set("drive.pos", math.radians(drive))
        assert degrees(sim, "pivot") == pytest.approx(pivot, abs=0.01)
    sim.reset()
    sim.set("key.up", 1)
    for drive, pivot in PIVOT_ANGLES.items():
        assert (degrees(sim, "drive"), degrees(sim, "pivot")) == pytest.approx((drive, pivot), abs=0.2)
        sim.advance(0.25)


def test_negated_lock_angles_assemble_it_knee_down(sim, fourbar):
    rewrite(fourbar / "fourbar_conf.xml", '"45deg"', '"-45deg"')
    rewrite(fourbar / "fourbar_conf.xml", '"90deg"', '"-90deg"')
    sim.load(fourbar)
    sim.assemble("fourbar")
    assert math.remainder(degrees(sim, "pivot"), 360) == pytest.approx(-97.18, abs=0.01)
    sim.load(fourbar, alone=True)
    assert math.remainder(degrees(sim, "pivot"), 360) == pytest.approx(-97.18, abs=0.01)


def test_the_loop_stays_closed_over_sixty_turns(sim, fourbar, trace):
    sim.load(fourbar)
    sim.assemble("fourbar")
    sim.set("key.up", 1)
    assert trace(sim, "knee.gap", 60 * 240).max() < 0.5e-3
    assert sim.get("drive.pos") == pytest.approx(60 * math.tau, rel=1e-3)


def test_assembly_shows_its_stage_and_gaps_and_gives_the_drives_back(sim, fourbar):
    sim.load(fourbar)
    shown = [sim.frame().activity for _ in sim.stepping("assemble fourbar")]
    assert shown[0].startswith("Assembling fourbar: stage 1 of 2. Gaps: knee ")
    assert "Assembling fourbar: stage 2 of 2. Gaps: knee 0.0 mm" in shown
    assert [sim.get(f"{j}.{gain}") for j in ("drive", "pin") for gain in ("spring", "damper")] == pytest.approx(
        [0, 50, 0, 0]
    )
    assert json.loads((fourbar / "fourbar_asm.dat").read_text())["joints"]["pivot"] == pytest.approx(1.6961, abs=1e-4)
    assert sim.time == 0


def test_a_loop_that_cannot_close_is_reported_with_its_gap_and_nothing_is_written(sim, write):
    file = write(
        "short/short.xml",
        """<namespace>
          <body name="frame" dynamical="false"><connector name="a"/><connector name="b" trn="1 0 0"/></body>
          <body name="left"><connector name="a"/><connector name="b" trn="0.3 0 0"/></body>
          <body name="right"><connector name="a"/><connector name="b" trn="0.4 0 0"/></body>
          <hinge name="a" sock="frame/a" plug="left/a"/><hinge name="b" sock="frame/b" plug="right/a"/>
          <hinge name="knee" sock="left/b" plug="right/b"/>
        </namespace>""",
    )
    sim.load(file)
    assert [(problem.line, "300 mm" in problem.message) for problem in sim.problems] == [(6, True)]
    with pytest.raises(linkwork.LinkworkError, match=r'short\.xml:6: .*"short/knee" cannot close.* 300 mm'):
        sim.assemble("short")
    assert [path.name for path in file.parent.iterdir()] == ["short.xml"]
    sim.step(10)
    assert max(abs(sim.get(f"{joint}.vel")) for joint in ("a", "b")) < 1


@pytest.mark.parametrize(
    ("slip", "advice"),
    [
        (('"0.2 0 0"', '"0.02 0 0"'), 'Check the lengths between "slide", "drive", "pin", "wrist".'),
        ((' axis="x"', ""), '"slide" slides along the pins'),
        (('"0.2 0 0"', '"0.2 0 0.015"'), "15 mm apart along the pins"),
        (('"0.2 0 0"', '"0.2 0 0" axis="-z"'), "face the right way"),
        (('name="slide"', 'name="slide" range="0.4 0.5" pos="0.45"'), 'The range of "slide" stops it.'),
    ],
)
def test_a_loop_that_cannot_close_names_the_likely_cause(scene, slip, advice):
    text = """<body name="frame" dynamical="false">
          <connector name="a"/><connector name="rail" trn="0 0.1 0" axis="x"/>
        </body>
        <body name="crank"><connector name="a"/><connector name="b" trn="0.05 0 0"/></body>
        <body name="rod"><connector name="a"/><connector name="b" trn="0.2 0 0"/></body>
        <body name="piston"><connector name="a"/><connector name="rail" axis="x"/></body>
        <hinge name="drive" sock="frame/a" plug="crank/a"/><hinge name="pin" sock="crank/b" plug="rod/a"/>
        <slider name="slide" sock="frame/rail" plug="piston/rail"/><hinge name="wrist" sock="rod/b" plug="piston/a"/>"""
    assert not scene(text).problems
    (problem,) = scene(text.replace(*slip)).problems
    assert advice in problem.message


def test_assembling_a_bundled_robot_writes_to_a_copy_of_the_users_own(sim, home):
    sim.load("fourbar")
    sim.assemble("fourbar")
    assert (home / "robots" / "fourbar" / "fourbar_asm.dat").is_file()
    assert not (folders.BUNDLED_ROBOTS / "fourbar" / "fourbar_asm.dat").exists()
    assert sim.model.robot["fourbar"].state_file == str(home / "robots" / "fourbar" / "fourbar_asm.dat")
    sim.command("forget fourbar")
    assert sim.model.robot["fourbar"].state_file == ""


def test_a_joint_that_only_assembly_enables_holds_from_then_on(sim, fourbar):
    rewrite(fourbar / "fourbar.xml", 'name="knee"', 'name="knee" enabled="false"')
    sim.load(fourbar)
    sim.assemble("fourbar")
    sim.load(fourbar, alone=True)
    sim.advance(1)
    assert (sim.get("knee.enabled"), sim.get("knee.gap")) == pytest.approx((1, 0), abs=1e-5)


def test_save_unload_and_load_bring_a_robot_back_as_it_stood(sim):
    sim.load("lbr3")
    sim.load("rhex")
    sim.set("key.up", 1)
    sim.advance(1.3)
    names = ["rhex/body.trn", "rhex/body.rot", "leg5.trn", "hinge_leg1.pos", "hinge_leg5.pos"]
    before = np.hstack([sim.get(name) for name in names])
    for line in ("save rhex", "unload rhex", "load rhex"):
        sim.command(line)
    assert np.hstack([sim.get(name) for name in names]) == pytest.approx(before, abs=2e-3)


def test_the_jansen_walker_covers_a_metre_with_every_loop_closed(sim):
    sim.load("jansen")
    loops = [f"{joint.path}.gap" for joint in sim.world.forest.loops]
    assert len(loops) == 18
    sim.set("key.up", 1)
    while sim.get("frame.trn[0]") < 1:
        sim.step(3)
        assert max(map(sim.get, loops)) < 1e-3
        assert sim.time < 10
    assert abs(sim.get("frame.trn[2]")) < 0.15
    assert rotation(sim, "frame").magnitude() < 0.3


def test_the_jansen_walker_keeps_its_loops_closed_in_a_skid_turn(sim):
    sim.load("jansen")
    loops = [f"{joint.path}.gap" for joint in sim.world.forest.loops]
    sim.set("key.up", 1)
    sim.advance(2)
    sim.set("key.up", 0)
    sim.set("key.left", 1)
    for _ in range(120):
        sim.step(3)
        assert max(map(sim.get, loops)) < 1e-3
    assert rotation(sim, "frame").as_rotvec()[1] > 0.2


def test_the_delta_robot_keeps_its_platform_level_and_at_the_height_that_geometry_gives(sim):
    sim.load("delta")
    sim.advance(0.5)
    angle = math.radians(20)
    drop = 0.22 * math.sin(angle) + math.sqrt(0.5**2 - (0.12 + 0.22 * math.cos(angle) - 0.05) ** 2)
    assert sim.get("platform.trn") == pytest.approx([0, 0.8 - drop, 0], abs=3e-4)
    level = rotation(sim, "platform")
    for key, direction in (("right", [1, 0, 0]), ("up", [0, 0, -1]), ("w", [0, 1, 0])):
        start = sim.get("platform.trn")
        sim.set(f"key.{key}", 1)
        sim.advance(0.4)
        sim.set(f"key.{key}", 0)
        sim.advance(0.4)
        moved = sim.get("platform.trn") - start
        assert moved @ direction > 0.8 * np.linalg.norm(moved) > 0.03
        assert (rotation(sim, "platform") * level.inv()).magnitude() < 2e-3


def test_the_rover_drives_at_its_wheels_speed_and_carries_the_arm(sim):
    sim.load("mobile_arm")
    sim.advance(1)
    assert sim.get("lbr3/mount.force") == pytest.approx([0, sim.get("lbr3.mass") * 9.80665, 0], abs=0.5)
    hand = sim.get("Segment6.trn") - sim.get("chassis.trn")
    sim.set("key.down", 1)
    sim.advance(2)
    assert sim.get("chassis.vel") == pytest.approx([-5 * 0.1, 0, 0], abs=0.02)
    assert sim.get("Segment6.trn") - sim.get("chassis.trn") == pytest.approx(hand, abs=0.01)
    sim.set("key.down", 0)
    sim.set("key.left", 1)
    sim.advance(1)
    assert sim.get("chassis.angvel[1]") > 0.5


def test_in_the_scene_of_joints_only_the_breakable_one_breaks(sim):
    sim.load("joints")
    assert sim.problems == []
    sim.advance(3)
    assert [joint for joint in sim.model.joint if sim.get(f"{joint}.broken")] == ["breakable"]
    assert max(sim.get(f"{joint}.gap") for joint in sim.model.joint if joint != "breakable") < 1e-3
