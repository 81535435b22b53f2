"""The problems panel: the warnings of what is loaded, the errors since it was, and the notices of the run."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from pathlib import PurePath

from PySide6.QtCore import QEvent, QModelIndex, QPersistentModelIndex, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QFrame,
    QStackedLayout,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTreeWidget,
    QTreeWidgetItem,
)

from sim_backend.commands.base import Command
from sim_backend.commands.console import Console
from sim_backend.commands.files import Reread
from sim_backend.commands.joints import Hold
from sim_backend.commands.run import Reset, Run
from sim_backend.model.source import Problem
from sim_backend.worker.messages import Loaded, NoticeEvent, Reply
from widgets.common.text import placeholder, tooltip
from widgets.common.theme import colours, icon
from widgets.core.panel import Panel, Workbench
from widgets.core.timeline import TimelineMark


class _Wrapping(QStyledItemDelegate):
    """Makes a row as tall as its message needs. A tree, unlike a table, does not tell its delegate the width."""

    def __init__(self, tree: QTreeWidget) -> None:
        super().__init__(tree)
        self._tree = tree

    def sizeHint(self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex) -> QSize:
        metrics, width = self._tree.fontMetrics(), self._tree.columnWidth(index.column())
        text = metrics.boundingRect(0, 0, width - 16, 0, Qt.TextFlag.TextWordWrap, index.data())
        return QSize(width, text.height() + 6)


class ProblemsPanel(Panel):
    """Lists errors and warnings. A click on one shows its line in the editor, or selects a notice's bodies."""

    layout_key = "ProblemsPanel"

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench, "Problems")
        self._warnings: tuple[Problem, ...] = ()
        self._errors: tuple[Problem, ...] = ()
        self._times: dict[Problem, float] = {}
        """Those errors that happened during the run have their times here."""
        bench.client.loaded.connect(self._on_loaded)
        bench.client.replied.connect(self._on_reply)
        bench.client.noticed.connect(self._on_notice)
        bench.client.notices_changed.connect(self._on_notices)
        bench.client.went_back.connect(self._on_went_back)
        bench.client.died.connect(lambda reason: self._add([Problem(reason)]))
        bench.messages.failed.connect(lambda problem: self._add([problem]))

    @property
    def problems(self) -> tuple[Problem, ...]:
        """Errors first, and among those the newest first."""
        found = (*self._errors, *(it.problem for it in reversed(self.bench.client.notices)), *self._warnings)
        return tuple(sorted(dict.fromkeys(found), key=lambda each: each.severity != "error"))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.PaletteChange:
            self._fill()
        super().changeEvent(event)

    def _make_widgets(self) -> None:
        self.table = QTreeWidget()
        self.table.setHeaderLabels(["Where", "What"])
        self.table.setRootIsDecorated(False)
        self.table.setWordWrap(True)
        self.table.setItemDelegateForColumn(1, _Wrapping(self.table))
        self.table.setHeaderHidden(True)
        self.table.setVerticalScrollMode(QTreeWidget.ScrollMode.ScrollPerPixel)
        self.table.setFrameShape(QFrame.Shape.NoFrame)
        self.table.setSelectionMode(QTreeWidget.SelectionMode.ExtendedSelection)
        self.table.header().sectionResized.connect(self.table.scheduleDelayedItemsLayout)
        self.table.activated.connect(self._go_to)
        self.table.clicked.connect(self._go_to)
        copy = QAction("Copy", self.table)
        copy.setShortcut(QKeySequence.StandardKey.Copy)
        copy.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
        copy.triggered.connect(self._copy)
        self.table.addAction(copy)
        self.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        self._pages = QStackedLayout(self)
        self._pages.addWidget(placeholder("No problems."))
        self._pages.addWidget(self.table)
        self._fill()

    def _on_loaded(self, loaded: Loaded) -> None:
        self._warnings = loaded.problems
        if not loaded.model.empty:  # A new worker's empty scene has put nothing right.
            self._errors, self._times = (), {}
        self._on_notices()

    def _go_to(self, index: QModelIndex) -> None:
        problem = self.problems[index.row()]
        if len(self.table.selectedItems()) != 1:  # Several are chosen to be copied.
            return
        if notice := next((it for it in self.bench.client.notices if it.problem == problem), None):
            self.bench.show_bodies(notice.bodies)
        elif problem.line:
            self.bench.messages.source_wanted.emit(problem)

    def _on_notice(self, notice: NoticeEvent) -> None:
        if all(it.problem != notice.problem for it in self.bench.client.notices):
            self._times[notice.problem] = notice.time
            self._add([notice.problem])

    def _on_notices(self) -> None:
        bench = self.bench
        marks = (
            TimelineMark(it.time, it.problem.message, tone="warning", chosen=partial(bench.show_bodies, it.bodies))
            for it in bench.client.notices
        )
        bench.client.timeline.set_marks("notices", marks)
        self._fill()

    def _on_went_back(self, time: float) -> None:
        self._errors = tuple(it for it in self._errors if self._times.get(it, 0.0) <= time)
        self._fill()

    def _on_reply(self, command: Command, reply: Reply) -> None:
        if reply.ok and isinstance(command, Hold | Run | Reset) and not all(each.file for each in self._errors):
            # What no file is to blame for, such as a mistyped target, is over once the user has moved on.
            self._errors = tuple(problem for problem in self._errors if problem.file)
            self._fill()
        files = {problem.file for problem in reply.problems if problem.file}
        if reply.ok or (isinstance(command, Console) and not files):  # The console shows its own slips.
            return
        # A file has been read anew, so what was wrong with it before may have been mended.
        self._errors = tuple(it for it in self._errors if it.file not in files and not isinstance(command, Reread))
        self._add(reply.problems or [Problem(reply.text)])
        if sum(problem.severity == "error" for problem in reply.problems) > 1 and not isinstance(command, Console):
            self.wants_showing.emit()

    def _add(self, problems: Iterable[Problem]) -> None:
        self._errors = tuple(dict.fromkeys((*problems, *self._errors)))
        self._fill()

    def _fill(self) -> None:
        problems = self.problems
        self.setWindowTitle(f"Problems ({len(problems)})" if problems else "Problems")
        if not self.built:
            return
        icons = {"error": icon("close-circle", colours().error), "warning": icon("alert", colours().warning)}
        noticed = {it.problem for it in self.bench.client.notices}
        self.table.clear()
        for problem in problems:
            line = f":{problem.line}" if problem.line else ""
            item = QTreeWidgetItem(self.table, [PurePath(problem.file).name + line, problem.message])
            item.setIcon(0, icons[problem.severity])
            item.setToolTip(0, tooltip(problem.file + line))
            item.setToolTip(1, tooltip(problem.message + " Click to select the bodies." * (problem in noticed)))
        self.table.setColumnWidth(0, min(260, max(70, self.table.sizeHintForColumn(0) + 12)))
        self._pages.setCurrentIndex(bool(problems))

    def _copy(self) -> None:
        rows = sorted(index.row() for index in self.table.selectionModel().selectedRows())
        QApplication.clipboard().setText("\n".join(str(self.problems[row]) for row in rows))
