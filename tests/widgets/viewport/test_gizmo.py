import math

import numpy as np
import pytest

from sim_backend.model.pose import Pose, axis_angle, rotation_vector
from widgets.viewport.camera import Orbit
from widgets.viewport.gizmo import Gizmo, GizmoHandle
from widgets.viewport.scene_graph import SceneGraph
from widgets.viewport.tools import Pointer

LENS = Orbit(azimuth=-0.9, elevation=0.5).lens(800, 600)


def at(point, lens=LENS):
    return Pointer(lens.project(point), lens, SceneGraph())


@pytest.mark.parametrize(("local", "way"), [(False, (1, 0, 0)), (True, (0, 1, 0))])
def test_an_arrow_moves_the_pose_along_its_axis_as_far_as_the_pointer(local, way):
    gizmo = Gizmo(local=local)
    gizmo.pose = start = Pose((0.1, 0.2, 0.3), axis_angle((0, 0, 1), math.pi / 2))
    tip = dict(gizmo.outlines(LENS))[GizmoHandle("move", 0)][1]
    assert gizmo.press(at(tip))
    assert gizmo.drag(at(tip + 0.37 * np.array(way))).trn == pytest.approx(start.trn + 0.37 * np.array(way))
    gizmo.snap["move"] = 0.25
    assert gizmo.drag(at(tip + 0.45 * np.array(way))).trn == pytest.approx(start.trn + 0.5 * np.array(way))
    gizmo.cancel()
    assert gizmo.pose == start


@pytest.mark.parametrize("axis", range(3))
def test_a_ring_turns_the_pose_about_its_axis_as_far_as_the_pointer(axis):
    gizmo = Gizmo(moves=False)
    ring = dict(gizmo.outlines(LENS))[GizmoHandle("turn", axis)]
    first = next(index for index in range(30) if gizmo.handle_at(at(ring[index])) == GizmoHandle("turn", axis))
    gizmo.press(at(ring[first]))
    assert rotation_vector(gizmo.drag(at(ring[first + 12])).rot) == pytest.approx(np.eye(3)[axis] * math.pi / 2)


def test_a_ring_seen_edge_on_turns_with_its_near_side_and_an_arrow_seen_end_on_is_left_out():
    gizmo, lens = Gizmo(), Orbit(azimuth=-math.pi / 2, elevation=0).lens(800, 600)
    assert GizmoHandle("move", 2) not in dict(gizmo.outlines(lens))
    gizmo.press(Pointer((370, 300), lens, SceneGraph()))
    assert gizmo.held == GizmoHandle("turn", 1)
    assert rotation_vector(gizmo.drag(Pointer((390, 300), lens, SceneGraph())).rot)[1] > 0.3


def test_a_press_beside_the_handles_is_not_taken():
    assert not Gizmo().press(Pointer((100, 100), LENS, SceneGraph()))
