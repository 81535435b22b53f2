"""Bodies whose weight is partly or wholly cancelled, against closed forms."""

import pytest

G = 9.80665


def ball(share):
    return f'<body name="b" mass="3" center="0.2 0 0.1" trn="0 2 0" gravity_compensation="{share}"/>'


def arm(share, joint):
    return f"""
    <body name="post" dynamical="false"><connector name="c"/></body>
    <body name="link" mass="3" inertia="0.02" center="0.4 0 0" gravity_compensation="{share}">
      <connector name="c"/>
    </body>
    <hinge name="j" sock="post/c" plug="link/c" {joint}/>"""


@pytest.mark.parametrize("share", [0.25, 1, 3])
def test_a_body_falls_under_the_weight_that_is_left_without_turning_and_keeps_its_energy(scene, share):
    sim, left = scene(ball(share)), (1 - share) * G
    sim.advance(0.5)
    assert sim.get("b.trn") == pytest.approx((0, 2 - left * 0.5**2 / 2, 0), abs=1e-9)
    assert sim.get("b.vel") == pytest.approx((0, -left * 0.5, 0), abs=1e-9)
    assert sim.get("b.kinetic_energy") + sim.get("b.potential_energy") == pytest.approx(3 * left * 2, abs=1e-9)


@pytest.mark.parametrize("share", [0.25, 1])
def test_a_drive_holds_only_the_weight_that_is_left(scene, share):
    sim = scene(arm(share, 'spring="1e5" damper="500"'))
    sim.advance(1)
    assert sim.get("j.effort") == pytest.approx((1 - share) * 3 * G * 0.4, rel=1e-4, abs=1e-9)


def test_a_floating_body_that_sleeps_falls_once_an_edit_takes_its_compensation_away(scene, tmp_path):
    sim, file = scene(ball(1)), tmp_path / "scene.xml"
    sim.advance(2)
    sim.reread({str(file): file.read_text().replace('compensation="1"', 'compensation="0.5"')})
    sim.advance(0.5)
    assert sim.get("b.vel[1]") == pytest.approx(-G / 2 * 0.5)


@pytest.mark.parametrize(
    ("share", "spring", "weak"), [(0, "", True), (0.9, "", False), (0, 'passive_spring="2" passive_rest="5.5"', False)]
)
def test_a_drive_that_presses_on_a_stop_is_too_weak_only_for_the_weight_that_is_left(scene, share, spring, weak):
    sim = scene(arm(share, f'spring="100" damper="5" flim="4" targetpos="1" range="-0.1 0.1" {spring}'))
    sim.advance(3)
    assert [it.kind for it in sim.notices] == ["weak drive"] * weak
