"""Time wires through the public API, and a mooring line beside MoorDyn, which the `bench` extra installs.

Run `.venv/bin/python benchmarks/wires.py`. Times are of the processor, and each is the least of several rounds.
"""

import itertools
import math
import tempfile
import time
from importlib import metadata
from pathlib import Path

import moordyn
from _figures import report

import linkwork
from sim_backend.streams import silenced

ROUNDS = 3
SURGE, PERIOD, PERIODS = 2.0, 10.0, 4
TOLERANCE = 0.01
STEPS = [PERIOD / count for count in (100, 50, 20, 16, 14, 12, 10)]

HOIST = """<scene format="1" equilibrate="true">
  <cable_material name="rope" mass_per_length="1.6" stretch_stiffness="20000kN"/>
  <body name="ship" dynamical="false"><connector name="drum"/></body>
  <body name="load" mass="5000" inertia="5000" trn="0 -$depth 0"><connector name="eye"/></body>
  <wire name="hoist" material="rope" radius="10mm"><winch connector="ship/drum"/><node connector="load/eye"/></wire>
</scene>"""
MOORING = """<scene format="1" up="z" equilibrate="true">
  <pmat name="smooth" static_friction="0" dynamic_friction="0" cor="0"/>
  <ground pmat="smooth"/>
  <fluid density="1025" level="320"/>
  <cable_material name="chain" mass_per_length="77.7066" stretch_stiffness="384243kN" damping_stretch="0.01"/>
  <body name="anchor" dynamical="false" trn="-848.67 0 0.045"><connector name="c"/></body>
  <body name="spar" dynamical="false" trn="0 0 250.045"><connector name="c"/></body>
  <wire name="line" material="chain" radius="45mm" drag="1.2" resolution="$resolution" pmat="smooth">
    <node connector="anchor/c"/><node connector="spar/c" length="902.2"/>
  </wire>
</scene>"""
MOORDYN = """--------------------- MoorDyn Input File ---------------------
The mooring line of the OC3-Hywind spar
----------------------- LINE TYPES ---------------------------
TypeName Diam Mass/m EA BA/-zeta EI Cd Ca CdAx CaAx
(name) (m) (kg/m) (N) (N-s/-) (N-m^2) (-) (-) (-) (-)
chain 0.09 77.7066 384.243E6 3.84243E6 0 1.2 1.0 0.01 0.0
---------------------- POINTS --------------------------------
ID Type X Y Z Mass Volume CdA Ca
(#) (-) (m) (m) (m) (kg) (m^3) (m^2) (-)
1 Fixed -848.67 0 -320 0 0 0 0
2 Coupled 0 0 -70 0 0 0 0
---------------------- LINES ---------------------------------
ID LineType AttachA AttachB UnstrLen NumSegs Outputs
(#) (name) (#) (#) (m) (-) (-)
1 chain 1 2 902.2 {segments} -
---------------------- OPTIONS -------------------------------
{step} dtM
RK2 tScheme
320 WtrDpth
1025 rho
9.80665 g
1.7e5 kBot
1.7e4 cBot
0 writeLog
1 disableOutput
1 disableOutTime
------------------------- END --------------------------------
"""


def surge(t):
    """Return the top's displacement, whose amplitude rises smoothly over the first period."""
    return SURGE * math.sin(math.pi / 2 * min(t / PERIOD, 1)) ** 2 * math.sin(math.tau * t / PERIOD)


