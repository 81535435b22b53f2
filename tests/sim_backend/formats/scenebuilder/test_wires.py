"""Reading wires: their elements, their wraps and their lengths, against plane geometry."""

import math

import numpy as np
import pytest

from sim_backend.formats.reading import read
from sim_backend.model.compose import without_robot
from sim_backend.model.pose import Pose, unit_quat
from sim_backend.model.wires import WireElement, natural_wraps, taut_line, taut_path

ROPE = '<cable_material name="rope" mass_per_length="1" stretch_stiffness="1e7"/>'


def scene(tmp_path, elements, more="", **points):
    connectors = "".join(f'<connector name="{name}" trn="{trn}"/>' for name, trn in points.items())
    file = tmp_path / "scene.xml"
    file.write_text(
        f'<scene>{ROPE}{more}<body name="b" dynamical="false">{connectors}</body>\n'
        f'<wire name="w" material="rope" radius="5mm">\n{elements}</wire></scene>'
    )
    return read(file)


def test_a_wire_over_a_sheave_has_two_tangents_and_half_a_turn(tmp_path):
    elements = '<winch connector="b/a" stored="8"/><sheave connector="b/s" radius="0.2"/><node connector="b/c"/>'
    model = scene(tmp_path, elements, a="-0.2 0 0", s="0 3 0", c="0.2 1 0").model
    wire = model.wire["w"]
    assert wire.elements[1].wrap == -1
    assert wire.legs == pytest.approx((3, 2))
    assert wire.rest_length == pytest.approx(5 + 0.2 * math.pi)
    assert (model.winch["w/winch"].stored, model.winch["w/winch"].flim) == (8, math.inf)
    assert taut_line(wire.elements, model.wire_poses(wire))[:, 1].max() == pytest.approx(3.2)


def test_the_falls_between_two_blocks_do_not_cross(tmp_path):
    sheaves = "".join(f'<sheave connector="b/{name}" radius="0.2"/>' for name in "pqr")
    points = {"a": "-0.2 5 0", "p": "0 0 0", "q": "0 5 0.05", "r": "0 0 0.1", "z": "0.2 5 0.1"}
    wire = scene(tmp_path, f'<winch connector="b/a"/>{sheaves}<node connector="b/z"/>', **points).model.wires[0]
    assert [it.wrap for it in wire.elements[1:-1]] == [1, 1, 1]
    assert wire.arcs[1:-1] == pytest.approx([0.2 * math.pi] * 3)


def test_a_stated_wrap_crosses_the_belt(tmp_path):
    sheaves = '<sheave connector="b/p" radius="0.3" wrap="cw"/><sheave connector="b/q" radius="0.2" wrap="ccw"/>'
    points = {"a": "-0.3 -4 0", "p": "0 0 0", "q": "2 0 0", "z": "2.2 4 0"}
    wire = scene(tmp_path, f'<node connector="b/a"/>{sheaves}<node connector="b/z"/>', **points).model.wires[0]
    assert wire.legs[1] == pytest.approx(math.sqrt(2**2 - 0.5**2))


def test_every_leg_is_tangent_to_its_sheaves_in_any_pose():
    random = np.random.default_rng(3)
    for _ in range(50):
        poses = [Pose((3.0 * i, *random.normal(size=2)), unit_quat((6, *random.normal(size=3)))) for i in range(5)]
        sheaves = [WireElement("sheave", "", radius=random.uniform(0.05, 0.5)) for _ in range(3)]
        elements = natural_wraps([WireElement("node", ""), *sheaves, WireElement("node", "")], poses)
        path = taut_path(elements, poses)
        for i in (1, 2, 3):
            leg = np.subtract(path.arrivals[i], path.departures[i - 1])
            spoke = np.subtract(path.arrivals[i], poses[i].trn)
            assert leg @ spoke == pytest.approx(0, abs=1e-8)
            assert np.sign(np.cross(spoke, leg) @ poses[i].matrix()[:3, 2]) == elements[i].wrap


@pytest.mark.parametrize(
    ("elements", "message"),
    [
        ('<node connector="b/a"/>', "needs two ends"),
        ('<node connector="b/a"/><eye connector="b/c"/>', "cannot end here"),
        ('<node trn="1 1 1"/><winch connector="b/a"/><node connector="b/c"/>', "first or last"),
        ('<node connector="b/a"/><node connector="b/c" length="1"/>', "cannot reach"),
        ('<node connector="b/a"/><node connector="b/a"/>', "lies on the element before"),
        ('<node connector="b/a"/><node connector="b/c" length="200km"/>', "limit of 100 km"),
        ('<node connector="b/a"/><node connector="b/c" joint="lock"/>', "is for cables"),
        ('<node connector="b/a"/><sheave connector="b/c" radius="3"/><node trn="9 9 0"/>', "within its rim"),
        ('<node connector="b/a"/><sheave connector="b/c"/><node trn="9 9 0"/>', "radius"),
    ],
)
def test_an_impossible_wire_is_refused_with_its_line(tmp_path, elements, message):
    result = scene(tmp_path, elements, a="0 0 0", c="2 0 0")
    (problem,) = result.problems
    assert result.model is None
    assert message in problem.message
    assert problem.line in (2, 3)


def test_unloading_a_robot_frees_the_wire_and_keeps_its_length(tmp_path):
    elements = '<winch connector="b/a"/><eye connector="arm/tip/c"/><node trn="4 0 0"/>'
    (tmp_path / "arm.xml").write_text(
        '<namespace><body name="tip" dynamical="false"><connector name="c"/></body></namespace>'
    )
    model = scene(tmp_path, elements, '<robot name="arm" source="arm.xml"/>', a="0 3 0").model
    (wire,) = without_robot(model, "arm").wires
    assert [it.kind for it in wire.elements] == ["winch", "node", "node"]
    assert wire.rest_length == pytest.approx(7)


@pytest.mark.parametrize(("attributes", "warned"), [("", True), ('bodies="false"', False)])
def test_a_body_lighter_than_air_is_warned_of_in_a_fluid(tmp_path, attributes, warned):
    file = tmp_path / "scene.xml"
    file.write_text(
        f'<scene><fluid density="1000" {attributes}/><body name="crate" mass="1" inertia="0.2"><connector name="c"/>'
        '<box name="s" size="1"/><attach connector="c" shape="s"/></body></scene>'
    )
    assert any("lighter than air" in it.message for it in read(file).problems) == warned
