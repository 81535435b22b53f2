"""The panels' connection to a simulation, wherever that runs: commands go out, and events come back as Qt signals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sim_backend.commands.base import Command
from sim_backend.commands.files import Load, Reread
from sim_backend.commands.run import Stop
from sim_backend.commands.session import LookBack, SetSpeed, WatchContacts, WatchSignals
from sim_backend.model.scene import Model
from sim_backend.runtime.frames import Frame
from sim_backend.worker.mailbox import Mailbox
from sim_backend.worker.messages import (
    Died,
    Event,
    Loaded,
    NoticeEvent,
    Printed,
    Progress,
    Reply,
    RunNotices,
    Samples,
    WentBack,
)
from widgets.core.timeline import Timeline

READOUT_INTERVAL_MS = 66
"""Nobody reads numbers that change faster, and text costs more to draw than it seems."""

_PERSISTENT = (SetSpeed, WatchContacts, WatchSignals, Reread)
"""The latest command of each of these kinds is kept, to be sent again to a new worker."""
_FRAMES_KEPT = 300
"""This many frames are queued while the window is busy. Only the newest is drawn, but the timeline records all."""
Then = Callable[[Reply], None]


class Transport(Protocol):
    """Carries commands to one worker process or one web service, and its events back."""

    mailbox: Mailbox
    wake: Callable[[], None]

    def send(self, command: Command) -> int: ...

    def poll(self) -> list[Event]: ...

    def close(self) -> None: ...


class Outage(NamedTuple):
    """What the window says while it has no simulation."""

    summary: str
    button: str
    """The button that calls `SimulationHost.recover` has this label."""
    advice: str
    refusal: str
    """This advice follows the summary when a command is refused."""


class SimulationHost(Protocol):
    """All that depends on where the simulation runs: in the window's own worker, or in a remote service."""

    editable: bool
    """An editable simulation is read from this computer's files, and follows the open documents."""

    @property
    def status(self) -> str:
        """The text for the status bar, which may be empty."""

    @property
    def outage(self) -> Outage: ...

    def intercept(self, command: Command) -> Reply | None:
        """Prepare for a command that is about to be sent. Return its reply if it must not be sent."""

    def recover(self) -> None:
        """Get a working transport again."""


def _frame_layout(model: Model) -> list[object]:
    """Return all that a frame lists by position. Two models with the same layout can share their frames."""
    named = (model.bodies, model.joints, model.controllers, model.cables, model.grippers)
    ports = [[port.channel for port in (*it.inputs, *it.outputs)] for it in model.controllers]
    return [[it.path for part in named for it in part], list(model.axis), ports, [it.segments for it in model.cables]]


