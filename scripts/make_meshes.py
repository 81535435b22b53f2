"""Write the meshes that the bundled robots are drawn with, in millimetres. None of them collides or has mass."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import trimesh
from trimesh import Trimesh

ROBOTS = Path(__file__).resolve().parent.parent / "robots"
Point = Sequence[float]
X, Y, Z = (1, 0, 0), (0, 1, 0), (0, 0, 1)


def skin(rings: np.ndarray) -> Trimesh:
    """Return the closed surface through rings of points, shape (rings, points, 3), with a flat cap at each end."""
    count, around = rings.shape[:2]
    ends = [np.broadcast_to(rings[i].mean(axis=0), (1, around, 3)) for i in (0, -1)]
    index = np.arange((count + 2) * around).reshape(-1, around)
    a, b, c, d = index[:-1], np.roll(index, -1, 1)[:-1], np.roll(index, -1, 1)[1:], index[1:]
    faces = np.concatenate([np.stack([a, b, c], -1), np.stack([a, c, d], -1)]).reshape(-1, 3)
    mesh = Trimesh(np.concatenate([ends[0], rings, ends[1]]).reshape(-1, 3), faces, validate=False)
    mesh.update_faces(mesh.nondegenerate_faces())
    if mesh.volume < 0:
        mesh.invert()
    return mesh


def placed(mesh: Trimesh, at: Point, axis: Point = Z) -> Trimesh:
    return mesh.apply_transform(trimesh.geometry.align_vectors(Z, axis)).apply_translation(at)


def lathe(profile: Iterable[tuple[float, float]], at: Point, axis: Point, sides: int = 48) -> Trimesh:
    """Return a profile of (radius, height) pairs, turned about an axis."""
    turn = np.linspace(0, math.tau, sides, endpoint=False)
    rings = [np.stack([r * np.cos(turn), r * np.sin(turn), np.full(sides, h)], axis=1) for r, h in profile]
    return placed(skin(np.array(rings)), at, axis)


def disc(radius: float, length: float, at: Point, axis: Point, bevel: float = 0.7) -> Trimesh:
    """Return a cylinder with bevelled edges, centred on `at`."""
    half = length / 2
    profile = [(radius - bevel, -half), (radius, bevel - half), (radius, half - bevel), (radius - bevel, half)]
    return lathe(profile, at, axis, 12 if radius < 4 else 32 if radius < 18 else 56)


def bolts(count: int, circle: float, radius: float, length: float, at: Point, axis: Point) -> Trimesh:
    angles = (np.arange(count) + 0.5) * math.tau / count
    heads = [disc(radius, length, (circle * math.cos(a), circle * math.sin(a), 0), Z, radius / 5) for a in angles]
    return placed(trimesh.util.concatenate(heads), at, axis)


def slab(size: Point, at: Point, corner: float, edge: float, taper: float = 0) -> Trimesh:
    """Return a box that is rounded by `corner` seen from above and by `edge` from the side, narrower at the top."""
    quarter = np.linspace(0, math.pi / 2, 7)
    turn = np.concatenate([quarter + i * math.pi / 2 for i in range(4)])
    signs = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], len(quarter), axis=0)
    rings = []
    for side, angles in ((-1, quarter[::-2]), (1, quarter[::2])):
        for angle in angles:
            radius = corner - edge * (1 - math.cos(angle))
            middles = signs * (np.array([size[0], size[2]]) / 2 - corner - taper * (side > 0))
            x, z = (middles + radius * np.stack([np.cos(turn), np.sin(turn)], axis=1)).T
            rings.append(np.stack([x, np.full_like(x, side * (size[1] / 2 - edge + edge * math.sin(angle))), z], 1))
    return skin(np.array(rings)).apply_translation(at)


def blend(a: np.ndarray, b: np.ndarray, width: float) -> np.ndarray:
    """Return the lesser of two distances, smoothly: the union of two solids, with a fillet."""
    return np.minimum(a, b) - np.maximum(width - np.abs(a - b), 0) ** 2 / (4 * width)


def surface_along(distance: Callable[[np.ndarray], np.ndarray], starts: np.ndarray, rays: np.ndarray) -> np.ndarray:
    """Return where rays that start inside a solid leave it."""
    near, far = np.zeros(rays.shape[:-1]), np.full(rays.shape[:-1], 80.0)
    for _ in range(30):
        middle = (near + far) / 2
        inside = distance(starts + rays * middle[..., None]) < 0
        near, far = np.where(inside, middle, near), np.where(inside, far, middle)
    return starts + rays * near[..., None]


def arm_link(length: float, ball: float) -> Trimesh:
    """Return a link that leaves its roll joint round and central, and ends as the +z half of its pitch joint's ball."""

    def sway(y: np.ndarray) -> np.ndarray:
        share = np.clip((y - 12) / (length - ball - 4), 0, 1)
        return share * share * (3 - 2 * share)

    def distance(points: np.ndarray) -> np.ndarray:
        x, y, z = np.moveaxis(points, -1, 0)
        width, depth = 33 + (0.74 * ball - 33) * sway(y), 33 + (0.44 * ball - 33) * sway(y)
        beyond = np.maximum(y - length + 0.3 * ball, 0) / (0.5 * ball)
        tube = (np.sqrt((x / width) ** 2 + ((z - 0.45 * ball * sway(y)) / depth) ** 2 + beyond**2) - 1) * depth
        dome = -blend(ball - np.sqrt(x**2 + (y - length) ** 2 + z**2), z - 0.5, 3)
        return -blend(-blend(tube, dome, 9), 0.9 * ball - z + 40 * (1 - sway(y)), 3)

    turn = np.linspace(0, math.tau, 56, endpoint=False)
    heights = np.concatenate([np.linspace(3, length, 44), np.full(19, length)])
    tilts = np.concatenate([np.zeros(44), np.linspace(0, math.pi / 2, 21)[1:-1]])
    starts = np.stack([0 * heights, heights, 0.42 * ball * sway(heights)], axis=1)[:, None]
    flat = np.cos(tilts)[:, None]
    rays = np.stack(np.broadcast_arrays(flat * np.cos(turn), np.sin(tilts)[:, None], flat * np.sin(turn)), axis=-1)
    return skin(surface_along(distance, starts, rays))


