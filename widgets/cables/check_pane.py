"""The half of the cable panel that runs the scene's program, gives the verdict, and writes the report."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QHBoxLayout, QPushButton, QVBoxLayout, QWidget

from sim_backend.commands.cables import AskFindings, CheckCables
from sim_backend.editing.scene import files, properties, value_text
from sim_backend.formats.data.tables import read_table
from sim_backend.formats.storage.files import absolute
from sim_backend.model.findings import Findings
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Reply
from widgets.cables.inspector import CableInspector
from widgets.cables.results import FindingsList
from widgets.common.text import ElidedLabel, restyle, tooltip
from widgets.common.theme import set_icon
from widgets.scene_tools.dialogs import ask_for_file
from widgets.scene_tools.session import EditSession


def button(text: str, tip: str, pressed: Callable[[], object]) -> QPushButton:
    made = QPushButton(text)
    made.setToolTip(tooltip(tip))
    made.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    made.clicked.connect(lambda: pressed())
    return made


class CableCheckPane(QWidget):
    """The controls that run the cable check and save its report, above the list of findings."""

    def __init__(self, inspector: CableInspector, session: EditSession) -> None:
        super().__init__()
        self._inspector, self._session, self._bench = inspector, session, inspector.bench
        self.check = button("Check", "Reset, let the cables settle, and play the program", self.start)
        set_icon(self.check, "clipboard-check-outline")
        self.finer = QCheckBox("Convergence")
        self.finer.setToolTip(tooltip("Also repeat the check with half the segment length and half the time step"))
        self.program = button("Program…", "", self.ask_for_program)
        self.report = button("Report…", "Save the findings of this run as one HTML file", self.ask_for_report)
        tip = "Search for span lengths that pass, with a study"
        self.find_lengths = button("Find Lengths", tip, self._bench.messages.cable_lengths_wanted.emit)
        self.summary = ElidedLabel()
        self.rows = FindingsList(inspector)
        self._last = Findings()
        """These are the findings of the last check that ran to its end."""
        top = QHBoxLayout()
        for widget in (self.check, self.finer, self.program, self.report):
            top.addWidget(widget)
        top.insertStretch(2)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        layout.addLayout(top)
        verdict = QHBoxLayout()
        verdict.addWidget(self.summary, 1)
        verdict.addWidget(self.find_lengths)
        layout.addLayout(verdict)
        layout.addWidget(self.rows, 1)
        inspector.found.connect(self.refresh)
        inspector.changed.connect(self.rows.refresh)
        self._bench.client.loaded.connect(self._on_loaded)
        self._bench.client.state_changed.connect(self.refresh)

    def start(self, program: str = "") -> None:
        """Check the cables over a program. Unstated, it is the model's `checked_program`."""
        if self._bench.client.model.checked_program:
            self.rows.earlier = self._last
            self._bench.selection.set([])  # An outline would hide the marks on the cable.
            self._bench.client.send(CheckCables(self.finer.isChecked(), program), self._on_checked)
        else:
            self.ask_for_program(then_check=True)

    def ask_for_program(self, *, then_check: bool = False) -> None:
        take = partial(self.set_program, then_check=then_check)
        ask_for_file(self, "The Program to Play", [".csv"], files.folder_for(self._bench.client.model), take)

    def set_program(self, file: Path, *, then_check: bool = False) -> None:
        session = self._session

        def edit() -> None:
            read_table(file)
            with session.editor.change("Change Program") as outline:
                folder = session.editor.document(outline.own(outline.root)).path.parent
                name = value_text.relative_name(absolute(file), folder)
                properties.set_scene_element(session.editor, "program", {"filename": name})
            if then_check:
                self._bench.sync.flush(self.start)

        session.in_scene(partial(session.attempt, edit))

    def ask_for_report(self) -> None:
        model = self._bench.client.model
        start = files.folder_for(model) / f"{Path(model.file).stem or 'cables'}.html"
        ask_for_file(self, "Save the Report", [".html"], start, self.save_report, saving=True)

    def save_report(self, file: Path) -> None:
        from sim_backend.analysis.report import write_report

        bench = self._bench

        def write(reply: Reply) -> None:
            try:
                if not reply.findings:
                    raise LinkworkError(reply.text)
                unsaved = ", ".join(document.path.name for document in bench.documents.unsaved)
                write_report(
                    file, bench.client.model, reply.findings, [("With unsaved edits", unsaved)] * bool(unsaved)
                )
            except LinkworkError as error:
                bench.messages.failed.emit(error.problems[0])
                return
            show = partial(QDesktopServices.openUrl, QUrl.fromLocalFile(file))
            self._session.notice.offer(f"Saved {file.name} in {file.parent}.", {"Open It": show, "Close": lambda: None})

        bench.client.send(AskFindings(), write)

    def refresh(self) -> None:
        findings, verdicts, model = self._inspector.findings, self._inspector.verdicts, self._bench.client.model
        for widget in (self.check, self.finer, self.program):
            widget.setEnabled(self._session.usable)
        self.report.setEnabled(findings.recorded)
        self.program.setToolTip(tooltip(Path(model.program).name or "Choose the table that the check plays"))
        if findings.program:
            self._last = findings
        text = findings.summary
        if not (findings.recorded or findings.settling):
            program = model.checked_program
            plays = (Path(program.file).name or program.path) if program else "a program that you choose"
            text = f"Check lets the cables settle, then plays {plays}."
        elif findings.recorded and not (verdicts or findings.following_error):
            text = "The worst of this run. For a verdict, give Data Sheet some limits."
        elif findings.recorded and not findings.unfinished:
            text += ". " + (findings.following_error or ("Counted from the start, unsettled.", *findings.notes)[-1])
        self.summary.setText(text)
        self.find_lengths.setVisible(
            findings.failed and bool(findings.program and model.cables) and self._session.usable
        )
        self.summary.setToolTip(tooltip(" ".join([f"{findings.summary}.", *findings.notes])))
        restyle(self.summary, "tone", "error" if findings.failed else "" if verdicts else "faint")
        self.rows.refresh()

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh:
            self._last = self.rows.earlier = Findings()

    def _on_checked(self, reply: Reply) -> None:
        if reply.problems:
            self._bench.messages.failed.emit(reply.problems[0])
        else:
            self._bench.messages.said.emit(reply.text)
