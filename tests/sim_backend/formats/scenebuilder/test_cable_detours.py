"""A span is laid round what is in its way, or refused with the span and the body."""

import math

import numpy as np
import pytest
from cable_scenes import body, cable, fixed, material, solid, words

import linkwork
from sim_backend.formats.reading import read
from sim_backend.model.distances import distances_to
from sim_backend.model.pose import rotation_matrix
from sim_backend.model.shapes import Box, Mesh, MeshShape

ENDS = body("a", (-0.5, 1, 0)) + body("b", (0.5, 1, 0)) + material(young="2MPa", young_stretch="200MPa")


def scene(write, obstacles, length=None, joint="ball"):
    return write("s.xml", f"<scene>{ENDS}{obstacles}\n{cable(fixed('a', joint) + fixed('b', joint, length))}</scene>")


def clearance(model):
    points = np.array(model.cables[0].route.points)
    points = np.vstack([points, (points[1:] + points[:-1]) / 2])
    poses = [(shape.geometry, it.pose @ shape.pose) for it in model.bodies for shape in it.shapes]
    local = [(geometry, (points - pose.trn) @ rotation_matrix(pose.rot)) for geometry, pose in poses]
    return min(distances_to(geometry, model.meshes, it, 1.0)[0].min() for geometry, it in local)


def test_a_taut_span_takes_the_tangents_and_the_arc_over_a_drum(write):
    model = read(scene(write, solid("drum", 'cylinder radius="0.2" height="3"', (0, 1, 0)))).model
    radius = 0.205
    assert model.cables[0].rest_length == pytest.approx(
        2 * math.sqrt(0.25 - radius**2) + 2 * radius * math.asin(radius / 0.5), rel=2e-3
    )
    assert max(y for _, y, _ in model.cables[0].route.points) == pytest.approx(1 + radius, abs=1e-3)


def test_a_span_too_short_to_go_round_is_refused_with_its_number_and_the_body(write):
    (problem,) = read(scene(write, solid("wall", 'box size="0.002 2 2"', (0, 1, 0)), length=1.3)).problems
    assert 'span 1 runs through "wall"' in problem.message
    assert problem.line == 2


def test_a_node_fixed_inside_another_body_is_refused(write):
    (problem,) = read(scene(write, solid("crate", 'box size="0.2"', (0.5, 1, 0)))).problems
    assert 'span 1 is fixed inside "crate"' in problem.message


def test_a_body_that_the_cable_does_not_collide_with_is_not_in_its_way(write):
    apart = '<contact_group enable="false"><link path="rod"/><link path="ball"/></contact_group>'
    model = read(scene(write, solid("ball", 'sphere radius="0.2"', (0, 1, 0)) + apart)).model
    assert model.cables[0].rest_length == pytest.approx(1)


def test_a_span_goes_through_the_hole_of_a_concave_mesh_but_over_its_rim(write, tmp_path):
    import trimesh

    trimesh.creation.torus(0.15, 0.04, major_sections=8, minor_sections=8).export(tmp_path / "ring.stl")
    lengths = []
    for height in (1, 0.86):
        model = read(
            scene(write, solid("ring", 'mesh filename="ring.stl" convex="false"', (0, height, 0), "90deg@y"))
        ).model
        assert clearance(model) > 0.004
        lengths.append(model.cables[0].rest_length)
    assert lengths == pytest.approx([1, 2 * math.hypot(0.5, 0.055)], abs=5e-4)


def test_slack_lies_above_the_ground(write):
    model = read(scene(write, "<ground/>", length=4)).model
    assert min(y for _, y, _ in model.cables[0].route.points) > 0.002
    assert model.cables[0].rest_length == pytest.approx(4)


@pytest.mark.parametrize("seed", range(8))
def test_a_span_is_laid_clear_of_any_clutter_and_starts_without_a_shock(write, sim, seed):
    random = np.random.default_rng(seed)
    shapes = ['box size="0.25 0.3 0.01"', 'sphere radius="0.14"', 'cylinder radius="0.08" height="0.4"']
    clutter = "".join(
        solid(f"o{i}", shape, random.normal((0, 1 - 0.15 * i, 0), 0.04), rot=words(random.normal(size=4)))
        for i, shape in enumerate(random.permutation(shapes))
    )
    length = [None, 1.25, 1.4, 1.6][seed % 4]
    file = scene(write, clutter, length, "lock" if seed > 4 else "ball")
    model = read(file).model
    assert clearance(model) > 0.004
    assert model.cables[0].rest_length == pytest.approx(length or 1.1, rel=1e-6 if length else 0.1)
    sim.load(file)
    sim.step(3)
    assert np.abs(sim.get("rod.tension")).max() < 10


def test_the_distance_to_triangles_is_that_to_the_box_that_they_bound():
    import trimesh

    box = trimesh.creation.box((1, 2, 3))
    meshes, points = (
        {"m": Mesh(np.array(box.vertices), np.array(box.faces))},
        np.random.default_rng(1).normal(size=(200, 3)),
    )
    exact = distances_to(Box((1, 2, 3)), {}, points, 9)[0]
    assert distances_to(MeshShape("m"), meshes, points, 9)[0] == pytest.approx(np.abs(exact))
    assert distances_to(MeshShape("m", ("m",)), meshes, points, 9)[0][exact < 0] == pytest.approx(exact[exact < 0])


def test_a_connector_stands_on_a_link_with_no_body_between(write):
    eyes = '<connector name="far" on="near" trn="0 0 0.5"/><connector name="near" on="arm/Segment2" trn="0.1 0 0"/>'
    model = read(write("s.xml", f'<scene>{eyes}<robot name="arm" source="lbr3"/></scene>')).model
    assert (model.connector["far"].body, model.connector["far"].pose.trn) == ("arm/Segment2", (0.1, 0, 0.5))
    (problem,) = read(write("loop.xml", '<scene><connector name="a" on="a"/></scene>')).problems
    assert "leads to no body" in problem.message


def test_the_hose_on_a_ur5_is_laid_round_the_arm(outside_cases):
    with linkwork.Simulation() as sim:
        sim.load(outside_cases / "machines" / "hose_on_ur5.xml")
        sim.command("settle")
        assert np.abs(sim.get("pack.tension")).max() < 20
