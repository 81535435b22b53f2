"""A study that runs beside the window, in a thread that only hands out runs and waits for them."""

from __future__ import annotations

import contextlib
import threading

from PySide6.QtCore import QObject, Signal

from sim_backend import folders, progress
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.studies.engine import StudyRun
from sim_backend.studies.plan import StudyPlan
from sim_backend.studies.table_file import fingerprint, identity_file


class StudyJob(QObject):
    """Its table is kept in the cache until it is complete, so the same study goes on later from where it stopped."""

    progressed = Signal(str, float)
    ended = Signal(object)
    """This carries the `StudyResult`, or the `Problem` that ended the study."""

    def __init__(self, plan: StudyPlan, cluster: str, parent: QObject) -> None:
        super().__init__(parent)
        self._file = folders.cache() / "studies" / f"{fingerprint(plan)}.csv"
        self._run = StudyRun(plan, out=self._file, cluster=cluster or None)
        self.table = self._run.table
        self._thread = threading.Thread(target=self._work, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._run.stop()

    def wait(self) -> None:
        self._thread.join()

    def _work(self) -> None:
        outcome: object = Problem("The study ended unexpectedly.")
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with progress.listening(self.progressed.emit):
                outcome = result = self._run.execute()
            for file in () if result.stopped else (self._file, identity_file(self._file)):
                with contextlib.suppress(OSError):
                    file.unlink()
        except LinkworkError as error:
            outcome = error.problems[0]
        except OSError as error:
            outcome = Problem(f"The study cannot go on: {error.strerror}.", error.filename or "")
        finally:
            self.ended.emit(outcome)
