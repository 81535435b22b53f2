"""Going through a program, or planning a path, from the present state of a simulation and without moving anything."""

from __future__ import annotations

import functools
import itertools
import numbers
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sim_backend.kinematics.forest import Forest
from sim_backend.kinematics.ik_records import IkGoal
from sim_backend.kinematics.tools import Jaw, jaws_of, target_pose, tool_frames
from sim_backend.model import programs as p
from sim_backend.model.display_units import DEGREE, MILLIMETRE
from sim_backend.model.names import full_name
from sim_backend.model.pose import FloatArray
from sim_backend.model.program_results import ProgramPreview, StepPreview, TargetReach
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.table import Column, Table
from sim_backend.motion.arm import Arm
from sim_backend.motion.grasps import clamped_parts
from sim_backend.motion.interpreter import Block, Interpreter
from sim_backend.motion.program_setup import ProgramSetup, StepRefusedError, set_up
from sim_backend.planning.cell import Cell
from sim_backend.planning.planner import Plan, plan
from sim_backend.runtime.jobs.approach import present_setpoint
from sim_backend.runtime.loading.open_loops import starting_state
from sim_backend.runtime.setpoints import setpoint
from sim_backend.runtime.signal_registry import Bound
from sim_backend.runtime.subsystem import Host
from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics
from sim_backend.runtime.subsystems.suction import Suction

_MOST_REHEARSED = 200
"""In a program that runs more steps than this, only two rounds of each repeat are rehearsed."""
_ROWS_A_SECOND = 100
_MOST_PREVIEW_POINTS = 120


def present_cell(host: Host, jaws: Sequence[Jaw] = ()) -> Cell:
    """Return the simulation as it stands, with the parts that the cups and these jaws hold."""
    world, state = host.world, host.world.read_all()
    positions = {path: axis.pos for path, axis in state.axes.items()}
    cell = Cell(world.forest, positions, {path: it.pose for path, it in state.bodies.items()}, world.contact_filter())
    cell.carried = clamped_parts(cell, jaws)
    for cup, body in host.subsystem(Suction).held.items():
        if cell.is_loose(body):
            cell.carried[world.forest.root_of[body]] = host.model.connector[cup].body
    return cell


def jaws_moved_by(host: Host, axes: Sequence[str]) -> list[Jaw]:
    """Return the jaws of every robot that has one of these axes."""
    robots = (robot.name for robot in host.model.robots if any(map(robot.owns, axes)))
    tools = (tool for robot in robots for tool in tool_frames(host.model, robot)[:1])
    return [jaw for tool in tools for jaw in jaws_of(host.world.forest, tool)]


def bind_signal(host: Host, program: p.Program, name: str) -> Bound:
    """Resolve a signal of a step, which is looked for in the program's robot first."""
    whole, bracket, index = name.partition("[")
    signals, start, end = host.signals(), f"{program.robot}/", f"/{whole}"
    if start + whole in signals:
        whole = start + whole
    elif whole not in signals:  # Another robot, such as a copy, may have a path that ends in the same way.
        own = [it for it in signals if it.endswith(end) and it.startswith(start)]
        whole = own[0] if len(own) == 1 else whole
    bound = host.bind(whole + bracket + index)
    if bound.size > 1:
        raise LinkworkError(f"{bound.name} has {bound.size} components. Name one, as in {name}[0].")
    return bound


def prepared(host: Host, program: p.Program, targets: Mapping[str, p.Target]) -> ProgramSetup:
    """Return a program's setup, having checked its signals."""
    setup = set_up(host.world.forest, program, targets)
    for index, step in enumerate(setup.steps):
        try:
            if isinstance(step, p.SetValue):
                bind_signal(host, program, step.signal).checked(step.value)
            elif isinstance(step, p.Wait) and step.signal:
                bind_signal(host, program, step.signal)
        except LinkworkError as error:
            raise StepRefusedError(program, index, error) from None
    if any(isinstance(it, p.LineMove) for it in setup.steps) or any(it.pose for it in setup.targets.values()):
        host.subsystem(InverseKinematics).goals.solver(setup.tool)  # This announces the wait if it must be compiled.
    return setup


def _starting_interpreter(host: Host, setup: ProgramSetup) -> Interpreter:
    """Return an interpreter that sets out from the state that a reset would give."""
    model, state = host.model, starting_state(host.model)[0]
    positions = {path: axis.pos for path, axis in state.axes.items()}
    poses = {path: it.pose for path, it in state.bodies.items()}
    cell = Cell(Forest(model, state.loose), positions, poses, host.world.contact_filter())
    start = {path: setpoint(model.axis[path], state.axes[path], held=False) for path in setup.axes}
    return Interpreter(setup, cell, start, host.timestep, functools.partial(_signal_name, host, setup))


