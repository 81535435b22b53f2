"""What a study costs beyond its runs, how it gains from a second process, and its memory over 10,000 runs.

Run `.venv/bin/python benchmarks/studies.py`. The gain is in wall-clock time, so it needs two idle cores; the rest is in
the processor's time.
"""

import contextlib
import tempfile
import time
from pathlib import Path

import psutil
from _figures import report

import linkwork
from sim_backend import progress

CRANK = """<namespace name="crank">
  <attr mass="1" inertia="0.001"/>
  <var name="rod" value="0.2"/>
  <body name="frame" dynamical="false"><connector name="axle"/><connector name="rail" axis="x"/></body>
  <body name="disc"><connector name="axle"/><connector name="pin" trn="0.05 0 0"/></body>
  <body name="bar"><connector name="a"/><connector name="b" trn="$rod 0 0"/></body>
  <body name="block"><connector name="pin"/><connector name="rail" axis="x"/></body>
  <hinge name="drive" sock="frame/axle" plug="disc/axle" damper="50" targetvel="6"/>
  <hinge name="pin" sock="disc/pin" plug="bar/a"/>
  <slider name="piston" sock="frame/rail" plug="block/rail" pos="0.25"/>
  <hinge name="wrist" sock="bar/b" plug="block/pin"/>
</namespace>"""
MANY_RUNS, SHORT, LONG = 10_000, 0.05, 10.0


def study(file, runs, seconds, jobs):
    out = file.with_name("runs.csv")
    grid, torque = f"rod=0.15:0.3:{runs}", "torque=peak(drive.effort)"
    result = linkwork.study(file, vary=grid, measure=torque, seconds=seconds, jobs=jobs, out=out, overwrite=True)
    assert (result.runs, result.errors) == (runs, 0)


def processor_seconds():
    """Those of this process, and of the children that have ended."""
    return sum(psutil.Process().cpu_times()[:4])


def stepping_seconds(file, seconds):
    with linkwork.Simulation() as sim:
        sim.load(file)
        sim.advance(1)
        start = time.process_time()
        sim.advance(100 * seconds)
        return (time.process_time() - start) / 100


def overhead_and_memory(file):
    sizes = []

    def weigh(_doing, done):
        own = psutil.Process()
        with contextlib.suppress(psutil.Error):
            sizes.append((done, sum(it.memory_info().rss for it in (own, *own.children())) / 2**20))

    stepping, start = stepping_seconds(file, SHORT), processor_seconds()
    with progress.listening(weigh):
        study(file, MANY_RUNS, SHORT, 1)
    overhead = 1000 * ((processor_seconds() - start) / MANY_RUNS - stepping)
    report("A run of a slider-crank, beyond its steps", f"{overhead:.1f} ms", "20 ms", overhead / 20, at_most=1)
    early, late = next(size for done, size in sizes if done >= 0.1), sizes[-1][1]
    work = f"Memory of all processes after {MANY_RUNS:,} runs"
    report(work, f"{late:.0f} MiB", f"{early:.0f} MiB after {MANY_RUNS // 10:,}", late / early, at_most=1.05)


def gain(file):
    runs, rates = 200, []
    for jobs in (1, 2):
        start = time.perf_counter()
        study(file, runs, LONG, jobs)
        rates.append(runs / (time.perf_counter() - start))
    work = f"{runs} runs of {LONG:g} s on two processes, start included"
    report(work, f"{rates[1]:.1f} runs/s", f"{rates[0]:.1f} on one", rates[1] / rates[0], at_least=1.8)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (crank := Path(folder) / "crank.xml").write_text(CRANK)
        overhead_and_memory(crank)
        gain(crank)
