"""The processes in which runs are done, so that a run which hangs or crashes takes nothing else with it."""

from __future__ import annotations

import contextlib
import os
import queue
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import IO, Protocol

from sim_backend.control.watchdog import Watchdog
from sim_backend.interpreter import start_module
from sim_backend.model.source import LinkworkError
from sim_backend.studies.recipe import Outcome, Recipe, Task
from sim_backend.worker.wire import read_records, write_record

_LOOK_SECONDS = 0.25
_PLUGIN_SECONDS, _SILENT_SECONDS = 10, 600
"""A run has hung when one call of a plug-in, or any step or load, has taken this long. A load may have to compile."""

Deliver = Callable[[Outcome | BaseException], None]
"""Takes the outcome of a run, or an error that ends the study. It is called from another thread."""


class Runner(Protocol):
    """Where a study's runs are done."""

    def capacity(self) -> int:
        """Return how many runs can be under way at once."""

    def submit(self, task: Task, deliver: Deliver) -> None: ...
    def close(self) -> None: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class RunProcess:
    """One process, which does one run at a time until one of them ends it."""

    def __init__(self, recipe: Recipe) -> None:
        self._watchdog, self._recipe = Watchdog.shared(), recipe
        self._fresh = True
        self.was_killed = False
        """Whether something else, such as a machine that shuts down or runs out of memory, has ended it."""
        self._process = start_module(
            "sim_backend.studies",
            str(self._watchdog.file),
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "PYTHONHASHSEED": "0"},
            start_new_session=True,  # Ctrl+C is for the study, and must not look like a crash of a run.
        )
        self._received: queue.SimpleQueue[Outcome | int | None] = queue.SimpleQueue()
        """This takes outcomes, None as a sign of life, and at last the exit status."""
        self._reader = threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True)
        self._reader.start()

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def run(self, task: Task, timeout: float | None) -> Outcome:
        """Do a run. `timeout` limits the seconds from its first step, in place of the limit on a plug-in's call."""
        assert self._process.stdin
        with contextlib.suppress(OSError, ValueError):  # The reader reports a process that has gone.
            if self._fresh:
                write_record(self._process.stdin, self._recipe)
            write_record(self._process.stdin, task)
        self._fresh = False
        # Looks are counted, and not seconds, since a laptop may sleep during a run.
        stepping, elapsed, silent, in_call, last_call = False, 0.0, 0.0, 0.0, 0
        while True:
            try:
                received = self._received.get(timeout=_LOOK_SECONDS)
            except queue.Empty:
                call, patience, who = self._watchdog.read()
                in_call, last_call = in_call + _LOOK_SECONDS if who and call == last_call else 0.0, call
                silent += _LOOK_SECONDS
                stepping |= bool(who)
                elapsed += _LOOK_SECONDS * stepping
                if timeout and elapsed > timeout:
                    return self._hung(f"it was not done in {timeout:g} s")
                if not timeout and in_call > (patience := max(patience, _PLUGIN_SECONDS)):
                    return self._hung(f"the controller {who} did not return in {patience} s")
                if silent > max(_SILENT_SECONDS, timeout or 0):
                    return self._hung(f"it took no step for {_SILENT_SECONDS} s")
                continue
            if isinstance(received, Outcome):
                return received
            if received is not None:
                return self._crashed(received)
            stepping, silent = True, 0.0

    def kill(self) -> None:
        self._process.kill()
        self._process.wait()

    def close(self) -> None:
        self.kill()
        self._reader.join(timeout=1)
        with contextlib.suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()
        self._watchdog.unlink()

    def _hung(self, cause: str) -> Outcome:
        self.kill()
        return Outcome.failed(f"The run hung: {cause}.")

    def _crashed(self, status: int) -> Outcome:
        how = f"was ended by a signal ({signal.strsignal(-status)})" if status < 0 else f"exited ({status})"
        who = self._watchdog.read()[2]
        self.was_killed = -status in (signal.SIGTERM, getattr(signal, "SIGKILL", None))
        return Outcome.failed(f"The run crashed{f' in the controller {who}' if who else ''}: its process {how}.")

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for record in read_records(stream, Outcome | None):
                self._received.put(record)
        self._received.put(self._process.wait())


class ProcessPool:
    """Gives each thread that has a run to do a process, and replaces those that have ended."""

    def __init__(self, recipe: Recipe, timeout: float | None) -> None:
        self._recipe, self._timeout = recipe, timeout
        self._lock = threading.Lock()
        self._idle: list[RunProcess] = []
        self._busy: set[RunProcess] = set()
        self._closed = False

    def warm_up(self, count: int) -> None:
        """Start processes ahead of their first runs."""
        self._idle += [RunProcess(self._recipe) for _ in range(count)]

    def run(self, task: Task, *, retry: bool = True) -> Outcome:
        """Do a run. If its process is killed, which need not be the run's doing, it gets a second try."""
        with self._lock:
            if self._closed:
                raise LinkworkError("The study has been stopped.")
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            process = self._idle.pop() if self._idle else RunProcess(self._recipe)
            self._busy.add(process)
        outcome = process.run(task, self._timeout)
        with self._lock:
            self._busy.remove(process)
            if not (closed := self._closed):
                self._idle.append(process)
        if closed:
            process.close()
            raise LinkworkError("The study has been stopped.")
        return self.run(task, retry=False) if retry and process.was_killed else outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            while self._idle:
                self._idle.pop().close()


class LocalRunner:
    """Does runs on this machine, `jobs` at a time."""

    def __init__(self, recipe: Recipe, jobs: int, timeout: float | None) -> None:
        self._jobs, self._pool, self._threads = jobs, ProcessPool(recipe, timeout), ThreadPoolExecutor(jobs)
        self._pool.warm_up(jobs)

    def capacity(self) -> int:
        return self._jobs

    def submit(self, task: Task, deliver: Deliver) -> None:
        def done(future: Future[Outcome]) -> None:
            if not future.cancelled():
                deliver(future.exception() or future.result())

        self._threads.submit(self._pool.run, task).add_done_callback(done)

    def close(self) -> None:
        self._pool.close()
        self._threads.shutdown(cancel_futures=True)
