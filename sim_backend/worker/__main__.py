"""The simulation's own process. Requests arrive on standard input, and events leave on standard output."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path

from sim_backend import progress
from sim_backend.control.watchdog import Watchdog
from sim_backend.libraries import LIBRARIES
from sim_backend.model.source import LinkworkError
from sim_backend.runtime.subsystems.control import Control
from sim_backend.service.start import start_service
from sim_backend.streams import claim_stdin, claim_stdout
from sim_backend.worker.messages import Event, Progress
from sim_backend.worker.printing import PrintRelay
from sim_backend.worker.requests import ReceivedRequest
from sim_backend.worker.server import Server
from sim_backend.worker.wire import forward_until_closed, write_record


def _compile_ahead(send: Callable[[Event], None], done: threading.Event) -> None:
    """Compile the libraries that are not in the cache, while the user chooses and looks at a scene.

    If that fails, whatever needs the library tries again, and reports the fault.
    """
    with contextlib.suppress(BrokenPipeError):
        try:
            with progress.reporting(lambda doing, share: send(Progress(doing, share, background=True))):
                for library in LIBRARIES:
                    library.object_code()
                    done.set()  # The solver comes first, and most runs need no other library.
        except LinkworkError:
            send(Progress("", 1.0, background=True))
        finally:
            done.set()


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in a terminal is for the window.
    events = claim_stdout()  # The solver is imported only after this, since it may print.
    sending = threading.Lock()

    def send(event: Event) -> None:
        with sending:
            write_record(events, event)

    server = Server(send, start_service)
    control = server.sim.subsystem(Control).controllers
    control.host, control.watchdog, control.trust_all = "window", Watchdog(Path(sys.argv[1])), "--trust" in sys.argv[2:]
    control.watchdog.unlink()
    sys.stdout = sys.stderr = relay = PrintRelay(send, sys.stderr)
    control.on_traceback = relay.add
    threading.Thread(
        target=forward_until_closed, args=(claim_stdin(), ReceivedRequest, server.requests.put), daemon=True
    ).start()
    server.compiled.clear()
    threading.Thread(target=_compile_ahead, args=(send, server.compiled), daemon=True).start()
    with contextlib.suppress(BrokenPipeError):
        server.serve()
    os._exit(0)


if __name__ == "__main__":
    main()
