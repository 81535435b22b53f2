"""The process of one submission. It reads `task.json` in its working folder, and writes `outcome.json` there."""

from __future__ import annotations

import contextlib
import json
import os
from collections.abc import Callable
from pathlib import Path

import msgspec
import numpy as np

from sim_backend.commands.base import ExpectationError
from sim_backend.commands.console import Console
from sim_backend.commands.scripts import at_line
from sim_backend.commands.signals import Expect
from sim_backend.control.plugins import plugin_file_name
from sim_backend.marking.records import AttemptOutcome, AttemptTask
from sim_backend.marking.submissions import copy_submission, find_controller
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.job_runner import JobRunner


def _attempt(task: AttemptTask, folder: Path, outcome: AttemptOutcome, report: Callable[[], None]) -> None:
    top, sim = copy_submission(Path(task.submission), folder / "submission"), Simulator()
    controllers = sim.subsystem(Control).controllers
    controllers.host, controllers.trust_all = "command", True
    if task.scene:
        controllers.substitutes[task.controller] = find_controller(top, plugin_file_name(task.controller))
    elif Path(task.submission).suffix.lower() == ".py":
        raise LinkworkError("This is a controller without a scene. Give the lab's scene with --scene.")
    os.chdir(top)  # A controller then finds the data files that came with it.
    sim.load(task.scene or top, variables=task.variables)
    for number, line in task.lines:
        try:
            with contextlib.chdir(task.script_folder):
                result = Console(line).execute(sim)
            sim.subsystem(JobRunner).finish(result)
            if isinstance(Console(line).resolved(), Expect):
                outcome.met[number] = True
        except ExpectationError as error:
            outcome.met[number], outcome.unmet = False, outcome.unmet or str(error)
        except LinkworkError as error:
            raise at_line(error, Path(task.script), number) from None
        outcome.other_signals = sorted({*outcome.other_signals, *controllers.other_signals(sim.model.sensor)})
        if controllers.failures:  # A robot that stands still for want of a controller must not earn later marks.
            raise LinkworkError(controllers.problems or "A controller failed.")
        report()
    outcome.values = {name: np.ravel(sim.get(name)).tolist() for name in task.wanted}


def _main() -> None:
    folder, outcome = Path.cwd(), AttemptOutcome()
    task = msgspec.convert(json.loads((folder / "task.json").read_bytes()), AttemptTask)

    def report() -> None:
        (partial := folder / "outcome.partial").write_bytes(msgspec.json.encode(outcome))
        partial.replace(folder / "outcome.json")

    try:
        _attempt(task, folder, outcome, report)
    except (LinkworkError, OSError) as error:
        outcome.error = str(error).encode(errors="replace").decode()
    outcome.finished = True
    report()
    os._exit(0)  # A thread that the controller has started must not keep the process alive.


if __name__ == "__main__":
    _main()
