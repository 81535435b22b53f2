"""Reading and routing cables."""

import math

import numpy as np
import pytest
from cable_scenes import ROPE, body, cable, fixed, through
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from sim_backend.formats import read
from sim_backend.formats.scenebuilder.cable_curves import slack_span
from sim_backend.model.cable_summary import summarize_cable
from sim_backend.model.polylines import chords
from sim_backend.model.pose import rotate

ENDS = body("a", (0, 1, 0)) + body("b", (1, 1, 0))
CORNER = through([(0, 0, 0), (0.33, 0, 0), (0.33, 0.5, 0)])


@pytest.fixture
def reading(write):
    return lambda text, up="y": read(write("scene.xml", f'<scene up="{up}">{ENDS}{ROPE}\n{text}</scene>'))


def test_routing_by_nodes_puts_a_boundary_on_each_and_divides_each_leg_evenly(reading):
    model = reading(cable(CORNER, segment_length=0.1)).model
    assert model.cables[0].route.lengths == pytest.approx([0.11] * 3 + [0.1] * 5)
    assert model.cables[0].route.points[3] == pytest.approx((0.33, 0, 0))
    run = summarize_cable(model, model.cables[0])
    assert (run.segments, run.length, run.largest_error) == pytest.approx((8, 0.83, 0.01))
    assert run.mass == pytest.approx(1100 * math.pi * 0.005**2 * 0.83)


def test_routing_by_path_makes_equal_segments_and_reports_the_corner_that_it_cuts(reading):
    route = reading(cable(CORNER, segment_length=0.1, routing="path")).model.cables[0].route
    assert chords(np.array(route.points)) == pytest.approx([route.lengths[0]] * 8)
    assert route.points[-1] == pytest.approx((0.33, 0.5, 0))
    assert 0.01 < route.error < 0.05


def test_direct_routing_makes_one_segment_for_each_node_as_it_is_placed(reading):
    nodes = "".join(f'<node trn="0 0 {i / 10}" rot="{30 * i}deg@z"/>' for i in range(3))
    route = reading(cable(nodes, segment_length=0.1, routing="direct")).model.cables[0].route
    assert np.array(route.points)[:, 2] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert rotate(route.frames[2], (1, 0, 0)) == pytest.approx((0.5, math.sqrt(0.75), 0))
    assert route.error == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize(("up", "axis"), [("y", 1), ("z", 2)])
def test_slack_hangs_down_and_has_exactly_its_length(reading, up, axis):
    route = reading(cable(fixed("a") + fixed("b", length=1.3)), up).model.cables[0].route
    assert chords(np.array(route.points)) == pytest.approx([0.01] * 130, rel=1e-7)
    assert route.points[65][axis] - route.points[0][axis] < -0.3


@pytest.mark.parametrize(("bulge", "side"), [("0 1 0", (0, 1, 0)), ("0 3 4", (0, 0.6, 0.8)), ("1 0 0", (0, -1, 0))])
def test_slack_bulges_to_the_side_that_its_node_names_unless_that_is_along_the_leg(reading, bulge, side):
    nodes = through([(0, 0, 0)]) + f'<node trn="1 0 0" length="{math.pi / 2}" bulge="{bulge}"/>'
    points = np.array(reading(cable(nodes, segment_length=math.pi / 200)).model.cables[0].route.points)
    assert points[50] == pytest.approx((0.5, 0, 0) + 0.5 * np.array(side), abs=1e-3)  # Half a circle.


def test_a_bulge_at_a_connector_is_in_the_connectors_axes(reading):
    ends = body("c", (0, 0, 0)) + body("d", (1, 0, 0), rot="90deg@x")
    nodes = fixed("c") + f'<node connector="d/eye" length="{math.pi / 2}" bulge="0 1 0"/>'
    points = np.array(reading(ends + cable(nodes, segment_length=math.pi / 200)).model.cables[0].route.points)
    assert points[50] == pytest.approx((0.5, 0, 0.5), abs=1e-3)


def test_slack_may_close_a_loop(reading):
    points = np.array(reading(cable(fixed("a") + fixed("a", length=1))).model.cables[0].route.points)
    assert np.linalg.norm(points - points[:-1].mean(axis=0), axis=1) == pytest.approx(1 / math.tau, rel=1e-3)


directions = st.tuples(*[st.floats(-1, 1)] * 3).filter(lambda v: math.hypot(*v) > 0.2)


@settings(max_examples=20)
@given(directions, directions, st.floats(1.3, 4))
def test_slack_leaves_and_enters_locks_along_their_axes(leaving, arriving, length):
    leaving, arriving = (tuple(np.array(v) / math.hypot(*v)) for v in (leaving, arriving))
    assume(min(leaving[0], arriving[0]) > -0.5)
    points = slack_span(np.array([(0.0, 0, 0), (1, 0, 0)]), (leaving, arriving), length, 100, (0, -1, 0), (0, 0, 0))
    edges = np.diff(points, axis=0) / chords(points)[:, None]
    assert chords(points) == pytest.approx([length / 100] * 100, rel=2e-3)
    assert min(edges[0] @ leaving, edges[-1] @ arriving) > 0.95


