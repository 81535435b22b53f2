"""At their default segment length, two cables that are bent round each other neither catch nor part."""

import math

import numpy as np
import pytest
from cable_scenes import through, words
from wire_scenes import element, surface

RADIUS, TENSION, SPEED = 0.005, 40.0, 0.3


def bight(turn, azimuth, up, lengths, size):
    """Return points that go loosely over the origin, or under it if `up` is -1, and the directions of the two legs."""
    along, outward = np.array([math.cos(azimuth), math.sin(azimuth), 0]), np.array([0, 0, up])
    half = math.radians(turn) / 2
    arc = [size * (math.sin(it) * along + (math.cos(it) - 0.5) * outward) for it in np.linspace(-half, half, 7)]
    legs = [side * math.cos(half) * along - math.sin(half) * outward for side in (-1, 1)]
    return [arc[0] + lengths[0] * legs[0], *arc, arc[-1] + lengths[1] * legs[1]], legs


class Linked:
    """With no gravity, a cord runs from a `hand` through a sling to a `load`. Their planes cross at `crossing`."""

    def __init__(self, turn=180, sling_turn=180, crossing=90, friction=0.0, stiffness=1e-5, segment=None):
        size = 0.75 * (segment or 4 * RADIUS)
        cord, self.legs = bight(turn, 0, 1, (0.3, 0.8), size)
        sling, self.sling_legs = bight(sling_turn, math.pi / 2, -1, (0.25, 0.263), size)
        cosine, sine = math.sin(math.radians(crossing)), -math.cos(math.radians(crossing))
        sling = [(cosine * x - sine * y, sine * x + cosine * y, z) for x, y, z in sling]
        ends = {"hand": cord[0], "left": sling[0], "right": sling[-1]}
        made = f'material="rope" radius="{RADIUS}" pmat="p" routing="path" linear_damping="1"'
        made += f' segment_length="{segment}"' if segment else ""
        self.text = (
            f'<scene format="1" up="z"><gravity accel="0 0 0"/>{surface("p", friction)}'
            '<cable_material name="rope" mass_per_length="0.01" stretch_stiffness="80kN" damping_stretch="0.005" '
            f'bend_stiffness="{stiffness}" damping_bend="0"/>'
            + "".join(
                f'<body name="{name}" dynamical="false" trn="{words(trn)}"><connector name="c"/></body>'
                for name, trn in ends.items()
            )
            + f'<body name="load" mass="4" inertia="1" linear_damping="6" trn="{words(cord[-1])}">'
            '<connector name="c"/></body>'
            f'<cable name="cord" {made}>{element("node", "hand/c")}{through(cord[1:-1])}{element("node", "load/c")}'
            f'</cable><cable name="sling" {made}>{element("node", "left/c")}{through(sling[1:-1])}'
            f"{element('node', 'right/c')}</cable></scene>"
        )

    def tighten(self, sim, write):
        sim.load(write("s.xml", self.text))
        for share in np.linspace(0.05, 1, 20):
            sim.set("load.force", self.legs[1] * TENSION * share**2)
            sim.advance(0.05)
        sim.advance(0.7)

    def haul(self, sim, write):
        """Return the tension at the hand over that at the load, in each step."""
        self.tighten(sim, write)
        for share in np.linspace(0.02, 1, 50):  # A sudden start would set the load bouncing on the rope.
            sim.set("hand.vel", self.legs[0] * SPEED * share)
            sim.step(2)
        sim.advance(0.4)
        ratios = []
        for _ in range(120):
            sim.step()
            hand, load = np.linalg.norm(sim.cables.strand("cord").anchor_loads[:, :3], axis=1)
            ratios.append(hand / load)
        return np.array(ratios)


@pytest.mark.parametrize(
    ("turn", "sling_turn", "crossing"), [(180, 180, 90), (180, 90, 90), (90, 170, 90), (90, 90, 45), (140, 140, 0)]
)
def test_a_rope_loses_no_tension_in_a_smooth_sling(sim, write, turn, sling_turn, crossing):
    ratios = Linked(turn, sling_turn, crossing).haul(sim, write)
    assert ratios.mean() == pytest.approx(1, abs=0.003)
    assert ratios == pytest.approx(1, abs=0.03)
    assert not sim.notices


@pytest.mark.parametrize(("turn", "sling_turn"), [(180, 180), (180, 90), (120, 150)])
def test_a_rope_keeps_to_the_capstan_equation_in_a_sling(sim, write, turn, sling_turn):
    ratios = Linked(turn, sling_turn, friction=0.3).haul(sim, write)
    hand, load = sim.cables.strand("cord").anchor_loads[:, :3]  # Friction has drawn the sling aside.
    turned = math.acos(-hand @ load / np.linalg.norm(hand) / np.linalg.norm(load))
    assert ratios.mean() == pytest.approx(math.exp(0.3 * turned), rel=0.01)
    assert ratios == pytest.approx(ratios.mean(), rel=0.03)
    assert not sim.notices


def test_a_sling_evens_out_its_legs_while_a_rope_runs_through_it(sim, write):
    Linked(friction=0.3).haul(sim, write)
    left, right = np.linalg.norm(sim.cables.strand("sling").anchor_loads[:, :3], axis=1)
    assert left == pytest.approx(right, rel=0.02)


