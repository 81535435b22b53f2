"""A cable's own impacts are solved with one model, whatever the step."""

import numpy as np
import pytest
from cable_scenes import ROPE, G, cable, material, solid, through

from sim_backend.api import Simulation


def opened(write, content, timestep):
    sim = Simulation(timestep)
    sim.load(write("s.xml", f'<scene format="1" up="y">{content}</scene>'))
    return sim


def peak_tension(write, timestep, segment):
    """A stiff and well damped rope falls 0.3 m across a bar."""
    bar = solid("bar", 'cylinder radius="0.04" height="0.8"', (0, 1, 0), friction=0.5)
    hemp = material(density=750, young="0.3MPa", young_stretch="500MPa", damping=0.03)
    rope = cable(through([(-0.3, 1.35, 0), (0.4, 1.35, 0)]), friction=0.5, radius=0.008, segment_length=segment)
    with opened(write, bar + hemp + rope, timestep) as sim:
        sim.advance(0.2)
        peak = 0.0
        while sim.time < 0.27:
            sim.step()
            peak = max(peak, sim.get("rod.tension").max())
    return peak


def test_the_spike_of_a_slap_is_the_same_at_a_shorter_step_and_with_shorter_segments(write):
    converged = peak_tension(write, 1 / 3840, 0.0075)
    assert converged > 5 * 750 * np.pi * 0.008**2 * 0.7 * G
    for timestep, segment in (1 / 240, 0.015), (1 / 240, 0.0075), (1 / 960, 0.015):
        assert peak_tension(write, timestep, segment) == pytest.approx(converged, rel=0.25)


@pytest.mark.parametrize("timestep", [1 / 240, 2e-5])
def test_friction_keeps_to_coulombs_law_at_any_step(write, timestep):
    belt = solid("belt", 'box size="4 0.1 1"', (0, 0.95, 0), more='vel="0.2 0 0"')
    with opened(write, belt + ROPE + cable(through([(0, 1.005, 0), (0.1, 1.005, 0)])), timestep) as sim:
        sim.advance(0.05)
        assert sim.get("rod.points[0]") == pytest.approx(0.3 * G * 0.05**2 / 2, rel=0.1)


@pytest.mark.parametrize("timestep", [1 / 240, 2e-5])
def test_a_cable_that_falls_flat_does_not_bounce_at_any_step(write, timestep):
    with opened(write, "<ground/>" + ROPE + cable(through([(0, 0.055, 0), (0.05, 0.055, 0)])), timestep) as sim:
        sim.advance(0.105)
        heights = []
        for _ in range(12):
            sim.advance(1 / 240)
            heights.append(sim.get("rod.points[1]"))
    assert heights == pytest.approx([0.005] * 12, abs=1e-3)


@pytest.mark.parametrize(("geom", "friction"), [('friction="0.1"', 1.0), ('friction="0.1" priority="1"', 0.1)])
def test_on_an_mjcf_geom_it_has_the_friction_of_a_geom_without_priority(write, geom, friction):
    write("slab.xml", f'<mujoco><worldbody><geom type="box" size="1 1 0.05" {geom}/></worldbody></mujoco>')
    slab = '<robot name="slab" source="slab.xml"/><gravity accel="5 0 -10"/>'
    rope = cable(through([(0, 0, 0.055), (0.1, 0, 0.055)]), friction=1)
    with Simulation() as sim:
        sim.load(write("s.xml", f'<scene format="1" up="z">{slab}{ROPE}{rope}</scene>'))
        sim.advance(0.4)
        assert sim.get("rod.points[0]") == pytest.approx(max(5 - 10 * friction, 0) * 0.4**2 / 2, abs=0.005)