def lbr3() -> dict[str, list[Trimesh]]:
    flare = [(33 + 17 * (1 - math.sin(a)), 24 + 48 * (1 - math.cos(a))) for a in np.linspace(0.35, math.pi / 2, 12)]
    dome = [(22 * math.cos(a), 22 * math.sin(a)) for a in np.linspace(-math.pi / 2 + 0.1, 0.9, 18)]
    meshes = {
        "base": [lathe([(47, 12), (47, 20), *flare], (0, 0, 0), Y, 64)],
        "base_dark": [
            lathe([(66, 0), (66, 7), (64, 9), (51, 9), (49, 13)], (0, 0, 0), Y, 64),
            slab((26, 16, 30), (-44, 20, 0), 4, 2),
        ],
        "base_metal": [
            bolts(8, 57.5, 3.6, 4, (0, 10, 0), Y),
            *(disc(4.5, 8, (-59, 20, z), X) for z in (-7, 7)),
            disc(33.8, 2.6, (0, 72.4, 0), Y),
        ],
        "wrist": [lathe([*dome, (13.7, 21)], (0, 0, 10), Y)],
        "wrist_dark": [disc(16, 3, (0, 22, 10), Y), disc(12, 5, (0, 0, -9.5), Z)],
        "flange": [disc(25, 3, (0, 0, 0), Y), disc(10, 3, (0, 2, 0), Y)],
        "flange_dark": [bolts(6, 18, 2.2, 3.6, (0, 0, 0), Y), disc(5, 1, (0, 3.3, 0), Y, 0.2)],
    }
    for name, length, ball in (("link", 135, 41), ("forearm", 125, 23.5)):
        face = (0, length, 0.9 * ball)
        meshes[name] = [arm_link(length, ball)]
        meshes[f"{name}_metal"] = [disc(33.8, 2.6, (0, 2.6, 0), Y), disc(0.4 * ball, 3, face, Z)]
        meshes[f"{name}_dark"] = [
            disc(32.4, 2, (0, 0.8, 0), Y, 0.2),
            disc(ball + 0.2, 2.6, (0, length, 1.2), Z, 0.4),
            bolts(6, 0.28 * ball, 0.035 * ball, 3.6, face, Z),
        ]
    return meshes


