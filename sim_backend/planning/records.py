"""The tables on which the planner's kernels work. A state is a row of reals, one for each variable."""

from __future__ import annotations

from sim_backend.collision import records as collision
from sim_backend.native.layout import INT, QUAT, REAL, VEC3, record

MEASURE, CHECK_EDGE, SEARCH, SHORTEN, TIGHTEN = range(5)
"""The commands of the library."""
START, GOAL, FROM, TO, HERE = range(5)
"""The rows of `work`."""
TREE_ROWS = 20_000
PATH_ROWS = 512
TOUCH = 2e-4
"""Shapes that touch at an end of a path may overlap by this much more on the way, in metres."""

CONTROL = record(
    random=INT,
    rounds=INT,  # One call of SEARCH, SHORTEN or TIGHTEN makes this many attempts.
    from_start=INT,  # These count the states in the two trees.
    from_goal=INT,
    waypoints=INT,
    placing=INT,  # This counts the times that the frames were placed.
    strictness=REAL,  # This multiplies every positive margin.
)
VARIABLE = record(low=REAL, high=REAL, weight=REAL)
FRAME = record(
    parent=INT,  # Frame 0 is the world, and a parent comes before its children.
    axis=INT,  # 0 to 2 slide along x, y and z, and 3 to 5 turn about them.
    variable=INT,
    ratio=REAL,  # The axis stands at offset + ratio · variable.
    offset=REAL,
    local_trn=VEC3,
    local_rot=QUAT,
    trn=VEC3,
    rot=QUAT,
)
SOLID = record(
    frame=INT,
    local_trn=VEC3,
    local_rot=QUAT,
    radius=REAL,  # The shape lies within this distance of `centre`.
    placing=INT,
    trn=VEC3,
    rot=QUAT,
    centre=VEC3,
)
"""Where the shape of the same row lies."""
PAIR = record(
    a=INT,  # Shape a is convex, and moves.
    b=INT,
    margin=REAL,  # A state is free if every pair is at least its margin apart.
    rising=INT,  # The margin is less near an end of the path at which the two are close, as a part and its table are.
    at_start=REAL,
    at_goal=REAL,
    distance=REAL,
    normal=VEC3,  # The two were last seen to be apart along this.
    speed=REAL,  # Over the whole of the present edge, their distance changes by at most this.
    until=REAL,  # They are known to be apart up to this share of the edge.
    due=REAL,
)
BRANCH = record(parent=INT, domain=REAL)
"""A state of a tree. A sample that is further from it than `domain` is passed over."""

LAYOUT = collision.LAYOUT | {
    "control": CONTROL,
    "variables": VARIABLE,
    "frames": FRAME,
    "solids": SOLID,
    "pairs": PAIR,
    "levers": REAL,  # For each pair and variable, this bounds the change in distance per unit of the variable.
    "work": REAL,
    "states": REAL,
    "branches": BRANCH,
    "path": REAL,
}
