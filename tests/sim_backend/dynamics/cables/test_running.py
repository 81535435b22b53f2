"""Cables in a running simulation: signals, commands, state, frames and the bundled scenes."""

import io
import json
import math
import subprocess
import sys

import numpy as np
import pytest
from cable_scenes import ROPE, body, cable, cantilever, fixed, material, solid, through

import linkwork
from sim_backend.commands.cables import PullCable
from sim_backend.worker import messages as m
from sim_backend.worker import wire

NYLON, STIFF = material(young="200MPa"), material(young="20GPa")
DRESSED = f"""<ground/><robot source="lbr3"/>{material(young="10MPa", young_stretch="1GPa")}
  <body name="post" dynamical="false" trn="0.12 0.05 0"><connector name="eye" axis="y"/></body>
  {cable(fixed("post", "lock") + '<node connector="lbr3/Segment6/tool" length="1"/>', linear_damping=2)}"""


def sag(sim):
    return 2 - sim.get("rod.points")[-1, 1]


def linkwork_says(*arguments):
    return subprocess.run(
        [sys.executable, "-m", "app", *map(str, arguments)], capture_output=True, text=True, check=True
    ).stdout


def test_signals_have_the_shapes_of_the_cable(scene):
    sim = scene(cantilever(NYLON, segment_length=0.1))
    shapes = {name[4:]: np.shape(sim.get(name)) for name in sim.signals() if name.startswith("rod.")}
    assert shapes == {
        "points": (11, 3),
        "nodes": (2, 3),
        **dict.fromkeys(("tension", "contact_force"), (10,)),
        **dict.fromkeys(("curvature", "twist", "bend_torque", "twist_torque"), (9,)),
        **dict.fromkeys(("length", "rest_length", "mass", "min_bend_radius"), ()),
    }
    assert sim.command("get rod.nodes") == "rod.nodes = 0 2 0 1 2 0 m"


def test_a_material_is_changed_while_running_for_every_cable_that_shares_it(scene):
    sim = scene(
        cantilever(STIFF)
        + cable(fixed("wall", "lock") + through([(0.5, 2, 0)]), "short")
        + '<contact_group enable="false"><link path="../rod"/><link path="../short"/></contact_group>'
    )
    sim.command("set stuff.young 40GPa")
    sim.set("stuff.density", 550)
    sim.advance(2)
    assert [sag(sim), 2 - sim.get("short.points")[-1, 1]] == pytest.approx([0.010786 / 4, 0.010786 / 64], rel=1e-3)
    assert (sim.get("stuff.young_twist"), sim.get("stuff.yield_bend")) == (40e9, 0)
    sim.reset()
    assert sim.get("stuff.young") == 20e9


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("set stuff.young 0", "cannot be zero"),
        ("set stuff.damping -1", "cannot be negative"),
        ("set stuff.poisson 2", "from 0 to 1"),
        ("set rod.mass 1", "can be read but not set"),
        ("rebind rods", 'Did you mean "rod"'),
        ("clamp rod 2 wall/eye", "is 1 m long"),
        ("clamp rod 0.5 wall/eyes", 'Did you mean "wall/eye"'),
        ("clamp rod 0.5 wall/eye weld", "a ball or a lock"),
    ],
)
def test_a_bad_command_says_why(scene, line, cause):
    with pytest.raises(linkwork.LinkworkError, match=cause):
        scene(cantilever(NYLON)).command(line)


def test_rebind_makes_the_present_shape_the_one_at_rest(scene):
    sim = scene(body("bob", (1, 2, 0), 0.05) + cantilever(material(young="2GPa"), fixed("bob")), gravity=False)
    sim.set("bob.force", (0, -1, 0))
    sim.advance(8)
    bent = sim.get("rod.points")
    sim.command("rebind rod")
    sim.set("bob.force", (0, 0, 0))
    sim.advance(1)
    assert sag(sim) > 0.25
    assert sim.get("rod.points") == pytest.approx(bent, abs=1e-3)


