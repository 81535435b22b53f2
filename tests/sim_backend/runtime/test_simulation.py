import gc
import math
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest
from inspection import InspectedSimulation

from linkwork import LinkworkError

PENDULUM = """<namespace>
  <body name="post" dynamical="false" trn="0 1 0"><connector name="c"/></body>
  <body name="arm" center="0.3 0 0" inertia="0.001"><connector name="c"/></body>
  <hinge name="j" sock="post/c" plug="arm/c" range="-2 2"/>
</namespace>"""
WALK = """
sim.load("dominoes"); sim.load("rhex"); sim.set("key.up", 1); sim.set("Joint1.targetpos", 1.2)
sim.advance(1); sim.set("Joint0.targetpos", -1.5); sim.advance(1)
outcome = b"".join(sim.get(name).tobytes() for name in sim.signals() if name.endswith((".trn", ".rot"))).hex()
"""


def walked(sim):
    names = {"sim": sim}
    exec(WALK, names)
    return names["outcome"]


def test_the_same_inputs_give_the_same_run_bit_for_bit_in_any_process(sim):
    program = f"import linkwork\nsim = linkwork.Simulation()\n{WALK}print(outcome)"
    elsewhere = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    assert walked(sim) == walked(sim) == elsewhere.stdout.strip()
    assert elsewhere.stderr == ""


def test_reading_signals_and_the_size_of_each_advance_do_not_change_a_run():
    with InspectedSimulation() as quiet, InspectedSimulation() as watched:
        for sim in (quiet, watched):
            sim.load("rhex")
            sim.set("key.left", 1)
        quiet.step(300)
        for _ in range(100):
            watched.step(3)
            for name in ("hinge_leg2.force", "rhex.com", "hinge_leg1.pos", "leg3.vel"):
                watched.get(name)
        assert watched.world.poses().tobytes() == quiet.world.poses().tobytes()


def test_reset_restores_time_inputs_and_state_exactly(sim):
    sim.load("rhex")
    runs = []
    for _ in range(2):
        assert (sim.get("time"), sim.get("key.up"), sim.get("tank.enabled"), sim.get("hinge_leg1.damper")) == (
            0,
            0,
            1,
            1,
        )
        sim.set("key.up", 1)
        sim.advance(1)
        runs.append(sim.get("body.trn").tobytes())
        sim.set("tank.enabled", 0)
        sim.set("hinge_leg1.damper", 7)
        sim.reset()
    assert runs[0] == runs[1]


def test_robots_come_and_go_while_the_rest_carries_on_undisturbed(sim):
    with InspectedSimulation() as alone:
        for each in (sim, alone):
            each.load("rhex")
            each.set("key.up", 1)
            each.advance(0.5)
        assert [sim.load("lbr3"), sim.load("rhex")] == ["lbr3", "rhex_2"]
        sim.advance(0.5)
        sim.unload("lbr3")
        sim.advance(0.5)
        alone.advance(1)
        assert sim.get("rhex/body.trn") == pytest.approx(alone.get("body.trn"), abs=1e-6)
    assert not any(name.startswith("lbr3") for name in sim.signals())
    assert abs(sim.get("rhex_2/body.trn[2]")) > 0.4
    assert sim.get("rhex_2/body.trn[0]") > 0.1


def test_the_first_robot_can_be_unloaded_and_loaded_again(sim):
    sim.load("rhex")
    sim.load("lbr3")
    sim.unload("rhex")
    assert sim.load("rhex") == "rhex"
    sim.advance(0.5)
    assert sim.get("body.trn")[[0, 2]] == pytest.approx([0, 0], abs=0.05)


def test_a_scene_replaces_everything_and_sets_the_step_unless_the_caller_did(sim, write):
    file = write("slow.xml", '<scene format="1" up="z" timestep="0.01"><body name="b"/></scene>')
    sim.load("rhex")
    sim.advance(0.1)
    assert sim.load(file) == "slow"
    assert (sim.time, sim.timestep, list(sim.model.body)) == (0, 0.01, ["b"])
    with InspectedSimulation(timestep=0.002) as fine:
        fine.load(file)
        fine.advance(0.0101)
        assert fine.get("time") == pytest.approx(0.010)
        assert fine.get("b.vel") == pytest.approx([0, 0, -9.80665 * 0.01])


def test_a_robot_added_to_a_z_up_scene_stands_upright_and_walks(sim, write):
    sim.load(write("field.xml", '<scene format="1" up="z"><ground/></scene>'))
    sim.load("rhex")
    assert sim.get("body.trn") == pytest.approx([0, 0, 0.15])
    sim.set("key.up", 1)
    sim.advance(3)
    assert sim.get("body.trn[0]") > 0.4


