import math

import pytest

import linkwork

TWO_LIMBS = """2

upperarm 1.0 3
T   0.0 1.0 0.0    0.0 1.0    0.5    1.0
R   0.0 1.0 0.0    0.0 0.0    0.0    0.5
R   0.0 0.0 1.0    0.0 0.0    1.57   2.0

lowerarm 0.5 1
R   0.0 0.0 1.0    0.0 0.0    0.0    0.5
"""
TIP = (-1.5 * math.sin(1.57), 0.5 + 1.5 * math.cos(1.57), 0)


@pytest.mark.parametrize(
    "text",
    [
        TWO_LIMBS,
        "\ufeff" + TWO_LIMBS.replace("\n", "\r\n"),
        "\n \n" + TWO_LIMBS.replace(" ", "\t ").replace("\n", " \n\n").rstrip(),
        TWO_LIMBS.lower().replace("\n", "\r"),
    ],
)
def test_a_limb_file_starts_at_rest_however_it_was_typed(sim, write, text):
    sim.load(write("arm.txt", text))
    assert sim.get("tip.trn") == pytest.approx(TIP, abs=1e-9)
    assert sim.model.axis["arm/upperarm_0"].range == (0.5, 1.5)
    assert not sim.model.axis["arm/lowerarm_0"].limited
    assert not sim.problems


def test_the_least_h_is_the_one_that_slsqp_finds(sim, write):
    sim.load(write("arm.txt", TWO_LIMBS))
    values = list(sim.solve_ik("tip", (-0.8, 1.4, 0.6)).joints.values())
    assert values == pytest.approx([0.5, 0.6435, 1.1510, -0.9764], abs=1e-4)
    terms = zip(values, (0.5, 0, 1.57, 0), (1, 0.5, 2, 0.5), strict=True)
    assert sum(stiffness * (q - rest) ** 2 for q, rest, stiffness in terms) == pytest.approx(1.0349, abs=1e-4)


def test_mass_goes_with_length_and_drives_hold_the_pose(sim, write):
    sim.load(write("arm.ARM", TWO_LIMBS))
    assert sim.get("upperarm.mass") == 2 * sim.get("lowerarm.mass")
    assert sim.get("arm.com")[0] == pytest.approx(TIP[0] / 2, abs=1e-6)
    sim.advance(1)
    assert sim.get("tip.trn") == pytest.approx(TIP, abs=1e-3)


def test_limbs_pass_through_the_ground_and_one_another(sim, write):
    sim.load(write("arm.txt", TWO_LIMBS))
    sim.set("upperarm_2.pos", math.pi)
    sim.set("lowerarm_0.pos", math.pi)
    sim.advance(0.5)
    assert sim.get("lowerarm.trn") == pytest.approx((0, -0.5, 0), abs=1e-3)
    assert sim.get("tip.trn") == pytest.approx((0, 0, 0), abs=1e-3)


def test_a_limb_file_stands_upright_in_a_scene_where_z_is_up(sim, write):
    write("arm.txt", TWO_LIMBS)
    sim.load(write("scene.xml", '<scene format="1" up="z"><robot name="a" source="arm.txt"/></scene>'))
    assert sim.get("a/tip.trn") == pytest.approx((TIP[0], 0, TIP[1]), abs=1e-9)


def test_limbs_may_share_a_name_or_have_no_joint(sim, write):
    sim.load(write("arm.txt", "3\nR 1 1\nR 0 0 2 0 0 0 0\nR 1 0\ntip 0 1\nT 1 0 0 0 0 0.25 0"))
    assert sim.get("arm/tip.trn") == pytest.approx((0.25, 2, 0))
    assert [problem.line for problem in sim.problems] == [4, 5]


@pytest.mark.parametrize(
    ("old", "new", "line", "cause"),
    [
        ("2\n\n", "3\n\n", 1, "given as 3, but the file has 2"),
        ("2\n\n", "1\n\n", 1, "given as 1, but the file has 2"),
        ("2\n\n", "", 1, "starts with the number of limbs"),
        ("2\n\n", "2000\n\n", 1, "from 1 to 120"),
        ("1.0 3", "1.0 2", 3, "given as 2, but it has 3"),
        ("0.5 1\n", "0.5 2\n", 8, "given as 2, but it has 1"),
        ("0.5 1\n", "-0.5 1\n", 8, "negative"),
        ("R   0.0 1.0 0.0", "R   0.0 0.0 0.0", 5, "axis cannot be zero"),
        ("1.57   2.0", "1.57", 6, "seven numbers"),
        ("1.57", "1,57", 6, "with a point"),
        ("1.57", "nan", 6, "at most"),
        ("2.0\n", "-2.0\n", 6, "stiffness cannot be negative"),
        ("T  ", "P  ", 4, 'not "P"'),
    ],
)
def test_an_error_names_its_line_and_cause(sim, write, old, new, line, cause):
    with pytest.raises(linkwork.LinkworkError, match=rf"^arm.txt:{line}: .*{cause}") as error:
        sim.load(write("arm.txt", TWO_LIMBS.replace(old, new, 1)))
    assert len(error.value.problems) == 1
