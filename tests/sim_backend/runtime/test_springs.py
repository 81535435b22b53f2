"""A spring's force follows from its stretch, so it can be read before any step."""

import pytest

import linkwork
from sim_backend.runtime.simulator import Simulator

SCENE = """<scene format="1"><gravity accel="0 0 0"/>
  <body name="a" dynamical="false"><connector name="c"/></body>
  <body name="b" mass="100" inertia="1" trn="0.3 0 0"><connector name="c"/></body>
  <spring name="s" sock="a/c" plug="b/c" spring="200" {}/>
</scene>"""


def test_a_spring_has_hookes_force_at_the_start_after_a_move_and_after_a_reset(write):
    with linkwork.Simulation() as sim:
        sim.load(write("spring.xml", SCENE.format('length="0.1"')))
        assert sim.get("s.effort") == pytest.approx(-40)
        sim.step()
        assert sim.get("s.effort") == pytest.approx(-40, rel=1e-3)
        sim.set("b.trn", (0.05, 0, 0))
        assert sim.get("s.effort") == pytest.approx(10)
        sim.reset()
        assert sim.get("s.effort") == pytest.approx(-40)


@pytest.mark.parametrize("attributes", ['length="0.1"', 'length="0.1" enabled="false"', ""])
def test_the_first_frame_has_the_force_that_the_first_step_finds(write, attributes):
    with Simulator() as sim:
        rail = '<slider name="rail" sock="a/c" plug="b/c" pos="0.3"/><spring'
        sim.load(str(write("spring.xml", SCENE.format(attributes).replace("<spring", rail))))
        before = [it.effort for it in sim.frame().axes]
        sim.tick(last=True)
        assert before == pytest.approx([it.effort for it in sim.frame().axes], rel=1e-3, abs=1e-9)
        assert any(before) == ("false" not in attributes)


def test_an_edit_of_the_stiffness_shows_at_once(write):
    with Simulator() as sim:
        sim.load(str(file := write("spring.xml", text := SCENE.format('length="0.1"'))))
        sim.reread({str(file): text.replace("200", "300")})
        assert sim.get("s.effort") == pytest.approx(-60)
