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


@pytest.mark.parametrize("steps", [0, 5])
@pytest.mark.parametrize(
    ("signal", "value"), [("spring", 300), ("targetpos", 0.25), ("damper", 500), ("targetvel", 2), ("flim", 7)]
)
def test_a_setting_that_is_written_shows_in_the_force_before_the_next_step(write, steps, signal, value):
    with linkwork.Simulation() as sim:
        sim.load(write("spring.xml", SCENE.format('length="0.1" damper="3"')))
        sim.set("b.vel", (0.5, 0, 0))
        sim.step(steps)
        sim.set(f"s.{signal}", value)
        now = {name: sim.get(f"s.{name}") for name in ("spring", "targetpos", "pos", "damper", "targetvel", "vel")}
        force = now["spring"] * (now["targetpos"] - now["pos"]) + now["damper"] * (now["targetvel"] - now["vel"])
        force = max(force, -sim.get("s.flim"))
        moment = sim.snapshot()
        for _ in range(2):
            assert [sim.get("s.effort"), sim.get("s.power")] == pytest.approx([force, force * now["vel"]])
            assert sim.get("s.force") == pytest.approx((force, 0, 0))
            sim.step()
            sim.restore(moment)


@pytest.mark.parametrize("attributes", ['length="0.1"', ""])
def test_the_force_on_the_plug_is_that_of_the_next_step_at_the_start_and_after_a_move(write, attributes):
    turned = SCENE.replace('dynamical="false"', 'dynamical="false" rot="40deg@1 2 3"')
    with linkwork.Simulation(1e-4) as sim:
        sim.load(write("spring.xml", turned.format(attributes)))
        for place in (None, (0.1, 0.2, -0.3)):
            if place:
                sim.set(*(("b.trn", place) if attributes else ("s/x.targetpos", 0.2)))
            before = sim.get("s.force")
            sim.step()
            assert before == pytest.approx(sim.get("s.force"), abs=1e-3)
        assert abs(before).max() > 10


def test_a_disabled_spring_has_no_force_whatever_is_written(write):
    with linkwork.Simulation() as sim:
        sim.load(write("spring.xml", SCENE.format('length="0.1" enabled="false"')))
        sim.set("s.spring", 300)
        assert (sim.get("s.effort"), *sim.get("s.force")) == (0, 0, 0, 0)
        sim.set("s.enabled", 1)
        assert (sim.get("s.effort"), *sim.get("s.force")) == pytest.approx((-60, -60, 0, 0))
