"""The form in which a study is set up."""

from __future__ import annotations

import re
from functools import partial

from msgspec.structs import replace
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QWheelEvent
from PySide6.QtWidgets import QCheckBox, QComboBox, QCompleter, QFormLayout, QHBoxLayout, QLineEdit, QWidget

from sim_backend.formats.syntax.notation import Notation
from sim_backend.formats.syntax.units import TIME
from sim_backend.formats.syntax.values import parse_quantity
from sim_backend.model.names import numbered_names
from sim_backend.model.scene import Model
from sim_backend.model.signals import signals_of
from sim_backend.model.source import LinkworkError
from sim_backend.model.statistics import STATISTICS
from sim_backend.model.studies import Study, Variable
from sim_backend.studies.measures import CABLE_MARGIN, READY
from widgets.common.buttons import RowButton
from widgets.common.text import Label, tooltip
from widgets.core.actions import literal

KINDS = ("Grid", "Search", "Tolerance")
_VALUES_HELP = "A list a,b,c, a grid LOW:HIGH:COUNT, a range to search LOW:HIGH, or a tolerance VALUE+-DEVIATION."


def suggested_values(variable: Variable, kind: str, typed: str = "") -> str:
    """Return a text for a kind of study, which keeps the ends of a range that has been `typed`."""
    notation = Notation.of(variable)
    if (own := notation.number(variable.text)) is None:
        return typed or variable.text
    reach = abs(own) / 4 or notation.shown.to_si(10 if notation.symbol in ("m", "rad") else 1)
    if notation.whole:
        if kind == "Tolerance":
            return variable.text
        reach = max(round(reach), 1)
        if ":" not in typed:
            typed = f"{notation.write(max(own - reach, min(own, 1)))}:{notation.write(own + reach)}"
    if kind == "Tolerance":
        return f"{variable.text}+-{'1%' if own else notation.write(reach / 10)}"
    ends = typed.split(":")[:2] if ":" in typed else [notation.write(own - reach), notation.write(own + reach)]
    return ":".join(ends + ["5"] * (kind == "Grid"))


class NarrowComboBox(QComboBox):
    """A narrow combo box that leaves the wheel to the form around it."""

    def __init__(self, *items: str) -> None:
        super().__init__()
        self.addItems(items)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self.setMinimumContentsLength(7)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def _box(hint: str, tip: str, text: str = "") -> QLineEdit:
    box = QLineEdit(text)
    box.setPlaceholderText(hint)
    box.setToolTip(tooltip(tip))
    box.setAccessibleName(tip)
    box.setMinimumWidth(36)
    box.setCursorPosition(0)
    return box


def _row(*parts: QWidget | str) -> QHBoxLayout:
    row = QHBoxLayout()
    row.setContentsMargins(0, 0, 0, 0)
    row.setSpacing(4)
    for part in parts:
        row.addWidget(Label(part, "faint") if isinstance(part, str) else part)
    return row


class MeasureRow(QWidget):
    """Edits one measure: its name, its function and its signal."""

    def __init__(self, name: str, text: str, signals: list[str]) -> None:
        super().__init__()
        function, _, argument = text.strip().removesuffix(")").partition("(")
        self.name = _box("name", "The measure's name", name)
        self.function = NarrowComboBox(*dict.fromkeys((*STATISTICS, *READY, function)))
        self.function.setCurrentText(function)
        self.function.view().setMinimumWidth(self.fontMetrics().horizontalAdvance(CABLE_MARGIN + "000"))
        self.signal = _box("signal", "The signal, or for a ready measure the one program that it is of", argument)
        completer = QCompleter(signals, self.signal)
        completer.setFilterMode(Qt.MatchFlag.MatchContains)
        completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
        self.signal.setCompleter(completer)
        self.remove = RowButton("", "close", "Remove this measure")
        row = _row(self.name, self.function, self.signal, self.remove)
        row.setStretch(0, 2)
        row.setStretch(2, 3)
        self.setLayout(row)
        self.function.currentTextChanged.connect(self._on_function)

    @property
    def text(self) -> str:
        function, argument = self.function.currentText(), self.signal.text().strip()
        return function if function in READY and not argument else f"{function}({argument})"

    def _on_function(self, function: str) -> None:
        self.signal.setPlaceholderText("all programs" if function in READY else "signal")
        if function in READY:
            self.signal.clear()


