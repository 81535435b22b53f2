"""Time frames of the 3D view beside one vispy `Mesh` a body, with every body moving.

Run `scripts/benchmark drawing`.
"""

import math
import statistics
import time

import numpy as np
from _figures import report
from msgspec.structs import replace
from PySide6.QtCore import QEventLoop
from PySide6.QtOpenGLWidgets import QOpenGLWidget
from PySide6.QtWidgets import QApplication
from vispy.gloo import gl

from sim_backend.model.bodies import Body
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.scene import Ground, Model
from sim_backend.model.shapes import Appearance, Box, Shape
from sim_backend.runtime.frames import Frame
from widgets.viewport import Viewport, prepare_graphics

SIZE = (800, 520)
ROUNDS, FRAMES = 6, 5
EDGE = 0.2


def boxes(count):
    random = np.random.default_rng(1)
    side = math.ceil(math.sqrt(count))
    bodies = tuple(
        Body(
            f"box{index}",
            Pose((0.35 * (index % side), EDGE, 0.35 * (index // side)), axis_angle((1, 2, 3), index)),
            shapes=(Shape(Box((EDGE,) * 3), appearance=Appearance(tuple(random.uniform(0.2, 0.9, 3)))),),
        )
        for index in range(count)
    )
    return Model(ground=Ground(), sky=True, bodies=bodies)


def finish(widget):
    """Put a frame on the screen, and wait until the driver has really drawn it."""
    loop = QEventLoop()
    widget.frameSwapped.connect(loop.quit)
    widget.update()
    loop.exec()
    widget.makeCurrent()
    gl.glFinish()


def ours(model):
    view = Viewport()
    view.resize(*SIZE)
    view.set_model(model, reframe=True)
    view.show()
    poses = np.array([(*body.pose.trn, *body.pose.rot) for body in model.bodies])

    def draw(lift):
        view.set_frame(Frame(0, lift, True, 1.0, poses + lift * np.eye(7)[1], (), (), (), np.zeros((0, 6))))
        finish(view.findChild(QOpenGLWidget))

    return draw


def mesh_a_body(model):
    """The plain way, at its best: no ground, shadows or antialiasing, and only matrices change."""
    from vispy import geometry, scene

    canvas = scene.SceneCanvas(size=SIZE, show=True, app="pyside6")
    view = canvas.central_widget.add_view()
    middle = np.mean([body.pose.trn for body in model.bodies], axis=0)
    view.camera = scene.TurntableCamera(fov=40, up="+y", elevation=18, center=middle, distance=4 * middle[0])
    vertices, faces, _ = geometry.create_box(EDGE, EDGE, EDGE)
    placed = []
    for body in model.bodies:
        color = body.shapes[0].appearance.diffuse
        mesh = scene.visuals.Mesh(vertices["position"], faces, color=color, shading="flat", parent=view.scene)
        mesh.transform = scene.MatrixTransform()
        placed.append((mesh.transform, body.pose.matrix().T))

    def draw(lift):
        shift = np.zeros((4, 4))
        shift[3, 1] = lift
        for transform, matrix in placed:
            transform.matrix = matrix + shift
        finish(canvas.native)

    return draw


def milliseconds(work, *arguments, **options):
    start = time.perf_counter()
    work(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def main():
    prepare_graphics()
    application = QApplication([])
    few, many = boxes(200), boxes(2000)
    drawers = [mesh_a_body(few), ours(few), ours(many)]
    times = [[] for _ in drawers]
    for _ in range(ROUNDS):  # In turns, so that other load on the machine falls on all alike.
        for draw, samples in zip(drawers, times, strict=True):
            application.processEvents()
            draw(0.1)
            samples += [milliseconds(draw, 0.01 * frame) for frame in range(FRAMES)]
    baseline, small, large = map(statistics.median, times)
    plain = f"One vispy `Mesh` a body, {baseline:.1f} ms"
    report("A moving frame of 200 bodies", f"{small:.1f} ms", plain, small / baseline, at_most=1 / 3)
    own = f"The moving frame of 200, {small:.1f} ms"
    report("A moving frame of 2000 bodies", f"{large:.1f} ms", own, large / small, at_most=4)
    view = Viewport()
    view.resize(*SIZE)
    view.set_model(few, reframe=True)
    view.show()
    still = statistics.median(milliseconds(view.grab_scene) for _ in range(2 * FRAMES))
    report("A still picture of 200 bodies, read back", f"{still:.1f} ms", own, still / small)
    edit = statistics.median(milliseconds(view.set_model, replace(few), reframe=False) for _ in range(FRAMES))
    report("Taking a new model of 200 bodies", f"{edit:.1f} ms", own, edit / small)


if __name__ == "__main__":
    main()
