"""Working out, block by block, what the steps of a program ask of the joints. No simulation is needed for it."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from sim_backend.kinematics.chain import end_frame
from sim_backend.kinematics.gears import followers, leaders
from sim_backend.kinematics.ik_records import IkGoal
from sim_backend.kinematics.posing import clamp, close_loops
from sim_backend.kinematics.tools import target_pose
from sim_backend.model import programs as p
from sim_backend.model.pose import FloatArray
from sim_backend.model.source import LinkworkError
from sim_backend.model.state import Motion, State
from sim_backend.motion import grasps
from sim_backend.motion.arm import Arm
from sim_backend.motion.legs import Leg, joined, tool_points
from sim_backend.motion.program_setup import ProgramSetup, StepRefusedError
from sim_backend.motion.timing import IntArray, Limits, cubic_rows, timed_rows
from sim_backend.planning.cell import Cell, working_range
from sim_backend.planning.planner import CLEARANCE, NoPathError, Planner, obstruction
from sim_backend.planning.space import JointSpace

_STATES_A_MOVE = 64
_JAW_SPEED = 0.5


@dataclass(frozen=True)
class Block:
    """What a robot does from rest to rest: some moves that are blended, or any one other step."""

    length: int
    """This many entries of the order of steps went into it."""
    rows: FloatArray
    """These are the positions of the program's axes: at the start, and then after each step of the simulation."""
    steps: IntArray
    """This is the program's step for each row after the first, and lastly for the dwell."""
    dwell: float = 0.0
    writes: dict[str, float] = field(default_factory=dict)
    """These signals are written first."""

    def __deepcopy__(self, _memo: object) -> Block:
        """It never changes, so snapshots share it."""
        return self


