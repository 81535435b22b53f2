import math
import shutil
from pathlib import Path

import numpy as np
import pybullet_data
import pytest
from inspection import InspectedSimulation
from scipy.spatial.transform import Rotation

from linkwork import LinkworkError
from sim_backend.editing import mapping
from sim_backend.editing.documents import Documents
from sim_backend.editing.drive_sizing import drivable_axes, likely_sides
from sim_backend.editing.mapping import InputBinding

ARM = """<namespace>
  <body name="base" dynamical="false" trn="0 2 0"><connector name="c"/></body>
  <for var="n" begin="0" end="2">
    <body name="link$n" center="0.2 0 0" inertia="0.02"><connector name="c"/></body>
  </for>
  <hinge name="j0" sock="base/c" plug="link0/c"/>
  <slider name="j1" sock="base/c" plug="link1/c" damper="500"/>
  <body name="hand" inertia="0.02"><connector name="c"/></body>
  <balljoint name="wrist" sock="base/c" plug="hand/c"/>
</namespace>"""


class Bench:
    """Makes an edit, and has the simulation follow the text as the window does."""

    def __init__(self, sim):
        self.sim, self.documents = sim, Documents()

    def follow(self):
        self.sim.reread(self.documents.texts(), self.documents.moves)
        for document in self.documents:
            document.mark_loaded(document.version)
        assert self.sim.problems == []

    def bind(self, *binding):
        mapping.bind(self.documents, self.sim.model, self.sim.model.robots[0], InputBinding(*binding))
        self.follow()

    def tank(self, *sides):
        model = self.sim.model
        mapping.set_up_tank(self.documents, model, model.robots[0], *(sides or likely_sides(model, model.robots[0])), 4)
        self.follow()

    def change(self, how, row):
        controller = self.sim.model.controllers[0]
        how(self.documents, controller, controller.outputs[row])
        self.follow()

    def hold(self, key, seconds):
        self.sim.set(key, 1)
        self.sim.advance(seconds)
        self.sim.set(key, 0)

    @property
    def gains(self):
        return [port.gain for port in self.sim.model.controllers[0].outputs]


@pytest.fixture
def bench(sim):
    return Bench(sim)


@pytest.fixture
def arm(bench, write):
    def load(conf=None):
        if conf is not None:
            write("arm_conf.xml", conf)
        bench.sim.load(write("arm.xml", ARM))
        return bench

    return load


def through(ports):
    return f'<conf><controllers><controller name="through">{ports}</controller></controllers></conf>'


def test_binding_makes_the_conf_file_and_a_servo_that_holds_and_undo_takes_all_back(sim, arm):
    bench = arm()
    bench.bind("arm/j0", {"key.q": 1, "key.a": -1}, "speed", 0.5)
    bench.hold("key.q", 1)
    bench.hold("key.a", 0.5)
    sim.advance(1)
    assert sim.get("j0.pos") == pytest.approx(0.25, abs=0.005)
    bench.documents.undo()
    assert bench.documents.unsaved == []


def test_a_speed_drive_gets_a_speed_and_a_position_follows_the_input(sim, arm):
    bench = arm()
    bench.bind("arm/j1", {"joy.up1": 1}, "speed", 0.2)
    bench.bind("arm/j0", {"joy.r2": 1}, "position", 1.0)
    bench.bind("arm/wrist/twist", {"joy.r2": -1}, "position", 1.0)
    sim.set("joy.up1", 0.5)
    sim.set("joy.r2", 0.5)
    sim.advance(1)
    reached = [sim.get(name) for name in ("j1.vel", "j0.pos", "wrist/twist.pos")]
    assert reached == pytest.approx([0.1, 0.5, -0.5], abs=0.005)
    assert len(sim.model.controllers) == 1


def test_binding_keeps_the_rest_of_the_text_and_is_not_misled_by_its_defaults(sim, arm):
    ports = '\r\n\t<!-- mine -->\r\n\t<attr type="diff" gain="7" unit_length="km"/>\r\n'
    bench = arm(through(ports))
    bench.bind("arm/j1", {"key.w": 1}, "speed", 0.2)
    bench.hold("key.w", 0.1)
    assert sim.get("j1.targetvel") == pytest.approx(0.2)
    (conf,) = bench.documents.unsaved
    assert ports in conf.text
    assert "\n" not in conf.text.replace("\r\n", "")


def test_a_second_binding_adds_to_a_joints_inputs_even_after_a_reversal(sim, arm):
    bench = arm()
    bench.bind("arm/j1", {"key.w": 1}, "speed", 0.2)
    bench.change(mapping.reverse, 0)
    bench.bind("arm/j1", {"joy.up1": 1}, "speed", 0.3)
    for key, speed in (("key.w", -0.3), ("joy.up1", 0.3)):
        bench.hold(key, 0.1)
        assert sim.get("j1.targetvel") == pytest.approx(speed)


def test_a_seventeenth_joint_gets_a_second_controller(sim, arm):
    bench = arm(through('<for var="n" begin="0" end="16"><input channel="$n" path="key.a"/></for>'))
    bench.bind("arm/j1", {"key.w": 1}, "speed", 0.2)
    assert list(sim.controllers) == ["arm/through", "arm/through_2"]


