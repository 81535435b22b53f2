"""A worker that can be started before Qt is imported, so that the two start side by side."""

from __future__ import annotations

from collections.abc import Callable

from sim_backend.worker.client import WorkerClient


class EarlyWorker(WorkerClient):
    """A worker's client that can be started before Qt is imported.

    Whoever sets `wake` must then poll once, for what has arrived in the meantime.
    """

    def __init__(self, *, trust: bool = False) -> None:
        self.wake: Callable[[], None] = lambda: None
        super().__init__(lambda: self.wake(), trust=trust)
