"""The two WebSockets: a stream of chosen signals as JSON, and a window's link."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence

import msgspec
from aiohttp import WSCloseCode, WSMsgType, web

from sim_backend.commands.session import WatchSignals
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.sampling import components
from sim_backend.service import LINK_MESSAGE_BYTES, PROTOCOL
from sim_backend.service.api import from_json, to_json
from sim_backend.service.bridge import Bridge, NetworkClient
from sim_backend.service.guards import BODY_BYTES, RefusalError
from sim_backend.service.signals import bind
from sim_backend.worker import messages as m
from sim_backend.worker import wire
from sim_backend.worker.requests import ReceivedRequest
from sim_backend.worker.server import MOST_WATCHED

_UNREAD_REPLIES = 1000
"""A client that leaves more than this many replies unread is dropped."""
_HEARTBEAT = 20.0


class _Choice(msgspec.Struct, forbid_unknown_fields=True):
    signals: list[str]


@contextlib.asynccontextmanager
async def _forwarding(client: NetworkClient, send: Callable[[m.Event], Awaitable[None]]) -> AsyncIterator[None]:
    async def forward() -> None:
        with contextlib.suppress(ConnectionError):
            while True:
                for event in await client.events():
                    await send(event)

    task = asyncio.create_task(forward())
    try:
        yield
    finally:
        task.cancel()


class Sockets:
    """The WebSocket routes: `/api/stream` for programs, and `/api/link` for windows."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/stream", self._stream), web.get("/api/link", self._link)]

    async def _watch(self, names: Sequence[str]) -> m.Request:
        signals = await self._bridge.ask(lambda sim: components(sim, (bind(sim, name).name for name in names)))
        if len(signals) > MOST_WATCHED:
            raise LinkworkError(f"A stream carries at most {MOST_WATCHED} numbers a step, not {len(signals)}.")
        return m.Request(0, WatchSignals(tuple(signals)))

    async def _stream(self, request: web.Request) -> web.WebSocketResponse:
        watch = await self._watch(request.query.getall("name", []))
        socket = web.WebSocketResponse(max_msg_size=BODY_BYTES, compress=False)
        await socket.prepare(request)

        async def send(event: m.Event) -> None:
            if isinstance(event, m.Samples):
                columns = dict(zip(("time", *event.signals), event.rows.T, strict=True))
                await socket.send_frame(to_json(columns), WSMsgType.TEXT)

        async with self._bridge.visit(draws=False) as client, _forwarding(client, send):
            await self._bridge.submit(client, watch)
            async for message in socket:
                if message.type is WSMsgType.ERROR or client.mailbox.others_waiting > _UNREAD_REPLIES:
                    break
                try:
                    choice = from_json(message.data, _Choice, '{"signals": ["Joint1.pos"]}')
                    await self._bridge.submit(client, await self._watch(choice.signals))
                except (LinkworkError, RefusalError) as error:
                    await socket.send_json({"error": str(error)})
        return socket

    async def _link(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(
            protocols=(PROTOCOL,), max_msg_size=LINK_MESSAGE_BYTES, compress=False, heartbeat=_HEARTBEAT
        )
        if socket.can_prepare(request).protocol != PROTOCOL:
            raise LinkworkError(f"This is for a Linkwork window that speaks {PROTOCOL}. Use the same version for both.")
        await socket.prepare(request)
        async with (
            self._bridge.visit(draws=True) as client,
            _forwarding(client, lambda event: socket.send_bytes(wire.encode(event))),
        ):
            client.mailbox.frames_kept = 8
            async for message in socket:
                if message.type is WSMsgType.ERROR or client.mailbox.others_waiting > _UNREAD_REPLIES:
                    break
                try:
                    wanted = wire.decode(message.data, ReceivedRequest)
                except (msgspec.DecodeError, TypeError, ValueError, OverflowError, RecursionError) as error:
                    cause = f"That is no request: {error}".encode("ascii", "replace")[:120]
                    await socket.close(code=WSCloseCode.INVALID_TEXT, message=cause)
                    break
                # Awaiting each request applies back pressure, so a fast client cannot fill the memory.
                await self._bridge.submit(client, wanted)
        return socket
