"""Ties the Program panel to the view and to the cable check."""

from __future__ import annotations

from PySide6.QtWidgets import QDockWidget

from widgets.cables.panel import CablesPanel
from widgets.programs.panel import ProgramPanel


def connect_programming(panel: ProgramPanel, cables: CablesPanel) -> None:
    """Call this once the panel is in its dock and the toolbar is made, where its overlay has no button."""

    def check_cables(program: str) -> None:
        cables.wants_showing.emit()
        cables.check(program)

    panel.state.session.view.toolbox.add(panel.overlay)
    panel.cable_check_wanted.connect(check_cables)
    dock = panel.parentWidget()
    assert isinstance(dock, QDockWidget)
    dock.visibilityChanged.connect(panel.follow_visibility)
