"""What plotting and the timeline cost, in the real window with its worker: steps a second, and memory over an hour.

Run `xvfb-run -a .venv/bin/python benchmarks/recording.py [MINUTES]`, or without `xvfb-run` on a desktop.
"""

import math
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import psutil
from _figures import report
from _waiting import ask, wait
from PySide6.QtWidgets import QApplication

from app.window.main_window import MainWindow
from sim_backend.commands.console import Console
from sim_backend.commands.files import Load
from sim_backend.commands.run import Reset, Run, Stop
from sim_backend.commands.session import SetSpeed
from widgets.core.early_worker import EarlyWorker
from widgets.viewport import prepare_graphics

ROUNDS, SECONDS = 5, 1.5
WHEELS = """<scene><sky/><box name="bar" size="0.4 0.05 0.05"/>
  <body name="post" dynamical="false"><connector name="c"/></body>
  <for var="i" end="4">
    <body name="b$i"><connector name="c" trn="0 0.5*$i 0"/><connector name="m"/></body>
    <attach connector="b$i/m" shape="bar"/>
    <hinge name="j$i" sock="post/c" plug="b$i/c" damper="5" targetvel="1"/>
  </for>
</scene>"""
"""It steps fast enough for an hour of it to take under a minute."""
OF_FOUR_JOINTS = ("pos", "effort")


def plot_eight(window):
    axes = list(window.client.model.axis)[:4]
    window.plots.plot([f"{axis}.{what}" for axis in axes for what in OF_FOUR_JOINTS])


def rates(window):
    """Return the steps for each second of the worker's processor time, and of the clock."""
    client, worker = window.client, psutil.Process(window.recovery.worker.pid)
    ask(client, Reset())
    wait(0.15)  # The window is still laying out what the reset and the plots have changed.
    ask(client, Console("set key.up 1"))
    ask(client, Console("set key.a 1"))
    used, began = sum(worker.cpu_times()[:2]), time.perf_counter()
    ask(client, Run())
    wait(SECONDS)
    ask(client, Stop())
    steps = client.frame.time * 240
    return steps / (sum(worker.cpu_times()[:2]) - used), steps / (time.perf_counter() - began)


def compare(window, name):
    ask(window.client, Load(name, alone=True))
    pairs = []
    for _ in range(ROUNDS):  # By turns, so that a busy moment of the machine falls on both.
        plain = rates(window)
        plot_eight(window)
        pairs.append((plain, rates(window)))
        window.plots.remove(*window.plots.traces.by_name)
    for index, clock in enumerate(("processor", "clock")):
        plain = statistics.median(pair[0][index] for pair in pairs)
        ratio = statistics.median(plotted[index] / bare[index] for bare, plotted in pairs)
        work = f"Steps of `{name}` a second of {clock} time, with eight signals plotted"
        report(work, f"{plain * ratio:.0f}", f"With none, {plain:.0f}", ratio, at_least=0.9)


def memory(window, scene, minutes):
    client = window.client
    scene.write_text(WHEELS)
    ask(client, Load(str(scene), alone=True))
    plot_eight(window)
    ask(client, SetSpeed(1000))  # Any finite speed records as many frames as it can, which is the worst case.
    ask(client, Run())
    sizes = []
    for minute in (10, minutes):
        while client.frame.time < 60 * minute:
            wait(0.1)
        sizes.append(
            [psutil.Process(pid).memory_info().rss / 2**20 for pid in (os.getpid(), window.recovery.worker.pid)]
        )
    for name, early, late in zip(("window", "worker"), *sizes, strict=True):
        work = f"Memory of the {name} after {minutes} simulated minutes"
        report(work, f"{late:.0f} MiB", f"After 10, {early:.0f} MiB", late / early, at_most=1.05)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["LINKWORK_HOME"] = home
        prepare_graphics()
        application = QApplication([])
        window = MainWindow(EarlyWorker())
        window.show()
        ask(window.client, SetSpeed(math.inf))
        for name in ("lbr3", "rhex"):
            compare(window, name)
        memory(window, Path(home, "wheels.xml"), int(sys.argv[1]) if sys.argv[1:] else 60)
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
