"""Watching a run for results that should not be trusted, and saying which bodies they concern, when and why."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Literal

import numpy as np
from msgspec import Struct

from sim_backend.dynamics.coarse_bends import WIDEST_BEND, coarse_bends
from sim_backend.dynamics.tables.solver_tables import SolverTables
from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.gears import followers
from sim_backend.model.rotations import matrices
from sim_backend.model.scene import STANDARD_GRAVITY, Model
from sim_backend.model.source import Origin, Problem
from sim_backend.model.state import State

Kind = Literal["overlap", "crush", "unsolved", "jam", "coarse", "weak drive"]
DEEP = 0.0015
"""Bodies that start further into each other than this, in metres, get a notice. Less is how parts are made flush."""
_LOOK_EVERY, _LOOKS = 0.125, 4
"""Drives and cables are looked at this often, in seconds. Trouble in that many looks running gets a notice."""
_CATCH = 12
"""A cable catches only as each point goes by. So a look that sees that counts for this many that do not."""
_FEWEST_STEPS = 8
"""Looks are at least this many steps apart, since each costs as much as a small step."""
_LOCKED = 1e-4
"""An axis cannot move if its mobility is less than this over the inertia of its mechanism."""
_STALLED = 1e-3
"""A drive has stalled if it is slower than this, in m/s or rad/s."""
_MISFIT = 4.9e-4
"""A loop has jammed if one of its joints is open by this much, in metres, or ten times as much in radians."""
_MOST_NAMES, _MOST_OVERLAPS = 6, 20


class Notice(Struct, frozen=True):
    """Something that happened in a run, and that casts doubt on its results or explains them."""

    kind: Kind
    bodies: tuple[str, ...]
    time: float
    problem: Problem

    @property
    def serious(self) -> bool:
        """Whether the run's figures may be wrong. A weak drive is simulated rightly, and only surprises."""
        return self.kind != "weak drive"


def _listed(paths: Sequence[str]) -> str:
    return ", ".join(f'"{path}"' for path in paths[:_MOST_NAMES]) + (" and others" if paths[_MOST_NAMES:] else "")


def _origin(model: Model, path: str) -> Origin:
    return (model.body | model.cable | model.wire)[path].origin