@pytest.mark.parametrize("gain", ["3", "-45[deg/s]", "+1e-2", "1+2", "-1+3", "-(1)-(2)", "$g", "2*sin(30deg)", None])
def test_reverse_negates_a_gain_however_it_is_written(arm, gain):
    stated = f' gain="{gain}"' if gain else ""
    bench = arm(
        through(f'<var name="g" value="-1+4"/><attr gain="5"/><output channel="0" path="j1.targetvel"{stated}/>')
    )
    (before,) = bench.gains
    for sign in (-1, 1):
        bench.change(mapping.reverse, 0)
        assert bench.gains == pytest.approx([sign * before])


def test_reverse_changes_only_one_of_the_outputs_that_a_loop_makes(arm):
    text = through('\n<for var="n" begin="0" end="2"><output channel="0" path="j$n.targetvel"/></for>\n')
    bench = arm(text)
    bench.change(mapping.reverse, 1)
    assert bench.gains == [1, -1]
    bench.change(mapping.reverse, 1)
    assert bench.documents.unsaved == []
    with pytest.raises(LinkworkError, match="one of several"):
        bench.change(mapping.unmap, 1)


def test_removing_an_output_takes_its_inputs_and_at_last_its_controller(sim, arm):
    bench = arm()
    bench.bind("arm/j0", {"key.q": 1}, "speed", 1)
    bench.bind("arm/j1", {"key.w": 1}, "speed", 1)
    bench.change(mapping.unmap, 0)
    assert [port.signal for port in sim.model.controllers[0].inputs] == ["key.w"]
    bench.change(mapping.unmap, 0)
    assert sim.model.controllers == ()


def test_the_tank_set_up_finds_rhexs_motors_and_replaces_its_tank_in_a_copy(sim, bench, home):
    sim.load("rhex")
    assert drivable_axes(sim.model, sim.model.robots[0]) == ["rhex/hinge_leg1", "rhex/hinge_leg4"]
    bench.tank()
    assert Path(sim.model.robots[0].file).is_relative_to(home)
    assert list(sim.controllers) == ["rhex/tank"]
    assert bench.gains == pytest.approx([-4, -4], rel=1e-5)


def test_the_tank_set_up_makes_a_fixed_urdf_drive_forward_and_turn_left(sim, bench, tmp_path):
    folder = tmp_path / "husky"
    shutil.copytree(Path(pybullet_data.getDataPath(), "husky"), folder)
    sim.load(folder / "husky.urdf")
    known = list(sim.problems)
    bench.follow = lambda: sim.reread(bench.documents.texts())
    left, right = likely_sides(sim.model, sim.model.robots[0])
    assert (["left" in it for it in left], ["right" in it for it in right]) == ([True] * 2, [True] * 2)
    bench.tank()
    assert sim.problems == known
    base = sim.model.robots[0].root
    bench.hold("joy.up1", 2)
    assert sim.get(f"{base}.trn[0]") == pytest.approx(2 * 4 * 0.17775, rel=0.1)  # Its wheels' radius.
    bench.hold("key.left", 1)
    x, y, _ = Rotation.from_quat(np.roll(sim.get(f"{base}.rot"), -1)).apply([1, 0, 0])
    assert math.atan2(y, x) > 0.3


def test_mapping_a_robot_of_pybullets_edits_a_copy_of_the_conf_file_that_we_ship(sim, bench, home):
    sim.load("iiwa")
    bench.follow = lambda: sim.reread(bench.documents.texts(), bench.documents.moves)
    joint = next(iter(sim.model.axis))
    bench.bind(joint, {"key.q": 1}, "speed", 0.5)
    (conf,) = bench.documents.unsaved
    assert conf.path.is_relative_to(home)
    bench.documents.save(conf)
    with InspectedSimulation() as reopened:
        reopened.load("iiwa")
        reopened.set("key.q", 1)
        reopened.advance(1)
        assert reopened.get(f"{joint}.targetpos") == pytest.approx(0.5, rel=1e-5)


def test_a_joint_of_the_scene_itself_is_mapped_in_the_scene_and_gets_a_servo(sim, write):
    bodies = """<body name="post" dynamical="false"><connector name="c"/></body>
      <body name="arm" center="0.2 0 0" mass="2" inertia="0.02"><connector name="c"/></body>
      <hinge name="pivot" sock="post/c" plug="arm/c"/>"""
    sim.load(str(write("rig.xml", f'<scene format="1">{bodies}</scene>')))
    bench = Bench(sim)
    assert mapping.mappable(sim.model, None) == ["pivot"]
    mapping.bind(bench.documents, sim.model, None, InputBinding("pivot", {"key.q": 1}, "speed", 0.5))
    bench.follow()
    bench.hold("key.q", 1)
    sim.advance(0.5)
    assert sim.get("pivot.pos") == pytest.approx(0.5, abs=0.01)
    bench.documents.undo()
    assert not bench.documents.unsaved