@pytest.mark.parametrize(("section", "twist"), [({"radius": 0.005}, 0), ({"size": "0.02 0.004"}, 60)])
def test_a_flat_cable_turns_to_lie_in_its_locks_and_a_round_one_need_not(reading, section, twist):
    far = body("c", (1, 1, 0), rot="90deg@y*60deg@z")
    frames = reading(far + cable(fixed("a", "lock") + fixed("c", "lock"), **section)).model.cables[0].route.frames
    first, last = (rotate(frame, (1, 0, 0)) for frame in (frames[0], frames[-1]))
    assert math.degrees(math.acos(min(1, np.dot(first, last)))) == pytest.approx(twist, abs=1)


def test_a_robots_own_cable_goes_where_the_scene_puts_the_robot(reading, write):
    write(
        "lamp.xml",
        f"<namespace>{body('base', (0, 0, 0))}{ROPE}{cable(fixed('base') + through([(1, 0, 0)]))}</namespace>",
    )
    laid = reading('<robot source="lamp.xml" trn="0 0 2" rot="90deg@z"/>').model.cable["lamp/rod"]
    assert np.array(laid.route.points)[[0, -1]] == pytest.approx(np.array([(0, 0, 2), (0, 1, 2)]))


def test_bare_numbers_take_the_files_units(reading):
    text = (
        '<attr unit_length="mm"/><cable material="stuff" radius="5" segment_length="20"><node trn="0"/>'
        '<node trn="100 0 0"/></cable>'
    )
    (laid,) = reading(text).model.cables
    assert (laid.segments, laid.rest_length, laid.section.width) == pytest.approx((5, 0.1, 0.01))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (cable(fixed("a") + "\n" + fixed("b", length=0.9)), "0.9 m of cable cannot reach this node, which is 1 m"),
        (cable(fixed("a") + "\n" + fixed("a")), "lies on the one before"),
        (cable(fixed("a") + "\n" + fixed("b") + through([(0.5, 1, 0)])), "doubles straight back"),
        (cable(fixed("b") + "\n" + fixed("a", "lock")), "against the +z"),
        (cable(fixed("a") + '\n<node connector="b/eyes"/>'), 'Did you mean "b/eye"'),
        (cable(fixed("a") + "\n<node/>"), 'needs a "trn" or a "connector"'),
        (cable(fixed("a") + '\n<node trn="1 0 0" joint="lock"/>'), 'needs a "connector"'),
        (cable(fixed("a") + '\n<node trn="1 0 0" connector="b/eye"/>'), "cannot be given together"),
        (cable("\n" + fixed("a", length=1) + fixed("b")), "the first has none"),
        (cable(fixed("a") + "\n" + fixed("b", length=2), routing="direct"), "lays no slack"),
        (cable(CORNER + '\n<clamp at="2" connector="a/eye"/>'), "past the end of its 0.83 m"),
        (cable(CORNER + '\n<section from="2" radius="1mm"/>'), "starts past the end"),
        (cable(CORNER + '\n<section from="0.2" to="0.1"/>'), 'must be past "from"'),
        (cable(CORNER + '\n<section from="0.2" to="0.201"/>'), "shorter than a segment"),
        ("\n" + cable(fixed("a")), "two <node> elements or more"),
        ("\n" + cable(CORNER, segment_length=1e-9), "pass the limit of 20,000"),
        ("\n" + cable(CORNER, radius=-1), "must be positive"),
        ("\n" + cable(CORNER, size="0.1 0.1", radius=0.1), "cannot be given together"),
        (f'\n<cable material="stuff">{CORNER}</cable>', 'needs a "radius" or a "size"'),
        ('\n<cable_material name="other" density="5"/>', 'needs "young"'),
        ('\n<gripper frame="a/eye" jaw_a="b" jaw_b="b"/>', "same body"),
        (
            cable(CORNER) + '<controllers><controller name="through">\n'
            '<input channel="0" path="rod.tension[83]"/></controller></controllers>',
            "0 to 82",
        ),
    ],
)
def test_what_is_impossible_is_one_error_with_its_line(reading, text, cause):
    result = reading(text)
    assert result.model is None
    assert [(problem.line, cause in problem.message) for problem in result.problems] == [(3, True)], result.problems


@pytest.mark.parametrize(("sag", "young"), [(0.6618, 200e6), (0.010786, 20e9)])
def test_a_droop_test_gives_the_stiffness_of_the_elastica_that_sags_so(write, sag, young):
    """The sags are those of a metre of rod of 5 mm radius and 1100 kg/m³, by collocation of the elastica equation."""
    file = write("s.xml", f'<scene><cable_material name="m" mass_per_length="86.39[g/m]" droop="1 {sag}"/></scene>')
    assert read(file).model.cable_material["m"].bend_stiffness == pytest.approx(
        young * math.pi * 0.005**4 / 4, rel=1e-3
    )


@pytest.mark.parametrize(
    ("figures", "message"),
    [
        ('droop="1 0.2"', 'needs "mass_per_length"'),
        ('mass_per_length="1" droop="1 0.95"', "Use a shorter one"),
        ('young="1e6" bend_cycles="5e6"', 'needs "flex_radius" or "min_bend_radius"'),
    ],
)
def test_a_droop_or_a_life_that_says_too_little_is_refused(write, figures, message):
    (problem,) = read(write("s.xml", f'<scene><cable_material name="m" {figures}/></scene>')).problems
    assert message in problem.message
