"""Draw the library's picture, NAME.png, beside each bundled robot and scene.

Run `xvfb-run -a .venv/bin/python scripts/pictures.py [NAME...]`, or without `xvfb-run` on a desktop.
"""

import math
import sys
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QApplication

from sim_backend.commands.playback import PlayFile
from sim_backend.formats import library, read
from sim_backend.formats.catalog import picture_file
from sim_backend.kinematics import posed
from sim_backend.model.pose import vec3
from sim_backend.model.scene import View
from sim_backend.runtime.jobs.steps import Steps
from sim_backend.runtime.simulator import Simulator
from widgets.viewport import Viewport, prepare_graphics
from widgets.viewport.camera import Orbit
from widgets.viewport.scene_graph import SceneGraph

SIZE = QSize(480, 320)
NARROWEST = 5 / 4
"""The library crops a picture to this shape in its rows."""
POSES = {"lbr3": (0, 15, 0, 75, 0, 50), "lbr3_wave": (50, 50, 50, 50, 50)}
"""Degrees for the first axes of a robot that starts in a pose which says little about it."""
POSES |= {"iiwa": (0, 20, 0, -80, 0, 60)}
MOMENTS = {"bent_wire": 2.0, "hose_in_current": 8.0, "rope_over_bar": 3.0, "rope_table": 9.0, "spiral_cord": 2.0}
MOMENTS |= {"moored_buoy": 8.0, "retracting_dress_pack": 1.0, "tendon_finger": 2.0}
"""Seconds into the run, for a scene whose cables start in a shape that says little. A table beside it is played."""
HELD_KEYS = {"tendon_finger": "key.pageup"}
CROPPED = {"rope_table": View((-0.2, 1.08, 0.72), (0.0, 0.86, 0.0))}
"""Views for scenes that are mostly furniture."""


def later(file, seconds):
    """Return a scene's model with its bodies and cables where a run takes them, and the frames of its wires."""
    with Simulator() as sim:
        sim.load(file)
        if file.stem in HELD_KEYS:
            sim.set(HELD_KEYS[file.stem], 1)
        table, steps = file.with_suffix(".csv"), sim.steps_in(seconds)
        job = PlayFile(str(table)).execute(sim) if table.exists() else Steps(steps)
        for _ in range(steps):
            if job.advance(sim) is not None:
                break
        bodies = tuple(replace(it, pose=sim.world.motion(it.path).pose) for it in sim.model.bodies)
        cables = tuple(
            replace(it, route=replace(it.route, points=frame.points.copy(), frames=frame.frames.copy()))
            for it, frame in zip(sim.model.cables, sim.frame().cables, strict=True)
        )
        return replace(sim.model, bodies=bodies, cables=cables), sim.frame().wires


def close_up(model):
    """Return a view that the model fills, from the direction of its own if it has one."""
    graph, orbit = SceneGraph(), Orbit(model.up)
    graph.set_model(model)
    if model.view:
        orbit.look(model.view.eye, model.view.target)
    orbit.fit(graph.corners(), NARROWEST, 1.08)
    return View(vec3(orbit.lens(1, 1).eye), vec3(orbit.target))


def main(names):
    prepare_graphics()
    application = QApplication([])
    view = Viewport()
    view.failed.connect(sys.exit)
    view.resize(2 * SIZE)
    view.show()
    for entry in library():
        if entry.bundled and (not names or entry.name in names):
            reading = read(entry.file)
            if reading.model is None:
                sys.exit(f"{entry.file} has errors. `linkwork check` lists them.")
            degrees = dict(zip(reading.model.axis, POSES.get(entry.name, ()), strict=False))
            model = posed(reading.model, {axis: math.radians(angle) for axis, angle in degrees.items()})
            model, wires = later(Path(entry.file), MOMENTS[entry.name]) if entry.name in MOMENTS else (model, ())
            view.set_model(replace(model, view=CROPPED.get(entry.name) or close_up(model)), reframe=True)
            view.graph.set_wires(wires)
            picture = view.grab_scene().scaled(SIZE, mode=Qt.TransformationMode.SmoothTransformation)
            application.processEvents()
            file = picture_file(entry.file)
            if not picture.save(str(file), quality=0):
                sys.exit(f"{file} cannot be written.")
            print(file)


if __name__ == "__main__":
    main(sys.argv[1:])
