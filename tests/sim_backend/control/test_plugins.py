import math
import queue
import shutil

import numpy as np
import pytest
from inspection import InspectedSimulation
from scipy.spatial.transform import Rotation

from linkwork import LinkworkError
from sim_backend import folders
from sim_backend.commands.files import Load
from sim_backend.commands.session import Inputs
from sim_backend.editing.bundled import user_copy
from sim_backend.runtime.subsystems.control import Control
from sim_backend.worker import messages as m
from sim_backend.worker.client import WorkerClient
from sim_backend.worker.server import Server

COUNTING = "Controller.count += 1\noutputs[0] = Controller.count"
STEP = "void Step(double* in, double* out, double dt, int id)"
COUNTING_IN_C = f"double y1;\n{STEP} {{ out[0] = ++y1; }}"  # The C library has a y1 too.
LEGS = [f"hinge_leg{n}.targetpos" for n in range(1, 7)]


@pytest.mark.parametrize("c", ["", f"{STEP} {{ out[255] = in[255] + in[7]; out[1] = dt; }}"], ids=["python", "c"])
def test_a_plugin_has_256_channels_any_signal_as_input_and_both_kinds_of_output(sim, wheel, c):
    ports = """<input channel="255" path="wheel.mass" gain="3"/><input channel="255" path="key.a"/>
        <input channel="7" path="time"/><output channel="255" path="axle.targetvel" gain="2"/>
        <output channel="1" path="axle.targetpos" type="diff" gain="240"/>"""
    sim.load(wheel("outputs[255] = inputs[255:].sum() + inputs[7]\noutputs[1] = dt", ports, c), trust=True)
    sim.set("key.a", 0.5)
    sim.step(241)
    assert sim.get("axle.targetvel") == pytest.approx(2 * (3 + 0.5 + 1))
    assert sim.get("axle.targetpos") == pytest.approx(241 / 240)


@pytest.mark.parametrize("c", ["", COUNTING_IN_C], ids=["python", "c"])
def test_copies_of_a_robot_share_no_global_state_and_reset_starts_afresh(sim, wheel, c):
    file = wheel(COUNTING, c=c)
    sim.load(file, name="a", trust=True)
    sim.step(5)
    sim.load(file, name="b", trust=True)
    sim.step(2)
    assert (sim.get("a/axle.targetvel"), sim.get("b/axle.targetvel")) == (7, 2)
    sim.reset()
    sim.step()
    assert (sim.get("a/axle.targetvel"), sim.get("b/axle.targetvel")) == (1, 1)


def test_instances_of_a_library_are_numbered_from_zero(sim, wheel):
    file = wheel(c=f"{STEP} {{ out[0] = id; }}")
    names = [sim.load(file, trust=True) for _ in range(3)]
    sim.step()
    assert [sim.get(f"{name}/axle.targetvel") for name in names] == [0, 1, 2]


def test_an_edited_plugin_reloads_and_an_edited_conf_file_leaves_its_state_alone(sim, wheel):
    file = wheel(COUNTING)
    sim.load(file, trust=True)
    sim.step(3)
    conf = file.with_name("wheel_conf.xml")
    sim.reread({str(conf): "\n" + conf.read_text()})
    sim.step()
    assert sim.get("axle.targetvel") == 4
    wheel(COUNTING + " * -10")
    sim.step()
    assert sim.get("axle.targetvel") == -10


