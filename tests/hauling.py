"""A rope of the default segment length that is hauled over something."""

import math

import numpy as np
from wire_scenes import element, frame, load, scene, surface

RADIUS, MASS, DENSITY = 0.005, 4.0, 0.002


def rope(nodes, stiffness=1e-5):
    """Return a light rope that loses nothing in bending, with the arguments of `scene` that make it so."""
    cable = f'<cable name="cord" material="rope" radius="{RADIUS}" pmat="p" self_collision="false">{nodes}</cable>'
    material = f'bend_stiffness="{stiffness}" damping_bend="0" damping_stretch="0.005"'
    return cable, {"density": DENSITY, "stiffness": "80kN", "material": material}


def hauled(obstacle, nodes, height, friction=0.0, stiffness=1e-5, **places):
    """A rope lies level over something. A slow weight falls on one side, and `a` comes down on the other."""
    cable, figures = rope(element("node", "a/c") + nodes + element("node", "b/c"), stiffness)
    hand = f'<body name="a" dynamical="false" trn="-0.4 0 {height}"><connector name="c"/></body>'
    weight = load("b", MASS, f"1 0 {height}").replace("<body ", '<body linear_damping="6" ')
    return scene(
        frame(content=obstacle, top="0 0 0", **places) + surface("p", friction) + hand + weight + cable, **figures
    )


def haul(sim, speed=0.3):
    """Return the tension at the hand over that at the weight, and the angle between the two legs, in each step."""
    sim.set("a.vel", (0.05, 0, -0.1))
    sim.advance(3)
    sim.set("a.vel", (0, 0, -speed))
    sim.advance(0.3)
    ratios, turns = [], []
    for _ in range(80):
        sim.step()
        hand, weight = sim.cables.strand("cord").anchor_loads[[0, -1], :3]
        ratios.append(np.linalg.norm(hand) / np.linalg.norm(weight))
        turns.append(math.acos(-hand @ weight / np.linalg.norm(hand) / np.linalg.norm(weight)))
    return np.array(ratios), np.array(turns)
