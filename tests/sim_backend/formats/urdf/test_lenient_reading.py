"""What urdfdom or pybullet opens also opens here, and whatever goes unread is reported."""

from pathlib import Path

import pybullet_data
import pytest
from urdf_text import inertial, joint, link, pendulum, robot, shape

from app.cli.check import check
from sim_backend.collision import overlaps
from sim_backend.formats import read

DECLARATION = b'<?xml version="1.0"?>'
CLEAN = robot(pendulum("continuous", '<origin xyz="1 2 3" rpy="0 0 0"/>')).encode()


def within(text):
    return CLEAN.replace(b"<link", text + b"<link", 1)


def pybullet_opens(file):
    pybullet = overlaps.pybullet()
    client = pybullet.connect(pybullet.DIRECT)
    try:
        return pybullet.loadURDF(str(file), physicsClientId=client) >= 0
    finally:
        pybullet.disconnect(client)


HARMLESS = {
    "blank_first_line": b"\n" + DECLARATION + CLEAN,
    "licence_first": b"<!-- A licence -->\n" + DECLARATION + CLEAN,
    "two_declarations": DECLARATION * 2 + CLEAN,
    "no_version": b'<?xml encoding="UTF-8"?>' + CLEAN,
    "unknown_encoding": b'<?xml version="1.0" encoding="ANSI-x"?>' + CLEAN,
    "dashes_in_comment": within(b"<!-- ---- base ---- --->"),
    "latin_comment": within(b"<!-- J\xfcrgen, 90\xb0 \x81 -->"),
    "control_character": within(b"<!-- \x1b -->"),
    "nul_at_end": CLEAN + b"\n\0\0",
    "bare_signs": within(b'<gazebo><plugin name="R&D <1>">a & b&nbsp;</plugin></gazebo>'),
    "no_space": CLEAN.replace(b'" rpy', b'"rpy'),
}
REPORTED = {
    "fourth_number": CLEAN.replace(b"1 2 3", b"1 2 3 4"),
    "stray_point": CLEAN.replace(b"1 2 3", b"1 2 3.0."),
    "mimic_unknown": CLEAN.replace(b"</joint>", b'<mimic joint="elsewhere"/></joint>'),
    "mimic_itself": CLEAN.replace(b"</joint>", b'<mimic joint="j"/></joint>'),
    "negative_damping": CLEAN.replace(b"</joint>", b'<dynamics damping="-1"/></joint>'),
    "second_origin": CLEAN.replace(b"</joint>", b'<origin xyz="9 9 9"/></joint>'),
    "link_after_the_end": CLEAN + b'<link name="late"/>',
    "link_after_nul": CLEAN + b'\0<link name="late"/>',
    "macro_without_prefix": within(b'<wheel side="left"/>'),
    "wrapped_link": within(b'<my:group><link name="c"/></my:group>'),
}


@pytest.mark.parametrize("name", [*HARMLESS, *REPORTED])
def test_a_slip_gives_the_same_robot_and_strict_passes_only_if_all_was_read(tmp_path, name):
    (file := tmp_path / "r.urdf").write_bytes((HARMLESS | REPORTED)[name])
    assert name == "licence_first" or pybullet_opens(file)  # Only urdfdom takes a comment before the declaration.
    model = read(file).model
    assert {body.path: (body.mass, body.pose.trn) for body in model.bodies} == {
        "r/a": (0, (0, 0, 0)),
        "r/b": (2, pytest.approx((1, 2, 3))),
    }
    assert check(str(file), {}, as_json=True, strict=True) == (name in HARMLESS)


def test_places_in_a_loose_file_are_those_of_its_text(write):
    text = "\n<?xml?><!-- é -- -->\n" + robot('<link a="&"name="R&amp;D"/>')
    (body,) = read(write("r.urdf", text)).model.bodies
    span = body.origin.attributes["name"]
    assert (body.path, span.line, text[span.start : span.end]) == ("r/R&D", 3, "R&amp;D")


@pytest.mark.parametrize("broken", ["<link name=a/>", '<link name="a"></joint>', '<link name="a" name="b"/>'])
def test_a_real_break_is_named_and_not_the_slip_before_it(write, broken):
    result = read(write("r.urdf", '\n<?xml version="1.0"?>\n' + robot("\n", broken)))
    assert result.model is None
    assert 4 in [problem.line for problem in result.problems]
    assert not any("blank line" in problem.message for problem in result.problems)


@pytest.mark.parametrize(
    ("visual", "shapes"),
    [
        (shape('box size="1 1 0"', "visual"), 0),
        (shape('box size="1 -1 1"', "visual"), 1),
        (shape('sphere radius="1"/><sphere radius="2"', "visual"), 1),
        (shape('sphere radius="1"', "visual", more='<material name="m"><color rgba="red"/></material>'), 1),
    ],
)
def test_a_shape_that_is_not_read_as_written_is_reported(reading, visual, shapes):
    result = reading(link("a", visual))
    assert ([it.severity for it in result.problems], len(result.model.bodies[0].shapes)) == (["warning"], shapes)


def test_a_number_with_a_unit_is_refused(error):
    assert "not a number" in error(link("a", shape('sphere radius="5.0cm"'))).message


def test_a_ball_rests_on_a_plane(sim, write):
    write("floor.urdf", robot(link("floor", shape('plane normal="0 0 2"', origin='xyz="0 0 1"'))))
    write("ball.urdf", robot(link("ball", shape('sphere radius="0.1"'))))
    robots = '<robot source="floor.urdf"/><robot source="ball.urdf" free="true" trn="30 0 1.2"/>'
    sim.load(write("s.xml", f'<scene up="z">{robots}</scene>'))
    sim.advance(1)
    assert sim.get("ball/ball.trn")[2] == pytest.approx(1.1, abs=0.002)


DATA = Path(pybullet_data.getDataPath())
SAMPLES = ["biped/biped2d_pybullet.urdf", "plane_implicit.urdf", "quadruped/minitaur.urdf", "humanoid/humanoid.urdf"]


@pytest.mark.parametrize("name", SAMPLES)
def test_pybullets_own_robots_open(sim, name):
    sim.load(DATA / name)
    assert len(sim.model.bodies) == (DATA / name).read_text().count("</link>")


def test_2100_links_on_fixed_joints_load_and_the_last_collides(sim, write):
    part, step = inertial(0.01) + shape('box size="0.01 0.2 0.1"'), '<origin xyz="0.01 0 0"/>'
    chain = [link(f"l{i}", part) + joint(f"j{i}", "fixed", f"l{i - 1}", f"l{i}", step) for i in range(1, 2100)]
    write("r.urdf", robot(link("l0", part), *chain))
    write("ball.urdf", robot(link("ball", shape('sphere radius="0.03"'))))
    ball = '<robot source="ball.urdf" free="true" trn="20.99 0 0.09"/>'
    sim.load(write("s.xml", f'<scene up="z"><robot source="r.urdf"/>{ball}</scene>'))
    sim.advance(0.25)
    assert sim.get("ball/ball.trn")[2] == pytest.approx(0.08, abs=0.003)