class Watch(Struct):
    """The notices of a run, each of which is given once, and what is needed to find more."""

    notices: list[Notice] = []
    strained: dict[str, int] = {}
    """For each axis, how many looks running have found its drive straining."""
    catching: dict[str, int] = {}
    """For each cable or wire, `_CATCH` for each look that found it catching on a bend, less one for each other."""

    def _tell(self, kind: Kind, bodies: Sequence[str], time: float, origin: Origin, message: str) -> None:
        if not any(it.kind == kind and set(it.bodies) & set(bodies) == set(bodies) for it in self.notices):
            self.notices.append(Notice(kind, tuple(bodies), time, Problem.at(origin.span, message, "warning")))

    def note_overlaps(self, model: Model, time: float, depths: Mapping[tuple[str, str | None], float]) -> None:
        deepest = sorted(depths, key=lambda pair: -depths[pair])
        for a, b in deepest[:_MOST_OVERLAPS]:
            other = _listed([b]) if b else "the ground"
            message = (
                f'"{a}" starts {1000 * depths[a, b]:.3g} mm deep in {other} at {time:.3f} s. '
                "They are being pushed apart, so their forces mean nothing until then. Move one of them, or turn "
                "their contact off with a contact_group."
            )
            self._tell("overlap", (a, b) if b else (a,), time, model.body[a].origin, message)

    def note_step(self, tables: SolverTables, time: float) -> None:
        """Give the notices that the solver itself has found."""
        control = tables.control
        if control["unsolved"] >= 0:
            self.note_unsolved(tables, int(control["unsolved"]), time)
        if control["crushed"] >= 0:
            pair = tables["pairs"][control["crushed"]]
            self._note_crush(tables, tables["shapes"]["body"][[pair["b"], pair["a"]]].tolist(), time)
        if control["squashed"] >= 0:
            cables, other = tables["points"]["cable"] + len(tables["bodies"]), control["squashed_by"]
            presser = tables["shapes"]["body"][other] if other >= 0 else cables[-1 - other]
            self._note_crush(tables, [cables[control["squashed"]], presser], time)
        if control["contradicted"] >= 0:
            cause = "its stops, gears and joints contradict one another"
            self._tell_jam(tables, tables.model.joints[control["contradicted"]].path, time, cause)

    def note_unsolved(self, tables: SolverTables, member: int, time: float) -> None:
        """Tell of a member's island, from that member on."""
        paths, island = tables.member_paths, []
        while member >= 0:
            island.append(paths[member])
            member = int(tables["members"]["next"][member])
        message = (
            f"The step at {time:.3f} s could not be solved for {_listed(island)}, even when it was divided. Their "
            "forces may be wrong from here on. Look for wedged parts, or a linkage forced past its reach."
        )
        self._tell("unsolved", island[:1], time, _origin(tables.model, island[0]), message)

    def _note_crush(self, tables: SolverTables, members: Sequence[int], time: float) -> None:
        crushed, other = (tables.member_paths[member] for member in members)
        if any(it.kind == "overlap" and crushed in it.bodies for it in self.notices):
            return
        message = (
            f'"{crushed}" is pressed deep into {_listed([other]) if other else "the ground"} at {time:.3f} s. '
            "Something that it cannot stop is crushing it, so its forces mean nothing."
        )
        named = [crushed, other] if other and other != crushed else [crushed]
        self._tell("crush", named, time, _origin(tables.model, crushed), message)

    def look_at_cables(self, tables: SolverTables, time: float) -> None:
        """Look for a cable or a wire that keeps running round a bend that is too tight for its segments."""
        earlier = self.catching
        self.catching = {path: score - 1 for path, score in earlier.items() if score > 1}
        for row, member, point, angle in coarse_bends(tables):
            path, body = tables.strands[row], tables.member_paths[member]
            self.catching[path] = earlier.get(path, 0) + _CATCH
            if self.catching[path] <= (_LOOKS - 1) * _CATCH:
                continue
            place, remedy = point["place"], "Put an eye, a sheave or a winch there."
            if path in tables.model.cable:
                length = 500 * WIDEST_BEND / angle * point["length"]
                remedy = f"Give it a segment_length of {length:.2g} mm or less, or use a wire with an eye or a sheave."
            message = (
                f'"{path}" runs round {_listed([body]) if body else "the ground"} at {time:.3f} s, {place:.3g} m from '
                f"its start, and turns by {math.degrees(angle):.0f}° at one point. It catches there as a chain would, "
                f"so its tension there is uncertain. {remedy}"
            )
            self._tell("coarse", [path], time, _origin(tables.model, path), message)

    def look_at_drives(self, tables: SolverTables, forest: Forest, state: State, time: float) -> None:
        """Look for drives that strain and get nowhere. One that presses on a contact or a stop is doing its job."""
        coordinates, model = tables["coordinates"], tables.model
        effort, earlier, self.strained = np.abs(coordinates["effort"]), self.strained, {}
        if forest.loops:
            self._look_at_loops(tables, forest, time)
        saturated = effort >= 0.999 * tables["axes"]["flim"]
        straining = (effort > 0) & (
            saturated | (bool(forest.loops or model.gears) & (np.abs(coordinates["vel"]) < _STALLED))
        )
        for path, row in tables.axis_row.items() if straining.any() else ():
            if straining[row]:
                looks = self.strained[path] = earlier.get(path, 0) + 1
                coordinates["probe"][row] |= looks % _LOOKS == _LOOKS - 1
                if looks % _LOOKS == 0:
                    self._judge(tables, forest, state, path, time, bool(saturated[row]))

    def _look_at_loops(self, tables: SolverTables, forest: Forest, time: float) -> None:
        misfits = np.abs(tables["coordinates"]["misfit"]).reshape(-1, 6) * (1, 1, 1, 0.1, 0.1, 0.1)
        for row in np.flatnonzero(misfits.max(axis=1) > _MISFIT):
            self._tell_jam(tables, forest.model.joints[row].path, time, "its joints cannot all hold in this pose")

    def _judge(
        self, tables: SolverTables, forest: Forest, state: State, path: str, time: float, saturated: bool
    ) -> None:
        model, row = tables.model, tables["coordinates"][tables.axis_row[path]]
        joint, turns = model.joint_of_axis[path], model.axis[path].turns
        members = tables.connections.moved_with([end for end in model.ends(joint) if model.body[end].dynamical])
        size = float(tables["joints"]["size"][tables.joint_row[joint.path]])
        mass = sum(model.body[member].mass for member in members)
        unit, effort = "N·m" if turns else "N", abs(float(row["effort"]))
        forceful = saturated or effort > mass * STANDARD_GRAVITY * (size if turns else 1.0)
        if forceful and abs(row["vel"]) < _STALLED and row["mobility"] * mass * (size**2 if turns else 1.0) < _LOCKED:
            cause = f'the drive of "{path}" exerts {effort:.3g} {unit} at a dead point, where its linkage cannot move'
            self._tell_jam(tables, joint.path, time, cause)
        elif saturated and state.axes[path].spring:
            axis, sign = model.axis[path], math.copysign(1.0, row["effort"])
            relief = max(sign * axis.passive_spring * (axis.passive_rest - float(row["pos"])), 0.0)
            load = -sign * _weight_on(tables, forest, path) - relief
            if load > 0.95 * effort:
                message = (
                    f'"{path}" is too weak for the weight that it carries, at {time:.3f} s. That takes '
                    f"{load:.3g} {unit} in this pose, and its flim is {effort:.3g} {unit}."
                )
                self._tell("weak drive", model.ends(joint)[1:], time, joint.origin, message)

    def _tell_jam(self, tables: SolverTables, joint: str, time: float, cause: str) -> None:
        model = tables.model
        ends = [end for end in model.ends(model.joint[joint]) if model.body[end].dynamical]
        bodies = sorted(tables.connections.moved_with(ends), key=model.body_index.__getitem__)
        message = f"The mechanism of {_listed(bodies)} has jammed at {time:.3f} s: {cause}."
        self._tell("jam", bodies, time, model.joint[joint].origin, message)


