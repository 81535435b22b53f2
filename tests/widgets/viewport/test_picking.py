import math

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st

from sim_backend.model.bodies import Body
from sim_backend.model.pose import Pose, axis_angle
from sim_backend.model.scene import Ground, Model
from sim_backend.model.shapes import Box, Capsule, Cylinder, MeshShape, Shape, Sphere
from widgets.viewport import ViewMode
from widgets.viewport.camera import Ray
from widgets.viewport.picking import cast
from widgets.viewport.scene_graph import SceneGraph


def shoot(model, origin, direction=(0, 0, -1), mode=ViewMode.VISUAL):
    graph = SceneGraph()
    graph.set_mode(mode)
    graph.set_model(model)
    return cast(graph, Ray(np.array(origin, dtype=float), np.array(direction, dtype=float)))


@pytest.mark.parametrize(
    ("geometry", "top"),
    [(Box((1, 2, 3)), 1.5), (Sphere(0.7), 0.7), (Cylinder(0.2, 0.8), 0.4), (Capsule(0.2, 0.8), 0.6)],
)
def test_a_ray_meets_each_primitive_at_its_surface(block, geometry, top):
    assert shoot(Model(bodies=(block(geometry=geometry),)), (0, 0, 5)).distance == pytest.approx(5 - top)


@given(st.floats(0, 1.4), st.floats(0, math.tau), st.floats(0, math.tau))
def test_a_sphere_on_a_turned_body_is_met_where_theory_says(miss, bearing, turn):
    pose = Pose((1, 2, -3), axis_angle((1, 2, 3), turn))
    model = Model(bodies=(Body("ball", pose, shapes=(Shape(Sphere(1.0), Pose((0.5, 0, 0))),)),))
    hit = shoot(model, np.add(pose.apply((0.5, 0, 0)), (miss * math.cos(bearing), miss * math.sin(bearing), 9)))
    if miss > 1:
        assert hit is None
    elif miss < 0.9:
        assert hit.distance == pytest.approx(9 - math.sqrt(1 - miss**2), abs=0.01)


def test_a_ray_passes_through_the_hole_of_a_mesh_but_not_of_its_hull(block, as_mesh):
    ring = trimesh.creation.annulus(0.3, 0.6, 0.1)
    model = Model(
        bodies=(block("behind", (0, 0, -2)), block("ring", geometry=MeshShape("ring", ("hull",)))),
        meshes={"ring": as_mesh(ring), "hull": as_mesh(ring.convex_hull)},
    )
    assert shoot(model, (0, 0, 5)).body == "behind"
    assert shoot(model, (0.45, 0, 5)).body == "ring"
    assert shoot(model, (0, 0, 5), mode=ViewMode.PHYSICS).body == "ring"


def test_the_ground_hides_what_is_under_it_but_not_a_flush_floor(block):
    model = Model(ground=Ground(), bodies=(block("buried", (0, -1, 0)), block("floor", (2, -0.2, 0))))
    assert shoot(model, (0, 3, 0), (0, -1, 0)).body == ""
    assert shoot(model, (2, 3, 0), (0, -1, 0)).body == "floor"
    assert shoot(model, (0, -3, 0), (0, 1, 0)).body == "buried"
