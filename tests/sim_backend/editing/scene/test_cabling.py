import math

import numpy as np
import pytest
from cable_scenes import solid

from sim_backend.editing.scene import cabling
from sim_backend.editing.scene.cabling import CablePlan, Waypoint
from sim_backend.editing.scene.joining import SurfacePoint
from sim_backend.formats import read
from sim_backend.kinematics import posed
from sim_backend.model.cables import CrossSection
from sim_backend.model.pose import rotate
from sim_backend.model.source import LinkworkError

ARM = '<robot name="arm" source="lbr3"/>'
SHEET = {"mass_per_length": "60[g/m]", "bend_stiffness": "0.004[N*m^2]"}
BACK, UP = (-1, 0, 0), (0, 1, 0)


def lay(editor, stops, lengths, poses=None):
    plan = CablePlan(cabling.plan_nodes(stops, 0.004), lengths, CrossSection(0.008, 0.008), "lock")
    path = cabling.add_cable(editor, "feed", plan, SHEET, poses or {})
    return editor.model.cable[path]


def on_link(number, height):
    return Waypoint(SurfacePoint(f"arm/Segment{number}", (-0.03, height, 0), BACK), fixed=True)


def test_slack_between_clamps_on_an_upright_arm_is_laid_away_from_it_in_one_step_of_undo(opened):
    editor = opened(ARM)
    before = editor.scene.text
    cable = lay(editor, [on_link(0, 0.15), on_link(2, 0.4), on_link(4, 0.65)], [0.32, 0.3])
    points = np.array(cable.route.points)
    assert cable.rest_length == pytest.approx(0.62)
    assert points[:, 0].max() < -0.034  # The links' radius and the cable's.
    assert points[:, 0].min() < -0.09
    assert editor.model.cable_material[cable.material].mass_per_length == pytest.approx(0.06)
    editor.documents.undo()
    assert editor.scene.text == before


def test_slack_on_the_ground_is_laid_sideways(opened):
    cable = lay(opened(), [Waypoint(SurfacePoint("", (x, 0, 0), UP), fixed=False) for x in (0, 1)], [1.5])
    assert np.array(cable.route.points)[:, 1] == pytest.approx(0.004, abs=1e-4)


def test_a_clamp_that_is_clicked_on_a_bent_arm_sits_at_that_place_of_its_link(opened):
    editor = opened(ARM)
    poses = {it.path: it.pose for it in posed(editor.model, {"arm/Joint3": math.pi / 2}).bodies}
    point, normal = poses["arm/Segment4"].apply((-0.03, 0.04, 0)), rotate(poses["arm/Segment4"].rot, BACK)
    cable = lay(
        editor, [on_link(2, 0.4), Waypoint(SurfacePoint("arm/Segment4", point, normal), fixed=True)], [0.35], poses
    )
    assert cable.route.points[-1] == pytest.approx((-0.03 - cabling.stand_off(0.004), 0.655, 0), abs=1e-5)


def test_a_cable_that_is_laid_on_a_bent_arm_can_start_so_and_nothing_else_is_kept(opened):
    editor = opened(ARM + '<robot name="other" source="lbr3" trn="1 0 0"/>')
    before, positions = editor.scene.text, {"arm/Joint3": math.pi / 2, "other/Joint3": 1.0}
    poses = {it.path: it.pose for it in posed(editor.model, positions).bodies}
    point, normal = poses["arm/Segment4"].apply((-0.03, 0.04, 0)), rotate(poses["arm/Segment4"].rot, BACK)
    seats = cabling.plan_nodes(
        [on_link(2, 0.4), Waypoint(SurfacePoint("arm/Segment4", point, normal), fixed=True)], 0.004
    )
    plan = CablePlan(seats, [0.35], CrossSection(0.008, 0.008), "lock")
    shown = cabling.planned(plan, editor.model, poses).route.points
    cabling.add_cable(editor, "feed", plan, SHEET, poses, positions)
    assert np.array(editor.model.cable["feed"].route.points) == pytest.approx(np.array(shown), abs=1e-3)
    assert [editor.model.axis[it].pos for it in positions] == pytest.approx([math.pi / 2, 0], abs=1e-5)
    editor.documents.undo()
    assert editor.scene.text == before


def test_a_clamp_on_a_long_body_points_along_it_unless_the_cable_crosses_it(opened):
    editor = opened(solid("beam", 'box size="0.1 0.1 1"', (0, 1, 0), rot="90deg@y"))
    grain = cabling.long_axis(editor.model, "beam", editor.model.body["beam"].pose)
    for towards, expected in (((0.8, 0, 0.6), (1, 0, 0)), ((0.28, 0, 0.96), (0.28, 0, 0.96))):
        clamp, end = SurfacePoint("beam", (0, 1.05, 0), UP), SurfacePoint("", tuple(np.add((0, 1.05, 0), towards)), UP)
        seat, _ = cabling.plan_nodes([Waypoint(clamp, True, grain), Waypoint(end, True)], 0.004)
        assert rotate(seat.pose.rot, (0, 0, 1)) == pytest.approx(expected)


