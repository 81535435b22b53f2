"""Time a step, and measure the memory, of a world and of one ten times its size. Nothing sleeps.

Run `scripts/benchmark scaling`. Each world has a process of its own, so that its memory can be told.
"""

import gc
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import psutil
from _figures import report

import linkwork

ROUNDS = 5


def links(count):
    """A chain of driven links of 10 g and 20 mm hangs from a post, and sways."""
    text = '<body name="l0" dynamical="false"><connector name="end"/></body>'
    for n in range(1, count + 1):
        text += f"""<body name="l{n}" mass="0.01" inertia="1e-6" center="0 -0.01 0">
          <connector name="top"/><connector name="end" trn="0 -0.02 0"/></body>
          <hinge name="j{n}" sock="l{n - 1}/end" plug="l{n}/top" spring="100" damper="1" targetpos="{0.1 / count}"/>"""
    return text


def robots(count):
    return "<ground/>" + "".join(f'<robot name="r{n}" source="rhex" trn="0 0.15 {2 * n}"/>' for n in range(count))


def boxes(count):
    """Wooden boxes rest in stacks of five."""
    return f"""<ground/><box name="crate" size="0.2"/><pmat name="wood" density="500"/>
      <for var="i" begin="0" end="{count // 50}"><for var="j" begin="0" end="5"><for var="k" begin="0" end="10">
        <body name="b$i-$j-$k" trn="0.5*$i 0.1+0.2*$j 0.5*$k" auto_mass="true">
          <connector name="c"/><attach connector="c" shape="crate" pmat="wood"/>
        </body>
      </for></for></for>"""


def resident():
    gc.collect()
    return psutil.Process().memory_info().rss / 2**20


def measure(world, count, steps):
    """Return the microseconds of a step, and the MiB that the world adds to a process that has run the least one."""
    with tempfile.TemporaryDirectory() as folder, linkwork.Simulation(sleeping=False) as sim:
        file, sizes = Path(folder, "scene.xml"), []
        for size in (1, count):
            file.write_text(f'<scene format="1" up="y">{world(size)}</scene>', encoding="utf-8")
            sim.load(file)
            sim.set("key.up", 1)
            sim.step(60)
            sizes.append(resident())
        times = []
        for _ in range(ROUNDS):
            start = time.process_time()
            sim.step(steps)
            times.append(time.process_time() - start)
        if sim.notices:
            raise RuntimeError(sim.notices[0].problem)
    return min(times) / steps * 1e6, sizes[1] - sizes[0]


def main():
    cases = [("driven links in a chain", links, 100, 60), ("`rhex` walking", robots, 10, 60)]
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        for name, world, count, steps in [*cases, ("resting boxes", boxes, 500, 12)]:
            few, many = (pool.submit(measure, world, size, steps).result() for size in (count, 10 * count))
            for what, unit, a, b in zip(("A step", "Memory"), ("{:.0f} µs", "{:.1f} MiB"), few, many, strict=True):
                report(
                    f"{what} of {10 * count} {name}", unit.format(b), f"{count}, {unit.format(a)}", b / a, at_most=12
                )


if __name__ == "__main__":
    main()
