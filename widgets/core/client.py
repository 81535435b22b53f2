"""The panels' one way to the simulation: the client of the window's own worker or of a service, with Qt signals."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sim_backend.commands.base import Command
from sim_backend.commands.files import FreeBase, Load, Reread, Unload
from sim_backend.commands.run import Stop
from sim_backend.commands.session import GiveWay, Inputs, Serve, SetSpeed, Watch, WatchContacts
from sim_backend.model.scene import Model
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.frames import Frame
from sim_backend.service.addresses import remove_address_file, resolve, stable_name
from sim_backend.worker.messages import Died, Event, Loaded, Notice, Progress, Reply, Samples
from widgets.core.early_worker import EarlyWorker
from widgets.core.timeline import Timeline

if TYPE_CHECKING:
    from sim_backend.service.remote import RemoteClient

READOUT_INTERVAL_MS = 66
"""Nobody reads numbers that change faster, and text costs more to draw than it seems."""

_STANDING_ORDERS = (SetSpeed, WatchContacts, Watch, Reread)
_FRAMES_KEPT = 300
"""While the window is busy. Only the newest is drawn, but the timeline wants them all."""
Then = Callable[[Reply], None]


def _frame_order(model: Model) -> list[object]:
    """Return all that a frame lists by position, so that the frames of two models with the same fit either."""
    named = (model.bodies, model.joints, model.controllers, model.cables, model.grippers)
    ports = [[port.channel for port in (*it.inputs, *it.outputs)] for it in model.controllers]
    return [[it.path for part in named for it in part], list(model.axis), ports, [it.segments for it in model.cables]]


class SimulationLink(QObject):
    """Outlives any one worker. `frame` is None, or fits `model`; it is a past one while the timeline looks back."""

    loaded = Signal(Loaded)
    frame_arrived = Signal(Frame)
    readouts_due = Signal(Frame)
    """Like `frame_arrived`, but only a few times a second. The last frame of a burst is never left out."""
    sampled = Signal(Samples)
    state_changed = Signal()
    """One of `running`, `alive`, `loading`, `served`, `service` and `looking_back` has changed."""
    started = Signal()
    replied = Signal(object, Reply)
    """A command and its outcome."""
    noticed = Signal(Notice)
    progressed = Signal(Progress)
    died = Signal(str)
    _woken = Signal()

    def __init__(self, worker: EarlyWorker, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.model = Model()
        self.frame: Frame | None = None
        self.running = False
        self.looking_back = False
        self.served = ""
        """The link of the window's own service, while that is on."""
        self.service = ""
        """The place of the service that the window is connected to, or was until the link dropped."""
        self.timeline = Timeline(self._stop_then, self)
        self.timeline.shown.connect(self._show_frame)
        self._worker: EarlyWorker | RemoteClient | None = None
        self._loaded = Loaded(-1, self.model)
        self._serve: Serve | None = None
        self._address = ""
        self._calling: tuple[RemoteClient, str, Then] | None = None
        self._parked: tuple[EarlyWorker | None, Loaded, dict[type, Command]] | None = None
        """The window's own worker, with what it last sent and was told, while the window is connected elsewhere."""
        self._trust = worker.trust
        self._revision = -1
        self._pending: dict[int, tuple[Command, Then | None]] = {}
        self._standing: dict[type, Command] = {}
        self._to_restore: Model | None = None
        self._shown_frame: Frame | None = None
        self._readout_pause = QTimer(self)
        self._readout_pause.setSingleShot(True)
        self._readout_pause.timeout.connect(self._offer_readouts)
        self._woken.connect(self._poll, Qt.ConnectionType.QueuedConnection)
        self._adopt(worker)

    @property
    def alive(self) -> bool:
        return self._worker is not None

    @property
    def pid(self) -> int | None:
        return self._worker.pid if self._worker else None

    @property
    def loading(self) -> str:
        """What is being loaded, if anything."""
        return next((command.source for command, _ in self._pending.values() if isinstance(command, Load)), "")

    def send(self, command: Command, then: Then | None = None) -> None:
        """Send a command. `then` gets its reply, which is a failure if the worker dies first."""
        if isinstance(command, _STANDING_ORDERS):
            self._standing[type(command)] = command
        if self.service and isinstance(command, Reread):  # The documents are the window's own simulation's.
            text = "Edits do not reach a service. They will apply to your own simulation when you disconnect."
            self._answer(command, then, Reply(0, not command.texts, text if command.texts else ""))
            return
        if not self._worker and isinstance(command, Load):
            self.disconnect_service()
        if not self._worker and isinstance(command, Load):
            # Opening something else is the way out when what was loaded kills every new worker.
            self.restart(restore=not command.alone)
        if self._worker:
            number = self._worker.send(command)
            if not isinstance(command, Inputs | GiveWay):
                self._pending[number] = (command, then)
            if isinstance(command, Load):
                self.state_changed.emit()
        elif not isinstance(command, (Inputs, *_STANDING_ORDERS)):
            remedy = "Reconnect, or disconnect, first." if self.service else "Restart it first."
            self._answer(command, then, Reply(0, False, f"{self.ending}. {remedy}"))

    @property
    def ending(self) -> str:
        """What to say while it is not `alive`."""
        return f"The link to {self.service} has dropped" if self.service else "The simulation process has ended"

    def connect_service(self, address: str, then: Then) -> None:
        """Work on a service's simulation. Nothing changes unless it answers. The window's own then waits, stopped."""
        from sim_backend.service.remote import RemoteClient  # aiohttp is slow to import.

        self.hang_up()
        try:
            found = resolve(address)
            self._calling = (RemoteClient(found, self._woken.emit), stable_name(found), then)
        except LinkworkError as error:
            then(Reply(0, False, str(error), error.problems))

    def hang_up(self) -> None:
        """Give up a connection that has not been answered yet."""
        if self._calling:
            (client, _, _), self._calling = self._calling, None
            client.close()

    def disconnect_service(self) -> None:
        """Go back to the window's own simulation, as it was left."""
        self.hang_up()
        if not self._parked:
            return
        self._bury("The window has left the service.", announce=False)
        (worker, loaded, told), self._parked, self.service = self._parked, None, ""
        if worker:
            self._adopt(worker)
            missed = [command for kind, command in self._standing.items() if command is not told.get(kind)]
            for command in (*missed, Stop()):  # The reply to any command brings a frame.
                self.send(command)
        self._take_model(replace(loaded, fresh=True))
        if not worker:
            self.restart()
        self.state_changed.emit()

    def restart(self, *, restore: bool = True) -> None:
        """Start a new worker in place of one that has died or hangs, and load into it what the last one held.

        If the window is with a service, connect to that again.
        """
        if self.service:
            self.connect_service(self._address, self._on_reconnected)
            return
        if self._worker:
            self._bury("The simulation process was restarted.", announce=False)
        wanted = self._to_restore = (self._to_restore or self.model) if restore else None
        self._adopt(EarlyWorker(trust=self._trust))
        for command in (*self._standing.values(), *([self._serve] if self._serve else [])):
            self.send(command)
        self.state_changed.emit()
        if wanted and wanted.file:
            self.send(Load(wanted.file, alone=True), lambda _: self._restore_robots(wanted))
        elif wanted:
            self.model = Model()
            self._restore_robots(wanted)

    def close(self) -> None:
        self.hang_up()
        self._end_client()
        if self._parked and (worker := self._parked[0]):
            worker.close()
        self._parked = None
        self._end_serving()
        self.timeline.to_present()

    def _end_serving(self) -> None:
        if self.served:
            remove_address_file(self.served)
            self.served = ""

    def _on_reconnected(self, reply: Reply) -> None:
        if not reply.ok:
            self._bury(reply.text)

    def _take_call(self) -> list[Event]:
        """If a service has answered, go over to it, and return what it has sent so far."""
        if not self._calling or not (events := self._calling[0].poll()):
            return []
        (client, address, then), self._calling = self._calling, None
        if isinstance(events[0], Died):
            client.close()
            then(Reply(0, False, events[0].reason))
            return []
        if not isinstance(own := self._worker, EarlyWorker):
            own = None
        if not self._parked:
            self._parked = (own, self._loaded, dict(self._standing))
        if own:
            own.send(Stop())
            own.wake, self._worker = lambda: None, None
        self._bury("The window has gone over to a service.", announce=False)
        self._address, self.service = address, client.address.place
        self._adopt(client)
        for command in list(self._standing.values()):
            if isinstance(command, Watch | WatchContacts):  # The rest would change it for all its clients.
                self.send(command)
        self.state_changed.emit()
        then(Reply(0, True, f"Connected to {self.service}."))
        return events

    def _stop_then(self, stopped: Callable[[], None]) -> None:
        if self._worker:
            self.send(Stop(), lambda _: stopped())
        else:
            stopped()

    def _end_client(self) -> None:
        worker, self._worker = self._worker, None
        self._pending.clear()
        self._readout_pause.stop()
        if worker:
            worker.wake = lambda: None
            worker.close()

    def _restore_robots(self, wanted: Model) -> None:
        if not self._worker:
            return
        commands: list[Command] = [Unload(name) for name in self.model.robot if name not in wanted.robot]
        missing = [robot for robot in wanted.robots if robot.name not in self.model.robot]
        commands += [Load(robot.file, alone=not wanted.file and robot is missing[0]) for robot in missing]
        for command in commands:
            self.send(command, (lambda _: self._restore_bases(wanted)) if command is commands[-1] else None)
        if not commands:
            self._restore_bases(wanted)

    def _restore_bases(self, wanted: Model) -> None:
        if not self._worker:
            return
        self._to_restore = None
        for robot in wanted.robots:
            was, now = wanted.body.get(robot.root), self.model.body.get(robot.root)
            if was and now and was.dynamical != now.dynamical:
                self.send(FreeBase(robot.name, was.dynamical))

    def _adopt(self, worker: EarlyWorker | RemoteClient) -> None:
        self._worker = worker
        worker.mailbox.frames_kept = _FRAMES_KEPT
        self._revision, self.frame = -1, None
        worker.wake = self._woken.emit
        self._woken.emit()

    def _poll(self) -> None:
        events = self._take_call()
        worker = self._worker
        events += worker.poll() if worker else []
        newest = next((event for event in reversed(events) if isinstance(event, Frame)), None)
        for event in events:
            if self._worker is not worker:  # An earlier event of this batch closed the window, or left the service.
                return
            match event:
                case Loaded():
                    self._take_model(event)
                case Frame() if event.revision == self._revision:
                    self.timeline.record(event)
                    if event is newest:
                        self._take_frame(event)
                case Samples():
                    self.sampled.emit(event)
                case Reply() if event.id in self._pending:
                    self._answer(*self._pending.pop(event.id), event)
                case Notice():
                    self.noticed.emit(event)
                case Progress():
                    self.progressed.emit(event)
                case Died():
                    self._bury(event.reason)

    def _take_model(self, loaded: Loaded) -> None:
        self.timeline.clear(keep_frames=not loaded.fresh and _frame_order(loaded.model) == _frame_order(self.model))
        self._loaded, self.model, self._revision, self.frame = loaded, loaded.model, loaded.revision, None
        self.loaded.emit(loaded)

    def _take_frame(self, frame: Frame) -> None:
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
        if isinstance(command, Serve) and not self.service:
            self.served = reply.text if reply.ok else ""
            self._serve = command if self.served else None
        self.replied.emit(command, reply)
        if isinstance(command, Load | Serve):
            self.state_changed.emit()
        if then:
            then(reply)

    def _bury(self, reason: str, *, announce: bool = True) -> None:
        unanswered = dict(self._pending)
        if isinstance(self._worker, EarlyWorker):
            self._end_serving()
        self._end_client()
        self.running = False
        if announce:
            self.died.emit(reason)
        self.state_changed.emit()
        for number, (_, then) in unanswered.items():
            if then:
                then(Reply(number, False, reason))
