"""Runs a simulation in real time for its clients: takes their requests, and sends models, frames and replies."""

from __future__ import annotations

import math
import queue
import time
from collections.abc import Callable
from typing import Protocol

from sim_backend import compiling
from sim_backend.commands import console
from sim_backend.commands.dispatch import carry_out
from sim_backend.commands.table import split_line
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.frames import frame_of
from sim_backend.runtime.jobs.play import approach_and_play
from sim_backend.runtime.loading.sources import reporting_progress
from sim_backend.runtime.sampling import Sampler
from sim_backend.runtime.simulator import Simulation
from sim_backend.worker import messages as m
from sim_backend.worker.pacing import Pacer
from sim_backend.worker.peers import Peer, merged_inputs

MOST_WATCHED = 256
"""Signals for one client."""
_FRAME_INTERVAL = 1 / 60
_SIMULATED_FRAME_INTERVAL = 1 / 30
"""A run that is sped up sends more frames than can be drawn, so that its replay is smooth."""
_SLOWEST = 1e-3
_PLUGIN_INTERVAL = 0.2
"""Seconds between two looks at the plug-ins' files."""
_KEEP_JOB = ("get", "set", "expect", "help")
"""The console commands that do not interrupt a long one."""


class Service(Protocol):
    @property
    def link(self) -> str: ...
    def close(self) -> None: ...


def _refusal(request_id: int, error: LinkworkError) -> m.Reply:
    return m.Reply(request_id, False, str(error), error.problems, unmet=isinstance(error, console.ExpectationError))


