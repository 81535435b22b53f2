"""Flat cables of the default segment length, in scenes whose z is up."""

import math

import numpy as np
from cable_scenes import words
from scipy.spatial.transform import Rotation

FRICTION, YOUNG = 0.3, 20e6
FIXED, LIGHT = 'dynamical="false"', 'mass="1e-5" inertia="1e-10"'


def frame(along, wide):
    """Return the `rot` of a connector whose z is along a cable, and whose x is across its width."""
    z, y = np.divide(along, np.linalg.norm(along)), np.cross(along, wide) / np.linalg.norm(np.cross(along, wide))
    return words(Rotation.from_matrix(np.column_stack([np.cross(y, z), y, z])).as_quat()[[3, 0, 1, 2]])


def clamp(name, at, along, wide, body=FIXED):
    return f'<body name="{name}" {body} trn="{words(at)}"><connector name="c" rot="{frame(along, wide)}"/></body>'


def locked(name):
    return f'<node connector="{name}/c" joint="lock"/>'


def flat(name, size, nodes, more=""):
    return f'<cable name="{name}" material="m" pmat="p" size="{words(size)}" {more}>{nodes}</cable>'


def strap(name, start, end, size, wide=None, hand=None):
    """Return a straight strap. It is level, or else starts in a body `NAME_hand` that has the attributes `hand`."""
    along, last = np.subtract(end, start), f'<node trn="{words(end)}"/>'
    if hand is None:
        return flat(name, size, f'<node trn="{words(start)}"/>{last}')
    wide = np.cross((0, 0, 1), along) if wide is None else wide
    return clamp(f"{name}_hand", start, along, wide, hand) + flat(name, size, locked(f"{name}_hand") + last)


def block(name, shape, at, rot="1 0 0 0"):
    """Return a fixed body, given its shape's tag and figures."""
    return (
        f'<{shape} name="{name}_shape"/><body name="{name}" dynamical="false" trn="{words(at)}">'
        f'<connector name="c" rot="{rot}"/></body><attach connector="{name}/c" shape="{name}_shape" pmat="p"/>'
    )


TABLE = block("table", 'box size="1 1 0.1"', (0, 0, 0.95))
"""Its top is at a height of 1."""


def level(degrees):
    return np.array([math.cos(math.radians(degrees)), math.sin(math.radians(degrees)), 0])


def scene(content, friction=FRICTION, young=YOUNG):
    return (
        f'<scene format="1" up="z"><pmat name="p" static_friction="{friction}" dynamic_friction="{friction}" cor="0"/>'
        f'<cable_material name="m" density="1200" young="{young}" young_stretch="2GPa"/>{content}</scene>'
    )
