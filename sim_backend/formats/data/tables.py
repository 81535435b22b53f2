"""CSV tables with a time column, as programs write them and as spreadsheets save them."""

from __future__ import annotations

import csv
import io
import math
import re
from array import array
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sim_backend.formats import limits
from sim_backend.formats.data.csv_text import (
    DELIMITERS,
    HEADER_WITHIN,
    OTHER_MARK,
    CsvText,
    NumberedRow,
    cell_number,
    cell_text,
    text_cell,
)
from sim_backend.formats.storage.files import read_text
from sim_backend.formats.storage.output import write_output
from sim_backend.formats.syntax.values import real, shortened
from sim_backend.model.source import LinkworkError
from sim_backend.model.table import Column, Table

_HEADING = re.compile(r"(.*?)\s*(?:\[\s*([^\]\d\s][^\]]*|1/[^\]]+|)\]|\(([^)]*)\))?", re.DOTALL)
_TIME_NAMES = ("time", "t", "timestamp")
_SPELLINGS = {
    **dict.fromkeys(("deg", "degree", "degrees"), "deg"),
    **dict.fromkeys(("rad", "radian", "radians"), "rad"),
    **dict.fromkeys(("s", "sec", "second", "seconds"), "s"),
    **{name: name for name in ("m", "mm", "cm", "ms", "min")},
    "rpm": "360*deg/min",
}


def unit_factor(unit: str, si_symbol: str) -> float:
    """Return what a column's numbers must be multiplied by to be in `si_symbol`."""
    if unit in ("", "-", si_symbol):
        return 1.0
    spelled = re.sub(r"[A-Za-z]+", lambda word: _SPELLINGS.get(word[0].lower(), word[0]), unit)
    try:
        # An angle has no dimension, so it would pass for a plain number.
        if bool(re.search("deg|rad|°", spelled)) == ("rad" in si_symbol):
            return real(f"1[{spelled}]/1[{si_symbol.replace('²', '^2') or 1}]")
    except LinkworkError:
        pass
    raise LinkworkError(
        f'"{shortened(unit)}" is not a unit for {f"a value in {si_symbol}" if si_symbol else "a plain number"}.'
    )


def heading(column: Column) -> str:
    name = text_cell(column.name)
    return f"{name} [{column.unit}]" if column.unit else name


def cells(numbers: Iterable[float]) -> list[str]:
    return ["" if math.isnan(number) else f"{number:z.12g}" for number in numbers]