class Server:
    """`send` is the first client's, and is called from the thread that runs `serve`.

    Any thread may put in `requests` that client's requests, or functions for the serving thread to call. Only such
    functions may use the rest.
    """

    def __init__(
        self,
        send: Callable[[m.Event], object],
        start_service: Callable[[Server, int, str], Service] | None = None,
        *,
        draws: bool = True,
    ) -> None:
        self.requests: queue.SimpleQueue[m.Request | Callable[[], None]] = queue.SimpleQueue()
        self._sim = Simulation()
        self._sim.allow_gaps = draws
        self._sim.announce = self.publish
        self._owner = Peer(send, draws=draws)
        self._peers = [self._owner]
        self._start_service = start_service
        self._service: Service | None = None
        self._pacer = Pacer()
        self._job: tuple[Peer, int, console.Job] | None = None
        self._inputs: dict[str, float] = {}
        self._inputs_lapse = math.inf
        self._frame_due = 0.0
        self._moment_due = (0.0, math.inf)
        """When, by the clock and in the simulation, steps that are not paced may next send a frame."""
        self._plugins_due = 0.0
        self._ended = False

    @property
    def sim(self) -> Simulation:
        return self._sim

    @property
    def _busy(self) -> bool:
        return self._sim.running or self._job is not None

    def serve(self) -> None:
        with compiling.watching(self._tell_progress):
            self._serve()

    def _tell_progress(self, doing: str, done: float) -> None:
        for peer in self._peers:
            if peer.draws:
                peer.send(m.Progress(doing, done))

    def _serve(self) -> None:
        self._pacer.restart()
        self.publish()
        while not self._ended:
            wake = min(self._pacer.due if self._busy else math.inf, self._inputs_lapse)
            try:
                # Python on Windows takes no Ctrl+C while it waits, so it never waits for long.
                request = self.requests.get(timeout=min(max(0.0, wake - time.monotonic()), _PLUGIN_INTERVAL))
            except queue.Empty:
                pass
            else:
                request() if callable(request) else self.handle(self._owner, request)
            if time.monotonic() >= wake:  # Even with requests waiting, or a stream of them would stop the run.
                self._advance()
            self._watch_plugins()

    def _watch_plugins(self) -> None:
        if time.monotonic() >= self._plugins_due:
            self._plugins_due, revision = time.monotonic() + _PLUGIN_INTERVAL, self._sim.revision
            self._sim.reload_plugins()
            if self._sim.revision != revision:
                self.publish()

    def end(self) -> None:
        """Make `serve` return."""
        self._ended = True

    def join(self, peer: Peer) -> None:
        self._peers.append(peer)
        self.publish()

    def leave(self, peer: Peer) -> None:
        self._peers.remove(peer)
        peer.watch(None)
        self._merge_inputs()
        self.publish()

    def _advance(self) -> None:
        if time.monotonic() >= self._inputs_lapse:
            for peer in self._peers:
                if time.monotonic() >= peer.inputs_lapse:
                    peer.hold_inputs({})
            self._merge_inputs()
        if self._busy and (began := time.monotonic()) >= self._pacer.due:
            self._run()
            self._pacer.rest(began)
        earliest, moment = self._moment_due
        if not self._busy or time.monotonic() >= (earliest if self._sim.time >= moment else self._frame_due):
            self.publish()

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
        peer, request_id, job = self._job
        try:
            self._pacer.stepped(self._sim.timestep, paced=next(job))
        except StopIteration as end:
            self._job = None
            self._reply(peer, m.Reply(request_id, True, end.value))
        except LinkworkError as error:
            self._job = None
            self._reply(peer, _refusal(request_id, error))

    def _interrupt(self) -> None:
        if self._job:
            (peer, request_id, job), self._job = self._job, None
            job.close()
            self._reply(peer, m.Reply(request_id, False, "Stopped before the end."))

    def handle(self, peer: Peer, request: m.Request) -> None:
        command = request.command
        if isinstance(command, m.AskFindings):
            peer.send(m.Reply(request.id, True, findings=self._sim.findings()))
            return
        if isinstance(command, m.GiveWay):
            self._pacer.gives_way_until = time.monotonic() + m.INPUT_LIFETIME
            return
        if isinstance(command, m.Inputs):
            peer.hold_inputs(command.values)
            self._merge_inputs()
            if not self._busy:
                self.publish()
            return
        if not self._busy:
            self._pacer.restart()
        try:
            with reporting_progress(lambda doing, done: peer.draws and peer.send(m.Progress(doing, done))):
                outcome = self._carry_out(peer, command)
            if isinstance(outcome, str):
                self._reply(peer, m.Reply(request.id, True, outcome))
            else:
                earlier, self._job = self._job, (peer, request.id, outcome)
                self._continue_job()
                self._job = self._job or earlier
        except LinkworkError as error:
            self._reply(peer, _refusal(request.id, error))

    def _carry_out(self, peer: Peer, command: m.Command) -> str | console.Job:
        if self._interrupts(command):
            self._interrupt()
        match command:
            case m.SetSpeed():
                if not command.factor >= _SLOWEST:
                    raise LinkworkError(f"The speed must be above zero, and at least {_SLOWEST:g}.")
                self._pacer.speed = command.factor
                self._pacer.restart()
            case m.WatchContacts():
                peer.contacts = command.on
            case m.Watch():
                if len(command.signals) > MOST_WATCHED:
                    raise LinkworkError(f"At most {MOST_WATCHED} signals can be watched at once.")
                peer.watch(Sampler(self._sim, command.signals) if command.signals else None)
            case m.Play():
                return approach_and_play(self._sim, command.table)
            case m.Serve():
                return self._serve_the_web(command)
            case _:
                return carry_out(self._sim, command)
        return ""

    def _serve_the_web(self, command: m.Serve) -> str:
        if self._service:
            self._service.close()
            self._service = None
        if command.port is None or not self._start_service:
            return ""
        self._service = self._start_service(self, command.port, command.listen)
        return self._service.link

    def _interrupts(self, command: m.Command) -> bool:
        if isinstance(command, m.Console):
            return any(word.lower() not in _KEEP_JOB for word in split_line(command.line)[:1])
        if isinstance(command, m.Reread | m.Unload):
            return self._sim.assembler is not None
        return isinstance(command, m.Load | m.Run | m.Stop | m.Step | m.Reset | m.Play | m.RunProgram | m.TryProgram)

    def _merge_inputs(self) -> None:
        values = merged_inputs(self._peers)
        self._sim.inputs.update(dict.fromkeys(self._inputs, 0.0) | values)
        self._inputs = values
        self._inputs_lapse = min(peer.inputs_lapse for peer in self._peers)

    def _reply(self, peer: Peer, reply: m.Reply) -> None:
        self.publish()
        peer.send(reply)

    def _send(self, event: m.Event) -> None:
        for peer in self._peers:
            peer.send(event)

    def publish(self, activity: str = "") -> None:
        """Tell every client what is new."""
        sim, speed = self._sim, self._pacer.speed
        viewers = [peer for peer in self._peers if peer.draws]
        for peer in viewers:
            if sim.revision != peer.revision:
                peer.send(m.Loaded(sim.revision, sim.model, tuple(sim.problems), sim.scene_revision > peer.revision))
                peer.revision = sim.revision
        began = time.monotonic()
        for peer in self._peers:
            peer.send_samples()
        if viewers:
            contacts = any(peer.contacts for peer in viewers)
            frame = frame_of(sim, self._pacer.achieved if sim.running else 0.0, contacts=contacts, activity=activity)
            for peer in viewers:
                peer.send(frame)
        while sim.events:
            self._send(m.Notice(sim.events.pop(0)))
        interval = _FRAME_INTERVAL if math.isinf(speed) else min(_FRAME_INTERVAL, _SIMULATED_FRAME_INTERVAL / speed)
        # Frames of a large scene are spaced out, so that they take no more than a quarter of the time.
        earliest = began + 4 * (time.monotonic() - began)
        self._frame_due = max(began + interval - sim.timestep / max(speed, 1.0) / 2, earliest)
        self._moment_due = (earliest, sim.time + _SIMULATED_FRAME_INTERVAL if math.isfinite(speed) else math.inf)
