import math

import numpy as np
import pytest
import trimesh

from sim_backend.model.scene import Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, Mesh, MeshShape, Sphere
from widgets.viewport import batches
from widgets.viewport.camera import Orbit
from widgets.viewport.meshes import coarsened, creased
from widgets.viewport.scene_graph import SceneGraph


@pytest.mark.parametrize(
    ("geometry", "volume", "size"),
    [
        (Box((0.2, 0.3, 0.5)), 0.03, (0.2, 0.3, 0.5)),
        (Sphere(0.3), 4 / 3 * math.pi * 0.027, (0.6, 0.6, 0.6)),
        (Cylinder(0.2, 0.7), math.pi * 0.04 * 0.7, (0.4, 0.4, 0.7)),
        (Capsule(0.2, 0.7), math.pi * 0.04 * (0.7 + 0.8 / 3), (0.4, 0.4, 1.1)),
    ],
)
def test_primitives_are_drawn_at_their_true_size_and_face_outwards(block, geometry, volume, size):
    graph = SceneGraph()
    graph.set_model(Model(bodies=(block(geometry=geometry),)))
    (batch,) = graph.layers(Orbit(distance=2).lens(800, 600)).opaque
    points = batch.surface.points(batch.rows[0, batches.SIZE], batch.rows[0, batches.ROUNDING])
    assert np.linalg.det(points[batch.surface.faces]).sum() / 6 == pytest.approx(volume, rel=0.01)
    assert np.ptp(points, axis=0) == pytest.approx(size)


def test_a_cylinder_mesh_is_smooth_round_its_side_and_sharp_at_its_rims(as_mesh):
    surface = creased(as_mesh(trimesh.creation.cylinder(0.5, 2.0, sections=40)))
    caps = np.abs(surface.normals[:, 2]) > 0.5
    assert np.abs(surface.normals[caps, 2]) == pytest.approx(1)
    assert surface.normals[~caps] == pytest.approx(surface.core[~caps] * (2, 2, 0), abs=1e-6)
    assert len(surface.core) == 4 * 40 + 2


def test_faces_without_area_leave_the_normals_finite():
    vertices = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)], dtype=float)
    surface = creased(Mesh(vertices, np.array([(0, 1, 2), (0, 0, 1)], dtype=np.int32)))
    assert np.isfinite(surface.normals).all()
    assert surface.normals[surface.faces[0]] == pytest.approx(np.tile((0, 0, 1), (3, 1)))


def test_boxes_of_every_size_and_colour_are_one_batch(block):
    graph = SceneGraph()
    sizes = np.linspace(0.5, 0.9, 50).tolist()
    graph.set_model(Model(bodies=tuple(block(str(s), geometry=Box((s, 1, 1)), color=(s, 0, 0)) for s in sizes)))
    assert [len(batch.rows) for batch in graph.layers(Orbit().lens(800, 600)).opaque] == [50]


def test_a_mesh_is_shaded_once_however_often_the_model_is_read(block, as_mesh):
    graph, surfaces = SceneGraph(), []
    for height in (0, 1):
        body = block(at=(0, height, 0), geometry=MeshShape("digest"))
        graph.set_model(Model(bodies=(body,), meshes={"digest": as_mesh(trimesh.creation.box())}))
        surfaces.append(graph.layers(Orbit().lens(800, 600)).opaque[0].surface)
    assert surfaces[0] is surfaces[1]


def test_only_a_whole_mesh_that_faces_outwards_loses_its_back_faces(as_mesh):
    whole = as_mesh(trimesh.creation.box())
    meshes = whole, Mesh(whole.vertices, whole.faces[1:]), Mesh(whole.vertices, whole.faces[:, ::-1])
    assert [creased(mesh).closed for mesh in meshes] == [True, False, False]


def test_a_coarse_copy_of_a_ball_has_far_fewer_faces_and_much_the_same_volume(as_mesh):
    fine = creased(as_mesh(trimesh.creation.icosphere(5)))
    coarse = coarsened(fine, 0.125)
    assert len(coarse.faces) < len(fine.faces) / 5
    assert np.linalg.det(coarse.core[coarse.faces]).sum() / 6 == pytest.approx(4 / 3 * math.pi, rel=0.015)
