"""The real window as a whole: its start and its memory beside a bare one, orbiting under load, and idling.

Run `scripts/benchmark window`. Every window is a process of its own, which imports only what it would for a user.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

STARTS, ORBITS, ORBIT_SECONDS, IDLE_SECONDS = 7, 4, 2, 10


def announce():
    """Tell the parent that the picture is on the screen, and hold still while it measures."""
    print(flush=True)
    sys.stdin.read()
    os._exit(0)


def bare():
    from PySide6.QtCore import QSize
    from PySide6.QtWidgets import QApplication, QMainWindow
    from vispy import geometry, scene

    application, window = QApplication([]), QMainWindow()
    canvas = scene.SceneCanvas(app="pyside6")
    view = canvas.central_widget.add_view(camera="turntable")
    vertices, faces, _ = geometry.create_box()
    scene.visuals.Mesh(vertices["position"], faces, shading="flat", parent=view.scene)
    window.setCentralWidget(canvas.native)
    canvas.native.frameSwapped.connect(announce)
    window.resize(QSize(1500, 920).boundedTo(window.screen().availableSize()))  # Linkwork has this size.
    window.show()
    application.exec()


def linkwork(at_first_frame):
    """Be `linkwork dominoes`, and call back with the window once the scene is on the screen."""
    from app import cli
    from app.window import startup

    def watched_window(worker):
        def on_drawn():
            if window.client.model.bodies:
                window.view_panel.drawn.disconnect(on_drawn)
                at_first_frame(window)

        window = make_window(worker)
        window.view_panel.drawn.connect(on_drawn)
        return window

    make_window, startup.make_window = startup.make_window, watched_window
    sys.argv[1:] = ["dominoes"]
    cli.main()


def orbit_and_idle(window):
    import math

    import psutil
    from _figures import report
    from _waiting import ask, wait
    from PySide6.QtCore import QTimer

    from sim_backend.commands.run import Reset, Run, Stop
    from sim_backend.commands.session import SetSpeed

    client, view_panel = window.client, window.view_panel

    def frames_a_second():
        def turn():
            moments.append(time.perf_counter())
            view_panel.view.spin(0.01)

        moments = []
        view_panel.drawn.connect(turn)
        turn()
        wait(ORBIT_SECONDS)
        view_panel.drawn.disconnect(turn)
        return (len(moments) - 1) / (moments[-1] - moments[0])

    def measure():
        processes = psutil.Process(), psutil.Process(window.recovery.worker.pid)
        ask(client, SetSpeed(math.inf))
        pairs = []
        for _ in range(ORBITS):  # By turns, so that a busy moment of the machine falls on both.
            ask(client, Reset())
            stopped = frames_a_second()
            ask(client, Run())
            pairs.append((frames_a_second(), stopped))
            ask(client, Stop())
        running, stopped = map(statistics.median, zip(*pairs, strict=True))
        work = "Orbiting `dominoes` while the worker runs flat out"
        report(work, f"{running:.1f} frames/s", f"Stopped, {stopped:.1f} frames/s", running / stopped, at_least=0.6)

        wait(2)
        before = sum(sum(process.cpu_times()[:2]) for process in processes)
        wait(IDLE_SECONDS)
        share = (sum(sum(process.cpu_times()[:2]) for process in processes) - before) / IDLE_SECONDS
        report("A stopped, untouched window and its worker", f"{share:.1%} of a core", "One core", share, at_most=0.02)

    def measure_and_close():
        try:
            measure()
        finally:
            window.close()

    QTimer.singleShot(1000, measure_and_close)


def start(role):
    """Return the seconds to the first frame, those of processor time, and the MiB of the process and its children."""
    import psutil

    began = time.perf_counter()
    with psutil.Popen([sys.executable, __file__, role], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        if not process.stdout.readline():
            sys.exit(f"The window ({role}) drew nothing.")
        seconds = time.perf_counter() - began
        used = sum(process.cpu_times()[:2])
        return seconds, used, *(each.memory_info().rss / 2**20 for each in (process, *process.children()))


def main():
    from _figures import report

    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # A warm start finds its modules compiled.
    with tempfile.TemporaryDirectory() as home:
        os.environ["LINKWORK_HOME"] = home
        rounds = [(*start("ours"), *start("bare")) for _ in range(1 + STARTS)][1:]
        seconds, used, window, worker, bare_seconds, bare_used, bare_size = map(
            statistics.median, zip(*rounds, strict=True)
        )
        baseline = f"A bare window with one vispy mesh, {bare_seconds:.2f} s"
        report(
            "Start to first frame of `dominoes`",
            f"{seconds:.2f} s",
            baseline,
            seconds / bare_seconds,
            at_most=2,
            aim=1.5,
        )
        baseline = f"The bare window, {bare_used:.2f} s"
        report("Processor time of the window until then", f"{used:.2f} s", baseline, used / bare_used, aim=1.5)
        for name, size in (("window", window), ("worker", worker)):
            baseline = f"The bare window, {bare_size:.0f} MiB"
            report(f"Memory of the {name} then", f"{size:.0f} MiB", baseline, size / bare_size, at_most=2)
        subprocess.run([sys.executable, __file__, "orbit"], check=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["bare"]:
            bare()
        case ["ours"]:
            linkwork(lambda _window: announce())
        case ["orbit"]:
            linkwork(orbit_and_idle)
        case _:
            main()
