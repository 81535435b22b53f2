"""The space of some axes' positions in a cell, laid out as the tables of the planner's library."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence

import numpy as np

from sim_backend.collision.records import MESH
from sim_backend.collision.shapes import fill_shapes
from sim_backend.kinematics.forest import Branch
from sim_backend.kinematics.gears import followers
from sim_backend.model.pose import IDENTITY, FloatArray, Pose, vec3
from sim_backend.native.layout import Table, TableSet
from sim_backend.native.library import Library
from sim_backend.planning import records as r
from sim_backend.planning.cell import Cell, working_range

PLANNER = Library("sim_backend.planning.search", ("native", "collision", "planning"))
GROUND = "ground"
_FRAME_FIELDS = ["parent", "axis", "variable", "ratio", "offset", "local_trn", "local_rot"]


class JointSpace:
    """Measures distances as `axes` move and all else stands still. A state is an array of their positions.

    `ends` are states that the bounds must include, though they be outside the soft limits.
    """

    def __init__(self, cell: Cell, axes: Sequence[str], ends: Sequence[FloatArray] = ()) -> None:
        self.cell, self.axes, self.tables = cell, list(axes), TableSet(r.LAYOUT)
        self.start = np.array([cell.positions[path] for path in axes])
        self._frames: list[tuple[int, int, int, float, float, Pose]] = [(0, 0, 0, 0.0, 0.0, IDENTITY)]
        self._placed: dict[str, tuple[int, Pose]] = {}
        fill_shapes(self.tables, cell.model)
        self._bodies = [*cell.model.body, GROUND]
        self._fill_variables(np.array([self.start, *ends]))
        self._fill_frames()
        self._fill_solids()
        self._fill_pairs()
        self.control = self.tables.allocate("control", 1)[0]
        self.control["strictness"] = 1.0
        self.work = self.tables.allocate("work", (r.HERE + 1) * len(axes)).reshape(-1, len(axes))

    def run(self, command: int) -> int:
        return PLANNER.run(self.tables.address, command)

    def distances(self, state: FloatArray, within: float) -> FloatArray:
        """Return each pair's distance, which is negative for an overlap. Past `within` it is only a lower bound."""
        pairs = self.tables["pairs"]
        self.work[r.HERE], pairs["margin"] = state, within
        self.run(r.MEASURE)
        return np.array(pairs["distance"])

    def bodies_of(self, pair: int) -> tuple[str, str]:
        row, owners = self.tables["pairs"][pair], self.tables["shapes"]["body"]
        return self._bodies[owners[row["a"]]], self._bodies[owners[row["b"]]]

    def _fill_variables(self, ends: FloatArray) -> None:
        rows = []
        for path, least, most in zip(self.axes, ends.min(axis=0), ends.max(axis=0), strict=True):
            axis = self.cell.model.axis[path]
            (low, high), beyond = working_range(axis), math.pi if axis.turns else max(most - least, 1.0)
            low, high = min(max(low, least - 2 * beyond), least), max(min(high, most + 2 * beyond), most)
            rows.append((low, high, 1.0 if axis.turns else math.pi / max(high - low, 1e-9)))
        self.tables["variables"] = np.array(rows, r.VARIABLE)

    def _fill_frames(self) -> None:
        cell, forest = self.cell, self.cell.forest
        driven = {path: (index, 1.0) for index, path in enumerate(self.axes)}
        for follower, leader, ratio, _ in followers(cell.model.gears, self.axes):
            driven[follower] = driven[leader][0], driven[leader][1] * ratio
        for branch in forest.branch_to.values():
            if not driven.keys().isdisjoint(branch.joint.axis_paths):
                self._place_across(branch, driven)
            elif branch.parent in self._placed:
                self._place_with(branch.child, branch.parent)
        for body, root in forest.root_of.items():
            if cell.carried.get(root) in self._placed:
                self._place_with(body, cell.carried[root])
        rows = [(*row[:5], row[5].trn, row[5].rot) for row in self._frames]
        frames = self.tables.allocate("frames", len(rows))
        frames[_FRAME_FIELDS] = np.array(rows, [(name, r.FRAME[name]) for name in _FRAME_FIELDS])
        frames["rot"] = IDENTITY.rot

    def _place_with(self, body: str, holder: str) -> None:
        frame, pose = self._placed[holder]
        self._placed[body] = frame, pose @ self.cell.poses[holder].inverse() @ self.cell.poses[body]

    def _place_across(self, branch: Branch, driven: Mapping[str, tuple[int, float]]) -> None:
        cell, joint, sign = self.cell, branch.joint, -1 if branch.reversed else 1
        near, far = [cell.model.connector[end].pose for end in (joint.sock, joint.plug)][::sign]
        frame, pose = self._placed.get(branch.parent, (0, cell.poses[branch.parent]))
        pose @= near
        for path, axis in list(zip(joint.axis_paths, joint.axes, strict=True))[::sign]:
            variable, ratio = driven.get(path, (0, 0.0))
            offset = cell.positions[path] - ratio * self.start[variable]
            self._frames.append((frame, axis.index, variable, sign * ratio, sign * offset, pose))
            frame, pose = len(self._frames) - 1, IDENTITY
        self._placed[branch.child] = frame, far.inverse()

    def _fill_solids(self) -> None:
        shapes, cell, rows = self.tables["shapes"], self.cell, []
        for owner, trn, rot, middle in zip(
            *(shapes[it].tolist() for it in ("body", "trn", "rot", "middle")), strict=True
        ):
            frame, pose = 0, Pose(tuple(trn), tuple(rot))
            if owner < len(cell.model.bodies):
                body = cell.model.bodies[owner]
                frame, base = self._placed.get(body.path, (0, cell.poses[body.path]))
                pose = base @ Pose(body.center) @ pose
            rows.append((frame, pose.trn, pose.rot, 0.0, 0, pose.trn, pose.rot, pose.apply(middle)))
        self.tables["solids"] = np.array(rows, r.SOLID)
        self.tables["solids"]["radius"] = np.linalg.norm(shapes["extent"], axis=1)

    def _fill_pairs(self) -> None:
        frames, shapes, names = self.tables["solids"]["frame"], self.tables["shapes"], self._bodies
        owners, ground = shapes["body"], len(names) - 1
        meets = np.zeros((len(names), len(names)), dtype=bool)
        solid_bodies = np.unique(owners).tolist()
        for mover in np.unique(owners[frames > 0]).tolist():
            meets[mover, solid_bodies] = [
                self.cell.collide(names[mover], None if it == ground else names[it]) for it in solid_bodies
            ]
        movers = np.flatnonzero((frames > 0) & (shapes["kind"] != MESH))
        a, b = np.nonzero((frames[movers, None] > frames) & meets[owners[movers]][:, owners])
        a = movers[a]
        pairs = self.tables.allocate("pairs", len(a))
        pairs["a"], pairs["b"], pairs["normal"] = a, b, (0.0, 0.0, 1.0)
        self.with_itself: Table = frames[b] > 0
        """This says of each pair whether both of its shapes move."""
        carried = np.array([self.cell.forest.root_of.get(name) in self.cell.carried for name in names])
        self.of_load: Table = carried[owners[a]] & ~self.with_itself
        """This says of each pair whether it is of a carried part and something that stands still."""
        levers = self._levers()
        apart = np.where(levers[b] > 0, 0.0, levers[a]) + np.where(levers[a] > 0, 0.0, levers[b])
        gearing = np.zeros((len(self._frames), len(self.axes)))
        gearing[np.arange(len(gearing)), self.tables["frames"]["variable"]] = np.abs(self.tables["frames"]["ratio"])
        self.tables["levers"] = apart @ gearing

    def _levers(self) -> FloatArray:
        """Return a bound on how far any point of each shape moves per unit of each axis, shape (shapes, frames)."""
        solids, bounds = self.tables["solids"], self.tables["variables"].tolist()
        levers = np.zeros((len(solids), len(self._frames)))
        for shape in np.flatnonzero(solids["frame"]).tolist():
            frame, centre, beyond = int(solids["frame"][shape]), vec3(solids["centre"][shape]), solids["radius"][shape]
            # The shape stays within `beyond` of `centre`, which is fixed in the frame, however the later axes stand.
            while frame:
                parent, axis, variable, ratio, offset, pose = self._frames[frame]
                along = vec3(centre[i] * (i == axis % 3) for i in range(3))
                if axis < 3:
                    levers[shape, frame] = 1.0
                    beyond += max(abs(offset + ratio * end) for end in bounds[variable][:2])
                else:
                    beyond += math.dist(centre, along)
                    levers[shape, frame], centre = beyond, along
                frame, centre = parent, pose.apply(centre)
        return levers
