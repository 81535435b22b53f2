"""At its default segment length, a cable runs round a bend that is tighter than a segment is long without catching."""

import math

import numpy as np
import pytest
import trimesh
from hauling import DENSITY, MASS, RADIUS, haul, hauled, rope
from wire_scenes import GRAVITY, element, frame, load, scene, surface

BENDS = {
    "pin": ('cylinder radius="0.001" height="1"', 0.001),
    "bar": ('cylinder radius="0.015" height="1"', 0.015),
    "square bar": ('box size="0.008 0.008 1"', 0.004),
    "beam": ('box size="0.2 0.02 1"', 0.01),
    "plate": ('box size="0.002 0.1 1"', 0.05),
    "hexagon": ('mesh filename="prism6.stl"', 0.02),
    "faceted bar": ('mesh filename="prism24.stl"', 0.02),
}


def over(name, **more):
    shape, top = BENDS[name]
    return hauled(f'<{shape} name="s"/><attach connector="top" shape="s" pmat="../p"/>', "", top + RADIUS, **more)


@pytest.fixture
def opened(sim, write, tmp_path):
    for sides in (6, 24):
        trimesh.creation.cylinder(0.02, 1, sections=sides).export(tmp_path / f"prism{sides}.stl")

    def load_text(text):
        sim.load(write("s.xml", text))
        return sim

    return load_text


@pytest.mark.parametrize("friction", [0, 0.3])
@pytest.mark.parametrize("name", BENDS)
def test_a_limp_rope_keeps_to_the_capstan_equation_at_every_moment(opened, name, friction):
    sim = opened(over(name, friction=friction))
    ratios, turns = haul(sim)
    assert ratios == pytest.approx(np.exp(friction * turns), rel=0.02)
    assert ratios.mean() == pytest.approx(np.exp(friction * turns).mean(), rel=0.005)
    assert not sim.notices


@pytest.mark.parametrize("seed", range(6))
def test_an_elastic_cable_of_any_stiffness_loses_no_tension_on_a_smooth_shape(opened, seed):
    random = np.random.default_rng(seed)
    sim = opened(over(random.choice(list(BENDS)), stiffness=10 ** random.uniform(-4, -1.5)))
    assert haul(sim, speed=0.36)[0].mean() == pytest.approx(1, abs=0.015)
    assert not sim.notices


@pytest.mark.parametrize("stiffness", [1e-6, 1e-4, 1e-2])
def test_a_guide_takes_no_tension_from_a_cable_that_turns_sharply_in_it(opened, stiffness):
    sim = opened(hauled("", element("node", "frame/top", joint="slide"), 0, stiffness=stiffness))
    ratios = haul(sim)[0]
    assert ratios.mean() == pytest.approx(1, abs=0.01)
    assert ratios.std() < 0.05
    assert not sim.notices


def with_second_cable(text, stuff, nodes):
    second = f'<cable name="rail" material="{stuff}" radius="{RADIUS}" pmat="p">{nodes}</cable>'
    return text.replace("</scene>", f'<cable_material name="steel" young="200GPa" density="7800"/>{second}</scene>')


@pytest.mark.parametrize("friction", [0, 0.3])
def test_a_limp_rope_keeps_to_the_capstan_equation_over_a_straight_cable_too(opened, friction):
    ends = "".join(f'<connector name="{name}" trn="0 {y} 0" rot="-90deg@x"/>' for name, y in (("u", -0.11), ("w", 0.1)))
    nodes = element("node", "frame/u", joint="lock") + element("node", "frame/w", joint="lock")
    sim = opened(with_second_cable(hauled(ends, "", 2 * RADIUS, friction), "steel", nodes))
    ratios, turns = haul(sim)
    assert ratios == pytest.approx(np.exp(friction * turns), rel=0.02)
    assert not sim.notices


def test_a_rope_that_is_jerked_through_a_sling_stays_in_it(opened):
    nodes = element("node", "frame/u") + '<node trn="0 0 0"/>' + element("node", "frame/w")
    text = with_second_cable(hauled("", "", 0.02, 0.3, 1e-4, u="0 -0.1 0.1", w="0 0.1 0.1"), "rope", nodes)
    text = text.replace("<cable ", '<cable segment_length="0.01" ').replace(f'"{DENSITY}"', '"0.05"')
    sim = opened(text)
    sim.advance(0.8)
    assert sim.get("cord.contact_force").sum() > MASS * GRAVITY / 2
    assert "crush" not in {it.kind for it in sim.notices}


