"""Adding wires, guides and retractors to a scene's text."""

import math

import pytest
from cable_scenes import ROPE, G, body, cable, fixed, solid

from sim_backend.editing.scene import cabling, reeving, retractors
from sim_backend.editing.scene.cabling import CablePlan, Waypoint
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.editing.scene.reeving import WirePlan, WireStop
from sim_backend.model.cables import CrossSection

UP = (0, 1, 0)
STEEL = {"mass_per_length": "0.4", "stretch_stiffness": "5000kN"}


def test_a_clicked_wheel_becomes_the_sheave_and_any_other_point_gets_a_new_one(opened):
    wheel = solid("wheel", 'cylinder radius="0.2" height="0.05"', (0, 3, 0))
    editor = opened(
        wheel + solid("beam", 'box size="0.2"', (2, 3, 0)) + solid("load", 'box size="0.4"', (2.3, 0.2, 0), mass=5)
    )
    spot = SurfacePoint("wheel", (0.1, 3, 0.025), (0, 0, 1))
    stops = [
        WireStop(SurfacePoint("", (-1, 0, 0), UP), plain=False),
        WireStop(spot, plain=False, wheel=reeving.wheel_at(editor.model, spot, editor.model.body["wheel"].pose)),
        WireStop(SurfacePoint("beam", (2, 3.1, 0), UP), plain=False),
        WireStop(SurfacePoint("load", (2.3, 0.4, 0), UP), plain=False),
    ]
    plan = WirePlan(reeving.plan_elements(stops, 0.005, 0.1), 0.005, {"winch": {"stored": "9m"}}, speed=0.5)
    before = editor.scene.text
    reeving.add_wire(editor, "hoist", plan, STEEL, {})
    wire = editor.model.wire["hoist"]
    assert [(it.kind, round(it.radius, 9)) for it in wire.elements] == [
        ("winch", 0),
        ("sheave", 0.205),
        ("sheave", 0.1),
        ("node", 0),
    ]
    assert wire.rest_length == pytest.approx(reeving.planned(plan)[0].rest_length, abs=1e-4)
    assert wire.elements[0].stored == 9
    assert [(it.signal, it.gain) for it in editor.model.controllers[0].outputs] == [("hoist/winch.targetvel", 0.5)]
    editor.documents.undo()
    assert editor.scene.text == before


def test_a_guide_is_written_as_a_slide_on_the_link_itself(opened):
    editor = opened('<robot name="arm" source="lbr3"/>')
    spots = [SurfacePoint(f"arm/Segment{i}", (-0.03, y, 0), (-1, 0, 0)) for i, y in ((0, 0.15), (2, 0.4), (4, 0.65))]
    seats = cabling.plan_nodes([Waypoint(it, fixed=True, guide=True) for it in spots], 0.004)
    bodies = editor.model.body.keys()
    cabling.add_cable(editor, "feed", CablePlan(seats, [0.3, 0.3], CrossSection(0.008, 0.008), "lock"), STEEL, {})
    anchors = editor.model.cable["feed"].route.anchors
    assert [(it.joint, it.body) for it in anchors] == [
        ("lock", "arm/Segment0"),
        ("slide", "arm/Segment2"),
        ("lock", "arm/Segment4"),
    ]
    assert editor.model.body.keys() == bodies


@pytest.mark.parametrize(("mass", "travel"), [(0.5, 0.0), (2.0, 0.1 * (2 * G - 10) / 20), (4.0, 0.1)])
def test_a_retractor_gives_way_between_its_preload_and_its_full_force(opened, sim, mass, travel):
    ends = body("top", (0, 3, 0)) + body("load", (0, 2, 0), mass=mass, more='linear_damping="8"')
    editor = opened(ROPE + ends + cable(fixed("top") + fixed("load"), radius=0.001, segment_length=0.1))
    slider = retractors.add_retractor(editor, "rod", 0, retractors.Retractor(0.1, 10, 30))
    editor.scene.path.write_text(editor.scene.text)
    sim.load(editor.scene.path)
    sim.advance(3)
    assert not sim.problems
    assert math.isclose(sim.get(f"{slider}.pos"), travel, abs_tol=5e-4)
