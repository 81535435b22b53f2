"""A model in motion. `state` is plain data, and what the solver moves is read back into it only when asked for."""

from __future__ import annotations

import copy
import functools
import math
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Protocol

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple

from sim_backend.collision.overlaps import OverlapFinder
from sim_backend.collision.records import SLOP
from sim_backend.dynamics.notices import DEEP, Watch, steps_between_looks
from sim_backend.dynamics.tables.connections import Connections
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.forward import joint_motion
from sim_backend.kinematics.relative import gap
from sim_backend.model.contact import ContactTable
from sim_backend.model.joints import Joint
from sim_backend.model.pose import ZERO, FloatArray, Pose, Vec3, add, rotate, scale, subtract, vec3
from sim_backend.model.scene import Model
from sim_backend.model.state import AxisState, Motion, Push, State
from sim_backend.native.layout import Table


class Attachment(Protocol):
    """What is solved together with the bodies, as cables are."""

    def fill(self, tables: SolverTables) -> None:
        """Put its rows into new tables."""

    def carry_on(self, old: SolverTables, shapes: Table) -> None:
        """Take over what else the `old` tables knew of it. `shapes` gives the new row of each of their shapes."""


class WorldSnapshot(Struct, frozen=True):
    """All on which the further run of a world depends. It shares nothing with the world, and can be pickled."""

    steps: int
    state: State
    pulls: dict[str, Push]
    watch: Watch
    tables: dict[str, Table]
    overlaps_due: bool


