"""Random trees, loops and stacks keep momentum and energy, close their joints, and leave one another alone."""

import numpy as np
import pytest
import trimesh
from inspection import InspectedSimulation
from mechanics import G, block, energy, friction, totals
from scipy.spatial.transform import Rotation

KINDS = ["hinge", "hinge", "balljoint", "balljoint", "fixjoint", "universaljoint", "slider"]


def words(values):
    return " ".join(f"{value:.12g}" for value in values)


def linkage(seed, loops, fixed, kinds=KINDS):
    """Six bodies of unlike mass, with joints that fit together as they are written."""
    random = np.random.default_rng(seed)
    pairs = [(random.integers(i), i) for i in range(1, 6)] + [random.choice(6, 2, replace=False) for _ in range(loops)]
    frames, joints = [""] * 6, ""
    for n, pair in enumerate(pairs):
        pose = f'trn="{words(random.uniform(-0.3, 0.3, 3))}" rot="{words(Rotation.random(rng=random).as_quat())}"'
        for body in pair:
            frames[body] += f'<connector name="c{n}" {pose}/>'
        kind = random.choice(kinds) if n < 5 else "balljoint"
        spring = 'spring="200"' if kind == "slider" else ""
        joints += f'<{kind} name="j{n}" sock="b{pair[0]}/c{n}" plug="b{pair[1]}/c{n}" {spring}/>'
    masses = 10 ** random.uniform(-1, 1, 6)
    bodies = (
        f"""<body name="b{i}" mass="{mass}" center="{words(random.uniform(-0.2, 0.2, 3))}"
            dynamical="{i > 0 or not fixed}"
              inertia="{words(mass * random.uniform(0.01, 0.02, 3))}">{frames[i]}</body>"""
        for i, mass in enumerate(masses)
    )
    return "".join(bodies) + joints


def widest_gap(sim):
    return max(sim.get(f"{joint}.gap") for joint in sim.model.joint)


@pytest.mark.parametrize("seed", range(12))
def test_a_hanging_linkage_keeps_its_energy_with_no_drift_and_its_joints_closed(scene, seed):
    sim = scene(linkage(seed, seed % 3, fixed=True, kinds=KINDS[:-1]))
    start, changes, exchanged = energy(sim), [], 1e-3
    for _ in range(100):
        sim.step(24)
        kinetic, potential, _, _ = totals(sim)
        changes.append(kinetic + potential - start)
        exchanged = max(exchanged, kinetic)
        assert widest_gap(sim) < 1e-7
    assert np.abs(changes).max() < 1e-3 * exchanged
    assert abs(np.mean(changes[50:]) - np.mean(changes[:50])) < 5e-4 * exchanged


@pytest.mark.parametrize("seed", range(8))
def test_a_linkage_that_tumbles_in_space_keeps_its_momenta(scene, seed):
    sim, random = scene(linkage(seed, seed % 3, fixed=False), gravity=False), np.random.default_rng(seed)
    sim.set("b3.force", random.normal(size=3) * 10)
    sim.set("b1.torque", random.normal(size=3) * 3)
    sim.advance(0.5)
    for name in ("b3.force", "b1.torque"):
        sim.set(name, (0, 0, 0))
    sim.step()
    _, _, momentum, moment = totals(sim)
    sim.advance(4)
    assert totals(sim)[2] == pytest.approx(momentum, abs=1e-6 * np.linalg.norm(momentum))
    assert totals(sim)[3] == pytest.approx(moment, abs=1e-3 * np.linalg.norm(moment))
    assert widest_gap(sim) < 1e-7


def stack(seed, count=6, offset=0.0, prefix="s"):
    """Boxes of unlike size and mass, each turned and a little off the middle of the one below."""
    random, height, text = np.random.default_rng(seed), 0.0, ""
    for index in range(count):
        size, shift = random.uniform((0.2, 0.05, 0.2), (0.4, 0.15, 0.4)), random.uniform(-0.02, 0.02, 2)
        text += block(
            f"{prefix}{index}",
            words(size),
            words((offset + shift[0], height + size[1] / 2, shift[1])),
            friction(0.5),
            f'rot="{random.uniform(0, 3)}@y"',
        ).replace('density="600"', f'density="{10 ** random.uniform(1.5, 4.3)}"')
        height += size[1]
    return text


@pytest.mark.parametrize("seed", range(6))
def test_a_stack_stands_still_and_presses_on_the_ground_with_its_weight(write, seed):
    with InspectedSimulation(sleeping=False) as sim:
        sim.load(write("stack.xml", f'<scene up="y"><ground/>{stack(seed)}</scene>'))
        start = sim.world.poses()
        sim.advance(10)
        contacts = sim.world.contacts()
        assert sim.world.poses() == pytest.approx(start, abs=1e-6)
        weight = G * sum(body.mass for body in sim.model.bodies)
        assert abs(contacts[contacts[:, 1] < 1e-4, 4].sum()) == pytest.approx(weight, rel=1e-4)


