"""Linkages that are sketched: their mobility, how they follow a drag, and how they run."""

import cmath
import contextlib
import itertools
import math

import numpy as np
import pytest

import linkwork
from sim_backend import formats
from sim_backend.editing.documents import Documents
from sim_backend.editing.scene import deleting, naming, properties
from sim_backend.editing.scene.editor import SceneEditor
from sim_backend.editing.scene.joining import SurfacePoint, join
from sim_backend.editing.scene.linkage import Configuration, Linkage, plane_facing
from sim_backend.editing.scene.sketching import Sketcher
from sim_backend.kinematics.relative import pose_error
from sim_backend.model.source import LinkworkError


class Sheet:
    """Sketches at points of a plane, which are complex numbers in millimetres."""

    def __init__(self, file, normal):
        self.file, self.normal = file, normal
        self.editor = SceneEditor(Documents(), formats.read(file).model)

    @property
    def linkage(self):
        return Linkage(self.editor.outline, plane_facing(self.editor.outline, self.normal))

    @property
    def sketcher(self):
        return Sketcher(self.editor, self.linkage, self.linkage.start, 0.01)

    @property
    def mobility(self):
        return self.linkage.mechanism(self.linkage.start).mobility

    def world(self, point):
        return self.linkage.plane.apply((point.real / 1000, point.imag / 1000 + 0.5, 0))

    def flat(self, point):
        x, y, _ = self.linkage.plane.inverse().apply(tuple(point))
        return 1000 * complex(x, y - 0.5)

    def at(self, point, under=""):
        return self.linkage.spot_at(self.world(point), self.linkage.start.poses, 0.004, 0, under)

    def place(self, connector):
        return self.flat(self.editor.outline.frame(self.editor.outline[connector]).trn)

    def links(self, *points):
        return [self.sketcher.add_link(self.at(a), self.at(b)) for a, b in itertools.pairwise(points)]

    def ground(self, *points):
        return [self.sketcher.toggle_ground(self.at(it)) for it in points]

    def drag(self, start, *goals):
        spot, now = self.at(start), self.linkage.start
        mechanism = self.linkage.mechanism(now)
        for goal in goals:
            mechanism.drag(spot.body, spot.point, self.world(goal))
        moved = Configuration(now.poses | mechanism.poses, now.positions | mechanism.positions)
        Sketcher(self.editor, self.linkage, moved, 0.01).keep_pose()

    def run(self):
        self.file.write_text(self.editor.documents.open(self.file).text, encoding="utf-8")
        sim = linkwork.Simulation()
        sim.load(self.file)
        return sim


@pytest.fixture
def sheet(write, request):
    head, normal = getattr(request, "param", ("", (0, 0, 1)))
    return Sheet(write("scene.xml", f'<scene format="1" {head}>\n  <ground/>\n</scene>'), normal)


def rocker_pin(crank, coupler, pivot, rocker):
    """Return the upper point where two circles meet."""
    apart = abs(pivot - crank)
    along = (coupler**2 - rocker**2 + apart**2) / (2 * apart)
    return crank + (pivot - crank) / apart * complex(along, math.sqrt(coupler**2 - along**2))


def four_bar(sheet):
    sheet.links(0, 40j, rocker_pin(40j, 120, 100, 90), 100)
    sheet.ground(0, 100)


PLANES = [
    ("", (0, 0, 1)),
    ("", (0, 0, -1)),
    ("", (0, 1, 0)),
    ('up="z" unit_length="mm" unit_rotation="deg"', (0, -1, 0)),
    ('up="z"', (1, 0, 0)),
    ('up="z"', (0, 0, 1)),
]


@pytest.mark.parametrize("sheet", PLANES, indirect=True)
def test_a_four_bar_on_any_plane_runs_round_without_rubbing(sheet):
    four_bar(sheet)
    assert sheet.mobility == (1, 0)
    crank = sheet.sketcher.toggle_motor(sheet.at(0))
    with sheet.run() as sim:
        for _ in range(22):
            sim.advance(0.1)
            wanted = rocker_pin(cmath.rect(40, sim.get(f"{crank}.pos")), 120, 100, 90)
            assert sheet.flat(sim.get("link_2/bar/end.trn")) == pytest.approx(wanted, abs=0.01)
        assert sim.get(f"{crank}.pos") == pytest.approx(math.pi / 2 + 2.2 * math.pi, rel=0.005)
        assert not sim.problems
    assert [bar["layer"] for bar in sheet.linkage.bars.values()] == [1, 2, 3]