@pytest.mark.parametrize("joint", ["", "lock"])
def test_a_clamp_added_during_a_run_moves_nothing_and_then_carries_the_cable(scene, joint):
    sim = scene(cantilever(NYLON) + body("clip", (0.6, 1.7, 0)))
    sim.advance(6)
    rested = sim.get("rod.points")
    sim.command(f"clamp rod 700mm clip/eye {joint}")
    sim.advance(0.5)
    assert sim.get("rod.points") == pytest.approx(rested, abs=2e-4)
    sim.set("clip.vel", (-0.1, 0, 0))
    sim.advance(1)
    assert sim.get("rod.points")[70] - rested[70] == pytest.approx((-0.1, 0, 0), abs=2e-4)


def test_a_pull_is_a_spring_that_the_frame_shows_until_it_is_let_go(scene):
    sim = scene(cantilever(STIFF), gravity=False)
    beam = 3 * 20e9 * math.pi * 0.005**4 / 4
    sim.execute(PullCable("rod", 1.0, (1.0, 2.02, 0.0), beam))
    sim.advance(2)
    assert np.array(sim.frame().cables[0].pull)[:, 1] == pytest.approx((2.01, 2.02), abs=1e-5)
    sim.execute(PullCable("rod"))
    sim.advance(2)
    assert (sag(sim), sim.frame().cables[0].pull) == (pytest.approx(0, abs=1e-6), None)


def test_the_model_and_a_frame_cross_the_wire(scene):
    sim = scene(cantilever(NYLON))
    sim.advance(0.2)
    stream = io.BytesIO()
    for record in (m.Loaded(sim.revision, sim.model), sim.frame()):
        wire.write_record(stream, record)
    loaded, frame = wire.read_records(io.BytesIO(stream.getvalue()), m.Event)
    assert loaded.model.cables == sim.model.cables
    assert np.array_equal(frame.cables[0].points, sim.get("rod.points"))


def test_reset_repeats_a_run_bit_for_bit(scene):
    sim = scene(
        "<ground/>"
        + solid("box", 'box size="0.1 0.1 0.1"', (0.3, 0.5, 0), mass=0.3)
        + ROPE
        + cable(fixed("box") + through([(0.25, 1, 0.05)]))
    )
    runs = []
    for _ in range(2):
        sim.advance(0.7)
        runs.append(sim.get("rod.points").tobytes() + sim.get("box.rot").tobytes())
        sim.command("rebind rod")
        sim.command("clamp rod 0.3 box/eye")
        sim.reset()
    assert runs[0] == runs[1]


def test_a_run_carries_on_through_loading_unloading_and_rereading(scene):
    text = body("bob", (1, 2, 0), 0.5) + cantilever(NYLON, fixed("bob"), linear_damping=0)
    sim = scene(text)
    sim.advance(1)
    undisturbed = sim.get("rod.points")
    sim.reset()
    for change in (lambda: sim.load("rhex"), lambda: sim.unload("rhex"), sim.reread):
        sim.advance(0.25)
        change()
    sim.advance(0.25)
    assert sim.get("rod.points") == pytest.approx(undisturbed, abs=5e-3)


def test_an_edit_of_its_material_keeps_its_shape_and_one_of_its_route_lays_it_again(scene, tmp_path):
    sim, file = scene(cantilever(NYLON)), tmp_path / "scene.xml"
    sim.advance(1)
    bent = sim.get("rod.points")
    sim.reread({str(file): file.read_text().replace("200MPa", "300MPa")})
    assert (sim.get("stuff.young"), sim.get("rod.points").tolist()) == (3e8, bent.tolist())
    sim.reread({str(file): file.read_text().replace('"1 2 0"', '"0.5 2 0"')})
    assert sim.get("rod.nodes")[1] == pytest.approx((0.5, 2, 0))


def test_a_cable_follows_an_arm_that_is_posed_by_hand_and_stays_on_it_through_an_edit(scene, tmp_path):
    sim, file = scene(DRESSED), tmp_path / "scene.xml"
    sim.set("Joint1.pos", 0.9)
    assert sim.get("rod.nodes")[1] == pytest.approx(sim.get("Segment6/tool.trn"), abs=1e-5)
    sim.reread({str(file): file.read_text().replace('length="1"', 'length="1.1"')})
    assert sim.get("rod.nodes")[1] == pytest.approx(sim.get("Segment6/tool.trn"), abs=1e-5)
    before = sim.get("rod.points")
    sim.step()
    assert np.abs(sim.get("rod.points") - before).max() < 0.005
    assert sim.get("rod.length") == pytest.approx(1.1, rel=1e-3)


