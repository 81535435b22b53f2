"""The tables of one model, and the calls of the compiled solver on them."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import cast

import numpy as np

from sim_backend.collision.shapes import fill_shapes, leaf_order
from sim_backend.dynamics import records as r
from sim_backend.dynamics.cable_records import TOUCHES
from sim_backend.dynamics.libraries import SOLVER
from sim_backend.dynamics.tables.body_rows import fill_bodies, fill_filters, motion_rows
from sim_backend.dynamics.tables.connections import Connections
from sim_backend.dynamics.tables.float_rows import fill_floats
from sim_backend.dynamics.tables.joint_rows import coordinate_rows, fill_joints
from sim_backend.kinematics.forest import Forest
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import Push, State
from sim_backend.native.layout import Table, TableSet

_TARGETPOS, _TARGETVEL = operator.attrgetter("targetpos"), operator.attrgetter("targetvel")
AXIS_READINGS = ("pos", "vel", "effort")
"""The solver gives these of an axis."""
_STATE = ("motions", "members", "axes", *(name for name in r.SAVED if name not in ("pairs", "touches")))
"""With the pairs and the cables' contacts, these tables hold all on which a run depends."""
_GROWING = {
    r.NEEDS_ROWS: ("rows", "contacts", "found_touches"),
    r.NEEDS_BLOCKS: ("graph", "links", "block_nodes", "matrix"),
    r.NEEDS_PAIRS: ("pairs", "saved_pairs", "saved_contacts", "next_pair", "pair_siblings"),
    r.NEEDS_NEIGHBOURS: ("neighbours",),
}
_LARGEST_TABLE = 2**31
"""No table grows past this many bytes."""
_SORT_EVERY = 120
"""The tree of shapes is sorted again after this many steps. That only makes it quicker to search."""


