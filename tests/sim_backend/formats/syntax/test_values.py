import contextlib
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from sim_backend.formats import parse_quantity, parse_rotation
from sim_backend.formats.syntax import units as u
from sim_backend.formats.syntax.values import real
from sim_backend.model.pose import rotation_matrix
from sim_backend.model.source import LinkworkError

MILLIMETRES = u.Units(length=1e-3)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1+2*3", 7),
        ("(1+2)*3", 9),
        ("8/4/2", 1),
        ("1-2-3", -4),
        ("-2^2", -4),
        ("2^3^2", 512),
        ("2^-1", 0.5),
        ("2*-3", -6),
        ("1e-3m", 0.001),
        (".5E1", 5),
        ("5.", 5),
        ("−3", -3),
        ("45*cos(+30deg)", 45 * math.sqrt(3) / 2),
        ("log(exp(2))+sqrt(9)+tan(pi/4)", 6),
        ("50 deg", math.radians(50)),
        ("50°", math.radians(50)),
        ("(1+2)cm", 0.03),
        ("0.5[g/cm^3]", 500),
        ("0.5[g/cmˆ3]", 500),
        ("3[mNm*s/deg]", 0.003 * 180 / math.pi),
        ("6[1/min]", 0.1),
        ("2hour+1h+30min+1second", 12601),
        ("2kgfcm", 0.196133),
        ("2kg*1G-1kgf", 9.80665),
        ("200MPa", 2e8),
        ("25%", 0.25),
    ],
)
def test_an_expression_has_its_value_in_si(text, value):
    assert parse_quantity(text) == pytest.approx(value)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a number is missing"),
        ("1+", "a number is missing"),
        ("(1", r'"\)" is missing'),
        ("1,5", "decimals with a point"),
        ("5mmm", 'not a unit. Did you mean "mm"'),
        ("2pi", "Multiply"),
        ("9.8m/s^2", "brackets"),
        ("1/0", "divides by zero"),
        ("sqrt(-1)", "no real value"),
        ("(-8)^0.5", "no real value"),
        ("9^9^9", "too large"),
        ("1e999-1e999", "too large"),
        ("nan", "not a number"),
        ("inf", "not a number"),
        ("1kg+1m", "cannot be added"),
        ("2^1m", "exponent"),
        ("(" * 500 + "1" + ")" * 500, "nested deeper"),
        ("-" * 500 + "1", "nested deeper"),
        ("__import__('os')", "not a number"),
    ],
)
def test_a_bad_expression_names_its_cause(text, cause):
    with pytest.raises(LinkworkError, match=cause):
        parse_quantity(text)


def test_a_bare_number_is_scaled_by_its_dimension():
    assert real("1000000", u.ANGULAR_DAMPING, MILLIMETRES) == pytest.approx(1)
    assert real("10000000", u.ANGULAR_STIFFNESS, MILLIMETRES) == pytest.approx(10)
    assert real("10Nm", u.ANGULAR_STIFFNESS, MILLIMETRES) == 10
    assert real("40*cos(60deg)", u.LENGTH, MILLIMETRES) == pytest.approx(0.02)
    assert real("40*50%", u.LENGTH, MILLIMETRES) == pytest.approx(0.02)


def test_a_sum_of_a_bare_number_and_a_length_is_refused_only_where_it_is_ambiguous():
    assert real("0.1+5mm", u.LENGTH) == pytest.approx(0.105)
    with pytest.raises(LinkworkError, match="Give both a unit"):
        real("100+5mm", u.LENGTH, MILLIMETRES)


def test_the_seconds_may_be_left_out_of_a_speed_or_a_damper():
    assert (real("180deg", u.ANGULAR_SPEED), real("5mm", u.SPEED), real("2Nm", u.ANGULAR_DAMPING)) == (
        math.pi,
        0.005,
        2,
    )


def test_a_unit_of_another_kind_is_refused():
    with pytest.raises(LinkworkError, match="in kg, where a value in m is needed"):
        parse_quantity("5kg", u.LENGTH)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("-90deg@y*-15deg@x", Rotation.from_euler("YX", [-90, -15], degrees=True)),
        (" 2*45deg @ z * 3*10deg@-X", Rotation.from_euler("ZX", [90, -30], degrees=True)),
        ("120deg@1 1 1", Rotation.from_matrix([[0, 0, 1], [1, 0, 0], [0, 1, 0]])),
        ("1@0 0 2*3", Rotation.from_euler("z", 1)),
        ("1@0 0 (2*3)*2*0.25@y", Rotation.from_euler("ZY", [1, 0.5])),
        ("1 0 0 1", Rotation.from_euler("z", 90, degrees=True)),
        ("1 0 0 1 * 1 1 0 0*1@y", Rotation.from_euler("ZXY", [math.pi / 2, math.pi / 2, 1])),
        ("1@x*1 0 0 1", Rotation.from_euler("XZ", [1, math.pi / 2])),
        ("0 1 0 -1*1 0 0 0 0 1", Rotation.from_euler("z", 90, degrees=True)),
    ],
)
def test_each_form_of_rotation_agrees_with_scipy(text, expected):
    np.testing.assert_allclose(rotation_matrix(parse_rotation(text)), expected.as_matrix(), atol=1e-12)


@pytest.mark.parametrize(
    "text",
    ["", "90deg", "0 0 0", "0 0 0 0", "1@0 0 0", "1@w", "1@x*", "1m@x", "1 0 0 0 1 0 0 0 -1", "1 1 1 1 1 1 1 1 1"],
)
def test_what_is_no_rotation_is_refused(text):
    with pytest.raises(LinkworkError):
        parse_rotation(text)


PIECES = [*"0129.eE+-*/^()[]@ ,%xyz²٣", "1e308", "pi", "sin", "log", "sqrt", "mm", "deg", "kg", "1 0 0 ", "@x*"]


@settings(max_examples=1000)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join) | st.text(max_size=8))
def test_any_text_gives_a_finite_value_or_an_error(text):
    with contextlib.suppress(LinkworkError):
        assert math.isfinite(parse_quantity(text))
    with contextlib.suppress(LinkworkError):
        assert math.hypot(*parse_rotation(text)) == pytest.approx(1)


@given(st.floats(-1e30, 1e30))
def test_a_printed_number_reads_back_exactly(number):
    assert parse_quantity(repr(number)) == number
