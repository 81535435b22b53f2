"""How little the window does before its first frame. `benchmarks/window.py` measures the time that this saves."""

import json
import subprocess
import sys

from app.window.layouts import LAYOUTS
from sim_backend.commands.files import Load
from sim_backend.commands.run import Stop
from sim_backend.worker.messages import Loaded, Reply
from widgets.core.early_worker import EarlyWorker

UNTIL_THE_FIRST_FRAME = """
import json, sys
from app.window import startup

def watched(worker):
    def on_drawn():
        if window.client.model.bodies:
            window.view_panel.drawn.disconnect(on_drawn)
            built = [panel.layout_key for panel in window.docks.panels if panel.built]
            print(json.dumps([built, list(sys.modules)]))
            window.close()

    window = make(worker)
    window.view_panel.drawn.connect(on_drawn)
    return window

make, startup.make_window = startup.make_window, watched
startup.open_window(["dominoes"], None)
"""
NOT_NEEDED = (
    "numba", "pybullet", "pyqtgraph", "qtawesome", "scipy", "trimesh", "typer", "numpy.ma",
    "sim_backend.analysis", "sim_backend.collision", "sim_backend.dynamics", "sim_backend.motion", "sim_backend.native",
    "sim_backend.runtime.simulator", "sim_backend.runtime.jobs", "sim_backend.runtime.subsystems",
    "sim_backend.formats.urdf", "sim_backend.formats.meshes.readers", "sim_backend.studies",
    "widgets.editor.page", "widgets.plots.tuner", "widgets.programs.program_page", "widgets.reach.jog",
)  # fmt: skip


def test_the_first_frame_waits_for_no_hidden_panel_and_no_part_of_the_simulation(display):
    window = subprocess.run([sys.executable, "-c", UNTIL_THE_FIRST_FRAME], capture_output=True, text=True, check=True)
    built, modules = json.loads(window.stdout)
    assert "Traceback" not in window.stderr
    assert set(built) == {"LibraryPanel", "JointsPanel", "TeleopPanel", "ConsolePanel"}
    assert [name for name in NOT_NEEDED if name in modules] == []


def test_each_layout_builds_the_panels_that_it_puts_in_front(user):
    docks = user.window.docks
    user.ask(Load("dominoes"))
    for layout in LAYOUTS:
        docks.switch_to(layout)
        keys = [stack[0] for stack in (*layout.left, *layout.right, *layout.bottom)]
        fronts = [panel for panel in docks.panels if panel.layout_key in keys]
        user.wait(lambda fronts=fronts: all(panel.in_sight and panel.built for panel in fronts))
    assert not user.window.problems.built


def test_a_panel_that_is_built_late_shows_what_happened_before(user):
    window = user.window
    user.ask(Load("dominoes"))
    user.client.send(Load("no such robot"))
    user.wait(lambda: window.problems.windowTitle() == "Problems (1)")
    panels = window.problems, window.editor, window.studies.variables, window.programs
    assert not any(panel.built for panel in panels)
    for panel in panels:
        panel.wants_showing.emit()
    assert "no such robot" in window.problems.table.topLevelItem(0).text(1)
    assert window.editor.tabs.tabText(0) == "dominoes.xml"
    assert list(window.studies.variables.rows) == list(window.studies.variables.notations)
    assert window.programs.page.robots.currentText() == "lbr3"


def test_a_command_that_was_sent_ahead_is_carried_out_once(qtbot):
    worker, events = EarlyWorker(), []
    try:
        worker.send_ahead(Load("lbr3"))
        numbers = [worker.send(command) for command in (Stop(), Load("lbr3"), Stop())]

        def replies():
            events.extend(worker.poll())
            return [event.id for event in events if isinstance(event, Reply)]

        qtbot.waitUntil(lambda: numbers[-1] in replies(), timeout=90_000)
    finally:
        worker.close()
    assert replies() == [numbers[1], numbers[0], numbers[2]]
    assert len([event for event in events if isinstance(event, Loaded)][-1].model.robots) == 1
