"""A client of a service, which a window uses as it uses the client of its own worker."""

from __future__ import annotations

import asyncio
import contextlib
import itertools
import threading
from collections.abc import Callable
from pathlib import Path

import aiohttp
import msgspec

from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.playback import Play
from sim_backend.commands.syntax import split_line
from sim_backend.formats.data.tables import read_table
from sim_backend.model.source import LinkworkError
from sim_backend.service import LINK_MESSAGE_BYTES, PROTOCOL
from sim_backend.service.addresses import Address
from sim_backend.worker import messages as m
from sim_backend.worker import wire
from sim_backend.worker.mailbox import Mailbox

_CONNECT_SECONDS = 10.0
_HEARTBEAT = 6.0
"""A link that has been silent for this long, and for half as long again after a ping, counts as dropped."""
_MODEL_BYTES = 2**30


class RemoteClient:
    """One connection to a service. Its first event is `Loaded`, or `Died` with the reason why it could not connect."""

    pid = None

    def __init__(self, address: Address, wake: Callable[[], None] = lambda: None) -> None:
        self.address, self.wake = address, wake
        self.mailbox = Mailbox(lambda: self.wake())
        self._ids = itertools.count(1)
        self._outbox: asyncio.Queue[m.Request] = asyncio.Queue()
        self._loop = asyncio.new_event_loop()
        self._task = self._loop.create_task(self._receive())
        self._thread = threading.Thread(target=self._run, name="link", daemon=True)
        self._thread.start()

    def send(self, command: Command) -> int:
        request = m.Request(next(self._ids), command)
        self._soon(lambda: self._outbox.put_nowait(request))
        return request.id

    def poll(self) -> list[m.Event]:
        return self.mailbox.take()

    def close(self) -> None:
        self._soon(self._task.cancel)
        self._thread.join(timeout=2)

    def _soon(self, call: Callable[[], object]) -> None:
        with contextlib.suppress(RuntimeError):  # The link has dropped, which its last event says.
            self._loop.call_soon_threadsafe(call)

    def _run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop), contextlib.suppress(asyncio.CancelledError):
            self.mailbox.post(m.Died(self._loop.run_until_complete(self._task)))

    async def _receive(self) -> str:
        """Connect, post the service's events until the connection ends, and return why it ended."""
        place = self.address.place
        try:
            async with aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(total=_CONNECT_SECONDS)) as session:
                socket = await session.ws_connect(
                    f"http://{place}/api/link",
                    headers={"Authorization": f"Bearer {self.address.token}"},
                    protocols=(PROTOCOL,),
                    heartbeat=_HEARTBEAT,
                    max_msg_size=_MODEL_BYTES,
                )
                writer = asyncio.create_task(self._write(socket))
                try:
                    async for message in socket:
                        if message.type is aiohttp.WSMsgType.BINARY:
                            self.mailbox.post(wire.decode(message.data, m.Event))
                finally:
                    writer.cancel()
        except aiohttp.WSServerHandshakeError as error:
            if error.status in (401, 403):
                return f"The service at {place} refused the {'token' if error.status == 401 else 'address'}."
            return f"What answers at {place} is not a service of this version of Linkwork (status {error.status})."
        except msgspec.DecodeError:
            return f"What answers at {place} is not a service of this version of Linkwork."
        except (aiohttp.ClientError, OSError, ValueError):
            return f"No service answers at {place}."
        return f"The link to {place} has dropped."

    async def _write(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                request = await self._outbox.get()
                try:
                    data = await self._encoded(request)
                except LinkworkError as error:
                    self.mailbox.post(m.Reply(request.id, False, str(error), error.problems))
                else:
                    await socket.send_bytes(data)

    async def _encoded(self, request: m.Request) -> bytes:
        """A service reads no files, so a table that is to be played is read here and sent."""
        words = split_line(request.command.line) if isinstance(request.command, Console) else []
        if len(words) > 1 and words[0].lower() == "play":
            table = await asyncio.to_thread(read_table, Path(" ".join(words[1:])).expanduser())
            request = m.Request(request.id, Play(table))
        if len(data := wire.encode(request)) >= LINK_MESSAGE_BYTES:
            raise LinkworkError(f"This is too large to send to a service. The limit is {LINK_MESSAGE_BYTES >> 20} MiB.")
        return data
