"""Time `Simulation.step` beside a bare pybullet loop on the same world, and watch memory over many loads.

Run `scripts/benchmark stepping`.
"""

import functools
import gc
import statistics
import tempfile
import time
from pathlib import Path

import psutil
from _figures import report
from sim_backend.physics.engine import pybullet

import linkwork

ROUNDS = 5
BOXES = """<scene format="1" up="y">
  <ground/><box name="crate" size="0.2"/><pmat name="wood" density="500"/>
  <for var="i" begin="0" end="10"><for var="j" begin="0" end="5"><for var="k" begin="0" end="10">
    <body name="b$i$j$k" trn="0.5*$i+0.03*$j 0.3+0.4*$j 0.5*$k" rot="$i+$j+$k@1 2 3" auto_mass="true">
      <connector name="c"/><attach connector="c" shape="crate" pmat="wood"/>
    </body>
  </for></for></for>
</scene>"""


def ours(source, steps):
    with linkwork.Simulation() as sim:
        sim.load(source)
        sim.set("key.up", 1)
        start = time.process_time()
        sim.step(steps)
        return (time.process_time() - start) / steps


def bare(source, steps):
    """The same bodies, gears and solver settings, with pybullet's own motors in place of the drives."""
    with linkwork.Simulation() as sim:
        sim.load(source)
        engine, islands = sim._simulator.world._engine, sim._simulator.world._stage.islands
        motors = []
        for multibody in (multibody for island in islands for multibody in island.multibodies):
            axes = [link.element for link in multibody.layout.links if link.element]
            if driven := [element.link for element in axes if sim._simulator.model.axis[element.axis].damper]:
                settings = {"targetVelocities": [-3] * len(driven), "forces": [10] * len(driven)}
                arguments = (multibody.id, driven, pybullet.VELOCITY_CONTROL)
                motors.append(functools.partial(engine.setJointMotorControlArray, *arguments, **settings))
        start = time.process_time()
        for _ in range(steps):
            for command in motors:
                command()
            engine.stepSimulation()
        return (time.process_time() - start) / steps


def compare(work, source, steps, target):
    pairs = [(ours(source, steps), bare(source, steps)) for _ in range(ROUNDS)]
    mine, theirs = (statistics.median(times) * 1e6 for times in zip(*pairs, strict=True))
    report(work, f"{mine:.0f} µs", f"A bare pybullet loop, {theirs:.0f} µs", mine / theirs, at_most=target)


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
    compare("A step of `rhex`, walking", "rhex", 2400, 1.5)
    with tempfile.TemporaryDirectory() as folder:
        boxes = Path(folder, "boxes.xml")
        boxes.write_text(BOXES)
        compare("A step of 500 falling boxes", boxes, 360, 1.15)
    memory("loading a scene", lambda sim: sim.load("dominoes"))
    memory("adding and unloading a robot", lambda sim: sim.unload(sim.load("rhex")))


if __name__ == "__main__":
    main()
