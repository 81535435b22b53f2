"""Ropes of the default segment length that are twisted or knotted together, with no gravity."""

import math

import numpy as np
from cable_scenes import through, words
from wire_scenes import surface

RADIUS, TENSION, SPEED = 0.005, 40.0, 0.3


def _connector(heading):
    x, y, z = heading / np.linalg.norm(heading)
    return f'<connector name="c" rot="{words(np.array([1 + z, -y, x, 0]) / math.sqrt(2 + 2 * z))}"/>'


def rope(name, points, joint="ball", more="", size=None):
    """Return a rope through points, from a fixed body `NAME_hand` to a damped body `NAME_load`."""
    section = f'size="{size}"' if size else f'radius="{RADIUS}"'
    return (
        f'<body name="{name}_hand" dynamical="false" trn="{words(points[0])}">{_connector(points[1] - points[0])}'
        f'</body><body name="{name}_load" mass="4" inertia="1000" linear_damping="6" trn="{words(points[-1])}">'
        f"{_connector(points[-1] - points[-2])}</body>"
        f'<cable name="{name}" material="rope" {section} pmat="p" routing="path" linear_damping="1" {more}>'
        f'<node connector="{name}_hand/c" joint="{joint}"/>{through(points[1:-1])}'
        f'<node connector="{name}_load/c" joint="{joint}"/></cable>'
    )


def scene(content, friction=0.0, stiffness=1e-3, material='twist_stiffness="0.02"', viscosity=2e-7):
    """By default, the rope's damping in bending takes 0.1% of its tension in a twist, and ten times that in a knot."""
    return (
        f'<scene format="1" up="z"><gravity accel="0 0 0"/>{surface("p", friction)}'
        '<cable_material name="rope" mass_per_length="0.01" stretch_stiffness="80kN" damping_stretch="0.005" '
        f'bend_stiffness="{stiffness}" damping_bend="{viscosity / stiffness}" {material}/>{content}</scene>'
    )


def helix(turns, splay, phase, lengths):
    """Return the points of a loose helix about z, with two straight legs that are `splay` degrees off that axis."""
    size, lean = 1.5 * RADIUS, math.radians(splay)
    angles = np.linspace(-math.pi * turns, math.pi * turns, int(16 * turns))
    across = np.exp(1j * (angles + phase))
    coil = size * np.column_stack([across.real, across.imag, angles / math.tan(min(lean, math.pi / 6))])
    first, last = (np.array([-it.imag, it.real, 1 / math.tan(lean)]) * math.sin(lean) for it in across[[0, -1]])
    return np.vstack([coil[0] - lengths[0] * first, coil, coil[-1] + lengths[1] * last])


def overhand(tail):
    """Return the points of a loose overhand knot round the z axis, whose last leg runs along -y."""
    angles = np.linspace(-2.75, 2.75, 60)
    out = 2 - np.cos(3 * angles)
    knot = 4 * RADIUS * np.column_stack([out * np.cos(2 * angles), out * np.sin(2 * angles), np.sin(3 * angles)])
    return np.vstack([knot[0] + (0.03, 0.1, -0.02), knot, knot[-1] - (0, tail, 0)])


def clove_hitch(size):
    """Return the points of a loose clove hitch round the z axis, whose inner turns have the radius `size`."""
    angles = np.linspace(-2 * math.pi, 2 * math.pi, 65)
    out = size + 4 * RADIUS * np.exp(-((angles / 1.5) ** 4))
    aside = -RADIUS * (3.5 * np.sin(angles / 2) + 1.5 * np.tanh(3 * angles))
    hitch = np.column_stack([out * np.sin(angles), out * np.cos(angles), aside])
    return np.vstack([hitch[0] - (0.15, 0, 0), hitch, hitch[-1] + (0.6, 0, 0)])


def post(shape, body='dynamical="false"'):
    """Return a body along the z axis, given its shape's tag and figures."""
    return (
        f'<{shape} name="b"/><body name="post" {body}><connector name="c"/></body>'
        '<attach connector="post/c" shape="b" pmat="p"/>'
    )


def turning(sim, name):
    """Return the whole angle through which a cable turns, from the solver's own points."""
    edges = np.diff(sim.cables.strand(name).points["x"], axis=0)
    edges /= np.linalg.norm(edges, axis=1, keepdims=True)
    return np.arccos((edges[1:] * edges[:-1]).sum(axis=1).clip(-1, 1)).sum()


def _unit(vector):
    return vector / np.linalg.norm(vector)


class Entwined:
    """Some ropes, each of which a load pulls along its last leg. The one named `cord` can be hauled by its hand."""

    def __init__(self, ropes, joint="ball", more="", besides="", size=None, **figures):
        self.pulls = {name: _unit(points[-1] - points[-2]) for name, points in ropes.items()}
        self.hauling = _unit(ropes["cord"][0] - ropes["cord"][1])
        self.text = scene(besides + "".join(rope(name, it, joint, more, size) for name, it in ropes.items()), **figures)

    def pull(self, sim, tension):
        for name, direction in self.pulls.items():
            sim.set(f"{name}_load.force", direction * tension)

    def tighten(self, sim, write, seconds=1.0):
        sim.load(write("s.xml", self.text))
        for share in np.linspace(0.05, 1, 20):
            self.pull(sim, TENSION * share**2)
            sim.advance(seconds / 20)
        sim.advance(0.4)

    def haul(self, sim, speed=SPEED, seconds=0.2):
        """Return the tensions at the hand and at the load in each step after so many seconds, shape (steps, 2)."""
        for share in np.linspace(0.02, 1, 50):  # A sudden start would set the load bouncing on the rope.
            sim.set("cord_hand.vel", self.hauling * speed * share)
            sim.step(2)
        sim.advance(seconds)
        tensions = []
        for _ in range(72):
            sim.step()
            tensions.append(np.linalg.norm(sim.cables.strand("cord").anchor_loads[:, :3], axis=1))
        return np.array(tensions)


def twisted(turns=1.5, splay=30, **more):
    ropes = {"cord": helix(turns, splay, 0, (0.3, 0.6)), "other": helix(turns, splay, math.pi, (0.3, 0.3))}
    return Entwined(ropes, **more)


def bight(radius):
    """Return the points of a rope that is bent over the y axis, with both its legs running down."""
    angles = np.linspace(-1.3, 1.3, 9)
    arc = radius * np.column_stack([np.sin(angles), 0 * angles, np.cos(angles) - 0.4])
    return np.vstack([arc[0] + (-0.05, 0, -0.15), arc, arc[-1] + (0.1, 0, -0.3)])


def linked(radius, **more):
    """Return two ropes that are bent round each other, of which the `other` is fixed at both ends."""
    ropes = Entwined({"cord": bight(radius), "other": bight(radius)[:, [1, 0, 2]] * (1, 1, -1)}, **more)
    ropes.text = ropes.text.replace('name="other_load" mass="4"', 'name="other_load" dynamical="false"')
    del ropes.pulls["other"]
    return ropes


def hitched(inner=0.03, **more):
    return Entwined({"cord": clove_hitch(inner)}, **more)


def knotted(tail=0.4, **more):
    return Entwined({"cord": overhand(tail)}, **more)
