"""Time cables through the public API, beside MuJoCo's rod, which the `bench` extra installs.

Run `.venv/bin/python benchmarks/cables.py`. Times are of the processor, and each is the least of several rounds.
"""

import math
import tempfile
import time
from pathlib import Path

import mujoco
import numpy as np
from _figures import report
from scipy.integrate import solve_bvp, trapezoid

import linkwork

STEP, G, RADIUS, DENSITY, YOUNG, DAMPING, SLOWING = 1 / 240, 9.80665, 0.005, 1100, 200e6, 0.02, 3
MASS = DENSITY * math.pi * RADIUS**2
ROUNDS, SECONDS = 5, 6

CANTILEVER = f"""<scene format="1">
  <body name="wall" dynamical="false"><connector name="socket" rot="90deg@y"/></body>
  <cable_material name="nylon" density="{DENSITY}" young="{YOUNG}" poisson="0.4" damping="{DAMPING}"/>
  <cable name="rod" material="nylon" radius="{RADIUS}" segment_length="1/$count" linear_damping="{SLOWING}">
    <node connector="../wall/socket" joint="lock"/><node trn="1 0 0"/>
  </cable>
</scene>"""
TABLE = """<scene format="1">
  <box name="top" size="3 0.1 3"/>
  <body name="table" dynamical="false" trn="0 -0.05 0"><connector name="middle"/></body>
  <attach connector="table/middle" shape="top"/>
  <cable_material name="cord" density="1100" young="1MPa" young_stretch="1GPa"/>
  <cable name="rod" material="cord" radius="5mm" segment_length="10mm">
    <for var="i" begin="0" end="201"><node trn="0.4*sin($i/40) 0.005 0.4*cos($i/40)"/></for>
  </cable>
</scene>"""
WOUND = """<scene format="1">
  <body name="top" dynamical="false" angvel="0 3 0">
    <connector name="a" trn="0.02 0 0"/><connector name="b" trn="-0.02 0 0"/>
  </body>
  <body name="load" mass="6" inertia="1000" linear_damping="4" trn="0 -0.5 0">
    <connector name="a" trn="0.02 0 0"/><connector name="b" trn="-0.02 0 0"/>
  </body>
  <cable_material name="cord" density="1100" young="1MPa" young_stretch="1GPa"/>
  <cable name="rod" material="cord" radius="5mm"><node connector="top/a"/><node connector="load/a"/></cable>
  <cable name="other" material="cord" radius="5mm"><node connector="top/b"/><node connector="load/b"/></cable>
</scene>"""


def elastica():
    """Return how far out and how far down the cantilever's tip comes to rest."""
    load, s = MASS * G / (YOUNG * math.pi * RADIUS**4 / 4), np.linspace(0, 1, 4001)
    angle = solve_bvp(
        lambda s, y: np.array([y[1], -load * (1 - s) * np.cos(y[0])]),
        lambda root, tip: np.array([root[0], tip[1]]),
        s,
        np.zeros((2, len(s))),
        tol=1e-9,
    ).sol(s)[0]
    return np.array([trapezoid(np.cos(angle), s), trapezoid(np.sin(angle), s)])


def per_step(reset, advance):
    """Return the seconds that a step takes over the first seconds of a run, from the fall to rest."""
    steps, times = round(SECONDS / STEP), []
    for _ in range(ROUNDS):
        reset()
        start = time.process_time()
        advance(steps)
        times.append(time.process_time() - start)
    return min(times) / steps


def ours(text, dragged=False, **variables):
    with tempfile.TemporaryDirectory() as folder, linkwork.Simulation(STEP) as sim:
        file = Path(folder) / "scene.xml"
        file.write_text(text)
        sim.load(file, variables={name: str(value) for name, value in variables.items()})
        sim.step()  # The first step compiles the solver, so it is not timed.

        def drag(steps):
            for done in range(0, steps, 4):
                sim.cables.pull("rod", 0, (-0.2 * done * STEP, 0.005, 0.4))
                sim.step(4)

        return per_step(sim.reset, drag if dragged else sim.step), sim.get("rod.points")[-1, :2] * (1, -1)


def theirs(count):
    """MuJoCo's discrete elastic rod, set up as its manual advises: the clamped edge straddles the wall."""
    spacing = 1 / (count + 0.5)
    points = " ".join(f"{(i - 0.5) * spacing} 0 0" for i in range(count + 2))
    model = mujoco.MjModel.from_xml_string(f"""<mujoco>
      <option timestep="{STEP}" gravity="0 0 -{G}" integrator="discrete" solver="Newton" tolerance="1e-6"/>
      <worldbody>
        <flexcomp name="rod" type="direct" dim="1" point="{points}"
                  radius="{RADIUS}" mass="{MASS * spacing * (count + 2)}">
          <pin id="0 1"/>
          <edge equality="true" solref="0.003 1" solimp="0.99 0.999 0.001"/>
          <elasticity young="{YOUNG}" poisson="0.4" damping="{DAMPING}" section="circle"/>
          <contact contype="0" conaffinity="0" selfcollide="none"/>
        </flexcomp>
      </worldbody>
    </mujoco>""")
    data = mujoco.MjData(model)
    model.body_mass[model.flex_vertbodyid[-1]] /= 2  # The tip stands for half a segment.
    mujoco.mj_setConst(model, data)
    slides = model.jnt_type[model.dof_jntid] == mujoco.mjtJoint.mjJNT_SLIDE
    model.dof_damping[slides] = SLOWING * model.body_mass[model.dof_bodyid[slides]]
    seconds = per_step(lambda: mujoco.mj_resetData(model, data), lambda steps: mujoco.mj_step(model, data, steps))
    return seconds, data.flexvert_xpos[-1, ::2] * (1, -1)


def micros(seconds):
    return f"{seconds * 1e6:.0f} µs a step"


def main():
    exact = elastica()
    (short, tip), (peer, peers_tip) = ours(CANTILEVER, count=100), theirs(100)
    report(
        "Cantilever of 100 segments", micros(short), f"MuJoCo, {micros(peer)}", short / peer, at_most=1 / 3, aim=1 / 5
    )
    error, peers = (1000 * math.dist(it, exact) for it in (tip, peers_tip))
    report("Error at its tip", f"{error:.2f} mm", f"MuJoCo, {peers:.2f} mm", error / peers, at_most=1)
    long, _ = ours(CANTILEVER, count=1000)
    report("Cantilever of 1000 segments", micros(long), f"100 segments, {micros(short)}", long / short, at_most=12)
    for name, dragged in (("lying on a table", False), ("dragged over it by one end", True)):
        seconds, _ = ours(TABLE, dragged)
        work, real = f"Rope of 200 segments {name}", f"real time, {micros(STEP)}"
        report(work, micros(seconds), real, seconds / STEP, at_most=1 / 5)
    seconds, _ = ours(WOUND)
    work = "Two falls of 0.5 m under a load, wound up by three turns"
    report(work, micros(seconds), f"real time, {micros(STEP)}", seconds / STEP, at_most=1)


if __name__ == "__main__":
    main()
