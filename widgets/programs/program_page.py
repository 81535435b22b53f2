"""The Program panel's page for a scene: the buttons, the targets, the steps, and the details or the results."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QHBoxLayout,
    QMenu,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from sim_backend.model import programs as p
from sim_backend.model.source import LinkworkError
from sim_backend.model.wording import counted
from widgets.common.buttons import RowButton
from widgets.common.notice import NoticeBar
from widgets.common.save_dialogs import ask_where_to_save
from widgets.common.text import ElidedLabel, Label, placeholder, restyle, tooltip
from widgets.common.theme import set_icon
from widgets.programs.details import DetailsForm
from widgets.programs.edits import ProgramEdits
from widgets.programs.lists import StepList, TargetList
from widgets.programs.results import ResultsTable
from widgets.programs.runs import ProgramRuns
from widgets.programs.state import ProgramState
from widgets.programs.step_text import KINDS

_WHERE = ", to the selected target or else to where the robot is"
_DETAILS, _RESULTS = 0, 1
_LEAST_USED_FIRST = ("Repeat", "Set", "Wait", "Release", "Grip", "Plan", "Line", "Move")


def choice_box(name: str) -> QComboBox:
    box = QComboBox()
    box.setAccessibleName(name)
    box.setToolTip(name)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(7)
    box.setMinimumWidth(50)
    return box


class ProgramPage(QWidget):
    """Teaches, edits and runs the programs of a scene."""

    cable_check_wanted = Signal(str)
    """The cables are to be checked over the program of this name."""

    def __init__(self, state: ProgramState, runs: ProgramRuns, edits: ProgramEdits) -> None:
        super().__init__()
        self._state, self._runs, self._edits = state, runs, edits
        self.buttons: dict[str, QToolButton] = {}
        self._conditions: dict[str, Callable[[], object]] = {}
        self.robots, self.programs = choice_box("Robot"), choice_box("Program")
        self.programs.setPlaceholderText("new")
        self.targets = TargetList(state, runs, edits.delete_target)
        self.steps = StepList(state, runs, edits.remove_steps)
        self.details, self.results = DetailsForm(state, edits), ResultsTable(state, runs)
        self.tabs, self._pages = QTabBar(), QStackedWidget()
        self._no_results = placeholder("Run the program for its cycle time, its collisions and the joints' loads.")
        self.summary, self.notice = ElidedLabel(), NoticeBar()
        self.refusal = Label(tone="error", wrap=True)
        self.refusal.setContentsMargins(6, 0, 6, 2)
        self.refusal.hide()
        self._lay_out()
        self.robots.activated.connect(lambda index: state.choose_robot(state.robots[index]))
        self.programs.textActivated.connect(state.choose_program)
        self.tabs.currentChanged.connect(self._refresh)
        for chosen in (self.steps.pressed, self.targets.pressed):
            chosen.connect(lambda: self.tabs.setCurrentIndex(_DETAILS))
        runs.finished.connect(lambda: self.tabs.setCurrentIndex(_RESULTS))
        state.changed.connect(self._list_choices)
        for changed in (state.selected, runs.changed, runs.stepped, state.bench.client.state_changed):
            changed.connect(self._refresh)
        self._list_choices()
        for part in (self.targets, self.steps, self.results):
            part.fill()
        self.tabs.setCurrentIndex(_RESULTS if runs.result else _DETAILS)
        state.selected.emit()  # The page may be made long after something was selected in the view.

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._fit_labels()

    def _fit_labels(self) -> None:
        """Where the row is too long, the buttons that are used least give up their labels first."""
        for key in _LEAST_USED_FIRST:
            self.buttons[key].setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        for key in _LEAST_USED_FIRST:
            self._row.invalidate()
            if self._row.sizeHint().width() > self.width():
                self.buttons[key].setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonIconOnly)

    def _button(
        self, row: QBoxLayout, key: str, icon: str, tip: str, run: Callable[[], object], when: Callable[[], object]
    ) -> None:
        """A key that starts with a capital is the button's label too."""
        button = self.buttons[key] = RowButton(key if key[0].isupper() else "", icon, tip)
        button.clicked.connect(partial(self._act, run))
        self._conditions[key] = when
        row.addWidget(button)

    def _act(self, run: Callable[[], object], *_: object) -> None:
        revision = self._state.bench.documents.revision
        try:
            run()
        except LinkworkError as error:
            self._state.bench.messages.failed.emit(error.problems[0])
        if revision != self._state.bench.documents.revision:
            self.tabs.setCurrentIndex(_DETAILS)

    def _top_row(self) -> QHBoxLayout:
        state, edits, row = self._state, self._edits, QHBoxLayout()
        row.setSpacing(1)
        row.setContentsMargins(2, 0, 2, 0)
        row.addWidget(self.robots)
        row.addWidget(self.programs)
        self._button(row, "more", "dots-vertical", "Add, delete or export a program", self._show_menu, lambda: True)
        row.addSpacing(6)

        def has_tool() -> bool:
            return state.session.usable and bool(state.tool)

        tip = "Add the steps that come in straight to where the tool is, {} and back off"
        pick, place = partial(edits.add_visit, p.Grip()), partial(edits.add_visit, p.Release())
        self._button(row, "Pick", "tray-arrow-up", tip.format("grip"), pick, has_tool)
        self._button(row, "Place", "tray-arrow-down", tip.format("release"), place, has_tool)
        row.addSpacing(6)
        adders: dict[type[p.Instruction], tuple[Callable[[], object], Callable[[], object]]] = {
            p.JointMove: (partial(edits.add_move, p.JointMove), lambda: state.session.usable),
            p.LineMove: (partial(edits.add_move, p.LineMove), has_tool),
            p.PlannedMove: (partial(edits.add_move, p.PlannedMove), has_tool),
            p.Grip: (partial(edits.add_step, p.Grip()), has_tool),
            p.Release: (partial(edits.add_step, p.Release()), has_tool),
            p.Wait: (partial(edits.add_step, p.Wait(0.5)), lambda: state.session.usable),
            p.SetValue: (edits.add_set, lambda: state.session.usable),
            p.Repeat: (edits.repeat, lambda: state.session.usable and state.program.instructions),
        }
        for kind, (word, icon, about) in KINDS.items():
            self._button(
                row,
                word,
                icon,
                f"{word}: {about[0].lower()}{about[1:]}" + _WHERE * issubclass(kind, p.Move),
                *adders[kind],
            )
        row.addStretch()
        runs, client = self._runs, state.bench.client

        def runnable() -> bool:
            return client.alive and bool(state.program.instructions)

        tip = "Reset, let the cables settle, and check them over this program"
        self._button(row, "Cables", "clipboard-check-outline", tip, self._check_cables, runnable)
        tip = "Reset, and run a program of each robot at the same time"
        self._button(row, "All", "play-box-multiple-outline", tip, runs.run_together, runnable)
        self._button(row, "Run", "playlist-play", "Reset, and run the program (Shift+F5)", runs.run, runnable)
        return row

    def _lay_out(self) -> None:
        state, edits, runs = self._state, self._edits, self._runs

        def usable(also: Callable[[], object]) -> Callable[[], object]:
            return lambda: state.session.usable and also()

        target, steps = usable(lambda: state.target), usable(lambda: state.steps)
        left, middle = QVBoxLayout(), QVBoxLayout()
        # fmt: off
        self._button(left, "teach", "map-marker-plus-outline", "Teach a target where the tool is, in Reach's frame",
                     partial(edits.teach, joints=False), usable(lambda: state.tool))
        self._button(left, "teach joints", "robot-industrial-outline", "Teach the joints' positions as a target",
                     partial(edits.teach, joints=True), usable(lambda: True))
        self._button(left, "teach again", "map-marker-check-outline", "Move the selected target to where the robot is",
                     self._reteach, usable(lambda: state.target or state.last_target in state.targets))
        self._button(left, "delete target", "delete-outline", "Delete the selected target, and the moves to it",
                     edits.delete_target, target)
        self._button(middle, "earlier", "arrow-up", "Make the selected steps earlier", partial(edits.shift_steps, -1),
                     usable(lambda: edits.neighbour(-1) is not None))
        self._button(middle, "later", "arrow-down", "Make the selected steps later", partial(edits.shift_steps, 1),
                     usable(lambda: edits.neighbour(1) is not None))
        self._button(middle, "run steps", "step-forward", "Run only the selected steps, from where the robot is",
                     runs.run_selected, lambda: state.steps)
        self._button(middle, "remove", "delete-outline", "Remove the selected steps", edits.remove_steps, steps)
        # fmt: on
        columns = QSplitter()
        columns.setChildrenCollapsible(False)
        for view, side in ((self.targets, left), (self.steps, middle)):
            side.addStretch()
            pair = QHBoxLayout(holder := QWidget())
            pair.setContentsMargins(0, 0, 0, 0)
            pair.setSpacing(0)
            pair.addWidget(view, 1)
            pair.addLayout(side)
            columns.addWidget(holder)
        for title in ("Details", "Results"):
            self.tabs.addTab(title)
        for page in (self.details, self.results, self._no_results):
            self._pages.addWidget(page)
        self._pages.setMinimumSize(60, 24)
        head, right = QHBoxLayout(), QVBoxLayout(holder := QWidget())
        head.addWidget(self.tabs)
        head.addWidget(self.summary, 1)
        right.setContentsMargins(0, 0, 0, 0)
        right.setSpacing(0)
        right.addLayout(head)
        right.addWidget(self._pages, 1)
        columns.addWidget(holder)
        columns.setSizes([1550, 4350, 4100])
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 2, 0, 0)
        layout.setSpacing(2)
        self._row = self._top_row()
        layout.addLayout(self._row)
        layout.addWidget(columns, 1)
        layout.addWidget(self.refusal)
        layout.addWidget(self.notice)

    def _reteach(self) -> None:
        """Moving the robot has taken the selection off the target that is meant."""
        self._state.select_target(self._state.target or self._state.last_target)
        self._edits.reteach()

    def _show_program_details(self) -> None:
        self._state.select_steps([])
        self.tabs.setCurrentIndex(_DETAILS)

    def _show_menu(self) -> None:
        state, edits, menu = self._state, self._edits, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for text, run, allowed in (
            ("Name, &Tool and Acceleration", self._show_program_details, True),
            ("&New Program", edits.new_program, True),
            ("&Delete This Program", edits.delete_program, state.program.path),
            ("Add a &Suction Cup", edits.add_suction_cup, state.tool),
            ("Export as &CSV…", self.export, state.program.instructions),
        ):
            menu.addAction(text, partial(self._act, run)).setEnabled(state.session.usable and bool(allowed))
        menu.popup(self.buttons["more"].mapToGlobal(self.buttons["more"].rect().bottomLeft()))

    def export(self) -> None:
        if file := ask_where_to_save(self, "Export the Program", "CSV tables", "csv"):
            self._runs.export(file)

    def _check_cables(self) -> None:
        self.cable_check_wanted.emit(self._state.program_name)

    def _list_choices(self) -> None:
        state = self._state
        for box, names, chosen in (
            (self.robots, state.robots, state.robot),
            (self.programs, state.programs, state.program_name),
        ):
            box.clear()
            box.addItems([name or "scene" for name in names])
            box.setCurrentIndex(box.findText(chosen or "scene"))
        self.robots.setVisible(len(state.robots) > 1)
        self.buttons["Cables"].setVisible(bool(state.model.cables) and state.session.usable)
        self.buttons["All"].setVisible(len(self._runs.together()) > 1)
        self._fit_labels()
        if state.inherited and state.own_file and state.session.usable:
            text = f"From {state.own_file.name}. A change copies them into the scene."
            self.notice.offer(text, {"Copy Now": partial(state.change, "Copy Poses", lambda: None)})
        else:
            self.notice.hide()

    def _refresh(self) -> None:
        runs = self._runs
        for key, allowed in self._conditions.items():
            self.buttons[key].setEnabled(bool(allowed()))
        self.buttons["Run"].setText("Stop" if runs.under_way else "Run")
        set_icon(self.buttons["Run"], "stop" if runs.under_way else "playlist-play")
        on_results = self.tabs.currentIndex() == _RESULTS
        self._pages.setCurrentWidget(
            (self.results if runs.result else self._no_results) if on_results else self.details
        )
        text, tone = self._result_summary() if on_results else self._preview_summary()
        self.summary.setText(text)
        self.summary.setToolTip(tooltip(text))
        restyle(self.summary, "tone", tone)
        self.refusal.setText(runs.preview.refusal if runs.preview else "")
        self.refusal.setVisible(bool(self.refusal.text()))

    def _preview_summary(self) -> tuple[str, str]:
        preview = self._runs.preview
        if not self._state.program.instructions or self._runs.under_way:
            return "", ""
        if not (preview and self._runs.current):
            return "" if self._state.bench.client.running else "Working it out…", "faint"
        return (
            ("It cannot run", "error") if preview.refusal else (f"It will take about {preview.seconds:.1f} s", "faint")
        )

    def _result_summary(self) -> tuple[str, str]:
        if not (result := self._runs.result):
            return "", ""
        if self._runs.outdated:
            return f"{result.seconds:.2f} s, before the last edit", "faint"
        ran, state = result.program.split(" and "), self._state
        if state.program_name not in ran and any(it.path in ran for it in state.model.programs):
            return f"{result.seconds:.2f} s, from the run of {result.program}", "faint"
        count = len(result.collisions)
        verdict = counted(count, "collision") if count else result.reason or "no collisions"
        return f"Cycle {result.seconds:.2f} s, {verdict}", "strong" if result.ok else "error"
