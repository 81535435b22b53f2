"""What a study takes from each run, and what it requires of that."""

from __future__ import annotations

import operator
import re
from collections.abc import Mapping

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from sim_backend.formats.syntax.units import DIMENSION_OF, NUMBER
from sim_backend.formats.syntax.values import parse_quantity, shortened
from sim_backend.model.display_units import Unit, shown_unit
from sim_backend.model.names import find_signal
from sim_backend.model.pose import FloatArray
from sim_backend.model.signals import Signal
from sim_backend.model.source import LinkworkError, did_you_mean
from sim_backend.model.statistics import STATISTICS

CYCLE_TIME, CABLE_MARGIN = "cycle_time", "cable_margin"
READY = {CYCLE_TIME: "s", CABLE_MARGIN: ""}
"""These measures need no signal. Each has its SI unit."""
_CALL = re.compile(r"(\w+)\s*(?:\((.*)\))?")
_COMPARISON = re.compile(r"([^<>]+)([<>]=?)([^<>]+)")
_HOLDS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Measure(Struct, frozen=True):
    """A statistic of a signal, or one of the `READY` measures."""

    name: str
    function: str
    argument: str = ""
    """This is a signal's name or, for a ready measure, the one program that it is limited to."""
    unit: str = ""

    @property
    def shown(self) -> Unit:
        return Unit("%", 0.01) if self.function == CABLE_MARGIN else shown_unit(self.unit)

    def __str__(self) -> str:
        return f"{self.function}({self.argument})" if self.argument else self.function


class Requirement(Struct, frozen=True):
    """A bound on one column of the table, in SI."""

    column: str
    relation: str
    limit: float

    def holds(self, values: FloatArray) -> NDArray[np.bool_]:
        return np.asarray(_HOLDS[self.relation](values, self.limit))

    def slack(self, values: FloatArray) -> FloatArray:
        """Return how far each value is inside the bound, as a share of the limit. Outside it, this is negative."""
        return (values - self.limit) * (1 if ">" in self.relation else -1) / (abs(self.limit) or 1.0)


def is_expression(text: str) -> bool:
    return text in READY or "(" in text


def parse_measure(name: str, text: str, signals: Mapping[str, Signal]) -> Measure:
    call, known = _CALL.fullmatch(text.strip()), (*STATISTICS, *READY)
    function, argument = (call[1].lower(), (call[2] or "").strip()) if call else ("", "")
    if function in READY:
        return Measure(name, function, argument, READY[function])
    if function not in STATISTICS or not argument:
        forms = f"{', '.join(STATISTICS)} of a signal, as in peak(drive.effort), or {' or '.join(READY)}"
        hint = "" if function in known else did_you_mean(function, known)
        raise LinkworkError(f'"{shortened(text)}" is no measure. A measure is {forms}.{hint}')
    signal, index = find_signal(argument, signals)
    row = signal.attribute
    along_a_cable = row.size_of and not row.columns and function in ("min", "max", "peak")
    if index is None and row.size > 1 and not along_a_cable and not (function == "peak" and row.size == 3):
        raise LinkworkError(f"{signal.name} has {row.size} components. Pick one, as in {function}({argument}[0]).")
    return Measure(name, function, argument, signal.unit)


def split_requirement(text: str) -> tuple[str, str, str]:
    """Return the column, the relation and the limit of a text such as `stroke>190mm`."""
    if not (parts := _COMPARISON.fullmatch(text.replace("≤", "<=").replace("≥", ">=").strip())):
        raise LinkworkError(f'"{shortened(text)}" is no requirement. Write one such as stroke>190mm or torque<=12.')
    return parts[1].strip(), parts[2], parts[3].strip()


def parse_limit(text: str, unit: str) -> float:
    return parse_quantity(text, DIMENSION_OF.get(unit) if unit else NUMBER)