def test_mobility_follows_gruebler_and_finds_a_redundant_link(sheet):
    sheet.links(0, 50j, 200 + 50j, 200)
    assert sheet.mobility == (5, 0)
    sheet.ground(0, 200)
    sheet.drag(50j, 30 + 40j)
    (middle,) = sheet.links(100, 130 + 40j)
    assert sheet.mobility == (2, 0)
    sheet.ground(100)
    assert sheet.mobility == (1, 1)  # Grübler's count is 0 for a parallelogram with three cranks.
    deleting.delete(sheet.editor, [middle])
    sheet.links(100, 30 + 40j)
    assert sheet.mobility == (0, 0)


def test_a_drag_keeps_the_loop_closed_and_stops_where_a_rocker_does(sheet):
    four_bar(sheet)
    sheet.drag(40j, *(cmath.rect(70, it) for it in np.linspace(2, 2 + math.tau, 9)))
    assert sheet.editor.model.axis["pivot"].pos == pytest.approx(2 + math.tau, abs=1e-3)
    assert sheet.place("link_3/bar/start") == pytest.approx(rocker_pin(cmath.rect(40, 2), 120, 100, 90), abs=0.05)
    sheet.drag(sheet.place("link_3/bar/start"), 300 + 50j)
    assert sheet.place("link_3/bar/start") == pytest.approx(rocker_pin(0j, 160, 100, 90), abs=0.05)


def test_a_drag_stops_at_a_joint_s_limit(sheet):
    sheet.links(0, 100)
    sheet.ground(0)
    properties.set_value(sheet.editor, ["pivot"], "range", ["-30", "30"])
    sheet.drag(100, 100j)
    assert sheet.editor.model.axis["pivot"].pos == pytest.approx(math.pi / 6, abs=1e-3)


def test_nothing_jumps_when_a_free_chain_is_dragged_joined_grounded_and_freed(sheet):
    sheet.links(0, 100, 100 + 80j)
    sheet.links(300, 300 + 80j)
    sheet.drag(100 + 80j, 150 + 120j)
    pins = [f"{body}/bar/{end}" for body in sheet.linkage.bars for end in ("start", "end")]
    before = [sheet.place(it) for it in pins]
    assert before[3] == pytest.approx(150 + 120j, abs=0.01)
    sheet.links(300 + 80j, before[3])
    for point in (300, before[0], 300, before[0]):
        sheet.ground(point)
        assert [sheet.place(it) for it in pins] == pytest.approx(before, abs=1e-3)
    assert sheet.mobility == (6, 0)


def test_pins_go_with_a_link_s_length_and_a_pivot_can_move(sheet):
    four_bar(sheet)
    sheet.sketcher.add_pin("link_2", sheet.at((40j + sheet.place("link_2/bar/end")) / 2 + 50j))
    share = sheet.editor.outline["link_2/bar/point"]["along"]
    naming.rename(sheet.editor, "link_2", "coupler")
    properties.set_value(sheet.editor, ["coupler/bar"], "length", ["140mm"])
    sheet.sketcher.move_pivot(sheet.at(100).pin, sheet.world(110 - 10j))
    start, end, pin = (sheet.place(f"coupler/bar/{it}") for it in ("start", "end", "point"))
    assert end == pytest.approx(rocker_pin(start, 140, 110 - 10j, 90), abs=1e-3)
    assert ((pin - start) / (end - start)).real == pytest.approx(share)


def test_two_links_are_pinned_where_they_cross(sheet):
    sheet.links(0, 100 + 100j)
    sheet.links(100j, 100)
    sheet.sketcher.add_pin("link_2", sheet.at(50 + 50j, under="link_2"))
    assert sheet.mobility == (4, 0)


