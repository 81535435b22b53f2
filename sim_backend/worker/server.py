"""Runs a simulation in real time for its clients: takes their requests, and sends models, frames and replies."""

from __future__ import annotations

import functools
import math
import queue
import threading
import time
from collections.abc import Callable, Sequence
from typing import Protocol

from sim_backend import progress
from sim_backend.commands.base import Command, ExpectationError
from sim_backend.commands.joints import Pull
from sim_backend.commands.run import Run, Stop
from sim_backend.model.findings import Findings
from sim_backend.model.program_results import Answer
from sim_backend.model.signals import INPUT_LIFETIME
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.job import Job
from sim_backend.runtime.sampling import Sampler
from sim_backend.runtime.simulator import Simulator
from sim_backend.runtime.subsystems.control import Control
from sim_backend.runtime.subsystems.inputs import InputDevices
from sim_backend.runtime.subsystems.job_runner import JobRunner
from sim_backend.runtime.subsystems.pulling import Pulling
from sim_backend.worker import messages as m
from sim_backend.worker.checkpoints import Checkpoints
from sim_backend.worker.pacing import Pacer
from sim_backend.worker.peers import Peer, merged_inputs
from sim_backend.worker.rewinding import Rewinder

MOST_WATCHED = 256
"""One client may watch this many signals."""
_FRAME_INTERVAL = 1 / 60
_SIMULATED_FRAME_INTERVAL = 1 / 30
"""A run that is sped up sends more frames than can be drawn, so that its replay is smooth."""
_SLOWEST = 1e-3
_PLUGIN_INTERVAL = 0.2
"""The plug-ins' files are checked for changes at this interval, in seconds."""
_NO_REQUEST = -1
"""Nobody waits for a job that has come back with a past moment."""


class Service(Protocol):
    """A web service that a server has started."""

    @property
    def link(self) -> str: ...
    def close(self) -> None: ...


def _refusal(request_id: int, error: LinkworkError) -> m.Reply:
    return m.Reply(request_id, False, str(error), error.problems, unmet=isinstance(error, ExpectationError))


