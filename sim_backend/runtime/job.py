"""Work that takes many steps. A job keeps its progress in its fields, so it can be watched, stopped and copied."""

from __future__ import annotations

from abc import ABC, abstractmethod

from sim_backend.runtime.frames import Frame
from sim_backend.runtime.subsystem import Host


class Job(ABC):
    """Whoever runs a job calls `advance` until it gives a text, and then `close`, however it ended.

    A snapshot holds a deep copy of the job, so its fields must be plain data, and never the host or a bound signal.
    """

    paced = True
    """Whether its steps should take their real time, where somebody watches."""
    survives_edits = True

    @abstractmethod
    def advance(self, host: Host) -> str | None:
        """Take at most one step. Return the text for the user if the job has ended, and otherwise None."""

    def close(self, host: Host) -> None:
        host.running = False

    def extend_frame(self, frame: Frame) -> Frame:
        return frame


class StagedJob(Job):
    """A job that runs other jobs one after another."""

    stage = 0
    """The number of the stage that `next_stage` is to begin."""
    child: Job | None = None
    child_text = ""
    """The previous stage ended with this text."""

    @abstractmethod
    def next_stage(self, host: Host) -> Job | str | None:
        """Return the job of this `stage`, or None if it needs no steps, or the final text."""

    def advance(self, host: Host) -> str | None:
        if self.child is None and (text := self._begin_stage(host)) is not None:
            return text
        assert self.child
        text, self.paced = self.child.advance(host), self.child.paced
        if text is None:
            return None
        running, ended, self.child, self.child_text = host.running, self.child, None, text
        ended.close(host)
        if (text := self._begin_stage(host)) is None:
            host.running = running  # A frame between two stages must not show the run as stopped.
        return text

    def _begin_stage(self, host: Host) -> str | None:
        while self.child is None:
            outcome = self.next_stage(host)
            self.stage += 1
            if isinstance(outcome, str):
                return outcome
            self.child = outcome
        return None

    def close(self, host: Host) -> None:
        if self.child:
            self.child.close(host)
            self.child = None
        super().close(host)
