"""Doing a study's runs on a Dask cluster. Each worker is sent the files, and starts processes as a local study does."""

from __future__ import annotations

import contextlib
import functools
import hashlib
import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from sim_backend import folders
from sim_backend.interpreter import pip_command
from sim_backend.model.source import LinkworkError
from sim_backend.studies.plan import StudyPlan
from sim_backend.studies.processes import Deliver, ProcessPool
from sim_backend.studies.recipe import Outcome, Task
from sim_backend.studies.shipment import Shipment, pack

_CONNECT_SECONDS, _IDLE_SECONDS, _CENSUS_SECONDS = 10, 60, 2
_MOST_LOSSES = 5
"""A run is sent again this often after the scheduler has given it up, because the workers that had it were lost."""
_MISSING = f"A cluster needs Dask, which is not installed. Add it with: {pip_command('dask[distributed]')}"


@functools.cache
def build() -> str:
    """Return the version, with a digest of the code that decides results: two checkouts may share a version number."""
    digest, top = hashlib.sha256(), folders.RESOURCES.parent / "sim_backend"
    for file in sorted(top.rglob("*.py"), key=lambda it: it.parts):
        digest.update(file.read_bytes().replace(b"\r\n", b"\n"))
    return f"{version('linkwork')} ({digest.hexdigest()[:8]})"


class ClusterRunner:
    """Hands runs to a scheduler. `check_stop` raises if the user has given up waiting for a first worker."""

    def __init__(self, plan: StudyPlan, address: str, timeout: float | None, check_stop: Callable[[], None]) -> None:
        try:
            from distributed import Client
        except ModuleNotFoundError:
            raise LinkworkError(_MISSING) from None
        if not address.strip():
            raise LinkworkError("The cluster's address is empty. Give the scheduler's, such as tcp://HOST:8786.")
        shipment = pack(plan)
        self._key, self._timeout = uuid.uuid4().hex, timeout
        self._futures: set[Any] = set()
        self._threads, self._counted_at = 0, 0.0
        try:
            self._client: Any = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, RuntimeError) as error:
            raise LinkworkError(f'No Dask scheduler answers at "{address}": {error}.') from error
        try:
            self._await_workers(address, check_stop)
            # The scheduler keeps what a task is made from, so the files outlive every worker that held them.
            self._shipment = self._client.submit(_received, shipment, key=f"linkwork-files-{self._key}")
        except BaseException:
            self._client.close()
            raise

    def _await_workers(self, address: str, check_stop: Callable[[], None]) -> None:
        deadline = time.monotonic() + 3 * _CONNECT_SECONDS
        while not self._client.nthreads():
            check_stop()
            if time.monotonic() > deadline:
                raise LinkworkError(f"The scheduler has no workers. Start one with: dask worker {address}")
            time.sleep(0.1)
        for worker, theirs in sorted(self._client.run(_build_of_worker, on_error="return").items()):
            if not isinstance(theirs, OSError):  # A worker that has just been lost takes no runs.
                _require_same(worker, theirs if isinstance(theirs, str) else "", build())

    def capacity(self) -> int:
        if time.monotonic() > self._counted_at + _CENSUS_SECONDS:
            try:
                self._threads, self._counted_at = sum(self._client.nthreads().values()), time.monotonic()
            except Exception as error:  # Dask has several errors for a connection that has closed.
                raise _lost(error) from error
        return self._threads

    def submit(self, task: Task, deliver: Deliver, losses: int = 0) -> None:
        from distributed import KilledWorker

        def done(future: Any) -> None:
            self._futures.discard(future)
            try:
                deliver(future.result())
            except KilledWorker:
                if losses < _MOST_LOSSES:
                    self.submit(task, deliver, losses + 1)
                else:
                    deliver(LinkworkError("Workers keep being lost, so the study was stopped."))
            except BaseException as error:
                deliver(error if isinstance(error, LinkworkError) else _lost(error))

        arguments = (self._key, build(), self._shipment, task, self._timeout)
        try:
            future = self._client.submit(_run_on_worker, *arguments, key=f"linkwork-run-{uuid.uuid4().hex}")
        except Exception as error:
            deliver(_lost(error))
            return
        self._futures.add(future)
        future.add_done_callback(done)

    def close(self) -> None:
        with contextlib.suppress(Exception):  # If the cluster has gone, its workers clear up by themselves.
            self._client.cancel(list(self._futures))
            self._client.run(_release, self._key, on_error="ignore", callback_timeout=_CONNECT_SECONDS)
        self._client.close()


def _lost(error: BaseException) -> LinkworkError:
    return LinkworkError(f"The cluster failed ({type(error).__name__}: {error}). The runs so far are kept.")


def _require_same(worker: str, theirs: str, ours: str) -> None:
    if theirs != ours:
        found = f"Linkwork {theirs}" if theirs else "no Linkwork that can do studies"
        raise LinkworkError(f"The worker {worker} has {found}, and this is version {ours}. Install the same on both.")


# What follows runs on the workers.


class _Workspace:
    """A study's files and processes on one worker. They go when the study ends, or has sent no run for a while."""

    def __init__(self, key: str, shipment: Shipment, timeout: float | None) -> None:
        self._folder = tempfile.TemporaryDirectory(prefix="linkwork-study-", ignore_cleanup_errors=True)
        file = shipment.unpack(Path(self._folder.name))
        self.pool = ProcessPool(replace(shipment.recipe, file=str(file)), timeout)
        self.users, self.used_at = 0, time.monotonic()
        self.ended = threading.Event()
        threading.Thread(target=self._clear_up, args=(key,), daemon=True).start()

    def _clear_up(self, key: str) -> None:
        while not self.ended.wait(_IDLE_SECONDS):
            with _lock:
                if not self.users and time.monotonic() > self.used_at + _IDLE_SECONDS:
                    _workspaces.pop(key, None)
                    break
        self.pool.close()
        self._folder.cleanup()


_lock = threading.Lock()
_workspaces: dict[str, _Workspace] = {}


def _build_of_worker() -> str:
    return build()


def _received(shipment: Shipment) -> Shipment:
    return shipment


def _run_on_worker(key: str, wanted_build: str, shipment: Shipment, task: Task, timeout: float | None) -> Outcome:
    from distributed import get_worker

    _require_same(get_worker().address, build(), wanted_build)  # It may have joined since the study began.
    with _lock:
        workspace = _workspaces[key] = _workspaces.get(key) or _Workspace(key, shipment, timeout)
        workspace.users += 1
    try:
        return workspace.pool.run(task)
    finally:
        with _lock:
            workspace.users, workspace.used_at = workspace.users - 1, time.monotonic()


def _release(key: str) -> None:
    with _lock:
        if workspace := _workspaces.pop(key, None):
            workspace.ended.set()
