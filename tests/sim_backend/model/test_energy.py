"""Power and energy, against theory."""

import pytest
from study_scenes import G

import linkwork

ARM = """<namespace name="arm">
  <body name="post" dynamical="false" trn="0 2 0"><connector name="pivot"/></body>
  <body name="beam" mass="2" inertia="0.01 0.02 0.03" center="0.3 0 0"><connector name="pivot"/></body>
  <hinge name="drive" sock="post/pivot" plug="beam/pivot" damper="2" targetvel="6"/>
</namespace>"""


def test_the_work_of_a_drive_is_the_gain_in_energy(write):
    with linkwork.Simulation(0.0005) as sim:
        sim.load(write("arm.xml", ARM))
        assert sim.get("potential_energy") == pytest.approx(2 * G * 2)
        work = 0.0
        for _ in range(1000):
            sim.step()
            work += sim.get("drive.power") * sim.timestep
        kinetic = (0.03 + 2 * 0.3**2) * sim.get("drive.vel") ** 2 / 2
        assert [sim.get(f"{owner}kinetic_energy") for owner in ("", "arm.", "beam.")] == pytest.approx(
            [kinetic] * 3, rel=1e-4
        )
        assert kinetic + sim.get("arm.potential_energy") - 2 * G * 2 == pytest.approx(work, rel=0.005)


def test_a_turned_body_spins_about_its_own_axis(write):
    body = '<body name="top" mass="1" inertia="0.02 0.03 0.04" rot="90deg@z"/>'
    with linkwork.Simulation() as sim:
        sim.load(write("top.xml", f"<scene>{body}</scene>"))
        sim.set("top.angvel", (0, 10, 0))
        assert sim.get("top.kinetic_energy") == pytest.approx(0.02 * 10**2 / 2)
