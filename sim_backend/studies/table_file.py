"""A study's table on disk. Rows are added as they come, and a file beside it says which study they belong to."""

from __future__ import annotations

import contextlib
import csv
import hashlib
import os
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, Literal

import msgspec

from sim_backend import folders
from sim_backend.formats.data.csv_text import text_cell
from sim_backend.formats.storage import output
from sim_backend.formats.storage.files import read_bytes, read_text
from sim_backend.formats.storage.json_files import read_json
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.studies.plan import StudyPlan
from sim_backend.studies.recipe import Outcome
from sim_backend.studies.table import RunTable
from sim_backend.studies.table_rows import Point, SavedTable, column_names, row_cells

_MOST_BYTES = 2**32
_ADVICE = "It is left as it is. Name another file, or give --overwrite to start again."


class _Identity(msgspec.Struct):
    """All that decides the rows of a table. Files are named relative to the one that is studied."""

    format: Literal[1]
    linkwork: str
    arguments: dict[str, Any]
    files: dict[str, str]


def identity_file(table: Path) -> Path:
    return table.with_name(f"{table.name}.study.json")


def fingerprint(plan: StudyPlan) -> str:
    """Return a name that two plans share only if they give the same table."""
    return _digest(msgspec.json.encode(_identity(plan)))[:24]


def write_table(file: Path, table: RunTable, title: Iterable[list[str]] = ()) -> None:
    """Write every finished run, in the study's order, under the rows of any `title`."""
    output.check_named_output(file, "a table", (".csv",))
    with output.replacing(file, table.plan.files) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerows([*title, map(text_cell, column_names(table.plan))])
        writer.writerows(map(row_cells, table.rows()))


class TableFile:
    """Opens a table to go on with, or starts one. Nothing on disk changes before the first `add`."""

    def __init__(self, file: Path, plan: StudyPlan, *, overwrite: bool) -> None:
        from filelock import FileLock, Timeout

        self._file, self._plan, self._identity = file, plan, _identity(plan)
        target = output.check_named_output(file, "a table", (".csv",), plan.files)
        output.check_output(identity_file(file), plan.files)
        self._stream: IO[str] | None = None
        self._title: list[list[str]] = []
        self._lines: dict[Point, int] = {}
        folders.cache().mkdir(parents=True, exist_ok=True)
        self._lock = FileLock(folders.cache() / f"study-{_digest(os.fsencode(target))[:16]}.lock")
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise LinkworkError(Problem("Another study is writing this table.", str(file))) from None
        self.earlier: dict[Point, Outcome] = {}
        """These are the runs that the file holds already, by the values of their variables."""
        try:
            if not overwrite and file.exists() and file.stat().st_size:
                self._check_identity()
                self._read()
        except BaseException:
            self._lock.release()
            raise

    def refuse_foreign_rows(self) -> None:
        """Every row of a stopped study is asked for again before any new one. So one that is left is not its own."""
        for point in self.earlier:
            reason = "This study makes no run with these values. Has a spreadsheet rounded them?"
            raise self._refusal(reason, self._lines[point])

    def add(self, table: RunTable, index: int) -> None:
        """Write a run that has just ended. The first call writes all runs so far, in the study's own form of CSV."""
        try:
            if self._stream:
                csv.writer(self._stream).writerow(row_cells(table.row(index)))
                self._stream.flush()
            else:
                self._stream = self._open(table)
        except OSError as error:
            raise LinkworkError(Problem(f"The file cannot be written: {error.strerror}.", str(self._file))) from error

    def put_in_order(self, table: RunTable) -> None:
        self._close_stream()
        write_table(self._file, table, self._title)

    def close(self) -> None:
        self._close_stream()
        self._lock.release()

    def _close_stream(self) -> None:
        if self._stream:
            with contextlib.suppress(OSError):  # `add` has reported a full disk.
                self._stream.close()

    def _refusal(self, reason: str, line: int = 0) -> LinkworkError:
        return LinkworkError(Problem(f"{reason} {_ADVICE}", str(self._file), line))

    def _open(self, table: RunTable) -> IO[str]:
        if not self._lines:  # The old rows go first, so that they are never found beside the new identity.
            output.write_output(self._file, b"")
            output.write_output(identity_file(self._file), msgspec.json.format(msgspec.json.encode(self._identity)))
        write_table(self._file, table, self._title)
        return self._file.open("a", encoding="utf-8", newline="")

    def _check_identity(self) -> None:
        beside, now = identity_file(self._file), self._identity
        if not beside.exists():
            raise self._refusal(f'This file exists, and no "{beside.name}" shows it to be of this study.')
        was = read_json(beside, _Identity, f"It is damaged ({{}}), so the table cannot be trusted. {_ADVICE}")
        if was.linkwork != now.linkwork:
            raise self._refusal(f"This table was made by Linkwork {was.linkwork}.")
        for what, old, new in (("arguments", was.arguments, now.arguments), ("files", was.files, now.files)):
            if changed := sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
                raise self._refusal(f"The study's {what} have changed since this table was made: {', '.join(changed)}.")

    def _read(self) -> None:
        try:
            saved = SavedTable(read_text(self._file, _MOST_BYTES), str(self._file), self._plan)
            for line, point, outcome in saved.runs():
                self.earlier[point], self._lines[point] = outcome, line
        except LinkworkError as error:
            raise self._refusal(error.problems[0].message, error.problems[0].line) from None
        self._title = saved.title


def _identity(plan: StudyPlan) -> _Identity:
    recipe, study = plan.recipe, plan.study
    arguments = {
        "file": Path(recipe.file).name,
        "vary": [(it.name, it.kind, _digest(repr(it.texts or it.values).encode())) for it in plan.factors],
        "measure": [(it.name, str(it)) for it in plan.measures],
        "require": plan.requirements,
        "minimize": study.minimize,
        "maximize": study.maximize,
        "runs": plan.runs,
        "var": recipe.variables,
        "set": list(recipe.settings.items()),
        "program": recipe.programs,
        "seconds": recipe.seconds,
        "from": recipe.start,
        "finer": recipe.finer,
        "seed": recipe.seed,
    }
    files: dict[str, str] = {}
    top = Path(recipe.file).parent
    for file in map(Path, plan.files):
        text = recipe.texts.get(str(file))
        content = read_bytes(file, _MOST_BYTES) if text is None else text.encode(errors="replace")
        name = file.relative_to(top).as_posix() if file.is_relative_to(top) else file.name
        files[name] = _digest(files.get(name, "").encode() + content)
    return _Identity(1, version("linkwork"), msgspec.json.decode(msgspec.json.encode(arguments)), files)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