class World:
    """The bodies and joints of one model, stepped by the compiled solver. Its tables are made when first needed."""

    def __init__(self, timestep: float, *, sleeping: bool = True) -> None:
        self.timestep = timestep
        self.model = Model()
        self.state = State()
        self.forest = Forest(self.model, ())
        self.pulls: dict[str, Push] = {}
        """What the mouse exerts on bodies, besides the pushes of `state`."""
        self.suction: dict[str, Push] = {}
        """What suction cups exert in the coming step. It is set anew before each."""
        self.watch = Watch()
        self.attachment: Attachment | None = None
        self.displaced: dict[str, FloatArray] = {}
        """The pose before, as `x y z w x y z`, of each body that has been placed by hand since the last step."""
        self.writes = 0
        """Counts the times that bodies were placed by hand."""
        self.runaway = ""
        """The body or cable whose state has stopped being finite, if one has."""
        self._sleeping, self._steps, self._look_every = sleeping, 0, steps_between_looks(timestep)
        self._tables: SolverTables | None = None
        self._outdated, self._placed, self._overlaps_due = True, set[str](), True
        self._behind, self._read_bodies, self._read_axes = False, set[str](), set[str]()
        """If `state` is behind the solver, these parts of it have been brought up to date."""
        self._finder: OverlapFinder | None = None
        self._jointed: set[str] = set()

    def load(self, model: Model, state: State, moved: Collection[str] = ()) -> None:
        """Change to another model. Bodies that it shares with the present one carry on, unless they are `moved`.

        `state` is taken over, and must hold the same `AxisState` objects for the axes that carry on.
        """
        self._overlaps_due |= model is not self.model
        self._note_displaced(moved)
        self.model, self.forest, self._behind = model, Forest(model, state.loose), False
        for field in State.__struct_fields__:
            setattr(self.state, field, getattr(state, field))
        for path in state.loose:
            for axis in model.joint[path].axis_paths:
                state.axes[axis].effort = 0.0
        self._jointed = {end for joint in model.joints for end in model.ends(joint)}
        self._placed.update(moved)
        self._outdated = True

    def attach(self, attachment: Attachment | None) -> None:
        """Solve something together with the bodies. Call this again whenever its rows change in number."""
        self.read_all()
        self.attachment, self._outdated = attachment, True

    @property
    def tables(self) -> SolverTables:
        if self._outdated or not self._tables:
            self._tables = self.new_tables(self.attachment, self._tables)
            self._outdated, self._placed = False, set()
        return self._tables

    def new_tables(self, attachment: Attachment | None, old: SolverTables | None = None) -> SolverTables:
        """Return tables of the present state, which carry on from `old` ones."""
        tables = SolverTables(self.forest, self.read_all(), self.timestep, self._fitted_links, self._sleeping)
        if attachment:
            attachment.fill(tables)
        tables.finish()
        if old:
            shapes = tables.carry_on(old, tables.connections.moved_with(self._placed & self.model.body.keys()))
            if attachment:
                attachment.carry_on(old, shapes)
        return tables

    @property
    def _overlap_finder(self) -> OverlapFinder:
        if not self._finder or self._finder.model is not self.model:
            self._finder = OverlapFinder(self.model)
        return self._finder

    @property
    def _fitted_links(self) -> Collection[tuple[str, str]]:
        return _fitted_links(self._overlap_finder)

    def all_pushes(self) -> Mapping[str, Push]:
        """Return the pushes of `state`, with those of the mouse and of suction cups."""
        pushes = _summed(self.state.pushes, self.pulls) if self.pulls else self.state.pushes
        return _summed(pushes, self.suction) if self.suction else pushes

    def step(self) -> list[Joint]:
        """Advance by one step, and return the joints that broke."""
        tables = self._tables if self._tables and not self._outdated else self.tables
        if self._overlaps_due:
            self._overlaps_due = False
            self.watch.note_overlaps(self.model, self._steps * self.timestep, self._overlaps(DEEP))
        eventful = tables.step(self.all_pushes())
        self._steps += 1
        self._behind = True
        self._read_bodies.clear()
        self._read_axes.clear()
        if self.displaced:
            self.displaced = {}
        if not self._steps % self._look_every:
            self.watch.look_at_cables(tables, self._steps * self.timestep)
            if self.model.joints:
                self.watch.look_at_drives(tables, self.forest, self.state, self._steps * self.timestep)
        return self._report(tables) if eventful else []

    def take_up_tables(self) -> None:
        """Note that bodies have been moved in the solver's tables, other than by a step."""
        self._behind, self._read_bodies, self._read_axes = True, set(), set()

    def _report(self, tables: SolverTables) -> list[Joint]:
        if (failed := tables.control["failed"]) >= 0:
            self.runaway = tables.member_paths[failed]
            self.watch.note_unsolved(tables, failed, self._steps * self.timestep)
            return []
        self.watch.note_step(tables, self._steps * self.timestep)
        broken = [
            self.model.joints[row] for row in np.flatnonzero(tables["joints"]["overloaded"] & tables["joints"]["on"])
        ]
        if broken:
            state = self.read_all()
            state.broken.update(joint.path for joint in broken)
            state.loose.update(joint.path for joint in broken)
            self.load(self.model, state)
        return broken

    def motion(self, body: str) -> Motion:
        if self._behind and body not in self._read_bodies:
            assert self._tables
            self._read_bodies.add(body)
            x, y, z, w, i, j, k, *speeds = self._tables.motions[self.model.body_index[body]].tolist()
            self.state.bodies[body] = Motion(Pose((x, y, z), (w, i, j, k)), tuple(speeds[:3]), tuple(speeds[3:]))
        return self.state.bodies[body]

    def axis(self, path: str) -> AxisState:
        axis = self.state.axes[path]
        if self._behind and path not in self._read_axes:
            assert self._tables
            self._read_axes.add(path)
            axis.pos, axis.vel, axis.effort = self._tables.reading(path)
        return axis

    def axis_reader(self, readings: Sequence[tuple[str, str]]) -> Callable[[], FloatArray]:
        """Return a function that reads the `pos`, `vel` or `effort` of some axes of this model, all at once."""
        readers: dict[SolverTables, Callable[[], Table]] = {}

        def read() -> FloatArray:
            tables = self._tables
            if not (self._behind and tables):
                return np.array([getattr(self.state.axes[path], name) for path, name in readings], dtype=float)
            if tables not in readers:
                readers.clear()
                readers[tables] = tables.reader(readings)
            return readers[tables]()

        return read

    def read_all(self) -> State:
        """Bring the whole of `state` up to date, and return it."""
        if self._behind:
            for path in self.model.body:
                self.motion(path)
            for path in self.model.axis:
                self.axis(path)
            self._behind = False
        return self.state

    def poses(self) -> FloatArray:
        """Return `x y z w x y z` of every body, shape (bodies, 7)."""
        if self._tables and not self._outdated:
            return np.array(self._tables.motions[:-1, :7])
        return np.array([(*it.pose.trn, *it.pose.rot) for it in map(self.motion, self.model.body)]).reshape(-1, 7)

    def contacts(self) -> FloatArray:
        """Return the point and the normal force of each contact that bore load in the last substep, shape (n, 6)."""
        if not self._tables or self._outdated:
            return np.zeros((0, 6))
        pairs = self._tables["pairs"][self._tables["pairs"]["used"] > 0]
        points = pairs["contacts"][np.arange(pairs["contacts"].shape[1]) < pairs["count"][:, None]]
        loads = (points["force"] * points["normal"]).sum(axis=1, keepdims=True)
        return np.compress(loads[:, 0] > 0, np.hstack([points["point"], loads * points["normal"]]), axis=0)

    def contact_force(self, body: str) -> Vec3 | None:
        """Return the mean over the last step of all contact forces on a body, or None if nothing touches it."""
        tables = self.tables
        row, pairs = tables["bodies"][self.model.body_index[body]], tables["pairs"]
        total, touched = row["cable_force"].copy(), row["pressed"] > 0 or row["cable_force"].any()
        owners, index = tables["shapes"]["body"], self.model.body_index[body]
        live = np.flatnonzero(pairs["used"] * (pairs["count"] + pairs["force"].any(axis=1)))
        signs = (owners[pairs["b"][live]] == index).astype(int) - (owners[pairs["a"][live]] == index)
        for pair, sign in zip(live[signs != 0].tolist(), signs[signs != 0].tolist(), strict=True):
            points = pairs["contacts"][pair, : pairs["count"][pair]]
            total += sign * pairs["force"][pair]
            touched = touched or pairs["force"][pair].any() or points["gap"].min() <= SLOP
        return vec3(total) if touched else None

    def touching(self) -> list[tuple[str, str | None, Vec3, Vec3]]:
        """Return two bodies, a point and the normal towards the first, for each pair of shapes that bore load.

        The second body is None for the ground.
        """
        if not self._tables or self._outdated:
            return []
        pairs, owners, names = self._tables["pairs"], self._tables["shapes"]["body"], [*self.model.body, None]
        rows = np.flatnonzero(pairs["used"] * pairs["count"])
        points = pairs["contacts"][rows]
        loads = (points["force"] * points["normal"]).sum(axis=2)
        loads *= np.arange(loads.shape[1]) < pairs["count"][rows, None]
        hardest = points[np.arange(len(rows)), loads.argmax(axis=1)]
        columns = owners[pairs["b"][rows]], owners[pairs["a"][rows]], hardest["point"], hardest["normal"]
        found = zip(*(column[loads.max(axis=1) > 0].tolist() for column in columns), strict=True)
        return [(self.model.bodies[b].path, names[a], tuple(point), tuple(normal)) for b, a, point, normal in found]

    def contact_filter(self) -> Callable[[str, str | None], bool]:
        """Return a function that says whether two bodies collide, where None is the ground."""
        collide = functools.partial(Connections(self.model, self.state.loose).collide, ContactTable(self.model))
        fitted = self._fitted_links if any(not robot.report for robot in self.model.robots) else ()
        return lambda a, b: collide(a, b) and (a, b) not in fitted and (b, a) not in fitted

    def overlapping(self, depth: float) -> set[str]:
        """Return the bodies that reach deeper than that into something with which they collide, as they lie now."""
        return {body for pair in self._overlaps(depth) for body in pair if body}

    def _overlaps(self, depth: float) -> dict[tuple[str, str | None], float]:
        collide = functools.partial(self.tables.connections.collide, ContactTable(self.model))
        fitted = self._fitted_links
        return self._overlap_finder.overlaps(self.poses(), depth, lambda a, b: collide(a, b) and (a, b) not in fitted)

    def gap(self, joint: Joint) -> float:
        """Return the distance between the plug and where the joint would have it."""
        if self._tables and not self._outdated:
            row = self._tables["joints"][self._tables.joint_row[joint.path]]
            if not row["placed"]:
                return float(row["gap"])
        child = self.forest.branch_to
        if any(end in child and child[end].joint is joint for end in self.model.ends(joint)):
            return 0.0
        return gap(
            joint, joint_motion(self.model, joint, {end: self.motion(end) for end in self.model.ends(joint)}).pose
        )[0]

    def reaction(self, joint: Joint) -> tuple[Vec3, Vec3]:
        """Return the socket's mean force and torque on the plug over the last step, in world axes, about the plug."""
        if joint.path in self.state.loose:
            return ZERO, ZERO
        if joint.kind == "spring" and self._spring_changed(joint):
            return self._spring_force(joint), ZERO
        if not self._tables or joint.path not in self._tables.joint_row:
            return ZERO, ZERO
        row = self._tables["joints"][self._tables.joint_row[joint.path]]
        return vec3(row["force"].tolist()), vec3(row["torque"].tolist())

    def _spring_changed(self, joint: Joint) -> bool:
        """Whether a `spring` has been placed or given other settings since the last step."""
        tables = self._tables
        if not tables or self._outdated or tables["joints"]["placed"][tables.joint_row[joint.path]]:
            return True
        return any(self.axis(path).effort != tables.reading(path)[2] for path in joint.axis_paths)

    def _spring_force(self, joint: Joint) -> Vec3:
        sock, plug = (self.model.connector[path] for path in (joint.sock, joint.plug))
        start, end = (self.motion(it.body).pose @ it.pose for it in (sock, plug))
        efforts = [self.axis(path).effort for path in joint.axis_paths]
        if not joint.has_free_length:
            return rotate(start.rot, vec3(efforts[:3]))
        return scale(subtract(end.trn, start.trn), efforts[0] / (math.dist(end.trn, start.trn) or math.inf))

    def reload_spring(self, axis: str) -> None:
        """If the axis is a `spring`'s, give it the force of the settings that were changed in `state`."""
        if axis in self.model.spring_axes and self.model.joint_of_axis[axis].path not in self.state.loose:
            self.axis(axis).exert()

    def write(self, bodies: Iterable[str]) -> None:
        """Take up what was changed in `state` for these bodies and their joints."""
        state = self.read_all()
        if self._tables and not self._outdated:
            moved = self._tables.connections.moved_with(list(bodies))
            motions, index = self._tables.motions, self.model.body_index
            poses = {path: [*state.bodies[path].pose.trn, *state.bodies[path].pose.rot] for path in moved}
            self._note_displaced([path for path in moved if motions[index[path], :7].tolist() != poses[path]])
            self.writes += 1
            self._tables.write(state, list(moved))
        else:
            self._note_displaced(bodies := list(bodies))
            self._placed.update(bodies)

    def set_coasting(self, body: str, motion: Motion) -> bool:
        """Change the velocities of a fixed body, if no joint is on it. This is quick enough to do at every step."""
        tables = self._tables
        if not tables or self._outdated or body in self._jointed:
            return False
        self.state.bodies[body], row = motion, self.model.body_index[body]
        tables.motions[row, 7:], tables["bodies"]["placed"][row] = (*motion.vel, *motion.angvel), 1
        self.writes += 1
        return True

    def _note_displaced(self, bodies: Collection[str]) -> None:
        self.writes += bool(bodies)
        if tables := self._tables:
            for path in tables.model.body.keys() & bodies:
                self.displaced.setdefault(path, tables.motions[tables.model.body_index[path], :7].copy())

    def retune(self, axis: str) -> None:
        """Take up the gains that were changed in `state` for an axis."""
        if self._tables:
            self.tables.retune(self.state, axis)

    def snapshot(self) -> WorldSnapshot:
        """Return the present moment, with the rows of any attachment."""
        copies = copy.deepcopy((self.read_all().axes, self.watch))
        state = State(
            dict(self.state.bodies), copies[0], dict(self.state.pushes), set(self.state.loose), set(self.state.broken)
        )
        return WorldSnapshot(self._steps, state, dict(self.pulls), copies[1], self.tables.saved(), self._overlaps_due)

    def restore(self, moment: WorldSnapshot) -> None:
        """Go back to a moment of the same model. Any attachment must already have the rows that it had then."""
        state, earlier = self.state, moment.state
        for path, axis in state.axes.items():  # Signals are bound to these very objects.
            for name, value in zip(AxisState.__struct_fields__, astuple(earlier.axes[path]), strict=True):
                setattr(axis, name, value)
        state.bodies, state.pushes, state.broken = dict(earlier.bodies), dict(earlier.pushes), set(earlier.broken)
        self._behind = False
        if state.loose != earlier.loose:
            state.loose = set(earlier.loose)
            self.load(self.model, state)
        self.tables.restore(moment.tables)
        self._steps, self.pulls, self.watch = moment.steps, dict(moment.pulls), copy.deepcopy(moment.watch)
        self._overlaps_due, self.displaced, self.runaway = moment.overlaps_due, {}, ""