def write_table(file: Path, table: Table) -> None:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(heading, (Column("time", "s"), *table.columns)))
    writer.writerows(cells(row.tolist()) for row in np.column_stack([table.times, table.values]))
    # Without the mark, Excel shows N·m as two wrong letters.
    content = text.getvalue()
    write_output(file, content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def read_table(file: Path) -> Table:
    return _Reader(read_text(file, limits.ASSET_BYTES), str(file)).read()


def _column(cell: str) -> Column:
    name, bracketed, parenthesised = _HEADING.fullmatch(" ".join(cell[:1000].split())).groups("")  # type: ignore[union-attr]
    return Column(cell_text(name), (bracketed or parenthesised).strip())


class _Reader(CsvText):
    def __init__(self, text: str, file: str) -> None:
        super().__init__(text, file)
        self._words: dict[int, LinkworkError] = {}
        """This holds an error for each column's first text cell. It is not raised for a column of text only."""
        self._delimiter, self._start, self._columns, self._time = self._find_header()

    def read(self) -> Table:
        self._take_units_row()
        mark = self.decimal_mark(self._delimiter, self._body())
        width, numbers, lines = len(self._columns), array("d"), []
        for line, row in self._body():
            if len(row) < width or any(row[width:]):
                hint = " With decimal commas, part the columns by semicolons." * (
                    len(row) > width and self._delimiter == ","
                )
                raise self.error(f"This row has {len(row)} cells, but the header has {width}.{hint}", line)
            numbers.extend(self._numbers(row[:width], mark, line))
            lines.append(line)
        if not lines:
            raise self.error("There are no rows under the header.", self._start)
        grid = np.frombuffer(numbers).reshape(-1, width)
        kept = []
        for index, error in self._words.items():
            if index == self._time or not np.isnan(grid[:, index]).all():
                raise error
        for index, column in enumerate(self._columns):
            if column.name and index != self._time:
                kept.append(index)
            elif not column.name and not np.isnan(grid[:, index]).all():
                raise self.error(f"Column {index + 1} has values but no name.", self._start)
        columns = tuple(self._columns[index] for index in kept)
        return Table(columns, self._times(grid[:, self._time], lines), grid[:, kept], self.file, (self._start, *lines))

    def _body(self) -> Iterator[NumberedRow]:
        rows = self.rows(self._delimiter, self._start)
        return ((line, row) for line, row in rows if not re.match("#(?![A-Z/#]{3})", row[0]))  # #N/A is no comment.

    def _find_header(self) -> tuple[str, int, list[Column], int]:
        """The header is the last row above the numbers that names a time. Anything before it is a title."""
        found = []
        for delimiter in DELIMITERS:
            for line, row in self.rows(delimiter, 0, HEADER_WITHIN):
                columns = [_column(cell) for cell in (row[0].lstrip("#"), *row[1:])]
                names = [column.name.lower() for column in columns]
                time = next((names.index(name) for name in _TIME_NAMES if name in names), None)
                if time is not None and sum(map(bool, names)) > 1:
                    found.append((delimiter, line, columns, time))
                elif found and found[-1][0] == delimiter and any(re.match(r"[-.,]?\d", cell) for cell in row):
                    break
        if not found:
            message = 'There is no header with a column "time" and at least one more, as in "time,Joint1 [deg]".'
            raise self.error(message, 1)
        return max(found, key=lambda header: header[1])

    def _take_units_row(self) -> None:
        line, row = next(self._body(), (0, []))
        if len(row) == len(self._columns) and row[self._time].strip("[]()").lower() in (*_SPELLINGS, "-"):
            self._columns = [
                Column(c.name, c.unit or unit.strip("[]()-")) for c, unit in zip(self._columns, row, strict=True)
            ]
            self.lines[line - 1] = ""

    def _numbers(self, row: list[str], mark: str, line: int) -> list[float]:
        if mark == "." and "_" not in "".join(row):
            try:
                return list(map(float, row))
            except ValueError:
                pass
        numbers = []
        for index, (cell, column) in enumerate(zip(row, self._columns, strict=True)):
            try:
                numbers.append(cell_number(cell, mark))
            except ValueError:
                mixed = OTHER_MARK[mark] in cell
                hint = f' Other cells have "{mark}" before their decimals.' * mixed
                hint = " A unit belongs in the header." if re.search(r"\d\s*[a-z°%]+$", cell) else hint
                message = f'"{shortened(cell)}", under "{shortened(column.name)}", is not a number.{hint}'
                if re.match(r"[-+−(.,]*\d", cell):
                    raise self.error(message, line) from None
                self._words.setdefault(index, self.error(message, line))
                numbers.append(math.nan)
        return numbers

    def _times(self, written: np.ndarray, lines: list[int]) -> np.ndarray:
        try:
            times: np.ndarray = written * unit_factor(self._columns[self._time].unit, "s")
        except LinkworkError as error:
            raise self.error(f"The time column: {error}", self._start) from error
        for row in np.flatnonzero(~(np.abs(times) < limits.MAGNITUDE))[:1]:
            raise self.error("This row has no time.", lines[row])
        for row in np.flatnonzero(np.diff(times) < 0)[:1]:
            raise self.error(f"The time goes back, from {written[row]:g} to {written[row + 1]:g}.", lines[row + 1])
        return times