def _signal_name(host: Host, setup: ProgramSetup, step: p.SetValue) -> str:
    return bind_signal(host, setup.program, step.signal).name


def interpreter_of(host: Host, setup: ProgramSetup, commands: Mapping[str, float] | None = None) -> Interpreter:
    """Return an interpreter that sets out from the present state, with the drives' targets at `commands`."""
    avoids = any(isinstance(it, p.PlannedMove) for it in setup.steps) or any(it.pose for it in setup.targets.values())
    given = commands or {}
    start = {path: given[path] if path in given else present_setpoint(host, path) for path in setup.axes}
    cell = present_cell(host, setup.jaws if avoids else ())
    return Interpreter(setup, cell, start, host.timestep, functools.partial(_signal_name, host, setup))


def rehearse(interpreter: Interpreter, *, whole: bool = False) -> Iterator[Block]:
    """Yield a program's blocks, or raise the first refusal.

    Unless the `whole` is needed, it ends quietly at a step that fails only because of where things are now, if a wait
    for a signal comes first. That wait may be for a part to arrive, or for another robot to leave.
    """
    setup, place, waited = interpreter.setup, 0, False
    instructions = setup.program.instructions
    brief = not whole and p.run_length(instructions) > _MOST_REHEARSED
    order = p.run_order(instructions, most_rounds=2 if brief else p.MOST_STEPS)
    while place < len(order):
        try:
            block = interpreter.block(order, place)
        except StepRefusedError as error:
            step = setup.steps[error.step]
            depends = isinstance(step, p.PlannedMove) or (isinstance(step, p.Move) and setup.targets[step.to].frame)
            if waited and depends and not whole:
                return
            raise
        waited |= _waits_for_signal(setup, block)
        place += block.length
        yield block


def _waits_for_signal(setup: ProgramSetup, block: Block) -> bool:
    step = setup.steps[int(block.steps[-1])]
    return isinstance(step, p.Wait) and bool(step.signal)


def _spans(interpreter: Interpreter, timestep: float) -> Iterator[tuple[int, float, FloatArray]]:
    """Yield each step that is rehearsed, with its seconds and its rows. A wait for a signal counts as no time."""
    for block in rehearse(interpreter):
        dwell = 0.0 if _waits_for_signal(interpreter.setup, block) else block.dwell
        bounds = [0, *(np.flatnonzero(np.diff(block.steps)) + 1).tolist(), len(block.steps) - 1]
        for first, last in itertools.pairwise(bounds):
            yield int(block.steps[first]), (last - first) * timestep + dwell, block.rows[first : last + 1]


def _cycle_time(program: p.Program, times: Sequence[tuple[int, float]]) -> float:
    """Add up the times, taking a round that was not rehearsed to be like the last. Raise if it is too long."""
    left, last = Counter(p.run_order(program.instructions)) - Counter(step for step, _ in times), dict(times)
    total = sum(seconds for _, seconds in times) + sum(count * last.get(step, 0.0) for step, count in left.items())
    if total > p.LONGEST_SECONDS:
        message = f'"{program.path}" would take {total:.0f} s, and a program may last at most {p.LONGEST_SECONDS:g} s.'
        raise LinkworkError(Problem.at(program.origin.span, message))
    return total


def check(host: Host, setup: ProgramSetup) -> None:
    """Raise the reason why a program cannot run from the present state, if there is one."""
    _cycle_time(setup.program, [span[:2] for span in _spans(interpreter_of(host, setup), host.timestep)])


def preview(host: Host, program: p.Program, targets: Mapping[str, p.Target], *, from_start: bool) -> ProgramPreview:
    """Return where a program would take its tool, and how long it would take."""
    if program.file:
        return ProgramPreview(program.path, 0.0, ())
    shown: dict[int, StepPreview] = {}
    times: list[tuple[int, float]] = []
    try:
        setup = prepared(host, program, targets)
        interpreter = (_starting_interpreter if from_start else interpreter_of)(host, setup)
        for step, seconds, rows in _spans(interpreter, host.timestep):
            times.append((step, seconds))
            kept = np.linspace(0, len(rows) - 1, min(len(rows), _MOST_PREVIEW_POINTS)).astype(int)
            moves = setup.tool and isinstance(setup.steps[step], p.Move)
            points = np.ascontiguousarray(interpreter.tool_points(rows[kept])) if moves else np.zeros((0, 3))
            shown.setdefault(step, StepPreview(step, seconds, points))
        return ProgramPreview(program.path, _cycle_time(program, times), tuple(shown.values()))
    except LinkworkError as error:
        so_far, refused = (
            sum(seconds for _, seconds in times),
            error.step if isinstance(error, StepRefusedError) else -1,
        )
        return ProgramPreview(program.path, so_far, tuple(shown.values()), error.problems[0].message, refused)