def _summed(pushes: Mapping[str, Push], pulls: Mapping[str, Push]) -> dict[str, Push]:
    both = {path: (pushes.get(path, Push()), pull) for path, pull in pulls.items()}
    return {**pushes, **{path: Push(add(a.force, b.force), add(a.torque, b.torque)) for path, (a, b) in both.items()}}


@functools.lru_cache(1)
def _fitted_links(finder: OverlapFinder) -> frozenset[tuple[str, str]]:
    """Return the pairs of links of one robot that overlap as it is written. Their author never meant them to collide.

    A joint or a contact group that turns their contact on has the last word. The reader of URDF finds its own pairs.
    """
    model = finder.model
    robots = [robot for robot in model.robots if not robot.report]
    if not robots:
        return frozenset()
    connections, contacts = Connections(model, ()), ContactTable(model)
    wanted = {frozenset(model.ends(joint)) for joint in model.joints if joint.collide}

    def counts(a: str, b: str | None) -> bool:
        if (
            not b
            or not connections.collide(contacts, a, b)
            or {a, b} in wanted
            or contacts.groups_of[a] & contacts.groups_of[b]
        ):
            return False
        linked = bool((connections.moved_with([a]) & connections.moved_with([b])) & connections.mechanism.keys())
        return linked and any(robot.owns(a) and robot.owns(b) for robot in robots)

    poses = np.array([(*body.pose.trn, *body.pose.rot) for body in model.bodies]).reshape(-1, 7)
    return frozenset((a, b) for a, b in finder.overlaps(poses, SLOP, counts) if b)