def test_the_spans_of_a_new_cable_can_be_overridden_by_name(opened):
    editor = opened(ARM)
    lay(editor, [on_link(0, 0.15), on_link(2, 0.4), on_link(4, 0.65)], [0.32, 0.3])
    cabling.set_spans(editor, "feed", {0: 0.35})
    reading = read(editor.scene.path, texts=editor.documents.texts(), variables={"feed_span2": "400mm"})
    assert reading.model.cable["feed"].rest_length == pytest.approx(0.75)
    assert '<var name="feed_span1" value="350mm"/>' in editor.scene.text


def test_a_span_that_cannot_reach_changes_nothing(opened):
    editor = opened(ARM)
    before = editor.scene.text
    with pytest.raises(LinkworkError, match="cannot reach"):
        lay(editor, [on_link(0, 0.15), on_link(2, 0.4)], [0.1])
    assert editor.scene.text == before


def test_a_dragged_clamp_slides_on_its_link_or_goes_to_another_and_its_span_still_reaches(opened):
    editor = opened(ARM)
    lay(editor, [on_link(0, 0.15), on_link(2, 0.4)], [0.3])
    connectors = len(editor.model.connectors)
    cabling.move_node(editor, "feed", 1, (-0.0364, 0.42, 0), "arm/Segment2", {})
    cable = editor.model.cable["feed"]
    assert (cable.route.points[-1], cable.rest_length) == (pytest.approx((-0.0364, 0.42, 0)), pytest.approx(0.3))
    assert len(editor.model.connectors) == connectors
    cabling.move_node(editor, "feed", 1, (-0.0364, 0.65, 0), "arm/Segment4", {})
    cable = editor.model.cable["feed"]
    assert 0.5 < cable.rest_length < 0.52
    assert cable.route.anchors[1].body == "arm/Segment4"
    assert len(editor.model.connectors) == connectors


def test_a_free_node_moves_in_the_units_and_the_frame_of_its_text(opened):
    nodes = '<node trn="0 100 0"/><node trn="500 100 0"/>'
    editor = opened(
        '<cable_material name="m" young="1MPa"/><namespace name="n" trn="1 0 0">'
        f'<cable name="c" material="m" radius="4" unit_length="mm">{nodes}</cable></namespace>'
    )
    cabling.move_node(editor, "n/c", 1, (1.5, 0.3, 0), None, {})
    assert '<node trn="500 300 0"/>' in editor.scene.text


def test_a_span_whose_length_is_a_variable_has_the_variable_changed(opened):
    editor = opened(
        '<var name="slack" value="1.2"/><cable_material name="m" young="1MPa"/><cable name="c" material="m" '
        'radius="0.01"><node trn="0 1 0"/><node trn="1 1 0" length="$slack"/></cable>'
    )
    cabling.set_spans(editor, "c", {0: 1.4})
    assert '<var name="slack" value="1400mm"/>' in editor.scene.text
    assert editor.model.cable["c"].rest_length == pytest.approx(1.4)


@pytest.mark.parametrize("body", ["arm/Segment0", ""])
def test_a_clamp_ties_a_link_or_the_ground_to_the_place_as_it_lies(opened, body):
    editor = opened(ARM)
    route = lay(editor, [Waypoint(SurfacePoint("", (x, 0, 0.2), UP), fixed=False) for x in (0, 1)], [None]).route
    cabling.add_clamp(editor, "feed", 0.25, body, "lock")
    cable = editor.model.cable["feed"]
    (anchor,) = cable.route.anchors
    assert cable.route.points == route.points
    assert editor.model.body[anchor.body].pose.apply(anchor.pose.trn) == pytest.approx((0.25, 0.004, 0.2))
    assert anchor.body == body or not editor.model.body[anchor.body].dynamical


def test_a_grippers_frame_is_on_the_hand_with_its_y_from_jaw_to_jaw(opened):
    editor = opened('<robot name="arm" source="panda"/>')
    jaws = "arm/panda_leftfinger", "arm/panda_rightfinger"
    cabling.add_gripper(editor, *jaws, {})
    model = editor.model
    frame = model.connector[model.grippers[-1].frame]
    assert frame.body == "arm/panda_hand"
    # The Panda's fingers slide along its hand's y.
    own, hands = (
        rotate(pose.rot, UP) for pose in (model.body[frame.body].pose @ frame.pose, model.body["arm/panda_hand"].pose)
    )
    assert abs(np.dot(own, hands)) == pytest.approx(1)
    with pytest.raises(LinkworkError, match="move against each other"):
        cabling.add_gripper(editor, "arm/panda_hand", "arm/panda_link7", {})
