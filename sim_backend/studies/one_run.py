"""One run of a study, in this process."""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Sequence

import numpy as np

from sim_backend.analysis.convergence import Convergence, FinerSimulator
from sim_backend.analysis.course import Course
from sim_backend.commands.signals import SetSignal
from sim_backend.control.watchdog import Watchdog
from sim_backend.model.findings import QUANTITIES
from sim_backend.model.names import full_name
from sim_backend.model.source import LinkworkError
from sim_backend.model.statistics import Statistics
from sim_backend.runtime.jobs.programs import find_program
from sim_backend.runtime.loading.open_loops import starting_state
from sim_backend.runtime.signal_registry import Bound
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.cable_loads import CableLoads
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.studies.measures import CABLE_MARGIN, CYCLE_TIME, READY, Measure
from sim_backend.studies.recipe import Outcome, Recipe, Task

_BLOCK = 4096
_LOAD_UNITS = ("N", "N·m", "W")
"""A signal in one of these units reads zero until a step has been taken."""


def perform(recipe: Recipe, task: Task, watchdog: Watchdog, between_steps: Callable[[], None]) -> Outcome:
    """Return the measures of a run, or the cause of its failure."""
    random.seed(recipe.seed)  # A plug-in may draw from either generator.
    np.random.seed(recipe.seed)  # noqa: NPY002
    try:
        with Simulator() as sim:
            controllers = sim.subsystem(Control).controllers
            controllers.host, controllers.trust_all, controllers.watchdog = "command", recipe.trust, watchdog
            sim.reread(recipe.texts)
            sim.load(recipe.file, variables=recipe.variables | task.variables)
            run = _Run(sim, recipe, between_steps)
            return Outcome(run.check() if task.dry else run.measure())
    except LinkworkError as error:
        return Outcome.failed(error)


