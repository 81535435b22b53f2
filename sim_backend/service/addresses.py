"""The addresses of services.

Each service writes a private address file, from which a window gets its port and token.
"""

from __future__ import annotations

import contextlib
import ipaddress
import os
import socket
from pathlib import Path
from typing import Literal
from urllib.parse import parse_qs, quote, urlsplit

import msgspec

from sim_backend.folders import home
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.service import DEFAULT_PORT, LOOPBACK


class Address(msgspec.Struct, frozen=True):
    """The host, port and access token of a service."""

    host: str
    port: int
    token: str
    format: Literal[1] = 1

    @property
    def place(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def link(self) -> str:
        return f"http://{self.place}/directory?token={quote(self.token)}"


def network_hosts(host: str) -> list[str]:
    """Return the addresses by which other devices may reach a service whose link names `host`, the likeliest first.

    A service that listens everywhere names this computer, and a phone can seldom look that name up.
    """
    import psutil

    with contextlib.suppress(ValueError):
        return [] if ipaddress.ip_address(host).is_loopback else [host]
    up = {name for name, state in psutil.net_if_stats().items() if state.isup}
    cards = (it for name, addresses in psutil.net_if_addrs().items() if name in up for it in addresses)
    found = [ipaddress.IPv4Address(it.address) for it in cards if it.family == socket.AF_INET]
    # Containers and virtual machines mostly take their networks from 172.16.0.0/12.
    found.sort(key=lambda it: (it.is_link_local, it in ipaddress.IPv4Network("172.16.0.0/12")))
    return [*(str(it) for it in found if not it.is_loopback), host]


def _folder() -> Path:
    return home() / "services"


def write_address_file(address: Address) -> Path:
    """Write the address to a file that only this user can read, and return that file."""
    file = _folder() / f"{address.port}.json"
    try:
        _folder().mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        with os.fdopen(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            stream.write(msgspec.json.encode(address))
    except OSError as error:
        raise LinkworkError(Problem(f"The service's token cannot be saved: {error.strerror}.", str(file))) from error
    return file


def _saved_addresses() -> list[Address]:
    found = []
    for file in sorted(_folder().glob("*.json")):
        with contextlib.suppress(OSError, msgspec.DecodeError):  # The service has just ended, or is newer.
            found.append(msgspec.json.decode(file.read_bytes(), type=Address))
    return found


def stable_name(address: Address) -> str:
    """Return text that finds the service again after a restart, which gives one of the user's own a new token."""
    return next((noted.place for noted in _saved_addresses() if noted.token == address.token), address.link)


def remove_address_file(link: str) -> None:
    """Delete the address file of a service whose process has ended."""
    for address in _saved_addresses():
        if address.token in link:
            (_folder() / f"{address.port}.json").unlink(missing_ok=True)


def running_services() -> list[Address]:
    """Return this user's services on this computer, and delete the address files of those that were killed."""
    found = []
    for address in _saved_addresses():
        try:
            socket.create_connection((address.host, address.port), timeout=0.2).close()
            found.append(address)
        except ConnectionRefusedError:
            (_folder() / f"{address.port}.json").unlink(missing_ok=True)
        except OSError:
            continue
    return found


def resolve(text: str) -> Address:
    """Return the address that a printed link, `HOST`, `HOST:PORT` or a bare port stands for."""
    text = text.strip()
    try:
        url = urlsplit(text if "//" in text else f"//{LOOPBACK}:{text}" if text.isdecimal() else f"//{text}")
        host, port = url.hostname, url.port or DEFAULT_PORT
    except ValueError:
        host = None
    if not host or any(character.isspace() for character in host):
        raise LinkworkError(f'"{text}" is not an address. Give a port, HOST:PORT, or the link that a service printed.')
    if token := parse_qs(url.query).get("token"):
        return Address(host, port, token[0])
    for noted in _saved_addresses():  # A saved token is sent only to the host and port saved with it.
        if noted.port == port and noted.host == (LOOPBACK if host == "localhost" else host):
            return noted
    raise LinkworkError(
        f"No service of yours runs at {Address(host, port, '').place}. For one on another computer, or another "
        "user's, paste the whole link that it printed."
    )
