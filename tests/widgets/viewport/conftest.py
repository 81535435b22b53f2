import numpy as np
import pytest

from sim_backend.model.bodies import Body
from sim_backend.model.pose import NO_ROTATION, Pose
from sim_backend.model.shapes import Appearance, Box, Mesh, Shape
from sim_backend.runtime.frames import Frame
from widgets.viewport import Viewport


@pytest.fixture
def block():
    """Make a body of one shape, by default a red cube with edges of 0.4 m."""

    def block(path="block", at=(0, 0, 0), geometry=None, rot=NO_ROTATION, color=(1, 0, 0), **shape):
        shape.setdefault("appearance", Appearance(color, specular=(0, 0, 0)))
        return Body(path, Pose(at, rot), shapes=(Shape(geometry or Box((0.4, 0.4, 0.4)), **shape),))

    return block


@pytest.fixture
def as_mesh():
    """Turn a trimesh into a mesh that repeats its vertices at every face, as an STL file does."""

    def as_mesh(solid):
        vertices = np.array(solid.triangles).reshape(-1, 3)
        return Mesh(vertices, np.arange(len(vertices), dtype=np.int32).reshape(-1, 3))

    return as_mesh


@pytest.fixture
def frame():
    """Make a frame in which the bodies are at these places, unturned."""

    def frame(*places, time=1.0, contacts=()):
        poses = np.array([(*place, *NO_ROTATION) for place in places], dtype=float)
        return Frame(0, time, True, 1.0, poses, (), (), (), np.array(contacts, dtype=float).reshape(-1, 6))

    return frame


@pytest.fixture
def view(qtbot):
    view = Viewport()
    qtbot.addWidget(view)
    view.resize(400, 300)
    with qtbot.waitExposed(view, timeout=90_000):
        view.show()
    return view
