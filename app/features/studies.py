"""Puts the Study and Variables panels into the window. The second is there only while the file has a variable."""

from __future__ import annotations

from sim_backend.worker.messages import Loaded
from widgets.study.panel import StudyPanel
from widgets.variables.panel import VariablesPanel
from widgets.view.panel import ViewPanel


class StudyFeature:
    """Makes the two panels. With `trust`, a study's plug-ins need no consent."""

    def __init__(self, view_panel: ViewPanel, *, trust: bool) -> None:
        bench = view_panel.bench
        self.panel, self.variables = StudyPanel(bench, trust=trust), VariablesPanel(bench)
        view_panel.add_notice(self.panel.preview.notice)
        self._had_variables = False

    def finish_setup(self) -> None:
        """Call this once the panels are in their docks."""
        self.variables.bench.client.loaded.connect(self._on_loaded)
        self.variables.set_needed(False)

    def _on_loaded(self, loaded: Loaded) -> None:
        has_variables = bool(self.variables.notations)
        if loaded.fresh or has_variables != self._had_variables:
            self.variables.set_needed(has_variables)
        self._had_variables = has_variables