class Interpreter:
    """Takes a cell through a program's steps. `commands` holds the target position of each of the program's axes.

    A jaw that grips stands short of its command. Every other axis is where it is told to be.
    """

    def __init__(
        self,
        setup: ProgramSetup,
        cell: Cell,
        commands: Mapping[str, float],
        timestep: float,
        signal_name: Callable[[p.SetValue], str],
    ) -> None:
        self.setup, self.commands, self._timestep, self._signal_name = setup, dict(commands), timestep, signal_name
        self._jaws = {jaw.axis: jaw for jaw in setup.jaws}
        self._axes = [cell.model.axis[path] for path in setup.axes]
        limits = Limits.of(self._axes, setup.program.acceleration)
        # An axis that only follows others is held to the limits that it states, and not to the usual ones.
        commanded, stated = np.isin(setup.axes, setup.commanded), Limits.stated(self._axes)
        self._limits = Limits(
            *(np.where(commanded, a, np.minimum(b, 1e6)) for a, b in zip(limits, stated, strict=True))
        )
        self.cell = cell.moved({path: value for path, value in commands.items() if path not in self._jaws})

    @functools.cached_property
    def _arm(self) -> Arm:
        return Arm(self.cell, self.setup.tool)

    def block(self, order: Sequence[int], place: int) -> Block:
        """Return the block that begins at a place in an order of steps, and take the cell to its end."""
        index = order[place]
        step, start = self.setup.steps[index], self._state()
        try:
            if isinstance(step, p.JointMove) and step.seconds:
                self._command(self._joint_goal(step))
                rows = cubic_rows(start, self._state(), step.seconds, Limits.stated(self._axes), self._timestep)
                return Block(1, np.vstack([start, rows]), np.full(len(rows) + 1, index))
            if isinstance(step, p.Move):
                return self._moves(order[place : place + p.MOST_BLENDED])
            if isinstance(step, p.Grip | p.Release):
                return self._gripping(index, step)
            if isinstance(step, p.SetValue):
                return self._setting(index, step)
            assert isinstance(step, p.Wait)
            return Block(1, start[None], np.array([index]), step.seconds)
        except StepRefusedError:
            raise
        except LinkworkError as error:
            raise StepRefusedError(self.setup.program, index, error) from None

    def tool_points(self, states: FloatArray) -> FloatArray:
        return tool_points(self.cell, self.setup.tool, dict(zip(self.setup.axes, states.T, strict=True)))

    def _state(self) -> FloatArray:
        return np.array([self.commands[path] for path in self.setup.axes])

    def _command(self, positions: Mapping[str, float]) -> None:
        cell = self._moved({path: value for path, value in positions.items() if path not in self._jaws})
        for path, jaw in self._jaws.items():
            if path in positions and positions[path] != self.commands[path]:
                cell = grasps.with_jaw_moved(cell, jaw, positions[path])
        followed = {path: cell.positions[path] for path in self.commands if path not in self._jaws}
        self.cell, self.commands = cell, self.commands | followed | dict(positions)

    def _moved(self, positions: Mapping[str, float]) -> Cell:
        """Return the cell with some axes elsewhere, and with its loops closed."""
        cell = self.cell.moved(positions)
        if not (cell.forest.loops and self.setup.commanded != self.setup.axes):
            return cell
        state = State.of(cell.model)
        state.bodies = {path: Motion(pose) for path, pose in cell.poses.items()}
        for path, axis in state.axes.items():
            axis.pos = cell.positions[path]
        close_loops(cell.forest, state, set(self.setup.commanded))
        return cell.moved({path: axis.pos for path, axis in state.axes.items()})

    def _moves(self, order: Sequence[int]) -> Block:
        legs: list[Leg] = []
        for index in order:
            step = self.setup.steps[index]
            if not isinstance(step, p.Move) or (isinstance(step, p.JointMove) and step.seconds):
                break
            try:
                legs.append(self._leg(index, step))
            except (LinkworkError, NoPathError) as error:
                raise StepRefusedError(self.setup.program, index, error) from None
            if not step.blend:
                break
        states, paces, steps = joined(legs)
        rows, segments = timed_rows(states, paces, self._limits, self._timestep)
        return Block(len(legs), np.vstack([states[0], rows]), np.append(steps[segments], legs[-1].step))

    def _leg(self, index: int, move: p.Move) -> Leg:
        start = self._state()
        if isinstance(move, p.LineMove):
            states = self._line(move)
        else:
            goal = self._joint_goal(move)
            corners = [start, *(self._planned(goal, move.clearance) if isinstance(move, p.PlannedMove) else ())]
            self._command(goal)
            pairs = list(itertools.pairwise([*corners, self._state()]))
            count = max(_STATES_A_MOVE // len(pairs), 4)
            states = np.vstack([start, *(np.linspace(a, b, count + 1)[1:] for a, b in pairs)])
        strides = np.diff(states, axis=0)
        if self.setup.tool:
            distances = np.linalg.norm(np.diff(self.tool_points(states), axis=0), axis=1)
        else:
            distances = np.linalg.norm(strides, axis=1)
        if isinstance(move, p.LineMove):
            paces = distances / move.speed
        else:
            paces = (np.abs(strides) / self._limits.speed).max(axis=1, initial=0.0) / move.speed
        return Leg(index, states, paces, np.concatenate([[0.0], np.cumsum(distances)]), move.blend)

    def _ik_goal(self, target: p.Target) -> IkGoal:
        pose = target_pose(self.cell.model, target, self.cell.poses.__getitem__)
        return IkGoal(pose.trn, pose.rot if target.oriented else None)

    def _stated_joints(self, target: p.Target) -> dict[str, float]:
        """Return the positions that a target gives, less those that only choose a branch."""
        joints = {
            it: value for it, value in target.joints.items() if not target.pose or it not in self._arm.chain.index
        }
        for path, value in joints.items() if target.origin.span.file else ():  # A poses file knows no soft limits.
            low, high = working_range(self.cell.model.axis[path])
            if not low - 1e-6 <= value <= high + 1e-6 and abs(value - self.commands[path]) > 1e-6:
                raise LinkworkError(f"{path} would be at {value:.4g}, past its soft limits of {low:.4g} to {high:.4g}.")
        return {path: clamp(value, self.cell.model.axis[path].range) for path, value in joints.items()}

    def _joint_goal(self, move: p.Move) -> dict[str, float]:
        """For a target in space, choose the nearest pose of the arm that collides with nothing, if there is one."""
        target = self.setup.targets[move.to]
        stated = self._stated_joints(target)
        if not target.pose:
            return stated
        axes, nearest = leaders(self.cell.model.gears, self._arm.chain.moving), None
        space = JointSpace(self.cell, axes)
        for solution in self._arm.solutions(self.cell, self._ik_goal(target), target.joints):
            nearest = nearest or solution
            if not obstruction(space, space.distances(np.array([solution[path] for path in axes]), CLEARANCE)):
                return stated | solution
        return stated | (nearest or {})

    def _planned(self, goal: Mapping[str, float], clearance: float) -> FloatArray:
        """Return the states of a free path to a goal. The jaws stay as they are."""
        start, paths = self._state(), self.setup.axes
        if not (axes := [path for path in leaders(self.cell.model.gears, goal) if path not in self._jaws]):
            return start[None]
        planner = Planner(self.cell, {path: goal[path] for path in axes})
        found = planner.polished(planner.find(clearance))
        ways = dict(zip(axes, (found - found[0]).T, strict=True))
        for follower, leader, ratio, _ in followers(self.cell.model.gears, axes):
            ways[follower] = ratio * ways[leader]
        return np.asarray(start + np.column_stack([ways.get(path, np.zeros(len(found))) for path in paths])[1:])

    def _line(self, move: p.LineMove) -> FloatArray:
        target, arm, start = self.setup.targets[move.to], self._arm, self._state()
        stated, arrival = self._stated_joints(target), None
        if target.pose:
            goal = self._ik_goal(target)
            if not arm.chain.index.keys().isdisjoint(target.joints):
                arrival = next(arm.solutions(self.cell, goal, target.joints))
        else:
            there = self._moved(stated)
            pose, arrival = there.pose(self.setup.tool), there.positions
            goal = IkGoal(pose.trn, pose.rot)
        found = arm.line(self.cell, goal, arrival, strict=not target.pose)
        self._command(stated | dict(zip(arm.chain.axes, found[-1].tolist(), strict=True)))
        states = np.linspace(start, self._state(), len(found))
        states[1:, [self.setup.axes.index(path) for path in arm.chain.axes]] = found[1:]
        return states

    def _gripping(self, index: int, step: p.Grip | p.Release) -> Block:
        (jaws, cups), grips, start = self.setup.devices(step), isinstance(step, p.Grip), self._state()
        for cup in cups:
            self._switch(cup, on=grips)
        ends = {jaw.axis: (jaw.closed if grips else jaw.opened) if step.value is None else step.value for jaw in jaws}
        self._command({path: clamp(end, working_range(self.cell.model.axis[path])) for path, end in ends.items()})
        rows = np.empty((0, len(start)))
        if jaws:
            pace = (np.abs(self._state() - start) / self._limits.speed).max(keepdims=True) / _JAW_SPEED
            rows = timed_rows(np.array([start, self._state()]), pace, self._limits, self._timestep)[0]
        writes = {f"{cup}.on": float(grips) for cup in cups}
        return Block(1, np.vstack([start, rows]), np.full(len(rows) + 1, index), step.seconds, writes)

    def _setting(self, index: int, step: p.SetValue) -> Block:
        name = self._signal_name(step)
        path, _, attribute = name.rpartition(".")
        if attribute == "targetpos" and path in self.commands:
            self._command({path: step.value})
        elif attribute == "on" and any(cup.path == path for cup in self.cell.model.suction_cups):
            self._switch(path, on=step.value > 0.5)
        return Block(1, self._state()[None], np.array([index]), writes={name: step.value})

    def _switch(self, path: str, *, on: bool) -> None:
        cell = self.cell = self.cell.moved({})
        cup, holder = next(it for it in cell.model.suction_cups if it.path == path), end_frame(cell.model, path).body
        if not on:
            cell.carried = {part: body for part, body in cell.carried.items() if body != holder}
        elif part := grasps.sealed_part(cell, cup):
            cell.carried[part] = holder