def test_a_slider_on_a_link_makes_a_quick_return(sheet):
    sheet.links(0, 40)
    sheet.links(-100j, 80 + 100j)
    sheet.ground(0, -100j)
    sheet.sketcher.add_slider(sheet.at(40), sheet.at(20 - 50j))
    assert sheet.mobility == (1, 0)
    sheet.sketcher.toggle_motor(sheet.at(0))
    with sheet.run() as sim:
        for _ in range(10):
            sim.advance(0.2)
            wanted = cmath.phase(cmath.rect(40, sim.get("pivot.pos")) + 100j)
            assert sim.get("pivot_2.pos") == pytest.approx(wanted, abs=1e-4)


def test_a_sketched_link_swings_with_the_period_of_its_shape(sheet):
    sheet.links(0, cmath.rect(80, 0.02 - math.pi / 2))
    sheet.ground(0)
    x, y = np.meshgrid(np.linspace(-0.005, 0.085, 1800), np.linspace(-0.005, 0.005, 400))
    inside = np.hypot(x - x.clip(0, 0.08), y) <= 0.005
    period = math.tau * math.sqrt((x**2 + y**2)[inside].mean() / (9.80665 * 0.04))
    assert sheet.editor.model.body["link"].mass == pytest.approx(7850 * 0.0025 * (0.0008 + math.pi * 0.005**2))
    with sheet.run() as sim:
        sim.advance(2.25 * period)
        wanted = 0.02 * math.cos(math.tau * sim.get("time") / period)
        assert sim.get("pivot.pos") + math.pi / 2 == pytest.approx(wanted, abs=4e-4)


def test_a_refused_edit_changes_nothing(sheet):
    sheet.links(0, 100)
    text = sheet.editor.documents.open(sheet.file).text
    for edit, points, reason in (
        (Sketcher.add_link, (0, 100), "Both ends are on one link"),
        (Sketcher.add_link, (50j, 1 + 50j), "must lie apart"),
        (Sketcher.add_spring, (50j, 90j), "from one link to another"),
        (Sketcher.toggle_motor, (100,), "grounded, or that joins"),
    ):
        with pytest.raises(LinkworkError, match=reason):
            edit(sheet.sketcher, *map(sheet.at, points))
    assert sheet.editor.documents.open(sheet.file).text == text


@pytest.mark.parametrize("seed", range(4))
def test_no_edit_at_random_moves_what_is_already_drawn(sheet, seed):
    random = np.random.default_rng(seed)

    def spot():
        pins = [sheet.place(it.connectors[0]) for it in sheet.linkage.pins]
        anywhere = complex(*random.uniform(-200, 200, 2))
        return sheet.at(random.choice(pins) if pins and random.random() < 0.6 else anywhere)

    edits = [Sketcher.add_link] * 4 + [Sketcher.add_slider, Sketcher.add_spring, Sketcher.toggle_ground]
    for edit in random.choice(edits, 16):
        if (grip := spot()).body:
            sheet.drag(sheet.flat(grip.point), sheet.flat(grip.point) + 20 + 30j)
        before = {body: sheet.editor.model.body[body].pose for body in sheet.linkage.bodies}
        with contextlib.suppress(LinkworkError):
            edit(sheet.sketcher, *[spot() for _ in range(1 if edit is Sketcher.toggle_ground else 2)])
        for body, pose in before.items():
            assert np.ravel(pose_error(pose, sheet.editor.model.body[body].pose)) == pytest.approx([0] * 6, abs=1e-3)
    assert len(sheet.linkage.bodies) > 3


def test_join_puts_an_unloaded_spring_between_two_points(sheet):
    sheet.links(0, 100)
    ends = SurfacePoint("link", (0.1, 0.5, 0), (0, 0, 1)), SurfacePoint("", (0.1, 0, 1.2), (0, 1, 0))
    spring = join(sheet.editor, "spring", *ends, (0, 1, 0), {}, "stay")
    axis = sheet.editor.model.axis[spring]
    assert (axis.pos, axis.targetpos) == pytest.approx((1.3, 1.3))
