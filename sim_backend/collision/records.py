"""The tables on which the kernels of collision detection work."""

from __future__ import annotations

from sim_backend.native.layout import INT, QUAT, REAL, VEC2, VEC3, array, record

PLANE, BOX, CAPSULE, CYLINDER, HULL, MESH, TRIANGLE = range(7)
"""Kinds of shape. A sphere is a capsule of no height, and a mesh collides as its separate triangles."""
MEAN, GREATER, PRODUCT, LESSER = range(4)
"""Rules for combining two coefficients of friction. The later rule of a pair counts."""
SLOP = 2e-5
"""An overlap of less than this, in metres, counts as touching. It is neither pushed out nor an obstacle."""
PATCH_POINTS = 8
"""The most contact points between two shapes."""
FACE_CORNERS = 16
"""The most corners of a supporting face. A round or finer face is replaced by a polygon with this many."""

BOUNDS = record(low=VEC3, high=VEC3)
"""An axis-aligned box. In a tree of them, node k holds nodes 2k and 2k + 1, and the root is node 1."""

SHAPE = record(
    kind=INT,
    body=INT,
    trn=VEC3,  # The shape's frame lies here from its body's centre of mass, in the body's axes.
    rot=QUAT,
    size=VEC3,  # These are a box's half edges, or else radius, radius and half the height.
    middle=VEC3,  # The middle and the half edges of the bounding box are in the shape's frame.
    extent=VEC3,
    first_triangle=INT,  # The tree over a mesh's triangles starts at twice this row of `triangle_boxes`.
    leaves=INT,
    first_vertex=INT,  # A hull's vertices start here. The first six are its extremes along x, y and z.
    vertices=INT,
    friction=VEC2,  # The static coefficient comes first, and then the dynamic one.
    friction_rule=INT,
    priority=INT,
    condim=INT,
    levers=VEC2,  # The coefficient of spinning comes first, and then that of rolling.
    first_friction_pair=INT,
    friction_pairs=INT,
    rolling_friction=REAL,
    restitution=REAL,
    spring=REAL,
    damper=REAL,
    start_trn=VEC3,  # The pose in the world and the bounds hold for the start of the step.
    start_rot=QUAT,
    bounds=BOUNDS,
    first_pair=INT,
    leaf=INT,  # This is its place in the tree of shapes.
)
FRICTION_PAIR = record(other=INT, friction=REAL, levers=VEC2)
"""The friction that is stated between a shape and one other. Both shapes have such a row."""
VERTEX = record(point=VEC3, first_edge=INT, edges=INT, visited=INT)
EDGE = record(to=INT, normal=VEC3)
"""An edge that leaves a hull's vertex, with the normal of the triangle on its left."""
TRIANGLE_ROW = record(corners=array(VEC3, 3), bends=VEC3)
"""`bends` are the angles by which the surface falls away past each edge: positive if convex, and NaN at a rim."""

CONVEX = record(
    kind=INT,
    shape=INT,
    trn=VEC3,
    rot=QUAT,
    size=VEC3,
    rounding=REAL,  # The solid is all that lies within this distance of its core.
    thinnest=REAL,
    centre=VEC3,
    sweep=VEC3,  # The solid is drawn out along this vector.
    corners=INT,
    face=array(VEC3, FACE_CORNERS),
    face_normal=VEC3,
)
"""A convex solid as it is placed for one query."""
SIMPLEX = record(apart=VEC3, on_a=VEC3, weight=REAL)
CONTACT_POINT = record(on_a=VEC3, on_b=VEC3, normal=VEC3, gap=REAL, score=REAL)
"""The normal points from shape a to shape b, and the gap is negative where they overlap."""
PROBE = record(
    share=REAL,
    distance=REAL,
    normal=VEC3,
    key=INT,
    height=REAL,
    beside=REAL,  # If it is the nearest place in a span of a curve, the further end of that has this distance.
)
"""How a place on a cable's segment, `share` of the way along it, stands towards a shape."""
PEGS = 10
ROUNDING = record(
    points=array(VEC3, 3),  # The surface has these points and normals beneath the two ends and the nearest place.
    normals=array(VEC3, 3),
    distance=REAL,
    mean_radius=REAL,  # This is that of the circle which touches it there.
    axis=VEC3,  # The stretch goes anticlockwise round this.
    outward=VEC3,
    count=INT,
    pegs=array(VEC3, PEGS),  # Each is a point of a peg's axis.
    radius=REAL,
)
"""The pegs that a stretch of cable is bent round (`roundings.py`)."""

LAYOUT = {
    "shapes": SHAPE,
    "friction_pairs": FRICTION_PAIR,
    "vertices": VERTEX,
    "edges": EDGE,
    "triangles": TRIANGLE_ROW,
    "triangle_boxes": BOUNDS,
    "convexes": CONVEX,
    "simplex": SIMPLEX,
    "polygons": VEC3,
    "face_vertices": INT,
    "patch": CONTACT_POINT,
    "probes": PROBE,
    "roundings": ROUNDING,
    "near_triangles": INT,
}
SCRATCH_ROWS = {
    "convexes": 2,
    "simplex": 4,
    "polygons": 160,
    "face_vertices": 256,
    "patch": 128,
    "probes": 16,
    "roundings": 1,
}