class SolverTables(TableSet):
    """Holds a model's bodies and joints, and any cables that are added before `finish` is called."""

    def __init__(
        self, forest: Forest, state: State, timestep: float, overlapping: Collection[tuple[str, str]], sleeping: bool
    ) -> None:
        super().__init__(r.LAYOUT)
        model = self.model = forest.model
        self.connections = Connections(model, state.loose)
        self.strands: list[str] = []
        """These are the paths in the model of the cables and wires that have been added."""
        self.joint_row = {joint.path: index for index, joint in enumerate(model.joints)}
        self.axis_row = coordinate_rows(model)
        self.control = self.allocate("control", 1)[0]
        self.control["step"], self.control["sleeping"] = timestep, sleeping
        self.control["gravity"], self.control["up"] = model.gravity, model.up_vector
        fill_shapes(self, model)
        fill_bodies(self, model, self.connections)
        fill_floats(self, model)
        fill_filters(self, model, overlapping)
        fill_joints(self, forest, state.loose, self.connections)
        self.motions = self.allocate("motions", len(self["bodies"])).view(np.float64).reshape(-1, 13)
        """Each body's `trn`, `rot`, `vel` and `angvel`, shape (bodies + 1, 13)."""
        self.motions[:-1], self.motions[-1, 3] = motion_rows(state.bodies[path] for path in model.body), 1.0
        coordinates = self["coordinates"]
        self._readings = coordinates[list(AXIS_READINGS)]
        self._targets = self.allocate("targets", len(coordinates)).reshape(-1)
        self._target_slots = np.array([2 * row + k for k in (0, 1) for row in self.axis_row.values()], dtype=np.intp)
        self._axes, self._last_targets = [state.axes[path] for path in self.axis_row], list[float]()
        self._pushes: Mapping[str, Push] = {}
        self._steps = 0
        self._write_axes(state, self.axis_row)

    @property
    def member_paths(self) -> list[str]:
        """The path of each row of `members`. That of the ground is empty."""
        return [*self.model.body, "", *self.strands]

    def finish(self) -> None:
        """Make room for the work of a step."""
        bodies, points, shapes = len(self["bodies"]), len(self["points"]), len(self["shapes"])
        clasps, joints = points // 3, len(self["joints"])
        nodes = bodies + points + clasps
        rows, blocks = 64 + 8 * joints + 4 * points, 64 + 2 * joints + 3 * points + bodies
        sizes = {
            **{f"saved_{name}": len(self[name]) for name in r.SAVED},
            **dict.fromkeys(_GROWING[r.NEEDS_PAIRS], 16 + shapes),
            **dict.fromkeys(("velocity", "residual", "direction", "pivots"), 6 * nodes),
            **dict.fromkeys(("columns", "order", "buckets"), nodes + 1),
            **dict.fromkeys(("coasting", "nodes"), bodies),
            **{"members": bodies + len(self["cables"]), "neighbours": 16, "hits": max(shapes, points) + 1},
            **{"next_joint": joints, "next_gear": len(self["gears"]), "next_fixing": len(self["fixings"])},
            **{"rows": rows, "contacts": rows // 2, "found_touches": rows // 2, "trial_touches": len(self["touches"])},
            **{"wraps": points, "clasps": clasps, "walls": 12, "balls": 3, "spare_grooves": 1, "spare_rows": 1},
            **{"graph": blocks, "links": 2 * blocks, "block_nodes": blocks, "matrix": 36 * blocks},
        }
        for name, size in sizes.items():
            self.allocate(name, size)
        self._sort_shapes()

    def _sort_shapes(self) -> None:
        owners = self["shapes"]["body"][self["shapes"]["body"] < len(self.model.bodies)]
        self["shape_leaves"] = leaf_order(self.motions[owners, :3] + 1e-3 * self["shapes"]["trn"][: len(owners)])
        self.allocate("shape_boxes", 2 * len(self["shape_leaves"]))

    def run(self, command: int = r.STEP) -> bool:
        """Give the solver a command. Return whether `control` holds something to report."""
        while (status := SOLVER.run(self.address, command)) > r.EVENTFUL:
            for name in _GROWING[status]:
                if self[name].nbytes > _LARGEST_TABLE:
                    raise LinkworkError("The scene has more contacts than can be solved.")
                self.grow(name, 2 * len(self[name]))
        return status == r.EVENTFUL

    def take_up_inputs(self, pushes: Mapping[str, Push]) -> None:
        """Take up the axes' targets and these pushes."""
        if (targets := [*map(_TARGETPOS, self._axes), *map(_TARGETVEL, self._axes)]) != self._last_targets:
            self._targets[self._target_slots], self._last_targets = targets, targets
        if pushes != self._pushes:
            bodies, index = self["bodies"], self.model.body_index
            for path in (self._pushes.keys() | pushes.keys()) & index.keys():
                push = pushes.get(path, Push())
                bodies["force"][index[path]], bodies["torque"][index[path]] = push.force, push.torque
            self._pushes = dict(pushes)

    def step(self, pushes: Mapping[str, Push]) -> bool:
        """Take up the inputs, and take a step. Return whether it has something to report."""
        self.take_up_inputs(pushes)
        self._steps += 1
        if not self._steps % _SORT_EVERY and len(self["shapes"]) > 64 and not self["bodies"]["asleep"][:-1].all():
            self._sort_shapes()
        return self.run()

    def reading(self, axis: str) -> tuple[float, float, float]:
        """Return an axis's position, speed and effort."""
        return cast(tuple[float, float, float], self._readings.item(self.axis_row[axis]))

    def reader(self, readings: Sequence[tuple[str, str]]) -> Callable[[], Table]:
        """Return a function that gives some of `AXIS_READINGS`, each named by its axis and its field."""
        reals = self["coordinates"].view(np.float64)
        words = {name: r.COORDINATE.fields[name][1] // reals.itemsize for name in AXIS_READINGS}  # type: ignore[index]
        width = r.COORDINATE.itemsize // reals.itemsize
        slots = np.array([width * self.axis_row[axis] + words[name] for axis, name in readings], dtype=np.intp)
        return cast(Callable[[], Table], functools.partial(reals.take, slots))

    def write(self, state: State, bodies: Collection[str]) -> None:
        """Start some bodies afresh from `state`, with their joints and gears."""
        rows = [self.model.body_index[path] for path in bodies]
        self.motions[rows], self["bodies"]["placed"][rows] = motion_rows(state.bodies[path] for path in bodies), 1
        joints, gears, written = self["joints"], self["gears"], np.zeros(len(self.motions), dtype=bool)
        if not len(joints):
            return
        written[rows] = True
        touched = written[joints["a"]] | written[joints["b"]]
        joints["placed"] |= touched
        gears["placed"] |= touched[gears["up"] // 6] | touched[gears["down"] // 6]
        paths = [path for index in np.flatnonzero(touched) for path in self.model.joints[index].axis_paths]
        self._write_axes(state, paths)

    def _write_axes(self, state: State, paths: Iterable[str]) -> None:
        rows, axes = [self.axis_row[path] for path in paths], [state.axes[path] for path in paths]
        for table, names in ("coordinates", AXIS_READINGS), ("axes", ("spring", "damper", "flim")):
            for name in names:
                self[table][name][rows] = [getattr(axis, name) for axis in axes]
        self["coordinates"]["inertia_age"][rows] = 0

    def retune(self, state: State, axis: str) -> None:
        """Take up new gains. The mechanism starts afresh from its present velocities, so that they act from now on."""
        joint = self.model.joint_of_axis[axis]
        for path in joint.axis_paths:
            row, gains = self["axes"][self.axis_row[path]], state.axes[path]
            row["spring"], row["damper"], row["flim"] = gains.spring, gains.damper, gains.flim
            self["coordinates"]["inertia_age"][self.axis_row[path]] = 0
        for end in self.model.ends(joint):
            self["bodies"]["placed"][self.model.body_index[end]] |= self.model.body[end].dynamical

    def carry_on(self, old: SolverTables, placed: Collection[str]) -> Table:
        """Take over the state of all that `old` held too, but for the `placed` bodies and their joints.

        Return the new row of each of its shapes, or -1.
        """
        shared = [path for path in self.model.body if path in old.model.body and path not in placed]
        new_rows, old_rows = (np.array([*map(it.model.body_index.get, shared), -1]) for it in (self, old))
        bodies, earlier = self["bodies"], old["bodies"]
        same = np.ones(len(new_rows), dtype=bool)
        for name in ("fixed", "mass", "gravity_compensation", "inertia", "centre", "shapes"):
            same &= (bodies[name][new_rows] == earlier[name][old_rows]).reshape(len(same), -1).all(axis=1)
        new_rows, old_rows = new_rows[same] % len(bodies), old_rows[same] % len(earlier)
        for name in r.BODY_STATE:
            bodies[name][new_rows] = earlier[name][old_rows]
        for name in ("level", "patience"):
            self["members"][name][new_rows] = old["members"][name][old_rows]
        if self.model.gravity != old.model.gravity:
            bodies["asleep"] = 0
        self._carry_joints(old, np.isin(np.arange(len(bodies)), new_rows))
        shapes = np.full(len(old["shapes"]), -1)
        for new, was in zip(
            bodies[new_rows][["first_shape", "shapes"]].tolist(), earlier["first_shape"][old_rows], strict=True
        ):
            shapes[was : was + new[1]] = range(new[0], sum(new))
        self._carry_pairs(old, shapes)
        return shapes

    def _carry_joints(self, old: SolverTables, carried: Table) -> None:
        joints = self["joints"]
        kept = carried[joints["a"]] & carried[joints["b"]]
        paths = [path for path, row in self.joint_row.items() if kept[row] and path in old.joint_row]
        new_rows, old_rows = (np.array([it.joint_row[path] for path in paths], dtype=int) for it in (self, old))
        same = joints["on"][new_rows] == old["joints"]["on"][old_rows]
        new_rows, old_rows = new_rows[same], old_rows[same]
        for name in r.JOINT_STATE:
            joints[name][new_rows] = old["joints"][name][old_rows]
        for name in r.COORDINATE_STATE:
            self["coordinates"][name].reshape(-1, 6)[new_rows] = old["coordinates"][name].reshape(-1, 6)[old_rows]
        gears = {(it.up, it.down, it.ratio): row for it, row in zip(old.model.gears, old["gears"], strict=True)}
        for gear, row in zip(self.model.gears, self["gears"], strict=True):
            was = gears.get((gear.up, gear.down, gear.ratio))
            if was is not None and not joints["placed"][[row["up"] // 6, row["down"] // 6]].any():
                for name in ("placed", "load", "loss", *["offset"] * (not gear.positional)):
                    row[name] = was[name]

    def _carry_pairs(self, old: SolverTables, shapes: Table) -> None:
        pairs = old["pairs"][old["pairs"]["used"] > 0]
        pairs["a"], pairs["b"] = shapes[pairs["a"]], shapes[pairs["b"]]
        kept = (pairs["a"] >= 0) & (pairs["b"] >= 0)
        unsupported = np.maximum(pairs["a"], pairs["b"])[~kept & (pairs["count"] > 0)]
        self["bodies"]["asleep"][self["shapes"]["body"][unsupported[unsupported >= 0]]] = 0
        self._set_pairs(pairs[kept])

    def _set_pairs(self, pairs: Table) -> None:
        for name in _GROWING[r.NEEDS_PAIRS] if len(pairs) > len(self["pairs"]) else ():
            self.allocate(name, 2 * len(pairs))
        self["pairs"]["used"] = 0
        self["pairs"][: len(pairs)] = pairs

    def borne_touches(self) -> Table:
        """Return which rows of `touches` hold a contact that bore load in the last substep. The rest are spare."""
        return np.asarray(np.arange(TOUCHES) < self["points"]["touches"][:, None]).ravel()

    def saved(self) -> dict[str, Table]:
        """Return copies of the tables on which the run depends."""
        used = {"pairs": self["pairs"][self["pairs"]["used"] > 0], "touches": self["touches"][self.borne_touches()]}
        return {name: self[name].copy() for name in _STATE} | used

    def restore(self, saved: Mapping[str, Table]) -> None:
        for name in _STATE:
            self[name][:] = saved[name]
        self["touches"][self.borne_touches()] = saved["touches"]
        self._set_pairs(saved["pairs"])
        self["bodies"]["force"] = self["bodies"]["torque"] = 0.0
        self._pushes = {}
