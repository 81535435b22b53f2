"""The Python API, `linkwork.Simulation`. It has the names of docs/python.md and no others."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, Self

from sim_backend.commands import files
from sim_backend.commands.base import Command
from sim_backend.commands.cables import CheckCables
from sim_backend.commands.console import Console
from sim_backend.dynamics.cabling.system import Cables
from sim_backend.dynamics.notices import Notice
from sim_backend.kinematics.ik_records import Solution
from sim_backend.model.findings import Findings
from sim_backend.model.program_results import ProgramResult
from sim_backend.model.sensors import Image
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.planning.planner import CLEARANCE, TIME_LIMIT, Plan
from sim_backend.runtime.jobs.programs import find_program, program_run
from sim_backend.runtime.jobs.rehearsal import plan_path
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.snapshot import Snapshot
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.cables import Cabling
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.holds import Holds
from sim_backend.runtime.subsystems.ik import queries
from sim_backend.runtime.subsystems.ik.subsystem import InverseKinematics
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.runtime.subsystems.sensing import Sensing


class Simulation:
    """Robots and scenes in motion, with no window. Several may exist at once.

    The step is `timestep` seconds if that is given, else the scene's, else 1/240. Values are in SI units and radians,
    and quaternions are `w x y z`. Every mistake raises `LinkworkError`. Without `sleeping`, loose bodies that have come
    to rest go on being stepped.
    """

    def __init__(self, timestep: float | None = None, *, sleeping: bool = True) -> None:
        self._simulator = Simulator(timestep, sleeping=sleeping)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Release the solver and the plug-ins. Leaving a `with` block does this."""
        self._simulator.close()

    @property
    def time(self) -> float:
        """The simulated time, in seconds."""
        return self._simulator.time

    @property
    def timestep(self) -> float:
        """The length of a step, in seconds."""
        return self._simulator.timestep

    @property
    def problems(self) -> list[Problem]:
        """The warnings about what is loaded."""
        return self._simulator.problems

    @property
    def notices(self) -> list[Notice]:
        """What has cast doubt on this run so far, oldest first: which bodies, when and why."""
        return list(self._simulator.world.watch.notices)

    @property
    def cables(self) -> Cables:
        """Rebinds, clamps, pulls and inspects cables."""
        return self._simulator.subsystem(Cabling).cables

    def load(
        self,
        source: str | os.PathLike[str],
        *,
        name: str | None = None,
        free: bool = False,
        trust: bool = False,
        variables: Mapping[str, str] | None = None,
        alone: bool = False,
    ) -> str:
        """Load a robot or a scene, by name or path, and return the name used. If that fails, nothing changes.

        A scene replaces everything, and so does a robot that is loaded `alone`. Otherwise a robot joins what is
        there, on clear ground. `free` unfixes its base, and `variables` override the file's own. `trust` lets its
        plug-ins run, whatever they hold now or later.
        """
        return self._simulator.load(source, name=name, free=free, trust=trust, variables=variables, alone=alone)

    def unload(self, name: str) -> None:
        """Take a robot out while the rest carries on."""
        self._simulator.unload(name)

    def reset(self) -> None:
        """Restore time, inputs and state as loaded."""
        self._simulator.reset()

    def snapshot(self) -> Snapshot:
        """Return the present moment. It can be pickled to a process of the same version that loaded the same files."""
        return self._simulator.snapshot()

    def restore(self, moment: Snapshot) -> None:
        """Go to a snapshot of the same model, time and inputs included. The run then repeats bit for bit.

        A plug-in that is native, or that cannot be copied, starts afresh. `problems` and the log then say so.
        """
        self._simulator.subsystem(Control).reload_plugins()
        self._simulator.restore(moment)

    def step(self, count: int = 1) -> None:
        """Take that many steps, after taking up any plug-in that has been edited."""
        self._simulator.subsystem(Control).reload_plugins()
        if not isinstance(count, numbers.Integral) or count < 0:
            raise LinkworkError(f"The number of steps must be a whole number from 0 up, not {count!r}.")
        for left in reversed(range(count)):
            self._simulator.tick(last=not left)

    def advance(self, seconds: float) -> None:
        """Take `round(seconds / timestep)` steps."""
        self.step(self._simulator.steps_in(seconds))

    def signals(self) -> list[str]:
        """Return every signal's name."""
        return self._simulator.signals()

    def get(self, name: str) -> Any:
        """Return a signal's value: a float, or a numpy array that the caller owns."""
        return self._simulator.get(name)

    def image(self, name: str) -> Image:
        """Return a camera sensor's newest picture: its `rgb`, `depth` and `body`, which the caller owns."""
        return self._simulator.subsystem(Sensing).image(name)

    def set(self, name: str, value: object) -> None:
        """Write a signal. An input stays as it is set."""
        self._simulator.set(name, value)

    def command(self, line: str) -> str:
        """Carry out a console command to its end, and return its text."""
        return self._execute(Console(line))

    def give_controls(self, name: str | None) -> None:
        """Let only that robot hear keys and gamepads, or with None every robot."""
        self._simulator.subsystem(Control).give_controls(name)

    def hold(self, axis: str, what: Literal["pos", "vel"], value: float) -> None:
        """Take an axis from the controllers, and drive it to a position or at a speed."""
        self._simulator.subsystem(Holds).hold(axis, what, value)

    def release(self, axis: str) -> None:
        """Give a held axis back to its own drive and to the controllers."""
        self._simulator.subsystem(Holds).release(axis)

    def solve_ik(
        self,
        end: str,
        position: object,
        rotation: object = None,
        *,
        start: Mapping[str, object] | None = None,
        support: object = None,
    ) -> Solution:
        """Return the joint values that put a body or connector at a goal in the world frame, moving nothing.

        `start` gives joints other values to start from than their present ones. `support` is two corners of a
        rectangle on the ground, above which the centre of mass must stay.
        """
        goals = self._simulator.subsystem(InverseKinematics).goals
        target = queries.checked_target(self._simulator.model, position, rotation, support)
        return queries.solve(goals, end, target, start)

    def run_program(self, name: str, *others: str) -> ProgramResult:
        """Run a program of the scene, or a sequence of a robot's poses file, from where the robot is to its end.

        The programs of `others` run at the same time. A fault in any of them raises before anything moves.
        """
        sim = self._simulator
        sim.subsystem(Control).reload_plugins()
        run = program_run(sim, [find_program(sim, it) for it in (name, *others)])
        sim.subsystem(JobRunner).finish(run)
        return run.result

    def plan(self, goal: Mapping[str, float], *, clearance: float = CLEARANCE, seconds: float = TIME_LIMIT) -> Plan:
        """Return a free path for some joints, and what they carry, to these positions by path. Nothing moves.

        It keeps `clearance` from obstacles where there is room. The search gives up after `seconds`.
        """
        return plan_path(self._simulator, goal, clearance, seconds)

    def check_cables(self, program: str = "", *, finer: bool = False) -> Findings:
        """Reset, let the cables settle, run a program, and return the verdicts on their peak loads.

        Without a name, the program is the scene's own. `finer` repeats it with half the segment length and step.
        """
        self._execute(CheckCables(finer, program))
        return self._simulator.subsystem(CableLoads).findings()

    def assemble(self, name: str) -> None:
        """Run a robot's assembly stages to their end, and save the state that they reach."""
        self._execute(files.Assemble(name))

    def save(self, name: str) -> Path:
        """Save the state from which a robot will start when it is next loaded, and return that file."""
        return files.save_state(self._simulator, name)

    def forget(self, name: str) -> Path:
        """Delete a robot's saved state, so that it starts as written, and return the file that held it."""
        return files.forget_state(self._simulator, name)

    def _execute(self, command: Command) -> str:
        return self._simulator.subsystem(JobRunner).finish(command.execute(self._simulator))