def test_a_name_and_a_free_base_can_be_asked_for(sim):
    assert sim.load("lbr3", name="left", free=True) == "left"
    sim.set("left/Base.trn", [0, 2, 0])
    sim.advance(0.2)
    assert sim.get("Segment6.vel[1]") == pytest.approx(-9.80665 * 0.2, rel=1e-3)
    with pytest.raises(LinkworkError, match='"left" is taken'):
        sim.load("rhex", name="left")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("</namespace>", "", "bad.xml:1: .*never closed"),
        ('center="0.3', 'center="0.3kg', "bad.xml:3: "),
        ('"arm/c"', '"arm/d"', "bad.xml:4: "),
        ('center="0.3', 'mass="-1" center="0.3', "bad.xml:3: "),
        ("<hinge", '<import filename="bad.xml"/><hinge', "bad.xml:4: "),
        ("<hinge", '<mesh name="m" filename="none.stl"/><attach connector="arm/c" shape="m"/><hinge', "bad.xml:4: "),
    ],
)
@pytest.mark.parametrize("alone", [False, True])
def test_a_bad_file_leaves_the_run_as_it_was(sim, write, old, new, cause, alone):
    sim.load("rhex")
    sim.set("key.up", 1)
    sim.advance(0.1)
    before = (sim.time, sim.revision, sim.get("key.up"), sim.world.poses().tobytes())
    with pytest.raises(LinkworkError, match=cause):
        sim.load(write("bad.xml", PENDULUM.replace(old, new)), alone=alone)
    assert (sim.time, sim.revision, sim.get("key.up"), sim.world.poses().tobytes()) == before
    sim.step()


@pytest.mark.parametrize(
    ("name", "value", "cause"),
    [
        ("hinge_leg7.pos", 0, 'no signal "hinge_leg7.pos". Did you mean "hinge_leg'),
        ("c0.trn", 0, "could be rhex/body/c0.trn or rhex/leg1/c0.trn"),
        ("body.mass", 1, "can be read but not set"),
        ("body.trn", [1, 2], "takes 3 numbers, not 2"),
        ("body.trn[3]", 1, "components 0 to 2"),
        ("time[0]", 1, "takes no index"),
        ("body.rot", [0, 0, 0, 0], "cannot be all zeros"),
        ("hinge_leg1.pos", math.nan, "must be finite"),
        ("hinge_leg1.pos", "wide", "takes numbers"),
        ("hinge_leg1.pos", None, "must be finite"),
        ("hinge_leg1.spring", -1, "cannot be negative"),
        ("key.up", 2, "from 0 to 1"),
    ],
)
def test_a_wrong_name_or_value_says_what_is_wrong(sim, name, value, cause):
    sim.load("rhex")
    with pytest.raises(LinkworkError, match=re.escape(cause)) as raised:
        sim.set(name, value)
    assert str(pickle.loads(pickle.dumps(raised.value))) == str(raised.value)


@pytest.mark.parametrize("misuse", ["advance(-1)", "advance(float('nan'))", "step(1.5)", "unload('x')", "load('x')"])
def test_misuse_raises_our_own_error(sim, misuse):
    with pytest.raises(LinkworkError):
        eval(f"sim.{misuse}")


def test_a_closed_simulation_refuses_and_cannot_touch_one_that_took_its_place():
    with InspectedSimulation() as old:
        old.load("lbr3")
    with InspectedSimulation() as new:
        new.load("rhex")
        with pytest.raises(LinkworkError, match="closed"):
            old.get("Joint0.pos")
        del old
        gc.collect()
        new.step()
        assert new.get("body.vel[1]") < 0


def test_every_listed_signal_can_be_read_and_arrays_belong_to_the_caller(sim):
    sim.load("joints")
    sim.step(5)
    assert all(np.isfinite(sim.get(name)).all() for name in sim.signals() if not name.endswith(".flim"))
    sim.get("rack.trn")[0] = 9
    assert sim.get("rack.trn[0]") == 0


def test_moving_any_body_of_a_free_tree_carries_the_tree(sim):
    sim.load("rhex")
    offset = sim.get("body.trn") - sim.get("leg1.trn")
    sim.set("leg1.trn", [1, 2, 3])
    sim.set("leg1.vel[0]", 4)
    assert sim.get("body.trn") == pytest.approx(np.add([1, 2, 3], offset))
    sim.step()
    assert sim.get("body.vel[0]") == pytest.approx(4, abs=0.01)


def test_a_body_that_hangs_from_a_fixed_one_moves_only_with_it(sim, write):
    sim.load(write("p.xml", PENDULUM))
    with pytest.raises(LinkworkError, match='hangs from "p/post"'):
        sim.set("arm.trn[0]", 1)
    sim.set("post.trn[0]", 1)
    sim.step()
    assert sim.get("arm.trn") == pytest.approx([1, 1, 0])


def test_changed_text_applies_while_the_rest_keeps_its_state(sim, write):
    file = write("p.xml", PENDULUM)
    sim.load(file)
    sim.advance(0.2)
    swing = (sim.get("j.pos"), sim.get("j.vel"))
    sim.reread({str(file): PENDULUM.replace('trn="0 1 0"', 'trn="0 2 0"').replace("range", 'damper="3" range')})
    assert (sim.get("j.pos"), sim.get("j.vel")) == pytest.approx(swing)
    assert (sim.get("arm.trn[1]"), sim.get("j.damper"), sim.time) == pytest.approx((2, 3, 0.2))
    with pytest.raises(LinkworkError):
        sim.reread({str(file): "<namespace"})
    assert sim.get("j.damper") == 3


