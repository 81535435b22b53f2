"""Recovery from a crash of the window's own worker."""

from __future__ import annotations

from urllib.parse import urlsplit

from PySide6.QtCore import QObject

from sim_backend.commands.base import Command
from sim_backend.commands.files import FreeBase, Load, Unload
from sim_backend.commands.session import Serve
from sim_backend.model.scene import Model
from sim_backend.service.addresses import remove_address_file
from sim_backend.worker.messages import Reply
from widgets.core.client import Outage, SimulationClient, Transport
from widgets.core.early_worker import EarlyWorker


class CrashRecovery(QObject):
    """The host of a local simulation. It replaces a dead worker, and restores what that had loaded and served."""

    editable = True
    outage = Outage(
        "The simulation process has ended", "Restart", "Restart brings back what was loaded.", "Restart it first."
    )

    def __init__(self, client: SimulationClient, worker: EarlyWorker) -> None:
        super().__init__(client)
        self.worker = worker
        self.service_url = ""
        """The worker's web service has this address, token included, while it is on."""
        self._client = client
        self._serve: Serve | None = None
        self._to_restore: Model | None = None
        client.attach(worker, self)
        client.replied.connect(self._on_reply)
        client.transport_ended.connect(self._on_transport_ended)
        client.closing.connect(self._withdraw_service)

    @property
    def status(self) -> str:
        return f"Serving on {urlsplit(self.service_url).netloc}" if self.service_url else ""

    def intercept(self, command: Command) -> Reply | None:
        if isinstance(command, Load) and not self._client.alive:
            # Opening something else is the way out when what was loaded kills every new worker.
            self.recover(restore=not command.alone)
        return None

    def recover(self, *, restore: bool = True) -> None:
        """Start a new worker in place of one that has died or hangs. With `restore`, load what that one held."""
        client = self._client
        if client.alive:
            client.end_transport("The simulation process was restarted.", announce=False)
        wanted = self._to_restore = (self._to_restore or client.model) if restore else None
        self.worker = EarlyWorker(trust=self.worker.trust)
        client.attach(self.worker, self)
        for command in (*client.persistent.values(), *([self._serve] if self._serve else [])):
            client.send(command)
        client.state_changed.emit()
        if wanted and wanted.file:
            client.send(Load(wanted.file, alone=True), lambda _: self._restore_robots(wanted))
        elif wanted:
            client.model = Model()
            self._restore_robots(wanted)

    def _restore_robots(self, wanted: Model) -> None:
        client = self._client
        if not client.alive:
            return
        commands: list[Command] = [Unload(name) for name in client.model.robot if name not in wanted.robot]
        missing = [robot for robot in wanted.robots if robot.name not in client.model.robot]
        commands += [Load(robot.file, alone=not wanted.file and robot is missing[0]) for robot in missing]
        for command in commands:
            client.send(command, (lambda _: self._restore_bases(wanted)) if command is commands[-1] else None)
        if not commands:
            self._restore_bases(wanted)

    def _restore_bases(self, wanted: Model) -> None:
        if not self._client.alive:
            return
        self._to_restore = None
        for robot in wanted.robots:
            was, now = wanted.body.get(robot.root), self._client.model.body.get(robot.root)
            if was and now and was.dynamical != now.dynamical:
                self._client.send(FreeBase(robot.name, was.dynamical))

    def _on_reply(self, command: Command, reply: Reply) -> None:
        if isinstance(command, Serve) and self._client.host is self:
            self.service_url = reply.text if reply.ok else ""
            self._serve = command if self.service_url else None
            self._client.state_changed.emit()

    def _on_transport_ended(self, transport: Transport) -> None:
        if transport is self.worker:
            self._withdraw_service()

    def _withdraw_service(self) -> None:
        """Take the service off the list of running ones, which a dead worker cannot do for itself."""
        if self.service_url:
            remove_address_file(self.service_url)
            self.service_url = ""
