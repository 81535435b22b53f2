"""The arrays on which the kernels work. All cables of a model share one set, since they may touch one another.

The unknowns of a step are displacements. Point i has 4i to 4i + 2 for its position, and 4i + 3 for the roll of the
segment that starts at it. After those comes one for each `FREEDOM` of the bodies.
"""

from __future__ import annotations

from typing import Any, NamedTuple, cast

import numpy as np

Table = np.ndarray[Any, np.dtype[Any]]
Row = Any
"""One record of a table. Kernels read its fields as attributes, and Python by name."""

SPRING, CONTACT, SLIDE = cast("list[int]", np.arange(3))
"""Kinds of tie. The last two have friction along their second and third axes.

They are numpy's integers because numba compiles a function again for each of Python's that it is called with.
"""
FIRST = cast(int, np.int64(0))
"""Zero, as one of numpy's integers."""
BALL, LOCK, GRIP, PULL = range(4)
"""Kinds of fixing."""
PLANE, SPHERE, BOX, CAPSULE, CYLINDER, HULL, MESH = range(7)
DONE, NEEDS_TIES, NEEDS_MATRIX, NEEDS_SPLITTING, SNATCHED, DIVERGED = range(6)
"""How a step ends. Only the first has moved anything."""


def _record(whole: str, **real: int | tuple[int, int]) -> np.dtype[Any]:
    """Return a type with integer fields named by the words of `whole`, and real fields of the given shapes."""
    reals = [(name, np.float64) if shape == 1 else (name, np.float64, shape) for name, shape in real.items()]
    return np.dtype([*((name, np.int64) for name in whole.split()), *reals], align=True)


POINT = _record(
    # `clear_a` and `clear_b` are bodies that the segment passes through, `touched` is what pressed on it hardest,
    # and `past` heads the list of its contacts in the last step. It is `sunk` from when it is laid or posed until it
    # overlaps nothing.
    "cable round clear_a clear_b touched past sunk still_sunk",
    # The state. `strain` and `rest` are rotation vectors from the previous segment; `memory` is the last step's
    # inertial force, and `exerted` what the rod and its ties exerted in the last three.
    x=3, q=4, vel=4, memory=4, exerted=(3, 4), strain=3, rest=3, tension=1,
    # The segment that starts here. A cable's last point has none, and a `length` of 0.
    length=1, place=1, half=2, radius=1, area=1, friction=2, contact_stiffness=1, squash=1, drag=1,
    stiffness=4, lag=3, yields=2,  # EI, EI, GJ and EA; damping times of bend, twist and stretch; two torques.
    mass=1, spin=1, slowing=2,
    # The hinge between the previous segment and this one, in torque per radian. Zero at the ends and in a lock.
    hinge=3, hinge_lag=3, hinge_yields=2,
    # Within a step: the trial frame, direction, length and strain, and the motion that contacts were sought for.
    tq=4, t=3, span=1, start_span=1, start_tension=1, tstrain=3, planned=3, slack=1,
    # What the last step found.
    moment=3, contact_force=1, hardest=1, slip=1,
)  # fmt: skip

TIE = _record(
    # Three rows of force on `count` terms from `first` on. `body` takes the reaction, as a torque if `angular`.
    "kind first count body angular fixing segment other key active sticking slipping",
    # The rows are `offset` + terms · displacements, along `axes`. A spring exerts `bias` − `k` · rows.
    axes=(3, 3), offset=3, k=3, bias=3, arm=3, share=1,
    along=3, rim=3,  # Of a contact: the cable's direction, and how the point of contact moves as the cable rolls.
    gap=1, mu=1, limit=1,
    rows=3, force=3, dual=2, slope=4,  # The slope of each row, and that between the last two.
)  # fmt: skip
TERM = _record("unknown", a=1, b=1, c=1)
PAST = _record("other key next slipping", load=1, friction=3)

FIXING = _record(
    # It lies `share` of the way along `segment`, nearest to `point`.
    "kind on body segment point",
    share=1, trn=3, rot=4, stiffness=1, angular_stiffness=1, slip_force=1,
    rest=(2, 3), strain=(2, 3), moment=(2, 3),  # Of a lock's half hinges, before it and after it.
    force=3, torque=3, slid=1,  # The cable's on the body, and how far the cable slid through in the last step.
)  # fmt: skip

BODY = _record(
    # `freedom` is the last of those that move it, `root` that of its tree, and `holding` the cable that it grips.
    # A root is `active` while its tree takes part in the step.
    "freedom root active holding",
    mass=1, centre=3, moments=3, principal=4, reach=1,
    trn=3, rot=4,  # Where the cables saw it at the end of the last step.
    shift=3, turn=3, give=6, planned=6,  # How pybullet has moved it from there, and how far it gives way besides.
    wrench=6, mean=6, drift=6, fresh=6, load=6, pressed=1, leverage=1, lead=1, rate=1,
    push=6, borne=1, hidden=1,  # Weight and pushes. Of a root: the cables' force on its tree; see `_update_means`.
)  # fmt: skip
FREEDOM = _record(
    # Its `axis` is fixed in the body `frame`, and its `pivot` in the body `holder`.
    "frame holder slides parent root",
    axis=3, pivot=3, drive=1, world_axis=3, world_pivot=3, give=1,
    effort=1, mean_effort=1, flim=1, excess=1, inertia=1, imbalance=1, mean_imbalance=1, force=1, last_force=1, mean=1,
)  # fmt: skip
GEAR = _record("up down", ratio=1, inertia=1)

SHAPE = _record(
    # A mesh has `leaves` triangles from `first` on, and a tree of boxes from twice that on.
    "kind body first leaves",
    trn=3, rot=4, size=3, middle=3, extent=3, friction=2,
)  # fmt: skip
FLUID = _record("", density=1, velocity=3, level=1)
CONTROL = _record(
    # The cables are `coupled` if one is fixed to a body that can move. See `rod.choose_scheme` for the `weights`.
    # `timestep` is `whole_step` unless that has been split, and then the `last` part gives the bodies their loads.
    "ties terms contacts first_contact size full posing calm pairs iterations unsettled sources splittable last"
    " unruly coupled",
    timestep=1, whole_step=1, gravity=3, up=3, carry=1, weights=4, peak_tension=1, peak_rise=1, least_slack=1,
)  # fmt: skip


class Arrays(NamedTuple):
    control: Table
    """One `CONTROL`."""
    points: Table
    fixings: Table
    fluids: Table
    bodies: Table
    """Those of the model, and then the ground."""
    poses: Table
    """Shape (bodies, 7): where pybullet has them now."""
    freedoms: Table
    gears: Table
    shapes: Table
    triangles: Table
    """Shape (n, 9), in their shape's frame."""
    triangle_boxes: Table
    apart: Table
    """Shape (cables, bodies + cables): true where the two make no contact."""
    ties: Table
    terms: Table
    pasts: Table
    boxes: Table
    """The tree of boxes round the segments."""
    vectors: Table
    """Shape (4, unknowns): displacement, its increment, the right side in the matrix's order, and inverse pivots."""
    indices: Table
    """Shape (3, unknowns): each unknown's row in the matrix; each row's first column; each row's offset."""
    matrix: Table
    scratch: Table
    """Whole numbers, for searches."""
    probes: Table
    """Shape (n, 8): the nearest points that a search of a mesh has found."""
