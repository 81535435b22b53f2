"""The rows and numbers of a CSV file, as programs write them and as spreadsheets save them in any language."""

from __future__ import annotations

import csv
import io
import itertools
import math
import re
from collections.abc import Iterable, Iterator

from sim_backend.model.source import LinkworkError, Problem

NumberedRow = tuple[int, list[str]]
"""This is a row's line in the file, and its cells."""

DELIMITERS = ",;\t|"
HEADER_WITHIN = 100
"""A header must lie within this many lines of the top."""
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_GROUPED = {mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(?:[{mark} \xa0\u202f'’]\d{{3}})+") for mark in ".,"}
OTHER_MARK = {".": ",", ",": "."}


def text_cell(text: str) -> str:
    """Return a text as a cell. An apostrophe keeps a spreadsheet from taking it for a formula."""
    return f"'{text}" if _is_formula(text) else text


def cell_text(cell: str) -> str:
    """Return the text that `text_cell` made this cell from."""
    return cell[1:] if cell.startswith("'") and _is_formula(cell[1:]) else cell


def _is_formula(text: str) -> bool:
    return text.lstrip(" \n").startswith(_FORMULA_STARTS)


def cell_number(cell: str, mark: str) -> float:
    """Return a cell's value, given the decimal mark, or raise `ValueError`. The other mark may only group thousands."""
    if cell.upper() in ("TRUE", "FALSE"):
        return float(cell.upper() == "TRUE")
    whole, point, fraction = cell.replace("−", "-").partition(mark)
    if _GROUPED[OTHER_MARK[mark]].fullmatch(whole):
        whole = re.sub(r"[^-\d]", "", whole)
    if re.search("[.,_]", whole + fraction):
        raise ValueError(cell)
    return float(f"{whole}.{fraction}" if point else whole) if cell else math.nan


class CsvText:
    """The lines of a CSV file, whose delimiter the caller finds by looking for its header."""

    def __init__(self, text: str, file: str) -> None:
        self.lines = io.StringIO(text, newline="").readlines()
        self.file = file

    def error(self, message: str, line: int) -> LinkworkError:
        return LinkworkError(Problem(message, self.file, line))

    def rows(self, delimiter: str, start: int, stop: int | None = None) -> Iterator[NumberedRow]:
        """Yield the rows after line `start` that are not blank, without the spaces round their cells."""
        reader = csv.reader(itertools.islice(self.lines, start, stop), delimiter=delimiter, skipinitialspace=True)
        try:
            for row in reader:
                if any(stripped := [cell.strip() for cell in row]):
                    yield start + reader.line_num, stripped
        except csv.Error as error:
            raise self.error(f"This is not a CSV table: {error}.", start + reader.line_num) from error

    def decimal_mark(self, delimiter: str, rows: Iterable[NumberedRow]) -> str:
        """Return the mark of the first number that can be read in only one way, or else the delimiter's usual one."""
        if delimiter == "," and not any('"' in line for line in self.lines):
            return "."
        doubtful: dict[str, tuple[int, str]] = {}
        for line, row in rows:
            for cell in row:
                if last := re.fullmatch(r"[-+−\d\s.,'’]*([.,])\d+(?:[eE][-+]?\d+)?", cell):
                    if not re.fullmatch(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}", cell):
                        return OTHER_MARK[last[1]] if cell.count(last[1]) > 1 else last[1]
                    doubtful.setdefault(last[1], (line, cell))
        usual = "," if delimiter == ";" else "."
        if unusual := doubtful.get(OTHER_MARK[usual]):
            line, cell = unusual
            message = f'"{cell}" could have decimals or thousands. Write it as {cell}0 or {re.sub("[.,]", "", cell)}.'
            raise self.error(message, line)
        return usual