class SetupForm(QWidget):
    """Shows a study for one model, and gives it back as the user has changed it."""

    def __init__(self, model: Model, study: Study) -> None:
        super().__init__()
        self.setObjectName("sheet")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._study, self._variables = study, {it.name: it for it in model.variables}
        prefix = model.robot_prefix
        self._signals = [name.removeprefix(prefix) for name in signals_of(model)]
        self._form = form = QFormLayout(self)
        form.setContentsMargins(8, 4, 6, 4)
        form.setVerticalSpacing(3)

        self.kind = NarrowComboBox(*KINDS)
        self.kind.setCurrentText(_kind_of(study))
        self.kind.setToolTip("A grid tries all combinations, a search seeks the best, a tolerance finds the spread")
        self.runs = _box("auto", "The runs of a tolerance study, or the most of a search", str(study.runs or ""))
        form.addRow("Kind", _row(self.kind, "runs", self.runs))
        self.varied: dict[str, tuple[QCheckBox, QLineEdit]] = {}
        offered = [it.name for it in model.variables if it.used and len(it.declarations) == 1 and "$" not in it.text]
        for name in dict.fromkeys([*study.vary, *offered]):
            self._add_variable(name)
        if not self.varied:
            form.addRow(Label("Right-click a number in Properties to make it a variable.", "faint", wrap=True))

        self.measures: list[MeasureRow] = []
        self.add = RowButton("Add a measure", "plus", "Take another number from each run")
        form.addRow("", self.add)
        self.goal, self.objective = NarrowComboBox("None", "Minimise", "Maximise"), NarrowComboBox()
        self.goal.setCurrentIndex(1 if study.minimize else 2 if study.maximize else 0)
        form.addRow("Goal", _row(self.goal, self.objective))
        tip = "What a run must meet to pass, with commas between. A bare number is in SI"
        self.require = _box("such as stroke>190mm", tip, ", ".join(study.require))
        form.addRow("Require", self.require)
        time = "" if study.seconds is None else f"{study.seconds:g}"
        self.seconds = _box("none", "The simulated time of each run, after any program", time)
        self.start = _box("0", "Signals are measured from this time on", f"{study.start:g}" if study.start else "")
        form.addRow("Run for", _row(self.seconds, "s, measure from", self.start, "s"))
        settings = "; ".join(f"{name}={value}" for name, value in study.settings.items())
        self.settings = _box("such as key.up=1", "Signals to write at the start, with semicolons between", settings)
        form.addRow("Set", self.settings)
        tip = "The programs of each run, with commas between"
        self.programs = _box("all, unless only a time is given", tip, ", ".join(study.programs))
        self.finer = QCheckBox("Repeat passing cable checks finer")
        self.finer.setChecked(study.finer)
        self.seed = _box("0", "Another seed gives other samples", str(study.seed or ""))
        for label, field, shown in (
            ("Programs", self.programs, bool(model.programs or study.programs)),
            ("", self.finer, bool(model.cables or study.finer)),
            ("Seed", self.seed, True),
        ):
            form.addRow(label, field)
            form.setRowVisible(field, shown)
        self.cluster = _box("this machine", "A Dask scheduler to run on, such as tcp://HOST:8786")
        form.addRow("Cluster", self.cluster)

        for name, text in study.measures.items():
            self.add_measure(name, text)
        self._offer_objectives(study.minimize or study.maximize)
        self._enable()
        self.add.clicked.connect(lambda: self.add_measure("", "peak()").signal.setFocus())
        self.kind.currentTextChanged.connect(self._on_kind)
        self.goal.currentIndexChanged.connect(self._enable)

    def study(self) -> Study:
        """Return what the form says, or raise `LinkworkError` for a field that is no number."""
        goal, objective = self.goal.currentIndex(), self.objective.currentText()
        settings = (text.partition("=") for text in _split(self.settings.text(), ";"))
        seconds, start = (box.text().strip() for box in (self.seconds, self.start))
        return replace(
            self._study,
            vary={name: box.text() for name, (check, box) in self.varied.items() if check.isChecked()},
            measures=self._named_measures(),
            require=_split(self.require.text(), ","),
            minimize=objective if goal == 1 else "",
            maximize=objective if goal == 2 else "",
            seconds=parse_quantity(seconds, TIME) if seconds else None,
            start=parse_quantity(start, TIME) if start else 0.0,
            programs=_split(self.programs.text(), ","),
            settings={name.strip(): value.strip() for name, _, value in settings},
            runs=_whole(self.runs, "The number of runs") if self.runs.isEnabled() else None,
            seed=_whole(self.seed, "The seed") or 0,
            finer=self.finer.isChecked(),
        )

    def take_variables(self, model: Model) -> None:
        """Make later suggestions from the values that the variables have now."""
        self._variables |= {it.name: it for it in model.variables}

    def add_measure(self, name: str, text: str) -> MeasureRow:
        row = MeasureRow(name, text, self._signals)
        self.measures.append(row)
        self._form.insertRow(self._form.getWidgetPosition(self.add)[0], "Measure", row)  # type: ignore[index]
        row.remove.clicked.connect(partial(self._remove_measure, row))
        for changed in (row.name.textChanged, row.signal.textChanged, row.function.currentTextChanged):
            changed.connect(lambda: self._offer_objectives())
        self._offer_objectives()
        return row

    def _remove_measure(self, row: MeasureRow) -> None:
        self.measures.remove(row)
        QTimer.singleShot(0, self, partial(self._form.removeRow, row))  # Its button is in the middle of a signal.
        row.hide()
        self._offer_objectives()

    def _add_variable(self, name: str) -> None:
        variable = self._variables.setdefault(name, Variable(name, ""))
        check = QCheckBox(literal(name))
        check.setChecked(name in self._study.vary)
        check.setToolTip(tooltip(f"Vary {name}, which is now {variable.text}"))
        box = _box("", _VALUES_HELP, self._study.vary.get(name) or suggested_values(variable, self.kind.currentText()))
        box.textEdited.connect(partial(self._on_values, check))
        check.toggled.connect(lambda: self._offer_objectives())
        check.setMinimumHeight(box.sizeHint().height())
        self.varied[name] = check, box
        self._form.addRow(check, box)

    def _on_values(self, check: QCheckBox, _text: str) -> None:
        """The typed values decide the kind of study, so the box that names it follows them."""
        check.setChecked(True)
        varied = {name: box.text() for name, (it, box) in self.varied.items() if it.isChecked()}
        self.kind.blockSignals(True)
        self.kind.setCurrentText(_kind_of(Study(vary=varied)))
        self.kind.blockSignals(False)
        self._enable()

    def _named_measures(self) -> dict[str, str]:
        """A measure that has been given no name is named after its function and signal."""
        named: dict[str, str] = {}
        for row in self.measures:
            words = re.findall(r"\w+", row.text.replace(row.signal.text().strip().rpartition(".")[0], "", 1))
            name = next(it for it in numbered_names(row.name.text().strip() or "_".join(words)) if it not in named)
            row.name.setPlaceholderText(name)
            named[name] = row.text
        return named

    def _offer_objectives(self, chosen: str = "") -> None:
        varied = [name for name, (check, _) in self.varied.items() if check.isChecked()]
        kept = [self._study.minimize or self._study.maximize] if chosen or self._unlisted_goal else []
        names = list(filter(None, dict.fromkeys([*self._named_measures(), *varied, *kept])))
        chosen = chosen or self.objective.currentText()
        at = names.index(chosen) if chosen in names and (self.goal.currentIndex() or chosen not in varied) else 0
        self.objective.clear()
        self.objective.addItems(names)
        self.objective.setCurrentIndex(at)

    @property
    def _unlisted_goal(self) -> bool:
        study = self._study
        return (study.minimize or study.maximize) not in (*study.measures, *study.vary)

    def _on_kind(self, kind: str) -> None:
        for name, (_, box) in self.varied.items():
            box.setText(suggested_values(self._variables[name], kind, box.text()))
        if kind == "Search" and not self.goal.currentIndex() and not self.require.text():
            self.goal.setCurrentIndex(1)
        elif kind == "Tolerance":  # Its runs are parts as they are made, and none of them is the best.
            self.goal.setCurrentIndex(0)
        self._enable()

    def _enable(self) -> None:
        self.runs.setEnabled(self.kind.currentText() != "Grid")
        self.objective.setEnabled(self.goal.currentIndex() > 0)


def _kind_of(study: Study) -> str:
    if any(re.search(r"\+/?[-−]|±", text) for text in study.vary.values()):
        return "Tolerance"
    return "Search" if any(text.count(":") == 1 for text in study.vary.values()) else "Grid"


def _split(text: str, separator: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split(separator))))


def _whole(box: QLineEdit, what: str) -> int | None:
    text = box.text().strip()
    if text and not re.fullmatch(r"[0-9]{1,10}", text):
        raise LinkworkError(f'{what} must be a whole number, and not "{text}".')
    return int(text) if text else None
