"""From a STEP assembly to links and joints."""

import math

import numpy as np
import pytest
from step_text import Part, bar, four_bar, step_text

from linkwork import Simulation
from sim_backend import formats
from sim_backend.editing.cad import grouping, importing, mechanism
from sim_backend.editing.cad.suggestions import suggest
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import bores, joining
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.model.extent import bounds


@pytest.fixture
def scene(write):
    def opened(inside=""):
        file = write("scene.xml", f'<scene up="y" unit_length="mm" unit_rotation="deg">\n  <ground/>{inside}\n</scene>')
        return SceneEditor(Documents(), formats.read(file).model)

    return opened


@pytest.fixture
def imported(write, scene):
    def add(parts):
        editor, file = scene(), write("cad.step", step_text(parts)) if isinstance(parts, list) else parts
        importing.add_assembly(editor, file, "aluminium", "y", (0, 0, 0))
        return editor, suggest(editor.model, mechanism.cad_bodies(editor.outline))

    return add


def short(paths):
    return {it.rpartition("/")[2] for it in paths}


def test_a_four_bar_becomes_four_links_whose_rocker_follows_the_closed_form(imported):
    editor, found = imported(four_bar())
    assert [short(it) for it in found.links] == [
        {"frame", "pin_a", "pin_d"},
        {"coupler", "pin_b", "pin_c"},
        {"rocker"},
        {"crank"},
    ]
    drive = next(it for it in found.joints if short(it.parts) == {"crank", "pin_a"})
    joints = mechanism.build(editor, found.links, found.joints, "cad/frame", mechanism.Motor(drive, math.pi))
    assert (len(editor.model.bodies), len(joints)) == (4, 4)
    assert sum(it.mass for it in editor.model.bodies) == pytest.approx(
        2700e-9 * sum(it.volume for it in four_bar()), rel=1e-3
    )
    editor.documents.save(editor.documents.open(editor.model.file))

    def rocker(crank):
        x, y = 40 * math.cos(crank) - 120, 40 * math.sin(crank)
        return math.atan2(y, x) % math.tau - math.acos((80**2 + x * x + y * y - 100**2) / (160 * math.hypot(x, y)))

    with Simulation() as sim:
        sim.load(editor.model.file)
        assert not sim.problems
        for _ in range(5):
            sim.advance(0.5)
            crank = sim.get("crank_hinge.pos")
            assert crank == pytest.approx(math.pi * sim.time, rel=0.02)
            assert sim.get("rocker_hinge.pos") == pytest.approx(rocker(crank) - rocker(0), abs=1e-3)


def test_bolted_brackets_are_one_link_and_the_rod_between_them_turns(imported, outside_cases):
    _, found = imported(outside_cases / "public/step/as1-tu-203.stp")
    assert [len(it) for it in found.links] == [15, 3]
    (joint,) = found.joints
    assert (joint.kind, joint.face.radius) == ("hinge", pytest.approx(0.005, abs=1e-6))


def test_a_carriage_on_two_guide_rods_slides_and_a_plain_block_goes_with_what_it_touches(imported):
    rods = [Part("rod", 4, 100, at=(x, 0, 0)) for x in (0, 50)]
    block = Part("block", (10, -5, 30, 5), 4, at=(0, 0, 45))
    _, found = imported([bar("base", 50, (0, 0, 0), width=200), bar("carriage", 50, (0, 0, 40)), *rods, block])
    assert [short(it) for it in found.links] == [{"base", "rod", "rod_2"}, {"carriage", "block"}]
    assert [it.kind for it in found.joints] == ["slider"]


def test_join_lines_a_shaft_up_with_a_bore(imported):
    editor, _ = imported([bar("frame", 120, (0, 0, 0)), Part("pin", 4, 11, at=(30, 70, 20))])

    def faces(body):
        return bores.cylinders_of(editor.model, body, editor.model.body[body].pose)

    ends = (joining.SurfacePoint(it, faces(it)[0].center, (0, 0, 1), faces(it)[0]) for it in ("cad/pin", "cad/frame"))
    joining.join(editor, "hinge", *ends, faces("cad/frame")[0].axis, {}, "line up")
    assert faces("cad/pin")[0].center == pytest.approx(faces("cad/frame")[0].center, abs=1e-6)


def test_grouping_keeps_shapes_mass_and_outside_joints_and_is_one_undo_step(scene):
    body = """<body name="{}" trn="{}" rot="30@z" mass="{}" inertia="9000"><connector name="c" trn="50 0 0"/>
      <box name="s" size="100 40 40"/><attach connector="c" shape="s"/></body>"""
    editor = scene(
        "".join(body.format(*it) for it in (("a", "0 500 0", 3), ("b", "200 500 0", 1), ("far", "0 0 0", 1)))
        + '<connector name="seat" on="b" trn="0 90 0"/><hinge name="h" sock="seat" plug="far/c" pos="20"/>'
        + '<contact_group enable="false"><link path="b"/><link path="far"/></contact_group>'
    )
    before, text = editor.model, editor.documents.open(editor.model.file).text
    assert grouping.group(editor, ["b", "a"]) == "a"
    model, link = editor.model, editor.model.body["a"]
    extents = [bounds(((it, it.pose) for it in each.bodies), {}) for each in (before, model)]
    assert extents[1] == pytest.approx(extents[0], abs=1e-6)
    assert (link.mass, *link.pose.apply(link.center)) == pytest.approx((4, 0.05, 0.5, 0), abs=1e-6)
    assert np.trace(link.inertia) == pytest.approx(6 * 0.009 + 2 * 0.75 * 0.2**2)
    assert (model.ends(model.joint["h"]), model.contact_groups[0].bodies) == (("a", "far"), ("a", "far"))
    editor.documents.undo()
    assert editor.documents.open(model.file).text == text
