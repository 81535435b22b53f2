"""Random graphs of joints, written either way round, that are built to fit together."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

KINDS = ["hinge", "slider", "balljoint", "fixjoint", "universaljoint", "line_to_line", "plane_to_plane"]


def graph(seed, loops):
    random = np.random.default_rng(seed)
    pairs = [(random.integers(i), i) for i in range(1, 6)] + [random.choice(6, 2, replace=False) for _ in range(loops)]
    frames, joints = [""] * 6, ""
    for n, pair in enumerate(pairs):
        trn, rot = (
            " ".join(map(str, v)) for v in (random.uniform(-0.3, 0.3, 3), Rotation.random(rng=random).as_quat())
        )
        sock, plug = random.permutation(pair)
        for body in (sock, plug):
            frames[body] += f'<connector name="c{n}" trn="{trn}" rot="{rot}"/>'
        joints += f'<{random.choice(KINDS)} name="j{n}" sock="b{sock}/c{n}" plug="b{plug}/c{n}"/>'
    bodies = (
        f'<body name="b{i}" mass="{1 + i}" center="0.0{i} 0.1 0" inertia="0.1 0.12 0.15">{frames[i]}</body>'
        for i in range(6)
    )
    return "".join(bodies) + joints


@pytest.mark.parametrize("seed", range(12))
def test_any_graph_holds_together_and_its_centre_of_mass_obeys_newton(scene, seed):
    sim = scene(graph(seed, loops=seed % 4), gravity=False)
    assert sim.problems == []
    sim.set("b4.force", [3, -2, 1])
    sim.advance(0.5)
    momentum = sum(
        (1 + i)
        * sim.world.motion(f"b{i}").velocity_at(sim.world.motion(f"b{i}").pose.apply(sim.model.bodies[i].center))[0]
        for i in range(6)
    )
    assert momentum == pytest.approx(3 * 0.5, rel=0.01)
    assert max(sim.get(f"{joint}.gap") for joint in sim.model.joint) < 5e-4


@pytest.mark.parametrize("seed", range(8))
def test_placing_joints_by_hand_agrees_with_pybullet(scene, seed):
    sim = scene(graph(seed, loops=0), gravity=False)
    random = np.random.default_rng(seed)
    for axis in sim.model.axis:
        sim.set(f"{axis}.pos", random.uniform(-1, 1))
        sim.set(f"{axis}.vel", random.uniform(-1, 1) * 1e-3)
    names = [f"{body}.{attribute}" for body in sim.model.body for attribute in ("trn", "vel", "angvel")]
    names += [f"{axis}.{attribute}" for axis in sim.model.axis for attribute in ("pos", "vel")]
    placed = np.hstack([sim.get(name) for name in names])
    sim.step()
    assert np.hstack([sim.get(name) for name in names]) == pytest.approx(placed, abs=3e-5)