def surging(step, advance):
    """Return the last period's peak tension and the seconds taken. `advance` moves the top and gives its tension."""
    count = round(PERIODS * PERIOD / step)
    places = [surge(i * step) for i in range(count + 1)]
    began = time.process_time()
    tensions = [advance(i * step, a, (b - a) / step) for i, (a, b) in enumerate(itertools.pairwise(places))]
    return max(tensions[-count // PERIODS :]), time.process_time() - began


def our_mooring(folder, step, resolution):
    (file := folder / "mooring.xml").write_text(MOORING)
    with linkwork.Simulation(step) as sim:
        sim.load(file, variables={"resolution": str(resolution)})

        def advance(_time, _place, speed):
            sim.set("spar.vel", (speed, 0, 0))
            sim.step()
            return sim.get("line.end_tension[1]")

        return surging(step, advance)


def their_mooring(folder, segments, step, coupling):
    """Its seabed is soft, so that the bed does not limit its step. The line sinks in by its radius."""
    text = MOORDYN.format(segments=segments, step=step)
    (file := folder / "lines.txt").write_text(text)
    with silenced(1), silenced(2):
        system = moordyn.Create(str(file))
        try:
            moordyn.SetVerbosity(system, moordyn.LEVEL_NONE)
            moordyn.Init(system, [0, 0, -70], [0, 0, 0])
            return surging(
                coupling,
                lambda t, place, speed: math.hypot(*moordyn.Step(system, [place, 0, -70], [speed, 0, 0], t, coupling)),
            )
        except RuntimeError:  # The step is past its limit of stability.
            return math.nan, math.inf
        finally:
            moordyn.Close(system)


def best(run, settings, converged):
    """Return the least time, and the settings, of the runs whose peak is within the tolerance of `converged`."""
    good = [(seconds, it) for it in settings for peak, seconds in [run(*it)] if abs(peak / converged - 1) < TOLERANCE]
    chosen = min(good)[1]
    return min(run(*chosen)[1] for _ in range(ROUNDS)), chosen


def mooring(folder):
    ours, theirs = our_mooring(folder, 1 / 240, 2)[0], their_mooring(folder, 80, 5e-4, 0.01)[0]
    peer = f"MoorDyn {metadata.version('moordyn')}"
    print(f"Converged, the peak tension is {ours / 1e3:.0f} kN here, and {theirs / 1e3:.0f} kN in {peer}.")
    choices = itertools.product(STEPS, (0.1, 0.15, 0.2, 0.3, 0.5, 1))
    our_time, (step, resolution) = best(lambda *it: our_mooring(folder, *it), choices, ours)
    choices = itertools.product((5, 6, 8, 10, 12, 16, 20), (0.005, 0.01, 0.0125, 0.02, 0.025, 0.05), STEPS)
    their_time, (segments, inner, coupling) = best(lambda *it: their_mooring(folder, *it), choices, theirs)
    report(
        f"The OC3 mooring line, surging ±{SURGE:g} m for {PERIODS * PERIOD:g} s, with its peak within {TOLERANCE:.0%}",
        f"{1000 * our_time:.1f} ms, at resolution {resolution:g} and a step of {1000 * step:g} ms",
        f"MoorDyn: {1000 * their_time:.1f} ms, with {segments} segments and a step of {1000 * inner:g} ms, "
        f"coupled every {1000 * coupling:g} ms",
        our_time / their_time,
        at_most=1,
    )


def seconds_for(sim, inputs, seconds):
    times = []
    for _ in range(ROUNDS):
        sim.reset()
        for name, value in inputs.items():
            sim.set(name, value)
        began = time.process_time()
        sim.advance(seconds)
        times.append(time.process_time() - began)
    return min(times)


def crane():
    with linkwork.Simulation() as sim:
        sim.load("tower_crane")
        taken = seconds_for(sim, {"key.pageup": 1, "key.left": 1, "joy.down1": 0.3}, 5)
    report(
        "The tower crane hoists, slews and runs its trolley for 5 s",
        f"{taken:.3f} s",
        "real time",
        5 / taken,
        at_least=20,
    )


def deep_hoist(folder):
    (file := folder / "hoist.xml").write_text(HOIST)
    times = []
    for depth in (3000, 300):
        with linkwork.Simulation() as sim:
            sim.load(file, variables={"depth": str(depth)})
            times.append(seconds_for(sim, {"hoist/winch.targetvel": -1, "ship.vel": (0.5, 0, 0)}, 10))
    long, short = times
    report(
        "5 t is hoisted and towed on 3 km of wire for 10 s",
        f"{long:.3f} s",
        f"300 m: {short:.3f} s",
        long / short,
        at_most=2,
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        crane()
        deep_hoist(Path(name))
        mooring(Path(name))
