"""The tables on which rays are cast."""

from __future__ import annotations

from sim_backend.native.layout import INT, QUAT, REAL, VEC2, VEC3, array, record

PLACE, RANGES, COLOURS, PICTURE = range(4)
"""The commands of the compiled library."""
NOTHING, PLANE, BOX, CAPSULE, CYLINDER, MESH = range(6)
"""Kinds of solid. A sphere is a capsule of no height."""
OWN_COORDINATES, BOX_PROJECTION, SPHERE_PROJECTION = range(3)
"""The ways to lay a texture on a solid."""
TREE_DEPTH = 64
"""The stack has this many rows for the tree of solids, and as many again for the tree of a mesh."""
MOST_CANDIDATES = 32
"""A tile of a picture in which more solids than this may show is searched through the tree."""

CONTROL = record(
    eye=VEC3,
    rot=QUAT,
    near=REAL,
    far=REAL,
    mechanism=INT,  # The sensor is part of this mechanism.
    width=INT,
    height=INT,
    half_extent=VEC2,
    up=VEC3,
    sun=VEC3,
)
SOLID = record(
    kind=INT,
    owner=INT,  # This is its body or cable, as an index of `RayCaster.names`.
    mechanism=INT,
    carrier=INT,  # This row of `poses` carries it. If that is -1, it lies from the point `segment` to the next.
    segment=INT,
    trn=VEC3,
    rot=QUAT,
    size=VEC3,  # These are a box's half edges, or else radius, radius and half the height.
    middle=VEC3,  # The middle and the half edges of the bounding box are in the solid's frame.
    extent=VEC3,
    first_triangle=INT,  # The tree over a mesh's triangles starts at twice this row of `triangle_boxes`.
    leaves=INT,
    alpha=REAL,  # A camera does not see it if this is 0.
    colour=VEC3,
    glow=VEC3,
    first_texel=INT,
    texture_width=INT,  # This is 0 if it has no texture.
    texture_height=INT,
    projection=INT,
    uv_scale=VEC2,
    uv_offset=VEC2,
    centre=VEC3,  # Its position and its axes in the world are set when it is placed.
    axes=array(VEC3, 3),
)
"""The first solid is the ground, which is in no tree."""
BOUNDS = record(low=VEC3, high=VEC3)
"""In a tree of these boxes, node k holds nodes 2k and 2k + 1, and the root is node 1."""
TRIANGLE = record(corner=VEC3, first_edge=VEC3, second_edge=VEC3, uv=array(VEC2, 3))

LAYOUT = {
    "control": CONTROL,
    "solids": SOLID,
    "poses": record(trn=VEC3, rot=QUAT),
    "points": VEC3,
    "frames": QUAT,
    "leaves": INT,  # Each leaf of the tree of solids has this solid, or none if it is 0.
    "boxes": BOUNDS,
    "triangles": TRIANGLE,
    "triangle_boxes": BOUNDS,
    "texel_pairs": INT,  # Each row has two texels of four bytes, with red in the lowest.
    "stack": record(node=INT, distance=REAL),
    "candidates": record(solid=INT, distance=REAL, eye=VEC3),  # The eye is in the solid's frame.
    # The following have a row for each ray or pixel.
    "directions": VEC3,
    "distances": REAL,
    "owners": INT,
    "colours": VEC3,
}
