"""The panels' one way to the simulation: the worker's client, with Qt signals."""

from __future__ import annotations

from collections.abc import Callable

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from sim_backend.model.scene import Model
from sim_backend.runtime.messages import (
    Command,
    Died,
    Frame,
    Inputs,
    Load,
    Loaded,
    Notice,
    Reply,
    Reread,
    SetSpeed,
    Unload,
    WatchContacts,
)
from widgets.worker import EarlyWorker

READOUT_INTERVAL_MS = 66
"""Nobody reads numbers that change faster, and text costs more to draw than it seems."""

_STANDING_ORDERS = (SetSpeed, WatchContacts, Reread)
Then = Callable[[Reply], None]


class SimulationLink(QObject):
    """Outlives any one worker. `frame` is None, or fits `model`."""

    loaded = Signal(Loaded)
    frame_arrived = Signal(Frame)
    readouts_due = Signal(Frame)
    """Like `frame_arrived`, but only a few times a second. The last frame of a burst is never left out."""
    state_changed = Signal()
    """One of `running`, `alive` and `loading` has changed."""
    started = Signal()
    replied = Signal(object, Reply)
    """A command and its outcome."""
    noticed = Signal(Notice)
    died = Signal(str)
    _woken = Signal()

    def __init__(self, worker: EarlyWorker, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self.model = Model()
        self.frame: Frame | None = None
        self.running = False
        self._worker: EarlyWorker | None = None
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
        if not self._worker and isinstance(command, Load):
            # Opening something else is the way out when what was loaded kills every new worker.
            self.restart(restore=not command.alone)
        if self._worker:
            number = self._worker.send(command)
            if not isinstance(command, Inputs):
                self._pending[number] = (command, then)
            if isinstance(command, Load):
                self.state_changed.emit()
        elif not isinstance(command, (Inputs, *_STANDING_ORDERS)):
            self._answer(command, then, Reply(0, False, "The simulation process has ended. Restart it first."))

    def restart(self, *, restore: bool = True) -> None:
        """Start a new worker in place of one that has died or hangs, and load into it what the last one held."""
        if self._worker:
            self._bury("The simulation process was restarted.", announce=False)
        wanted = self._to_restore = (self._to_restore or self.model) if restore else None
        self._adopt(EarlyWorker(trust=self._trust))
        for command in list(self._standing.values()):
            self.send(command)
        self.state_changed.emit()
        if wanted and wanted.file:
            self.send(Load(wanted.file, alone=True), lambda _: self._restore_robots(wanted))
        elif wanted:
            self.model = Model()
            self._restore_robots(wanted)

    def close(self) -> None:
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
            self.send(command, self._finish_restoring if command is commands[-1] else None)
        if not commands:
            self._finish_restoring()

    def _finish_restoring(self, _reply: Reply | None = None) -> None:
        if self._worker:
            self._to_restore = None

    def _adopt(self, worker: EarlyWorker) -> None:
        self._worker = worker
        self._revision, self.frame = -1, None
        worker.wake = self._woken.emit
        self._woken.emit()

    def _poll(self) -> None:
        for event in self._worker.poll() if self._worker else ():
            if not self._worker:  # An earlier event of this batch closed the window.
                return
            match event:
                case Loaded():
                    self.model, self._revision, self.frame = event.model, event.revision, None
                    self.loaded.emit(event)
                case Frame() if event.revision == self._revision:
                    self._take_frame(event)
                case Reply() if event.id in self._pending:
                    self._answer(*self._pending.pop(event.id), event)
                case Notice():
                    self.noticed.emit(event)
                case Died():
                    self._bury(event.reason)

    def _take_frame(self, frame: Frame) -> None:
        self.frame = frame
        self.frame_arrived.emit(frame)
        if frame.running != self.running:
            self.running = frame.running
            self.state_changed.emit()
            if frame.running:
                self.started.emit()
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

    def _bury(self, reason: str, *, announce: bool = True) -> None:
        unanswered = dict(self._pending)
        self.close()
        self.running = False
        if announce:
            self.died.emit(reason)
        self.state_changed.emit()
        for number, (_, then) in unanswered.items():
            if then:
                then(Reply(number, False, reason))
