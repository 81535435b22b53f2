"""A process that does runs. It reads a recipe and then tasks from standard input, and writes each one's outcome."""

from __future__ import annotations

import queue
import signal
import sys
import threading
import time
from pathlib import Path

from sim_backend.control.watchdog import Watchdog
from sim_backend.streams import claim_stdin, claim_stdout
from sim_backend.studies.recipe import Outcome, Recipe, Task
from sim_backend.worker.wire import forward_until_closed, write_record

_HEARTBEAT_SECONDS = 1.0


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    output, watchdog = claim_stdout(), Watchdog(Path(sys.argv[1]))
    watchdog.unlink()
    received: queue.SimpleQueue[Recipe | Task] = queue.SimpleQueue()
    threading.Thread(
        target=forward_until_closed, args=(claim_stdin(), Recipe | Task, received.put), daemon=True
    ).start()
    from sim_backend.studies.one_run import perform  # The solver may print, so it is imported only now.

    due = 0.0

    def beat() -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + _HEARTBEAT_SECONDS
            write_record(output, None)

    recipe = received.get()
    while isinstance(recipe, Recipe) and isinstance(task := received.get(), Task):
        due = 0.0
        try:
            outcome = perform(recipe, task, watchdog, beat)
        except Exception as error:
            outcome = Outcome.failed(f"The run failed with {type(error).__name__}: {error}")
        write_record(output, outcome)


if __name__ == "__main__":
    main()
