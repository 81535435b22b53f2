import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from sim_backend.model.joints import Axis
from sim_backend.model.pose import rotate, rotation_matrix

ENDS = 'sock="a/c" plug="b/c"'
TURNS = "swing1 swing2 twist"


@pytest.mark.parametrize(
    ("tag", "axes", "ball"),
    [
        ("hinge", "twist", False),
        ("slider", "z", False),
        ("balljoint", TURNS, True),
        ("universaljoint", "swing1 swing2", False),
        ("fixjoint", "", False),
        ("joint6", "", False),
        ("freejoint", f"x y z {TURNS}", True),
        ("spring", f"x y z {TURNS}", True),
        ("point_to_point", TURNS, True),
        ("point_to_line", f"z {TURNS}", True),
        ("point_to_plane", f"x y {TURNS}", True),
        ("line_to_line", "z twist", False),
        ("plane_to_plane", "x y twist", False),
        ("distance", "", False),
        ("conic_limit", "", False),
    ],
)
def test_each_spelling_frees_its_own_axes(model, pair, tag, axes, ball):
    (joint,) = model(f"{pair}<{tag} {ENDS}/>").joints
    assert ([axis.name for axis in joint.axes], joint.ball, joint.kind) == (axes.split(), ball, tag)
    assert joint.places == (tag not in ("distance", "conic_limit"))


def test_an_axis_takes_the_units_of_the_way_it_moves(model, pair):
    text = (
        f'<attr unit_length="mm" unit_rotation="deg" range="-20 30" spring="3e6" flim="4e6"/><joint6 {ENDS} collide="1"'
    )
    text += ' break_force="2kN" break_torque="5e6"><axis name="twist" pos="10"/><axis name="Y" pos="10"/></joint6>'
    (joint,) = model(pair + text).joints
    y, twist = joint.axes
    assert (*y.range, y.pos, y.spring, y.flim) == pytest.approx((-0.02, 0.03, 0.01, 3e6, 4e3))
    assert (*twist.range, twist.pos) == pytest.approx(np.radians([-20, 30, 10]))
    assert (twist.spring, twist.flim) == pytest.approx((3 * 180 / math.pi, 4))
    assert (joint.collide, joint.break_force, joint.break_torque) == (True, 2000, pytest.approx(5))


def test_every_attribute_of_a_hinge_reaches_its_axis(model, pair):
    text = (
        'range="-1 2" vrange="-3 4" flim="5" spring="6" damper="7" pos="0.5" vel="1.5" targetpos="0.25" targetvel="8"'
    )
    (joint,) = model(f'{pair}<hinge {ENDS} {text} cyclic="FALSE" rest="0.75" ik_stiffness="9" ik_locked="1"/>').joints
    assert joint.axes == (Axis("twist", (-1, 2), (-3, 4), 5, 6, 7, 0.5, 1.5, 0.25, 8, False, 0.75, 9, True),)


@pytest.mark.parametrize("joint", ["balljoint pos", "freejoint ori"])
def test_a_free_rotation_starts_at_the_orientation_given(model, pair, joint):
    found = model(f'{pair}<{joint}="2.5@1 2 -2" {ENDS}/>')
    expected = Rotation.from_rotvec(np.array([1, 2, -2]) * 2.5 / 3).as_matrix()
    np.testing.assert_allclose(rotation_matrix(found.body["r/b"].pose.rot), expected, atol=1e-12)


def test_a_spring_drives_only_the_sliding_axes(model, pair):
    (joint,) = model(f'{pair}<spring {ENDS} spring="2[N/mm]" damper="3"/>').joints
    assert [(axis.spring, axis.damper) for axis in joint.axes] == [(2000, 3)] * 3 + [(0, 0)] * 3


def test_mates_keep_their_bounds(model, pair):
    assert model(f'{pair}<distance {ENDS} distance="20cm"/>').joints[0].distance == (0.2, 0.2)
    assert model(f'{pair}<distance {ENDS} range="0 2"/>').joints[0].distance == (0, 2)
    assert model(f'{pair}<conic_limit {ENDS} angle="90deg"/>').joints[0].cone == math.pi / 2
    assert model(f'{pair}<point_to_plane {ENDS} range="1 2"/>').axis["r/point_to_plane/z"].range == (1, 2)


def test_a_start_outside_the_range_moves_to_the_limit_with_a_warning(reading, pair):
    result = reading(f'{pair}<slider {ENDS} range="1 2" pos="3"/>')
    assert result.model.body["r/b"].pose.trn == pytest.approx((0, 0, 2))
    assert "outside the range" in result.problems[0].message


def test_a_gear_names_axes_and_its_offset_takes_the_units_of_down(model, pair):
    text = f'<attr unit_length="mm"/>{pair}<body name="d"><connector name="c"/></body><universaljoint name="u" {ENDS}'
    text += ' pos="0 2"/><joint6 name="rack" sock="a/c" plug="d/c"><axis name="x"/></joint6>'
    found = model(text + '<gear up="u/swing2" down="rack/x" ratio="10mm" offset="5" type="pos"/>')
    assert (found.gears[0].up, found.gears[0].down) == ("r/u/swing2", "r/rack")
    assert found.body["r/d"].pose.trn == pytest.approx((0.025, 0, 0))


@pytest.mark.parametrize(
    ("text", "z", "x"),
    [
        ('axis="0 2 0" normal="0 1 1"', (0, 1, 0), (0, 0, 1)),
        ('axis="-x"', (-1, 0, 0), (0, 1, 0)),
        ('normal="y"', (0, 0, 1), (0, 1, 0)),
        ('normal="z"', (0, 1, 0), (0, 0, 1)),
    ],
)
def test_a_connector_has_its_axis_as_z_and_its_normal_as_x(model, text, z, x):
    rot = model(f"<body><connector {text}/></body>").connectors[0].pose.rot
    assert (*rotate(rot, (0, 0, 1)), *rotate(rot, (1, 0, 0))) == pytest.approx((*z, *x))


def test_a_contact_group_takes_its_links_or_all_at_its_level_and_below(model, pair):
    text = '<namespace name="n"><contact_group all_bodies="true" enable="false"/><body/><namespace><body/></namespace>'
    groups = model(f'{pair}{text}</namespace><contact_group><link path="a"/><link path="../n/body"/></contact_group>')
    assert [(it.bodies, it.enable) for it in groups.contact_groups] == [
        (("r/n/body", "r/n/namespace/body"), False),
        (("r/a", "r/n/body"), True),
    ]
