import math
from itertools import pairwise

import pytest
import trimesh
from urdf_text import inertial, joint, link, pendulum, robot, shape

G = 9.80665


def chain(count, inside):
    """Links on fixed joints, 0.01 apart along y, beyond the pendulum's link."""
    names = ["b", *(f"l{i}" for i in range(count))]
    step = '<origin xyz="0 0.01 0"/>'
    return "".join(link(b, inside) + joint(f"to_{b}", "fixed", a, b, step) for a, b in pairwise(names))


@pytest.fixture
def load(sim, write):
    def load(*inside, **options):
        sim.load(write("r.urdf", robot(*inside)), **options)
        return sim

    return load


def test_more_fixed_links_than_pybullet_holds_keep_their_poses_and_loads(load):
    sim = load(pendulum(), chain(1200, inertial(0.001)))
    sim.advance(0.5)
    angle = sim.get("j.pos")
    assert sim.get("l1199.trn") == pytest.approx((0, 12 * math.cos(angle), 12 * math.sin(angle)), abs=1e-5)
    assert sim.get("j.effort") == pytest.approx(0.001 * G * 0.01 * 1200 * 1201 / 2, rel=1e-3)
    assert sim.get("to_l1100.force") == pytest.approx((0, 0, 0.1 * G), abs=1e-3)
    assert sim.get("to_l1100.torque")[0] == pytest.approx(0.001 * G * 0.01 * 99 * 100 / 2, rel=1e-3)


def test_a_push_on_a_weightless_link_acts_on_the_body_that_carries_it(load):
    sim = load(pendulum(), chain(50, ""))
    sim.set("l49.force", (0, 0, 3))
    sim.advance(0.5)
    assert (sim.get("j.effort"), sim.get("to_l49.force")[2]) == pytest.approx((-1.5, -3), rel=1e-3)


def test_merged_masses_swing_as_one_body(load):
    sim = load(
        pendulum(),
        link("c", inertial(3, origin=f'rpy="0 {math.pi / 2} 0"')),
        joint("k", "fixed", "b", "c", '<origin xyz="0 0.5 0"/>'),
    )
    for gain in ("spring", "damper"):
        sim.set(f"j.{gain}", 0)
    sim.step()
    assert sim.get("j.vel") * 240 == pytest.approx(-3 * G * 0.5 / (0.02 + 0.04 + 3 * 0.25), rel=1e-4)


def test_a_weightless_link_that_comes_loose_falls(load):
    sim = load(pendulum(), chain(1, ""))
    sim.set("to_l0.enabled", 0)
    sim.advance(0.5)
    assert sim.get("l0.vel")[2] == pytest.approx(-G / 2, rel=1e-3)


@pytest.mark.parametrize("geometry", ['box size="0.2 0.008 0.1"', 'mesh filename="m.stl"'])
def test_hundreds_of_fixed_links_with_shapes_fit_and_the_last_still_collides(sim, write, tmp_path, geometry):
    trimesh.creation.box((0.2, 0.008, 0.1)).export(tmp_path / "m.stl")
    write("r.urdf", robot(pendulum(), chain(200, inertial(0.1) + shape(geometry))))
    write("ball.urdf", robot(link("ball", shape('sphere radius="0.03"'))))
    ball = '<robot source="ball.urdf" free="true" trn="0 1.99 0.1"/>'
    sim.load(write("s.xml", f'<scene up="z"><robot source="r.urdf"/>{ball}</scene>'))
    sim.advance(0.5)
    assert sim.get("ball/ball.trn")[2] == pytest.approx(0.08, abs=0.005)


def test_a_body_of_two_hundred_hulls_fits_and_keeps_the_gaps_between_them(sim, write):
    posts = [trimesh.creation.box((0.1, 0.1, 0.1)).apply_translation((0.2 * i, 0, 0)) for i in range(200)]
    text = ""
    for index, post in enumerate(posts):
        text += f"o post{index}\n" + "".join(f"v {x} {y} {z}\n" for x, y, z in post.vertices)
        text += "".join(f"f {a} {b} {c}\n" for a, b, c in post.faces - 8)
    write("m.obj", text)
    write("r.urdf", robot(pendulum(mass=inertial() + shape('mesh filename="m.obj"'))))
    write("ball.urdf", robot(link("ball", shape('sphere radius="0.03"'))))
    balls = "".join(
        f'<robot name="{name}" source="ball.urdf" free="true" trn="{x} 0 0.1"/>'
        for name, x in (("on", 39.8), ("between", 39.7))
    )
    sim.load(write("s.xml", f'<scene up="z"><robot source="r.urdf"/>{balls}</scene>'))
    sim.advance(0.5)
    assert sim.get("on/ball.trn")[2] == pytest.approx(0.08, abs=0.002)
    assert sim.get("between/ball.trn")[2] < -1


def test_a_tool_mounted_on_a_frame_does_not_touch_the_link_that_carries_the_frame(sim, write):
    ball = shape('sphere radius="0.1"')
    write("r.urdf", robot(pendulum(mass=inertial() + ball), chain(1, "")))
    write("tool.urdf", robot(link("tool", ball)))
    sim.load(write("s.xml", '<scene up="z"><robot source="r.urdf"/><robot source="tool.urdf" mount="r/l0"/></scene>'))
    sim.step(5)
    assert not len(sim.world.contacts())
