"""Writing a run to a CSV file as it goes."""

from __future__ import annotations

import contextlib
import csv
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import TracebackType
from typing import IO, Self

from sim_backend.formats.data.tables import cells, heading
from sim_backend.formats.storage.files import absolute
from sim_backend.formats.storage.output import check_named_output, growing
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.table import Column
from sim_backend.runtime.sampling import Sampler, components
from sim_backend.runtime.simulator import Simulator

_OF_EACH_AXIS = ("pos", "vel", "effort", "targetpos", "targetvel")
_FLUSH_SECONDS = 0.2


class Recording:
    """A row a step: the time, the `wanted` signals, and the state and targets of every axis.

    The rows are on disk as the run goes. If the run fails or the disk fills, an earlier file of that name is put back.
    It may be none of the files of the model, and none of the other `inputs` of the run.
    """

    def __init__(self, sim: Simulator, file: Path, wanted: Sequence[str], inputs: Sequence[Path] = ()) -> None:
        inputs = [*inputs, *map(Path, sim.model.files)]
        if absolute(file) in map(absolute, inputs):  # Also if it does not exist yet.
            raise LinkworkError(
                f'The recording would overwrite "{file.name}", a table to be played. Name another file.'
            )
        check_named_output(file, "a recording", (".csv",), inputs)
        self._sim, self._file, self._wanted = sim, file, wanted
        self._stream: IO[str] | None = None
        self._sampler = Sampler(sim, ())
        self._due = 0.0
        self._output = contextlib.ExitStack()
        self.start_over()

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, failure: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._stop_observing()
        try:
            if self._stream or not failure:
                self._flush()
        except BaseException as error:
            kind, failure, traceback = type(error), error, error.__traceback__
            raise
        finally:
            self._sampler.close()
            with self._writing():
                self._output.__exit__(kind, failure, traceback)

    def start_over(self) -> None:
        """Until the first step, choose the columns and take the first row again: a script may load and set things."""
        if self._stream:
            return
        sim, names = self._sim, []
        for name in (*self._wanted, *(f"{path}.{what}" for path in sim.model.axis for what in _OF_EACH_AXIS)):
            try:
                names += components(sim, [name])
            except LinkworkError:  # It may be loaded later.
                names.append(name)
        self._sampler.close()
        self._stop_observing()
        self._sampler = Sampler(sim, [name for name in dict.fromkeys(names) if name != "time"])
        sim.observers.append(self._after_step)

    def _stop_observing(self) -> None:
        if self._after_step in self._sim.observers:
            self._sim.observers.remove(self._after_step)

    def _after_step(self) -> None:
        if time.monotonic() >= self._due:
            self._flush()

    def _flush(self) -> None:
        with self._writing():
            if not self._stream:
                target = self._output.enter_context(growing(self._file))
                self._stream = self._output.enter_context(target.open("w", encoding="utf-8", newline=""))
                csv.writer(self._stream).writerow(heading(Column(name)) for name in ("time", *self._sampler.names))
            csv.writer(self._stream).writerows(map(cells, self._sampler.take().tolist()))
            self._stream.flush()
        self._due = time.monotonic() + _FLUSH_SECONDS

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise LinkworkError(
                Problem(f"The recording cannot be written: {error.strerror}.", str(self._file))
            ) from error
