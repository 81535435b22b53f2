"""A worker that can be started before Qt is imported, so that the two start side by side."""

from __future__ import annotations

from collections.abc import Callable

from sim_backend.commands.base import Command
from sim_backend.worker.client import WorkerClient


class EarlyWorker(WorkerClient):
    """A worker's client that can be started before Qt is imported.

    Whoever sets `wake` must then poll once, for what has arrived in the meantime.
    """

    def __init__(self, *, trust: bool = False) -> None:
        self.wake: Callable[[], None] = lambda: None
        self._ahead: tuple[Command, int] | None = None
        super().__init__(lambda: self.wake(), trust=trust)

    def send_ahead(self, command: Command) -> None:
        """Start on a command that the window will send before it first polls. That `send` only gets this one's id."""
        self._ahead = command, super().send(command)

    def send(self, command: Command) -> int:
        if self._ahead and self._ahead[0] == command:
            (_, number), self._ahead = self._ahead, None
            return number
        return super().send(command)
