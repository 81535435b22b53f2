"""Access control: which commands the network may give, and who may call the service."""

from __future__ import annotations

import asyncio
import hmac
import ipaddress
import socket
from collections.abc import Collection
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.syntax import split_line
from sim_backend.commands.table import COMMANDS
from sim_backend.model.source import LinkworkError
from sim_backend.templates import render

BODY_BYTES = 64 * 2**10
REQUESTS_AT_ONCE = 64
"""Open WebSockets count too."""
BODY_SECONDS = 5.0
"""A body must arrive in this time. Until it has, its request does not count as open."""

ALLOWED_WORDS = frozenset(word for word, command in COMMANDS.items() if command.network)
_LONGEST_TEXT = 2000

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # Links carry the token. With no referrer at all, Origin may be sent as null.
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class RefusalError(Exception):
    """A refused request, with the HTTP status to answer it with."""

    def __init__(self, status: int, cause: str) -> None:
        super().__init__(cause)
        self.status = status


def check_command(command: Command) -> None:
    """Refuse a command unless its class says that the network may give it."""
    if isinstance(command, Console):
        if len(command.line) > _LONGEST_TEXT:
            raise LinkworkError(f"A command may have at most {_LONGEST_TEXT} characters.")
        for word in split_line(command.line)[:1]:
            if word.lower() not in ALLOWED_WORDS:
                raise LinkworkError(
                    f'A service does not take "{word}" over the network. It takes {", ".join(sorted(ALLOWED_WORDS))}.'
                )
    elif not command.network:
        raise LinkworkError(
            f"A service does not take {type(command).__name__} over the network, so that nobody can reach its files. "
            "Disconnect to work on a simulation of your own."
        )


def host_is_ours(header: str, listen: str) -> bool:
    """Whether a Host header names this computer. A foreign name that merely resolves to it is a rebinding attack.

    Any port will do, since a tunnel may lead here from another.
    """
    try:
        name = urlsplit(f"//{header}").hostname or ""
    except ValueError:
        return False
    beyond_loopback = not ipaddress.ip_address(listen).is_loopback
    try:
        return "@" not in header and (ipaddress.ip_address(name).is_loopback or beyond_loopback)
    except ValueError:
        own = socket.gethostname().lower()
        names: Collection[str] = ("localhost", own, f"{own}.local") if beyond_loopback else ("localhost",)
        return "@" not in header and name in names


def _check_caller(request: web.Request, token: str, listen: str) -> None:
    host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
    if not host_is_ours(host, listen):
        raise RefusalError(403, "The Host header does not name this computer. Use the link that the service printed.")
    if origin is not None and origin.lower() != f"http://{host.lower()}":
        raise RefusalError(403, "The Origin header is another site's. Only the service's own pages may call it.")
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    given = bearer.strip() if scheme.lower() == "bearer" else request.query.get("token", "")
    if not (given.isascii() and hmac.compare_digest(given, token)):
        raise RefusalError(
            401,
            f"The token is {'wrong' if given else 'missing'}. Use the link that the service printed, or send its "
            'token as "Authorization: Bearer TOKEN".',
        )


async def _receive_body(request: web.Request) -> None:
    try:
        if request.body_exists:
            await asyncio.wait_for(request.read(), BODY_SECONDS)
    except TimeoutError:
        raise RefusalError(408, f"The body did not arrive within {BODY_SECONDS:g} s.") from None


def _refusal(request: web.Request, status: int, cause: str, token: str) -> web.Response:
    """Return a page to a person in a browser, and `{"error": CAUSE}` to a program."""
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
    if request.path.startswith("/api/") or "text/html" not in request.headers.get("Accept", ""):
        return web.json_response({"error": cause}, status=status, headers=headers)
    # The style sheet needs the token, so this page has its own. A caller who lacks the token is not given it.
    headers["Content-Security-Policy"] = "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    page = render("service/refusal.html", status=status, cause=cause, token="" if status in (401, 403) else token)
    return web.Response(text=page, status=status, content_type="text/html", headers=headers)


def guard(token: str, listen: str) -> Middleware:
    """Return the check that every request passes. It also gives every refusal its form."""
    open_requests = 0

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        nonlocal open_requests
        try:
            _check_caller(request, token, listen)
            await _receive_body(request)
            if open_requests >= REQUESTS_AT_ONCE:
                raise RefusalError(429, f"More than {REQUESTS_AT_ONCE} requests and streams are open at once.")
            open_requests += 1
            try:
                return await handler(request)
            finally:
                open_requests -= 1
        except RefusalError as refusal:
            status, cause = refusal.status, str(refusal)
        except LinkworkError as error:
            status, cause = 400, str(error)
        except web.HTTPRequestEntityTooLarge:
            status, cause = 413, f"The body is larger than the limit of {BODY_BYTES // 1024} KiB."
        except web.RequestPayloadError:
            status, cause = 400, "The body does not fit its Content-Encoding or its length."
        except web.HTTPNotFound:
            status, cause = 404, f"There is nothing at {request.path}. Start from /directory or /api/robots."
        except web.HTTPMethodNotAllowed as error:
            status, cause = 405, f"{request.path} takes {', '.join(sorted(error.allowed_methods))}."
        except web.HTTPClientError as error:
            status, cause = error.status, error.text or error.reason
        return _refusal(request, status, cause, token)

    return check