class Server:
    """Paces a simulation, and carries out the commands of its clients between steps.

    `send` is the first client's, and is called from the thread that runs `serve`.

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
        self._sim = Simulator()
        self._sim.allow_gaps = draws
        self._sim.on_activity = self.publish
        self._owner = Peer(send, draws=draws)
        self._peers = [self._owner]
        self._start_service = start_service
        self._service: Service | None = None
        self._pacer = Pacer()
        self._jobs = self._sim.subsystem(JobRunner)
        self._job_request = (self._owner, 0)
        """The client that waits for the job that is under way, and the id of its request."""
        self._job_paused = False
        """The job has come back with a past moment, and waits for Run."""
        self.checkpoints = Checkpoints(self._sim)
        self._rewinder = Rewinder(self._sim, self.checkpoints, self._on_arrival)
        self._inputs: dict[str, float] = {}
        self._inputs_used: set[str] = set()
        self._inputs_lapse = self._pull_lapses = math.inf
        self._frame_due = 0.0
        self._moment_due = (0.0, math.inf)
        """When, by the clock and in the simulation, steps that are not paced may next send a frame."""
        self._plugins_due = 0.0
        self._ended = False
        self._activity = ""
        """The last frame announced this work."""
        self.compiled = threading.Event()
        """While this is clear the steps wait, so that a compilation in another thread holds up no request."""
        self.compiled.set()

    @property
    def sim(self) -> Simulator:
        return self._sim

    @property
    def _busy(self) -> bool:
        return self._sim.running or (self._jobs.job is not None and not self._job_paused)

    def serve(self) -> None:
        with progress.listening(self._tell_progress):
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
            self._sim.subsystem(Control).reload_plugins()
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
        if time.monotonic() >= self._pull_lapses:
            self._pull_lapses = math.inf
            self._change(lambda: self._sim.subsystem(Pulling).let_go())
        if self._busy and (began := time.monotonic()) >= self._pacer.due:
            self._take_steps()
            self._pacer.rest(began)
        earliest, moment = self._moment_due
        if not self._busy or time.monotonic() >= (earliest if self._sim.time >= moment else self._frame_due):
            self.publish()

    def _change(self, change: Callable[[], object]) -> None:
        change()
        self.checkpoints.log(change)

    def _take_steps(self) -> None:
        if not self.compiled.wait(_FRAME_INTERVAL):
            self._pacer.restart()
            return
        if any(peer.draws for peer in self._peers):  # Only a window has a timeline.
            self.checkpoints.before_steps()
        else:
            self.checkpoints.clear()
        began = time.process_time()
        self._continue_job() if self._jobs.job else self._run()
        self.checkpoints.note_work(time.process_time() - began)

    def _run(self) -> None:
        """Take the steps that are due, but only until there is a request to take or a frame to send."""
        sim, pacer = self._sim, self._pacer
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
        job, (peer, request_id) = self._jobs.job, self._job_request
        assert job
        try:
            text = self._jobs.advance()
        except LinkworkError as error:
            self.checkpoints.note_change()
            if request_id == _NO_REQUEST:
                self._sim.events.append(error.problems[0])
            self._reply(peer, _refusal(request_id, error))
            return
        if text is None:
            self._pacer.stepped(self._sim.timestep, paced=job.paced)
        else:
            self.checkpoints.note_change()
            self._sim.running |= request_id == _NO_REQUEST  # Run has no end of its own.
            self._reply(peer, m.Reply(request_id, True, text))

    def _interrupt(self) -> None:
        if self._jobs.job:
            peer, request_id = self._job_request
            self._jobs.close()
            self._job_paused = False
            self._reply(peer, m.Reply(request_id, False, "Stopped before the end."))

    def _interrupt_for(self, command: Command) -> None:
        job = self._jobs.job
        if self._job_paused and command in (Run(), Stop()):
            self._job_paused = command == Stop()
        elif job and (command.interrupts or (command.edits and not job.survives_edits)):
            self._interrupt()

    def _on_arrival(self) -> None:
        """At another moment of the run, the keys are those that are held now."""
        self._job_paused, self._job_request = self._jobs.job is not None, (self._owner, _NO_REQUEST)
        self._sim.subsystem(InputDevices).values.update(dict.fromkeys(self._inputs_used, 0.0) | self._inputs)
        self._pacer.restart()

    def _serve_command(self, peer: Peer, command: Command) -> Job | Findings | Answer | str:
        sim, resolved = self._sim, command.resolved()
        self._interrupt_for(resolved)
        replayable = resolved.steers and sim.running
        if not (replayable or resolved.passive):
            self.checkpoints.note_change()
        try:
            outcome = command.serve(_Session(self, peer))
        except LinkworkError:
            if replayable:
                self.checkpoints.note_change()
            raise
        if replayable:
            self.checkpoints.log(functools.partial(resolved.execute, sim))
        if isinstance(resolved, Pull):
            self._pull_lapses = time.monotonic() + INPUT_LIFETIME
        return outcome

    def handle(self, peer: Peer, request: m.Request) -> None:
        """Carry out a client's command. Every command of the window and of the service comes through here."""
        command, moment, peer.moment = request.command, peer.moment, None
        serve = functools.partial(self._serve_command, peer, command)
        if not self._busy:
            self._pacer.restart()
        try:
            with progress.reporting(lambda doing, done: peer.draws and peer.send(m.Progress(doing, done))):
                if moment is None or self._busy:
                    outcome = serve()
                else:
                    outcome = self._rewinder.carry_out(command.resolved(), moment, serve)
        except LinkworkError as error:
            self._reply(peer, _refusal(request.id, error))
            return
        self._confirm_going_back()
        if isinstance(outcome, Findings):
            peer.send(m.Reply(request.id, True, findings=outcome))
        elif isinstance(outcome, Answer):
            if self._activity:  # An answer brings no frame of its own, and the announcement would stay on show.
                self.publish()
            peer.send(m.Reply(request.id, True, answer=outcome))
        elif not isinstance(outcome, str):
            self._interrupt()
            self._jobs.start(outcome)
            self._job_request = peer, request.id
            self._take_steps()
        elif command.replies:
            self._reply(peer, m.Reply(request.id, True, outcome))

    def set_speed(self, factor: float) -> None:
        if not factor >= _SLOWEST:
            raise LinkworkError(f"The speed must be above zero, and at least {_SLOWEST:g}.")
        self._pacer.speed = factor
        self._pacer.restart()

    def give_way(self) -> None:
        self._pacer.gives_way_until = time.monotonic() + INPUT_LIFETIME

    def hold_inputs(self, peer: Peer, values: dict[str, float]) -> None:
        peer.hold_inputs(values)
        self._merge_inputs()
        if not self._busy:
            self.publish()

    def serve_web(self, port: int | None, listen: str) -> str:
        if self._service:
            self._service.close()
            self._service = None
        if port is None or not self._start_service:
            return ""
        self._service = self._start_service(self, port, listen)
        return self._service.link

    def _merge_inputs(self) -> None:
        values = merged_inputs(self._peers)
        written = dict.fromkeys(self._inputs, 0.0) | values
        if any(self._sim.subsystem(InputDevices).values.get(name) != value for name, value in written.items()):
            self._change(lambda: self._sim.subsystem(InputDevices).values.update(written))
        self._inputs = values
        self._inputs_used.update(values)
        self._inputs_lapse = min(peer.inputs_lapse for peer in self._peers)

    def _reply(self, peer: Peer, reply: m.Reply) -> None:
        self.publish()
        peer.send(reply)

    def _send(self, event: m.Event) -> None:
        for peer in self._peers:
            peer.send(event)

    def _confirm_going_back(self) -> None:
        if (moment := self._rewinder.confirm()) is not None:
            self._send(m.WentBack(moment))

    def _send_notices(self, viewers: Sequence[Peer]) -> None:
        sim = self._sim
        notices = {
            it.problem: m.NoticeEvent(it.problem, it.time, it.bodies, it.serious) for it in sim.world.watch.notices
        }
        for peer in viewers:
            if peer.notices != (present := tuple(notices.values())):
                peer.notices = present
                peer.send(m.RunNotices(present))
        while sim.events:
            problem = sim.events.pop(0)
            self._send(notices.get(problem) or m.NoticeEvent(problem, sim.time))

    def publish(self, activity: str = "") -> None:
        """Tell every client what is new."""
        sim, speed, self._activity = self._sim, self._pacer.speed, activity
        self._confirm_going_back()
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
            frame = sim.frame(self._pacer.achieved if sim.running else 0.0, contacts=contacts, activity=activity)
            for peer in viewers:
                peer.send(frame)
        self._send_notices(viewers)
        interval = _FRAME_INTERVAL if math.isinf(speed) else min(_FRAME_INTERVAL, _SIMULATED_FRAME_INTERVAL / speed)
        # Frames of a large scene are spaced out, so that they take no more than a quarter of the time.
        earliest = began + 4 * (time.monotonic() - began)
        self._frame_due = max(began + interval - sim.timestep / max(speed, 1.0) / 2, earliest)
        self._moment_due = (earliest, sim.time + _SIMULATED_FRAME_INTERVAL if math.isfinite(speed) else math.inf)


class _Session:
    """The server as the commands of one client see it."""

    def __init__(self, server: Server, peer: Peer) -> None:
        self.sim, self._server, self._peer = server.sim, server, peer

    def set_speed(self, factor: float) -> None:
        self._server.set_speed(factor)

    def give_way(self) -> None:
        self._server.give_way()

    def hold_inputs(self, values: dict[str, float]) -> None:
        self._server.hold_inputs(self._peer, values)

    def watch_signals(self, names: Sequence[str]) -> None:
        if len(names) > MOST_WATCHED:
            raise LinkworkError(f"At most {MOST_WATCHED} signals can be watched at once.")
        self._peer.watch(Sampler(self.sim, names) if names else None)

    def look_back(self, time: float) -> None:
        self._peer.moment = time

    def watch_contacts(self, on: bool) -> None:
        self._peer.contacts = on

    def serve_web(self, port: int | None, listen: str) -> str:
        return self._server.serve_web(port, listen)