class SimulationClient(QObject):
    """Sends commands to the simulation, and holds its latest model and frame. It outlives any one transport.

    `frame` is None, or fits `model`. It is a past frame while the timeline looks back.
    """

    loaded = Signal(Loaded)
    frame_arrived = Signal(Frame)
    readouts_due = Signal(Frame)
    """This is like `frame_arrived`, but comes a few times a second. The last frame of a burst is never left out."""
    sampled = Signal(Samples)
    state_changed = Signal()
    """One of `running`, `alive`, `loading`, `looking_back` and the host's status has changed."""
    started = Signal()
    sent = Signal(object)
    """A command is on its way to the simulation."""
    replied = Signal(object, Reply)
    """A command has this outcome."""
    noticed = Signal(NoticeEvent)
    notices_changed = Signal()
    went_back = Signal(float)
    """The run goes on from this earlier time."""
    printed = Signal(Printed)
    progressed = Signal(Progress)
    died = Signal(str)
    transport_ended = Signal(object)
    """This transport has been closed, for whatever reason."""
    closing = Signal()
    _woken = Signal()

    host: SimulationHost
    """The first call of `attach` sets the host, and must come before any other use of the client."""

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.model = Model()
        self.frame: Frame | None = None
        self.running = False
        self.looking_back = False
        self.timeline = Timeline(self._stop_then, self)
        self.timeline.shown.connect(self._show_frame)
        self.last_loaded = Loaded(-1, self.model)
        self.notices: tuple[NoticeEvent, ...] = ()
        """The solver's notices of the present run."""
        self.persistent: dict[type, Command] = {}
        self._transport: Transport | None = None
        self._revision = -1
        self._pending: dict[int, tuple[Command, Then | None]] = {}
        self._shown_frame: Frame | None = None
        self._readout_pause = QTimer(self)
        self._readout_pause.setSingleShot(True)
        self._readout_pause.timeout.connect(self._offer_readouts)
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)

    @property
    def alive(self) -> bool:
        return self._transport is not None

    @property
    def editable(self) -> bool:
        """Whether the model was read from this computer's files, so that editing the documents changes it."""
        return self.host.editable

    @property
    def loading(self) -> str:
        """What is being loaded, if anything."""
        return next((command.source for command, _ in self._pending.values() if isinstance(command, Load)), "")

    def send(self, command: Command, then: Then | None = None) -> None:
        """Send a command. `then` gets its reply, which is a failure if the transport ends first.

        While the timeline looks back, a command that changes the run acts at the moment that is shown.
        """
        if isinstance(command, _PERSISTENT):
            self.persistent[type(command)] = command
        if reply := self.host.intercept(command):
            if command.replies:
                self._answer(command, then, reply)
        elif self._transport:
            if self.timeline.moment is not None and command.resolved().goes_back:
                self._transport.send(LookBack(self.timeline.pause()))
            number = self._transport.send(command)
            if command.replies:
                self._pending[number] = (command, then)
                self.sent.emit(command)
            if isinstance(command, Load):
                self.state_changed.emit()
        elif command.replies and not isinstance(command, _PERSISTENT):
            outage = self.host.outage
            self._answer(command, then, Reply(0, False, f"{outage.summary}. {outage.refusal}"))

    def close(self) -> None:
        self.closing.emit()
        self._close_transport()
        self.timeline.to_present()

    # The next five methods are for hosts. No panel calls them.

    def attach(self, transport: Transport, host: SimulationHost) -> None:
        """Start to use a transport. Any earlier one must have been detached or disconnected."""
        self._transport, self.host = transport, host
        transport.mailbox.frames_kept = _FRAMES_KEPT
        self._revision, self.frame, self.notices = -1, None, ()
        self.notices_changed.emit()
        transport.wake = self._woken.emit
        self._woken.emit()

    def detach(self) -> Transport | None:
        """Stop using the transport, and return it still open."""
        transport, self._transport = self._transport, None
        if transport:
            transport.wake = lambda: None
        return transport

    def end_transport(self, reason: str, *, announce: bool = True) -> None:
        """Close the transport, and fail every command that still waits for its reply."""
        unanswered = dict(self._pending)
        self._close_transport()
        self.running = False
        if announce:
            self.died.emit(reason)
        self.state_changed.emit()
        for number, (_, then) in unanswered.items():
            if then:
                then(Reply(number, False, reason))

    def dispatch(self, events: Sequence[Event]) -> None:
        """Handle events from the attached transport, in order. A reply's receiver sees the frame sent with it."""
        transport = self._transport
        frames_and_replies = [event for event in events if isinstance(event, Frame | Reply)]
        overtaken = {id(event) for event, after in pairwise(frames_and_replies) if isinstance(after, Frame)}
        for event in events:
            if self._transport is not transport:  # An earlier event closed the window, or changed the host.
                return
            match event:
                case Loaded():
                    self.show_model(event)
                case Frame() if event.revision == self._revision:
                    self.timeline.record(event)
                    if id(event) not in overtaken:
                        self._on_frame(event)
                case Samples():
                    self.sampled.emit(event)
                case Reply() if event.id in self._pending:
                    self._answer(*self._pending.pop(event.id), event)
                case NoticeEvent():
                    self.noticed.emit(event)
                case RunNotices():
                    self.notices = event.notices
                    self.notices_changed.emit()
                case WentBack():
                    self.timeline.cut(event.time)
                    self.went_back.emit(event.time)
                case Printed():
                    self.printed.emit(event)
                case Progress():
                    self.progressed.emit(event)
                case Died():
                    self.end_transport(event.reason)

    def show_model(self, loaded: Loaded) -> None:
        self.timeline.clear(keep_frames=not loaded.fresh and _frame_layout(loaded.model) == _frame_layout(self.model))
        self.last_loaded, self.model, self._revision, self.frame = loaded, loaded.model, loaded.revision, None
        self.loaded.emit(loaded)

    def _poll(self) -> None:
        if self._transport:
            self.dispatch(self._transport.poll())

    def _stop_then(self, stopped: Callable[[], None]) -> None:
        if self._transport:
            self.send(Stop(), lambda _: stopped())
        else:
            stopped()

    def _close_transport(self) -> None:
        self._pending.clear()
        self._readout_pause.stop()
        if transport := self.detach():
            transport.close()
            self.transport_ended.emit(transport)

    def _on_frame(self, frame: Frame) -> None:
        if self.timeline.moment is None:
            self._show_frame(frame)
        if frame.running != self.running:
            self.running = frame.running
            self.state_changed.emit()
            if frame.running:
                self.started.emit()

    def _show_frame(self, frame: Frame) -> None:
        self.frame = frame
        self.frame_arrived.emit(frame)
        if self.looking_back != (self.timeline.moment is not None):
            self.looking_back = not self.looking_back
            self.state_changed.emit()
        if not self._readout_pause.isActive():
            self._offer_readouts()

    def _offer_readouts(self) -> None:
        if self.frame is not None and self.frame is not self._shown_frame:
            self._shown_frame = self.frame
            self._readout_pause.start(READOUT_INTERVAL_MS)
            self.readouts_due.emit(self.frame)

    def _answer(self, command: Command, then: Then | None, reply: Reply) -> None:
        self.replied.emit(command, reply)
        if isinstance(command, Load):
            self.state_changed.emit()
        if then:
            then(reply)
