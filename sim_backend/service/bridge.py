"""The bridge from the service's thread to the simulation's thread. The simulation never waits for the service."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from typing import TypeVar

from sim_backend.commands.base import Command
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.simulator import Simulator
from sim_backend.service.guards import check_command
from sim_backend.worker import messages as m
from sim_backend.worker.mailbox import Mailbox
from sim_backend.worker.peers import Peer
from sim_backend.worker.server import Server

Result = TypeVar("Result")


class NetworkClient:
    """One client on the network. Its events wait in a bounded mailbox for as long as it is slow to take them."""

    def __init__(self, *, draws: bool) -> None:
        self._loop, self._events_ready = asyncio.get_running_loop(), asyncio.Event()
        self.mailbox = Mailbox(self._wake)
        self.peer = Peer(self.mailbox.post, draws=draws)

    async def events(self) -> list[m.Event]:
        await self._events_ready.wait()
        self._events_ready.clear()
        return self.mailbox.take()

    def _wake(self) -> None:
        with contextlib.suppress(RuntimeError):  # The service has ended, and this client is about to leave.
            self._loop.call_soon_threadsafe(self._events_ready.set)


class Bridge:
    """Lets the service's coroutines call into the simulation's thread, between steps."""

    def __init__(self, server: Server) -> None:
        self._server = server

    async def ask(self, function: Callable[[Simulator], Result], *, changes: bool = False) -> Result:
        """Call a function between two steps. If it `changes` anything, the other clients are told."""
        future: Future[Result] = Future()

        def call() -> None:
            if not future.set_running_or_notify_cancel():
                return
            try:
                future.set_result(function(self._server.sim))
            except Exception as error:  # Whatever a request causes is that request's, and must not end the run.
                future.set_exception(error)
            if changes:
                self._announce_change()

        self._server.requests.put(call)
        return await asyncio.wrap_future(future)

    def tell(self, change: Callable[[Simulator], bool]) -> None:
        """Have a function called between two steps, even if the request ends. It returns whether it did anything."""
        self._server.requests.put(lambda: self._announce_change() if change(self._server.sim) else None)

    def _announce_change(self) -> None:
        self._server.checkpoints.note_change()
        self._server.publish()

    async def submit(self, client: NetworkClient, request: m.Request) -> None:
        """Pass on a command, if the network may give it. The reply goes to the visitor's mailbox."""
        try:
            check_command(request.command)
        except LinkworkError as error:
            client.mailbox.post(m.Reply(request.id, False, str(error), error.problems))
        else:
            await self.ask(lambda _: self._server.handle(client.peer, request))

    async def command(self, command: Command) -> m.Reply:
        """Carry out one command to its end."""
        client = NetworkClient(draws=False)
        await self.submit(client, m.Request(0, command))
        while True:
            for event in await client.events():
                if isinstance(event, m.Reply):
                    return event

    @contextlib.asynccontextmanager
    async def visit(self, *, draws: bool) -> AsyncIterator[NetworkClient]:
        server, client = self._server, NetworkClient(draws=draws)
        server.requests.put(lambda: server.join(client.peer))
        try:
            yield client
        finally:
            server.requests.put(lambda: server.leave(client.peer))
