"""Where events wait for a reader who may be slow. Posting never blocks, and what waits is bounded."""

from __future__ import annotations

import threading
from collections.abc import Callable

from sim_backend.runtime.frames import Frame
from sim_backend.worker.messages import Event, Samples

SAMPLE_BYTES = 8 * 2**20
"""Of the samples that may wait. Past that, the oldest are dropped."""


class Mailbox:
    """`wake` is called, from the posting thread, when `take` has something new to return."""

    def __init__(self, wake: Callable[[], object]) -> None:
        self.frames_kept = 1
        """How many of the newest frames may wait."""
        self._wake = wake
        self._lock = threading.Lock()
        self._events: dict[int, Event] = {}
        self._frames: list[int] = []
        self._samples: list[tuple[int, int]] = []
        self._posted = self._bytes = 0

    @property
    def others_waiting(self) -> int:
        """The number of events that are never dropped, such as replies."""
        return len(self._events) - len(self._frames) - len(self._samples)

    def post(self, event: Event) -> None:
        with self._lock:
            was_idle = not self._events
            self._posted += 1
            self._events[self._posted] = event
            if isinstance(event, Frame):
                self._frames.append(self._posted)
                while len(self._frames) > self.frames_kept:
                    del self._events[self._frames.pop(0)]
            elif isinstance(event, Samples):
                self._samples.append((self._posted, event.rows.nbytes + 1024))
                self._bytes += self._samples[-1][1]
                while self._bytes > SAMPLE_BYTES and len(self._samples) > 1:
                    number, size = self._samples.pop(0)
                    self._bytes -= size
                    del self._events[number]
        if was_idle:
            self._wake()

    def take(self) -> list[Event]:
        with self._lock:
            events, self._events = self._events, {}
            self._frames, self._samples, self._bytes = [], [], 0
        return list(events.values())