def rain(seed, count, spacing=0.3):
    """Bodies of every shape, which fall onto one another."""
    random = np.random.default_rng(seed)
    shapes = ['box size="0.2 0.12 0.16"', 'sphere radius="0.08"', 'cylinder radius="0.07" height="0.15"']
    shapes += ['capsule radius="0.05" height="0.12"', 'mesh filename="rock.stl"']
    text = "".join(f'<{shape} name="shape{index}"/>' for index, shape in enumerate(shapes))
    for index in range(count):
        trn = spacing * np.array([index % 2, 1 + index // 4, index // 2 % 2]) + random.uniform(-0.02, 0.02, 3)
        text += f"""<body name="r{index}" auto_mass="true" trn="{words(trn)}" rot="{words(random.normal(size=4))}">
          <connector name="c"/><attach connector="c" shape="../shape{random.integers(5)}" pmat="../wood"/></body>"""
    return f'<pmat name="wood" density="600" rolling_friction="2mm" {friction(0.5)}/>{text}'


@pytest.fixture
def rock(tmp_path):
    trimesh.convex.convex_hull(np.random.default_rng(1).uniform(-0.075, 0.075, (30, 3))).export(tmp_path / "rock.stl")


@pytest.mark.usefixtures("rock")
@pytest.mark.parametrize(("seed", "count"), [(0, 6), (1, 8), (2, 12), (3, 40)])
def test_a_heap_in_a_bin_gains_no_energy_and_comes_to_rest_with_nothing_sunk(scene, seed, count):
    walls = [("0.1 4 0.8", f"{x} 2 0.15") for x in (-0.22, 0.52)] + [
        ("0.8 4 0.1", f"0.15 2 {z}") for z in (-0.22, 0.52)
    ]
    bin_ = "".join(block(f"wall{index}", *wall, more='dynamical="false"') for index, wall in enumerate(walls))
    sim = scene(f"<ground/>{bin_}{rain(seed, count)}")
    start = energy(sim)
    for _ in range(16):
        sim.advance(0.25)
        assert energy(sim) < 1.001 * start
    assert totals(sim)[0] < 1e-3 * start
    assert sim.world.overlapping(2e-4) == set()
    assert sim.world.watch.notices == []


@pytest.mark.usefixtures("rock")
def test_bodies_that_collide_in_space_keep_their_momenta(scene):
    sim = scene(rain(4, 8), gravity=False)
    for body in sim.model.body:
        sim.set(f"{body}.vel", 4 * ((0.15, 0.45, 0.15) - sim.get(f"{body}.trn")) + (0.3, 0, 0))
    kinetic, _, momentum, moment = totals(sim)
    sim.advance(1)
    assert totals(sim)[0] < 0.7 * kinetic
    assert totals(sim)[2] == pytest.approx(momentum, abs=1e-9)
    assert totals(sim)[3] == pytest.approx(moment, abs=2e-3 * np.linalg.norm(moment))


@pytest.mark.usefixtures("rock")
def test_what_never_comes_near_changes_no_bit_of_a_run_and_nor_does_reading(scene):
    far = linkage(3, 0, fixed=True).replace('name="b0"', 'name="b0" trn="30 5 0"')
    runs = []
    for before, after in (("", ""), (stack(1, offset=20), far)):
        sim = scene(f"<ground/>{before}{rain(5, 10, 0.25)}{after}")
        for step in range(360):
            if after:
                [sim.get(name) for name in ("r3.vel", "j1.force", "s2.trn")]
            if after and step == 100:
                sim.set("s2.vel", (9, 0, 0))
            sim.step()
        runs.append([sim.get(f"r{index}.rot").tobytes() for index in range(10)])
    assert runs[0] == runs[1]


def test_a_sleeping_stack_wakes_when_it_is_struck_pushed_or_left_unsupported(scene):
    table = block("table", "1 0.1 1", "0 -0.05 0", more='dynamical="false"')
    sim = scene(table + stack(2, 3) + block("shot", 0.1, "-3 0.1 0", more='dynamical="false"'))
    for disturb in (("shot.vel", (3, 0, 0)), ("s2.force", (0, 1e5, 0)), ("table.trn", (0, -9, 0))):
        sim.reset()
        sim.advance(2)
        start = sim.get("s2.trn")
        assert sim.world.tables["bodies"]["asleep"].sum() == 3
        sim.set(*disturb)
        sim.advance(1.3)
        assert np.linalg.norm(sim.get("s2.trn") - start) > 0.1


def test_a_body_that_is_struck_cannot_be_thrown_through_its_neighbour_within_that_step(scene):
    bat = block("bat", 0.1, "-0.2 0 0", more='vel="40 0 0"').replace('density="600"', 'density="60000"')
    wall = block("wall", "0.005 1 1", "0.05 0 0", more='dynamical="false"')
    sim = scene(bat + block("ball", 0.02, "0 0 0") + wall, gravity=False)
    sim.advance(0.1)
    assert sim.get("bat.trn[0]") < sim.get("ball.trn[0]") < 0.05
