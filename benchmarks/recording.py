"""What plotting and the timeline cost, in the real window with its worker: steps a second, and memory over an hour.

Run `xvfb-run -a .venv/bin/python benchmarks/recording.py [MINUTES]`, or without `xvfb-run` on a desktop.
"""

import math
import os
import statistics
import sys
import tempfile
import time

import psutil
from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtWidgets import QApplication

from app.main_window import MainWindow
from sim_backend.runtime.messages import Console, Load, Reset, Run, SetSpeed, Stop
from widgets.viewport import prepare_graphics
from widgets.worker import EarlyWorker

ROUNDS, SECONDS = 11, 1.0
OF_FOUR_JOINTS = ("pos", "effort")


def ask(link, command):
    loop = QEventLoop()
    link.send(command, lambda reply: loop.quit() if reply.ok else sys.exit(reply.text))
    loop.exec()


def wait(seconds):
    loop = QEventLoop()
    QTimer.singleShot(round(seconds * 1000), loop.quit)
    loop.exec()


def plot_eight(window):
    axes = list(window.link.model.axis)[:4]
    window.plots.plot([f"{axis}.{what}" for axis in axes for what in OF_FOUR_JOINTS])


def rates(window):
    """Return the steps for each second of the worker's processor time, and of the clock."""
    link, worker = window.link, psutil.Process(window.link.pid)
    ask(link, Reset())
    ask(link, Console("set key.up 1"))
    ask(link, Console("set key.a 1"))
    used, began = sum(worker.cpu_times()[:2]), time.perf_counter()
    ask(link, Run())
    wait(SECONDS)
    ask(link, Stop())
    steps = link.frame.time * 240
    return steps / (sum(worker.cpu_times()[:2]) - used), steps / (time.perf_counter() - began)


def compare(window, name):
    ask(window.link, Load(name, alone=True))
    pairs = []
    for _ in range(ROUNDS):  # By turns, so that a busy moment of the machine falls on both.
        plain = rates(window)
        plot_eight(window)
        pairs.append((plain, rates(window)))
        window.plots.remove(*window.plots.traces.by_name)
    for index, clock in enumerate(("processor", "clock")):
        plain = statistics.median(pair[0][index] for pair in pairs)
        ratio = statistics.median(plotted[index] / bare[index] for bare, plotted in pairs)
        print(f"{name}: {plain:.0f} steps a second of {clock} time; with eight signals plotted, {ratio:.3f} of that")


def memory(window, minutes):
    link = window.link
    ask(link, Load("rhex", alone=True))
    plot_eight(window)
    ask(link, Console("set key.left 1"))
    ask(link, SetSpeed(1000))  # Any finite speed records as many frames as it can, which is the worst case.
    ask(link, Run())
    for minute in range(10, minutes + 1, 10):
        while link.frame.time < 60 * minute:
            wait(0.1)
        sizes = (psutil.Process(pid).memory_info().rss / 2**20 for pid in (os.getpid(), link.pid))
        print("{} min: window {:.0f} MiB, worker {:.0f} MiB".format(minute, *sizes), flush=True)


def main():
    with tempfile.TemporaryDirectory() as home:
        os.environ["LINKWORK_HOME"] = home
        prepare_graphics()
        application = QApplication([])
        window = MainWindow(EarlyWorker())
        window.show()
        ask(window.link, SetSpeed(math.inf))
        for name in ("lbr3", "rhex"):
            compare(window, name)
        memory(window, int(sys.argv[1]) if sys.argv[1:] else 60)
        window.close()
        application.quit()


if __name__ == "__main__":
    main()
