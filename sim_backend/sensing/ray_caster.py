"""Casts rays at a model as it was at some moment."""

from __future__ import annotations

import numpy as np
from msgspec import Struct

from sim_backend.collision.shapes import leaf_order
from sim_backend.model.pose import NO_ROTATION, FloatArray, Pose
from sim_backend.model.scene import Model
from sim_backend.model.sensors import CameraSensor, RaySensor
from sim_backend.model.shapes import Appearance
from sim_backend.native.layout import Table, TableSet
from sim_backend.native.library import Library
from sim_backend.sensing import records as r
from sim_backend.sensing.solids import fill_solids, mechanisms

RAYS = Library("sim_backend.sensing.ray_kernel", ("native", "collision", "sensing"))
_ENDLESS = 1e30
_SORT_EVERY = 200
"""The tree of solids is sorted again after this many moments. That only makes it quicker to search."""


class CableSegments(Struct, frozen=True, eq=False):
    """A cable or a wire at one moment, as n segments."""

    path: str
    points: FloatArray
    """The shape is (n + 1, 3)."""
    sections: FloatArray
    """Each segment has half its width, half its height, and 1 if it is round, shape (n, 3) or (3,)."""
    appearance: Appearance
    frames: FloatArray | None = None
    """Each point has the orientation of the segment that starts there. A round tube needs none."""


class Scenery(Struct, frozen=True, eq=False):
    """Where everything that can be seen was at one moment."""

    poses: FloatArray
    """Each body has `x y z w x y z`, shape (bodies, 7)."""
    tubes: tuple[CableSegments, ...] = ()


class RayCaster:
    """Holds one model's solids. What it returns belongs to the caller."""

    def __init__(self, model: Model) -> None:
        self._model, self._tables = model, TableSet(r.LAYOUT)
        self._control = self._tables.allocate("control", 1)
        self._tables.allocate("stack", 2 * r.TREE_DEPTH)
        self._tables.allocate("candidates", r.MOST_CANDIDATES)
        self._poses = self._tables.allocate("poses", len(model.bodies)).view(np.float64).reshape(-1, 7)
        self._mechanism = mechanisms(model)
        self._rigid = fill_solids(self._tables, model, self._mechanism)
        self._scenery: Scenery | None = None
        self._tube_sizes: list[tuple[str, int]] | None = None
        self._moments = 0
        self._directions: dict[str, FloatArray] = {}

    def names(self, scenery: Scenery) -> tuple[str, ...]:
        """Return what the owners of a picture's pixels count in."""
        return (*self._model.body, "ground", *(tube.path for tube in scenery.tubes))

    def ranges(self, scenery: Scenery, sensor: RaySensor, pose: Pose) -> FloatArray:
        """Return the distance along each ray of a sensor at a pose in the world. It is infinite for a miss."""
        self._cast(r.RANGES, scenery, sensor, pose)
        return self._tables["distances"][: len(self._tables["directions"])].copy()

    def colours(self, scenery: Scenery, sensor: RaySensor, pose: Pose) -> FloatArray:
        """Return the unlit colour that each ray hits. It is black for a miss."""
        self._cast(r.COLOURS, scenery, sensor, pose)
        return self._tables["colours"][: len(self._tables["directions"])].copy()

    def picture(self, scenery: Scenery, camera: CameraSensor, pose: Pose) -> tuple[Table, FloatArray, Table]:
        """Return the colour, from 0 to 1, the depth and the owner of each pixel."""
        control, shape, pixels = self._control, (camera.height, camera.width), camera.height * camera.width
        control["width"], control["height"], control["half_extent"] = camera.width, camera.height, camera.half_extent
        self._run(r.PICTURE, scenery, camera, pose, pixels)
        colours, depths, owners = (self._tables[name][:pixels] for name in ("colours", "distances", "owners"))
        return (
            colours.astype(np.float32).reshape(*shape, 3),
            depths.reshape(shape).copy(),
            owners.astype(np.int32).reshape(shape),
        )

    def _cast(self, command: int, scenery: Scenery, sensor: RaySensor, pose: Pose) -> None:
        if sensor.path not in self._directions:
            self._directions[sensor.path] = sensor.directions()
        self._tables["directions"] = directions = self._directions[sensor.path]
        self._run(command, scenery, sensor, pose, len(directions))

    def _run(self, command: int, scenery: Scenery, sensor: RaySensor | CameraSensor, pose: Pose, rays: int) -> None:
        tables, control = self._tables, self._control
        if scenery is not self._scenery:
            self._place(scenery)
        if rays > len(tables["distances"]):
            for name in ("distances", "owners", "colours"):
                tables.allocate(name, rays)
        control["eye"], control["rot"], control["near"] = pose.trn, pose.rot, sensor.min
        control["far"] = sensor.max or _ENDLESS
        control["mechanism"] = self._mechanism[self._model.body_index[sensor.body]]
        RAYS.run(tables.address, command)

    def _place(self, scenery: Scenery) -> None:
        tables, tubes = self._tables, scenery.tubes
        self._scenery, self._poses[:] = scenery, scenery.poses
        if tubes:
            tables["points"] = np.concatenate([tube.points for tube in tubes])
            tables["frames"] = np.concatenate([_frames(tube) for tube in tubes])
        if (sizes := [(tube.path, len(tube.points)) for tube in tubes]) != self._tube_sizes:
            self._tube_sizes, self._moments = sizes, 0
            tables["solids"] = np.concatenate([self._rigid, *self._segments(tubes)])
            self._set_leaves(leaf_order(np.zeros((max(len(tables["solids"]) - 1, 1), 3))))
        RAYS.run(tables.address, r.PLACE)
        if not self._moments % _SORT_EVERY and len(tables["solids"]) > 3:
            solids = tables["solids"][1:]
            self._set_leaves(leaf_order(solids["centre"] + np.einsum("ni,nij->nj", solids["middle"], solids["axes"])))
            RAYS.run(tables.address, r.PLACE)
        self._moments += 1

    def _set_leaves(self, order: Table) -> None:
        self._tables["leaves"] = (order + 1) % len(self._tables["solids"])
        self._tables.allocate("boxes", 2 * len(order))

    def _segments(self, tubes: tuple[CableSegments, ...]) -> list[Table]:
        parts, first = [], 0
        for owner, tube in enumerate(tubes, len(self._model.bodies) + 1):
            solids = np.zeros(len(tube.points) - 1, r.SOLID)
            solids["kind"] = np.where(tube.sections[..., 2], r.CAPSULE, r.BOX)
            solids["size"], solids["segment"] = tube.sections, first + np.arange(len(solids))
            solids["owner"], solids["carrier"], solids["mechanism"] = owner, -1, -1
            looks = tube.appearance
            solids["colour"], solids["glow"], solids["alpha"] = looks.diffuse, looks.emissive, looks.alpha
            parts.append(solids)
            first += len(tube.points)
        return parts


def _frames(tube: CableSegments) -> FloatArray:
    return np.tile(NO_ROTATION, (len(tube.points), 1)) if tube.frames is None else tube.frames
