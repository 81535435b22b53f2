"""Starting and stopping the service: its socket, its token and its thread."""

from __future__ import annotations

import asyncio
import errno
import ipaddress
import logging
import os
import secrets
import socket
import threading

from aiohttp import web
from aiohttp.http import HttpProcessingError

from sim_backend.model.source import LinkworkError
from sim_backend.service import LOOPBACK, guards
from sim_backend.service.addresses import Address, write_address_file
from sim_backend.service.api import Api
from sim_backend.service.bridge import Bridge
from sim_backend.service.pages import Pages
from sim_backend.service.pendant import Pendant
from sim_backend.service.sockets import Sockets
from sim_backend.worker.server import Server

_LOG = logging.getLogger(__name__)
# A malformed request gets its cause in the response, so its traceback is kept out of the log.
_LOG.addFilter(lambda record: not (record.exc_info and isinstance(record.exc_info[1], HttpProcessingError)))


def _listening_socket(listen: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ipaddress.ip_address(listen).version == 6 else socket.AF_INET
    except ValueError:
        raise LinkworkError(f'"{listen}" is not an address to listen on, such as 127.0.0.1 or 0.0.0.0.') from None
    if not 0 <= port <= 65535:
        raise LinkworkError(f"A port is a number from 0 to 65535, not {port}.")
    try:
        return socket.create_server((listen, port), family=family)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            message = f"Port {port} is in use, perhaps by another Linkwork. Choose another port, or 0 for any free one."
        else:
            message = f"The service cannot listen on port {port} of {listen}: {os.strerror(error.errno or 0)}."
        raise LinkworkError(message) from error


class ServiceHost:
    """Runs the web server on a thread of its own, from construction until `close`."""

    def __init__(self, server: Server, port: int, listen: str) -> None:
        listen = LOOPBACK if listen == "localhost" else listen
        token, bridge = secrets.token_urlsafe(24), Bridge(server)
        parts = (Pages(bridge, token), Api(bridge), Sockets(bridge), Pendant(bridge))
        routes = [route for part in parts for route in part.routes()]
        listener = _listening_socket(listen, port)
        port = listener.getsockname()[1]
        everywhere = ipaddress.ip_address(listen).is_unspecified
        local = Address(("::1" if ":" in listen else LOOPBACK) if everywhere else listen, port, token)
        self.link = Address(socket.gethostname(), port, token).link if everywhere else local.link
        try:
            self._address_file = write_address_file(local)
        except LinkworkError:
            listener.close()
            raise

        app = web.Application(middlewares=[guards.guard(token, listen)], client_max_size=guards.BODY_BYTES)
        app.add_routes(routes)
        app.on_response_prepare.append(_add_headers)
        self._loop, self._ending = asyncio.new_event_loop(), asyncio.Event()
        self._thread = threading.Thread(target=self._run, args=(app, listener), name="service", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._address_file.unlink(missing_ok=True)
        self._loop.call_soon_threadsafe(self._ending.set)
        self._thread.join(timeout=5)

    def _run(self, app: web.Application, listener: socket.socket) -> None:
        with listener, asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._serve(app, listener))

    async def _serve(self, app: web.Application, listener: socket.socket) -> None:
        # There is no access log, which would hold the token.
        runner = web.AppRunner(app, access_log=None, logger=_LOG, handler_cancellation=True, shutdown_timeout=0.05)
        await runner.setup()
        try:
            await web.SockSite(runner, listener).start()
            await self._ending.wait()
        finally:
            await runner.cleanup()


async def _add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    for name, value in guards.HEADERS.items():
        response.headers.setdefault(name, value)
