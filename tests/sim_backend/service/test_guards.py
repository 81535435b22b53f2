import asyncio
import contextlib
import socket

import aiohttp
import pytest

from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.files import Load, Reread
from sim_backend.commands.session import Serve
from sim_backend.commands.table import COMMANDS
from sim_backend.model.source import LinkworkError
from sim_backend.service import PROTOCOL
from sim_backend.service.guards import ALLOWED_WORDS, check_command, host_is_ours

PLACES = [
    ("GET", "/directory"),
    ("GET", "/robots/lbr3"),
    ("GET", "/machine.js"),
    ("GET", "/scene"),
    ("GET", "/api/pendant"),
    ("GET", "/api/cameras/eye"),
    ("GET", "/api/robots"),
    ("GET", "/api/stream"),
    ("GET", "/api/link"),
    ("POST", "/api/run"),
    ("GET", "/nowhere"),
]


@pytest.mark.parametrize(("method", "path"), PLACES)
def test_a_request_needs_the_token_our_host_and_our_origin(service, method, path):
    assert service.request(method, path, token=False)[0] == 401
    assert service.request(method, f"{path}?token=%C3%A9{service.token}", token=False)[0] == 401
    for origin in ("http://elsewhere.invalid", "null", f"http://127.0.0.1:{service.port + 1}"):
        assert service.request(method, path, headers={"Origin": origin})[0] == 403
    assert service.request(method, path, headers={"Host": f"elsewhere.invalid:{service.port}"})[0] == 403
    assert not service.call("GET", "robots")["running"]


@pytest.mark.parametrize(
    ("header", "listen", "ours"),
    [
        ("localhost:8000", "127.0.0.1", True),
        ("[::1]:50000", "127.0.0.1", True),
        ("192.0.2.1:50000", "127.0.0.1", False),
        ("192.0.2.1:50000", "0.0.0.0", True),
        ("127.0.0.1.elsewhere.invalid", "0.0.0.0", False),
        ("elsewhere.invalid@localhost", "127.0.0.1", False),
        ("", "127.0.0.1", False),
    ],
)
def test_a_host_header_must_name_this_computer(header, listen, ours):
    assert host_is_ours(header, listen) is ours


@pytest.mark.parametrize(
    ("method", "path", "body", "status", "cause"),
    [
        ("POST", "/api/signals", b"{", 400, "must be JSON"),
        ("POST", "/api/signals", b'{"\xff": 1}', 400, "must be JSON"),
        ("POST", "/api/signals", b"[" * 60_000, 400, "must be JSON"),
        ("POST", "/api/signals", b" " * 70_000, 413, "64 KiB"),
        ("POST", "/api/signals", {"Joint1.targetpos": [1, 2]}, 400, "one number"),
        ("POST", "/api/signals", {"Joint1.targetpos": "inf"}, 400, "finite"),
        ("POST", "/api/signals", {"Joint9.pos": 1}, 404, "no signal"),
        ("POST", "/api/step", {"count": -1}, 400, "count"),
        ("POST", "/api/run", {"seconds": 1}, 400, "seconds"),
        ("PUT", "/api/joints/Joint1", {}, 400, "either"),
        ("PUT", "/api/joints/Joint1", {"pos": "fifty"}, 400, "fifty"),
        ("GET", "/api/robots/lbr", None, 404, 'Did you mean "lbr3"'),
        ("GET", "/api/run", None, 405, "POST"),
        ("GET", "/api/stream?name=Joint1.pos", None, 400, "WebSocket"),
        ("GET", "/page.html", None, 404, "nothing at"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_request_is_told_its_cause(service, method, path, body, status, cause):
    found, answer = service.request(method, path, body)
    assert found == status
    assert cause in answer["error"]


def test_stalled_bodies_block_nobody_and_are_given_up(service):
    head = f"POST /api/signals?token={service.token} HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{{"
    with contextlib.ExitStack() as stack:
        stalled = [stack.enter_context(socket.create_connection(("127.0.0.1", service.port), 60)) for _ in range(70)]
        for connection in stalled:
            connection.sendall(head.encode())
        assert service.get("time") == 0
        assert all(b" 408 " in connection.recv(100) for connection in stalled)


def test_what_is_not_http_gets_a_400(service):
    with socket.create_connection(("127.0.0.1", service.port)) as connection:
        connection.sendall(b"hello there\r\n\r\n")
        assert b" 400 " in connection.recv(100)


def test_a_link_that_sends_no_request_is_closed_with_the_cause(service):
    async def babble():
        async with aiohttp.ClientSession() as session:
            link = await session.ws_connect(f"{service.root}/api/link?token={service.token}", protocols=[PROTOCOL])
            await link.send_bytes(b"\x01")
            while (message := await link.receive()).type is aiohttp.WSMsgType.BINARY:
                pass
            return message.extra

    assert "no request" in asyncio.run(babble())
    assert service.get("time") == 0


def test_whatever_is_not_listed_is_refused():
    class Later(Command, frozen=True):
        pass

    assert COMMANDS.keys() > ALLOWED_WORDS
    assert not any(COMMANDS[word].argument in ("file", "source") for word in ALLOWED_WORDS)
    lines = ("load rhex", "SAVE", '"play" a.csv', "forget lbr3", "assemble lbr3", "trust lbr3", "q")
    for command in (Later(), Load("rhex"), Reread({}), Serve(0), *map(Console, lines)):
        with pytest.raises(LinkworkError, match="over the network"):
            check_command(command)
