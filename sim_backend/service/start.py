"""Starting the service, which imports its libraries only then."""

from __future__ import annotations

from sim_backend.worker.server import Server, Service


def start_service(server: Server, port: int, listen: str) -> Service:
    from sim_backend.service.host import ServiceHost  # aiohttp takes a quarter of a second to import.

    return ServiceHost(server, port, listen)