def program_table(host: Host, program: p.Program, targets: Mapping[str, p.Target]) -> Table:
    """Return a program as a table for `play`: its joints in degrees and millimetres, and the signals that it sets."""
    if program.file:
        raise LinkworkError(f'"{program.path}" is a table already.')
    setup, model = prepared(host, program, targets), host.model
    interpreter = interpreter_of(host, setup)
    start = np.array([[interpreter.commands[path] for path in setup.axes]])
    times, rows, stride = [np.zeros(1)], [start], max(int(1 / _ROWS_A_SECOND / host.timestep), 1)
    writes: dict[str, list[tuple[int, float]]] = {}
    for block in rehearse(interpreter, whole=True):
        if _waits_for_signal(setup, block):
            raise StepRefusedError(program, int(block.steps[-1]), "a table cannot wait for a signal.")
        now, moving = float(times[-1][-1]), len(block.rows) - 1
        for name, value in block.writes.items():
            if name.removesuffix(".targetpos") not in setup.commanded:
                writes.setdefault(name, []).append((sum(map(len, times)), value))
        kept = np.append(np.arange(0 if block.writes else stride, moving, stride), moving)
        times.append(now + kept * host.timestep)
        rows.append(block.rows[kept])
        if block.dwell:
            times.append(times[-1][-1:] + host.steps_in(block.dwell) * host.timestep)
            rows.append(block.rows[-1:])
        if now > p.LONGEST_SECONDS:
            raise LinkworkError(f"A program may last at most {p.LONGEST_SECONDS:g} s.")
    turning = [model.axis[path].turns for path in setup.commanded]
    values = np.concatenate(rows)[:, np.isin(setup.axes, setup.commanded)]
    values /= np.where(turning, DEGREE.size, MILLIMETRE.size)
    prefix = model.robot_prefix if model.robots and all(map(model.robots[0].owns, model.axis)) else ""
    columns = [
        Column(it.removeprefix(prefix), "deg" if turns else "mm")
        for it, turns in zip(setup.commanded, turning, strict=True)
    ]
    for name, changes in writes.items():
        bound = host.bind(name)
        column = np.full(len(values), float(bound.read()))
        for row, value in changes:
            column[row:] = value
        values = np.column_stack([values, column])
        columns.append(Column(name, bound.signal.unit))
    return Table(tuple(columns), np.concatenate(times), values)


def reach_of(host: Host, tool: str, target: p.Target) -> dict[str, float]:
    """Return the joint positions that take a tool to a target, or raise the reason why there are none."""
    if not target.pose:
        return dict(target.joints)
    host.subsystem(InverseKinematics).goals.solver(tool)
    cell = present_cell(host)
    return target.joints | _solution(cell, Arm(cell, tool), target)


def _solution(cell: Cell, arm: Arm, target: p.Target) -> dict[str, float]:
    if target.frame:
        full_name(target.frame, cell.model.body.keys() | cell.model.connector.keys(), "body or connector")
    pose = target_pose(cell.model, target, cell.poses.__getitem__)
    joints = next(arm.solutions(cell, IkGoal(pose.trn, pose.rot if target.oriented else None), target.joints))
    return {path: value for path, value in joints.items() if path not in arm.chain.passive}


def target_reach(host: Host, tool: str) -> TargetReach:
    """Try a tool at every target in space, except those of other robots."""
    host.subsystem(InverseKinematics).goals.solver(tool)
    cell, reasons = present_cell(host), {}
    arm = Arm(cell, tool)
    for target in (it for it in host.model.targets if it.pose):
        if not target.robot or any(path.startswith(f"{target.robot}/") for path in arm.chain.moving):
            try:
                _solution(cell, arm, target)
                reasons[target.path] = ""
            except LinkworkError as error:
                reasons[target.path] = str(error)
    return TargetReach(reasons)


def plan_path(host: Host, goal: object, clearance: object, seconds: object) -> Plan:
    """Check what a user asks of the planner, and plan from the measured positions."""
    if not isinstance(goal, Mapping) or not goal:
        raise LinkworkError(f"The goal maps the paths of joints to their positions. It cannot be {goal!r}.")
    wanted = {
        full_name(name, host.model.axis, "joint axis"): _finite(value, f"The goal of {name}")
        for name, value in goal.items()
    }
    margin, limit = _finite(clearance, "The clearance"), _finite(seconds, "The time limit")
    if margin < 0 or limit <= 0:
        raise LinkworkError("The clearance cannot be negative, and the time limit must be positive.")
    has_parts = any(host.model.body[root].dynamical for root in host.world.forest.root_of.values())
    return plan(present_cell(host, jaws_moved_by(host, list(wanted)) if has_parts else ()), wanted, margin, limit)


def _finite(value: object, what: str) -> float:
    if not (isinstance(value, numbers.Real) and abs(float(value)) < 1e9):
        raise LinkworkError(f"{what} must be a finite number, not {value!r}.")
    return float(value)
