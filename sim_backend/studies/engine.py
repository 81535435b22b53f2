"""Carrying out a study: handing its runs to processes, and keeping their results as they come."""

from __future__ import annotations

import contextlib
import functools
import math
import numbers
import os
import queue
import threading
import time
from pathlib import Path

from sim_backend import progress
from sim_backend.model.pose import FloatArray
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.studies.plan import StudyPlan
from sim_backend.studies.processes import LocalRunner, Runner, cores
from sim_backend.studies.recipe import Outcome, Task
from sim_backend.studies.results import StudyResult
from sim_backend.studies.sampling import grid_points, tolerance_points
from sim_backend.studies.search import Search
from sim_backend.studies.table import RunTable
from sim_backend.studies.table_file import TableFile

_MOST_JOBS = 1024
_POLL_SECONDS = 0.1
_DRY_RUN = -1


class _StoppedError(Exception):
    """The user has stopped the study."""


class StudyRun:
    """One attempt at a plan. Another thread may read `table` and call `stop` while `execute` works."""

    def __init__(
        self,
        plan: StudyPlan,
        *,
        out: Path | None = None,
        overwrite: bool = False,
        jobs: int | None = None,
        cluster: str | None = None,
        timeout: float | None = None,
    ) -> None:
        if jobs is not None and not (isinstance(jobs, int) and 1 <= jobs <= _MOST_JOBS):
            raise LinkworkError(f"The number of jobs must be a whole number from 1 to {_MOST_JOBS}, not {jobs!r}.")
        if jobs and cluster is not None:
            raise LinkworkError("The number of jobs is for this machine. On a cluster, the workers' threads decide.")
        if timeout is not None and not (isinstance(timeout, numbers.Real) and 0 < timeout < math.inf):
            raise LinkworkError(f"The timeout must be a positive number of seconds, not {timeout!r}.")
        self.plan, self.table = plan, RunTable(plan)
        self._out, self._overwrite, self._cluster, self._timeout = out, overwrite, cluster, timeout
        self._jobs = min(jobs or cores(), plan.runs)
        self._stop = threading.Event()
        self._arrivals: queue.SimpleQueue[tuple[int, Outcome | BaseException]] = queue.SimpleQueue()
        self._stamps = {it: _stamp(it) for it in plan.files if it not in plan.recipe.texts}
        self._file: TableFile | None = None
        self._runner: Runner
        self._resumed = self._fresh = 0
        self._began = self._report_at = 0.0

    def stop(self) -> None:
        self._stop.set()

    def execute(self) -> StudyResult:
        """Do every run that the table lacks. Progress goes to the listener of `sim_backend.progress`."""
        with contextlib.ExitStack() as stack:
            if self._out:
                self._file = TableFile(self._out, self.plan, overwrite=self._overwrite)
                stack.callback(self._file.close)
            try:
                self._start(stack)
                if self.plan.kind == "search":
                    Search(self.table, self._run).execute()
                else:
                    self._run((grid_points if self.plan.kind == "grid" else tolerance_points)(self.plan))
            except _StoppedError:
                return StudyResult(self.table, stopped=True)
            if self._file:
                self._file.refuse_foreign_rows()
                self._file.put_in_order(self.table)
        return StudyResult(self.table)

    def _start(self, stack: contextlib.ExitStack) -> None:
        """Start the processes, and have a local one check the study as far as it can without taking a step."""
        progress.tell("Starting", 0.0)
        local = self._runner = LocalRunner(self.plan.recipe, self._jobs if self._cluster is None else 1, self._timeout)
        stack.callback(local.close)
        self._submit(_DRY_RUN, Task({}, dry=True))
        if error := self._next_arrival()[1].error:
            raise LinkworkError(error)
        if self._cluster is not None:
            from sim_backend.studies.cluster import ClusterRunner

            local.close()
            self._runner = ClusterRunner(self.plan, self._cluster, self._timeout, self._check_stop)
            stack.callback(self._runner.close)

    def _run(self, points: FloatArray) -> None:
        """Add these runs to the table, shape (runs, factors), and return when all have ended."""
        table, earlier = self.table, self._file.earlier if self._file else {}
        rows = range(table.asked, table.asked + len(points))
        table.values[rows.start : rows.stop, : points.shape[1]] = points
        table.asked = rows.stop
        found = set()
        for index, point in zip(rows, points, strict=True) if earlier else ():
            if outcome := earlier.get(key := tuple(point.tolist())):
                table.fill(index, outcome)
                found.add(key)
                self._resumed += 1
        for key in found:
            del earlier[key]
        under_way = 0
        for index in (it for it in rows if not table.done[it]):
            if self._file:
                self._file.refuse_foreign_rows()
            while under_way > 2 * self._runner.capacity():
                self._take_one()
                under_way -= 1
            self._began = self._began or time.monotonic()
            self._submit(index, Task(table.variables(index)))
            under_way += 1
        for _ in range(under_way):
            self._take_one()

    def _submit(self, index: int, task: Task) -> None:
        self._runner.submit(task, functools.partial(self._deliver, index))

    def _deliver(self, index: int, outcome: Outcome | BaseException) -> None:
        self._arrivals.put((index, outcome))

    def _check_stop(self) -> None:
        if self._stop.is_set():
            raise _StoppedError

    def _next_arrival(self) -> tuple[int, Outcome]:
        while True:
            self._check_stop()
            self._report()
            with contextlib.suppress(queue.Empty):
                index, outcome = self._arrivals.get(timeout=_POLL_SECONDS)
                if isinstance(outcome, BaseException):
                    raise outcome
                return index, outcome

    def _take_one(self) -> None:
        index, outcome = self._next_arrival()
        for file, stamp in self._stamps.items():
            if _stamp(file) != stamp:
                raise LinkworkError(Problem("This file changed during the study, which was therefore stopped.", file))
        self.table.fill(index, outcome)
        self._fresh += 1
        if self._file:
            self._file.add(self.table, index)

    def _report(self) -> None:
        if not self._began or (now := time.monotonic()) < self._report_at:
            return
        self._report_at, done, runs = now + 2 * _POLL_SECONDS, self._resumed + self._fresh, self.plan.runs
        bound = "at most " * (self.plan.kind == "search")
        text = f"{done:,} of {bound}{runs:,} runs"
        if not self._runner.capacity():
            text += ", waiting for a worker"
        elif self._fresh:
            text += f", {bound or 'about '}{_duration((now - self._began) / self._fresh * (runs - done))} left"
        progress.tell(text, done / runs)


def _stamp(file: str) -> tuple[int, int] | None:
    try:
        status = os.stat(file)  # noqa: PTH116
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def _duration(seconds: float) -> str:
    if seconds < 90:
        return f"{math.ceil(seconds)} s"
    return f"{seconds / 60:.0f} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"