@pytest.mark.parametrize("speed", [0.1, 0.3])
def test_two_ropes_that_both_run_share_one_friction(sim, write, speed):
    linked = Linked(friction=0.3)
    linked.tighten(sim, write)
    sim.set("hand.vel", linked.legs[0] * SPEED)
    sim.set("left.vel", linked.sling_legs[0] * speed)
    sim.set("right.vel", linked.sling_legs[1] * -speed)
    sim.advance(0.4)
    pulls = []
    for _ in range(48):
        sim.step()
        pulls.append([np.linalg.norm(sim.cables.strand(it).anchor_loads[:, :3], axis=1) for it in ("cord", "sling")])
    ahead, behind = np.mean(pulls, axis=0).T
    shares = np.array([SPEED, speed]) / math.hypot(SPEED, speed)
    assert ahead / behind == pytest.approx(np.exp(0.3 * math.pi * shares), rel=0.03)


@pytest.mark.parametrize("seed", range(4))
def test_an_elastic_cable_of_any_stiffness_loses_no_tension_in_a_smooth_sling(sim, write, seed):
    random = np.random.default_rng(seed)
    linked = Linked(*random.uniform((80, 80, 30), (175, 175, 150)), stiffness=10 ** random.uniform(-4, -2))
    assert linked.haul(sim, write).mean() == pytest.approx(1, abs=0.01)


def test_each_rope_is_pressed_with_its_tension_times_its_turn_and_bent_to_the_others_diameter(sim, write):
    Linked().tighten(sim, write)
    for name in ("cord", "sling"):
        assert sim.get(f"{name}.contact_force").sum() == pytest.approx(math.pi * TENSION, rel=0.2)
        assert sim.get(f"{name}.min_bend_radius") == pytest.approx(2 * RADIUS, rel=0.02)
    cord, sling = (sim.cables.strand(name).anchor_loads[:, :3].sum(axis=0) for name in ("cord", "sling"))
    assert sling == pytest.approx(-cord, abs=0.005 * TENSION)


@pytest.mark.parametrize("seed", range(8))
def test_a_rope_that_is_jerked_and_let_slack_stays_in_its_sling(sim, write, seed):
    random = np.random.default_rng(seed)
    shape = random.uniform((60, 20, 10), (175, 175, 170))
    linked = Linked(*shape, random.uniform(0, 0.6), 10 ** random.uniform(-5, -2))
    sim.load(write("s.xml", linked.text))
    for share in (1, 1, -0.25) * 3:
        sim.set("load.force", (linked.legs[1] + random.normal(0, 0.25, 3)) * TENSION * share)
        sim.set("hand.vel", linked.legs[0] * random.uniform(-0.3, 0.5) + random.normal(0, 0.1, 3))
        sim.advance(0.15)
    sim.set("hand.vel", (0, 0, 0))
    sim.set("load.force", linked.legs[1] * TENSION)
    sim.advance(0.8)
    assert sim.get("cord.contact_force").sum() > TENSION / 4


@pytest.mark.parametrize("segment", [0.04, 0.1])
@pytest.mark.parametrize("sling_turn", [20, 90, 180])
def test_a_rope_of_long_segments_stays_in_its_sling(sim, write, segment, sling_turn):
    Linked(sling_turn=sling_turn, segment=segment).tighten(sim, write)
    sim.advance(0.5)
    # The longer segments catch, and the sling may then carry the load alone, without the hand's leg.
    assert -sim.cables.strand("sling").anchor_loads[:, 2].sum() > 0.9 * TENSION


def test_a_sling_at_rest_carries_both_legs_of_its_rope(sim, write):
    linked = Linked()
    sim.load(write("s.xml", linked.text))
    sim.set("load.force", linked.legs[1] * TENSION)
    sim.command("equilibrate")
    sim.advance(0.05)
    assert -sim.cables.strand("sling").anchor_loads[:, 2].sum() == pytest.approx(2 * TENSION, rel=0.01)
    assert np.linalg.norm(sim.get("load.vel")) < 0.002


def test_a_run_through_a_sling_repeats_bit_for_bit_from_a_snapshot(sim, write):
    Linked(friction=0.3).haul(sim, write)
    moment, runs = sim.snapshot(), []
    for _ in range(2):
        sim.advance(0.1)
        runs.append(sim.get("cord.points").tobytes())
        sim.restore(moment)
    assert runs[0] == runs[1]


def test_a_rope_stays_in_its_sling_while_a_robot_with_a_cable_comes_and_goes(sim, write):
    Linked().tighten(sim, write)
    spare = f'<cable name="spare" material="m" radius="0.005">{through([(1, 0, 0), (2, 0, 0)])}</cable>'
    robot = write("r.xml", f'<robot><body name="base"/><cable_material name="m" young="1MPa"/>{spare}</robot>')
    for change in (lambda: sim.load(robot, name="visitor"), lambda: sim.unload("visitor")):
        change()
        for _ in range(24):
            sim.step()
            assert sim.get("cord.tension").max() == pytest.approx(TENSION, rel=0.02)