@pytest.mark.parametrize(
    ("failure", "message"),
    [
        ("1 / 0", "law.py:5: ZeroDivisionError: division by zero."),
        ("__import__('json').loads('')", "law.py:5: json.decoder.JSONDecodeError"),
        ("raise SystemExit(3)", "law.py:5: SystemExit: 3."),
        ("outputs[0] = float('nan')", "wheel_conf.xml:3: Output 0 is not finite (nan)."),
    ],
)
def test_a_failure_stops_only_that_controller_zeroes_its_speeds_and_names_the_line(sim, wheel, failure, message):
    sim.load("lbr3_wave")
    sim.load(wheel(f"outputs[0] = 2\nif inputs[0]: {failure}"), trust=True)
    sim.advance(0.2)
    assert sim.get("axle.vel") == pytest.approx(2, abs=1e-3)
    sim.set("key.up", 1)
    sim.advance(0.2)
    assert sim.get("axle.vel") == pytest.approx(0, abs=1e-3)
    assert (sim.get("law.enabled"), sim.get("sine.enabled")) == (0, 1)
    (problem,) = sim.problems
    assert str(problem).startswith(message)
    assert '"wheel/law"' in problem.message
    wheel("outputs[0] = 3")
    sim.step()
    assert (sim.get("axle.targetvel"), sim.problems) == (3, [])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("law.py", "x = 1\ndef broken(:\n", "law.py:2: SyntaxError"),
        ("law.py", "x = 1\n", "law.py: It needs a class Controller"),
        ("law.so", "not a library", "law.so: It cannot be loaded"),
        ("law.dll", "", "law.dll was built for another system"),
        ("laws.py", "", 'Did you mean "laws"?'),
    ],
)
def test_a_plugin_that_cannot_start_is_off_with_its_reason(sim, wheel, write, name, content, message):
    file = wheel()
    file.with_name("law.py").unlink()
    write(name, content)
    sim.load(file, trust=True)
    sim.step(2)
    assert (sim.get("law.enabled"), sim.subsystem(Control).controllers.failures) == (0, 1)
    assert message in str(sim.problems[0])


def test_outputs_that_are_returned_instead_of_written_stop_the_plugin(sim, wheel):
    sim.load(wheel("return [3.0]"), trust=True)
    sim.step()
    assert "Write into outputs" in str(sim.problems[0])


def test_a_python_file_reads_the_same_with_a_byte_order_mark_and_windows_line_ends(sim, wheel):
    law = wheel().with_name("law.py")
    law.write_bytes(b"\xef\xbb\xbf" + law.read_bytes().replace(b"\n", b"\r\n"))
    sim.load(law.with_name("wheel.xml"), trust=True)
    sim.step()
    assert sim.get("axle.targetvel") == 2


def test_removing_an_output_leaves_no_speed_commanded(sim, wheel):
    file = wheel()
    sim.load(file, trust=True)
    sim.step()
    sim.reread({str(file.with_name("wheel_conf.xml")): "<conf/>"})
    assert sim.get("axle.targetvel") == 0


@pytest.mark.parametrize(
    ("step", "c", "message"),
    [
        ("", f"{STEP} {{ *(volatile int*)0 = 1; }}", 'The controller "wheel/law" (law.so) crashed.'),
        ("", f"{STEP} {{ for (volatile int i = 0;;) i = i; }}", '"wheel/law" (law.so) did not return'),
        ("while True: pass", "", '"wheel/law" (law.py) did not return'),
    ],
    ids=["crash", "loop in c", "loop in python"],
)
def test_a_crash_or_an_endless_loop_costs_only_the_worker_and_is_named(wheel, step, c, message):
    woken = queue.SimpleQueue()
    client = WorkerClient(lambda: woken.put(None), trust=True)
    try:
        client.send(Load("lbr3_wave"))
        client.send(Load(str(wheel(step, c=c)), run=True))
        while not (deaths := [event for event in client.poll() if isinstance(event, m.Died)]):
            woken.get(timeout=90)
    finally:
        client.close()
    assert message in deaths[0].reason


def test_an_input_takes_effect_within_two_steps_of_reaching_the_worker(monkeypatch):
    monkeypatch.setattr("sim_backend.worker.peers.INPUT_LIFETIME", 90)  # A loaded machine may pause between the steps.
    server, speeds = Server(lambda _event: None), []

    def observe():
        speeds.append(server.sim.get("hinge_leg1.targetvel"))
        if len(speeds) == 20:
            server.requests.put(m.Request(3, Inputs({"joy.up1": 1.0})))
        if len(speeds) >= 22:
            server.end()

    server.sim.observers.append(observe)
    server.requests.put(m.Request(1, Load("rhex", run=True)))
    server.serve()
    server.sim.close()
    assert (speeds[19], speeds[21]) == (0, -3)