def rhex() -> dict[str, list[Trimesh]]:
    shell = [slab((360, 22, 240), (0, 14, 0), 26, 7, taper=5), slab((232, 14, 150), (-12, 28, 0), 24, 4, taper=7)]
    dark = [
        slab((354, 30, 234), (0, -10, 0), 24, 6),
        slab((34, 26, 96), (167, 14, 0), 9, 5),
        disc(23, 9, (52, 39, 0), Y),
        disc(21, 6, (52, 58, 0), Y, 2),
        lathe([(6, 0), (6, 8), (2.6, 13), (1.8, 66), (3, 68), (3, 73)], (-152, 24, -84), (-0.25, 1, 0), 12),
        *(slab((5, 3, 84), (x, 34.4, 0), 2.4, 1) for x in range(-96, -20, 12)),
    ]
    metal = [slab((8, 6, 92), (-190, 2, 0), 3, 2.5), *(disc(3, 16, (-183, 2, z), X) for z in (-40, 40))]
    accent = [slab((363, 4, 243), (0, 3, 0), 27, 1.5), disc(19.5, 1.6, (52, 44.2, 0), Y, 0.3)]
    glass = [disc(18.5, 14, (52, 50, 0), Y)]
    lamps = []
    for side in (-1, 1):
        metal.append(disc(10, 5, (185, 14, 26 * side), X))
        glass.append(lathe([(8, 0), (6.5, 1.8), (3.5, 3), (0.5, 3.4)], (187, 14, 26 * side), X, 24))
        lamps.append(slab((6, 7, 30), (175.5, -9, 76 * side), 2.5, 2))
        metal += [disc(3.2, 2, (x, 25.4, 98 * side), Y) for x in (-140, -70, 0, 70, 140) if (x, side) != (-140, -1)]
    for (x, reach), side in itertools.product(((130, 140), (0, 190), (-130, 140)), (-1, 1)):
        outward = (0, 0, side)
        dark.append(lathe([(21, 110), (21, 123), (17, 126), (17, reach - 13.5)], (x, 0, 0), outward))
        metal.append(disc(18, 2.5, (x, 0, side * (reach - 13)), Z))
        if reach > 150:
            accent.append(disc(17.8, 8, (x, 0, side * 156), Z))
    cleats = [
        slab((3.6, 2.6, 21), (0, 49.4, 0), 1, 0.8)
        .apply_transform(trimesh.transformations.rotation_matrix(angle, Z))
        .apply_translation((0, -50, 0))
        for angle in np.linspace(0.32 * math.pi, 0.985 * math.pi, 17)
    ]
    return {
        "shell": shell,
        "chassis": dark,
        "fittings": metal,
        "trim": accent,
        "glass": glass,
        "lamps": lamps,
        "hub": [disc(13, 23, (0, 0, 0), Z, 1.5)],
        "tread": [*cleats, bolts(5, 8, 1.6, 24.4, (0, 0, 0), Z), disc(3.8, 25, (0, 0, 0), Z)],
    }


def parallel_gripper() -> dict[str, list[Trimesh]]:
    """It points along y here. A finger is the one on +x, with its pad's face at x = 0."""
    sections = ((56, 17, 20), (62, 16, 20), (76, 10, 16), (108, 7, 15), (112, 5, 13))
    corners = [
        [(2, y, -w / 2), (x - 1.5, y, -w / 2), (x, y, 1.5 - w / 2),
         (x, y, w / 2 - 1.5), (x - 1.5, y, w / 2), (2, y, w / 2)]
        for y, x, w in sections
    ]  # fmt: skip
    return {
        "housing": [slab((78, 32, 38), (0, 29, 0), 11, 4), disc(21, 8, (0, 10, 0), Y)],
        "trim": [slab((79.4, 7, 39.4), (0, 36, 0), 11.7, 1), disc(23, 2, (0, 8, 0), Y, 0.4)],
        "fittings": [
            disc(25, 7, (0, 3.5, 0), Y),
            slab((82, 6, 14), (0, 47.5, 0), 2, 0.8),
            *(disc(2.2, 39.4, (x, 23, 0), Z) for x in (-24, 24)),
        ],
        "lamp": [slab((16, 3, 39), (0, 23, 0), 2, 1)],
        "finger": [skin(np.array(corners, dtype=float))],
        "carriage": [slab((18, 10, 24), (9.5, 51.5, 0), 2, 1)],
        "pad": [slab((2.4, 26, 16), (1.2, 99, 0), 1, 0.6)],
    }


def main() -> None:
    for robot, meshes in (("lbr3", lbr3()), ("rhex", rhex()), ("parallel_gripper", parallel_gripper())):
        folder = ROBOTS / robot / "meshes"
        folder.mkdir(exist_ok=True)
        for name, parts in meshes.items():
            trimesh.util.concatenate(parts).export(folder / f"{name}.ply", vertex_normal=False)


if __name__ == "__main__":
    main()
