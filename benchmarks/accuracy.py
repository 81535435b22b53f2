"""Loaded machines in Linkwork, in plain pybullet and in MuJoCo, against statics and a published solution.

Run `scripts/benchmark accuracy`. The machines are those of the tests, and every engine has a step of 1/240 s.
"""

import functools
import math
from pathlib import Path

import numpy as np
from _peers import Linkwork, MuJoCo, Pybullet

import linkwork

MACHINES = Path(__file__).resolve().parents[1] / "tests" / "cases" / "machines"
ENGINES = {
    "Linkwork": Linkwork,
    "pybullet": Pybullet,
    "MuJoCo, default": functools.partial(MuJoCo, settings="default"),
    "MuJoCo, tuned": functools.partial(MuJoCo, settings="tuned"),
}
SECOND = 240


def figure(value):
    return np.format_float_positional(value, 4, fractional=False, trim="-").replace("-", "\N{MINUS SIGN}")


def millimetres(way):
    return figure(round(1000 * float(np.linalg.norm(way)), 3))


def steady_effort(axis, unit=1):
    """The figure is the effort over the third second, or its range if it varies by more than 1%."""

    def measure(engine):
        engine.step(2 * SECOND)
        efforts = []
        for _ in range(SECOND):
            engine.step(1)
            efforts.append(engine.effort(axis) / unit)
        low, high = min(efforts), max(efforts)
        return figure(np.mean(efforts)) if high - low <= 0.01 * abs(high) else f"{figure(low)} to {figure(high)}"

    return measure


def travel(body, seconds):
    def measure(engine):
        start = engine.place(body)
        engine.step(seconds * SECOND)
        return millimetres(engine.place(body) - start)

    return measure


def gearbox(engine):
    engine.step(5 * SECOND)
    return figure(-math.degrees(engine.pos("j3")))


def vise(engine):
    engine.step(2 * SECOND)
    return millimetres(engine.pos("screw"))


def toggle(engine):
    for step in range(2 * SECOND):
        engine.twist("l1", -3 * min(step / SECOND, 1))
        engine.step(1)
    return figure(math.degrees(engine.pos("A")))


def grip(engine):
    engine.step(SECOND)
    start = engine.place("box")
    engine.remove("table")
    engine.step(30 * SECOND)
    way = engine.place("box") - start
    return "Falls" if way[2] < -0.1 else millimetres(way)


def double_four_bar(engine):
    engine.step(10 * SECOND)
    angle = engine.pos("h0")
    return millimetres(np.subtract((math.cos(angle), math.sin(angle)), (0.32846, 0.94452)))


CASES = [
    ("Two-stage gearbox: the arm's sag, in degrees", "0.04495", "gearbox", {}, gearbox),
    ("Vise: its force, in N", "200", "vise", {}, steady_effort("screw")),
    ("The same: the jaw's travel, in mm", "2", "vise", {}, vise),
    ("Toggle press at 3 N·m: its angle, in degrees", "5", "toggle", {}, toggle),
    ("Scissor lift, 2 t: its force, in kN", "140", "scissor", {"m": "2000", "a": "8deg"}, steady_effort("act", -1e3)),
    ("Parallelogram, 50 kg: its torque, in N·m", "34.81", "parallelogram", {"m": "50"}, steady_effort("A")),
    ("Ram under a boom: its force, in kN", "26.4", "ram", {}, steady_effort("ram", 1e3)),
    ("Grip at 1.05 times the force needed: slip in 30 s, in mm", "0", "grip", {"N": "20.6"}, grip),
    ("The same at twice the force", "0", "grip", {"N": "40"}, grip),
    ("1 t on a 25 kg pallet: its travel in 60 s, in mm", "0", "pallet", {}, travel("load", 60)),
    ("IFToMM's double four-bar: error after 10 s, in mm", "0", "double_fourbar", {}, double_four_bar),
]


def result(make_engine, machine, variables, measure):
    with linkwork.Simulation(sleeping=False) as sim:
        sim.load(MACHINES / f"{machine}.xml", variables=variables)
        engine = make_engine(sim)
        text = measure(engine)
        return "Diverges" if getattr(engine, "diverged", False) else text


def main():
    rows = [["Machine", "Expected", *ENGINES], ["---"] * (2 + len(ENGINES))]
    rows += [[work, expected, *(result(it, *case) for it in ENGINES.values())] for work, expected, *case in CASES]
    print(*(f"| {' | '.join(row)} |" for row in rows), sep="\n")


if __name__ == "__main__":
    main()
