"""Time a frame of dragging one body among 1000, beside a frame of orbiting the same scene, in the whole window.

Run `xvfb-run -a .venv/bin/python benchmarks/dragging.py`, or without `xvfb-run` on a desktop. Times are the process's
CPU time, which includes software drawing, from a move of the mouse until its picture has been drawn.
"""

import os
import statistics
import tempfile
import time
from pathlib import Path

from _figures import report

BODIES, ROUNDS, FRAMES = 1000, 4, 15


def scene_text():
    bodies = "".join(
        f'  <body name="b{it}" trn="{it % 32 * 0.4:g} 0.1 {it // 32 * 0.4:g}" auto_mass="true">'
        '<connector name="c"/><attach connector="c" shape="cube" pmat="wood"/></body>\n'
        for it in range(BODIES)
    )
    shared = '<ground/><sky/><box name="cube" size="0.2"/><pmat name="wood" density="600"/>'
    return f'<scene format="1">\n  {shared}\n{bodies}</scene>\n'


def main(home):
    from drawing import finish
    from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt
    from PySide6.QtGui import QMouseEvent
    from PySide6.QtOpenGLWidgets import QOpenGLWidget
    from PySide6.QtWidgets import QApplication

    from app.window.startup import make_window
    from widgets.core.early_worker import EarlyWorker

    window = make_window(EarlyWorker())
    application = QApplication.instance()
    window.resize(1366, 768)
    window.show()
    (home / "many.xml").write_text(scene_text())
    window.files.open([str(home / "many.xml")])
    view, bench, building = window.view_panel.view, window.bench, window.building

    def settle():
        while not (bench.client.model.bodies and bench.client.frame and bench.sync.settled):
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        application.processEvents()

    def mouse(kind, place):
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        button = none if kind == QEvent.Type.MouseMove else left
        held = none if kind == QEvent.Type.MouseButtonRelease else left
        application.sendEvent(view, QMouseEvent(kind, place, place, button, held, Qt.KeyboardModifier.NoModifier))

    def drag(start):
        """Return the time of each frame, and that of letting go."""
        mouse(QEvent.Type.MouseButtonPress, start)
        times = []
        for count in range(FRAMES):
            began, place = time.process_time(), start + QPointF(8 + 3 * count, 0)
            mouse(QEvent.Type.MouseMove, place)
            finish(view.findChild(QOpenGLWidget))
            times.append(time.process_time() - began)
        began = time.process_time()
        mouse(QEvent.Type.MouseButtonRelease, place)
        settle()
        return times[2:], time.process_time() - began

    settle()
    building.scene.wants_showing.emit()
    building.properties.wants_showing.emit()
    bench.selection.set(["b500"])
    orbiting, dragging, ends = [], [], []
    for _ in range(ROUNDS):
        view.toolbox.activate(view.toolbox.tools[0])
        orbiting += drag(QPointF(20, 20))[0]
        view.toolbox.activate(building.move)
        before = bench.client.model.body["b500"].pose
        frames, end = drag(view.project(before.trn))
        assert bench.client.model.body["b500"].pose != before, "the drag has moved nothing"
        dragging, ends = dragging + frames, [*ends, end]
    for document in bench.documents.unsaved:
        bench.documents.close(document)
    window.close()

    orbit, move = statistics.median(orbiting), statistics.median(dragging)
    baseline, end = f"orbiting, {orbit * 1000:.0f} ms", statistics.median(ends)
    report(f"A frame of dragging one body among {BODIES}", f"{move * 1000:.0f} ms", baseline, move / orbit, at_most=2)
    report("Letting go, which edits the text and reads it again", f"{end * 1000:.0f} ms", baseline, end / orbit, aim=5)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LINKWORK_HOME"] = folder
        main(Path(folder))
