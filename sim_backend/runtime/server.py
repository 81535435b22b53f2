"""Runs a simulation in real time for a client: takes its requests, and sends it models, frames and replies."""

from __future__ import annotations

import math
import queue
import time
from collections.abc import Callable

from sim_backend.model.signals import INPUTS
from sim_backend.model.source import LinkworkError
from sim_backend.runtime import console
from sim_backend.runtime import messages as m
from sim_backend.runtime.console_commands import split_line
from sim_backend.runtime.dispatch import carry_out
from sim_backend.runtime.frames import frame_of
from sim_backend.runtime.pacing import Pacer
from sim_backend.runtime.simulation import Simulation

_FRAME_INTERVAL = 1 / 60
_KEEP_JOB = ("get", "set", "expect", "help")
"""The console commands that do not interrupt a long one."""


class Server:
    """`send` is called from the thread that runs `serve`. Any thread may put requests in `requests`."""

    def __init__(self, send: Callable[[m.Event], None]) -> None:
        self.requests: queue.SimpleQueue[m.Request] = queue.SimpleQueue()
        self._send = send
        self._sim = Simulation()
        self._pacer = Pacer()
        self._job: tuple[int, console.Job] | None = None
        self._inputs: dict[str, float] = {}
        self._inputs_lapse = math.inf
        self._contacts = False
        self._sent_revision = 0
        self._frame_due = 0.0

    @property
    def _busy(self) -> bool:
        return self._sim.running or self._job is not None

    def serve(self) -> None:
        self._publish()
        while True:
            wake = min(self._pacer.due if self._busy else math.inf, self._inputs_lapse)
            try:
                request = self.requests.get(timeout=None if wake == math.inf else max(0.0, wake - time.monotonic()))
            except queue.Empty:
                self._advance()
            else:
                self._handle(request)

    def _advance(self) -> None:
        if time.monotonic() >= self._inputs_lapse:
            self._set_inputs({})
        if self._busy and time.monotonic() >= self._pacer.due:
            self._run()
        if not self._busy or time.monotonic() >= self._frame_due:
            self._publish()

    def _run(self) -> None:
        """Take the steps that are due, but only until there is a request to take or a frame to send."""
        sim, pacer = self._sim, self._pacer
        if self._job:
            self._continue_job()
            return
        try:
            last = False
            while not last:
                now = time.monotonic()
                caught_up = pacer.due + sim.timestep / pacer.speed > now and pacer.speed < math.inf
                last = caught_up or now >= min(self._frame_due, self._inputs_lapse) or not self.requests.empty()
                sim.tick(last=last)
                pacer.stepped(sim.timestep, paced=True)
        except LinkworkError as error:
            sim.running = False
            sim.events.append(error.problems[0])

    def _continue_job(self) -> None:
        assert self._job
        request_id, job = self._job
        try:
            self._pacer.stepped(self._sim.timestep, paced=next(job))
        except StopIteration as end:
            self._job = None
            self._reply(m.Reply(request_id, True, end.value))
        except LinkworkError as error:
            self._job = None
            self._reply(m.Reply(request_id, False, str(error), error.problems))

    def _interrupt(self) -> None:
        if self._job:
            (request_id, job), self._job = self._job, None
            job.close()
            self._reply(m.Reply(request_id, False, "Stopped before the end."))

    def _handle(self, request: m.Request) -> None:
        command = request.command
        if isinstance(command, m.Inputs):
            self._set_inputs(command.values)
            if not self._busy:
                self._publish()
            return
        if not self._busy:
            self._pacer.restart()
        try:
            outcome = self._carry_out(command)
            if isinstance(outcome, str):
                self._reply(m.Reply(request.id, True, outcome))
            else:
                earlier, self._job = self._job, (request.id, outcome)
                self._continue_job()
                self._job = self._job or earlier
        except LinkworkError as error:
            self._reply(m.Reply(request.id, False, str(error), error.problems))

    def _carry_out(self, command: m.Command) -> str | console.Job:
        if self._interrupts(command):
            self._interrupt()
        match command:
            case m.SetSpeed():
                if not command.factor > 0:
                    raise LinkworkError("The speed must be above zero.")
                self._pacer.speed = command.factor
                self._pacer.restart()
            case m.WatchContacts():
                self._contacts = command.on
            case _:
                return carry_out(self._sim, command)
        return ""

    def _interrupts(self, command: m.Command) -> bool:
        if isinstance(command, m.Console):
            return any(word.lower() not in _KEEP_JOB for word in split_line(command.line)[:1])
        if isinstance(command, m.Reread | m.Unload):
            return self._sim.assembler is not None
        return isinstance(command, m.Load | m.Run | m.Stop | m.Step | m.Reset)

    def _set_inputs(self, values: dict[str, float]) -> None:
        values = {name: min(value, 1.0) for name, value in values.items() if name in INPUTS and value > 0}
        self._sim.inputs.update(dict.fromkeys(self._inputs, 0.0) | values)
        self._inputs = values
        self._inputs_lapse = time.monotonic() + m.INPUT_LIFETIME if values else math.inf

    def _reply(self, reply: m.Reply) -> None:
        self._publish()
        self._send(reply)

    def _publish(self) -> None:
        sim, began = self._sim, time.monotonic()
        if sim.revision != self._sent_revision:
            self._send(m.Loaded(sim.revision, sim.model, tuple(sim.problems), sim.scene_revision > self._sent_revision))
            self._sent_revision, began = sim.revision, time.monotonic()
        self._send(frame_of(sim, self._pacer.achieved if sim.running else 0.0, contacts=self._contacts))
        while sim.events:
            self._send(m.Notice(sim.events.pop(0)))
        # Frames of a large scene are spaced out, so that they take no more than a quarter of the time.
        self._frame_due = began + max(_FRAME_INTERVAL - sim.timestep / 2, 4 * (time.monotonic() - began))
