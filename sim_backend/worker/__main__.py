"""The simulation's own process. Requests arrive on standard input, and events leave on standard output."""

from __future__ import annotations

import contextlib
import functools
import os
import queue
import signal
import sys
import threading
from pathlib import Path

from sim_backend.control.watchdog import Watchdog
from sim_backend.runtime.subsystems.control import Control
from sim_backend.service.start import start_service
from sim_backend.streams import claim_stdout
from sim_backend.worker.messages import Request
from sim_backend.worker.requests import ReceivedRequest
from sim_backend.worker.server import Server
from sim_backend.worker.wire import read_records, write_record


def _listen(requests: queue.SimpleQueue[Request]) -> None:
    """End the process as soon as the client has gone, however it went and whatever the main thread is doing."""
    try:
        for request in read_records(os.fdopen(sys.stdin.fileno(), "rb"), ReceivedRequest):
            requests.put(request)
    finally:
        os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is for the window.
    events = claim_stdout()  # The solver is imported only after this, since it may print.
    server = Server(functools.partial(write_record, events), start_service)
    control = server.sim.subsystem(Control).controllers
    control.host, control.watchdog, control.trust_all = "window", Watchdog(Path(sys.argv[1])), "--trust" in sys.argv[2:]
    control.watchdog.unlink()
    threading.Thread(target=_listen, args=(server.requests,), daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        server.serve()
    os._exit(0)


if __name__ == "__main__":
    main()
