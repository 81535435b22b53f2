"""Linkwork's convex pieces against CoACD's: the time to make them, and the space that they get wrong.

Both may make `MAX_PIECES` pieces. Random points are sorted by the mesh's winding number. A point outside the mesh but
in a piece counts as volume added, and one inside the mesh but in no piece as left empty. Further meshes may be named
as arguments.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

import coacd
import numpy as np
import trimesh
from _figures import report
from scipy.spatial import ConvexHull

from sim_backend.folders import BUNDLED_ROBOTS
from sim_backend.formats.meshes.solids import MAX_PIECES, Solid
from sim_backend.formats.meshes.store import load_mesh
from sim_backend.model.shapes import Mesh

POINTS = 3000


def meshes():
    cup = trimesh.creation.revolve([(0, 0), (1, 0), (1.2, 2), (1.1, 2), (0.9, 0.1), (0, 0.1)], sections=32)
    ring = trimesh.creation.torus(1, 0.2, major_sections=32, minor_sections=12)
    yield from (
        (name, Mesh(np.array(it.vertices), np.array(it.faces, np.int32))) for name, it in (("cup", cup), ("ring", ring))
    )
    yield "RHex leg", load_mesh(BUNDLED_ROBOTS / "rhex/meshes/leg.stl").mesh
    yield from ((Path(it).stem, load_mesh(Path(it)).mesh) for it in sys.argv[1:])


def enclosed(mesh, points):
    """Return which points a closed mesh winds round, by the solid angles of its triangles."""
    found = []
    for point in points:
        a, b, c = (mesh.vertices - point)[mesh.faces].transpose(1, 0, 2)
        la, lb, lc = (np.linalg.norm(it, axis=1) for it in (a, b, c))
        below = la * lb * lc + (a * b).sum(1) * lc + (b * c).sum(1) * la + (c * a).sum(1) * lb
        found.append(np.arctan2((a * np.cross(b, c)).sum(1), below).sum() > np.pi)
    return np.array(found)


def depth_outside(pieces, points):
    planes = (ConvexHull(it, qhull_options="QJ").equations for it in pieces)
    return np.min([(points @ it[:, :3].T + it[:, 3]).max(axis=1) for it in planes], axis=0)


def timed(make):
    start = time.process_time()
    return make(), time.process_time() - start


def compare(name, mesh):
    ours, our_time = timed(lambda: [it.mesh.vertices for it in Solid(mesh).pieces])
    peer = coacd.Mesh(mesh.vertices, mesh.faces)
    theirs, their_time = timed(lambda: [it for it, _ in coacd.run_coacd(peer, max_convex_hull=MAX_PIECES, seed=1)])
    points = np.random.default_rng(0).uniform(mesh.vertices.min(axis=0), mesh.vertices.max(axis=0), (POINTS, 3))
    inside = enclosed(mesh, points)
    filled = [((depth_outside(it, points) < 0) & ~inside).sum() / inside.sum() for it in (ours, theirs)]
    hollow = [((depth_outside(it, points) > 0) & inside).sum() / inside.sum() for it in (ours, theirs)]
    report(
        f"{name}: time",
        f"{our_time:.2f} s, {len(ours)} pieces",
        f"CoACD, {their_time:.1f} s, {len(theirs)} pieces",
        our_time / their_time,
    )
    report(f"{name}: volume added", f"{filled[0]:.0%}", f"CoACD, {filled[1]:.0%}", filled[0] / max(filled[1], 1e-9))
    print(f"Inside the {name}, Linkwork leaves {hollow[0]:.0%} empty, and CoACD {hollow[1]:.0%}.")


if __name__ == "__main__":
    coacd.set_log_level("off")
    with tempfile.TemporaryDirectory() as home:
        os.environ["LINKWORK_HOME"] = home  # An empty cache makes Linkwork do the work.
        for case in meshes():
            compare(*case)