@pytest.mark.parametrize("name", BENDS)
@pytest.mark.parametrize("segment", [0.04, 0.1])
def test_a_rope_of_long_segments_does_not_fall_through_what_it_hangs_on(opened, name, segment):
    sim = opened(over(name).replace("<cable ", f'<cable segment_length="{segment}" '))
    sim.set("a.vel", (0.05, 0, -0.1))
    sim.advance(4)
    assert sim.get("cord.points")[:, 2].max() > -segment


def test_the_length_of_a_cable_includes_its_way_round_the_bend(opened):
    sim = opened(over("square bar"))
    sim.advance(4)
    stretch = MASS * GRAVITY / 80e3
    assert sim.get("cord.length") == pytest.approx(sim.get("cord.rest_length") * (1 + stretch), abs=2e-5)


def test_a_rope_reports_the_bend_of_a_bar_whose_radius_is_one_segment(opened):
    sim = opened(over("bar"))
    haul(sim)
    assert sim.get("cord.min_bend_radius") == pytest.approx(0.015 + RADIUS, rel=0.01)


def looped(pulley, mass, inertia, ends):
    """A rope that is laid half a turn round a grippy pulley of 15 mm radius: over it, or under it if `pulley` is -1."""
    angles = np.linspace(math.pi, 0, 9)
    half_turn = "".join(f'<node trn="{0.02 * math.cos(it)} 0 {pulley * 0.02 * math.sin(it)}"/>' for it in angles)
    cable, figures = rope(element("node", "a/c") + half_turn + element("node", "b/c"))
    wheel = frame("wheel", '<cylinder name="s" radius="0.015" height="0.1"/>', axis="0 0 0")
    wheel = wheel.replace('dynamical="false"', f'mass="{mass}" inertia="{inertia}"')
    wheel += '<attach connector="wheel/axis" shape="wheel/s" pmat="p"/>'
    return scene(surface("p", 1) + wheel + ends + cable.replace("<cable ", '<cable routing="path" '), **figures)


def test_a_small_pulley_turns_with_the_rope_and_adds_its_inertia(opened):
    axle = frame(top="0 0 0") + '<hinge name="pin" sock="frame/top" plug="wheel/axis"/>'
    sim = opened(looped(1, 0.05, 1e-3, axle + load("a", 5, "-0.02 0 -0.5") + load("b", 4, "0.02 0 -1")))
    sim.advance(0.3)
    before = sim.get("b.vel[2]")
    sim.advance(0.6)
    assert (sim.get("b.vel[2]") - before) / 0.6 == pytest.approx(GRAVITY / (9 + 1e-3 / 0.02**2), rel=0.01)
    assert abs(sim.get("pin.vel")) * 0.02 == pytest.approx(sim.get("b.vel[2]"), rel=0.01)


@pytest.mark.parametrize("mass", [0.02, 10])
def test_a_pulley_that_hangs_in_a_rope_rises_at_half_its_speed(opened, mass):
    ends = "".join(
        f'<body name="{name}" dynamical="false" trn="{x} 0 0.5"><connector name="c"/></body>'
        for name, x in (("a", -0.02), ("b", 0.02))
    )
    upright = frame(top="0 0 0") + '<plane_to_plane name="upright" sock="frame/top" plug="wheel/axis"/>'
    sim = opened(looped(-1, mass, mass * 2e-4, ends + upright))
    sim.advance(0.5)
    sim.set("b.vel", (0, 0, 0.2))
    sim.advance(0.5)
    height, carried = sim.get("wheel.trn[2]"), []
    for _ in range(96):
        sim.step()
        carried.append(-sim.cables.strand("cord").anchor_loads[:, 2].sum())
    assert (sim.get("wheel.trn[2]") - height) / 0.4 == pytest.approx(0.1, rel=0.01)
    assert np.mean(carried) == pytest.approx((mass + sim.get("cord.mass")) * GRAVITY, rel=0.01)


def test_a_limp_cable_that_is_laid_with_a_corner_in_a_guide_starts_without_a_shock(opened):
    cable, figures = rope(
        element("node", "frame/a") + element("node", "frame/top", joint="slide") + element("node", "b/c")
    )
    sim = opened(
        scene(frame(a="-0.5 0 0", top="0 0 0") + surface("p", 0) + load("b", MASS, "0 0 -0.5") + cable, **figures)
    )
    peak = 0.0
    for _ in range(120):
        sim.step()
        peak = max(peak, sim.get("cord.tension").max())
    assert peak < 4 * MASS * GRAVITY  # A load that is let go on an unstretched rope gives twice its weight.
    sim.command("equilibrate")
    sim.step()
    assert np.linalg.norm(sim.cables.strand("cord").anchor_loads[0, :3]) == pytest.approx(MASS * GRAVITY, rel=0.02)
    assert not sim.notices
