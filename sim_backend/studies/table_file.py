"""A study's table on disk. Rows are added as they come, and a file beside it says which study they belong to."""

from __future__ import annotations

import contextlib
import csv
import hashlib
import io
import os
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, Literal

import msgspec

from sim_backend import folders
from sim_backend.formats import limits
from sim_backend.formats.data.tables import heading
from sim_backend.formats.storage import output
from sim_backend.formats.storage.files import read_bytes
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.model.table import Column
from sim_backend.studies.plan import Plan
from sim_backend.studies.recipe import Outcome
from sim_backend.studies.table import Row, RunTable

Point = tuple[float, ...]
_ADVICE = "It is left as it is. Name another file, or give --overwrite to start again."


class _Identity(msgspec.Struct):
    """All that decides the rows of a table. Files are named relative to the one that is studied."""

    format: Literal[1]
    linkwork: str
    arguments: dict[str, Any]
    files: dict[str, str]


def identity_file(table: Path) -> Path:
    return table.with_name(f"{table.name}.study.json")


def fingerprint(plan: Plan) -> str:
    """Return a name that two plans share only if they give the same table."""
    return _digest(msgspec.json.encode(_identity(plan)))[:24]


def check_table_name(file: Path) -> None:
    if file.suffix.lower() != ".csv":
        raise LinkworkError(f'The table is a CSV file, so its name must end in .csv, unlike "{file.name}".')


def write_table(file: Path, table: RunTable) -> None:
    """Write every finished run, in the study's order."""
    check_table_name(file)
    with output.replacing(file, table.plan.files) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream)
        writer.writerow(_header(table.plan))
        writer.writerows(map(_cells, table.rows()))


class TableFile:
    """Opens a table to go on with, or starts one. Nothing on disk changes before the first `add`."""

    def __init__(self, file: Path, plan: Plan, *, overwrite: bool) -> None:
        from filelock import FileLock, Timeout

        check_table_name(file)
        self._file, self._plan, self._identity = file, plan, _identity(plan)
        target = output.check_output(file, plan.files)
        output.check_output(identity_file(file), plan.files)
        if not target.parent.is_dir():
            raise LinkworkError(Problem("The folder for this table does not exist.", str(file)))
        self._stream: IO[str] | None = None
        self._whole_bytes = 0
        """The earlier table has this many bytes in complete lines."""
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
                self.earlier = dict(self._read())
        except BaseException:
            self._lock.release()
            raise

    def refusal(self, reason: str, line: int = 0) -> LinkworkError:
        return LinkworkError(Problem(f"{reason} {_ADVICE}", str(self._file), line))

    def add(self, row: Row) -> None:
        try:
            self._stream = self._stream or self._open()
            csv.writer(self._stream).writerow(_cells(row))
            self._stream.flush()
        except OSError as error:
            raise LinkworkError(Problem(f"The file cannot be written: {error.strerror}.", str(self._file))) from error

    def put_in_order(self, table: RunTable) -> None:
        self._close_stream()
        write_table(self._file, table)

    def close(self) -> None:
        self._close_stream()
        self._lock.release()

    def _close_stream(self) -> None:
        if self._stream:
            with contextlib.suppress(OSError):  # `add` has reported a full disk.
                self._stream.close()

    def _open(self) -> IO[str]:
        if self._whole_bytes:
            os.truncate(self._file, self._whole_bytes)
        else:  # The old rows go first, so that they are never found beside the new identity.
            output.write_output(self._file, b"")
            output.write_output(identity_file(self._file), msgspec.json.format(msgspec.json.encode(self._identity)))
        stream = self._file.open("a", encoding="utf-8", newline="")
        if not self._whole_bytes:
            csv.writer(stream).writerow(_header(self._plan))
        return stream

    def _check_identity(self) -> None:
        beside, now = identity_file(self._file), self._identity
        try:
            was = msgspec.json.decode(read_bytes(beside, limits.TEXT_BYTES), type=_Identity)
        except (LinkworkError, msgspec.DecodeError):
            raise self.refusal(f'This file exists, and no "{beside.name}" shows it to be of this study.') from None
        if was.linkwork != now.linkwork:
            raise self.refusal(f"This table was made by Linkwork {was.linkwork}.")
        for what, old, new in (("arguments", was.arguments, now.arguments), ("files", was.files, now.files)):
            if changed := sorted(name for name in old.keys() | new.keys() if old.get(name) != new.get(name)):
                raise self.refusal(f"The study's {what} have changed since this table was made: {', '.join(changed)}.")

    def _read(self) -> Iterator[tuple[Point, Outcome]]:
        plan, data = self._plan, read_bytes(self._file, 1 << 32)
        self._whole_bytes = data.rfind(b"\n") + 1  # A study that was killed may have left half a line.
        lines = csv.reader(io.StringIO(data[: self._whole_bytes].decode("utf-8-sig", "replace"), newline=""))
        header, count = _header(plan), len(plan.factors)
        options = [[_text_cell(text) for text in it.texts] for it in plan.factors]
        try:
            if next(lines, header) != header:
                raise ValueError(header)
            for cells in filter(None, lines):
                if len(cells) != len(header):
                    raise ValueError(cells)
                point = tuple(
                    float(texts.index(it) if texts else it) for texts, it in zip(options, cells, strict=False)
                )
                values = () if cells[-1] else tuple(map(float, cells[count : len(plan.columns)]))
                yield point, Outcome(values, cells[-1])
        except (ValueError, csv.Error):
            raise self.refusal("This line is not as the study wrote it.", lines.line_num) from None


def _identity(plan: Plan) -> _Identity:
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
        content = read_bytes(file, 1 << 32) if text is None else text.encode(errors="replace")
        name = file.relative_to(top).as_posix() if file.is_relative_to(top) else file.name
        files[name] = _digest(files.get(name, "").encode() + content)
    return _Identity(1, version("linkwork"), msgspec.json.decode(msgspec.json.encode(arguments)), files)


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _header(plan: Plan) -> list[str]:
    return [*map(_text_cell, plan.columns), *["passed"] * bool(plan.requirements), "error"]


def _text_cell(text: str) -> str:
    return heading(Column(text))


def _cells(row: Row) -> Iterable[object]:
    """Numbers keep all their digits, so that a search which goes on takes the path that it would have taken."""
    return (_text_cell(it) if isinstance(it, str) else int(it) if isinstance(it, bool) else it for it in row.values())