def test_a_cable_on_a_moving_arm_rubs_on_it_and_falls_when_the_arm_is_unloaded(scene):
    sim = scene(DRESSED)
    sim.set("Joint1.targetpos", 0.8)
    sim.set("Joint0.targetpos", 3)
    touched = set()
    for _ in range(360):
        sim.step()
        touched |= {sim.cables.touchable[i] for i in sim.cables.strand("rod").touches.touched if i >= 0}
    assert any(name.startswith("lbr3/") for name in touched)
    assert sim.get("rod.nodes")[1] == pytest.approx(sim.get("Segment6/tool.trn"), abs=1e-4)
    sim.unload("lbr3")
    sim.advance(1.5)
    assert sim.get("rod.nodes")[1, 1] < 0.05


def test_a_cable_that_runs_away_stops_the_run_with_its_line(scene):
    sim = scene(cantilever(NYLON))
    sim.set("wall.vel", (0, 1e25, 0))
    with pytest.raises(linkwork.LinkworkError, match=r'scene.xml:1: The state of "rod"'):
        sim.step(5)
    assert np.isfinite(sim.frame().cables[0].points).all()
    sim.reset()
    sim.step()


def test_check_reports_the_dry_run_and_run_prints_points_in_rows(write):
    file = write("beam.xml", f"<scene>{cantilever(STIFF, segment_length=0.3)}</scene>")
    assert "1 m, 0.08639 kg, 3 segments of 333.3 mm, largest error 33.3 mm" in linkwork_says("check", file)
    assert json.loads(linkwork_says("run", file, "--get", "rod.nodes")) == {"rod.nodes": [[0, 2, 0], [1, 2, 0]]}


def test_a_scene_without_cables_never_imports_numba():
    code = (
        "import linkwork, sys; s = linkwork.Simulation(); s.load('dominoes'); s.step(); print('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout.strip() == "False"


def test_the_spiral_cord_stretches_far_while_its_wire_hardly_does(sim):
    sim.load("spiral_cord")
    sim.advance(0.3)
    assert 0.03 < sim.get("handset.trn[1]") < 0.3
    assert sim.get("cord.length") == pytest.approx(sim.get("cord.rest_length"), rel=1e-3)


def test_the_copper_wire_stays_bent_and_the_steel_one_springs_back(sim):
    sim.load("bent_wire")
    sim.advance(3.5)
    assert sim.get("copper_wire.nodes")[1, 0] > 0.1
    assert sim.get("steel_wire.nodes")[1, 0] == pytest.approx(0, abs=1e-3)


def test_the_hose_is_swept_downstream_and_lifted_by_its_floats(sim):
    sim.load("hose_in_current")
    before = sim.get("hose.points")
    sim.advance(4)
    rise, drift = (sim.get("hose.points") - before)[67, 1:]  # The middle of the floats.
    assert min(rise, drift) > 0.2
    assert sim.findings().passed


def test_the_rope_stays_over_its_bar(sim):
    sim.load("rope_over_bar")
    sim.advance(3)
    assert sim.get("rope.points")[:, 1].max() == pytest.approx(1.048, abs=0.002)


def test_a_span_that_is_too_short_stalls_the_drive_rather_than_the_simulation(scene):
    link = '<body name="link" inertia="0.01"><connector name="pin"/><connector name="eye" trn="0.3 0 0"/></body>'
    hinge = (
        '<hinge name="elbow" sock="stand/eye" plug="link/pin" spring="5e5" damper="1e5" flim="100" targetpos="1.5"/>'
    )
    posts = body("stand", (0, 0, 0), rot="1 0 0 0") + body("post", (0.3, -0.4, 0))
    stuff = material(young="5MPa", young_stretch="50GPa")
    sim = scene(
        posts + link + hinge + stuff + cable(fixed("post") + fixed("link", length=0.5), linear_damping=3), gravity=False
    )
    sim.advance(2)
    eye = sim.get("link/eye.trn")
    lever = np.cross(eye, eye - (0.3, -0.4, 0))[2] / 0.5
    assert sim.get("rod.tension") == pytest.approx(100 / lever, rel=0.01)
    assert np.linalg.norm(eye - (0.3, -0.4, 0)) == pytest.approx(0.5, abs=2e-4)
