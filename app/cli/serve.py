"""`linkwork serve`: simulate in real time without a window, for the service."""

from __future__ import annotations

import contextlib
import signal
import sys
from collections.abc import Mapping

from sim_backend.libraries import compile_all
from sim_backend.runtime.subsystems.control import Control
from sim_backend.service.start import start_service
from sim_backend.streams import claim_stdout
from sim_backend.worker.messages import Event, NoticeEvent
from sim_backend.worker.server import Server


def serve(source: str, port: int, listen: str, variables: Mapping[str, str], *, trust: bool = False) -> None:
    """Print the link, alone, on standard output, and serve until Ctrl+C."""
    with claim_stdout() as output:
        server = Server(_tell, draws=False)
        controllers = server.sim.subsystem(Control).controllers
        controllers.host, controllers.trust_all = "command", trust
        server.sim.load(source, variables=variables)
        controllers.require_consent()
        for problem in server.sim.problems:
            print(f"warning: {problem}", file=sys.stderr)
        compile_all()  # No request could be answered during a compilation.
        server.sim.running = True
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        with contextlib.closing(start_service(server, port, listen)) as service, contextlib.suppress(KeyboardInterrupt):
            print("Serving until Ctrl+C. Whoever has this link can drive the simulation:", file=sys.stderr)
            output.write(f"{service.link}\n".encode())
            output.flush()
            server.serve()


def _tell(event: Event) -> None:
    if isinstance(event, NoticeEvent):
        print(f"warning: {event.problem}", file=sys.stderr)