class _Run:
    """Goes through each program from the loaded state, and gathers the measures over all of them."""

    def __init__(self, sim: Simulator, recipe: Recipe, between_steps: Callable[[], None]) -> None:
        self._sim, self._recipe, self._between_steps = sim, recipe, between_steps
        self._programs = [find_program(sim, name)[0].path if name else "" for name in recipe.programs or [""]]
        self._of_signals = [it for it in recipe.measures if it.function not in READY]
        self._cables = any(it.function == CABLE_MARGIN for it in recipe.measures)
        self._statistics = {it.name: Statistics() for it in self._of_signals}
        self._by_program: dict[str, list[float]] = {name: [] for name in READY}

    def check(self) -> tuple[float, ...]:
        self._preset(self._sim)
        try:
            self._sim.subsystem(Control).controllers.require_consent()
        except LinkworkError as error:
            raise LinkworkError(f"{error} In the window, allow it in the Teleoperation panel.") from error
        if faults := [it for it in self._sim.subsystem(Control).controllers.running.values() if it.wanted and it.fault]:
            raise LinkworkError(filter(None, (it.fault for it in faults)))
        for measure in self._recipe.measures:
            if measure.function in READY and measure.argument:
                full_name(measure.argument, self._programs, "program in this study named")
        limits = (it.limit(material) for it in QUANTITIES.values() for material in self._sim.model.cable_materials)
        if self._cables and not any(map(math.isfinite, limits)):
            raise LinkworkError(f"{CABLE_MARGIN} needs a cable material that states a limit, such as min_bend_radius.")
        return ()

    def measure(self) -> tuple[float, ...]:
        if open_loops := starting_state(self._sim.model)[1]:
            cause = open_loops[0].message.removesuffix(" The joint is disabled.")
            raise LinkworkError(f"It cannot be assembled. {cause}")
        for index, name in enumerate(self._recipe.programs or [""]):
            if index:
                self._sim.reset()
            self._go_through(name)
        values = tuple(map(self._value, self._recipe.measures))
        for measure, value in zip(self._recipe.measures, values, strict=True):
            if not math.isfinite(value):
                raise LinkworkError(f"{measure} is not a finite number.")
        return values

    def _value(self, measure: Measure) -> float:
        if measure.function not in READY:
            return float(getattr(self._statistics[measure.name], measure.function))
        each = self._by_program[measure.function]
        if measure.argument:
            return each[self._programs.index(full_name(measure.argument, self._programs, "program"))]
        return max(each) if measure.function == CYCLE_TIME else min(each)

    def _preset(self, sim: Simulator) -> None:
        for name, value in self._recipe.settings.items():
            SetSignal(name, value).execute(sim)

    def _course(self, sim: Simulator, program: str) -> Course:
        self._preset(sim)
        return Course(program, self._recipe.seconds, cables=self._cables)

    def _go_through(self, program: str) -> None:
        sim, start = self._sim, self._recipe.start
        course = self._course(sim, program)
        meter = _Meter(sim, self._of_signals, list(self._statistics.values()), sim.steps_in(start))
        sim.observers.append(meter.sample)
        sim.subsystem(JobRunner).finish(course, self._watch)
        sim.observers.remove(meter.sample)
        self._watch()
        meter.flush()
        if self._of_signals and sim.steps < sim.steps_in(start):
            raise LinkworkError(f"The run ended at {sim.time:g} s, before measuring was to start at {start:g} s.")
        self._by_program[CYCLE_TIME].append(course.cycle_time)
        if self._cables:
            self._by_program[CABLE_MARGIN].append(self._cable_margin(program))

    def _watch(self) -> None:
        """End the run as soon as a controller has failed, a joint has broken, or the solver gives a serious notice."""
        self._between_steps()
        sim = self._sim
        if (controllers := sim.subsystem(Control).controllers).failures:
            raise LinkworkError(controllers.problems or sim.events)
        if broken := sim.world.state.broken:
            raise LinkworkError(f'"{min(broken)}" broke at {sim.time:.3f} s.')
        for notice in sim.world.watch.notices:
            if notice.serious:
                raise LinkworkError(notice.problem)

    def _cable_margin(self, program: str) -> float:
        sim, loads = self._sim, self._sim.subsystem(CableLoads)

        def replay(repeat: FinerSimulator) -> Course:
            return self._course(repeat, program)

        if self._recipe.finer and loads.findings().passed:
            sim.subsystem(JobRunner).finish(Convergence(sim.contents, replay), self._between_steps)
        findings = loads.findings()
        checks = [findings, *filter(None, [findings.finer])]
        margin = min((verdict.margin for it in checks for verdict in it.verdicts), default=math.nan)
        if margin >= 0 and not findings.passed:
            raise LinkworkError(next(filter(None, (it.following_error for it in checks)), f"{findings.summary}."))
        return margin


class _Meter:
    """Samples after each step from `first_step` on. The sample at that step counts only for the extremes."""

    def __init__(self, sim: Simulator, measures: Sequence[Measure], totals: list[Statistics], first_step: int) -> None:
        self._sim, self._totals, self._first_step = sim, totals, first_step
        self._reads = [_reader(sim.bind(it.argument), it.function) for it in measures]
        self._numbers: list[float] = []
        for measure, read, total in zip(measures, self._reads, totals, strict=True) if not first_step else ():
            if measure.unit not in _LOAD_UNITS:
                total.add(np.array([read()]), averaged=False)

    def sample(self) -> None:
        if self._sim.steps >= self._first_step:
            self._numbers += [read() for read in self._reads]
            if self._sim.steps == self._first_step or len(self._numbers) > _BLOCK:
                self.flush(averaged=self._sim.steps > self._first_step)

    def flush(self, *, averaged: bool = True) -> None:
        samples, self._numbers = np.array(self._numbers, dtype=float), []
        for index, total in enumerate(self._totals):
            total.add(samples[index :: len(self._totals)], averaged=averaged)


def _reader(bound: Bound, function: str) -> Callable[[], float]:
    """Return what gives one number for a signal: its length if it is a vector, or its extreme along a cable."""
    if bound.size == 1:
        return bound.read
    if not bound.signal.attribute.size_of:
        return lambda: math.hypot(*bound.read())
    if function == "peak":
        return lambda: max(map(abs, bound.read()))
    extreme = min if function == "min" else max
    return lambda: extreme(bound.read())
