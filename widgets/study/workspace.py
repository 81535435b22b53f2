"""The inside of the Study panel: its buttons, its form, its runs and its chart."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from msgspec.structs import replace
from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtWidgets import QFrame, QHBoxLayout, QProgressBar, QScrollArea, QSplitter, QVBoxLayout, QWidget

from sim_backend.editing.variables import main_file, span_variables, store_study
from sim_backend.formats.syntax.notation import Notation
from sim_backend.model.names import numbered_names
from sim_backend.model.scene import Model
from sim_backend.model.source import NOWHERE, LinkworkError, Problem
from sim_backend.model.studies import Study
from sim_backend.studies.measures import CABLE_MARGIN
from sim_backend.studies.plan import StudyPlan, make_plan
from sim_backend.studies.report import write_report
from sim_backend.studies.results import StudyResult
from sim_backend.studies.table_file import write_table
from sim_backend.worker.messages import Loaded
from widgets.common.buttons import RowButton
from widgets.common.save_dialogs import ask_where_to_save
from widgets.common.text import ElidedLabel, Label, placeholder, tooltip
from widgets.common.theme import set_icon
from widgets.core.panel import Workbench
from widgets.study.chart import StudyChart
from widgets.study.job import StudyJob
from widgets.study.preview import RunPreview
from widgets.study.runs import RunsView
from widgets.study.setup import NarrowComboBox, SetupForm, suggested_values

_REFRESH_MS = 500


class StudyWorkspace(QWidget):
    """Sets a study up, runs it beside the window, and shows its runs as they come."""

    started = Signal()

    def __init__(self, bench: Workbench, preview: RunPreview, *, trust: bool) -> None:
        super().__init__()
        self._bench, self._preview, self._trust = bench, preview, trust
        self.job: StudyJob | None = None
        self.result: StudyResult | None = None
        self._shown: object = None
        """The form was made for these variables and stored studies."""
        self._refresh = QTimer(self)
        self._refresh.timeout.connect(self._show_runs)

        self._bar = QHBoxLayout()
        self._bar.setSpacing(3)
        self.studies = NarrowComboBox()
        self.studies.setToolTip("The file's studies")
        self.studies.setMinimumContentsLength(9)
        self.studies.activated.connect(lambda: self.show_study(self._chosen_study()))
        self._bar.addWidget(self.studies)
        self.run = self._button("Run", "play", "Run the study, or go on with one that was stopped", self.toggle)
        self.setup = self._button("Setup", "tune", "Show the study's settings", self._arrange)
        self.setup.setCheckable(True)
        self.setup.setChecked(True)
        self.store = self._button("Store", "content-save-edit-outline", "Write the study into the file", self._store)
        self.progress, self.status = QProgressBar(), ElidedLabel()
        self.progress.setTextVisible(False)
        self.progress.setFixedSize(90, 10)
        self._bar.addWidget(self.progress)
        self._bar.addWidget(self.status, 1)
        self.apply = self._button("Apply", "check", "Write the selected run's values into the file", self._apply)
        self.csv = self._button("CSV", "table-arrow-right", "Export the table, in SI units", self._export_table)
        self.report = self._button("Report", "file-chart-outline", "Export one HTML file", self._export_report)

        self.findings = Label(wrap=True)
        self.findings.setContentsMargins(6, 0, 6, 0)
        self.findings.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.findings.setMinimumWidth(1)
        self.findings.setMaximumHeight(3 * self.fontMetrics().lineSpacing())
        self.findings.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.form: SetupForm
        self._scroll = QScrollArea()
        self._scroll.setWidgetResizable(True)
        self._scroll.setFrameShape(QFrame.Shape.NoFrame)
        self._scroll.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._scroll.setMinimumSize(self.fontMetrics().horizontalAdvance("0" * 54), 24)
        self._empty = placeholder("Tick what to vary, say what to measure, and press Run.")
        self.runs, self.chart = RunsView(), StudyChart()
        self.runs.chosen.connect(self._show_run)
        self.chart.chosen.connect(self._show_run)
        self.runs.selectionModel().selectionChanged.connect(self._enable)
        self._parts = QSplitter()
        self._parts.setChildrenCollapsible(False)
        for part in (self._scroll, self._empty, self.runs, self.chart):
            self._parts.addWidget(part)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(2, 2, 0, 0)
        layout.setSpacing(2)
        layout.addLayout(self._bar)
        layout.addWidget(self.findings)
        layout.addWidget(self._parts, 1)
        bench.client.loaded.connect(self._on_loaded)
        bench.client.closing.connect(self._abandon)
        self._on_loaded(replace(bench.client.last_loaded, fresh=True))

    def show_study(self, study: Study) -> None:
        cluster = self.form.cluster.text() if self._scroll.widget() else ""
        self.form = SetupForm(self._bench.client.model, study)
        self.form.cluster.setText(cluster)
        self._scroll.setWidget(self.form)

    def toggle(self) -> None:
        if self.job:
            self.job.stop()
            return
        self.job = StudyJob(self._plan(), self.form.cluster.text().strip(), self)
        self._preview.end()
        self.job.progressed.connect(self._on_progress)
        self.job.ended.connect(self._on_ended)
        self.result = None
        self._on_progress("Starting", 0.0)
        self.job.start()
        self._refresh.start(_REFRESH_MS)
        self._show_runs()
        self._arrange()
        self.started.emit()

    def find_cable_lengths(self) -> None:
        """Run the file's own study of the cables' margin, or else search round the spans' present lengths."""
        if self.job:
            raise LinkworkError("A study is running. Stop it first.")
        model = self._bench.client.model
        stored = [
            it for it in model.studies if any(CABLE_MARGIN in text for text in (*it.require, *it.measures.values()))
        ]
        self.studies.setCurrentIndex(model.studies.index(stored[0]) if stored else len(model.studies))
        self.show_study(stored[0] if stored else self._cable_study(model))
        self.toggle()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self.chart.redraw()
        super().changeEvent(event)

    def _button(self, text: str, icon: str, tip: str, run: Callable[[], None]) -> RowButton:

        button = RowButton(text, icon, tip)
        button.clicked.connect(lambda: self._bench.messages.attempt(run))
        self._bar.addWidget(button)
        return button

    def _plan(self) -> StudyPlan:
        bench = self._bench
        if not (bench.client.editable and (file := main_file(bench.client.model))):
            raise LinkworkError("A study needs a robot or a scene of this computer to be open.")
        study = replace(self.form.study(), origin=NOWHERE)
        plan = make_plan(Path(file), study, texts=bench.documents.texts(), trust=self._trust)
        shown, written = (
            {it.path: it.dynamical for it in each.bodies} for each in (bench.client.model, plan.models[0])
        )
        if shown != written and bench.sync.settled and not self._preview.showing:
            advice = "Place the robots in a scene, and study that."
            raise LinkworkError(f"A study runs one file, but a robot has been added, unloaded or freed. {advice}")
        return plan

    def _chosen_study(self) -> Study:
        model = self._bench.client.model
        if self.studies.currentIndex() < len(model.studies):
            return model.studies[self.studies.currentIndex()]
        offered = (it for it in model.variables if it.used and len(it.declarations) == 1)
        first = next((it for it in offered if Notation.of(it).number(it.text) is not None), None)
        driven = next((path for path, axis in model.axis.items() if axis.spring or axis.damper), "")
        prefix = model.robot_prefix
        return Study(
            name=_free_name("study", model),
            vary={first.name: suggested_values(first, "Grid")} if first else {},
            measures={"": f"peak({driven.removeprefix(prefix)}.effort)" if driven else "peak()"},
            seconds=None if model.programs else 2.0,
        )

    def _cable_study(self, model: Model) -> Study:
        names = span_variables(self._bench.documents, model)
        vary = {it.name: suggested_values(it, "Search") for it in model.variables if it.name in names}
        if not vary:
            raise LinkworkError("No span's length is a variable. Right-click each in Properties to make it one.")
        return Study(_free_name("lengths", model), vary, require=(f"{CABLE_MARGIN}>10%",), runs=120, finer=True)

    def _on_loaded(self, loaded: Loaded) -> None:
        """Keep what the user has typed, unless the file's own studies have changed."""
        model = loaded.model
        stored = [replace(it, origin=NOWHERE) for it in model.studies]
        shown = (stored, [(it.name, it.used) for it in model.variables], bool(model.cables), bool(model.programs))
        if loaded.fresh:
            self._abandon()
            self.result = None
            self._show_runs()
            self._arrange()
        if not loaded.fresh and shown == self._shown:
            self.form.take_variables(model)
            return
        same_studies = not loaded.fresh and isinstance(self._shown, tuple) and self._shown[0] == stored
        self._shown = shown
        try:
            typed = None if loaded.fresh else self.form.study()
        except LinkworkError:
            typed = None
        if not same_studies:
            names = [it.name for it in stored]
            self.studies.clear()
            self.studies.addItems([*names, "New study"])
            self.studies.setCurrentIndex(names.index(typed.name) if typed and typed.name in names else 0)
        self.show_study(typed if same_studies and typed and typed.vary else self._chosen_study())

    def _abandon(self) -> None:
        """Stop a study whose file is no longer open. Its runs so far wait in the cache."""
        if job := self.job:
            self.job = None
            self._refresh.stop()
            job.stop()
            job.wait()
            job.deleteLater()

    def _on_progress(self, doing: str, done: float) -> None:
        if self.job:
            self.progress.setValue(round(100 * done))
            self.status.setText(doing)

    def _on_ended(self, outcome: StudyResult | Problem) -> None:
        if not self.job or self.sender() is not self.job:
            return
        table = self.job.table
        self._abandon()
        if isinstance(outcome, Problem):
            self._bench.messages.failed.emit(outcome)
            outcome = StudyResult(table, stopped=True)
        self.result = outcome if outcome.runs else None
        sentences = outcome.sentences() if outcome.runs else []
        self.findings.setText(" ".join(sentences))
        self.findings.setToolTip(tooltip("\n".join(sentences)))
        self._show_runs()
        self._arrange()
        self.runs.select(table.best())
        self.chart.show_table(table, self.runs.selected)

    def _show_runs(self) -> None:
        table = self.job.table if self.job else self.result.table if self.result else None
        self.runs.show_table(table)
        if table and (self.isVisible() or not self.job):
            self.chart.show_table(table, self.runs.selected)
        self._enable()

    def _arrange(self) -> None:
        has_runs, was = bool(self.job or self.result), self.runs.isVisibleTo(self)
        if has_runs != was:  # A small window has no room for the form beside the results.
            self.setup.setChecked(not has_runs or self.width() > 3 * self._scroll.minimumWidth())
        self.setup.setVisible(has_runs)
        self._scroll.setVisible(self.setup.isChecked())
        self._empty.setVisible(not has_runs)
        self.runs.setVisible(has_runs)
        self.chart.setVisible(has_runs)
        form = self._scroll.minimumWidth() * self.setup.isChecked() * (1 if has_runs else 1.2)
        rest = max(self.width() - int(form), 1)
        self._parts.setSizes([int(form), rest * (not has_runs), rest * 3 // 5 * has_runs, rest * 2 // 5 * has_runs])

    def _enable(self) -> None:
        self.run.setText("Stop" if self.job else "Run")
        set_icon(self.run, "stop" if self.job else "play")
        self.progress.setVisible(bool(self.job))
        self.findings.setVisible(bool(self.result))
        if not self.job:
            self.status.setText("")
        self.apply.setEnabled(self.runs.selected is not None)
        for button in (self.csv, self.report):
            button.setEnabled(bool(self.result))

    def _show_run(self, run: int) -> None:
        if owner := self.job or self.result:
            self.runs.select(run)
            self.chart.show_table(owner.table, run)
            self._preview.show(owner.table, run)

    def _apply(self) -> None:
        if (owner := self.job or self.result) and (run := self.runs.selected) is not None:
            self._preview.apply(owner.table, run)

    def _store(self) -> None:
        study = self._plan().study
        store_study(self._bench.documents, self._bench.client.model, study)
        self._bench.messages.said.emit(f'The study "{study.name}" is now part of the file.')

    def _export_table(self) -> None:
        if self.result and (file := ask_where_to_save(self, "Export the Study's Table", "CSV tables", "csv")):
            write_table(file, self.result.table)
            self._bench.messages.said.emit(f"Saved {file}")

    def _export_report(self) -> None:
        if self.result and (file := ask_where_to_save(self, "Export the Study's Report", "Web pages", "html")):
            write_report(file, self.result)
            self._bench.messages.said.emit(f"Saved {file}")


def _free_name(stem: str, model: Model) -> str:
    return next(name for name in numbered_names(stem) if all(name != it.name for it in model.studies))
