"""The cells of a study's table: as the study writes them, and as it reads them back after a spreadsheet's save."""

from __future__ import annotations

import math
from collections.abc import Iterator

from sim_backend.formats.data.csv_text import (
    DELIMITERS,
    HEADER_WITHIN,
    CsvText,
    NumberedRow,
    cell_number,
    cell_text,
    text_cell,
)
from sim_backend.formats.syntax.values import shortened
from sim_backend.studies.plan import StudyPlan
from sim_backend.studies.recipe import Outcome
from sim_backend.studies.table import Row

Point = tuple[float, ...]
"""These are the values of a run's variables."""


def column_names(plan: StudyPlan) -> list[str]:
    return [*plan.columns, *["passed"] * bool(plan.requirements), "error"]


def row_cells(row: Row) -> list[object]:
    """Numbers keep all their digits, so that a search which goes on takes the path that it would have taken."""
    return [text_cell(it) if isinstance(it, str) else int(it) if isinstance(it, bool) else it for it in row.values()]


class SavedTable(CsvText):
    """The text of a table that a study is to go on with."""

    def __init__(self, text: str, file: str, plan: StudyPlan) -> None:
        super().__init__(text, file)
        self._plan, self._names = plan, column_names(plan)
        self._delimiter, self._start, header = self._find_header()
        self._places = self._find_columns(header)
        self.title = [row for _, row in self.rows(self._delimiter, 0, self._start - 1) if not row[0].startswith("sep=")]
        """These rows stand above the header, apart from the one that tells Excel the delimiter."""
        if not text.endswith(("\n", "\r")):
            self.lines.pop()  # A study that was killed may have left half a line, so that run is repeated.

    def runs(self) -> Iterator[tuple[int, Point, Outcome]]:
        """Yield the line, the variables and the outcome of each row."""
        factors, count = self._plan.factors, len(self._plan.columns)
        numeric = [index for index in range(count) if index >= len(factors) or not factors[index].texts]
        mark = self.decimal_mark(self._delimiter, ((line, [row[it] for it in numeric]) for line, row in self._body()))
        for line, row in self._body():
            error = cell_text(row[-1])
            values = [self._value(row[it], it, mark, line) for it in range(len(factors) if error else count)]
            yield line, tuple(values[: len(factors)]), Outcome(tuple(values[len(factors) :]), error)

    def _find_header(self) -> tuple[str, int, list[str]]:
        """The header is the row near the top that has most of the study's columns."""
        wanted = {name.casefold() for name in self._names}
        rows = [(it, line, row) for it in DELIMITERS for line, row in self.rows(it, 0, HEADER_WITHIN)]
        shared = [len(wanted & {cell_text(cell).casefold() for cell in row}) for _, _, row in rows]
        if not any(shared):
            raise self.error(f"There is no header with the columns {', '.join(self._names)}.", 1)
        return rows[shared.index(max(shared))]

    def _find_columns(self, header: list[str]) -> list[int]:
        """Return where each of the study's columns is. Letter case counts only between names that differ in no more."""
        unclaimed, places = dict(enumerate(map(cell_text, header))), []
        for name in self._names:
            alike = [place for place, cell in unclaimed.items() if cell.casefold() == name.casefold()]
            if not alike:
                raise self.error(f'The column "{name}" is missing.', self._start)
            places.append(next((it for it in alike if unclaimed[it] == name), alike[0]))
            del unclaimed[places[-1]]
        if added := next(filter(None, unclaimed.values()), ""):
            raise self.error(f'The column "{shortened(added)}" is not the study\'s, and would be lost.', self._start)
        return places

    def _body(self) -> Iterator[NumberedRow]:
        """Yield the rows under the header, with their cells in the study's order."""
        width = max(self._places) + 1
        for line, row in self.rows(self._delimiter, self._start):
            row += [""] * (width - len(row))  # A spreadsheet may leave out the empty cells at the end of a row.
            cells = [row[place] for place in self._places]
            if sum(map(bool, row)) > sum(map(bool, cells)):
                raise self.error("This row has a cell that is under no heading.", line)
            yield line, cells

    def _value(self, cell: str, column: int, mark: str, line: int) -> float:
        factors = self._plan.factors
        texts = factors[column].texts if column < len(factors) else ()
        try:
            value = float(texts.index(cell_text(cell))) if texts else cell_number(cell, mark)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            wanted = "one of its values" if texts else "a number"
            raise self.error(f'"{shortened(cell)}", under "{self._names[column]}", is not {wanted}.', line)
        return value
