"""The Program panel. It has one page for a scene's programs, and one for the poses of a robot that is alone."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QSizePolicy, QStackedLayout, QWidget

from sim_backend.worker.messages import Loaded
from widgets.common.text import placeholder
from widgets.core.actions import Action
from widgets.core.panel import Panel
from widgets.programs.edits import ProgramEdits
from widgets.programs.overlay import ProgramOverlay
from widgets.programs.runs import ProgramRuns
from widgets.programs.state import ProgramState
from widgets.scene_tools.ik_state import IkState
from widgets.scene_tools.session import EditSession

if TYPE_CHECKING:
    from widgets.programs.poses_page import PosesPage
    from widgets.programs.program_page import ProgramPage

_ROOMY_LINES = 15


class ProgramPanel(Panel):
    """Teaches robots, runs what they were taught, and draws it in the view."""

    layout_key = "PosesPanel"

    cable_check_wanted = Signal(str)
    """The cables are to be checked over the program of this name."""

    def __init__(self, session: EditSession, ik: IkState) -> None:
        super().__init__(session.bench, "Program")
        state = self.state = ProgramState(session, ik, self)
        self.runs, self.edits = ProgramRuns(state), ProgramEdits(state)
        self.overlay = ProgramOverlay(state, self.runs, self.edits)
        self._pages = QStackedLayout(self)
        self._has_grown = False
        state.changed.connect(self._show_page)
        self.runs.collision_chosen.connect(self.wants_showing)
        self.bench.client.loaded.connect(self._on_loaded)

    @cached_property
    def page(self) -> ProgramPage:
        from widgets.programs.program_page import ProgramPage

        page = ProgramPage(self.state, self.runs, self.edits)
        page.cable_check_wanted.connect(self.cable_check_wanted)
        self._pages.addWidget(page)
        return page

    @cached_property
    def poses(self) -> PosesPage:
        from widgets.programs.poses_page import PosesPage

        page = PosesPage(self.state)
        page.taught.connect(lambda: self.grow_to(_ROOMY_LINES))
        self._pages.addWidget(page)
        return page

    def action_records(self) -> list[Action]:
        state, session = self.state, self.state.session

        def has_steps() -> bool:
            return bool(state.program.instructions) and not state.alone

        # fmt: off
        return [
            Action("run_program", "Run the Program", self.runs.run, "Simulation", "program", "playlist-play",
                   ("Shift+F5",), "Reset, and run the program that the Program panel shows", enabled=has_steps),
            Action("export_program", "Export the Program as CSV…", lambda: self.page.export(), "Simulation",
                   "program", "table-arrow-right", enabled=lambda: has_steps() and session.usable),
            Action("add_suction_cup", "S&uction Cup", lambda: session.in_scene(self.edits.add_suction_cup), "Add",
                   "devices", "magnet", help="Put a suction cup on the robot's tool, for what jaws cannot take",
                   enabled=lambda: session.usable and bool(state.tool)),
        ]
        # fmt: on

    def follow_visibility(self) -> None:
        """Call this when its dock is shown or its tab chosen, which Qt reports before it has put the dock in place."""
        QTimer.singleShot(0, self, self._follow_sight)

    def _follow_sight(self) -> None:
        self.runs.want(self.in_sight)
        self._make_room()

    def _make_room(self) -> None:
        """Grow when there is first something to list. After that, the size is the user's."""
        if not self._has_grown and self.in_sight and (self.state.targets or self.state.program.instructions):
            self._has_grown = True
            self.grow_to(_ROOMY_LINES)

    def _make_widgets(self) -> None:
        self._idle = placeholder("Open a robot, or add one to the scene, to teach it a program.")
        self._pages.addWidget(self._idle)
        self._show_page()

    def _show_page(self) -> None:
        state = self.state
        if self.built:
            shown: QWidget = self._idle if not state.robots else self.poses if state.alone else self.page
            for page in map(self._pages.widget, range(self._pages.count())):
                # A page that is not shown must not hold the dock open.
                policy = QSizePolicy.Policy.Preferred if page is shown else QSizePolicy.Policy.Ignored
                page.setSizePolicy(policy, policy)
            self._pages.setCurrentWidget(shown)
        self._make_room()
        self.actions_changed.emit()

    def _on_loaded(self, loaded: Loaded) -> None:
        if loaded.fresh and any(it.instructions for it in loaded.model.programs) and not loaded.model.cables:
            self.suggested.emit()
