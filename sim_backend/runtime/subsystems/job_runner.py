"""The subsystem that holds the long job that is under way, if there is one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sim_backend.runtime.frames import Frame
from sim_backend.runtime.job import Job
from sim_backend.runtime.subsystem import Host, Subsystem


class JobRunner(Subsystem):
    """Runs one job at a time, and closes it however it ends."""

    state_fields = ("job",)

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        self.job: Job | None = None

    def start(self, job: Job) -> None:
        self.close()
        self.job = job

    def advance(self) -> str | None:
        """Take the job's next step. Return its text if that was the last."""
        assert self.job
        try:
            text = self.job.advance(self.host)
        except BaseException:
            self.close()
            raise
        if text is not None:
            self.close()
        return text

    def finish(self, outcome: Job | str, between_steps: Callable[[], None] | None = None) -> str:
        """Return a command's text, running its job to the end first if it has one."""
        if isinstance(outcome, str):
            return outcome
        self.start(outcome)
        try:
            while (text := self.advance()) is None:
                if between_steps:
                    between_steps()
        finally:
            self.close()
        return text

    def before_restore(self, state: Any) -> None:
        self.close()

    def extend_frame(self, frame: Frame) -> Frame:
        return self.job.extend_frame(frame) if self.job else frame

    def close(self) -> None:
        job, self.job = self.job, None
        if job:
            job.close(self.host)
