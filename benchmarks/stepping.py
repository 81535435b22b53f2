"""Time `Simulation.step` beside bare pybullet and MuJoCo on the same world, and watch memory over many loads.

Run `scripts/benchmark stepping`. Further URDF robots that stand on their legs may be named as arguments.
"""

import gc
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import psutil
import pybullet_data
from _figures import report
from _peers import Linkwork, MuJoCo, Pybullet

import linkwork

ROUNDS = 5
DATA = Path(pybullet_data.getDataPath())
HUMANOID = f"""<scene format="1" up="z">
  <ground/><robot source="{DATA / "humanoid/humanoid.urdf"}" free="true" rot="90deg@x" trn="0 0 3.526"/>
</scene>"""
BOXES = """<scene format="1" up="y">
  <ground/><box name="crate" size="0.2"/><pmat name="wood" density="500"/>
  <for var="i" begin="0" end="10"><for var="j" begin="0" end="5"><for var="k" begin="0" end="10">
    <body name="b$i$j$k" trn="0.5*$i+0.03*$j 0.3+0.4*$j 0.5*$k" rot="$i+$j+$k@1 2 3" auto_mass="true">
      <connector name="c"/><attach connector="c" shape="crate" pmat="wood"/>
    </body>
  </for></for></for>
</scene>"""


def compare(work, sim, steps, target, urdf=None, lead_in=120):
    """The engines take turns through one run, so that other load on the machine falls on all alike."""
    engines = {"Linkwork": Linkwork(sim), "pybullet": Pybullet(sim, urdf), "MuJoCo": MuJoCo(sim)}
    body = next(it.path for it in sim._simulator.model.bodies if it.dynamical)
    starts, seconds = [it.place(body) for it in engines.values()], np.zeros(3)
    for engine in engines.values():
        engine.step(lead_in)
    for _ in range(ROUNDS):
        for index, engine in enumerate(engines.values()):
            start = time.process_time()
            engine.step(steps // ROUNDS)
            seconds[index] += time.process_time() - start
    ours, bullet, theirs = seconds / steps * 1e6
    report(work, f"{ours:.0f} µs", f"pybullet, {bullet:.0f} µs", ours / bullet, at_most=target)
    report(work, f"{ours:.0f} µs", f"MuJoCo, {theirs:.0f} µs", ours / theirs, aim=1)
    moves = (np.linalg.norm(it.place(body) - start) for it, start in zip(engines.values(), starts, strict=True))
    return ", ".join(f"{move:.3f} m in {name}" for name, move in zip(engines, moves, strict=True))


def walking(name):
    with linkwork.Simulation(sleeping=False) as sim:
        sim.load(name)
        sim.set("key.up", 1)
        sim.step()  # The controller sets the drives' targets, which the peers then take over.
        return f"`{name}` walks " + compare(f"`{name}` walking", sim, 2400, 1)


def standing(source, urdf):
    with linkwork.Simulation(sleeping=False) as sim:
        sim.load(source, free=source == urdf)
        for path, axis in sim._simulator.model.axis.items():
            if not axis.spring:
                sim.hold(path, "pos", axis.pos)
        return f"`{urdf.stem}` moves " + compare(f"`{urdf.stem}` standing", sim, 1200, 1, urdf)


def memory(work, cycle):
    with linkwork.Simulation() as sim:
        sim.load("dominoes")
        sizes = []
        for count in (20, 200):
            for _ in range(count):
                cycle(sim)
                sim.step()
            gc.collect()
            sizes.append(psutil.Process().memory_info().rss / 2**20)
    before, after = sizes
    report(
        f"Memory after {work} 200 times", f"{after:.1f} MiB", f"Before, {before:.1f} MiB", after / before, at_most=1.02
    )


def main():
    with tempfile.TemporaryDirectory() as folder:
        scene = Path(folder, "scene.xml")
        moves = [walking("rhex"), walking("jansen")]
        moves += [standing(file, file) for file in (DATA / "laikago/laikago_toes_zup.urdf", *map(Path, sys.argv[1:]))]
        scene.write_text(HUMANOID, encoding="utf-8")
        moves.append(standing(scene, DATA / "humanoid/humanoid.urdf"))
        scene.write_text(BOXES, encoding="utf-8")
        with linkwork.Simulation(sleeping=False) as sim:
            sim.load(scene)
            compare("500 falling boxes", sim, 360, 1.15, lead_in=1)
    memory("loading a scene", lambda sim: sim.load("dominoes"))
    memory("adding and unloading a robot", lambda sim: sim.unload(sim.load("rhex")))
    print(*(f"{it}." for it in moves), sep="\n")


if __name__ == "__main__":
    main()
