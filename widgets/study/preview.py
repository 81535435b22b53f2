"""Showing one run of a study in the view, and writing its values into the file."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from sim_backend.commands.files import OverrideVariables
from sim_backend.commands.playback import RunCourse
from sim_backend.editing.variables import set_variables
from sim_backend.model.source import LinkworkError
from sim_backend.worker.messages import Loaded, Reply
from widgets.common.notice import NoticeBar
from widgets.core.panel import Workbench

if TYPE_CHECKING:
    from sim_backend.studies.table import RunTable


class RunPreview:
    """Overrides the variables in the simulation alone. A notice says so until the user goes back, or edits anything."""

    def __init__(self, bench: Workbench) -> None:
        self._bench = bench
        self.notice = NoticeBar()
        self._revision: int | None = None
        """The documents had this revision when a run was shown. It is None while none is."""
        bench.documents.watch(self._on_documents)
        bench.client.loaded.connect(self._on_loaded)

    @property
    def showing(self) -> bool:
        return self._revision is not None

    def show(self, table: RunTable, run: int) -> None:
        from sim_backend.studies.measures import CABLE_MARGIN

        client, recipe, values = self._bench.client, table.plan.recipe, table.variables(run)

        def play(reply: Reply) -> None:
            if not reply.ok:
                self.end()
            elif self._revision is not None:
                cables = any(it.function == CABLE_MARGIN for it in recipe.measures)
                client.send(RunCourse(recipe.settings, next(iter(recipe.programs), ""), recipe.seconds, cables))

        self._revision = self._bench.documents.revision
        client.send(OverrideVariables(recipe.variables | values), play)
        row, units = table.row(run), table.plan.shown_units
        cells = ((name, row[name]) for name in values)
        shown = (f"{name} {units[name].brief(it) if isinstance(it, float) else it}" for name, it in cells)
        answers: dict[str, Callable[[], object]] = {"Apply": partial(self.apply, table, run), "Go Back": self.end}
        self.notice.offer(f"This is run {run + 1} of the study: {', '.join(shown)}.", answers)

    def apply(self, table: RunTable, run: int) -> None:
        bench = self._bench
        try:
            set_variables(bench.documents, bench.client.model, table.variables(run), f"Apply Run {run + 1}")
            bench.messages.said.emit(f"The file now has the values of run {run + 1}. Undo takes them back.")
        except LinkworkError as error:
            bench.messages.failed.emit(error.problems[0])
        self.end()

    def end(self) -> None:
        self.notice.hide()
        if self._revision is not None:
            self._revision = None
            self._bench.client.send(OverrideVariables())

    def _on_documents(self) -> None:
        if self._revision not in (None, self._bench.documents.revision):
            self.end()

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh:
            self._revision = None
            self.notice.hide()
