"""Starts the worker process and talks to it. Nothing here blocks on the worker, and nothing imports pybullet."""

from __future__ import annotations

import contextlib
import itertools
import queue
import signal
import subprocess
import threading
from collections.abc import Callable
from typing import IO

from sim_backend.commands.base import Command
from sim_backend.control.watchdog import Watchdog
from sim_backend.interpreter import start_module
from sim_backend.worker.mailbox import Mailbox
from sim_backend.worker.messages import Died, Event, Request
from sim_backend.worker.wire import read_records, write_record

_LOOKS_A_SECOND = 2


class WorkerClient:
    """One worker's life. After `Died`, make a new client.

    `wake` is called, from another thread, when `poll` has something new to return.
    """

    def __init__(self, wake: Callable[[], None] = lambda: None, *, trust: bool = False) -> None:
        self.trust = trust
        """Every plug-in runs without consent. No request can turn this on."""
        self._watchdog = Watchdog.shared()
        self._gone = threading.Event()
        self._hung = ""
        arguments = [str(self._watchdog.file), *(["--trust"] if trust else [])]
        self._process = start_module("sim_backend.worker", *arguments)
        self.mailbox = Mailbox(wake)
        self._ids = itertools.count(1)
        self._outbox: queue.SimpleQueue[Request | None] = queue.SimpleQueue()
        self._closing = False
        self._threads = [
            threading.Thread(target=self._write, args=(self._process.stdin,), daemon=True),
            threading.Thread(target=self._read, args=(self._process.stdout,), daemon=True),
            threading.Thread(target=self._watch, daemon=True),
        ]
        for thread in self._threads:
            thread.start()

    @property
    def pid(self) -> int:
        return self._process.pid

    def send(self, command: Command) -> int:
        """Queue a command, and return the id that its `Reply` will carry."""
        request = Request(next(self._ids), command)
        self._outbox.put(request)
        return request.id

    def poll(self) -> list[Event]:
        """Return what has arrived since the last call, in order, with only the newest frame unless told otherwise."""
        return self.mailbox.take()

    def close(self) -> None:
        """End the worker, and wait until it has gone."""
        self._closing = True
        self._outbox.put(None)
        try:
            self._process.wait(timeout=1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        for thread in self._threads:
            thread.join(timeout=1)
        self._watchdog.unlink()

    def _write(self, stream: IO[bytes]) -> None:
        with contextlib.suppress(OSError), stream:  # A broken pipe means a dead worker, which the reader reports.
            while (request := self._outbox.get()) is not None:
                write_record(stream, request)

    def _read(self, stream: IO[bytes]) -> None:
        with stream:
            for event in read_records(stream, Event):
                self.mailbox.post(event)
        status = self._process.wait()
        self._gone.set()
        if not self._closing:
            cause = f"was ended by a signal ({signal.strsignal(-status)})" if status < 0 else f"exited ({status})"
            who = self._watchdog.read()[2]
            blame = f"The controller {who} crashed. " if who else ""
            self.mailbox.post(Died(self._hung or f"{blame}The simulation process {cause}."))

    def _watch(self) -> None:
        """End a worker whose controller does not return. Looks are counted, since a laptop may sleep in a call."""
        seen, looks = 0, 0
        while not self._gone.wait(1 / _LOOKS_A_SECOND):
            call, patience, who = self._watchdog.read()
            seen, looks = call, looks + 1 if who and call == seen else 0
            if who and looks >= patience * _LOOKS_A_SECOND:
                self._hung = f"The controller {who} did not return in {patience} s, so its process was ended."
                self._process.kill()