def _weight_on(tables: SolverTables, forest: Forest, axis: str) -> float:
    """Return the force of gravity along an axis of a tree on a fixed base, and along what is geared to it."""
    model, ratios, total = tables.model, {axis: 1.0}, 0.0
    for follower, leader, ratio, _ in followers(model.gears, [axis]):
        ratios[follower] = ratio * ratios[leader]
    for path, ratio in ratios.items():
        joint = model.joint_of_axis[path]
        branch = next(
            (it for end in model.ends(joint) if (it := forest.branch_to.get(end)) and it.joint is joint), None
        )
        if not branch or model.body[forest.root_of[branch.child]].dynamical:
            continue
        beyond = {branch.child}
        for child, onward in forest.branch_to.items():
            if onward.parent in beyond:
                beyond.add(child)
        rows = sorted(model.body_index[body] for body in beyond)
        bodies, direction = tables["bodies"][rows], tables["coordinates"]["direction"][tables.axis_row[path]]
        weights = np.outer(bodies["mass"] * (1 - bodies["gravity_compensation"]), model.gravity)
        plug = model.connector[joint.plug]
        motion = tables.motions[model.body_index[plug.body]]
        pivot = motion[:3] + matrices(motion[None, 3:7])[0] @ plug.pose.trn
        loads = np.cross(bodies["x"] - pivot, weights) if model.axis[path].turns else weights
        total += ratio * (-1 if branch.reversed else 1) * float(loads.sum(axis=0) @ direction)
    return total


def steps_between_looks(timestep: float) -> int:
    return max(round(_LOOK_EVERY / timestep), _FEWEST_STEPS)
