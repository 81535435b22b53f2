"""The editor panel: a tab for each file of what is open, tied to the selection and to the problems."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QSizePolicy, QStackedWidget, QTabBar, QToolBar, QToolButton, QVBoxLayout

from sim_backend.editing import bundled, source_locations
from sim_backend.editing.cable_summaries import cable_summary_at
from sim_backend.editing.document import Document
from sim_backend.editing.documents import Replacement
from sim_backend.formats import conf_file
from sim_backend.formats.scenebuilder.conf import CONF_ENDING
from sim_backend.formats.step import is_step
from sim_backend.model.source import LinkworkError, Problem
from sim_backend.worker.messages import Loaded
from widgets.common.text import placeholder, tooltip
from widgets.common.theme import colours, icon, set_icon
from widgets.core.actions import Action, literal
from widgets.core.panel import Panel, Workbench
from widgets.editor.diagnostics import Diagnostics

if TYPE_CHECKING:
    from widgets.editor.typing_page import TypingPage

_CARET_PAUSE_MS = 80


class EditorPanel(Panel):
    """The text editor, with a tab for each open file."""

    layout_key = "EditorPanel"

    close_wanted = Signal(Document)
    """The user wants to close a tab that has unsaved edits."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Editor")
        self.diagnostics = Diagnostics(bench, self)
        self.documents: list[Document] = []
        """The documents are in the order of their tabs."""
        self.current: Document | None = None
        self._extra: list[Document] = []
        self._pages: dict[Document, TypingPage] = {}
        self._labels: object = None
        self._button_actions: Sequence[QAction] = ()
        self._menu_actions: Sequence[QAction] = ()
        self._on_show = self._selecting = self._selection_unseen = False
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)  # It shares a narrow column.
        self._caret_pause = QTimer(self)
        self._caret_pause.setSingleShot(True)
        self._caret_pause.timeout.connect(self._select_at_caret)

        self.diagnostics.changed.connect(self._refresh)
        self.diagnostics.refused.connect(self._on_refused)
        bench.documents.watch(self._refresh)
        bench.selection.watch(self._on_selection)
        bench.client.loaded.connect(self._on_loaded)
        bench.messages.source_wanted.connect(self.go_to)

    @property
    def page(self) -> TypingPage | None:
        """The page of the current tab, while the editor is on show."""
        return self._pages.get(self.current) if self.current and self._on_show else None

    def action_records(self) -> list[Action]:
        documents = self.bench.documents

        def in_page(run: Callable[[TypingPage], object]) -> Callable[[], None]:
            def show_and_run() -> None:
                self.bring_up()
                if self.page:
                    run(self.page)

            return show_and_run

        def label(verb: str, step: object) -> str:
            return f"{verb} {literal(getattr(step, 'label', ''))}".strip()

        def any_tab() -> bool:
            return self.current is not None

        def typing() -> bool:
            return any_tab() and self._on_show

        # fmt: off
        return [
            Action("undo", lambda: label("&Undo", documents.next_undo), partial(self._travel, documents.undo), "Edit",
                   "undo", "undo", ("Ctrl+Z",), "Undo the last edit, whichever tool made it", repeats=True,
                   enabled=lambda: documents.next_undo is not None),
            Action("redo", lambda: label("&Redo", documents.next_redo), partial(self._travel, documents.redo), "Edit",
                   "undo", "redo", ("Ctrl+Shift+Z", "Ctrl+Y"), repeats=True,
                   enabled=lambda: documents.next_redo is not None),
            Action("find", "&Find…", in_page(lambda _: self.find_bar.open_bar()), "Edit", "text", "magnify",
                   ("Ctrl+F",), enabled=any_tab),
            Action("find_next", "Find &Next", lambda: self.find_bar.go(1), "Edit", "text", shortcuts=("F3",),
                   enabled=typing),
            Action("replace", "Re&place…", in_page(lambda _: self.find_bar.open_bar(replacing=True)), "Edit",
                   "text", "find-replace", ("Ctrl+H",), enabled=any_tab),
            Action("complete", "Comp&lete", in_page(lambda page: page.offer()), "Edit", "text",
                   shortcuts=("Ctrl+Space",), enabled=typing),
            Action("comment", "&Comment Lines Out or In", in_page(lambda page: page.toggle_comment()), "Edit", "text",
                   shortcuts=("Ctrl+/",), enabled=typing),
            Action("next_problem", "Next Pro&blem", self.next_problem, "Edit", "text", shortcuts=("F8",),
                   enabled=lambda: any(map(self.diagnostics.of, self.documents))),
            Action("go_to_file", "&Go to File", menu="Edit", group="text", icon="file-multiple-outline",
                   choices=self._file_choices, enabled=lambda: bool(self.diagnostics.loaded_files)),
        ]
        # fmt: on

    def offer_actions(self, buttons: Sequence[QAction], in_menu: Sequence[QAction]) -> None:
        """Keep some of the window's actions at hand: above the text, and in its context menu."""
        self._button_actions, self._menu_actions = buttons, in_menu

    def bring_up(self) -> None:
        self.wants_showing.emit()
        self.set_on_show(True)
        if self.page:
            self.page.activateWindow()
            self.page.setFocus()

    def open_file(self, file: str | Path) -> Document:
        """Turn to a file's tab, adding one if need be, without bringing the editor up."""
        document = self.bench.documents.open(file)
        if document not in self.documents:
            self._extra.append(document)
        self._turn_to(document)
        return document

    def go_to(self, problem: Problem) -> None:
        """Bring the editor up at the file and place of a problem."""
        try:
            document = self.open_file(problem.file)
        except LinkworkError as error:
            self.bench.messages.failed.emit(error.problems[0])
            return
        self.bring_up()
        if self.page and problem.line:
            marked = (
                it for it in self.diagnostics.of(document) if (it.line, it.message) == (problem.line, problem.message)
            )
            self.page.select(self.page.range_of(next(marked, problem))[0])

    def next_problem(self) -> None:
        """Go to the problem after the cursor, then on through the other tabs."""
        self.bring_up()
        if page := self.page:
            after = self.documents.index(page.source) + 1
            later = [it for it in page.problems if page.range_of(it)[0] > page.caret]
            others = [
                it for each in self.documents[after:] + self.documents[:after] for it in self.diagnostics.of(each)
            ]
            for problem in (later or others)[:1]:
                self.go_to(problem)

    def close_tab(self, document: Document) -> None:
        if document.modified:
            self.close_wanted.emit(document)
            return
        self._extra = [each for each in self._extra if each is not document]
        self._refresh()

    def set_on_show(self, on_show: bool) -> None:
        """Out of sight, the editor leaves its pages alone, so that it costs other tools nothing."""
        if on_show:
            self.build()
        self._on_show = on_show
        self._refresh()

    def _make_widgets(self) -> None:
        from widgets.editor.find import FindBar
        from widgets.editor.footer import Footer

        self.buttons = QToolBar()
        self.buttons.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.buttons.setIconSize(QSize(16, 16))
        self.tabs = QTabBar()
        self.tabs.setExpanding(False)
        self.tabs.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._stack = QStackedWidget()
        self._stack.addWidget(placeholder("Open a robot or a scene, or choose File > New Robot, to edit its text."))
        self.find_bar = FindBar(lambda: self.page)
        self.footer = Footer()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(0)
        for widget in (self.buttons, self.tabs, self._stack, self.find_bar, self.footer):
            layout.addWidget(widget, widget is self._stack)
        self.tabs.currentChanged.connect(lambda index: self._turn_to(self.documents[index], focus=True))
        self.footer.next_wanted.connect(self.next_problem)
        self.buttons.addActions(list(self._button_actions))
        self._refresh()

    def _fixed(self) -> list[Document]:
        """Return the documents that always have a tab."""
        model, found = self.bench.client.model, []
        for file in source_locations.main_files(model) if self.bench.client.editable else ():
            for each in (file,) if str(file) == model.file else (file, conf_file(file)):
                with contextlib.suppress(LinkworkError):  # The problems panel says why a file cannot be read.
                    found.append(self.bench.documents.open(each))
        return found

    def _refresh(self) -> None:
        fixed, documents = self._fixed(), self.bench.documents
        self._extra = [it for it in dict.fromkeys([*self._extra, *documents.unsaved]) if documents.get(it.path) is it]
        self.documents = list(dict.fromkeys([*fixed, *self._extra]))
        if self.current not in self.documents:
            name = self.current.path.name if self.current else ""
            namesakes = [it for it in self.documents if it.path.name == name]
            self.current = next(iter(namesakes or self.documents), None)
        self.diagnostics.on_show = self.current
        for document in self._pages.keys() - self.documents:
            self._stack.removeWidget(gone := self._pages.pop(document))
            gone.deleteLater()
        if self.built:
            self._show_tabs(fixed)
        if self._on_show:
            self._show_page()
        self.setWindowTitle("Editor •" if documents.unsaved else "Editor")
        self.actions_changed.emit()

    def _show_tabs(self, fixed: list[Document]) -> None:
        worst = [min((it.severity for it in self.diagnostics.of(each)), default="") for each in self.documents]
        labels = [(it, it.path, it.modified, it in fixed, bad) for it, bad in zip(self.documents, worst, strict=True)]
        self.tabs.blockSignals(True)
        if labels != self._labels:
            self._labels = labels
            while self.tabs.count():
                self.tabs.removeTab(0)
            for document, path, modified, stays, severity in labels:
                index = self.tabs.addTab(literal(path.name) + " •" * modified)
                self.tabs.setTabToolTip(index, tooltip(str(path)))
                if severity == "error":
                    self.tabs.setTabIcon(index, icon("close-circle", colours().error))
                if not stays:
                    self.tabs.setTabButton(index, QTabBar.ButtonPosition.RightSide, self._close_button(document))
        if self.current:
            self.tabs.setCurrentIndex(self.documents.index(self.current))
        self.tabs.blockSignals(False)

    def _close_button(self, document: Document) -> QToolButton:
        button = QToolButton(self.tabs)  # setTabButton would leave it for Python to delete.
        set_icon(button, "close")
        button.setFixedSize(18, 18)
        button.setToolTip("Close")
        button.clicked.connect(lambda: self.close_tab(document))
        return button

    def _show_page(self) -> None:
        from widgets.editor.typing_page import TypingPage

        if self.current and not self.page:
            made = self._pages[self.current] = TypingPage(self.bench, self.current)
            made.menu_actions = self._menu_actions
            made.caret_placed.connect(self._on_caret)
            made.caret_led.connect(self._show_footer)
            if self.current.path.name.endswith(CONF_ENDING):
                made.setPlaceholderText("This robot has no conf file yet. Type <conf> to start one.")
            self._stack.addWidget(made)
        if page := self.page:
            had_focus = self._stack.currentWidget().hasFocus()
            self._stack.setCurrentWidget(page)
            if had_focus:
                page.setFocus()
            # While a key is being taken, the page is ahead of the document, and its marks move by themselves.
            if page.catch_up():
                page.show_problems(self.diagnostics.of(page.source))
                self.find_bar.refresh()
            if self._selection_unseen:
                self._on_selection()
        self._show_footer()

    def _show_footer(self) -> None:
        page = self.page
        if not page:
            note = ""
        elif bundled.is_bundled(page.source.path):
            note = "This file is bundled. Your first edit makes a copy of your own."
        elif not self.diagnostics.is_loaded(page.source):
            note = "This file is not loaded."
        elif self.diagnostics.stale:
            note = "The view shows the last text that had no error."
        else:
            note = ""
        if page and not self.diagnostics.stale:
            note = cable_summary_at(self.bench.client.model, self.bench.documents, page.source, page.caret) or note
        self.footer.describe(page, note)

    def _turn_to(self, document: Document, *, focus: bool = False) -> None:
        self.current, self._selection_unseen = document, False
        self._refresh()
        self.diagnostics.check()
        if focus and self.page:
            self.page.setFocus()

    def _file_choices(self) -> list[Action]:
        files = [self.bench.documents.moves.get(file, file) for file in self.diagnostics.loaded_files]
        return [
            Action("file", literal(file.name), partial(self.go_to, Problem("", str(file))), help=str(file))
            for file in files
        ]

    def _travel(self, way: Callable[[], Replacement | None]) -> None:
        """Undo or redo, and show where."""
        with self.bench.sync.typing() if self.page and self.page.hasFocus() else contextlib.nullcontext():
            change = way()
        if change:
            self.open_file(change.document.path)
            if self.page:
                self.page.select(change.start + len(change.new))

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh:  # Undo must not reach into files that have gone out of sight.
            for document in self.bench.documents:
                if not document.modified and not self.diagnostics.is_loaded(document):
                    self.bench.documents.close(document)
            if self.current and not self.diagnostics.is_loaded(self.current):
                self.current = None
        self._refresh()

    def _on_refused(self, file: Path) -> None:
        if is_step(file):
            return
        conf = self.bench.documents.get(conf_file(file))
        self._extra += [self.bench.documents.open(file), *([conf] if conf else [])]
        self.current = conf if conf and self.diagnostics.of(conf) else self.bench.documents.open(file)
        self._refresh()

    def _on_caret(self) -> None:
        self._caret_pause.start(_CARET_PAUSE_MS)

    def _select_at_caret(self) -> None:
        self._show_footer()
        if (page := self.page) and self.diagnostics.is_loaded(page.source):
            self._selecting = True
            self.bench.selection.set(
                source_locations.paths_at(self.bench.client.model, self.bench.documents, page.source, page.caret)
            )
            self._selecting = False

    def _on_selection(self) -> None:
        paths = self.bench.selection.paths
        self._selection_unseen = bool(paths) and not self._on_show
        # A new model can drop part of the selection, and that must not pull the cursor from under the typist.
        if not paths or self._selecting or self._selection_unseen or (self.page and self.page.hasFocus()):
            return
        with contextlib.suppress(LinkworkError):
            if found := source_locations.start_of(self.bench.client.model, self.bench.documents, paths[0]):
                self.open_file(found[0].path)
                if self.page:
                    self.page.select(found[1])