def test_a_hold_serves_an_unsprung_joint_until_it_is_released(sim, write):
    sim.load(write("p.xml", PENDULUM))
    sim.command("run")
    sim.hold("j", "pos", 0.7)
    assert sim.get("j.pos") == 0
    sim.advance(1)
    assert sim.get("j.pos") == pytest.approx(0.7, abs=2e-3)
    sim.hold("j", "vel", -0.5)
    sim.advance(1)
    assert sim.get("j.vel") == pytest.approx(-0.5, abs=0.03)
    sim.release("j")
    assert (sim.get("j.spring"), sim.get("j.damper"), sim.get("j.targetvel")) == (0, 0, 0)


def test_while_stopped_a_hold_poses_at_once_within_the_range(sim, write):
    sim.load(write("p.xml", PENDULUM))
    sim.hold("j", "pos", 3)
    assert (sim.get("j.pos"), sim.time) == (2, 0)


@pytest.mark.parametrize(("leg", "angle"), [("hinge_leg1", 1.0), ("hinge_leg2", 2.0)])
def test_a_hold_overrides_the_controller_for_its_gear_train_alone(sim, leg, angle):
    sim.load("rhex")
    sim.command("run")
    sim.set("key.up", 1)
    sim.hold(leg, "pos", angle)
    sim.advance(2)
    assert sim.get(f"{leg}.pos") == pytest.approx(angle, abs=math.radians(5))  # The gears give a little.
    assert sim.get("hinge_leg4.pos") < -4
    sim.release(leg)
    sim.advance(2)
    assert sim.get(f"{leg}.pos") < angle - 4


def test_a_controller_that_is_switched_off_leaves_no_speed_commanded(sim):
    sim.load("rhex")
    sim.set("key.up", 1)
    sim.set("key.left", 0.5)
    sim.step()
    assert (sim.get("hinge_leg1.targetvel"), sim.get("hinge_leg4.targetvel")) == (-3 * 0.5, -3 * 1.5)
    sim.set("tank.enabled", 0)
    sim.step()
    assert (sim.get("hinge_leg1.targetvel"), sim.get("hinge_leg4.targetvel")) == (0, 0)


def test_a_diff_output_integrates_its_channel(sim):
    sim.load("lbr3")
    sim.set("key.w", 1)
    sim.advance(1)
    assert sim.get("Joint1.targetpos") == pytest.approx(math.radians(45))


def test_console_values_take_units_vectors_and_rotations(sim):
    sim.load("rhex")
    assert sim.command("set hinge_leg1.pos 50deg") == "rhex/hinge_leg1.pos = 0.872665 rad"
    assert sim.command("set body.trn 10cm, 2 -3mm  # a comment") == "rhex/body.trn = 0.1 2 -0.003 m"
    assert sim.command("set body.rot 90deg@y") == "rhex/body.rot = 0.707107 0 0.707107 0"
    assert sim.command("RUN 250ms") == "t = 0.2500 s"
    assert sim.command("step 60") == "t = 0.5000 s"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("lod rhex", 'Did you mean "load"'),
        ("get", "Usage: get SIGNAL"),
        ("step -1", "not a number of steps"),
        ('load "rhex', "not closed"),
        ("set hinge_leg1.pos 5kg", "kg"),
        ("set body.trn[0] 90deg", "deg"),
        ("run 3mm", "mm"),
        ("expect time > 1", "Expected time > 1, but it is 0"),
        ("screenshot a.png", "needs the window"),
    ],
)
def test_a_wrong_command_says_what_is_wrong(sim, line, cause):
    sim.load("rhex")
    with pytest.raises(LinkworkError, match=cause):
        sim.command(line)


def test_a_linkage_that_is_edited_after_a_run_closes_the_way_that_it_is_written(sim, write):
    text = """<namespace><gravity accel="0 0 0"/>
      <body name="frame" dynamical="false"><connector name="a"/><connector name="rail" axis="x"/></body>
      <body name="crank"><connector name="a"/><connector name="b" trn="0.06 0 0"/></body>
      <body name="rod"><connector name="a"/><connector name="b" trn="0.2 0 0"/></body>
      <body name="piston"><connector name="a"/><connector name="rail" axis="x"/></body>
      <hinge name="drive" sock="frame/a" plug="crank/a" damper="20"/>
      <slider name="slide" sock="frame/rail" plug="piston/rail" pos="0.26"/>
      <hinge name="pin" sock="crank/b" plug="rod/a"/><hinge name="wrist" sock="rod/b" plug="piston/a"/>
    </namespace>"""
    file = write("engine.xml", text)
    sim.load(file)
    for angle in (1, 2, 3):
        sim.set("drive.pos", angle)
    file.write_text(text.replace('hinge name="pin"', 'balljoint name="pin"').replace("0.2 0 0", "0.21 0 0"))
    sim.reread()
    assert sim.get("slide.pos") > 0.21 - 0.06 - 1e-6