def test_only_the_robot_with_the_controls_hears_the_keys(sim):
    for name in ("a", "b"):
        sim.load("rhex", name=name)
    sim.load("lbr3_wave")

    def speeds():
        sim.step()
        return [sim.get(f"{name}/hinge_leg1.targetvel") for name in "ab"]

    sim.set("key.up", 1)
    assert speeds() == [-3, -3]
    sim.command("controls b")
    assert speeds() == [0, -3]
    assert sim.get("Joint0.targetpos") > 0  # Time is no input of the user's.
    sim.unload("b")
    sim.step()
    assert sim.get("a/hinge_leg1.targetvel") == -3
    with pytest.raises(LinkworkError, match="no loaded robot"):
        sim.give_controls("b")


def test_the_c_gait_gives_the_python_gaits_outputs(sim, tmp_path, build):
    folder = shutil.copytree(folders.BUNDLED_ROBOTS / "rhex_gait", tmp_path / "rhex_gait")
    build(folder / "gait_c.c")
    conf = folder / "rhex_gait_conf.xml"
    conf.write_text(conf.read_text().replace('<controller name="gait">', '<controller name="gait_c">'))
    sim.load("rhex_gait", name="python")
    sim.load(folder, name="c", trust=True)
    assert not sim.controllers["c/gait_c"].plugin.is_python
    random, seen = np.random.default_rng(4), []
    for turn in range(12):
        for key, most in (("up", 1), ("down", 0.3), ("left", turn % 6 == 4), ("right", turn % 6 == 5)):
            sim.set(f"key.{key}", random.uniform(0.5, 1) * most)
        for _ in range(100):
            sim.step()
            seen.append([sim.get(f"python/{leg}") for leg in LEGS])
            assert [sim.get(f"c/{leg}") for leg in LEGS] == pytest.approx(seen[-1], abs=1e-9)
    assert np.ptp(seen, axis=0).min() > 6


def test_the_gait_is_slow_on_the_ground_and_fast_in_the_air(sim):
    sim.load("rhex_gait")
    sim.set("key.up", math.radians(60) / 5)  # 60° of phase a second.
    for seconds, first, second in ((1, 24, -48), (1, 48, -24), (0.5, 114, -12)):
        sim.advance(seconds)
        assert np.degrees([-sim.get(leg) for leg in LEGS]) == pytest.approx([first, second] * 3)


@pytest.mark.parametrize(("key", "forward", "turn"), [("up", 1, 0), ("left", 0, 1), ("right", 0, -1)])
def test_rhex_gait_walks_a_metre_and_turns_on_the_spot_both_ways(sim, key, forward, turn):
    sim.load("rhex_gait")
    sim.set(f"key.{key}", 1)
    headings = []
    for _ in range(80):
        sim.advance(0.1)
        (x, _, z), (_, up, _) = Rotation.from_quat(np.roll(sim.get("body.rot"), -1)).apply([[1, 0, 0], [0, 1, 0]])
        headings.append(math.atan2(-z, x))
        assert up > 0.8
    x, _, z = sim.get("body.trn")
    turned = math.degrees(np.unwrap(headings)[-1])
    assert (x > 1 and abs(turned) < 20) if forward else (turn * turned > 90 and math.hypot(x, z) < 0.4)


def test_lbr3_wave_follows_its_sine(sim):
    sim.load("lbr3_wave")
    for _ in range(20):
        sim.advance(0.75)
        angles = [sim.get(f"lbr3_wave/Joint{n}.pos") for n in range(7)]
        assert angles == pytest.approx([math.sin(sim.time / 3)] * 5 + [0, 0], abs=0.005)


@pytest.mark.parametrize(("name", "twin"), [("rhex_gait", "rhex"), ("lbr3_wave", "lbr3")])
def test_a_users_copy_of_a_bundled_robot_keeps_its_looks_and_needs_no_consent(sim, name, twin):
    copy = user_copy(folders.BUNDLED_ROBOTS / name / f"{name}.xml")
    sim.load(name)
    sim.step()
    assert (sim.model.robot[name].file, sim.problems) == (str(copy), [])
    with InspectedSimulation() as other:
        other.load(twin)
        assert sim.model.meshes.keys() == other.model.meshes.keys()
        assert sim.get(f"{name}.mass") == other.get(f"{twin}.mass")
