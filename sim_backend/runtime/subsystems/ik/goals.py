"""Goals that robots follow: each step, the drives' targets move towards them as fast as their speed limits allow."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from msgspec.structs import replace

from sim_backend.dynamics.world import World
from sim_backend.kinematics.chain import Chain, end_frame
from sim_backend.kinematics.ik_records import IkAxisSettings, IkGoal, Solution
from sim_backend.kinematics.posing import clamp, place_speeds
from sim_backend.kinematics.relative import pose_error, turned
from sim_backend.model.pose import Pose, add, scale
from sim_backend.runtime.frames import EndAxis
from sim_backend.runtime.subsystems.holds import Holds

if TYPE_CHECKING:
    from sim_backend.kinematics.ik import IkSolver

_SPEED = math.pi
"""Radians a second, for a joint that has no speed limit. A slider gets a third as many lengths of its chain."""
_MANY = 7
"""A chain of more axes than this shares out that speed, or its end would crack like a whip."""
_LEAP = 0.1
"""A goal that moves further than this at once, in lengths of the chain or radians, may need another branch."""
_LEASH = (0.04, 0.2)
"""How far a steered goal may run ahead, in lengths of the chain and in radians, so that it answers at once."""
_DRAG_STRIDES = (0.03, 0.7)
"""The least and the most that a joint may turn in one move of a drag."""


@dataclass
class Goal:
    """Where an end effector is to go, and how far it has come."""

    target: IkGoal
    leapt: bool = True
    steered: bool = False
    solution: Solution | None = None
    route: dict[str, float] | None = None
    """After a jump of the goal, the joints go to these positions first."""
    written: dict[str, float] = field(default_factory=dict)
    """The goal wrote these joint targets. If anything else changes one, the goal is dropped."""
    settled_for: object = None


class Goals:
    """The goals of one run, by end effector. `announce` is told what is taking time, before it does."""

    _compiled = False

    def __init__(self, world: World, holds: Holds, announce: Callable[[str], None]) -> None:
        self.by_end: dict[str, Goal] = {}
        self.watched = ""
        self.hold_rotation = False
        """Whether the watched end effector keeps its orientation when it is given only a position."""
        self.world, self._holds, self._announce = world, holds, announce
        self._forest = world.forest
        self._solvers: dict[tuple[str, bool], IkSolver] = {}

    def solver(self, end: str, *, balanced: bool = False) -> IkSolver:
        if self._forest is not self.world.forest:
            self._forest, self._solvers = self.world.forest, {}
        if (end, balanced) not in self._solvers:
            if not Goals._compiled:
                self._announce("Preparing the inverse kinematics. The first time, it has to be compiled.")
            from sim_backend.kinematics.ik import IkSolver

            solver = self._solvers[end, balanced] = IkSolver(Chain(self._forest, end, balanced=balanced))
            if not Goals._compiled:
                solver.solve(*self.present(solver.chain), IkGoal(self.pose(end).trn))
                solver.jacobian(*self.present(solver.chain))
                Goals._compiled = True
        return self._solvers[end, balanced]

    def pose(self, end: str) -> Pose:
        frame = end_frame(self.world.model, end)
        return self.world.motion(frame.body).pose @ frame.pose

    def present_target(self, end: str) -> IkGoal:
        """Return the goal of an end effector, or else one that it already meets. A partial change starts from this."""
        self.prune()
        target = self.by_end[end].target if end in self.by_end else IkGoal(self.pose(end).trn)
        if self.hold_rotation and end == self.watched and not target.rotation:
            return replace(target, rotation=self.pose(end).rot)
        return target

    def present(self, chain: Chain) -> tuple[dict[str, Pose], list[float], Sequence[IkAxisSettings]]:
        """Return the roots' poses, and the axes' positions and settings, as a solver takes them."""
        world = self.world
        axes = [world.axis(path) for path in chain.axes]
        return {body: world.motion(body).pose for body in chain.roots}, [axis.pos for axis in axes], axes

    def aim(self, end: str, target: IkGoal, *, dragged: bool = False, steered: bool = False) -> Goal:
        """Give an end a goal. It replaces those of other ends on the same limb."""
        chain = self.solver(end).chain
        self.prune()
        if end not in self.by_end:
            for other in list(self.by_end):
                own = self.solver(other).chain.own
                if own & chain.own in (own, chain.own) and own & chain.own:
                    del self.by_end[other]
        shift = self._shift(end, target, chain)
        goal = self.by_end.setdefault(end, Goal(target, leapt=False))
        goal.target, goal.steered, goal.solution = target, steered and shift < _LEASH[0] / 2, None
        goal.leapt |= not dragged and shift >= _LEAP
        goal.settled_for = None
        if goal.route and not goal.leapt and shift > 0:
            goal.route = None
        return goal

    def pose_now(self, end: str, target: IkGoal, *, dragged: bool) -> Solution:
        """Aim, and put the robot there. A drag keeps to its branch, and moves joints in proportion to the goal."""
        solver = self.solver(end, balanced=bool(target.support))
        chain = solver.chain
        stride = clamp(20 * self._shift(end, target, chain), _DRAG_STRIDES)
        goal = self.aim(end, target, dragged=True)
        most = [stride * (1.0 if self.world.model.axis[path].turns else chain.length) for path in chain.moving]
        roots, positions, _ = self.present(chain)
        leeway = [(-each, each) for each in most] if dragged else None
        solution = goal.solution = solver.solve(roots, positions, self._settings(chain), target, leeway)
        _put(self.world, solution.joints)
        goal.leapt, goal.route, goal.written = False, None, {}
        self._command(goal, chain, solution.joints)
        return solution

    def held(self, end: str) -> list[str]:
        """Return the axes of an end that the user holds, which its goal cannot move."""
        return [path for path in self.solver(end).chain.moving if self._user_holds(path)]

    def drop(self, end: str) -> list[str]:
        """Take a goal away, and return the axes that are held only for its sake."""
        goal = self.by_end.pop(end, None)
        return [
            path
            for path in (goal.written if goal else ())
            if path in self._holds.by_axis and not self._user_holds(path)
        ]

    def prune(self) -> None:
        """Drop the goals whose end has gone, or one of whose joints has since been told to go elsewhere."""
        model, axes = self.world.model, self.world.state.axes
        for end, goal in list(self.by_end.items()):
            gone = end not in model.body and end not in model.connector
            if gone or any(path not in axes or axes[path].targetpos != value for path, value in goal.written.items()):
                del self.by_end[end]

    def step(self) -> None:
        self.prune()
        for end, goal in self.by_end.items():
            self._follow(self.solver(end, balanced=bool(goal.target.support)), goal)

    def _follow(self, solver: IkSolver, goal: Goal) -> None:
        world, chain = self.world, solver.chain
        axes, settings = world.state.axes, self._settings(chain)
        roots = {body: world.motion(body).pose for body in chain.roots}
        # Going on from the targets, not the positions, keeps lag and sag from feeding back.
        start = [
            axes[path].targetpos if path in goal.written or axes[path].spring else world.axis(path).pos
            for path in chain.axes
        ]
        situation = (roots, start, settings)
        if situation == goal.settled_for:
            return
        leeway = [self._leeway(path, chain) for path in chain.moving]
        # Straight from one pose to another, a robot may lose its balance, and servos on a whole loop would fight.
        if goal.leapt and not goal.target.support and (not chain.looped or chain.passive):
            goal.solution = replace(solver.solve(roots, start, settings, goal.target), on_its_way=True)
            goal.route = goal.solution.joints
        goal.leapt = False
        if goal.route and goal.route.keys() == set(chain.moving):
            ways = [
                0.0 if setting.ik_locked else value - before
                for value, before, setting in zip(goal.route.values(), start, settings, strict=False)
            ]
            share = min((clamp(way, room) / way for way, room in zip(ways, leeway, strict=True) if way), default=1.0)
            joints = {path: before + share * way for path, before, way in zip(goal.route, start, ways, strict=False)}
            goal.route = goal.route if 0 < share < 1 else None
        else:
            goal.solution = solver.solve(roots, start, settings, goal.target, leeway)
            joints = goal.solution.joints
            if goal.steered:
                goal.target, goal.steered = _leashed(goal.target, solver.end_pose(), chain.length), False
            elif all(abs(value - before) < 1e-7 for value, before in zip(joints.values(), start, strict=False)):
                goal.settled_for = situation
                if goal.written:
                    return
        self._command(
            goal, chain, {p: v for (p, v), s in zip(joints.items(), settings, strict=False) if not s.ik_locked}
        )

    def _command(self, goal: Goal, chain: Chain, joints: Mapping[str, float]) -> None:
        """Set targets. A joint that nothing else would move gets the servo of a held one."""
        axes, holds = self.world.state.axes, self._holds
        for train in chain.trains:
            paths = [chain.axes[axis] for axis, _ in train]
            limp = not any(axes[path].spring or path in holds.by_axis for path in paths)
            if limp and not chain.passive.issuperset(paths):
                before = set(holds.by_axis)
                holds.drive(paths[0], "pos", self.world.axis(paths[0]).pos, pose_now=False)
                for path in holds.by_axis.keys() - before:
                    holds.by_axis[path].for_goal = True
        goal.written = {}
        for path, value in joints.items():
            if not self._user_holds(path) and not self._taken(path, chain.end):
                axes[path].targetpos = value
                if path in holds.by_axis:
                    holds.by_axis[path].value = value
                goal.written[path] = value
        for path in holds.overridden() - holds.by_axis.keys() if holds.by_axis else ():
            goal.written.pop(path, None)  # The holds set the targets of what is geared to them.

    def _settings(self, chain: Chain) -> list[EndAxis]:
        """An axis counts as locked while the user holds it, or an earlier goal moves it."""
        settings = []
        for path in chain.axes:
            axis = self.world.state.axes[path]
            locked = axis.ik_locked or self._user_holds(path) or self._taken(path, chain.end)
            settings.append(EndAxis(path, axis.rest, axis.ik_stiffness, locked))
        return settings

    def _user_holds(self, path: str) -> bool:
        hold = self._holds.by_axis.get(path)
        return hold is not None and not hold.for_goal

    def _taken(self, path: str, end: str) -> bool:
        return any(other != end and path in goal.written for other, goal in self.by_end.items())

    def _leeway(self, path: str, chain: Chain) -> tuple[float, float]:
        axis = self.world.model.axis[path]
        usual = _SPEED * (1.0 if axis.turns else chain.length / 3) * _MANY / max(len(chain.own), _MANY)
        down, up = (limit if math.isfinite(limit) else math.copysign(usual, limit) for limit in axis.vrange)
        return min(down, 0.0) * self.world.timestep, max(up, 0.0) * self.world.timestep

    def _shift(self, end: str, target: IkGoal, chain: Chain) -> float:
        """Return how far a goal is from the last one, or else from the end, in lengths of the chain."""
        pose = self.pose(end)
        if goal := self.by_end.get(end):
            pose = Pose(goal.target.position, goal.target.rotation or pose.rot)
        shift, turn = pose_error(pose, Pose(target.position, target.rotation or pose.rot))
        return math.hypot(*shift) / chain.length + math.hypot(*turn) / 4


def _put(world: World, positions: Mapping[str, float]) -> None:
    """Bring axes to rest at positions that already suit their gears and loops."""
    state, model = world.read_all(), world.model
    for path, position in positions.items():
        state.axes[path].pos, state.axes[path].vel = position, 0.0
    place_speeds(world.forest, state, {})
    world.write(
        {end for path in positions for end in model.ends(model.joint_of_axis[path]) if model.body[end].dynamical}
    )


def _leashed(target: IkGoal, end: Pose, length: float) -> IkGoal:
    shift, turn = pose_error(end, Pose(target.position, target.rotation or end.rot))
    if (distance := math.hypot(*shift)) > _LEASH[0] * length:
        target = replace(target, position=add(end.trn, scale(shift, _LEASH[0] * length / distance)))
    if (angle := math.hypot(*turn)) > _LEASH[1]:
        target = replace(target, rotation=turned(end.rot, scale(turn, _LEASH[1] / angle)))
    return target
