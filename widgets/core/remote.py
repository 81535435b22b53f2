"""The link to a remote service, during which the window's own simulation waits."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace
from PySide6.QtCore import QObject, Qt, Signal

from sim_backend.commands.base import Command
from sim_backend.commands.files import Load, Reread
from sim_backend.commands.run import Stop
from sim_backend.commands.session import GiveWay, WatchContacts, WatchSignals
from sim_backend.model.source import LinkworkError
from sim_backend.service.addresses import resolve, stable_name
from sim_backend.worker.messages import Died, Loaded, Reply
from widgets.core.client import Outage, SimulationClient, SimulationHost, Then, Transport

if TYPE_CHECKING:
    from sim_backend.service.remote import RemoteClient


class _Attempt(NamedTuple):
    """A connection that the service has not answered yet."""

    transport: RemoteClient
    address: str
    then: Then


class _Suspended(NamedTuple):
    """The window's own simulation, as it was left. Its transport is None if its worker had died."""

    host: SimulationHost
    transport: Transport | None
    loaded: Loaded
    persistent: dict[type, Command]


class ServiceLink(QObject):
    """The host of a remote simulation. It switches the client over to a service, and back again."""

    editable = False
    _woken = Signal()

    def __init__(self, client: SimulationClient) -> None:
        super().__init__(client)
        self.place = ""
        """The window is connected to this host and port, or was until the link dropped."""
        self._client = client
        self._address = ""
        self._attempt: _Attempt | None = None
        self._suspended: _Suspended | None = None
        self._woken.connect(self._poll_attempt, Qt.ConnectionType.QueuedConnection)
        client.closing.connect(self._close)

    @property
    def status(self) -> str:
        return f"Connected to {self.place}" if self._client.alive else self.outage.summary

    @property
    def outage(self) -> Outage:
        advice, refusal = "Reconnect, or choose Simulation > Disconnect.", "Reconnect, or disconnect, first."
        return Outage(f"The link to {self.place} has dropped", "Reconnect", advice, refusal)

    def intercept(self, command: Command) -> Reply | None:
        if isinstance(command, Reread):  # The documents belong to the window's own simulation.
            text = "Edits do not reach a service. They will apply to your own simulation when you disconnect."
            return Reply(0, not command.texts, text if command.texts else "")
        if isinstance(command, GiveWay):  # A service must not slow down for one of its clients.
            return Reply(0, True)
        if isinstance(command, Load) and not self._client.alive:
            self.disconnect_service()
        return None

    def recover(self) -> None:
        self.connect_service(self._address, self._on_reconnected)

    def connect_service(self, address: str, then: Then) -> None:
        """Work on a service's simulation. Nothing changes unless the service answers."""
        from sim_backend.service.remote import RemoteClient  # aiohttp is slow to import.

        self.cancel_attempt()
        try:
            found = resolve(address)
            self._attempt = _Attempt(RemoteClient(found, self._woken.emit), stable_name(found), then)
        except LinkworkError as error:
            then(Reply(0, False, str(error), error.problems))

    def cancel_attempt(self) -> None:
        attempt, self._attempt = self._attempt, None
        if attempt:
            attempt.transport.close()

    def disconnect_service(self) -> None:
        """Go back to the window's own simulation, as it was left."""
        self.cancel_attempt()
        client, own = self._client, self._suspended
        if not own:
            return
        client.end_transport("The window has left the service.", announce=False)
        self._suspended, self.place, client.host = None, "", own.host
        if own.transport:
            client.attach(own.transport, own.host)
            missed = [it for kind, it in client.persistent.items() if it is not own.persistent.get(kind)]
            for command in (*missed, Stop()):  # The reply to any command brings a frame.
                client.send(command)
        client.show_model(replace(own.loaded, fresh=True))
        if not own.transport:
            own.host.recover()
        client.state_changed.emit()

    def _on_reconnected(self, reply: Reply) -> None:
        if not reply.ok:
            self._client.end_transport(reply.text)

    def _poll_attempt(self) -> None:
        """Switch the client over to a service that has answered."""
        client, attempt = self._client, self._attempt
        if not attempt or not (events := attempt.transport.poll()):
            return
        self._attempt = None
        if isinstance(events[0], Died):
            attempt.transport.close()
            attempt.then(Reply(0, False, events[0].reason))
            return
        if not self._suspended:
            self._suspended = _Suspended(client.host, client.detach(), client.last_loaded, dict(client.persistent))
            if self._suspended.transport:
                self._suspended.transport.send(Stop())
        client.end_transport("The window has gone over to a service.", announce=False)
        self._address, self.place = attempt.address, attempt.transport.address.place
        client.attach(attempt.transport, self)
        for command in list(client.persistent.values()):
            # The others would change the service for all its clients.
            if isinstance(command, WatchSignals | WatchContacts):
                client.send(command)
        client.state_changed.emit()
        attempt.then(Reply(0, True, f"Connected to {self.place}."))
        client.dispatch(events)

    def _close(self) -> None:
        self.cancel_attempt()
        if self._suspended and self._suspended.transport:
            self._suspended.transport.close()
        self._suspended = None
