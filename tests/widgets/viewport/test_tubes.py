import math

import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from PySide6.QtGui import QColor

from sim_backend.formats.scenebuilder.cable_routes import routed
from sim_backend.model.cables import Cable, CableNode, CableSection, CrossSection
from sim_backend.model.pose import Pose, axis_angle, multiply
from sim_backend.model.scene import Ground, Model, View
from sim_backend.model.shapes import Appearance
from widgets.viewport.camera import Orbit
from widgets.viewport.tubes import Tube

ROUND, FLAT = CrossSection(0.1, 0.1), CrossSection(0.1, 0.04, round=False)


def straight(section=ROUND, height=0.0, **more):
    nodes = (CableNode(Pose((-0.5, height, 0))), CableNode(Pose((0.5, height, 0))))
    red = Appearance((1, 0, 0), specular=(0, 0, 0))
    return routed(Model(), Cable("rod", "", section, 0.1, nodes, appearance=red, **more))


def solid(tube):
    return trimesh.Trimesh(tube.vertices["a_centre"][:, :3] + tube.vertices["a_offset"], tube.faces)


def seen(view, point):
    return QColor(view.grab_scene().pixel(view.project(point).toPoint()))


@given(st.sampled_from([ROUND, FLAT]), st.floats(0.5, 3), st.floats(-0.3, 0.3))
def test_a_tube_is_a_closed_solid_of_its_section_however_it_is_stretched_and_twisted(section, stretch, twist):
    cable = straight(section)
    tube = Tube(cable)
    frames = [multiply(it, axis_angle((0, 0, 1), twist * index)) for index, it in enumerate(cable.route.frames)]
    tube.lay(np.array(cable.route.points) * stretch, np.array(frames) * [[(-1) ** i] for i in range(10)])
    assert solid(tube).is_watertight
    assert solid(tube).volume == pytest.approx(section.area * stretch, rel=0.15)


def test_sections_along_a_cable_keep_their_own_size():
    tube = Tube(straight(sections=(CableSection(0.5, 1.0, "", FLAT),)))
    corners = solid(tube).vertices
    assert np.ptp(corners[corners[:, 0] < -0.01, 1]) == pytest.approx(0.1, rel=0.05)
    assert np.ptp(corners[corners[:, 0] > 0.01], axis=0)[1:] == pytest.approx([0.04, 0.1])


def test_a_coarse_cable_is_drawn_on_the_curve_through_its_points():
    corners = [(math.cos(it), 0, math.sin(it)) for it in np.radians(np.arange(0, 181, 20))]
    tube = Tube(routed(Model(), Cable("arc", "", ROUND, 1.0, tuple(CableNode(Pose(it)) for it in corners))))
    centres = tube.vertices["a_centre"][:, :3]
    # The chords of this polygon lie up to 15 mm inside the circle.
    assert np.linalg.norm(centres[centres[:, 2] > 0.35], axis=1) == pytest.approx(1, abs=1e-3)


def test_a_ray_names_the_place_and_finds_a_thread_that_it_just_misses():
    orbit = Orbit()
    orbit.look((0, 0, 2), (0, 0, 0))
    lens, tube = orbit.lens(400, 300), Tube(straight(CrossSection(1e-4, 1e-4)))
    x, y = lens.project((0.23, 0, 0))
    assert tube.met_by(lens.ray(x, y + 3), lens).at == pytest.approx(0.73, abs=1e-3)
    assert tube.met_by(lens.ray(x, y + 9), lens) is None


def test_the_stripe_turns_with_the_cable_and_paint_replaces_its_colour(view):
    cable = straight(CrossSection(0.3, 0.3))
    view.set_model(Model(cables=(cable,), view=View((0, 0, 2), (0, 0, 0))), reframe=True)
    plain = seen(view, (0, 0, 0.15))
    assert plain.red() > 120 > 3 * plain.green()
    turned = [multiply(axis_angle((1, 0, 0), math.pi / 2), it) for it in cable.route.frames]
    view.graph.tubes["rod"].lay(np.array(cable.route.points), np.array(turned))
    assert seen(view, (0, 0, 0.15)).red() < 0.6 * plain.red()
    view.paint_cables({"rod": np.tile((0.0, 1.0, 0.0), (11, 1))})
    assert seen(view, (0, 0.09, 0.12)).green() > 120


def test_a_cable_casts_a_shadow_and_is_framed_without_any_body(view):
    model = Model(cables=(straight(height=0.5),), ground=Ground(), view=View((0, 3, 1), (0, 0, 0)))
    view.set_model(model, reframe=True)
    assert seen(view, (-0.3, 0, 0.01)).value() < 0.9 * seen(view, (-0.3, 0, 0.75)).value()
    view.set_model(Model(cables=(straight(height=40.0),)), reframe=True)
    assert all(view.lens.sees((x, 40, 0)) for x in (-0.5, 0.5))
    assert view.lens.focus < 3
