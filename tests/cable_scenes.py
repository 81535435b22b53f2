"""Pieces of scene text that the tests of cables share."""

import math

import numpy as np

G = 9.80665
ROPE = '<cable_material name="stuff" density="1100" young="1MPa" young_stretch="1GPa"/>'


def words(values):
    return " ".join(f"{value:.9f}" for value in values)


def through(points):
    return "".join(f'<node trn="{words(point)}"/>' for point in points)


def material(**figures):
    stated = {"density": 1100, "poisson": 0.4, "damping": 0.02} | figures
    return '<cable_material name="stuff" ' + " ".join(f'{name}="{value}"' for name, value in stated.items()) + "/>"


def body(name, trn, mass=None, rot="90deg@y", more="", inertia=None):
    """A body, fixed unless it has a mass, with a connector `eye` whose z is along x unless turned otherwise."""
    kind = f'mass="{mass}" inertia="{inertia or mass * 1e-4}"' if mass else 'dynamical="false"'
    return f'<body name="{name}" {kind} trn="{words(trn)}" {more}><connector name="eye" rot="{rot}"/></body>'


def solid(name, shape, trn, rot="1 0 0 0", mass=None, friction=0.3, more="", inertia=None):
    kind, _, figures = shape.partition(" ")
    return (
        f'<{kind} name="{name}_shape" {figures}/>{surface(name, friction)}{body(name, trn, mass, rot, more, inertia)}'
        f'<attach connector="{name}/eye" shape="{name}_shape" pmat="{name}_surface"/>'
    )


def surface(name, friction):
    return f'<pmat name="{name}_surface" static_friction="{friction}" dynamic_friction="{friction}" cor="0"/>'


def fixed(name, joint="ball", length=None):
    return f'<node connector="{name}/eye" joint="{joint}"' + (f' length="{length}"/>' if length else "/>")


def cable(nodes, name="rod", friction=0.3, **attributes):
    stated = {"segment_length": 0.01} | ({} if "size" in attributes else {"radius": 0.005}) | attributes
    listed = " ".join(f'{key}="{value}"' for key, value in stated.items())
    return (
        f'{surface(name, friction)}<cable name="{name}" material="stuff" pmat="{name}_surface" {listed}>{nodes}</cable>'
    )


def cantilever(stuff, end='<node trn="1 2 0"/>', **attributes):
    """A metre of rod, locked level at a height of 2."""
    return body("wall", (0, 2, 0)) + stuff + cable(fixed("wall", "lock") + end, **{"linear_damping": 3} | attributes)


def frequency(values, timestep=1 / 240):
    """Of a signal that swings about zero, from its falling crossings."""
    before = np.flatnonzero((values[:-1] > 0) & (values[1:] <= 0))
    return 1 / (np.diff(before + values[before] / (values[before] - values[before + 1])).mean() * timestep)


def writhe(points):
    """Gauss's integral: about 3.4 for an overhand knot, and under 1 for a cable that has come undone."""
    middles, edges = (points[1:] + points[:-1]) / 2, np.diff(points, axis=0)
    apart = middles[:, None] - middles
    distances = np.linalg.norm(apart, axis=2) + np.eye(len(middles))
    return ((np.cross(edges[:, None], edges) * apart).sum(axis=2) / distances**3).sum() / (4 * math.pi)


def linking_number(one, two):
    """Gauss's integral for two cables, which counts the turns that they make round each other."""
    middles, edges = ([(it[1:] + it[:-1]) / 2 for it in (one, two)], [np.diff(it, axis=0) for it in (one, two)])
    apart = middles[0][:, None] - middles[1]
    products = (np.cross(edges[0][:, None], edges[1]) * apart).sum(axis=2)
    return (products / np.linalg.norm(apart, axis=2) ** 3).sum() / (4 * math.pi)
